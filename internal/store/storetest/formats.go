package storetest

import (
	"errors"
	"time"

	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/version"
)

const nextFormat = store.NewestFormat + 1

func (f *fixture) formats() (formats []store.Format) {
	f.Helper()
	steps, err := f.Formats(f.Context())
	f.must(err)
	for _, step := range steps {
		f.equal("the release that set it", step.Release, version.String())
		f.equal("a plausible time", time.Since(step.Time).Abs() < time.Hour, true)
		formats = append(formats, step.Format)
	}
	return formats
}

func newFormat(f *fixture) {
	f.must(f.Finalize(f.Context(), store.NewestFormat, time.Hour))
	f.must(f.Finalize(f.Context(), store.NewestFormat-1, time.Hour))
	f.equal("formats", f.formats(), []store.Format{store.NewestFormat})
	f.equal("a new line's format", f.state(f.line).Format, store.NewestFormat)
}

func liveNodesBlockFinalize(f *fixture) {
	f.must(f.Beat(f.Context(), "older", []byte(`{}`)))
	if err := f.Finalize(f.Context(), nextFormat, time.Hour); !errors.Is(err, store.ErrOlderNode) {
		f.Fatalf("Finalize = %v, want ErrOlderNode", err)
	}
	f.equal("formats", f.formats(), []store.Format{store.NewestFormat})
	f.equal("a commit after the refusal", f.commit(put(key("", "a"), "a", 1)), store.Seq(1))

	f.must(f.Finalize(f.Context(), nextFormat, 0)) // The node now counts as silent.
	// One that is shut out already has nothing more to lose.
	f.must(f.Finalize(f.Context(), nextFormat+1, time.Hour))
	f.equal("formats", f.formats(), []store.Format{store.NewestFormat, nextFormat, nextFormat + 1})
}

func finalizeShutsOut(f *fixture) {
	ctx := f.Context()
	w := write(start, nil, put(key("", "a"), "a", 1))
	w.Jobs = []store.Job{{Subject: "a", Body: []byte(`{}`)}}
	job := f.append(w)[0].Jobs[0]
	lease := store.Lease{ID: "held", Line: f.line, Locks: []store.Lock{{Key: key("", "leased"), Exclusive: true}}}
	_, err := f.QueueLease(ctx, lease, time.Hour)
	f.must(err)
	f.must(f.Finalize(ctx, nextFormat, time.Hour))

	only := func(_ any, err error) error { return err }
	appended := only(f.Append(ctx, f.line, []*store.Write{write(start, nil, put(key("", "b"), "b", 1))}))
	f.equal("the write is known not to have landed", errors.Is(appended, store.ErrRolledBack), true)
	lease.ID = "wanted"
	for call, err := range map[string]error{
		"Append":      appended,
		"CreateLine":  only(f.CreateLine(ctx, store.Origin{Token: "token"}, false)),
		"Heads":       only(f.Heads(ctx, []store.LineID{f.line})),
		"Lines":       only(f.Lines(ctx, []store.LineID{f.line})),
		"PendingJobs": only(f.PendingJobs(ctx)),
		"FinishJob":   f.FinishJob(ctx, job, ""),
		"QueueLease":  only(f.QueueLease(ctx, lease, time.Hour)),
		"RenewLease":  f.RenewLease(ctx, "held", time.Hour),
		"Beat":        f.Beat(ctx, "late", []byte(`{}`)),
	} {
		refusal, _ := errors.AsType[*store.FormatError](err)
		if refusal == nil || *refusal != (store.FormatError{Format: nextFormat, Release: version.String()}) {
			f.Errorf("%s = %v, want a refusal that names the format and its release", call, err)
		}
	}
	f.equal("the refused write's row", f.get(99, key("", "b")).Dead, true)
	jobs, err := f.JobsOn(ctx, "a")
	f.must(err)
	f.equal("the job is done", jobs[0].Done, false)
	nodes, err := f.Nodes(ctx)
	f.must(err)
	f.equal("nodes, of which the one that is shut out is still heard", len(nodes), 1)
}
