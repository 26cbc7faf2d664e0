package sqlite

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"github.com/tarncatalog/tarn/internal/store"
)

// CreateLine implements store.Store.
func (s *Store) CreateLine(ctx context.Context, o store.Origin, protected bool) (id store.LineID, err error) {
	err = s.writer.transact(ctx, func(tx *sql.Tx) error {
		if err := checkFormat(ctx, tx, store.Root); err != nil {
			return err
		}
		return tx.QueryRowContext(ctx, `INSERT INTO lines (owner, parent_line, parent_seq, parent_id, base_line, base_seq, base_id, token, commit_id, protected, format)
			SELECT ?, ?, ?, ?, ?, ?, ?, ?8, ?8, ?9, format FROM lines WHERE id = 1 RETURNING id`,
			o.Owner, o.Parent.Line, o.Parent.Seq, o.Parent.ID, o.Base.Line, o.Base.Seq, o.Base.ID, o.Token, protected).Scan(&id)
	})
	return id, err
}

const lineColumns = `id, owner, parent_line, parent_seq, parent_id, base_line, base_seq, base_id, token, head, commit_id, sealed, protected, horizon, format`

func scanLine(rows *sql.Rows) (l store.Line, err error) {
	err = rows.Scan(&l.ID, &l.Owner, &l.Parent.Line, &l.Parent.Seq, &l.Parent.ID, &l.Base.Line, &l.Base.Seq, &l.Base.ID,
		&l.Token, &l.Head.Seq, &l.Head.ID, &l.Sealed, &l.Protected, &l.Horizon, &l.Format)
	return l, err
}

// Lines implements store.Store.
func (s *Store) Lines(ctx context.Context, ids []store.LineID) (map[store.LineID]store.Line, error) {
	wanted, err := json.Marshal(ids)
	if err != nil {
		return nil, err
	}
	lines := make(map[store.LineID]store.Line, len(ids))
	_, err = collect(ctx, s.reader, func(rows *sql.Rows) (none struct{}, err error) {
		l, err := scanLine(rows)
		lines[l.ID] = l
		return none, err
	}, `SELECT `+lineColumns+` FROM lines WHERE id IN (SELECT value FROM json_each(?))`, string(wanted))
	for id, l := range lines {
		if err == nil && !l.Format.Supported() {
			return nil, checkFormat(ctx, s.reader.db, id)
		}
	}
	return lines, err
}

func scanPoint(rows *sql.Rows) (p store.Point, err error) {
	err = rows.Scan(&p.Line, &p.Seq, &p.ID)
	return p, err
}

func firstPoint(points []store.Point, err error) (store.Point, error) {
	if len(points) == 0 {
		return store.Point{}, err
	}
	return points[0], err
}

// Horizon implements store.Store. It holds even if its commit has been lost.
func (s *Store) Horizon(ctx context.Context, owner store.LineID) (store.Point, error) {
	return firstPoint(collect(ctx, s.reader, scanPoint, `SELECT l.id, l.horizon, coalesce(c.id, '')
		FROM lines l LEFT JOIN commits c ON c.line = l.id AND c.seq = l.horizon
		WHERE l.owner = ? AND l.horizon > 0 ORDER BY l.id DESC LIMIT 1`, owner))
}

// FindCommits implements store.Store.
func (s *Store) FindCommits(ctx context.Context, owner store.LineID, prefix string) ([]store.Point, error) {
	return collect(ctx, s.reader, scanPoint, `SELECT c.line, c.seq, c.id
		FROM commits c INDEXED BY commits_by_id CROSS JOIN lines l ON l.id = c.line
		WHERE c.id >= ?1 AND c.id < ?1 || 'g' AND l.owner = ?2 ORDER BY c.id LIMIT 2`, prefix, owner)
}

const headerColumns = `c.id, c.author, c.time_us, c.message, c.merged_line, c.merged_seq, c.merged_id, c.details`

// header receives headerColumns.
type header struct {
	store.Header
	micros int64
}

func (h *header) fields() []any {
	return []any{&h.ID, &h.Author, &h.micros, &h.Message, &h.Merged.Line, &h.Merged.Seq, &h.Merged.ID, &h.Details}
}

func (h *header) commit(seq store.Seq) store.Commit {
	h.Time = time.UnixMicro(h.micros).UTC()
	return store.Commit{Header: h.Header, Seq: seq}
}

// Headers implements store.Store.
func (s *Store) Headers(ctx context.Context, line store.LineID, from store.Seq, limit int) ([]store.Commit, error) {
	return collect(ctx, s.reader, func(rows *sql.Rows) (store.Commit, error) {
		var h header
		var seq store.Seq
		err := rows.Scan(append(h.fields(), &seq)...)
		return h.commit(seq), err
	}, `SELECT `+headerColumns+`, c.seq FROM commits c WHERE line = ? AND seq <= ? ORDER BY seq DESC LIMIT ?`, line, from, limit)
}

// CommitAsOf implements store.Store.
func (s *Store) CommitAsOf(ctx context.Context, line store.LineID, from store.Seq, t time.Time) (store.Point, error) {
	return firstPoint(collect(ctx, s.reader, scanPoint,
		`SELECT line, seq, id FROM commits WHERE line = ? AND seq <= ? AND time_us <= ? ORDER BY seq DESC LIMIT 1`, line, from, t.UnixMicro()))
}

// Merged implements store.Store. In SQLite, a bare column comes from the row that has the maximum.
func (s *Store) Merged(ctx context.Context, line store.LineID, after, upTo store.Seq) ([]store.Point, error) {
	return collect(ctx, s.reader, scanPoint, `SELECT merged_line, max(merged_seq), merged_id FROM commits INDEXED BY merges
		WHERE line = ? AND seq > ? AND seq <= ? AND merged_line > 0 GROUP BY merged_line ORDER BY merged_line`, line, after, upTo)
}

// Written implements store.Store.
func (s *Store) Written(ctx context.Context, line store.LineID, after, upTo store.Seq) ([]store.Key, error) {
	keys, err := collect(ctx, s.reader, func(rows *sql.Rows) (k store.Key, err error) {
		err = rows.Scan(&k.Parent, &k.Name)
		return k, err
	}, `SELECT DISTINCT parent, name FROM entries INDEXED BY entries_by_commit WHERE line = ? AND seq > ? AND seq <= ?`, line, after, upTo)
	for _, end := range []store.Seq{after, upTo} {
		if err = s.unlessPruned(ctx, err, notKept, line, end); err != nil {
			return nil, err
		}
	}
	return keys, nil
}
