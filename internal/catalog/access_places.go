package catalog

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/warehouse"
)

// Whoever may write a table gets credentials for its directories, so to choose a directory is to ask for
// all that is in it, and all that will be. Claims say what is in it. What will be is settled by its shape:
//
//   - Nobody else will be given a NAME-UUID directly in a namespace's location, or anything inside that.
//   - What will be in a namespace's location is open to whoever may write the whole namespace.
//   - What will be in a catalog's warehouse is open to whoever may write the whole catalog.
//
// Anywhere else is an admin's to choose. These rules need no lock, so no race gets around them.

// uniqueName has no "=", since a partition's directory may well be named for a UUID.
var uniqueName = regexp.MustCompile(`(?i)^[^/=]*[-_][0-9a-f]{8}-?([0-9a-f]{4}-?){3}[0-9a-f]{12}/`)

func strictlyInside(base, dir string) bool {
	return base != "" && len(dir) > len(base) && strings.HasPrefix(dir, base)
}

// asDir returns nothing for a location that is no longer allowed.
func (c Catalog) asDir(location string) string {
	dir, err := c.area.Resolve(location)
	if err != nil {
		return ""
	}
	return dir.AsDir()
}

// homeOf returns the directory in which a namespace of the snapshot puts new tables.
func (b *Branch) homeOf(ctx context.Context, snapshot ledger.Snapshot, namespace Path) (string, error) {
	if len(namespace) == 0 {
		return "", nil
	}
	entry, there, err := nearest(ctx, snapshot.Get, namespace)
	body := &namespaceBody{}
	if there && entry.Kind == Namespace {
		body, err = ledger.Decode[namespaceBody](entry)
	}
	if err != nil {
		return "", err
	}
	return b.asDir(b.withLocation(namespace, body.Properties)[locationProperty]), nil
}

// checkPlace judges a directory, in the form of warehouse.Path.AsDir, that is chosen for the entry at path.
func (b *Branch) checkPlace(ctx context.Context, snapshot ledger.Snapshot, path Path, dir string) error {
	if b.access == nil {
		return nil
	}
	j, namespace, top := b.judge(snapshot), path[:max(0, len(path)-1)], b.asDir(b.warehouse)
	home, err := b.homeOf(ctx, snapshot, namespace)
	if err != nil {
		return err
	}
	unique := strictlyInside(home, dir) && uniqueName.MatchString(dir[len(home):])
	open := unique || strictlyInside(top, dir) && b.mayAll(auth.Write)
	if !open && strictlyInside(home, dir) {
		if open, err = j.mayInside(ctx, namespace, auth.Write); err != nil {
			return err
		}
	}
	if !open {
		return b.svc.deny(ctx, "%s may not choose the location %.300q. Leave it to Tarn; or choose one inside the namespace's location, "+
			"which takes write on the namespace; or inside the catalog's warehouse, which takes write on the catalog", b.access.id.Name, dir)
	}
	claimants, err := b.svc.ledger.Claimants(ctx, dir)
	if err == nil && unique && len(claimants) > 0 {
		// Whatever claims all of the namespace's location does not own the tables that are put there.
		var wide []store.Claimant
		wide, err = b.svc.ledger.Claimants(ctx, warehouse.Join(home, newID(), ""))
		claimants = slices.DeleteFunc(claimants, func(c store.Claimant) bool { return slices.Contains(wide, c) })
	}
	if err != nil {
		return err
	}
	if may, err := j.mayShare(ctx, claimants, dir); err != nil || may {
		return err
	}
	return b.svc.deny(ctx, "%s may not choose the location %.300q: it overlaps that of something that they do not manage, or of something dropped that they could not write",
		b.access.id.Name, dir)
}

