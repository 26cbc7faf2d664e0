package nessie_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestCommitIsJudgedKeyByKey(t *testing.T) {
	a := startUnchecked(t)
	base := a.commit("main", namespace("db"), put("db/same", table("", "1")), put("db/changed", table("", "1")), put("db/back", table("", "1")),
		put("db/gone", table("", "1")), put("db/replaced", table("", "1")), put("db/retyped", table("", "1")))
	update := func(name, location string) string {
		return put("db/"+name, table(a.id("@"+base, "db."+name), location))
	}
	a.commit("main", update("changed", "2"), update("back", "2"), del("db/gone"), put("db/new", table("", "1")),
		del("db/replaced"), put("db/replaced", table("", "1")), del("db/retyped"), namespace("db/retyped"))
	head := a.commit("main", update("back", "1"))

	for name, conflict := range map[string]string{
		"changed": "VALUE_DIFFERS", "gone": "KEY_DOES_NOT_EXIST", "replaced": "CONTENT_ID_DIFFERS", "retyped": "PAYLOAD_DIFFERS",
	} {
		for _, op := range []string{update(name, "3"), del("db/" + name), unchanged("db/" + name)} {
			a.commitAt("main", base, update("same", "3"), op).conflicts(conflict, "db/"+name)
		}
	}
	a.commitAt("main", base, put("db/new", table("", "3")), unchanged("db/changed"), del("db/never")).
		conflicts("KEY_EXISTS VALUE_DIFFERS KEY_DOES_NOT_EXIST", "db/new db/changed db/never")
	same(t, a.head("main"), head)

	a.commitAt("main", base, update("same", "3"), update("back", "3"), unchanged("db/never")).ok().has("addedContents", "")
	a.content("main", "db.back").has("content.metadataLocation", "3")
	a.content("main", "db.changed").has("content.metadataLocation", "2")
}

func TestContentIDs(t *testing.T) {
	a := startUnchecked(t)
	added := a.commitAt("main", empty, put("t", table("", "1")), put("u", table("", "1"))).ok().has("addedContents.*.key.elements", "t u")
	head, id := added.at("targetBranch.hash"), added.at("addedContents.0.contentId")
	same(t, a.id("main", "t"), id)
	for _, c := range []struct {
		want string
		ops  []string
	}{
		{"has no content ID", []string{put("t", table("", "2"))}},
		{"already exists with content ID", []string{put("u", table(id, "2"))}},
		{"already exists with content ID", []string{del("t"), put("u", table(id, "2"))}},
		{"must not have a content ID", []string{put("copy", table(id, "1"))}},
		{"must not have a content ID", []string{del("t"), put("a", table(id, "1")), put("b", table(id, "1"))}},
		{"cannot become a function", []string{put("t", `{"type":"UDF","id":"`+id+`"}`)}},
		{"Duplicate key", []string{put("a", table("", "1")), put("a", table("", "2"))}},
		{"Duplicate key", []string{put("t", table(id, "2")), del("t")}},
		{"Duplicate key", []string{del("t"), put("t", table(id, "2"))}},
		{"Duplicate key", []string{del("t"), put("t", table("", "2")), put("t", table("", "3"))}},
		{"Duplicate key", []string{unchanged("t"), del("t")}},
	} {
		a.commitAt("main", head, c.ops...).bad(c.want)
	}
	same(t, a.head("main"), head)

	a.commitAt("main", head, put("renamed", table(id, "1")), del("t")).ok().has("addedContents", "")
	same(t, a.id("main", "renamed"), id)
	a.commitAt("main", head, put("twin", table(id, "1")), del("t")).conflicts("KEY_DOES_NOT_EXIST", "t")
	a.commit("main", del("renamed"), put("renamed", table("", "1")))
	if a.id("main", "renamed") == id {
		t.Error("a replacement kept the id")
	}
	same(t, a.keys("main"), "renamed u")
}

