package sqlite

import (
	"context"
	"database/sql"
	"fmt"
	"iter"
	"strings"

	"github.com/tarncatalog/tarn/internal/store"
)

// Load implements store.Store.
func (s *Store) Load(ctx context.Context, from store.Contents) error {
	return s.writer.transact(ctx, func(tx *sql.Tx) error {
		var used bool
		if err := tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM lines WHERE id <> 1) OR EXISTS (SELECT 1 FROM commits)`).Scan(&used); err != nil {
			return err
		} else if used {
			return store.ErrNotEmpty
		}
		l := &loading{ctx: ctx, tx: tx}
		_, l.err = tx.ExecContext(ctx, `DELETE FROM lines; DELETE FROM formats`)
		l.fill(from)
		if l.err != nil {
			return l.err
		} else if err := from.End(); err != nil {
			return err
		}
		return s.announce()
	})
}

// loading is one transaction. Like a batch, it runs nothing after its first error.
type loading struct {
	ctx context.Context
	tx  *sql.Tx
	err error
}

func (l *loading) fill(from store.Contents) {
	load(l, `INTO formats`, `format, release, time_us`, from.Formats, func(f store.FormatStep) []any {
		return []any{f.Format, f.Release, f.Time.UnixMicro()}
	})
	load(l, `INTO lines`, lineColumns, from.Lines, func(l store.Line) []any {
		return []any{
			l.ID, l.Owner, l.Parent.Line, l.Parent.Seq, l.Parent.ID, l.Base.Line, l.Base.Seq, l.Base.ID,
			l.Token, l.Head.Seq, l.Head.ID, l.Sealed, l.Protected, l.Horizon, l.Format,
		}
	})
	load(l, `INTO commits`, `line, seq, id, author, time_us, message, merged_line, merged_seq, merged_id, details, size`, from.Commits, func(c store.LineCommit) []any {
		details := sql.NullString{String: string(c.Details), Valid: c.Details != nil}
		return []any{c.Line, c.Seq, c.ID, c.Author, c.Time.UnixMicro(), c.Message, c.Merged.Line, c.Merged.Seq, c.Merged.ID, details, c.Size}
	})
	load(l, `INTO entries`, `line, parent, name, seq, kind, id, creator, body`, from.Entries, func(r store.LineRow) []any {
		return []any{r.Line, r.Parent, r.Name, r.Seq, r.Kind, r.ID, r.Creator, sql.NullString{String: string(r.Body), Valid: !r.Dead}}
	})
	load(l, `INTO keys`, `line, parent, name, seq, dead, kind, id`, from.Keys, func(r store.LineRow) []any {
		return []any{r.Line, r.Parent, r.Name, r.Seq, r.Dead, r.Kind, r.ID}
	})
	load(l, `INTO kept`, `line, seq`, from.Kept, func(k store.KeptCommit) []any { return []any{k.Line, k.Seq} })
	for _, index := range store.Indexes {
		load(l, `OR IGNORE INTO `+string(index), `owner, parent, name, `+indexValue[index], from.Index(index), func(r store.IndexRow) []any {
			return []any{r.Owner, r.Parent, r.Name, r.Value}
		})
	}
	load(l, `INTO receipts`, `scope, key, fingerprint, result, seq, time_us`, from.Receipts, func(r store.Receipt) []any {
		return []any{r.Scope, r.Key, r.Fingerprint, string(r.Result), r.Seq, r.Time.UnixMicro()}
	})
	load(l, `INTO jobs`, `id, subject, body, done`, from.Jobs, func(j store.Job) []any {
		return []any{j.ID, j.Subject, string(j.Body), j.Done}
	})
}

func load[T any](l *loading, into, columns string, rows iter.Seq2[T, error], values func(T) []any) {
	var insert *sql.Stmt
	if l.err == nil {
		insert, l.err = l.tx.PrepareContext(l.ctx, fmt.Sprintf(`INSERT %s (%s) VALUES (?%s)`, into, columns, strings.Repeat(", ?", strings.Count(columns, ","))))
	}
	if l.err != nil {
		return
	}
	defer func() { _ = insert.Close() }()
	// The driver would start a goroutine for each row, to watch a context that can end.
	uninterrupted := context.WithoutCancel(l.ctx)
	for row, err := range rows {
		if err == nil {
			_, err = insert.ExecContext(uninterrupted, values(row)...)
		}
		if l.ctx.Err() != nil {
			err = l.ctx.Err()
		}
		if l.err = err; err != nil {
			return
		}
	}
}

// Outgrown implements store.Store.
func (s *Store) Outgrown(ctx context.Context) (bool, error) {
	var applied int
	if err := s.reader.db.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&applied); err != nil {
		return false, err
	}
	known, err := store.PendingMigrations(migrations, 0)
	return applied > len(known), err
}
