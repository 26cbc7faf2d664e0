package nessie_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/internal/catalog"
)

const allKeys = "a a/b a/b/t a/t a.b ab ab/t top"

func populated(t *testing.T) *api {
	a := startUnchecked(t)
	a.commit("main", namespace("a"), namespace("a/b"), namespace("a.b"), namespace("ab"))
	a.commit("main", put("a/b/t", table("", "1")), put("a/t", table("", "1")), put("ab/t", table("", "1")), put("top", `{"type":"UDF"}`))
	return a
}

func TestKeyRanges(t *testing.T) {
	a := populated(t)
	for query, want := range map[string]string{
		"":                                   allKeys,
		"prefix-key=a":                       "a a/b a/b/t a/t",
		"prefix-key=a.b.t":                   "a/b/t",
		"prefix-key=.a*.b":                   "a.b",
		"prefix-key=a%1Db":                   "a.b",
		"prefix-key=b":                       "",
		"min-key=a.b.t&max-key=ab":           "a/b/t a/t a.b ab",
		"min-key=a.c.x":                      "a/t a.b ab ab/t top",
		"min-key=a.t.x":                      "a.b ab ab/t top",
		"min-key=top&max-key=a":              "",
		"key=top&key=a.t&key=no&key=top":     "a/t top",
		"key=top&key=a.t&key=a&prefix-key=a": "a a/t",
	} {
		for target, path := range map[string]string{"trees/main/entries": "entries.*.name.elements", "trees/@" + empty + "/diff/main": "diffs.*.key.elements"} {
			a.get(target+"?"+query).has(path, want)
			same(t, a.pages(target+"?max-records=1&"+query, path), strings.ReplaceAll(want, " ", "|"))
		}
	}
	a.get("trees/main/contents?key=top&key=no&key=a.t").has("contents.*.content.type", "ICEBERG_TABLE UDF")
	a.post("trees/main/contents", `{"requestedKeys":[`+keyJSON("a.b")+`,{"elements":[]}]}`).has("contents.*.key.elements", "a.b")
	a.content("main", "a.no").fails(404, "CONTENT_NOT_FOUND", "a.no").has("errorDetails.contentKey.elements", "a/no")
	for query, want := range map[string]string{
		"prefix-key=a&min-key=a": "Combining", "key=.a*": "after *", "min-key=a..b": "not empty", "max-records=-1": "max-records",
		"page-token=!": "page token", "page-token=eyJrIjpbIlx1MDAwMCJdfQ": "NUL", "content=yes": "true or false", "key=%zz": "Malformed query",
	} {
		a.get("trees/main/entries?" + query).bad(want)
	}
}

func TestPagesShowOneCommit(t *testing.T) {
	a := populated(t)
	entries, diff := "trees/main/entries?max-records=7", "trees/@"+empty+"/diff/main?max-records=7"
	moreEntries, moreDiffs := a.get(entries).at("token"), a.get(diff).at("token")
	a.commit("main", del("top"), namespace("z"))
	a.get(entries+"&page-token="+moreEntries).has("entries.*.name.elements", "top")
	a.get(diff+"&page-token="+moreDiffs).has("diffs.*.key.elements", "top")
}

func TestDiffGoesByKey(t *testing.T) {
	a := populated(t)
	id := a.id("main", "a.t")
	a.commit("main", del("a/t"), put("a/u", table(id, "1")), del("a.b"), namespace("a.b"), put("ab/t", table(a.id("main", "ab.t"), "1")))
	a.get("trees/main~1/diff/main").has("diffs.*.key.elements", "a/t a/u a.b").
		has("diffs.*.from.type", "ICEBERG_TABLE - NAMESPACE").has("diffs.*.to.type", "- ICEBERG_TABLE NAMESPACE").has("diffs.1.to.id", id)
}

func TestLogPagesAndLimits(t *testing.T) {
	a := start(t)
	var hashes []string
	for i := range 4 {
		hashes = append(hashes, a.commit("main", namespace(fmt.Sprint(i))))
	}
	a.commit("main", del("0"))
	const keys = "logEntries.*.operations.*.key.elements"
	same(t, a.pages("trees/main/history?fetch=ALL&max-records=2", keys), "0 3|2 1|0")
	same(t, a.pages("trees/main~1/history?fetch=ALL&max-records=1&limit-hash="+hashes[2], keys), "3|2")
	same(t, a.pages("trees/main/history?fetch=ALL&max-records=2&limit-hash=~2", keys), "0 3|2")
	same(t, a.pages("trees/main/history?fetch=ALL&max-records=1&filter="+url.QueryEscape("operations.exists(o, o.key == '0')"), keys), "0|0")
	a.get("trees/main/history?fetch=ALL&max-records=2").has("logEntries.*.operations.*.type", "DELETE PUT")
	a.get("trees/@"+empty+"/history").has("logEntries", "")
}

