package ledger

import (
	"errors"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/tarncatalog/tarn/internal/store"
)

func (n *node) fork(from store.Point) store.LineID {
	n.t.Helper()
	id, err := n.CreateLine(n.t.Context(), store.Root, from, false)
	must(n.t, err)
	return id
}

func (n *node) on(line store.LineID) Snapshot {
	n.t.Helper()
	snapshot, err := n.Snapshot(n.t.Context(), line)
	must(n.t, err)
	return snapshot
}

// bump increments a counter on a line, and returns the commit.
func (n *node) bump(line store.LineID, name string) store.Point {
	n.t.Helper()
	_, err := n.Update(n.t.Context(), Request{Line: line}, func(tx *Tx) error { return increment(n.t.Context(), tx, name) })
	must(n.t, err)
	return n.on(line).Point()
}

func (n *node) counters(s Snapshot, names ...string) (values []int) {
	n.t.Helper()
	for _, name := range names {
		value, err := counter(s.Get(n.t.Context(), named(name)))
		must(n.t, err)
		values = append(values, value)
	}
	return values
}

func TestChainLandsWholeOrNotAtAll(t *testing.T) {
	s := openStore(t)
	n, rival := newNode(t, s, true, Options{RetryDelays: []time.Duration{}}), newNode(t, s, true)
	chain := func(meanwhile func() error) (Result, error) {
		return n.Update(t.Context(), Request{Line: store.Root}, func(tx *Tx) (err error) {
			for _, name := range []string{"a", "b", "a"} {
				tx.NextCommit()
				tx.NextCommit()
				tx.Header().Message = name
				err = errors.Join(err, increment(t.Context(), tx, name))
			}
			return errors.Join(err, meanwhile())
		})
	}
	// The rival's key is one that only the second commit touches.
	_, err := chain(func() error { return rival.increment("b") })
	if _, lost := errors.AsType[*ConflictError](err); !lost {
		t.Fatalf("Update = %v, want a conflict", err)
	}
	same(t, "after the loss", n.counters(n.on(store.Root), "a", "b"), []int{0, 1})

	result, err := chain(func() error { return rival.increment("other") })
	must(t, err)
	same(t, "after the win", n.counters(rival.on(store.Root), "a", "b"), []int{2, 2})
	log, err := n.Ledger.Log(t.Context(), n.on(store.Root).Point(), 3)
	must(t, err)
	same(t, "the commits", log[2].Message+log[1].Message+log[0].Message, "aba")
	same(t, "the result", result, Result{Seq: 5, Follows: log[2].Parent.ID})
	within, err := n.At(t.Context(), log[1].Point)
	must(t, err)
	same(t, "within the chain", n.counters(within, "a", "b"), []int{1, 2})
}

func TestWriteToAClosedLineIsTurnedBack(t *testing.T) {
	for _, c := range []struct {
		seal, unprotected bool
		want              error
	}{{true, false, ErrLineChanged}, {false, true, ErrLineChanged}, {false, false, nil}} {
		n, rival := twoNodes(t)
		line, runs, aborts := n.fork(store.Point{}), 0, 0
		_, err := n.Update(t.Context(), Request{Line: line, Unprotected: c.unprotected}, func(tx *Tx) error {
			runs++
			tx.OnAbort(func() { aborts++ })
			return errors.Join(increment(t.Context(), tx, "n"), rival.update(func(tx *Tx) error {
				tx.Fence(store.Fence{Line: line, Seal: c.seal, Protect: !c.seal}) // A fence needs no commit to carry it.
				return nil
			}))
		})
		if !errors.Is(err, c.want) || runs != 1 {
			t.Fatalf("%+v: Update = %v after %d runs", c, err, runs)
		}
		same(t, "aborts", aborts == 1, c.want != nil)
		same(t, "commits", int(rival.on(line).Seq()), 1-aborts)
	}
}

func TestRequireHeadLosesToAnyCommit(t *testing.T) {
	n, rival := twoNodes(t)
	var seen []store.Seq
	meanwhile := func() { must(t, rival.increment("other")) }
	must(t, n.update(func(tx *Tx) error {
		seen = append(seen, tx.Snapshot().Seq())
		tx.RequireHead()
		fire(&meanwhile)
		return increment(t.Context(), tx, "mine")
	}))
	same(t, "snapshots", seen, []store.Seq{0, 1})
}

func TestInheritedEntriesAreGuarded(t *testing.T) {
	n, rival := twoNodes(t)
	line := n.fork(n.bump(store.Root, "n"))
	meanwhile := func() { rival.bump(line, "n") }
	_, err := n.Update(t.Context(), Request{Line: line}, func(tx *Tx) error {
		defer fire(&meanwhile)
		return increment(t.Context(), tx, "n")
	})
	must(t, err)
	same(t, "on the fork", n.counters(n.on(line), "n"), []int{3})
	n.want("n", 1)
}

func TestLastFindsWhatWasDeleted(t *testing.T) {
	n, _ := twoNodes(t)
	line := n.fork(n.bump(store.Root, "n"))
	expect := func(what string, want int) {
		got, err := counter(n.on(line).Last(t.Context(), named("n")))
		must(t, err)
		same(t, what, got, want)
	}
	drop := func() {
		_, err := n.Update(t.Context(), Request{Line: line}, func(tx *Tx) error {
			tx.Delete(named("n"))
			return nil
		})
		must(t, err)
	}
	expect("while it lives", 0)
	drop()
	expect("an inherited one", 1)
	n.bump(line, "n")
	n.bump(line, "n")
	drop()
	n.bump(line, "other")
	expect("the later of two", 2)
}

