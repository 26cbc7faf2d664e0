//go:build differential

package differential

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// A generator makes requests that are mostly valid, so that tables grow long histories.
type generator struct {
	*rand.Rand
	lastID int64 // of a column
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// rarely is true about once in n calls.
func (g *generator) rarely(n int) bool { return g.IntN(n) == 0 }

var (
	commonTypes = []string{"boolean", "int", "long", "float", "double", "date", "time", "timestamp", "timestamptz", "string",
		"uuid", "binary", "fixed[2]", "decimal(9,2)", "decimal(38, 2)"}
	rareTypes = []string{"timestamp_ns", "timestamptz_ns", "variant", "unknown", "geometry", "geometry(srid:3857)", "geography",
		"geography(srid:4269, karney)", "geography(OGC:CRS84)", "geography(a, straight)", "geometry()", "STRING", "Decimal( 5 , 2 )",
		"decimal(39,2)", "fixed[ 2 ]", "fixed", "varchar", ""}
	// defaults holds values for each type, not all of them valid.
	defaults = map[string][]any{
		"boolean": {true, false, "true"}, "int": {7, -1, 1 << 31}, "long": {9007199254740993, 0, json.Number("1.0")},
		"float": {1.5, json.Number("1e3"), 1}, "double": {0.1, json.Number("-0.0"), "NaN"},
		"date": {"2024-02-29", "1969-12-31", "2023-02-29"}, "time": {"10:15", "23:59:59.1234567", "24:00:00"},
		"timestamp":      {"2024-01-02T03:04:05.000006", "2024-01-02T03:04", "2024-01-02 03:04:05"},
		"timestamptz":    {"2024-01-02T03:04:05+00:00", "2024-01-02T03:04:05.5Z", "2024-01-02T03:04:05+01:00"},
		"timestamp_ns":   {"2024-01-02T03:04:05.123456789", "1700-01-01T00:00:00", "2263-01-01T00:00:00"},
		"timestamptz_ns": {"2024-01-02T03:04:05.123456789+00:00", "2024-01-02T03:04:05"},
		"string":         {"", "é\"\\", 1}, "uuid": {"f79c3e09-677c-4bbd-a479-3f349cb785e7", "F79C3E09-677C-4BBD-A479-3F349CB785E7", "f79c"},
		"binary": {"00ff", "", "0"}, "fixed[2]": {"0A0b", "ffff", "00"},
		"decimal(9,2)": {"14.20", "-142e-2", "14.2"}, "decimal(38, 2)": {"0.00", ".05", "."},
	}
)

func (g *generator) nextID() int64 {
	if !g.rarely(300) {
		g.lastID++
	}
	return g.lastID
}

func (g *generator) dataType(depth int) any {
	switch {
	case g.rarely(25):
		return pick(g, rareTypes...)
	case depth > 2 || !g.rarely(4):
		return pick(g, commonTypes...)
	case g.rarely(3):
		return object{"type": "list", "element-id": g.nextID(), "element": g.dataType(depth + 1), "element-required": g.rarely(2)}
	case g.rarely(2):
		return object{"type": "map", "key-id": g.nextID(), "key": g.dataType(depth + 1),
			"value-id": g.nextID(), "value": g.dataType(depth + 1), "value-required": g.rarely(2)}
	}
	return object{"type": "struct", "fields": g.fields(g.IntN(3), depth+1)}
}

func (g *generator) fields(count, depth int) []any {
	fields := []any{}
	for range count {
		id := g.nextID()
		field := object{"id": id, "name": fmt.Sprint("c", id), "required": g.rarely(2), "type": g.dataType(depth)}
		if g.rarely(12) {
			field["name"] = pick(g, "a", "a.a", "p0", "a.element", "key", "")
		}
		if g.rarely(8) {
			field["doc"] = pick(g, "", "a note")
		}
		if g.rarely(6) {
			name, _ := field["type"].(string)
			values := defaults[name]
			if values == nil {
				values = []any{object{}, "x"}
			}
			field[pick(g, "write-default", "write-default", "initial-default")] = values[min(g.IntN(len(values)), g.IntN(len(values)))]
		}
		fields = append(fields, field)
	}
	return fields
}

// schema evolves from, or makes a new schema if from is nil.
func (g *generator) schema(from object) object {
	fields, _ := from["fields"].([]any)
	fields = slices.Clone(fields)
	switch i := g.IntN(max(len(fields), 1)); {
	case len(fields) == 0:
		fields = g.fields(1+g.IntN(4), 0)
	case g.rarely(5):
		fields = slices.Delete(fields, i, i+1)
	case g.rarely(4):
		changed := maps.Clone(fields[i].(object))
		maps.Copy(changed, pick(g, object{"name": pick(g, "a", "p0", "p1")}, object{"type": pick(g, commonTypes...)}, object{"doc": "new"}))
		fields[i] = changed
	case !g.rarely(6):
		fields = append(fields, g.fields(1, 0)...)
	}
	schema := decode(string(encode(object{"type": "struct", "schema-id": g.IntN(4), "fields": fields})))
	if g.rarely(8) {
		schema["identifier-field-ids"] = []any{g.column(schema).id}
	}
	return schema
}

type column struct {
	id       int64
	name     string
	dataType string // empty if nested
}

func columnsOf(dataType any) []column {
	nested, _ := dataType.(object)
	var found []column
	add := func(id any, name string, dataType any) {
		primitive, _ := dataType.(string)
		found = append(append(found, column{long(id), name, primitive}), columnsOf(dataType)...)
	}
	for _, field := range objects(nested["fields"]) {
		add(field["id"], field["name"].(string), field["type"])
	}
	for _, name := range []string{"element", "key", "value"} {
		if id, ok := nested[name+"-id"]; ok {
			add(id, name, nested[name])
		}
	}
	return found
}

func (g *generator) column(schema object) column {
	columns := columnsOf(schema)
	if len(columns) == 0 || g.rarely(30) {
		return column{id: 999, name: "missing"}
	}
	return pick(g, columns...)
}

func (g *generator) transform(source column) string {
	switch {
	case g.rarely(6):
		return pick(g, "identity", "void", "year", "month", "day", "hour", "bucket[8]", "truncate[3]", "bucket[0]", "DAY", "Bucket[04]")
	case strings.HasPrefix(source.dataType, "timestamp"):
		return pick(g, "year", "month", "day", "hour", "bucket[2]")
	case source.dataType == "string" || source.dataType == "long":
		return pick(g, "truncate[2]", "bucket[16]", "identity")
	}
	return "identity"
}

func (g *generator) spec(schema object, firstFieldID int64) object {
	fields := []any{}
	for i := range g.IntN(3) {
		source := g.column(schema)
		name := fmt.Sprint("p", i)
		if g.rarely(4) {
			name = pick(g, source.name, source.name, g.column(schema).name, "p0", "a.a")
		}
		fields = append(fields, object{"source-id": source.id, "field-id": firstFieldID + int64(i), "name": name, "transform": g.transform(source)})
	}
	return object{"spec-id": g.IntN(3), "fields": fields}
}

func (g *generator) sortOrder(schema object) object {
	fields := []any{}
	for range g.IntN(3) {
		source := g.column(schema)
		fields = append(fields, object{"source-id": source.id, "transform": g.transform(source),
			"direction": pick(g, "asc", "desc", "DESC"), "null-order": pick(g, "nulls-first", "nulls-last")})
	}
	return object{"order-id": len(fields), "fields": fields}
}

// damage removes one member, somewhere in value, or gives it a value of the wrong kind.
// It returns a copy, which also holds a member that no engine knows.
func (g *generator) damage(value object) object {
	value = decode(string(encode(value)))
	type place struct {
		owner object
		name  string
	}
	var places []place
	var walk func(any)
	walk = func(value any) {
		switch value := value.(type) {
		case object:
			for _, name := range slices.Sorted(maps.Keys(value)) {
				places = append(places, place{value, name})
				walk(value[name])
			}
		case []any:
			for _, element := range value {
				walk(element)
			}
		}
	}
	walk(value)
	if at := pick(g, places...); g.rarely(3) {
		delete(at.owner, at.name)
	} else {
		at.owner[at.name] = pick[any](g, nil, nil, true, 0.5, "text", json.Number("99999999999999999999"), []any{true}, object{"x": 1})
	}
	pick(g, places...).owner["x-unknown"] = "kept"
	return value
}
