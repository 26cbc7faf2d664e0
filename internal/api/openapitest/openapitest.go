// Package openapitest checks replies against a protocol's OpenAPI files, for tests.
// The files are not part of this repository, so a test must be able to do without them.
package openapitest

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
)

// base only lets the files refer to each other. Nothing is read from it.
const base = "file:///openapi/"

// crampedKey finds a slip in one of Gravitino's examples, which the parser refuses.
var crampedKey = regexp.MustCompile(`(?m)^( +\w+):\[`)

// Files is a set of OpenAPI files.
type Files struct {
	// ByName has each file's content, which may be changed until the first Validate.
	ByName map[string]any

	mu       sync.Mutex
	compiler *jsonschema.Compiler
}

// Load reads the files that match a pattern, from the repository's root. It returns nil, and no error, if none does.
func Load(pattern string) (*Files, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	paths, err := filepath.Glob(filepath.Join(dir, pattern))
	if len(paths) == 0 {
		return nil, err
	}
	f := &Files{ByName: map[string]any{}, compiler: jsonschema.NewCompiler()}
	f.compiler.AssertFormat()
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		var parsed any
		if err := yaml.Unmarshal(crampedKey.ReplaceAll(content, []byte("$1: [")), &parsed); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		name := filepath.Base(path)
		f.ByName[name] = textKeys(parsed)
		if err := f.compiler.AddResource(base+name, f.ByName[name]); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// textKeys makes YAML's numeric keys, such as statuses, into JSON's.
func textKeys(value any) any {
	switch v := value.(type) {
	case map[any]any:
		out := map[string]any{}
		for key, item := range v {
			out[fmt.Sprint(key)] = textKeys(item)
		}
		return out
	case map[string]any:
		for key, item := range v {
			v[key] = textKeys(item)
		}
	case []any:
		for i, item := range v {
			v[i] = textKeys(item)
		}
	}
	return value
}

// Object follows keys through nested objects. It returns nil if they lead to none.
func Object(value any, keys ...string) map[string]any {
	found, _ := value.(map[string]any)
	for _, key := range keys {
		found, _ = found[key].(map[string]any)
	}
	return found
}

// Validate checks a body against a schema, such as "openapi.yaml#/components/schemas/Error".
func (f *Files) Validate(schema string, body []byte) error {
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(body))
	if err != nil {
		return err
	}
	f.mu.Lock()
	compiled, err := f.compiler.Compile(base + schema)
	f.mu.Unlock()
	if err != nil {
		return err
	}
	return compiled.Validate(value)
}
