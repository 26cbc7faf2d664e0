package catalog

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// column is a field at any depth, a list's element, or a map's key or value.
type column struct {
	ID           int            `json:"id"`
	Name         string         `json:"name"`
	Required     bool           `json:"required"`
	Doc          string         `json:"doc"`
	Type         columnType     `json:"type"`
	WriteDefault jsontext.Value `json:"write-default"`

	parent int // its id, or -1 at the top
	path   string
}

// columnType is a type's name and, for a struct, a list or a map, what it holds.
type columnType struct {
	name     string
	children []column
}

func (t *columnType) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() == '"' {
		return json.UnmarshalDecode(dec, &t.name)
	}
	var nested struct {
		Type            string     `json:"type"`
		Fields          []column   `json:"fields"`
		ElementID       int        `json:"element-id"`
		Element         columnType `json:"element"`
		ElementRequired bool       `json:"element-required"`
		KeyID           int        `json:"key-id"`
		Key             columnType `json:"key"`
		ValueID         int        `json:"value-id"`
		Value           columnType `json:"value"`
		ValueRequired   bool       `json:"value-required"`
	}
	err := json.UnmarshalDecode(dec, &nested)
	switch t.name, t.children = nested.Type, nested.Fields; t.name {
	case "list":
		t.children = []column{{ID: nested.ElementID, Name: "element", Required: nested.ElementRequired, Type: nested.Element}}
	case "map":
		t.children = []column{
			{ID: nested.KeyID, Name: "key", Required: true, Type: nested.Key},
			{ID: nested.ValueID, Name: "value", Required: nested.ValueRequired, Type: nested.Value},
		}
	}
	return err
}

// flatten lists columns with each parent before its children.
func flatten(into, level []column, parent int, prefix string) []column {
	for _, c := range level {
		if c.parent, c.path = parent, prefix+c.Name; strings.ContainsAny(c.Name, ".`") {
			c.path = prefix + "`" + strings.ReplaceAll(c.Name, "`", "``") + "`"
		}
		into = flatten(append(into, c), c.Type.children, c.ID, c.path+".")
	}
	return into
}

func (c column) nullability() *string {
	if c.Required {
		return new("required")
	}
	return new("optional")
}

func (c column) definition() *string { return new(c.Type.name + " " + *c.nullability()) }

func columnsByID(columns []column) map[int]column {
	index := make(map[int]column, len(columns))
	for _, c := range columns {
		index[c.ID] = c
	}
	return index
}

// compareColumns goes by field id, as readers do: a column that was dropped and added again has lost its data.
func (d *details) compareColumns(before, after []column) {
	old, now := columnsByID(before), columnsByID(after)
	var oldOrder, newOrder []int
	var oldPaths, newPaths []string
	for _, was := range before {
		if _, kept := now[was.ID]; kept {
			oldOrder, oldPaths = append(oldOrder, was.ID), append(oldPaths, was.path)
		} else {
			d.compare("column", was.path, was.definition(), nil)
		}
	}
	for _, is := range after {
		was, kept := old[is.ID]
		if !kept {
			d.compare("column", is.path, nil, is.definition())
			continue
		}
		newOrder, newPaths = append(newOrder, is.ID), append(newPaths, is.path)
		if was.Name != is.Name || was.parent != is.parent { // A struct's new name is not its fields'.
			d.compare("column-name", is.path, &was.path, &is.path)
		}
		if strings.ReplaceAll(was.Type.name, " ", "") != strings.ReplaceAll(is.Type.name, " ", "") { // Writers space a decimal as they like.
			d.compare("column-type", is.path, &was.Type.name, &is.Type.name)
		}
		d.compare("column-nullability", is.path, was.nullability(), is.nullability())
		d.compare("column-doc", is.path, text(was.Doc), text(is.Doc))
		d.compare("column-default", is.path, text(string(was.WriteDefault)), text(string(is.WriteDefault)))
	}
	if !slices.Equal(oldOrder, newOrder) {
		d.compare("column-order", "", new(strings.Join(oldPaths, ", ")), new(strings.Join(newPaths, ", ")))
	}
}
