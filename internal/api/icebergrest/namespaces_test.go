package icebergrest_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestNestedNamespaces(t *testing.T) {
	t.Parallel()
	a := start(t)
	a.post("namespaces", newNamespace("a", "b")).refused(404, "NoSuchNamespace", "Namespace does not exist: a")
	for _, levels := range [][]string{{"a"}, {"a.b"}, {"a", "b"}, {"a", "b", "c"}, {"a", "d"}} {
		a.post("namespaces", newNamespace(levels...)).want(200)
	}
	a.post("namespaces", newNamespace("a", "b")).refused(409, "AlreadyExists", "Namespace already exists: a.b")
	for query, want := range map[string]string{
		"": `[["a"],["a.b"],["db"]]`, "?parent=": `[["a"],["a.b"],["db"]]`, "?parent=a": `[["a","b"],["a","d"]]`,
		"?parent=a%1Fb": `[["a","b","c"]]`, "?parent=a%1fb": `[["a","b","c"]]`, "?parent=a.b": `[]`,
	} {
		a.get("namespaces"+query).want(200, "namespaces", want, "next-page-token", "null")
	}
	a.get("namespaces?parent=non-existing").want(404, "error.message", "Namespace does not exist: non-existing")
	a.get("namespaces?parent=%1F").want(404)
	a.get("namespaces/a%1F").want(404)

	a.post("namespaces/a%1Fd/tables", newTable("t")).want(200)
	a.post(views, newView("v")).want(200)
	for _, full := range []string{"a%1Fb", "a%1Fd", "db"} {
		a.do("DELETE", "namespaces/"+full, "").refused(409, "NamespaceNotEmpty", "is not empty")
	}
	a.do("DELETE", "namespaces/a%1Fb%1Fc", "").want(204)
	a.do("DELETE", "namespaces/a%1Fb", "").want(204)
	a.do("HEAD", "namespaces/a%1Fb", "").want(404)
	a.do("HEAD", "namespaces/a.b", "").want(204)
	a.do("HEAD", "namespaces/a%1Fd%1Ft", "").want(404)
}

func TestNamespaceProperties(t *testing.T) {
	t.Parallel()
	a := start(t)
	const update = "namespaces/n/properties"
	a.post("namespaces", `{"namespace":["n"],"properties":{"a":"1","b":""}}`).want(200, "properties.b", "", "properties.location", a.Warehouse+"/n")
	a.post(update, `{"removals":["a","x","a"],"updates":{"c":"3"}}`).want(200, "updated", `["c"]`, "removed", `["a"]`, "missing", `["x"]`)
	a.post(update, `{"removals":null,"updates":null}`).want(200, "updated", `[]`, "removed", `[]`, "missing", `[]`)
	a.post(update, `{"removals":["c"],"updates":{"c":"4","d":"5"}}`).refused(422, "UnprocessableEntity", `"c"`)
	a.get("namespaces/n").want(200, "properties", `{"b":"","c":"3","location":"`+a.Warehouse+`/n"}`)

	home := a.Warehouse + "/elsewhere"
	a.post(update, `{"updates":{"location":`+quote(home+"/")+`}}`).want(200)
	if got := a.post("namespaces/n/tables", newTable("t")).want(200).file(); !strings.HasPrefix(got, home+"/t-") {
		t.Errorf("the table is at %s, want it under its namespace's location", got)
	}
}

func TestMissingThings(t *testing.T) {
	t.Parallel()
	a := start(t)
	a.post(tables, newTable("t")).want(200)
	a.post(views, newView("v")).want(200)
	change := commit("", set("k", "v"))
	for _, c := range []struct{ method, target, body, kind, name string }{
		{"GET", "namespaces/no", "", "Namespace", "no"},
		{"DELETE", "namespaces/no", "", "Namespace", "no"},
		{"POST", "namespaces/no/properties", "{}", "Namespace", "no"},
		{"GET", "namespaces/no/tables", "", "Namespace", "no"},
		{"GET", "namespaces/no/views", "", "Namespace", "no"},
		{"POST", "namespaces/no/tables", newTable("t"), "Namespace", "no"},
		{"POST", "namespaces/no/tables", newTable("t", `"stage-create":true`), "Namespace", "no"},
		{"POST", "namespaces/no/tables/t", commit(assertCreate, firstUpdates), "Namespace", "no"},
		{"POST", "namespaces/no/views", newView("v"), "Namespace", "no"},
		{"POST", "namespaces/no/register", registering("t", a.get(table).file()), "Namespace", "no"},
		{"POST", "tables/rename", renaming(identifier("db", "t"), identifier("no", "t")), "Namespace", "no"},
		{"POST", "views/rename", renaming(identifier("db", "v"), identifier("no", "v")), "Namespace", "no"},
		{"GET", "namespaces/no/tables/t", "", "Table", "no.t"},
		{"DELETE", "namespaces/no/tables/t", "", "Table", "no.t"},
		{"GET", "namespaces/db%1Ft/tables/snapshots", "", "Table", "db.t.snapshots"},
		{"GET", tables + "/v", "", "Table", "db.v"},
		{"DELETE", tables + "/v", "", "Table", "db.v"},
		{"POST", tables + "/v", change, "Table", "db.v"},
		{"POST", tables + "/v/unregister", "", "Table", "db.v"},
		{"POST", tables + "/v/metrics", scanReport, "Table", "db.v"},
		{"POST", "tables/rename", renaming(identifier("db", "v"), identifier("db", "x")), "Table", "db.v"},
		{"GET", "namespaces/no/views/v", "", "View", "no.v"},
		{"GET", views + "/t", "", "View", "db.t"},
		{"DELETE", views + "/t", "", "View", "db.t"},
		{"POST", views + "/t", change, "View", "db.t"},
		{"POST", "views/rename", renaming(identifier("db", "t"), identifier("db", "x")), "View", "db.t"},
	} {
		a.do(c.method, c.target, c.body).want(404, "error.type", "NoSuch"+c.kind+"Exception", "error.message", c.kind+" does not exist: "+c.name)
	}
	a.do("HEAD", tables+"/v", "").want(404)
	a.do("HEAD", views+"/t", "").want(404)
}

