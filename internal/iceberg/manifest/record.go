package manifest

import (
	"bytes"
	"encoding/binary"
)

// Optional is a number that may be null.
type Optional struct {
	Value int64
	Set   bool
}

// Is reports whether the number is there, and is value.
func (o Optional) Is(value int64) bool { return o.Set && o.Value == value }

// A value is some bytes and the type that they have.
type value struct {
	shape *shape
	raw   []byte
}

var null = value{shape: &shape{kind: "null"}}

func long(n int64) value { return value{&shape{kind: "long"}, binary.AppendVarint(nil, n)} }

func text(s string) value {
	return value{&shape{kind: "string"}, append(binary.AppendVarint(nil, int64(len(s))), s...)}
}

// plain returns the value inside a union, or v itself.
func (v value) plain() value {
	if v.shape.kind != "union" {
		return v
	}
	c := cursor{rest: v.raw}
	return value{c.branch(v.shape), c.rest}
}

func (s *shape) isNumber() bool { return s.kind == "int" || s.kind == "long" }

// holds reports whether the bytes of a value of type other, which is no union, can stand for one of s.
func (s *shape) holds(other *shape) bool {
	return s.sign == other.sign || s.isNumber() && other.isNumber() || s.kind == other.kind && (s.kind == "null" || s.kind == "string")
}

// as returns v's bytes in a type that may differ in whether it is optional.
func (v value) as(to *shape) ([]byte, bool) {
	if to.sign == v.shape.sign {
		return v.raw, true
	}
	if v = v.plain(); to.kind != "union" {
		return v.raw, to.holds(v.shape)
	}
	for i, branch := range to.parts {
		if branch.holds(v.shape) {
			return append(binary.AppendVarint(nil, int64(i)), v.raw...), true
		}
	}
	return nil, false
}

// A record is a row, or a struct in one, cut into its fields. The first failure sticks.
type record struct {
	shape  *shape
	fields [][]byte
	err    error
}

// split cuts up a value that a cursor has been over.
func split(v value) *record {
	if v = v.plain(); v.shape.kind != "record" {
		return &record{shape: v.shape, err: malformed("a struct is missing")}
	}
	r, c := &record{shape: v.shape, fields: make([][]byte, len(v.shape.fields))}, cursor{rest: v.raw}
	for i, f := range v.shape.fields {
		r.fields[i] = c.value(f.shape)
	}
	return r
}

func (r *record) join() value { return value{r.shape, bytes.Join(r.fields, nil)} }

func (r *record) fail(format string, args ...any) {
	if r.err == nil {
		r.err = malformed(format, args...)
	}
}

// get gives null for a field that the schema lacks.
func (r *record) get(id int64) value {
	if i := r.shape.index(fieldKey{id: id}); i >= 0 {
		return value{r.shape.fields[i].shape, r.fields[i]}.plain()
	}
	return null
}

func (r *record) optional(id int64) Optional {
	v := r.get(id)
	if v.shape.isNumber() {
		return Optional{(&cursor{rest: v.raw}).long(), true}
	} else if v.shape.kind != "null" {
		r.fail("field %d is not a number", id)
	}
	return Optional{}
}

// count reads a number that must be there, and must not be negative.
func (r *record) count(id int64) int64 {
	n := r.optional(id)
	if !n.Set || n.Value < 0 {
		r.fail("field %d is missing or negative", id)
	}
	return n.Value
}

func (r *record) text(id int64) string {
	v := r.get(id)
	if v.shape.kind != "string" {
		r.fail("field %d is not a string", id)
		return ""
	}
	return string((&cursor{rest: v.raw}).bytes())
}

func (r *record) set(id int64, v value) {
	i := r.shape.index(fieldKey{id: id})
	ok := i < 0 && v.shape.kind == "null"
	if i >= 0 {
		r.fields[i], ok = v.as(r.shape.fields[i].shape)
	}
	if !ok {
		r.fail("field %d cannot hold a %s", id, v.shape.kind)
	}
}

// convert returns a row in another writer's schema, which must have all of its fields. Those that it lacks
// take their value from fallback, or else are null.
func convert(row value, to *shape, fallback map[fieldKey]value) *record {
	from := split(row)
	r := &record{shape: to, fields: make([][]byte, len(to.fields)), err: from.err}
	for i, f := range to.fields {
		v, ok := fallback[f.key]
		if at := from.shape.index(f.key); at >= 0 {
			v = value{from.shape.fields[at].shape, from.fields[at]}
		} else if !ok {
			v = null
		}
		if r.fields[i], ok = v.as(f.shape); !ok {
			r.fail("two writers disagree on field %.100q", f.name)
		}
	}
	return r
}
