package catalog

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/maintain"
	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/warehouse"
)

const (
	// maxSpared bounds the keys that a job keeps from the pruning.
	maxSpared = 10_000
	// viewLifetime is how long one look at a catalog's refs serves. What lands after it is found before any deletion.
	viewLifetime = time.Second
)

// sweeper is a run's second step. It goes through the directories that the catalog has ever claimed, in order.
type sweeper struct {
	*gcRun
	views map[store.LineID]*view
	// imagined is a dry run's horizon, and expiring says that the states from before its expiry would fall below it.
	imagined *horizonBody
	expiring bool
	ahead    map[string]bool // directories past the cursor that have been swept with their group
	freed    []string        // the ids of purged entries that have no file left
	pace     time.Time       // when the next batch may go
}

func (r *gcRun) sweep(ctx context.Context) error {
	s := &sweeper{gcRun: r, views: map[store.LineID]*view{}, ahead: map[string]bool{}}
	if r.job.DryRun {
		if err := s.imagine(ctx); err != nil {
			return err
		}
	}
	for {
		dirs, err := r.svc.ledger.ListClaims(ctx, r.control, r.job.Cursor, 1000)
		if err != nil || len(dirs) == 0 {
			return err
		}
		for _, dir := range dirs {
			if !s.ahead[dir] && (strings.HasPrefix(dir, "file:") || warehouse.OnS3(dir)) {
				if err := s.sweepGroup(ctx, dir); err != nil {
					return err
				}
			}
			delete(s.ahead, dir)
			r.job.Cursor = dir
			if err := r.tick(ctx); err != nil {
				return err
			}
		}
		if len(s.freed) > 0 {
			if err := r.forgetDropped(ctx, s.freed); err != nil {
				return err
			}
			s.freed = nil
		}
	}
}

func (s *sweeper) imagine(ctx context.Context) error {
	control, err := s.svc.ledger.Latest(ctx, s.control)
	if err != nil {
		return err
	}
	_, main, err := findRef(ctx, control.Get, s.defaultBranch)
	if err != nil {
		return err
	}
	before := s.horizonTime()
	if s.expiring = s.job.Age() == 0 || !main.Protected && s.job.Report.Snapshots > 0; s.expiring {
		before = time.Now()
	}
	s.imagined, err = s.drawHorizon(ctx, control, before)
	return err
}

func (s *sweeper) view(ctx context.Context, owner store.LineID) (*view, error) {
	if v := s.views[owner]; v != nil && time.Since(v.taken) < viewLifetime {
		return v, nil
	}
	r, err := s.svc.retained(ctx, owner)
	if err == nil && s.imagined != nil && owner == s.control {
		r, err = s.svc.retainedUnder(ctx, owner, r.control, s.imagined)
	}
	if err != nil {
		return nil, err
	}
	control, err := s.svc.ledger.Line(ctx, owner)
	if err != nil {
		return nil, err
	}
	v := &view{r, DefaultBranch, time.Now(), control.Sealed}
	if s.views[owner] = v; owner == s.control {
		v.defaultBranch = s.defaultBranch
	}
	return v, nil
}

// passing reports an error that is not the fault of one table.
func passing(ctx context.Context, err error) bool {
	return ctx.Err() != nil || slices.ContainsFunc(
		[]error{store.ErrUnavailable, store.ErrLeaseLost, ledger.ErrUnknownOutcome, errCanceled, errHeld, errHorizonLost},
		func(kind error) bool { return errors.Is(err, kind) })
}

func (r *gcRun) skip(skipped ...Skipped) {
	for _, s := range skipped {
		before := r.job.Report.SkippedCount
		if r.job.Report.skip(s); !r.job.DryRun && r.job.Report.SkippedCount > before {
			r.svc.opts.Ledger.Metrics.GC.Skipped.WithLabelValues(string(s.Reason)).Inc()
		}
	}
}

func (s *sweeper) sweepGroup(ctx context.Context, dir string) error {
	g, err := s.gather(ctx, dir)
	if err != nil {
		if !passing(ctx, err) { // A row is damaged, and nothing says whose it is.
			s.skip(Skipped{Path{dir}, SkipUnreadable, err.Error()})
			s.job.SpareAll, err = true, nil
		}
		return err
	}
	var targets []*member
	for _, m := range g.own {
		for _, dir := range m.dirs {
			if dir > s.job.Cursor {
				s.ahead[dir] = true
			}
		}
		if slices.ContainsFunc(m.paths, s.job.covers) {
			targets = append(targets, m)
		}
	}
	if len(targets) > 0 {
		return s.settle(ctx, g, targets, s.verdict(g, targets))
	}
	return s.sweepFileset(ctx, g, dir)
}

// sweepFileset empties a managed fileset that has been purged, if dir is the first of its directories and nothing else has a part of any.
func (s *sweeper) sweepFileset(ctx context.Context, g *group, dir string) error {
	due := func(m *member) bool {
		return m.kind == Fileset && m.owner == s.control && m.created && m.purged && !m.needed &&
			slices.Min(m.dirs) == dir && slices.ContainsFunc(m.paths, s.job.covers)
	}
	i := slices.IndexFunc(g.all, due)
	if i < 0 {
		return nil
	}
	g, err := s.gather(ctx, g.all[i].dirs...)
	if err != nil {
		return err
	}
	targets := slices.DeleteFunc(slices.Clone(g.all), func(m *member) bool { return !due(m) })
	var skipped []Skipped
	for _, m := range targets {
		if len(targets) < len(g.all) {
			skipped = append(skipped, Skipped{m.paths[0], SkipShared, errShared.Error()})
		}
	}
	g.own = nil
	return s.settle(ctx, g, targets, skipped)
}

