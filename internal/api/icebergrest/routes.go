// Package icebergrest speaks the Iceberg REST catalog protocol. It holds wire
// formats only: what an operation means is package catalog's business.
package icebergrest

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tarncatalog/tarn/internal/catalog"
)

// route is one operation. The list below both serves requests and fills the
// config's "endpoints", so the two cannot disagree.
type route struct {
	method  string
	pattern []string // the segments after the prefix
	kind    catalog.Kind
	serve   func(*request) error
}

func on(method, pattern string, kind catalog.Kind, serve func(*request) error) route {
	return route{method, strings.Split(pattern, "/"), kind, serve}
}

var routes = []route{
	on("GET", "namespaces/{namespace}/tables/{table}", catalog.Table, load),
	on("POST", "namespaces/{namespace}/tables/{table}", catalog.Table, commitTable),
	on("HEAD", "namespaces/{namespace}/tables/{table}", catalog.Table, exists),
	on("DELETE", "namespaces/{namespace}/tables/{table}", catalog.Table, dropTable),
	on("POST", "namespaces/{namespace}/tables/{table}/metrics", catalog.Table, reportMetrics),
	on("POST", "namespaces/{namespace}/tables/{table}/unregister", catalog.Table, unregisterTable),
	on("GET", "namespaces/{namespace}/tables", catalog.Table, listEntries),
	on("POST", "namespaces/{namespace}/tables", catalog.Table, createTable),
	on("POST", "namespaces/{namespace}/register", catalog.Table, register),
	on("POST", "tables/rename", catalog.Table, rename),
	on("POST", "transactions/commit", catalog.Table, commitTransaction),

	on("GET", "namespaces", catalog.Namespace, listNamespaces),
	on("POST", "namespaces", catalog.Namespace, createNamespace),
	on("GET", "namespaces/{namespace}", catalog.Namespace, loadNamespace),
	on("HEAD", "namespaces/{namespace}", catalog.Namespace, exists),
	on("DELETE", "namespaces/{namespace}", catalog.Namespace, dropNamespace),
	on("POST", "namespaces/{namespace}/properties", catalog.Namespace, updateNamespace),

	on("GET", "namespaces/{namespace}/views", catalog.View, listEntries),
	on("POST", "namespaces/{namespace}/views", catalog.View, createView),
	on("GET", "namespaces/{namespace}/views/{view}", catalog.View, load),
	on("POST", "namespaces/{namespace}/views/{view}", catalog.View, commitView),
	on("HEAD", "namespaces/{namespace}/views/{view}", catalog.View, exists),
	on("DELETE", "namespaces/{namespace}/views/{view}", catalog.View, dropView),
	on("POST", "namespaces/{namespace}/register-view", catalog.View, register),
	on("POST", "views/rename", catalog.View, rename),
}

func (rt *route) matches(segments []string) bool {
	return slices.EqualFunc(rt.pattern, segments, func(want, got string) bool { return want[0] == '{' || want == got })
}

// cutPrefix splits off the segment that names a catalog, if there is one. The
// prefix that config hands out holds a dot, so it is never taken for a route.
func cutPrefix(segments []string) (prefix string, rest []string) {
	switch segments[0] {
	case "namespaces", "tables", "views", "transactions", "":
		return "", segments
	}
	prefix, _ = url.PathUnescape(segments[0]) // net/http has refused a path that cannot be unescaped.
	return prefix, segments[1:]
}

// findRoute returns the operation for a method and the segments after the prefix.
func findRoute(w http.ResponseWriter, r *http.Request, segments []string) (*route, error) {
	var allowed []string
	for i := range routes {
		if rt := &routes[i]; rt.matches(segments) {
			if rt.method == r.Method {
				return rt, nil
			}
			allowed = append(allowed, rt.method)
		}
	}
	return nil, noRoute(w, r, allowed...)
}

func noRoute(w http.ResponseWriter, r *http.Request, allowed ...string) error {
	if len(allowed) == 0 {
		return failure(http.StatusNotFound, "NotFoundException", "No such route: %s %.200s. GET /v1/config lists the endpoints", r.Method, r.URL.EscapedPath())
	}
	methods := strings.Join(allowed, ", ")
	w.Header().Set("Allow", methods)
	return failure(http.StatusMethodNotAllowed, "MethodNotAllowedException", "This route takes %s, not %.20s", methods, r.Method)
}
