package storetest

import (
	"slices"

	"github.com/tarncatalog/tarn/internal/store"
)

func selecting(f *fixture) {
	row := func(parent, name string, kind store.Kind, body string) store.Change {
		return store.Change{Row: store.Row{Key: key(parent, name), Kind: kind, ID: name, Body: []byte(body)}}
	}
	nested := "a" + store.Separator + "b"
	f.commit(row("", "a", "namespace", `{}`), row("a", "t%", "table", `{"k":"v","nul":"\u0000"}`), row("a", "té", "view", `{"any":true}`),
		row("a", "u", "table", `{"k":"v","j":"w"}`), row(nested, "t", "table", `{"k":"w"}`))
	f.commit(del(key("a", "u")), row(nested, "t", "table", `{"k":"v"}`), row(nested, "z", "table", `{}`))
	names := func(at store.Seq, r store.Range, filter store.Filter) (names []string) {
		f.Helper()
		filter.Excuse = `"any"`
		rows, err := f.Select(f.Context(), f.line, at, r, filter)
		f.must(err)
		slices.SortFunc(rows, func(a, b store.Row) int { return a.Compare(b.Key) })
		for _, row := range rows {
			names = append(names, row.Name)
		}
		return names
	}
	all := store.AllKeys
	f.equal("now", names(2, all, store.Filter{}), []string{"a", "t%", "té", "t", "z"})
	f.equal("kinds", names(2, all, store.Filter{Kinds: []store.Kind{"view", "namespace"}}), []string{"a", "té"})
	f.equal("a name", names(2, all, store.Filter{NamePrefix: "t%"}), []string{"t%"})
	f.equal("a path", names(2, all, store.Filter{PathPrefix: "a.b."}), []string{"t", "z"})
	f.equal("a path at the top", names(2, all, store.Filter{PathPrefix: "a", NamePrefix: "a"}), []string{"a"})
	f.equal("a piece, then", names(1, all, store.Filter{Holds: []string{`"k":"v"`}}), []string{"t%", "té", "u"})
	f.equal("two pieces", names(1, all, store.Filter{Holds: []string{`"k":"v"`, `"j":`}}), []string{"té", "u"})

	narrow := func(r store.Range, n int, fromEnd bool) store.Range {
		part, err := f.Narrow(f.Context(), f.line, r, n, fromEnd)
		f.must(err)
		return part
	}
	f.equal("the start", names(2, narrow(all, 2, false), store.Filter{}), []string{"a", "t%"})
	f.equal("the end, which counts a dead key", names(2, narrow(all, 4, true), store.Filter{}), []string{"té", "t", "z"})
	middle := store.Range{Low: key("a", "té"), High: key(nested, "z")}
	f.equal("the middle", names(2, middle, store.Filter{}), []string{"té", "t"})
	f.equal("a range that is small enough", narrow(middle, 3, true), middle)
}

func otherLinesKeys(f *fixture) {
	own, other := f.line, f.newLine()
	f.line = other
	f.commit(put(parent, "ns", 1))
	heads, err := f.Heads(f.Context(), []store.LineID{other})
	f.must(err)
	reading := func(since store.Head, keys ...store.Key) *store.Write {
		w := write(start, nil, put(child, "t", 1))
		w.Fences = []store.Fence{{Line: other, Head: store.AnySeq, Horizon: store.AnySeq, Since: since, Unchanged: keys}}
		return w
	}
	since, lost := heads[other], store.Outcome{Failed: &store.Check{Kind: store.Fenced}}
	f.line = own
	f.equal("at its head", f.append(reading(since, parent, child)), []store.Outcome{{Seq: 1}})
	f.line = other
	f.commit(put(child, "t", 1))
	f.line = own
	f.equal("after another commit", f.append(
		reading(since, parent, child), reading(since, parent), reading(store.Head{Seq: 1, ID: "lost"}, parent), reading(store.Head{Seq: 9, ID: "lost"}, parent),
	), []store.Outcome{lost, {Seq: 2}, lost, lost})
}
