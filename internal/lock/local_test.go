package lock

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/telemetry"
)

type Path []string

func keysOf(paths ...Path) (keys []store.Key) {
	for _, p := range paths {
		keys = append(keys, store.Key{Parent: strings.Join(p[:len(p)-1], store.Separator), Name: p[len(p)-1]})
	}
	return keys
}

func mustLock(t *testing.T, tree *Local, paths ...Path) func() {
	t.Helper()
	hold, err := tree.Lock(t.Context(), 1, Paths(keysOf(paths...)...))
	if err != nil {
		t.Error(err)
		return func() {}
	}
	return hold.Unlock
}

func TestWhoWaits(t *testing.T) {
	for name, c := range map[string]struct {
		held, wanted Path
		waits        bool
	}{
		"same entry":        {Path{"a", "t"}, Path{"a", "t"}, true},
		"parent of held":    {Path{"a", "t"}, Path{"a"}, true},
		"child of held":     {Path{"a"}, Path{"a", "t"}, true},
		"deep below held":   {Path{"a", "b"}, Path{"a", "b", "c", "t"}, true},
		"sibling":           {Path{"a", "t"}, Path{"a", "u"}, false},
		"same text, joined": {Path{"a", "b"}, Path{"ab"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				tree := NewLocal(telemetry.NewMetrics())
				unlock := mustLock(t, tree, c.held)
				got := make(chan struct{}, 1)
				go func() {
					mustLock(t, tree, c.wanted)()
					got <- struct{}{}
				}()
				synctest.Wait()
				if waits := len(got) == 0; waits != c.waits {
					t.Errorf("waits = %v, want %v", waits, c.waits)
				}
				unlock()
				<-got
				if len(tree.nodes) != 0 {
					t.Errorf("%d nodes are left", len(tree.nodes))
				}
			})
		})
	}
}

// Both callers queue behind a holder of a and b. Taken in the order given, each
// would get one lock and wait for the other, which synctest reports as a deadlock.
func TestOppositeOrdersDoNotDeadlock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tree := NewLocal(telemetry.NewMetrics())
		unlock := mustLock(t, tree, Path{"a"}, Path{"b"})
		var wg sync.WaitGroup
		wg.Go(func() { mustLock(t, tree, Path{"a"}, Path{"b"})() })
		wg.Go(func() { mustLock(t, tree, Path{"b"}, Path{"a"}, Path{"a", "x"})() })
		synctest.Wait()
		unlock()
		wg.Wait()
	})
}

func TestCancelledWaiterHoldsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tree := NewLocal(telemetry.NewMetrics())
		unlock := mustLock(t, tree, Path{"b"})
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			synctest.Wait()
			cancel()
		}()
		if _, err := tree.Lock(ctx, 1, Paths(keysOf(Path{"a"}, Path{"b"})...)); !errors.Is(err, context.Canceled) {
			t.Fatalf("Lock = %v, want context.Canceled", err)
		}
		mustLock(t, tree, Path{"a"})()
		unlock()
		if len(tree.nodes) != 0 {
			t.Errorf("%d nodes are left", len(tree.nodes))
		}
	})
}
