package gravitino_test

import (
	"fmt"
	"strings"
	"testing"
)

const columns = `[{"name":"id","type":"integer","nullable":false,"comment":"key"},{"name":"at","type":"timestamp(6)","nullable":true},
	{"name":"s","nullable":true,"type":{"type":"struct","fields":[{"name":"x","type":"string","nullable":true}]}}]`

// create makes the table t with the usual columns, and any other members.
func (a *api) create(members ...string) *reply {
	a.t.Helper()
	return a.post(tables, `{%s}`, strings.Join(append(members, `"name":"t","columns":`+columns), ","))
}

// createWith makes a table of version 3 with the one column c.
func (a *api) createWith(members string) *reply {
	a.t.Helper()
	a.delete(table).ok()
	return a.post(tables, `{"name":"t","properties":{"format-version":"3"},"columns":[{"name":"c",%s}]}`, members)
}

func TestTables(t *testing.T) {
	a := start(t)
	a.create(`"comment":"c"`, fmt.Sprintf(`"properties":{"k":"v","provider":"ORC","location":%q}`, a.files+"/t")).ok().has("table/columns", columns)
	a.get(table).has("table/comment", "c", "table/properties/k", "v", "table/properties/format-version", "2",
		"table/partitioning", "[]", "table/distribution/strategy", "none", "table/audit/creator", "anonymous")
	a.get(icebergTable).has("metadata/location", a.files+"/t", "metadata/properties",
		`{"comment":"c","k":"v","write.format.default":"orc","write.parquet.compression-codec":"zstd"}`)
	a.create().exists("Table")
	a.get(tables).has("identifiers", `[{"namespace":["default","lake","db"],"name":"t"}]`)
	a.get(db + "/views/t").missing("View")
	a.post(db+"x/tables", `{"name":"t","columns":%s}`, columns).missing("Schema")
	a.post(a.catalog("model")+"/tables", `{"name":"t","columns":%s}`, columns).unsupported("model catalog")

	a.delete(table).dropped(true)
	a.delete(table).dropped(false)
	a.get(table).missing("Table")
	location := a.create().at("table/properties/location")
	a.delete(table + "?purge=true").dropped(true)
	awaitGone(t, strings.TrimPrefix(location, "file:"))
	wantPresent(t, a.files+"/t/metadata")
}

func TestTypes(t *testing.T) {
	a := start(t)
	for _, c := range [][3]string{ // given, stored, and shown if that differs
		{"boolean", "boolean"}, {"integer", "int"}, {"LONG", "long", "long"}, {"float", "float"}, {"double", "double"},
		{"decimal(9,2)", "decimal(9,2)"}, {"decimal(9, 2)", "decimal(9, 2)", "decimal(9,2)"}, {"date", "date"}, {"time", "time", "time(6)"},
		{"timestamp", "timestamp", "timestamp(6)"}, {"timestamp_tz", "timestamptz", "timestamp_tz(6)"}, {"timestamp(9)", "timestamp_ns"},
		{"timestamp_tz(9)", "timestamptz_ns"}, {"string", "string"}, {"uuid", "uuid"}, {"fixed(4)", "fixed[4]"}, {"binary", "binary"},
		{"variant", "variant"}, {"null", "unknown"}, {"geometry(EPSG:3857)", "geometry(EPSG:3857)"},
		{"geography(EPSG:4326,karney)", "geography(EPSG:4326,karney)"}, {"geography(EPSG:4326)", "geography(EPSG:4326)", "geography(EPSG:4326,spherical)"},
	} {
		if c[2] == "" {
			c[2] = c[0]
		}
		a.createWith(fmt.Sprintf(`"type":%q`, c[0])).ok().has("table/columns/0/type", c[2])
		a.get(icebergTable).has("metadata/schemas/0/fields/0/type", c[1])
	}
	const nested = `{"type":"map","keyType":"string","valueContainsNull":false,"valueType":{"type":"list","containsNull":true,
		"elementType":{"type":"struct","fields":[{"name":"x","type":"long","nullable":false,"comment":"c"}]}}}`
	a.createWith(`"type":`+nested).ok().has("table/columns/0/type", nested)
	a.get(icebergTable).has("metadata/schemas/0/fields/0/type", `{"type":"map","key-id":2,"key":"string","value-id":3,"value-required":true,"value":
		{"type":"list","element-id":4,"element-required":false,"element":{"type":"struct","fields":[{"id":5,"name":"x","type":"long","required":true,"doc":"c"}]}}}`)

	for _, typ := range []string{`"byte"`, `"short"`, `"integer unsigned"`, `"char(2)"`, `"varchar(9)"`, `"time(3)"`, `"timestamp_tz(0)"`, `"interval_day"`,
		`{"type":"union","types":["long"]}`, `{"type":"external","catalogString":"x"}`, `{"type":"list","elementType":"byte"}`} {
		a.createWith(`"type":` + typ).unsupported("The nearest is")
	}
	deep := strings.Repeat(`{"type":"list","elementType":`, 5000) + `"long"` + strings.Repeat("}", 5000)
	for typ, cause := range map[string]string{`"text"`: "Invalid type", `"decimal(39,0)"`: "decimal(39,0)", `"fixed(0)"`: "positive", `null`: "needs a type",
		`"list"`: "needs a type", `{"type":"struct"}`: "needs a field", `7`: "Malformed", deep: "50 levels"} {
		a.createWith(`"type":` + typ).bad(cause)
	}
	a.post(tables, `{"name":"t","columns":[{"name":"c","type":"variant"}]}`).bad("until v3")
}

