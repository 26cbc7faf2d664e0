package sqlite

import (
	"context"
	"database/sql"
	"encoding/json"

	"github.com/tarncatalog/tarn/internal/store"
)

const (
	belowFloor = `SELECT EXISTS (SELECT 1 FROM kept WHERE line = ?1 AND seq > ?2)`
	notKept    = belowFloor + ` AND ?2 > 0 AND NOT EXISTS (SELECT 1 FROM kept WHERE line = ?1 AND seq = ?2)`
)

func scanValue[T any](rows *sql.Rows) (value T, err error) {
	err = rows.Scan(&value)
	return value, err
}

// unlessPruned follows a read that ended in err. The query is belowFloor or notKept.
func (s *Store) unlessPruned(ctx context.Context, err error, query string, line store.LineID, at store.Seq) error {
	if err != nil {
		return err
	}
	pruned, err := collect(ctx, s.reader, scanValue[bool], query, line, at)
	if err == nil && pruned[0] {
		return &store.PrunedError{Line: line, Seq: at}
	}
	return err
}

// collectAt is collect for the rows of a line as of one commit.
func (s *Store) collectAt(ctx context.Context, line store.LineID, at store.Seq, query string, args ...any) ([]store.Row, error) {
	rows, err := collect(ctx, s.reader, scanRow, query, args...)
	if err := s.unlessPruned(ctx, err, notKept, line, at); err != nil {
		return nil, err
	}
	return rows, nil
}

// CheckKept implements store.Store.
func (s *Store) CheckKept(ctx context.Context, line store.LineID, at store.Seq) error {
	return s.unlessPruned(ctx, nil, notKept, line, at)
}

// Keep implements store.Store.
func (s *Store) Keep(ctx context.Context, line store.LineID, kept store.Kept, decidedOn []store.Point) (now store.Kept, err error) {
	wanted, err := json.Marshal(kept)
	if err != nil {
		return nil, err
	}
	err = s.transactUnder(ctx, "", func(tx *sql.Tx) error {
		for _, p := range decidedOn {
			var found bool
			if err := tx.QueryRowContext(ctx, commitExists, p.Line, p.Seq, p.ID).Scan(&found); !found {
				return err
			}
		}
		if _, err := tx.ExecContext(ctx, `INSERT INTO kept (line, seq) SELECT ?1, value FROM json_each(?2)
				WHERE value > (SELECT coalesce(max(seq), 0) FROM kept WHERE line = ?1);
			DELETE FROM kept WHERE line = ?1 AND seq < ?3 AND seq NOT IN (SELECT value FROM json_each(?2))`, line, string(wanted), kept.Floor()); err != nil {
			return err
		}
		var list []byte
		if err := tx.QueryRowContext(ctx, `SELECT json_group_array(seq ORDER BY seq) FROM kept WHERE line = ?`, line).Scan(&list); err != nil {
			return err
		}
		return json.Unmarshal(list, &now)
	})
	return now, err
}

// Stamps implements store.Store.
func (s *Store) Stamps(ctx context.Context, line store.LineID, after store.Stamp, limit int) ([]store.Stamp, error) {
	return collect(ctx, s.reader, func(rows *sql.Rows) (r store.Stamp, err error) {
		err = rows.Scan(&r.Parent, &r.Name, &r.Seq, &r.Dead)
		return r, err
	}, `SELECT parent, name, seq, body IS NULL FROM entries INDEXED BY entries_by_key
		WHERE line = ? AND (parent, name, seq) > (?, ?, ?) ORDER BY parent, name, seq LIMIT ?`, line, after.Parent, after.Name, after.Seq, limit)
}

// These take a line, and stamps as JSON.
const (
	stamped     = `(SELECT value->>'Parent' AS parent, value->>'Name' AS name, value->>'Seq' AS seq FROM json_each(?2)) d`
	stampedRows = stamped + ` CROSS JOIN entries e INDEXED BY entries_by_key ON e.line = ?1 AND e.parent = d.parent AND e.name = d.name AND e.seq = d.seq`
	shrinkSizes = `UPDATE commits SET size = commits.size - gone.size FROM (
			SELECT e.seq, sum(256 + octet_length(e.parent) + octet_length(e.name) + coalesce(octet_length(e.body), 0)) AS size FROM ` + stampedRows + ` GROUP BY e.seq
		) gone WHERE commits.line = ?1 AND commits.seq = gone.seq AND commits.seq IN (SELECT value->>'Seq' FROM json_each(?2))`
	deleteStamped = `DELETE FROM entries WHERE rowid IN (SELECT e.rowid FROM ` + stampedRows + `)`
	deleteKeys    = `DELETE FROM keys WHERE (line, parent, name, seq) IN (SELECT ?1, parent, name, seq FROM ` + stamped + `)`
	refillKeys    = `INSERT OR IGNORE INTO keys (line, parent, name, seq, dead, kind, id)
		SELECT e.line, e.parent, e.name, e.seq, e.body IS NULL, e.kind, e.id FROM (SELECT DISTINCT parent, name FROM ` + stamped + `) k
		CROSS JOIN entries e ON e.rowid = (SELECT rowid FROM entries INDEXED BY entries_by_key
			WHERE line = ?1 AND parent = k.parent AND name = k.name ORDER BY seq DESC LIMIT 1)`
)

