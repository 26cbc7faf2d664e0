package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tarncatalog/tarn/internal/store"
)

// PendingJobs implements store.Store.
func (s *Store) PendingJobs(ctx context.Context) ([]store.Job, error) {
	return collect(ctx, s, pgx.RowToStructByPos[store.Job], `SELECT id, subject, body::text, done FROM tarn.jobs
		WHERE NOT done AND `+storeUsable+` ORDER BY id`)
}

// JobsOn implements store.Store.
func (s *Store) JobsOn(ctx context.Context, subject string) ([]store.Job, error) {
	return collect(ctx, s, pgx.RowToStructByPos[store.Job], `WITH mine AS MATERIALIZED (SELECT * FROM tarn.jobs WHERE subject = $1)
		SELECT id, subject, body::text, done FROM mine WHERE NOT done OR id = (SELECT max(id) FROM mine) ORDER BY id`, subject)
}

// FinishJob implements store.Store. A subject keeps its newest job, which the
// NoNewJob check needs, and loses its older finished ones.
func (s *Store) FinishJob(ctx context.Context, id store.JobID, under store.LeaseID) error {
	return s.changeUnder(ctx, `finished AS (
			UPDATE tarn.jobs SET done = true WHERE id = $2 AND EXISTS (SELECT FROM allowed) RETURNING subject
		), older AS (
			DELETE FROM tarn.jobs WHERE subject = (SELECT subject FROM finished) AND done AND id < $2
		)`, under, id)
}

// UpdateJob implements store.Store.
func (s *Store) UpdateJob(ctx context.Context, job store.Job, under store.LeaseID) error {
	return s.changeUnder(ctx, `updated AS (
			UPDATE tarn.jobs SET body = $3::text::json, done = $4 WHERE id = $2 AND NOT done AND EXISTS (SELECT FROM allowed)
		)`, under, job.ID, string(job.Body), job.Done)
}

// ListJobs implements store.Store.
func (s *Store) ListJobs(ctx context.Context, subject string, limit int) ([]store.Job, error) {
	return collect(ctx, s, pgx.RowToStructByPos[store.Job], `WITH mine AS MATERIALIZED (SELECT * FROM tarn.jobs WHERE subject = $1)
		SELECT id, subject, body::text, done FROM mine ORDER BY id DESC LIMIT $2`, subject, limit)
}

// PruneJobs implements store.Store.
func (s *Store) PruneJobs(ctx context.Context, before time.Time, listed string, keep int) error {
	const step = 1000
	for {
		n, err := s.change(ctx, volatile, `DELETE FROM tarn.jobs WHERE id = ANY (ARRAY (
			SELECT id FROM tarn.jobs WHERE done AND added < $1 AND NOT starts_with(subject, $2)
			UNION ALL
			SELECT id FROM (SELECT id, done, rank() OVER (PARTITION BY subject ORDER BY id DESC) AS age FROM tarn.jobs WHERE starts_with(subject, $2)) runs
			WHERE done AND age > $3 LIMIT $4)) AND `+storeUsable, before, listed, keep, step)
		if err != nil || n < step {
			return err
		}
	}
}

// changeUnder runs changes, whose own arguments start at $2. They must depend on "allowed", which
// has a row only if this release may use the store, and the lease, if there is one, is live.
func (s *Store) changeUnder(ctx context.Context, changes string, under store.LeaseID, args ...any) error {
	allowed, err := s.change(ctx, durable, `WITH allowed AS (
			SELECT WHERE `+storeUsable+` AND ($1 = '' OR EXISTS (SELECT FROM tarn.leases WHERE id = $1 AND expires > clock_timestamp()))
		), `+changes+` SELECT FROM allowed`, append([]any{under}, args...)...)
	if err == nil && allowed == 0 {
		return store.ErrLeaseLost
	}
	return err
}
