package postgres

import (
	"testing"
	"time"

	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/test/pgtest"
)

func fencing(fences ...store.Fence) *store.Write {
	w := write(put("", "ref"))
	w.Fences = fences
	return w
}

// The first of each pair is complete but for its COMMIT when the second arrives.
func TestFenceAndCommitInEitherOrder(t *testing.T) {
	eachVersion(t, func(t *testing.T, d *database) {
		s, proxy := d.proxied(patient)
		for name, fence := range map[string]store.Fence{
			"seal":    {Head: 0, Horizon: store.AnySeq, Seal: true},
			"protect": {Head: store.AnySeq, Horizon: 0, Protect: true},
		} {
			for _, fenceWins := range []bool{true, false} {
				fence.Line = newLine(t, s)
				purge := write(put("", "table"))
				purge.Unprotected, purge.RaisesHorizon = true, true
				first := func() *pending { return begin(t, s, fence.Line, purge) }
				second := func() *pending { return begin(t, s, store.Root, fencing(fence)) }
				refusal := store.Fenced
				if fenceWins {
					first, second, refusal = second, first, store.LineOpen
				}

				trap := proxy.Trap(appendSQL, pgtest.StallMidway)
				won := first()
				trap.Wait()
				lost := second()
				d.await(waitForLock)
				trap.Release()
				equal(t, name+": winner", won.succeeds()[0].Failed, (*store.Check)(nil))
				equal(t, name+": loser", lost.succeeds(), []store.Outcome{{Failed: &store.Check{Kind: refusal}}})
				lines, err := s.Lines(t.Context(), []store.LineID{fence.Line})
				must(t, err)
				after := lines[fence.Line]
				equal(t, name+": closed, empty", []bool{after.Sealed || after.Protected, after.Head.Seq == 0}, []bool{fenceWins, fenceWins})
			}
		}
	})
}

func TestFencedLinesAreLockedInOrder(t *testing.T) {
	d := sharedDatabase(t)
	s, proxy := d.proxied(patient)
	low, high := newLine(t, s), newLine(t, s)
	trap := proxy.Trap(appendSQL, pgtest.StallMidway)
	holder := begin(t, s, low, write(put("", "a")))
	trap.Wait()
	waiter := begin(t, s, store.Root, fencing(store.Fence{Line: high}), fencing(store.Fence{Line: low, Head: 1}))
	d.await(waitForLock)
	equal(t, "the higher line is free", d.count(`(SELECT FROM tarn.lines WHERE id > 2 FOR UPDATE SKIP LOCKED) free`), 1)
	trap.Release()
	holder.succeeds()
	equal(t, "commit", waiter.succeeds()[1].Seq, store.Seq(2))
}

// Two branches of one catalog write the same key and claim the same directory, and one merges from the other.
func TestCommitPassesALockedLine(t *testing.T) {
	d := sharedDatabase(t)
	s, proxy := d.proxied(patient)
	busy := newLine(t, s)
	change := put("ns", "t")
	change.Claims = []string{"s3://b/t/"}
	trap := proxy.Trap(appendSQL, pgtest.StallMidway)
	held := begin(t, s, busy, write(change))
	trap.Wait()
	d.await(inTransaction)

	from := store.Point{Line: busy, Seq: 1, ID: "commit"}
	free, err := s.CreateLine(t.Context(), store.Origin{Owner: store.Root, Parent: from, Base: from, Token: "token"}, false)
	must(t, err)
	merge := write(change)
	merge.Header.Merged, merge.Fences = from, []store.Fence{{Line: free}}
	equal(t, "the other line's commit", begin(t, s, free, merge).succeeds()[0].Seq, store.Seq(1))
	equal(t, "the first has finished", held.finished(), false)
	trap.Release()
	equal(t, "the first", held.succeeds()[0].Seq, store.Seq(1))

	begin(t, s, busy, write(change)).succeeds()
	equal(t, "rows of claims, one from each racer", d.count("tarn.claims"), 2)
	found, err := s.Claimants(t.Context(), "s3://b/")
	must(t, err)
	equal(t, "claimants", found, []store.Claimant{{Owner: store.Root, Key: change.Key}})
}

func TestLargeWriteGetsMoreTime(t *testing.T) {
	d := sharedDatabase(t)
	const timeout = 300 * time.Millisecond
	s := d.open(timeout)
	d.exec(`CREATE FUNCTION public.slow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.7); RETURN NEW; END';
		CREATE TRIGGER slow BEFORE INSERT ON tarn.commits FOR EACH ROW EXECUTE FUNCTION public.slow()`)
	// A loser's checks count, and cost little, so the limit is far off however busy the machine is.
	loser := write()
	loser.Base, loser.Checks = store.Head{Seq: 9}, make([]store.Check, 20*rowsPerTimeout)
	equal(t, "a commit that takes over twice the Timeout", begin(t, s, store.Root, loser, write(put("", "a"))).succeeds()[1].Seq, store.Seq(1))
}