// forkedStore has line 2, which inherits one counter and has some commits of another.
func forkedStore(t *testing.T, name string, commits int) (*node, store.LineID) {
	n := newNode(t, openStore(t), true)
	line := n.fork(n.bump(store.Root, name))
	for range commits {
		n.bump(line, "own "+name)
	}
	return n, line
}

func TestReusedLineNumberIsAnotherLine(t *testing.T) {
	for before := range 3 {
		for after := range 3 {
			n, line := forkedStore(t, "lost", before)
			restored, _ := forkedStore(t, "kept", after)
			names := []string{"lost", "own lost", "kept", "own kept"}
			lost := n.on(line).Point()
			same(t, "before the restore", n.counters(n.on(line), names...), []int{1, before, 0, 0})

			_, err := n.Update(t.Context(), Request{Line: line}, func(tx *Tx) error {
				n.Store = restored.Store
				return increment(t.Context(), tx, "own lost")
			})
			if !errors.Is(err, ErrLineChanged) {
				t.Fatalf("a write that was meant for the lost line = %v", err)
			}
			same(t, "after the restore", n.counters(n.on(line), names...), []int{0, 0, 1, after})
			same(t, "its commit", n.on(line).Point(), restored.on(line).Point())
			if _, err := n.At(t.Context(), lost); err == nil && before >= after {
				t.Fatalf("At found lost commit %v", lost)
			}
		}
	}
}

func TestLineCannotBeItsOwnParent(t *testing.T) {
	n, line := forkedStore(t, "lost", 1)
	parent, restored := n.bump(n.fork(store.Point{}), "n"), openStore(t)
	_, err := restored.CreateLine(t.Context(), store.Origin{}, false)
	must(t, err)
	same(t, "the number that the restored store gives next", parent.Line, line+1)
	n.afterLines = func() { n.Store = restored }
	if id, err := n.CreateLine(t.Context(), store.Root, parent, false); err == nil {
		t.Fatalf("made line %d from %v", id, parent)
	}
}

// deepLine returns the first commit of a line that is too deep to be a base.
func deepLine(n *node, name string) (p store.Point) {
	for i := range maxBases + 1 {
		p = n.bump(n.fork(p), name+strconv.Itoa(i))
	}
	return p
}

func TestForksOfADeepLineCopyEachChangeOnce(t *testing.T) {
	n, _ := twoNodes(t)
	first := deepLine(n, "k")
	second, copied := n.bump(first.Line, "new"), 0
	n.onAppend = func(writes []*store.Write, run func() ([]store.Outcome, error)) ([]store.Outcome, error) {
		copied += len(writes[0].Changes)
		return run()
	}
	var forks []store.LineID
	for _, from := range []store.Point{first, first, second, first} {
		forks = append(forks, n.fork(from))
	}
	same(t, "rows copied", copied, maxBases+2)
	for i, want := range []int{0, 0, 1, 0} {
		same(t, "a fork", n.counters(n.on(forks[i]), "k0", "k1", "k8", "new"), []int{1, 1, 1, want})
	}

	// After a restore, the copy's number belongs to some other line.
	restored := newNode(t, openStore(t), true)
	other := deepLine(restored, "r")
	restored.bump(restored.fork(store.Point{}), "unrelated")
	n.Store = restored.Store
	same(t, "a fork after a restore", n.counters(n.on(n.fork(other)), "k1", "r1", "r8"), []int{0, 1, 1})
}

func TestCurrentSeesWhatIsNotYetAcknowledged(t *testing.T) {
	n := newNode(t, openStore(t), false)
	n.onAppend = func(_ []*store.Write, run func() ([]store.Outcome, error)) ([]store.Outcome, error) {
		outcomes, err := run()
		var readers sync.WaitGroup
		for range 4 {
			readers.Go(func() {
				s, err := n.Current(t.Context(), store.Root)
				if err != nil {
					t.Error(err)
				} else if got, err := counter(s.Get(t.Context(), named("n"))); err != nil || got != int(outcomes[0].Seq) {
					t.Errorf("n = %d, %v, after commit %d", got, err, outcomes[0].Seq)
				}
			})
		}
		readers.Wait()
		return outcomes, err
	}
	for i := 1; i < 20; i++ {
		must(t, n.increment("n"))
		n.want("n", i)
	}
}

// The second caller has heard of a commit that the first one's query has missed.
func TestCurrentDoesNotJoinAQueryInFlight(t *testing.T) {
	s := openStore(t)
	n, behind := newNode(t, s, false), newNode(t, s, true)
	n.want("n", 0)
	seen := make(chan Snapshot, 1)
	n.afterHead = func() {
		if err := behind.increment("n"); err != nil {
			t.Error(err)
		}
		waiting := make(chan struct{})
		go func() {
			snapshot, err := n.Current(onWait{t.Context(), waiting}, store.Root)
			if err != nil {
				t.Error(err)
			}
			seen <- snapshot
		}()
		<-waiting
	}
	_, err := n.Current(t.Context(), store.Root)
	must(t, err)
	same(t, "the second caller's commit", (<-seen).Seq(), 1)
	polls := n.polls.Load()
	n.want("n", 1)
	same(t, "queries for a later read", n.polls.Load()-polls, 0)
}
