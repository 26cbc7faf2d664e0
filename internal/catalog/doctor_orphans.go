package catalog

import (
	"context"
	"fmt"
	"slices"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// lostAndFound names the namespace, and the metalake, that take in orphans.
const lostAndFound = "lost-and-found"

// Shelter gives an orphan a parent.
func (d *Doctor) Shelter(_ context.Context, site Site, row store.Row) (Remedy, error) {
	switch row.Kind {
	case kindCatalog, kindLabel:
		return d.reviveMetalake(row), nil
	case kindVersion:
		return d.reviveModel(site, row), nil
	}
	from := pathOf(row.Key)
	to := slices.Concat(Path{lostAndFound}, from)
	if err := to.check(row.Kind); err != nil {
		to = Path{lostAndFound, row.ID}
	}
	return d.remedy(site, fmt.Sprintf("Move %s %s to %s", row.Kind, from, to), func(ctx context.Context, tx *ledger.Tx) error {
		orphan, err := still(ctx, tx.Get, row)
		if err != nil {
			return err
		}
		if parent, err := tx.Get(ctx, from.Parent().key()); err != nil || parent != nil && parent.Kind == Namespace {
			return firstError(err, errMovedOn)
		}
		key, err := makeRoom(ctx, tx, to)
		if err != nil {
			return err
		}
		return moveTree(ctx, tx, orphan, key)
	}), nil
}

// makeRoom makes a path's namespaces, and returns a free key there. A name that is taken gets a number.
func makeRoom(ctx context.Context, tx *ledger.Tx, path Path) (key store.Key, err error) {
	var made Path
	for level, name := range path {
		last := level == len(path)-1
		get := tx.Parent
		if last {
			get = tx.Get
		}
		key = made.Child(name).key()
		taken, err := get(ctx, key)
		for n := 2; taken != nil && (last || taken.Kind != Namespace); n++ {
			key.Name = fmt.Sprintf("%.120s-%d", name, n)
			taken, err = get(ctx, key)
		}
		if err == nil && taken == nil && !last {
			err = tx.Put(newRow(ctx, key, Namespace), namespaceBody{}, nil)
		}
		if made = made.Child(key.Name); err != nil {
			return key, err
		}
	}
	return key, nil
}

func moveTree(ctx context.Context, tx *ledger.Tx, row store.Row, to store.Key) error {
	if !knownOnBranch(row.Kind) {
		return unknownKind(row)
	}
	inside := pathOf(row.Key).asParent()
	tx.Delete(row.Key)
	row.Key = to
	if putWhole(tx, row); row.Kind != Namespace {
		return nil
	}
	tx.RequireNoNewChild(inside)
	for child, err := range children(ctx, tx.Snapshot(), inside, "") {
		if err == nil {
			err = moveTree(ctx, tx, child, pathOf(to).Child(child.Name).key())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// reviveMetalake makes a metalake with the id of the one that has gone, so nothing has to move.
func (d *Doctor) reviveMetalake(orphan store.Row) Remedy {
	id := metalakeOf(orphan)
	return d.remedy(Site{}, fmt.Sprintf("Make metalake %s, to hold what was in metalake %s", lostAndFound, id), func(ctx context.Context, tx *ledger.Tx) error {
		if _, err := still(ctx, tx.Get, orphan); err != nil {
			return err
		}
		tx.RequireNoNewChild("")
		if alive, err := offered(ctx, tx.Snapshot(), "", kindMetalake, Subject(aMetalake+id)); err != nil || alive {
			return firstError(err, errMovedOn)
		}
		key, err := makeRoom(ctx, tx, Path{lostAndFound})
		row := newRow(ctx, key, kindMetalake)
		row.ID = id
		return firstError(err, tx.Put(row, metalakeBody{}, nil))
	})
}

// reviveModel does the same for a model's versions.
func (d *Doctor) reviveModel(site Site, orphan store.Row) Remedy {
	id, _ := modelOf(orphan.Key)
	path := Path{lostAndFound, "model-" + id}
	return d.remedy(site, fmt.Sprintf("Make model %s, to hold the versions", path), func(ctx context.Context, tx *ledger.Tx) error {
		if _, err := still(ctx, tx.Get, orphan); err != nil {
			return err
		}
		tx.Watch(historyKey) // Only a merge or another repair could bring the model back meanwhile.
		if found, err := (Catalog{svc: d.svc, control: site.Control}).locate(ctx, tx.Snapshot(), []string{id}); err != nil || found[id].Kind == Model {
			return firstError(err, errMovedOn)
		}
		key, err := makeRoom(ctx, tx, path)
		if err != nil {
			return err
		}
		row := newRow(ctx, key, Model)
		row.ID, row.Body = id, []byte(`{"model":{}}`)
		return fitModel(ctx, tx, row)
	})
}
