package catalog

import (
	"context"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// enforceOnReset shows the rules that refuse each entry that a reset changes. No rule can edit one, since it makes no commit.
func (c Catalog) enforceOnReset(ctx context.Context, tx *ledger.Tx, name string, ref *refBody, from, to store.Point) error {
	e, err := c.newEnforcer(ctx, tx, name, viaReset)
	if e == nil || err != nil {
		return err
	}
	if ref.Line != 0 { // A commit that came meanwhile would be undone unseen.
		fence := store.Fence{Line: ref.Line, Horizon: store.AnySeq}
		if from.Line == ref.Line {
			fence.Head = from.Seq
		}
		tx.Fence(fence)
	}
	keys, err := c.svc.ledger.Written(ctx, from, to)
	if err != nil {
		return err
	}
	var sides [2]tree
	for i, p := range []store.Point{from, to} {
		snapshot, err := c.svc.ledger.At(ctx, p)
		if err != nil {
			return err
		}
		rows, err := snapshot.GetMany(ctx, keys)
		if err != nil {
			return err
		}
		sides[i], []*lens{e.old, e.new}[i].entries = treeOf(rows), snapshot.Get
	}
	return e.each(ctx, sides[0], sides[1], func(c *changed) error { return c.judge(ctx) })
}

// enforceOnRefDeletion shows them one change, which has no entry.
func (c Catalog) enforceOnRefDeletion(ctx context.Context, tx *ledger.Tx, name string) error {
	e, err := c.newEnforcer(ctx, tx, name, viaCommit)
	if e == nil || err != nil {
		return err
	}
	return (&changed{enforcer: e, operations: []string{opDeleteRef}}).judge(ctx)
}
