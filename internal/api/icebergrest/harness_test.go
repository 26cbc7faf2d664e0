package icebergrest_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tarncatalog/tarn/internal/api/icebergrest/spectest"
	"github.com/tarncatalog/tarn/internal/server"
	"github.com/tarncatalog/tarn/internal/server/servertest"
)

// api calls a real server, and checks each reply against the OpenAPI file.
type api struct {
	*servertest.Server
	t      *testing.T
	data   string // --data
	base   string // goes before a target that has no leading slash
	client *http.Client
	adjust []func(*server.Settings)
}

// start runs a server that has the namespace db.
func start(t *testing.T, adjust ...func(*server.Settings)) *api {
	t.Helper()
	a := &api{t: t, data: t.TempDir(), base: "/v1/", client: &http.Client{Transport: &http.Transport{}}}
	a.adjust = append([]func(*server.Settings){func(s *server.Settings) { s.Data = a.data }}, adjust...)
	a.open()
	a.post("namespaces", `{"namespace":["db"]}`).want(200)
	return a
}

func (a *api) open() {
	a.Server = servertest.Start(a.t, a.adjust...)
	a.t.Cleanup(a.client.CloseIdleConnections) // A stop waits for a connection that has sent nothing.
}

func (a *api) stop() {
	a.client.CloseIdleConnections()
	a.Stop()
}

func (a *api) restart() {
	a.stop()
	a.open()
}

// run runs a subtest against the same server.
func (a *api) run(name string, f func(*api)) {
	a.t.Run(name, func(t *testing.T) {
		sub := *a
		sub.t = t
		f(&sub)
	})
}

func (a *api) get(target string, header ...string) *reply {
	a.t.Helper()
	return a.do("GET", target, "", header...)
}

func (a *api) post(target, body string, header ...string) *reply {
	a.t.Helper()
	return a.do("POST", target, body, header...)
}

// do sends the target exactly as it is spelled. Headers are names and values, in turn.
func (a *api) do(method, target, body string, header ...string) *reply {
	a.t.Helper()
	r, err := a.send(method, target, strings.NewReader(body), header...)
	if err != nil {
		a.t.Fatalf("%s %.200s: %v", method, target, err)
	}
	return r
}

func (a *api) send(method, target string, body io.Reader, header ...string) (*reply, error) {
	a.t.Helper()
	if !strings.HasPrefix(target, "/") {
		target = a.base + target
	}
	req, err := http.NewRequestWithContext(a.t.Context(), method, a.URL, body)
	if err != nil {
		return nil, err
	}
	req.URL.Opaque, req.URL.RawQuery, _ = strings.Cut(target, "?")
	req.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	req.Host = req.Header.Get("Host")
	res, err := a.client.Do(req)
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	return receive(a.t, method, target, res)
}

type reply struct {
	t       *testing.T
	request string
	status  int
	header  http.Header
	body    []byte
	value   any
}

// receive reads a reply and checks what must hold of every one.
func receive(t *testing.T, method, target string, res *http.Response) (*reply, error) {
	t.Helper()
	body, err := io.ReadAll(res.Body)
	if err != nil {
		return nil, err
	}
	r := &reply{t: t, request: fmt.Sprintf("%s %.200s", method, target), status: res.StatusCode, header: res.Header, body: body}
	if strings.HasPrefix(target, "/tarn/") || strings.HasPrefix(target, "/api/") { // Their own tests check these.
		if len(body) > 0 {
			err = json.Unmarshal(body, &r.value)
		}
		return r, err
	}
	spec, err := spectest.Load()
	if err == nil {
		err = spec.Check(method, target, r.status, body)
	}
	if err != nil {
		t.Errorf("%s breaks the OpenAPI file: %v", r, err)
	}
	return r, r.parse(method)
}

func (r *reply) parse(method string) error {
	if method == "HEAD" || r.status == 204 || r.status == 304 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(r.body))
	decoder.UseNumber()
	if err := decoder.Decode(&r.value); err != nil || r.header.Get("Content-Type") != "application/json" {
		return fmt.Errorf("%s is not JSON", r)
	}
	if r.status >= 400 && (r.at("error.code") != strconv.Itoa(r.status) || r.at("error.type") == absent || r.at("error.message") == absent) {
		return fmt.Errorf("%s is not in the protocol's error shape", r)
	}
	return nil
}

func (r *reply) String() string { return fmt.Sprintf("%s: %d %.700s", r.request, r.status, r.body) }
func (r *reply) tag() string    { return r.header.Get("ETag") }
func (r *reply) file() string   { return r.at("metadata-location") }

const absent = "<absent>"

// at returns the value at a path such as "metadata.schemas.0", or an array's
// length for "#". Strings are returned bare, and other values as JSON.
func (r *reply) at(path string) string {
	value := r.value
	for step := range strings.SplitSeq(path, ".") {
		found := false
		switch v := value.(type) {
		case map[string]any:
			value, found = v[step]
		case []any:
			if i, err := strconv.Atoi(step); step == "#" {
				value, found = len(v), true
			} else if err == nil && i < len(v) {
				value, found = v[i], true
			}
		}
		if !found {
			return absent
		}
	}
	if text, ok := value.(string); ok {
		return text
	}
	return quote(value)
}

// want checks the status, and then paths and their values, in turn.
func (r *reply) want(status int, pairs ...string) *reply {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("%s\nwant status %d", r, status)
	}
	for i := 0; i < len(pairs); i += 2 {
		if got := r.at(pairs[i]); got != pairs[i+1] {
			r.t.Errorf("%s: %s = %.700s, want %.700s", r.request, pairs[i], got, pairs[i+1])
		}
	}
	return r
}

// refused checks an error. Its type is given without "Exception", or is "" for any.
func (r *reply) refused(status int, typ, message string) {
	r.t.Helper()
	if r.status != status || typ != "" && r.at("error.type") != typ+"Exception" || !strings.Contains(r.at("error.message"), message) {
		r.t.Errorf("%s\nwant %d %s with %q", r, status, typ, message)
	}
}

func quote(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func local(location string) string { return strings.TrimPrefix(location, "file://") }

func read(t *testing.T, location string) string {
	t.Helper()
	content, err := os.ReadFile(local(location))
	must(t, err)
	return string(content)
}

// write makes a file and returns its location.
func write(t *testing.T, location, content string) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(local(location)), 0o777))
	must(t, os.WriteFile(local(location), []byte(content), 0o666))
	return location
}

// tree lists what is under a location: its files, and with dirs its directories too.
func tree(t *testing.T, location string, dirs bool) (names []string) {
	t.Helper()
	must(t, filepath.WalkDir(local(location), func(name string, entry fs.DirEntry, err error) error {
		if err == nil && (dirs || !entry.IsDir()) {
			names = append(names, name)
		} else if os.IsNotExist(err) {
			return nil
		}
		return err
	}))
	return names
}
