// Package lock queues this node's writers by path.
//
// The locks only save wasted work: a writer that waits its turn does not write
// a metadata file and then lose. Correctness never rests on them.
//
// Invariant: every caller takes its locks in one order, so none can deadlock.
package lock

import (
	"context"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"
)

// A shared holder takes one unit of a node and an exclusive holder takes all.
// The semaphore serves waiters in order, so neither kind starves.
const (
	shared    = 1
	exclusive = 1 << 40
)

// Path names a node of the tree, from the top down. No part holds NUL.
type Path []string

// Tree is a set of locks. The zero value is ready, and idle nodes take no memory.
type Tree struct {
	mu    sync.Mutex
	nodes map[string]*node
}

type node struct {
	units *semaphore.Weighted
	users int // holders and waiters
}

// Lock takes each path exclusively and its ancestors shared. If ctx ends first, it holds nothing.
func (t *Tree) Lock(ctx context.Context, paths ...Path) (unlock func(), err error) {
	wanted := map[string]int64{}
	for _, path := range paths {
		name := ""
		for _, part := range path {
			name += part + "\x00"
			wanted[name] = max(wanted[name], shared)
		}
		wanted[name] = exclusive
	}
	names := slices.Sorted(maps.Keys(wanted))
	held := make([]*node, 0, len(names))
	unlock = func() {
		for i, n := range held {
			n.units.Release(wanted[names[i]])
			t.leave(names[i], n)
		}
	}
	for _, name := range names {
		n := t.join(name)
		if err := n.units.Acquire(ctx, wanted[name]); err != nil {
			t.leave(name, n)
			unlock()
			return nil, err
		}
		held = append(held, n)
	}
	return unlock, nil
}

func (t *Tree) join(name string) *node {
	t.mu.Lock()
	defer t.mu.Unlock()
	n := t.nodes[name]
	if n == nil {
		if t.nodes == nil {
			t.nodes = map[string]*node{}
		}
		n = &node{units: semaphore.NewWeighted(exclusive)}
		t.nodes[name] = n
	}
	n.users++
	return n
}

func (t *Tree) leave(name string, n *node) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if n.users--; n.users == 0 {
		delete(t.nodes, name)
	}
}
