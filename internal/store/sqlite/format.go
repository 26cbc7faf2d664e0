package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/version"
)

const selectFormat = `SELECT format, coalesce((SELECT release FROM formats WHERE format = l.format), 'unknown') FROM lines l WHERE id = ?`

// querier is a database or a transaction.
type querier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// checkFormat returns a *store.FormatError if this release cannot use the line. Root stands for the store.
func checkFormat(ctx context.Context, q querier, line store.LineID) error {
	var found store.FormatError
	err := q.QueryRowContext(ctx, selectFormat, line).Scan(&found.Format, &found.Release)
	if errors.Is(err, sql.ErrNoRows) {
		return nil // The caller finds that out for itself.
	} else if err != nil || found.Format.Supported() {
		return err
	}
	return &found
}

// Formats implements store.Store.
func (s *Store) Formats(ctx context.Context) ([]store.FormatStep, error) {
	return collect(ctx, s.reader, scanFormat, selectFormats)
}

const selectFormats = `SELECT format, release, time_us FROM formats ORDER BY format`

func scanFormat(rows *sql.Rows) (f store.FormatStep, err error) {
	var micros int64
	err = rows.Scan(&f.Format, &f.Release, &micros)
	f.Time = time.UnixMicro(micros).UTC()
	return f, err
}

// Finalize implements store.Store.
func (s *Store) Finalize(ctx context.Context, to store.Format, within time.Duration) error {
	return s.writer.transact(ctx, func(tx *sql.Tx) error {
		var current store.Format
		var blocked bool
		err := tx.QueryRowContext(ctx, `SELECT format, EXISTS (SELECT 1 FROM nodes
			WHERE newest_format >= format AND newest_format < ? AND beat_ms > `+now+` - ?) FROM lines WHERE id = 1`,
			to, within.Milliseconds()).Scan(&current, &blocked)
		switch {
		case err != nil || current >= to:
			return err
		case blocked:
			return store.ErrOlderNode
		}
		return setFormat(ctx, tx, to)
	})
}

func setFormat(ctx context.Context, tx *sql.Tx, to store.Format) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO formats (format, release, time_us) VALUES (?, ?, ?)`, to, version.String(), time.Now().UnixMicro())
	if err == nil {
		_, err = tx.ExecContext(ctx, `UPDATE lines SET format = ?`, to)
	}
	return err
}
