package icebergrest_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/google/uuid"
)

const keyHeader = "Idempotency-Key"

func TestRepeatsGetTheFirstAnswer(t *testing.T) {
	t.Parallel()
	a := start(t)
	tableFile, viewFile := a.post(tables, newTable("t0")).want(200).file(), a.post(views, newView("v0")).want(200).file()
	move := func(from, to string) string { return renaming(identifier("db", from), identifier("db", to)) }
	onSchema0 := commit(`{"type":"assert-current-schema-id","current-schema-id":0}`, addColumn)
	// Run again, each of these would get another answer, at once or after those that follow it.
	steps := []struct {
		method, target, body string
		status               int
	}{
		{"DELETE", "namespaces/n", "", 404},
		{"POST", "namespaces", newNamespace("n"), 200},
		{"POST", "namespaces", newNamespace("m"), 200},
		{"POST", "namespaces", newNamespace("m"), 409},
		{"POST", "namespaces/m/properties", `{"updates":{"k":"v"}}`, 200},
		{"POST", "namespaces/m/properties", `{"removals":["k"]}`, 200},
		{"DELETE", "namespaces/m", "", 204},
		{"POST", tables, newTable("t", `"stage-create":true`), 200},
		{"POST", tables, newTable("t"), 200},
		{"POST", table, commit(`{"type":"assert-current-schema-id","current-schema-id":1}`, set("never", "set")), 409},
		{"POST", table, commit("", `{"action":"set-current-schema","schema-id":1}`), 400},
		{"POST", table, commit(""), 200},
		{"POST", table, onSchema0, 200},
		{"POST", transaction, changes(changeOf(onSchema0, "db", "t0")), 204},
		{"POST", "namespaces/db/register", registering("r", tableFile), 200},
		{"POST", "tables/rename", move("r", "s"), 204},
		{"POST", tables + "/s/unregister", "", 200},
		{"DELETE", tables + "/t0", "", 204},
		{"POST", tables, newTable("t0"), 200},
		{"POST", views, newView("v"), 200},
		{"POST", view, commit("", replaceSQL("select 2")), 200},
		{"POST", view, commit("", replaceSQL("select 3")), 200},
		{"POST", "namespaces/db/register-view", registering("r", viewFile), 200},
		{"POST", "views/rename", move("r", "s"), 204},
		{"DELETE", views + "/s", "", 204},
	}
	keys, firsts := make([]string, len(steps)), make([]*reply, len(steps))
	repeat := func(i int, key string) {
		t.Helper()
		again := a.do(steps[i].method, steps[i].target, steps[i].body, keyHeader, key).want(steps[i].status)
		same(t, "repeat of "+again.request, string(again.body)+again.tag(), string(firsts[i].body)+firsts[i].tag())
	}
	for i, step := range steps {
		keys[i] = uuid.NewString()
		firsts[i] = a.do(step.method, step.target, step.body, keyHeader, keys[i]).want(step.status)
		repeat(i, keys[i])
	}
	state := func() (all []string) {
		for _, target := range []string{"namespaces", tables, views, table, view, tables + "/t0"} {
			all = append(all, string(a.get(target).want(200).body))
		}
		return append(all, tree(t, a.Warehouse, false)...)
	}
	before := state()
	a.restart()
	a.base = "/iceberg/v1/default.lake/"
	for i := range steps {
		repeat(i, strings.ToUpper(keys[i]))
	}
	same(t, "state after the repeats", state(), before)
}

func TestRepeatedPurgeSparesANewTable(t *testing.T) {
	t.Parallel()
	a := start(t)
	key := uuid.NewString()
	a.post(tables, newTable("t")).want(200)
	a.do("DELETE", table+"?purgeRequested=true", "", keyHeader, key).want(204)
	file := a.post(tables, newTable("t")).want(200).file()
	a.do("DELETE", table+"?purgeRequested=true", "", keyHeader, key).want(204)
	a.get(table).want(200, "metadata-location", file)
}

func TestKeyIsBoundToItsRequest(t *testing.T) {
	t.Parallel()
	a := start(t)
	a.post(tables, newTable("t")).want(200)
	other := a.post(tables, newTable("u")).want(200)
	key, dropKey, body := uuid.NewString(), uuid.NewString(), commit("", set("k", "v"))
	first := a.post(table, body, keyHeader, key).want(200)
	a.do("DELETE", tables+"/gone", "", keyHeader, dropKey).want(404)
	files := tree(t, a.Warehouse, false)
	for _, c := range [][4]string{
		{"POST", table, commit("", set("k", "w")), key},
		{"POST", tables + "/u", body, key},
		{"POST", tables + "/gone", body, key},
		{"DELETE", table, body, key},
		{"DELETE", tables + "/gone?purgeRequested=true", "", dropKey},
		{"DELETE", table + "?purgeRequested=true", "", dropKey},
	} {
		a.do(c[0], c[1], c[2], keyHeader, c[3]).refused(422, "UnprocessableEntity", "already used for a different request")
	}
	a.get(tables+"/u", keyHeader, key).want(200, "metadata-location", other.file())
	a.post(table, body, keyHeader, key).want(200, "metadata-location", first.file())
	same(t, "files", tree(t, a.Warehouse, false), files)

	for _, bad := range []string{"1", strings.ReplaceAll(key, "-", ""), "{" + key + "}", strings.Repeat("z", 36)} {
		a.post(table, body, keyHeader, bad).refused(400, "BadRequest", "must be a UUID")
	}
}

func TestConcurrentDuplicatesApplyOnce(t *testing.T) {
	t.Parallel()
	a := start(t)
	for files, c := range [][2]string{{tables, newTable("t")}, {table, commit(`{"type":"assert-current-schema-id","current-schema-id":0}`, addColumn)}} {
		key, replies, errs := uuid.NewString(), make([]*reply, 12), make([]error, 12)
		var running sync.WaitGroup
		for i := range replies {
			running.Go(func() { replies[i], errs[i] = a.send("POST", c[0], strings.NewReader(c[1]), keyHeader, key) })
		}
		running.Wait()
		stored := a.get(table).want(200)
		for i, r := range replies {
			must(t, errs[i])
			same(t, "tag", r.want(200, "metadata-location", stored.file()).tag(), stored.tag())
		}
		same(t, "files", len(tree(t, a.Warehouse, false)), files+1)
	}
}
