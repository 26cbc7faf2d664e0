package icebergrest_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"strings"
	"testing"
)

func wantFile(r *reply, version int, suffix string) {
	r.t.Helper()
	pattern := fmt.Sprintf(`^%s/metadata/%05d-[0-9a-f-]{36}%s$`, regexp.QuoteMeta(r.at("metadata.location")), version, regexp.QuoteMeta(suffix))
	if !regexp.MustCompile(pattern).MatchString(r.file()) {
		r.t.Errorf("%s: the file is %s, want %s", r.request, r.file(), pattern)
	}
}

func TestCreateTable(t *testing.T) {
	t.Parallel()
	a := start(t)
	for version, noSnapshot := range map[string]string{"1": "-1", "2": "-1", "3": "null"} {
		created := a.post(tables, `{"name":"v`+version+`","properties":{"format-version":"`+version+`"},
			"schema":{"type":"struct","schema-id":7,"identifier-field-ids":[3],"fields":[
				{"id":3,"name":"id","type":"long","required":true},
				{"id":4,"name":"tags","type":{"type":"list","element-id":9,"element":"string","element-required":false},"required":false}]},
			"partition-spec":{"fields":[{"source-id":3,"field-id":null,"name":"b","transform":"bucket[4]"}]},
			"write-order":{"order-id":5,"fields":[{"source-id":3,"transform":"identity","direction":"asc","null-order":"nulls-first"}]}}`)
		created.want(200, "metadata.format-version", version, "metadata.properties.format-version", absent, "metadata.current-snapshot-id", noSnapshot,
			"metadata.current-schema-id", "0", "metadata.last-column-id", "3", "metadata.schemas.0.identifier-field-ids", "[1]",
			"metadata.partition-specs.0.fields.0", `{"field-id":1000,"name":"b","source-id":1,"transform":"bucket[4]"}`,
			"metadata.default-sort-order-id", "1", "metadata.sort-orders.0.fields.0.source-id", "1")
		wantFile(created, 0, ".metadata.json")
		if !bytes.Contains(created.body, []byte(read(t, created.file()))) {
			t.Errorf("the file differs from %s", created)
		}
		same(t, "loaded", string(a.get(tables+"/v"+version).want(200).body), string(created.body))
	}
	a.post(tables, "\uFEFF"+newTable("nulls", `"location":null,"partition-spec":null,"write-order":null,"properties":null,"stage-create":null,"new":[1]`), "Content-Type", "").
		want(200, "metadata.format-version", "2", "metadata.last-partition-id", "999", "metadata.default-sort-order-id", "0")
	oneSlash := "file:" + local(a.Warehouse) + "/chosen"
	a.post(tables, newTable("placed", `"location":`+quote(oneSlash+"/"))).want(200, "metadata.location", oneSlash)
}

func TestStagedCreate(t *testing.T) {
	t.Parallel()
	a := start(t)
	staged := a.post(tables, newTable("t", `"stage-create":true`)).want(200, "metadata-location", absent)
	same(t, "a staged table's tag", staged.tag(), "")
	same(t, "files", tree(t, a.Warehouse, false), nil)
	a.do("HEAD", table, "").want(404)

	id, location := staged.at("metadata.table-uuid"), staged.at("metadata.location")
	body := commit(assertCreate, `{"action":"assign-uuid","uuid":"`+id+`"},{"action":"upgrade-format-version","format-version":1}`, firstUpdates, setLocation(location))
	created := a.post(table, body).want(200, "metadata.table-uuid", id, "metadata.location", location, "metadata.format-version", "1", "metadata.metadata-log", "[]")
	wantFile(created, 0, ".metadata.json")
	a.post(table, body).want(409, "error.type", "CommitFailedException", "error.message", "Requirement failed: table already exists")
	same(t, "files", tree(t, a.Warehouse, false), []string{local(created.file())})
}

func TestCommit(t *testing.T) {
	t.Parallel()
	a := start(t)
	created := a.post(tables, newTable("t")).want(200)
	body := commit(`{"type":"assert-current-schema-id","current-schema-id":0}`, addColumn)
	first := a.post(table, body).want(200, "metadata.current-schema-id", "1", "metadata.metadata-log.0.metadata-file", created.file())
	wantFile(first, 1, ".metadata.json")
	a.post(table, body).want(409, "error.type", "CommitFailedException", "error.message", "Requirement failed: current schema changed: expected id 0 != 1")

	for requirement, message := range map[string]string{
		`"assert-table-uuid","uuid":"00000000-0000-0000-0000-000000000000"`:  "UUID does not match",
		`"assert-ref-snapshot-id","ref":"main","snapshot-id":1`:              "branch or tag main is missing",
		`"assert-last-assigned-field-id","last-assigned-field-id":1`:         "last assigned field id changed",
		`"assert-last-assigned-partition-id","last-assigned-partition-id":1`: "last assigned partition id changed",
		`"assert-default-spec-id","default-spec-id":1`:                       "default partition spec changed",
		`"assert-default-sort-order-id","default-sort-order-id":1`:           "default sort order changed",
	} {
		both := `{"type":` + requirement + `},{"type":"assert-current-schema-id","current-schema-id":9}`
		a.post(table, commit(both, set("k", "v"))).refused(409, "CommitFailed", "Requirement failed: "+message)
	}
	for _, idle := range []string{commit(""), `{"updates":[]}`, `{"requirements":[],"updates":null}`, commit("", addColumn)} {
		same(t, "tag after "+idle, a.post(table, idle).want(200, "metadata-location", first.file()).tag(), first.tag())
	}
	same(t, "files", len(tree(t, a.Warehouse, false)), 2)
}

