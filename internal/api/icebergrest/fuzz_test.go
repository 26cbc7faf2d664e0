package icebergrest_test

import (
	"bufio"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/internal/server"
)

// FuzzRequest sends one request to a catalog that holds db.t and db.v. In its
// body, @home stands for the warehouse and @file for the metadata file of db.t.
func FuzzRequest(f *testing.F) {
	for _, seed := range [][3]string{
		{"GET", "config?warehouse=lake", ""},
		{"GET", "lake/namespaces?parent=db&pageToken=AWE&pageSize=1", ""},
		{"GET", "namespaces/db%1Fa+b/tables/t?snapshots=refs", ""},
		{"HEAD", view, ""},
		{"DELETE", table + "?purgeRequested=true", ""},
		{"POST", "namespaces", object(`"namespace":["db","a b"]`, withProperty("location", "@home/x"))},
		{"POST", "namespaces/db/properties", `{"removals":["a"],"updates":{"b":"c"}}`},
		{"POST", tables, newTable("n", `"location":"@home/n"`, withProperty("format-version", "3"),
			`"partition-spec":{"fields":[{"source-id":1,"name":"p","transform":"bucket[4]"}]}`)},
		{"POST", tables, newTable("n", `"stage-create":true`, withProperty("write.metadata.compression-codec", "gzip"))},
		{"POST", tables + "/n", commit(assertCreate, firstUpdates)},
		{"POST", table, appendSnapshot(2, 1, 2)},
		{"POST", table, commit("", addColumn, setLocation("@home/moved"), set("write.metadata.delete-after-commit.enabled", "true"))},
		{"POST", table, commit("", `{"action":"remove-snapshots","snapshot-ids":[1]},{"action":"upgrade-format-version","format-version":3}`)},
		{"POST", table + "/metrics", scanReport},
		{"POST", table + "/unregister", ""},
		{"POST", "namespaces/db/register", registering("t", "@file", `"overwrite":true`)},
		{"POST", "tables/rename", renaming(identifier("db", "t"), identifier("db", "a/b"))},
		{"POST", transaction, changes(changeOf(commit("", addColumn), "db", "t"), changeOf(commit(assertCreate, firstUpdates), "db", "n"))},
		{"POST", views, newView("n")},
		{"POST", view, commit("", replaceSQL("select 2"))},
	} {
		f.Add(seed[0], seed[1], seed[2])
	}
	srv, err := server.Open(f.Context(), server.Settings{Listen: "127.0.0.1:0", Data: f.TempDir()}, slog.New(slog.DiscardHandler))
	must(f, err)
	f.Cleanup(func() { must(f, srv.Serve(f.Context())) }) // The context has ended, so this only closes.

	var file string
	f.Fuzz(func(t *testing.T, method, target, body string) {
		c := direct{t, srv}
		if file == "" {
			file = c.fill()
		}
		r := c.call(method, target, strings.NewReplacer("@home", srv.Warehouse, "@file", file).Replace(body))
		if r != nil && r.status < 300 && method != "GET" && method != "HEAD" {
			file = ""
			c.loadAndDrop("")
		}
	})
}

// direct calls the handler without a connection.
type direct struct {
	t   *testing.T
	srv *server.Server
}

// call returns nil for a request that net/http would not pass on.
func (c direct) call(method, target, body string) *reply {
	c.t.Helper()
	text := fmt.Sprintf("%s /v1/%s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", method, target, len(body), body)
	req, err := http.ReadRequest(bufio.NewReader(strings.NewReader(text)))
	if err != nil || strings.ContainsAny(method+target, " \n") {
		return nil
	}
	w := httptest.NewRecorder()
	c.srv.ServeHTTP(w, req)
	r := &reply{t: c.t, request: method + " " + target, status: w.Code, header: w.Header(), body: w.Body.Bytes()}
	if must(c.t, r.parse(method)); r.status >= 500 {
		c.t.Fatal(r)
	}
	return r
}

func (c direct) fill() (file string) {
	c.call("POST", "namespaces", newNamespace("db")).want(200)
	c.call("POST", views, newView("v")).want(200)
	c.call("POST", tables, newTable("t")).want(200)
	return c.call("POST", table, appendSnapshot(1, 0, 1)).want(200).file()
}

// loadAndDrop empties a namespace, checking that each table and view in it can be read.
func (c direct) loadAndDrop(namespace string) {
	each := func(target, format string, f func(name string)) {
		r := c.call("GET", target, "").want(200)
		for i := range len(r.value.(map[string]any)[strings.Split(format, ".")[0]].([]any)) {
			f(fullEscape(r.at(fmt.Sprintf(format, i))))
		}
	}
	prefix, depth := "", 0
	if namespace != "" {
		prefix, depth = namespace+"%1F", strings.Count(namespace, "%1F")+1
	}
	each("namespaces?parent="+namespace, fmt.Sprintf("namespaces.%%d.%d", depth), func(name string) { c.loadAndDrop(prefix + name) })
	if namespace == "" {
		return
	}
	for kind, parse := range map[string]func([]byte) error{
		"/tables": func(data []byte) error { _, err := iceberg.ParseTable(data); return err },
		"/views":  func(data []byte) error { _, err := iceberg.ParseView(data); return err },
	} {
		list := "namespaces/" + namespace + kind
		each(list, "identifiers.%d.name", func(name string) {
			must(c.t, parse([]byte(c.call("GET", list+"/"+name, "").want(200).at("metadata"))))
			c.call("DELETE", list+"/"+name, "").want(204)
		})
	}
	c.call("DELETE", "namespaces/"+namespace, "").want(204)
}