// settle sweeps targets, unless each has a reason to be skipped, and records what has become of them.
func (s *sweeper) settle(ctx context.Context, g *group, targets []*member, skipped []Skipped) (err error) {
	finished, swept := false, len(skipped) == 0
	if swept && len(targets) > 0 {
		if finished, err = s.collect(ctx, g, targets); err != nil && passing(ctx, err) {
			return err
		}
	}
	spared := g.spared(targets)
	for _, m := range targets {
		hidden := slices.ContainsFunc(m.dirs, func(dir string) bool { return covers(spared, dir) })
		if err != nil {
			skipped = append(skipped, g.failure(m, err))
		} else if hidden && swept {
			skipped = append(skipped, Skipped{m.paths[0], SkipShared, "a directory of its own lies in a fileset's, or in that of a table outside this run"})
		}
		if done := finished && !hidden; done && m.purged && !m.needed {
			s.freed = append(s.freed, m.id)
		} else if !done && !s.job.DryRun && s.unsettled(ctx, g, m, !swept || err != nil || hidden) {
			s.spare(m.keys)
		}
	}
	s.job.Report.Tables += int64(len(targets))
	s.skip(skipped...)
	return nil
}

func (g *group) failure(m *member, err error) Skipped {
	switch {
	case errors.Is(err, maintain.ErrForeign), errors.Is(err, errNewcomer):
		return Skipped{m.paths[0], SkipShared, err.Error()}
	case slices.ContainsFunc(g.all, func(m *member) bool { return m.unpurgedOnRef }):
		return Skipped{m.paths[0], SkipUnreadable, err.Error() + " (a drop of the same table needs its old files until it is purged)"}
	}
	return Skipped{m.paths[0], SkipUnreadable, err.Error()}
}

// unsettled reports that a later run will need m's old rows: to find its files, or to know why they must stay.
func (s *sweeper) unsettled(ctx context.Context, g *group, m *member, skipped bool) bool {
	switch {
	case (m.onBranch || m.unpurgedOnRef) && !m.handedOver: // The refs keep all that speaks for it.
		return false
	case !skipped:
		return !m.needed
	case m.needed, m.last.pointer == nil, !isMissing(ctx, s.area, m.last.File.Location):
		return true
	}
	// A table that must stay is forgotten once somebody has taken its files away. That means all of them, since
	// pruning may leave an older version, such as the one that a branch began with, which by itself would be swept.
	return (m.handedOver || m.purged || !g.reused(m)) && mayHoldFiles(ctx, s.area, m.dirs)
}

func (s *sweeper) spare(keys []store.Key) {
	for _, key := range keys {
		if s.job.SpareAll = s.job.SpareAll || len(s.job.Spare) >= maxSpared; !s.job.SpareAll {
			s.job.Spare = append(s.job.Spare, Path{key.Parent, key.Name})
		}
	}
}

// collect marks and sweeps the directories of targets. It has finished if it has left no file for a later run.
func (s *sweeper) collect(ctx context.Context, g *group, targets []*member) (finished bool, err error) {
	c := maintain.Collection{Area: s.area, IDs: map[string]bool{}, Spared: g.spared(targets), Before: s.cutoff(), Batch: min(s.rate(), warehouse.RemovalBatch)}
	for _, m := range targets {
		c.Dirs, c.Whole = append(c.Dirs, m.dirs...), m.kind == Fileset
	}
	for _, m := range g.all {
		c.IDs[m.uuid], c.IDs[m.id] = true, true
		for f, onlyHeads := range m.roots {
			root := rootOf(m.kind, f)
			if onlyHeads && s.expiring && m.owner == s.control && slices.ContainsFunc(m.paths, s.job.covers) {
				root.Edit = func(table *iceberg.Table) *iceberg.Table {
					after, _, _ := s.expired(table, f.Location)
					return cmp.Or(after, table)
				}
			}
			c.Roots = append(c.Roots, root)
		}
	}
	delete(c.IDs, "")
	c.Deleted = func(files, bytes int64) {
		if s.job.Report.free(Freed{targets[0].paths[0], files, bytes}); !s.job.DryRun {
			s.saved = time.Time{} // A node that takes over could not count these again.
			s.svc.opts.Ledger.Metrics.GC.Files.Add(float64(files))
			s.svc.opts.Ledger.Metrics.GC.Bytes.Add(float64(bytes))
		}
	}
	w := &watch{sweeper: s, group: g, horizon: s.views[s.control].horizon}
	if !s.job.DryRun {
		c.Approve = func(files int) ([]maintain.Root, error) { return w.approve(ctx, files) }
	}
	outcome, err := c.Run(ctx)
	report := &s.job.Report
	report.Listed, report.Manifests, report.Young = report.Listed+outcome.Listed, report.Manifests+outcome.Manifests, report.Young+outcome.Young
	if finished = err == nil && outcome.Young == 0 && !s.job.DryRun; finished && len(c.Roots) == 0 && len(c.Spared) == 0 {
		c.RemoveEmptyDirs()
	}
	return finished, firstError(err, w.end(ctx))
}

func (s *sweeper) rate() int { return cmp.Or(s.job.Rate, DefaultGCRate) }
