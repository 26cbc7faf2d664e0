package nessie_test

import (
	"fmt"
	"testing"
)

// merge takes further members of the body, each with a comma before it.
func (a *api) merge(into, from, more string) *reply {
	return a.post("trees/"+into+"@"+a.head(into)+"/history/merge", fmt.Sprintf(`{"fromRefName":%q,"fromHash":%q%s}`, from, a.head(from), more))
}

func behaviour(path, name, more string) string {
	return fmt.Sprintf(`,"keyMergeModes":[{"key":%s,"mergeBehavior":%q%s}]`, keyJSON(path), name, more)
}

// diverged has changed table t on both main and dev, and added u on dev.
func diverged(t *testing.T) (a *api, id, base string) {
	a = startUnchecked(t)
	base = a.commit("main", put("t", table("", "base")))
	id = a.id("main", "t")
	a.newRef("BRANCH", "dev", base).ok()
	a.commit("main", put("t", table(id, "main")))
	a.commit("dev", put("t", table(id, "dev")), put("u", table("", "dev")))
	return a, id, base
}

func TestMergeConflictAppliesNothing(t *testing.T) {
	a, id, base := diverged(t)
	head := a.head("main")
	a.merge("main", "dev", "").conflicts("VALUE_DIFFERS", "t")
	a.merge("main", "dev", `,"defaultKeyMergeMode":"FORCE"`+behaviour("t", "NORMAL", "")).conflicts("VALUE_DIFFERS", "t")
	a.merge("main", "dev", `,"returnConflictAsResult":true`).is(`{"wasApplied":false,"wasSuccessful":false,"resultantTargetHash":null,
		"commonAncestor":%q,"targetBranch":"main","effectiveTargetHash":%q,"expectedHash":%[2]q,"details":[
		{"key":{"elements":["t"]},"mergeBehavior":"NORMAL",
			"conflict":{"conflictType":"VALUE_DIFFERS","key":{"elements":["t"]},"message":"key 't' was changed on both sides"}},
		{"key":{"elements":["u"]},"mergeBehavior":"NORMAL"}]}`, base, head)
	a.merge("main", "dev", `,"dryRun":true,"defaultKeyMergeMode":"FORCE"`).has("wasSuccessful", "true").has("wasApplied", "false")
	a.merge("main", "dev", `,"isDryRun":true,"defaultKeyMergeMode":"FORCE"`).has("wasSuccessful", "true").has("wasApplied", "false")
	a.merge("main", "dev", `,"isReturnConflictAsResult":true`).has("wasSuccessful", "false")
	a.merge("main", "dev", `,"defaultKeyMergeMode":"DROP"`).has("wasSuccessful", "true").has("wasApplied", "false").has("resultantTargetHash", head)

	stale, resolved := `,"expectedTargetContent":`+table(id, "base"), `,"resolvedContent":`+table(id, "both")
	a.merge("main", "dev", behaviour("t", "FORCE", stale)).conflicts("VALUE_DIFFERS", "t")
	a.merge("main", "dev", behaviour("t", "NORMAL", stale+resolved)).conflicts("VALUE_DIFFERS", "t")
	expected := `,"expectedTargetContent":` + table(id, "main")
	a.merge("main", "dev", behaviour("t", "NORMAL", resolved)).bad("needs the content that is expected")
	a.merge("main", "dev", behaviour("t", "FORCE", expected+resolved)).bad("no other way")
	a.merge("main", "dev", behaviour("t", "NORMAL", expected+`,"resolvedContent":`+table("other", "both"))).bad("with id " + id)
	a.merge("main", "dev", `,"defaultKeyMergeMode":"FORCE"`+behaviour("typo", "DROP", "")).bad("unused")
	a.merge("main", "dev", behaviour("t", "MAYBE", "")).bad("NORMAL, FORCE or DROP")
	a.post("trees/main@"+a.head("dev")+"/history/merge", `{"fromRefName":"dev","fromHash":"`+base+`"}`).fails(404, "REFERENCE_NOT_FOUND", "in reference 'main'")
	a.post("trees/main@"+head+"/history/merge", `{"fromRefName":"dev"}`).bad("Source hash must be provided")
	same(t, a.head("main"), head)
}

