package client

import (
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"
)

// Namespace names a namespace by its levels, outermost first. Levels are exact
// strings: {"a.b"} is not {"a", "b"}.
type Namespace []string

// Identifier names a table, a view or an [Asset].
type Identifier struct {
	Namespace Namespace `json:"namespace"`
	Name      string    `json:"name"`
}

func (id Identifier) clone() Identifier {
	return Identifier{Namespace: slices.Clone(id.Namespace), Name: id.Name}
}

func (id Identifier) path() []string { return append(slices.Clone(id.Namespace), id.Name) }

// unitSeparator splits namespace levels on every server, whatever other
// separator it advertises.
const unitSeparator = "\x1f"

// checkName refuses a name that would reach the server as a different one: an
// empty name drops out of a URL, and JSON replaces bytes that are not UTF-8.
func checkName(name string) error {
	if name == "" {
		return invalidf("a name cannot be empty")
	}
	if !utf8.ValidString(name) {
		return invalidf("the name %q is not valid UTF-8", name)
	}
	return nil
}

// namespace joins the levels of ns and escapes them for a path or a query.
func (cfg *config) namespace(ns Namespace) (string, error) {
	if len(ns) == 0 {
		return "", invalidf("a namespace needs at least one level")
	}
	for _, level := range ns {
		if err := checkName(level); err != nil {
			return "", err
		}
		if strings.Contains(level, cfg.separator) || strings.Contains(level, unitSeparator) {
			return "", invalidf("the namespace level %q holds a separator on which the server splits levels", level)
		}
	}
	return escape(strings.Join(ns, cfg.separator)), nil
}

// escape encodes s so that every server and proxy reads it the same way. Some
// take a bare "+" for a space, and most resolve the segments "." and "..".
func escape(s string) string {
	if s == "." || s == ".." {
		return strings.Repeat("%2E", len(s))
	}
	return strings.ReplaceAll(url.QueryEscape(s), "+", "%20")
}

// unescape decodes s, or returns it unchanged if it was never encoded.
func unescape(s string) string {
	if plain, err := url.PathUnescape(s); err == nil {
		return plain
	}
	return s
}

// route builds the part of a URL that follows the catalog's prefix. It runs
// once the configuration is known, and vets every name the request carries.
type route func(*config) (string, error)

// The collections that a namespace holds, as URLs spell them.
const (
	tables = "/tables"
	views  = "/views"
)

func namespaceRoute(ns Namespace, suffix string) route {
	return func(cfg *config) (string, error) {
		escaped, err := cfg.namespace(ns)
		return "/namespaces/" + escaped + suffix, err
	}
}

func entryRoute(collection string, id Identifier, query string) route {
	return withNames(namespaceRoute(id.Namespace, collection+"/"+escape(id.Name)+query), id)
}

// withNames makes r vet ids too, for names that travel in the body.
func withNames(r route, ids ...Identifier) route {
	return func(cfg *config) (string, error) {
		for _, id := range ids {
			if _, err := cfg.namespace(id.Namespace); err != nil {
				return "", err
			}
			if err := checkName(id.Name); err != nil {
				return "", err
			}
		}
		return r(cfg)
	}
}

func fixedRoute(path string) route {
	return func(*config) (string, error) { return path, nil }
}
