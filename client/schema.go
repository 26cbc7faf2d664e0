package client

import (
	"bytes"
	"encoding/json"
	"errors"
)

// Schema is one version of the columns of a table or a view.
type Schema struct {
	ID                 int     `json:"schema-id"`
	IdentifierFieldIDs []int   `json:"identifier-field-ids,omitempty"`
	Fields             []Field `json:"fields"`
}

// MarshalJSON writes the schema in Iceberg's format.
func (s Schema) MarshalJSON() ([]byte, error) {
	type plain Schema
	s.Fields = orEmpty(s.Fields)
	return json.Marshal(struct {
		Type string `json:"type"`
		plain
	}{"struct", plain(s)})
}

// Field is a column, or a part of a nested type.
type Field struct {
	ID       int    `json:"id"`
	Name     string `json:"name"`
	Type     Type   `json:"type"`
	Required bool   `json:"required"`
	Doc      string `json:"doc,omitempty"`
	// The defaults stay JSON, so that no number is rounded.
	InitialDefault json.RawMessage `json:"initial-default,omitempty"`
	WriteDefault   json.RawMessage `json:"write-default,omitempty"`
}

// Type is the type of a [Field].
type Type struct {
	// Name is "struct", "list", "map", or a primitive type as Iceberg spells it,
	// such as "long" or "decimal(9, 2)".
	Name string
	// Fields holds a struct's fields; a list's one field, "element"; or a map's
	// two, "key" then "value".
	Fields []Field
}

// MarshalJSON writes the type in Iceberg's format.
func (t Type) MarshalJSON() ([]byte, error) {
	switch t.Name {
	case "struct":
		return json.Marshal(map[string]any{"type": t.Name, "fields": orEmpty(t.Fields)})
	case "list":
		if len(t.Fields) != 1 {
			return nil, errors.New("a list type needs one field, its element")
		}
		element := t.Fields[0]
		return json.Marshal(map[string]any{
			"type": t.Name, "element-id": element.ID, "element": element.Type, "element-required": element.Required,
		})
	case "map":
		if len(t.Fields) != 2 {
			return nil, errors.New("a map type needs two fields, its key and its value")
		}
		key, value := t.Fields[0], t.Fields[1]
		return json.Marshal(map[string]any{
			"type": t.Name, "key-id": key.ID, "key": key.Type,
			"value-id": value.ID, "value": value.Type, "value-required": value.Required,
		})
	}
	return json.Marshal(t.Name)
}

// UnmarshalJSON reads a type in Iceberg's format.
func (t *Type) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		*t = Type{}
		return json.Unmarshal(data, &t.Name)
	}
	var nested struct {
		Type            string  `json:"type"`
		Fields          []Field `json:"fields"`
		ElementID       int     `json:"element-id"`
		Element         Type    `json:"element"`
		ElementRequired bool    `json:"element-required"`
		KeyID           int     `json:"key-id"`
		Key             Type    `json:"key"`
		ValueID         int     `json:"value-id"`
		Value           Type    `json:"value"`
		ValueRequired   bool    `json:"value-required"`
	}
	if err := json.Unmarshal(data, &nested); err != nil {
		return err
	}
	*t = Type{Name: nested.Type, Fields: nested.Fields}
	switch t.Name {
	case "list":
		t.Fields = []Field{{ID: nested.ElementID, Name: "element", Type: nested.Element, Required: nested.ElementRequired}}
	case "map":
		t.Fields = []Field{
			{ID: nested.KeyID, Name: "key", Type: nested.Key, Required: true},
			{ID: nested.ValueID, Name: "value", Type: nested.Value, Required: nested.ValueRequired},
		}
	}
	return nil
}

// PartitionSpec is one version of a table's partitioning.
type PartitionSpec struct {
	ID     int              `json:"spec-id"`
	Fields []PartitionField `json:"fields"`
}

// MarshalJSON writes the spec in Iceberg's format.
func (s PartitionSpec) MarshalJSON() ([]byte, error) {
	type plain PartitionSpec
	s.Fields = orEmpty(s.Fields)
	return json.Marshal(plain(s))
}

// PartitionField derives a partition value from a column.
type PartitionField struct {
	// ID may be zero in a new spec, for the server to assign.
	ID       int    `json:"field-id,omitempty"`
	Name     string `json:"name"`
	SourceID int    `json:"source-id"`
	// Transform is, for example, "identity", "day" or "bucket[16]".
	Transform string `json:"transform"`
}

// SortOrder is one version of the order in which a table's rows are written.
type SortOrder struct {
	// ID is zero only in the order that has no fields.
	ID     int         `json:"order-id"`
	Fields []SortField `json:"fields"`
}

// MarshalJSON writes the order in Iceberg's format.
func (o SortOrder) MarshalJSON() ([]byte, error) {
	type plain SortOrder
	o.Fields = orEmpty(o.Fields)
	return json.Marshal(plain(o))
}

// SortField is one key of a [SortOrder].
type SortField struct {
	SourceID  int    `json:"source-id"`
	Transform string `json:"transform"`
	// Direction is "asc" or "desc".
	Direction string `json:"direction"`
	// NullOrder is "nulls-first" or "nulls-last".
	NullOrder string `json:"null-order"`
}

// orEmpty keeps null out of JSON where Iceberg requires an array.
func orEmpty[T any](s []T) []T {
	if s == nil {
		return []T{}
	}
	return s
}
