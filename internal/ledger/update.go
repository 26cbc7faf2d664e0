package ledger

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/tarncatalog/tarn/internal/lock"
	"github.com/tarncatalog/tarn/internal/store"
)

// Request describes a write.
type Request struct {
	Line    store.LineID
	Author  string
	Message string
	// Paths are the entries that it means to change. This node's other writers
	// to them wait, instead of racing.
	Paths []lock.Path
}

// Result describes a write that landed.
type Result struct {
	Seq  store.Seq   // its commit; 0 if it changed nothing
	Jobs []store.Job // as stored
}

// Update runs decide on a snapshot and commits what it put. If something that it
// read has changed by then, decide runs again on fresh state, so it must be safe
// to repeat. An error from decide is returned as it is, and nothing lands.
func (l *Ledger) Update(ctx context.Context, req Request, decide func(*Tx) error) (Result, error) {
	paths := make([]lock.Path, len(req.Paths))
	for i, path := range req.Paths {
		paths[i] = append(lock.Path{strconv.FormatInt(int64(req.Line), 10)}, path...)
	}
	unlock, err := l.locks.Lock(ctx, paths...)
	if err != nil {
		return Result{}, err
	}
	defer unlock()

	for attempt := 1; ; attempt++ {
		result, lost, err := l.attempt(ctx, req, decide)
		if lost == nil {
			return result, err
		}
		if attempt > len(l.backoff) {
			return Result{}, &ConflictError{Check: *lost, Attempts: attempt}
		}
		pause := l.backoff[attempt-1]
		select {
		case <-time.After(pause/2 + rand.N(pause+1)):
		case <-ctx.Done():
			return Result{}, context.Cause(ctx)
		}
	}
}

// Refuse stores the receipt of a request that changed nothing, so that no repeat
// of it can land later. If a repeat has won already, it returns a *DuplicateError.
func (l *Ledger) Refuse(ctx context.Context, id store.LineID, receipt *store.Receipt) error {
	_, err := l.line(id).commit(ctx, &store.Write{Receipt: receipt})
	return err
}

// attempt returns the check that failed, if the write lost a race.
func (l *Ledger) attempt(ctx context.Context, req Request, decide func(*Tx) error) (_ Result, lost *store.Check, err error) {
	snapshot, err := l.Snapshot(ctx, req.Line)
	if err != nil {
		return Result{}, nil, err
	}
	tx := newTx(snapshot)
	defer func() {
		if lost != nil || err != nil && !errors.Is(err, ErrUnknownOutcome) {
			runAll(tx.onAbort)
		}
	}()
	if err := decide(tx); err != nil {
		if stale, ok := errors.AsType[*ConflictError](err); ok {
			return Result{}, &stale.Check, nil
		}
		return Result{}, nil, err
	}

	w := &tx.write
	if len(w.Changes) == 0 && len(w.Jobs) == 0 {
		// A closure that only read took effect at its snapshot, and has nothing to check.
		if w.Checks = nil; w.Receipt == nil {
			return Result{}, nil, nil
		}
	}
	w.Header = store.Header{ID: uuid.NewString(), Author: req.Author, Time: time.Now(), Message: req.Message}
	outcome, err := snapshot.line.commit(ctx, w)
	if err != nil || outcome.Failed != nil {
		return Result{}, outcome.Failed, err
	}
	runAll(tx.onCommit)
	for i, id := range outcome.Jobs {
		w.Jobs[i].ID = id
	}
	return Result{Seq: outcome.Seq, Jobs: w.Jobs}, nil, nil
}

// commit queues w and waits for its verdict.
func (ln *line) commit(ctx context.Context, w *store.Write) (store.Outcome, error) {
	if err := context.Cause(ctx); err != nil {
		return store.Outcome{}, err
	}
	p := ln.enqueue(w)
	select {
	case <-p.done:
	case <-ctx.Done():
		return store.Outcome{}, fmt.Errorf("%w: %w", ErrUnknownOutcome, context.Cause(ctx))
	}
	if p.err != nil || !p.outcome.Duplicate {
		return p.outcome, p.err
	}
	first, err := ln.store.Receipt(ctx, w.Receipt.Scope, w.Receipt.Key)
	if err == nil && first == nil {
		err = errors.New("it has just expired")
	}
	if err != nil {
		// This write has not landed, but the caller's first one may have.
		return store.Outcome{}, fmt.Errorf("%w: read the earlier request's receipt: %w", ErrUnknownOutcome, err)
	}
	return store.Outcome{}, &DuplicateError{Receipt: first}
}
