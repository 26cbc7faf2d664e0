package nessie

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tarncatalog/tarn/internal/api/wire"
)

// target is what a request's path names.
type target struct {
	*route      // nil if there is none
	catalogName string
	v1          bool
	args        []string // what stood for the pattern's placeholders, unescaped
}

func (t target) operation() string {
	if t.route == nil {
		return wire.UnknownOperation
	}
	return t.name
}

// maxSegments is above what two refs with the longest names can take.
const maxSegments = 600

// findRoute takes a path as it was sent. With no route for the method, it returns those that the path takes.
func findRoute(method, path string) (t target, allowed []string) {
	if strings.Count(path, "/") > maxSegments {
		return t, nil
	}
	segments := strings.FieldsFunc(path, func(c rune) bool { return c == '/' })
	for i, segment := range segments {
		var err error
		if segments[i], err = url.PathUnescape(segment); err != nil {
			return t, nil
		}
	}
	if len(segments) > 2 && segments[0] == "nessie" {
		t.catalogName, segments = segments[1], segments[2:]
	}
	if len(segments) < 2 || segments[0] != "api" || segments[1] != "v1" && segments[1] != "v2" {
		return t, nil
	}
	routes := routesV2
	if t.v1 = segments[1] == "v1"; t.v1 {
		routes = routesV1
	}
	for i := range routes {
		rt := &routes[i]
		args, fits := match(rt.pattern, segments[2:], nil)
		switch {
		case fits && (rt.method == method || rt.method == http.MethodGet && method == http.MethodHead):
			t.route, t.args = rt, args
			return t, nil
		case fits && !slices.Contains(allowed, rt.method):
			allowed = append(allowed, rt.method)
		}
	}
	return t, allowed
}

func match(pattern, segments, args []string) ([]string, bool) {
	if len(pattern) == 0 || len(segments) == 0 {
		return args, len(pattern) == len(segments)
	}
	switch first := segments[0]; pattern[0] {
	case "{ref}":
		// A name with bare slashes runs to the segment that holds its "@".
		if end := slices.IndexFunc(segments, func(s string) bool { return strings.Contains(s, "@") }); end > 0 {
			if found, fits := match(pattern[1:], segments[1:], append(args, first)); fits {
				return found, true
			}
			return match(pattern[1:], segments[end+1:], append(args, strings.Join(segments[:end+1], "/")))
		}
		args = append(args, first)
	case "{type}":
		if _, known := refKinds[strings.ToUpper(first)]; !known {
			return nil, false
		}
		args = append(args, first)
	case "*":
		args = append(args, first)
	case first:
	default:
		return nil, false
	}
	return match(pattern[1:], segments[1:], args)
}
