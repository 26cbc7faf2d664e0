package cluster

import (
	"context"
	"sync"
	"time"

	"github.com/tarncatalog/tarn/internal/lock"
	"github.com/tarncatalog/tarn/internal/store"
)

// leaderKey is on the root line, where no entry has its parent.
var leaderKey = store.Key{Parent: "cluster", Name: "leader"}

// Duty is a leader's work. Its context ends when the lead is lost, and says so at
// once in a process that wakes from a freeze. What it writes to the store names the
// lease, so that the store refuses a deposed leader whatever that one believes.
type Duty func(ctx context.Context, lease store.LeaseID)

// stand queues for the leader's lease, again and again, until ctx ends.
func (m *Member) stand(ctx context.Context, duty Duty) {
	for ctx.Err() == nil {
		lease, err := m.ledger.Leases().Await(ctx, store.Root, lock.Paths(leaderKey))
		if err == nil {
			m.lead(ctx, lease, duty)
			continue
		}
		select {
		case <-time.After(beatInterval / 4):
		case <-ctx.Done():
		}
	}
}

func (m *Member) lead(ctx context.Context, lease *lock.Lease, duty Duty) {
	defer lease.Release()
	term, end := lease.Bound(ctx)
	defer end()
	m.setEpoch(lease.Epoch)
	defer m.setEpoch(0)
	m.log.Info("became the leader", "epoch", lease.Epoch)

	var reaper sync.WaitGroup
	reaper.Go(func() {
		for ticks := time.Tick(lostAfter); term.Err() == nil; {
			m.reap(term)
			select {
			case <-ticks:
			case <-term.Done():
			}
		}
	})
	duty(term, lease.ID)
	reaper.Wait()
	if ctx.Err() == nil {
		m.log.Warn("is no longer the leader", "epoch", lease.Epoch, "error", context.Cause(term))
	}
}

func (m *Member) setEpoch(epoch int64) {
	m.epoch.Store(epoch)
	m.metrics.Leader.Set(float64(min(epoch, 1)))
	m.announce()
}

// reap clears what crashed nodes have left. Nothing waits for it: an expired lease holds nobody up.
func (m *Member) reap(ctx context.Context) {
	if n, _ := m.store.ReapLeases(ctx); n > 0 {
		m.log.Info("removed expired leases", "count", n)
	}
	records, _ := m.store.Nodes(ctx)
	for _, record := range records {
		if record.Silence > forgetAfter {
			_ = m.store.ForgetNode(ctx, record.ID) // The next round tries again.
		}
	}
}
