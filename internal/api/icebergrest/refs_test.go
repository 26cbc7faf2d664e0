package icebergrest_test

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/google/uuid"
)

// admin posts to Tarn's own API, whose replies the OpenAPI file does not describe.
func (a *api) admin(operation, body string) {
	a.t.Helper()
	req, err := http.NewRequestWithContext(a.t.Context(), http.MethodPost, a.URL+"/tarn/v1/catalogs/lake/"+operation, strings.NewReader(body))
	must(a.t, err)
	res, err := a.client.Do(req)
	must(a.t, err)
	must(a.t, res.Body.Close())
	if res.StatusCode != http.StatusOK {
		a.t.Fatalf("%s %s: %s", operation, body, res.Status)
	}
}

func (a *api) newRef(kind, name string) {
	a.t.Helper()
	a.admin("create-ref", object(`"kind":`+quote(kind), `"name":`+quote(name)))
}

func (a *api) head(ref string) string {
	a.t.Helper()
	req, err := http.NewRequestWithContext(a.t.Context(), http.MethodGet, a.URL+"/tarn/v1/catalogs/lake/refs/"+url.PathEscape(ref), nil)
	must(a.t, err)
	res, err := a.client.Do(req)
	must(a.t, err)
	defer res.Body.Close()
	var body strings.Builder
	must(a.t, res.Write(&body))
	return regexp.MustCompile(`"head":"([0-9a-f]+)"`).FindStringSubmatch(body.String())[1]
}

// connect returns a client of a warehouse, as its config directs.
func (a *api) connect(warehouse string) *api {
	a.t.Helper()
	prefix := a.get("/v1/config?warehouse=" + url.QueryEscape(warehouse)).want(200).at("overrides.prefix")
	if !regexp.MustCompile(`^[A-Za-z0-9._~-]+$`).MatchString(prefix) {
		a.t.Errorf("prefix %q needs escaping", prefix)
	}
	there := *a
	there.base = "/v1/" + prefix + "/"
	return &there
}

const where = "metadata.properties.where"

// branched has table t, whose property "where" names the branch: main, dev or team/etl. Tag v1 is at main.
func branched(t *testing.T) *api {
	a := start(t)
	a.post(tables, newTable("t", withProperty("where", "main"))).want(200)
	a.newRef("tag", "v1")
	for _, name := range []string{"dev", "team/etl"} {
		a.newRef("branch", name)
		a.connect("lake@"+name).post(table, commit("", set("where", name))).want(200)
	}
	return a
}

func TestEveryRevisionWorksAsAWarehouseAndInAName(t *testing.T) {
	t.Parallel()
	a := branched(t)
	head := a.head("dev")
	for revision, want := range map[string]string{
		"main": "main", "dev": "dev", "team/etl": "team/etl", "v1": "main", head: "dev", head[:8] + "~1": "main", "dev@" + head: "dev",
		"team/etl^1": "main", "dev*2999-01-01T00:00:00+01:00": "dev", "~0": "main",
	} {
		a.connect("lake@"+revision).get(table).want(200, where, want)
		a.get("/v1/"+url.PathEscape("lake@"+revision)+"/"+table).want(200, where, want)
		a.get(table+url.PathEscape("@"+revision)).want(200, where, want)
		if revision != "~0" {
			a.connect("default.lake@team/etl").get(table+url.PathEscape("@"+revision)).want(200, where, want)
		}
	}
	a.connect("@dev").get(table+"@~0").want(200, where, "dev")
	a.get("config?warehouse=lake@dev").want(200, "overrides.prefix", "default.lake~dev")
	a.get("config?warehouse=lake@team/etl").want(200, "overrides.prefix", "default.lake~team~2Fetl")

	a.get("config?warehouse=lake@nope").refused(404, "NoSuchWarehouse", "Ref does not exist: nope")
	a.get("config?warehouse=lake@dev~99").refused(404, "NoSuchWarehouse", "out of the history")
	a.post("/v1/default.lake~nope/"+tables, newTable("u")).refused(404, "NoSuchWarehouse", "Ref does not exist: nope")
	a.get("config?warehouse=lake@a..b").refused(400, "", "Invalid ref")
	a.get("/v1/default.lake~dev~2/"+table).refused(400, "", "Malformed prefix")
	for _, target := range []string{"config?warehouse=lake@", "config?warehouse=lake@@", "/v1/default.lake~/" + table} {
		a.get(target).refused(400, "", "must follow the @")
	}
}

