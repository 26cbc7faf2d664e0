package catalog

import (
	"context"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// noteRevised keeps, in a table or a view that a rule has edited, the file that the write itself brought.
// That is all by which a resend of the write can be known.
func noteRevised(ctx context.Context, tx *ledger.Tx, written *store.Row) error {
	if written.Kind != Table && written.Kind != View {
		return nil
	}
	first, err := decodeRow[pointer](*written)
	if err != nil {
		return err
	}
	entry, body, err := findPointer(ctx, tx.Get, written.Kind, pathOf(written.Key))
	if err != nil || body.File == first.File {
		return err
	}
	next := *body
	next.Revised = first.File.Location
	return tx.Put(entry.Row, next, nil)
}

// revisable is the answer to a write that shows its entry, and so must show what a rule has made of that.
type revisable interface {
	revise(ctx context.Context, b *Branch, tx *ledger.Tx) error
}

// A write that answers with a version has put one entry.
func (v *version) revise(ctx context.Context, b *Branch, tx *ledger.Tx) error {
	for _, key := range tx.Staged() {
		entry, err := tx.Get(ctx, key)
		if err != nil {
			return err
		} else if entry == nil || entry.Kind != Table && entry.Kind != View {
			continue
		}
		now, err := b.current(ctx, tx, entry.Kind, pathOf(key))
		if err != nil {
			return err
		}
		v.File, v.Seq, v.doc = now.File, 0, now.doc
	}
	return nil
}

func (a *Asset) revise(ctx context.Context, _ *Branch, tx *ledger.Tx) error {
	entry, body, err := findAsset(ctx, tx.Get, a.Kind, a.Path)
	if err == nil {
		*a = describeAsset(entry.Row, body)
	}
	return err
}

func (n *newNamespace) revise(ctx context.Context, _ *Branch, tx *ledger.Tx) error {
	entry, err := find(ctx, tx.Get, Namespace, n.path)
	if err != nil {
		return err
	}
	body, err := ledger.Decode[namespaceBody](entry)
	if err == nil {
		n.Revised = body.Properties
	}
	return err
}