func TestDefaults(t *testing.T) {
	a := start(t)
	create := func(typ, value string) *reply {
		return a.createWith(fmt.Sprintf(`"type":%q,"defaultValue":{"type":"literal","dataType":%[1]q,"value":%q}`, typ, value))
	}
	for _, c := range [][3]string{
		{"boolean", "True", "true"}, {"long", "9007199254740993", "9007199254740993"}, {"double", "3", "3.0"}, {"string", `"NULL"`, `"NULL"`}, {"string", "", ""},
		{"decimal(4,2)", "-1.5", "-1.50"}, {"decimal(4,2)", "1E+1", "10.00"}, {"date", "2024-02-29", "2024-02-29"}, {"time", "10:15", "10:15:00"},
		{"timestamp", "2024-01-02 03:04:05.5", "2024-01-02T03:04:05.5"}, {"timestamp_tz", "2024-01-02T03:04+01:00", "2024-01-02T02:04:00+00:00"},
		{"timestamp(9)", "2024-01-02T03:04:05.123456789", "2024-01-02T03:04:05.123456789"}, {"fixed(2)", "CAFE", "CAFE"},
	} {
		create(c[0], c[1]).ok().has("table/columns/0/defaultValue/value", c[2])
		a.get(icebergTable).has("metadata/schemas/0/fields/0/write-default", c[2])
	}
	for _, c := range [][2]string{
		{"boolean", "1"}, {"integer", "2147483648"}, {"long", "1.5"}, {"double", "NaN"}, {"float", "1e39"}, {"decimal(4,2)", "1.234"}, {"decimal(4,2)", "100"},
		{"decimal(4,2)", "1e999999999"}, {"date", "2023-02-29"}, {"timestamp", "2024-01-02T03:04:05.1234567"}, {"timestamp_tz", "2024-01-02T03:04:05"},
	} {
		create(c[0], c[1]).bad("default")
	}
	const null = `"type":"long","defaultValue":{"type":"literal","dataType":"null","value":"NULL"}`
	a.createWith(null).ok().has("table/columns/0/defaultValue", "null")
	a.createWith(null + `,"nullable":false`).bad("cannot be null")
	create("variant", "1").unsupported("no default")
	a.createWith(`"type":"date","defaultValue":{"type":"function","funcName":"current_date","funcArgs":[]}`).unsupported("only a literal")
}

