package catalog

import (
	"bytes"
	"context"

	"github.com/tarncatalog/tarn/internal/store"
)

// stageVersions makes each model's versions follow the side whose body the merge has taken. A model
// merges as a whole, since two sides that have each added a version have given out one number twice.
// covered has every key at which the sides may differ.
func (c *combiner) stageVersions(ctx context.Context, m *threeWay, theirs store.Point, covered []store.Key) error {
	var keys []store.Key
	for _, key := range covered {
		if id, ok := modelOf(key); ok {
			if was, is := m.ours[identity(id)], m.result[identity(id)]; (was == nil) != (is == nil) || was != nil && !bytes.Equal(was.Body, is.Body) {
				keys = append(keys, key)
			}
		}
	}
	if len(keys) == 0 {
		return nil
	}
	snapshot, err := c.svc.ledger.At(ctx, theirs)
	if err != nil {
		return err
	}
	wanted, err := snapshot.GetMany(ctx, keys)
	if err != nil {
		return err
	}
	held, err := c.tx.Peek(ctx, keys)
	for _, key := range keys {
		id, _ := modelOf(key)
		old, had := held[key]
		if row, has := wanted[key]; !has || m.result[identity(id)] == nil {
			if had {
				c.tx.Delete(key)
			}
		} else if !had || old.ID != row.ID || !bytes.Equal(old.Body, row.Body) {
			c.tx.PutRow(row, nil)
		}
	}
	return err
}
