package nessie_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"

	"github.com/tarncatalog/tarn/internal/catalog"
	"github.com/tarncatalog/tarn/internal/server/servertest"
)

const empty = catalog.EmptyCommit

// api calls a real server.
type api struct {
	*servertest.Server
	t      *testing.T
	client *http.Client
}

func start(t *testing.T) *api {
	t.Parallel()
	a := &api{servertest.Start(t), t, &http.Client{Transport: &http.Transport{}}}
	t.Cleanup(a.client.CloseIdleConnections)
	return a
}

// startUnchecked runs a server that takes made-up pointers.
func startUnchecked(t *testing.T) *api {
	a := start(t)
	a.post("/tarn/v1/catalogs/lake/configure", `{"unchecked-pointers":true}`).ok()
	return a
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (a *api) get(target string) *reply { return a.do("GET", target, "") }

func (a *api) post(target, body string, header ...string) *reply {
	return a.do("POST", target, body, header...)
}

// do sends the target as it is spelled, under /api/v2 unless it starts with a slash. Headers are names and values, in turn.
func (a *api) do(method, target, body string, header ...string) *reply {
	if !strings.HasPrefix(target, "/") {
		target = "/api/v2/" + target
	}
	req, err := http.NewRequestWithContext(a.t.Context(), method, a.URL, strings.NewReader(body))
	must(a.t, err)
	req.URL.Opaque, req.URL.RawQuery, _ = strings.Cut(target, "?")
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Nessie-Client-Spec", "2")
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	res, err := a.client.Do(req)
	must(a.t, err)
	defer res.Body.Close()
	r := &reply{t: a.t, asked: fmt.Sprintf("%s %.200s %.200s", method, target, body), status: res.StatusCode}
	r.text, err = io.ReadAll(res.Body)
	must(a.t, err)
	if len(r.text) > 0 {
		r.json = parse(a.t, r.text)
	}
	return r
}

func parse(t *testing.T, text []byte) (value any) {
	t.Helper()
	dec := json.NewDecoder(bytes.NewReader(text))
	dec.UseNumber()
	must(t, dec.Decode(&value))
	return value
}

type reply struct {
	t      *testing.T
	asked  string
	status int
	text   []byte
	json   any
}

func (r *reply) ok() *reply {
	r.t.Helper()
	if r.status/100 != 2 {
		r.t.Fatalf("%s: got %d %s", r.asked, r.status, r.text)
	}
	return r
}

// fails wants an error whose message holds the text.
func (r *reply) fails(status int, code, text string) *reply {
	r.t.Helper()
	if r.status != status || r.at("status") != strconv.Itoa(status) || r.at("errorCode") != code || !strings.Contains(r.at("message"), text) {
		r.t.Errorf("%s: got %d %.600s, want %d %s with %q", r.asked, r.status, r.text, status, code, text)
	}
	return r
}

func (r *reply) bad(text string) { r.t.Helper(); r.fails(400, "BAD_REQUEST", text) }

// conflicts wants the types and the keys of a 409's conflicts.
func (r *reply) conflicts(types, keys string) {
	r.t.Helper()
	r.fails(409, "REFERENCE_CONFLICT", "").has("errorDetails.conflicts.*.conflictType", types).has("errorDetails.conflicts.*.key.elements", keys)
}

// at follows a path of members and indexes, in which "*" is every item. It joins
// the results with spaces, and the items of an array at the end with slashes.
func (r *reply) at(path string) string { return follow(r.json, strings.Split(path, ".")) }

func follow(value any, path []string) string {
	switch v := value.(type) {
	case map[string]any:
		if len(path) > 0 {
			return follow(v[path[0]], path[1:])
		}
		text, _ := json.Marshal(v)
		return string(text)
	case []any:
		rest, separator := path, "/"
		if len(path) > 0 {
			if i, err := strconv.Atoi(path[0]); err == nil && i < len(v) {
				return follow(v[i], path[1:])
			} else if err == nil {
				return "-"
			}
			rest, separator = path[1:], " "
		}
		var items []string
		for _, item := range v {
			items = append(items, follow(item, rest))
		}
		return strings.Join(items, separator)
	case nil:
		return "-"
	}
	return fmt.Sprint(value)
}

func (r *reply) has(path, want string) *reply {
	r.t.Helper()
	if got := r.at(path); got != want {
		r.t.Errorf("%s: %s = %q, want %q, in %d %.600s", r.asked, path, got, want, r.status, r.text)
	}
	return r
}

// is wants the whole body, since clients refuse members that they do not know.
func (r *reply) is(format string, args ...any) {
	r.t.Helper()
	if diff := cmp.Diff(parse(r.t, fmt.Appendf(nil, format, args...)), r.json); diff != "" {
		r.t.Errorf("%s (-want +got):\n%s", r.asked, diff)
	}
}

// pages follows a listing's tokens, and joins what each page has at path with bars.
func (a *api) pages(target, path string) string {
	a.t.Helper()
	var pages []string
	for token := ""; token != "-"; {
		r := a.get(target + "&page-token=" + token + "&pageToken=" + token).ok()
		pages, token = append(pages, r.at(path)), r.at("token")
		r.has("hasMore", strconv.FormatBool(token != "-"))
	}
	return strings.Join(pages, "|")
}

func same(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// keyJSON takes elements that are parted by slashes.
func keyJSON(path string) string {
	elements, _ := json.Marshal(strings.Split(path, "/"))
	return fmt.Sprintf(`{"elements":%s}`, elements)
}

func put(path, content string) string {
	return fmt.Sprintf(`{"type":"PUT","key":%s,"content":%s}`, keyJSON(path), content)
}
func del(path string) string { return fmt.Sprintf(`{"type":"DELETE","key":%s}`, keyJSON(path)) }
func unchanged(path string) string {
	return fmt.Sprintf(`{"type":"UNCHANGED","key":%s}`, keyJSON(path))
}
func namespace(path string) string { return put(path, `{"type":"NAMESPACE","elements":["x"]}`) }

// table points at a table that has no snapshot. An empty id is none.
func table(id, location string) string {
	return fmt.Sprintf(`{"type":"ICEBERG_TABLE","id":%s,"metadataLocation":%q,"snapshotId":-1,"schemaId":0,"specId":0,"sortOrderId":0}`,
		strings.Replace(strconv.Quote(id), `""`, "null", 1), location)
}

func commitBody(ops ...string) string {
	return fmt.Sprintf(`{"commitMeta":{"message":"m"},"operations":[%s]}`, strings.Join(ops, ","))
}

func (a *api) commitAt(ref, hash string, ops ...string) *reply {
	return a.post("trees/"+url.PathEscape(ref)+"@"+hash+"/history/commit", commitBody(ops...))
}

// commit commits at the head, and returns the new one.
func (a *api) commit(ref string, ops ...string) string {
	a.t.Helper()
	return a.commitAt(ref, a.head(ref), ops...).ok().at("targetBranch.hash")
}

func (a *api) head(ref string) string {
	a.t.Helper()
	return a.get("trees/" + url.PathEscape(ref)).ok().at("reference.hash")
}

func (a *api) newRef(typ, name, hash string) *reply {
	return a.post("trees?type="+typ+"&name="+name, fmt.Sprintf(`{"type":"DETACHED","hash":%q}`, hash))
}

func (a *api) content(ref, key string) *reply { return a.get("trees/" + ref + "/contents/" + key) }

func (a *api) id(ref, key string) string {
	a.t.Helper()
	return a.content(ref, key).ok().at("content.id")
}

func (a *api) keys(ref string) string {
	a.t.Helper()
	return a.get("trees/" + ref + "/entries").ok().at("entries.*.name.elements")
}

const schema = `{"type":"struct","fields":[{"id":1,"name":"id","type":"long","required":false}]}`

// restTable makes the table db.t through Iceberg's protocol.
func (a *api) restTable() *reply {
	a.post("/v1/namespaces", `{"namespace":["db"]}`).ok()
	return a.post("/v1/namespaces/db/tables", `{"name":"t","schema":`+schema+`}`).ok()
}

// nextFile writes, as a Nessie client would, a metadata file beside the one that a REST reply has, with old replaced by new.
func (a *api) nextFile(loaded *reply, oldAndNew ...string) string {
	content := strings.NewReplacer(oldAndNew...).Replace(loaded.at("metadata"))
	name := filepath.Join(filepath.Dir(strings.TrimPrefix(loaded.at("metadata-location"), "file://")), uuid.NewString()+".metadata.json")
	must(a.t, os.WriteFile(name, []byte(content), 0o600))
	return "file://" + name
}
