package catalog_test

import (
	"testing"

	"github.com/tarncatalog/tarn/internal/catalog"
	"github.com/tarncatalog/tarn/internal/fsck"
	"github.com/tarncatalog/tarn/internal/store"
)

func init() {
	catalog.CheckStore = func(t *testing.T, s store.Store) {
		t.Helper()
		report, err := fsck.Check(t.Context(), s, fsck.Options{Catalog: catalog.Options{Warehouse: "file:///nowhere"}, Deep: true})
		if err != nil || report.Count > 0 {
			t.Fatalf("fsck: %v %v", err, report)
		}
	}
}
