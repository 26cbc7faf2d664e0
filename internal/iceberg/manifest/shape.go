package manifest

import (
	"crypto/sha256"
	"fmt"

	"github.com/maypok86/otter/v2"
	"github.com/twmb/avro"
)

// Iceberg's own schemas stay far below these.
const (
	maxSchemaBytes = 1 << 20
	maxDepth       = 32
	maxFields      = 1000
)

// A shape says how the values of an Avro type are laid out. It ignores logical types, since no value is converted.
type shape struct {
	kind   string
	size   int      // of a fixed, or of another type whose width never varies
	parts  []*shape // an array's item, a map's value, a union's branches, or those fields of a record that take any room
	fields []field
	depth  int
	// sign is equal for types whose bytes mean the same, whatever their names.
	sign [sha256.Size]byte
}

// A fieldKey identifies a field as Iceberg does, by its id. Only one without an id goes by its name.
type fieldKey struct {
	id   int64
	name string
}

type field struct {
	key   fieldKey
	name  string
	shape *shape
}

// A layout is a file's schema.
type layout struct {
	text   string
	schema *avro.Schema
	root   *shape
}

// layouts saves parsing the same few schemas for every file.
var layouts = otter.Must(&otter.Options[string, *layout]{
	MaximumWeight: 4 * maxSchemaBytes,
	Weigher:       func(text string, _ *layout) uint32 { return uint32(len(text)) },
})

func parseLayout(text string) (*layout, error) {
	if len(text) > maxSchemaBytes {
		return nil, fmt.Errorf("%w: its schema has more than %d bytes", ErrTooLarge, maxSchemaBytes)
	} else if l, ok := layouts.GetIfPresent(text); ok {
		return l, nil
	}
	// Clients name partition fields after columns, beyond what Avro allows.
	schema, err := avro.Parse(text, avro.WithLaxNames(nil))
	if err != nil {
		return nil, malformed("its schema: %v", err)
	}
	root, err := compile(schema.Root(), "", map[string]*shape{})
	if err != nil {
		return nil, err
	} else if root.kind != "record" {
		return nil, malformed("its rows are not records")
	}
	l := &layout{text, schema, root}
	layouts.Set(text, l)
	return l, nil
}

// compile adds a type to named only once it is whole, so one that holds itself is refused.
func compile(n *avro.SchemaNode, namespace string, named map[string]*shape) (*shape, error) {
	s := &shape{kind: n.Type}
	var inner []*avro.SchemaNode
	switch n.Type {
	case "null", "int", "long", "string", "bytes", "enum":
	case "boolean":
		s.size = 1
	case "float":
		s.size = 4
	case "double":
		s.size = 8
	case "fixed":
		s.size = n.Size
	case "array":
		inner = append(inner, n.Items)
	case "map":
		inner = append(inner, n.Values)
	case "union":
		for i := range n.Branches {
			inner = append(inner, &n.Branches[i])
		}
	case "record":
		namespace = n.Namespace
		for i := range n.Fields {
			inner = append(inner, &n.Fields[i].Type)
		}
	default:
		for _, name := range []string{namespace + "." + n.Type, n.Type, "." + n.Type} {
			if known := named[name]; known != nil {
				return known, nil
			}
		}
		return nil, malformed("its schema has a type that holds itself: %.100q", n.Type)
	}
	description := fmt.Appendf(nil, "%s %d %q", s.kind, s.size, n.Symbols)
	for i, node := range inner {
		part, err := compile(node, namespace, named)
		if err != nil {
			return nil, err
		}
		if s.kind == "record" {
			f := field{fieldKey{name: n.Fields[i].Name}, n.Fields[i].Name, part}
			if id, ok := n.Fields[i].Props["field-id"].(int64); ok {
				f.key = fieldKey{id: id}
			}
			s.fields, description = append(s.fields, f), fmt.Appendf(description, " %d %q", f.key.id, f.key.name)
		}
		if s.kind != "record" || !part.empty() {
			s.parts = append(s.parts, part)
		}
		s.depth, description = max(s.depth, part.depth+1), append(description, part.sign[:]...)
	}
	if s.depth > maxDepth || len(s.fields) > maxFields {
		return nil, fmt.Errorf("%w: its schema is more than %d levels deep, or has a record of more than %d fields", ErrTooLarge, maxDepth, maxFields)
	}
	if s.sign = sha256.Sum256(description); n.Name != "" {
		named[n.Name], named[n.Namespace+"."+n.Name] = s, s
	}
	return s, nil
}

// empty reports a type whose values take no bytes.
func (s *shape) empty() bool {
	return s.kind == "null" || s.kind == "record" && len(s.parts) == 0 || s.kind == "fixed" && s.size == 0
}

// index returns the position of a record's field, or -1.
func (s *shape) index(key fieldKey) int {
	for i := range s.fields {
		if s.fields[i].key == key {
			return i
		}
	}
	return -1
}
