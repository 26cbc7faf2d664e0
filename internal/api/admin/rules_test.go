package admin_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestARulesRefusalReachesEveryProtocol(t *testing.T) {
	a := start(t)
	a.create("branch", "dev")
	a.createTables("t@dev")
	const rule = `{"name":"frozen","when":"ref == 'main'","refuse":"Closed for the audit"}`
	a.post("add-rule", rule).want(204)
	same(t, a.get("rules").member("rules"), "["+rule+"]")

	head := a.head("main")
	nessie := "/api/v2/trees/main@" + head + "/history/"
	for _, c := range []struct{ path, body, kind string }{
		{"/v1/namespaces", `{"namespace":["n"]}`, `"RuleViolationException"`},
		{"merge", `{"source":"dev"}`, `"RuleViolationException"`},
		{nessie + "commit", `{"commitMeta":{"message":"m"},"operations":[
			{"type":"PUT","key":{"elements":["n"]},"content":{"type":"NAMESPACE","elements":["n"]}}]}`, `"FORBIDDEN"`},
		{nessie + "merge", fmt.Sprintf(`{"fromRefName":"dev","fromHash":%q}`, a.head("dev")), `"FORBIDDEN"`},
		{"/api/metalakes/default/catalogs/lake/schemas", `{"name":"n"}`, `"ForbiddenException"`},
	} {
		r := a.post(c.path, c.body, "Content-Type", "application/json")
		if r.status != 403 || !strings.Contains(r.body, c.kind) || !strings.Contains(r.body, "Rule frozen refuses") || !strings.Contains(r.body, "Closed for the audit") {
			t.Errorf("%s: got %d %s, want 403 %s with the rule's message", c.path, r.status, r.body, c.kind)
		}
	}
	same(t, a.head("main"), head)
	a.post("remove-rule", `{"name":"frozen"}`).want(204)
	a.post("merge", `{"source":"dev"}`).want(200)
}

func TestARulesEditShowsInIcebergsReply(t *testing.T) {
	a := start(t)
	a.post("add-rule", `{"name":"stamp","when":"new.kind == 'table'","set-expr":{"last":"operation"}}`).want(204)
	type table struct {
		Location string `json:"metadata-location"`
		Metadata struct{ Properties map[string]string }
	}
	check := func(r reply, want string) {
		t.Helper()
		same(t, decode[table](r).Metadata.Properties["last"], want)
		same(t, decode[table](r), decode[table](a.get(tables+"/t").want(200)))
	}
	check(a.post(tables, `{"name":"t",`+oneColumn+`}`).want(200), "create")
	check(a.commit("t", set("k", "v")), "update")
}
