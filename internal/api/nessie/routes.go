package nessie

import "strings"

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

// Routes lists each route as its method, a space and its pattern.
func Routes() (all []string) {
	for root, routes := range map[string][]route{"/api/v1/": routesV1, "/api/v2/": routesV2} {
		for _, rt := range routes {
			all = append(all, rt.method+" "+root+strings.Join(rt.pattern, "/"))
		}
	}
	return all
}
