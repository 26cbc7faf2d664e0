package catalog

import (
	"context"
	"iter"

	"github.com/google/uuid"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// newRow returns the row of a new entry. Its id, a UUID of version 7, holds the time,
// which so survives renames and merges without making two bodies differ.
func newRow(ctx context.Context, key store.Key, kind store.Kind) store.Row {
	return store.Row{Key: key, Kind: kind, ID: newID(), Creator: string(actor(ctx).Handle)}
}

func newID() string { return uuid.Must(uuid.NewV7()).String() }

func decodeRow[T any](row store.Row) (*T, error) { return ledger.Decode[T](&ledger.Entry{Row: row}) }

// children yields the live rows under a parent, of one kind or of all, in order of name.
func children(ctx context.Context, snapshot ledger.Snapshot, parent string, kind Kind) iter.Seq2[store.Row, error] {
	return func(yield func(store.Row, error) bool) {
		for q := (store.Query{Parent: parent, Kind: kind, Limit: 1000}); ; {
			rows, err := snapshot.List(ctx, q)
			if err != nil {
				yield(store.Row{}, err)
				return
			}
			for _, row := range rows {
				if !yield(row, nil) {
					return
				}
			}
			if len(rows) < q.Limit {
				return
			}
			q.After = rows[len(rows)-1].Name
		}
	}
}

// describeAll describes each of children.
func describeAll[T any](ctx context.Context, snapshot ledger.Snapshot, parent string, kind Kind, describe func(store.Row) (T, error)) ([]T, error) {
	var all []T
	for row, err := range children(ctx, snapshot, parent, kind) {
		if err != nil {
			return nil, err
		}
		one, err := describe(row)
		if err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, nil
}
