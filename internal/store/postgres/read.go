package postgres

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/tarncatalog/tarn/internal/store"
)

const rowColumns = `e.parent, e.name, e.seq, e.kind, e.id, e.creator, e.body::text`

// scanRowAfter scans the leading columns into lead, and then rowColumns.
func scanRowAfter(row pgx.CollectableRow, lead ...any) (store.Row, error) {
	var r store.Row
	err := row.Scan(append(lead, &r.Parent, &r.Name, &r.Seq, &r.Kind, &r.ID, &r.Creator, &r.Body)...)
	r.Dead = r.Body == nil
	return r, err
}

func scanRow(row pgx.CollectableRow) (store.Row, error) { return scanRowAfter(row) }

// Heads implements store.Store.
func (s *Store) Heads(ctx context.Context, lines []store.LineID) (map[store.LineID]store.Head, error) {
	type found struct {
		line store.LineID
		head store.Head
	}
	// The subquery hides the list's length. A planner that could see it would plan each call afresh.
	rows, err := collect(ctx, s, func(row pgx.CollectableRow) (f found, err error) {
		err = row.Scan(&f.line, &f.head.Seq, &f.head.ID)
		return f, err
	}, `SELECT id, head, commit_id FROM tarn.lines WHERE id = ANY ((SELECT $1::bigint[])::bigint[]) AND `+lineUsable, lines)
	heads := make(map[store.LineID]store.Head, len(rows))
	for _, f := range rows {
		heads[f.line] = f.head
	}
	return heads, err
}

// Log implements store.Store.
func (s *Store) Log(ctx context.Context, line store.LineID, after, upTo store.Seq, maxSize int64) (log []store.Step, err error) {
	type found struct {
		first, id string
		row       store.Row
	}
	rows, err := collectAt(ctx, s, belowFloor, line, after, func(row pgx.CollectableRow) (f found, err error) {
		f.row, err = scanRowAfter(row, &f.first, &f.id)
		return f, err
	}, `SELECT coalesce((SELECT id FROM tarn.commits WHERE line = $1 AND seq = $2), ''),
			(SELECT id FROM tarn.commits WHERE line = $1 AND seq = e.seq), `+rowColumns+`
		FROM tarn.entries e WHERE line = $1 AND seq > $2 AND seq <= $3 AND seq > 0
		AND (SELECT sum(size) FROM tarn.commits WHERE line = $1 AND seq > $2 AND seq <= $3) <= $4::bigint
		ORDER BY seq, parent, name`, line, after, upTo, maxSize)
	for _, f := range rows {
		log = store.AppendStep(log, f.first, f.id, f.row)
	}
	return log, err
}

// newestRow finds key (parent, name) of line $1 as of commit $2. The row comparison
// and the order suit the primary key alone.
func newestRow(parent, name string) string {
	return `SELECT * FROM (SELECT * FROM tarn.entries WHERE line = $1 AND parent = ` + parent + `
		AND (name, seq) <= (` + name + `, $2) ORDER BY name DESC, seq DESC LIMIT 1) newest WHERE name = ` + name
}

var getQuery = `SELECT ` + rowColumns + ` FROM (` + newestRow("$3", "$4") + `) e`

// Get implements store.Store.
func (s *Store) Get(ctx context.Context, line store.LineID, at store.Seq, key store.Key) (store.Row, error) {
	rows, err := collectAt(ctx, s, notKept, line, at, scanRow, getQuery, line, at, key.Parent, key.Name)
	if err != nil || len(rows) == 0 {
		return store.Row{Key: key, Dead: true}, err
	}
	return rows[0], nil
}

// keysPerQuery keeps each of GetMany's queries well within the time limit. The past does not change between them.
const keysPerQuery = 2000

var getManyQuery = `SELECT ` + rowColumns + ` FROM unnest($3::text[], $4::text[]) k (parent, name),
	LATERAL (` + newestRow("k.parent", "k.name") + `) e`

// GetMany implements store.Store.
func (s *Store) GetMany(ctx context.Context, line store.LineID, at store.Seq, keys []store.Key) (map[store.Key]store.Row, error) {
	found := make(map[store.Key]store.Row, len(keys))
	for chunk := range slices.Chunk(keys, keysPerQuery) {
		parents, names := make([]string, len(chunk)), make([]string, len(chunk))
		for i, key := range chunk {
			parents[i], names[i] = key.Parent, key.Name
		}
		rows, err := collectAt(ctx, s, notKept, line, at, scanRow, getManyQuery, line, at, parents, names)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			found[row.Key] = row
		}
	}
	return found, nil
}

// A page's candidates are the first names of each kind that are live now and untouched
// since the snapshot, and every name written since.
func listQuery(kinds string) string {
	return `WITH RECURSIVE kinds (kind) AS (` + kinds + `),
		since AS MATERIALIZED (SELECT parent, name FROM tarn.entries WHERE line = $1 AND seq > $2 AND seq > 0)
		SELECT ` + rowColumns + ` FROM (
			SELECT name FROM kinds, LATERAL (SELECT name FROM tarn.keys WHERE line = $1 AND parent = $3 AND NOT dead
				AND kind = kinds.kind AND name > $4 AND seq <= $2 ORDER BY name LIMIT $5) page
			UNION
			SELECT name FROM since WHERE parent = $3 AND name > $4
		) k, LATERAL (` + newestRow("$3", "k.name") + `) e
		WHERE e.body IS NOT NULL AND $6 IN ('', e.kind) ORDER BY e.name LIMIT $5`
}

const liveKinds = `SELECT kind FROM tarn.keys WHERE line = $1 AND parent = $3 AND NOT dead`

var (
	listOneKind = listQuery(`SELECT $6::text`)
	// Stepping from kind to kind keeps to the index of live keys, however many have been dropped.
	listAllKinds = listQuery(`(` + liveKinds + ` ORDER BY kind LIMIT 1) UNION ALL
		SELECT (` + liveKinds + ` AND kind > kinds.kind ORDER BY kind LIMIT 1) FROM kinds WHERE kind IS NOT NULL`)
)

// listNames has the same candidates, and looks up only those that have been written since.
var listNames = `WITH since AS MATERIALIZED (SELECT parent, name FROM tarn.entries WHERE line = $1 AND seq > $2 AND seq > 0)
	(SELECT name FROM tarn.keys WHERE line = $1 AND parent = $3 AND NOT dead AND kind = $6 AND name > $4 AND seq <= $2 ORDER BY name LIMIT $5)
	UNION ALL
	SELECT e.name FROM (SELECT DISTINCT name FROM since WHERE parent = $3 AND name > $4) k, LATERAL (` + newestRow("$3", "k.name") + `) e
	WHERE e.body IS NOT NULL AND e.kind = $6 ORDER BY name LIMIT $5`

// List implements store.Store.
func (s *Store) List(ctx context.Context, line store.LineID, at store.Seq, q store.Query) ([]store.Row, error) {
	if q.NamesOnly && q.Kind != "" {
		return collectAt(ctx, s, notKept, line, at, func(row pgx.CollectableRow) (store.Row, error) {
			var name string
			err := row.Scan(&name)
			return store.Row{Key: store.Key{Parent: q.Parent, Name: name}, Kind: q.Kind}, err
		}, listNames, line, at, q.Parent, q.After, q.Limit, q.Kind)
	}
	query := listOneKind
	if q.Kind == "" {
		query = listAllKinds
	}
	return collectAt(ctx, s, notKept, line, at, scanRow, query, line, at, q.Parent, q.After, q.Limit, q.Kind)
}
