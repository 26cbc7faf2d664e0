package gravitino

import (
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// dataType is one of Gravitino's types. A primitive is a string in JSON.
type dataType struct {
	Name          string    `json:"type"`
	Fields        []column  `json:"fields,omitzero"`
	Element       *dataType `json:"elementType,omitzero"`
	ElementIsNull *bool     `json:"containsNull,omitzero"`
	Key           *dataType `json:"keyType,omitzero"`
	Value         *dataType `json:"valueType,omitzero"`
	ValueIsNull   *bool     `json:"valueContainsNull,omitzero"`
}

type typeObject dataType

func (t dataType) MarshalJSONTo(enc *jsontext.Encoder) error {
	if t.Fields == nil && t.Element == nil && t.Key == nil {
		return enc.WriteToken(jsontext.String(t.Name))
	}
	return json.MarshalEncode(enc, typeObject(t))
}

func (t *dataType) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() == '"' {
		return json.UnmarshalDecode(dec, &t.Name)
	}
	return json.UnmarshalDecode(dec, (*typeObject)(t))
}

// column is a table's or a view's, or a struct's field.
type column struct {
	Name          string      `json:"name"`
	Type          *dataType   `json:"type"`
	Comment       string      `json:"comment,omitzero"`
	Nullable      *bool       `json:"nullable"`
	AutoIncrement bool        `json:"autoIncrement,omitzero"`
	Default       *expression `json:"defaultValue,omitzero"`
}

// primitives pairs Gravitino's names with Iceberg's. Of two pairs with one name, replies use the first.
var primitives = [][2]string{
	{"boolean", "boolean"}, {"integer", "int"}, {"long", "long"}, {"float", "float"}, {"double", "double"},
	{"string", "string"}, {"uuid", "uuid"}, {"binary", "binary"}, {"date", "date"}, {"time(6)", "time"}, {"time", "time"},
	{"timestamp(6)", "timestamp"}, {"timestamp", "timestamp"}, {"timestamp(9)", "timestamp_ns"},
	{"timestamp_tz(6)", "timestamptz"}, {"timestamp_tz", "timestamptz"}, {"timestamp_tz(9)", "timestamptz_ns"},
	{"variant", "variant"}, {"null", "unknown"}, {"geometry", "geometry"}, {"geography", "geography"},
}

// nearest suggests a type for each family that Iceberg lacks.
var nearest = map[string]string{
	"byte": "integer", "short": "integer", "integer": "long", "long": "decimal(20,0)", "char": "string", "varchar": "string",
	"time": "time(6)", "timestamp": "timestamp(6) or timestamp(9)", "timestamp_tz": "timestamp_tz(6) or timestamp_tz(9)",
	"interval_day": "long", "interval_year": "integer", "union": "struct", "unparsed": "string", "external": "string",
}

var typeFamily = regexp.MustCompile(`^\w*`)

// primitiveToIceberg leaves parameters for the catalog to judge.
func primitiveToIceberg(name, columnName string) (string, error) {
	lower := strings.ToLower(name)
	if pair := first(primitives, func(p [2]string) bool { return p[0] == lower }); pair[1] != "" {
		return pair[1], nil
	}
	switch family := typeFamily.FindString(lower); {
	case family == "decimal", family == "geometry", family == "geography":
		return family + name[len(family):], nil
	case family == "fixed":
		return strings.NewReplacer("(", "[", ")", "]").Replace(lower), nil
	case nearest[family] != "":
		return "", unsupported("Iceberg has no type %.50q, for column %.200q. The nearest is %s", name, columnName, nearest[family])
	}
	return "", invalid("Invalid type %.50q for column %.200q", name, columnName)
}

func primitiveFromIceberg(name string) string {
	if pair := first(primitives, func(p [2]string) bool { return p[1] == name }); pair[0] != "" {
		return pair[0]
	}
	if strings.HasPrefix(name, "geography(") && !strings.Contains(name, ",") {
		return strings.TrimSuffix(name, ")") + ",spherical)"
	}
	if strings.HasPrefix(name, "fixed") {
		return strings.NewReplacer("[", "(", "]", ")").Replace(name)
	}
	return strings.ReplaceAll(name, ", ", ",")
}

func showType(t icebergType) *dataType {
	shown := &dataType{Name: t.name}
	switch f := t.fields; t.name {
	case "struct":
		shown.Fields = each(f, showField)
	case "list":
		shown.Element, shown.ElementIsNull = showType(f[0].Type), new(!f[0].Required)
	case "map":
		shown.Key, shown.Value, shown.ValueIsNull = showType(f[0].Type), showType(f[1].Type), new(!f[1].Required)
	default:
		shown.Name = primitiveFromIceberg(t.name)
	}
	return shown
}

func showField(f *field) column {
	return column{Name: f.Name, Type: showType(f.Type), Comment: f.Doc, Nullable: new(!f.Required)}
}

// showColumn is showField at the top level, where alone Gravitino has defaults.
func showColumn(f *field) column {
	c := showField(f)
	c.Default = showDefault(f.WriteDefault, c.Type)
	return c
}

// maxTypeDepth is the catalog's limit too. Here it keeps the translation's own JSON shallow.
const maxTypeDepth = 50

// numberer translates columns, and gives each field the id after last.
type numberer struct{ last int }

func (n *numberer) fields(columns []column, depth int) ([]*field, error) {
	return tryEach(columns, func(c column) (*field, error) { return n.field(c, depth) })
}

// field takes a column at a depth, which is 1 at the top.
func (n *numberer) field(c column, depth int) (_ *field, err error) {
	switch {
	case depth > maxTypeDepth:
		return nil, invalid("Types may nest at most %d levels deep", maxTypeDepth)
	case c.Type == nil:
		return nil, invalid("Column %.200q needs a type", c.Name)
	case c.AutoIncrement:
		return nil, unsupported("Iceberg cannot increment column %.200q by itself", c.Name)
	}
	n.last++
	f := &field{ID: n.last, Name: c.Name, Required: c.Nullable != nil && !*c.Nullable, Doc: c.Comment}
	var inner []column
	switch t := c.Type; strings.ToLower(t.Name) {
	case "struct":
		if f.Type.name, inner = "struct", t.Fields; len(inner) == 0 {
			return nil, invalid("The struct %.200q needs a field", c.Name)
		}
	case "list":
		f.Type.name, inner = "list", []column{{Name: "element", Type: t.Element, Nullable: t.ElementIsNull}}
	case "map":
		f.Type.name, inner = "map", []column{{Name: "key", Type: t.Key, Nullable: new(false)}, {Name: "value", Type: t.Value, Nullable: t.ValueIsNull}}
	default:
		if f.Type.name, err = primitiveToIceberg(t.Name, c.Name); err != nil {
			return nil, err
		}
	}
	if f.Type.fields, err = n.fields(inner, depth+1); err != nil {
		return nil, err
	}
	f.WriteDefault, err = defaultFor(f, c.Default)
	return f, err
}

func newSchema(columns []column) (icebergSchema, error) {
	fields, err := new(numberer).fields(columns, 1)
	return icebergSchema{Type: "struct", Fields: fields}, err
}
