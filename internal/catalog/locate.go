package catalog

import (
	"context"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// locate returns the entries of a snapshot that have the given ids, in any order.
func (b *Branch) locate(ctx context.Context, snapshot ledger.Snapshot, ids []string) (rows []store.Row, err error) {
	wanted := make(map[string]bool, len(ids))
	for _, id := range ids {
		wanted[id] = true
	}
	_, err = walker{snapshot, func(e *Entry) bool {
		if wanted[e.ID] {
			rows = append(rows, store.Row{Key: e.Path.key(), Kind: e.Kind, ID: e.ID, Body: e.Body})
		}
		return len(rows) < len(wanted)
	}}.within(ctx, nil, nil)
	return rows, err
}
