package gravitino_test

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tarncatalog/tarn/internal/api/openapitest"
)

// specFiles is where Gravitino's OpenAPI files are looked for, from the repository's root.
const specFiles = "../shared/spec/gravitino/*.yaml"

var object = openapitest.Object

type spec struct {
	*openapitest.Files
	replies map[string]string // the schema of each "METHOD /path" that succeeds
}

// loadSpec returns nil, and no error, if the files are not there.
var loadSpec = sync.OnceValues(func() (*spec, error) {
	files, err := openapitest.Load(specFiles)
	if files == nil {
		return nil, err
	}
	s := &spec{files, map[string]string{}}
	for file, content := range files.ByName {
		for path, item := range object(content, "paths") {
			for method := range object(item) {
				if response := object(item, method, "responses", "200"); response != nil {
					at := "/paths/" + url.PathEscape(strings.ReplaceAll(path, "/", "~1")) + "/" + method + "/responses/200"
					s.replies[strings.ToUpper(method)+" "+path] = schemaOf(file, at, response)
				} else if object(item, method, "responses") != nil {
					s.replies[strings.ToUpper(method)+" "+path] = ""
				}
			}
		}
	}
	s.mend()
	return s, nil
})

func schemaOf(file, at string, response map[string]any) string {
	const inside = "/content/application~1vnd.gravitino.v1+json/schema"
	if ref, ok := response["$ref"].(string); ok {
		return strings.TrimPrefix(strings.Replace("./"+ref, "./#", file+"#", 1), "././") + inside
	}
	schema := object(response, "content", "application/vnd.gravitino.v1+json", "schema")
	delete(schema, "examples") // One is indented too far.
	// A listing with details or without: as neither choice requires a member, a right reply fits both.
	if schema["oneOf"] != nil {
		schema["allOf"] = schema["oneOf"]
		delete(schema, "oneOf")
	}
	return file + "#" + at + inside
}

// mend widens the files where Tarn differs on purpose.
func (s *spec) mend() {
	allow := func(file, schema, member string, values ...any) {
		property := object(s.ByName, file, "components", "schemas", schema, "properties", member)
		property["enum"] = append(property["enum"].([]any), values...)
	}
	allow("catalogs.yaml", "Catalog", "provider", "tarn") // of a messaging catalog
	// Gravitino's own server sends these, and its Python client reads the types in no other case.
	allow("tables.yaml", "Distribution", "strategy", "none")
	allow("tags.yaml", "MetadataObject", "type", "catalog", "schema", "table", "view", "column", "fileset", "topic", "model")
	allow("roles.yaml", "SecurableObject", "type", "metalake", "catalog", "schema", "table", "view", "fileset", "topic", "model")
	allow("roles.yaml", "Privilege", "name", "SELECT_VIEW")
}

// fits reports whether a path is a template's, or with under, that or one below it.
func fits(template, path string, under bool) bool {
	want, got := strings.Split(template, "/"), strings.Split(strings.TrimSuffix(path, "/"), "/")
	if under && len(got) > len(want) {
		got = got[:len(want)]
	}
	return slices.EqualFunc(want, got, func(want, got string) bool { return want == got || strings.HasPrefix(want, "{") })
}

// check says what is wrong with a reply. The files list few of the statuses that Gravitino sends, so any may be an error.
func (s *spec) check(method, path string, status int, body []byte) error {
	switch {
	case s == nil, path == "/version" && status == 200: // The files leave that route out.
		return nil
	case status != 200:
		return s.Validate("openapi.yaml#/components/schemas/ErrorModel", body)
	}
	for endpoint, schema := range s.replies {
		if fits(endpoint, method+" "+path, false) {
			return s.Validate(schema, body)
		}
	}
	return fmt.Errorf("no operation is %s %s", method, path)
}

func needSpec(t *testing.T) *spec {
	s, err := loadSpec()
	if must(t, err); s == nil {
		t.Skipf("replies are not checked against Gravitino's OpenAPI files: they are not at %s", specFiles)
	}
	return s
}

func TestWrongRepliesAreCaught(t *testing.T) {
	s := needSpec(t)
	const table = "/metalakes/m/catalogs/c/schemas/s/tables/t"
	withType := func(typ string) string {
		return `{"table":{"name":"t","audit":{},"columns":[{"name":"a","type":` + typ + `}]}}`
	}
	for _, c := range []struct {
		path         string
		status       int
		right, wrong string
	}{
		{"/metalakes", 200, `{"code":0,"metalakes":[]}`, `{"code":0,"metalakes":null}`},
		{"/metalakes/m", 200, `{"metalake":{"name":"m","audit":{}}}`, `{"metalake":{"name":"m","audit":{"createTime":"today"}}}`},
		{"/metalakes/m/tags", 200, `{"tags":[{"name":"t","audit":{}}]}`, `{"tags":[{"name":"t"}]}`},
		{table, 200, withType(`"long"`), withType(`{"type":"list"}`)},
		{table, 404, `{"code":1003,"type":"T","message":"m"}`, `{"code":404,"type":"T","message":"m"}`},
	} {
		if err := s.check("GET", c.path, c.status, []byte(c.right)); err != nil {
			t.Errorf("%s is refused: %v", c.right, err)
		}
		if s.check("GET", c.path, c.status, []byte(c.wrong)) == nil {
			t.Errorf("%s passes", c.wrong)
		}
	}
}
