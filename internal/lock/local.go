package lock

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/telemetry"
)

// A shared holder takes one unit of a node and an exclusive holder takes all.
// The semaphore serves waiters in order, so neither kind starves.
const allUnits = 1 << 40

// Local locks within this process. Idle paths take no memory.
type Local struct {
	metrics *telemetry.Metrics
	mu      sync.Mutex
	nodes   map[path]*node
}

type path struct {
	line store.LineID
	key  store.Key
}

type node struct {
	units *semaphore.Weighted
	users int // holders and waiters
}

// NewLocal returns a tree with no lock taken.
func NewLocal(metrics *telemetry.Metrics) *Local {
	return &Local{metrics: metrics, nodes: map[path]*node{}}
}

// Lock implements Locker.
func (t *Local) Lock(ctx context.Context, line store.LineID, locks []store.Lock) (*Hold, error) {
	defer func(start time.Time) { t.metrics.LocalLockWait.Observe(time.Since(start).Seconds()) }(time.Now())
	held := make([]*node, 0, len(locks))
	unlock := func() {
		for i, n := range held {
			n.units.Release(units(locks[i]))
			t.leave(path{line, locks[i].Key}, n)
		}
	}
	for _, l := range locks {
		n := t.join(path{line, l.Key})
		if err := n.units.Acquire(ctx, units(l)); err != nil {
			t.leave(path{line, l.Key}, n)
			unlock()
			return nil, context.Cause(ctx)
		}
		held = append(held, n)
	}
	return &Hold{unlock: unlock}, nil
}

func units(l store.Lock) int64 {
	if l.Exclusive {
		return allUnits
	}
	return 1
}

func (t *Local) join(p path) *node {
	t.mu.Lock()
	defer t.mu.Unlock()
	n := t.nodes[p]
	if n == nil {
		n = &node{units: semaphore.NewWeighted(allUnits)}
		t.nodes[p] = n
	}
	n.users++
	return n
}

func (t *Local) leave(p path, n *node) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if n.users--; n.users == 0 {
		delete(t.nodes, p)
	}
}
