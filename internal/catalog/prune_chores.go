package catalog

import (
	"context"
	"time"
)

const (
	// jobLifetime is how long a finished job is remembered. A write that began before it was added must have ended by then.
	jobLifetime = 7 * 24 * time.Hour
	// keptRuns is how many runs of gc are remembered for each catalog, however old.
	keptRuns = 100
)

// forget deletes the receipts and the finished jobs that nothing can still ask about.
func (j janitor) forget(ctx context.Context, now time.Time) {
	// Twice the lifetime leaves room for clocks that differ.
	j.report(ctx, "could not prune idempotency keys", j.svc.ledger.PruneReceipts(ctx, now.Add(-2*KeyLifetime)))
	j.report(ctx, "could not prune finished jobs", j.svc.ledger.PruneJobs(ctx, now.Add(-jobLifetime), "gc:", keptRuns))
}
