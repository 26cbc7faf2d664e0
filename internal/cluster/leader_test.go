package cluster

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/store/sqlite"
	"github.com/tarncatalog/tarn/internal/telemetry"
)

// reaped reports each count of leases that were reaped.
type reaped struct {
	store.Store
	counts chan int
}

func (s reaped) ReapLeases(ctx context.Context) (int, error) {
	n, err := s.Store.ReapLeases(ctx)
	s.counts <- n
	return n, err
}

func TestLeaderRemovesExpiredLeases(t *testing.T) {
	db, err := sqlite.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	s := reaped{db, make(chan int, 100)}
	l := ledger.New(s, ledger.Options{})
	defer l.Close()
	for _, id := range []store.LeaseID{"crashed", "live"} {
		lease := store.Lease{ID: id, Line: store.Root, Locks: []store.Lock{{Key: store.Key{Name: string(id)}}}}
		if _, err := s.QueueLease(t.Context(), lease, time.Hour); err != nil {
			t.Fatal(err)
		}
	}
	if err := s.RenewLease(t.Context(), "crashed", -time.Second); err != nil {
		t.Fatal(err)
	}

	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	count := 0
	NewMember(s, l, Identity{}, telemetry.NewMetrics(), slog.New(slog.DiscardHandler)).stand(ctx, func(ctx context.Context, _ store.LeaseID) {
		select {
		case count = <-s.counts:
		case <-ctx.Done():
		}
		stop()
	})
	if _, err := s.LeaseState(t.Context(), "live"); count != 1 || err != nil {
		t.Fatalf("the leader removed %d leases, and the live one is %v; want 1, and no error", count, err)
	}
}
