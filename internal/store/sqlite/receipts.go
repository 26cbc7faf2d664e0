package sqlite

import (
	"context"
	"database/sql"
	"time"

	"github.com/tarncatalog/tarn/internal/store"
)

// Receipt implements store.Store.
func (s *Store) Receipt(ctx context.Context, scope, key string) (*store.Receipt, error) {
	found, err := collect(ctx, s.reader, func(rows *sql.Rows) (*store.Receipt, error) {
		r := &store.Receipt{Scope: scope, Key: key}
		var micros int64
		err := rows.Scan(&r.Fingerprint, &r.Result, &r.Seq, &micros)
		r.Time = time.UnixMicro(micros).UTC()
		return r, err
	}, `SELECT fingerprint, result, seq, time_us FROM receipts WHERE scope = ? AND key = ?`, scope, key)
	if len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// PruneReceipts implements store.Store. It finds its rows on a reader and deletes
// them in small transactions, so that commits never wait long behind it.
func (s *Store) PruneReceipts(ctx context.Context, before time.Time) error {
	const step = 500
	var from [2]string
	for {
		old, err := collect(ctx, s.reader, func(rows *sql.Rows) (id [2]string, err error) {
			err = rows.Scan(&id[0], &id[1])
			return id, err
		}, `SELECT scope, key FROM receipts WHERE (scope, key) >= (?, ?) AND time_us < ? ORDER BY scope, key LIMIT ?`,
			from[0], from[1], before.UnixMicro(), step)
		if len(old) == 0 {
			return err
		}
		first, last := old[0], old[len(old)-1]
		if _, err := s.writer.db.ExecContext(ctx, `DELETE FROM receipts WHERE (scope, key) BETWEEN (?, ?) AND (?, ?) AND time_us < ?`,
			first[0], first[1], last[0], last[1], before.UnixMicro()); err != nil {
			return err
		}
		from = last
	}
}
