package client_test

import (
	"encoding/json"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/client"
)

func TestEveryLoadRevalidates(t *testing.T) {
	bothWays(t, func(t *testing.T, connect connector) {
		other, url := startOrders(t)
		cache := newCache()
		u := connect(t, url, cache)
		first := u.load(orders, 200)
		equal(t, u.load(orders, 304).RawMetadata(), first.RawMetadata())
		changed := must(other.CommitTable(t.Context(), orders, setting("k", "v")))(t)
		equal(t, u.load(orders, 200).RawMetadata(), changed.RawMetadata())
		equal(t, u.load(orders, 304).MetadataLocation(), changed.MetadataLocation())

		stats := cache.Stats()
		if size := int64(len(changed.RawMetadata())); stats.Bytes < size || stats.Bytes > 2*size {
			t.Errorf("the cache counts %d bytes for metadata of %d", stats.Bytes, size)
		}
		equal(t, stats, client.CacheStats{Hits: 2, Misses: 2, Sessions: 1, Tables: 1, Bytes: stats.Bytes})
	})
}

func TestAClientCachesUnlessToldNotTo(t *testing.T) {
	t.Parallel()
	_, url := startOrders(t)
	p := &tap{}
	u := &user{must(client.New(url, through(p)))(t), p, t}
	u.load(orders, 200)
	u.load(orders, 304)
	u = connect(t, url, nil)
	u.load(orders, 200)
	u.load(orders, 200)
	u.Close()
}

func TestWritesMakeTheNextLoadA304(t *testing.T) {
	bothWays(t, func(t *testing.T, connect connector) {
		_, url := startOrders(t)
		u, ctx := connect(t, url, newCache()), t.Context()
		committed := must(u.CommitTable(ctx, orders, setting("k", "v")))(t) // It has never been loaded.
		equal(t, u.load(orders, 304).RawMetadata(), committed.RawMetadata())
		for _, name := range []string{"new", "a b+c/%2F é", "rename", "tables"} {
			created := must(u.CreateTable(ctx, named(name), oneColumn))(t)
			equal(t, u.load(named(name), 304).RawMetadata(), created.RawMetadata())
			must(u.CommitTable(ctx, named(name), setting("k", name)))(t)
			equal(t, property(t, u.load(named(name), 304), "k"), name)
			must(u.RegisterTable(ctx, named(name), client.Registration{MetadataLocation: created.MetadataLocation(), Overwrite: true}))(t)
			equal(t, u.load(named(name), 304).MetadataLocation(), created.MetadataLocation())
		}
		_, err := u.CommitTable(ctx, orders, client.TableCommit{Updates: []client.Update{{Action: "levitate"}}})
		wantKind(t, err, client.ErrInvalid)
		wantKind(t, u.RenameTable(ctx, orders, named("new")), client.ErrAlreadyExists)
		u.load(orders, 304)
	})
}

func TestDropsRenamesAnd404sEvict(t *testing.T) {
	bothWays(t, func(t *testing.T, connect connector) {
		other, url := startOrders(t, "a", "b", "c", "d", "e")
		cache, ctx := newCache(), t.Context()
		u := connect(t, url, cache)
		for _, name := range []string{"a", "b", "c", "d", "e", "orders"} {
			u.load(named(name), 200)
		}
		ok(t, u.DropTable(ctx, named("a")))
		equal(t, cache.Stats().Tables, 5)
		ok(t, other.DropTable(ctx, named("c")))
		ok(t, u.RenameTable(ctx, named("b"), named("c")))
		equal(t, cache.Stats().Tables, 3)
		ok(t, other.DropTable(ctx, named("d")))
		u.load(named("d"), 404)
		equal(t, cache.Stats().Tables, 2)
		ok(t, other.DropTable(ctx, named("e")))
		_, err := u.CommitTable(ctx, named("e"), setting("k", "v"))
		wantKind(t, err, client.ErrNotFound)
		equal(t, cache.Stats().Tables, 1)
		u.load(orders, 304)
		ok(t, u.PurgeTable(ctx, orders))
		equal(t, cache.Stats(), client.CacheStats{Hits: 1, Misses: 6})
		equal(t, cache.Leftovers(), 0)
	})
}

func TestBranchesAreCachedApart(t *testing.T) {
	t.Parallel()
	other, url := startOrders(t)
	must(other.CreateRef(t.Context(), client.RefBranch, "dev", ""))(t)
	p := &tap{}
	shared := through(newCache().Transport(p))
	main := &user{must(client.New(url, client.WithCache(nil), shared))(t), p, t}
	dev := &user{must(client.New(url, client.WithCache(nil), shared, client.WithRef("dev")))(t), p, t}
	main.load(orders, 200)
	must(dev.CommitTable(t.Context(), orders, setting("on", "dev")))(t)
	equal(t, property(t, main.load(orders, 304), "on"), "")
	equal(t, property(t, dev.load(orders, 304), "on"), "dev")
	equal(t, property(t, main.load(named("orders@dev"), 200), "on"), "dev")
	ok(t, dev.RenameTable(t.Context(), orders, named("moved")))
	main.load(orders, 304)
}

// scribble changes all that can be reached from v, and counts the changes.
func scribble(v reflect.Value) (changes int) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			changes = scribble(v.Elem())
		}
	case reflect.Struct:
		for i := range v.NumField() {
			changes += scribble(v.Field(i))
		}
	case reflect.Slice:
		for i := range v.Len() {
			changes += scribble(v.Index(i))
		}
	case reflect.Map:
		changes = v.Len()
		v.Clear()
	default:
		if changes = 1; v.CanInt() {
			v.SetInt(v.Int() + 1)
		} else {
			v.SetZero()
		}
	}
	return changes
}

