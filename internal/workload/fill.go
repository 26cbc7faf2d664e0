package workload

import (
	"context"
	"fmt"
	"net/http"
	"slices"
)

// Fill makes the tables and their histories, and tries the work once.
func (j *Job) Fill(ctx context.Context) error {
	j.tables = make([]*table, j.work.Tables)
	err := j.each(ctx, len(j.tables), func(ctx context.Context, w *worker, i int) (err error) {
		if j.tables[i], err = w.create(ctx); err != nil {
			return fmt.Errorf("create a table: %w", err)
		}
		return w.seed(ctx, j.tables[i])
	})
	if err != nil {
		return err
	}
	return j.each(ctx, 1, func(ctx context.Context, w *worker, _ int) error { return w.probe(ctx) })
}

// seed commits the last snapshots one at a time, so that the table's logs are as long as a real one's,
// as far as that takes no more than a few seconds.
func (w *worker) seed(ctx context.Context, t *table) error {
	const bulk, logLength, budget = 500, 100, 160_000 // The budget counts each snapshot in each file that is written.
	singles := min(logLength, budget/max(1, w.work.Tables*w.work.Snapshots))
	for left := w.work.Snapshots; left > 0; {
		n := max(1, min(bulk, left-singles))
		if err := w.try(ctx, []*table{t}, n); err != nil {
			return fmt.Errorf("commit to table %s: %w", t.name, err)
		}
		left -= n
	}
	return nil
}

// probe finds out what the catalog supports.
func (w *worker) probe(ctx context.Context) error {
	if w.work.Snapshots == 0 {
		return w.step(ctx)
	}
	first := w.tables[0]
	if err := w.load(ctx, first, false); err != nil {
		return err
	} else if w.work.kind == revalidating && first.seen.tag == "" {
		return fmt.Errorf("%w: a load has no ETag", ErrUnsupported)
	}
	if w.work.Writes() {
		if err := w.probeExpiry(ctx, first); err != nil {
			return err
		}
	}
	err := w.step(ctx)
	lacking := []int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotAcceptable, http.StatusNotImplemented}
	if w.work.kind == transacting && slices.Contains(lacking, statusOf(err)) {
		return fmt.Errorf("%w: a commit to several tables gets status %d", ErrUnsupported, statusOf(err))
	}
	return err
}

// probeExpiry believes that a catalog cannot expire snapshots once it has twice failed to. Some say so with a 500.
func (w *worker) probeExpiry(ctx context.Context, t *table) error {
	before := t.head()
	t.most = len(t.ids)
	for tries := 0; tries < 2 && t.head() == before; tries++ {
		err := w.try(ctx, []*table{t}, 1)
		if statusOf(err) != 0 {
			err = w.load(ctx, t, false)
		}
		if err != nil {
			return err
		}
	}
	if w.grows, t.most = t.head() == before, 0; !w.grows {
		for _, t := range w.tables {
			t.most = w.work.Snapshots + swing
		}
	}
	return nil
}
