package storetest

import (
	"slices"

	"github.com/tarncatalog/tarn/internal/store"
)

func terms(f *fixture) {
	const owner = 7
	having := func(parent, name string, terms ...string) store.Change {
		c := put(key(parent, name), name, 1)
		c.Terms = terms
		return c
	}
	row := func(term, parent, name string) store.IndexRow {
		return store.IndexRow{Owner: owner, Key: key(parent, name), Value: term}
	}
	list := func(after store.IndexRow, below string, limit int) []store.IndexRow {
		f.Helper()
		rows, err := f.ListTerms(f.Context(), store.TermQuery{After: after, Below: below, Limit: limit})
		f.must(err)
		return slices.Clip(rows)
	}
	f.commit(having("p", "another owner's", "tea"))
	for range 2 {
		f.line = f.ownedLine(owner)
		f.commit(having("p", "b", "tea", "teapot", "Tea"), having("p", "a", "teb", "tea"), having("P", "z", "tea", "te", `"\`, "té"))
	}
	f.commit(del(key("p", "a")))

	all := []store.IndexRow{row("tea", "P", "z"), row("tea", "p", "a"), row("tea", "p", "b"), row("teapot", "p", "b")}
	f.equal("a range, written on two lines", list(row("tea", "", ""), "teb", 10), all)
	f.equal("a page", list(all[0], "teb", 2), all[1:3])
	f.equal("the next term's", list(all[2], "teb", 2), all[3:])
	f.equal("beyond ASCII", list(row("tf", "", ""), "u", 10), []store.IndexRow{row("té", "P", "z")})

	holders, err := f.TermHolders(f.Context(), owner, []string{"teapot", "Tea", `"\`, "t", "%"})
	f.must(err)
	f.equal("holders", holders, []store.Key{key("P", "z"), key("p", "b")})

	for range 2 {
		f.must(f.AddToIndex(f.Context(), store.Terms, []store.IndexRow{all[0], row("teak", "p", "c"), row("teak", "p", "c")}))
	}
	f.equal("after mending", list(row("tea", "", ""), "teap", 10), append(all[:3:3], row("teak", "p", "c")))
}
