package storetest

import (
	"errors"

	"github.com/tarncatalog/tarn/internal/store"
)

func survey(f *fixture) {
	ctx, k := f.Context(), key("ns", "t")
	first, idle := f.ownedLine(7), f.ownedLine(7)
	f.ownedLine(8)
	f.line = first
	claiming := put(k, "id", 1)
	claiming.Claims = []string{"file:///b/", "file:///a/"}
	f.commit(claiming)
	f.commit(put(key("ns", "other"), "other", 1))
	f.commit(del(k))
	f.commit(claiming)

	lines, err := f.LinesOf(ctx, 7)
	f.must(err)
	f.equal("the owner's lines", lines, []store.Line{f.state(first), f.state(idle)})
	writers, err := f.Writers(ctx, []store.LineID{first, idle}, k)
	f.must(err)
	f.equal("writers", writers, map[store.LineID]store.Seq{first: 4})
	versions := func(after, upTo store.Seq, limit int) (seqs []store.Seq) {
		rows, err := f.Versions(ctx, first, k, after, upTo, limit)
		f.must(err)
		for _, row := range rows {
			f.equal("the row", row, f.get(row.Seq, k))
			seqs = append(seqs, row.Seq)
		}
		return seqs
	}
	f.equal("all versions", versions(0, 9, 9), []store.Seq{4, 3, 1})
	f.equal("a page", versions(0, 9, 2), []store.Seq{4, 3})
	f.equal("a span", versions(1, 3, 9), []store.Seq{3})
	dirs := func(owner store.LineID, after string, limit int) []string {
		dirs, err := f.ListClaims(ctx, owner, after, limit)
		f.must(err)
		return append([]string{}, dirs...)
	}
	f.equal("claims", dirs(7, "", 9), []string{"file:///a/", "file:///b/"})
	f.equal("a page of claims", dirs(7, "", 1), []string{"file:///a/"})
	f.equal("the next page", dirs(7, "file:///a/", 1), []string{"file:///b/"})
	f.equal("another owner's claims", dirs(8, "", 9), []string{})
}

func jobProgress(f *fixture) {
	ctx := f.Context()
	w := write(f.tip(), nil)
	w.Jobs = []store.Job{{Subject: "s", Body: []byte(`1`)}, {Subject: "s", Body: []byte(`2`)}}
	ids := f.append(w)[0].Jobs
	older := store.Job{ID: ids[0], Subject: "s", Body: []byte(`10`), Done: true}
	newer := store.Job{ID: ids[1], Subject: "s", Body: []byte(`20`)}
	f.must(f.UpdateJob(ctx, older, ""))
	f.must(f.UpdateJob(ctx, newer, ""))
	f.must(f.UpdateJob(ctx, store.Job{ID: older.ID, Body: []byte(`11`)}, "")) // A finished job stays as it is.
	err := f.UpdateJob(ctx, store.Job{ID: newer.ID, Body: []byte(`21`), Done: true}, "gone")
	f.equal("refused under a lost lease", errors.Is(err, store.ErrLeaseLost), true)
	jobs, err := f.ListJobs(ctx, "s", 9)
	f.must(err)
	f.equal("jobs", jobs, []store.Job{newer, older})
	jobs, err = f.ListJobs(ctx, "s", 1)
	f.must(err)
	f.equal("the newest", jobs, []store.Job{newer})
}