func TestEveryRouteTakesARefInAName(t *testing.T) {
	t.Parallel()
	a := branched(t)
	main, dev := a.head("main"), a.connect("lake@dev")
	dev.post("namespaces", newNamespace("new")).want(200)
	id := func(name string) string { return identifier("db", name+"@dev") }

	a.post("namespaces/new/tables", newTable("a b@dev")).want(200)
	a.get("namespaces/new/tables/a+b@dev").want(200)
	if staged := a.post(tables, newTable("staged@dev", `"stage-create":true`)).want(200); strings.Contains(staged.at("metadata.location"), "dev") {
		t.Errorf("the ref is in the location: %s", staged.at("metadata.location"))
	}
	a.post(tables+"/staged@dev", commit(assertCreate, firstUpdates)).want(200)
	a.do("HEAD", tables+"/staged%40dev", "").want(204)
	a.post(tables+"/staged@dev/metrics", scanReport).want(204)
	a.post("tables/rename", renaming(id("staged"), id("moved"))).want(204)
	dev.post("tables/rename", renaming(identifier("db", "moved"), id("u"))).want(204)
	a.post(transaction, changes(changeOf(commit("", set("k", "1")), "db", "t@dev"), changeOf(commit("", set("k", "2")), "db", "u@dev"))).want(204)
	file := a.post(tables+"/u@dev/unregister", "").want(200, "metadata.properties.k", "2").file()
	a.post("namespaces/db/register", registering("back@dev", file)).want(200)
	a.do("DELETE", table+"@dev?purgeRequested=true", "").want(204)
	dev.get(tables).want(200, "identifiers.#", "1", "identifiers.0.name", "back")

	a.post(views, newView("v@dev")).want(200)
	file = a.post(view+"@dev", commit("", replaceSQL("select 2"))).want(200).file()
	a.post("views/rename", renaming(id("v"), id("w"))).want(204)
	a.get(views+"/w@dev").want(200, "metadata-location", file)
	a.do("DELETE", views+"/w@dev", "").want(204)
	a.post("namespaces/db/register-view", registering("again@dev", file)).want(200)
	dev.get(views).want(200, "identifiers.#", "1", "identifiers.0.name", "again")

	same(t, "main's head", a.head("main"), main)
	a.get(table).want(200, where, "main")
}

func TestBadRefsInNamesChangeNothing(t *testing.T) {
	t.Parallel()
	a := branched(t)
	main, dev, file, change := a.head("main"), a.head("dev"), a.get(table).file(), commit("", set("k", "v"))
	for _, key := range []func() string{func() string { return "" }, uuid.NewString} {
		for _, c := range []struct {
			target, body string
			status       int
			typ, message string
		}{
			{tables, newTable("u@nope"), 400, "", "Ref does not exist: nope"},
			{tables, newTable("u@nope", `"stage-create":true`), 400, "", "Ref does not exist: nope"},
			{tables, newTable("u@"), 400, "", "must follow the @"},
			{tables, newTable("u@@"), 400, "", "must follow the @"},
			{tables, newTable("u@a b"), 400, "", "Invalid ref"},
			{views, newView("v@nope"), 400, "", "Ref does not exist: nope"},
			{"namespaces/db/register", registering("u@nope", file), 400, "", "Ref does not exist: nope"},
			{"tables/rename", renaming(identifier("db", "t"), identifier("db", "t@nope")), 400, "", "Ref does not exist: nope"},
			{tables + "/u@nope", commit(assertCreate, firstUpdates), 404, "NoSuchTable", "Ref does not exist: nope"},
			{transaction, changes(changeOf(commit(assertCreate, firstUpdates), "db", "u@nope")), 404, "NoSuchTable", "Ref does not exist: nope"},
			{"tables/rename", renaming(identifier("db", "t@dev"), identifier("db", "u")), 400, "", "db.t is on dev and db.u is on main"},
			{transaction, changes(changeOf(change, "db", "t"), changeOf(change, "db", "t@dev")), 400, "", "only one ref"},
			{table + "@v1", change, 400, "ReadOnlyRef", "A tag is read-only: v1"},
			{tables, newTable("u@v1", `"stage-create":true`), 400, "ReadOnlyRef", "A tag is read-only: v1"},
			{"/v1/default.lake~v1/namespaces", newNamespace("x"), 400, "ReadOnlyRef", "A tag is read-only: v1"},
			{table + "@" + dev, change, 400, "ReadOnlyRef", "A commit is read-only"},
			{table, commit("", set("gc.enabled", "true")), 400, "", "tarn gc"},
		} {
			a.post(c.target, c.body, keyHeader, key()).refused(c.status, c.typ, c.message)
		}
	}
	a.get(table+"@nope").refused(404, "NoSuchTable", "Table does not exist: db.t@nope. Ref does not exist: nope")
	a.get(view+"@nope").refused(404, "NoSuchView", "Ref does not exist: nope")
	// Java asks for this first, and takes only that answer as a reason to try a metadata table.
	a.get("namespaces/db%1Ft@dev/tables/snapshots").refused(404, "NoSuchTable", "")
	same(t, "heads", a.head("main")+a.head("dev"), main+dev)
}

