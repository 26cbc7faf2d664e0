package admin_test

import (
	"net/http"
	"strings"
	"testing"
)

func TestASecretIsShownOnceAndNeverCached(t *testing.T) {
	a := start(t)
	for _, route := range []string{"create-principal", "rotate-secret"} {
		resp, err := http.Post(a.URL+root+route, "application/json", strings.NewReader(`{"name":"a/b"}`))
		if err != nil {
			t.Fatal(err)
		}
		defer resp.Body.Close()
		same(t, resp.Status+" "+resp.Header.Get("Cache-Control"), "200 OK no-store")
	}
	secret := a.post(root+"rotate-secret", `{"name":"a/b","grace-ms":60000}`).want(200).member("secret")
	for _, route := range []string{"principals", "principals/a%2Fb"} {
		if body := a.get(root + route).want(200).body; strings.Contains(body, secret) || strings.Count(body, `"id"`) != 2 ||
			strings.Contains(body, `"hash"`) || strings.Contains(body, `"key"`) {
			t.Errorf("%s shows %s, want two secrets by their ids alone", route, body)
		}
	}
	same(t, a.post(root+"create-principal", `{"name":"corp:ann"}`).want(200).member("secret"), "")
	a.post(root+"rotate-secret", `{"name":"corp:ann"}`).refused(400, "IllegalArgument", "OIDC")

	// In nanoseconds, the second would wrap round to less than a millisecond.
	for _, grace := range []string{"-1", "18446744073710"} {
		a.post(root+"rotate-secret", `{"name":"a/b","grace-ms":`+grace+`}`).refused(400, "IllegalArgument", "grace period")
	}
	a.post(root+"revoke-secret", `{"name":"a/b","id":""}`).refused(400, "BadRequest", "either")
	same(t, a.post(root+"revoke-secret", `{"name":"a/b","all":true}`).want(200).member("secrets"), "[]")
}

func TestASlipInAGrantChangesNothing(t *testing.T) {
	a := start(t)
	a.post(root+"create-role", `{"name":"r"}`).want(200)
	const db = `"on":{"catalog":"~","path":["db"]}`
	same(t, a.post(root+"grant", `{`+db+`,"to":{"name":"r"},"privileges":["READ"]}`).want(200).member("privileges"), `["read"]`)
	before := a.get(root + "grants-to?name=r").want(200).body

	for _, on := range []string{
		`{}`, `{"catalog":"lake"}`, `{"catalog":"lake","path":[]}`, `{"catalog":"lake","paths":["db"]}`, `{"path":["db"]}`,
		`{"kind":"catalog"}`, `{"kind":"catalog","catalog":"default."}`, `{"kind":"catalog","catalog":"lake","path":["db"]}`,
		`{"kind":"metalake","name":"default","catalog":"lake"}`, `{"kind":"branch","catalog":"lake"}`, `{"kind":"column","catalog":"lake","path":["db"]}`,
	} {
		a.post(root+"grant", `{"on":`+on+`,"to":{"name":"r"},"privileges":["write"]}`).refused(400, "BadRequest", "")
	}
	a.post(root+"grant", `{`+db+`,"to":{"name":"r"}}`).refused(400, "BadRequest", "privileges")
	a.post(root+"grant", `{`+db+`,"privileges":["write"]}`).refused(400, "BadRequest", `"to"`)
	a.post(root+"grant", `{`+db+`,"to":{"kind":"user","name":"r"},"privileges":["write"]}`).refused(400, "BadRequest", "user")
	a.post(root+"grant", `{`+db+`,"to":{"name":"s"},"privileges":["write"]}`).refused(404, "NoSuchHolder", "named s")
	a.post(root+"grant", `{`+db+`,"to":{"name":"r"},"privileges":["write","fly"]}`).refused(400, "IllegalArgument", "fly")
	a.post(root+"revoke", `{`+db+`,"from":{"name":"r"},"privileges":[]}`).refused(400, "BadRequest", "either")
	a.post(root+"revoke", `{`+db+`,"from":{"name":"r"},"all":true,"id":""}`).refused(400, "BadRequest", "empty")
	a.post(root+"revoke", `{`+db+`,"from":{"name":"r"},"all":true,"id":"another"}`).refused(400, "IllegalArgument", "does not have the id")
	same(t, a.get(root+"grants-to?name=r").body, before)

	// Each of these would otherwise be answered for the caller.
	const question = root + "access?catalog=lake&path=db&privilege=read&"
	a.get(question+"principle=ann").refused(400, "BadRequest", "principle")
	a.get(question+"principal=").refused(400, "BadRequest", "principal")
}
