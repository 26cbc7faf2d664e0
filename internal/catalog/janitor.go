package catalog

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tarncatalog/tarn/internal/store"
)

const (
	// jobWait is how long a request works on its own jobs, so that a small table's files
	// are gone when its purge returns and a large one's client does not time out.
	jobWait = 5 * time.Second
	// jobInterval separates the leader's looks for jobs that were left.
	jobInterval = 2 * time.Second
	// choreInterval separates the prunings of receipts, and the retries of a job that failed.
	choreInterval = time.Minute
	jobWorkers    = 4
)

// janitor does the work that commits leave. A job may run twice, even at once,
// since deleting a file twice is harmless; but only the leader looks for jobs.
type janitor struct{ svc *Service }

// isOthers reports a job that is not the janitor's to run.
func isOthers(job store.Job) bool { return job.Subject == store.Hold || isGC(job) || job.IsWebhook() }

// run works on jobs that a request has just committed. What it leaves is the leader's.
func (j janitor) run(ctx context.Context, jobs []store.Job) {
	if jobs = slices.DeleteFunc(jobs, isOthers); len(jobs) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), jobWait)
	defer cancel()
	j.runAll(ctx, jobs, "")
}

// lead is the leader's duty, which it does until ctx ends.
func (j janitor) lead(ctx context.Context, lease store.LeaseID) {
	var chores sync.WaitGroup
	defer chores.Wait()
	chores.Go(func() {
		every(ctx, choreInterval, func() { j.forget(ctx, time.Now()) })
	})
	chores.Go(func() {
		every(ctx, tendInterval, func() { j.report(ctx, "could not purge dropped entries", j.svc.tendDropped(ctx, time.Now())) })
	})
	chores.Go(func() { j.svc.collector.lead(ctx, lease) })
	chores.Go(func() { j.svc.collector.keepSchedules(ctx) })
	if j.svc.opts.Webhooks != nil {
		chores.Go(func() { j.svc.courier.lead(ctx, lease) })
	}
	resting := map[store.JobID]time.Time{}
	every(ctx, jobInterval, func() { resting = j.round(ctx, lease, resting) })
	j.svc.opts.Ledger.Metrics.PendingJobs.Set(0)
}

// round runs the pending jobs, except those that are resting after a failure.
// It returns those that are resting now, each with the time of its next run.
func (j janitor) round(ctx context.Context, lease store.LeaseID, resting map[store.JobID]time.Time) map[store.JobID]time.Time {
	jobs, err := j.svc.ledger.PendingJobs(ctx)
	if err != nil {
		return resting // The store reports its own outage.
	}
	if slices.ContainsFunc(jobs, isGC) {
		j.svc.collector.nudge()
	}
	if slices.ContainsFunc(jobs, store.Job.IsWebhook) {
		j.svc.courier.nudge()
	}
	jobs = slices.DeleteFunc(jobs, isOthers)
	j.svc.opts.Ledger.Metrics.PendingJobs.Set(float64(len(jobs)))
	if held, err := j.held(ctx, jobs); held || err != nil {
		return resting
	}
	var due []store.Job
	next := map[store.JobID]time.Time{}
	for _, job := range jobs {
		if until := resting[job.ID]; time.Now().Before(until) {
			next[job.ID] = until
		} else {
			due = append(due, job)
		}
	}
	j.runAll(ctx, due, lease)
	for _, job := range due {
		next[job.ID] = time.Now().Add(choreInterval)
	}
	return next
}

func (j janitor) runAll(ctx context.Context, jobs []store.Job, lease store.LeaseID) {
	var workers errgroup.Group
	workers.SetLimit(jobWorkers)
	for _, job := range jobs {
		workers.Go(func() error {
			held, err := j.held(ctx, jobs)
			if err == nil && !held {
				err = j.svc.clean(ctx, job, lease)
			}
			j.report(ctx, "could not delete a table's files", err, "job", job.ID)
			return nil
		})
	}
	_ = workers.Wait()
}

// held reports that jobs must wait for the store to pass a check. It says so in the log now and then.
func (j janitor) held(ctx context.Context, jobs []store.Job) (bool, error) {
	if len(jobs) == 0 {
		return false, nil
	}
	held, err := j.svc.ledger.Held(ctx)
	if last, now := j.svc.warnedOfHold.Load(), time.Now().Unix(); held && now-last >= 600 && j.svc.warnedOfHold.CompareAndSwap(last, now) {
		j.svc.opts.Logger.Warn(`after an import or a repair, no file is deleted until "tarn fsck" has passed`, "waiting", len(jobs))
	}
	return held, err
}

func (j janitor) report(ctx context.Context, what string, err error, attrs ...any) {
	if err != nil && ctx.Err() == nil {
		j.svc.opts.Logger.Warn(what+"; will try again", append(attrs, "error", err)...)
	}
}
