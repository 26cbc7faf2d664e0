package stored

import (
	"cmp"
	"go/types"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// sinks are the ways in which a Go value becomes stored JSON. Nobody registers a body: whatever
// type reaches one of these is pinned. The last catches commit details, heartbeats, and any new way.
var sinks = []struct {
	what string
	slot
}{
	{"entry", slot{"(*" + internal + "ledger.Tx).Put", 1}},
	{"job", slot{"(*" + internal + "ledger.Tx).AddJob", 1}},
	{"receipt", slot{"(" + internal + "catalog.Catalog).receipt", 1}},
	{"other", slot{"github.com/go-json-experiment/json.Marshal", 0}},
	{"other", slot{"encoding/json.Marshal", 0}},
}

// carried lists the protocols' own types that go into a body as a jsontext.Value, where no sink shows them.
var carried = map[string][]string{internal + "api/nessie": {"storedMeta", "sqlFields", "udfFields", "deltaFields"}}

// The shapes of an object in a body that is read, changed and written again.
const (
	open   = "object that keeps unknown fields"
	closed = "closed object"
)

// derived lists the parts of a body that are replaced whole, and so may gain fields although they keep none.
var derived = []string{"entry catalog.pointer $.summary", "entry catalog.pointer $.view", "entry catalog.pointer $.text"}

// bodies describes each field of each stored body, and each constant that such a field or an entry's kind can hold.
func bodies(t *testing.T) []string {
	w := &walker{source: loadSource(t), enums: map[string]bool{"store.Kind": true}}
	seen := map[string]bool{}
	for _, sink := range sinks {
		for _, body := range w.passed(sink.slot) {
			if name := nameOf(body); sink.what != "other" || !seen[name] {
				seen[name] = true
				w.body(sink.what, body)
			}
		}
	}
	for _, body := range w.carried {
		w.body("carried", body)
	}
	for name := range w.enums {
		for _, value := range w.constants(name) {
			w.lines = append(w.lines, "value "+name+" "+value)
		}
	}
	return w.lines
}

type walker struct {
	*source
	rewritten bool // the body being walked
	within    []types.Type
	enums     map[string]bool
	lines     []string
}

func (w *walker) body(what string, body types.Type) {
	object, _ := body.Underlying().(*types.Struct)
	fields, keeps := members(object)
	if what == "entry" && len(fields) > 0 && !keeps {
		w.t.Errorf("%s is an entry's body, so it needs the field Unknown jsontext.Value `json:\",embed\"`, which each rewrite must carry over", nameOf(body))
	}
	w.rewritten = keeps
	w.walk(what+" "+nameOf(body)+" $", body)
}

func (w *walker) walk(path string, t types.Type) {
	note := func(shape string) { w.lines = append(w.lines, path+": "+shape) }
	if _, varies := t.(*types.TypeParam); varies {
		note("one of the others")
		return
	}
	if slices.Contains(w.within, t) || encodesItself(t) {
		note(nameOf(t))
		return
	}
	w.within = append(w.within, t)
	defer func() { w.within = w.within[:len(w.within)-1] }()
	switch u := t.Underlying().(type) {
	case *types.Pointer:
		w.walk(path, u.Elem())
	case *types.Slice:
		w.walk(path+"[]", u.Elem())
	case *types.Map:
		note("map by " + u.Key().Underlying().String())
		w.walk(path+"{}", u.Elem())
	case *types.Struct:
		fields, keeps := members(u)
		switch {
		case keeps:
			note(open)
		case w.rewritten && !slices.ContainsFunc(derived, func(part string) bool { return strings.HasPrefix(path+".", part+".") }):
			note(closed)
		default:
			note("object")
		}
		for name, field := range fields {
			w.walk(path+"."+name, field)
		}
	default:
		if name := nameOf(t); u == types.Typ[types.String] && name != "string" {
			w.enums[name] = true
		}
		note(u.String())
	}
}

func encodesItself(t types.Type) bool {
	methods := types.NewMethodSet(types.NewPointer(t))
	return slices.ContainsFunc([]string{"MarshalJSON", "MarshalJSONTo", "MarshalText"}, func(name string) bool { return methods.Lookup(nil, name) != nil })
}

// members returns a struct's JSON fields, with the options that change their encoding, and whether it keeps others.
func members(object *types.Struct) (fields map[string]types.Type, keeps bool) {
	fields = map[string]types.Type{}
	for i := 0; object != nil && i < object.NumFields(); i++ {
		field, tag := object.Field(i), strings.Split(reflect.StructTag(object.Tag(i)).Get("json"), ",")
		switch inner := field.Type(); {
		case tag[0] == "-" || !field.Exported() && !field.Embedded():
		case slices.Contains(tag[1:], "embed") || field.Embedded() && tag[0] == "":
			if pointer, ok := inner.(*types.Pointer); ok {
				inner = pointer.Elem()
			}
			embedded, isStruct := inner.Underlying().(*types.Struct)
			more, keepsToo := members(embedded)
			for name, t := range more {
				fields[name] = t
			}
			keeps = keeps || keepsToo || !isStruct
		default:
			tag[0] = cmp.Or(tag[0], field.Name())
			fields[strings.Join(slices.DeleteFunc(tag, func(option string) bool { return option == "omitzero" || option == "omitempty" }), ",")] = inner
		}
	}
	return fields, keeps
}
