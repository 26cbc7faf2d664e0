package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/tarncatalog/tarn/internal/store"
)

// keysInRange suits the primary key alone, since it takes dead keys too.
const keysInRange = `SELECT parent, name FROM tarn.keys WHERE line = $1 AND (parent, name) >= ($2, $3) AND (parent, name) < ($4, $5)`

// Narrow implements store.Store.
func (s *Store) Narrow(ctx context.Context, line store.LineID, r store.Range, n int, fromEnd bool) (store.Range, error) {
	order := `parent, name`
	if fromEnd {
		order = `parent DESC, name DESC`
	}
	beyond, err := collect(ctx, s, pgx.RowToStructByPos[store.Key], keysInRange+` ORDER BY `+order+` LIMIT 1 OFFSET $6`,
		line, r.Low.Parent, r.Low.Name, r.High.Parent, r.High.Name, n)
	if len(beyond) == 0 {
		return r, err
	}
	return r.Cut(beyond[0], fromEnd), err
}

// A body is searched as text: PostgreSQL's JSON operators fail on one that holds \u0000.
const selectQuery = `SELECT ` + rowColumns + ` FROM (` + keysInRange + `
		AND starts_with(name, $7) AND starts_with(concat_ws('.', nullif(replace(parent, chr(31), '.'), ''), name), $8) ORDER BY parent, name) k,
	LATERAL (SELECT * FROM (SELECT * FROM tarn.entries WHERE line = $1 AND parent = k.parent
		AND (name, seq) <= (k.name, $6) ORDER BY name DESC, seq DESC LIMIT 1) newest WHERE name = k.name) e
	WHERE e.body IS NOT NULL AND (coalesce(cardinality($9::text[]), 0) = 0 OR e.kind = ANY ($9))
		AND (NOT EXISTS (SELECT FROM unnest($10::text[]) piece WHERE strpos(e.body::text, piece) = 0) OR strpos(e.body::text, $11) > 0)`

// Select implements store.Store.
func (s *Store) Select(ctx context.Context, line store.LineID, at store.Seq, r store.Range, f store.Filter) ([]store.Row, error) {
	kinds := make([]string, len(f.Kinds))
	for i, kind := range f.Kinds {
		kinds[i] = string(kind)
	}
	return collectAt(ctx, s, notKept, line, at, scanRow, selectQuery,
		line, r.Low.Parent, r.Low.Name, r.High.Parent, r.High.Name, at, f.NamePrefix, f.PathPrefix, kinds, f.Holds, f.Excuse)
}
