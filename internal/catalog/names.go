package catalog

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tarncatalog/tarn/internal/store"
)

// Limits on names. A key must fit in one index row of any store.
const (
	MaxNameBytes = 512  // one level
	MaxPathBytes = 2048 // all levels together
	MaxDepth     = 32   // levels of namespaces
)

// Kind says what an entry on a branch is. Entries of all kinds share one set of names.
type Kind = store.Kind

// The kinds of entry on a branch.
const (
	Namespace Kind = "namespace"
	Table     Kind = "table"
	View      Kind = "view"
)

// Path names an entry: its namespace's levels, then its own name. The empty path is the top.
type Path []string

// String joins the levels with dots and quotes nothing, as Iceberg's messages do.
func (p Path) String() string {
	text := strings.Join(p, ".")
	if len(text) > 2*MaxPathBytes {
		text = text[:2*MaxPathBytes] + "..."
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// Parent is the namespace that holds p, which must not be empty.
func (p Path) Parent() Path { return p[: len(p)-1 : len(p)-1] }

// Name is p's last level.
func (p Path) Name() string { return p[len(p)-1] }

// Child returns the path of name within p.
func (p Path) Child(name string) Path { return append(p[:len(p):len(p)], name) }

func (p Path) asParent() string { return strings.Join(p, store.Separator) }

func (p Path) key() store.Key { return store.Key{Parent: p.Parent().asParent(), Name: p.Name()} }

// check says why no entry of the given kind can have this path. Only a path that
// passes may be turned into a key: another could spell a different entry's.
func (p Path) check(kind Kind) error {
	depth := len(p)
	if kind != Namespace {
		depth--
	}
	if depth < 1 {
		return errors.New("a namespace needs at least one level")
	}
	if depth > MaxDepth {
		return fmt.Errorf("namespaces nest at most %d deep", MaxDepth)
	}
	total := 0
	for _, name := range p {
		if err := checkName(name); err != nil {
			return err
		}
		total += len(name)
	}
	if total > MaxPathBytes {
		return fmt.Errorf("a name with all of its namespaces may have at most %d bytes", MaxPathBytes)
	}
	return nil
}

func checkName(name string) error {
	switch {
	case name == "":
		return errors.New("a name cannot be empty")
	case len(name) > MaxNameBytes:
		return fmt.Errorf("a name may have at most %d bytes", MaxNameBytes)
	case name == "." || name == "..":
		return fmt.Errorf("HTTP clients cannot put %q in a URL", name)
	case !utf8.ValidString(name):
		return errors.New("a name must be UTF-8")
	case strings.ContainsFunc(name, unicode.IsControl):
		return errors.New("a name cannot hold control characters")
	}
	return nil
}

// keys returns the keys to lock for a write. A path that cannot exist needs no lock.
func keys(paths []Path) []store.Key {
	wanted := make([]store.Key, 0, len(paths))
	for _, p := range paths {
		if p.check(Namespace) == nil || p.check(Table) == nil {
			wanted = append(wanted, p.key())
		}
	}
	return wanted
}

// title is a kind as it starts a sentence.
func title(kind Kind) string { return strings.ToUpper(string(kind[:1])) + string(kind[1:]) }
