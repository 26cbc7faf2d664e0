package admin_test

import (
	"fmt"
	"strings"
	"testing"
)

const (
	root = "/tarn/v1/"
	box  = root + "catalogs/box/"
)

// startWith adds the catalog box, which has the namespace db too.
func startWith(t *testing.T, catalogType string) *api {
	t.Helper()
	a := start(t)
	a.post(root+"create-catalog", fmt.Sprintf(`{"name":"box","type":%q}`, catalogType)).want(200)
	a.post("/v1/"+a.prefix("box")+"/namespaces", `{"namespace":["db"]}`).want(200)
	return a
}

func (a *api) prefix(warehouse string) string {
	a.t.Helper()
	return reply{t: a.t, status: 200, body: a.get("/v1/config?warehouse=" + warehouse).want(200).member("overrides")}.member("prefix")
}

func TestAssetsAreListedInPages(t *testing.T) {
	a := startWith(t, "messaging")
	names := []string{"a&b", "c.d", "é"}
	for _, name := range names {
		a.post(box+"create-asset", fmt.Sprintf(`{"kind":"topic","path":["db",%q]}`, name)).want(200)
	}
	token := ""
	for _, name := range names {
		r := a.get(box + "assets?kind=topic&path=db&pageSize=1&pageToken=" + token).want(200)
		same(t, r.member("names"), `["`+name+`"]`)
		token = r.member("next-page-token")
	}
	same(t, token, "")
}

func TestARepeatedAssetWriteGetsTheFirstAnswer(t *testing.T) {
	a := startWith(t, "model")
	for i, write := range [][2]string{
		{"create-asset", `{"kind":"model","path":["db","m"],"comment":"c","properties":{"k":"v"}}`},
		{"add-version", `{"path":["db","m"],"uris":{"eu":"s3://a"},"aliases":["prod"],"comment":"d"}`},
		{"alter-version", `{"path":["db","m"],"version":"prod","remove-aliases":["prod"]}`},
		{"drop-version", `{"path":["db","m"],"version":"0"}`},
		{"rename-asset", `{"kind":"model","path":["db","m"],"to":["db","n"]}`},
		{"drop-namespace-tree", `{"path":["db"]}`},
	} {
		key := fmt.Sprintf("0194f5a0-0000-7000-8000-%012d", i)
		first := a.post(box+write[0], write[1], "Idempotency-Key", key)
		if again := a.post(box+write[0], write[1], "Idempotency-Key", key); first.status > 204 || again != first {
			t.Errorf("%s: first %d %s, then %d %s", write[0], first.status, first.body, again.status, again.body)
		}
	}
	a.post(root+"create-metalake", `{"name":"m"}`, "Idempotency-Key", "0194f5a0-0000-7000-8000-000000000000").refused(400, "BadRequest", "no Idempotency-Key")
}

func TestBadWritesChangeNothing(t *testing.T) {
	a := startWith(t, "model")
	a.post(box+"create-asset", `{"kind":"model","path":["db","m"]}`).want(200)
	a.post(box+"add-version", `{"path":["db","m"],"uris":{"a":"b"}}`).want(200)
	a.post(root+"create-label", `{"metalake":"default","name":"pii"}`).want(200)
	state := func() string {
		return a.get(box+"log").body + a.get(box+"ref-log").body + a.get(root+"metalakes/default/catalogs").body + a.get(root+"metalakes").body
	}
	before := state()
	for _, c := range []struct {
		route, body   string
		status        int
		kind, message string
	}{
		{root + "drop-catalog", `{"force":true}`, 400, "BadRequest", `"name" is missing`},
		{root + "drop-catalog?force=true", `{"name":"box"}`, 400, "BadRequest", "no query"},
		{root + "drop-catalog", `{"name":"box","force":true,"dry-run":true}`, 400, "BadRequest", "dry-run"},
		{root + "drop-catalog", `{"name":"box"}`, 409, "InUse", "disable it first"},
		{root + "enable-catalog", `{"name":"box"}`, 400, "BadRequest", `"enabled" is missing`},
		{root + "rename-catalog", `{"name":"box"}`, 400, "IllegalArgument", "Invalid catalog name"},
		{root + "create-catalog", `{"name":"x","type":"hive"}`, 400, "IllegalArgument", "Invalid catalog type"},
		{root + "create-catalog", `{"name":"no.x"}`, 404, "NoSuchMetalake", "no"},
		{root + "alter-metalake", `{"name":"default","set":{"k":"v"},"remove":["k"]}`, 400, "IllegalArgument", "both set and remove"},
		{root + "set-metalake-owner", `{"name":"default"}`, 400, "IllegalArgument", "Invalid owner"},
		{root + "drop-label", `{"name":"pii"}`, 400, "BadRequest", `"metalake" is missing`},
		{box + "drop-namespace-tree", `{"path":[]}`, 404, "NoSuchNamespace", ""},
		{box + "drop-namespace-tree", `{"path":["db"],"ref":""}`, 400, "BadRequest", `"ref" is empty`},
		{box + "drop-namespace-tree", `{"path":["db"],"ref":"dev"}`, 404, "NoSuchRef", "dev"},
		{box + "drop-namespace-tree", `{"path":["db"],"ref":"main~1"}`, 400, "ReadOnlyRef", ""},
		{box + "create-asset", `{"kind":"model","path":[]}`, 400, "IllegalArgument", "Invalid model name"},
		{box + "create-asset", `{"kind":"topic","path":["db","t"]}`, 400, "UnsupportedOperation", "cannot hold a topic"},
		{box + "create-asset", `{"kind":"model","path":["db","n"],"storage":{}}`, 400, "BadRequest", "only a fileset"},
		{box + "rename-asset", `{"kind":"table","path":["db","m"],"to":["db","n"]}`, 400, "BadRequest", "kind must be"},
		{box + "rename-asset", `{"kind":"model","path":["db","m"],"to":["n"]}`, 404, "NoSuchNamespace", ""},
		{box + "drop-asset", `{"path":["db","m"]}`, 400, "BadRequest", "kind must be"},
		{box + "drop-asset", `{"kind":"topic","path":["db","m"]}`, 404, "NoSuchTopic", "db.m"},
		{box + "drop-version", `{"path":["db","m"]}`, 404, "NoSuchVersion", ""},
		{box + "alter-version", `{"path":["db","m"],"version":"0","aliases":["x"],"remove-aliases":["x"]}`, 400, "IllegalArgument", "both"},
		{box + "add-label", `{"label":"pii"}`, 400, "BadRequest", `"path" is missing`},
		{box + "add-label", `{"label":"pii","path":["db","m"],"column":""}`, 400, "BadRequest", `"column" is empty`},
		{box + "add-label", `{"label":"pii","path":["db","m"],"column":"c"}`, 400, "UnsupportedOperation", "Only a table's columns"},
		{box + "add-label", `{"label":"pii","path":[],"column":"c"}`, 404, "NoSuchEntry", ""},
		{box + "remove-label", `{"label":"pii","path":[],"values":[""]}`, 400, "BadRequest", "cannot be empty"},
		{box + "set-owner", `{"path":[],"owner":{"kind":"role","name":"admin"}}`, 400, "BadRequest", "principal or group"},
		{box + "set-owner", `{"owner":{"name":"ana"}}`, 400, "BadRequest", `"path" is missing`},
	} {
		a.post(c.route, c.body).refused(c.status, c.kind, c.message)
	}
	same(t, state(), before)
}

