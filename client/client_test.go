package client_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tarncatalog/tarn/client"
	"github.com/tarncatalog/tarn/internal/server/servertest"
)

var oneColumn = client.TableDefinition{Schema: client.Schema{
	Fields: []client.Field{{ID: 1, Name: "id", Type: client.Type{Name: "long"}, Required: true}},
}}

// startSales starts a Tarn that has the namespace "sales".
func startSales(t *testing.T, options ...client.Option) (*client.Client, *servertest.Server) {
	t.Helper()
	server := servertest.Start(t)
	c := must(client.New(server.URL, options...))(t)
	must(c.CreateNamespace(t.Context(), orders.Namespace, nil))(t)
	return c, server
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestNamespaces(t *testing.T) {
	c, _ := startSales(t)
	ctx, eu := t.Context(), client.Namespace{"sales", "eu"}

	equal(t, must(c.CreateNamespace(ctx, eu, map[string]string{"owner": "ana"}))(t).Properties["owner"], "ana")
	_, err := c.CreateNamespace(ctx, eu, nil)
	wantKind(t, err, client.ErrAlreadyExists)
	equal(t, must(collect(c.ListNamespaces(ctx, nil)))(t), []client.Namespace{{"sales"}})
	equal(t, must(collect(c.ListNamespaces(ctx, eu[:1])))(t), []client.Namespace{eu})

	change := client.PropertyChange{Set: map[string]string{"tier": "gold"}, Remove: []string{"owner", "absent"}}
	equal(t, must(c.UpdateNamespaceProperties(ctx, eu, change))(t),
		&client.PropertyChangeResult{Updated: []string{"tier"}, Removed: []string{"owner"}, Missing: []string{"absent"}})
	properties := must(c.LoadNamespace(ctx, eu))(t).Properties
	equal(t, []string{properties["tier"], properties["owner"]}, []string{"gold", ""})

	wantKind(t, c.DropNamespace(ctx, eu[:1]), client.ErrNotEmpty)
	ok(t, c.DropNamespace(ctx, eu))
	wantKind(t, c.DropNamespace(ctx, eu), client.ErrNotFound)
	_, err = collect(c.ListNamespaces(ctx, eu))
	wantKind(t, err, client.ErrNotFound)
}

func TestErrorsCarryTheServersFacts(t *testing.T) {
	c, server := startSales(t, client.WithWarehouse("default.lake"))
	_, err := c.LoadTable(t.Context(), orders)
	wantKind(t, err, client.ErrNotFound)
	e, _ := errors.AsType[*client.Error](err)
	if e == nil || e.StatusCode != 404 || e.Type != "NoSuchTableException" || e.RequestID == "" ||
		!strings.HasPrefix(e.Message, "Table does not exist: sales.orders") {
		t.Errorf("got %#v", e)
	}

	_, err = must(client.New(server.URL, client.WithWarehouse("absent")))(t).LoadTable(t.Context(), orders)
	wantKind(t, err, client.ErrUnknownWarehouse)
	_, err = must(client.New(server.URL+"/wrong/path"))(t).LoadTable(t.Context(), orders)
	wantKind(t, err, nil)
}

func TestAwkwardNames(t *testing.T) {
	c, _ := startSales(t)
	for _, name := range []string{"a b", "c+d", "e/f", "100%", "%2F", "%20", "g.h", "...", "?#&=;", "注文", "заказы", "tables"} {
		t.Run(name, func(t *testing.T) {
			ctx := t.Context()
			id := client.Identifier{Namespace: client.Namespace{name, name}, Name: name}
			must(c.CreateNamespace(ctx, id.Namespace[:1], nil))(t)
			must(c.CreateNamespace(ctx, id.Namespace, nil))(t)
			equal(t, must(c.LoadNamespace(ctx, id.Namespace[:1]))(t).Namespace, id.Namespace[:1])
			equal(t, must(collect(c.ListNamespaces(ctx, id.Namespace[:1])))(t), []client.Namespace{id.Namespace})

			created := must(c.CreateTable(ctx, id, oneColumn))(t)
			equal(t, must(collect(c.ListTables(ctx, id.Namespace)))(t), []client.Identifier{id})
			equal(t, must(c.LoadTable(ctx, id))(t).MetadataLocation(), created.MetadataLocation())
			equal(t, must(c.CommitTable(ctx, id, client.TableCommit{}))(t).Identifier(), id)
			ok(t, c.DropTable(ctx, id))
			ok(t, c.DropNamespace(ctx, id.Namespace))
			ok(t, c.DropNamespace(ctx, id.Namespace[:1]))
		})
	}
}

// Unescaped, DELETE .../tables/.. would resolve to the namespace itself.
func TestDotSegmentsNeverReachAnotherRoute(t *testing.T) {
	c, _ := startSales(t)
	for _, name := range []string{".", ".."} {
		id := client.Identifier{Namespace: orders.Namespace, Name: name}
		_, err := c.CreateTable(t.Context(), id, oneColumn)
		wantKind(t, err, client.ErrInvalid)
		wantKind(t, c.DropTable(t.Context(), id), client.ErrNotFound)
	}
	must(c.LoadNamespace(t.Context(), orders.Namespace))(t)
}

func TestDefinitionsRoundTrip(t *testing.T) {
	c, _ := startSales(t)
	// The ids are the ones that the server assigns, so nothing is renumbered.
	definition := client.TableDefinition{
		Schema: client.Schema{IdentifierFieldIDs: []int{1}, Fields: []client.Field{
			{ID: 1, Name: "id", Type: client.Type{Name: "long"}, Required: true, Doc: "key"},
			{ID: 2, Name: "n", Type: client.Type{Name: "long"}, WriteDefault: json.RawMessage("9007199254740993")},
			{ID: 3, Name: "tags", Type: client.Type{Name: "list", Fields: []client.Field{
				{ID: 5, Name: "element", Type: client.Type{Name: "string"}, Required: true},
			}}},
			{ID: 4, Name: "stops", Type: client.Type{Name: "map", Fields: []client.Field{
				{ID: 6, Name: "key", Type: client.Type{Name: "string"}, Required: true},
				{ID: 7, Name: "value", Type: client.Type{Name: "struct", Fields: []client.Field{
					{ID: 8, Name: "lat", Type: client.Type{Name: "double"}},
				}}},
			}}},
		}},
		PartitionSpec: &client.PartitionSpec{Fields: []client.PartitionField{{ID: 1000, Name: "b", SourceID: 1, Transform: "bucket[4]"}}},
		SortOrder:     &client.SortOrder{ID: 1, Fields: []client.SortField{{SourceID: 2, Transform: "identity", Direction: "desc", NullOrder: "nulls-last"}}},
		Properties:    map[string]string{"format-version": "3", "owner": "ana"},
	}
	m := must(must(c.CreateTable(t.Context(), orders, definition))(t).Metadata())(t)
	equal(t, m.CurrentSchema(), &definition.Schema)
	equal(t, m.PartitionSpecs, []client.PartitionSpec{*definition.PartitionSpec})
	equal(t, m.SortOrders, []client.SortOrder{*definition.SortOrder})
	if m.FormatVersion != 3 || m.Properties["owner"] != "ana" || m.LastColumnID != 8 || m.CurrentSnapshotID != nil {
		t.Errorf("got %+v", m)
	}

	bare := oneColumn
	bare.PartitionSpec, bare.SortOrder = &client.PartitionSpec{}, &client.SortOrder{}
	_, err := c.CreateTable(t.Context(), orders, bare)
	wantKind(t, err, client.ErrAlreadyExists)
	must(c.CreateTable(t.Context(), client.Identifier{Namespace: orders.Namespace, Name: "bare"}, bare))(t)
}

func TestCommitKeepsIDsExact(t *testing.T) {
	c, _ := startSales(t)
	created := must(c.CreateTable(t.Context(), orders, oneColumn))(t)
	before := must(created.Metadata())(t)
	snapshot := client.Snapshot{
		ID: 1<<63 - 1, SequenceNumber: 1, TimestampMillis: before.LastUpdatedMillis,
		ManifestList: before.Location + "/metadata/snap.avro", Summary: map[string]string{"operation": "append"},
	}
	commit := client.TableCommit{
		Requirements: []client.Requirement{{Type: "assert-ref-snapshot-id", Fields: map[string]any{"ref": "main", "snapshot-id": nil}}},
		Updates: []client.Update{
			{Action: "add-snapshot", Fields: map[string]any{"snapshot": snapshot}},
			{Action: "set-snapshot-ref", Fields: map[string]any{"ref-name": "main", "type": "branch", "snapshot-id": snapshot.ID}},
		},
	}
	table := must(c.CommitTable(t.Context(), orders, commit))(t)
	after := must(table.Metadata())(t)
	equal(t, after.Snapshots, []client.Snapshot{snapshot})
	equal(t, after.CurrentSnapshotID, &snapshot.ID)
	equal(t, after.Refs, map[string]client.SnapshotRef{"main": {SnapshotID: snapshot.ID, Type: "branch"}})

	// What a table hands out is the caller's to change.
	clear(table.RawMetadata())
	table.Identifier().Namespace[0] = "other"
	equal(t, must(table.Metadata())(t), after)
	equal(t, table.Identifier(), orders)

	commit.Updates = []client.Update{{Action: "set-properties", Fields: map[string]any{"updates": map[string]string{"a": "b"}}}}
	_, err := c.CommitTable(t.Context(), orders, commit)
	wantKind(t, err, client.ErrConflict)
	_, err = c.CommitTable(t.Context(), orders, client.TableCommit{Updates: []client.Update{{Action: "levitate"}}})
	wantKind(t, err, client.ErrInvalid)
}

func TestRenameDropRegisterPurge(t *testing.T) {
	c, _ := startSales(t)
	ctx, renamed := t.Context(), client.Identifier{Namespace: orders.Namespace, Name: "renamed"}
	file := client.Registration{MetadataLocation: must(c.CreateTable(ctx, orders, oneColumn))(t).MetadataLocation()}

	ok(t, c.RenameTable(ctx, orders, renamed))
	wantKind(t, c.DropTable(ctx, orders), client.ErrNotFound)
	ok(t, c.DropTable(ctx, renamed))

	equal(t, must(c.RegisterTable(ctx, orders, file))(t).MetadataLocation(), file.MetadataLocation)
	_, err := c.RegisterTable(ctx, orders, file)
	wantKind(t, err, client.ErrAlreadyExists)
	file.Overwrite = true
	must(c.RegisterTable(ctx, orders, file))(t)

	ok(t, c.PurgeTable(ctx, orders))
	equal(t, must(collect(c.ListTables(ctx, orders.Namespace)))(t), nil)
}

func TestViews(t *testing.T) {
	c, server := startSales(t)
	resp, err := http.Post(server.URL+"/v1/namespaces/sales/views", "application/json", strings.NewReader(`{
		"name": "orders", "properties": {},
		"schema": {"type": "struct", "fields": [{"id": 1, "name": "n", "type": "int", "required": false}]},
		"view-version": {"version-id": 1, "timestamp-ms": 1700000000000, "schema-id": 0, "summary": {}, "default-namespace": ["sales"],
			"representations": [{"type": "sql", "dialect": "spark", "sql": "SELECT 1"}]}}`))
	ok(t, err)
	ok(t, resp.Body.Close())
	equal(t, resp.StatusCode, http.StatusOK)

	ctx, renamed := t.Context(), client.Identifier{Namespace: orders.Namespace, Name: "a/b c"}
	ok(t, c.RenameView(ctx, orders, renamed))
	equal(t, must(collect(c.ListViews(ctx, orders.Namespace)))(t), []client.Identifier{renamed})
	view := must(c.LoadView(ctx, renamed))(t)
	equal(t, view.Identifier(), renamed)
	equal(t, must(view.Metadata())(t).CurrentVersion().Representations,
		[]client.ViewRepresentation{{Type: "sql", Dialect: "spark", SQL: "SELECT 1"}})

	wantKind(t, c.DropTable(ctx, renamed), client.ErrNotFound)
	ok(t, c.DropView(ctx, renamed))
	_, err = c.LoadView(ctx, renamed)
	wantKind(t, err, client.ErrNotFound)
}

// smallPages asks for two items a page, and counts the pages.
type smallPages struct{ count int }

func (p *smallPages) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Query().Has("pageToken") {
		p.count++
		r = r.Clone(r.Context())
		r.URL.RawQuery += "&pageSize=2"
	}
	return http.DefaultTransport.RoundTrip(r)
}

func TestListingsFollowTarnsPages(t *testing.T) {
	pages := &smallPages{}
	c, _ := startSales(t, client.WithHTTPClient(&http.Client{Transport: pages}))
	var want []client.Identifier
	for i := range 5 {
		want = append(want, client.Identifier{Namespace: orders.Namespace, Name: fmt.Sprintf("t+%d é", i)})
	}
	for _, id := range slices.Backward(want) {
		must(c.CreateTable(t.Context(), id, oneColumn))(t)
	}
	equal(t, must(collect(c.ListTables(t.Context(), orders.Namespace)))(t), want)
	equal(t, pages.count, 3)
}
