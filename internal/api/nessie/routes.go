package nessie

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tarncatalog/tarn/internal/api/wire"
)

// route is one operation. In its pattern, "{ref}" stands for a ref as version 2 spells it,
// which may span segments, and "*" for any one segment.
type route struct {
	method  string
	pattern []string
	name    string // for metrics and traces; the versions share it
	writes  bool
	serve   func(*request) (reply any, err error)
}

func reading(method, pattern, name string, serve func(*request) (any, error)) route {
	return route{method, strings.Split(pattern, "/"), "nessie_" + name, false, serve}
}

func writing(method, pattern, name string, serve func(*request) (any, error)) route {
	return route{method, strings.Split(pattern, "/"), "nessie_" + name, true, serve}
}

// Where two patterns fit, the earlier wins: "main/contents/a@b" is a key, and not a ref.
var routesV2 = []route{
	reading("GET", "config", "get_config", getConfig),
	reading("GET", "config/repository", "get_repository_config", getRepositoryConfig),
	writing("POST", "config/repository", "update_repository_config", updateRepositoryConfig),
	reading("GET", "trees", "get_all_references", listRefs),
	writing("POST", "trees", "create_reference", createRefV2),
	reading("GET", "trees/{ref}/contents/*", "get_content", onRef(getContent)),
	reading("GET", "trees/{ref}/diff/{ref}", "get_diff", diffV2),
	reading("GET", "trees/{ref}/contents", "get_several_contents", onRef(getSeveralContents)),
	reading("POST", "trees/{ref}/contents", "get_multiple_contents", onRef(getMultipleContents)),
	reading("GET", "trees/{ref}/entries", "get_entries", onRef(listEntries)),
	reading("GET", "trees/{ref}/history", "get_commit_log", onRef(commitLog)),
	reading("GET", "trees/{ref}/recent-changes", "get_reference_history", onRef(recentChanges)),
	writing("POST", "trees/{ref}/history/commit", "commit", onRef(commit)),
	writing("POST", "trees/{ref}/history/merge", "merge", onRef(merge)),
	writing("POST", "trees/{ref}/history/transplant", "transplant", onRef(transplant)),
	reading("GET", "trees/{ref}", "get_reference", onRef(getRef)),
	writing("PUT", "trees/{ref}", "assign_reference", typedV2(assignRef)),
	writing("DELETE", "trees/{ref}", "delete_reference", typedV2(deleteRef)),
}

var routesV1 = []route{
	reading("GET", "config", "get_config", getConfig),
	reading("GET", "trees", "get_all_references", listRefs),
	reading("GET", "trees/tree", "get_reference", onQuery(getRef)),
	writing("POST", "trees/tree", "create_reference", createRefV1),
	reading("GET", "trees/tree/*", "get_reference", onName("", getRef)),
	reading("GET", "trees/tree/*/entries", "get_entries", onName("hashOnRef", listEntries)),
	reading("GET", "trees/tree/*/log", "get_commit_log", onName("endHash", commitLog)),
	writing("PUT", "trees/{type}/*", "assign_reference", typedV1(assignRef)),
	writing("DELETE", "trees/{type}/*", "delete_reference", typedV1(deleteRef)),
	writing("POST", "trees/branch/*/commit", "commit", onName("expectedHash", commit)),
	writing("POST", "trees/branch/*/merge", "merge", onName("expectedHash", merge)),
	writing("POST", "trees/branch/*/transplant", "transplant", onName("expectedHash", transplant)),
	reading("GET", "contents/*", "get_content", onQuery(getContent)),
	reading("POST", "contents", "get_multiple_contents", onQuery(getMultipleContents)),
	reading("GET", "diffs/*", "get_diff", diffV1),
	reading("GET", "namespaces/*", "get_namespaces", onName("hashOnRef", listNamespaces)),
	reading("GET", "namespaces/namespace/*/*", "get_namespace", onName("hashOnRef", getNamespace)),
	writing("PUT", "namespaces/namespace/*/*", "create_namespace", onName("", createNamespace)),
	writing("POST", "namespaces/namespace/*/*", "update_namespace", onName("", updateNamespace)),
	writing("DELETE", "namespaces/namespace/*/*", "delete_namespace", onName("", deleteNamespace)),
}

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

// Routes lists each route as its method, a space and its pattern.
func Routes() (all []string) {
	for root, routes := range map[string][]route{"/api/v1/": routesV1, "/api/v2/": routesV2} {
		for _, rt := range routes {
			all = append(all, rt.method+" "+root+strings.Join(rt.pattern, "/"))
		}
	}
	return all
}
