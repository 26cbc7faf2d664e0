package icebergrest_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
	"github.com/tarncatalog/tarn/internal/iceberg"
)

var routesWithBodies = []string{
	"namespaces", "namespaces/db/properties", tables, table, table + "/metrics", "namespaces/db/register",
	"tables/rename", transaction, views, view, "namespaces/db/register-view", "views/rename",
}

// startUntouched starts a server with db.t and db.v. The function fails the test if anything has changed since.
func startUntouched(t *testing.T) (*api, func()) {
	a := start(t)
	a.post(tables, newTable("t")).want(200)
	a.post(views, newView("v")).want(200)
	state := func() []string {
		all := tree(t, a.Warehouse, true)
		for _, target := range []string{"namespaces", "namespaces/db", tables, views, table, view} {
			all = append(all, string(a.get(target).want(200).body))
		}
		return all
	}
	before := state()
	return a, func() { same(t, "state after the refusals", state(), before) }
}

func nest(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func TestMalformedJSON(t *testing.T) {
	t.Parallel()
	a, untouched := startUntouched(t)
	for _, c := range [][2]string{
		{"", "must be a JSON object"},
		{"null", "must be a JSON object"},
		{"[{}]", "must be a JSON object"},
		{"name=t", "must be a JSON object"},
		{"\xff\xfe{\x00}\x00", "must be a JSON object"},
		{`{"x":1`, "Malformed JSON at byte 6"},
		{`{"x":1,}`, "Malformed JSON"},
		{`{'x':1}`, "Malformed JSON at byte 1"},
		{`{"x":NaN}`, "Malformed JSON"},
		{`{}{}`, "Malformed JSON at byte 2"},
		{`{"x":1,"x":2}`, `duplicate`},
		{"{\"x\":\"\xe9\"}", "UTF-8"},
		{`{"x":"\ud800"}`, "surrogate"},
		{`{"x":` + nest(wire.MaxBodyDepth) + `}`, "at most 10000 levels"},
	} {
		for _, target := range routesWithBodies {
			a.post(target, c[0]).refused(400, "BadRequest", c[1])
		}
	}
	a.post("namespaces/db/properties", `{"x":`+nest(wire.MaxBodyDepth-1)+`}`).want(200)
	untouched()
}

func TestMalformedRequests(t *testing.T) {
	t.Parallel()
	a, untouched := startUntouched(t)
	for _, c := range [][3]string{
		{"namespaces", `{}`, `"namespace" is missing`},
		{"namespaces", `{"Namespace":["n"]}`, `"namespace" is missing`},
		{"namespaces", `{"namespace":"n"}`, "/namespace must be an array"},
		{"namespaces", `{"namespace":[null]}`, "/namespace/0 must be a string"},
		{"namespaces", `{"namespace":[["n"]]}`, "/namespace/0 must be a string"},
		{"namespaces", `{"namespace":[]}`, "at least one level"},
		{"namespaces", `{"namespace":["n"],"properties":{"k":1}}`, "/properties/k must be a string"},
		{"namespaces", `{"namespace":["n"],"properties":[]}`, "/properties must be an object"},
		{"namespaces/db/properties", `{"updates":{"k":null}}`, "/updates/k must be a string"},
		{"namespaces/db/properties", `{"removals":"k"}`, "/removals must be an array"},
		{"namespaces/db/properties", `{"updates":{"k":"` + strings.Repeat("v", catalog.MaxPropertyBytes) + `"}}`, "at most 1048576 bytes"},
		{tables, `{"schema":` + schema + `}`, `"name" is missing`},
		{tables, `{"name":1,"schema":` + schema + `}`, "/name must be a string"},
		{tables, `{"name":"n","schema":null}`, `"schema" is missing`},
		{tables, newTable("n", `"stage-create":"true"`), "/stage-create must be true or false"},
		{tables, newTable("n", `"location":1`), "/location must be a string"},
		{tables, newTable("n", withProperty("format-version", "4")), "format version"},
		{tables, newTable("n", withProperty("format-version", "two")), "format-version"},
		{tables, newTable("n", withProperty("write.metadata.compression-codec", "zstd")), "gzip"},
		{tables, newTable("n", `"partition-spec":{"fields":[{"source-id":9,"name":"p","transform":"identity"}]}`), "Cannot find source column"},
		{tables, newTable("n", `"partition-spec":{"fields":[{"source-id":1,"name":"p","transform":"day"}]}`), "Invalid source type long"},
		{tables, newTable("n", `"partition-spec":{"fields":[{"source-id":1,"name":"p","transform":"bucket[0]"}]}`), "positive"},
		{tables, newTable("n", `"write-order":{"order-id":1,"fields":[{"source-id":1,"transform":"identity","direction":"up","null-order":"nulls-last"}]}`), "up"},
		{views, newTable("n"), `"view-version" is missing`},
		{views, newTable("n", `"view-version":{}`), "missing field"},
		{table, `{}`, `"updates" is missing`},
		{table, `{"update":[` + set("k", "v") + `]}`, `"updates" is missing`},
		{table, `{"updates":` + set("k", "v") + `}`, "/updates must be an array"},
		{table, commit("", "null"), "update"},
		{table, commit("", "{}"), "action"},
		{table, commit("", set("k", "v"), `{"action":"fly"}`), `"fly"`},
		{table, commit(`{"type":"assert-luck"}`, set("k", "v")), `"assert-luck"`},
		{table, commit(`{"type":"assert-current-schema-id"}`), "current-schema-id"},
		{table, commit(`{"type":"assert-ref-snapshot-id","ref":"main","snapshot-id":"1"}`), "snapshot-id"},
		{table, commit(`{"type":"assert-ref-snapshot-id","ref":"main","snapshot-id":9223372036854775808}`), "snapshot-id"},
		{table, commit("", replaceSQL("select 2")), "add-view-version"},
		{table, commit("", `{"action":"set-current-schema","schema-id":-1}`), "schema"},
		{table, commit("", `{"action":"set-default-spec","spec-id":7}`), "7"},
		{table, commit("", `{"action":"set-default-sort-order","sort-order-id":7}`), "7"},
		{table, commit("", `{"action":"remove-schemas","schema-ids":[0]}`), "current schema"},
		{table, commit("", `{"action":"upgrade-format-version","format-version":1}`), "downgrade"},
		{table, commit("", `{"action":"set-snapshot-ref","ref-name":"main","type":"branch","snapshot-id":7}`), "unknown snapshot"},
		{table, commit("", setLocation("")), "ocation"},
		{table, appendSnapshot(1, 0, 1, `"x":`+nest(180)), "more than 180 levels"},
		{tables + "/n", commit(assertCreate), "schema"},
		{view, commit("", `{"action":"add-spec","spec":{"fields":[]}}`), "add-spec"},
		{view, commit("", `{"action":"set-current-view-version","view-version-id":7}`), "7"},
		{table + "/metrics", `{}`, `"report-type" is missing`},
		{"namespaces/db/register", `{"name":"n"}`, `"metadata-location" is missing`},
		{"tables/rename", `{"source":` + identifier("db", "t") + `}`, `"destination" is missing`},
		{"tables/rename", renaming(`"db.t"`, `"db.u"`), "/source must be an object"},
		{"tables/rename", renaming(`{"name":"t"}`, identifier("db", "u")), `"namespace" is missing`},
		{"tables/rename", renaming(`{"namespace":["db"]}`, identifier("db", "u")), `"name" is missing`},
		{"views/rename", renaming(identifier("db", "v"), `{"name":"u"}`), `"namespace" is missing from "destination"`},
		{transaction, `{}`, `"table-changes" is missing`},
		{transaction, changes("null"), `"identifier" is missing`},
		{transaction, changes(`{"identifier":{},"updates":[]}`), `"namespace" is missing`},
	} {
		a.post(c[0], c[1]).refused(400, "", c[2])
	}
	for _, c := range [][3]string{
		{"GET", tables + "?pageToken=&pageSize=0", "pageSize must be"},
		{"GET", views + "?pageSize=ten", "pageSize must be"},
		{"GET", tables + "?pageToken=10", "Invalid pageToken"},
		{"GET", tables + "?pageToken=null", "Invalid pageToken"},
		{"GET", tables + "?pageToken=Af8", "Invalid page token"},
		{"GET", "namespaces?parent=100%", "Malformed query"},
		{"GET", "namespaces?parent=a;b", "Malformed query"},
		{"GET", table + "?snapshots=some", "all or refs"},
		{"DELETE", table + "?purgeRequested=yes", "true or false"},
	} {
		a.do(c[0], c[1], "").refused(400, "", c[2])
	}
	a.post("namespaces", gzipped(newNamespace("n")), "Content-Encoding", "gzip").refused(415, "BadRequest", "uncompressed")
	untouched()
}

func TestImpossibleSchemas(t *testing.T) {
	t.Parallel()
	a, untouched := startUntouched(t)
	column := func(id int, name, typ string) string {
		return fmt.Sprintf(`{"id":%d,"name":%q,"type":%s,"required":false}`, id, name, typ)
	}
	structOf := func(columns ...string) string {
		return `{"type":"struct","fields":[` + strings.Join(columns, ",") + `]}`
	}
	deepest := `"int"`
	for id := range iceberg.MaxTypeDepth {
		deepest = structOf(column(id+2, "c", deepest))
	}
	for _, c := range [][2]string{
		{`"long"`, "schema"},
		{`{"type":"struct"}`, "fields"},
		{structOf(`{"id":1,"name":"a","type":"int"}`), "required"},
		{structOf(column(1, "a", `"varchar"`)), "varchar"},
		{structOf(column(1, "a", `"decimal(39,0)"`)), "39"},
		{structOf(column(1, "a", `{"type":"list","element":"int"}`)), "element"},
		{structOf(column(1, "a", `"int"`), column(2, "a", `"int"`)), "multiple fields for name a"},
		{structOf(column(1, "a", `"int"`), column(1, "b", `"int"`)), "multiple fields for id 1"},
		{structOf(column(1<<31, "a", `"int"`)), "id"},
		{`{"identifier-field-ids":[1],` + structOf(column(1, "a", `"int"`))[1:], "identifier field"},
		{structOf(column(1, "c", deepest)), "more than 50 levels"},
	} {
		a.post(tables, `{"name":"n","schema":`+c[0]+`}`).refused(400, "IllegalArgument", c[1])
		a.post(views, `{"name":"n","schema":`+c[0]+`,"view-version":`+viewVersion("x")+`}`).refused(400, "IllegalArgument", c[1])
		a.post(table, commit("", `{"action":"add-schema","schema":`+c[0]+`}`)).refused(400, "IllegalArgument", c[1])
	}
	a.post(tables, `{"name":"n","schema":`+structOf(column(1, "a", `"variant"`))+`}`).refused(400, "IllegalArgument", "variant is not supported until v3")
	untouched()
	a.post(tables, `{"name":"n","schema":`+deepest+`}`).want(200)
}

func TestBodySize(t *testing.T) {
	t.Parallel()
	a := start(t)
	largest := newNamespace("n") + strings.Repeat(" ", wire.MaxBodyBytes-len(newNamespace("n")))
	a.post("namespaces", largest).want(200)

	// A body that is declared too large is refused before any of it is sent.
	r, _ := a.wire("POST", "namespaces", fmt.Sprintf("Content-Length: %d\r\n\r\n", wire.MaxBodyBytes+1))
	r.refused(413, "BadRequest", "at most 32 MiB")
	r, err := a.send("POST", "namespaces", io.MultiReader(strings.NewReader(largest), strings.NewReader(" ")))
	must(t, err)
	r.refused(413, "BadRequest", "at most 32 MiB")
}

// These never reach a handler.
func TestMalformedHTTP(t *testing.T) {
	t.Parallel()
	a := start(t)
	for _, target := range []string{"namespaces/100%", tables + "/a%zz", "namespaces/a b"} {
		r, _ := a.wire("GET", target, "\r\n")
		r.refused(400, "BadRequest", "escape the URL")
	}
	r, _ := a.wire("GET", "config", "Host: localhost\r\n\r\n")
	r.refused(400, "BadRequest", "check the headers")
	r, _ = a.wire("GET", "namespaces/"+strings.Repeat("n", 70<<10), "\r\n")
	r.refused(431, "BadRequest", "at most 64 KiB")
	a.get("namespaces/"+strings.Repeat("n", 60<<10)).refused(404, "NoSuchNamespace", "nnn...")
}

// A resend may break on its way while the first request has landed, and on a 4xx
// the client would delete the files of that commit.
func TestBrokenBodyIsNotARefusal(t *testing.T) {
	t.Parallel()
	a, untouched := startUntouched(t)
	body := commit("", set("k", "v"))
	r, _ := a.wire("POST", table, fmt.Sprintf("Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\nbroken\r\n", len(body), body))
	r.refused(503, "ServiceUnavailable", "did not arrive whole")
	same(t, "Retry-After", r.header.Get("Retry-After"), "")
	untouched()
}
