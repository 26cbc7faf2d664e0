package postgres

import (
	"testing"
	"time"

	"github.com/tarncatalog/tarn/internal/store"
)

// The commit finds the claim there, and adds none. Its own row is not yet visible to the pruner.
func TestClaimThatACommitReliesOnIsNotPruned(t *testing.T) {
	d := sharedDatabase(t)
	s := d.open(patient)
	line, w := newLine(t, s), write(put("ns", "t"))
	claim := []store.IndexRow{{Owner: store.Root, Key: w.Changes[0].Key, Value: "s3://b/t/"}}
	must(t, s.AddToIndex(t.Context(), store.Claims, claim))
	w.Changes[0].Claims = []string{claim[0].Value}

	blocker := connect(t, d.server.AdminURL(d.url))
	_, err := blocker.Exec(t.Context(), `BEGIN; LOCK TABLE tarn.batches IN SHARE MODE`)
	must(t, err)
	committing := begin(t, s, line, w)
	d.await(waitForLock)
	_, err = s.DeleteUnheld(t.Context(), store.Claims, store.Root, claim)
	must(t, err)
	_, err = blocker.Exec(t.Context(), `COMMIT`)
	must(t, err)
	committing.succeeds()
	equal(t, "claims", d.count(`tarn.claims`), 1)
}

func TestOldBatchesArePruned(t *testing.T) {
	d := sharedDatabase(t)
	s := d.open(patient)
	commit(t, s, "a")
	d.exec(`INSERT INTO tarn.batches VALUES ('gone', 1, 1, '[]', now() - interval '8 days'), ('frozen', 1, 1, '[]', now() - interval '6 days')`)
	must(t, s.PruneReceipts(t.Context(), time.Now()))
	equal(t, "batches", []int{d.count(`tarn.batches`), d.count(`tarn.batches WHERE node = 'gone'`)}, []int{2, 0})
}

func TestPruningReadsLittleOfALargeLine(t *testing.T) {
	d := sharedDatabase(t)
	s, ctx := d.open(patient), t.Context()
	line := newLine(t, s)
	_, err := d.admin.Exec(ctx, fill, manyKeys)
	must(t, err)
	only := func(_ any, err error) error { return err }
	must(t, only(s.Keep(ctx, line, store.Kept{3 * manyKeys}, nil)))
	for i, state := range []string{"SELECT", "ANALYZE"} {
		d.exec(state + `; SELECT pg_stat_force_next_flush()`)
		key := store.Key{Parent: "ns", Name: "t005000"}
		row := store.IndexRow{Owner: 1, Key: key, Value: "common"}
		for name, run := range map[string]func() error{
			"Stamps": func() error { return only(s.Stamps(ctx, line, store.Stamp{Key: key}, 5)) },
			"DeleteRows": func() error {
				return only(s.DeleteRows(ctx, line, 1, []store.Stamp{{Key: key, Seq: store.Seq(i*manyKeys + 5000)}}))
			},
			"Occupied":     func() error { return only(s.Occupied(ctx, []store.LineID{line, 500})) },
			"Merges":       func() error { return only(s.Merges(ctx, []store.LineID{line, 500}, store.Merge{}, 5)) },
			"DeleteUnheld": func() error { return only(s.DeleteUnheld(ctx, store.Terms, 1, []store.IndexRow{row})) },
			"Unheld terms": func() error {
				_, _, err := s.Unheld(ctx, store.Terms, 1, row, 5)
				return err
			},
			"Unheld claims": func() error {
				_, _, err := s.Unheld(ctx, store.Claims, 1, store.IndexRow{Value: "s3://shared/"}, 5)
				return err
			},
		} {
			before := d.work(s)
			must(t, run())
			if n := d.work(s) - before; n == 0 || n > 200 {
				t.Errorf("after %s, %s read %d pages and rows", state, name, n)
			}
		}
	}
}
