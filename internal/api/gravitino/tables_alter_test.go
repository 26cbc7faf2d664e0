package gravitino_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
)

// change spells an update to the column at a dotted path.
func change(kind, path, members string) string {
	name := "fieldName"
	if kind == "renameColumn" {
		name = "oldFieldName"
	}
	return fmt.Sprintf(`{"@type":%q,%q:["%s"]%s}`, kind, name, strings.ReplaceAll(path, ".", `","`), strings.TrimSuffix(","+members, ","))
}

const seven = `{"type":"literal","dataType":"integer","value":"7"}`

func TestAlterColumns(t *testing.T) {
	a := start(t)
	a.create().ok()
	a.alter(table,
		change("addColumn", "n", `"type":"decimal(4,1)","comment":"new","position":"first"`),
		change("addColumn", "s.y", `"type":{"type":"list","elementType":"float","containsNull":false},"position":"default"`),
		change("renameColumn", "at", `"newFieldName":"when"`),
		change("updateColumnPosition", "when", `"newPosition":{"after":"n"}`),
		change("updateColumnType", "id", `"newType":"long"`),
		change("updateColumnType", "n", `"newType":"decimal(9,1)"`),
		change("updateColumnType", "s.y.element", `"newType":"double"`),
		change("updateColumnNullability", "id", `"nullable":true`),
		change("updateColumnComment", "id", `"newComment":"other"`),
		change("updateColumnDefaultValue", "id", `"newDefaultValue":`+seven),
		change("updateColumnAutoIncrement", "id", `"autoIncrement":false`),
		change("deleteColumn", "s.x", ""),
		change("deleteColumn", "no.such", `"ifExists":true`),
	).ok().has("table/columns/*/name", `["n","when","id","s"]`, "table/columns/2/defaultValue/value", "7")
	a.get(icebergTable).has("metadata/current-schema-id", "1", "metadata/schemas/1/fields", `[
		{"id":5,"name":"n","required":false,"type":"decimal(9,1)","doc":"new"},
		{"id":2,"name":"when","required":false,"type":"timestamp"},
		{"id":1,"name":"id","required":false,"type":"long","doc":"other","write-default":7},
		{"id":3,"name":"s","required":false,"type":{"type":"struct","fields":[
			{"id":6,"name":"y","required":false,"type":{"type":"list","element-id":7,"element":"double","element-required":true}}]}}]`)

	// A column that comes back must not find the old one's values.
	a.alter(table, change("addColumn", "z", `"type":"long"`)).ok()
	a.alter(table, change("deleteColumn", "z", "")).ok()
	a.alter(table, change("addColumn", "z", `"type":"long"`)).ok()
	a.get(icebergTable).has("metadata/schemas/3/fields/4/id", "9")

	a.alter(table, set("format-version", "3"), change("addColumn", "f", `"type":"float","nullable":false,"defaultValue":{"type":"literal","value":"0.1"}`)).ok()
	a.alter(table, change("updateColumnType", "f", `"newType":"double"`), change("updateColumnDefaultValue", "f", `"newDefaultValue":null`)).ok()
	a.get(icebergTable).has("metadata/format-version", "3", "metadata/properties/format-version", "null",
		"metadata/schemas/5/fields/5", `{"id":10,"name":"f","required":true,"type":"double","initial-default":0.10000000149011612}`)
}

func TestRefusedAltersChangeNothing(t *testing.T) {
	a := start(t)
	a.create().ok()
	a.alter(table, change("addColumn", "m", `"type":{"type":"map","keyType":"integer","valueType":"decimal(4,1)"}`)).ok()
	a.post(db+"/views", `{"name":"v","representations":[{"type":"sql","dialect":"d","sql":"s"}]}`).ok()
	before := a.get(icebergTable).at("metadata-location")
	for _, c := range [][2]string{
		{change("addColumn", "n", `"type":"long","nullable":false`), "older rows"},
		{change("addColumn", "n", `"type":"long","defaultValue":`+seven), "format version 3"},
		{change("addColumn", "n", `"type":"long","autoIncrement":true`), "increment"},
		{change("updateColumnAutoIncrement", "id", `"autoIncrement":true`), "increment"},
		{change("updateColumnNullability", "at", `"nullable":false`), "older rows"},
		{change("updateColumnType", "id", `"newType":"string"`), "from integer to string"},
		{change("updateColumnType", "m.value", `"newType":"decimal(9,2)"`), "cannot change"},
		{change("updateColumnType", "m.value", `"newType":"decimal(3,1)"`), "cannot change"},
		{change("updateColumnType", "s", `"newType":{"type":"struct","fields":[{"name":"y","type":"long"}]}`), "one by one"},
		{change("updateColumnType", "m.key", `"newType":"long"`), "map's keys"},
		{change("deleteColumn", "m.value", ""), "a map's value"},
		{`{"@type":"addTableIndex","index":{}}`, "no indexes"},
		{`{"@type":"deleteTableIndex","name":"i"}`, "no indexes"},
	} {
		a.alter(table, set("k", "v"), c[0]).unsupported(c[1])
	}
	for _, c := range [][2]string{
		{change("addColumn", "id", `"type":"long"`), "already a column"},
		{change("addColumn", "id.x", `"type":"long"`), "no struct"},
		{change("addColumn", "n", `"type":"long","position":"middle"`), "Invalid position"},
		{change("renameColumn", "id", `"newFieldName":"at"`), "already a column"},
		{change("renameColumn", "id", ""), "empty name"},
		{change("updateColumnPosition", "id", `"newPosition":{"after":"id"}`), "no other column"},
		{change("deleteColumn", "no", ""), "no column"},
		{change("deleteColumn", "s.x", ""), "last column"},
		{change("paintColumn", "id", ""), "paintColumn"},
		{`{"@type":"addColumn"}`, "column's name"},
		{set("format-version", "1"), "downgrade"},
		{unset("format-version"), "cannot be changed"},
		{set("location", a.files), "cannot be changed"},
		{rename(""), "cannot be empty"},
	} {
		a.alter(table, set("k", "v"), c[0]).bad(c[1])
	}
	a.alter(table, set("k", "v"), rename("v")).exists("Table")
	a.alter(table, set("k", "v"), `{"@type":"rename","newName":"t","newSchemaName":"no"}`).missing("Schema")
	a.alter(table).ok()
	a.get(icebergTable).has("metadata-location", before)
}

