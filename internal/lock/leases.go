package lock

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/telemetry"
)

// DefaultTTL is how long a lease outlives a holder that has crashed or frozen.
const DefaultTTL = 5 * time.Second

// Leases takes one node's leases. They are granted in the order of asking, so no waiter starves.
type Leases struct {
	store   store.Leases
	holder  string
	ttl     time.Duration
	metrics *telemetry.Metrics
}

// NewLeases returns leases that last ttl past their holder's last sign of life.
func NewLeases(s store.Leases, holder string, ttl time.Duration, metrics *telemetry.Metrics) *Leases {
	return &Leases{store: s, holder: holder, ttl: ttl, metrics: metrics}
}

// Lease is a lease that renews itself until it is released or lost.
type Lease struct {
	ID    store.LeaseID
	Epoch int64 // higher than that of every earlier holder

	ctx     context.Context
	end     context.CancelCauseFunc
	freed   chan struct{}
	expires atomic.Pointer[time.Time] // by this node's clock, and never later than by the database's
}

var (
	errReleased = errors.New("the lease was released")
	errSpent    = errors.New("a commit released the lease")
)

// Take waits for a write's turn at some locks.
func (l *Leases) Take(ctx context.Context, line store.LineID, locks []store.Lock) (*Lease, error) {
	defer func(start time.Time) { l.metrics.LeaseWait.Observe(time.Since(start).Seconds()) }(time.Now())
	return l.Await(ctx, line, locks)
}

// Await is Take for a wait that is meant to be long, and so is not counted as a write's.
func (l *Leases) Await(ctx context.Context, line store.LineID, locks []store.Lock) (*Lease, error) {
	for {
		lease, err := l.queue(ctx, store.Lease{ID: store.LeaseID(uuid.NewString()), Line: line, Holder: l.holder, Locks: locks})
		if err == nil {
			return lease, nil
		}
		lease.Release()
		// A waiter that was frozen past its time has lost its place, and goes to the back.
		if !errors.Is(err, store.ErrLeaseLost) {
			return nil, err
		}
	}
}

// queue returns the lease even with an error, since the database may hold it all the same.
func (l *Leases) queue(ctx context.Context, request store.Lease) (*Lease, error) {
	start := time.Now()
	lease := &Lease{ID: request.ID, freed: make(chan struct{})}
	lease.ctx, lease.end = context.WithCancelCause(context.Background())
	lease.expires.Store(new(start.Add(l.ttl)))
	state, err := l.store.QueueLease(ctx, request, l.ttl)
	go l.keep(lease)
	for err == nil && !state.Granted {
		// Asking less often as the wait grows adds at most an eighth to it.
		select {
		case <-time.After(min(max(time.Since(start)/8, time.Millisecond), l.ttl/10)):
			state, err = l.store.LeaseState(ctx, lease.ID)
		case <-lease.ctx.Done():
			err = context.Cause(lease.ctx)
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	lease.Epoch = state.Epoch
	return lease, err
}

// keep renews a lease until it ends, and then frees it for the next in the queue.
func (l *Leases) keep(lease *Lease) {
	for lease.Err() == nil {
		select {
		case <-time.After(l.ttl / 4):
			asked := time.Now()
			if err := l.store.RenewLease(lease.ctx, lease.ID, l.ttl); err == nil {
				lease.expires.Store(new(asked.Add(l.ttl)))
			} else if errors.Is(err, store.ErrLeaseLost) {
				lease.end(err)
			}
		case <-lease.ctx.Done():
		}
	}
	var err error
	if !errors.Is(lease.Err(), errSpent) {
		err = l.store.ReleaseLease(context.Background(), lease.ID)
	}
	close(lease.freed)
	// After an outage, the others would otherwise wait for the lease to expire.
	for errors.Is(err, store.ErrUnavailable) && time.Now().Before(*lease.expires.Load()) {
		time.Sleep(l.ttl / 50)
		err = l.store.ReleaseLease(context.Background(), lease.ID)
	}
}

// Err says why the lease has ended, or is nil. It reads the clock, so it is right
// at once in a process that has just woken.
func (le *Lease) Err() error {
	if time.Now().After(*le.expires.Load()) {
		le.end(store.ErrLeaseLost)
	}
	return context.Cause(le.ctx)
}

// Bound returns a context that ends with ctx or with the lease.
func (le *Lease) Bound(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(le.ctx, func() { cancel(context.Cause(le.ctx)) })
	return bound{ctx, le, cancel}, func() {
		stop()
		cancel(nil)
	}
}

type bound struct {
	context.Context
	lease  *Lease
	cancel context.CancelCauseFunc
}

func (b bound) Err() error {
	if err := b.lease.Err(); err != nil {
		b.cancel(err)
	}
	return b.Context.Err()
}

// Release gives the lease up, and waits for the database to hear of it, so that the
// next writer does not lose to it. It may be repeated, or called on nil.
func (le *Lease) Release() {
	if le != nil {
		le.end(errReleased)
		<-le.freed
	}
}

// Spent is Release for a lease that a commit has already taken out of the database.
func (le *Lease) Spent() {
	if le != nil {
		le.end(errSpent)
	}
}
