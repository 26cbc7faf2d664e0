package catalog

import (
	"context"
	"slices"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// locate returns the entries of a snapshot that have the given ids, by id.
func (c Catalog) locate(ctx context.Context, snapshot ledger.Snapshot, ids []string) (map[string]store.Row, error) {
	found := make(map[string]store.Row, len(ids))
	for some := range slices.Chunk(ids, 1000) {
		terms := make([]string, len(some))
		for i, id := range some {
			terms[i] = idTerm(id)
		}
		keys, err := c.svc.ledger.TermHolders(ctx, c.control, terms)
		if err != nil {
			return nil, err
		}
		rows, err := snapshot.GetMany(ctx, keys)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			if slices.Contains(some, row.ID) { // Another entry may have taken an old name.
				found[row.ID] = row
			}
		}
	}
	return found, nil
}
