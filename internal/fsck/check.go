// Package fsck checks a store and repairs it, beside any nodes that use it.
//
// A check reads one snapshot of the store a fixed number of times, and joins what it finds by
// sorting. So its memory grows with the lines and refs, and not with the commits or entries.
// What a row's body means is for package catalog to say.
//
// Invariant: a repair only adds commits and rebuilds derived rows. It edits no history and touches no file.
package fsck

import (
	"context"
	"errors"
	"fmt"

	"github.com/tarncatalog/tarn/internal/catalog"
	"github.com/tarncatalog/tarn/internal/spill"
	"github.com/tarncatalog/tarn/internal/store"
)

// Options configures a check or a repair.
type Options struct {
	// Catalog says where tables may have files.
	Catalog catalog.Options
	// Deep also reads each current metadata file and its manifest lists.
	Deep bool
	// Progress, if set, hears of each step. The total is 0 where it is not known.
	Progress func(stage string, done, total int64)
}

// Check looks for faults in the store as of one moment. If there are none, it ends
// the holds on deleting files that were in place at that moment.
func Check(ctx context.Context, s store.Store, opts Options) (*Report, error) {
	doctor := catalog.NewDoctor(s, opts.Catalog)
	defer doctor.Close()
	report, err := check(ctx, s, doctor, opts, nil)
	if err != nil || report.Count > 0 {
		return report, err
	}
	for _, id := range report.holds {
		if err := s.FinishJob(ctx, id, ""); err != nil {
			return nil, fmt.Errorf("the store is sound, but the hold on deleting files could not be ended: %w", err)
		}
	}
	wasHeld := report.Held
	report.Held, err = doctor.Held(ctx)
	report.Released = wasHeld && !report.Held
	return report, err
}

// checker is one check.
type checker struct {
	*Report
	ctx     context.Context
	opts    Options
	scan    store.Scan
	doctor  *catalog.Doctor
	rebuild *rebuilder // if set, it mends derived rows as they are found

	lines    map[store.LineID]*line
	ordered  []*line
	kept     map[store.LineID]store.Kept
	catalogs []*catalogState
	views    []*view
	// ids has the id of each commit that a line, a tag or a pruning names, or "" if there is no such commit.
	ids map[place]string

	commits, current, relations, index spill.Sorter

	stage       string
	done, total int64
	headSum     int64
}

// place is a commit, whatever its id.
type place struct {
	line store.LineID
	seq  store.Seq
}

func check(ctx context.Context, s store.Store, doctor *catalog.Doctor, opts Options, rebuild *rebuilder) (*Report, error) {
	c := &checker{
		Report: &Report{Faults: []Fault{}, listed: map[Kind]int{}}, ctx: ctx, opts: opts, doctor: doctor, rebuild: rebuild,
		lines: map[store.LineID]*line{}, kept: map[store.LineID]store.Kept{}, ids: map[place]string{},
	}
	for _, s := range []*spill.Sorter{&c.commits, &c.current, &c.relations, &c.index} {
		defer s.Close()
	}
	err := s.Scan(ctx, func(scan store.Scan) error {
		c.scan = scan
		return inTurn(c.readLines, c.readKept, c.readCatalogs, c.checkLogs, c.checkMerges, c.checkRefs, c.checkRows, c.readIndexes, c.checkJobs)
	})
	if err == nil { // The rest needs no snapshot, and one that is kept open makes the database grow.
		err = inTurn(c.checkIndexes, c.checkEntries, c.checkRelations)
	}
	if ctx.Err() != nil {
		err = errors.Join(err, ctx.Err())
	}
	return c.Report, err
}

func inTurn(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) begin(stage string, total int64) { c.stage, c.done, c.total = stage, 0, total }

func (c *checker) tick() {
	if c.done++; c.opts.Progress != nil {
		c.opts.Progress(c.stage, c.done, c.total)
	}
}

func (c *checker) checkJobs() error {
	for job, err := range c.scan.Jobs() {
		switch {
		case err != nil:
			return err
		case job.Done:
		case job.Subject == store.Hold:
			c.Held, c.holds = true, append(c.holds, job.ID)
		default:
			if err := catalog.CheckJob(job); err != nil {
				c.add(Fault{Kind: BadJob, Problem: err.Error(), plan: func(context.Context) (catalog.Remedy, error) { return c.doctor.CancelJob(job), nil }})
			}
		}
	}
	return nil
}
