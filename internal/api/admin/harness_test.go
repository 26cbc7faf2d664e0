package admin_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tarncatalog/tarn/internal/server"
	"github.com/tarncatalog/tarn/internal/server/servertest"
)

// api is a running server that has the namespace db.
type api struct {
	*servertest.Server
	t *testing.T
}

func start(t *testing.T, adjust ...func(*server.Settings)) *api {
	t.Helper()
	t.Parallel()
	a := &api{servertest.Start(t, adjust...), t}
	a.post("/v1/namespaces", `{"namespace":["db"]}`).want(200)
	return a
}

type reply struct {
	t      *testing.T
	status int
	body   string
	// operation is its id in openapi.yaml.
	operation string
}

// send takes a path from the server's root, or else from the default catalog's.
func (a *api) send(method, path, body string, header ...string) reply {
	a.t.Helper()
	if !strings.HasPrefix(path, "/") {
		path = "/tarn/v1/catalogs/lake/" + path
	}
	req, err := http.NewRequestWithContext(a.t.Context(), method, a.URL+path, strings.NewReader(body))
	if err != nil {
		a.t.Fatal(err)
	}
	if len(header) > 0 {
		req.Header.Set(header[0], header[1])
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		a.t.Fatal(err)
	}
	defer resp.Body.Close()
	content, err := io.ReadAll(resp.Body)
	if err != nil {
		a.t.Fatal(err)
	}
	if strings.HasPrefix(path, "/tarn/") && (strings.Contains(string(content), `"body"`) || strings.Contains(string(content), `"checksum"`)) {
		a.t.Errorf("%s shows a stored body: %s", path, content)
	}
	if strings.HasPrefix(path, "/tarn/") {
		if err := described().check(method, req.URL, body, resp.StatusCode, string(content)); err != nil {
			a.t.Errorf("%s %s departs from openapi.yaml: %v", method, path, err)
		}
	}
	r := reply{t: a.t, status: resp.StatusCode, body: string(content)}
	if o, found := described().find(method, req.URL.EscapedPath()); found {
		r.operation = o.id()
	}
	return r
}

func (a *api) get(path string) reply {
	a.t.Helper()
	return a.send("GET", path, "")
}

func (a *api) post(path, body string, header ...string) reply {
	a.t.Helper()
	return a.send("POST", path, body, header...)
}

func (r reply) want(status int) reply {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("status %d, want %d: %s", r.status, status, r.body)
	}
	return r
}

func (r reply) refused(status int, typ, message string) reply {
	r.t.Helper()
	e := decode[struct {
		Error struct {
			Type, Message string
			Code          int
		}
	}](r).Error
	if r.status != status || e.Code != status || e.Type != typ+"Exception" || !strings.Contains(e.Message, message) {
		r.t.Errorf("got %d %s, want %d %sException with %q", r.status, r.body, status, typ, message)
	}
	return r
}

// member returns one member of the reply: a string's text, or else its JSON.
func (r reply) member(name string) string {
	r.t.Helper()
	value := decode[map[string]json.RawMessage](r)[name]
	var text string
	if json.Unmarshal(value, &text) == nil {
		return text
	}
	return string(value)
}

func decode[T any](r reply) (value T) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.body), &value); err != nil {
		r.t.Fatalf("%v in %s", err, r.body)
	}
	return value
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// walk reads a listing one item a page, and returns one member of each. It calls between after every page.
func (a *api) walk(path, list, member string, between func()) (values []string) {
	a.t.Helper()
	for token := ""; ; between() {
		r := a.get(path + "&pageSize=1&pageToken=" + url.QueryEscape(token)).want(200)
		items := decode[[]json.RawMessage](reply{t: a.t, status: 200, body: r.member(list)})
		if len(items) > 1 {
			a.t.Fatalf("a page of 1 holds %s", r.body)
		}
		for _, item := range items {
			values = append(values, reply{t: a.t, status: 200, body: string(item)}.member(member))
		}
		if token = r.member("next-page-token"); token == "" {
			return values
		}
	}
}

func (a *api) head(ref string) string {
	a.t.Helper()
	return a.get("refs/" + ref).want(200).member("head")
}

func (a *api) create(kind, name string) reply {
	a.t.Helper()
	return a.post("create-ref", fmt.Sprintf(`{"kind":%q,"name":%q}`, kind, name)).want(200)
}

const (
	tables    = "/v1/namespaces/db/tables"
	oneColumn = `"schema":{"type":"struct","fields":[{"id":1,"name":"id","type":"long","required":true}]}`
)

// createTables takes names such as "t" and "t@dev".
func (a *api) createTables(names ...string) {
	a.t.Helper()
	for _, name := range names {
		a.post(tables, fmt.Sprintf(`{"name":%q,%s}`, name, oneColumn)).want(200)
	}
}

func (a *api) commit(table string, updates ...string) reply {
	a.t.Helper()
	return a.post(tables+"/"+table, `{"requirements":[],"updates":[`+strings.Join(updates, ",")+`]}`).want(200)
}

func set(key, value string) string {
	return fmt.Sprintf(`{"action":"set-properties","updates":{%q:%q}}`, key, value)
}

// snapshot adds a table's nth snapshot and makes it current. The summary starts with a comma.
func (a *api) snapshot(n int, summary string) string {
	return fmt.Sprintf(`{"action":"add-snapshot","snapshot":{"snapshot-id":%d,"sequence-number":%[1]d,"timestamp-ms":%d,`+
		`"manifest-list":"%s/%[1]d.avro","summary":{"operation":"append"%[4]s}}},`+
		`{"action":"set-snapshot-ref","ref-name":"main","type":"branch","snapshot-id":%[1]d}`, n, time.Now().UnixMilli(), a.Warehouse, summary)
}