func TestLargestCommit(t *testing.T) {
	a := start(t)
	first := a.commit("main", namespace("db"))
	ops := make([]string, catalog.MaxOperations+1)
	for i := range ops {
		ops[i] = put(fmt.Sprintf("db/%05d", i), `{"type":"UDF"}`)
	}
	a.commitAt("main", first, ops...).bad("from 1 to 10000")
	second := a.commit("main", ops[1:]...)
	same(t, a.pages("trees/main/history?fetch=ALL", "logEntries.*.commitMeta.hash"), second+"|"+first)
	same(t, a.pages("trees/main~1/diff/main?max-records=4000", "diffs.0.key.elements"), "db/00001|db/04001|db/08001")
	same(t, a.pages("trees/main/entries?max-records=6000", "entries.0.name.elements"), "db|db/06000")
}

func TestFilters(t *testing.T) {
	a := populated(t)
	a.newRef("TAG", "v1", a.head("main")).ok()
	for target, filters := range map[[2]string]map[string]string{
		{"trees/main/entries?", "entries.*.name.elements"}: {
			`entry.contentType == 'NAMESPACE' && size(entry.keyElements) == 2 && entry.encodedKey.startsWith('a.')`: "a/b",
			`entry.contentType in ['UDF', 'ICEBERG_VIEW'] || entry.encodedKey == 'a\x1db'`:                          "a.b top",
			`entry.key == 'a.b'`: "a/b a.b",
			`entry.namespace.matches('^a(\\.|$)') && entry.name == 't'`: "a/b/t a/t",
			`entry.namespaceElements == ['a', 'b']`:                     "a/b/t",
		},
		{"trees/main~1/diff/main?", "diffs.*.key.elements"}: {`key.namespace == 'ab'`: "ab/t"},
		{"trees?fetch=ALL&", "references.*.name"}: {
			`ref.name.contains('ai')`: "main",
			`refType == 'TAG' && refMeta.numTotalCommits == 2 && commit.message == 'm'`: "v1",
		},
		{"trees?", "references.*.name"}: {`commit.message == 'm' || refMeta.numTotalCommits > 0`: ""},
		{"trees/main/history?fetch=ALL&", "logEntries.*.operations.0.key.elements"}: {
			`timestamp(commit.commitTime) > timestamp('2020-01-01T00:00:00+01:00') && commit.author == 'anonymous'`: "a/b/t a",
			`timestamp(commit.commitTime) <= timestamp('2020-01-01T00:00:00Z') || 'k' in commit.properties`:         "",
			`operations.exists(op, op.type == 'PUT' && op.content.type == 'UDF')`:                                   "a/b/t",
			`'ab' in operations.map(op, op.name)`:                                                                   "a",
		},
	} {
		for filter, want := range filters {
			a.get(target[0]+"filter="+url.QueryEscape(filter)).ok().has(target[1], want)
		}
	}
}

func TestBadFiltersAreRefused(t *testing.T) {
	a := start(t)
	ops := make([]string, 300)
	for i := range ops {
		ops[i] = namespace(fmt.Sprint(i))
	}
	a.commit("main", ops...)
	loop := func(items int, body string) string {
		return "[" + strings.Repeat("1,", items) + "1].all(x, " + body + ")"
	}
	for filter, want := range map[string]string{
		"entry.name ==":                            "Invalid filter: Syntax error",
		"entry.nmae == 'x'":                        "undefined field 'nmae'",
		"ref.name == 'x'":                          "undeclared reference",
		"entry.name":                               "true or false",
		"entry.name.matches('(')":                  "Invalid filter",
		"entry.keyElements[5] == 'x'":              "failed on an item",
		strings.Repeat("true&&", 2000):             "too long",
		loop(1, loop(1, loop(1, loop(1, "true")))): "nesting limit",
		strings.Repeat("(", 100) + "true" + strings.Repeat(")", 100): "recursion",
		"[1]" + strings.Repeat(".map(x, {x: x})", 5) + " == []":      "at most 3 maps",
		"[[1]].map(x, [x, x]) == []":                                 "too costly: its lists",
		loop(500, loop(500, loop(500, "x > 0"))):                     "steps for one item",
		loop(80, loop(80, "x > 0")):                                  "steps in one request",
	} {
		a.get("trees/main/entries?filter=" + url.QueryEscape(filter)).bad(want)
	}
	// The budget is a request's, and not the cached program's.
	a.get("trees/main/entries?max-records=1&filter=" + url.QueryEscape(loop(80, loop(80, "x > 0")))).ok()
}

func TestFiltersPayForTheTextThatTheyHandle(t *testing.T) {
	a := start(t)
	a.commit("main", namespace("a"))
	sum := func(term string, doublings int) string {
		for range doublings {
			term = "(" + term + "+" + term + ")"
		}
		return term
	}
	text := "['" + strings.Repeat("x", 2000) + "']"
	grow := ".map(s, string(" + sum("dyn(s)", 7) + "))"
	hundred := "[" + strings.Repeat("1,", 99) + "1]"
	repeat := func(test string) string {
		return text + ".map(s, " + sum("s", 5) + ").all(s, " + hundred + ".all(i, " + hundred + ".all(j, " + test + ")))"
	}
	for _, filter := range []string{
		text + grow + grow + ".size() > 0", // A third round would take 4 GB.
		repeat("size(s) > 0"),
		repeat("s != ''"),
		repeat("s.contains('')"),
		repeat("!matches(s, 'y')"),
	} {
		a.get("trees/main/entries?filter=" + url.QueryEscape(filter)).bad("steps for one item")
	}
}
