package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/tarncatalog/tarn/internal/store"
)

// indexValue names the column that holds each index's values. The table has the index's name.
var indexValue = map[store.Index]string{store.Claims: "dir", store.Terms: "term"}

const claimHash = `hashtextextended(r.parent || '/' || r.name, r.owner)`

// indexRows makes rows of four arrays.
const indexRows = `unnest($1::bigint[], $2::text[], $3::text[], $4::text[]) u (owner, parent, name, value)`

func indexArrays(rows []store.IndexRow) (owners []int64, parents, names, values []string) {
	owners, parents, names, values = make([]int64, len(rows)), make([]string, len(rows)), make([]string, len(rows)), make([]string, len(rows))
	for i, r := range rows {
		owners[i], parents[i], names[i], values[i] = int64(r.Owner), r.Parent, r.Name, r.Value
	}
	return owners, parents, names, values
}

// insertIntoIndex adds what a query of indexRows gives, and calls that r.
func insertIntoIndex(index store.Index, rows string) string {
	columns, values := indexValue[index], `r.*`
	if index == store.Claims {
		columns, values = columns+`, hash`, values+`, `+claimHash
	}
	return `INSERT INTO tarn.` + string(index) + ` (owner, parent, name, ` + columns + `) SELECT ` + values + `
		FROM (` + rows + `) r (owner, parent, name, value)`
}

// alreadyIndexed holds if the index has the row r.
func alreadyIndexed(index store.Index) string { return `EXISTS (` + indexed(index, ``) + `)` }

// indexed selects from each t of the index that is the same as r.
func indexed(index store.Index, columns string) string {
	same := `t.` + indexValue[index] + ` = r.value AND t.owner = r.owner AND t.parent = r.parent AND t.name = r.name`
	if index == store.Claims {
		same += ` AND t.hash = ` + claimHash
	}
	return `SELECT ` + columns + ` FROM tarn.` + string(index) + ` t WHERE ` + same + ` OFFSET 0`
}

// Claimants implements store.Store.
func (s *Store) Claimants(ctx context.Context, dir string) ([]store.Claimant, error) {
	// "0" follows "/", so the range holds exactly the strings that start with dir.
	end := dir[:len(dir)-1] + "0"
	return collect(ctx, s, func(row pgx.CollectableRow) (c store.Claimant, err error) {
		err = row.Scan(&c.Owner, &c.Key.Parent, &c.Key.Name)
		return c, err
	}, `SELECT owner, parent, name FROM tarn.claims WHERE dir >= $1 AND dir < $2
		UNION
		SELECT owner, parent, name FROM tarn.claims WHERE dir = ANY ($3)
		ORDER BY owner, parent, name`, dir, end, store.DirsAbove(dir))
}

// ListTerms implements store.Store.
func (s *Store) ListTerms(ctx context.Context, q store.TermQuery) ([]store.IndexRow, error) {
	return collect(ctx, s, func(row pgx.CollectableRow) (r store.IndexRow, err error) {
		err = row.Scan(&r.Owner, &r.Value, &r.Parent, &r.Name)
		return r, err
	}, `SELECT owner, term, parent, name FROM tarn.terms WHERE owner = $1 AND (term, parent, name) > ($2, $3, $4) AND term < $5
		ORDER BY term, parent, name LIMIT $6`, q.After.Owner, q.After.Value, q.After.Parent, q.After.Name, q.Below, q.Limit)
}

// TermHolders implements store.Store.
func (s *Store) TermHolders(ctx context.Context, owner store.LineID, terms []string) ([]store.Key, error) {
	return collect(ctx, s, func(row pgx.CollectableRow) (key store.Key, err error) {
		err = row.Scan(&key.Parent, &key.Name)
		return key, err
	}, `SELECT DISTINCT parent, name FROM unnest($2::text[]) wanted,
		LATERAL (SELECT parent, name FROM tarn.terms WHERE owner = $1 AND term = wanted OFFSET 0) t ORDER BY parent, name`, owner, terms)
}
