package icebergrest_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
)

// wire sends bytes as they are, and returns the reply along with its bytes.
func (a *api) wire(method, target, rest string) (*reply, string) {
	a.t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(a.URL, "http://"))
	must(a.t, err)
	defer conn.Close()
	_, err = fmt.Fprintf(conn, "%s %s HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n%s", method, a.base+target, rest)
	must(a.t, err)
	var raw bytes.Buffer
	res, err := http.ReadResponse(bufio.NewReader(io.TeeReader(conn, &raw)), nil)
	must(a.t, err)
	defer res.Body.Close()
	r, err := receive(a.t, method, a.base+target, res)
	must(a.t, err)
	return r, raw.String()
}

func TestETagIsSpeltAsJavaNeedsIt(t *testing.T) {
	t.Parallel()
	a := start(t)
	for _, c := range [][4]string{
		{"POST", tables, "", newTable("t")},
		{"POST", table, "", commit("", set("k", "v"))},
		{"GET", table, "", ""},
		{"GET", table, "If-None-Match: *\r\n", ""},
	} {
		if _, raw := a.wire(c[0], c[1], fmt.Sprintf("%sContent-Length: %d\r\n\r\n%s", c[2], len(c[3]), c[3])); !strings.Contains(raw, "\r\nETag: \"") {
			t.Errorf("%s %s has no quoted ETag:\n%s", c[0], c[1], raw)
		}
	}
}

func TestETagFollowsEveryChange(t *testing.T) {
	t.Parallel()
	a := start(t)
	var seen []string
	changed := func(entry string, r *reply) *reply {
		t.Helper()
		tag := r.want(200).tag()
		same(t, "tag of a load after "+r.request, a.get(entry, "If-None-Match", strings.Join(seen, ", ")).want(200).tag(), tag)
		same(t, "tag of a 304", a.get(entry, "If-None-Match", tag).want(304).tag(), tag)
		seen = append(seen, tag)
		return r
	}
	first := changed(table, a.post(tables, newTable("t", withProperty("k", "a"))))
	changed(table, a.post(table, commit("", set("k", "b"))))
	changed(table, a.post(table, commit("", set("k", "a"))))
	changed(table, a.post("namespaces/db/register", registering("t", first.file(), `"overwrite":true`)))
	a.do("DELETE", table, "").want(204)
	a.get(table, "If-None-Match", "*").want(404)
	tag := changed(table, a.post("namespaces/db/register", registering("t", first.file()))).tag()
	changed(view, a.post(views, newView("v")))
	changed(view, a.post(view, commit("", set("k", "b"))))

	a.restart()
	for header, status := range map[string]int{
		tag: 304, "W/" + tag: 304, `"x", ` + tag: 304, strings.Trim(tag, `"`): 304, "*": 304,
		"": 200, `""`: 200, `"*"`: 200, tag[:len(tag)-2] + `"`: 200,
	} {
		a.get(table, "If-None-Match", header).want(status)
	}
}

func TestLoadOnlyReferencedSnapshots(t *testing.T) {
	t.Parallel()
	a := start(t)
	a.post(tables, newTable("t")).want(200)
	for id := range int64(3) {
		a.post(table, appendSnapshot(id+1, id, id+1)).want(200)
	}
	all := a.post(table, commit("", `{"action":"set-snapshot-ref","ref-name":"old","type":"tag","snapshot-id":1}`)).want(200)
	refs := a.get(table+"?snapshots=refs", "If-None-Match", all.tag()).want(200, "metadata-location", all.file(), "metadata.snapshot-log.#", "3",
		"metadata.snapshots.#", "2", "metadata.snapshots.0.snapshot-id", "1", "metadata.snapshots.1.snapshot-id", "3")
	a.get(table+"?snapshots=refs", "If-None-Match", refs.tag()).want(304)
	a.get(table+"?snapshots=all", "If-None-Match", refs.tag()).want(200, "metadata.snapshots.#", "3")
	a.get(table+"?snapshots=all", "If-None-Match", all.tag()).want(304)
}
