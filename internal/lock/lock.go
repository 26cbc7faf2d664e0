// Package lock queues writers by path: within one node, or across nodes.
//
// The locks only save wasted work: a writer that waits its turn does not write
// a metadata file and then lose. Correctness never rests on them.
//
// Invariant: a writer takes its local locks in one order, and then at most one
// lease, whose keys are granted together. So none can deadlock.
package lock

import (
	"cmp"
	"context"
	"slices"

	"github.com/tarncatalog/tarn/internal/store"
)

// Locker takes some keys of a line exclusively, and their ancestors shared.
// After an error it holds nothing.
type Locker interface {
	Lock(ctx context.Context, line store.LineID, keys []store.Key) (*Hold, error)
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
func (s SQL) Lock(ctx context.Context, line store.LineID, keys []store.Key) (*Hold, error) {
	hold, err := s.Local.Lock(ctx, line, keys)
	if err != nil || len(keys) == 0 {
		return hold, err
	}
	if hold.Lease, err = s.Leases.Take(ctx, line, keys); err != nil {
		hold.Unlock()
		return nil, err
	}
	return hold, nil
}

// expand returns the locks that keys need, each once, in the order of taking.
func expand(keys []store.Key) []store.Lock {
	exclusive := map[store.Key]bool{}
	for _, key := range keys {
		for _, ancestor := range key.Ancestors() {
			if _, wanted := exclusive[ancestor]; !wanted {
				exclusive[ancestor] = false
			}
		}
		exclusive[key] = true
	}
	locks := make([]store.Lock, 0, len(exclusive))
	for key, mode := range exclusive {
		locks = append(locks, store.Lock{Key: key, Exclusive: mode})
	}
	slices.SortFunc(locks, func(a, b store.Lock) int { return cmp.Or(cmp.Compare(a.Parent, b.Parent), cmp.Compare(a.Name, b.Name)) })
	return locks
}
