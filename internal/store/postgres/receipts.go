package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tarncatalog/tarn/internal/store"
)

// Receipt implements store.Store.
func (s *Store) Receipt(ctx context.Context, scope, key string) (*store.Receipt, error) {
	found, err := collect(ctx, s, func(row pgx.CollectableRow) (*store.Receipt, error) {
		r := &store.Receipt{Scope: scope, Key: key}
		err := row.Scan(&r.Fingerprint, &r.Result, &r.Seq, &r.Time)
		r.Time = r.Time.UTC()
		return r, err
	}, `SELECT fingerprint, result::text, seq, time FROM tarn.receipts WHERE scope = $1 AND key = $2`, scope, key)
	if len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// PruneReceipts implements store.Store. A batch's record is a receipt of the store's
// own, and goes by the same rule, a week later.
func (s *Store) PruneReceipts(ctx context.Context, before time.Time) error {
	const step = 1000
	for {
		n, err := s.change(ctx, volatile, `DELETE FROM tarn.receipts WHERE ctid = ANY (ARRAY (
			SELECT ctid FROM tarn.receipts WHERE time < $1 ORDER BY time LIMIT $2))`, before, step)
		if err != nil {
			return err
		}
		if n < step {
			_, err := s.change(ctx, volatile, `DELETE FROM tarn.batches WHERE time < least($1, now()) - interval '7 days'`, before)
			return err
		}
	}
}
