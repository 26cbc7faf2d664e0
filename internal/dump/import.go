package dump

import (
	"context"
	"errors"
	"io"
	"iter"

	"github.com/tarncatalog/tarn/internal/store"
)

// Verify reads a dump as Import would, and reports the rows read so far.
func Verify(ctx context.Context, file io.Reader, progress func(rows int64)) (Summary, error) {
	r, err := newReader(ctx, file, progress)
	if err != nil {
		return Summary{}, err
	}
	c := r.contents() // The reader keeps its first error, for End.
	skip(c.Formats)
	skip(c.Lines)
	skip(c.Commits)
	skip(c.Entries)
	skip(c.Keys)
	skip(c.Kept)
	for _, index := range store.Indexes {
		skip(c.Index(index))
	}
	skip(c.Receipts)
	skip(c.Jobs)
	err = c.End()
	return r.summary, err
}

func skip[T any](rows iter.Seq2[T, error]) {
	for _, err := range rows {
		if err != nil {
			return
		}
	}
}

// ErrNotEmpty reports a target that holds a catalog.
var ErrNotEmpty = errors.New("it already holds a catalog")

// Import loads a dump into an empty store, whole or not at all. The copy deletes no file until it has passed a check.
func Import(ctx context.Context, to store.Store, file io.Reader, progress func(rows int64)) (Summary, error) {
	r, err := newReader(ctx, file, progress)
	if err != nil {
		return Summary{}, err
	}
	contents := r.contents()
	contents.Jobs = withHold(contents.Jobs)
	if err = to.Load(ctx, contents); errors.Is(err, store.ErrNotEmpty) {
		err = ErrNotEmpty
	}
	return r.summary, err
}

// withHold adds a hold after the last job, so that it lands along with them.
func withHold(jobs iter.Seq2[store.Job, error]) iter.Seq2[store.Job, error] {
	return func(yield func(store.Job, error) bool) {
		hold := store.NewHold("import")
		for job, err := range jobs {
			if hold.ID = max(hold.ID, job.ID); !yield(job, err) || err != nil {
				return
			}
		}
		hold.ID++
		yield(hold, nil)
	}
}
