package ledger

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tarncatalog/tarn/internal/store"
)

func TestLoserDecidesAgain(t *testing.T) {
	slow, rival := twoNodes(t)
	interfere := sync.OnceValue(func() error { return rival.increment("n") })
	var events []string
	must(t, slow.update(func(tx *Tx) error {
		tx.OnAbort(func() { events = append(events, "abort") })
		tx.OnCommit(func() { events = append(events, "commit") })
		return errors.Join(increment(t.Context(), tx, "n"), interfere())
	}))
	rival.want("n", 2)
	if !slices.Equal(events, []string{"abort", "commit"}) {
		t.Errorf("hooks ran as %v, want abort and then commit", events)
	}
}

func TestPathLocksSaveRetries(t *testing.T) {
	n := newNode(t, openStore(t), false)
	var attempts atomic.Int64
	var wg sync.WaitGroup
	for range 32 {
		wg.Go(func() {
			if _, err := n.Update(t.Context(), Request{Line: store.Root, Keys: []store.Key{named("n")}}, func(tx *Tx) error {
				attempts.Add(1)
				return increment(t.Context(), tx, "n")
			}); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	n.want("n", 32)
	if attempts.Load() != 32 {
		t.Errorf("32 writes took %d attempts", attempts.Load())
	}
}

// gather holds one write in the store until count more are queued behind it, so
// that those make one batch. It returns their errors and the size of each batch.
func gather(n *node, count int, fail func([]*store.Write) error) (errs []error, batches []int) {
	errs = make([]error, count)
	var wg sync.WaitGroup
	n.onAppend = func(writes []*store.Write, run func() ([]store.Outcome, error)) ([]store.Outcome, error) {
		if batches = append(batches, len(writes)); len(batches) == 1 {
			for i := range count {
				wg.Go(func() { errs[i] = n.increment(strconv.Itoa(i)) })
			}
			for q, queued := &n.line(store.Root).queue, 0; queued < count; runtime.Gosched() {
				q.mu.Lock()
				queued = len(q.waiting)
				q.mu.Unlock()
			}
		}
		if err := fail(writes); err != nil {
			return nil, err
		}
		return run()
	}
	must(n.t, n.increment("first"))
	wg.Wait()
	return errs, batches
}

func TestWaitingWritesShareATransaction(t *testing.T) {
	n := newNode(t, openStore(t), false)
	errs, batches := gather(n, 16, func([]*store.Write) error { return nil })
	must(t, errors.Join(errs...))
	if !slices.Equal(batches, []int{1, 16}) {
		t.Errorf("batches = %v, want 1 and then 16", batches)
	}
	n.want("15", 1)
}

func TestOneBadWriteFailsAlone(t *testing.T) {
	n := newNode(t, openStore(t), false)
	errs, _ := gather(n, 3, func(writes []*store.Write) error {
		if slices.ContainsFunc(writes, func(w *store.Write) bool { return w.Changes[0].Name == "1" }) {
			return fmt.Errorf("%w: row too large", store.ErrRolledBack)
		}
		return nil
	})
	if errs[0] != nil || errs[2] != nil || errs[1] == nil || errors.Is(errs[1], ErrUnknownOutcome) {
		t.Fatalf("errors = %v, want a definite failure of the second alone", errs)
	}
	n.want("0", 1)
	n.want("1", 0)
	n.want("2", 1)
}

func TestLostReplyIsUnknownAndThenSeen(t *testing.T) {
	n := newNode(t, openStore(t), false)
	must(t, n.increment("n"))
	n.onAppend = func(_ []*store.Write, run func() ([]store.Outcome, error)) ([]store.Outcome, error) {
		_, err := run()
		return nil, errors.Join(err, errors.New("the flush failed"))
	}
	err := n.update(func(tx *Tx) error {
		tx.OnAbort(func() { t.Error("cleaned up after a write that landed") })
		return increment(t.Context(), tx, "n")
	})
	if !errors.Is(err, ErrUnknownOutcome) {
		t.Fatalf("Update = %v, want ErrUnknownOutcome", err)
	}
	n.want("n", 2)
}

func TestCancellationIsDefiniteOnlyBeforeTheQueue(t *testing.T) {
	n := newNode(t, openStore(t), false)
	ctx, cancel := context.WithCancel(t.Context())
	_, err := n.Update(ctx, Request{Line: store.Root}, func(tx *Tx) error {
		defer cancel()
		return increment(ctx, tx, "n")
	})
	if !errors.Is(err, context.Canceled) || errors.Is(err, ErrUnknownOutcome) {
		t.Fatalf("cancelled before the queue: %v", err)
	}
	n.want("n", 0)

	ctx, cancel = context.WithCancel(t.Context())
	answered := make(chan struct{})
	n.onAppend = func(_ []*store.Write, run func() ([]store.Outcome, error)) ([]store.Outcome, error) {
		cancel()
		<-answered
		return run()
	}
	_, err = n.Update(ctx, Request{Line: store.Root}, func(tx *Tx) error { return increment(ctx, tx, "n") })
	close(answered)
	if !errors.Is(err, ErrUnknownOutcome) {
		t.Fatalf("cancelled in the queue: %v, want ErrUnknownOutcome", err)
	}
	n.tasks.Wait()
	n.want("n", 1)
}

func TestRefusalShutsOutARepeatInFlight(t *testing.T) {
	slow, rival := twoNodes(t)
	receipt := func(result string) *store.Receipt {
		return &store.Receipt{Scope: "s", Key: "k", Result: []byte(result), Time: time.Now()}
	}
	err := slow.update(func(tx *Tx) error {
		tx.SetReceipt(receipt(`"done"`))
		return errors.Join(increment(t.Context(), tx, "n"), rival.Refuse(t.Context(), store.Root, receipt(`"refused"`)))
	})
	if first, ok := errors.AsType[*DuplicateError](err); !ok || string(first.Receipt.Result) != `"refused"` {
		t.Fatalf("Update = %v, want the refusal's receipt", err)
	}
	slow.want("n", 0)
}
