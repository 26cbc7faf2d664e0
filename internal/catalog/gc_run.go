package catalog

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// saveInterval separates a run's records of its progress, while it deletes nothing.
const saveInterval = time.Second

// collector runs clean-ups on the leader, one at a time.
type collector struct {
	svc *Service
	bell
	// beforeSweep, in tests, runs when a table's files have been marked, and before each batch is approved.
	beforeSweep func()
}

// lead is the leader's duty, which it does until ctx ends. The janitor's rounds nudge it for other nodes' jobs.
func (k *collector) lead(ctx context.Context, lease store.LeaseID) {
	for warned := (time.Time{}); k.wait(ctx); {
		if err := k.runPending(ctx, lease); err != nil && time.Since(warned) > choreInterval {
			k.svc.janitor.report(ctx, "could not go on with a clean-up", err)
			warned = time.Now()
		}
	}
}

func (k *collector) runPending(ctx context.Context, lease store.LeaseID) (failure error) {
	jobs, _ := k.svc.ledger.PendingJobs(ctx) // The store reports its own outage.
	for _, job := range jobs {
		if isGC(job) {
			failure = cmp.Or(k.run(ctx, job, lease), failure)
		}
	}
	return failure
}

// errCanceled reports a job that somebody has ended.
var errCanceled = errors.New("the job was canceled")

// gcRun is one node's work on a job.
type gcRun struct {
	Catalog
	job     *GCJob
	subject string
	lease   store.LeaseID
	saved   time.Time
	// aged holds, in a dry run, the drops whose files would be free once they were purged for their age.
	aged map[string]bool
}

// run takes a job to its end, from wherever another node left it. It returns an error if the job must be run again.
func (k *collector) run(ctx context.Context, job store.Job, lease store.LeaseID) error {
	j, err := decodeGC(job, json.RejectUnknownMembers(true))
	if err != nil {
		return err
	}
	ctx = auth.With(ctx, auth.System)
	r := &gcRun{Catalog: Catalog{svc: k.svc}, job: j, subject: job.Subject, lease: lease}
	j.Node, j.Error = k.svc.opts.Node.Name, ""
	err = r.steps(ctx)
	switch {
	case errors.Is(err, errCanceled):
		return nil
	case ctx.Err() != nil, errors.Is(err, store.ErrLeaseLost):
		return err
	case errors.Is(err, store.ErrUnavailable), errors.Is(err, ledger.ErrUnknownOutcome):
		j.Error = err.Error()
		return errors.Join(err, k.svc.saveGC(ctx, r.subject, j, lease))
	case err != nil:
		j.State, j.Error = JobFailed, err.Error()
	default:
		j.State = JobDone
	}
	j.Finished, j.Cursor, j.Spare = time.Now().UTC(), "", nil
	if err := k.svc.saveGC(ctx, r.subject, j, lease); err != nil || j.DryRun {
		return err
	}
	k.svc.opts.Ledger.Metrics.GC.Runs.WithLabelValues(string(j.State)).Inc()
	log, attrs := k.svc.opts.Logger.Info, []any{"catalog", r.name.String(), "job", j.ID, "state", j.State,
		"snapshots", j.Report.Snapshots, "files", j.Report.Files, "bytes", j.Report.Bytes, "skipped", j.Report.SkippedCount}
	if j.Error != "" {
		log, attrs = k.svc.opts.Logger.Warn, append(attrs, "error", j.Error)
	}
	log("ended a clean-up", attrs...)
	return nil
}

func (r *gcRun) steps(ctx context.Context) (err error) {
	j := r.job
	if r.Catalog, err = r.svc.catalogWith(ctx, j.Control); err != nil {
		return err
	}
	r.signature.Author = j.Author
	if j.State == JobWaiting || j.DryRun { // A dry run's figures would not add up across a restart.
		j.State, j.Started, j.Report, j.Cursor = JobExpiring, time.Now().UTC(), GCReport{}, ""
	}
	for _, step := range []struct {
		state, next JobState
		do          func(context.Context) error
	}{{JobExpiring, JobSweeping, r.expire}, {JobSweeping, JobPruning, r.sweep}, {JobPruning, JobPruning, r.pruneHistory}} {
		if j.State != step.state {
			continue
		}
		if err := r.save(ctx); err != nil {
			return err
		}
		if err := step.do(ctx); err != nil {
			return err
		}
		j.State = step.next
	}
	return nil
}

// save records the run's progress. It fails unless this node still leads, the job has not been canceled, and files may be deleted.
func (r *gcRun) save(ctx context.Context) error {
	if err := r.svc.saveGC(ctx, r.subject, r.job, r.lease); err != nil {
		return err
	}
	r.saved = time.Now()
	if over, err := r.by().over(ctx, r.svc); over || err != nil {
		return firstError(err, errCanceled)
	}
	if held, err := r.svc.ledger.Held(ctx); held || err != nil {
		return firstError(err, errHeld)
	}
	return nil
}

func (r *gcRun) by() *sweepBy {
	return &sweepBy{r.subject, store.JobID(r.job.ID), r.cutoff().UnixMilli()}
}

// tick saves now and then.
func (r *gcRun) tick(ctx context.Context) error {
	if time.Since(r.saved) < saveInterval {
		return context.Cause(ctx)
	}
	return r.save(ctx)
}

// cutoff is the time before which things are old.
func (r *gcRun) cutoff() time.Time { return r.job.Started.Add(-r.job.Age()) }

// horizonTime is the time since which refs' states are retained. With no age at all, that leaves out even those from before this run's expiry.
func (r *gcRun) horizonTime() time.Time {
	if r.job.Age() == 0 {
		return time.Now()
	}
	return r.cutoff()
}

func (r *gcRun) pruneHistory(ctx context.Context) error {
	j := r.job
	// The rows of a table that was not swept may be the only way to its files.
	if j.DryRun || len(j.Scope) > 0 {
		return nil
	} else if j.SpareAll {
		j.Error = "the history was not pruned, because a row is damaged or too many tables were skipped"
		return nil
	}
	spare := make([]store.Key, len(j.Spare))
	for i, path := range j.Spare {
		spare[i] = path.key()
	}
	before := j.Report.Rows
	count := func(rows int64) {
		r.svc.opts.Ledger.Metrics.GC.Rows.Add(float64(before + rows - j.Report.Rows))
		j.Report.Rows = before + rows
	}
	rows, err := r.prune(ctx, spare, func(rows int64) error {
		count(rows)
		return r.tick(ctx)
	})
	if err == nil {
		count(rows)
	}
	return err
}

// catalogWith returns the catalog that has a control line, whatever it is called by now.
func (s *Service) catalogWith(ctx context.Context, control store.LineID) (Catalog, error) {
	found, missing := Catalog{svc: s}, refuse(ErrNoCatalog, "The catalog has been dropped or disabled")
	err := s.eachEnabledCatalog(ctx, func(c Catalog) error {
		if c.control == control {
			found, missing = c, nil
		}
		return nil
	})
	return found, firstError(err, missing)
}

func (s *Service) eachEnabledCatalog(ctx context.Context, visit func(Catalog) error) error {
	root, err := s.ledger.Latest(ctx, store.Root)
	if err != nil {
		return err
	}
	return eachCatalog(ctx, root, func(metalake, row store.Row) error {
		c, err := s.Catalog(ctx, Name{metalake.Name, row.Name})
		if err == nil {
			return visit(c)
		} else if errors.Is(err, store.ErrUnavailable) {
			return err
		}
		return nil // One that cannot be opened must not stop the rest.
	})
}
