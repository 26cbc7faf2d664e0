package catalog

import (
	"context"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/internal/ledger"
)

// Alteration is a change to a table or a view.
type Alteration struct {
	Updates []jsontext.Value // in Iceberg's JSON
	To      Path             // its new path, or nil
}

// Alter is for a client that says what it wants, and not what it has read. plan gets the current
// metadata, which it must not change, and runs again if the write loses a race. Its updates and
// its rename are one commit.
func (b *Branch) Alter(ctx context.Context, kind Kind, path Path, plan func(metadata []byte) (Alteration, error)) (Metadata, error) {
	return b.writeOne(ctx, "Alter", need{kind: kind, path: path, p: auth.Write}, func(tx *ledger.Tx) (version, error) {
		base, err := b.current(ctx, tx, kind, path)
		if err != nil {
			return version{}, err
		}
		wanted, err := plan(b.served(base.doc).JSON())
		after := base.version
		if err == nil && len(wanted.Updates) > 0 {
			after, err = b.applyUpdates(ctx, tx, kind, path, wanted.Updates)
		}
		if err != nil || wanted.To == nil || slices.Equal(wanted.To, path) {
			return after, err
		}
		if err := b.checkNeeds(ctx, tx, toRename(kind, path, wanted.To)); err != nil {
			return after, err
		}
		after.Seq = 0
		return after, move(ctx, tx, kind, path, wanted.To)
	})
}

func (b *Branch) applyUpdates(ctx context.Context, tx *ledger.Tx, kind Kind, path Path, updates []jsontext.Value) (version, error) {
	if kind == View {
		commit, err := iceberg.ParseViewCommit(nil, updates)
		if err != nil {
			return version{}, err
		}
		return b.applyViewCommit(ctx, tx, path, commit)
	}
	commit, err := iceberg.ParseTableCommit(nil, updates)
	if err != nil {
		return version{}, err
	}
	return b.applyChange(ctx, tx, tableChange{path: path, commits: []*iceberg.TableCommit{commit}})
}
