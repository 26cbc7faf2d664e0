package lock

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/store/sqlite"
	"github.com/tarncatalog/tarn/internal/telemetry"
)

// These tests run in a synctest bubble, where Sleep moves a fake clock. The database keeps
// the real one, by which a lease of an hour never expires unless a test says so.
const ttl = time.Hour

// link is a real store that a node can be cut off from.
type link struct {
	store.Store
	cut atomic.Bool
}

func (l *link) RenewLease(ctx context.Context, id store.LeaseID, ttl time.Duration) error {
	if l.cut.Load() {
		return store.ErrUnavailable
	}
	return l.Store.RenewLease(ctx, id, ttl)
}

func (l *link) ReleaseLease(ctx context.Context, id store.LeaseID) error {
	if l.cut.Load() {
		return store.ErrUnavailable
	}
	return l.Store.ReleaseLease(ctx, id)
}

func inBubble(t *testing.T, test func(t *testing.T, s *link, newNode func() SQL)) {
	s, err := sqlite.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	synctest.Test(t, func(t *testing.T) {
		l := &link{Store: s}
		test(t, l, func() SQL {
			metrics := telemetry.NewMetrics()
			return SQL{NewLocal(metrics), NewLeases(l, "node", ttl, metrics)}
		})
	})
}

// lockLater starts to wait for a lock, and returns once the waiter has it or has had time to.
func lockLater(ctx context.Context, node SQL, path Path) chan *Hold {
	got := make(chan *Hold, 1)
	go func() {
		hold, _ := node.Lock(ctx, store.Root, Paths(keysOf(path)...))
		got <- hold
	}()
	time.Sleep(time.Second)
	return got
}

func TestNodesTakeTurnsInOrder(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *link, newNode func() SQL) {
		first := <-lockLater(t.Context(), newNode(), Path{"ns", "t"})
		(<-lockLater(t.Context(), newNode(), Path{"ns", "u"})).Unlock()
		ctx, cancel := context.WithCancel(t.Context())
		quitter := lockLater(ctx, newNode(), Path{"ns", "t"})
		parent := lockLater(t.Context(), newNode(), Path{"ns"})
		last := lockLater(t.Context(), newNode(), Path{"ns", "t"})
		if cancel(); <-quitter != nil {
			t.Fatal("a cancelled waiter got the lock")
		}
		time.Sleep(3 * ttl)
		if err := first.Lease.Err(); err != nil || len(parent)+len(last) > 0 {
			t.Fatalf("the holder did not keep its lock: %v", err)
		}
		first.Unlock()
		second := <-parent
		if time.Sleep(ttl); len(last) > 0 || second.Lease.Epoch <= first.Lease.Epoch {
			t.Fatal("the queue's order was not kept")
		}
		second.Unlock()
		(<-last).Unlock()
	})
}

func TestLeaseIsReleasedAfterAnOutage(t *testing.T) {
	inBubble(t, func(t *testing.T, s *link, newNode func() SQL) {
		hold := <-lockLater(t.Context(), newNode(), Path{"t"})
		s.cut.Store(true)
		hold.Unlock()
		s.cut.Store(false)
		time.Sleep(ttl / 10)
		if _, err := s.LeaseState(t.Context(), hold.Lease.ID); !errors.Is(err, store.ErrLeaseLost) {
			t.Fatalf("the lease is still held: %v", err)
		}
	})
}

func TestHolderLearnsOfItsLoss(t *testing.T) {
	for name, lose := range map[string]func(*testing.T, *link, *Lease){
		"from the database": func(t *testing.T, s *link, lease *Lease) {
			if err := s.RenewLease(t.Context(), lease.ID, -time.Second); err != nil {
				t.Fatal(err)
			}
			time.Sleep(ttl / 3)
		},
		"from its own clock": func(_ *testing.T, s *link, _ *Lease) {
			s.cut.Store(true)
			time.Sleep(ttl)
		},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, s *link, newNode func() SQL) {
				hold := <-lockLater(t.Context(), newNode(), Path{"t"})
				defer hold.Unlock()
				work, done := hold.Lease.Bound(t.Context())
				defer done()
				if lose(t, s, hold.Lease); work.Err() == nil || !errors.Is(context.Cause(work), store.ErrLeaseLost) {
					t.Fatalf("the holder's work goes on: %v", context.Cause(work))
				}
			})
		})
	}
}