func TestAlterAndMoveInOneCommit(t *testing.T) {
	a := start(t)
	a.create(`"properties":{"a":"1"}`).ok()
	a.post(lake+"/schemas", `{"name":"db2"}`).ok()
	a.alter(table, comment("c"), unset("a"), set("b", "2"), `{"@type":"rename","newName":"u","newSchemaName":"db2"}`).ok().has("table/name", "u")
	a.get(table).missing("Table")
	a.get(db+"2/tables/u").has("table/comment", "c", "table/properties/a", "null", "table/properties/b", "2")
}

func TestAlterKeepsWhatGravitinoCannotSay(t *testing.T) {
	a := start(t)
	a.post("^/v1/lake/namespaces/db/tables", `{"name":"t","schema":{"type":"struct","identifier-field-ids":[1],"fields":[
		{"id":1,"name":"id","required":true,"type":"long","x-new":1},{"id":2,"name":"a","required":false,"type":"string","write-default":""},
		{"id":3,"name":"b","required":false,"type":"long"}]},
		"partition-spec":{"fields":[{"source-id":1,"name":"gone","transform":"void"}]},
		"properties":{"write.metadata.metrics.column.a":"full","write.metadata.metrics.column.b":"none",
		"schema.name-mapping.default":"[{\"field-id\":1,\"names\":[\"id\"]},{\"field-id\":2,\"names\":[\"a\"]},{\"field-id\":3,\"names\":[\"b\"]}]"}}`).ok()
	a.alter(table, change("deleteColumn", "id", "")).bad("identifier")
	a.alter(table, change("updateColumnNullability", "id", `"nullable":true`)).bad("identifier")
	a.alter(table, change("deleteColumn", "b", ""), change("renameColumn", "a", `"newFieldName":"b"`), change("addColumn", "c", `"type":"long"`)).ok().
		has("table/properties/identifier-fields", "[id]", "table/partitioning", "[]")
	r := a.get(icebergTable).has("metadata/schemas/1/identifier-field-ids", "[1]", "metadata/schemas/1/fields/0/x-new", "1", "metadata/schemas/1/fields/1/write-default", "",
		"metadata/properties/write.metadata.metrics.column.a", "null", "metadata/properties/write.metadata.metrics.column.b", "full")
	r.has("metadata/properties/schema.name-mapping.default",
		`[{"field-id":1,"names":["id"]},{"field-id":2,"names":["a","b"]},{"field-id":3,"names":[]},{"field-id":4,"names":["c"]}]`)
}

func TestAlterInACatalogWithBranches(t *testing.T) {
	a := start(t)
	a.create().ok()
	a.post("^/api/v2/trees?name=dev&type=BRANCH", `{"type":"BRANCH","name":"main","hash":%q}`, a.get("^/api/v2/trees/main").at("reference/hash")).ok()
	a.alter(table, set("gc.enabled", "true")).bad("tarn gc")
	a.alter(table, change("addColumn", "n", `"type":"long"`), set("k", "v")).ok().has("table/properties/gc.enabled", "false")
}

func TestConcurrentAltersAllLand(t *testing.T) {
	a := start(t)
	a.create().ok()
	var all sync.WaitGroup
	for i := range 8 {
		all.Go(func() { a.alter(table, change("addColumn", fmt.Sprint("c", i), `"type":"long"`)).has("code", "0") })
	}
	all.Wait()
	a.get(icebergTable).has("metadata/schemas/8/fields/*/id", "[1,2,3,5,6,7,8,9,10,11,12]")
}
