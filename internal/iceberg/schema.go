package iceberg

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// MaxTypeDepth is how many levels of columns a schema may have. Top-level
// columns are level 1; a struct, a list or a map adds one.
const MaxTypeDepth = 50

// maxNameDots is how many dots the column names of one schema may hold in all.
const maxNameDots = 100_000

// maxColumnID is the highest id that the format does not reserve for metadata columns.
const maxColumnID = math.MaxInt32 - 200

// A fingerprint is equal for parts that Java considers equal, whatever their ids.
type fingerprint [sha256.Size]byte

// A description collects the values that make up a fingerprint.
type description []byte

func (d *description) add(values ...string) {
	for _, value := range values {
		*d = append(append(strconv.AppendInt(*d, int64(len(value)), 10), ':'), value...)
	}
}

func (d *description) sum() fingerprint { return sha256.Sum256(*d) }

type schema struct {
	part
	identity
	lowestID, highestID int
	needsV3             string // the first reason, if there is one
	// columns is built on demand, because most of a table's schemas are never consulted.
	columns func() *columns
}

type schemaReader struct {
	schema      schema
	columns     *columns
	description description
	dots        int
}

// A scope is where a column sits.
type scope struct {
	parent      *column
	name, alias path
	depth       int
}

func readSchema(n node) *schema {
	s, _ := readSchemaAndColumns(n)
	raw := s.raw
	s.columns = sync.OnceValue(func() *columns {
		_, found := readSchemaAndColumns(parse("schema", raw, fromFile))
		return found
	})
	return &s
}

func readSchemaAndColumns(n node) (schema, *columns) {
	r := schemaReader{columns: newColumns()}
	if kind := n.get("type").text(); kind != "struct" {
		n.fail("Cannot create schema, not a struct type: %s", kind)
	}
	r.readFields(n, scope{depth: 1})
	if ids, ok := n.optional("identifier-field-ids"); ok {
		r.readIdentifiers(ids)
	}
	if id, ok := n.optional("schema-id"); ok {
		r.schema.id = id.integer()
	} else {
		n.set("schema-id", number(0))
	}
	r.schema.raw, r.schema.fingerprint = n.keep(), r.description.sum()
	return r.schema, r.columns
}

func (r *schemaReader) readFields(n node, in scope) {
	for field := range n.get("fields").elements() {
		c := &column{id: field.get("id").integer(), name: field.get("name").text(), required: field.get("required").boolean()}
		r.readColumn(c, field.get("type"), in)
		if doc, ok := field.optional("doc"); ok {
			r.description.add("doc", doc.text())
		}
		if value, ok := field.omittable("write-default"); ok {
			r.description.add("write", readDefault(value, c.dataType))
		}
		if value, ok := field.omittable("initial-default"); ok {
			r.description.add("initial", readDefault(value, c.dataType))
			if r.schema.needsV3 == "" {
				r.schema.needsV3 = fmt.Sprintf("Invalid initial default for %s: non-null default (%.200s)", c.fullName(), value.raw())
			}
		}
	}
}

func (r *schemaReader) readColumn(c *column, typ node, in scope) {
	if in.depth > MaxTypeDepth {
		typ.fail("Invalid schema: types are nested more than %d levels deep", MaxTypeDepth)
	}
	if c.name == "" {
		typ.fail("Invalid schema: column %d has an empty name", c.id)
	}
	if r.dots += strings.Count(c.name, "."); r.dots > maxNameDots {
		typ.fail("Invalid schema: its column names hold more than %d dots", maxNameDots)
	}
	if typ.failed() {
		return
	}
	c.parent = in.parent
	r.description.add("column", strconv.Itoa(c.id), c.name, strconv.FormatBool(c.required))
	name := in.name.extend(c.name)
	alias := name
	if in.alias != in.name {
		alias = in.alias.extend(c.name)
	}
	if typ.first() == '{' {
		family := typ.get("type").text()
		c.dataType = dataType{family: family, canonical: family}
		inner := scope{c, name, alias, in.depth + 1}
		if family == "struct" && c.parent != nil && c.parent.dataType.family != "struct" && c.name != "key" {
			inner.alias = in.alias
		}
		r.readNested(typ, inner)
	} else {
		c.dataType = readTypeName(typ)
	}
	r.description.add("type", c.dataType.canonical)
	r.register(typ, c, name, alias)
}

func (r *schemaReader) readNested(n node, in scope) {
	child := func(name string, required bool) {
		r.readColumn(&column{id: n.get(name + "-id").integer(), name: name, required: required}, n.get(name), in)
	}
	switch in.parent.dataType.family {
	case "struct":
		r.readFields(n, in)
	case "list":
		child("element", n.get("element-required").boolean())
	case "map":
		child("key", true)
		child("value", n.get("value-required").boolean())
	default:
		n.fail("Cannot parse type from json: %.200s", n.raw())
	}
}

func (r *schemaReader) register(n node, c *column, name, alias path) {
	switch twin, namesake := r.columns.byID[c.id], r.columns.byName[name]; {
	case n.failed():
	case namesake != nil:
		n.fail("Invalid schema: multiple fields for name %s: %d and %d", c.fullName(), namesake.id, c.id)
	case twin != nil:
		n.fail("Invalid schema: multiple fields for id %d: %s and %s", c.id, twin.fullName(), c.fullName())
	case c.required && c.dataType.family == "unknown":
		n.fail("Cannot create required field with unknown type: %s", c.fullName())
	}
	r.columns.byID[c.id], r.columns.byName[name] = c, c
	if alias != name && r.columns.byAlias[alias] == nil {
		r.columns.byAlias[alias] = c
	}
	r.schema.lowestID, r.schema.highestID = min(r.schema.lowestID, c.id), max(r.schema.highestID, c.id)
	if v3Types[c.dataType.family] && r.schema.needsV3 == "" {
		r.schema.needsV3 = fmt.Sprintf("Invalid type for %s: %s", c.fullName(), c.dataType.canonical)
	}
}

func (r *schemaReader) readIdentifiers(n node) {
	ids := list(n, node.integer)
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		r.description.add("identifier", strconv.Itoa(id))
		c := r.columns.byID[id]
		if c == nil {
			n.fail("Cannot add fieldId %d as an identifier field: field does not exist", id)
			return
		}
		if problem := c.identifierProblem(); problem != "" {
			n.fail("Cannot add field %s as an identifier field: %s", c.name, problem)
			return
		}
	}
}

// checkIDs judges a schema whose column ids are about to be stored as they are.
func (s *schema) checkIDs() error {
	if s.lowestID < 0 || s.highestID > maxColumnID {
		return invalid("Invalid schema: field ids must be between 0 and %d", maxColumnID)
	}
	return nil
}

func (s *schema) withID(id int) *schema {
	if s.id == id {
		return s
	}
	renamed := *s
	renamed.id = id
	renamed.raw = rewrite(s.raw, func(n node) { n.set("schema-id", number(id)) })
	return &renamed
}
