package ledger

import (
	"context"
	"errors"
	"strconv"
	"testing"

	"github.com/tarncatalog/tarn/internal/store"
)

// pruneTo leaves of the lines that Root owns only the heads of the live ones, and the points. It seals the rest.
func (n *node) pruneTo(live []store.LineID, points ...store.Point) int64 {
	n.t.Helper()
	ctx := n.t.Context()
	lines, err := n.LinesOf(ctx, store.Root)
	must(n.t, err)
	p := Pruning{Owner: store.Root, Retained: Retained{lines, map[store.LineID]store.Seq{store.Root: 0}, points}}
	for _, id := range live {
		p.Floors[id] = lines[id].Head.Seq
	}
	must(n.t, n.update(func(tx *Tx) error {
		for id, line := range lines {
			if _, open := p.Floors[id]; !open && line.Owner != 0 {
				tx.Fence(store.Fence{Line: id, Head: store.AnySeq, Horizon: store.AnySeq, Seal: true})
			}
		}
		return increment(ctx, tx, "horizon")
	}))
	p.Under = n.on(store.Root).Point()
	rows, err := n.Prune(ctx, p)
	must(n.t, err)
	return rows
}

func (n *node) remove(line store.LineID, name string) {
	n.t.Helper()
	_, err := n.Update(n.t.Context(), Request{Line: line}, func(tx *Tx) error {
		tx.Delete(named(name))
		return nil
	})
	must(n.t, err)
}

func wantPruned(t *testing.T, what string, got any, err error) {
	t.Helper()
	if !errors.Is(err, store.ErrPruned) {
		t.Fatalf("%s = %v, %v; want ErrPruned", what, got, err)
	}
}

func TestReadThatAPruningOvertakesIsRefused(t *testing.T) {
	reader, pruner := twoNodes(t)
	line := pruner.fork(store.Point{})
	pruner.bump(line, "dropped")
	pruner.bump(line, "changed")
	begun := reader.on(line)
	pruner.remove(line, "dropped")
	pruner.bump(line, "changed")
	same(t, "rows pruned", pruner.pruneTo([]store.LineID{line}), 3)

	same(t, "the head", reader.counters(reader.on(line), "dropped", "changed"), []int{0, 2}) // Now it has the absence cached.
	for _, name := range []string{"dropped", "changed"} {
		entry, err := begun.Get(t.Context(), named(name))
		wantPruned(t, name, entry, err)
	}
	rows, err := begun.List(t.Context(), store.Query{Limit: 5})
	wantPruned(t, "the list", rows, err)
}

func TestCachedAbsenceDoesNotAnswerForThePast(t *testing.T) {
	reader, pruner := twoNodes(t)
	line := pruner.fork(store.Point{})
	past := pruner.bump(line, "dropped")
	pruner.remove(line, "dropped")
	pruner.pruneTo([]store.LineID{line})
	same(t, "the head", reader.counters(reader.on(line), "dropped"), []int{0})
	snapshot, err := reader.At(t.Context(), past)
	must(t, err)
	entry, err := snapshot.Get(t.Context(), named("dropped"))
	wantPruned(t, "the entry", entry, err)
}

func TestLaggingNodeDoesNotApplyALogWithHoles(t *testing.T) {
	lagging, pruner := twoNodes(t)
	line := pruner.fork(store.Point{})
	pruner.bump(line, "dropped")
	same(t, "before", lagging.counters(lagging.on(line), "dropped"), []int{1})
	_, err := pruner.Update(t.Context(), Request{Line: line}, func(tx *Tx) error {
		tx.Delete(named("dropped"))
		return increment(t.Context(), tx, "stays") // So the log has a step for each commit.
	})
	must(t, err)
	pruner.pruneTo([]store.LineID{line})
	same(t, "after", lagging.counters(lagging.on(line), "dropped", "stays"), []int{0, 1})
}

func TestWriteThatAPruningOvertakesIsDecidedAgain(t *testing.T) {
	for _, when := range []string{"before its read", "after its read"} {
		writer, pruner := twoNodes(t)
		line := pruner.fork(store.Point{})
		pruner.bump(line, "other")
		rival := func() {
			pruner.bump(line, "n")
			pruner.remove(line, "n")
			pruner.pruneTo([]store.LineID{line})
		}
		attempts := 0
		_, err := writer.Update(t.Context(), Request{Line: line}, func(tx *Tx) error {
			if attempts++; when == "before its read" {
				fire(&rival)
			}
			defer fire(&rival)
			return increment(t.Context(), tx, "n")
		})
		must(t, err)
		same(t, "attempts, with the pruning "+when, attempts, 2)
	}
}

