// Package spectest checks replies against Iceberg's OpenAPI file, for tests.
// The file is not part of this repository: it is looked for at File.
package spectest

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tarncatalog/tarn/internal/api/openapitest"
)

// File is where the OpenAPI file is, from the repository's root.
const File = "../shared/spec/iceberg/rest-catalog-open-api.yaml"

const errorSchema = "#/components/schemas/IcebergErrorResponse"

// Spec is the OpenAPI file, with the differences that differences.go lists.
type Spec struct {
	root map[string]any
	// Operations maps an endpoint, spelled as in a config reply, to its operation's id.
	Operations map[string]string

	files *openapitest.Files
}

// Load returns nil, and no error, if the file is not there.
var Load = sync.OnceValues(func() (*Spec, error) {
	files, err := openapitest.Load(File)
	if files == nil {
		return nil, err
	}
	s := &Spec{root: object(files.ByName, path.Base(File)), Operations: map[string]string{}, files: files}
	for path, item := range object(s.root, "paths") {
		for method, operation := range object(item) {
			if id, ok := object(operation)["operationId"].(string); ok {
				s.Operations[strings.ToUpper(method)+" "+path] = id
			}
		}
	}
	mend(object(s.root, "components", "schemas"))
	return s, nil
})

var object = openapitest.Object

// root matches what Tarn allows before the protocol's own paths.
var root = regexp.MustCompile(`^(/iceberg|/iceberg/[^/]+|/nessie/[^/]+/iceberg/[^/]+)/v1/`)

// Matches reports whether a request, on either mount and with or without a prefix, calls an endpoint.
func Matches(endpoint, method, target string) bool {
	path, _, _ := strings.Cut(root.ReplaceAllString(target, "/v1/"), "?")
	for _, template := range []string{endpoint, strings.Replace(endpoint, "/{prefix}", "", 1)} {
		if slices.EqualFunc(strings.Split(template, "/"), strings.Split(method+" "+path, "/"), func(want, got string) bool {
			return want == got || want[0] == '{' && (want != "{prefix}" || got != "namespaces")
		}) {
			return true
		}
	}
	return false
}

// Check says what is wrong with a reply. Without the file, s is nil, and nothing is.
func (s *Spec) Check(method, target string, status int, body []byte) error {
	if s == nil {
		return nil
	}
	schema, err := s.schemaOf(method, target, status)
	switch {
	case err != nil:
		return err
	case schema == "" && len(body) > 0:
		return fmt.Errorf("a %d has no body here", status)
	case schema == "" || method == "HEAD":
		return nil
	}
	return s.files.Validate(path.Base(File)+schema, body)
}

// schemaOf returns a reference to a reply's schema, or "" if the reply has no body.
func (s *Spec) schemaOf(method, target string, status int) (string, error) {
	for endpoint, id := range s.Operations {
		if !Matches(endpoint, method, target) {
			continue
		}
		_, path, _ := strings.Cut(endpoint, " ")
		responses := object(s.root, "paths", path, strings.ToLower(method), "responses")
		response := object(responses, strconv.Itoa(status))
		if response == nil && status >= 500 {
			response = object(responses, "5XX")
		}
		if response == nil && !extraStatus(id, status) {
			return "", fmt.Errorf("%s has no status %d", id, status)
		}
		if status >= 400 {
			return errorSchema, nil
		}
		if ref, ok := response["$ref"].(string); ok {
			response = object(s.root, strings.Split(ref, "/")[1:]...)
		}
		ref, _ := object(response, "content", "application/json", "schema")["$ref"].(string)
		return ref, nil
	}
	if status < 400 {
		return "", fmt.Errorf("no operation is %s %s", method, target)
	}
	return errorSchema, nil
}
