package icebergrest_test

import (
	"slices"
	"testing"

	"github.com/tarncatalog/tarn/internal/catalog"
)

func TestTransactionIsAllOrNothing(t *testing.T) {
	t.Parallel()
	a := start(t)
	before := a.post(tables, newTable("t")).want(200)
	a.post(tables, newTable("u")).want(200)
	a.post(views, newView("v")).want(200)
	files := tree(t, a.Warehouse, false)
	good := []string{
		changeOf(appendSnapshot(1, 0, 1), "db", "t"),
		changeOf(commit(assertCreate, firstUpdates), "db", "new"),
		changeOf(appendSnapshot(2, 1, 2), "db", "t"),
	}
	for _, c := range []struct {
		last    string
		status  int
		message string
	}{
		{changeOf(commit(`{"type":"assert-current-schema-id","current-schema-id":5}`), "db", "u"), 409, "current schema changed"},
		{changeOf(commit(assertCreate, firstUpdates), "db", "new"), 409, "table already exists"},
		{changeOf(commit(""), "db", "gone"), 404, "Table does not exist: db.gone"},
		{changeOf(commit(""), "db", "v"), 404, "Table does not exist: db.v"},
		{changeOf(commit("", `{"action":"set-current-schema","schema-id":5}`), "db", "u"), 400, "schema"},
		{changeOf(commit("", `{"action":"fly"}`), "db", "u"), 400, "fly"},
		{changeOf(commit("", setLocation("file://"+t.TempDir())), "db", "u"), 400, "outside the allowed prefixes"},
		{commit(""), 400, `"identifier" is missing`},
	} {
		a.post(transaction, changes(append(slices.Clone(good), c.last)...)).refused(c.status, "", c.message)
		a.get(table, "If-None-Match", before.tag()).want(304)
		a.do("HEAD", tables+"/new", "").want(404)
		same(t, "files after "+c.message, tree(t, a.Warehouse, false), files)
	}

	body := changes(append(good, changeOf(commit("", set("k", "v")), "db", "u"))...)
	a.post(transaction, body).want(204)
	a.restart()
	after := a.get(table).want(200, "metadata.current-snapshot-id", "2", "metadata.snapshots.#", "2")
	a.get(tables + "/new").want(200)
	a.get(tables+"/u").want(200, "metadata.properties.k", "v")

	a.post(transaction, body).want(204)
	a.get(table, "If-None-Match", after.tag()).want(304)
}

func TestTransactionSize(t *testing.T) {
	t.Parallel()
	a := start(t)
	a.post(tables, newTable("t")).want(200)
	idle := []string{changeOf(commit(""), "db", "t")}
	a.post(transaction, changes(slices.Repeat(idle, catalog.MaxTransactionTables)...)).want(204)
	a.post(transaction, changes(slices.Repeat(idle, catalog.MaxTransactionTables+1)...)).refused(400, "IllegalArgument", "from 1 to 1000")
	a.post(transaction, changes()).refused(400, "IllegalArgument", "from 1 to 1000")
}