func TestMergeBehaviours(t *testing.T) {
	a, id, _ := diverged(t)
	head, source, expected := a.head("main"), a.head("dev"), `,"expectedTargetContent":`+table(id, "main")
	for i, c := range []struct{ more, want string }{
		{`,"defaultKeyMergeMode":"FORCE"`, "dev dev"},
		{behaviour("t", "FORCE", ""), "dev dev"},
		{behaviour("t", "DROP", ""), "main dev"},
		{`,"defaultKeyMergeMode":"DROP"` + behaviour("t", "FORCE", ""), "dev"},
		{behaviour("t", "NORMAL", expected), "dev dev"},
		{behaviour("t", "NORMAL", expected+`,"resolvedContent":`+table(id, "both")), "both dev"},
	} {
		into := fmt.Sprint("try", i)
		a.newRef("BRANCH", into, head).ok()
		merged := a.merge(into, "dev", c.more+`,"commitMeta":{"message":"publish","authors":["ann"]}`).ok()
		merged.has("wasApplied", "true").has("effectiveTargetHash", head).has("resultantTargetHash", a.head(into))
		a.get("trees/"+into+"/entries?content=true").has("entries.*.content.metadataLocation", c.want)
		a.get("trees/"+into+"/history").has("logEntries.0.commitMeta.parentCommitHashes", head+"/"+source).
			has("logEntries.0.commitMeta.message", "publish").has("logEntries.0.commitMeta.authors", "ann")
		a.merge(into, "dev", "").has("wasSuccessful", "true").has("wasApplied", "false")
	}
}

func TestResolvedPointerIsChecked(t *testing.T) {
	a := start(t)
	made := a.restTable()
	id := a.id("main", "db.t")
	a.newRef("BRANCH", "dev", a.head("main")).ok()
	ours, both := table(id, a.nextFile(made)), a.nextFile(made)
	a.commit("main", put("db/t", ours))
	a.commit("dev", put("db/t", table(id, a.nextFile(made))))
	resolve := func(location string) *reply {
		return a.merge("main", "dev", behaviour("db/t", "NORMAL", `,"expectedTargetContent":`+ours+`,"resolvedContent":`+table(id, location)))
	}
	resolve("made-up").bad("fails Tarn's checks")
	resolve(both).ok()
	a.get(restT).has("metadata-location", both)
}

func TestMergeLeavesNoOrphanWhateverIsForced(t *testing.T) {
	a := start(t)
	a.newRef("BRANCH", "dev", a.commit("main", namespace("db"))).ok()
	a.commit("dev", put("db/f", `{"type":"UDF"}`))
	a.commit("main", del("db"))
	a.merge("main", "dev", `,"defaultKeyMergeMode":"FORCE"`).conflicts("NAMESPACE_ABSENT", "db")
	a.merge("dev", "main", `,"defaultKeyMergeMode":"FORCE"`).conflicts("NAMESPACE_NOT_EMPTY", "db")
}

func TestMergeFollowsEveryKindByID(t *testing.T) {
	a := startUnchecked(t)
	udf := func(id, version string) string {
		return fmt.Sprintf(`{"type":"UDF","id":%q,"versionId":%q}`, id, version)
	}
	a.newRef("BRANCH", "dev", a.commit("main", namespace("db"), put("f", udf("", "1")))).ok()
	f, db := a.id("main", "f"), a.id("main", "db")
	a.commit("main", del("f"), put("db/g", udf(f, "1")), put("db", `{"type":"NAMESPACE","id":"`+db+`","properties":{"k":"v"}}`))
	a.commit("dev", put("f", udf(f, "2")), put("top", table("", "1")), put("delta", `{"type":"DELTA_LAKE_TABLE"}`),
		put("db", `{"type":"NAMESPACE","id":"`+db+`"},"documentation":{"mimeType":"text/plain","text":"about"}`))
	a.merge("main", "dev", "").ok()
	same(t, a.keys("main"), "db db/g delta top")
	a.content("main", "db.g").has("content.id", f).has("content.versionId", "2")
	a.content("main", "db?with-doc=true").has("content.properties.k", "v").has("documentation.text", "about")
	a.get("/tarn/v1/catalogs/lake/diff?from=" + empty + "&to=main").ok()
}

func TestTransplant(t *testing.T) {
	a, _, base := diverged(t)
	first, second := a.head("dev"), a.commit("dev", put("w", table("", "dev")))
	transplant := func(more string, hashes ...any) *reply {
		return a.post("trees/main@"+base+"/history/transplant", fmt.Sprintf(`{"fromRefName":"dev","hashesToTransplant":[%q,%q]`, hashes...)+more+"}")
	}
	transplant("", second, first).conflicts("VALUE_DIFFERS", "t")
	transplant("", first, "~1").bad("must contain a starting commit ID")
	same(t, a.keys("main"), "t")
	transplant(behaviour("t", "DROP", ""), second+"~1", second).ok().has("wasApplied", "true").has("details.*.mergeBehavior", "DROP NORMAL NORMAL")
	a.get("trees/main/history?fetch=ALL&max-records=2").has("logEntries.*.operations.*.key.elements", "w u")
}
