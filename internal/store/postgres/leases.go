package postgres

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tarncatalog/tarn/internal/store"
)

// OFFSET 0 keeps the planner from joining the whole table to itself.
const selectLeaseState = `SELECT NOT EXISTS (
		SELECT FROM tarn.leases mine,
			LATERAL (SELECT * FROM tarn.leases WHERE line = mine.line AND parent = mine.parent AND name = mine.name OFFSET 0) other
		WHERE mine.id = $1 AND other.epoch < mine.epoch AND (mine.exclusive OR other.exclusive) AND other.expires > clock_timestamp()
	), epoch FROM tarn.leases WHERE id = $1 AND expires > clock_timestamp() LIMIT 1`

func onlyState(states []store.LeaseState, err error) (store.LeaseState, error) {
	if len(states) == 0 {
		if err == nil {
			err = store.ErrLeaseLost
		}
		return store.LeaseState{}, err
	}
	return states[0], err
}

// QueueLease implements store.Store. Calls for one line go one at a time, as they would
// in the database, so that those for a held line do not take every connection.
func (s *Store) QueueLease(ctx context.Context, lease store.Lease, ttl time.Duration) (store.LeaseState, error) {
	known, _ := s.leaseTurns.LoadOrStore(lease.Line, make(chan struct{}, 1))
	turn := known.(chan struct{})
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
	case <-time.After(s.timeout):
		return store.LeaseState{}, fmt.Errorf("%w: line %d is held up", store.ErrUnavailable, lease.Line)
	case <-ctx.Done():
		return store.LeaseState{}, context.Cause(ctx)
	}
	var parents, names []string
	var exclusive []bool
	for _, l := range lease.Locks {
		parents, names, exclusive = append(parents, l.Parent), append(names, l.Name), append(exclusive, l.Exclusive)
	}
	var states []store.LeaseState
	err := s.repeatable(ctx, func(ctx context.Context) error {
		return s.transact(ctx, volatile, func(b *pgx.Batch) {
			b.Queue(`UPDATE tarn.lines SET epoch = epoch + 1 WHERE id = $1 AND `+lineUsable+` RETURNING id`, lease.Line).
				QueryRow(func(row pgx.Row) error { return row.Scan(nil) })
			b.Queue(`INSERT INTO tarn.leases (id, line, parent, name, exclusive, epoch, holder, expires)
				SELECT $1, l.id, k.parent, k.name, k.exclusive, l.epoch, $3, (SELECT clock_timestamp() + $4::interval)
				FROM tarn.lines l, unnest($5::text[], $6::text[], $7::boolean[]) k (parent, name, exclusive)
				WHERE l.id = $2 ON CONFLICT DO NOTHING`, lease.ID, lease.Line, lease.Holder, ttl, parents, names, exclusive)
			b.Queue(selectLeaseState, lease.ID).Query(func(rows pgx.Rows) (err error) {
				states, err = pgx.CollectRows(rows, pgx.RowToStructByPos[store.LeaseState])
				return err
			})
		})
	})
	if errors.Is(err, pgx.ErrNoRows) {
		err = fmt.Errorf("line %d: %w", lease.Line, store.ErrNoLine)
	}
	return onlyState(states, err)
}

// LeaseState implements store.Store.
func (s *Store) LeaseState(ctx context.Context, id store.LeaseID) (store.LeaseState, error) {
	return onlyState(collect(ctx, s, pgx.RowToStructByPos[store.LeaseState], selectLeaseState, id))
}

// RenewLease implements store.Store.
func (s *Store) RenewLease(ctx context.Context, id store.LeaseID, ttl time.Duration) error {
	n, err := s.change(ctx, volatile, `UPDATE tarn.leases SET expires = statement_timestamp() + $2::interval
		WHERE id = $1 AND expires > (SELECT clock_timestamp()) AND `+storeUsable, id, ttl)
	if err == nil && n == 0 {
		return store.ErrLeaseLost
	}
	return err
}

// ReleaseLease implements store.Store.
func (s *Store) ReleaseLease(ctx context.Context, id store.LeaseID) error {
	_, err := s.change(ctx, volatile, `DELETE FROM tarn.leases WHERE id = $1`, id)
	return err
}

// ReapLeases implements store.Store.
func (s *Store) ReapLeases(ctx context.Context) (int, error) {
	n, err := s.change(ctx, volatile, `WITH reaped AS (DELETE FROM tarn.leases WHERE expires <= statement_timestamp() RETURNING id)
		SELECT DISTINCT id FROM reaped`)
	return int(n), err
}
