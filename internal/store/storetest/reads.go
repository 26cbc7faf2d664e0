package storetest

import (
	"errors"
	"math"
	"slices"
	"time"

	"github.com/tarncatalog/tarn/internal/store"
)

func numbering(f *fixture) {
	f.equal("a new line's head", f.head(), store.Seq(0))
	k := key("", "a")
	stale := write(start, []store.Check{{Kind: store.Unchanged, Key: k}}, put(k, "a", 2))
	last := write(start, nil, put(k, "a", 3))
	first := write(start, nil, put(k, "a", 1))
	outcomes, err := f.Append(f.Context(), f.line, []*store.Write{first, stale, write(start, nil), last})
	f.must(err)
	f.equal("outcomes", outcomes, []store.Outcome{{Seq: 1, Follows: f.state(f.line).Token}, {Failed: &stale.Checks[0]}, {}, {Seq: 2, Follows: first.Header.ID}})
	heads, err := f.Heads(f.Context(), []store.LineID{store.Root, f.line, 999})
	f.must(err)
	f.equal("heads", heads, map[store.LineID]store.Head{store.Root: {ID: "root"}, f.line: {Seq: 2, ID: last.Header.ID}})

	for _, f.line = range []store.LineID{store.Root, f.newLine()} {
		f.equal("the key on another line", f.get(2, k), store.Row{Key: k, Dead: true})
		f.equal("the same check on another line", f.append(stale), []store.Outcome{{Seq: 1}})
	}
}

func logPages(f *fixture) {
	a, b := key("p", "a"), key("p", "b")
	writes := []*store.Write{write(start, nil, put(a, "a", 1)), write(start, nil, put(b, "a", 1), del(a)), write(start, nil, del(b))}
	f.append(writes...)
	id := func(seq store.Seq) string { return writes[seq-1].Header.ID }
	want := []store.Step{
		{Head: store.Head{Seq: 1, ID: id(1)}, Rows: []store.Row{at(1, put(a, "a", 1))}},
		{Head: store.Head{Seq: 2, ID: id(2)}, Follows: id(1), Rows: []store.Row{at(2, del(a)), at(2, put(b, "a", 1))}},
		{Head: store.Head{Seq: 3, ID: id(3)}, Follows: id(2), Rows: []store.Row{at(3, del(b))}},
	}
	log := func(after, upTo int, maxSize int64) []store.Step {
		steps, err := f.Log(f.Context(), f.line, store.Seq(after), store.Seq(upTo), maxSize)
		f.must(err)
		return steps
	}
	for after := range 4 {
		f.equal("log", log(after, after+2, math.MaxInt64), want[after:min(after+2, 3)])
	}
	size := writes[1].Size() + writes[2].Size()
	f.equal("a log that just fits", log(1, 3, size), want[1:])
	f.equal("one that does not", log(1, 3, size-1), []store.Step(nil))
}

func unknownLine(f *fixture) {
	if _, err := f.QueueLease(f.Context(), store.Lease{ID: "a", Line: 999, Locks: []store.Lock{{}}}, time.Hour); !errors.Is(err, store.ErrNoLine) {
		f.Errorf("QueueLease = %v, want ErrNoLine", err)
	}
	_, err := f.Append(f.Context(), 999, []*store.Write{write(start, nil, put(key("", "a"), "a", 1))})
	if !errors.Is(err, store.ErrNoLine) || !errors.Is(err, store.ErrRolledBack) {
		f.Errorf("Append = %v, want ErrNoLine and ErrRolledBack", err)
	}
}

func history(f *fixture) {
	k := key("p", "t")
	exact := put(k, "second", 0)
	exact.Body = []byte(`{"z":9007199254740993, "a":"\u0000é"}`)
	for _, c := range []store.Change{put(k, "first", 1), put(key("p", "other"), "other", 1), del(k), exact} {
		f.commit(c)
	}
	for seq, want := range []store.Row{at(0, del(k)), at(1, put(k, "first", 1)), at(1, put(k, "first", 1)), at(3, del(k)), at(4, exact)} {
		f.equal("row", f.get(store.Seq(seq), k), want)
	}
}

func bytewise(f *fixture) {
	names := []string{"a", "A", "a ", "a%", "a_", "a\x1fb", "é", "e\u0301", "Z", "10", "9", "09", "日本", "𝒳", "\uFFFD", `'";--\`}
	for i, name := range names {
		f.commit(put(key("p", name), name, i), put(key(name, "child"), name, i))
	}
	f.equal("order", f.names(f.head(), store.Query{Parent: "p", Limit: 100}), slices.Sorted(slices.Values(names)))
	for i, name := range names {
		f.equal("row", f.get(f.head(), key("p", name)), at(store.Seq(i+1), put(key("p", name), name, i)))
		f.equal("children", f.names(f.head(), store.Query{Parent: name, Limit: 100}), []string{"child"})
	}
}

func listing(f *fixture) {
	table := func(name string) store.Change { return put(key("p", name), name, 1) }
	view := func(name string) store.Change {
		c := table(name)
		c.Kind = "view"
		return c
	}
	old := f.commit(table("b"), table("d"), view("e"), table("f"), table("h"), table("j"), put(key("q", "a"), "qa", 1))
	f.commit(table("a"), del(key("p", "b")), table("c"), view("d"), table("e"))
	now := f.commit(put(key("p", "f"), "f", 2))
	for _, c := range []struct {
		at   store.Seq
		kind store.Kind
		want []string
	}{
		{0, "", nil},
		{old, "table", []string{"b", "d", "f", "h", "j"}},
		{old, "view", []string{"e"}},
		{old, "", []string{"b", "d", "e", "f", "h", "j"}},
		{now, "table", []string{"a", "c", "e", "f", "h", "j"}},
		{now, "view", []string{"d"}},
	} {
		for _, size := range []int{1, 2, 100} {
			q := store.Query{Parent: "p", Kind: c.kind, Limit: size}
			for want := range slices.Chunk(c.want, size) {
				f.equal("page", f.names(c.at, q), want)
				q.After = want[len(want)-1]
			}
			f.equal("the page after the last", f.names(c.at, q), []string(nil))
		}
	}
	rows, err := f.List(f.Context(), f.line, old, store.Query{Parent: "p", After: "e", Limit: 1})
	f.must(err)
	f.equal("an old version", rows, []store.Row{at(old, table("f"))})
}

func reopening(f *fixture) {
	k := key("p", "t")
	w := write(start, nil, claiming(put(k, "t", 1), "/w/t/"))
	w.Receipt, w.Jobs = receipt("key"), []store.Job{{Subject: "t", Body: []byte(`{}`)}}
	f.append(w)
	f.must(f.Close())
	f.Store = f.open()

	f.equal("row", f.get(f.head(), k), at(1, put(k, "t", 1)))
	f.equal("claimants", f.claimants("/w/"), []string{"t"})
	f.equal("pending jobs", len(f.pending()), 1)
	f.equal("the repeat", f.append(w), []store.Outcome{{Duplicate: true}})
	f.equal("the next commit", f.commit(del(k)), store.Seq(2))
}
