package storetest

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tarncatalog/tarn/internal/store"
)

func origins(f *fixture) {
	origin := store.Origin{Owner: 3, Parent: store.Point{Line: 4, Seq: 5, ID: "p"}, Base: store.Point{Line: 6, Seq: 7, ID: "b"}, Token: "token"}
	id, err := f.CreateLine(f.Context(), origin, true)
	f.must(err)
	f.equal("its number is higher", id > f.line, true)
	f.must(f.Close())
	f.Store = f.open()

	lines, err := f.Lines(f.Context(), []store.LineID{id, 999, store.Root, id})
	f.must(err)
	f.equal("lines", lines, map[store.LineID]store.Line{
		store.Root: {ID: store.Root, Origin: store.Origin{Token: "root"}, Head: store.Head{ID: "root"}, Format: store.NewestFormat},
		id:         {ID: id, Origin: origin, Head: store.Head{ID: "token"}, Protected: true, Format: store.NewestFormat},
	})
	f.equal("an empty line's tip", lines[id].Tip(), origin.Parent)

	f.line = id
	w := write(start, nil, put(child, "t", 1))
	f.append(w)
	f.equal("its origin, after a commit", f.state(id).Origin, origin)
	f.equal("its tip", f.state(id).Tip(), store.Point{Line: id, Seq: 1, ID: w.Header.ID})
}

func tokens(f *fixture) {
	mine, other := f.tip(), f.state(f.newLine()).Head
	f.equal("an empty line's head", mine, store.Head{ID: f.state(f.line).Token})
	refused := store.Outcome{Failed: &store.Check{Kind: store.SameHistory}}
	change := put(child, "t", 1)
	f.equal("outcomes", f.append(write(other, nil, change), write(mine, nil, change), write(other, nil, change), write(mine, nil, change)),
		[]store.Outcome{refused, {Seq: 1}, refused, {Seq: 2}})
}

func getMany(f *fixture) {
	odd := []store.Key{key("", "1"), key("a\x1fb", `"\{,}`), key("NULL", "null"), key("p", "<é𝒳>"), key("p", "dropped")}
	keys := slices.Clone(odd)
	for i := range 2500 {
		keys = append(keys, key("many", strconv.Itoa(i)))
	}
	var changes []store.Change
	for _, k := range keys {
		changes = append(changes, put(k, k.Name, 1))
	}
	f.commit(changes...)
	f.commit(put(odd[0], "again", 2), del(odd[4]))
	f.commit(put(odd[1], "late", 3), put(key("p", "late"), "late", 3))

	want := map[store.Key]store.Row{}
	for _, c := range changes {
		want[c.Key] = at(1, c)
	}
	want[odd[0]], want[odd[4]] = at(2, put(odd[0], "again", 2)), at(2, del(odd[4]))
	got, err := f.GetMany(f.Context(), f.line, 2, append(keys, odd[0], key("p", "late"), key("p", "never")))
	f.must(err)
	f.equal("rows", got, want)
	got, err = f.GetMany(f.Context(), f.line, 2, nil)
	f.must(err)
	f.equal("rows for no keys", len(got), 0)
}

func headers(f *fixture) {
	var all []store.Commit
	for i, minute := range []time.Duration{0, 10, 5, 20} { // Nodes' clocks differ.
		w := write(start, nil, put(child, "t", i))
		if w.Header.Time = noon.Add(minute * time.Minute); i == 1 {
			w.Header.Merged, w.Header.Details = store.Point{Line: 7, Seq: 8, ID: "merged"}, []byte(`{"b":1, "a":"\u0000"}`)
		}
		all = slices.Insert(all, 0, store.Commit{Header: w.Header, Seq: f.append(w)[0].Seq})
	}
	for from := range 5 {
		got, err := f.Headers(f.Context(), f.line, store.Seq(from), 2)
		f.must(err)
		f.equal("headers", got, all[4-from:min(4, 6-from)])
	}
	for _, c := range []struct {
		from, want store.Seq
		after      time.Duration
	}{{4, 0, -1}, {4, 1, 0}, {4, 3, 15 * time.Minute}, {2, 1, 7 * time.Minute}, {4, 3, 20*time.Minute - 1}, {4, 4, 20 * time.Minute}, {0, 0, time.Hour}} {
		var want store.Point
		if c.want > 0 {
			want = store.Point{Line: f.line, Seq: c.want, ID: all[4-c.want].ID}
		}
		got, err := f.CommitAsOf(f.Context(), f.line, c.from, noon.Add(c.after))
		f.must(err)
		f.equal("the commit as of noon + "+c.after.String(), got, want)
	}
}

func findCommits(f *fixture) {
	points := map[string]store.Point{}
	for id, owner := range map[string]store.LineID{"ab00": 8, "ab01": 7, "ab9f": 7, "abff": 7, "ac00": 7} {
		f.line = f.ownedLine(owner)
		w := write(start, nil, put(child, "t", 1))
		w.Header.ID = id
		points[id] = store.Point{Line: f.line, Seq: f.append(w)[0].Seq, ID: id}
	}
	for prefix, ids := range map[string]string{"ab": "ab01 ab9f", "ab0": "ab01", "abf": "abff", "ac00": "ac00", "ab00": "", "ac000": "", "b": ""} {
		var want []store.Point
		for id := range strings.FieldsSeq(ids) {
			want = append(want, points[id])
		}
		got, err := f.FindCommits(f.Context(), 7, prefix)
		f.must(err)
		f.equal("commits that start with "+prefix, got, want)
	}
}

func spans(f *fixture) {
	low, high, other := store.Point{Line: 8, Seq: 2, ID: "low"}, store.Point{Line: 8, Seq: 10, ID: "high"}, store.Point{Line: 9, Seq: 1, ID: "other"}
	for i, merged := range []store.Point{other, high, {}, low} {
		w := write(start, nil, put(key("p", strconv.Itoa(i)), "t", 1), del(key("p", "all")))
		w.Header.Merged = merged
		f.append(w)
	}
	for _, c := range []struct {
		after, upTo store.Seq
		merged      []store.Point
		names       []string
	}{
		{0, 4, []store.Point{high, other}, []string{"0", "1", "2", "3", "all"}},
		{0, 1, []store.Point{other}, []string{"0", "all"}},
		{2, 4, []store.Point{low}, []string{"2", "3", "all"}},
		{2, 3, nil, []string{"2", "all"}},
		{2, 2, nil, nil},
	} {
		merged, err := f.Merged(f.Context(), f.line, c.after, c.upTo)
		f.must(err)
		f.equal("merged", merged, c.merged)
		keys, err := f.Written(f.Context(), f.line, c.after, c.upTo)
		f.must(err)
		var names []string
		for _, k := range keys {
			names = append(names, k.Name)
		}
		f.equal("written", slices.Sorted(slices.Values(names)), c.names)
	}
}
