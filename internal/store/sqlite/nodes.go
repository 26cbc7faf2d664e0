package sqlite

import (
	"context"
	"database/sql"
	"time"

	"github.com/tarncatalog/tarn/internal/store"
)

// Beat implements store.Store.
func (s *Store) Beat(ctx context.Context, id string, body []byte) error {
	_, err := s.writer.db.ExecContext(ctx, `INSERT OR REPLACE INTO nodes (id, body, beat_ms, oldest_format, newest_format) VALUES (?, ?, `+now+`, ?, ?)`,
		id, string(body), store.OldestFormat, store.NewestFormat)
	if err != nil {
		return err
	}
	return checkFormat(ctx, s.reader.db, store.Root)
}

// Nodes implements store.Store.
func (s *Store) Nodes(ctx context.Context) ([]store.Node, error) {
	return collect(ctx, s.reader, func(rows *sql.Rows) (n store.Node, err error) {
		err = rows.Scan(&n.ID, &n.Body, &n.Silence, &n.Oldest, &n.Newest)
		n.Silence *= time.Millisecond
		return n, err
	}, `SELECT id, body, max(0, `+now+` - beat_ms), oldest_format, newest_format FROM nodes ORDER BY id`)
}

// ForgetNode implements store.Store.
func (s *Store) ForgetNode(ctx context.Context, id string) error {
	_, err := s.writer.db.ExecContext(ctx, `DELETE FROM nodes WHERE id = ?`, id)
	return err
}
