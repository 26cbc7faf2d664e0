package gravitino

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The catalog takes any schema that is valid in itself, since an Iceberg client has judged the change.
// Here there is no such client, so this file holds the rules that keep a table's old files readable.

type tableUpdate struct {
	update
	NewSchemaName string      `json:"newSchemaName"`
	FieldName     []string    `json:"fieldName"`
	OldFieldName  []string    `json:"oldFieldName"`
	NewFieldName  string      `json:"newFieldName"`
	Type          *dataType   `json:"type"`
	NewType       *dataType   `json:"newType"`
	Comment       string      `json:"comment"`
	Position      position    `json:"position"`
	NewPosition   position    `json:"newPosition"`
	Nullable      *bool       `json:"nullable"`
	AutoIncrement bool        `json:"autoIncrement"`
	Default       *expression `json:"defaultValue"`
	NewDefault    *expression `json:"newDefaultValue"`
	IfExists      bool        `json:"ifExists"`
}

// position is "first", "default" or {"after": name}.
type position struct {
	word  string
	After *string `json:"after"`
}

func (p *position) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() == '"' {
		return json.UnmarshalDecode(dec, &p.word)
	}
	type object position
	return json.UnmarshalDecode(dec, (*object)(p))
}

func (p position) insert(f *field, into *icebergType) error {
	at := len(into.fields)
	switch word := strings.ToLower(p.word); {
	case p.After != nil:
		if at = indexOf(into.fields, *p.After) + 1; at == 0 {
			return invalid("There is no other column %.200q beside %.200q to put it after", *p.After, f.Name)
		}
	case word == "first":
		at = 0
	case word != "" && word != "default":
		return invalid(`Invalid position %.50q: use "first", "default" or {"after": column}`, p.word)
	}
	into.fields = slices.Insert(into.fields, at, f)
	return nil
}

// holder returns the type that holds, or would hold, the field at a path. It returns nil if there is none.
func (d *tableDraft) holder(path []string) (*icebergType, error) {
	t := &d.root
	for i, name := range path {
		if t.name == "map" && name == "key" {
			return nil, unsupported("Iceberg cannot change a map's keys: %.200q", path)
		} else if i == len(path)-1 {
			return t, nil
		}
		at := indexOf(t.fields, name)
		if at < 0 {
			return nil, nil
		}
		t = &t.fields[at].Type
	}
	return nil, invalid("An update to a column needs the column's name")
}

func (d *tableDraft) changeColumn(u tableUpdate) error {
	path := u.FieldName
	if u.Kind == "renameColumn" {
		path = u.OldFieldName
	}
	in, err := d.holder(path)
	if err != nil {
		return err
	} else if u.Kind == "addColumn" {
		return d.addColumn(u, in)
	}
	f := find(d.root.fields, path)
	switch {
	case f == nil && u.Kind == "deleteColumn" && u.IfExists:
		return nil
	case f == nil:
		return invalid("The table has no column %.200q", path)
	case u.Kind == "updateColumnType":
		return promote(f, u.NewType)
	case u.Kind == "updateColumnNullability":
		return setNullable(f, u.Nullable)
	case in.name != "struct":
		return unsupported("Only the type and the nullability of a %s's %s can change", in.name, f.Name)
	}
	switch at := indexOf(in.fields, f.Name); u.Kind {
	case "renameColumn":
		if u.NewFieldName != f.Name && indexOf(in.fields, u.NewFieldName) >= 0 {
			return invalid("There is already a column %.200q", u.NewFieldName)
		}
		f.Name = u.NewFieldName
	case "updateColumnComment":
		f.Doc = u.NewComment
	case "updateColumnDefaultValue":
		f.WriteDefault, err = defaultFor(f, u.NewDefault)
	case "updateColumnPosition":
		in.fields = slices.Delete(in.fields, at, at+1)
		return u.NewPosition.insert(f, in)
	case "deleteColumn":
		if in.fields = slices.Delete(in.fields, at, at+1); len(in.fields) == 0 {
			return invalid("Cannot delete %.200q, the last column of its table or struct", path)
		}
	case "updateColumnAutoIncrement":
		if u.AutoIncrement {
			return unsupported("Iceberg cannot increment column %.200q by itself", f.Name)
		}
	default:
		return u.unknown()
	}
	return err
}

// addColumn gives the rows that are already there the column's default.
func (d *tableDraft) addColumn(u tableUpdate, in *icebergType) error {
	name := u.FieldName[len(u.FieldName)-1]
	if in == nil || in.name != "struct" {
		return invalid("The table has no struct %.200q to add a column to", u.FieldName[:len(u.FieldName)-1])
	} else if indexOf(in.fields, name) >= 0 {
		return invalid("There is already a column %.200q", u.FieldName)
	}
	f, err := d.field(column{name, u.Type, u.Comment, u.Nullable, u.AutoIncrement, u.Default}, len(u.FieldName))
	switch {
	case err != nil:
		return err
	case f.Required && f.WriteDefault == nil:
		return unsupported("Iceberg cannot add column %.200q unless it is nullable or has a default: older rows have no value for it", name)
	case f.WriteDefault != nil && d.formatVersion < 3:
		return unsupported("Iceberg cannot add column %.200q with a default before format version 3. Set the property %s to 3 first", name, formatVersionProperty)
	}
	f.InitialDefault = f.WriteDefault
	return u.Position.insert(f, in)
}

func setNullable(f *field, nullable *bool) error {
	switch {
	case nullable == nil:
		return invalid("updateColumnNullability needs nullable to be true or false")
	case !*nullable && !f.Required:
		return unsupported("Iceberg cannot forbid nulls in column %.200q: older rows may hold some", f.Name)
	}
	f.Required = !*nullable
	return nil
}

func promote(f *field, to *dataType) error {
	wanted, err := new(numberer).field(column{Name: f.Name, Type: to}, 1)
	if err != nil {
		return err
	}
	from, name := f.Type.name, wanted.Type.name
	precision, scale, wasDecimal := parseDecimalType(from)
	newPrecision, newScale, isDecimal := parseDecimalType(name)
	switch {
	case len(wanted.Type.fields) > 0:
		return unsupported("Iceberg cannot replace the type of column %.200q with a %s. Alter the fields within it one by one", f.Name, name)
	case from == name, from == "int" && name == "long", wasDecimal && isDecimal && scale == newScale && precision <= newPrecision:
	case from == "float" && name == "double":
		f.InitialDefault, f.WriteDefault = widen(f.InitialDefault), widen(f.WriteDefault)
	default:
		return unsupported("Iceberg cannot change column %.200q from %s to %.50s. It widens integer to long, float to double, and a decimal's precision",
			f.Name, primitiveFromIceberg(from), primitiveFromIceberg(name))
	}
	f.Type.name = name
	return nil
}

// widen keeps a float's value, which as a double has other digits.
func widen(value jsontext.Value) jsontext.Value {
	if n, err := strconv.ParseFloat(string(value), 32); err == nil {
		return floatJSON(n)
	}
	return value
}
