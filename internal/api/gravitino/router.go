package gravitino

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tarncatalog/tarn/internal/api/wire"
)

// target is what a request's path names.
type target struct {
	*route                     // nil if there is none
	args     map[string]string // what stood for the pattern's placeholders, unescaped
	allowed  []string          // with no route: the methods that the path takes
	unserved string            // or the part of the API that it is in
}

func (t target) operation() string {
	if t.route == nil {
		return wire.UnknownOperation
	}
	return "gravitino_" + t.name
}

// maxSegments is above any route's.
const maxSegments = 16

// findRoute takes a path as it was sent.
func findRoute(method, path string) (t target) {
	segments := strings.SplitN(strings.TrimSuffix(strings.TrimPrefix(path, "/api/"), "/"), "/", maxSegments)
	for i, segment := range segments {
		var err error
		if segments[i], err = url.PathUnescape(segment); err != nil || segment == "" {
			return t
		}
	}
	if method == http.MethodHead {
		method = http.MethodGet
	}
	for i := range routes {
		rt := &routes[i]
		switch {
		case matched(rt.pattern, segments) != len(segments):
		case rt.method == method:
			return target{route: rt, args: arguments(rt.pattern, segments)}
		case !slices.Contains(t.allowed, rt.method):
			t.allowed = append(t.allowed, rt.method)
		}
	}
	for _, part := range unserved {
		if matched(part.pattern, segments) > 0 {
			t.unserved = part.what
		}
	}
	return t
}

// matched counts the first segments that the whole pattern takes, or returns 0.
func matched(pattern string, segments []string) (n int) {
	for want := range strings.SplitSeq(pattern, "/") {
		if n == len(segments) || want[0] != '{' && want != segments[n] {
			return 0
		}
		n++
	}
	return n
}

func arguments(pattern string, segments []string) map[string]string {
	args := map[string]string{}
	for i, part := range strings.Split(pattern, "/") {
		if part[0] == '{' {
			args[part[1:len(part)-1]] = segments[i]
		}
	}
	return args
}
