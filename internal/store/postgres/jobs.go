package postgres

import (
	"context"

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
	allowed, err := s.change(ctx, durable, `WITH allowed AS (
			SELECT WHERE `+storeUsable+` AND ($2 = '' OR EXISTS (SELECT FROM tarn.leases WHERE id = $2 AND expires > clock_timestamp()))
		), finished AS (
			UPDATE tarn.jobs SET done = true WHERE id = $1 AND EXISTS (SELECT FROM allowed) RETURNING subject
		), older AS (
			DELETE FROM tarn.jobs WHERE subject = (SELECT subject FROM finished) AND done AND id < $1
		) SELECT FROM allowed`, id, under)
	if err == nil && allowed == 0 {
		return store.ErrLeaseLost
	}
	return err
}