// DeleteRows implements store.Store.
func (s *Store) DeleteRows(ctx context.Context, line store.LineID, floor store.Seq, rows []store.Stamp) (deleted int64, err error) {
	stamps, err := json.Marshal(rows)
	if err != nil {
		return 0, err
	}
	err = s.transactUnder(ctx, "", func(tx *sql.Tx) error {
		var marked bool
		if err := tx.QueryRowContext(ctx, belowFloor, line, floor-1).Scan(&marked); !marked {
			return err
		}
		for _, statement := range []string{shrinkSizes, deleteStamped, deleteKeys, refillKeys} {
			result, err := tx.ExecContext(ctx, statement, line, string(stamps))
			if err == nil && statement == deleteStamped {
				deleted, err = result.RowsAffected()
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return deleted, err
}

// Occupied implements store.Store.
func (s *Store) Occupied(ctx context.Context, lines []store.LineID) ([]store.LineID, error) {
	wanted, err := json.Marshal(lines)
	if err != nil {
		return nil, err
	}
	return collect(ctx, s.reader, scanValue[store.LineID], `SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM entries WHERE line = value)`, string(wanted))
}

// Merges implements store.Store.
func (s *Store) Merges(ctx context.Context, lines []store.LineID, after store.Merge, limit int) ([]store.Merge, error) {
	wanted, err := json.Marshal(lines)
	if err != nil {
		return nil, err
	}
	return collect(ctx, s.reader, func(rows *sql.Rows) (m store.Merge, err error) {
		err = rows.Scan(&m.Line, &m.Seq, &m.From.Line, &m.From.Seq, &m.From.ID)
		return m, err
	}, `SELECT line, seq, merged_line, merged_seq, merged_id FROM commits INDEXED BY merges
		WHERE line IN (SELECT value FROM json_each(?1) WHERE value >= ?2) AND seq > iif(line = ?2, ?3, 0) AND merged_line > 0
		ORDER BY line, seq LIMIT ?4`, string(wanted), after.Line, after.Seq, limit)
}

// Copies implements store.Store.
func (s *Store) Copies(ctx context.Context, owner store.LineID) ([]store.Line, error) {
	return collect(ctx, s.reader, scanLine, `SELECT `+lineColumns+` FROM lines c
		WHERE owner = 0 AND base_line > 0 AND (SELECT owner FROM lines WHERE id = c.base_line) = ? ORDER BY id`, owner)
}

// unheld holds if no line of its owner has a row at the key of t, a row of an index.
const unheld = `NOT EXISTS (SELECT 1 FROM keys k INDEXED BY keys_by_name CROSS JOIN lines l ON l.id = k.line
	WHERE k.name = t.name AND k.parent = t.parent AND l.owner = t.owner)`

var unheldPage = map[store.Index]string{
	store.Claims: `SELECT owner, parent, name, dir, owner = ?1 AND ` + unheld + ` FROM claims t
		WHERE (dir, owner, parent, name) > (?2, ?3, ?4, ?5) ORDER BY dir, owner, parent, name LIMIT ?6`,
	store.Terms: `SELECT owner, parent, name, term, ` + unheld + ` FROM terms t
		WHERE owner = ?1 AND (term, parent, name) > (?2, ?4, ?5) ORDER BY term, parent, name LIMIT ?6`,
}

// Unheld implements store.Store.
func (s *Store) Unheld(ctx context.Context, index store.Index, owner store.LineID, after store.IndexRow, limit int) ([]store.IndexRow, *store.IndexRow, error) {
	page, err := collect(ctx, s.reader, func(rows *sql.Rows) (p store.IndexProbe, err error) {
		err = rows.Scan(&p.Owner, &p.Parent, &p.Name, &p.Value, &p.Unheld)
		return p, err
	}, unheldPage[index], owner, after.Value, after.Owner, after.Parent, after.Name, limit)
	rows, next := store.SortProbes(page, limit)
	return rows, next, err
}

// DeleteUnheld implements store.Store.
func (s *Store) DeleteUnheld(ctx context.Context, index store.Index, owner store.LineID, rows []store.IndexRow) (deleted int64, err error) {
	wanted, err := json.Marshal(rows)
	if err != nil {
		return 0, err
	}
	err = s.transactUnder(ctx, "", func(tx *sql.Tx) error {
		result, err := tx.ExecContext(ctx, `DELETE FROM `+string(index)+` AS t WHERE (owner, parent, name, `+indexValue[index]+`) IN (
			SELECT ?, value->>'Parent', value->>'Name', value->>'Value' FROM json_each(?)) AND `+unheld, owner, string(wanted))
		if err == nil {
			deleted, err = result.RowsAffected()
		}
		return err
	})
	return deleted, err
}
