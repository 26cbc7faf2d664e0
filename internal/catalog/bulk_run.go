package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// runner is one call's work on a run.
type runner struct {
	id string
	*runBody
	branch   *Branch
	scanner  *scanner
	editor   editor
	progress progressBody // as the last commit left it

	found     []Match     // and not yet in a batch
	unscanned store.Range // below them

	commits  []string
	refusals []Match
}

func (r *runner) status() BulkStatus {
	return BulkStatus{r.id, r.Ref, r.Bulk, r.progress.BulkCounts, r.progress.rest().Empty(), r.commits, r.refusals}
}

// errOvertaken reports that another call has made the batch.
var errOvertaken = errors.New("the run has moved on")

// ContinueBulk works on a run for about a second, or until its next commit. It is safe to repeat, on any node.
// An error that is a Refusal means that this call applied nothing.
func (c Catalog) ContinueBulk(ctx context.Context, id string) (BulkStatus, error) {
	r, err := c.openRun(ctx, id)
	switch {
	case err != nil:
		return BulkStatus{}, err
	case r.progress.rest().Empty():
		return r.status(), nil
	case r.Principal != signedIn(ctx):
		return BulkStatus{}, c.svc.deny(ctx, "only %s, who started run %s, may go on with it", principalName(r.Principal), id)
	}
	c.once, c.signature = nil, Signature{Author: r.Author}
	if err := r.prepare(ctx, c); err != nil {
		return BulkStatus{}, err
	}
	for end := time.Now().Add(bulkStepTime); err == nil && !r.progress.rest().Empty() && time.Now().Before(end); {
		err = r.step(ctx, end)
	}
	switch {
	case err == nil, len(r.commits) > 0 && !errors.Is(err, ErrUnknownOutcome): // The next call will meet the error again.
	case errors.Is(err, errOvertaken):
		return c.BulkRun(ctx, id)
	default:
		return BulkStatus{}, err
	}
	return r.status(), nil
}

func (r *runner) prepare(ctx context.Context, c Catalog) (err error) {
	if len(r.Unknown) > 0 {
		return refuse(ErrUnsupported, "Run %s was started by a newer release of Tarn, and needs a node of that one", r.id)
	}
	if r.branch, err = c.at(ctx, c.svc.ledger.Latest, Revision{Ref: r.Ref}); err != nil {
		return err
	} else if err := r.checkLine(); err != nil {
		return err
	}
	if r.editor, err = r.compile(bulkScope); err != nil {
		return err
	}
	r.unscanned = r.progress.rest()
	r.scanner, err = c.newScanner(ctx, r.Where, r.At)
	return err
}

// checkLine stops a run that a reset may have been meant to undo.
func (r *runner) checkLine() error {
	if r.branch.pinned != nil || r.branch.line != r.Line {
		return refuse(ErrStaleHead, "Branch %s has been reset or made again since run %s began, so that cannot go on. Start a new one", r.Ref, r.id)
	}
	return nil
}

// step scans for a batch, and commits it.
func (r *runner) step(ctx context.Context, end time.Time) (err error) {
	size := r.BatchSize
	if r.Atomic {
		size = MaxAtomicEntries
	}
	// It looks one match further, so that the last batch knows that it is. A long
	// search for few matches is recorded as it goes, so that it too can be resumed.
	patience := end.Add(4 * bulkStepTime)
	for len(r.found) <= size && !r.unscanned.Empty() && (r.Atomic || time.Now().Before(patience)) {
		var more []Match
		if more, r.unscanned, err = r.scanner.page(ctx, r.unscanned, true); err != nil {
			return err
		}
		r.found = append(r.found, more...)
	}
	matches, passed := r.found, r.unscanned.High
	if r.found = nil; len(matches) > size && r.Atomic {
		return refuse(ErrInvalid, "More than %d entries match, which is the most that an atomic run takes. Narrow the condition, or run it in batches", size)
	} else if len(matches) > size {
		matches, r.found, passed = matches[:size], matches[size:], matches[size-1].Path.key()
	}
	return r.commit(ctx, matches, passed)
}

func (r *runner) commit(ctx context.Context, matches []Match, passed store.Key) error {
	b := r.branch
	latest, err := b.svc.ledger.Latest(ctx, r.Line)
	if err != nil {
		return err
	}
	// It locks each match where it is now, so whatever has taken its old name does not wait.
	places := make([]store.Key, len(matches))
	for i, m := range matches {
		places[i] = m.Path.key()
	}
	reader := latest.Reader()
	rows, err := b.findAgain(ctx, reader, matches, places)
	if err != nil {
		return err
	}
	req := ledger.Request{Keys: []store.Key{progressKey(r.id)}, Narrow: true, Leased: r.Atomic}
	for i, row := range rows {
		if !row.Dead {
			places[i], req.Keys = row.Key, append(req.Keys, row.Key)
		}
	}
	var done *batch
	_, landed, err := writeKeys(ctx, b, req, nil, func(tx *ledger.Tx) (none struct{}, _ error) {
		row, progress, err := findProgress(ctx, tx.Get, r.id)
		if err = firstError(err, r.checkLine()); err != nil {
			return none, err
		} else if progress.rest() != r.progress.rest() {
			return none, errOvertaken
		}
		tx.Adopt(reader)
		done = &batch{runner: r, tx: tx, after: progress}
		done.after.Parent, done.after.Name = passed.Parent, passed.Name
		if err := done.decide(ctx, matches, places); err != nil {
			return none, err
		}
		tx.Header().Message = fmt.Sprintf("Bulk %s %s: %d changed where %.200s", r.verb(), r.id, done.after.Changed-progress.Changed, strings.Join(strings.FieldsFunc(r.Where, unicode.IsControl), " "))
		return none, tx.Put(row, done.after, nil)
	})
	if err == nil {
		r.found = slices.Concat(matches[done.taken:], r.found)
		r.progress, r.commits = done.after, append(r.commits, landed.Commit)
		r.refusals = append(r.refusals, done.refused[:min(len(done.refused), MaxReportedRefusals-len(r.refusals))]...)
	}
	return err
}
