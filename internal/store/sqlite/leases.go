package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/tarncatalog/tarn/internal/store"
)

const (
	// now is the database's clock, in milliseconds.
	now = `CAST(unixepoch('subsec') * 1000 AS INTEGER)`

	selectLeaseState = `SELECT epoch, NOT EXISTS (
			SELECT 1 FROM leases mine JOIN leases other USING (line, parent, name)
			WHERE mine.id = ?1 AND other.epoch < mine.epoch AND (mine.exclusive OR other.exclusive) AND other.expires_ms > ` + now + `)
		FROM leases WHERE id = ?1 AND expires_ms > ` + now + ` LIMIT 1`
	deleteLease = `DELETE FROM leases WHERE id = ?`
)

func scanLeaseState(row *sql.Row) (state store.LeaseState, err error) {
	if err = row.Scan(&state.Epoch, &state.Granted); errors.Is(err, sql.ErrNoRows) {
		err = store.ErrLeaseLost
	}
	return state, err
}

// QueueLease implements store.Store.
func (s *Store) QueueLease(ctx context.Context, lease store.Lease, ttl time.Duration) (state store.LeaseState, err error) {
	err = s.writer.transact(ctx, func(tx *sql.Tx) error {
		if err := checkFormat(ctx, tx, lease.Line); err != nil {
			return err
		}
		var epoch, expires int64
		err := tx.QueryRowContext(ctx, `UPDATE lines SET epoch = epoch + 1 WHERE id = ? RETURNING epoch, `+now+` + ?`,
			lease.Line, ttl.Milliseconds()).Scan(&epoch, &expires)
		if errors.Is(err, sql.ErrNoRows) {
			return fmt.Errorf("line %d: %w", lease.Line, store.ErrNoLine)
		} else if err != nil {
			return err
		}
		for _, l := range lease.Locks {
			if _, err := tx.ExecContext(ctx, `INSERT OR IGNORE INTO leases (id, line, parent, name, exclusive, epoch, holder, expires_ms)
				VALUES (?, ?, ?, ?, ?, ?, ?, ?)`, lease.ID, lease.Line, l.Parent, l.Name, l.Exclusive, epoch, lease.Holder, expires); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return state, err
	}
	return s.LeaseState(ctx, lease.ID)
}

// LeaseState implements store.Store.
func (s *Store) LeaseState(ctx context.Context, id store.LeaseID) (store.LeaseState, error) {
	stmt, err := s.reader.statement(ctx, selectLeaseState)
	if err != nil {
		return store.LeaseState{}, err
	}
	return scanLeaseState(stmt.QueryRowContext(ctx, id))
}

// RenewLease implements store.Store.
func (s *Store) RenewLease(ctx context.Context, id store.LeaseID, ttl time.Duration) error {
	if err := checkFormat(ctx, s.reader.db, store.Root); err != nil {
		return err
	}
	result, err := s.writer.db.ExecContext(ctx, `UPDATE leases SET expires_ms = `+now+` + ? WHERE id = ? AND expires_ms > `+now, ttl.Milliseconds(), id)
	if err != nil {
		return err
	}
	if n, err := result.RowsAffected(); n > 0 || err != nil {
		return err
	}
	return store.ErrLeaseLost
}

// ReleaseLease implements store.Store.
func (s *Store) ReleaseLease(ctx context.Context, id store.LeaseID) error {
	_, err := s.writer.db.ExecContext(ctx, deleteLease, id)
	return err
}

// ReapLeases implements store.Store.
func (s *Store) ReapLeases(ctx context.Context) (int, error) {
	reaped := map[store.LeaseID]bool{}
	_, err := collect(ctx, s.writer, func(rows *sql.Rows) (id store.LeaseID, err error) {
		err = rows.Scan(&id)
		reaped[id] = true
		return id, err
	}, `DELETE FROM leases WHERE expires_ms <= `+now+` RETURNING id`)
	return len(reaped), err
}
