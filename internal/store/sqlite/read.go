package sqlite

import (
	"context"
	"database/sql"
	"encoding/json"

	"github.com/tarncatalog/tarn/internal/store"
)

const rowColumns = `e.parent, e.name, e.seq, e.kind, e.id, e.creator, e.body`

// scanRowAfter scans the leading columns into lead, and then rowColumns.
func scanRowAfter(rows *sql.Rows, lead ...any) (store.Row, error) {
	var r store.Row
	err := rows.Scan(append(lead, &r.Parent, &r.Name, &r.Seq, &r.Kind, &r.ID, &r.Creator, &r.Body)...)
	r.Dead = r.Body == nil
	return r, err
}

func scanRow(rows *sql.Rows) (store.Row, error) { return scanRowAfter(rows) }

// Heads implements store.Store.
func (s *Store) Heads(ctx context.Context, lines []store.LineID) (map[store.LineID]store.Head, error) {
	found, err := s.Lines(ctx, lines)
	heads := make(map[store.LineID]store.Head, len(found))
	for id, line := range found {
		heads[id] = line.Head
	}
	return heads, err
}

// Log implements store.Store.
func (s *Store) Log(ctx context.Context, line store.LineID, after, upTo store.Seq, maxSize int64) (log []store.Step, err error) {
	_, err = collect(ctx, s.reader, func(rows *sql.Rows) (struct{}, error) {
		var first, id string
		row, err := scanRowAfter(rows, &first, &id)
		log = store.AppendStep(log, first, id, row)
		return struct{}{}, err
	}, `SELECT coalesce((SELECT id FROM commits WHERE line = ?1 AND seq = ?2), ''), c.id, `+rowColumns+`
		FROM commits c CROSS JOIN entries e INDEXED BY entries_by_commit ON e.line = c.line AND e.seq = c.seq
		WHERE c.line = ?1 AND c.seq > ?2 AND c.seq <= ?3 AND (SELECT sum(size) FROM commits WHERE line = ?1 AND seq > ?2 AND seq <= ?3) <= ?4
		ORDER BY c.seq, e.parent, e.name`, line, after, upTo, maxSize)
	return log, s.unlessPruned(ctx, err, belowFloor, line, after)
}

// Get implements store.Store.
func (s *Store) Get(ctx context.Context, line store.LineID, at store.Seq, key store.Key) (store.Row, error) {
	rows, err := s.collectAt(ctx, line, at, `SELECT `+rowColumns+` FROM entries e INDEXED BY entries_by_key
		WHERE line = ? AND parent = ? AND name = ? AND seq <= ? ORDER BY seq DESC LIMIT 1`, line, key.Parent, key.Name, at)
	if err != nil || len(rows) == 0 {
		return store.Row{Key: key, Dead: true}, err
	}
	return rows[0], nil
}

// GetMany implements store.Store.
func (s *Store) GetMany(ctx context.Context, line store.LineID, at store.Seq, keys []store.Key) (map[store.Key]store.Row, error) {
	wanted, err := json.Marshal(keys)
	if err != nil {
		return nil, err
	}
	rows, err := s.collectAt(ctx, line, at, `SELECT `+rowColumns+` FROM json_each(?1) k CROSS JOIN entries e ON e.rowid = (
		SELECT rowid FROM entries INDEXED BY entries_by_key
		WHERE line = ?2 AND parent = k.value->>'Parent' AND name = k.value->>'Name' AND seq <= ?3 ORDER BY seq DESC LIMIT 1)`, string(wanted), line, at)
	found := make(map[store.Key]store.Row, len(rows))
	for _, row := range rows {
		found[row.Key] = row
	}
	return found, err
}

// A page's candidates are the first names that are live now and untouched since
// the snapshot, and every name written since. Its cost therefore depends on the
// page and the snapshot's age, and not on the length of the history.
func listQuery(liveKeys, ofKind string) string {
	return `SELECT ` + rowColumns + ` FROM (
			SELECT name FROM (
				SELECT name FROM ` + liveKeys + `
				WHERE line = ?1 AND parent = ?3 AND dead = 0 AND name > ?4 AND seq <= ?2 AND ` + ofKind + `
				ORDER BY name LIMIT ?5)
			UNION
			SELECT name FROM entries INDEXED BY entries_by_commit WHERE line = ?1 AND seq > ?2 AND parent = ?3 AND name > ?4
		) k CROSS JOIN entries e INDEXED BY entries_by_key ON e.line = ?1 AND e.parent = ?3 AND e.name = k.name
		AND e.seq = (SELECT max(seq) FROM entries INDEXED BY entries_by_key WHERE line = ?1 AND parent = ?3 AND name = k.name AND seq <= ?2)
		WHERE e.body IS NOT NULL AND ` + ofKind + ` ORDER BY e.name LIMIT ?5`
}

var (
	listOneKind  = listQuery("keys INDEXED BY live_keys", "kind = ?6")
	listAllKinds = listQuery("keys", "?6 = ''")
)

// List implements store.Store.
func (s *Store) List(ctx context.Context, line store.LineID, at store.Seq, q store.Query) ([]store.Row, error) {
	query := listOneKind
	if q.Kind == "" {
		query = listAllKinds
	}
	return s.collectAt(ctx, line, at, query, line, at, q.Parent, q.After, q.Limit, q.Kind)
}

// Claimants implements store.Store.
func (s *Store) Claimants(ctx context.Context, dir string) ([]store.Claimant, error) {
	above, err := json.Marshal(store.DirsAbove(dir))
	if err != nil {
		return nil, err
	}
	// "0" follows "/", so the range holds exactly the strings that start with dir.
	end := dir[:len(dir)-1] + "0"
	return collect(ctx, s.reader, func(rows *sql.Rows) (c store.Claimant, err error) {
		err = rows.Scan(&c.Owner, &c.Key.Parent, &c.Key.Name)
		return c, err
	}, `SELECT owner, parent, name FROM claims WHERE dir >= ? AND dir < ?
		UNION
		SELECT owner, parent, name FROM claims WHERE dir IN (SELECT value FROM json_each(?))
		ORDER BY owner, parent, name`, dir, end, string(above))
}
