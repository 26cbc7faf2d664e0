package postgres

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/tarncatalog/tarn/internal/store"
)

const (
	// beginLoad lifts the role's limits for this transaction.
	beginLoad = `BEGIN ISOLATION LEVEL READ COMMITTED;
		SELECT set_config(name, '0', true) FROM pg_settings
		WHERE name IN ('statement_timeout', 'idle_in_transaction_session_timeout', 'transaction_timeout');
		SELECT CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END`
	// Every commit, and every new line, waits for this lock.
	lockLines = `LOCK TABLE tarn.lines IN EXCLUSIVE MODE`
	storeUsed = `SELECT EXISTS (SELECT FROM tarn.lines WHERE id <> 1) OR EXISTS (SELECT FROM tarn.commits)`
	endLoad   = `SELECT setval(pg_get_serial_sequence('tarn.lines', 'id'), max(id)) FROM tarn.lines;
		SELECT setval(pg_get_serial_sequence('tarn.jobs', 'id'), max(id)) FROM tarn.jobs`
)

// Load implements store.Store. Like a scan it cannot be sent whole, and so has a connection of its own.
func (s *Store) Load(ctx context.Context, from store.Contents) error {
	config := s.writes.Config().ConnConfig
	config.DefaultQueryExecMode = pgx.QueryExecModeDescribeExec
	if err := guardConnection(ctx, config); err != nil {
		return err
	}
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return classify(err)
	}
	defer func() { _ = conn.Close(ctx) }() // That rolls back whatever has not been committed.

	l := &loading{ctx: ctx, conn: conn}
	l.run(beginLoad)
	l.requireEmpty() // A store in use is refused without holding up its writers.
	l.run(lockLines)
	l.requireEmpty()
	l.run(`DELETE FROM tarn.lines; DELETE FROM tarn.formats`)
	l.fill(from)
	if l.err == nil {
		l.err = from.End()
	}
	if l.run(endLoad); l.err != nil {
		return l.err
	}
	if l.run(`COMMIT`); l.err == nil && unreplicated(conn.PgConn()) {
		l.err = errUnreplicated
	}
	if l.err != nil && !refused(l.err) {
		return fmt.Errorf("the store is either whole or still empty, but its COMMIT was not confirmed: %v", l.err) //nolint:errorlint // An interrupt must not hide this.
	}
	return l.err
}

// loading is one transaction. It runs nothing after its first error.
type loading struct {
	ctx  context.Context
	conn *pgx.Conn
	err  error
}

func (l *loading) run(statements string) {
	if l.err == nil {
		_, l.err = l.conn.PgConn().Exec(l.ctx, statements).ReadAll()
	}
}

func (l *loading) requireEmpty() {
	var used bool
	if l.err == nil {
		l.err = l.conn.QueryRow(l.ctx, storeUsed).Scan(&used)
	}
	if used {
		l.err = store.ErrNotEmpty
	}
}

func (l *loading) fill(from store.Contents) {
	load(l, "formats", `format, release, time`, from.Formats, func(f store.FormatStep) []any {
		return []any{int32(f.Format), f.Release, f.Time}
	})
	load(l, "lines", lineColumns, from.Lines, func(l store.Line) []any {
		return []any{
			l.ID, l.Owner, l.Parent.Line, l.Parent.Seq, l.Parent.ID, l.Base.Line, l.Base.Seq, l.Base.ID,
			l.Token, l.Head.Seq, l.Head.ID, l.Sealed, l.Protected, l.Horizon, l.Format,
		}
	})
	load(l, "commits", `line, seq, id, author, time, message, merged_line, merged_seq, merged_id, details, size`, from.Commits, func(c store.LineCommit) []any {
		return []any{c.Line, c.Seq, c.ID, c.Author, c.Time, c.Message, c.Merged.Line, c.Merged.Seq, c.Merged.ID, c.Details, c.Size}
	})
	load(l, "entries", `line, parent, name, seq, kind, id, creator, body`, from.Entries, func(r store.LineRow) []any {
		return []any{r.Line, r.Parent, r.Name, r.Seq, string(r.Kind), r.ID, r.Creator, r.Body}
	})
	load(l, "keys", `line, parent, name, seq, dead, kind, id`, from.Keys, func(r store.LineRow) []any {
		return []any{r.Line, r.Parent, r.Name, r.Seq, r.Dead, string(r.Kind), r.ID}
	})
	load(l, "kept", `line, seq`, from.Kept, func(k store.KeptCommit) []any { return []any{k.Line, k.Seq} })
	for _, index := range store.Indexes {
		l.loadIndex(index, from.Index(index))
	}
	load(l, "receipts", `scope, key, fingerprint, result, seq, time`, from.Receipts, func(r store.Receipt) []any {
		return []any{r.Scope, r.Key, r.Fingerprint, r.Result, r.Seq, r.Time}
	})
	load(l, "jobs", `id, subject, body, done`, from.Jobs, func(j store.Job) []any {
		return []any{j.ID, j.Subject, j.Body, j.Done}
	})
}

func load[T any](l *loading, table, columns string, rows iter.Seq2[T, error], values func(T) []any) {
	if l.err != nil {
		return
	}
	next, stop := iter.Pull2(rows)
	defer stop()
	var unread error // The driver would give back only its text.
	_, err := l.conn.CopyFrom(l.ctx, pgx.Identifier{"tarn", table}, strings.Split(columns, ", "), pgx.CopyFromFunc(func() ([]any, error) {
		row, err, more := next()
		if unread = err; err != nil || !more {
			return nil, err
		}
		return values(row), nil
	}))
	l.err = cmp.Or(unread, err)
}

// loadIndex cannot use COPY, because the database works out a claim's hash.
func (l *loading) loadIndex(index store.Index, rows iter.Seq2[store.IndexRow, error]) {
	if l.err != nil {
		return
	}
	var owners []int64
	var parents, names, values []string
	send := func() error {
		_, err := l.conn.Exec(l.ctx, insertIntoIndex(index, `SELECT * FROM `+indexRows), owners, parents, names, values)
		owners, parents, names, values = nil, nil, nil, nil
		return err
	}
	for r, err := range rows {
		if err == nil && len(owners) == rowsPerFetch {
			err = send()
		}
		if l.err = err; err != nil {
			return
		}
		owners, parents, names, values = append(owners, int64(r.Owner)), append(parents, r.Parent), append(names, r.Name), append(values, r.Value)
	}
	l.err = send()
}

// Outgrown implements store.Store.
func (s *Store) Outgrown(ctx context.Context) (bool, error) {
	known, err := store.PendingMigrations(migrations, 0)
	if err != nil {
		return false, err
	}
	later, err := collect(ctx, s, pgx.RowTo[int], `SELECT version FROM tarn.migrations WHERE version > $1`, len(known))
	return len(later) > 0, err
}
