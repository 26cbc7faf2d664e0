package postgres

import (
	"fmt"
	"testing"

	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/store/storetest"
	"github.com/tarncatalog/tarn/test/pgtest"
)

func conform(t *testing.T, newDatabase func(*testing.T) string) {
	storetest.Run(t, func(t *testing.T) func() store.Store {
		url := newDatabase(t)
		return func() store.Store {
			s, err := Open(t.Context(), url, Options{})
			if err != nil {
				t.Fatal(err)
			}
			return s
		}
	})
}

func TestConformance(t *testing.T) {
	for _, version := range pgtest.Versions(t) {
		t.Run(fmt.Sprint(version), func(t *testing.T) {
			conform(t, func(t *testing.T) string { return pgtest.Shared(t, version).NewDatabase(t) })
		})
	}
}