func TestLayout(t *testing.T) {
	a := start(t)
	const (
		id           = `{"type":"field","fieldName":["id"]}`
		partitioning = `[{"strategy":"identity","fieldName":["id"]},{"strategy":"day","fieldName":["at"]},
			{"strategy":"bucket","numBuckets":8,"fieldNames":[["id"]]},{"strategy":"truncate","width":2,"fieldName":["s","x"]}]`
		orders = `[{"sortTerm":` + id + `,"direction":"desc","nullOrdering":"nulls_first"},
			{"sortTerm":{"type":"function","funcName":"hour","funcArgs":[{"type":"field","fieldName":["at"]}]},"direction":"asc","nullOrdering":"nulls_last"},
			{"sortTerm":{"type":"function","funcName":"bucket","funcArgs":[{"type":"literal","dataType":"integer","value":"4"},` + id + `]},"direction":"asc","nullOrdering":"nulls_first"}]`
	)
	for member, cause := range map[string]string{
		`"partitioning":[{"strategy":"list","fieldNames":[["id"]]}]`:                          `"list"`,
		`"partitioning":[{"strategy":"range","fieldName":["id"]}]`:                            `"range"`,
		`"partitioning":[{"strategy":"bucket","numBuckets":2,"fieldNames":[["id"],["at"]]}]`:  "one column",
		`"partitioning":[{"strategy":"function","funcName":"lower","funcArgs":[` + id + `]}]`: `"lower"`,
		`"sortOrders":[{"sortTerm":{"type":"literal","dataType":"integer","value":"1"}}]`:     "only by a column",
		`"distribution":{"strategy":"even","number":0,"funcArgs":[]}`:                         `"even"`,
		`"distribution":{"strategy":"hash","number":4,"funcArgs":[` + id + `]}`:               "partition by bucket",
		`"indexes":[{"indexType":"primary_key","fieldNames":[["id"]]}]`:                       "no indexes",
		`"properties":{"provider":"delta"}`:                                                   "delta",
		`"properties":{"provider":"orc","write.format.default":"avro"}`:                       "only one",
	} {
		a.create(member).unsupported(cause)
	}
	a.createWith(`"type":"long","autoIncrement":true`).unsupported("increment")
	a.create(`"partitioning":[{"strategy":"day","fieldName":["no"]}]`).bad("no column")
	a.create(`"partitioning":[{"strategy":"day","fieldName":["id"]}]`).bad("Invalid source type")
	a.create(`"partitioning":[{"strategy":"truncate","width":-1,"fieldName":["id"]}]`).bad("truncate[-1]")
	a.create(`"distribution":{"strategy":"hash"}`).bad("needs partitioning")

	a.create(`"partitioning":`+partitioning, `"sortOrders":`+orders, `"distribution":{"strategy":"range","number":0,"funcArgs":[]}`).ok().
		has("table/partitioning", partitioning, "table/sortOrders", orders, "table/distribution/strategy", "range")
	a.get(icebergTable).has("metadata/properties/write.distribution-mode", "range",
		"metadata/partition-specs/0/fields/*/name", `["id","at_day","id_bucket","s.x_trunc"]`,
		"metadata/partition-specs/0/fields/*/source-id", `[1,2,1,4]`,
		"metadata/partition-specs/0/fields/*/transform", `["identity","day","bucket[8]","truncate[2]"]`,
		"metadata/sort-orders/0/fields/*/transform", `["identity","hour","bucket[4]"]`,
		"metadata/sort-orders/0/fields/*/null-order", `["nulls-first","nulls-last","nulls-first"]`)
	a.alter(table, `{"@type":"renameColumn","oldFieldName":["at"],"newFieldName":"when"}`).ok().has("table/partitioning/1/fieldName", `["when"]`)
	a.alter(table, change("deleteColumn", "s", "")).bad("Cannot find source column")

	a.delete(table).ok()
	a.create(`"sortOrders":[{"sortTerm":`+id+`},{"sortTerm":`+id+`,"direction":"DESC"}]`).ok().has("table/sortOrders/*/nullOrdering", `["nulls_first","nulls_last"]`)
}

func TestViews(t *testing.T) {
	a := start(t)
	const (
		view  = db + "/views/v"
		spark = `[{"type":"sql","dialect":"spark","sql":"SELECT 1"}]`
		trino = `[{"type":"sql","dialect":"trino","sql":"SELECT 2"}]`
	)
	a.post(db+"/views", `{"name":"v","columns":[]}`).bad("needs a representation")
	a.post(db+"/views", `{"name":"v","representations":[{"type":"substrait"}]}`).unsupported("substrait")
	create := func() *reply {
		return a.post(db+"/views", `{"name":"v","comment":"c","columns":%s,"representations":%s,"defaultCatalog":"lake","defaultSchema":"db:x"}`, columns, spark)
	}
	create().ok()
	create().exists("View")
	a.get(view).has("view/columns", columns, "view/representations", spark, "view/comment", "c", "view/defaultCatalog", "lake", "view/defaultSchema", "db:x")
	a.get("^/v1/lake/namespaces/db/views/v").has("metadata/versions/0/default-namespace", `["db","x"]`, "metadata/properties/comment", "c")

	replace := `{"@type":"replaceView","columns":[{"name":"n","type":"long"}],"representations":` + trino + `}`
	a.alter(view, replace).bad("loss of view dialects")
	a.alter(view, set("replace.drop-dialect.allowed", "true"), replace, rename("w")).ok().
		has("view/name", "w", "view/columns/*/name", `["n"]`, "view/representations", trino, "view/comment", "null", "view/defaultSchema", "null")
	a.get("^/v1/lake/namespaces/db/views/w").has("metadata/current-version-id", "2")
	a.get(db+"/views").has("identifiers/*/name", `["w"]`)
	a.delete(view).dropped(false)
	a.delete(db + "/views/w").dropped(true)
}
