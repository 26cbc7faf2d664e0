package catalog

import (
	"context"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/store"
)

// A merge, a cherry-pick or a revert takes the privileges that making each change by hand would, and
// auth.Write on whatever it brings in. Only catching a branch up with the default one takes none: a
// new branch would have all of that too.

// catchesUp reports that theirs is a commit of the default branch, which is being merged into another.
func (c *combiner) catchesUp(ctx context.Context, theirs store.Point) (bool, error) {
	if c.tx.Cause != viaMerge || c.rev.Ref == c.defaultBranch {
		return false, nil
	}
	main, err := c.latest(ctx, Revision{})
	if err != nil {
		return false, err
	}
	return c.svc.ledger.Precedes(ctx, theirs, main)
}

// authorize refuses what the caller may not do, and returns the offered identities that they may not see.
func (c *combiner) authorize(ctx context.Context, m *threeWay, theirs store.Point) (hidden map[identity]bool, _ error) {
	if c.mayAll(auth.Manage) {
		return nil, nil
	}
	source, err := c.svc.ledger.At(ctx, theirs)
	if err != nil {
		return nil, err
	}
	free, err := c.catchesUp(ctx, theirs)
	if err != nil {
		return nil, err
	}
	contested := map[string]bool{}
	for _, conflict := range m.conflicts {
		for _, e := range []*Entry{conflict.Ours, conflict.Theirs} {
			if e != nil {
				contested[e.ID] = true
			}
		}
	}
	here, there := c.judge(c.tx.Snapshot()), c.judge(source)
	offered := map[identity]bool{}
	for _, id := range m.offered {
		offered[id] = true
	}
	hidden = map[identity]bool{}
	for _, id := range identities(append([]tree{m.ours, m.theirs, m.result}, m.bases...)...) {
		was, is := m.ours[id], m.result[id]
		j, row := here, was
		if row == nil {
			j, row = there, m.theirs[id]
		}
		for i := 0; row == nil && i < len(m.bases); i++ {
			row = m.bases[i][id]
		}
		if row == nil {
			row = is
		}
		inConflict := contested[row.ID]
		if !offered[id] && !inConflict && same(was, is) {
			continue
		}
		visible, err := j.mayShow(ctx, *row)
		// A merge that passes a change over still records it as merged, and so undoes it.
		passedOver := offered[id] && c.tx.Cause == viaMerge && same(was, is) && !same(is, m.theirs[id])
		if hidden[id] = !visible; err == nil && (inConflict || passedOver) {
			err = j.need(ctx, *row, auth.Write)
		}
		if err != nil {
			return nil, err
		} else if same(was, is) {
			continue
		}
		if free && offered[id] && !inConflict && same(is, m.theirs[id]) {
			if kin, err := sameNamespaces(ctx, m, here, there, is); err != nil {
				return nil, err
			} else if kin {
				continue
			}
		}
		if was == nil {
			err = there.need(ctx, *row, auth.Write)
		}
		if err == nil {
			err = here.checkChange(ctx, was, is, m.result)
		}
		if err != nil {
			return nil, err
		}
	}
	return hidden, nil
}

// sameNamespaces reports that a row, which may be nil, lands under no twin of the namespaces that it comes from.
func sameNamespaces(ctx context.Context, m *threeWay, here, there *judge, row *store.Row) (bool, error) {
	if row == nil {
		return true, nil
	}
	for _, key := range row.Ancestors() {
		ours, err := here.at.Get(ctx, key)
		if err != nil {
			return false, err
		}
		theirs, err := there.at.Get(ctx, key)
		if err != nil || theirs == nil {
			return false, err
		}
		if landed := m.result[namespaceAt(key)]; landed != nil && landed.ID != theirs.ID || landed == nil && (ours == nil || ours.ID != theirs.ID) {
			return false, nil
		}
	}
	return true, nil
}
