package icebergrest_test

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/internal/catalog"
)

var (
	safePath = regexp.MustCompile(`^(/[A-Za-z0-9][\w-]*)+$`)

	// Java escapes a path as if it were a form.
	formEscape = url.QueryEscape
	java       = []string{"X-Client-Version", "Apache Iceberg 1.10.0 (commit 2114bf6)"}
	python     = []string{"User-Agent", "PyIceberg/0.10.0"}
	golang     = []string{"User-Agent", "GoIceberg/0.4.0"}
)

func fullEscape(name string) string { return strings.ReplaceAll(url.QueryEscape(name), "+", "%20") }

func TestAwkwardNamesOnEveryRoute(t *testing.T) {
	t.Parallel()
	a := start(t)
	for _, name := range []string{
		"a b", " a ", "a+b", "a+b c", "a/b", "/", "../..", "a.b", "...", "100%", "%2F", "%1F", "a?b#c&d=e;f", `"'\<>`, "DB",
		"données 表 🦆", "e\u0301", "tables", "namespaces", "rename", "{table}", strings.Repeat("é", catalog.MaxNameBytes/2),
	} {
		a.run("python "+name, func(a *api) { a.tour(name, fullEscape, python...) })
		if strings.ContainsAny(name, "+ ") {
			a.run("java "+name, func(a *api) { a.tour(name, formEscape, java...) })
			a.run("go "+name, func(a *api) { a.tour(name, url.PathEscape, golang...) })
			a.run("unnamed form "+name, func(a *api) { a.tour(name, formEscape) })
			a.run("unnamed path "+name, func(a *api) { a.tour(name, url.PathEscape) })
		}
	}
	a.run("unescaped UTF-8", func(a *api) { a.tour("é/表", strings.NewReplacer("/", "%2F").Replace) })
	a.get("namespaces").want(200, "namespaces", `[["db"]]`)
}

func TestPlusOrSpace(t *testing.T) {
	t.Parallel()
	a := start(t)
	for _, name := range []string{"a b", "a+b", "only space", "only+plus"} {
		a.post("namespaces", newNamespace(name)).want(200)
		a.post(tables, newTable(name, withProperty("name", name))).want(200)
	}
	for _, c := range []struct {
		segment string
		client  []string
		want    string
	}{
		{"a+b", java, "a b"}, {"a%2Bb", java, "a+b"}, {"a%20b", java, "a b"},
		{"a+b", golang, "a+b"}, {"a%20b", golang, "a b"},
		{"a+b", nil, "a+b"}, {"only+space", nil, "only space"}, {"only+plus", nil, "only+plus"},
		// A client whose habit is known never reaches the other name.
		{"only+plus", java, absent}, {"only+space", golang, absent}, {"only%2Bspace", nil, absent},
	} {
		same(t, "namespace "+c.segment, a.get("namespaces/"+c.segment, c.client...).at("namespace.0"), c.want)
		same(t, "table "+c.segment, a.get(tables+"/"+c.segment, c.client...).at("metadata.properties.name"), c.want)
	}
}

func TestParentEscapedOnceOrTwice(t *testing.T) {
	t.Parallel()
	a := start(t)
	for _, name := range []string{"a b", "a%20b", "c d", "e+f", "100%"} {
		a.post("namespaces", newNamespace(name)).want(200)
		a.post("namespaces", newNamespace(name, "x")).want(200)
		a.post("namespaces", newNamespace(name, "x", "y")).want(200)
	}
	for _, c := range []struct {
		parent string
		client []string
		want   string
	}{
		{"a+b%1Fx", java, "a b"}, {"a%2520b%1Fx", java, "a%20b"}, {"e%2Bf%1Fx", java, "e+f"}, {"100%25%1Fx", java, "100%"},
		{"a%2520b%1Fx", python, "a b"}, {"a%252520b%1Fx", python, "a%20b"}, {"e%252Bf%1Fx", python, "e+f"}, {"100%2525%1Fx", python, "100%"},
		{"a+b%1Fx", python, "a b"}, {"c%2520d%1Fx", nil, "c d"}, {"c%2520d%251Fx", nil, "c d"},
	} {
		a.get("namespaces?parent="+c.parent, c.client...).want(200, "namespaces", quote([][]string{{c.want, "x", "y"}}))
	}
}

func TestImpossibleNames(t *testing.T) {
	t.Parallel()
	a := start(t)
	file := a.post(tables, newTable("t")).want(200).file()
	a.post("namespaces", newNamespace("db", "sub")).want(200)
	for name, why := range map[string]string{
		"": "cannot be empty", ".": "in a URL", "..": "in a URL", "a\x00": "control", "a\nb": "control", "db\x1fsub": "control", "\u0085": "control",
		strings.Repeat("n", catalog.MaxNameBytes+1): "at most 512 bytes",
	} {
		for _, c := range [][2]string{
			{"namespaces", newNamespace(name)},
			{"namespaces", newNamespace("db", name)},
			{tables, newTable(name)},
			{tables, newTable(name, `"stage-create":true`)},
			{views, newView(name)},
			{"namespaces/db/register", registering(name, file)},
			{"tables/rename", renaming(identifier("db", "t"), identifier("db", name))},
			{tables + "/" + fullEscape(name), commit(assertCreate, firstUpdates)},
			{transaction, changes(changeOf(commit(assertCreate, firstUpdates), "db", name))},
		} {
			a.post(c[0], c[1]).refused(400, "IllegalArgument", why)
		}
		// Java probes such names, and goes on only after a 404.
		a.get(tables+"/"+fullEscape(name)).refused(404, "NoSuchTable", "")
		a.post("tables/rename", renaming(identifier("db", "t"), identifier(name, "t"))).refused(404, "NoSuchNamespace", "")
	}
	a.get("namespaces/%ff/tables/%c3").refused(404, "NoSuchTable", "")
	a.post(tables+"/%ff", commit(assertCreate, firstUpdates)).refused(400, "IllegalArgument", "UTF-8")
	same(t, "files", tree(t, a.Warehouse, false), []string{local(file)})
}

func TestNamespaceLimits(t *testing.T) {
	t.Parallel()
	a := start(t)
	for _, c := range []struct {
		name, why string
		most      int
	}{
		{"n", "at most 32 deep", catalog.MaxDepth},
		{strings.Repeat("n", catalog.MaxNameBytes), "at most 2048 bytes", catalog.MaxPathBytes / catalog.MaxNameBytes},
	} {
		levels := slices.Repeat([]string{c.name}, c.most+1)
		for depth := range c.most {
			a.post("namespaces", newNamespace(levels[:depth+1]...)).want(200)
		}
		a.post("namespaces", newNamespace(levels...)).refused(400, "IllegalArgument", c.why)
	}
	deepest := "namespaces/n" + strings.Repeat("%1Fn", catalog.MaxDepth-1)
	a.post(deepest+"/tables", newTable("t")).want(200)
	a.get(deepest + "/tables/t").want(200)
	a.get(deepest+"%1Ft/tables/snapshots").refused(404, "NoSuchTable", "")
}
