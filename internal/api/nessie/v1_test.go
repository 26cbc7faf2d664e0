package nessie_test

import "testing"

const v1 = "/api/v1/"

func TestVersion1(t *testing.T) {
	a := startUnchecked(t)
	a.get(v1 + "config").is(`{"defaultBranch":"main","maxSupportedApiVersion":2}`)
	a.get(v1+"trees/tree").is(`{"type":"BRANCH","name":"main","hash":%q}`, empty)
	a.post(v1+"trees/tree?sourceRefName=main", `{"type":"BRANCH","name":"x/y","hash":"`+empty+`"}`).has("name", "x/y")
	first := a.post(v1+"trees/branch/x%2Fy/commit?expectedHash="+empty, commitBody(namespace("a"), namespace("a/b"), put("a/b/t", table("", "1")))).ok().at("hash")
	second := a.commit("x/y", namespace("c"))

	a.get(v1 + "trees/tree/x%2Fy/entries?namespaceDepth=1").is(`{"hasMore":false,"token":null,"entries":[
		{"type":"NAMESPACE","name":{"elements":["a"]}},{"type":"NAMESPACE","name":{"elements":["c"]}}]}`)
	same(t, a.pages(v1+"trees/tree/DETACHED/entries?maxRecords=2&hashOnRef="+first, "entries.*.name.elements"), "a a/b|a/b/t")
	a.get(v1+"trees/tree/x%2Fy/log?endHash="+first).has("logEntries.*.commitMeta.hash", first)
	a.get(v1+"trees/tree/x%2Fy/log?startHash="+second).has("logEntries.*.commitMeta.hash", second)
	a.get(v1+"contents/a.b.t?ref=x/y").is("%s", table(a.id("x%2Fy", "a.b.t"), "1"))
	a.get(v1+"contents/a.b.t").fails(404, "CONTENT_NOT_FOUND", "'main'")
	a.post(v1+"contents?ref=x/y&hashOnRef="+first, `{"requestedKeys":[`+keyJSON("c")+`]}`).is(`{"contents":[]}`)
	a.get(v1+"diffs/*"+first+"...x%2Fy").has("diffs.*.key.elements", "c").has("effectiveToReference", "-")

	a.post(v1+"trees/branch/main/merge?expectedHash="+empty, `{"fromRefName":"x/y","fromHash":"`+first+`","keepIndividualCommits":true}`).bad("keepIndividualCommits")
	a.post(v1+"trees/branch/main/merge?expectedHash="+empty, `{"fromRefName":"x/y","fromHash":"`+first+`"}`).
		has("wasApplied", "true").has("sourceCommits", "").has("details.*.conflictType", "NONE NONE NONE")
	a.post(v1+"trees/branch/main/transplant?message=picked&expectedHash="+empty, `{"fromRefName":"x/y","hashesToTransplant":["`+second+`"]}`).ok()
	a.get(v1+"trees/tree/main/log").has("logEntries.0.commitMeta.message", "picked").has("logEntries.*.additionalParents", "- "+first)

	a.do("PUT", v1+"trees/branch/x%2Fy?expectedHash="+second, `{"type":"BRANCH","name":"main","hash":"`+first+`"}`).ok()
	a.do("DELETE", v1+"trees/tag/x%2Fy?expectedHash="+first, "").bad("does not match")
	a.do("DELETE", v1+"trees/branch/x%2Fy?expectedHash="+second, "").conflicts("UNEXPECTED_HASH", "-")
	a.do("DELETE", v1+"trees/branch/x%2Fy?expectedHash="+first, "").ok()
	a.get(v1+"trees").has("references.*.name", "main")
}

func TestVersion1Namespaces(t *testing.T) {
	a := start(t)
	const path = v1 + "namespaces/namespace/main/"
	made := a.do("PUT", path+"a", `{"type":"NAMESPACE","elements":["a"],"properties":{"k":"1","old":"1"}}`)
	made.is(`{"type":"NAMESPACE","id":%q,"elements":["a"],"properties":{"k":"1","old":"1"}}`, a.id("main", "a"))
	a.do("PUT", path+"a", `{}`).fails(409, "NAMESPACE_ALREADY_EXISTS", "a").has("errorDetails.contentKey.elements", "a")
	a.do("PUT", path+"a.b%1Dc", `{}`).ok()
	a.do("PUT", path+"z", `{}`).ok()
	a.post(path+"a", `{"propertyUpdates":{"k":"2"},"propertyRemovals":["old"]}`).ok()
	a.get(path+"a").has("properties", `{"k":"2"}`)
	a.get(v1+"namespaces/main?name=a").has("namespaces.*.elements", "a a/b.c")
	a.do("DELETE", path+"a", "").fails(409, "NAMESPACE_NOT_EMPTY", "a")
	a.do("DELETE", path+"z", "").ok()
	a.get(path+"z").fails(404, "NAMESPACE_NOT_FOUND", "z")
	a.newRef("TAG", "v1", empty).ok()
	a.do("PUT", v1+"namespaces/namespace/v1/a", `{}`).bad("read-only")
}
