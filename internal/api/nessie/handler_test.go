package nessie_test

import (
	"bytes"
	"compress/gzip"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/internal/api/wire"
)

func TestBaseURLs(t *testing.T) {
	a := start(t)
	head := a.commit("main", namespace("a"))
	for _, base := range []string{"/api/v2/", "/nessie/lake/api/v2/", "/nessie/default.lake/api/v2//"} {
		a.get(base+"config").is(`{"defaultBranch":"main","minSupportedApiVersion":1,"maxSupportedApiVersion":2,"actualApiVersion":2,
			"specVersion":"2.2.0","noAncestorHash":%q}`, empty)
		a.get(base+"trees/-").has("reference.hash", head)
	}
	a.get("/nessie/lake/iceberg/main/v1/config").ok()
	a.get("/nessie/nope/api/v2/config").fails(404, "UNKNOWN", "Catalog does not exist")
	a.get("nothing").fails(404, "UNKNOWN", "No such route")
	a.do("PATCH", "trees/main", "").fails(405, "UNKNOWN", "GET, PUT, DELETE")
	a.do("GET", "config", "", "Origin", "null").fails(403, "FORBIDDEN", "another site")
	a.do("GET", "trees/main/contents/b", "", "Nessie-Client-Spec", "1").fails(404, "CONTENT_NOT_FOUND", "").has("errorDetails", "-")
}

func gzipped(t *testing.T, text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte(text))
	must(t, err)
	must(t, w.Close())
	return packed.String()
}

func TestBodies(t *testing.T) {
	a := start(t)
	target, body := "trees/main@"+empty+"/history/commit", commitBody(namespace("a"))
	packed := gzipped(t, body)
	a.post(target, body, "Content-Type", "text/plain").fails(415, "UNSUPPORTED_MEDIA_TYPE", "application/json")
	a.post(target, body, "Content-Encoding", "br").fails(415, "UNSUPPORTED_MEDIA_TYPE", "br")
	a.post(target, body, "Content-Encoding", "gzip").bad("not gzip")
	a.post(target, packed[:len(packed)-4], "Content-Encoding", "gzip").bad("damaged")
	a.post(target, gzipped(t, body+strings.Repeat(" ", wire.MaxBodyBytes)), "Content-Encoding", "gzip").fails(413, "BAD_REQUEST", "32 MiB")
	a.post(target, packed, "Content-Encoding", "gzip", "Content-Type", "application/json; charset=utf-8").ok()
}

func TestRepositoryConfig(t *testing.T) {
	a := start(t)
	const read = "config/repository?type=GARBAGE_COLLECTOR"
	first := `{"type":"GARBAGE_COLLECTOR","defaultCutoffPolicy":"P30D","newFilesGracePeriod":"PT3H",
		"perRefCutoffPolicies":[{"referenceNamePattern":"dev.*","policy":"5"}]}`
	second := `{"type":"GARBAGE_COLLECTOR","expectedFileCountPerContent":3}`
	a.get(read).is(`{"configs":[]}`)
	a.post("config/repository", `{"config":`+first+`}`).is(`{}`)
	a.post("config/repository", `{"config":`+second+`}`).is(`{"previous":%s}`, first)
	for config, want := range map[string]string{
		`null`: "missing", `{"type":"OTHER"}`: "'OTHER' is not available",
		`{"type":"GARBAGE_COLLECTOR","defaultCutoffPolicy":"soon"}`: "defaultCutoffPolicy",
		`{"type":"GARBAGE_COLLECTOR","newFilesGracePeriod":"PT"}`:   "newFilesGracePeriod",
	} {
		a.post("config/repository", `{"config":`+config+`}`).bad(want)
	}
	a.get(read).is(`{"configs":[%s]}`, second)
	a.get("/tarn/v1/catalogs/lake/ref-log").ok()
}
