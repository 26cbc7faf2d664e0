package fsck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tarncatalog/tarn/internal/catalog"
	"github.com/tarncatalog/tarn/internal/store"
)

// Step is a fault, and either what a repair does about it or why it can do nothing.
type Step struct {
	Fault
	Action string `json:"action,omitempty"`
	Cannot string `json:"cannot,omitempty"`

	apply func(context.Context) error
}

// Outcome is the result of a repair.
type Outcome struct {
	// Done lists what has been mended, and Left the faults that the last check found.
	Done []Step `json:"done"`
	Left []Step `json:"left"`
	// DoneCount and LeftCount include those that are too many to list.
	DoneCount int64 `json:"done-count"`
	LeftCount int64 `json:"left-count"`
	// Held says that Tarn deletes no file until a Check passes.
	Held bool `json:"deletions-held"`
}

// maxIdleRounds ends a repair whose remedies do not lessen the faults. A few such
// rounds are usual, since a ref's entries are checked only once its history is sound.
const maxIdleRounds = 8

// Repair checks the store, files included, and plans a remedy for each fault. With apply it carries
// them out and checks again, until it can do no more. After an error the outcome says what was done.
func Repair(ctx context.Context, s store.Store, opts Options, apply bool) (*Outcome, error) {
	r := &repair{Outcome: &Outcome{Done: []Step{}}, store: s, opts: opts, doctor: catalog.NewDoctor(s, opts.Catalog)}
	defer r.doctor.Close()
	r.opts.Deep = true
	for idle := 0; ; {
		before := r.LeftCount
		if err := r.plan(ctx); err != nil {
			return r.Outcome, err
		}
		if r.LeftCount >= before {
			idle++
		}
		if !apply || idle > maxIdleRounds || !slices.ContainsFunc(r.Left, func(s Step) bool { return s.Action != "" }) {
			return r.Outcome, nil
		}
		if err := r.round(ctx); err != nil {
			return r.Outcome, err
		}
	}
}

type repair struct {
	*Outcome
	store  store.Store
	opts   Options
	doctor *catalog.Doctor
	report *Report // the last
}

func (r *repair) progress(stage string, done, total int) {
	if r.opts.Progress != nil {
		r.opts.Progress(stage, int64(done), int64(total))
	}
}

func (r *repair) plan(ctx context.Context) (err error) {
	if r.report, err = check(ctx, r.store, r.doctor, r.opts, nil); err != nil {
		return err
	}
	r.Left, r.LeftCount, r.Held = []Step{}, r.report.Count, r.report.Held
	for i, f := range r.report.Faults {
		r.progress("Planning", i, len(r.report.Faults))
		remedy, err := f.plan(ctx)
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil { // In a damaged store, one fault must not stand in the way of the others.
			remedy = catalog.Remedy{Cannot: err.Error()}
		}
		r.Left = append(r.Left, Step{f, remedy.Action, remedy.Cannot, remedy.Apply})
	}
	return nil
}

// round carries out the plan. Commits rely on derived rows, so if any is wrong it mends only those.
func (r *repair) round(ctx context.Context) error {
	// Each round has a hold of its own, in case a check elsewhere has just ended the last.
	if err := r.doctor.HoldDeletions(ctx); err != nil {
		return err
	}
	r.Held = true
	if slices.ContainsFunc(r.Left, func(s Step) bool { return s.Kind.derived() }) {
		return r.rebuild(ctx)
	}
	var failure error // The other faults are mended in spite of it.
	for i, step := range r.Left {
		if r.progress("Repairing", i, len(r.Left)); step.apply == nil {
			continue
		}
		if done, err := catalog.Applied(step.apply(ctx)); err != nil {
			failure = cmp.Or(failure, fmt.Errorf("mend %s: %w", step.Fault, err))
			if ctx.Err() != nil || errors.Is(err, store.ErrUnavailable) {
				break
			}
		} else if done {
			r.note(step)
			r.DoneCount++
		}
	}
	return failure
}

func (r *repair) note(step Step) {
	if len(r.Done) < maxListed {
		r.Done = append(r.Done, step)
	}
}

func (r *repair) rebuild(ctx context.Context) error {
	rebuild, opts := &rebuilder{store: r.store, counts: map[catalog.Home]int{}}, r.opts
	opts.Deep = false
	if _, err := check(ctx, r.store, r.doctor, opts, rebuild); err != nil {
		return err
	}
	if rebuild.flush(ctx); rebuild.err != nil {
		return fmt.Errorf("rebuild derived rows: %w", rebuild.err)
	}
	for _, step := range r.Left {
		if step.Kind.derived() {
			r.note(step)
		}
	}
	for home, count := range rebuild.counts {
		r.DoneCount += int64(count)
		if err := r.doctor.Record(ctx, home, fmt.Sprintf("Rebuild derived rows from the log (faults: %d)", count)); err != nil {
			return err
		}
	}
	return nil
}