func TestEachProtocolRefusesWhatIsDisabled(t *testing.T) {
	a := start(t)
	iceberg := "/v1/" + a.prefix("lake") + "/namespaces"
	for _, c := range [][3]string{{"catalog", "lake", "CatalogDisabled"}, {"metalake", "default", "MetalakeDisabled"}} {
		a.post(root+"enable-"+c[0], fmt.Sprintf(`{"name":%q,"enabled":false}`, c[1])).want(204)
		for _, r := range []reply{
			a.get("refs"), a.post("create-ref", `{"kind":"tag","name":"v"}`),
			a.get("/v1/config"), a.get(iceberg), a.post(iceberg, `{"namespace":["x"]}`), a.get(tables + "/t"),
		} {
			r.refused(403, c[2], c[1]+" is disabled")
		}
		for _, r := range []reply{a.get("/api/v2/config"), a.get("/api/v2/trees/main/entries"), a.get("/nessie/lake/api/v1/trees")} {
			if r.want(403).member("errorCode") != "FORBIDDEN" || !strings.Contains(r.member("message"), c[1]+" is disabled") {
				t.Errorf("Nessie's API answers %s", r.body)
			}
		}
		a.post(root+"enable-"+c[0], fmt.Sprintf(`{"name":%q,"enabled":true}`, c[1])).want(204)
		same(t, a.get(iceberg).member("namespaces"), `[["db"]]`)
	}
}

func TestOtherProtocolsShowNamespacesButNoAssets(t *testing.T) {
	for _, kind := range []string{"fileset", "model"} {
		t.Run(kind, func(t *testing.T) {
			a := startWith(t, kind)
			a.post(box+"create-ref", `{"kind":"tag","name":"old"}`).want(200)
			a.post(box+"create-asset", `{"kind":"`+kind+`","path":["db","secret"]}`).want(200)
			if kind == "model" {
				a.post(box+"add-version", `{"path":["db","secret"],"uris":{"a":"b"}}`).want(200)
				a.post(box+"add-version", `{"path":["db","secret"],"uris":{"a":"c"}}`).want(200)
				a.post(box+"drop-version", `{"path":["db","secret"],"version":"0"}`).want(204)
			}
			const v1, v2 = "/nessie/box/api/v1/", "/nessie/box/api/v2/"
			same(t, a.get("/v1/"+a.prefix("box")+"/namespaces/db/tables").want(200).member("identifiers"), "[]")
			same(t, a.get(v2+"trees/old/diff/main").want(200).member("diffs"), "[]")
			a.get(v2 + "trees/main/contents/db.secret").want(404)
			for _, listing := range []string{
				v2 + "trees/main/entries?content=true", v2 + "trees/main/history?fetch=ALL",
				v1 + "trees/tree/main/entries", v1 + "trees/tree/main/log?fetch=ALL", v1 + "namespaces/main",
			} {
				if body := a.get(listing).want(200).body; !strings.Contains(body, `["db"]`) || strings.Contains(body, `"secret"]`) || strings.Contains(body, "versions/") {
					t.Errorf("%s: %s", listing, body)
				}
			}
		})
	}
}
