package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// endStalled ends the backends of this role that have written to Tarn's tables, have
// been waiting on their client past the limit, and are holding up another backend.
// One that waits for a standby or a disk is left alone: it is not its client's fault.
// The list is materialised so that no plan can end a backend before it has passed every test.
const endStalled = `WITH stalled AS MATERIALIZED (
		SELECT a.pid FROM pg_stat_activity a
		WHERE a.datname = current_database() AND a.usename = session_user AND a.wait_event_type = 'Client'
		AND a.xact_start < clock_timestamp() - $1 * interval '1 millisecond'
		AND EXISTS (SELECT FROM pg_locks l JOIN pg_class c ON c.oid = l.relation
			WHERE l.pid = a.pid AND c.relnamespace = 'tarn'::regnamespace AND l.mode IN ('RowShareLock', 'RowExclusiveLock'))
		AND EXISTS (SELECT FROM pg_stat_activity w WHERE w.wait_event_type = 'Lock' AND a.pid = ANY (pg_blocking_pids(w.pid))))
	SELECT pid FROM stalled WHERE pg_terminate_backend(pid)`

// watchForStalls ends whatever stalled backend holds up a transaction, until stop is called.
// PostgreSQL 17 would end it by itself, but this acts sooner, so that the waiter's own time does not run out.
func (s *Store) watchForStalls(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	timer := time.AfterFunc(s.timeout/3, func() {
		for ctx.Err() == nil {
			ended, _ := collect(ctx, s, pgx.RowTo[int32], endStalled, (s.timeout / 2).Milliseconds())
			for _, pid := range ended {
				s.log.Warn("ended a database backend that had stalled while it held a lock", "pid", pid)
			}
			select {
			case <-time.After(s.timeout / 10):
			case <-ctx.Done():
			}
		}
	})
	return func() {
		timer.Stop()
		cancel()
	}
}
