package gravitino

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// This file has the parts of Iceberg's JSON that are translated. A schema is written back, so it keeps what it does not know.

type icebergSchema struct {
	Type        string         `json:"type"`
	ID          int            `json:"schema-id"`
	Identifiers []int          `json:"identifier-field-ids,omitempty"`
	Fields      []*field       `json:"fields"`
	Unknown     jsontext.Value `json:",embed"`
}

// field is a struct's field, a list's element, or a map's key or value.
type field struct {
	ID             int            `json:"id"`
	Name           string         `json:"name"`
	Required       bool           `json:"required"`
	Type           icebergType    `json:"type"`
	Doc            string         `json:"doc,omitzero"`
	InitialDefault jsontext.Value `json:"initial-default,omitzero"`
	WriteDefault   jsontext.Value `json:"write-default,omitzero"`
	Unknown        jsontext.Value `json:",embed"`
}

type icebergType struct {
	name    string   // a primitive's, or "struct", "list" or "map"
	fields  []*field // of the last three
	unknown jsontext.Value
}

type nestedType struct {
	Type            string         `json:"type"`
	Fields          []*field       `json:"fields,omitzero"`
	ElementID       *int           `json:"element-id,omitzero"`
	Element         *icebergType   `json:"element,omitzero"`
	ElementRequired *bool          `json:"element-required,omitzero"`
	KeyID           *int           `json:"key-id,omitzero"`
	Key             *icebergType   `json:"key,omitzero"`
	ValueID         *int           `json:"value-id,omitzero"`
	Value           *icebergType   `json:"value,omitzero"`
	ValueRequired   *bool          `json:"value-required,omitzero"`
	Unknown         jsontext.Value `json:",embed"`
}

func (t icebergType) MarshalJSONTo(enc *jsontext.Encoder) error {
	n := nestedType{Type: t.name, Unknown: t.unknown}
	switch f := t.fields; t.name {
	case "struct":
		n.Fields = append([]*field{}, f...)
	case "list":
		n.ElementID, n.Element, n.ElementRequired = &f[0].ID, &f[0].Type, &f[0].Required
	case "map":
		n.KeyID, n.Key, n.ValueID, n.Value, n.ValueRequired = &f[0].ID, &f[0].Type, &f[1].ID, &f[1].Type, &f[1].Required
	default:
		return enc.WriteToken(jsontext.String(t.name))
	}
	return json.MarshalEncode(enc, n)
}

// UnmarshalJSONFrom reads only what the catalog has checked.
func (t *icebergType) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() == '"' {
		return json.UnmarshalDecode(dec, &t.name)
	}
	var n nestedType
	if err := json.UnmarshalDecode(dec, &n); err != nil {
		return err
	}
	switch t.name, t.fields, t.unknown = n.Type, n.Fields, n.Unknown; n.Type {
	case "list":
		t.fields = []*field{{ID: *n.ElementID, Name: "element", Required: *n.ElementRequired, Type: *n.Element}}
	case "map":
		t.fields = []*field{
			{ID: *n.KeyID, Name: "key", Required: true, Type: *n.Key},
			{ID: *n.ValueID, Name: "value", Required: *n.ValueRequired, Type: *n.Value},
		}
	}
	return nil
}

// paths returns the names that lead to each field, by its id.
func paths(fields []*field) map[int][]string {
	all := map[int][]string{}
	var walk func(fields []*field, parent []string)
	walk = func(fields []*field, parent []string) {
		for _, f := range fields {
			all[f.ID] = append(slices.Clip(parent), f.Name)
			walk(f.Type.fields, all[f.ID])
		}
	}
	walk(fields, nil)
	return all
}

func indexOf(fields []*field, name string) int {
	return slices.IndexFunc(fields, func(f *field) bool { return f.Name == name })
}

// find returns the field at a path, or nil.
func find(fields []*field, path []string) (found *field) {
	for _, name := range path {
		i := indexOf(fields, name)
		if i < 0 {
			return nil
		}
		found, fields = fields[i], fields[i].Type.fields
	}
	return found
}

// layout is a partition spec or a sort order.
type layout struct {
	SpecID  int           `json:"spec-id,omitzero"`
	OrderID int           `json:"order-id,omitzero"`
	Fields  []layoutField `json:"fields"`
}

type layoutField struct {
	SourceID  int    `json:"source-id"`
	Transform string `json:"transform"`
	Name      string `json:"name,omitzero"`
	Direction string `json:"direction,omitzero"`
	NullOrder string `json:"null-order,omitzero"`
}

// first returns the first item that fits, or the zero value.
func first[T any](items []T, fits func(T) bool) (found T) {
	if i := slices.IndexFunc(items, fits); i >= 0 {
		found = items[i]
	}
	return found
}

// commit collects Iceberg's updates.
type commit struct {
	updates []jsontext.Value
	err     error
}

func (c *commit) add(action, member string, value any) {
	text, err := json.Marshal(map[string]any{"action": action, member: value}, json.Deterministic(true))
	if c.updates = append(c.updates, text); err != nil {
		c.err = err
	}
}

func (c *commit) changeProperties(before, after map[string]string) {
	set, removed := difference(before, after)
	if len(removed) > 0 {
		c.add("remove-properties", "removals", removed)
	}
	if len(set) > 0 {
		c.add("set-properties", "updates", set)
	}
}

func difference(before, after map[string]string) (set map[string]string, removed []string) {
	set = with(after)
	for _, key := range slices.Sorted(maps.Keys(before)) {
		if value, kept := after[key]; !kept {
			removed = append(removed, key)
		} else if value == before[key] {
			delete(set, key)
		}
	}
	return set, removed
}
