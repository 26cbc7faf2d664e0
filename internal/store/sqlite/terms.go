package sqlite

import (
	"context"
	"database/sql"

	"github.com/go-json-experiment/json"

	"github.com/tarncatalog/tarn/internal/store"
)

// ListTerms implements store.Store.
func (s *Store) ListTerms(ctx context.Context, q store.TermQuery) ([]store.IndexRow, error) {
	return collect(ctx, s.reader, func(rows *sql.Rows) (r store.IndexRow, err error) {
		err = rows.Scan(&r.Owner, &r.Value, &r.Parent, &r.Name)
		return r, err
	}, `SELECT owner, term, parent, name FROM terms WHERE owner = ? AND (term, parent, name) > (?, ?, ?) AND term < ?
		ORDER BY term, parent, name LIMIT ?`, q.After.Owner, q.After.Value, q.After.Parent, q.After.Name, q.Below, q.Limit)
}

// TermHolders implements store.Store.
func (s *Store) TermHolders(ctx context.Context, owner store.LineID, terms []string) ([]store.Key, error) {
	wanted, err := json.Marshal(terms)
	if err != nil {
		return nil, err
	}
	return collect(ctx, s.reader, func(rows *sql.Rows) (key store.Key, err error) {
		err = rows.Scan(&key.Parent, &key.Name)
		return key, err
	}, `SELECT DISTINCT parent, name FROM terms WHERE owner = ? AND term IN (SELECT value FROM json_each(?))
		ORDER BY parent, name`, owner, string(wanted))
}
