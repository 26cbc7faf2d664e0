package catalog

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// The kinds of asset: entries that are whole in the ledger, with no metadata file.
const (
	Fileset Kind = "fileset"
	Topic   Kind = "topic"
	Model   Kind = "model"
)

func isAsset(kind Kind) bool { return kind == Fileset || kind == Topic || kind == Model }

type assetBody struct {
	About     `json:",embed"`
	UpdatedMS int64          `json:"updated-ms,omitzero"`
	Fileset   *filesetState  `json:"fileset,omitzero"`
	Model     *modelState    `json:"model,omitzero"`
	Unknown   jsontext.Value `json:",embed"`
}

func (body *assetBody) fits(kind Kind) bool {
	return (kind != Fileset || body.Fileset != nil) && (kind != Model || body.Model != nil)
}

// Asset is a fileset, a topic or a model.
type Asset struct {
	Kind Kind
	Path Path
	ID   string
	About
	Audit
	// Storage is a fileset's.
	Storage Storage
	// NextVersion is the number that a model's next version will get. They count from 0, and none comes twice.
	NextVersion int64
	// Aliases name a model's versions.
	Aliases map[string]int64
}

func describeAsset(row store.Row, body *assetBody) Asset {
	a := Asset{Kind: row.Kind, Path: pathOf(row.Key), ID: row.ID, About: body.clone(), Audit: auditOf(row, body.UpdatedMS)}
	if f := body.Fileset; f != nil {
		a.Storage = Storage{f.Managed, maps.Clone(f.Locations), f.Default}
	}
	if m := body.Model; m != nil {
		a.NextVersion, a.Aliases = m.Next, maps.Clone(m.Aliases)
	}
	return a
}

func findAsset(ctx context.Context, get getter, kind Kind, path Path) (*ledger.Entry, *assetBody, error) {
	if !isAsset(kind) {
		return nil, nil, refuse(ErrInvalid, "Invalid kind %.50q: use %s, %s or %s", kind, Fileset, Topic, Model)
	}
	entry, err := find(ctx, get, kind, path)
	if err != nil {
		return nil, nil, err
	}
	body, err := ledger.Decode[assetBody](entry)
	if err == nil && !body.fits(kind) {
		err = fmt.Errorf("the stored body of %s %s is damaged", kind, path)
	}
	return entry, body, err
}

// LoadAsset returns a fileset, a topic or a model.
func (b *Branch) LoadAsset(ctx context.Context, kind Kind, path Path) (Asset, error) {
	snapshot, err := b.allowed(ctx, kind, path, auth.Read)
	if err != nil {
		return Asset{}, err
	}
	entry, body, err := findAsset(ctx, snapshot.Get, kind, path)
	if err != nil {
		return Asset{}, err
	}
	return describeAsset(entry.Row, body), nil
}

// Audit says who made an entry of any kind, and when. It reads no file.
func (b *Branch) Audit(ctx context.Context, kind Kind, path Path) (Audit, error) {
	entry, err := b.find(ctx, kind, path)
	if err != nil {
		return Audit{}, err
	}
	var updated int64
	if isAsset(kind) {
		var body *assetBody
		if body, err = ledger.Decode[assetBody](entry); err == nil {
			updated = body.UpdatedMS
		}
	} else if kind == Table {
		var body *pointer
		if body, err = ledger.Decode[pointer](entry); err == nil && body.Summary != nil {
			updated = body.Summary.UpdatedMS
		}
	}
	return auditOf(entry.Row, updated), err
}

// CreateTopic records a topic.
func (b *Branch) CreateTopic(ctx context.Context, path Path, about About) (Asset, error) {
	return b.createAsset(ctx, Topic, path, about, func(*ledger.Tx, store.Row, *assetBody) error { return nil })
}

func (b *Branch) createAsset(ctx context.Context, kind Kind, path Path, about About, fill func(*ledger.Tx, store.Row, *assetBody) error) (Asset, error) {
	asset, _, err := write(ctx, b, fmt.Sprintf("Create %s %s", kind, path), needs(kind, path, auth.Create), func(tx *ledger.Tx) (Asset, error) {
		if err := firstError(b.admits(kind), about.check()); err != nil {
			return Asset{}, err
		}
		if err := reserve(ctx, tx, kind, path); err != nil {
			return Asset{}, err
		}
		row, body := newRow(ctx, path.key(), kind), &assetBody{About: about}
		if err := fill(tx, row, body); err != nil {
			return Asset{}, err
		}
		return describeAsset(row, body), tx.Put(row, body, body.Fileset.claims())
	})
	return asset, err
}

// AlterAsset edits a fileset, a topic or a model. A rename leaves it in its namespace, and its files where they are.
func (b *Branch) AlterAsset(ctx context.Context, kind Kind, path Path, edit Edit) (Asset, error) {
	asset, _, err := write(ctx, b, fmt.Sprintf("Alter %s %s", kind, path), needs(kind, path, auth.Write), func(tx *ledger.Tx) (Asset, error) {
		return alterAsset(ctx, tx, kind, path, func(e *Editable) error {
			if err := edit(e); err != nil || e.Name == path.Name() {
				return err
			}
			return b.checkNeeds(ctx, tx, toRename(kind, path, path.Parent().Child(e.Name)))
		})
	})
	return asset, err
}

func alterAsset(ctx context.Context, tx *ledger.Tx, kind Kind, path Path, edit Edit) (Asset, error) {
	entry, body, err := findAsset(ctx, tx.Get, kind, path)
	if err != nil {
		return Asset{}, err
	}
	after, _, err := edit.apply(path.Name(), body.About)
	if err != nil {
		return Asset{}, err
	}
	row, next := entry.Row, *body
	if !after.equal(body.About) { // A rename alone leaves the body, so that it merges with another branch's change.
		next.About, next.UpdatedMS = after.About, time.Now().UnixMilli()
		err = tx.Put(row, next, nil)
	}
	if to := path.Parent().Child(after.Name); err == nil && after.Name != path.Name() {
		row.Key, err = to.key(), move(ctx, tx, kind, path, to)
	}
	return describeAsset(row, &next), err
}

// DropAsset removes a fileset, a topic, or a model with its versions. A managed fileset's files
// are deleted after the commit, unless the catalog is in CleanupByTarn or something else has files there.
func (b *Branch) DropAsset(ctx context.Context, kind Kind, path Path) error {
	return change(ctx, b, fmt.Sprintf("Drop %s %s", kind, path), needs(kind, path, auth.Drop), func(tx *ledger.Tx) error {
		entry, _, err := findAsset(ctx, tx.Get, kind, path)
		if err != nil {
			return err
		}
		return b.dropTree(ctx, tx, entry.Row)
	})
}