func TestEachLoadIsIndependent(t *testing.T) {
	t.Parallel()
	_, url := startOrders(t)
	u, ctx, id := connect(t, url, newCache()), t.Context(), named("rich")
	must(u.CreateTable(ctx, id, client.TableDefinition{
		Schema: client.Schema{IdentifierFieldIDs: []int{1}, Fields: []client.Field{
			{ID: 1, Name: "id", Type: client.Type{Name: "long"}, Required: true},
			{ID: 2, Name: "at", Type: client.Type{Name: "struct", Fields: []client.Field{
				{ID: 3, Name: "n", Type: client.Type{Name: "int"}, InitialDefault: json.RawMessage("1"), WriteDefault: json.RawMessage("2")},
			}}},
		}},
		PartitionSpec: &client.PartitionSpec{Fields: []client.PartitionField{{Name: "b", SourceID: 1, Transform: "bucket[4]"}}},
		SortOrder:     &client.SortOrder{ID: 1, Fields: []client.SortField{{SourceID: 1, Transform: "identity", Direction: "asc", NullOrder: "nulls-last"}}},
		Properties:    map[string]string{"format-version": "3", "k": "before"},
	}))(t)
	for rows := range int64(2) {
		commit := must(appending(u.load(id, 304)))(t)
		snapshot := commit.Updates[0].Fields["snapshot"].(client.Snapshot)
		snapshot.SchemaID, snapshot.FirstRowID, snapshot.AddedRows = new(0), &rows, new(int64(1))
		commit.Updates[0].Fields["snapshot"] = snapshot
		must(u.CommitTable(ctx, id, commit))(t)
	}
	planning, writing := u.load(id, 304), u.load(id, 304)
	want := string(must(json.Marshal(must(planning.Metadata())(t)))(t))

	for _, handedOut := range []any{must(writing.Metadata())(t), must(writing.Snapshots(ctx))(t), writing.RawMetadata()} {
		if scribble(reflect.ValueOf(handedOut)) == 0 {
			t.Errorf("found nothing to change in %T", handedOut)
		}
	}
	equal(t, string(must(json.Marshal(must(u.load(id, 304).Metadata())(t)))(t)), want)
	must(u.CommitTable(ctx, writing.Identifier(), setting("k", "after")))(t)
	equal(t, string(must(json.Marshal(must(planning.Metadata())(t)))(t)), want)
	equal(t, property(t, u.load(id, 304), "k"), "after")
}

// call sends a request through a transport, and returns the status and the body.
func call(t *testing.T, rt http.RoundTripper, method, url, body string, header ...string) (status int, text string) {
	t.Helper()
	req := must(http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body)))(t)
	for i := 0; i < len(header); i += 2 {
		req.Header.Add(header[i], header[i+1])
	}
	sent := req.Header.Clone()
	resp, err := rt.RoundTrip(req)
	ok(t, err)
	defer resp.Body.Close()
	equal(t, req.Header, sent)
	length := resp.ContentLength
	replaceBody(resp, func(body []byte) []byte { text = string(body); return body })
	if length >= 0 && length != int64(len(text)) {
		t.Errorf("%s %s: %d bytes, but a length of %d", method, url, len(text), length)
	}
	return resp.StatusCode, text
}

func TestRoutesThatOnlyATransportSees(t *testing.T) {
	t.Parallel()
	_, url := startOrders(t, "a", "b")
	cache, p, tables := newCache(), &tap{}, url+"/v1/namespaces/sales/tables"
	rt := cache.Transport(p)
	send := func(want int, method, url, body string, header ...string) {
		t.Helper()
		if status, text := call(t, rt, method, url, body, header...); status != want {
			t.Fatalf("%s %s: %d %s", method, url, status, text)
		}
	}
	for _, name := range []string{"/a", "/b", "/orders", "/%6Frders", "/orders?snapshots=all"} {
		send(200, "GET", tables+name, "")
	}
	p.want(t, 200, 200, 200, 304, 304)

	send(304, "GET", tables+"/orders", "", "If-None-Match", "*")
	send(200, "GET", tables+"/orders", "", "If-None-Match", `"the caller's own"`)
	send(200, "GET", tables+"/orders?referenced-by=v", "")
	p.want(t, 304, 200, 200)

	send(200, "POST", tables, `{"name":"staged","stage-create":true,"schema":{"type":"struct","fields":[]}}`)
	send(204, "POST", tables+"/orders/metrics", `{"report-type":"scan-report"}`)
	send(400, "POST", tables, `not JSON`)
	equal(t, cache.Stats().Tables, 3)

	change := `{"identifier":{"namespace":["sales"],"name":"NAME"},"updates":[{"action":"set-properties","updates":{"k":"v"}}]}`
	send(204, "POST", url+"/v1/transactions/commit",
		`{"table-changes":[`+strings.Replace(change, "NAME", "a", 1)+","+strings.Replace(change, "NAME", "b", 1)+"]}")
	equal(t, cache.Stats().Tables, 1)
	send(200, "POST", tables+"/orders/unregister", "")
	equal(t, []int{cache.Stats().Tables, cache.Leftovers()}, []int{0, 0})
}
