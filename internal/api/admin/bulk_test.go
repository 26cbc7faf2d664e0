package admin_test

import (
	"fmt"
	"net/url"
	"testing"
)

func matches(where string) string { return "matches?where=" + url.QueryEscape(where) }

// finish returns the last reply of a run.
func (a *api) finish(id string) reply {
	a.t.Helper()
	for {
		if r := a.post("continue-bulk", fmt.Sprintf(`{"id":%q}`, id)).want(200); r.member("done") == "true" {
			return r
		}
	}
}

func TestPagesOfMatchesStayOnTheirScan(t *testing.T) {
	a := start(t)
	a.createTables("a", "b", "é")
	n := 0
	paths := a.walk(matches(`kind == "table"`), "matches", "path", func() {
		n++
		a.createTables(fmt.Sprint("c", n))
	})
	same(t, paths, []string{`["db","a"]`, `["db","b"]`, `["db","é"]`})
}

func TestARunTakesWhatItsScanShowed(t *testing.T) {
	a := start(t)
	a.createTables("shown")
	scan := a.get(matches(`kind == "table"`)).want(200).member("scan")
	a.createTables("late")
	body := fmt.Sprintf(`{"where":"kind == 'table'","delete":true,"scan":%q,"author":"ana"}`, scan)
	key := []string{"Idempotency-Key", "01890a5d-ac96-774b-bcce-b302099a8057"}
	id := a.post("start-bulk", body, key...).want(200).member("id")
	same(t, a.post("start-bulk", body, key...).want(200).member("id"), id)
	same(t, a.get("bulk?id="+id).want(200).body, `{"id":"`+id+`","ref":"main","where":"kind == 'table'","delete":true,"batch-size":500,`+
		`"done":false,"matched":0,"changed":0,"unchanged":0,"skipped":0,"refused":0,"commits":[],"refusals":[]}`)

	last := a.finish(id)
	same(t, last.member("changed"), "1")
	same(t, last.member("commits"), `["`+a.head("main")+`"]`)
	same(t, a.finish(id).member("commits"), "[]")
	same(t, a.get(matches(`kind == "table"`)).member("matches"), `[{"kind":"table","path":["db","late"]}]`)
}

func TestBadBulkRequestsChangeNothing(t *testing.T) {
	a := start(t)
	a.create("tag", "v1")
	events := a.get("ref-log").body
	for _, route := range []string{"explain-bulk", "start-bulk"} {
		a.post(route, `{"delete":true}`).refused(400, "BadRequest", `"where" is missing`)
		a.post(route, `{"where":"true","delete":true,"dry-run":true}`).refused(400, "BadRequest", "dry-run")
		a.post(route, `{"where":"true","delete":true,"ref":""}`).refused(400, "BadRequest", `"ref" is empty`)
		a.post(route, `{"where":"true","delete":true,"ref":"v1"}`).refused(400, "ReadOnlyRef", "v1")
		a.post(route, `{"where":"true"}`).refused(400, "IllegalArgument", "either deletes")
		a.post(route, `{"where":"nme","delete":true}`).refused(400, "IllegalArgument", "\n  nme\n  ^")
		for _, scan := range []string{"", "!", "e30"} { // The last is {}.
			a.post(route, fmt.Sprintf(`{"where":"true","delete":true,"scan":%q}`, scan)).refused(400, "BadRequest", "Invalid scan")
		}
	}
	a.get("matches").refused(400, "BadRequest", `"where" is missing`)
	a.get(matches("true")+"&pageToken=x").refused(400, "BadRequest", "pageToken")
	a.get("bulk?id=none").refused(404, "NoSuchRun", "none")
	a.post("continue-bulk", `{"id":"none"}`).refused(404, "NoSuchRun", "none")
	a.post("continue-bulk", `{}`).refused(400, "BadRequest", `"id" is missing`)
	a.post("add-rule", `{"name":"r","refuse":"no"}`).refused(400, "BadRequest", `"when" is missing`)
	a.post("add-rule", `{"name":"r","when":"true","refuse":"no","ref":"dev"}`).refused(400, "BadRequest", "ref")
	a.post("remove-rule", `{"name":"r"}`).refused(404, "NoSuchRule", "r")
	same(t, a.get("ref-log").body, events)
}