func TestNamespacesExistOrAreEmptied(t *testing.T) {
	a := startUnchecked(t)
	head := a.commit("main", put("a/b/t", table("", "1")), namespace("a/b"), namespace("a"), put("top", table("", "1")))
	a.commitAt("main", head, put("x/y/t", table("", "1")), put("x/u", table("", "1"))).conflicts("NAMESPACE_ABSENT NAMESPACE_ABSENT", "x/y x")
	a.commitAt("main", head, put("x/y/t", table("", "1")), namespace("x/y")).conflicts("NAMESPACE_ABSENT", "x")
	a.commitAt("main", head, put("top/t", table("", "1"))).conflicts("NOT_A_NAMESPACE", "top")
	a.commitAt("main", head, put("n", table("", "1")), namespace("n/m")).conflicts("NOT_A_NAMESPACE", "n")
	a.commitAt("main", head, del("a/b")).conflicts("NAMESPACE_NOT_EMPTY", "a/b")
	a.commitAt("main", head, del("a/b"), put("a/b", table("", "1"))).conflicts("NAMESPACE_NOT_EMPTY", "a/b")
	a.commitAt("main", head, del("a"), del("a/b/t")).conflicts("NAMESPACE_NOT_EMPTY", "a")
	a.commitAt("main", head, del("a/b"), del("a/b/t"), put("a/b/u", table("", "1"))).conflicts("NAMESPACE_ABSENT", "a/b")

	id := a.id("main", "a.b")
	a.commit("main", del("a/b"), del("a/b/t"), put("c", `{"type":"NAMESPACE","id":"`+id+`"}`), put("c/t", table(a.id("main", "a.b.t"), "1")))
	same(t, a.keys("main"), "a c c/t top")
	a.content("main", "c").has("content.id", id).has("content.elements", "c")
}

func TestCommitNeedsABranchAndACommitOfIt(t *testing.T) {
	a := start(t)
	first := a.commit("main", namespace("a"))
	a.newRef("BRANCH", "dev", first).ok()
	a.newRef("TAG", "v1", first).ok()
	onDev := a.commit("dev", namespace("b"))
	op := namespace("c")
	a.commitAt("nope", first, op).fails(404, "REFERENCE_NOT_FOUND", "Named reference 'nope' not found")
	a.commitAt("main", "cafebabe", op).fails(404, "REFERENCE_NOT_FOUND", "Commit 'cafebabe' not found")
	a.commitAt("main", onDev, op).fails(404, "REFERENCE_NOT_FOUND", "in reference 'main'")
	a.commitAt("v1", first, op).bad("a tag is read-only")
	a.commitAt("", first, op).bad("A commit is read-only")
	a.commitAt("main", "", op).bad("Expected hash must be provided")
	a.commitAt("main", "~1", op).bad("must contain a starting commit ID")
	a.commitAt("main", onDev+"~1", op).ok()

	before := a.head("main")
	same(t, a.commit("main", unchanged("a")), a.head("main"))
	a.get("trees/main/history?fetch=ALL").has("logEntries.0.parentCommitHash", before).has("logEntries.0.operations", "-")
	same(t, a.keys("main"), "a c")
}

func TestEveryTypeOfContentComesBackAsSent(t *testing.T) {
	a := startUnchecked(t)
	a.commit("main", namespace("db"))
	for name, members := range map[string]string{
		"table": `"type":"ICEBERG_TABLE","metadataLocation":"s3://b/1","snapshotId":9223372036854775807,"schemaId":2,"specId":3,"sortOrderId":4`,
		"view":  `"type":"ICEBERG_VIEW","metadataLocation":"v","versionId":5,"schemaId":6,"sqlText":"select 1","dialect":"spark"`,
		"udf":   `"type":"UDF","metadataLocation":"u","versionId":"v1","signatureId":"s1"`,
		"delta": `"type":"DELTA_LAKE_TABLE","metadataLocationHistory":["a"],"checkpointLocationHistory":[],"lastCheckpoint":null`,
		"ns":    `"type":"NAMESPACE","elements":["db","ns"],"properties":{"k":"v"}`,
	} {
		documented := func(id, text string) string {
			return put("db/"+name, fmt.Sprintf(`{%s,"id":%q},"documentation":{"mimeType":"text/plain","text":%q}`, members, id, text))
		}
		first := a.commit("main", documented("", "one"))
		id := a.id("main", "db."+name)
		head := a.commit("main", put("db/"+name, fmt.Sprintf(`{%s,"id":%q}`, members, id)))
		a.content("main", "db."+name+"?with-doc=true").is(`{"content":{%s,"id":%q},"documentation":{"mimeType":"text/plain","text":"one"},
			"effectiveReference":{"type":"BRANCH","name":"main","hash":%q}}`, members, id, head)
		a.content("main", "db."+name).has("documentation", "-")
		a.commit("main", documented(id, ""))
		a.content("main", "db."+name+"?with-doc=true").ok().has("documentation", "-")
		a.commitAt("main", first, documented(id, "two")).conflicts("DOCUMENTATION_DIFFERS", "db/"+name)
	}
}

