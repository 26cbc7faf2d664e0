package ledger

import (
	"context"
	"sync"
	"time"
)

const pollTimeout = 10 * time.Second

// poller lets concurrent readers share a query.
//
// Invariant: a reader waits only for a query that began after it arrived. One
// already in flight may have missed a commit that the reader must see.
type poller struct {
	mu      sync.Mutex
	running bool
	next    *poll
}

type poll struct {
	done chan struct{}
	err  error
}

func (p *poller) await(ctx context.Context, query func(context.Context) error) error {
	p.mu.Lock()
	if p.next == nil {
		p.next = &poll{done: make(chan struct{})}
	}
	mine := p.next
	if !p.running {
		p.running = true
		go p.run(query)
	}
	p.mu.Unlock()

	select {
	case <-mine.done:
		return mine.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (p *poller) run(query func(context.Context) error) {
	for {
		p.mu.Lock()
		current := p.next
		p.next, p.running = nil, current != nil
		p.mu.Unlock()
		if current == nil {
			return
		}
		// The query belongs to no one reader, so no one reader's cancellation ends it.
		ctx, cancel := context.WithTimeout(context.Background(), pollTimeout)
		current.err = query(ctx)
		cancel()
		close(current.done)
	}
}
