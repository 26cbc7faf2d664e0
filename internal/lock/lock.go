// Package lock queues writers by path: within one node, or across nodes.
//
// The locks only save wasted work: a writer that waits its turn does not write
// a metadata file and then lose. Correctness never rests on them.
//
// Invariant: a writer takes its local locks in one order, and then at most one
// lease, whose keys are granted together. So none can deadlock.
package lock

import (
	"context"
	"slices"

	"github.com/tarncatalog/tarn/internal/store"
)

// Locker takes locks on a line, as Paths or Entries gives them. After an error it holds nothing.
type Locker interface {
	Lock(ctx context.Context, line store.LineID, locks []store.Lock) (*Hold, error)
}

// Hold is a writer's locks.
type Hold struct {
	// Lease is the part that is kept in the database, if any. A commit that names
	// it lands only while it is live.
	Lease  *Lease
	unlock func()
}

// Unlock gives up every lock.
func (h *Hold) Unlock() {
	h.Lease.Release()
	h.unlock()
}

// SQL locks across nodes.
type SQL struct {
	Local  *Local // taken first, so that a node has one waiter in the database for each key
	Leases *Leases
}

// Lock implements Locker.
func (s SQL) Lock(ctx context.Context, line store.LineID, locks []store.Lock) (*Hold, error) {
	hold, err := s.Local.Lock(ctx, line, locks)
	if err != nil || len(locks) == 0 {
		return hold, err
	}
	if hold.Lease, err = s.Leases.Take(ctx, line, locks); err != nil {
		hold.Unlock()
		return nil, err
	}
	return hold, nil
}

// Paths locks keys exclusively, and their ancestors shared.
func Paths(keys ...store.Key) []store.Lock {
	shared := map[store.Key]bool{}
	for _, key := range keys {
		for _, ancestor := range key.Ancestors() {
			shared[ancestor] = false
		}
	}
	return inOrder(shared, keys)
}

// Entries locks keys alone, so that no writer of any other entry waits for them.
func Entries(keys ...store.Key) []store.Lock { return inOrder(map[store.Key]bool{}, keys) }

// inOrder adds keys as exclusive, and returns each lock once, in the order of taking.
func inOrder(exclusive map[store.Key]bool, keys []store.Key) []store.Lock {
	for _, key := range keys {
		exclusive[key] = true
	}
	locks := make([]store.Lock, 0, len(exclusive))
	for key, mode := range exclusive {
		locks = append(locks, store.Lock{Key: key, Exclusive: mode})
	}
	slices.SortFunc(locks, func(a, b store.Lock) int { return a.Compare(b.Key) })
	return locks
}
