// Package sqlite keeps the ledger in an embedded SQLite database.
//
// Invariant: one process holds the directory, and one connection writes. Every
// transaction is flushed before it returns (WAL, synchronous=FULL).
package sqlite

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/gofrs/flock"
	_ "modernc.org/sqlite" // Registers the driver.

	"github.com/tarncatalog/tarn/internal/store"
)

// ErrInUse reports a directory that another open store holds.
var ErrInUse = errors.New("in use by another Tarn")

//go:embed migrations/*.sql
var migrations embed.FS

// Store implements store.Store.
type Store struct {
	lock   *flock.Flock
	writer *pool
	reader *pool
}

var _ store.Store = (*Store)(nil)

// Open opens the database in dir, which must exist, and makes or migrates it as needed.
func Open(ctx context.Context, dir string) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	s := &Store{lock: flock.New(filepath.Join(dir, "tarn.lock"))}
	if held, err := s.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("lock %s: %w", dir, err)
	} else if !held {
		return nil, fmt.Errorf("%s is %w", dir, ErrInUse)
	}
	file := filepath.Join(dir, "tarn.db")
	if err := s.connect(ctx, file); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", file, err), s.Close())
	}
	return s, nil
}

func (s *Store) connect(ctx context.Context, file string) (err error) {
	// fullfsync matters on macOS, where a plain fsync stops at the drive's cache.
	s.writer, err = newPool(dsn(file, "journal_mode(WAL)", "synchronous(FULL)", "fullfsync(1)", "cache_size(-32768)"), 1)
	if err != nil {
		return err
	}
	if err := s.writer.transact(ctx, func(tx *sql.Tx) error { return migrate(ctx, tx) }); err != nil {
		return err
	}
	if err := s.writer.prepare(ctx, appendStatements...); err != nil {
		return err
	}
	s.reader, err = newPool(dsn(file, "query_only(1)"), max(4, runtime.GOMAXPROCS(0)))
	return err
}

func dsn(file string, pragmas ...string) string {
	query := url.Values{"_pragma": append([]string{"busy_timeout(10000)"}, pragmas...), "_txlock": {"immediate"}}
	path := "/" + strings.TrimPrefix(filepath.ToSlash(file), "/")
	return (&url.URL{Scheme: "file", Path: path, RawQuery: query.Encode()}).String()
}

func migrate(ctx context.Context, tx *sql.Tx) error {
	var applied int
	if err := tx.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&applied); err != nil {
		return err
	}
	if applied > 0 { // A release adds nothing to a store that it cannot use.
		if err := checkFormat(ctx, tx, store.Root); err != nil {
			return err
		}
	}
	scripts, err := store.PendingMigrations(migrations, applied)
	for i, script := range scripts {
		if _, err := tx.ExecContext(ctx, fmt.Sprintf("%s;PRAGMA user_version = %d", script, applied+i+1)); err != nil {
			return err
		}
	}
	if err == nil && applied == 0 {
		err = setFormat(ctx, tx, store.NewestFormat)
	}
	return err
}

// Exclusive is true: Open holds the directory's lock.
func (s *Store) Exclusive() bool { return true }

// Close closes the database and frees its directory.
func (s *Store) Close() error {
	return errors.Join(s.reader.close(), s.writer.close(), s.lock.Unlock())
}
