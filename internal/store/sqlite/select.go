package sqlite

import (
	"context"
	"database/sql"

	"github.com/go-json-experiment/json"

	"github.com/tarncatalog/tarn/internal/store"
)

const keysInRange = `keys k WHERE k.line = ?1 AND (k.parent, k.name) >= (?2, ?3) AND (k.parent, k.name) < (?4, ?5)`

// Narrow implements store.Store.
func (s *Store) Narrow(ctx context.Context, line store.LineID, r store.Range, n int, fromEnd bool) (store.Range, error) {
	order := `parent, name`
	if fromEnd {
		order = `parent DESC, name DESC`
	}
	beyond, err := collect(ctx, s.reader, func(rows *sql.Rows) (key store.Key, err error) {
		err = rows.Scan(&key.Parent, &key.Name)
		return key, err
	}, `SELECT parent, name FROM `+keysInRange+` ORDER BY `+order+` LIMIT 1 OFFSET ?6`, line, r.Low.Parent, r.Low.Name, r.High.Parent, r.High.Name, n)
	if len(beyond) == 0 {
		return r, err
	}
	return r.Cut(beyond[0], fromEnd), err
}

// Select implements store.Store.
func (s *Store) Select(ctx context.Context, line store.LineID, at store.Seq, r store.Range, f store.Filter) ([]store.Row, error) {
	lists, err := json.Marshal([]any{f.Kinds, f.Holds})
	if err != nil {
		return nil, err
	}
	return s.collectAt(ctx, line, at, `SELECT `+rowColumns+` FROM (
			SELECT (SELECT rowid FROM entries INDEXED BY entries_by_key
				WHERE line = ?1 AND parent = k.parent AND name = k.name AND seq <= ?6 ORDER BY seq DESC LIMIT 1) newest
			FROM `+keysInRange+` AND instr(k.name, ?7) = 1 AND instr(iif(k.parent = '', '', replace(k.parent, char(31), '.') || '.') || k.name, ?8) = 1
		) CROSS JOIN entries e ON e.rowid = newest
		WHERE e.body IS NOT NULL AND (json_array_length(?9, '$[0]') = 0 OR e.kind IN (SELECT value FROM json_each(?9, '$[0]')))
			AND (NOT EXISTS (SELECT 1 FROM json_each(?9, '$[1]') WHERE instr(e.body, value) = 0) OR instr(e.body, ?10) > 0)`,
		line, r.Low.Parent, r.Low.Name, r.High.Parent, r.High.Name, at, f.NamePrefix, f.PathPrefix, string(lists), f.Excuse)
}
