package migrate

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/tarncatalog/tarn/client"
)

// workers is how many entries are on their way at once. Their commits share flushes.
const workers = 8

// The outcomes that leave an entry behind. The others are [client.MigrationResult]'s.
const (
	Conflict = "conflict"
	Failed   = "failed"
)

// Result is what became of one entry.
type Result struct {
	Kind     string
	Path     []string
	Location string
	client.MigrationResult

	absent bool // Tarn refused it
}

// Left reports that Tarn lacks something of the entry that the source has.
func (r Result) Left() bool { return r.Outcome == Conflict || r.Outcome == Failed }

// Run brings the entries to Tarn, parents first, and returns their results in order of path.
// It fails only if Tarn cannot go on; what it had brought by then stays.
func Run(ctx context.Context, to *client.Client, entries []Entry, dryRun bool, progress func(done, total int)) ([]Result, error) {
	entries = plan(entries)
	results := make([]Result, len(entries))
	held := map[string]bool{pathKey(nil): true} // the namespaces that Tarn has, or after a real run would have
	var mu sync.Mutex
	done := 0
	for start, end := 0, 0; start < len(entries); start = end {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(workers)
		for ; end < len(entries) && entries[end].wave() == entries[start].wave(); end++ {
			entry, result := entries[end], &results[end]
			group.Go(func() (err error) {
				*result, err = bring(ctx, to, entry, held, dryRun)
				mu.Lock()
				defer mu.Unlock()
				done++
				progress(done, len(entries))
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
		for _, result := range results[start:end] {
			if result.Kind == Namespace && !result.absent {
				held[pathKey(result.Path)] = true
			}
		}
	}
	slices.SortStableFunc(results, func(a, b Result) int { return slices.Compare(a.Path, b.Path) })
	return results, nil
}

func bring(ctx context.Context, to *client.Client, entry Entry, held map[string]bool, dryRun bool) (Result, error) {
	if ctx.Err() != nil {
		return Result{}, context.Cause(ctx)
	}
	orphan := !held[pathKey(entry.Path[:len(entry.Path)-1])]
	if entry.locate != nil && !orphan {
		entry.Location, entry.Fault = entry.locate(ctx)
	}
	result := Result{Kind: entry.Kind, Path: entry.Path, Location: entry.Location, absent: true}
	fail := func(reason string) (Result, error) {
		result.Outcome, result.Reason = Failed, reason
		return result, nil
	}
	switch {
	case orphan:
		return fail("its namespace was not brought")
	case entry.Kind == Namespace: // Even with a fault, it must hold what the source did list.
	case held[pathKey(entry.Path)]:
		return fail("the source has a namespace of this name too, and Tarn cannot hold both")
	case entry.Fault != nil:
		return fail(entry.Fault.Error())
	case entry.Location == "":
		return fail("the source gives it no metadata location, so it may not be Iceberg's")
	}
	reply, err := to.Migrate(ctx, client.Migration{
		Kind: client.Kind(entry.Kind), Path: entry.Path, MetadataLocation: entry.Location, Properties: entry.Properties, DryRun: dryRun,
	})
	if reason, ok := aboutEntry(err); ok {
		return fail(reason)
	} else if err != nil {
		return result, err
	}
	result.MigrationResult, result.absent = *reply, reply.Outcome == Conflict
	if entry.Fault != nil {
		return fail(entry.Fault.Error())
	}
	return result, nil
}

// aboutEntry returns the reason for a refusal that other entries need not meet.
func aboutEntry(err error) (string, bool) {
	reply, replied := errors.AsType[*client.Error](err)
	switch {
	case !replied && errors.Is(err, client.ErrInvalid):
		return err.Error(), true
	case !replied || reply.Type == "":
		return "", false
	case reply.Type == "NoSuchFileException":
		return "Tarn's server finds no such file. " + reply.Message, true
	case errors.Is(err, client.ErrInvalid), errors.Is(err, client.ErrConflict), errors.Is(err, client.ErrNotFound),
		reply.StatusCode == http.StatusForbidden:
		return reply.Message, true
	case reply.StatusCode == http.StatusInternalServerError:
		return reply.Message + "; a rerun shows whether it was brought", true
	}
	return "", false
}