// mayShare judges those who have claimed any of dir. To share with a live entry takes auth.Manage, as a grant
// on it would, because the access then lasts whatever is revoked. One that has gone takes auth.Write.
func (j *judge) mayShare(ctx context.Context, claimants []store.Claimant, dir string) (bool, error) {
	all, others := true, map[store.LineID]bool{}
	for _, claimant := range claimants {
		if claimant.Owner != j.c.control {
			others[claimant.Owner] = true
			continue
		} else if j.c.mayAll(auth.Manage) {
			continue
		}
		if claimant.Key.Parent == droppedParent {
			may, err := j.mayWriteDropped(ctx, claimant.Key)
			if err != nil {
				return false, err
			}
			all = all && may
			continue
		}
		rows, err := j.rowsWithFiles(ctx, claimant.Key, dir)
		if err != nil {
			return false, err
		}
		all = all && (len(rows) > 0 || j.c.mayAll(auth.Write))
		for _, row := range rows {
			p := auth.Manage
			if row.Dead {
				p = auth.Write
			}
			may, err := j.may(ctx, row, p)
			if err != nil {
				return false, err
			} else if all = all && may; may && !row.Dead && covers(dirsOf(row), dir) {
				return true, nil // They have all of it already.
			}
		}
	}
	if !all || len(others) == 0 {
		return all, nil
	}
	return j.c.svc.managesCatalogs(ctx, others)
}

// rowsWithFiles returns the entries that are, or last were, at key and that have some of dir. Those that have left it are Dead.
// A claim names only a key, which anyone may take. So an entry counts only by its directories, which were judged when it got them.
func (j *judge) rowsWithFiles(ctx context.Context, key store.Key, dir string) (rows []store.Row, _ error) {
	main, err := j.defaultBranch(ctx)
	if err != nil {
		return nil, err
	}
	for i, get := range []getter{j.at.Get, main.Get, j.at.Last, main.Last} {
		entry, err := get(ctx, key)
		if err != nil {
			return nil, err
		} else if entry != nil && overlap(dirsOf(entry.Row), []string{dir}) {
			row := entry.Row
			row.Dead = i >= 2
			rows = append(rows, row)
		}
	}
	return rows, nil
}

// dirsOf returns the directories that credentials for an entry reach.
func dirsOf(row store.Row) []string {
	if row.Kind == Fileset {
		if body, err := decodeRow[assetBody](row); err == nil && body.Fileset != nil {
			return body.Fileset.Dirs
		}
	} else if body, err := decodeRow[pointer](row); err == nil {
		return body.Dirs
	}
	return nil
}

// managesCatalogs reports that the caller manages each catalog that has one of the control lines.
func (s *Service) managesCatalogs(ctx context.Context, controls map[store.LineID]bool) (bool, error) {
	root, err := s.ledger.Snapshot(ctx, store.Root)
	if err != nil {
		return false, err
	}
	managed := 0
	err = eachHome(ctx, root, func(metalake, row store.Row, home Home) error {
		if !controls[home.Control] {
			return nil
		}
		a, err := s.accessTo(ctx, root, s.Caller(ctx), metalake.Name, &ledger.Entry{Row: row})
		if err == nil && a.whole.Has(auth.Manage) {
			managed++
		}
		return err
	})
	return err == nil && managed == len(controls), err
}

// checkOwnWarehouse keeps anyone but an admin from reaching another catalog's files by what they name their own.
func (s *Service) checkOwnWarehouse(ctx context.Context, root ledger.Snapshot, location string) error {
	if s.Caller(ctx).Admin {
		return nil
	}
	ours, err := warehouse.Identify(location)
	if err != nil {
		return err
	}
	return eachHome(ctx, root, func(_, _ store.Row, home Home) error {
		theirs, err := warehouse.Identify(home.warehouse)
		if err == nil && overlap([]string{warehouse.Join(ours)}, []string{warehouse.Join(theirs)}) {
			return s.deny(ctx, "the warehouse for a catalog of this name, %s, overlaps another catalog's. Choose another name", location)
		}
		return err
	})
}
