package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/tarncatalog/tarn/internal/store"
)

// Beat implements store.Store.
func (s *Store) Beat(ctx context.Context, id string, body []byte) error {
	_, err := s.change(ctx, volatile, `INSERT INTO tarn.nodes (id, body, beat, oldest_format, newest_format) VALUES ($1, $2::text::json, now(), $3, $4)
		ON CONFLICT (id) DO UPDATE SET body = excluded.body, beat = excluded.beat, oldest_format = $3, newest_format = $4`,
		id, string(body), store.OldestFormat, store.NewestFormat)
	if err == nil {
		_, err = s.Heads(ctx, []store.LineID{store.Root})
	}
	return err
}

// Nodes implements store.Store.
func (s *Store) Nodes(ctx context.Context) ([]store.Node, error) {
	return collect(ctx, s, pgx.RowToStructByPos[store.Node],
		`SELECT id, body::text, greatest(clock_timestamp() - beat, interval '0'), oldest_format, newest_format FROM tarn.nodes ORDER BY id`)
}

// ForgetNode implements store.Store.
func (s *Store) ForgetNode(ctx context.Context, id string) error {
	_, err := s.change(ctx, volatile, `DELETE FROM tarn.nodes WHERE id = $1`, id)
	return err
}
