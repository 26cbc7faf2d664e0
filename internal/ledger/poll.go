package ledger

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tarncatalog/tarn/internal/store"
)

// poller lets concurrent readers share one query for the heads of all their lines.
//
// Invariant: a reader waits only for a query that began after it arrived. One
// already in flight may have missed a commit that the reader must see.
type poller struct {
	mu      sync.Mutex
	running bool
	next    *poll
}

type poll struct {
	lines  map[store.LineID]*line
	done   chan struct{}
	err    error
	failed map[store.LineID]error // the lines that could not catch up, though the query succeeded
}

// poll brings lines up to date. One that does not exist is left unconfirmed.
func (l *Ledger) poll(ctx context.Context, lines ...*line) error {
	p := &l.poller
	p.mu.Lock()
	if p.next == nil {
		p.next = &poll{lines: map[store.LineID]*line{}, done: make(chan struct{}), failed: map[store.LineID]error{}}
	}
	mine := p.next
	for _, ln := range lines {
		mine.lines[ln.id] = ln
	}
	if !p.running {
		p.running = true
		l.tasks.Go(l.runPolls)
	}
	p.mu.Unlock()

	select {
	case <-mine.done:
		for _, ln := range lines {
			if err := mine.failed[ln.id]; err != nil {
				return err
			}
		}
		return mine.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (l *Ledger) runPolls() {
	for p := &l.poller; ; {
		p.mu.Lock()
		current := p.next
		p.next, p.running = nil, current != nil
		p.mu.Unlock()
		if current == nil {
			return
		}
		// The query belongs to no one reader, so no one reader's cancellation ends it.
		current.err = l.catchUp(context.Background(), current.lines, current.failed)
		close(current.done)
	}
}

func (l *Ledger) catchUp(ctx context.Context, lines map[store.LineID]*line, failed map[store.LineID]error) error {
	type before struct {
		doubts uint64
		cursor store.Head
	}
	began, states := l.clock(), make(map[store.LineID]before, len(lines))
	for id, ln := range lines {
		states[id] = before{ln.doubts.Load(), ln.cursor.Load().Head}
	}
	heads, err := l.store.Heads(ctx, slices.Collect(maps.Keys(lines)))
	if err != nil {
		return err
	}
	var behind store.Seq
	for id, head := range heads {
		ln, was := lines[id], states[id]
		if was.cursor.Seq > 0 {
			behind += max(0, head.Seq-ln.cursor.Load().Seq)
		}
		if err := ln.advance(ctx, was.cursor, head); err != nil {
			failed[id] = err
			continue
		}
		ln.settled.Store(was.doubts)
		ln.confirmed.Store(int64(began))
	}
	l.lagCommits.Store(int64(behind))
	if len(failed) == 0 {
		l.lastPoll.Store(int64(began))
	}
	return nil
}

// Follow keeps the lines in use up to date until ctx ends. That is what lets a
// bounded read skip the database, and spares a strict one a long catch-up.
func (l *Ledger) Follow(ctx context.Context) {
	if l.store.Exclusive() {
		return
	}
	interval := time.Second
	if l.opts.MaxStaleness > 0 {
		interval = min(interval, max(l.opts.MaxStaleness/3, time.Millisecond))
	}
	for ticks := time.Tick(interval); ctx.Err() == nil; {
		lines := []*line{l.line(store.Root)}
		l.lines.Range(func(_, known any) bool {
			if ln := known.(*line); l.clock()-time.Duration(ln.used.Load()) < 10*time.Minute {
				lines = append(lines, ln)
			}
			return true
		})
		_ = l.poll(ctx, lines...) // A failure shows as lag, and the next read asks for itself.
		select {
		case <-ticks:
		case <-ctx.Done():
		}
	}
}

// Lag reports how many commits behind the last poll found this node, and how long ago it began.
func (l *Ledger) Lag() (commits int64, age time.Duration) {
	if l.store.Exclusive() {
		return 0, 0
	}
	return l.lagCommits.Load(), l.clock() - time.Duration(l.lastPoll.Load())
}
