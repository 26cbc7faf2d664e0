package postgres

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/version"
)

// The states that tarn.refuse_1 and tarn.finalize_1 raise.
const (
	wrongFormat = "TF001"
	olderNode   = "TF002"
)

// These conditions are true, or raise wrongFormat. The first is about a row of tarn.lines.
var (
	lineUsable  = fmt.Sprintf(`CASE WHEN format BETWEEN %d AND %d THEN true ELSE tarn.refuse_1(format) END`, store.OldestFormat, store.NewestFormat)
	storeUsable = `coalesce((SELECT ` + lineUsable + ` FROM tarn.lines WHERE id = 1), true)`
)

// formatError returns what tarn.refuse_1 said, or nil if err is anything else.
func formatError(err error) *store.FormatError {
	if server, ok := errors.AsType[*pgconn.PgError](err); ok && server.Code == wrongFormat {
		format, _ := strconv.Atoi(server.Detail)
		return &store.FormatError{Format: store.Format(format), Release: server.Hint}
	}
	refusal, _ := errors.AsType[*store.FormatError](err)
	return refusal
}

// Formats implements store.Store.
func (s *Store) Formats(ctx context.Context) ([]store.FormatStep, error) {
	return collect(ctx, s, scanFormat, `SELECT format, release, time FROM tarn.formats ORDER BY format`)
}

func scanFormat(row pgx.CollectableRow) (f store.FormatStep, err error) {
	err = row.Scan(&f.Format, &f.Release, &f.Time)
	f.Time = f.Time.UTC()
	return f, err
}

// Finalize implements store.Store. Commits wait while it runs, and reads do not.
func (s *Store) Finalize(ctx context.Context, to store.Format, within time.Duration) error {
	limits, err := collect(ctx, s, pgx.RowTo[time.Duration], `SELECT (1 + coalesce(max(id), 0) / $1::float8) * $2::interval FROM tarn.lines`, rowsPerTimeout, s.timeout)
	if err != nil {
		return err
	}
	limit := limits[0]
	err = s.callWithin(ctx, 2*limit, func(ctx context.Context) error {
		return s.transactWithin(ctx, limit, durable, func(b *pgx.Batch) {
			b.Queue(`SELECT tarn.finalize_1($1, $2, $3)`, to, version.String(), within)
		})
	})
	if sqlState(err) == olderNode {
		return store.ErrOlderNode
	}
	return blameLock(err)
}
