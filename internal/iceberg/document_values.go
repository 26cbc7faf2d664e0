package iceberg

import (
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// optional returns a member for which null means absent. A null is dropped from
// what is kept, because not every client reads one.
func (n node) optional(name string) (node, bool) {
	member := n.get(name)
	if member.first() == 'n' {
		member.drop()
		member.at = -1
	}
	return member, member.exists()
}

// omittable returns a member that Java lets a file omit, but not set to null.
func (n node) omittable(name string) (node, bool) {
	if n.inRequest() {
		return n.optional(name)
	}
	member := n.get(name)
	return member, member.exists()
}

func (n node) text() string {
	if !n.is('"', "a string") {
		return ""
	}
	return string(n.unquoted())
}

func (n node) boolean() bool {
	if n.first() != 't' && n.first() != 'f' {
		n.mismatch("a boolean")
	}
	return n.first() == 't'
}

func (n node) long() int64 {
	value, err := strconv.ParseInt(string(n.raw()), 10, 64)
	if err != nil {
		n.mismatch("a long")
	}
	return value
}

// integer reads what Java calls an int: 32 bits.
func (n node) integer() int {
	value, err := strconv.ParseInt(string(n.raw()), 10, 32)
	if err != nil {
		n.mismatch("an integer")
	}
	return int(value)
}

func (n node) nonNegative() int64 {
	value := n.long()
	if value < 0 {
		n.fail("Invalid %s (cannot be negative): %d", n.name, value)
	}
	return value
}

func (n node) textMap() map[string]string {
	values := map[string]string{}
	for member := range n.members() {
		values[member.name] = member.text()
	}
	return values
}

// list reads each element of an array.
func list[T any](n node, read func(node) T) []T {
	var values []T
	for element := range n.elements() {
		values = append(values, read(element))
	}
	return values
}

// listIfPresent reads an array member that may be omitted.
func listIfPresent[T any](n node, name string, read func(node) T) []T {
	if member, ok := n.omittable(name); ok {
		return list(member, read)
	}
	return nil
}

// appendQuoted quotes text, which is valid UTF-8 wherever it is checked or parsed.
func appendQuoted(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // Invalid bytes are replaced.
	return dst
}

func quoted(text string) []byte { return appendQuoted(nil, text) }

func number[T int | int64](value T) []byte { return strconv.AppendInt(nil, int64(value), 10) }
