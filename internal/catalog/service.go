// Package catalog says what each operation on a catalog means. Every protocol
// calls it, so each rule exists once.
//
// Invariant: an operation is one ledger transaction, which reads all that it
// depends on, and a metadata file is durable before any commit points to it.
package catalog

import (
	"context"
	"fmt"
	"log/slog"
	"sync"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/warehouse"
)

// Options configures a Service.
type Options struct {
	// Warehouse is the location under which each new catalog gets its own.
	Warehouse string
	// Allowed lists further prefixes under which tables may have files.
	Allowed []string
	// Reserved lists directories that no location may enter.
	Reserved []string
	Logger   *slog.Logger
}

// Service is the tree of metalakes and catalogs in one store.
type Service struct {
	opts     Options
	ledger   *ledger.Ledger
	metadata *metadataCache
	areas    sync.Map // a catalog's warehouse to its *warehouse.Area
	janitor  *janitor

	// beforeCommit, in tests, runs when a write has decided and has yet to commit.
	beforeCommit func()
}

// Open starts a service. On an empty store it makes the default metalake and catalog.
func Open(ctx context.Context, s store.Store, opts Options) (*Service, error) {
	svc, err := open(ctx, s, opts)
	if err == nil {
		svc.janitor.startRounds()
	}
	return svc, err
}

func open(ctx context.Context, s store.Store, opts Options) (*Service, error) {
	if opts.Logger == nil {
		opts.Logger = slog.New(slog.DiscardHandler)
	}
	svc := &Service{opts: opts, ledger: ledger.New(s, ledger.Options{}), metadata: newMetadataCache()}
	if _, err := svc.area(opts.Warehouse); err != nil {
		return nil, err
	}
	if err := svc.bootstrap(ctx); err != nil {
		svc.ledger.Close()
		return nil, fmt.Errorf("make the default catalog: %w", err)
	}
	svc.janitor = newJanitor(svc)
	return svc, nil
}

// Close stops background work, which the next start takes up again, and waits for queued writes.
func (s *Service) Close() {
	s.janitor.stop()
	s.ledger.Close()
}

// Ping reports whether the store answers.
func (s *Service) Ping(ctx context.Context) error { return s.ledger.Ping(ctx) }

// area returns the places open to a catalog whose own warehouse is home.
func (s *Service) area(home string) (*warehouse.Area, error) {
	if known, ok := s.areas.Load(home); ok {
		return known.(*warehouse.Area), nil
	}
	area, err := warehouse.NewArea(append([]string{s.opts.Warehouse, home}, s.opts.Allowed...), s.opts.Reserved...)
	if err != nil {
		return nil, err
	}
	known, _ := s.areas.LoadOrStore(home, area)
	return known.(*warehouse.Area), nil
}
