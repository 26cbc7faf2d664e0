package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/tarncatalog/tarn/internal/store"
)

// LinesOf implements store.Store.
func (s *Store) LinesOf(ctx context.Context, owner store.LineID) ([]store.Line, error) {
	return collect(ctx, s, scanLine, `SELECT `+lineColumns+` FROM tarn.lines WHERE owner = $1 AND `+lineUsable+` ORDER BY id`, owner)
}

// Writers implements store.Store.
func (s *Store) Writers(ctx context.Context, lines []store.LineID, key store.Key) (map[store.LineID]store.Seq, error) {
	found, err := s.points(ctx, `SELECT l.id, e.seq, '' FROM unnest($1::bigint[]) l (id), LATERAL (
		SELECT seq FROM tarn.entries WHERE line = l.id AND parent = $2 AND name = $3 ORDER BY seq DESC LIMIT 1) e`, lines, key.Parent, key.Name)
	newest := make(map[store.LineID]store.Seq, len(found))
	for _, p := range found {
		newest[p.Line] = p.Seq
	}
	return newest, err
}

// Versions implements store.Store.
func (s *Store) Versions(ctx context.Context, line store.LineID, key store.Key, after, upTo store.Seq, limit int) ([]store.Row, error) {
	return collect(ctx, s, scanRow, `SELECT `+rowColumns+` FROM tarn.entries e
		WHERE line = $1 AND parent = $2 AND name = $3 AND seq > $4 AND seq <= $5 ORDER BY seq DESC LIMIT $6`, line, key.Parent, key.Name, after, upTo, limit)
}

// ListClaims implements store.Store.
func (s *Store) ListClaims(ctx context.Context, owner store.LineID, after string, limit int) ([]string, error) {
	return collect(ctx, s, pgx.RowTo[string], `SELECT DISTINCT dir FROM tarn.claims WHERE dir > $1 AND owner = $2 ORDER BY dir LIMIT $3`, after, owner, limit)
}
