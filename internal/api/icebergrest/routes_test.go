package icebergrest_test

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/internal/api/icebergrest/spectest"
	"github.com/tarncatalog/tarn/internal/catalog"
	"github.com/tarncatalog/tarn/internal/server"
	"github.com/tarncatalog/tarn/internal/store/sqlite"
)

func (a *api) endpoints() (endpoints []string) {
	must(a.t, json.Unmarshal([]byte(a.get("/v1/config").want(200).at("endpoints")), &endpoints))
	return slices.Sorted(slices.Values(endpoints))
}

// tour calls every endpoint with success, using one name for a namespace, its child, a
// table and a view. It leaves nothing behind, and fails if config lists any other endpoint.
func (a *api) tour(name string, escape func(string) string, header ...string) {
	unused := a.endpoints()
	call := func(method, target, body string, status int, pairs ...string) *reply {
		a.t.Helper()
		unused = slices.DeleteFunc(unused, func(endpoint string) bool { return spectest.Matches(endpoint, method, a.base+target) })
		return a.do(method, target, body, header...).want(status, pairs...)
	}
	top, levels, id := "namespaces/"+escape(name), quote([]string{name, name}), identifier(name, name, name)
	ns := top + "%1F" + escape(name)
	call("POST", "namespaces", newNamespace(name), 200)
	call("POST", "namespaces", newNamespace(name, name), 200, "namespace", levels)
	call("GET", "namespaces?parent="+strings.ReplaceAll(formEscape(name), "+", "%20"), "", 200, "namespaces", "["+levels+"]")
	call("POST", ns+"/properties", `{"updates":{"k":"v"}}`, 200, "updated", `["k"]`)
	call("GET", ns, "", 200, "namespace", levels, "properties.k", "v")
	call("HEAD", ns, "", 204)

	for _, kind := range []struct{ plural, register, body string }{{"tables", "register", newTable(name)}, {"views", "register-view", newView(name)}} {
		entry := ns + "/" + kind.plural + "/" + escape(name)
		created := call("POST", ns+"/"+kind.plural, kind.body, 200)
		if rest, ok := strings.CutPrefix(created.at("metadata.location"), a.Warehouse); !ok || !safePath.MatchString(rest) {
			a.t.Errorf("default location %s is not plain text under the warehouse", created.at("metadata.location"))
		}
		call("GET", ns+"/"+kind.plural, "", 200, "identifiers", "["+id+"]")
		call("HEAD", entry, "", 204)
		file := call("POST", entry, commit("", set("k", "v")), 200).file()
		call("POST", kind.plural+"/rename", renaming(id, identifier(name, "moved")), 204)
		call("HEAD", entry, "", 404)
		call("DELETE", top+"/"+kind.plural+"/moved", "", 204)
		call("POST", ns+"/"+kind.register, registering(name, file), 200)
		call("GET", entry, "", 200, "metadata-location", file, "metadata.properties.k", "v")
		if kind.plural == "tables" {
			call("POST", transaction, changes(changeOf(commit("", set("k", "w")), name, name, name)), 204)
			call("POST", entry+"/metrics", scanReport, 204)
			call("GET", entry+"/credentials", "", 200, "storage-credentials", "[]")
			call("POST", entry+"/sign", `{"method":"GET","uri":"http://127.0.0.1/bucket/key"}`, 400, "error.type", "UnsupportedOperationException")
			call("POST", entry+"/unregister", "", 200, "metadata.properties.k", "w")
		} else {
			call("DELETE", entry, "", 204)
		}
	}
	call("DELETE", ns, "", 204)
	call("DELETE", top, "", 204)
	same(a.t, "endpoints that are listed but were not called", unused, []string{})
}

func TestEveryEndpointOnEveryMount(t *testing.T) {
	t.Parallel()
	a := start(t)
	for _, base := range []string{"/v1/", "/v1/default.lake/", "/v1/lake/", "/iceberg/v1/", "/iceberg/v1/default.lake/", "/v1/default%2Elake/"} {
		a.run(base, func(a *api) {
			a.base = base
			a.do("HEAD", "namespaces/db", "").want(204)
			// PyIceberg sends these without being asked to.
			a.tour("n", formEscape, "Authorization", "Bearer None", "X-Iceberg-Access-Delegation", "vended-credentials")
		})
	}
}

