package admin_test

import (
	"cmp"
	"fmt"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/internal/api/admin"
	"github.com/tarncatalog/tarn/internal/server"
	"github.com/tarncatalog/tarn/internal/server/servertest"
)

// Besides these tests, api.send holds every exchange in this package's tests to openapi.yaml.

func TestTheDescriptionIsServedToAnyone(t *testing.T) {
	t.Parallel()
	a := &api{Server: servertest.Start(t, servertest.WithAuth(t)), t: t}
	want, err := os.ReadFile("openapi.yaml")
	if err != nil {
		t.Fatal(err)
	}
	same(t, a.get("/iceberg/tarn/v1/openapi.yaml").want(200).body, string(want))
	a.post("/tarn/v1/openapi.yaml", "{}").want(401)
}

func TestTheDescriptionHasEachRouteUnderItsName(t *testing.T) {
	var routes []string
	for _, o := range described().operations {
		if o.id() != "get_sign_in" { // The server answers that itself.
			routes = append(routes, o.method+" "+o.path)
			same(t, new(admin.Handler).Operation(httptest.NewRequest(o.method, o.path, nil)), o.id())
		}
	}
	same(t, slices.Sorted(slices.Values(routes)), slices.Sorted(slices.Values(admin.Routes())))
}

// A handler names the first member that it does not know, so it has passed those before it.
func TestHandlersKnowEachDescribedMember(t *testing.T) {
	a, d := start(t), described()
	for _, o := range d.operations {
		schema := d.resolve(object(o.content, "requestBody", "content", "application/json", "schema"))
		for member := range object(schema, "properties") {
			a.post(strings.Replace(o.path, "{catalog}", "lake", 1), fmt.Sprintf(`{%q:null,"unheard-of":0}`, member)).
				refused(400, "BadRequest", "/unheard-of is not a member")
		}
	}
}

func TestAReadTakesOnlyItsDescribedParameters(t *testing.T) {
	a, d := start(t), described()
	for _, o := range d.operations {
		if o.method != "GET" || o.id() == "get_sign_in" {
			continue
		}
		var names []string
		parameters, _ := o.content["parameters"].([]any)
		for _, listed := range parameters {
			if p := d.resolve(object(listed)); p["in"] == "query" {
				names = append(names, p["name"].(string))
			}
		}
		a.get(strings.NewReplacer("{", "", "}", "").Replace(o.path)+"?brunch=dev").
			refused(400, "BadRequest", "takes "+cmp.Or(strings.Join(names, ", "), "no parameter")+`, not "brunch"`)
	}
}

func TestEachNameInTheHandlersIsDescribed(t *testing.T) {
	text, err := os.ReadFile("openapi.yaml")
	if err != nil {
		t.Fatal(err)
	}
	sources, _ := filepath.Glob("*.go")
	names := regexp.MustCompile("`json:\"([\\w-]+)|query\\.Get\\(\"([\\w-]+)\"")
	found := 0
	for _, source := range slices.DeleteFunc(sources, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		code, err := os.ReadFile(source)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range names.FindAllStringSubmatch(string(code), -1) {
			found++
			if !regexp.MustCompile(`(?m)^ +"?` + match[1] + match[2] + `"?:|name: ` + match[1] + match[2] + `,`).Match(text) {
				t.Errorf("%s has %s, which openapi.yaml lacks", source, match[0])
			}
		}
	}
	if found == 0 {
		t.Error("found no names to check")
	}
}

func TestDeparturesFromTheDescriptionAreFound(t *testing.T) {
	for _, c := range []struct {
		method, path, body string
		status             int
		reply              string
	}{
		{"GET", "nodes", "", 200, `{"nodes":[],"more":1}`},
		{"GET", "nodes", "", 200, `{"nodes":null}`},
		{"GET", "nodes", "", 204, ""},
		{"GET", "nodes?all=1", "", 200, `{"nodes":[]}`},
		{"GET", "nodes", "", 400, `{"message":"flat"}`},
		{"GET", "elsewhere", "", 200, `{}`},
		{"GET", "grants-to", "", 200, `{"grants":[]}`},
		{"POST", "drop-role", `{"name":"a","force":true}`, 204, ""},
	} {
		target, _ := url.Parse("/tarn/v1/" + c.path)
		if described().check(c.method, target, c.body, c.status, c.reply) == nil {
			t.Errorf("%v was accepted", c)
		}
	}
}

// Each line of the tour is a request that must succeed: a path as api.send takes it, in which
// "@" stands for /tarn/v1/, and a body if it is a POST. "$id" is the last id that a reply had.
func TestEveryOperationAnswersAsDescribed(t *testing.T) {
	receiver := httptest.NewServer(nil)
	t.Cleanup(receiver.Close)
	a := start(t, func(s *server.Settings) { s.WebhookHosts = []string{receiver.Listener.Addr().String()} })
	a.createTables("t", "gone")
	tour, err := os.ReadFile("testdata/tour.txt")
	if err != nil {
		t.Fatal(err)
	}
	a.send("DELETE", tables+"/gone", "").want(204)
	event := a.nextCommitOf(func() { a.commit("t", set("k", "v")) })
	if err := described().Validate("openapi.yaml#/components/schemas/Event", []byte(event)); err != nil {
		t.Error(err)
	}

	called, id := map[string]bool{"watch": true}, ""
	for line := range strings.Lines(string(tour)) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		path, body, _ := strings.Cut(strings.NewReplacer("@", "/tarn/v1/", "$id", id, "$receiver", receiver.URL).Replace(line), " ")
		method := map[bool]string{true: "GET", false: "POST"}[body == ""]
		r := a.send(method, path, body)
		if r.status >= 300 {
			t.Fatalf("%s: %d %s", line, r.status, r.body)
		} else if r.body != "" && r.member("id") != "" {
			id = r.member("id")
		}
		called[r.operation] = true
	}
	for _, o := range described().operations {
		if !called[o.id()] {
			t.Errorf("the tour does not call %s", o.id())
		}
	}
}

func (a *api) nextCommitOf(write func()) string {
	stream := a.subscribe("")
	write()
	return a.nextCommit(stream)
}
