package ledger

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tarncatalog/tarn/internal/lock"
	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/telemetry"
)

// Request describes a write.
type Request struct {
	Line store.LineID
	// Unprotected makes it fail with ErrLineChanged if the line is protected.
	Unprotected bool
	Author      string
	Message     string
	// Keys are the entries that it means to change. Other writers to them wait, instead of racing.
	Keys []store.Key
	// Narrow is for a long write. It locks no ancestors, and after a loss adds only the key that it lost on.
	Narrow bool
	// Leased makes the first attempt queue across nodes, for a write that would cost much to repeat.
	Leased bool
	// AsOfArrival lets the first attempt decide on what was so when the request arrived, which saves a query.
	// It is for a write that rests on nothing which the request has learned since.
	AsOfArrival bool
}

func (r Request) locks(more ...store.Key) []store.Lock {
	if r.Narrow {
		return lock.Entries(slices.Concat(r.Keys, more)...)
	}
	return lock.Paths(slices.Concat(r.Keys, more)...)
}

// Result describes a write that landed.
type Result struct {
	Seq     store.Seq   // its last commit; 0 if it changed nothing
	Follows string      // the id of the commit before its first; empty for the empty commit
	Jobs    []store.Job // as stored
}

// Update runs decide on a snapshot and commits what it put. If something that it
// read has changed by then, decide runs again on fresh state, so it must be safe
// to repeat. An error from decide is returned as it is, and nothing lands.
func (l *Ledger) Update(ctx context.Context, req Request, decide func(*Tx) error) (Result, error) {
	endWait := telemetry.Span(ctx, "wait for locks")
	hold, err := l.locker.Lock(ctx, req.Line, req.locks())
	endWait()
	if err != nil {
		return Result{}, err
	}
	defer hold.Unlock()
	if req.Leased && hold.Lease == nil && !l.store.Exclusive() {
		if hold.Lease, err = l.leases.Take(ctx, req.Line, req.locks()); err != nil {
			return Result{}, err
		}
	}

	var token string
	var contested []store.Key
	for attempts := 1; ; attempts++ {
		take := l.Latest
		if attempts == 1 && req.AsOfArrival && hold.Lease == nil && l.opts.MaxStaleness == 0 {
			take = l.Snapshot
		}
		snapshot, err := take(ctx, req.Line)
		if err != nil {
			return Result{}, err
		}
		if attempts > 1 && snapshot.at.token != token {
			return Result{}, ErrLineChanged // After a restore, another line has taken the number.
		}
		token = snapshot.at.token
		result, lost, err := attempt(ctx, snapshot, req, hold.Lease, decide)
		if lost == nil {
			if errors.Is(err, ErrUnknownOutcome) {
				l.opts.Metrics.UnknownOutcomes.Inc()
			}
			return result, err
		}
		if lost.check.Kind == store.LineOpen {
			return Result{}, ErrLineChanged
		}
		delays := l.opts.RetryDelays
		if len(delays) == 0 || attempts > len(delays)+1 {
			l.opts.Metrics.Exhaustions.Inc()
			return Result{}, &ConflictError{Check: lost.check, Attempts: attempts}
		}
		l.opts.Metrics.Retries.Inc()
		// Pauses alone would starve some writers. So a loser joins the queue for its keys,
		// which every commit honours, and goes again as soon as its turn comes.
		hold.Lease.Release()
		if attempts > 1 {
			err = pause(ctx, delays[attempts-2])
		}
		if err == nil {
			endWait := telemetry.Span(ctx, "wait for a lease")
			if contested = append(contested, lost.key()); !req.Narrow {
				contested = lost.keys
			}
			hold.Lease, err = l.leases.Take(ctx, req.Line, req.locks(contested...))
			endWait()
		}
		if err != nil {
			return Result{}, err
		}
	}
}

