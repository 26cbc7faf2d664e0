package admin_test

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tarncatalog/tarn/internal/api/openapitest"
)

var object = openapitest.Object

// operation is one of those in openapi.yaml.
type operation struct {
	method, path string
	content      map[string]any
}

func (o operation) id() string { return o.content["operationId"].(string) }

// description is openapi.yaml with every object closed, so that a member which it lacks is a fault.
type description struct {
	*openapitest.Files
	root       map[string]any
	operations []operation
}

var described = sync.OnceValue(func() *description {
	files, err := openapitest.Load("internal/api/admin/openapi.yaml")
	if files == nil {
		panic(fmt.Sprint("cannot load openapi.yaml: ", err))
	}
	d := &description{Files: files, root: object(files.ByName, "openapi.yaml")}
	eachSchema(d.root, func(schema map[string]any) { schema["additionalProperties"] = false })
	for path, item := range object(d.root, "paths") {
		for method, content := range object(item) {
			d.operations = append(d.operations, operation{strings.ToUpper(method), path, object(content)})
		}
	}
	return d
})

// eachSchema visits the schemas of objects that list their members.
func eachSchema(value any, visit func(map[string]any)) {
	node := object(value)
	for _, child := range node {
		eachSchema(child, visit)
	}
	if node["type"] == "object" && node["properties"] != nil {
		visit(node)
	}
}

// resolve follows a reference, if node is one.
func (d *description) resolve(node map[string]any) map[string]any {
	if ref, ok := node["$ref"].(string); ok {
		return object(d.root, strings.Split(ref, "/")[1:]...)
	}
	return node
}

func (d *description) find(method, path string) (operation, bool) {
	at := slices.IndexFunc(d.operations, func(o operation) bool {
		levels := strings.Split(path, "/")
		if strings.HasSuffix(o.path, "{ref}") { // Its slashes need no escape.
			levels = strings.SplitN(path, "/", strings.Count(o.path, "/")+1)
		}
		return o.method == method && slices.EqualFunc(strings.Split(o.path, "/"), levels, func(want, got string) bool {
			return want == got || strings.HasPrefix(want, "{")
		})
	})
	if at < 0 {
		return operation{}, false
	}
	return d.operations[at], true
}

// check says how an exchange departs from the description. A request need fit it only if it succeeded.
func (d *description) check(method string, target *url.URL, body string, status int, reply string) error {
	o, found := d.find(method, target.EscapedPath())
	here := "#/paths/" + url.PathEscape(strings.ReplaceAll(o.path, "/", "~1")) + "/" + strings.ToLower(method)
	validate := func(place, content string) error {
		return d.Validate("openapi.yaml"+place+"/content/application~1json/schema", []byte(content))
	}
	switch response := object(o.content, "responses", strconv.Itoa(status)); {
	case !found && status >= 400:
		return validate("#/components/responses/Error", reply)
	case status >= 400:
		return validate(object(o.content, "responses", "default")["$ref"].(string), reply)
	case response == nil:
		return fmt.Errorf("it has no status %d for this route", status)
	case response["content"] != nil:
		if err := validate(here+"/responses/200", reply); err != nil {
			return err
		}
	}
	if o.content["requestBody"] != nil {
		return validate(here+"/requestBody", body)
	}
	return d.checkQuery(o, target.Query())
}

func (d *description) checkQuery(o operation, query url.Values) (err error) {
	parameters, _ := o.content["parameters"].([]any)
	for _, listed := range parameters {
		if p := d.resolve(object(listed)); p["in"] == "query" {
			if name := p["name"].(string); p["required"] == true && !query.Has(name) {
				err = errors.Join(err, fmt.Errorf("the server does without %s", name))
			} else {
				query.Del(name)
			}
		}
	}
	for name := range maps.Keys(query) {
		err = errors.Join(err, fmt.Errorf("it has no parameter %s", name))
	}
	return err
}
