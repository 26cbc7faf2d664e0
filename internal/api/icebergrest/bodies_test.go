package icebergrest_test

import (
	"fmt"
	"strings"
	"time"
)

const (
	tables      = "namespaces/db/tables"
	views       = "namespaces/db/views"
	table       = tables + "/t"
	view        = views + "/v"
	transaction = "transactions/commit"

	idColumn     = `{"id":1,"name":"id","type":"long","required":true}`
	schema       = `{"type":"struct","fields":[` + idColumn + `]}`
	addColumn    = `{"action":"add-schema","schema":{"type":"struct","fields":[` + idColumn + `,{"id":2,"name":"x","type":"int","required":false}]}},{"action":"set-current-schema","schema-id":-1}`
	assertCreate = `{"type":"assert-create"}`
	scanReport   = `{"report-type":"scan-report","table-name":"t","snapshot-id":1,"filter":true,"schema-id":0,"projected-field-ids":[],"projected-field-names":[],"metrics":{}}`

	// firstUpdates is the least that a commit must say to create a table.
	firstUpdates = `{"action":"add-schema","schema":` + schema + `},{"action":"set-current-schema","schema-id":-1},
		{"action":"add-spec","spec":{"spec-id":0,"fields":[]}},{"action":"set-default-spec","spec-id":-1},
		{"action":"add-sort-order","sort-order":{"order-id":0,"fields":[]}},{"action":"set-default-sort-order","sort-order-id":-1}`
)

func object(members ...string) string { return "{" + strings.Join(members, ",") + "}" }

func newNamespace(levels ...string) string { return object(`"namespace":` + quote(levels)) }

func newTable(name string, more ...string) string {
	return object(append(more, `"name":`+quote(name), `"schema":`+schema)...)
}

func viewVersion(sql string) string {
	return fmt.Sprintf(`{"version-id":1,"timestamp-ms":%d,"schema-id":0,"summary":{},"default-namespace":["db"],
		"representations":[{"type":"sql","dialect":"spark","sql":%s}]}`, time.Now().UnixMilli(), quote(sql))
}

func newView(name string, more ...string) string {
	return newTable(name, append(more, `"view-version":`+viewVersion("select 1"))...)
}

func replaceSQL(sql string) string {
	return `{"action":"add-view-version","view-version":` + viewVersion(sql) + `},{"action":"set-current-view-version","view-version-id":-1}`
}

func withProperty(key, value string) string {
	return `"properties":` + quote(map[string]string{key: value})
}

func commit(requirements string, updates ...string) string {
	return `{"requirements":[` + requirements + `],"updates":[` + strings.Join(updates, ",") + `]}`
}

func set(key, value string) string {
	return `{"action":"set-properties","updates":` + quote(map[string]string{key: value}) + `}`
}

func setLocation(location string) string {
	return `{"action":"set-location","location":` + quote(location) + `}`
}

// appendSnapshot is an engine's append to main. A parent of 0 is none.
func appendSnapshot(id, parent, sequence int64, more ...string) string {
	head := "null"
	if parent != 0 {
		head = fmt.Sprint(parent)
		more = append(more, `"parent-snapshot-id":`+head)
	}
	snapshot := object(append(more, fmt.Sprintf(`"snapshot-id":%d,"sequence-number":%d,"timestamp-ms":%d,"schema-id":0,
		"manifest-list":"file:///nowhere/snap-%[1]d.avro","summary":{"operation":"append"}`, id, sequence, time.Now().UnixMilli()))...)
	return commit(`{"type":"assert-ref-snapshot-id","ref":"main","snapshot-id":`+head+`}`,
		`{"action":"add-snapshot","snapshot":`+snapshot+`}`,
		fmt.Sprintf(`{"action":"set-snapshot-ref","ref-name":"main","type":"branch","snapshot-id":%d}`, id))
}

func identifier(path ...string) string {
	return object(`"name":`+quote(path[len(path)-1]), `"namespace":`+quote(path[:len(path)-1]))
}

func renaming(from, to string) string { return object(`"source":`+from, `"destination":`+to) }

func registering(name, file string, more ...string) string {
	return object(append(more, `"name":`+quote(name), `"metadata-location":`+quote(file))...)
}

// changeOf makes a commit part of a transaction.
func changeOf(commit string, path ...string) string {
	return `{"identifier":` + identifier(path...) + "," + commit[1:]
}

func changes(each ...string) string { return `{"table-changes":[` + strings.Join(each, ",") + `]}` }
