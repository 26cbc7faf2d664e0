package storetest

import (
	"errors"
	"fmt"
	"time"

	"github.com/tarncatalog/tarn/internal/store"
)

func (f *fixture) keep(seqs ...store.Seq) store.Kept {
	f.Helper()
	kept, err := f.Keep(f.Context(), f.line, seqs, nil)
	f.must(err)
	return kept
}

func (f *fixture) stamps() (all []store.Stamp) {
	f.Helper()
	for after := (store.Stamp{}); ; after = all[len(all)-1] {
		page, err := f.Stamps(f.Context(), f.line, after, 2)
		if f.must(err); len(page) == 0 {
			return all
		}
		all = append(all, page...)
	}
}

func (f *fixture) deleteRows(floor store.Seq, rows ...store.Stamp) int64 {
	f.Helper()
	n, err := f.DeleteRows(f.Context(), f.line, floor, rows)
	f.must(err)
	return n
}

func keeping(f *fixture) {
	f.commit(put(key("", "a"), "a", 1))
	f.equal("at first", f.keep(2, 4, 7), store.Kept{2, 4, 7})
	f.equal("with a commit that has gone", f.keep(3, 4, 7, 8, 10), store.Kept{4, 7, 8, 10})
	f.equal("with a lower floor", f.keep(4, 5, 8), store.Kept{4, 8, 10})
	tip := f.state(f.line).Tip()
	lost, err := f.Keep(f.Context(), f.line, store.Kept{20}, []store.Point{tip, {Line: f.line, Seq: 1, ID: "lost"}})
	f.must(err)
	f.equal("decided on a lost commit", lost, store.Kept{})
	now, err := f.Keep(f.Context(), f.line, store.Kept{4, 11}, []store.Point{tip})
	f.must(err)
	f.equal("afterwards", now, store.Kept{4, 11})
}

func prunedReads(f *fixture) {
	ctx, k := f.Context(), key("ns", "a")
	for i := range 5 {
		f.commit(put(k, "a", i))
	}
	f.keep(2, 4)
	only := func(_ any, err error) error { return err }
	for at, gone := range []bool{false, true, false, true, false, false} {
		at := store.Seq(at)
		for name, err := range map[string]error{
			"CheckKept":     f.CheckKept(ctx, f.line, at),
			"Get":           only(f.Get(ctx, f.line, at, k)),
			"Get of none":   only(f.Get(ctx, f.line, at, key("ns", "b"))),
			"GetMany":       only(f.GetMany(ctx, f.line, at, []store.Key{k})),
			"List":          only(f.List(ctx, f.line, at, store.Query{Parent: "ns", Limit: 1})),
			"Select":        only(f.Select(ctx, f.line, at, store.AllKeys, store.Filter{})),
			"Written up to": only(f.Written(ctx, f.line, 0, at)),
			"Written after": only(f.Written(ctx, f.line, at, 5)),
		} {
			var want error
			if gone {
				want = &store.PrunedError{Line: f.line, Seq: at}
			}
			f.equal(fmt.Sprint(name, " ", at), err, want)
		}
		log, err := f.Log(ctx, f.line, at, 5, 1<<20)
		f.equal(fmt.Sprint("Log after ", at), []any{len(log), errors.Is(err, store.ErrPruned)}, []any{int(5 - at), at < 4})
	}
}

func deletingRows(f *fixture) {
	a, b := key("né", "à"), key("né", "b")
	kept := put(b, "b", 1)
	f.commit(put(a, "a", 1), kept)
	f.commit(del(a), put(b, "b", 2))
	f.commit(put(key("né", "c"), "c", 3))
	doomed := []store.Stamp{{Key: b, Seq: 2}, {Key: a, Seq: 1}, {Key: a, Seq: 2, Dead: true}}
	f.equal("with no floor", f.deleteRows(4, doomed...), int64(0))
	f.keep(1, 4)
	f.equal("deleted", f.deleteRows(4, doomed...), int64(3))
	f.equal("deleted again", f.deleteRows(4, doomed...), int64(0))
	f.equal("left", f.stamps(), []store.Stamp{{Key: b, Seq: 1}, {Key: key("né", "c"), Seq: 3}})
	f.equal("listed", f.names(1, store.Query{Parent: "né", Limit: 5}), []string{"b"})
	f.must(f.Scan(f.Context(), func(s store.Scan) error {
		var got []any
		for c, err := range s.Commits() {
			f.must(err)
			got = append(got, c.Size)
		}
		for k, err := range s.Keys() {
			f.must(err)
			got = append(got, k.Name, k.Seq)
		}
		for k, err := range s.Kept() {
			f.must(err)
			got = append(got, k)
		}
		f.equal("sizes, keys and kept", got, []any{
			kept.Size(), int64(0), kept.Size(), "b", store.Seq(1), "c", store.Seq(3),
			store.KeptCommit{Line: f.line, Seq: 1}, store.KeptCommit{Line: f.line, Seq: 4},
		})
		return nil
	}))
}

