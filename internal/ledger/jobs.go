package ledger

import (
	"context"
	"slices"
	"time"

	"github.com/tarncatalog/tarn/internal/store"
)

// PendingJobs returns every unfinished job, oldest first.
func (l *Ledger) PendingJobs(ctx context.Context) ([]store.Job, error) {
	return l.store.PendingJobs(ctx)
}

// Held reports that no file may be deleted. See store.Hold.
func (l *Ledger) Held(ctx context.Context) (bool, error) {
	holds, err := l.store.JobsOn(ctx, store.Hold)
	return slices.ContainsFunc(holds, func(job store.Job) bool { return !job.Done }), err
}

// FinishJob marks a job as done, unless it was run under a lease that has since been lost.
func (l *Ledger) FinishJob(ctx context.Context, id store.JobID, under store.LeaseID) error {
	return l.store.FinishJob(ctx, id, under)
}

// UpdateJob records a job's progress, unless it is run under a lease that has been lost.
func (l *Ledger) UpdateJob(ctx context.Context, job store.Job, under store.LeaseID) error {
	return l.store.UpdateJob(ctx, job, under)
}

// JobsOn returns a subject's unfinished jobs and its newest job.
func (l *Ledger) JobsOn(ctx context.Context, subject string) ([]store.Job, error) {
	return l.store.JobsOn(ctx, subject)
}

// ListJobs returns a subject's newest jobs, newest first.
func (l *Ledger) ListJobs(ctx context.Context, subject string, limit int) ([]store.Job, error) {
	return l.store.ListJobs(ctx, subject, limit)
}

// PruneJobs forgets finished jobs. See store.Jobs.
func (l *Ledger) PruneJobs(ctx context.Context, before time.Time, listed string, keep int) error {
	return l.store.PruneJobs(ctx, before, listed, keep)
}
