package postgres

import (
	"context"
	"fmt"
	"iter"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/tarncatalog/tarn/internal/store"
)

// A page of a stream holds at most rowsPerFetch rows. Any value above largeValue bytes is left out, and read when its turn comes.
const (
	rowsPerFetch = 2000
	largeValue   = 8 << 10
)

// beginScan lifts the role's limits for this transaction. Its cursors are read to the end, and are planned so.
const beginScan = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
	SELECT set_config(name, '0', true) FROM pg_settings
	WHERE name IN ('statement_timeout', 'idle_in_transaction_session_timeout', 'transaction_timeout');
	SET LOCAL enable_seqscan = on; SET LOCAL cursor_tuple_fraction = 1; SET LOCAL jit = off`

// Scan implements store.Store. It is the one transaction that is not sent whole, so it has a
// connection of its own. It locks no row, and its cursors end with it, so a pooler can carry it.
func (s *Store) Scan(ctx context.Context, read func(store.Scan) error) error {
	config := s.reads.Config().ConnConfig
	config.DefaultQueryExecMode = pgx.QueryExecModeDescribeExec
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return classify(err)
	}
	defer func() { _ = conn.Close(ctx) }()
	if _, err := conn.PgConn().Exec(ctx, beginScan+`; SELECT `+storeUsable).ReadAll(); err != nil {
		return classify(err)
	}
	err = read(&scan{ctx: ctx, conn: conn})
	_, _ = conn.Exec(ctx, `ROLLBACK`) // Otherwise a pooler has to close its backend.
	return err
}

type scan struct {
	ctx     context.Context
	conn    *pgx.Conn
	cursors int
}

// unbounded finds the columns whose values may be large.
var unbounded = regexp.MustCompile(`[\w.]+::text`)

// marked is a row that is preceded by its address, if it has come without its large values.
type marked struct {
	pgx.CollectableRow
	address *pgtype.TID
}

func (m marked) Scan(into ...any) error {
	return m.CollectableRow.Scan(append([]any{m.address}, into...)...)
}

// stream reads columns from a table. Those that may be large are cast to text.
func stream[T any](s *scan, read pgx.RowToFunc[T], columns, table, order string) iter.Seq2[T, error] {
	type fetched struct {
		value   T
		address pgtype.TID
	}
	fetch := func(query string, args ...any) ([]fetched, error) {
		rows, _ := s.conn.Query(s.ctx, query, args...)
		return pgx.CollectRows(rows, func(row pgx.CollectableRow) (f fetched, err error) {
			f.value, err = read(marked{row, &f.address})
			return f, err
		})
	}
	large := []string{"false"}
	small := unbounded.ReplaceAllStringFunc(columns, func(column string) string {
		large = append(large, fmt.Sprintf("octet_length(%s) > %d", column, largeValue))
		return fmt.Sprintf("CASE WHEN %s THEN '' ELSE %s END", large[len(large)-1], column)
	})
	return func(yield func(T, error) bool) {
		s.cursors++
		cursor := fmt.Sprint("scan_", s.cursors)
		_, err := s.conn.Exec(s.ctx, `DECLARE `+cursor+` NO SCROLL CURSOR FOR
			SELECT CASE WHEN `+strings.Join(large, " OR ")+` THEN ctid END, `+small+` FROM `+table+` `+order)
		for more := true; err == nil && more; {
			var page, whole []fetched
			page, err = fetch(fmt.Sprintf(`FETCH %d FROM %s`, rowsPerFetch, cursor))
			more = len(page) == rowsPerFetch
			for _, f := range page {
				if f.address.Valid {
					if whole, err = fetch(`SELECT ctid, `+columns+` FROM `+table+` WHERE ctid = $1`, f.address); err != nil {
						break
					}
					f = whole[0]
				}
				if !yield(f.value, nil) {
					return
				}
			}
		}
		if err == nil {
			_, err = s.conn.Exec(s.ctx, `CLOSE `+cursor)
		}
		if err != nil {
			yield(*new(T), classify(err))
		}
	}
}

func (s *scan) Formats() iter.Seq2[store.FormatStep, error] {
	return stream(s, scanFormat, `format, release, time`, `tarn.formats`, `ORDER BY format`)
}

func (s *scan) Lines() iter.Seq2[store.Line, error] {
	return stream(s, scanLine, lineColumns, `tarn.lines`, `ORDER BY id`)
}

func (s *scan) Commits() iter.Seq2[store.LineCommit, error] {
	return stream(s, func(row pgx.CollectableRow) (c store.LineCommit, err error) {
		err = row.Scan(&c.Line, &c.Seq, &c.ID, &c.Author, &c.Time, &c.Message, &c.Merged.Line, &c.Merged.Seq, &c.Merged.ID, &c.Details, &c.Size)
		c.Time = c.Time.UTC()
		return c, err
	}, `line, seq, id, author, time, message::text, merged_line, merged_seq, merged_id, details::text, size`, `tarn.commits`, `ORDER BY line, seq`)
}

func (s *scan) Entries(line store.LineID, order store.Order) iter.Seq2[store.LineRow, error] {
	which := `ORDER BY line, seq, parent, name`
	if order == store.ByKey {
		which = `ORDER BY line, parent, name, seq`
	}
	if line != store.AllLines {
		which = fmt.Sprintf(`WHERE line = %d %s`, line, which)
	}
	return stream(s, func(row pgx.CollectableRow) (r store.LineRow, err error) {
		r.Row, err = scanRowAfter(row, &r.Line)
		return r, err
	}, `e.line, `+rowColumns, `tarn.entries e`, which)
}

func (s *scan) Keys() iter.Seq2[store.LineRow, error] {
	return stream(s, func(row pgx.CollectableRow) (r store.LineRow, err error) {
		err = row.Scan(&r.Line, &r.Parent, &r.Name, &r.Seq, &r.Dead, &r.Kind, &r.ID)
		return r, err
	}, `line, parent, name, seq, dead, kind, id`, `tarn.keys`, `ORDER BY line, parent, name`)
}

func (s *scan) Kept() iter.Seq2[store.KeptCommit, error] {
	return stream(s, func(row pgx.CollectableRow) (k store.KeptCommit, err error) {
		err = row.Scan(&k.Line, &k.Seq)
		return k, err
	}, `line, seq`, `tarn.kept`, `ORDER BY line, seq`)
}

func (s *scan) Index(index store.Index) iter.Seq2[store.IndexRow, error] {
	return stream(s, func(row pgx.CollectableRow) (r store.IndexRow, err error) {
		err = row.Scan(&r.Owner, &r.Parent, &r.Name, &r.Value)
		return r, err
	}, `owner, parent, name, `+indexValue[index], `tarn.`+string(index), ``)
}

func (s *scan) Receipts() iter.Seq2[store.Receipt, error] {
	return stream(s, func(row pgx.CollectableRow) (r store.Receipt, err error) {
		err = row.Scan(&r.Scope, &r.Key, &r.Fingerprint, &r.Result, &r.Seq, &r.Time)
		r.Time = r.Time.UTC()
		return r, err
	}, `scope, key, fingerprint, result::text, seq, time`, `tarn.receipts`, `ORDER BY scope, key`)
}

func (s *scan) Jobs() iter.Seq2[store.Job, error] {
	return stream(s, func(row pgx.CollectableRow) (j store.Job, err error) {
		err = row.Scan(&j.ID, &j.Subject, &j.Body, &j.Done)
		return j, err
	}, `id, subject, body::text, done`, `tarn.jobs`, `ORDER BY id`)
}
