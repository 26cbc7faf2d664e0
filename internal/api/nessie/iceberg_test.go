package nessie_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const restT = "/v1/namespaces/db/tables/t"

func (a *api) restSet(value string) *reply {
	return a.post(restT, `{"requirements":[],"updates":[{"action":"set-properties","updates":{"k":"`+value+`"}}]}`).ok()
}

func (a *api) restAppend() *reply {
	return a.post(restT, fmt.Sprintf(`{"requirements":[],"updates":[{"action":"add-snapshot","snapshot":{"snapshot-id":77,"sequence-number":1,
		"timestamp-ms":%d,"manifest-list":"%s/list.avro","summary":{"operation":"append"}}},
		{"action":"set-snapshot-ref","ref-name":"main","type":"branch","snapshot-id":77}]}`, time.Now().UnixMilli(), a.Warehouse)).ok()
}

func TestOneTableThroughBothProtocols(t *testing.T) {
	a := start(t)
	a.restTable()
	id, loaded := a.id("main", "db.t"), a.restSet("rest")
	file := a.nextFile(loaded, `"k":"rest"`, `"k":"nessie"`)
	a.commit("main", put("db/t", table(id, file)+`,"documentation":{"mimeType":"text/plain","text":"kept"}`))
	a.get(restT).has("metadata-location", file).has("metadata.properties.k", "nessie")

	appended := a.restAppend()
	a.post("/v1/tables/rename", `{"source":{"namespace":["db"],"name":"t"},"destination":{"namespace":["db"],"name":"u"}}`).ok()
	found := a.content("main", "db.u?with-doc=true").has("content.id", id).has("content.snapshotId", "77").
		has("content.metadataLocation", appended.at("metadata-location")).has("documentation.text", "kept")
	a.commit("main", del("db/u"), put("db/t", found.at("content")))
	a.get(restT).has("metadata.current-snapshot-id", "77")
	a.get("trees/main/history").has("logEntries.1.commitMeta.message", "Rename table db.t to db.u").has("logEntries.1.commitMeta.authors", "anonymous")

	a.commit("main", del("db/t"), put("top", found.at("content")), put("db/f", `{"type":"UDF"}`), put("db/d", `{"type":"DELTA_LAKE_TABLE"}`))
	a.get("/v1/namespaces/db/tables").has("identifiers", "")
	a.get("/v1/namespaces").has("namespaces.*", "db")
	a.get("/v1/namespaces/db/tables/f").has("error.code", "404")
	a.post("/v1/namespaces/db/tables", `{"name":"f","schema":`+schema+`}`).has("error.code", "409")
	a.do("DELETE", "/v1/namespaces/db", "").has("error.code", "409")
}

func TestOneViewThroughBothProtocols(t *testing.T) {
	a := start(t)
	a.commit("main", namespace("db"))
	version := func(sql string) string {
		return `{"version-id":1,"schema-id":0,"timestamp-ms":1,"summary":{},"default-namespace":[],"representations":[{"type":"sql","sql":"` + sql + `","dialect":"spark"}]}`
	}
	made := a.post("/v1/namespaces/db/views", `{"name":"v","schema":`+schema+`,"view-version":`+version("select 1")+`,"properties":{}}`).ok()
	id, file := a.id("main", "db.v"), a.nextFile(made)
	view := func(version int) string {
		return put("db/v", fmt.Sprintf(`{"type":"ICEBERG_VIEW","id":%q,"metadataLocation":%q,"versionId":%d,"schemaId":0,"sqlText":"select 1"}`, id, file, version))
	}
	a.commitAt("main", a.head("main"), view(2)).bad("has version 1 and schema 0")
	a.commit("main", view(1))
	a.get("/v1/namespaces/db/views/v").has("metadata-location", file)
	a.post("/v1/namespaces/db/views/v", `{"updates":[{"action":"add-view-version","view-version":`+version("select 2")+`},
		{"action":"set-current-view-version","view-version-id":-1}]}`).ok()
	a.content("main", "db.v").has("content.id", id).has("content.versionId", "2").has("content.schemaId", "0").has("content.sqlText", "-")
}

