package iceberg

import (
	"crypto/sha256"
	"slices"
	"strings"
)

// A column is a struct field, a list's element, or a map's key or value.
type column struct {
	id       int
	name     string
	dataType dataType
	required bool
	parent   *column // nil at the top level
}

func (c *column) fullName() string {
	var names []string
	for ; c != nil; c = c.parent {
		names = append(names, c.name)
	}
	slices.Reverse(names)
	return strings.Join(names, ".")
}

// columns finds a schema's columns by id and by dotted name.
//
// Names are held as hashes over their dot-separated segments. So the column "a.b"
// collides with the field b of a struct a, as it does in Java, and a column takes
// the same room however long its name, or its parent's, is.
type columns struct {
	byID    map[int]*column
	byName  map[path]*column
	byAlias map[path]*column // names that leave out "element" or "value" before a struct's fields
}

// A path stands for a dotted name. Zero is the empty one.
type path [sha256.Size]byte

func newColumns() *columns {
	return &columns{map[int]*column{}, map[path]*column{}, map[path]*column{}}
}

// extend returns the path of name under p.
func (p path) extend(name string) path {
	buffer := make([]byte, 0, 128)
	for text := range strings.SplitSeq(name, ".") {
		p = sha256.Sum256(append(append(buffer, p[:]...), text...))
	}
	return p
}

// named returns the column with a dotted name, or nil.
func (c *columns) named(name string) *column {
	at := path{}.extend(name)
	if found := c.byName[at]; found != nil {
		return found
	}
	return c.byAlias[at]
}

// identifierProblem says why the column cannot identify rows, or returns "".
func (c *column) identifierProblem() string {
	switch {
	case !c.dataType.primitive():
		return "not a primitive type field"
	case !c.required:
		return "not a required field"
	case c.dataType.family == "float" || c.dataType.family == "double":
		return "must not be float or double field"
	}
	for parent := c.parent; parent != nil; parent = parent.parent {
		if parent.dataType.family != "struct" {
			return "must not be nested in " + parent.fullName()
		}
		if !parent.required {
			return "must not be nested in an optional field " + parent.fullName()
		}
	}
	return ""
}
