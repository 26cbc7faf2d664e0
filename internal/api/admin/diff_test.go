package admin_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// lastChange describes what the newest commit on main did to its one entry.
func (a *api) lastChange() (lines []string) {
	a.t.Helper()
	changes := decode[struct {
		Changes []struct {
			Action, Kind, Incomplete string
			Details                  []struct {
				Subject, Name string
				Before, After any
			}
		}
	}](a.get("diff?from=main~1").want(200)).Changes
	if len(changes) != 1 {
		a.t.Fatalf("got %v, want one change", changes)
	}
	c := changes[0]
	lines = []string{strings.TrimSpace(c.Action + " " + c.Kind + " " + c.Incomplete)}
	for _, d := range c.Details {
		lines = append(lines, fmt.Sprintf("%s: %v -> %v", strings.TrimSpace(d.Subject+" "+d.Name), d.Before, d.After))
	}
	return lines
}

func schema(fields string) string {
	return `{"action":"add-schema","schema":{"type":"struct","fields":[` + fields + `]}},{"action":"set-current-schema","schema-id":-1}`
}

func TestDiffComparesColumnsByID(t *testing.T) {
	a := start(t)
	a.createTables("t")
	a.commit("t", schema(`
		{"id":1,"name":"id","type":"long","required":true},
		{"id":2,"name":"note","type":"string","required":false},
		{"id":3,"name":"address","required":false,"type":{"type":"struct","fields":[
			{"id":4,"name":"city","type":"string","required":false},{"id":5,"name":"zip","type":"int","required":false}]}},
		{"id":6,"name":"sizes","required":false,"type":{"type":"list","element-id":7,"element":"float","element-required":true}},
		{"id":8,"name":"price","type":"decimal(9,2)","required":false}`),
		`{"action":"add-spec","spec":{"spec-id":1,"fields":[{"source-id":1,"field-id":1000,"name":"b","transform":"bucket[4]"}]}}`,
		`{"action":"set-default-spec","spec-id":-1}`)
	a.commit("t", schema(`
		{"id":1,"name":"key","type":"long","required":false,"doc":"the key"},
		{"id":9,"name":"note","type":"string","required":false},
		{"id":3,"name":"home","required":false,"type":{"type":"struct","fields":[
			{"id":4,"name":"city","type":"string","required":false},{"id":5,"name":"zip","type":"long","required":false}]}},
		{"id":6,"name":"sizes","required":false,"type":{"type":"list","element-id":7,"element":"double","element-required":true}},
		{"id":8,"name":"price","type":"decimal(9, 2)","required":false},
		{"id":10,"name":"a.b","required":false,"type":{"type":"map","key-id":11,"key":"string","value-id":12,"value":"int","value-required":false}}`))
	same(t, a.lastChange(), []string{
		"changed table",
		"column note: string optional -> <nil>",
		"column-name key: id -> key",
		"column-nullability key: required -> optional",
		"column-doc key: <nil> -> the key",
		"column note: <nil> -> string optional",
		"column-name home: address -> home",
		"column-type home.zip: int -> long",
		"column-type sizes.element: float -> double",
		"column `a.b`: <nil> -> map optional",
		"column `a.b`.key: <nil> -> string required",
		"column `a.b`.value: <nil> -> int optional",
	})
	a.commit("t", schema(`{"id":9,"name":"note","type":"string","required":false},{"id":1,"name":"key","type":"long","required":false,"doc":"the key"}`))
	lines := a.lastChange()
	same(t, lines[len(lines)-1], "column-order: key, note -> note, key")
}

