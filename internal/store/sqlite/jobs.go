package sqlite

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"github.com/tarncatalog/tarn/internal/store"
)

func scanJob(rows *sql.Rows) (store.Job, error) {
	var j store.Job
	err := rows.Scan(&j.ID, &j.Subject, &j.Body, &j.Done)
	return j, err
}

// PendingJobs implements store.Store.
func (s *Store) PendingJobs(ctx context.Context) ([]store.Job, error) {
	if err := checkFormat(ctx, s.reader.db, store.Root); err != nil {
		return nil, err
	}
	return collect(ctx, s.reader, scanJob, `SELECT id, subject, body, done FROM jobs WHERE done = 0 ORDER BY id`)
}

// JobsOn implements store.Store.
func (s *Store) JobsOn(ctx context.Context, subject string) ([]store.Job, error) {
	return collect(ctx, s.reader, scanJob, `SELECT id, subject, body, done FROM jobs
		WHERE subject = ?1 AND (done = 0 OR id = (SELECT max(id) FROM jobs WHERE subject = ?1)) ORDER BY id`, subject)
}

// FinishJob implements store.Store. A subject keeps its newest job, which the
// NoNewJob check needs, and loses its older finished ones.
func (s *Store) FinishJob(ctx context.Context, id store.JobID, under store.LeaseID) error {
	return s.transactUnder(ctx, under, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `UPDATE jobs SET done = 1 WHERE id = ?`, id); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `DELETE FROM jobs WHERE subject = (SELECT subject FROM jobs WHERE id = ?1) AND done = 1 AND id < ?1`, id)
		return err
	})
}

// UpdateJob implements store.Store.
func (s *Store) UpdateJob(ctx context.Context, job store.Job, under store.LeaseID) error {
	return s.transactUnder(ctx, under, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `UPDATE jobs SET body = ?, done = ? WHERE id = ? AND done = 0`, string(job.Body), job.Done, job.ID)
		return err
	})
}

// ListJobs implements store.Store.
func (s *Store) ListJobs(ctx context.Context, subject string, limit int) ([]store.Job, error) {
	return collect(ctx, s.reader, scanJob, `SELECT id, subject, body, done FROM jobs WHERE subject = ? ORDER BY id DESC LIMIT ?`, subject, limit)
}

// PruneJobs implements store.Store. It finds its rows on a reader, so that commits never wait long behind it.
func (s *Store) PruneJobs(ctx context.Context, before time.Time, listed string, keep int) error {
	const step = 500
	for {
		old, err := collect(ctx, s.reader, scanValue[store.JobID], `SELECT id FROM jobs WHERE done AND added_s < ?1 AND instr(subject, ?2) <> 1
			UNION ALL
			SELECT id FROM (SELECT id, done, rank() OVER (PARTITION BY subject ORDER BY id DESC) AS age FROM jobs WHERE instr(subject, ?2) = 1)
			WHERE done AND age > ?3 LIMIT ?4`, before.Unix(), listed, keep, step)
		if len(old) == 0 {
			return err
		}
		ids, err := json.Marshal(old)
		if err != nil {
			return err
		}
		if err := s.transactUnder(ctx, "", func(tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, `DELETE FROM jobs WHERE id IN (SELECT value FROM json_each(?))`, string(ids))
			return err
		}); err != nil {
			return err
		}
	}
}

// transactUnder runs change only if this release may use the store, and the lease, if there is one, is live.
func (s *Store) transactUnder(ctx context.Context, under store.LeaseID, change func(*sql.Tx) error) error {
	return s.writer.transact(ctx, func(tx *sql.Tx) error {
		if err := checkFormat(ctx, tx, store.Root); err != nil {
			return err
		}
		if under != "" {
			if _, err := scanLeaseState(tx.QueryRowContext(ctx, selectLeaseState, under)); err != nil {
				return err
			}
		}
		return change(tx)
	})
}
