package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tarncatalog/tarn/internal/store"
)

const (
	belowFloor = `SELECT EXISTS (SELECT FROM tarn.kept WHERE line = $1 AND seq > $2)`
	notKept    = belowFloor + ` AND $2 > 0 AND NOT EXISTS (SELECT FROM tarn.kept WHERE line = $1 AND seq = $2)`
	lockLine   = `SELECT FROM tarn.lines WHERE id = $1 AND `
)

// collectAt is collect for a query of a line as of one commit. The guard, which is
// belowFloor or notKept, follows it in the same round trip.
func collectAt[T any](ctx context.Context, s *Store, guard string, line store.LineID, at store.Seq, scan pgx.RowToFunc[T], query string, args ...any) (all []T, err error) {
	var pruned bool
	err = s.repeatable(ctx, func(ctx context.Context) error {
		conn, err := s.acquire(ctx, s.reads, s.writes)
		if err != nil {
			return err
		}
		defer conn.Release()
		var b pgx.Batch
		b.Queue(query, args...).Query(func(rows pgx.Rows) (err error) {
			all, err = pgx.CollectRows(rows, scan)
			return err
		})
		b.Queue(guard, line, at).QueryRow(func(row pgx.Row) error { return row.Scan(&pruned) })
		return conn.SendBatch(ctx, &b).Close()
	})
	if err != nil {
		return nil, err
	} else if pruned {
		return all, &store.PrunedError{Line: line, Seq: at}
	}
	return all, nil
}

// CheckKept implements store.Store.
func (s *Store) CheckKept(ctx context.Context, line store.LineID, at store.Seq) error {
	if at == 0 {
		return nil
	}
	pruned, err := collect(ctx, s, pgx.RowTo[bool], notKept, line, at)
	if err == nil && pruned[0] {
		return &store.PrunedError{Line: line, Seq: at}
	}
	return err
}

// allStored holds if each of the commits in three arrays is in the store.
const allStored = `NOT EXISTS (SELECT FROM unnest($2::bigint[], $3::bigint[], $4::text[]) p (line, seq, id)
	WHERE p.id IS DISTINCT FROM (SELECT id FROM tarn.commits WHERE line = p.line AND seq = p.seq))`

// Keep implements store.Store.
func (s *Store) Keep(ctx context.Context, line store.LineID, kept store.Kept, decidedOn []store.Point) (now store.Kept, err error) {
	var lines, seqs []int64
	var ids []string
	for _, p := range decidedOn {
		lines, seqs, ids = append(lines, int64(p.Line)), append(seqs, int64(p.Seq)), append(ids, p.ID)
	}
	err = s.repeatable(ctx, func(ctx context.Context) error {
		return s.transact(ctx, durable, func(b *pgx.Batch) {
			b.Queue(lockLine+lineUsable+` FOR UPDATE`, line)
			b.Queue(`INSERT INTO tarn.kept (line, seq) SELECT $1, wanted FROM unnest($5::bigint[]) wanted
				WHERE wanted > (SELECT coalesce(max(seq), 0) FROM tarn.kept WHERE line = $1) AND `+allStored, line, lines, seqs, ids, []store.Seq(kept))
			b.Queue(`DELETE FROM tarn.kept WHERE line = $1 AND seq < $6 AND seq NOT IN (SELECT unnest($5::bigint[])) AND `+allStored,
				line, lines, seqs, ids, []store.Seq(kept), kept.Floor())
			b.Queue(`SELECT seq FROM tarn.kept WHERE line = $1 AND `+allStored+` ORDER BY seq`, line, lines, seqs, ids).Query(func(rows pgx.Rows) (err error) {
				now, err = pgx.CollectRows(rows, pgx.RowTo[store.Seq])
				return err
			})
		})
	})
	return now, err
}

// Stamps implements store.Store.
func (s *Store) Stamps(ctx context.Context, line store.LineID, after store.Stamp, limit int) ([]store.Stamp, error) {
	return collect(ctx, s, func(row pgx.CollectableRow) (r store.Stamp, err error) {
		err = row.Scan(&r.Parent, &r.Name, &r.Seq, &r.Dead)
		return r, err
	}, `SELECT parent, name, seq, body IS NULL FROM tarn.entries
		WHERE line = $1 AND (parent, name, seq) > ($2, $3, $4) ORDER BY parent, name, seq LIMIT $5`, line, after.Parent, after.Name, after.Seq, limit)
}