func TestTombstoneThatHidesARowStays(t *testing.T) {
	n, cold := twoNodes(t)
	base := n.fork(store.Point{})
	line := n.fork(n.bump(base, "inherited"))
	tagged := n.bump(line, "tagged")
	n.bump(line, "own")
	for _, name := range []string{"inherited", "tagged", "own"} {
		n.remove(line, name)
	}
	same(t, "rows pruned", n.pruneTo([]store.LineID{line}, tagged), 2)
	same(t, "the head", cold.counters(cold.on(line), "inherited", "tagged", "own"), []int{0, 0, 0})
}

func TestManyVersionsArePrunedInSteps(t *testing.T) {
	n, cold := twoNodes(t)
	line := n.fork(store.Point{})
	const keys = rowsPerPrune - 1 // So pages end at each of a key's three rows in turn.
	for range 3 {
		_, err := n.Update(t.Context(), Request{Line: line}, func(tx *Tx) (err error) {
			for i := range keys {
				err = errors.Join(err, increment(t.Context(), tx, strconv.Itoa(i)))
			}
			return err
		})
		must(t, err)
	}
	same(t, "rows pruned", n.pruneTo([]store.LineID{line}), 2*keys)
	rows, err := cold.on(line).List(t.Context(), store.Query{Limit: 2 * keys})
	must(t, err)
	same(t, "rows left", len(rows), keys)
	same(t, "rows pruned again", n.pruneTo([]store.LineID{line}), 0)
}

// beforeLine is a store that calls a hook just before it makes a line that has an owner.
type beforeLine struct {
	store.Store
	hook func()
}

func (s *beforeLine) CreateLine(ctx context.Context, origin store.Origin, protected bool) (store.LineID, error) {
	if origin.Owner != 0 {
		fire(&s.hook)
	}
	return s.Store.CreateLine(ctx, origin, protected)
}

func TestForkOutlivesThePruningOfItsCopy(t *testing.T) {
	s := &beforeLine{Store: openStore(t)}
	forker, pruner := newNode(t, s, true), newNode(t, s.Store, true)
	var deep store.Point
	for range maxBases + 1 {
		deep = forker.bump(forker.fork(deep), "n")
	}
	s.hook = func() { same(t, "rows of the unused copy", pruner.pruneTo([]store.LineID{deep.Line}), 1) }
	line := forker.fork(deep)
	same(t, "the fork", pruner.counters(pruner.on(line), "n"), []int{maxBases + 1})

	same(t, "rows pruned while the fork lives", pruner.pruneTo([]store.LineID{line}), 0)
	same(t, "rows pruned once all are dead", pruner.pruneTo(nil), maxBases+2)
	_, err := forker.CreateLine(t.Context(), store.Root, deep, false)
	wantPruned(t, "a fork of a pruned commit", nil, err)
}

// forgetful is a store that acknowledges its first deletion and loses it, as PostgreSQL may in a crash or a failover.
type forgetful struct {
	store.Store
	lost bool
}

func (s *forgetful) DeleteRows(ctx context.Context, line store.LineID, floor store.Seq, rows []store.Stamp) (int64, error) {
	if !s.lost {
		s.lost = true
		return 0, nil
	}
	return s.Store.DeleteRows(ctx, line, floor, rows)
}

func TestLostDeletionBringsNothingBack(t *testing.T) {
	for _, loses := range []bool{true, false} {
		s := &forgetful{Store: openStore(t), lost: !loses}
		n, cold := newNode(t, s, true), newNode(t, s.Store, true)
		line := n.fork(store.Point{})
		_, err := n.Update(t.Context(), Request{Line: line}, func(tx *Tx) (err error) {
			for i := range rowsPerPrune - 2 { // So the first page ends with the tombstone, which the second then judges.
				err = errors.Join(err, increment(t.Context(), tx, strconv.Itoa(i)))
			}
			return err
		})
		must(t, err)
		n.bump(line, "dropped")
		n.remove(line, "dropped")
		pruned := n.pruneTo([]store.LineID{line})
		same(t, "the head", cold.counters(cold.on(line), "dropped"), []int{0})
		if !loses {
			same(t, "rows pruned", pruned, 2)
		}
	}
}
