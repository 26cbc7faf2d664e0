package catalog

import (
	"bytes"
	"fmt"
	"maps"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The kinds of entry that Tarn only keeps. Iceberg's REST protocol does not show them.
const (
	Function   Kind = "function"
	DeltaTable Kind = "delta-table"
)

// MaxContentBytes bounds a Content's location, fields and documentation together.
const MaxContentBytes = 1 << 20

// Content is an entry's value as a client that writes its own metadata files sees it.
type Content struct {
	Kind Kind
	ID   string
	// Pointer is set for a table or a view.
	Pointer Pointer
	// Properties are a namespace's.
	Properties map[string]string
	// Fields is a JSON object that Tarn keeps without reading it. A table's or a view's lasts as long as its Pointer.
	Fields jsontext.Value
	// Documentation, when a Content is put, stays as it was if nil, and goes if its text is empty.
	Documentation *Documentation
}

// Pointer names a metadata file, and what is current in it.
type Pointer struct {
	Location string
	// Version is a table's snapshot, which is -1 if it has none, or a view's version.
	Version                 int64
	Schema, Spec, SortOrder int
}

// Documentation is text about an entry.
type Documentation struct {
	MediaType string `json:"media-type"`
	Text      string `json:"text"`
}

// extras are the members of any entry's body that only contents have. The other
// operations carry them along as members that they do not know.
type extras struct {
	Documentation *Documentation `json:"documentation,omitzero"`
	Fields        jsontext.Value `json:"fields,omitzero"`
	FieldsOf      string         `json:"fields-of,omitzero"` // the location that Fields came with
	Unknown       jsontext.Value `json:",embed"`
}

// Content decodes the entry. It reads no file.
func (e *Entry) Content() (Content, error) {
	c := Content{Kind: e.Kind, ID: e.ID}
	rest := e.Body
	var err error
	switch e.Kind {
	case Namespace:
		var body namespaceBody
		err = json.Unmarshal(e.Body, &body)
		c.Properties, rest = body.Properties, body.Unknown
	case Table, View:
		var body pointer
		err = json.Unmarshal(e.Body, &body)
		c.Pointer, rest = body.current(), body.Unknown
	}
	var more extras
	if err == nil && len(rest) > 0 {
		err = json.Unmarshal(rest, &more)
	}
	if err != nil {
		return c, fmt.Errorf("the stored body of %s %s is damaged: %w", e.Kind, e.Path, err)
	}
	if c.Documentation = more.Documentation; more.FieldsOf == c.Pointer.Location {
		c.Fields = more.Fields
	}
	return c, nil
}

func (p *pointer) current() Pointer {
	switch s := p.Summary; {
	case s != nil:
		return Pointer{p.File.Location, s.SnapshotID, s.SchemaID, s.SpecID, s.SortOrderID}
	case p.View != nil:
		return Pointer{Location: p.File.Location, Version: p.View.VersionID, Schema: p.View.SchemaID}
	}
	return Pointer{Location: p.File.Location}
}

// withExtras returns a body's other members with c's extras among them.
func withExtras(rest jsontext.Value, c *Content) (jsontext.Value, error) {
	var more extras
	if len(rest) > 0 {
		if err := json.Unmarshal(rest, &more); err != nil {
			return nil, fmt.Errorf("a stored body is damaged: %w", err)
		}
	}
	if more.Fields, more.FieldsOf = c.Fields, ""; c.Fields != nil {
		more.FieldsOf = c.Pointer.Location
	}
	if c.Documentation != nil {
		if more.Documentation = c.Documentation; c.Documentation.Text == "" {
			more.Documentation = nil
		}
	}
	return json.Marshal(more)
}

// sameValue compares all but the ids and the documentation.
func (c *Content) sameValue(other *Content) bool {
	return c.Kind == other.Kind && c.Pointer == other.Pointer && maps.Equal(c.Properties, other.Properties) && bytes.Equal(c.Fields, other.Fields)
}

func (c *Content) check(path Path) error {
	switch c.Kind {
	case Namespace, Function, DeltaTable:
	case Table, View:
		if c.Pointer.Location == "" {
			return refuse(ErrInvalid, "%s %s needs a metadata location", title(c.Kind), path)
		}
	default:
		return refuse(ErrInvalid, "Invalid kind %.50q for %s", c.Kind, path)
	}
	size := len(c.Pointer.Location) + len(c.Fields)
	if c.Documentation != nil {
		size += len(c.Documentation.MediaType) + len(c.Documentation.Text)
	}
	if size > MaxContentBytes {
		return refuse(ErrInvalid, "The content and documentation of %s may hold at most %d bytes", path, MaxContentBytes)
	}
	return nil
}

// checkContent is check for a path in which any kind may stand at the top, outside every namespace.
func (p Path) checkContent(kind Kind) error {
	if len(p) <= 1 {
		kind = Namespace
	}
	return p.check(kind)
}
