package main

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/catalog"
	"github.com/apache/iceberg-go/catalog/rest"
	"github.com/apache/iceberg-go/table"

	"github.com/tarncatalog/tarn/client"
	"github.com/tarncatalog/tarn/test/harness"
)

const secret = "a-secret-for-tests-0123456789-abcdefghij"

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wire notes the status that Tarn gives to each load.
type wire struct{ statuses []int }

func (w *wire) RoundTrip(r *http.Request) (*http.Response, error) {
	resp, err := http.DefaultTransport.RoundTrip(r)
	if err == nil && r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/tables/") {
		w.statuses = append(w.statuses, resp.StatusCode)
	}
	return resp, err
}

// startTarn runs the program that "make build" makes.
func startTarn(t *testing.T) string {
	dir := t.TempDir()
	file := filepath.Join(dir, "secret")
	ok(t, os.WriteFile(file, []byte(secret), 0o600))
	tarn, err := harness.Launch([]string{
		"../../bin/tarn", "serve", "--listen", "127.0.0.1:0", "--data", filepath.Join(dir, "data"), "--auth", "on", "--admin-secret-file", file,
	}, filepath.Join(dir, "log"), "Tarn is serving at ")
	ok(t, err)
	t.Cleanup(tarn.Kill)
	return tarn.URL
}

func appendRow(t *testing.T, to *table.Table, id int64) {
	t.Helper()
	schema := arrow.NewSchema([]arrow.Field{{Name: "id", Type: arrow.PrimitiveTypes.Int64, Nullable: true}}, nil)
	rows, err := array.TableFromJSON(memory.DefaultAllocator, schema, []string{fmt.Sprintf(`[{"id": %d}]`, id)})
	ok(t, err)
	defer rows.Release()
	_, err = to.AppendTable(t.Context(), rows, 100, nil)
	ok(t, err)
}

func wantRows(t *testing.T, in *table.Table, want ...int64) {
	t.Helper()
	rows, err := in.Scan().ToArrowTable(t.Context())
	ok(t, err)
	defer rows.Release()
	var got []int64
	for _, chunk := range rows.Column(0).Data().Chunks() {
		got = append(got, chunk.(*array.Int64).Int64Values()...)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("rows = %v, want %v", got, want)
	}
}

func TestIcebergGoWritesAndReadsThroughTheTransport(t *testing.T) {
	url, ctx := startTarn(t), t.Context()
	for _, mode := range []string{"all", "refs"} {
		t.Run(mode, func(t *testing.T) {
			cache, w := client.NewCache(client.CacheLimits{}), &wire{}
			cached, err := rest.NewCatalog(ctx, "cached", url, rest.WithCredential("admin:"+secret),
				rest.WithAdditionalProps(iceberg.Properties{"snapshot-loading-mode": mode}),
				rest.WithCustomTransport(cache.Transport(w)))
			ok(t, err)
			plain, err := rest.NewCatalog(ctx, "plain", url, rest.WithCredential("admin:"+secret))
			ok(t, err)
			load := func(id table.Identifier, status int) *table.Table {
				t.Helper()
				w.statuses = nil
				loaded, err := cached.LoadTable(ctx, id)
				if status != http.StatusNotFound || !errors.Is(err, catalog.ErrNoSuchTable) {
					ok(t, err)
				}
				if !slices.Equal(w.statuses, []int{status}) {
					t.Errorf("Tarn answered %v, want one %d", w.statuses, status)
				}
				return loaded
			}

			orders, renamed := table.Identifier{mode, "eu west", "orders 1"}, table.Identifier{mode, "renamed"}
			ok(t, cached.CreateNamespace(ctx, orders[:1], nil))
			ok(t, cached.CreateNamespace(ctx, orders[:2], nil))
			_, err = cached.CreateTable(ctx, orders, iceberg.NewSchema(0, iceberg.NestedField{ID: 1, Name: "id", Type: iceberg.PrimitiveTypes.Int64}))
			ok(t, err)
			appendRow(t, load(orders, 304), 1)
			planning := load(orders, 304)
			appendRow(t, load(orders, 304), 2)
			current := load(orders, 304)
			wantRows(t, current, 1, 2)
			wantRows(t, planning, 1)
			if got, want := len(current.Metadata().Snapshots()), map[string]int{"all": 2, "refs": 1}[mode]; got != want {
				t.Errorf("a load has %d snapshots, want %d", got, want)
			}

			theirs, err := plain.LoadTable(ctx, orders)
			ok(t, err)
			wantRows(t, theirs, 1, 2)
			appendRow(t, theirs, 3)
			wantRows(t, load(orders, 200), 1, 2, 3)
			wantRows(t, load(orders, 304), 1, 2, 3)

			_, err = cached.RenameTable(ctx, orders, renamed) // This loads the new name.
			ok(t, err)
			if held := cache.Stats().Tables; held != 1 {
				t.Errorf("after a rename the cache holds %d tables", held)
			}
			load(orders, 404)
			wantRows(t, load(renamed, 304), 1, 2, 3)
			ok(t, cached.DropTable(ctx, renamed))
			if held := cache.Stats().Tables; held != 0 {
				t.Errorf("after a drop the cache holds %d tables", held)
			}
		})
	}
}
