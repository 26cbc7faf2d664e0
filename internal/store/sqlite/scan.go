package sqlite

import (
	"context"
	"database/sql"
	"iter"
	"time"

	"github.com/tarncatalog/tarn/internal/store"
)

// indexValue names the column that holds each index's values. The table has the index's name.
var indexValue = map[store.Index]string{store.Claims: "dir", store.Terms: "term"}

// Scan implements store.Store. A reader of the write-ahead log holds up no writer, but the log grows until it is done.
func (s *Store) Scan(ctx context.Context, read func(store.Scan) error) error {
	tx, err := s.reader.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	// The moment is that of the first read.
	if err := checkFormat(ctx, tx, store.Root); err != nil {
		return err
	}
	return read(scan{ctx, tx})
}

type scan struct {
	ctx context.Context
	tx  *sql.Tx
}

func stream[T any](s scan, read func(*sql.Rows) (T, error), query string, args ...any) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		rows, err := s.tx.QueryContext(s.ctx, query, args...)
		if err != nil {
			yield(none, err)
			return
		}
		defer func() { _ = rows.Close() }()
		for rows.Next() {
			if one, err := read(rows); !yield(one, err) || err != nil {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(none, err)
		}
	}
}

func (s scan) Formats() iter.Seq2[store.FormatStep, error] {
	return stream(s, scanFormat, selectFormats)
}

func (s scan) Lines() iter.Seq2[store.Line, error] {
	return stream(s, scanLine, `SELECT `+lineColumns+` FROM lines ORDER BY id`)
}

func (s scan) Commits() iter.Seq2[store.LineCommit, error] {
	return stream(s, func(rows *sql.Rows) (c store.LineCommit, err error) {
		var h header
		err = rows.Scan(append(h.fields(), &c.Line, &c.Seq, &c.Size)...)
		c.Commit = h.commit(c.Seq)
		return c, err
	}, `SELECT `+headerColumns+`, c.line, c.seq, c.size FROM commits c ORDER BY line, seq`)
}

func (s scan) Entries(line store.LineID, order store.Order) iter.Seq2[store.LineRow, error] {
	query, args := `SELECT e.line, `+rowColumns+` FROM entries e`, []any{}
	if line != store.AllLines {
		query, args = query+` WHERE line = ?`, []any{line}
	}
	if order == store.ByKey {
		query += ` ORDER BY line, parent, name, seq`
	} else {
		query += ` ORDER BY line, seq, parent, name`
	}
	return stream(s, func(rows *sql.Rows) (r store.LineRow, err error) {
		r.Row, err = scanRowAfter(rows, &r.Line)
		return r, err
	}, query, args...)
}

func (s scan) Keys() iter.Seq2[store.LineRow, error] {
	return stream(s, func(rows *sql.Rows) (r store.LineRow, err error) {
		err = rows.Scan(&r.Line, &r.Parent, &r.Name, &r.Seq, &r.Dead, &r.Kind, &r.ID)
		return r, err
	}, `SELECT line, parent, name, seq, dead <> 0, kind, id FROM keys ORDER BY line, parent, name`)
}

func (s scan) Kept() iter.Seq2[store.KeptCommit, error] {
	return stream(s, func(rows *sql.Rows) (k store.KeptCommit, err error) {
		err = rows.Scan(&k.Line, &k.Seq)
		return k, err
	}, `SELECT line, seq FROM kept ORDER BY line, seq`)
}

func (s scan) Index(index store.Index) iter.Seq2[store.IndexRow, error] {
	return stream(s, func(rows *sql.Rows) (r store.IndexRow, err error) {
		err = rows.Scan(&r.Owner, &r.Parent, &r.Name, &r.Value)
		return r, err
	}, `SELECT owner, parent, name, `+indexValue[index]+` FROM `+string(index))
}

func (s scan) Receipts() iter.Seq2[store.Receipt, error] {
	return stream(s, func(rows *sql.Rows) (r store.Receipt, err error) {
		var micros int64
		err = rows.Scan(&r.Scope, &r.Key, &r.Fingerprint, &r.Result, &r.Seq, &micros)
		r.Time = time.UnixMicro(micros).UTC()
		return r, err
	}, `SELECT scope, key, fingerprint, result, seq, time_us FROM receipts ORDER BY scope, key`)
}

func (s scan) Jobs() iter.Seq2[store.Job, error] {
	return stream(s, scanJob, `SELECT id, subject, body, done FROM jobs ORDER BY id`)
}
