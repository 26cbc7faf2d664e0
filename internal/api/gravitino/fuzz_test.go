package gravitino_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/internal/api/gravitino"
)

// FuzzRequest sends any body, name and query to any route, in a metalake that has one of everything.
// The reply must be a success or a refusal that fits the OpenAPI files, and every table and view must still load.
func FuzzRequest(f *testing.F) {
	routes := gravitino.RouteTable()
	bodies := []string{
		`{"name":"n","type":"model","inUse":true,"uri":"u","aliases":["a"],"tagsToAdd":["x",{"name":"x","value":"v"}],"properties":{"k":"v"}}`,
		`{"name":"n","columns":` + columns + `,"partitioning":[{"strategy":"bucket","numBuckets":2,"fieldNames":[["id"]]}],"distribution":{"strategy":"hash"},
			"sortOrders":[{"sortTerm":{"type":"field","fieldName":["at"]}}],"representations":[{"type":"sql","dialect":"d","sql":"s"}]}`,
		`{"updates":[` + change("addColumn", "s.y", `"type":{"type":"map","keyType":"date","valueType":"fixed(2)"},"position":{"after":"x"}`) + `,` +
			change("updateColumnDefaultValue", "id", `"newDefaultValue":`+seven) + `,` + change("updateColumnType", "id", `"newType":"long"`) + `]}`,
		`{"updates":[` + set("k", "v") + `,` + rename("y") + `]}`,
	}
	for i, r := range routes {
		for j, body := range bodies {
			if j == 0 || r[0] == "PUT" || r[0] == "POST" {
				f.Add(uint8(i), "x", "true", body)
			}
		}
	}
	a, round := start(f), 0
	f.Fuzz(func(t *testing.T, route uint8, name, query, body string) {
		a.t, round = t, round+1
		r := routes[int(route)%len(routes)]
		metalake := fmt.Sprint("m", round)
		schema, kind := a.populate(metalake, r[1])
		path := strings.NewReplacer("{metalake}", metalake, "{catalog}", "x", "{schema}", "x", "{type}", "column", "{object}", "x.x.x."+url.PathEscape(name),
			"{version}", "0").Replace(r[1])
		path = placeholder.ReplaceAllLiteralString(path, url.PathEscape(name))
		query = strings.ReplaceAll("?details=Q&force=Q&cascade=Q&purge=Q&sub_path=Q&parentSchema=Q", "Q", url.QueryEscape(query))
		if len(path)+len(query) > 8000 { // The server turns far longer ones away before any API sees them.
			return
		}
		if got := a.do(r[0], path+query, body); got.status >= 500 {
			t.Fatalf("%s: got %d %s", got.asked, got.status, got.text)
		}
		if kind == "tables" || kind == "views" {
			names, _ := follow(a.get(schema+"/"+kind).json, []string{"identifiers", "*", "name"}).([]any)
			for _, name := range names {
				if got := a.get(schema + "/" + kind + "/" + url.PathEscape(name.(string))); got.status >= 500 {
					t.Fatalf("%s: got %d %s", got.asked, got.status, got.text)
				}
			}
		}
	})
}

// populate makes a metalake with a tag, a catalog, a schema and what a route is about, each named x.
func (a *api) populate(metalake, route string) (schema, kind string) {
	kind, typ := "tables", "relational"
	for other, itsType := range map[string]string{"views": "relational", "filesets": "fileset", "topics": "messaging", "models": "model"} {
		if strings.Contains(route, "/"+other) {
			kind, typ = other, itsType
		}
	}
	at := "/metalakes/" + metalake
	schema = at + "/catalogs/x/schemas/x"
	a.post("/metalakes", `{"name":%q}`, metalake).ok()
	a.post(at+"/tags", `{"name":"x"}`).ok()
	a.post(at+"/catalogs", `{"name":"x","type":%q}`, typ).ok()
	a.post(at+"/catalogs/x/schemas", `{"name":"x"}`).ok()
	a.post(schema+"/"+kind, `{"name":"x","columns":%s,"representations":[{"type":"sql","dialect":"d","sql":"s"}]}`,
		strings.Replace(columns, `"at"`, `"x"`, 1)).ok()
	if kind == "models" {
		a.post(schema+"/models/x/versions", `{"uri":"u","aliases":["x"]}`).ok()
	}
	return schema, kind
}