func TestALiteralNameWins(t *testing.T) {
	t.Parallel()
	a := branched(t)
	a.post(tables, newTable("t@dev@main", withProperty("where", "literal"))).want(200)
	a.get(table+"@dev").want(200, where, "literal")
	a.post(tables, newTable("t@dev")).refused(409, "AlreadyExists", "db.t@dev")
	a.post("tables/rename", renaming(identifier("db", "t@dev"), identifier("db", "u"))).want(204)
	a.get(table+"@dev").want(200, where, "dev")
}

func TestAKeyOutlivesItsBranch(t *testing.T) {
	t.Parallel()
	a := branched(t)
	dev, key := a.connect("lake@dev"), uuid.NewString
	steps := []struct {
		on                *api
		target, body, key string
		status            int
	}{
		{dev, table, appendSnapshot(1, 0, 1), key(), 200},
		{a, table + "@dev", appendSnapshot(2, 1, 2), key(), 200},
		{a, tables, newTable("u@dev"), key(), 200},
		{a, "tables/rename", renaming(identifier("db", "u@dev"), identifier("db", "w@dev")), key(), 204},
		{dev, transaction, changes(changeOf(commit("", set("k", "v")), "db", "t")), key(), 204},
		{dev, "namespaces", newNamespace("x"), key(), 200},
	}
	firsts := map[string]string{}
	for _, between := range []func(){func() {}, func() { a.admin("delete-ref", `{"name":"dev"}`) }, func() { a.newRef("tag", "dev") }} {
		between()
		for _, s := range steps {
			body := string(s.on.post(s.target, s.body, keyHeader, s.key).want(s.status).body)
			if first, repeat := firsts[s.key]; repeat {
				same(t, "repeat of "+s.target, body, first)
			}
			firsts[s.key] = body
		}
	}
	// The same request to another branch is another request.
	a.post(table, steps[0].body, keyHeader, steps[0].key).refused(422, "", "different request")

	// A refusal is final too, since the client deletes its files on it.
	refused, body := key(), appendSnapshot(1, 0, 1)
	a.post(table+"@late", body, keyHeader, refused).want(404)
	a.newRef("branch", "late")
	a.post(table+"@late", body, keyHeader, refused).want(404)
	a.post(table+"@late", body, keyHeader, key()).want(200)
}

func TestNessiesRoots(t *testing.T) {
	t.Parallel()
	a := branched(t)
	defaults := func(r *reply) map[string]any { return r.want(200).value.(map[string]any)["defaults"].(map[string]any) }
	same(t, "defaults", defaults(a.get("config", "Host", "localhost:1", "X-Forwarded-Proto", "https")), map[string]any{
		"nessie.is-nessie-catalog": "true", "nessie.default-branch.name": "main",
		"nessie.core-base-uri": "https://localhost:1/api/", "nessie.iceberg-base-uri": "https://localhost:1/nessie/default.lake/iceberg/",
	})
	const base = "/nessie/default.lake/iceberg/"
	for root, want := range map[string]string{
		base + "dev": "dev", base + "team%2Fetl": "team/etl", base + "v1": "main",
		"/iceberg/-": "main", "/iceberg/team%1Fetl%7Clake": "team/etl",
	} {
		prefix := a.get(root+"/v1/config?warehouse=lake@dev").want(200, "overrides", "{}").at("defaults.prefix")
		a.get(root+"/v1/"+prefix+"/"+table).want(200, where, want)
	}
	a.get(base+"dev/v1/dev@"+a.head("main")+"/"+table).want(200, where, "main")
	a.post(base+"dev/v1/dev/"+table, commit("", set("where", "moved"))).want(200)
	a.get(table+"@dev").want(200, where, "moved")
	a.get(base+"nope/v1/config").refused(404, "NoSuchWarehouse", "Ref does not exist: nope")
	a.get("/iceberg/dev/v1/config?warehouse=other").refused(400, "", "/nessie/CATALOG/iceberg/REF")
	a.get(base+"dev/v1/dev%7Cother/"+table).refused(400, "", "two catalogs")
}
