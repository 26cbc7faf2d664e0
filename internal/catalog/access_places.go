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
//   - Nobody else will be given a directory whose name holds a UUID, or one inside that.
//   - What will be in a namespace's location is open to whoever may write the whole namespace.
//   - What will be in a catalog's warehouse is open to whoever may write the whole catalog.
//
// Anywhere else is an admin's to choose. These rules need no lock, so no race gets around them.

var holdsUUID = regexp.MustCompile(`(?i)[0-9a-f]{8}-?([0-9a-f]{4}-?){3}[0-9a-f]{12}`)

// uniqueParent returns, for a dir inside base, the directory that holds its first segment with a UUID.
func uniqueParent(base, dir string) (parent string, unique bool) {
	rest, inside := strings.CutPrefix(dir, base)
	if at := holdsUUID.FindStringIndex(rest); base != "" && inside && at != nil {
		return parentDir(dir[:len(base)+at[0]]), true
	}
	return "", false
}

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
	parent, unique := uniqueParent(home, dir)
	if !unique {
		parent, unique = uniqueParent(top, dir)
	}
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
		// Whatever claims all of the parent has no files of its own in a directory like this one.
		var wide []store.Claimant
		wide, err = b.svc.ledger.Claimants(ctx, warehouse.Join(parent, newID(), ""))
		claimants = slices.DeleteFunc(claimants, func(c store.Claimant) bool { return slices.Contains(wide, c) })
	}
	if err != nil {
		return err
	}
	if may, err := j.mayShare(ctx, claimants, dir); err != nil || may {
		return err
	}
	return b.svc.deny(ctx, "%s may not choose the location %.300q: it overlaps one that belongs, or belonged, to something that they may not write",
		b.access.id.Name, dir)
}

// mayShare reports that the caller may write all that has claimed any of dir, or one entry that has all of it.
func (j *judge) mayShare(ctx context.Context, claimants []store.Claimant, dir string) (bool, error) {
	all, others := true, map[store.LineID]bool{}
	for _, claimant := range claimants {
		if claimant.Owner != j.c.control {
			others[claimant.Owner] = true
			continue
		} else if j.c.mayAll(auth.Write) {
			continue
		}
		row, err := j.claimingRow(ctx, claimant.Key, dir)
		may := false
		if row != nil {
			may, err = j.may(ctx, *row, auth.Write)
		}
		if err != nil {
			return false, err
		} else if all = all && may; may && !row.Dead && covers(dirsOf(*row), dir) {
			return true, nil
		}
	}
	if !all || len(others) == 0 {
		return all, nil
	}
	return j.c.svc.mayWriteCatalogs(ctx, others)
}

// claimingRow returns the entry at key that has claimed some of dir, if it can be found. One that has been dropped is Dead.
func (j *judge) claimingRow(ctx context.Context, key store.Key, dir string) (*store.Row, error) {
	main, err := j.defaultBranch(ctx)
	if err != nil {
		return nil, err
	}
	for i, get := range []getter{j.at.Get, main.Get, j.at.Last, main.Last} {
		entry, err := get(ctx, key)
		var claims []string
		if entry != nil {
			claims, err = claimsOf(entry.Row)
		}
		if err != nil {
			return nil, err
		} else if overlap(claims, []string{dir}) {
			row := entry.Row
			row.Dead = i >= 2
			return &row, nil
		}
	}
	return nil, nil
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

// mayWriteCatalogs reports that the caller may write all of each catalog that has one of the control lines, which it consumes.
func (s *Service) mayWriteCatalogs(ctx context.Context, controls map[store.LineID]bool) (bool, error) {
	root, err := s.ledger.Snapshot(ctx, store.Root)
	if err != nil {
		return false, err
	}
	for metalake, err := range children(ctx, root, "", kindMetalake) {
		if err != nil {
			return false, err
		}
		for row, err := range children(ctx, root, metalake.ID, kindCatalog) {
			if err != nil {
				return false, err
			}
			if home, ok := HomeOf(row); ok && controls[home.Control] {
				a, err := s.accessTo(ctx, root, s.caller(ctx), &ledger.Entry{Row: metalake}, &ledger.Entry{Row: row})
				if err != nil || !a.whole.Has(auth.Write) {
					return false, err
				}
				delete(controls, home.Control)
			}
		}
	}
	return len(controls) == 0, nil
}