func TestResentSnapshotSucceeds(t *testing.T) {
	t.Parallel()
	a := start(t)
	a.post(tables, newTable("t")).want(200)
	body := appendSnapshot(1, 0, 1)
	a.post(table, body).want(200, "metadata-location", a.post(table, body).want(200).file())
	later := a.post(table, appendSnapshot(2, 1, 2)).want(200)
	a.post(table, body).want(200, "metadata-location", later.file(), "metadata.current-snapshot-id", "2")
	a.post(transaction, changes(changeOf(body, "db", "t"))).want(204)

	a.post(table, appendSnapshot(3, 1, 3)).refused(409, "CommitFailed", "branch main has changed")
	a.post(table, appendSnapshot(3, 2, 2)).refused(409, "CommitFailed", "sequence number")
	a.get(table).want(200, "metadata-location", later.file())
}

func TestUnknownFieldsAndLargeNumbersSurvive(t *testing.T) {
	t.Parallel()
	a := start(t)
	const odd, extra = "9007199254740993", `{"n":[18446744073709551617,1.10,null]}`
	file := a.post(tables, `{"name":"first","properties":{"format-version":"3"},"schema":{"type":"struct","fields":[
		{"id":1,"name":"id","type":"long","required":true,"initial-default":`+odd+`,"x-column":`+extra+`},
		{"id":2,"name":"v","type":"variant","required":false}]}}`).want(200).file()
	edited := write(t, a.Warehouse+"/edited.metadata.json", `{"x-table":`+extra+","+read(t, file)[1:])
	a.post("namespaces/db/register", registering("t", edited)).want(200)
	a.post(table, appendSnapshot(math.MaxInt64, 0, 1, `"x-snapshot":`+extra, `"first-row-id":0,"added-rows":`+odd)).want(200)
	// This is more than the server copies into one buffer.
	long := strings.Repeat("<é\u2028\"", 20_000)
	a.post(table, commit("", set("long", long))).want(200)
	a.restart()
	for _, target := range []string{table, table + "?snapshots=refs"} {
		a.get(target).want(200, "metadata.x-table", extra, "metadata.snapshots.0.x-snapshot", extra, "metadata.schemas.0.fields.0.x-column", extra,
			"metadata.schemas.0.fields.0.initial-default", odd, "metadata.next-row-id", odd, "metadata.properties.long", long,
			"metadata.current-snapshot-id", "9223372036854775807", "metadata.refs.main.snapshot-id", "9223372036854775807")
	}
}

func TestGzippedMetadata(t *testing.T) {
	t.Parallel()
	a := start(t)
	const codec = "write.metadata.compression-codec"
	for entry, created := range map[string]*reply{
		table: a.post(tables, newTable("t", withProperty(codec, "gzip"))),
		view:  a.post(views, newView("v", withProperty(codec, "GZIP"))),
	} {
		wantFile(created.want(200), 0, ".gz.metadata.json")
		unzipped, err := gzip.NewReader(strings.NewReader(read(t, created.file())))
		must(t, err)
		if content, err := io.ReadAll(unzipped); err != nil || len(content) == 0 || !bytes.Contains(created.body, content) {
			t.Errorf("%s holds %s (%v)", created.file(), content, err)
		}
		a.restart()
		same(t, "after a restart", string(a.get(entry).want(200).body), string(created.body))
		wantFile(a.post(entry, commit("", set(codec, "none"))).want(200), 1, ".metadata.json")
	}
}

func gzipped(content string) string {
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, content)
	_ = w.Close()
	return packed.String()
}