func TestPointersAreChecked(t *testing.T) {
	a := start(t)
	made := a.restTable()
	id, good := a.id("main", "db.t"), a.nextFile(made)
	outside := filepath.Join(t.TempDir(), "x.metadata.json")
	must(t, os.WriteFile(outside, []byte(made.at("metadata")), 0o600))
	withID := func(old, now string) string { return strings.Replace(table(id, good), old, now, 1) }
	faulty := []string{
		table(id, "file://"+outside),
		table(id, good+".missing.metadata.json"),
		table(id, a.nextFile(made, `"schemas"`, `"nothing"`)),
		table(id, a.nextFile(made, made.at("metadata.location"), "file://"+filepath.Dir(outside))),
		withID(`"snapshotId":-1`, `"snapshotId":5`), withID(`"schemaId":0`, `"schemaId":1`),
		withID(`"specId":0`, `"specId":1`), withID(`"sortOrderId":0`, `"sortOrderId":1`),
	}
	head := a.head("main")
	for _, content := range faulty {
		a.commitAt("main", head, namespace("other"), put("db/t", content)).bad("fails Tarn's checks")
	}
	same(t, a.head("main"), head)

	a.post("/tarn/v1/catalogs/lake/configure", `{"unchecked-pointers":true}`).ok()
	for _, content := range faulty {
		a.commit("main", put("db/t", content))
		same(t, a.content("main", "db.t").at("content"), follow(parse(t, []byte(content)), nil))
		a.get(restT).has("error.code", "400")
	}
	a.commit("main", put("db/t", table(id, good)))
	a.get(restT).has("metadata-location", good)

	a.commit("main", put("db/t", faulty[len(faulty)-1]))
	a.do("DELETE", restT+"?purgeRequested=true", "").ok()
	_, err := os.Stat(strings.TrimPrefix(good, "file://"))
	must(t, err)
}

func TestPointersObeyTheCleanupMode(t *testing.T) {
	a := startUnchecked(t) // That is no way around the mode.
	made := a.restTable()
	id := a.id("main", "db.t")
	a.restAppend()
	old := a.head("main")
	head := a.commit("main", put("db/t", table(id, a.nextFile(made))))
	a.newRef("BRANCH", "dev", old).bad("below the catalog's horizon")
	a.newRef("BRANCH", "dev", head).ok()

	a.restAppend()
	a.commitAt("main", a.head("main"), put("db/t", table(id, a.nextFile(made)))).bad("tarn gc")
}

// On a 4xx Iceberg deletes the file that it sent.
func TestResentCommitIsNotRefused(t *testing.T) {
	a := start(t)
	made := a.restTable()
	base, id := a.head("main"), a.id("main", "db.t")
	ops := []string{put("db/t", table(id, a.nextFile(made))), put("db/new", table("", a.nextFile(made)))}
	first := string(a.commitAt("main", base, ops...).ok().text)
	a.commitAt("main", base, ops...).is("%s", first)

	a.restSet("later")
	head := a.commit("main", del("db/t"), del("db/new"))
	a.commitAt("main", base, ops...).is("%s", first)
	a.commitAt("main", base, ops[0], namespace("more")).fails(500, "UNKNOWN", "Keep that file")
	a.commitAt("main", base, put("db/t", table(id, a.nextFile(made)))).conflicts("KEY_DOES_NOT_EXIST", "db/t")
	same(t, a.head("main"), head)

	// The key is as free as it was, but its namespace has gone and the file lives on under another name.
	create := put("db/again", table("", a.nextFile(made)))
	first = string(a.commitAt("main", head, create).ok().text)
	a.commit("main", del("db/again"), del("db"), put("moved", a.content("main", "db.again").at("content")))
	a.commitAt("main", head, create).is("%s", first)
}

func TestNamesBeyondNessiesLimitsAreLeftOut(t *testing.T) {
	a := start(t)
	a.newRef("BRANCH", "dev", empty).ok()
	// Java counts each of these as two characters.
	outer, fits, over := strings.Repeat("😀", 125), strings.Repeat("x", 250), strings.Repeat("x", 251)
	for _, levels := range []string{outer, outer + `","` + fits, outer + `","` + over} {
		a.post("/v1/namespaces", `{"namespace":["`+levels+`"]}`).ok()
	}
	shown := outer + " " + outer + "/" + fits
	same(t, a.keys("main"), shown)
	a.get("trees/dev/diff/main").has("diffs.*.key.elements", shown)
	a.get("trees/main/history?fetch=ALL").has("logEntries.0.operations", "-").has("logEntries.1.operations.*.type", "PUT")
	a.merge("dev", "main", "").has("wasApplied", "true").has("details.*.key.elements", shown)
}
