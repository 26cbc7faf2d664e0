package catalog

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// recordStaged keeps the records in step with all that tx has staged. Every write to a branch ends with it.
func (b *Branch) recordStaged(ctx context.Context, tx *ledger.Tx) error {
	keys := tx.Staged()
	if err := tx.Reader().Prefetch(ctx, keys); err != nil {
		return err
	}
	before := make(map[store.Key]store.Row, len(keys))
	for _, key := range keys {
		if _, isVersion := modelOf(key); isHidden(key) && !isVersion {
			continue
		}
		if entry, err := tx.Before(ctx, key); err != nil {
			return err
		} else if entry != nil {
			before[key] = entry.Row
		}
	}
	return b.recordDrops(ctx, tx, keys, before, nil)
}

// recordStep does the same for one commit of a combiner, which found before at its keys.
func (c *combiner) recordStep(ctx context.Context, before map[store.Key]store.Row, theirs store.Point) error {
	if c.tx.Cause == viaRevert { // To revert an undrop is a new drop, which nobody has purged.
		return c.recordDrops(ctx, c.tx, c.tx.Staged(), before, nil)
	}
	source, err := c.svc.ledger.At(ctx, theirs)
	if err != nil {
		return err
	}
	return c.recordDrops(ctx, c.tx, c.tx.Staged(), before, &source)
}

// recordDrops compares before with what tx has staged at keys. An entry that has gone gets the record that source has, or a new one.
func (b *Branch) recordDrops(ctx context.Context, tx *ledger.Tx, keys []store.Key, before map[store.Key]store.Row, source *ledger.Snapshot) error {
	gone, versions, staged := map[string]store.Row{}, map[string][]store.Row{}, map[string]bool{}
	var present []string
	for _, key := range keys {
		was, had := before[key]
		if model, isVersion := modelOf(key); isVersion && had {
			versions[model] = append(versions[model], was)
		} else if had && !isHidden(key) {
			gone[was.ID] = was
		}
		if is, err := tx.Get(ctx, key); err != nil {
			return err
		} else if is != nil && key.Parent == droppedParent {
			staged[key.Name] = true
		} else if is != nil && !isHidden(key) {
			present = append(present, is.ID)
		}
	}
	var arrived []store.Key
	for _, id := range present {
		// Only a combiner brings an old id, so an ordinary create need not look for a record.
		if _, stayed := gone[id]; (!stayed || staged[id]) && tx.Cause != "" {
			arrived = append(arrived, droppedKey(id))
		}
		delete(gone, id)
	}
	if err := removeRecords(ctx, tx, arrived); err != nil {
		return err
	}
	if maps.DeleteFunc(gone, func(id string, _ store.Row) bool { return staged[id] }); len(gone) == 0 {
		return nil
	}
	fresh, now := make(map[string]record, len(gone)), time.Now()
	for id, row := range gone {
		r, err := newRecord(ctx, row, now, func(ctx context.Context, key store.Key) (*ledger.Entry, error) {
			if row, had := before[key]; had {
				return &ledger.Entry{Row: row}, nil
			}
			return tx.Reader().Get(ctx, key)
		})
		if fresh[id] = r; err != nil {
			return err
		}
	}
	if source != nil {
		if err := carryRecords(ctx, tx, *source, fresh); err != nil {
			return err
		}
	}
	return b.putRecords(ctx, tx, fresh, versions)
}

func removeRecords(ctx context.Context, tx *ledger.Tx, keys []store.Key) error {
	if len(keys) == 0 {
		return nil
	}
	rows, err := tx.Peek(ctx, keys)
	if err != nil {
		return err
	}
	for _, row := range rows {
		r, err := recordOf(row)
		if err == nil {
			_, err = r.remove(ctx, tx)
		}
		if err != nil {
			return err
		} else if r.Kind == Model && row.Seq == 0 { // An earlier commit of tx put it, so no snapshot has its versions.
			for _, key := range tx.Staged() {
				if key.Parent == droppedVersionsParent(r.DropID) {
					tx.Delete(key)
				}
			}
		}
	}
	return nil
}

// carryRecords copies the records that source has in place of fresh ones, and takes those out of the map.
func carryRecords(ctx context.Context, tx *ledger.Tx, source ledger.Snapshot, fresh map[string]record) error {
	keys := make([]store.Key, 0, len(fresh))
	for id := range fresh {
		keys = append(keys, droppedKey(id))
	}
	rows, err := source.GetMany(ctx, keys)
	if err != nil {
		return err
	}
	for _, row := range rows {
		r, err := recordOf(row)
		if err != nil {
			return err
		}
		r.Within = fresh[r.id].Within // The source's namespaces may be twins of ours, with other grants.
		versions, err := r.versions(ctx, source)
		if err = firstError(err, r.putWith(tx, versions)); err != nil {
			return err
		}
		delete(fresh, r.id)
	}
	return nil
}

// putRecords writes new records. It purges those that the commit's details ask it to.
func (b *Branch) putRecords(ctx context.Context, tx *ledger.Tx, fresh map[string]record, versions map[string][]store.Row) (err error) {
	var details commitDetails
	if raw := tx.Header().Details; raw != nil {
		err = json.Unmarshal(raw, &details)
	}
	var keep Retention
	if slices.Sort(details.Purged); err == nil && len(details.Purged) > 0 {
		keep, err = b.retention(ctx)
	}
	if err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(fresh)) {
		r := fresh[id]
		if _, r.Purged = slices.BinarySearch(details.Purged, id); r.Purged {
			r.HeldUntilMS = r.DroppedMS + keep.Hold.Milliseconds()
			err = b.purgeAtDrop(tx, &r, keep.Hold)
		}
		if err = firstError(err, r.putWith(tx, versions[id])); err != nil {
			return err
		}
	}
	return nil
}

// newRecord finds the entry's namespaces with get, which should record no check: their properties are nothing to a drop.
func newRecord(ctx context.Context, row store.Row, now time.Time, get getter) (record, error) {
	r := record{row.ID, droppedBody{
		Path: pathOf(row.Key), Kind: row.Kind, Creator: row.Creator, Body: row.Body,
		DropID: newID(), DroppedMS: now.UnixMilli(), DroppedBy: actor(ctx).Handle,
	}}
	if !r.Body.IsValid() {
		r.Body = jsontext.Value("null")
	}
	chain, err := above(ctx, get, row.Key)
	for _, namespace := range chain {
		r.Within = append(r.Within, ancestor{namespace.ID, namespace.Creator})
	}
	return r, err
}

func (r record) putWith(tx *ledger.Tx, versions []store.Row) error {
	for _, v := range versions {
		v.Parent, v.Kind = droppedVersionsParent(r.DropID), kindDroppedVersion
		tx.PutRow(v, nil)
	}
	return r.put(tx)
}