func TestDiffOfATable(t *testing.T) {
	a := start(t)
	a.post(tables, `{"name":"t","location":"`+a.Warehouse+`/one","properties":{"gc.enabled":"true","old":"1"},`+oneColumn+`}`).want(200)
	same(t, a.lastChange(), []string{
		"added table", "column id: <nil> -> long required", "location: <nil> -> " + a.Warehouse + "/one", "format-version: <nil> -> 2",
		"property gc.enabled: <nil> -> true", "property old: <nil> -> 1", "property write.parquet.compression-codec: <nil> -> zstd",
	})

	a.create("tag", "v1") // From here on, files carry the clean-up stamp.
	a.commit("t", a.snapshot(1, `,"total-records":"10"`), set("new", ""), `{"action":"remove-properties","removals":["old"]}`)
	same(t, a.lastChange(), []string{
		"changed table", "property new: <nil> -> ", "property old: 1 -> <nil>", "snapshot: <nil> -> 1", "rows: 0 -> 10", "snapshot-count: 0 -> 1",
	})
	a.commit("t", a.snapshot(2, `,"total-records":"10","total-position-deletes":"3","total-equality-deletes":"0"`),
		`{"action":"set-snapshot-ref","ref-name":"audit","type":"tag","snapshot-id":1}`)
	same(t, a.lastChange(), []string{
		"changed table", "snapshot: 1 -> 2", "rows: 10 -> 10", "snapshot-count: 1 -> 2", "position-deletes: <nil> -> 3", "iceberg-ref audit: <nil> -> 1",
	})
	a.commit("t", a.snapshot(3, ""))
	same(t, a.lastChange()[2], "rows: 10 -> <nil>")

	a.commit("t", `{"action":"add-spec","spec":{"spec-id":1,"fields":[{"source-id":1,"field-id":1000,"name":"b","transform":"bucket[4]"}]}}`,
		`{"action":"set-default-spec","spec-id":-1}`,
		`{"action":"add-sort-order","sort-order":{"order-id":1,"fields":[{"source-id":1,"transform":"identity","direction":"desc","null-order":"nulls-last"}]}}`,
		`{"action":"set-default-sort-order","sort-order-id":-1}`,
		`{"action":"set-location","location":"`+a.Warehouse+`/two"}`, `{"action":"upgrade-format-version","format-version":3}`)
	same(t, a.lastChange(), []string{
		"changed table", "partitioning: <nil> -> bucket[4](id)", "sort-order: <nil> -> id desc nulls-last",
		"location: " + a.Warehouse + "/one -> " + a.Warehouse + "/two", "format-version: 2 -> 3",
	})

	a.post("/v1/tables/rename", `{"source":{"namespace":["db"],"name":"t"},"destination":{"namespace":["db"],"name":"u"}}`).want(204)
	same(t, a.get("diff?from=main~1").member("changes"), `[{"action":"renamed","kind":"table","path":["db","u"],"old-path":["db","t"]}]`)
}

func TestDiffOfAViewAndANamespace(t *testing.T) {
	a := start(t)
	version := func(schemaID int, sql string) string {
		return fmt.Sprintf(`"view-version":{"version-id":1,"timestamp-ms":%d,"schema-id":%d,"summary":{},"default-namespace":["db"],`+
			`"representations":[{"type":"sql","dialect":"spark","sql":%q}]}`, time.Now().UnixMilli(), schemaID, sql)
	}
	a.post("/v1/namespaces/db/views", `{"name":"v",`+oneColumn+`,`+version(0, "SELECT 1")+`}`).want(200)
	a.post("/v1/namespaces/db/views/v", `{"updates":[{"action":"add-schema",`+strings.Replace(oneColumn, "long", "string", 1)+`},`+
		`{"action":"add-view-version",`+version(-1, "SELECT 'a'")+`},{"action":"set-current-view-version","view-version-id":-1}]}`).want(200)
	same(t, a.lastChange(), []string{"changed view", "column-type id: long -> string", "sql spark: SELECT 1 -> SELECT 'a'"})

	a.post("/v1/namespaces/db/properties", `{"updates":{"owner":"ana"}}`).want(200)
	same(t, a.lastChange(), []string{"changed namespace", "property owner: <nil> -> ana"})
}

func TestDiffFallsBackOnSummaries(t *testing.T) {
	a := start(t)
	a.createTables("t")
	old := a.commit("t", a.snapshot(1, `,"total-records":"10"`)).member("metadata-location")
	now := a.commit("t", a.snapshot(2, `,"total-records":"25"`), schema(`{"id":1,"name":"key","type":"long","required":true}`)).member("metadata-location")
	if err := os.Remove(strings.TrimPrefix(old, "file://")); err != nil {
		t.Fatal(err)
	}
	same(t, a.lastChange(), []string{
		"changed table The metadata file is missing: " + old,
		"schema-id: 0 -> 1", "snapshot: 1 -> 2", "rows: 10 -> 25", "snapshot-count: 1 -> 2", "metadata-location: " + old + " -> " + now,
	})
}

func TestDiffReadsNoUncheckedPointer(t *testing.T) {
	a := start(t)
	a.post("configure", `{"unchecked-pointers":true}`).want(204)
	a.post("/api/v2/trees/main@"+a.head("main")+"/history/commit", `{"commitMeta":{"message":"m"},"operations":[{"type":"PUT","key":{"elements":["db","t"]},`+
		`"content":{"type":"ICEBERG_TABLE","metadataLocation":"made-up","snapshotId":1,"schemaId":2,"specId":3,"sortOrderId":4}}]}`).want(200)
	lines := a.lastChange()
	same(t, []string{lines[0], lines[len(lines)-1]}, []string{
		"added table Tarn has not checked the metadata file, and does not read it: made-up", "metadata-location: <nil> -> made-up",
	})
}

func TestDiffNamesAnEntryOfAnotherKind(t *testing.T) {
	a := start(t)
	a.post("/api/v2/trees/main@"+a.head("main")+"/history/commit",
		`{"commitMeta":{"message":"m"},"operations":[{"type":"PUT","key":{"elements":["db","f"]},"content":{"type":"UDF","sqlText":"1","dialect":"d"}}]}`).want(200)
	same(t, a.lastChange(), []string{"added function Tarn does not look inside a function"})
}
