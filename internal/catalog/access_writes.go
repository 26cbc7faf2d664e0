package catalog

import (
	"bytes"
	"context"
	"slices"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// Invariant: a write to a branch is judged twice inside its transaction. What it says that it needs is
// checked before it looks at anything, so a refusal reads no file and tells nothing. What it has staged
// is checked afterwards, so no operation can do more than it said.

// need is a privilege that a write takes on one path. auth.Create is judged on the path's namespace.
type need struct {
	kind Kind // empty for any
	path Path
	p    auth.Privilege
	// orCreate says that auth.Create stands in for p if nothing is at the path.
	orCreate bool
}

func needs(kind Kind, path Path, p auth.Privilege) []need {
	return []need{{kind: kind, path: path, p: p}}
}

func keysOf(all []need) []store.Key {
	paths := make([]Path, len(all))
	for i, n := range all {
		paths[i] = n.path
	}
	return slices.Compact(keys(paths))
}

func (b *Branch) checkNeeds(ctx context.Context, tx *ledger.Tx, all []need) error {
	if b.access == nil {
		return nil
	}
	j := b.judge(tx.Snapshot())
	for _, n := range all {
		entry, there, err := nearest(ctx, j.at.Get, n.path)
		switch {
		case err != nil:
			return err
		case n.orCreate && !there:
			n.p = auth.Create
		case n.p == auth.Create && n.kind == Namespace && there && entry != nil: // Clients make one "if it does not exist" by trying.
			if visible, err := j.may(ctx, entry.Row, auth.Use); err != nil {
				return err
			} else if visible {
				continue
			}
		}
		if n.p == auth.Create {
			err = j.needToCreate(ctx, n.path)
		} else {
			err = j.needAt(ctx, n.kind, n.path, n.p)
		}
		if err != nil {
			return err
		}
	}
	return b.needOnRef(ctx, *b.ref, auth.Write)
}

// checkStaged judges what tx would change. A combiner has judged its own changes, since only it knows where they come from.
func (b *Branch) checkStaged(ctx context.Context, tx *ledger.Tx) error {
	if b.mayAll(auth.Manage) || tx.Cause != "" {
		return nil
	}
	before, after, err := stagedTrees(ctx, tx, slices.DeleteFunc(tx.Staged(), isHidden))
	if err != nil {
		return err
	}
	j := b.judge(tx.Snapshot())
	for _, id := range identities(before, after) {
		if err := j.checkChange(ctx, before[id], after[id], after); err != nil {
			return err
		}
	}
	return nil
}

// checkChange judges what becomes of one entry of the snapshot. after has whatever else the same write puts.
func (j *judge) checkChange(ctx context.Context, was, is *store.Row, after tree) error {
	switch {
	case was == nil && is == nil:
		return nil
	case was == nil:
		return j.needToCreate(ctx, pathOf(is.Key))
	case is == nil:
		return j.need(ctx, *was, auth.Drop)
	case was.ID != is.ID: // The new namespace's owner would get all that the old one holds.
		return j.need(ctx, *was, auth.Manage)
	}
	var wanted []auth.Privilege
	if !bytes.Equal(was.Body, is.Body) || was.Parent != is.Parent {
		wanted = append(wanted, auth.Write)
	}
	if was.Kind == Namespace && locationIn(*was) != locationIn(*is) { // It says who can reach the tables to come.
		wanted = append(wanted, auth.Manage)
	}
	if was.Key != is.Key || replaces(*was, *is) {
		wanted = append(wanted, auth.Drop)
	}
	if was.Parent != is.Parent { // A move must not gain its maker anything.
		if gains, err := j.managesInside(ctx, is.Key, after); err != nil {
			return err
		} else if gains {
			wanted = append(wanted, auth.Manage)
		}
	}
	for _, p := range wanted {
		if err := j.need(ctx, *was, p); err != nil {
			return err
		}
	}
	if was.Key != is.Key {
		return j.needToCreate(ctx, pathOf(is.Key))
	}
	return nil
}

func locationIn(namespace store.Row) string {
	body, err := decodeRow[namespaceBody](namespace)
	if err != nil {
		return ""
	}
	return body.Properties[locationProperty]
}

// managesInside reports that the caller manages a namespace above key, once the write has landed.
func (j *judge) managesInside(ctx context.Context, key store.Key, after tree) (bool, error) {
	chain, err := above(ctx, func(ctx context.Context, key store.Key) (*ledger.Entry, error) {
		if row := after[namespaceAt(key)]; row != nil {
			return &ledger.Entry{Row: *row}, nil
		}
		return j.at.Get(ctx, key)
	}, key)
	for _, namespace := range chain {
		if own, err := j.c.access.own(ctx, namespace); err != nil || own.Has(auth.Manage) {
			return err == nil, err
		}
	}
	return false, err
}

// need refuses a row that the caller did not name, and names it only if they may see it.
func (j *judge) need(ctx context.Context, row store.Row, p auth.Privilege) error {
	if may, err := j.may(ctx, row, p); err != nil || may {
		return err
	}
	if visible, err := j.may(ctx, row, auth.Use); err != nil {
		return err
	} else if !visible {
		return j.c.svc.lacks(ctx, p, "an entry that this would touch, in catalog "+j.c.name.String())
	}
	return j.c.lacksAt(ctx, p, row.Kind, pathOf(row.Key))
}

// trusted returns b without the caller's limits, for what the catalog itself has decided to do.
func (b *Branch) trusted() *Branch {
	if b.access == nil {
		return b
	}
	trusted := *b
	trusted.access = nil
	return &trusted
}