func TestRegister(t *testing.T) {
	t.Parallel()
	a := start(t)
	const register = "namespaces/db/register"
	first := a.post(tables, newTable("t")).want(200)
	last := a.post(table, appendSnapshot(7, 0, 1)).want(200)
	a.post(table+"/unregister", "").want(200, "metadata-location", last.file(), "metadata", last.at("metadata"))
	a.do("HEAD", table, "").want(404)

	content := read(t, last.file())
	for name, stored := range map[string]string{
		"plain.metadata.json": content, "a.gz.metadata.json": gzipped(content), "a.metadata.json.gz": gzipped(content),
		"bom.metadata.json": "\uFEFF" + content, "crlf é%20.json": strings.ReplaceAll(content, `,"`, ",\r\n  \"") + "\r\n",
	} {
		file := write(t, a.Warehouse+"/in/"+name, stored)
		a.post(register, registering(name, file)).want(200, "metadata-location", file, "metadata", last.at("metadata"))
		a.post(tables+"/"+fullEscape(name), commit("", set("k", "v"))).want(200, "metadata.metadata-log.1.metadata-file", file)
	}

	viewFile := a.post(views, newView("v")).want(200).file()
	for stored, why := range map[string]string{
		"": "Cannot register", "{}": "Cannot register", "PAR1": "Cannot register", content[:100]: "Cannot register",
		gzipped(content)[:100]: "gzip", read(t, viewFile): "as a table",
	} {
		a.post(register, registering("t", write(t, a.Warehouse+"/bad.json", stored))).refused(400, "IllegalArgument", why)
	}
	a.post("namespaces/db/register-view", registering("t", last.file())).refused(400, "IllegalArgument", "as a view")
	a.post(register, registering("t", a.Warehouse)).refused(400, "IllegalArgument", "not a regular file")
	a.post(register, registering("t", a.Warehouse+"/no.json")).refused(404, "NotFound", "Failed to open input stream for file: "+a.Warehouse+"/no.json")

	a.post(register, registering("t", last.file(), `"overwrite":true`)).want(200)
	a.post(register, registering("t", first.file(), `"overwrite":true`)).want(200)
	a.get(table).want(200, "metadata-location", first.file(), "metadata.snapshots", "[]")
}

func TestVanishedFileIsReportedAndMended(t *testing.T) {
	t.Parallel()
	a := start(t)
	first := a.post(tables, newTable("t")).want(200)
	last := a.post(table, commit("", set("k", "v"))).want(200)
	must(t, os.Remove(local(last.file())))
	a.get(table, "If-None-Match", last.tag()).refused(404, "NotFound", "Failed to open input stream for file: "+last.file())
	a.do("HEAD", table, "").want(204)
	a.post("namespaces/db/register", registering("t", first.file(), `"overwrite":true`)).want(200)
	a.get(table).want(200)
}

func TestDropKeepsFilesUnlessPurged(t *testing.T) {
	t.Parallel()
	a := start(t)
	for query, left := range map[string]int{"": 2, "?purgeRequested=false": 2, "?purgeRequested=False": 2, "?purgeRequested=true": 0, "?purgeRequested=True": 0} {
		location := a.post(tables, newTable("t")).want(200).at("metadata.location")
		a.post(table, commit("", set("k", "v"))).want(200)
		a.post("tables/rename", renaming(identifier("db", "t"), identifier("db", "old"))).want(204)
		a.post(tables, newTable("t")).want(200)

		a.do("DELETE", tables+"/old"+query, "").want(204)
		a.do("HEAD", tables+"/old", "").want(404)
		same(t, "files after drop"+query, len(tree(t, location, false)), left)
		a.get(table).want(200)
		a.do("DELETE", table, "").want(204)
	}
}

func TestViews(t *testing.T) {
	t.Parallel()
	a := start(t)
	created := a.post(views, newView("v")).want(200, "metadata.current-version-id", "1", "metadata.versions.0.representations.0.sql", "select 1")
	sameView := `{"type":"assert-view-uuid","uuid":"` + created.at("metadata.view-uuid") + `"}`
	// Both writers number their version alike.
	a.post(view, commit(sameView, replaceSQL("select 2"))).want(200, "metadata.current-version-id", "2")
	last := a.post(view, commit(sameView, replaceSQL("select 3"))).want(200, "metadata.current-version-id", "3", "metadata.version-log.#", "3")

	a.post(view, commit(`{"type":"assert-view-uuid","uuid":"00000000-0000-0000-0000-000000000000"}`)).refused(409, "CommitFailed", "UUID does not match")
	a.post(view, commit("", strings.Replace(replaceSQL("select 4"), "spark", "trino", 1))).refused(400, "IllegalArgument", "dialect")
	twice := strings.Replace(newView("w"), `"representations":[`, `"representations":[{"type":"sql","dialect":"SPARK","sql":"x"},`, 1)
	a.post(views, twice).refused(400, "IllegalArgument", "Invalid view version: Cannot add multiple queries for dialect spark")
	a.get(view).want(200, "metadata", last.at("metadata"))
}
