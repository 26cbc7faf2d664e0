package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// maxRemembered bounds the tables whose expiry a run remembers from one branch to the next.
const maxRemembered = 20_000

// expire is a run's first step. It ends with the horizon's rise.
func (r *gcRun) expire(ctx context.Context) error {
	if err := r.purgeForAge(ctx); err != nil {
		return err
	}
	// Branches that share a version share what follows it, too.
	outcomes := map[string][]byte{}
	err := r.eachBranch(ctx, func(b *Branch, contents ledger.Snapshot) error {
		filter := store.Filter{Kinds: []Kind{Table}, PathPrefix: strings.Join(r.job.Scope, ".")}
		for rest := store.AllKeys; !rest.Empty(); {
			rows, next, err := contents.Select(ctx, rest, false, filter)
			for i := 0; i < len(rows) && err == nil; i++ {
				if len(outcomes) >= maxRemembered {
					clear(outcomes)
				}
				err = firstError(r.expireTable(ctx, b, rows[i], outcomes), r.tick(ctx))
			}
			if rest = next; err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil || r.job.DryRun {
		return err
	}
	_, err = r.raiseHorizon(ctx, r.horizonTime())
	return err
}

func (r *gcRun) purgeForAge(ctx context.Context) error {
	if len(r.job.Scope) > 0 {
		return nil
	}
	drops, err := r.purgeAged(ctx, r.job.Started, r.job.DryRun)
	if r.job.Report.Purged += int64(len(drops)); err != nil || !r.job.DryRun {
		return err
	}
	kept, err := r.retention(ctx)
	if r.aged = map[string]bool{}; kept.Hold == 0 {
		for _, id := range drops {
			r.aged[id] = true
		}
	}
	return err
}

// eachBranch visits every branch. It passes over one that is deleted or reset meanwhile.
func (c Catalog) eachBranch(ctx context.Context, visit func(*Branch, ledger.Snapshot) error) error {
	control, err := c.svc.ledger.Latest(ctx, c.control)
	if err != nil {
		return err
	}
	for row, err := range children(ctx, control, refsParent, BranchRef) {
		var b *Branch
		var contents ledger.Snapshot
		if err == nil {
			b, err = c.at(ctx, c.svc.ledger.Latest, Revision{Ref: row.Name})
		}
		if err == nil && b.pinned == nil {
			if contents, err = c.svc.ledger.Latest(ctx, b.line); err == nil {
				err = visit(b, contents)
			}
		}
		if err != nil && !errors.Is(err, ErrNoRef) && !errors.Is(err, ledger.ErrLineChanged) {
			return err
		}
	}
	return nil
}

// expired returns table without its old snapshots, and counts them.
func (r *gcRun) expired(table *iceberg.Table, file string) (*iceberg.Table, int, error) {
	if iceberg.ForbidsGC(table.Properties()[iceberg.GCEnabled]) {
		return table, 0, nil
	}
	return table.Expire(iceberg.Expiry{Now: r.job.Started, Age: r.job.Age(), AtLeast: r.job.OlderThanMS != nil}, file)
}

// expireTable notes in outcomes, under the row's body, the body that has replaced it, or nil if none need.
func (r *gcRun) expireTable(ctx context.Context, b *Branch, row store.Row, outcomes map[string][]byte) error {
	path, was := pathOf(row.Key), digest(row.Body)
	next, decided := outcomes[was]
	if !r.job.covers(path) || decided && next == nil {
		return nil
	}
	count := 0
	edit := func(table *iceberg.Table, file string) (after *iceberg.Table, err error) {
		after, count, err = r.expired(table, file)
		return after, err
	}
	body, err := decodeRow[pointer](row)
	switch {
	case err != nil:
	case body.File.unchecked(), body.migrating(), body.Summary != nil && body.Summary.Snapshots == 0:
		return nil
	case r.job.DryRun:
		var doc document
		if doc, err = b.open(ctx, Table, body.File); err == nil {
			_, err = edit(doc.(*iceberg.Table), body.File.Location)
		}
		outcomes[was] = nil
	default:
		_, err = b.tidy(ctx, "Expire old snapshots of table "+path.String(), row.Key, edit, outcomes)
	}
	switch {
	case err == nil:
		if r.job.Report.Snapshots += int64(count); !r.job.DryRun {
			r.svc.opts.Ledger.Metrics.GC.Snapshots.Add(float64(count))
		}
	case passing(ctx, err), errors.Is(err, ledger.ErrLineChanged):
		return err
	case !errors.Is(err, ErrNoTable):
		r.skip(Skipped{path, SkipUnreadable, fmt.Sprintf("cannot expire its snapshots on branch %s: %v", b.rev.Ref, err)})
	}
	return nil
}

// AllowGC removes a table's own gc.enabled on every branch that has it under that name, live or else dropped, and returns those
// where there was one to remove. No client can do that in CleanupByTarn, where the property must stay false.
func (c Catalog) AllowGC(ctx context.Context, path Path) (branches []string, err error) {
	if err := c.need(ctx, auth.Manage); err != nil {
		return nil, err
	}
	outcomes := map[string][]byte{}
	absent := refuse(ErrNoTable, "Table does not exist on any branch: %s", path)
	err = c.eachBranch(ctx, func(b *Branch, contents ledger.Snapshot) error {
		entry, err := find(ctx, contents.Get, Table, path)
		if errors.Is(err, ErrNoTable) {
			found, err := b.allowGCOfDropped(ctx, path)
			if found {
				absent, branches = nil, append(branches, b.rev.Ref)
			}
			return err
		} else if err != nil {
			return err
		}
		absent = nil
		changed, err := b.tidy(ctx, "Allow gc for table "+path.String(), entry.Key, func(table *iceberg.Table, file string) (*iceberg.Table, error) {
			if !iceberg.ForbidsGC(table.Properties()[iceberg.GCEnabled]) {
				return table, nil
			}
			return table.AllowingGC(file, time.Now())
		}, outcomes)
		if changed {
			branches = append(branches, b.rev.Ref)
		}
		return err
	})
	if err != nil && len(branches) > 0 { // A refusal would say that nothing was applied.
		return nil, fmt.Errorf("%w: changed %d branches, and then: %s", ErrUnknownOutcome, len(branches), err.Error())
	}
	return branches, classify(firstError(err, absent))
}

// allowGCOfDropped reports whether it has found a record to change.
func (b *Branch) allowGCOfDropped(ctx context.Context, path Path) (bool, error) {
	req := ledger.Request{Line: b.line, Unprotected: !b.protected, Author: b.author(ctx), Message: strings.ReplaceAll("Allow gc for dropped table "+path.String(), "\x00", "")}
	result, err := b.svc.ledger.Update(ctx, req, func(tx *ledger.Tx) error {
		for r, err := range records(ctx, tx.Snapshot()) {
			if err == nil && r.Kind == Table && !r.AllowsGC && slices.Equal(r.Path, path) {
				r.AllowsGC = true
				err = r.put(tx)
			}
			if err != nil {
				return err
			}
		}
		return notePrincipal(ctx, tx)
	})
	return result.Seq > 0, err
}
