package nessie

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tarncatalog/tarn/internal/catalog"
)

// Nessie's limits on a key. Its clients fail on any reply that holds a larger one.
const (
	maxKeyElements = 20
	maxKeyLength   = 500 // in UTF-16 units, as Java counts
)

type key struct {
	Elements catalog.Path `json:"elements"`
}

// keyOf returns nil for a path that no client could read.
func keyOf(path catalog.Path) *key {
	if checkKey(path) != nil {
		return nil
	}
	return &key{path}
}

func (k *key) path() (catalog.Path, error) {
	if k == nil {
		return nil, badRequest("Malformed request: a key is missing")
	}
	if err := checkKey(k.Elements); err != nil {
		return nil, badRequest("Invalid key %.200q: %v", k.Elements, err)
	}
	return k.Elements, nil
}

func checkKey(path catalog.Path) error {
	if len(path) == 0 || len(path) > maxKeyElements {
		return fmt.Errorf("a key has from 1 to %d elements", maxKeyElements)
	}
	length := 0
	for _, element := range path {
		if element == "" || !utf8.ValidString(element) {
			return errors.New("each element must be UTF-8, and not empty")
		}
		for _, c := range element {
			if length += utf16.RuneLen(c); c < ' ' || c == 0x7f {
				return errors.New("a key cannot hold control characters")
			}
		}
	}
	if length > maxKeyLength {
		return fmt.Errorf("a key may have at most %d characters", maxKeyLength)
	}
	return nil
}

// In a URL, dots part a key's elements. In the older form, an element's own dot is 0x1D or NUL.
// The escaped form starts with a dot, and "*" goes before each of these.
var (
	fromOlderForm = strings.NewReplacer("\x1d", ".", "\x00", ".")
	keyEscapes    = map[byte]byte{'.': '.', '*': '*', '{': '/', '}': '\\', '[': '%'}
)

// parseKey reads a key in either form.
func parseKey(text string) (catalog.Path, error) {
	rest, escaped := strings.CutPrefix(text, ".")
	if !escaped {
		path := strings.SplitN(text, ".", maxKeyElements+1)
		for i, element := range path {
			path[i] = fromOlderForm.Replace(element)
		}
		return (&key{path}).path()
	}
	var path catalog.Path
	var element []byte
	for i := 0; i < len(rest); i++ {
		switch rest[i] {
		case '.':
			path, element = append(path, string(element)), element[:0]
		case '*':
			if i++; i == len(rest) || keyEscapes[rest[i]] == 0 {
				return nil, badRequest("Invalid key %.200q: after * comes one of . * { } [", text)
			}
			element = append(element, keyEscapes[rest[i]])
		default:
			element = append(element, rest[i])
		}
	}
	return (&key{append(path, string(element))}).path()
}

// olderForm is how filters see a key.
func olderForm(path catalog.Path) string {
	elements := make([]string, len(path))
	for i, element := range path {
		elements[i] = strings.ReplaceAll(element, ".", "\x1d")
	}
	return strings.Join(elements, ".")
}

func (q *request) keyParam(name string) (catalog.Path, error) {
	if text := q.query.Get(name); text != "" {
		return parseKey(text)
	}
	return nil, nil
}

// keyParams reads a parameter that may be given many times.
func (q *request) keyParams(name string) (paths []catalog.Path, err error) {
	paths = make([]catalog.Path, len(q.query[name]))
	for i, text := range q.query[name] {
		if paths[i], err = parseKey(text); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// keyRange is the keys that a listing asks for. A field that is empty leaves nothing out.
type keyRange struct {
	min, max, prefix catalog.Path
	only             []catalog.Path // in order, each once
}

// keyRange reads the range, and starts it no earlier than a page's first key.
func (q *request) keyRange(from catalog.Path) (r keyRange, err error) {
	for name, into := range map[string]*catalog.Path{"min-key": &r.min, "max-key": &r.max, "prefix-key": &r.prefix} {
		if *into, err = q.keyParam(name); err != nil {
			return r, err
		}
	}
	if r.prefix != nil && (r.min != nil || r.max != nil) {
		return r, badRequest("Combining prefix-key with either min-key or max-key is not supported")
	}
	r.min = slices.MaxFunc([]catalog.Path{r.min, r.prefix, from}, slices.Compare)
	r.only, err = q.keyParams("key")
	r.only = sortedKeys(r.only)
	return r, err
}

func sortedKeys(paths []catalog.Path) []catalog.Path {
	slices.SortFunc(paths, slices.Compare)
	return slices.CompactFunc(paths, slices.Equal)
}

// past reports that neither path, which is not below the range, nor any that follows it is in the range.
func (r keyRange) past(path catalog.Path) bool {
	return r.max != nil && slices.Compare(path, r.max) > 0 || !slices.Equal(path[:min(len(path), len(r.prefix))], r.prefix)
}

func (r keyRange) holds(path catalog.Path) bool {
	_, asked := slices.BinarySearchFunc(r.only, path, slices.Compare)
	return (asked || len(r.only) == 0) && slices.Compare(path, r.min) >= 0 && !r.past(path)
}
