package gravitino_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tarncatalog/tarn/internal/api/gravitino"
)

const (
	v1 = "application/vnd.gravitino.v1+json"
	v2 = "application/vnd.gravitino.v2+json"
)

func TestHandshakeAndMediaTypes(t *testing.T) {
	a := start(t)
	a.get("/version").ok().has("code", "0", "version/version", "1.3.1")
	for accept, want := range map[string]string{"": v1, "*/*": v1, "application/json": v1, v1: v1, v2: v2, "application/vnd.gravitino.v9+json, " + v2: v2} {
		if got := a.do("GET", "/metalakes/", "", "Accept", accept).ok().header.Get("Content-Type"); got != want {
			t.Errorf("Accept %q gave %q, want %q", accept, got, want)
		}
	}
	a.do("GET", "/metalakes", "", "Accept", "application/vnd.gravitino.v3+json").fails(406, 1000, "REST", "v3")
	a.do("POST", "/metalakes", `{"name":"m"}`, "Content-Type", "text/plain").fails(415, 1000, "REST", "text/plain")
	a.do("POST", "/metalakes", `{"name":"m"}`, "Origin", "http://elsewhere.example").fails(403, 1008, "Forbidden", "another site")
	a.get("/metalakes/m").missing("Metalake")
	a.get("^/api/v2/config").ok().has("defaultBranch", "main")
}

func TestRoutesThatAreNotServed(t *testing.T) {
	a := start(t)
	a.get(home + "/policies").unsupported("policies")
	a.post(table+"/partitions", `{}`).unsupported("partitions")
	a.get("/authn/me").unsupported("sign-in")
	for _, path := range []string{"", "/", "/nowhere", lake + "//schemas", db + strings.Repeat("/x", 1000)} {
		a.get(path).fails(404, 1000, "REST", "No such route")
	}
	r := a.delete(lake + "/schemas/")
	if r.fails(405, 1000, "REST", "DELETE"); r.header.Get("Allow") != "GET, POST" {
		t.Errorf("Allow = %q", r.header.Get("Allow"))
	}
	metrics := string(a.get("^/metrics").text)
	if want := `operation="gravitino_create_schema",status="200"`; !strings.Contains(metrics, want) {
		t.Errorf("the metrics lack %s", want)
	}
}

func TestMalformedRequests(t *testing.T) {
	a := start(t)
	a.post("/metalakes", ``).bad("JSON object")
	a.post("/metalakes", `{"name":1}`).bad("/name must be a string")
	a.post("/metalakes", `{"name":"a","name":"b"}`).bad("duplicate")
	a.post("/metalakes", `{}`).bad("name")
	a.do("PUT", home, `{}`).bad("/updates")
	a.do("PATCH", home, `{}`).bad("inUse")
	a.alter(home, `{"@type":"explode"}`).bad("explode")
	a.alter(home, `null`).bad("@type")
	a.alter(home, `{"@type":"setProperty","property":"k"}`).bad("needs a value")
	a.alter(home, slices.Repeat([]string{unset("k")}, 10_001)...).bad("at most 10000")
	a.delete(home + "?force=yes").bad("true or false")
	a.get(home + "/catalogs?details=%zz").bad("query")
	a.get(home).ok()
}

var placeholder = regexp.MustCompile(`\{\w+\}`)

func TestEveryOperationIsServedOrListed(t *testing.T) {
	for endpoint := range needSpec(t).replies {
		method, path, _ := strings.Cut(endpoint, " ")
		path = placeholder.ReplaceAllString(path, "x")
		served := slices.ContainsFunc(gravitino.RouteTable(), func(r [3]string) bool { return r[0] == method && fits(r[1], path, false) })
		if served == slices.ContainsFunc(gravitino.Unserved(), func(pattern string) bool { return fits(pattern, path, true) }) {
			t.Errorf("%s is in both of the route tables, or in neither", endpoint)
		}
	}
}

func TestManualListsTheRoutes(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/gravitino.md")
	must(t, err)
	metrics, err := os.ReadFile("../../../docs/metrics.md")
	must(t, err)
	var want, got []string
	for _, r := range gravitino.RouteTable() {
		if want = append(want, r[0]+" "+r[1]); !strings.Contains(string(metrics), "`"+r[2]+"`") {
			t.Errorf("metrics.md lacks the operation %s", r[2])
		}
	}
	for _, pattern := range gravitino.Unserved() {
		want = append(want, "none "+pattern)
	}
	const m = "/metalakes/{metalake}"
	expand := strings.NewReplacer("M", m, "S", m+"/catalogs/{catalog}/schemas/{schema}", "O", m+"/objects/{type}/{object}")
	for _, row := range regexp.MustCompile("(?m)^\\| (`[/MSO].*`) \\| ([A-Z, ]+|none) \\|$").FindAllStringSubmatch(string(manual), -1) {
		for path := range strings.SplitSeq(strings.ReplaceAll(row[1], "`", ""), ", ") {
			for method := range strings.SplitSeq(row[2], ", ") {
				got = append(got, method+" "+expand.Replace(path))
			}
		}
	}
	slices.Sort(want)
	slices.Sort(got)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("gravitino.md (-served +listed):\n%s", diff)
	}
}
