package catalog

import (
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// Invariant: the commit in which an entry leaves a branch puts a record of it there, and the one in
// which it comes back deletes that. A record is a live row that nothing shows as an entry. So branches
// inherit it, it follows resets, it outlives the pruning of history, and it claims what the entry did.

const (
	// droppedParent holds a branch's records, each named by its entry's id. The row's own id is the drop's.
	droppedParent            = "\x01dropped"
	kindDropped   store.Kind = "dropped"

	kindDroppedVersion store.Kind = "dropped-version"

	// purgesParent holds, on the control line, a mark for each drop that was purged afterwards. It is named
	// by the drop's id, and so holds for every ref that has the record. It stays, since a tag's record does.
	purgesParent            = "purges"
	kindPurge    store.Kind = "purge"
)

func droppedKey(entryID string) store.Key { return store.Key{Parent: droppedParent, Name: entryID} }

// droppedVersionsParent holds a dropped model's versions, which come and go with its record.
func droppedVersionsParent(dropID string) string { return "\x01dropped-versions/" + dropID }

func purgeKey(dropID string) store.Key { return store.Key{Parent: purgesParent, Name: dropID} }

// droppedBody is the body of a record.
type droppedBody struct {
	Path    Path           `json:"path"`
	Kind    Kind           `json:"kind"`
	Creator string         `json:"creator"`
	Body    jsontext.Value `json:"body"`
	// Within has the namespaces that held it, from the top down.
	Within []ancestor `json:"within,omitempty"`

	DropID    string      `json:"drop-id"`
	DroppedMS int64       `json:"dropped-ms"` // the same for all that one commit drops
	DroppedBy auth.Handle `json:"dropped-by"`
	// Unregistered says that the table was handed to another catalog, so age is no reason to purge it.
	Unregistered bool `json:"unregistered,omitzero"`
	// Purged says that the drop itself asked for a purge. See dropFate for one that came later.
	Purged      bool  `json:"purged,omitzero"`
	HeldUntilMS int64 `json:"held-until-ms,omitzero"`
	// AllowsGC overrules the table's own gc.enabled, once it is purged.
	AllowsGC bool `json:"allows-gc,omitzero"`
	// Doomed says that a job has been given its files, so it is past restoring whatever a clock says.
	Doomed  bool           `json:"doomed,omitzero"`
	Unknown jsontext.Value `json:",embed"`
}

// ancestor is as much of a namespace as grants hang on.
type ancestor struct {
	ID      string `json:"id"`
	Creator string `json:"creator"`
}

// purgeBody is the body of a mark.
type purgeBody struct {
	HeldUntilMS int64          `json:"held-until-ms"`
	Unknown     jsontext.Value `json:",embed"`
}

// entry returns the row that the entry last had. id is the name of its record.
func (d *droppedBody) entry(id string) store.Row {
	return store.Row{Key: d.Path.key(), Kind: d.Kind, ID: id, Creator: d.Creator, Body: d.Body}
}

func (d *droppedBody) whole() bool { return len(d.Path) > 0 && d.Kind != "" && d.DropID != "" }

// record is a record as it was read, or as it is to be written.
type record struct {
	id string // the entry's
	droppedBody
}

func recordOf(row store.Row) (record, error) {
	body, err := decodeRow[droppedBody](row)
	if err != nil {
		return record{}, err
	} else if !body.whole() {
		return record{}, fmt.Errorf("the record of dropped entry %s is damaged", row.Name)
	}
	return record{row.Name, *body}, nil
}

// findRecord returns the record of an entry, or nil.
func findRecord(ctx context.Context, get getter, entryID string) (*record, error) {
	entry, err := get(ctx, droppedKey(entryID))
	if entry == nil {
		return nil, err
	}
	r, err := recordOf(entry.Row)
	if err != nil {
		return nil, err
	}
	return &r, nil
}

func (r record) namespaces() (chain []store.Row) {
	for i, a := range r.Within {
		chain = append(chain, store.Row{Key: r.Path[:min(i+1, len(r.Path))].key(), Kind: Namespace, ID: a.ID, Creator: a.Creator})
	}
	return chain
}

func (r record) row() store.Row { return r.entry(r.id) }

func (r record) put(tx *ledger.Tx) error {
	claims, _ := claimsOf(r.row()) // A damaged entry can be dropped too.
	return tx.Put(store.Row{Key: droppedKey(r.id), Kind: kindDropped, ID: r.DropID, Creator: string(r.DroppedBy)}, r.droppedBody, claims)
}

// remove deletes the record, and returns the versions of a model as they were before its drop.
func (r record) remove(ctx context.Context, tx *ledger.Tx) ([]store.Row, error) {
	tx.Delete(droppedKey(r.id))
	versions, err := r.versions(ctx, tx.Snapshot())
	for _, v := range versions {
		tx.Delete(store.Key{Parent: droppedVersionsParent(r.DropID), Name: v.Name})
	}
	return versions, err
}

func (r record) versions(ctx context.Context, snapshot ledger.Snapshot) (versions []store.Row, _ error) {
	if r.Kind != Model {
		return nil, nil
	}
	for row, err := range children(ctx, snapshot, droppedVersionsParent(r.DropID), kindDroppedVersion) {
		if err != nil {
			return nil, err
		}
		row.Parent, row.Kind = versionsParent(r.id), kindVersion
		versions = append(versions, row)
	}
	return versions, nil
}

// records yields those of a snapshot, in order of their entries' ids. It stops at an error.
func records(ctx context.Context, snapshot ledger.Snapshot) iter.Seq2[record, error] {
	return func(yield func(record, error) bool) {
		for row, err := range children(ctx, snapshot, droppedParent, kindDropped) {
			var r record
			if err == nil {
				r, err = recordOf(row)
			}
			if !yield(r, err) || err != nil {
				return
			}
		}
	}
}

// dropFate says whether a drop has been purged, and if so until when it can still be undone. get reads the control line.
// With no hold, heldUntil is the moment of the purge.
func dropFate(ctx context.Context, get getter, d *droppedBody) (purged bool, heldUntil time.Time, err error) {
	if d.Purged {
		return true, time.UnixMilli(d.HeldUntilMS), nil
	}
	entry, err := get(ctx, purgeKey(d.DropID))
	if entry == nil {
		return false, time.Time{}, err
	}
	mark, err := ledger.Decode[purgeBody](entry)
	if err != nil {
		return false, time.Time{}, err
	}
	return true, time.UnixMilli(mark.HeldUntilMS), nil
}
