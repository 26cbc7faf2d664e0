package catalog

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/maintain"
	"github.com/tarncatalog/tarn/internal/store"
)

// After the mark, a file can become needed in three ways. An old commit can come back, but only from above
// the horizon, where all is marked. A new commit can land, which the watch finds before each batch.
// And an old metadata file can be registered, which a job on the table's UUID refuses until the sweep is over.

var (
	errHorizonLost = errors.New("the database has lost the horizon that this run committed")
	errNewcomer    = errors.New("something that may have files in its directories appeared during the run")
)

// watch approves the deletions of one group.
type watch struct {
	*sweeper
	*group
	horizon *horizonBody // that the mark went by
	barred  bool
	bars    []store.Job
	paced   bool // this batch has had its wait
}

// approve returns the versions that have appeared since the last look.
func (w *watch) approve(ctx context.Context, files int) ([]maintain.Root, error) {
	if !w.paced {
		if hook := w.svc.collector.beforeSweep; hook != nil {
			hook()
		}
		select {
		case <-time.After(time.Until(w.pace)):
		case <-ctx.Done():
		}
		w.pace = time.Now().Add(time.Duration(files) * time.Second / time.Duration(w.rate()))
	}
	if err := w.barRegisters(ctx); err != nil {
		return nil, err
	}
	if err := w.save(ctx); err != nil {
		return nil, err
	}
	control, err := w.svc.ledger.Current(ctx, w.control)
	if err != nil {
		return nil, err
	}
	if now, err := findHorizon(ctx, control.Get); err != nil || now.At.Before(w.horizon.At) {
		return nil, firstError(err, errHorizonLost)
	}
	roots, err := w.newRoots(ctx)
	w.paced = len(roots) > 0
	return roots, firstError(err, context.Cause(ctx))
}

func (w *watch) barRegisters(ctx context.Context) error {
	if w.barred {
		return nil
	}
	result, err := w.svc.ledger.Update(ctx, ledger.Request{Line: w.control}, func(tx *ledger.Tx) (err error) {
		for _, m := range w.own {
			err = errors.Join(err, tx.AddJob(m.subject, cleanup{Table: m.paths[0].String(), Sweep: w.by()}))
		}
		return err
	})
	w.barred, w.bars = err == nil, result.Jobs
	return err
}

// end lets registers in again. If it is never reached, the janitor does that once the run has ended.
func (w *watch) end(ctx context.Context) error {
	for _, job := range w.bars {
		if err := w.svc.ledger.FinishJob(ctx, job.ID, w.lease); err != nil {
			return err
		}
	}
	return nil
}

// newRoots reads each catalog's lines before its keys, so that a commit which it misses is one that the next call finds.
func (w *watch) newRoots(ctx context.Context) (roots []maintain.Root, err error) {
	now := map[store.LineID]map[store.LineID]store.Line{}
	for owner := range w.lines {
		if now[owner], err = w.svc.ledger.LinesOf(ctx, owner); err != nil {
			return nil, err
		}
	}
	claimants, err := w.svc.claimants(ctx, w.claims)
	if err != nil {
		return nil, err
	}
	for owner, keys := range claimants {
		if now[owner] == nil {
			return nil, errNewcomer
		}
		slices.SortFunc(keys, store.Key.Compare)
		for _, key := range slices.Compact(keys) {
			then := w.lines[owner]
			if at := (store.Claimant{Owner: owner, Key: key}); !w.read[at] {
				then, w.read[at] = nil, true
			}
			for row, err := range w.svc.ledger.VersionsSince(ctx, then, now[owner], key) {
				var root []maintain.Root
				if err == nil {
					root, err = w.rootIn(owner, row)
				}
				if roots = append(roots, root...); err != nil {
					return nil, err
				}
			}
		}
	}
	w.lines = now
	return roots, nil
}

// rootIn returns what a new row needs. It stops the sweep for anything but another version of what has been judged.
func (w *watch) rootIn(owner store.LineID, row store.Row) ([]maintain.Root, error) {
	dropped := row.Kind == kindDropped
	if dropped {
		r, err := recordOf(row)
		if err != nil || r.Doomed {
			return nil, err
		}
		row = r.row()
	}
	m, body, err := w.memberOf(owner, row)
	switch {
	case m == nil:
		return nil, err
	case m.hasMetadata() && m.uuid != "" && !overlap(m.claims, w.claims): // Only its key is the same.
		return nil, nil
	case body == nil || !slices.Contains(w.all, m) || dropped:
		return nil, errNewcomer
	}
	if m.judge(body); m.disabled {
		return nil, errNewcomer
	}
	return []maintain.Root{rootOf(m.kind, body.File)}, nil
}

// sweepBy names the run that is sweeping a table's directories.
type sweepBy struct {
	Subject string      `json:"subject"`
	Job     store.JobID `json:"job"`
	// BeforeMS is the time from which the run takes no file.
	BeforeMS int64 `json:"before-ms"`
}

// over reports that the run has ended.
func (by sweepBy) over(ctx context.Context, s *Service) (bool, error) {
	jobs, err := s.ledger.JobsOn(ctx, by.Subject)
	return err == nil && !slices.ContainsFunc(jobs, func(job store.Job) bool { return job.ID == by.Job && !job.Done }), err
}
