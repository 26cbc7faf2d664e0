package catalog

import (
	"context"
	"slices"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/warehouse"
)

// A dropped entry inherits from the namespaces that held it, by id, with their grants as they are now.
// By name, whoever made a namespace again would own all that had been dropped from the old one.

// droppedRights returns the caller's rights on the entry of one of the snapshot's records.
func (j *judge) droppedRights(ctx context.Context, r record) (auth.Rights, error) {
	a := j.c.access
	if j.c.mayAll(auth.Manage) {
		return auth.All, nil
	}
	main, err := j.defaultBranch(ctx)
	if err != nil {
		return 0, err
	}
	// As for a live entry, the default branch has the say, whatever another ref calls it.
	within, limit := r.namespaces(), auth.All
	if onMain, err := findRecord(ctx, main.Get, r.id); err != nil {
		return 0, err
	} else if onMain != nil {
		within = onMain.namespaces()
	} else if limit, err = j.rights(ctx, r.row(), auth.Manage); err != nil {
		return 0, err
	}
	own, err := a.own(ctx, r.row())
	var inherited auth.Rights
	for i := 0; i < len(within) && err == nil; i++ {
		var some auth.Rights
		some, err = a.own(ctx, within[i])
		inherited |= some.Inherited()
	}
	return a.whole.Inherited() | own | inherited&limit, err
}

func (j *judge) maySeeDropped(ctx context.Context, r record) (bool, error) {
	if j.c.mayAll(toName(r.Kind)) {
		return true, nil
	}
	rights, err := j.droppedRights(ctx, r)
	return rights.Has(toName(r.Kind)), err
}

func (j *judge) needOnDropped(ctx context.Context, r record, privileges ...auth.Privilege) error {
	rights, err := j.droppedRights(ctx, r)
	for _, p := range privileges {
		if err == nil && !rights.Has(p) {
			return j.c.lacksAt(ctx, p, "dropped "+r.Kind, r.Path)
		}
	}
	return err
}

// checkReturn judges an undrop to key. Into other namespaces than it left, that is a move, and takes what one does.
func (j *judge) checkReturn(ctx context.Context, r record, key store.Key) error {
	if j.c.mayAll(auth.Manage) {
		return nil
	}
	chain, err := above(ctx, j.at.Get, key)
	if err != nil {
		return err
	}
	wanted := []auth.Privilege{auth.Drop}
	if !slices.EqualFunc(chain, r.Within, func(now store.Row, then ancestor) bool { return now.ID == then.ID }) {
		wanted = append(wanted, auth.Write)
		if gains, err := j.managesInside(ctx, key, nil); err != nil {
			return err
		} else if gains {
			wanted = append(wanted, auth.Manage)
		}
	}
	return j.needOnDropped(ctx, r, wanted...)
}

// checkDirs keeps an undrop from giving access to the files of whatever has come to be in the entry's directories.
func (j *judge) checkDirs(ctx context.Context, r record) error {
	dirs := dirsOf(r.row())
	if j.c.mayAll(auth.Manage) || len(dirs) == 0 {
		return nil
	}
	homes, err := j.c.svc.ledger.TermHolders(ctx, j.c.control, []string{idTerm(r.id)})
	if err != nil {
		return err
	}
	for _, dir := range dirs {
		if may, err := j.mayHaveBack(ctx, r, append(homes, r.Path.key()), dir); err != nil {
			return err
		} else if !may {
			return j.c.svc.deny(ctx, "%s may not undrop %s %s: its location overlaps that of something that they do not manage",
				j.c.access.id.Name, r.Kind, r.Path)
		}
	}
	return nil
}

// mayHaveBack is mayShare without the claims that the entry itself made at homes.
func (j *judge) mayHaveBack(ctx context.Context, r record, homes []store.Key, dir string) (bool, error) {
	claimants, err := j.c.svc.ledger.Claimants(ctx, dir)
	if err != nil {
		return false, err
	}
	// Whatever claims all around the directory does not own what is in it.
	wide, err := j.c.svc.ledger.Claimants(ctx, warehouse.Join(parentDir(dir[:len(dir)-1]), newID(), ""))
	if err != nil {
		return false, err
	}
	var others []store.Claimant
	for _, c := range claimants {
		ours := c.Owner == j.c.control
		if slices.Contains(wide, c) || ours && c.Key == droppedKey(r.id) {
			continue
		} else if ours && slices.Contains(homes, c.Key) {
			rows, err := j.rowsWithFiles(ctx, c.Key, dir)
			if err != nil {
				return false, err
			} else if !slices.ContainsFunc(rows, func(row store.Row) bool { return row.ID != r.id }) {
				continue
			}
		}
		others = append(others, c)
	}
	return j.mayShare(ctx, others, dir)
}

// mayWriteDropped judges the record that is, or last was, at key. Once history is pruned, nothing else claims its entry's files.
func (j *judge) mayWriteDropped(ctx context.Context, key store.Key) (bool, error) {
	main, err := j.defaultBranch(ctx)
	if err != nil {
		return false, err
	}
	for _, get := range []getter{j.at.Get, main.Get, j.at.Last, main.Last} {
		if r, err := findRecord(ctx, get, key.Name); err != nil {
			return false, err
		} else if r != nil {
			rights, err := j.droppedRights(ctx, *r)
			return rights.Has(auth.Write), err
		}
	}
	return j.c.mayAll(auth.Write), nil
}
