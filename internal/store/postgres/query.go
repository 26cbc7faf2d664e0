package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tarncatalog/tarn/internal/store"
)

// collect runs a query that changes nothing, and scans every row of its result.
func collect[T any](ctx context.Context, s *Store, scan pgx.RowToFunc[T], query string, args ...any) (all []T, err error) {
	err = s.repeatable(ctx, func(ctx context.Context) error {
		conn, err := s.acquire(ctx, s.reads, s.writes)
		if err != nil {
			return err
		}
		defer conn.Release()
		rows, _ := conn.Query(ctx, query, args...)
		all, err = pgx.CollectRows(rows, scan)
		return err
	})
	return all, err
}

// How long a transaction's COMMIT waits.
const (
	// durable overrides a server that is set not to wait for its own disk.
	durable = `SELECT tarn.bound_1($1), CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END`
	// volatile is for rows that only coordinate, which a crash may lose.
	volatile = `SELECT tarn.bound_1($1), set_config('synchronous_commit', 'off', true)`
)

// errUnsent marks a transaction that never left this process.
var errUnsent = errors.New("nothing was sent")

// transact sends what fill queues as one transaction, in one pipeline.
func (s *Store) transact(ctx context.Context, durability string, fill func(*pgx.Batch)) error {
	return s.transactWithin(ctx, s.timeout, durability, fill)
}

func (s *Store) transactWithin(ctx context.Context, limit time.Duration, durability string, fill func(*pgx.Batch)) error {
	conn, err := s.acquire(ctx, s.writes, s.reads)
	if err != nil {
		return fmt.Errorf("%w: %w", errUnsent, err)
	}
	defer conn.Release()

	var batch pgx.Batch
	batch.Queue(`BEGIN ISOLATION LEVEL READ COMMITTED`)
	batch.Queue(durability, limit.Milliseconds())
	fill(&batch)
	batch.Queue(`COMMIT`)

	watch := s.watchForStalls(ctx)
	err = conn.SendBatch(ctx, &batch).Close()
	watch()
	if unreplicated(conn.Conn().PgConn()) {
		return fmt.Errorf("%w: %w", store.ErrUnavailable, errUnreplicated)
	}
	if refused(err) && conn.Conn().PgConn().TxStatus() != 'I' {
		_, _ = conn.Exec(ctx, `ROLLBACK`) // If this fails, the pool closes the connection.
	}
	return err
}

// refused reports an error that the server itself raised within a transaction, which has therefore
// not committed. A fatal error or a cancellation may follow a commit, and class 08 may be a pooler's invention.
func refused(err error) bool {
	server, ok := errors.AsType[*pgconn.PgError](err)
	return ok && server.SeverityUnlocalized == "ERROR" && !strings.HasPrefix(server.Code, "08") && server.Code != "57014"
}

// collided reports a transaction that was rolled back for meeting one under another lock:
// a deadlock, or a receipt's key that another line has just taken. A rerun comes after its rival.
func collided(err error) bool {
	server, ok := errors.AsType[*pgconn.PgError](err)
	return ok && (server.Code == "40P01" || server.Code == "23505" && server.ConstraintName == "receipts_pkey")
}

// blameLock marks a wait for a lock that ran out, which is not the fault of what was asked.
func blameLock(err error) error {
	if sqlState(err) == "55P03" {
		return fmt.Errorf("%w: %w", store.ErrUnavailable, err)
	}
	return err
}

// sqlState returns the code of an error from the server, or "".
func sqlState(err error) string {
	if server, ok := errors.AsType[*pgconn.PgError](err); ok {
		return server.Code
	}
	return ""
}

// change runs one statement, which must be safe to repeat, as a transaction, and counts its rows.
func (s *Store) change(ctx context.Context, durability, statement string, args ...any) (rows int64, err error) {
	err = s.repeatable(ctx, func(ctx context.Context) error {
		return s.transact(ctx, durability, func(b *pgx.Batch) {
			b.Queue(statement, args...).Exec(count(&rows))
		})
	})
	return rows, err
}