func TestCommitMetadataIsKeptWhole(t *testing.T) {
	a := start(t)
	hash := a.post("trees/main@"+empty+"/history/commit", `{"operations":[`+namespace("a")+`],"commitMeta":{"message":"one\ntwo","authors":["ann","bo"],
		"allSignedOffBy":["cy"],"authorTime":"2020-01-02T04:04:05.123456789+01:00","allProperties":{"k":["1","2"]},"hash":null}}`,
		"Nessie-Commit-Authors", "di, ed", "Nessie-Commit-Property-Job", "7").ok().at("targetBranch.hash")
	log := a.get("trees/main/history")
	times := fmt.Sprintf(`"commitTime":%q,"authorTime":"2020-01-02T03:04:05.123456789Z"`, log.at("logEntries.0.commitMeta.commitTime"))
	log.is(`{"hasMore":false,"token":null,"logEntries":[{"parentCommitHash":%q,"commitMeta":{"hash":%q,"committer":"","message":"one\ntwo",%s,
		"authors":["ann","bo","di","ed"],"allSignedOffBy":["cy"],"allProperties":{"k":["1","2"],"job":["7"]},"parentCommitHashes":[%[1]q]}}]}`, empty, hash, times)
	a.get("/api/v1/trees/tree/main/log").is(`{"hasMore":false,"token":null,"logEntries":[{"parentCommitHash":%q,"commitMeta":{"hash":%q,
		"committer":"","message":"one\ntwo",%s,"author":"ann","signedOffBy":"cy","properties":{"k":"1","job":"7"}}}]}`, empty, hash, times)
}

func TestMalformedCommits(t *testing.T) {
	a := startUnchecked(t)
	withMeta := func(meta string) string { return `{"commitMeta":` + meta + `,"operations":[` + namespace("a") + `]}` }
	for body, want := range map[string]string{
		``:                                       "JSON object",
		`{"commitMeta":`:                         "Malformed JSON",
		withMeta(`null`):                         "commitMeta",
		withMeta(`{"committer":"x"}`):            "set by the server",
		withMeta(`{"parentCommitHashes":["x"]}`): "set by the server",
		withMeta(`{"authorTime":"noon"}`):        "authorTime",
		withMeta(`{"message":"\u0000"}`):         "without NUL",
		withMeta(`{"message":"` + strings.Repeat("x", 1<<20) + `"}`): "at most",
		commitBody():       "from 1 to",
		commitBody(`null`): "a key is missing",
		commitBody(`{"type":"MOVE","key":{"elements":["a"]}}`):                               "PUT, DELETE or UNCHANGED",
		commitBody(`{"type":"DELETE","key":{"elements":[]}}`):                                "from 1 to 20 elements",
		commitBody(del("a//b")):                                                              "not empty",
		commitBody(del("a\x1fb")):                                                            "control characters",
		commitBody(del(strings.Repeat("a/", 20) + "a")):                                      "from 1 to 20 elements",
		commitBody(del(strings.Repeat("a", 501))):                                            "at most 500 characters",
		commitBody(namespace("..")):                                                          "Invalid key",
		commitBody(put("a", `null`)):                                                         "has no content",
		commitBody(put("a", `{"type":"HIVE_TABLE"}`)):                                        "Unknown content type",
		commitBody(put("a", table("", ""))):                                                  "needs a metadata location",
		commitBody(put("a", table("", strings.Repeat("x", 1<<20+1)))):                        "at most",
		commitBody(put("a", `{"type":"ICEBERG_TABLE","schemaId":"x"}`)):                      "schemaId",
		commitBody(put("a", `{"type":"NAMESPACE","properties":{"location":"file:///etc"}}`)): "/etc",
	} {
		a.post("trees/main@"+empty+"/history/commit", body).bad(want)
	}
	same(t, a.head("main"), empty)
}