func TestEndpointsAreThoseOfTheSpec(t *testing.T) {
	t.Parallel()
	spec, err := spectest.Load()
	must(t, err)
	if spec == nil {
		t.Skipf("the OpenAPI file is not at %s", spectest.File)
	}
	unserved := []string{
		"getToken", "listFunctions", "loadFunction",
		"planTableScan", "fetchPlanningResult", "cancelPlanning", "fetchScanTasks",
	}
	a := start(t)
	a.post(tables, newTable("t")).want(200)
	fill := strings.NewReplacer("{prefix}", "lake", "{namespace}", "db", "{table}", "t", "{function}", "f", "{plan-id}", "p")
	var want []string
	for endpoint, id := range spec.Operations {
		method, target, _ := strings.Cut(fill.Replace(endpoint), " ")
		switch {
		case id == "getToken":
			a.do(method, target, "grant_type=client_credentials").refused(406, "UnsupportedOperation", "no sign-in")
		case slices.Contains(unserved, id):
			a.do(method, target, "{}").refused(404, "NotFound", "No such route")
		case id != "getConfig":
			want = append(want, endpoint)
		}
	}
	slices.Sort(want)
	same(t, "endpoints", a.endpoints(), want)
}

func TestConfig(t *testing.T) {
	t.Parallel()
	a := start(t)
	for _, target := range []string{"/v1/config", "/iceberg/v1/config", "config?warehouse=", "config?warehouse=lake", "config?warehouse=default.lake"} {
		a.get(target).want(200, "overrides", `{"prefix":"default.lake"}`, "idempotency-key-lifetime", "PT30M")
	}
	for _, name := range []string{"nope", "Lake", "other.lake", "default.", ".lake", "default.lake.main", "s3://bucket/x", "%00", "%ff"} {
		a.get("config?warehouse="+name).refused(404, "NoSuchWarehouse", "Catalog does not exist")
	}
	a.get("/v1/nope/namespaces").refused(404, "NoSuchWarehouse", `"default.nope"`)
}

func TestCatalogsAreApartAndKeepTheirWarehouses(t *testing.T) {
	t.Parallel()
	a := start(t)
	lake, second, third := a.Warehouse, "file://"+t.TempDir(), "file://"+t.TempDir()
	old := a.post(tables, newTable("t")).want(200)
	a.stop()

	// The protocol has no operation that makes a catalog.
	db, err := sqlite.Open(t.Context(), filepath.Join(a.data, "store"))
	must(t, err)
	catalogs, err := catalog.Open(t.Context(), db, catalog.Options{Warehouse: second})
	must(t, err)
	must(t, catalogs.CreateCatalog(t.Context(), catalog.ParseName("acme.lake")))
	must(t, catalogs.CreateCatalog(t.Context(), catalog.ParseName("namespaces")))
	catalogs.Close()
	must(t, db.Close())

	a.adjust = append(a.adjust, func(s *server.Settings) { s.Warehouse = third })
	a.open()
	a.get(table).want(200, "metadata-location", old.file())
	a.post(table, commit("", set("k", "v"))).want(200)
	const acme = "/nessie/acme.lake/"
	if config := a.get(acme + "iceberg/main/v1/config?warehouse=acme.lake").want(200); !strings.Contains(string(config.body), `"`+a.URL+acme+`api/"`) {
		t.Errorf("%s does not lead to the catalog's own Nessie API", config)
	}
	a.get(acme+"iceberg/main/v1/main/"+table).refused(404, "NoSuchTable", "db.t")
	for name, home := range map[string]string{"lake": lake, "acme.lake": second + "/acme.lake", "namespaces": second + "/namespaces"} {
		a.base = "/v1/" + a.get("/v1/config?warehouse="+name).want(200).at("overrides.prefix") + "/"
		a.post("namespaces", newNamespace("own"), "Idempotency-Key", "017f22e2-79b0-7cc3-98c4-dc0c0c07398f").want(200)
		if got := a.post("namespaces/own/tables", newTable("t")).want(200).file(); !strings.HasPrefix(got, home+"/own/") {
			t.Errorf("%s put a table at %s, want it under %s", name, got, home)
		}
	}
	a.get("/v1/acme.lake/namespaces").want(200, "namespaces", `[["own"]]`)
	same(t, "files under the new --warehouse", tree(t, third, false), nil)
}

func TestUnknownRoutes(t *testing.T) {
	t.Parallel()
	a := start(t)
	for _, target := range []string{
		"/nowhere", "/v1", "/v1/", "/v2/config", "/iceberg", "/icebergv1/config", "/iceberg/a/b/v1/config", "/v1/lake", "/v1/lake/config",
		"/v1//namespaces", "/v1/lake/../namespaces", "/v1/namespaces/db/tables/t/x", "/v1/namespaces%2Fdb", "/v1/namespaces/db/Tables",
	} {
		a.get(target).refused(404, "NotFound", "No such route")
	}
	for _, c := range []struct{ method, target, allow string }{
		{"POST", "config", "GET"},
		{"HEAD", "config", "GET"},
		{"HEAD", tables, "GET, POST"},
		{"PUT", table, "GET, POST, HEAD, DELETE"},
		{"OPTIONS", "namespaces", "GET, POST"},
		{"GET", transaction, "POST"},
	} {
		same(t, c.method+" "+c.target+" allows", a.do(c.method, c.target, "").want(405).header.Get("Allow"), c.allow)
	}
}
