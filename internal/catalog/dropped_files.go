package catalog

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/warehouse"
)

// notePurge asks for the purge of entries that tx drops.
func notePurge(tx *ledger.Tx, ids ...string) error {
	return editDetails(tx, func(d *commitDetails) { d.Purged = append(d.Purged, ids...) })
}

// metadataFile returns the last metadata file of a table or a view, if it is one that Tarn may read.
func (r record) metadataFile() (*pointer, bool) {
	if r.Kind != Table && r.Kind != View {
		return nil, false
	}
	body, err := decodeRow[pointer](r.row())
	return body, err == nil && body.File.Location != "" && !body.File.unchecked()
}

// job returns the job that deletes the entry's files, and its subject. The subject is empty if no job would.
func (r record) job(home string) (subject string, _ cleanup) {
	if body, ok := r.metadataFile(); ok && r.Kind == Table {
		return body.UUID, cleanup{Warehouse: home, Table: r.Path.String(), Dirs: body.Dirs, Purge: &body.File}
	} else if r.Kind == Fileset {
		if body, err := decodeRow[assetBody](r.row()); err == nil && body.managed() {
			return r.id, cleanup{Warehouse: home, Table: r.Path.String(), Dirs: body.Fileset.Dirs, Fileset: true}
		}
	}
	return "", cleanup{}
}

// doom gives a purged entry's files to a job. The catalog must be in CleanupByEngines, and the caller must put r.
func (b *Branch) doom(tx *ledger.Tx, r *record) error {
	subject, job := r.job(b.warehouse)
	r.Doomed = true
	tx.RaiseHorizon()
	return tx.AddJob(subject, job)
}

// purgeAtDrop deletes the files of an entry that tx drops with purge, unless that has to wait.
func (b *Branch) purgeAtDrop(tx *ledger.Tx, r *record, hold time.Duration) error {
	var why string
	switch subject, _ := r.job(b.warehouse); {
	case subject == "":
		why = "its metadata location was never checked"
	case b.protected:
		why = "other branches and tags may need them"
	case hold > 0:
		return nil
	default:
		return b.doom(tx, r)
	}
	tx.OnCommit(func() {
		b.svc.opts.Logger.Warn("kept the files of a purged "+string(r.Kind)+", because "+why, "catalog", b.name.String(), string(r.Kind), r.Path.String())
	})
	return nil
}

// releaseHeld dooms the purged entries whose holds have ended: those with the given ids, or with none, all.
// In CleanupByTarn it does nothing, since only a collection can tell what other refs need.
func (c Catalog) releaseHeld(ctx context.Context, now time.Time, ids ...string) error {
	b, err := c.at(ctx, c.svc.ledger.Latest, Revision{})
	if err != nil || b.protected {
		return err
	}
	due := func(r record, purged bool, heldUntil time.Time) bool {
		subject, _ := r.job(c.warehouse)
		return subject != "" && purged && !r.Doomed && !heldUntil.After(now)
	}
	if len(ids) == 0 {
		if ids, err = b.recordsWhere(ctx, due); err != nil {
			return err
		}
	}
	return b.editRecords(ctx, "Delete the files of purged entries", ids, due, func(tx *ledger.Tx, r record) error {
		if b.protected {
			return nil
		}
		if err := b.doom(tx, &r); err != nil {
			return err
		}
		return r.put(tx)
	})
}

// asEntries replaces each record among rows by its entry, whose files others must spare, or removes it if it is past restoring.
func (s *Service) asEntries(ctx context.Context, rows map[store.Key]store.Row) error {
	for key, row := range rows {
		if row.Kind != kindDropped {
			continue
		}
		r, err := recordOf(row)
		if err != nil {
			return err
		}
		rows[key] = r.row()
		if r.Doomed || s.filesGone(ctx, r) {
			delete(rows, key)
		}
	}
	return nil
}

// filesGone reports that a table's or a view's last metadata file is known to be missing, as when an engine has purged it.
func (s *Service) filesGone(ctx context.Context, r record) bool {
	body, ok := r.metadataFile()
	if !ok {
		return false
	}
	root, err := s.ledger.Snapshot(ctx, store.Root)
	homes := []string{s.opts.Warehouse}
	if err == nil {
		_ = eachHome(ctx, root, func(_, _ store.Row, home Home) error {
			homes = append(homes, home.warehouse)
			return nil
		})
	}
	return slices.ContainsFunc(homes, func(home string) bool {
		area, err := s.area(home)
		return err == nil && isMissing(ctx, area, body.File.Location)
	})
}

func isMissing(ctx context.Context, area *warehouse.Area, location string) bool {
	path, err := area.Resolve(location)
	return err == nil && errors.Is(path.Exists(ctx), fs.ErrNotExist)
}

// mayHoldFiles is false only if each directory is known to be empty.
func mayHoldFiles(ctx context.Context, area *warehouse.Area, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool {
		path, err := area.ResolveDir(dir)
		return err != nil || path.Walk(ctx, func(warehouse.File) error { return fs.ErrExist }) != nil
	})
}

// doomHeldFilesets is for the drop of a catalog, after which nothing could undrop them or end their holds.
func doomHeldFilesets(ctx context.Context, tx *ledger.Tx, contents ledger.Snapshot, home string) error {
	for r, err := range records(ctx, contents) {
		if subject, job := r.job(home); err == nil && job.Fileset && r.Purged && !r.Doomed {
			err = tx.AddJob(subject, job)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
