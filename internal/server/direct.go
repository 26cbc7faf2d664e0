package server

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"

	"github.com/tarncatalog/tarn/internal/catalog"
	"github.com/tarncatalog/tarn/internal/settings"
	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/store/postgres"
	"github.com/tarncatalog/tarn/internal/store/sqlite"
	"github.com/tarncatalog/tarn/internal/warehouse"
)

// Target finds a store by the settings of a server, for a command that works straight on it.
type Target struct {
	settings   Settings
	flags      *pflag.FlagSet // all of a server's, so that its variables and its file will do as they are
	readsFiles bool
}

// Flags returns the flags that name the store, and those of the others that are asked for.
func (t *Target) Flags(others ...string) *pflag.FlagSet {
	t.flags = t.settings.Flags()
	t.flags.Lookup("data").Usage = "use the SQLite store in this data `DIR`"
	t.flags.Lookup("store").Usage = "use the PostgreSQL store at this `URL`"
	t.flags.Lookup("warehouse").Usage = "the server's warehouse, as a path, or a file: or s3: `URL` (default DIR/warehouse)"
	t.flags.Lookup("allow-location").Usage = "also read files under this `PREFIX`, as the server does (repeatable)"
	if t.readsFiles = slices.Contains(others, "warehouse"); t.readsFiles {
		others = append(slices.Clip(others), "s3-endpoint", "s3-region", "s3-path-style")
	}
	shown := pflag.NewFlagSet("target", pflag.ContinueOnError)
	for _, name := range append([]string{"data", "store", "config"}, others...) {
		shown.AddFlag(t.flags.Lookup(name))
	}
	return shown
}

// Access says what a command needs of its store.
type Access int

const (
	// Visit opens a store that exists, beside any nodes that use it. It makes and migrates nothing.
	Visit Access = iota
	// Create makes the store if need be, without a catalog. No server can use a SQLite store meanwhile.
	Create
)

// Direct is a store that a command has opened.
type Direct struct {
	Store store.Store
	// Name is the data directory, or the database's URL without credentials.
	Name string
	// Options says where tables may have files.
	Options catalog.Options
	// Warnings are about variables that look like misspelt settings.
	Warnings []string
}

// Close releases the store.
func (d *Direct) Close() error { return d.Store.Close() }

// Open opens the store. A --data on the command line beats a store that only a variable or the file names.
func (t *Target) Open(ctx context.Context, environ []string, access Access) (*Direct, error) {
	s, d := &t.settings, &Direct{}
	typedData, typedStore := t.flags.Changed("data"), t.flags.Changed("store")
	if typedStore && s.Store == "" {
		return nil, errors.New("--store cannot be empty")
	}
	var err error
	if d.Warnings, err = settings.Fill(t.flags, environ); err != nil {
		return nil, err
	}
	if typedData && !typedStore {
		s.Store = ""
	}
	if err := s.misplacedStore(); err != nil {
		return nil, err
	}
	tuning, err := s.tuning()
	if err != nil {
		return nil, err
	}
	var database string
	if database, d.Options, err = s.places(); err != nil {
		return nil, err
	}
	if t.readsFiles {
		if d.Options.S3, err = openS3(ctx, s.S3, d.Options); err != nil {
			return nil, err
		}
	}

	if tuning.store != "" {
		d.Name = postgres.Describe(tuning.store)
		d.Store, err = postgres.Open(ctx, tuning.store, postgres.Options{Timeout: tuning.storeTimeout, Existing: access == Visit})
	} else {
		d.Name = filepath.Dir(database)
		d.Store, err = openDirectory(ctx, database, access)
	}
	switch {
	case errors.Is(err, store.ErrNoStore):
		return nil, fmt.Errorf("%s holds %w: give the --data or the --store that the server has", d.Name, store.ErrNoStore)
	case errors.Is(err, sqlite.ErrInUse):
		return nil, fmt.Errorf("%w: stop that one, or choose another directory with --data", err)
	case err != nil:
		return nil, err
	}
	return d, nil
}

func openDirectory(ctx context.Context, database string, access Access) (store.Store, error) {
	if access == Visit {
		return sqlite.Visit(ctx, database)
	}
	if err := warehouse.MakeDir(database); err != nil {
		return nil, fmt.Errorf("--data: %w", err)
	}
	return sqlite.Open(ctx, database)
}