func writesBelowFloor(f *fixture) {
	k := key("", "a")
	f.commit(put(key("", "other"), "other", 1))
	before := f.tip()
	f.commit(put(k, "a", 1))
	f.commit(del(k))
	floor := f.tip()
	f.keep(1, 3)
	f.deleteRows(3, store.Stamp{Key: k, Seq: 2}, store.Stamp{Key: k, Seq: 3})
	f.commit(put(key("", "other"), "other", 2))

	pruned := f.line
	f.line = f.newLine()
	fenced := func(since store.Head) *store.Write {
		w := write(start, nil, put(k, "a", 2))
		w.Fences = []store.Fence{{Line: pruned, Head: store.AnySeq, Horizon: store.AnySeq, Since: since, Unchanged: []store.Key{k}}}
		return w
	}
	f.equal("on another line", f.append(fenced(before), fenced(floor)), []store.Outcome{{Failed: &store.Check{Kind: store.Fenced}}, {Seq: 1}})
	f.line = pruned
	unchanged := []store.Check{{Kind: store.Unchanged, Key: k}}
	f.equal("on the line", f.append(write(before, unchanged, put(k, "a", 2)), write(floor, unchanged, put(k, "a", 2))),
		[]store.Outcome{{Failed: &store.Check{Kind: store.SameHistory}}, {Seq: 5}})
}

func pruningSurvey(f *fixture) {
	ctx, owner := f.Context(), f.line
	lines := []store.LineID{f.ownedLine(owner), f.ownedLine(owner), f.ownedLine(owner)}
	var want, got []store.Merge
	for _, f.line = range lines[:2] {
		f.commit(put(key("", "a"), "a", 0))
		for i := range store.Seq(3) {
			w := write(start, nil, put(key("", "a"), "a", 1))
			w.Header.Merged = store.Point{Line: 77, Seq: i + 1, ID: "source"}
			want = append(want, store.Merge{Line: f.line, Seq: f.append(w)[0].Seq, From: w.Header.Merged})
		}
	}
	for after := (store.Merge{}); ; after = got[len(got)-1] {
		page, err := f.Merges(ctx, lines, after, 2)
		if f.must(err); len(page) == 0 {
			break
		}
		got = append(got, page...)
	}
	f.equal("merges", got, want)
	occupied, err := f.Occupied(ctx, lines)
	f.must(err)
	f.equal("occupied", occupied, lines[:2])

	var made []store.LineID
	for _, o := range []store.Origin{{Base: store.Point{Line: lines[0]}}, {Base: store.Point{Line: owner}}, {Owner: owner, Base: store.Point{Line: lines[0]}}} {
		id, err := f.CreateLine(ctx, o, false)
		f.must(err)
		made = append(made, id)
	}
	copies, err := f.Copies(ctx, owner)
	f.must(err)
	f.equal("copies", copies, []store.Line{f.state(made[0])})
}

func unheldRows(f *fixture) {
	ctx, owner, stranger := f.Context(), f.line, f.newLine()
	indexed := func(name string) store.Change {
		c := claiming(put(key("ns", name), name, 1), "s3://b/")
		c.Terms = []string{"word"}
		return c
	}
	f.line = f.ownedLine(stranger)
	f.commit(indexed("gone"), indexed("theirs"))
	f.keep(2)
	f.deleteRows(2, store.Stamp{Key: key("ns", "theirs"), Seq: 1})
	f.line = f.ownedLine(owner)
	f.commit(indexed("back"), indexed("gone"), indexed("held"))
	f.keep(2)
	f.deleteRows(2, f.stamps()...)
	f.line = f.ownedLine(owner)
	f.commit(indexed("held"))

	found := map[store.Index][]store.IndexRow{}
	for _, index := range store.Indexes {
		for from := new(store.IndexRow); from != nil; {
			rows, next, err := f.Unheld(ctx, index, owner, *from, 2)
			f.must(err)
			found[index], from = append(found[index], rows...), next
		}
		f.equal("unheld "+string(index), len(found[index]), 2)
	}
	f.commit(indexed("back"))
	for index, rows := range found {
		n, err := f.DeleteUnheld(ctx, index, owner, rows)
		f.must(err)
		f.equal("deleted "+string(index), n, int64(1))
	}
	holders, err := f.TermHolders(ctx, owner, []string{"word"})
	f.must(err)
	f.equal("terms", holders, []store.Key{key("ns", "back"), key("ns", "held")})
	claimants, err := f.Claimants(ctx, "s3://b/")
	f.must(err)
	f.equal("claims", claimants, []store.Claimant{
		{Owner: owner, Key: key("ns", "back")}, {Owner: owner, Key: key("ns", "held")},
		{Owner: stranger, Key: key("ns", "gone")}, {Owner: stranger, Key: key("ns", "theirs")},
	})
}

func pruningJobs(f *fixture) {
	ctx, w := f.Context(), write(start, nil)
	subjects := []string{"pending", "gc:a", "done", "not gc:", "gc:b", "gc:a", "gc:a", "gc:a"}
	for _, subject := range subjects {
		w.Jobs = append(w.Jobs, store.Job{Subject: subject, Body: []byte(`{}`)})
	}
	ids := f.append(w)[0].Jobs
	for _, id := range ids[2:] {
		f.must(f.UpdateJob(ctx, store.Job{ID: id, Body: []byte(`{}`), Done: true}, ""))
	}
	leftAfter := func(age time.Duration) (left []store.JobID) {
		f.must(f.PruneJobs(ctx, time.Now().Add(-age), "gc:", 2))
		f.must(f.Scan(ctx, func(s store.Scan) error {
			for job, err := range s.Jobs() {
				f.must(err)
				left = append(left, job.ID)
			}
			return nil
		}))
		return left
	}
	f.equal("while young", leftAfter(time.Hour), []store.JobID{ids[0], ids[1], ids[2], ids[3], ids[4], ids[6], ids[7]})
	f.equal("once old", leftAfter(-time.Hour), []store.JobID{ids[0], ids[1], ids[4], ids[6], ids[7]})
}
