package ledger

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/tarncatalog/tarn/internal/store"
)

func TestOneQueryServesAWholeRequest(t *testing.T) {
	reader, writer := twoNodes(t)
	second, err := writer.CreateLine(t.Context(), 0, store.Point{}, false)
	must(t, errors.Join(err, writer.increment("n")))

	ctx := reader.Begin(t.Context())
	must(t, reader.Prefetch(ctx, store.Root, second, 999))
	for _, line := range []store.LineID{second, store.Root, store.Root} {
		_, err := reader.Snapshot(ctx, line)
		must(t, err)
	}
	if polls := reader.polls.Load(); polls != 1 {
		t.Errorf("the request made %d queries", polls)
	}
	if _, err := reader.Snapshot(ctx, 999); !errors.Is(err, store.ErrNoLine) {
		t.Errorf("Snapshot of no line = %v", err)
	}

	must(t, writer.increment("n"))
	if next, err := reader.Snapshot(reader.Begin(t.Context()), store.Root); err != nil || next.Seq() != 2 {
		t.Errorf("the next request missed a commit, or failed: %v", err)
	}
}

func TestAWriteAsOfItsArrivalSavesAQueryAndLosesNothing(t *testing.T) {
	for _, opts := range []Options{{}, {MaxStaleness: time.Hour}} {
		s := openStore(t)
		n, rival := newNode(t, s, true, opts), newNode(t, s, true)
		write := func(ctx context.Context) (seen []int) {
			_, err := n.Update(ctx, Request{Line: store.Root, AsOfArrival: true}, func(tx *Tx) error {
				value, err := counter(tx.Get(ctx, named("n")))
				seen = append(seen, value)
				return errors.Join(err, increment(ctx, tx, "n"))
			})
			must(t, err)
			return seen
		}
		must(t, errors.Join(n.increment("n"), rival.increment("n")))
		if seen := write(n.Begin(t.Context())); seen[0] != 2 {
			t.Errorf("%+v: the write saw %v, and missed what came before it arrived", opts, seen)
		}
		if opts.MaxStaleness > 0 {
			continue
		}
		ctx := n.BeginWrite(t.Context())
		must(t, errors.Join(n.Prefetch(ctx, store.Root), rival.increment("n")))
		if seen := write(ctx); len(seen) != 2 || seen[0] != 3 {
			t.Errorf("the write saw %v, want the state at its arrival, and then the rival's", seen)
		}
		rival.want("n", 5)
	}
}

func boundedNodes(t *testing.T) (reader, writer *node) {
	s := openStore(t)
	return newNode(t, s, true, Options{MaxStaleness: 3 * time.Second}), newNode(t, s, true)
}

// In a synctest bubble, Sleep moves a fake clock.
func TestBoundedReadsAreStaleOnlyWithinTheBound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reader, writer := boundedNodes(t)
		reader.want("n", 0)
		must(t, writer.increment("n"))
		time.Sleep(3*time.Second - time.Millisecond)
		reader.want("n", 0)
		time.Sleep(2 * time.Millisecond)
		reader.want("n", 1)
	})
}

func TestBoundedNodeWritesStrictlyAndReadsItsWrites(t *testing.T) {
	reader, writer := boundedNodes(t)
	reader.want("n", 0)
	must(t, writer.increment("n"))
	must(t, reader.update(func(tx *Tx) error {
		if n, err := counter(tx.Get(t.Context(), named("n"))); n != 1 {
			t.Errorf("a write read n = %d, %v; want 1", n, err)
		}
		// The rival's commit leaves a gap between the cursor and this one.
		return errors.Join(increment(t.Context(), tx, "mine"), writer.increment("other"))
	}))
	reader.want("mine", 1)
}

func TestFollowerKeepsBoundedReadsOffTheDatabase(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reader, writer := boundedNodes(t)
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		go reader.Follow(ctx)
		for n := 1; n < 10; n++ {
			synctest.Wait()
			must(t, writer.increment("n"))
			time.Sleep(time.Second)
			synctest.Wait()
			before := reader.polls.Load()
			if reader.want("n", n); reader.polls.Load() != before {
				t.Fatal("a read asked the database")
			}
		}
		if commits, age := reader.Lag(); commits != 1 || age != 0 {
			t.Errorf("lag = %d commits and %v, want 1 and 0s", commits, age)
		}
	})
}

func TestNodeFarBehindDropsItsCache(t *testing.T) {
	reader, writer := twoNodes(t)
	must(t, writer.increment("n"))
	reader.want("n", 1)
	must(t, writer.increment("n"))
	writes := make([]*store.Write, maxCatchUp)
	for i := range writes {
		writes[i] = &store.Write{Header: store.Header{ID: strconv.Itoa(i)}, Changes: []store.Change{{Row: store.Row{Key: named("x"), Dead: true}}}}
	}
	_, err := writer.Append(t.Context(), store.Root, writes)
	must(t, err)
	if reader.want("n", 2); testutil.ToFloat64(reader.opts.Metrics.CacheDrops) != 1 {
		t.Error("the node replayed the whole log")
	}
}

func TestNodeBehindByManyBytesDropsItsCache(t *testing.T) {
	reader, writer := twoNodes(t)
	for drops, size := range []int{1 << 10, maxCatchUpSize} {
		must(t, writer.increment("n"))
		reader.want("n", 2*drops+1)
		must(t, writer.update(func(tx *Tx) error {
			return errors.Join(increment(t.Context(), tx, "n"), tx.Put(store.Row{Key: named("big")}, strings.Repeat("x", size), nil))
		}))
		reader.want("n", 2*drops+2)
		same(t, "drops", testutil.ToFloat64(reader.opts.Metrics.CacheDrops), float64(drops))
	}
}

func TestOneLinesFailureSparesTheOthers(t *testing.T) {
	reader, writer := twoNodes(t)
	var lines []store.LineID
	for range 20 {
		lines = append(lines, writer.fork(store.Point{}))
	}
	reader.brokenLine = lines[0]
	ctx := reader.Begin(t.Context())
	if err := reader.Prefetch(ctx, lines...); !errors.Is(err, store.ErrUnavailable) {
		t.Fatalf("Prefetch = %v, want the broken line's error", err)
	}
	must(t, reader.Prefetch(ctx, lines[1:]...))
	same(t, "queries", reader.polls.Load(), 1)
	if _, err := reader.Snapshot(ctx, lines[0]); !errors.Is(err, store.ErrUnavailable) {
		t.Fatalf("Snapshot of the broken line = %v", err)
	}
}

func TestLogThatCannotBeReadIsSkipped(t *testing.T) {
	reader, writer := twoNodes(t)
	reader.logErr = context.DeadlineExceeded
	for n := 1; n < 4; n++ {
		must(t, writer.increment("n"))
		reader.want("n", n)
	}
}

// The node's commit takes the number after its cursor, but on top of another history.
func TestOwnCommitDoesNotHideARewind(t *testing.T) {
	n, restored := newNode(t, openStore(t), true), newNode(t, openStore(t), true)
	must(t, n.update(func(tx *Tx) error {
		must(t, errors.Join(n.increment("lost"), restored.increment("kept")))
		n.Store = restored.Store
		return increment(t.Context(), tx, "mine")
	}))
	n.want("lost", 0)
	n.want("kept", 1)
}
