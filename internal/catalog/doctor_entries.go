package catalog

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// putWhole stages a row that is new at its key, or whose body is not the last one's successor.
func putWhole(tx *ledger.Tx, row store.Row) { tx.PutRow(row, IndexValues(store.Claims, row)) }

// RestoreEntry gives an entry whose row is damaged the last sound body that it has had.
func (d *Doctor) RestoreEntry(ctx context.Context, site Site, row store.Row) (Remedy, error) {
	snapshot, err := d.snapshot(ctx, site)
	if err == nil {
		row, err = still(ctx, snapshot.Get, row)
	}
	switch {
	case err != nil:
		return Remedy{}, err
	case Examine(row).Damage == nil:
		return Remedy{}, errMovedOn
	case row.Kind == BranchRef || row.Kind == TagRef || row.Kind == kindSettings || row.Kind == kindHorizon:
		return Remedy{Cannot: "an earlier version would undo the commits since, or allow those whose files are gone: restore the row from a backup"}, nil
	}
	sound := func(old store.Row) bool { return Examine(old).Damage == nil }
	remedy, err := d.restore(ctx, site, snapshot, row, sound, "it has no earlier version that is sound: restore the row from a backup")
	blank := row
	if blank.Body = []byte("{}"); remedy.Cannot != "" && sound(blank) {
		return d.replace(site, fmt.Sprintf("Give %s %s an empty body, since it has no earlier one", row.Kind, KeyName(row.Key)), row, blank), nil
	}
	return remedy, err
}

// restore brings back the newest earlier version of row that is good.
func (d *Doctor) restore(ctx context.Context, site Site, at ledger.Snapshot, row store.Row, good func(store.Row) bool, otherwise string) (Remedy, error) {
	for old, err := range d.svc.ledger.Versions(ctx, at.Point(), row) {
		if err != nil {
			return Remedy{}, err
		}
		if bytes.Equal(old.Body, row.Body) || !good(old.Row) {
			continue
		}
		action := fmt.Sprintf("Take %s %s back to its last good version, from commit number %d of line %d", row.Kind, KeyName(row.Key), old.Seq, old.Line)
		if body, err := decodeRow[pointer](old.Row); err == nil && (row.Kind == Table || row.Kind == View) {
			action = fmt.Sprintf("Point %s %s at its last good file, %s", row.Kind, KeyName(row.Key), body.File.Location)
		}
		next := row
		next.Body = old.Body
		return d.replace(site, action, row, next), nil
	}
	return Remedy{Cannot: otherwise}, nil
}

func (d *Doctor) replace(site Site, action string, row, next store.Row) Remedy {
	return d.remedy(site, action, func(ctx context.Context, tx *ledger.Tx) error {
		if now, err := still(ctx, tx.Get, row); err != nil || !bytes.Equal(now.Body, row.Body) {
			return firstError(err, errMovedOn)
		}
		if putWhole(tx, next); next.Kind == Model {
			return fitModel(ctx, tx, next)
		}
		return nil
	})
}

// fitModel stages a model so that it gives out no number that one of its versions has, and has no alias of one that is gone.
func fitModel(ctx context.Context, tx *ledger.Tx, row store.Row) error {
	body, err := decodeRow[assetBody](row)
	if err != nil {
		return err
	}
	aliases := body.Model.aliasesByVersion()
	for version, err := range children(ctx, tx.Snapshot(), versionsParent(row.ID), kindVersion) {
		if err != nil {
			return err
		}
		number, _ := strconv.ParseInt(version.Name, 10, 64)
		body.Model.Next = max(body.Model.Next, number+1)
		delete(aliases, number)
	}
	for number := range aliases {
		body.Model.forgetAliases(number)
	}
	body.Model.Revision = newID()
	return tx.Put(row, body, nil)
}

// GiveNewID parts an entry from the one at other, which keeps the id and the marks that hang on it.
func (d *Doctor) GiveNewID(site Site, row store.Row, other store.Key) Remedy {
	if row.Kind == kindMetalake {
		return Remedy{Cannot: "nothing says which of the two holds which catalog: restore the row from a backup"}
	}
	return d.remedy(site, fmt.Sprintf("Give %s %s an id of its own", row.Kind, KeyName(row.Key)), func(ctx context.Context, tx *ledger.Tx) error {
		next, err := still(ctx, tx.Get, row)
		if err != nil {
			return err
		}
		if keeper, err := tx.Get(ctx, other); keeper == nil || keeper.ID != row.ID {
			return firstError(err, errMovedOn)
		}
		next.ID = newID()
		if putWhole(tx, next); row.Kind != Model {
			return nil
		}
		for version, err := range children(ctx, tx.Snapshot(), versionsParent(row.ID), kindVersion) {
			if err != nil {
				return err
			}
			version.Parent, version.ID = versionsParent(next.ID), newID()
			putWhole(tx, version)
		}
		return nil
	})
}

// RelistLabel makes the list of a label's objects agree with one object's marks.
func (d *Doctor) RelistLabel(site Site, subject Subject) Remedy {
	label, object := subject.labelAndObject()
	return d.remedy(site, fmt.Sprintf("Rebuild the list of label %s from the marks of %s", label, object), func(ctx context.Context, tx *ledger.Tx) error {
		if entry, err := tx.Get(ctx, marksKey(object)); err != nil || entry != nil && Examine(entry.Row).Damage != nil {
			return firstError(err, errMovedOn)
		}
		_, marks, err := findMarks(ctx, tx.Get, object)
		if err != nil {
			return err
		}
		key := store.Key{Parent: labelledParent(label), Name: object}
		switch listed, err := tx.Get(ctx, key); {
		case err != nil || (listed != nil) == marks.labelIDs()[label]:
			return firstError(err, errMovedOn)
		case listed != nil:
			tx.Delete(key)
			return nil
		}
		return tx.Put(newRow(ctx, key, kindLabelled), struct{}{}, nil)
	})
}

// offered reports whether any of a snapshot's rows under parent offers the subject.
func offered(ctx context.Context, at ledger.Snapshot, parent string, kind Kind, subject Subject) (bool, error) {
	for row, err := range children(ctx, at, parent, kind) {
		if err != nil || slices.Contains(Examine(row).Offers, subject) {
			return err == nil, err
		}
	}
	return false, nil
}
