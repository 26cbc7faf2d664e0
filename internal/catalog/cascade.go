package catalog

import (
	"context"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// MaxDroppedEntries bounds the entries, and the versions of models, that one drop may remove.
const MaxDroppedEntries = MaxMergedEntries

// DropNamespaceTree removes a namespace and all that it holds, in one commit.
// Tables and views keep their files. Managed filesets lose theirs, as in DropAsset.
func (b *Branch) DropNamespaceTree(ctx context.Context, path Path) error {
	return change(ctx, b, "Drop namespace "+path.String()+" and all in it", needs(Namespace, path, auth.Drop), func(tx *ledger.Tx) error {
		entry, err := find(ctx, tx.Get, Namespace, path)
		if err != nil {
			return err
		}
		return b.dropTree(ctx, tx, entry.Row)
	})
}

func (b *Branch) dropTree(ctx context.Context, tx *ledger.Tx, top store.Row) error {
	d := dropper{Branch: b, tx: tx}
	if err := d.drop(ctx, top); err != nil || len(d.purged) == 0 {
		return err
	}
	return notePurge(tx, d.purged...)
}

type dropper struct {
	*Branch
	tx     *ledger.Tx
	count  int
	purged []string // the ids of managed filesets
}

func (d *dropper) drop(ctx context.Context, row store.Row) error {
	if d.count++; d.count > MaxDroppedEntries {
		return refuse(ErrInvalid, "This would drop more than %d entries at once. Drop a part of it first", MaxDroppedEntries)
	}
	if !knownOnBranch(row.Kind) {
		return unknownKind(row)
	}
	d.tx.Delete(row.Key)
	switch row.Kind {
	case Namespace:
		d.tx.RequireNoNewChild(pathOf(row.Key).asParent())
		return d.dropAll(ctx, pathOf(row.Key).asParent())
	case Model: // A new version writes its model too, which Delete watches.
		return d.dropAll(ctx, versionsParent(row.ID))
	case Fileset:
		body, err := decodeRow[assetBody](row)
		if err != nil || !body.managed() {
			return err
		}
		d.purged = append(d.purged, row.ID)
	}
	return nil
}

func (d *dropper) dropAll(ctx context.Context, parent string) error {
	for child, err := range children(ctx, d.tx.Snapshot(), parent, "") {
		if err == nil {
			err = d.drop(ctx, child)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
