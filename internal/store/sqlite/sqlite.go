// Package sqlite keeps the ledger in an embedded SQLite database.
//
// Invariant: one process holds the directory, and hears of any other's commits. Every
// transaction is flushed before it returns (WAL, synchronous=FULL).
package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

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
	dir    string
	lock   *flock.Flock // nil for a visitor
	visits visits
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
	s := &Store{dir: dir, lock: flock.New(filepath.Join(dir, "tarn.lock"))}
	if held, err := s.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("lock %s: %w", dir, err)
	} else if !held {
		return nil, fmt.Errorf("%s is %w", dir, ErrInUse)
	}
	if err := s.visits.watch(dir); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s.open(ctx)
}

// Visit opens the database in dir beside whoever holds it. It makes and migrates nothing.
func Visit(ctx context.Context, dir string) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(filepath.Join(dir, databaseFile)); errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || err == nil && info.Size() == 0 {
		return nil, store.ErrNoStore
	} else if err != nil {
		return nil, err
	}
	return (&Store{dir: dir}).open(ctx)
}

const databaseFile = "tarn.db"

func (s *Store) open(ctx context.Context) (*Store, error) {
	file := filepath.Join(s.dir, databaseFile)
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
	if s.Exclusive() {
		err = s.writer.transact(ctx, func(tx *sql.Tx) error { return migrate(ctx, tx) })
	} else {
		err = checkSchema(ctx, s.writer.db)
	}
	if err != nil {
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

// checkSchema is migrate for a visitor.
func checkSchema(ctx context.Context, db *sql.DB) error {
	var applied int
	if err := db.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&applied); err != nil {
		return err
	} else if applied == 0 {
		return store.ErrNoStore
	}
	if scripts, err := store.PendingMigrations(migrations, applied); err != nil || len(scripts) > 0 {
		return cmp.Or(err, store.ErrOldSchema)
	}
	return checkFormat(ctx, db, store.Root)
}

// Exclusive is true after Open, which holds the directory's lock.
func (s *Store) Exclusive() bool { return s.lock != nil }

// Close closes the database and frees its directory.
func (s *Store) Close() error {
	err := errors.Join(s.reader.close(), s.writer.close())
	if s.Exclusive() {
		err = errors.Join(err, s.lock.Unlock())
	}
	return err
}
