package admin_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/tarncatalog/tarn/internal/api/wire"
)

const (
	keyHeader = "Idempotency-Key"
	status    = "/tarn/v1/catalogs/lake"
)

func TestRefs(t *testing.T) {
	a := start(t)
	first := a.head("main")
	same(t, a.create("branch", "etl/a/log").body,
		fmt.Sprintf(`{"name":"etl/a/log","kind":"branch","head":%q,"default":false,"switched-cleanup":"tarn"}`, first))
	same(t, a.create("tag", "v1").member("switched-cleanup"), "")
	a.createTables("t")
	second := a.head("main")

	same(t, []string{a.head("etl/a/log"), a.head("etl%2Fa%2Flog")}, []string{first, first})
	for _, root := range []string{"/tarn/v1/catalogs/~", "/tarn/v1/catalogs/default.lake", "/iceberg/tarn/v1/catalogs/lake"} {
		same(t, a.get(root+"/refs/main").member("default"), "true")
	}
	same(t, a.walk("refs?", "refs", "name", func() {}), []string{"etl/a/log", "main", "v1"})
	same(t, a.walk("refs?kind=tag", "refs", "name", func() {}), []string{"v1"})

	reset := a.post("reset-ref", fmt.Sprintf(`{"name":"v1","to":"main","expected-head":%q,"author":"ana"}`, first[:8])).want(200)
	same(t, []string{reset.member("old-head"), reset.member("head"), a.head("v1")}, []string{first, second, second})
	same(t, a.post("delete-ref", `{"name":"v1"}`).want(200).member("head"), second)
	a.get("refs/v1").refused(404, "NoSuchRef", "v1")
	same(t, a.post("restore-ref", `{"name":"v1"}`).want(200).member("kind"), "tag")

	same(t, a.walk("ref-log?", "events", "number", func() {}), []string{"6", "5", "4", "3", "2", "1"})
	for member, want := range map[string][]string{
		"action":   {"restore", "delete", "reset", "create"},
		"author":   {"anonymous", "anonymous", "ana", "anonymous"},
		"old-head": {"", second, first, ""},
		"head":     {second, "", second, first},
	} {
		same(t, a.walk("ref-log?name=v1", "events", member, func() {}), want)
	}
}

func TestSettings(t *testing.T) {
	a := start(t)
	want := `{"name":"default.lake","type":"relational","location":%q,"enabled":true,"properties":{},"created":"` + a.get(status).member("created") +
		`","default-branch":"main","cleanup":%q,"unchecked-pointers":%t,"storage-access":"off","storage-delete":false}`
	same(t, a.get(status).body, fmt.Sprintf(want, a.Warehouse, "engines", false))
	a.post("configure", `{"cleanup":"tarn"}`).want(204)
	a.post("configure", `{"unchecked-pointers":true}`).want(204)
	same(t, a.get(status).body, fmt.Sprintf(want, a.Warehouse, "tarn", true))
	a.post("configure", `{"cleanup":"engines"}`).want(204)
	a.post("configure", `{"unchecked-pointers":false}`).want(204)
	r := a.get(status)
	same(t, []string{r.member("cleanup"), r.member("unchecked-pointers"), r.member("horizon")}, []string{"engines", "false", a.head("main")})
}