func pause(ctx context.Context, around time.Duration) error {
	select {
	case <-time.After(around/2 + rand.N(around+1)):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// loss is a lost race.
type loss struct {
	check store.Check
	keys  []store.Key // those to lease for the next attempt; never empty
}

// key is what was lost on. For a check that has no key it is one that no entry has, and not the children of the top.
func (l *loss) key() store.Key {
	if l.check.Key == (store.Key{}) && l.check.Kind != store.Empty {
		return store.Key{Name: store.Separator}
	}
	return l.check.Key
}

func (tx *Tx) lostOn(check store.Check) *loss {
	lost := &loss{check: check}
	emptied := map[string]bool{}
	for _, c := range tx.write.Checks {
		if c.Kind == store.Empty {
			// A newcomer's name cannot be known. It loses to the first key, and then queues behind the second.
			children := store.Children(c.Key.Parent)
			above := children.Ancestors()
			lost.keys, emptied[c.Key.Parent] = append(append(lost.keys, children), above[max(0, len(above)-1):]...), true
		}
	}
	for _, c := range tx.write.Checks {
		if c.Kind == store.Unchanged && !emptied[c.Key.Parent] {
			lost.keys = append(lost.keys, c.Key)
		}
	}
	if len(lost.keys) == 0 || len(lost.keys) > keysPerQuery { // A lease on all of a large merge could not be renewed in time.
		lost.keys = []store.Key{lost.key()}
	}
	return lost
}

// Refuse stores the receipt of a request that changed nothing, so that no repeat
// of it can land later. If a repeat has won already, it returns a *DuplicateError.
func (l *Ledger) Refuse(ctx context.Context, id store.LineID, receipt *store.Receipt) error {
	_, err := l.line(id).commit(ctx, &store.Write{Receipt: receipt})
	return err
}

func attempt(ctx context.Context, snapshot Snapshot, req Request, lease *lock.Lease, decide func(*Tx) error) (_ Result, lost *loss, err error) {
	tx := newTx(snapshot, req)
	defer func() {
		if lost != nil || err != nil && !errors.Is(err, ErrUnknownOutcome) {
			runAll(tx.onAbort)
		}
	}()
	endDecision := telemetry.Span(ctx, "decide")
	err = decide(tx)
	if err == nil {
		err = tx.addTerms(ctx)
	}
	endDecision()
	if err != nil {
		if stale, ok := errors.AsType[*ConflictError](err); ok {
			return Result{}, tx.lostOn(stale.Check), nil
		} else if check, lost := tx.overtaken(ctx, err); lost {
			return Result{}, tx.lostOn(check), nil
		}
		return Result{}, nil, err
	}

	writes := tx.writes()
	if len(writes) == 0 {
		return Result{}, nil, nil
	}
	first := writes[0]
	if first.Unprotected = req.Unprotected; lease != nil {
		first.Lease = lease.ID
	}
	outcomes, err := snapshot.line.commit(ctx, writes...)
	if err != nil {
		return Result{}, nil, err
	}
	if outcomes[0].Failed != nil {
		return Result{}, tx.lostOn(*outcomes[0].Failed), nil
	}
	lease.Spent()
	runAll(tx.onCommit)
	for i, id := range outcomes[0].Jobs {
		first.Jobs[i].ID = id
	}
	result := Result{Seq: outcomes[len(outcomes)-1].Seq, Follows: outcomes[0].Follows, Jobs: first.Jobs}
	if outcomes[0].Seq == 1 {
		result.Follows = snapshot.at.parent.ID
	}
	return result, nil, nil
}

// commit queues a chain of writes and waits for the verdict.
func (ln *line) commit(ctx context.Context, writes ...*store.Write) ([]store.Outcome, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	defer telemetry.Span(ctx, "commit")()
	p, w := ln.enqueue(writes...), writes[0]
	select {
	case <-p.done:
	case <-ctx.Done():
		return nil, fmt.Errorf("%w: %w", ErrUnknownOutcome, context.Cause(ctx))
	}
	if p.err != nil || !p.outcomes[0].Duplicate {
		return p.outcomes, p.err
	}
	first, err := ln.store.Receipt(ctx, w.Receipt.Scope, w.Receipt.Key)
	if err == nil && first == nil {
		err = errors.New("it has just expired")
	}
	if err != nil {
		// This write has not landed, but the caller's first one may have.
		return nil, fmt.Errorf("%w: read the earlier request's receipt: %w", ErrUnknownOutcome, err)
	}
	ln.doubts.Add(1) // The answer speaks of a commit, perhaps another node's, that the next read must see.
	return nil, &DuplicateError{Receipt: first}
}
