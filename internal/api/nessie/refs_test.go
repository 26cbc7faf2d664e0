package nessie_test

import (
	"fmt"
	"testing"
)

func TestRefsAreMadeMovedAndDeleted(t *testing.T) {
	a := start(t)
	first := a.commit("main", namespace("a"))
	a.post("trees?name=dev&type=branch", `{"type":"BRANCH","name":"main","hash":"`+first+`"}`).is(`{"reference":{"type":"BRANCH","name":"dev","hash":%q}}`, first)
	a.newRef("TAG", "dev", first).fails(409, "REFERENCE_ALREADY_EXISTS", "dev")
	a.newRef("TAG", "HEAD", first).bad("reserved")
	a.newRef("", "x", first).bad("needs a type")
	a.newRef("LEAF", "x", first).bad("either 'branch' or 'tag'")
	a.post("trees?name=x&type=tag", `{"type":"BRANCH","name":"main"}`).bad("Target hash must be provided")
	a.post("trees?name=x&type=tag", `{"type":"BRANCH","name":"nope","hash":"`+first+`"}`).fails(404, "REFERENCE_NOT_FOUND", "'nope'")

	second := a.commit("dev", namespace("b"))
	back := fmt.Sprintf(`{"type":"BRANCH","name":"dev","hash":"%s~2"}`, second)
	for _, method := range []string{"PUT", "DELETE"} {
		a.do(method, "trees/dev@"+first, back).fails(409, "REFERENCE_CONFLICT", "is not at expected hash").conflicts("UNEXPECTED_HASH", "-")
		a.do(method, "trees/dev", back).bad("Expected hash must be provided")
		a.do(method, "trees/dev@"+second+"?type=TAG", back).bad("does not match")
		a.do(method, "trees/@"+second, back).bad("must be a branch or a tag")
	}
	a.do("PUT", "trees/dev@"+second, back).has("reference.hash", empty)
	a.do("DELETE", "trees/dev@"+empty, "").is(`{"reference":{"type":"BRANCH","name":"dev","hash":%q}}`, empty)
	a.get("trees/dev").fails(404, "REFERENCE_NOT_FOUND", "Named reference 'dev' not found")
	a.do("DELETE", "trees/main@"+first, "").bad("default branch")
}

func TestRefPaths(t *testing.T) {
	a := start(t)
	first := a.commit("main", namespace("a@b"))
	for _, name := range []string{"x/y", "x/diff/y", "x/entries"} {
		a.newRef("BRANCH", name, first).ok()
		a.get("trees/"+name+"@/entries").has("effectiveReference.name", name)
	}
	second := a.commit("x/y", namespace("c"))
	made := a.get("trees/main/history").at("logEntries.0.commitMeta.commitTime")
	for path, want := range map[string]string{
		"-": "main " + first, "x%2Fy": "x/y " + second, "x/y%40": "x/y " + second, "x/y@" + first[:8]: "x/y " + first,
		"x/y@~1": "x/y " + first, "x%2Fy%5E1~1": "x/y " + empty, "x/y@*" + made: "x/y " + first, "main*0": "main " + empty,
		"@" + second: "- " + second, "DETACHED@" + second + "~1": "- " + first, "main@" + second: "main " + second,
	} {
		r := a.get("trees/" + path + "/entries").ok()
		same(t, r.at("effectiveReference.name")+" "+r.at("effectiveReference.hash"), want)
	}
	a.content("main", "a@b").ok()
	a.content("x/y@", "a@b").ok()
	a.get("trees/x/y@~1/diff/x/y@").has("diffs.*.key.elements", "c")
	a.get("trees/main/diff/x/y@").has("diffs.*.key.elements", "c")
	a.get("trees/main~2/entries").fails(404, "REFERENCE_NOT_FOUND", "out of the history")
	a.get("trees/main@" + first).bad("Hashes are not allowed")
	a.get("trees/@~1/entries").bad("must contain a starting commit ID")
	a.get("trees/a..b/entries").bad("Reference name must")
	a.get("trees/main@xyz/entries").bad("hexadecimal")
}

func TestRefListing(t *testing.T) {
	a := start(t)
	a.get("trees/main?fetch=ALL").has("reference.metadata", "-")
	first := a.commit("main", namespace("a"))
	a.newRef("BRANCH", "dev", first).ok()
	a.newRef("TAG", "v1", first).ok()
	a.commit("main", namespace("b"))
	second, third := a.commit("dev", namespace("c")), a.commit("dev", namespace("d"))
	same(t, a.pages("trees?max-records=2", "references.*.name"), "dev main|v1")
	a.get("trees?fetch=ALL").has("references.*.type", "BRANCH BRANCH TAG").has("references.*.metadata.numTotalCommits", "3 2 1").
		has("references.*.metadata.numCommitsAhead", "2 - -").has("references.*.metadata.numCommitsBehind", "1 - -").
		has("references.0.metadata.commonAncestorHash", first).has("references.0.metadata.commitMetaOfHEAD.hash", third)

	a.get("trees/dev/recent-changes").has("current.commitHash", third).has("previous.*.commitHash", second+" "+first).has("commitLogConsistency", "NOT_CHECKED")
	a.get("trees/main/recent-changes?scan-commits=5").has("previous.*.commitHash", first+" "+empty).has("commitLogConsistency", "COMMIT_CONSISTENT")
	a.get("trees/v1/recent-changes").has("current.commitHash", first).has("previous", "")
}
