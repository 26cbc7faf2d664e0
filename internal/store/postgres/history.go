package postgres

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tarncatalog/tarn/internal/store"
)

// CreateLine implements store.Store. A repeat leaves a spare line, to which nothing refers.
// A statement takes its snapshot once it holds its table, so one that waited for Finalize sees the new format.
func (s *Store) CreateLine(ctx context.Context, o store.Origin, protected bool) (id store.LineID, err error) {
	err = s.repeatable(ctx, func(ctx context.Context) error {
		return s.transact(ctx, durable, func(b *pgx.Batch) {
			b.Queue(`INSERT INTO tarn.lines (owner, parent_line, parent_seq, parent_id, base_line, base_seq, base_id, token, commit_id, protected, format)
				SELECT $1, $2, $3, $4, $5, $6, $7, $8, $8, $9, format FROM tarn.lines WHERE id = 1 AND `+lineUsable+` RETURNING id`,
				o.Owner, o.Parent.Line, o.Parent.Seq, o.Parent.ID, o.Base.Line, o.Base.Seq, o.Base.ID, o.Token, protected,
			).QueryRow(func(row pgx.Row) error { return row.Scan(&id) })
		})
	})
	return id, err
}

const lineColumns = `id, owner, parent_line, parent_seq, parent_id, base_line, base_seq, base_id, token, head, commit_id, sealed, protected, horizon, format`

func scanLine(row pgx.CollectableRow) (l store.Line, err error) {
	err = row.Scan(&l.ID, &l.Owner, &l.Parent.Line, &l.Parent.Seq, &l.Parent.ID, &l.Base.Line, &l.Base.Seq, &l.Base.ID,
		&l.Token, &l.Head.Seq, &l.Head.ID, &l.Sealed, &l.Protected, &l.Horizon, &l.Format)
	return l, err
}

// Lines implements store.Store.
func (s *Store) Lines(ctx context.Context, ids []store.LineID) (map[store.LineID]store.Line, error) {
	rows, err := collect(ctx, s, scanLine, `SELECT `+lineColumns+` FROM tarn.lines WHERE id = ANY ($1) AND `+lineUsable, ids)
	lines := make(map[store.LineID]store.Line, len(rows))
	for _, l := range rows {
		lines[l.ID] = l
	}
	return lines, err
}

func (s *Store) points(ctx context.Context, query string, args ...any) ([]store.Point, error) {
	return collect(ctx, s, pgx.RowToStructByPos[store.Point], query, args...)
}

func firstPoint(points []store.Point, err error) (store.Point, error) {
	if len(points) == 0 {
		return store.Point{}, err
	}
	return points[0], err
}

// Horizon implements store.Store. Ordering by owner too rules out a walk over all lines by id.
func (s *Store) Horizon(ctx context.Context, owner store.LineID) (store.Point, error) {
	return firstPoint(s.points(ctx, `SELECT l.id, l.horizon, coalesce((SELECT id FROM tarn.commits WHERE line = l.id AND seq = l.horizon), '')
		FROM (SELECT * FROM tarn.lines WHERE owner <= $1 AND horizon > 0 ORDER BY owner DESC, id DESC LIMIT 1) l WHERE owner = $1`, owner))
}

// FindCommits implements store.Store.
func (s *Store) FindCommits(ctx context.Context, owner store.LineID, prefix string) ([]store.Point, error) {
	return s.points(ctx, `SELECT line, seq, id FROM tarn.commits c
		WHERE id >= $1 AND id < $2 AND (SELECT owner FROM tarn.lines WHERE id = c.line) = $3 ORDER BY id LIMIT 2`, prefix, prefix+"g", owner)
}

// Headers implements store.Store.
func (s *Store) Headers(ctx context.Context, line store.LineID, from store.Seq, limit int) ([]store.Commit, error) {
	return collect(ctx, s, func(row pgx.CollectableRow) (c store.Commit, err error) {
		err = row.Scan(&c.Seq, &c.ID, &c.Author, &c.Time, &c.Message, &c.Merged.Line, &c.Merged.Seq, &c.Merged.ID, &c.Details)
		c.Time = c.Time.UTC()
		return c, err
	}, `SELECT seq, id, author, time, message, merged_line, merged_seq, merged_id, details::text
		FROM tarn.commits WHERE line = $1 AND seq <= $2 ORDER BY seq DESC LIMIT $3`, line, from, limit)
}

// CommitAsOf implements store.Store.
func (s *Store) CommitAsOf(ctx context.Context, line store.LineID, from store.Seq, t time.Time) (store.Point, error) {
	return firstPoint(s.points(ctx,
		`SELECT line, seq, id FROM tarn.commits WHERE line = $1 AND seq <= $2 AND time <= $3 ORDER BY seq DESC LIMIT 1`, line, from, micros(t)))
}

// Merged implements store.Store.
func (s *Store) Merged(ctx context.Context, line store.LineID, after, upTo store.Seq) ([]store.Point, error) {
	return s.points(ctx, `SELECT DISTINCT ON (merged_line) merged_line, merged_seq, merged_id FROM tarn.commits
		WHERE line = $1 AND seq > $2 AND seq <= $3 AND merged_line > 0 ORDER BY merged_line, merged_seq DESC`, line, after, upTo)
}

// rowsPerPage is about how many rows each of Written's queries reads. A page ends with a whole commit.
const rowsPerPage = 20_000

// Materialising keeps the planner from walking the whole line in order of key.
const writtenPage = `WITH page AS MATERIALIZED (SELECT coalesce((
		SELECT seq FROM tarn.entries WHERE line = $1 AND seq > $2 AND seq <= $3 AND seq > 0 ORDER BY seq OFFSET $4 LIMIT 1), $3) last
	), written AS MATERIALIZED (
		SELECT parent, name FROM tarn.entries WHERE line = $1 AND seq > $2 AND seq <= (SELECT last FROM page) AND seq > 0 ORDER BY seq
	) SELECT DISTINCT (SELECT last FROM page), parent, name FROM written`

// Written implements store.Store.
func (s *Store) Written(ctx context.Context, line store.LineID, after, upTo store.Seq) ([]store.Key, error) {
	written, start := map[store.Key]bool{}, after
	for after < upTo {
		last := upTo
		keys, err := collectAt(ctx, s, notKept, line, upTo, func(row pgx.CollectableRow) (k store.Key, err error) {
			err = row.Scan(&last, &k.Parent, &k.Name)
			return k, err
		}, writtenPage, line, after, upTo, rowsPerPage)
		if err != nil {
			return nil, err
		}
		for _, key := range keys {
			written[key] = true
		}
		after = last
	}
	if err := s.CheckKept(ctx, line, start); err != nil {
		return nil, err
	}
	return slices.Collect(maps.Keys(written)), nil
}
