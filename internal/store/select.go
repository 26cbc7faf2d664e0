package store

import (
	"cmp"
	"strings"
	"unicode"
)

// Compare orders keys as the stores do.
func (k Key) Compare(other Key) int {
	return cmp.Or(cmp.Compare(k.Parent, other.Parent), cmp.Compare(k.Name, other.Name))
}

// Next returns the lowest key above k.
func (k Key) Next() Key { return Key{k.Parent, k.Name + "\x01"} }

// Range holds the keys from Low up to High, but not High.
type Range struct{ Low, High Key }

// AllKeys holds every key, since no parent is as long as its High.
var AllKeys = Range{High: Key{Parent: strings.Repeat(string(unicode.MaxRune), 600)}}

// Empty reports that the range holds no key.
func (r Range) Empty() bool { return r.Low.Compare(r.High) >= 0 }

// Cut ends the range just before key, or with fromEnd, starts it just after.
func (r Range) Cut(key Key, fromEnd bool) Range {
	if fromEnd {
		return Range{key.Next(), r.High}
	}
	return Range{r.Low, key}
}

// Filter is what SQL can judge of a row. An empty field passes every row. Its text holds no NUL.
type Filter struct {
	Kinds      []Kind
	NamePrefix string
	// PathPrefix must start the parent's levels and the name, joined by dots.
	PathPrefix string
	// Holds lists pieces of text that the body must all hold, unless it holds Excuse, which is then not empty.
	Holds  []string
	Excuse string
}
