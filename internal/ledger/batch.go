package ledger

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/tarncatalog/tarn/internal/store"
)

const (
	// maxBatch keeps one transaction short however long the queue is.
	maxBatch = 256
	// maxQueue bounds the writes that wait for a slow store, counting those whose callers have left.
	maxQueue = 16 * maxBatch
)

// queue holds a line's waiting writes. While one batch is being flushed the next
// one gathers, so a lone write waits for nothing and a crowd shares one fsync.
type queue struct {
	mu       sync.Mutex
	waiting  []*pending
	flushing bool
}

// pending is one write, and those that are chained to it.
type pending struct {
	writes   []*store.Write
	done     chan struct{}
	outcomes []store.Outcome
	err      error
}

func (ln *line) enqueue(writes ...*store.Write) *pending {
	p := &pending{writes: writes, done: make(chan struct{})}
	q := &ln.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == maxQueue {
		p.err = ErrOverloaded
		close(p.done)
		return p
	}
	q.waiting = append(q.waiting, p)
	if !q.flushing {
		q.flushing = true
		ln.tasks.Go(func() {
			for batch := q.take(); len(batch) > 0; batch = q.take() {
				ln.flush(batch)
			}
		})
	}
	return p
}

// take returns the next batch. An empty one ends the caller's turn as flusher.
func (q *queue) take() []*pending {
	q.mu.Lock()
	defer q.mu.Unlock()
	n := min(len(q.waiting), maxBatch)
	batch := slices.Clone(q.waiting[:n])
	q.waiting = slices.Delete(q.waiting, 0, n)
	q.flushing = n > 0
	return batch
}

// flush commits a batch. The cursor moves, or is put in doubt, before any writer
// hears the verdict, so whoever then reads sees the write.
func (ln *line) flush(batch []*pending) {
	writes := make([]*store.Write, 0, len(batch))
	for _, p := range batch {
		writes = append(writes, p.writes...)
	}
	ln.opts.Metrics.BatchSize.Observe(float64(len(batch)))
	outcomes, err := ln.store.Append(context.Background(), ln.id, writes)
	switch rolledBack := errors.Is(err, store.ErrRolledBack); {
	case err == nil:
		if !ln.apply(stepsOf(writes, outcomes)) {
			ln.doubts.Add(1) // Other nodes have committed in between.
		}
	case rolledBack && len(batch) > 1 && !errors.Is(err, store.ErrUnavailable):
		// One write may be to blame, and must not take the others with it.
		for i := range batch {
			ln.flush(batch[i : i+1])
		}
		return
	case !rolledBack:
		ln.doubts.Add(1)
		err = fmt.Errorf("%w: %w", ErrUnknownOutcome, err)
	}
	for _, p := range batch {
		if p.err = err; err == nil {
			p.outcomes, outcomes = outcomes[:len(p.writes)], outcomes[len(p.writes):]
		}
		close(p.done)
	}
}

func stepsOf(writes []*store.Write, outcomes []store.Outcome) []store.Step {
	steps := make([]store.Step, 0, len(writes))
	for i, w := range writes {
		if outcomes[i].Seq == 0 {
			continue
		}
		s := store.Step{Head: store.Head{Seq: outcomes[i].Seq, ID: w.Header.ID}, Follows: outcomes[i].Follows}
		for _, change := range w.Changes {
			change.Seq = s.Seq
			s.Rows = append(s.Rows, change.Row)
		}
		steps = append(steps, s)
	}
	return steps
}