func TestTakenNames(t *testing.T) {
	t.Parallel()
	a := start(t)
	tableFile, viewFile := a.post(tables, newTable("t")).want(200).file(), a.post(views, newView("v")).want(200).file()
	a.post(tables, newTable("t2")).want(200)
	a.post(views, newView("v2")).want(200)
	move := func(from, to string) string { return renaming(identifier("db", from), identifier("db", to)) }
	for _, c := range [][3]string{
		{tables, newTable("t"), "Table already exists: db.t"},
		{tables, newTable("t", `"stage-create":true`), "Table already exists: db.t"},
		{"namespaces/db/register", registering("t", tableFile), "Table already exists: db.t"},
		{views, newView("v"), "View already exists: db.v"},
		{"namespaces/db/register-view", registering("v", viewFile), "View already exists: db.v"},
		{views, newView("t"), "Table with same name already exists: db.t"},
		{"namespaces/db/register-view", registering("t", viewFile), "Table with same name already exists: db.t"},
		{tables, newTable("v"), "View with same name already exists: db.v"},
		{"namespaces/db/register", registering("v", tableFile, `"overwrite":true`), "View with same name already exists: db.v"},
		{tables + "/v", commit(assertCreate, firstUpdates), "View with same name already exists: db.v"},
		{"tables/rename", move("t", "t2"), "Cannot rename db.t to db.t2. Table already exists"},
		{"tables/rename", move("t", "t"), "Cannot rename db.t to db.t. Table already exists"},
		{"tables/rename", move("t", "v"), "Cannot rename db.t to db.v. View already exists"},
		{"views/rename", move("v", "v2"), "Cannot rename db.v to db.v2. View already exists"},
		{"views/rename", move("v", "t"), "Cannot rename db.v to db.t. Table already exists"},
	} {
		a.post(c[0], c[1]).want(409, "error.type", "AlreadyExistsException", "error.message", c[2])
	}
	a.get(table).want(200, "metadata-location", tableFile)
	a.get(view).want(200, "metadata-location", viewFile)
}

func TestPaging(t *testing.T) {
	t.Parallel()
	a := start(t)
	// The three kinds share a namespace, and their names interleave.
	for _, kind := range []struct {
		suffix, list, member, name, drop string
		create                           func(name string) *reply
	}{
		{"n", "namespaces?parent=db&", "namespaces", "1", "namespaces/db%1F", func(name string) *reply { return a.post("namespaces", newNamespace("db", name)) }},
		{"t", tables + "?", "identifiers", "name", tables + "/", func(name string) *reply { return a.post(tables, newTable(name)) }},
		{"v", views + "?", "identifiers", "name", views + "/", func(name string) *reply { return a.post(views, newView(name)) }},
	} {
		suffix := " ?&é/" + kind.suffix
		page := func(query, want string, more bool) string {
			t.Helper()
			r, got := a.get(kind.list+query).want(200), ""
			for i := 0; r.at(fmt.Sprint(kind.member, ".", i)) != absent; i++ {
				got += strings.TrimSuffix(r.at(fmt.Sprint(kind.member, ".", i, ".", kind.name)), suffix)
			}
			token := r.at("next-page-token")
			if got != want || (token != "null") != more || token == "" || token != formEscape(token) {
				t.Errorf("%s\nwant names %q, and more: %v", r, want, more)
			}
			return token
		}
		page("pageToken=", "", false)
		for _, name := range "fbdhj" {
			kind.create(string(name) + suffix).want(200)
		}
		page("pageSize=2", "bdfhj", false)
		page("pageToken=", "bdfhj", false)
		page("pageToken&pageSize=5", "bdfhj", false)
		page("pageToken=&pageSize=9223372036854775807", "bdfhj", false)

		token := page("pageToken=&pageSize=2", "bd", true)
		for _, name := range "df" {
			a.do("DELETE", kind.drop+fullEscape(string(name)+suffix), "").want(204)
		}
		for _, name := range "aek" {
			kind.create(string(name) + suffix).want(200)
		}
		token = page("pageSize=2&pageToken="+token, "eh", true)
		a.restart()
		page("pageSize=2&pageToken="+token, "jk", false)
	}
}
