package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/tarncatalog/tarn/internal/store"
)

// unheld holds if no line of its owner has a row at the key of r, a row of an index. A collision only keeps a row.
const unheld = `NOT EXISTS (SELECT FROM tarn.keys k WHERE hashtextextended(k.parent || '/' || k.name, 0) = hashtextextended(r.parent || '/' || r.name, 0)
	AND (SELECT owner FROM tarn.lines WHERE id = k.line) = r.owner OFFSET 0)`

// Unheld implements store.Store.
func (s *Store) Unheld(ctx context.Context, index store.Index, owner store.LineID, after store.IndexRow, limit int) ([]store.IndexRow, *store.IndexRow, error) {
	query, args := `SELECT owner, parent, name, term, `+unheld+` FROM tarn.terms r
		WHERE owner = $1 AND (term, parent, name) > ($2, $3, $4) ORDER BY term, parent, name LIMIT $5`,
		[]any{owner, after.Value, after.Parent, after.Name, limit}
	if index == store.Claims {
		query, args = `SELECT owner, parent, name, dir, owner = $1 AND `+unheld+` FROM tarn.claims r
			WHERE (dir, hash) > ($2, hashtextextended($3::text || '/' || $4::text, $6)) ORDER BY dir, hash LIMIT $5`, append(args, after.Owner)
	}
	page, err := collect(ctx, s, func(row pgx.CollectableRow) (p store.IndexProbe, err error) {
		err = row.Scan(&p.Owner, &p.Parent, &p.Name, &p.Value, &p.Unheld)
		return p, err
	}, query, args...)
	rows, next := store.SortProbes(page, limit)
	return rows, next, err
}

// DeleteUnheld implements store.Store. A commit does not add a row that it finds there, and another line's
// lock would not keep it out. So those that add any share a lock on their owner, and this takes it alone.
func (s *Store) DeleteUnheld(ctx context.Context, index store.Index, owner store.LineID, rows []store.IndexRow) (deleted int64, err error) {
	owners, parents, names, values := indexArrays(rows)
	err = s.repeatable(ctx, func(ctx context.Context) error {
		return s.transact(ctx, volatile, func(b *pgx.Batch) {
			b.Queue(`SELECT set_config('lock_timeout', '100', true) WHERE ` + storeUsable) // Commits queue behind it while it waits.
			b.Queue(`SELECT pg_advisory_xact_lock(1952543343, ($1::bigint & 1023)::integer)`, owner)
			b.Queue(`DELETE FROM tarn.`+string(index)+` WHERE ctid = ANY (ARRAY (
				SELECT found.ctid FROM (SELECT * FROM `+indexRows+`) r, LATERAL (`+indexed(index, `t.ctid`)+`) found WHERE r.owner = $5 AND `+unheld+`))`,
				owners, parents, names, values, owner).Exec(count(&deleted))
		})
	})
	if sqlState(err) == "55P03" {
		return 0, nil
	}
	return deleted, err
}
