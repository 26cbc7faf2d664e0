package iceberg

import (
	"bytes"
	"iter"
	"math"

	"github.com/go-json-experiment/json/jsontext"
)

// Clients' JSON parsers give up beyond these sizes, so no file may exceed them.
const (
	maxPartDepth   = 180 // PyIceberg stops at 200 levels, envelope included.
	maxNameBytes   = 50_000
	maxNumberBytes = 1000
	maxStringBytes = 20_000_000
)

// origin selects the rules for a document. A file is judged as Java's reader
// judges it. A request may use null for "absent", but may not bring in anything
// that some client cannot load.
type origin bool

const (
	fromFile    origin = false
	fromRequest origin = true
)

// A document is compact JSON with an index of its values, built in one pass so
// that reading deep input stays linear. The first failure sticks: readers go on
// with zero values, and the caller checks err once at the end.
type document struct {
	data   []byte
	tokens []token
	origin origin
	err    error

	replaced map[int32][]byte // by token; nil drops the member
	appended map[int32][]byte // by an object's token; each member follows a comma
}

// A token is one value or member name. Its children follow it, up to next.
type token struct{ start, end, next, height int32 }

// A node is a value in a document, or a member that is absent.
type node struct {
	doc  *document
	at   int32 // -1 if absent
	name string
}

// parseRequest copies data, so that the parts kept do not pin the request's body.
func parseRequest(name string, data []byte) node {
	return parse(name, bytes.Clone(data), fromRequest)
}

// parse indexes data, which it never modifies.
func parse(name string, data []byte, from origin) node {
	doc := &document{data: bytes.Trim(data, " \t\r\n"), origin: from}
	root := node{doc, -1, name}
	if len(doc.data) >= math.MaxInt32 {
		root.fail("Cannot parse %s: larger than 2 GiB", name)
	} else if len(doc.data) > 0 {
		compact, err := doc.index()
		if err == nil && !compact {
			value := jsontext.Value(bytes.Clone(doc.data))
			if err = value.Compact(); err == nil {
				doc.data = value
				_, err = doc.index()
			}
		}
		if err != nil {
			root.fail("Cannot parse %s: %v", name, err)
		} else {
			root.at = 0
		}
	}
	return root
}

// index fills d.tokens. It stops early at anything between the tokens.
func (d *document) index() (compact bool, err error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(d.data))
	d.tokens = make([]token, 0, len(d.data)/12+4)
	open := make([]int32, 0, 8)
	var count, end int32
	for {
		tok, err := decoder.ReadToken()
		if err != nil {
			return false, err
		}
		start := end
		if d.data[start] == ',' || d.data[start] == ':' {
			start++
		}
		if d.data[start] <= ' ' {
			return false, nil
		}
		end = int32(decoder.InputOffset()) // parse bounds the length.
		switch d.data[start] {
		case '{', '[':
			d.tokens = append(d.tokens, token{start: start, height: 1})
			open = append(open, count)
			count++
		case '}', ']':
			closed := &d.tokens[open[len(open)-1]]
			closed.end, closed.next = end, count
			if open = open[:len(open)-1]; len(open) > 0 {
				parent := &d.tokens[open[len(open)-1]]
				parent.height = max(parent.height, closed.height+1)
			}
		default:
			if end-start > maxNumberBytes {
				if err := checkLength(tok, decoder); err != nil {
					return false, err
				}
			}
			count++
			d.tokens = append(d.tokens, token{start: start, end: end, next: count})
		}
		if len(open) == 0 {
			return int(end) == len(d.data), nil
		}
	}
}

// checkLength judges the long token that decoder has just read.
func checkLength(tok jsontext.Token, decoder *jsontext.Decoder) error {
	what, limit := "string", maxStringBytes
	if tok.Kind() == '0' {
		what, limit = "number", maxNumberBytes
	} else if in, read := decoder.StackIndex(decoder.StackDepth()); in == '{' && read%2 == 1 {
		what, limit = "member name", maxNameBytes
	}
	if len(tok.String()) > limit {
		return invalid("a %s is longer than %d bytes", what, limit)
	}
	return nil
}

func (n node) fail(format string, args ...any) {
	if n.doc.err == nil {
		n.doc.err = invalid(format, args...)
	}
}

func (n node) err() error      { return n.doc.err }
func (n node) failed() bool    { return n.doc.err != nil }
func (n node) inRequest() bool { return n.doc.origin == fromRequest }
func (n node) exists() bool    { return n.at >= 0 }

// raw returns the value as it was read, without edits.
func (n node) raw() []byte {
	if !n.exists() {
		return nil
	}
	t := n.doc.tokens[n.at]
	return n.doc.data[t.start:t.end:t.end]
}

// first returns the value's first byte, which tells its kind, or 0 if it is absent.
func (n node) first() byte {
	if !n.exists() {
		return 0
	}
	return n.doc.data[n.doc.tokens[n.at].start]
}

// is reports whether the value starts with first, and fails the document if not.
func (n node) is(first byte, kind string) bool {
	if n.first() != first {
		n.mismatch(kind)
	}
	return !n.failed()
}

func (n node) mismatch(kind string) {
	switch {
	case n.failed():
	case n.exists():
		n.fail("Cannot parse to %s value: %s: %.200s", kind, n.name, n.raw())
	default:
		n.fail("Cannot parse missing field: %s", n.name)
	}
}

// get returns a member of an object. It takes time linear in the member count.
func (n node) get(name string) node {
	if n.is('{', "an object") {
		tokens := n.doc.tokens
		for i := n.at + 1; i < tokens[n.at].next; i = tokens[i+1].next {
			if string(node{doc: n.doc, at: i}.unquoted()) == name {
				return node{n.doc, i + 1, name}
			}
		}
	}
	return node{n.doc, -1, name}
}

// members yields the values of an object, each under its name.
func (n node) members() iter.Seq[node] {
	return func(yield func(node) bool) {
		if !n.is('{', "an object") {
			return
		}
		tokens := n.doc.tokens
		for i := n.at + 1; i < tokens[n.at].next && !n.failed(); i = tokens[i+1].next {
			if !yield(node{n.doc, i + 1, string(node{doc: n.doc, at: i}.unquoted())}) {
				return
			}
		}
	}
}

// elements yields the values of an array.
func (n node) elements() iter.Seq[node] {
	return func(yield func(node) bool) {
		if !n.is('[', "an array") {
			return
		}
		tokens := n.doc.tokens
		for i := n.at + 1; i < tokens[n.at].next && !n.failed(); i = tokens[i].next {
			if !yield(node{n.doc, i, n.name}) {
				return
			}
		}
	}
}

// unquoted returns the content of a node known to be a string.
func (n node) unquoted() []byte {
	raw := n.raw()
	if bytes.IndexByte(raw, '\\') < 0 {
		return raw[1 : len(raw)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, raw) // The decoder has checked it.
	return text
}
