package catalog

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// recordTest judges a record, given what dropFate says of it.
type recordTest func(r record, purged bool, heldUntil time.Time) bool

// eachFate visits the records of contents, with what dropFate says of each.
func eachFate(ctx context.Context, control, contents ledger.Snapshot, visit func(r record, purged bool, heldUntil time.Time)) error {
	var page []record
	flush := func() error {
		marks, keys := control.Reader(), make([]store.Key, len(page))
		for i, r := range page {
			keys[i] = purgeKey(r.DropID)
		}
		if err := marks.Prefetch(ctx, keys); err != nil {
			return err
		}
		for _, r := range page {
			purged, heldUntil, err := dropFate(ctx, marks.Get, &r.droppedBody)
			if err != nil {
				return err
			}
			visit(r, purged, heldUntil)
		}
		page = page[:0]
		return nil
	}
	for r, err := range records(ctx, contents) {
		if page = append(page, r); err == nil && len(page) == recordsPerCommit {
			err = flush()
		}
		if err != nil {
			return err
		}
	}
	return flush()
}

// recordsWhere returns the ids of the entries whose records, on b, pass a test.
func (b *Branch) recordsWhere(ctx context.Context, test recordTest) (ids []string, _ error) {
	control, err := b.svc.ledger.Latest(ctx, b.control)
	if err != nil {
		return nil, err
	}
	contents, err := b.take(ctx, b.svc.ledger.Latest)
	if err != nil {
		return nil, err
	}
	err = eachFate(ctx, control, contents, func(r record, purged bool, heldUntil time.Time) {
		if test(r, purged, heldUntil) {
			ids = append(ids, r.id)
		}
	})
	return ids, err
}

// editRecords edits those of some entries' records that pass a test when the write is decided.
// The test may rest on a purge, which is never taken back, but not on the lack of one.
func (b *Branch) editRecords(ctx context.Context, message string, ids []string, test recordTest, edit func(*ledger.Tx, record) error) error {
	b.access, b.once = nil, nil // It is the catalog's own decision.
	for some := range slices.Chunk(ids, recordsPerCommit) {
		keys := make([]store.Key, len(some))
		for i, id := range some {
			keys[i] = droppedKey(id)
		}
		err := change(ctx, b, message, nil, func(tx *ledger.Tx) error {
			control, err := b.svc.ledger.Latest(ctx, b.control)
			if err != nil {
				return err
			}
			rows, err := tx.Peek(ctx, keys)
			if err != nil {
				return err
			}
			for _, row := range rows {
				r, err := recordOf(row)
				if err != nil {
					return err
				}
				purged, heldUntil, err := dropFate(ctx, control.Get, &r.droppedBody)
				if err == nil && test(r, purged, heldUntil) {
					err = edit(tx, r)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// forgetDropped removes the records of some entries from every branch, if they are purged and no longer held.
// It is for entries whose files have been freed.
func (c Catalog) forgetDropped(ctx context.Context, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	return c.forget(ctx, time.Now(), func(*Branch) ([]string, error) { return ids, nil })
}

// forgetSpent removes the purged records that lead to no file.
func (c Catalog) forgetSpent(ctx context.Context, now time.Time) error {
	jobs, err := c.svc.ledger.PendingJobs(ctx)
	if err != nil {
		return err
	}
	return c.forget(ctx, now, func(b *Branch) ([]string, error) {
		return b.recordsWhere(ctx, func(r record, purged bool, heldUntil time.Time) bool {
			subject, job := r.job(c.warehouse)
			if !purged || heldUntil.After(now) || slices.ContainsFunc(jobs, func(j store.Job) bool { return j.Subject == subject }) {
				return false
			} else if body, ok := r.metadataFile(); ok {
				// Only the record may tell gc to leave the table alone, if another branch has it from before.
				forbids := r.Kind == Table && !r.Doomed && !r.AllowsGC && body.forbidsGC()
				return isMissing(ctx, c.area, body.File.Location) && (!forbids || !mayHoldFiles(ctx, c.area, body.Dirs))
			}
			return knownOnBranch(r.Kind) && (!job.Fileset || r.Doomed)
		})
	})
}

func (c Catalog) forget(ctx context.Context, now time.Time, which func(*Branch) ([]string, error)) error {
	control, err := c.svc.ledger.Latest(ctx, c.control)
	if err != nil {
		return err
	}
	over := func(r record, purged bool, heldUntil time.Time) bool {
		return r.Doomed || purged && !heldUntil.After(now)
	}
	for ref, err := range children(ctx, control, refsParent, BranchRef) {
		var b *Branch
		var ids []string
		if err == nil {
			b, err = c.at(ctx, c.svc.ledger.Latest, Revision{Ref: ref.Name})
		}
		if err == nil && b.pinned == nil {
			ids, err = which(b)
		}
		if err == nil {
			err = b.editRecords(ctx, "Forget purged entries", ids, over, func(tx *ledger.Tx, r record) error {
				_, err := r.remove(ctx, tx)
				return err
			})
		}
		if err != nil && !errors.Is(err, ErrNoRef) { // A branch may be deleted meanwhile.
			return err
		}
	}
	return nil
}
