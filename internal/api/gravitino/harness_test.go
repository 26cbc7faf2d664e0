package gravitino_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/internal/server"
	"github.com/tarncatalog/tarn/internal/server/servertest"
)

const (
	home   = "/metalakes/default"
	lake   = home + "/catalogs/lake"
	db     = lake + "/schemas/db"
	tables = db + "/tables"
	table  = tables + "/t"

	icebergTable = "^/v1/lake/namespaces/db/tables/t"
)

// api calls a real server, and checks each reply against the OpenAPI files.
type api struct {
	*servertest.Server
	t      testing.TB
	client *http.Client
	files  string // a directory that filesets may use
}

// start gives the default catalog the schema db.
func start(t testing.TB) *api {
	if t, ok := t.(*testing.T); ok {
		t.Parallel()
	}
	files, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	a := &api{t: t, client: &http.Client{Transport: &http.Transport{}}, files: files}
	a.Server = servertest.Start(t, func(s *server.Settings) { s.AllowLocation = []string{files} })
	t.Cleanup(a.client.CloseIdleConnections)
	a.post(lake+"/schemas", `{"name":"db"}`).ok()
	return a
}

// catalog makes a catalog that is named after its type, and returns its schema db.
func (a *api) catalog(typ string) string {
	a.post(home+"/catalogs", `{"name":%q,"type":%[1]q}`, typ).ok()
	a.post(home+"/catalogs/"+typ+"/schemas", `{"name":"db"}`).ok()
	return home + "/catalogs/" + typ + "/schemas/db"
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (a *api) get(target string) *reply    { a.t.Helper(); return a.do("GET", target, "") }
func (a *api) delete(target string) *reply { a.t.Helper(); return a.do("DELETE", target, "") }

func (a *api) post(target, format string, args ...any) *reply {
	a.t.Helper()
	return a.do("POST", target, fmt.Sprintf(format, args...))
}

func (a *api) alter(target string, updates ...string) *reply {
	a.t.Helper()
	return a.do("PUT", target, `{"updates":[`+strings.Join(updates, ",")+`]}`)
}

func (a *api) use(target string, inUse bool) *reply {
	a.t.Helper()
	return a.do("PATCH", target, fmt.Sprintf(`{"inUse":%t}`, inUse))
}

func rename(name string) string { return fmt.Sprintf(`{"@type":"rename","newName":%q}`, name) }
func comment(text string) string {
	return fmt.Sprintf(`{"@type":"updateComment","newComment":%q}`, text)
}
func unset(key string) string { return fmt.Sprintf(`{"@type":"removeProperty","property":%q}`, key) }
func set(key, value string) string {
	return fmt.Sprintf(`{"@type":"setProperty","property":%q,"value":%q}`, key, value)
}

// do sends the target as it is spelled, under /api. After a "^" it is another API's. Headers are names and values, in turn.
func (a *api) do(method, target, body string, header ...string) *reply {
	a.t.Helper()
	full, foreign := strings.CutPrefix(target, "^")
	if !foreign {
		full = "/api" + target
	}
	req, err := http.NewRequestWithContext(a.t.Context(), method, a.URL, strings.NewReader(body))
	must(a.t, err)
	req.URL.Opaque, req.URL.RawQuery, _ = strings.Cut(full, "?")
	req.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	res, err := a.client.Do(req)
	must(a.t, err)
	defer res.Body.Close()
	r := &reply{t: a.t, asked: fmt.Sprintf("%s %.200s %.400s", method, target, body), status: res.StatusCode, header: res.Header}
	r.text, err = io.ReadAll(res.Body)
	must(a.t, err)
	dec := json.NewDecoder(strings.NewReader(string(r.text)))
	if dec.UseNumber(); dec.Decode(&r.json) != nil && !foreign {
		a.t.Fatalf("%s: got %d %.200s, which is not JSON", r.asked, r.status, r.text)
	}
	if !foreign {
		s, err := loadSpec()
		must(a.t, err)
		if err := s.check(method, strings.TrimPrefix(req.URL.Opaque, "/api"), r.status, r.text); err != nil {
			a.t.Errorf("%s: %.2000s breaks the OpenAPI files: %v", r.asked, r.text, err)
		}
	}
	return r
}

type reply struct {
	t      testing.TB
	asked  string
	status int
	header http.Header
	text   []byte
	json   any
}

func (r *reply) ok() *reply {
	r.t.Helper()
	if r.status != 200 {
		r.t.Fatalf("%s: got %d %s", r.asked, r.status, r.text)
	}
	return r
}

// fails wants an exception whose message holds the text.
func (r *reply) fails(status, code int, exception, text string) {
	r.t.Helper()
	if r.status != status || r.at("code") != strconv.Itoa(code) || r.at("type") != exception+"Exception" ||
		!strings.Contains(r.at("message"), text) || r.at("stack") != "[]" {
		r.t.Errorf("%s: got %d %.600s, want %d, %d, %s and %q", r.asked, r.status, r.text, status, code, exception, text)
	}
}

func (r *reply) bad(text string) { r.t.Helper(); r.fails(400, 1001, "IllegalArgument", text) }
func (r *reply) unsupported(text string) {
	r.t.Helper()
	r.fails(405, 1006, "UnsupportedOperation", text)
}
func (r *reply) missing(noun string) { r.t.Helper(); r.fails(404, 1003, "NoSuch"+noun, "") }
func (r *reply) exists(noun string)  { r.t.Helper(); r.fails(409, 1004, noun+"AlreadyExists", "") }
func (r *reply) dropped(want bool)   { r.t.Helper(); r.ok().has("dropped", strconv.FormatBool(want)) }

// at follows a path, parted by slashes, of members and indexes, in which "*" is every item.
// It returns a string as it is, and anything else as JSON with its members in order.
func (r *reply) at(path string) string {
	value := follow(r.json, strings.Split(path, "/"))
	if text, ok := value.(string); ok {
		return text
	}
	text, _ := json.Marshal(value)
	return string(text)
}

func follow(value any, path []string) any {
	if len(path) == 0 {
		return value
	}
	items, isArray := value.([]any)
	if !isArray {
		return follow(object(value)[path[0]], path[1:])
	}
	all := []any{}
	for i, item := range items {
		if all = append(all, follow(item, path[1:])); path[0] == strconv.Itoa(i) {
			return all[i]
		}
	}
	return all
}

// has takes paths and what is wanted at each, in turn. JSON may be spelled in any way.
func (r *reply) has(pairs ...string) *reply {
	r.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		got, want := r.at(pairs[i]), pairs[i+1]
		var parsed any
		if dec := json.NewDecoder(strings.NewReader(want)); got != want && strings.IndexAny(want, "[{") == 0 {
			dec.UseNumber()
			must(r.t, dec.Decode(&parsed))
			text, _ := json.Marshal(parsed)
			want = string(text)
		}
		if got != want {
			r.t.Errorf("%s: %s =\n%s, want\n%s, in %d %.300s", r.asked, pairs[i], got, want, r.status, r.text)
		}
	}
	return r
}
