package icebergrest

import (
	"net/url"
	"slices"
	"strings"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
)

// levelSeparator joins a namespace's levels in a URL.
const levelSeparator = "\x1f"

// identifier names a table or a view in a body.
type identifier struct {
	Namespace texts `json:"namespace"`
	Name      *text `json:"name"`
}

// path returns what id names. It is the body's member called name, and may be absent.
func (id *identifier) path(name string) (catalog.Path, error) {
	if err := require(member{name, id != nil}); err != nil {
		return nil, err
	}
	if err := require(member{"namespace", id.Namespace != nil}, member{"name", id.Name != nil}); err != nil {
		return nil, wire.BadRequest("%v from %q", err, name)
	}
	return catalog.Path(id.Namespace.plain()).Child(string(*id.Name)), nil
}

// namesEntry reports whether a route's URL names a table or a view.
func namesEntry(segments []string) bool { return len(segments) > 3 }

// resolvePath decodes the namespace, and the table or view, that the URL names.
func (q *request) resolvePath(segments []string) (err error) {
	if len(segments) < 2 || segments[0] != "namespaces" {
		return nil
	}
	q.path, err = q.resolveSegment(segments[1], catalog.Namespace, func(name string) catalog.Path {
		return strings.Split(name, levelSeparator)
	})
	if err == nil && namesEntry(segments) {
		q.path, err = q.resolveSegment(segments[3], q.kind, q.path.Child)
	}
	return err
}

// resolveSegment settles what a bare "+" means. To Java's client, up to 1.11, it
// is a space; to others it is a plus. The way that the rest of the segment is
// escaped, or the client's name, usually tells. Only when neither does is it a
// plus unless the name exists with spaces alone.
func (q *request) resolveSegment(segment string, kind catalog.Kind, toPath func(string) catalog.Path) (catalog.Path, error) {
	literal, err := url.PathUnescape(segment)
	if err != nil {
		return nil, wire.BadRequest("Malformed path: %v", err)
	}
	if !strings.Contains(segment, "+") || strings.Contains(segment, "%20") || strings.HasPrefix(q.UserAgent(), "GoIceberg") {
		return toPath(literal), nil
	}
	spaced, _ := url.QueryUnescape(segment)
	if strings.Contains(strings.ToUpper(segment), "%2B") || strings.HasPrefix(q.Header.Get("X-Client-Version"), "Apache Iceberg") {
		return toPath(spaced), nil
	}
	return q.whicheverExists(kind, toPath(literal), toPath(spaced))
}

// parent reads the parameter of that name. PyIceberg escapes it twice.
func (q *request) parent() (catalog.Path, error) {
	value := q.query.Get("parent")
	if value == "" {
		return nil, nil
	}
	once := strings.Split(value, levelSeparator)
	decoded, err := url.PathUnescape(value)
	twice := strings.Split(decoded, levelSeparator)
	switch {
	case err != nil || slices.Equal(once, twice):
		return once, nil //nolint:nilerr // A name that cannot be unescaped again was escaped once.
	case strings.HasPrefix(q.UserAgent(), "PyIceberg"):
		return q.whicheverExists(catalog.Namespace, twice, once)
	}
	return q.whicheverExists(catalog.Namespace, once, twice)
}

// whicheverExists returns likely, unless only other exists.
func (q *request) whicheverExists(kind catalog.Kind, likely, other catalog.Path) (catalog.Path, error) {
	for _, path := range []catalog.Path{likely, other} {
		if err := q.find(kind, path); !isRefusal(err) {
			return path, err
		}
	}
	return likely, nil
}

func (q *request) find(kind catalog.Kind, path catalog.Path) (err error) {
	branch := q.branch
	if kind != catalog.Namespace {
		if branch, path, err = q.resolveName(path, false); err != nil {
			return err
		}
	}
	return branch.Exists(q.Context(), kind, path)
}

// newName locates the table or view that a body names in the URL's namespace.
func (q *request) newName(name text) (catalog.Path, error) {
	q.spelled = string(name)
	path := q.path.Child(q.spelled)
	err := q.locate(created(&path))
	return path, err
}
