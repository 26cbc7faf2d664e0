//go:build unix

package cluster

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tarncatalog/tarn/test/harness"
)

type (
	object     = map[string]any
	properties = map[string]string
	requests   = []harness.Request
	kind       string
)

const (
	namespace kind = "namespace"
	table     kind = "table"
	view      kind = "view"
)

var kinds = []kind{namespace, table, view}

// movable reports whether the protocol can rename and register this kind.
func (k kind) movable() bool { return k != namespace }

// altered and created are the status of an alter and a create, and done that of a drop or a rename.
const (
	altered = http.StatusOK
	created = http.StatusOK
	done    = http.StatusNoContent
)

// entry builds the requests on one entry of any kind. Its names need no escaping.
type entry struct {
	kind   kind
	parent string // names joined by dots; empty at the top
	name   string
}

var scopes atomic.Int64

// newScope makes a namespace that no other test uses.
func newScope(t *testing.T, n *node) entry {
	t.Helper()
	scope := entry{kind: namespace, name: fmt.Sprint("scope", scopes.Add(1))}
	n.do(t, scope.create(nil))
	return scope
}

func (e entry) String() string { return strings.TrimPrefix(e.parent+"."+e.name, ".") }

func (e entry) child(k kind, name string) entry { return entry{k, e.String(), name} }

func inURL(dotted string) string { return strings.ReplaceAll(dotted, ".", "%1F") }

func get(path string) harness.Request { return harness.Request{Method: http.MethodGet, Path: path} }

func post(path string, body object) harness.Request {
	return harness.Request{Method: http.MethodPost, Path: path, Body: body}
}

func (e entry) collection() string {
	return "/v1/namespaces/" + inURL(e.parent) + "/" + string(e.kind) + "s"
}

func (e entry) path() string {
	if e.kind == namespace {
		return "/v1/namespaces/" + inURL(e.String())
	}
	return e.collection() + "/" + e.name
}

func (e entry) load() harness.Request { return get(e.path()) }

func (e entry) head() harness.Request {
	return harness.Request{Method: http.MethodHead, Path: e.path()}
}

func (e entry) drop() harness.Request {
	return harness.Request{Method: http.MethodDelete, Path: e.path()}
}

func (e entry) create(set properties) harness.Request {
	body := object{"properties": properties{}}
	if set != nil {
		body["properties"] = set
	}
	if e.kind == namespace {
		body["namespace"] = strings.Split(e.String(), ".")
		return post("/v1/namespaces", body)
	}
	body["name"] = e.name
	body["schema"] = object{"type": "struct", "schema-id": 0, "fields": []object{{"id": 1, "name": "n", "type": "long", "required": false}}}
	if e.kind == view {
		body["view-version"] = object{
			"version-id": 1, "schema-id": 0, "timestamp-ms": 1, "summary": object{}, "default-namespace": []string{},
			"representations": []object{{"type": "sql", "sql": "SELECT 1 AS n", "dialect": "spark"}},
		}
	}
	return post(e.collection(), body)
}

func (e entry) alter(key, value string, requirements ...object) harness.Request {
	if e.kind == namespace {
		return post(e.path()+"/properties", object{"updates": properties{key: value}})
	}
	return post(e.path(), object{
		"requirements": append([]object{}, requirements...),
		"updates":      []object{{"action": "set-properties", "updates": properties{key: value}}},
	})
}

func (e entry) rename(to entry) harness.Request {
	identifier := func(e entry) object { return object{"namespace": strings.Split(e.parent, "."), "name": e.name} }
	return post("/v1/"+string(e.kind)+"s/rename", object{"source": identifier(e), "destination": identifier(to)})
}

// repoint makes an existing entry name a metadata file. Only a table can be overwritten.
func (e entry) repoint(file string) requests {
	base, body := "/v1/namespaces/"+inURL(e.parent), object{"name": e.name, "metadata-location": file}
	if e.kind == view {
		return requests{e.drop(), post(base+"/register-view", body)}
	}
	body["overwrite"] = true
	return requests{post(base+"/register", body)}
}

// loaded is the answer to a load of any kind.
type loaded struct {
	File       string `json:"metadata-location"`
	Properties properties
	Metadata   struct {
		Properties properties
		TableUUID  string `json:"table-uuid"`
		ViewUUID   string `json:"view-uuid"`
	}
}

func decode[T any](t *testing.T, reply harness.Reply) (body T) {
	t.Helper()
	must(t, json.Unmarshal(reply.Body, &body))
	return body
}

// propertiesOf leaves out the properties that the server adds.
func propertiesOf(t *testing.T, reply harness.Reply) properties {
	t.Helper()
	body, set := decode[loaded](t, reply), properties{}
	maps.Copy(set, body.Properties)
	maps.Copy(set, body.Metadata.Properties)
	maps.DeleteFunc(set, func(key, _ string) bool { return key == "location" || strings.HasPrefix(key, "write.") })
	return set
}

// listed reports whether e is in its parent's listing.
func (n *node) listed(t *testing.T, e entry) bool {
	t.Helper()
	request := get(e.collection())
	if e.kind == namespace {
		request = get("/v1/namespaces?parent=" + inURL(e.parent))
	}
	reply := n.send(t, request)
	if !reply.OK() && reply.Status != http.StatusNotFound {
		t.Fatalf("%s: GET %s = %d %s", n.name, request.Path, reply.Status, reply.Body)
	}
	body := decode[struct {
		Namespaces  [][]string
		Identifiers []struct{ Name string }
	}](t, reply)
	return slices.ContainsFunc(body.Namespaces, func(path []string) bool { return strings.Join(path, ".") == e.String() }) ||
		slices.Contains(body.Identifiers, struct{ Name string }{e.name})
}

// state gives some entries' properties. Nil means that the entry does not exist.
type state map[entry]properties

// check compares want with what a load, a HEAD and a listing say on each node.
func (want state) check(t *testing.T, nodes ...*node) {
	t.Helper()
	for _, n := range nodes {
		for e, set := range want {
			if set == nil {
				n.expect(t, http.StatusNotFound, e.load())
				n.expect(t, http.StatusNotFound, e.head())
			} else {
				if got := propertiesOf(t, n.do(t, e.load())); !maps.Equal(got, set) {
					t.Fatalf("%s: %s has the properties %v, want %v", n.name, e, got, set)
				}
				n.expect(t, http.StatusNoContent, e.head())
			}
			if got := n.listed(t, e); got != (set != nil) {
				t.Fatalf("%s: %s is listed: %v, want %v", n.name, e, got, !got)
			}
		}
	}
}
