package ledger

import (
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/tarncatalog/tarn/internal/store"
)

// impatient returns a node that gives up at its first loss, so that it never waits for a lease.
func impatient(t *testing.T, s store.Store) *node {
	return newNode(t, s, true, Options{RetryDelays: []time.Duration{}})
}

func wantLoss(t *testing.T, err error, kind store.CheckKind, attempts int) {
	t.Helper()
	if lost, ok := errors.AsType[*ConflictError](err); !ok || lost.Check.Kind != kind || lost.Attempts != attempts {
		t.Fatalf("error = %v, want a loss of kind %d after %d attempts", err, kind, attempts)
	}
}

// The rival would win every race. It also changes what the slow write only reads.
func TestLoserIsNotStarved(t *testing.T) {
	s := openStore(t)
	slow, rival := newNode(t, s, true), impatient(t, s)
	attempts := 0
	must(t, slow.update(func(tx *Tx) error {
		_, err := tx.Get(t.Context(), named("read"))
		must(t, errors.Join(err, increment(t.Context(), tx, "n")))
		if attempts++; attempts == 1 {
			return rival.increment("n")
		}
		wantLoss(t, rival.increment("n"), store.Unleased, 1)
		wantLoss(t, rival.increment("read"), store.Unleased, 1)
		return rival.increment("unrelated")
	}))
	must(t, rival.increment("n"))
	if slow.want("n", 3); attempts != 2 {
		t.Errorf("the write took %d attempts", attempts)
	}
}

// The rival would always find a name that the slow write has not seen.
func TestLoserToNewChildrenIsNotStarved(t *testing.T) {
	s := openStore(t)
	slow, rival := newNode(t, s, true), impatient(t, s)
	add := func(parent, name string) error {
		return rival.update(func(tx *Tx) error { return tx.Put(store.Row{Key: store.Key{Parent: parent, Name: name}}, 1, nil) })
	}
	attempts := 0
	must(t, slow.update(func(tx *Tx) error {
		tx.RequireNoNewChild("p")
		must(t, increment(t.Context(), tx, "n"))
		if attempts++; attempts == 1 {
			return add("p", "first")
		}
		wantLoss(t, add("p", "second"), store.Unleased, 1)
		return add("unrelated", "second")
	}))
	if must(t, add("p", "third")); attempts != 2 {
		t.Errorf("the write took %d attempts", attempts)
	}
}

func TestRefusalFreesTheLease(t *testing.T) {
	s := openStore(t)
	slow, rival := newNode(t, s, true, Options{SQLLocks: true}), impatient(t, s)
	refusal := errors.New("no")
	_, err := slow.Update(t.Context(), Request{Line: store.Root, Keys: []store.Key{named("n")}}, func(*Tx) error {
		wantLoss(t, rival.increment("n"), store.Unleased, 1)
		return refusal
	})
	if !errors.Is(err, refusal) {
		t.Fatal(err)
	}
	must(t, rival.increment("n"))
}

// Each attempt's lease expires just before its commit, as a frozen holder's would.
func TestExpiredHolderIsFencedAndRetriesAreBounded(t *testing.T) {
	s := openStore(t)
	n := newNode(t, s, true, Options{SQLLocks: true})
	n.onAppend = func(writes []*store.Write, run func() ([]store.Outcome, error)) ([]store.Outcome, error) {
		if err := s.RenewLease(t.Context(), writes[0].Lease, -time.Second); err != nil {
			return nil, err
		}
		return run()
	}
	_, err := n.Update(t.Context(), Request{Line: store.Root, Keys: []store.Key{named("n")}}, func(tx *Tx) error { return increment(t.Context(), tx, "n") })
	wantLoss(t, err, store.LeaseLive, 5)
	n.want("n", 0)
	if m := n.opts.Metrics; testutil.ToFloat64(m.Retries) != 4 || testutil.ToFloat64(m.Exhaustions) != 1 {
		t.Errorf("counted %v retries and %v exhaustions, want 4 and 1", testutil.ToFloat64(m.Retries), testutil.ToFloat64(m.Exhaustions))
	}
}

// The database is restored between a write's decision and its commit, to a history just as long.
func TestWriteDecidedOnALostHistoryIsRerun(t *testing.T) {
	n, restored := newNode(t, openStore(t), true), newNode(t, openStore(t), true)
	must(t, errors.Join(n.increment("n"), n.increment("n"), restored.increment("n"), restored.increment("other")))
	restore := sync.OnceFunc(func() { n.Store = restored.Store })
	must(t, n.update(func(tx *Tx) error {
		defer restore()
		return increment(t.Context(), tx, "n")
	}))
	n.want("n", 2)
}

func TestFullQueueRefusesBeforeAnyEffect(t *testing.T) {
	n := newNode(t, openStore(t), false)
	n.want("n", 0)
	ln, entered, stuck := n.line(store.Root), make(chan struct{}), make(chan struct{})
	enter := sync.OnceFunc(func() { close(entered) })
	n.onAppend = func(_ []*store.Write, run func() ([]store.Outcome, error)) ([]store.Outcome, error) {
		enter()
		<-stuck
		return run()
	}
	ln.enqueue(&store.Write{})
	<-entered
	for range maxQueue {
		ln.enqueue(&store.Write{})
	}
	err := n.increment("n")
	close(stuck)
	if !errors.Is(err, ErrOverloaded) {
		t.Fatalf("Update = %v, want ErrOverloaded", err)
	}
	n.tasks.Wait()
	n.want("n", 0)
}
