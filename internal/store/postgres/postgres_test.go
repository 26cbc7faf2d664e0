package postgres

import (
	"fmt"
	"testing"

	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/store/storetest"
	"github.com/tarncatalog/tarn/test/pgtest"
)

// conform empties one database for each case, which is far cheaper than making a new one.
func conform(t *testing.T, d *database, url string) {
	storetest.Run(t, func(t *testing.T) func() store.Store {
		d.exec(`DROP SCHEMA IF EXISTS tarn CASCADE`)
		return func() store.Store {
			s, err := Open(t.Context(), url, Options{Timeout: patient})
			must(t, err)
			return s
		}
	})
}

func eachVersion(t *testing.T, test func(*testing.T, *database)) {
	t.Parallel()
	for _, version := range pgtest.Versions(t) {
		t.Run(fmt.Sprint(version), func(t *testing.T) {
			t.Parallel()
			test(t, newDatabase(t, pgtest.Shared(t, version)))
		})
	}
}

func TestConformance(t *testing.T) {
	eachVersion(t, func(t *testing.T, d *database) { conform(t, d, d.url) })
}

func TestConformanceThroughPgBouncer(t *testing.T) {
	d := sharedDatabase(t)
	conform(t, d, d.server.StartPgBouncer(t, d.url))
}
