package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/tarncatalog/tarn/internal/store"
)

const (
	rederiveKeys = `INSERT INTO tarn.keys (line, parent, name, seq, dead, kind, id)
		SELECT e.line, e.parent, e.name, e.seq, e.body IS NULL, e.kind, e.id
		FROM (SELECT DISTINCT * FROM unnest($2::text[], $3::text[])) k (parent, name), LATERAL (
			SELECT * FROM tarn.entries WHERE line = $1 AND parent = k.parent AND name = k.name ORDER BY seq DESC LIMIT 1) e`
	forgetKeys = `DELETE FROM tarn.keys WHERE ctid = ANY (ARRAY (
		SELECT (SELECT ctid FROM tarn.keys WHERE line = $1 AND parent = k.parent AND name = k.name)
		FROM unnest($2::text[], $3::text[]) k (parent, name)))`
	rederiveHead = `UPDATE tarn.lines SET head = newest.seq, commit_id = newest.id
		FROM (SELECT seq, id FROM tarn.commits WHERE line = $1 ORDER BY seq DESC LIMIT 1) newest
		WHERE lines.id = $1 AND head <= newest.seq`
)

// Rederive implements store.Store. As in a commit, the lock is a statement of its own.
func (s *Store) Rederive(ctx context.Context, line store.LineID, keys []store.Key) error {
	parents, names := make([]string, len(keys)), make([]string, len(keys))
	for i, key := range keys {
		parents[i], names[i] = key.Parent, key.Name
	}
	return s.repeatable(ctx, func(ctx context.Context) error {
		return s.transact(ctx, durable, func(b *pgx.Batch) {
			b.Queue(`SELECT FROM tarn.lines WHERE id = $1 AND `+storeUsable+` FOR UPDATE`, line)
			b.Queue(forgetKeys, line, parents, names)
			b.Queue(rederiveKeys, line, parents, names)
			b.Queue(`UPDATE tarn.lines SET commit_id = CASE head WHEN 0 THEN token ELSE commit_id END,
				format = (SELECT format FROM tarn.lines WHERE id = 1) WHERE id = $1`, line)
			b.Queue(rederiveHead, line)
		})
	})
}

// RestoreLine implements store.Store.
func (s *Store) RestoreLine(ctx context.Context, l store.Line) (bool, error) {
	made, err := s.change(ctx, durable, `INSERT INTO tarn.lines (`+lineColumns+`) OVERRIDING SYSTEM VALUE
		SELECT $1::bigint, $2, $3, $4, $5, $6, $7, $8, $9::text, coalesce(newest.seq, 0), coalesce(newest.id, $9), $10, $11, $12, format
		FROM tarn.lines LEFT JOIN (SELECT seq, id FROM tarn.commits WHERE line = $1 ORDER BY seq DESC LIMIT 1) newest ON true
		WHERE lines.id = 1 AND `+storeUsable+` ON CONFLICT DO NOTHING`,
		l.ID, l.Owner, l.Parent.Line, l.Parent.Seq, l.Parent.ID, l.Base.Line, l.Base.Seq, l.Base.ID, l.Token, l.Sealed, l.Protected, l.Horizon)
	return made > 0 && err == nil, err
}

// AddToIndex implements store.Store. A row that a commit adds meanwhile may come twice, which is harmless.
func (s *Store) AddToIndex(ctx context.Context, index store.Index, rows []store.IndexRow) error {
	owners, parents, names, values := indexArrays(rows)
	_, err := s.change(ctx, durable, insertIntoIndex(index, `SELECT DISTINCT * FROM `+indexRows)+`
		WHERE `+storeUsable+` AND NOT `+alreadyIndexed(index), owners, parents, names, values)
	return err
}
