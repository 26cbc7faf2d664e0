package sqlite

import (
	"cmp"
	"context"
	"database/sql"

	"github.com/tarncatalog/tarn/internal/store"
)

// Rederive implements store.Store.
func (s *Store) Rederive(ctx context.Context, line store.LineID, keys []store.Key) error {
	return s.writer.transact(ctx, func(tx *sql.Tx) error {
		if err := checkFormat(ctx, tx, store.Root); err != nil {
			return err
		}
		for _, key := range keys {
			if _, err := tx.ExecContext(ctx, `DELETE FROM keys WHERE line = ?1 AND parent = ?2 AND name = ?3;
				INSERT INTO keys (line, parent, name, seq, dead, kind, id)
				SELECT line, parent, name, seq, body IS NULL, kind, id FROM entries INDEXED BY entries_by_key
				WHERE line = ?1 AND parent = ?2 AND name = ?3 ORDER BY seq DESC LIMIT 1`, line, key.Parent, key.Name); err != nil {
				return err
			}
		}
		if _, err := tx.ExecContext(ctx, `UPDATE lines SET commit_id = iif(head = 0, token, commit_id), format = (SELECT format FROM lines WHERE id = 1) WHERE id = ?1;
			UPDATE lines SET head = newest.seq, commit_id = newest.id
			FROM (SELECT seq, id FROM commits WHERE line = ?1 ORDER BY seq DESC LIMIT 1) newest
			WHERE lines.id = ?1 AND head <= newest.seq`, line); err != nil {
			return err
		}
		return s.announce()
	})
}

// RestoreLine implements store.Store.
func (s *Store) RestoreLine(ctx context.Context, l store.Line) (made bool, err error) {
	err = s.writer.transact(ctx, func(tx *sql.Tx) error {
		if err := checkFormat(ctx, tx, store.Root); err != nil {
			return err
		}
		result, err := tx.ExecContext(ctx, `INSERT OR IGNORE INTO lines (`+lineColumns+`)
			SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, coalesce(newest.seq, 0), coalesce(newest.id, ?9), ?10, ?11, ?12, format
			FROM lines LEFT JOIN (SELECT seq, id FROM commits WHERE line = ?1 ORDER BY seq DESC LIMIT 1) newest WHERE lines.id = 1`,
			l.ID, l.Owner, l.Parent.Line, l.Parent.Seq, l.Parent.ID, l.Base.Line, l.Base.Seq, l.Base.ID, l.Token, l.Sealed, l.Protected, l.Horizon)
		if err != nil {
			return err
		}
		rows, err := result.RowsAffected()
		made = rows > 0
		return cmp.Or(err, s.announce())
	})
	return made && err == nil, err
}

// AddToIndex implements store.Store.
func (s *Store) AddToIndex(ctx context.Context, index store.Index, rows []store.IndexRow) error {
	return s.writer.transact(ctx, func(tx *sql.Tx) error {
		if err := checkFormat(ctx, tx, store.Root); err != nil {
			return err
		}
		insert, err := tx.PrepareContext(ctx, `INSERT OR IGNORE INTO `+string(index)+` (owner, parent, name, `+indexValue[index]+`) VALUES (?, ?, ?, ?)`)
		if err != nil {
			return err
		}
		defer func() { _ = insert.Close() }()
		for _, r := range rows {
			if _, err := insert.ExecContext(ctx, r.Owner, r.Parent, r.Name, r.Value); err != nil {
				return err
			}
		}
		return nil
	})
}
