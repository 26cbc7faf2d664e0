// Package icebergrest speaks the Iceberg REST catalog protocol. It holds wire
// formats only: what an operation means is package catalog's business.
package icebergrest

import (
	"net/http"
	"slices"
	"strings"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
)

// route is one operation. The list below both serves requests and fills the
// config's "endpoints", so the two cannot disagree.
type route struct {
	name    string // in metrics and traces, so it never changes
	method  string
	pattern []string // the segments after the prefix
	kind    catalog.Kind
	serve   func(*request) error
}

const getConfig = "get_config"

func on(name, method, pattern string, kind catalog.Kind, serve func(*request) error) route {
	return route{name, method, strings.Split(pattern, "/"), kind, serve}
}

var routes = []route{
	on("load_table", "GET", "namespaces/{namespace}/tables/{table}", catalog.Table, load),
	on("commit_table", "POST", "namespaces/{namespace}/tables/{table}", catalog.Table, commitTable),
	on("table_exists", "HEAD", "namespaces/{namespace}/tables/{table}", catalog.Table, exists),
	on("drop_table", "DELETE", "namespaces/{namespace}/tables/{table}", catalog.Table, dropTable),
	on("report_metrics", "POST", "namespaces/{namespace}/tables/{table}/metrics", catalog.Table, reportMetrics),
	on("unregister_table", "POST", "namespaces/{namespace}/tables/{table}/unregister", catalog.Table, unregisterTable),
	on("load_credentials", "GET", "namespaces/{namespace}/tables/{table}/credentials", catalog.Table, loadCredentials),
	on(signRequest, "POST", "namespaces/{namespace}/tables/{table}/sign", catalog.Table, sign),
	on("list_tables", "GET", "namespaces/{namespace}/tables", catalog.Table, listEntries),
	on("create_table", "POST", "namespaces/{namespace}/tables", catalog.Table, createTable),
	on("register_table", "POST", "namespaces/{namespace}/register", catalog.Table, register),
	on("rename_table", "POST", "tables/rename", catalog.Table, rename),
	on("commit_transaction", "POST", "transactions/commit", catalog.Table, commitTransaction),

	on("list_namespaces", "GET", "namespaces", catalog.Namespace, listNamespaces),
	on("create_namespace", "POST", "namespaces", catalog.Namespace, createNamespace),
	on("load_namespace", "GET", "namespaces/{namespace}", catalog.Namespace, loadNamespace),
	on("namespace_exists", "HEAD", "namespaces/{namespace}", catalog.Namespace, exists),
	on("drop_namespace", "DELETE", "namespaces/{namespace}", catalog.Namespace, dropNamespace),
	on("update_namespace", "POST", "namespaces/{namespace}/properties", catalog.Namespace, updateNamespace),

	on("list_views", "GET", "namespaces/{namespace}/views", catalog.View, listEntries),
	on("create_view", "POST", "namespaces/{namespace}/views", catalog.View, createView),
	on("load_view", "GET", "namespaces/{namespace}/views/{view}", catalog.View, load),
	on("commit_view", "POST", "namespaces/{namespace}/views/{view}", catalog.View, commitView),
	on("view_exists", "HEAD", "namespaces/{namespace}/views/{view}", catalog.View, exists),
	on("drop_view", "DELETE", "namespaces/{namespace}/views/{view}", catalog.View, dropView),
	on("register_view", "POST", "namespaces/{namespace}/register-view", catalog.View, register),
	on("rename_view", "POST", "views/rename", catalog.View, rename),
}

func (rt *route) matches(segments []string) bool {
	return slices.EqualFunc(rt.pattern, segments, func(want, got string) bool { return want[0] == '{' || want == got })
}

// findRoute returns the operation for a method and the segments after the prefix.
// If there is none, it returns the methods that have one.
func findRoute(method string, segments []string) (_ *route, allowed []string) {
	for i := range routes {
		if rt := &routes[i]; rt.matches(segments) {
			if rt.method == method {
				return rt, nil
			}
			allowed = append(allowed, rt.method)
		}
	}
	return nil, allowed
}

func noRoute(w http.ResponseWriter, r *http.Request, allowed ...string) error {
	if len(allowed) == 0 {
		return wire.Errorf(http.StatusNotFound, "NotFoundException", "No such route: %s %.200s. GET /v1/config lists the endpoints", r.Method, r.URL.EscapedPath())
	}
	return wire.WrongMethod(w, r, allowed...)
}

// Routes lists each route as its method, a space and its pattern.
func Routes() (all []string) {
	for _, rt := range routes {
		all = append(all, rt.method+" /v1/{prefix}/"+strings.Join(rt.pattern, "/"))
	}
	return all
}
