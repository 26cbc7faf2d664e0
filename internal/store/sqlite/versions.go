package sqlite

import (
	"context"
	"database/sql"
	"encoding/json"

	"github.com/tarncatalog/tarn/internal/store"
)

// LinesOf implements store.Store.
func (s *Store) LinesOf(ctx context.Context, owner store.LineID) ([]store.Line, error) {
	if err := checkFormat(ctx, s.reader.db, store.Root); err != nil {
		return nil, err
	}
	return collect(ctx, s.reader, scanLine, `SELECT `+lineColumns+` FROM lines WHERE owner = ? ORDER BY id`, owner)
}

// Writers implements store.Store.
func (s *Store) Writers(ctx context.Context, lines []store.LineID, key store.Key) (map[store.LineID]store.Seq, error) {
	wanted, err := json.Marshal(lines)
	if err != nil {
		return nil, err
	}
	newest := map[store.LineID]store.Seq{}
	_, err = collect(ctx, s.reader, func(rows *sql.Rows) (none struct{}, err error) {
		var p store.Point
		err = rows.Scan(&p.Line, &p.Seq)
		newest[p.Line] = p.Seq
		return none, err
	}, `SELECT * FROM (SELECT l.value, (SELECT max(seq) FROM entries INDEXED BY entries_by_key WHERE line = l.value AND parent = ?2 AND name = ?3) AS seq
		FROM json_each(?1) l) WHERE seq > 0`, string(wanted), key.Parent, key.Name)
	return newest, err
}

// Versions implements store.Store.
func (s *Store) Versions(ctx context.Context, line store.LineID, key store.Key, after, upTo store.Seq, limit int) ([]store.Row, error) {
	return collect(ctx, s.reader, scanRow, `SELECT `+rowColumns+` FROM entries e INDEXED BY entries_by_key
		WHERE line = ? AND parent = ? AND name = ? AND seq > ? AND seq <= ? ORDER BY seq DESC LIMIT ?`, line, key.Parent, key.Name, after, upTo, limit)
}

// ListClaims implements store.Store.
func (s *Store) ListClaims(ctx context.Context, owner store.LineID, after string, limit int) ([]string, error) {
	return collect(ctx, s.reader, func(rows *sql.Rows) (dir string, err error) {
		err = rows.Scan(&dir)
		return dir, err
	}, `SELECT DISTINCT dir FROM claims WHERE dir > ? AND owner = ? ORDER BY dir LIMIT ?`, after, owner, limit)
}
