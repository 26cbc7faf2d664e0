package catalog

import (
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/internal/ledger"
)

// ViewDefinition describes a new view, in Iceberg's JSON.
type ViewDefinition struct {
	Location        string
	Schema, Version jsontext.Value
	Properties      map[string]string
}

// CreateView makes a view and its first metadata file.
func (b *Branch) CreateView(ctx context.Context, path Path, def ViewDefinition) (Metadata, error) {
	return b.writeOne(ctx, "Create", need{kind: View, path: path, p: auth.Create}, func(tx *ledger.Tx) (_ version, err error) {
		if err := reserve(ctx, tx, View, path); err != nil {
			return version{}, err
		}
		base, location := unborn(ctx, View, path), def.Location
		if location == "" {
			if location, err = b.defaultLocation(ctx, tx, path, base.row.ID); err != nil {
				return version{}, err
			}
		}
		view, err := iceberg.NewView(iceberg.ViewDefinition{
			UUID: base.row.ID, Location: location, Schema: def.Schema, Version: def.Version, Properties: def.Properties,
		}, time.Now())
		if err != nil {
			return version{}, err
		}
		return b.advance(ctx, tx, base, view)
	})
}

// CommitView applies a change to a view.
func (b *Branch) CommitView(ctx context.Context, c Change) (Metadata, error) {
	commit, err := iceberg.ParseViewCommit(c.Requirements, c.Updates)
	if err != nil {
		return Metadata{}, classify(err)
	}
	return b.writeOne(ctx, "Commit to", need{kind: View, path: c.Path, p: auth.Write}, func(tx *ledger.Tx) (version, error) {
		return b.applyViewCommit(ctx, tx, c.Path, commit)
	})
}

func (b *Branch) applyViewCommit(ctx context.Context, tx *ledger.Tx, path Path, commit *iceberg.ViewCommit) (version, error) {
	base, err := b.current(ctx, tx, View, path)
	if err != nil {
		return version{}, err
	}
	before := base.doc.(*iceberg.View)
	after, err := commit.Apply(before, time.Now())
	if err != nil || after == before {
		return base.version, err
	}
	return b.advance(ctx, tx, base, after)
}

// DropView removes a view. Its files stay, so it can be registered again.
func (b *Branch) DropView(ctx context.Context, path Path) error {
	return change(ctx, b, "Drop view "+path.String(), needs(View, path, auth.Drop), func(tx *ledger.Tx) error {
		entry, err := find(ctx, tx.Get, View, path)
		if err != nil {
			return err
		}
		tx.Delete(entry.Key)
		return nil
	})
}