// These take a line, and stamps in three arrays. Each finds its rows one by one, whatever the statistics say.
const (
	stamped       = `unnest($2::text[], $3::text[], $4::bigint[]) d (parent, name, seq)`
	deleteStamped = `WITH gone AS (
			DELETE FROM tarn.entries WHERE ctid = ANY (ARRAY (SELECT (SELECT ctid FROM tarn.entries
				WHERE line = $1 AND parent = d.parent AND name = d.name AND seq = d.seq) FROM ` + stamped + `))
			AND EXISTS (SELECT FROM tarn.kept WHERE line = $1 AND seq >= $5)
			RETURNING seq, 256 + octet_length(parent) + octet_length(name) + coalesce(octet_length(body::text), 0) AS size
		), sums AS (
			SELECT jsonb_object_agg(seq, size) AS by_seq FROM (SELECT seq, sum(size) AS size FROM gone GROUP BY seq) per_commit
		), shrunk AS (
			UPDATE tarn.commits SET size = size - ((SELECT by_seq FROM sums)->>seq::text)::bigint
			WHERE ctid = ANY (ARRAY (SELECT (SELECT ctid FROM tarn.commits WHERE line = $1 AND seq = gone.seq) FROM gone))
		) SELECT FROM gone`
	deleteKeys = `DELETE FROM tarn.keys WHERE ctid = ANY (ARRAY (SELECT (SELECT ctid FROM tarn.keys
		WHERE line = $1 AND parent = d.parent AND name = d.name AND seq = d.seq) FROM ` + stamped + `))`
	// Commits never touch old rows, so two pruners need only keep out of each other's way.
	lockPruning = `SELECT pg_advisory_xact_lock(1952543344, ($1::bigint & 1023)::integer)`
)

// DeleteRows implements store.Store. Only the derived rows need the line's lock, so it takes that last.
func (s *Store) DeleteRows(ctx context.Context, line store.LineID, floor store.Seq, rows []store.Stamp) (deleted int64, err error) {
	parents, names, seqs := make([]string, len(rows)), make([]string, len(rows)), make([]int64, len(rows))
	for i, r := range rows {
		parents[i], names[i], seqs[i] = r.Parent, r.Name, int64(r.Seq)
	}
	err = s.repeatable(ctx, func(ctx context.Context) error {
		return s.transact(ctx, volatile, func(b *pgx.Batch) {
			b.Queue(lockPruning, line)
			b.Queue(deleteStamped, line, parents, names, seqs, floor).Exec(count(&deleted))
			b.Queue(lockLine+lineUsable+` FOR UPDATE`, line)
			b.Queue(deleteKeys, line, parents, names, seqs)
			b.Queue(rederiveKeys+` ON CONFLICT DO NOTHING`, line, parents, names)
		})
	})
	return deleted, err
}

func count(rows *int64) func(pgconn.CommandTag) error {
	return func(tag pgconn.CommandTag) error {
		*rows = tag.RowsAffected()
		return nil
	}
}

// Occupied implements store.Store.
func (s *Store) Occupied(ctx context.Context, lines []store.LineID) ([]store.LineID, error) {
	return collect(ctx, s, pgx.RowTo[store.LineID], `SELECT l.id FROM unnest($1::bigint[]) l (id),
		LATERAL (SELECT FROM tarn.entries WHERE line = l.id ORDER BY parent LIMIT 1) e`, lines)
}

// Merges implements store.Store.
func (s *Store) Merges(ctx context.Context, lines []store.LineID, after store.Merge, limit int) ([]store.Merge, error) {
	return collect(ctx, s, func(row pgx.CollectableRow) (m store.Merge, err error) {
		err = row.Scan(&m.Line, &m.Seq, &m.From.Line, &m.From.Seq, &m.From.ID)
		return m, err
	}, `SELECT m.* FROM unnest($1::bigint[]) l (id), LATERAL (SELECT line, seq, merged_line, merged_seq, merged_id FROM tarn.commits
			WHERE line = l.id AND seq > CASE l.id WHEN $2 THEN $3::bigint ELSE 0 END AND merged_line > 0 ORDER BY seq LIMIT $4) m
		WHERE l.id >= $2 ORDER BY line, seq LIMIT $4`, lines, after.Line, after.Seq, limit)
}

// Copies implements store.Store.
func (s *Store) Copies(ctx context.Context, owner store.LineID) ([]store.Line, error) {
	return collect(ctx, s, scanLine, `SELECT `+lineColumns+` FROM tarn.lines c
		WHERE owner = 0 AND base_line > 0 AND (SELECT owner FROM tarn.lines WHERE id = c.base_line) = $1 ORDER BY id`, owner)
}
