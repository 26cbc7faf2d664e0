package catalog

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tarncatalog/tarn/internal/store"
)

// Dropped is an entry that has left a branch.
type Dropped struct {
	Kind Kind      `json:"kind"`
	Path Path      `json:"path"` // its last
	ID   string    `json:"id"`
	At   time.Time `json:"at"`
	By   string    `json:"by"`
	// Unregistered says that it was handed to another catalog.
	Unregistered bool `json:"unregistered,omitzero"`
	// HeldUntil is set once it is purged. From then on it cannot be undropped, and its files may go.
	HeldUntil time.Time `json:"held-until,omitzero"`
}

func (r record) describe(heldUntil time.Time) Dropped {
	return Dropped{r.Kind, r.Path, r.id, time.UnixMilli(r.DroppedMS).UTC(), r.DroppedBy.Name(), r.Unregistered, heldUntil.UTC()}
}

func checkDroppedKind(kind Kind) error {
	if !isSearched(kind) {
		return refuse(ErrInvalid, "Invalid kind %.50q: use %s, %s, %s, %s, %s or %s", kind, Namespace, Table, View, Fileset, Topic, Model)
	}
	return nil
}

// Dropped returns the entries of one kind, from anywhere inside a namespace, that can still be undropped, and whether
// more follow. They are in order of id. The namespace need not exist. It leaves out what the caller may not see.
func (b *Branch) Dropped(ctx context.Context, kind Kind, namespace Path, page Page) (list []Dropped, more bool, err error) {
	if err := checkDroppedKind(kind); err != nil {
		return nil, false, err
	} else if page.After != "" && checkName(page.After) != nil {
		return nil, false, refuse(ErrInvalid, "Invalid page token")
	}
	snapshot, err := b.snapshot(ctx)
	if err != nil {
		return nil, false, err
	}
	control, err := b.svc.ledger.Snapshot(ctx, b.control)
	if err != nil {
		return nil, false, err
	}
	j, marks, now := b.judge(snapshot), control.Reader(), time.Now()
	q := store.Query{Parent: droppedParent, Kind: kindDropped, After: page.After, Limit: recordsPerCommit}
	for {
		rows, err := snapshot.List(ctx, q)
		keys := make([]store.Key, len(rows))
		for i, row := range rows {
			keys[i] = purgeKey(row.ID)
		}
		if err = firstError(err, marks.Prefetch(ctx, keys)); err != nil {
			return nil, false, err
		}
		for _, row := range rows {
			r, err := recordOf(row)
			if err != nil {
				return nil, false, err
			} else if r.Kind != kind || r.Doomed || !r.isInside(namespace) {
				continue
			}
			purged, heldUntil, err := dropFate(ctx, marks.Get, &r.droppedBody)
			shown := false
			if err == nil && (!purged || heldUntil.After(now)) {
				shown, err = j.maySeeDropped(ctx, r)
			}
			switch {
			case err != nil:
				return nil, false, err
			case shown && page.Size > 0 && len(list) == page.Size:
				return list, true, nil
			case shown:
				list = append(list, r.describe(heldUntil))
			}
		}
		if len(rows) < q.Limit {
			return list, false, nil
		}
		q.After = rows[len(rows)-1].Name
	}
}

func (r record) isInside(namespace Path) bool {
	return len(r.Path) > len(namespace) && slices.Equal(r.Path[:len(namespace)], namespace)
}

// findDropped returns the snapshot's records of a name that the caller may see, newest first, or with an id, just that one.
func (j *judge) findDropped(ctx context.Context, kind Kind, path Path, id string) (found []record, _ error) {
	if err := checkDroppedKind(kind); err != nil {
		return nil, err
	}
	all := records(ctx, j.at)
	if id != "" {
		all = func(yield func(record, error) bool) {
			if checkName(id) != nil {
				return
			}
			if entry, err := j.at.Get(ctx, droppedKey(strings.ToLower(id))); err != nil {
				yield(record{}, err)
			} else if entry != nil {
				yield(recordOf(entry.Row))
			}
		}
	}
	for r, err := range all {
		shown := false
		if err == nil && r.Kind == kind && slices.Equal(r.Path, path) {
			shown, err = j.maySeeDropped(ctx, r)
		}
		if err != nil {
			return nil, err
		} else if shown {
			found = append(found, r)
		}
	}
	if len(found) == 0 && id != "" {
		return nil, refuse(ErrNoEntry, "No dropped %s %s has the id %.50q", kind, path, id)
	} else if len(found) == 0 {
		return nil, refuse(ErrNoEntry, "There is no dropped %s %s", kind, path)
	}
	slices.SortFunc(found, func(a, b record) int {
		return cmp.Or(cmp.Compare(b.DroppedMS, a.DroppedMS), cmp.Compare(b.DropID, a.DropID))
	})
	return found, nil
}