func TestRefusalsChangeNothing(t *testing.T) {
	a := start(t)
	a.createTables("t")
	a.commit("t", a.snapshot(1, ""))
	old := a.head("main")
	a.commit("t", a.snapshot(2, ""), `{"action":"remove-snapshots","snapshot-ids":[1]}`)
	same(t, a.get(status).member("horizon"), a.head("main"))
	a.create("tag", "v1")
	a.create("branch", "dev")
	a.createTables("u@dev")
	state := func() string { return a.get("refs").body + a.get("ref-log").body + a.get(status).body }
	before := state()

	for _, c := range []struct {
		path, body   string
		status       int
		typ, message string
	}{
		{"create-ref", `{"kind":"branch","name":"x","from":"nope"}`, 404, "NoSuchRef", "nope"},
		{"create-ref", `{"kind":"branch","name":"v1"}`, 409, "RefAlreadyExists", "v1"},
		{"create-ref", `{"kind":"branch","name":"x","from":"` + old + `"}`, 410, "BelowHorizon", old},
		{"create-ref", `{"kind":"table","name":"x"}`, 400, "BadRequest", "branch or tag"},
		{"create-ref", `{"name":"x"}`, 400, "BadRequest", `"kind" is missing`},
		{"create-ref", `{"kind":"tag"}`, 400, "BadRequest", `"name" is missing`},
		{"create-ref", `{"kind":"tag","name":"a b"}`, 400, "IllegalArgument", "a b"},
		{"create-ref", `{"kind":"tag","name":"x","author":"a\u0000"}`, 400, "IllegalArgument", "NUL"},
		{"create-ref", `{"kind":"tag","name":7}`, 400, "BadRequest", "/name must be a string"},
		{"create-ref", `[]`, 400, "BadRequest", "JSON object"},
		{"create-ref", `{"kind":"tag","name":"x"}` + strings.Repeat(" ", wire.MaxBodyBytes), 413, "BadRequest", "32 MiB"},
		{"reset-ref", `{"name":"dev"}`, 400, "BadRequest", `"to" is missing`},
		{"reset-ref", `{"name":"dev","to":"main","expected-head":"` + old + `"}`, 409, "StaleHead", old},
		{"reset-ref", `{"name":"dev","to":"main","expected-head":""}`, 400, "BadRequest", "is empty"},
		{"reset-ref", `{"name":"dev","to":"main","expected":"x"}`, 400, "BadRequest", "/expected is not a member"},
		{"delete-ref", `{"name":"dev","kind":"tag"}`, 400, "IllegalArgument", "not a tag"},
		{"delete-ref", `{"name":"main"}`, 400, "IllegalArgument", "default branch"},
		{"restore-ref", `{"name":"never"}`, 404, "NoSuchRef", "never"},
		{"configure", `{"cleanup":"engines"}`, 409, "CommitFailed", "Delete every ref"},
		{"configure", `{"cleanup":"nobody"}`, 400, "IllegalArgument", "nobody"},
		{"configure", `{"cleanup":"tarn","unchecked-pointers":true}`, 400, "BadRequest", "either"},
		{"merge", `{"source":"dev","into":"v1"}`, 400, "ReadOnlyRef", "v1"},
		{"merge", `{"source":"dev","into":"nope"}`, 404, "NoSuchRef", "nope"},
		{"merge", `{"source":"dev","into":""}`, 400, "BadRequest", "is empty"},
		{"merge", `{"source":"dev","expected-head":"` + old + `"}`, 409, "StaleHead", old},
		{"merge", `{"source":"dev","dryRun":true}`, 400, "BadRequest", "/dryRun"},
		{"merge?dry-run=true", `{"source":"dev"}`, 400, "BadRequest", "no query"},
		{"merge", `{"source":"dev","default-side":"ignore"}`, 400, "BadRequest", "ours or theirs"},
		{"merge", `{"source":"dev","ours":[[]]}`, 400, "IllegalArgument", "Invalid name"},
		{"merge", `{"source":"dev","ours":[["db","u"]],"theirs":[["db","u"]]}`, 400, "IllegalArgument", "Both sides"},
		{"merge", `{}`, 400, "BadRequest", `"source" is missing`},
		{"cherry-pick", `{"commits":[]}`, 400, "IllegalArgument", "from 1 to"},
		{"cherry-pick", `{"commits":["dev","dev"],"message":"m"}`, 400, "BadRequest", "only one commit"},
		{"revert", `{"commit":"main"}`, 410, "BelowHorizon", old},
		{"/tarn/v1/catalogs/nope/merge", `{"source":"dev"}`, 404, "NoSuchWarehouse", "nope"},
		{"log", `{}`, 405, "MethodNotAllowed", "GET"},
		{"squash", `{}`, 404, "NotFound", "No such route"},
	} {
		a.post(c.path, c.body).refused(c.status, c.typ, c.message)
	}
	for _, list := range []string{"refs", "ref-log", "log", "diff"} {
		a.get(list+"?pageToken=abc").refused(400, "BadRequest", "pageToken")
		a.get(list+"?pageSize=0").refused(400, "BadRequest", "pageSize")
	}
	a.get("refs/a%00b").refused(404, "NoSuchRef", "")
	a.get("log?ref=main~x").refused(400, "IllegalArgument", "main~x")
	a.get("diff?from=main&to=0123456789").refused(404, "NoSuchRef", "0123456789")
	same(t, state(), before)
}

func TestARepeatedWriteGetsTheFirstAnswer(t *testing.T) {
	a := start(t)
	a.create("branch", "dev")
	a.create("branch", "target")
	a.createTables("t@dev")
	writes := []struct{ path, body, key, answer string }{
		{path: "create-ref", body: `{"kind":"tag","name":"v1"}`},
		{path: "reset-ref", body: `{"name":"v1","to":"dev"}`},
		{path: "merge", body: `{"source":"dev","into":"target"}`},
		{path: "revert", body: `{"commit":"target","into":"target"}`},
		{path: "cherry-pick", body: `{"commits":["dev"]}`},
		{path: "delete-ref", body: `{"name":"target"}`},
		{path: "delete-ref", body: `{"name":"v1"}`},
		{path: "restore-ref", body: `{"name":"v1"}`},
		{path: "configure", body: `{"unchecked-pointers":true}`},
	}
	for i := range writes {
		w := &writes[i]
		w.key = uuid.NewString()
		r := a.post(w.path, w.body, keyHeader, w.key)
		if w.answer = r.body; r.status > 204 {
			t.Fatalf("%s: %s", w.path, r.body)
		}
	}
	a.post("configure", `{"unchecked-pointers":false}`).want(204)
	before := a.get("refs").body + a.get("ref-log").body
	for _, w := range writes {
		same(t, a.post(w.path, w.body, keyHeader, w.key).body, w.answer)
	}
	a.post("delete-ref", writes[7].body, keyHeader, writes[7].key).refused(422, "IdempotencyKeyReused", writes[7].key)
	a.post("delete-ref", writes[7].body, keyHeader, "7").refused(400, "BadRequest", "UUID")
	same(t, a.get("refs").body+a.get("ref-log").body, before)
}
