// Package catalog says what each operation on a catalog means. Every protocol
// calls it, so each rule exists once.
//
// Invariant: an operation is one ledger transaction, which reads all that it
// depends on, and a metadata file is durable before any commit points to it.
package catalog

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/cache"
	"github.com/tarncatalog/tarn/internal/cluster"
	"github.com/tarncatalog/tarn/internal/iceberg/appends"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/telemetry"
	"github.com/tarncatalog/tarn/internal/warehouse"
	"github.com/tarncatalog/tarn/internal/warehouse/delegate"
)

// Options configures a Service.
type Options struct {
	// Warehouse is the location under which each new catalog gets its own.
	Warehouse string
	// Allowed lists further prefixes under which tables may have files.
	Allowed []string
	// Reserved lists directories that no location may enter.
	Reserved []string
	// S3 serves the prefixes that are on S3. It is nil if there are none.
	S3 *warehouse.S3
	// Auth says that callers sign in, so that a call without an identity may do nothing.
	Auth bool
	// CacheBytes bounds the caches of entries and of metadata files together. The default is 512 MiB.
	CacheBytes uint64
	// Webhooks sends events to webhooks. Without it, none can be added, and none is sent anything.
	Webhooks WebhookSender
	// Node is what this node tells the others about itself.
	Node   cluster.Identity
	Ledger ledger.Options
	Logger *slog.Logger
}

// Service is the tree of metalakes and catalogs in one store, as one node serves it.
type Service struct {
	opts      Options
	exclusive bool // there can be no other node
	ledger    *ledger.Ledger
	metadata  metadataCache
	manifests *appends.Cache
	areas     sync.Map // a catalog's warehouse to its *warehouse.Area
	hints     cache.Cache[lineHint, [3]store.LineID]
	accounts  cache.Cache[accountKey, *Account]
	holdings  cache.Cache[string, *holding] // by the id of the grantee's row
	accesses  cache.Cache[accessKey, *access]
	delegate  *delegate.Delegate // nil without S3
	janitor   janitor
	collector *collector
	courier   *courier
	member    *cluster.Member

	warnedOfHold atomic.Int64 // when, in Unix seconds

	background sync.WaitGroup
	stop       context.CancelFunc

	batchTime time.Duration // bulkBatchTime, except in tests

	// beforeCommit, in tests, runs when a write has decided and has yet to commit.
	beforeCommit func()
}

// Open starts a service. On an empty store it makes the default metalake and catalog.
func Open(ctx context.Context, s store.Store, opts Options) (*Service, error) {
	ctx = auth.With(ctx, auth.System)
	svc, err := open(ctx, s, opts)
	if err != nil {
		return nil, err
	}
	if err = svc.markImported(ctx); err == nil {
		err = svc.member.Join(ctx)
	}
	if err != nil {
		svc.Close()
		return nil, err
	}
	ctx, svc.stop = context.WithCancel(context.WithoutCancel(ctx))
	svc.background.Go(func() { svc.ledger.Follow(ctx) })
	svc.background.Go(func() { svc.member.Run(ctx, svc.janitor.lead) })
	return svc, nil
}

// open is Open without the background work.
func open(ctx context.Context, s store.Store, opts Options) (*Service, error) {
	if opts.Logger == nil {
		opts.Logger = slog.New(slog.DiscardHandler)
	}
	if opts.Ledger.Metrics == nil {
		opts.Ledger.Metrics = telemetry.NewMetrics()
	}
	opts.Ledger.Node, opts.Ledger.Terms = opts.Node.Name, newTerms
	cacheBytes := cmp.Or(opts.CacheBytes, 512<<20)
	opts.Ledger.CacheBytes = cmp.Or(opts.Ledger.CacheBytes, cacheBytes/4)
	svc := &Service{opts: opts, exclusive: s.Exclusive(), metadata: newMetadataCache(cacheBytes - cacheBytes/4), stop: func() {}}
	opts.Ledger.Pruned = svc.belowHorizon
	svc.ledger = ledger.New(s, opts.Ledger)
	svc.manifests = appends.NewCache()
	zeroRefusals(opts.Ledger.Metrics)
	svc.hints = otter.Must(&otter.Options[lineHint, [3]store.LineID]{MaximumSize: 10_000})
	svc.accounts = otter.Must(&otter.Options[accountKey, *Account]{MaximumSize: 10_000})
	svc.accesses = otter.Must(&otter.Options[accessKey, *access]{MaximumSize: 10_000})
	svc.holdings = otter.Must(&otter.Options[string, *holding]{
		MaximumWeight: 1_000_000,
		Weigher:       func(_ string, h *holding) uint32 { return uint32(1 + len(h.grants)) },
	})
	if opts.S3 != nil {
		svc.delegate = delegate.New(opts.S3)
	}
	svc.janitor, svc.batchTime = janitor{svc}, bulkBatchTime
	svc.collector, svc.courier = &collector{svc: svc, bell: newBell()}, &courier{svc, newBell()}
	opts.Node.MaxStalenessMS = (opts.Ledger.MaxStaleness + time.Millisecond - 1).Milliseconds()
	svc.member = cluster.NewMember(s, svc.ledger, opts.Node, opts.Ledger.Metrics, opts.Logger)
	_, err := svc.area(opts.Warehouse)
	if err == nil {
		if err = svc.bootstrap(ctx); err != nil {
			err = fmt.Errorf("make the default catalog: %w", err)
		}
	}
	if err == nil {
		err = svc.checkShared(ctx)
	}
	if err != nil {
		svc.Close()
		return nil, err
	}
	return svc, nil
}

// Close stops background work, which a leader takes up again, and waits for queued writes.
func (s *Service) Close() {
	s.stop()
	s.background.Wait()
	s.ledger.Close()
}

// Begin marks the arrival of a request, whose calls should all use the returned context.
// It saves queries. A request that may write reads strictly, whatever the node's read mode.
func (s *Service) Begin(ctx context.Context, mayWrite bool) context.Context {
	if mayWrite {
		return s.ledger.BeginWrite(ctx)
	}
	return s.ledger.Begin(ctx)
}

// Nodes lists the nodes that use the store, or lately did.
func (s *Service) Nodes(ctx context.Context) ([]cluster.Node, error) {
	if err := s.needAdmin(ctx); err != nil {
		return nil, err
	}
	return s.member.Nodes(ctx)
}

// Drain tells the other nodes that this one is about to stop.
func (s *Service) Drain() { s.member.Drain() }

// Ping reports whether the store answers.
func (s *Service) Ping(ctx context.Context) error { return s.ledger.Ping(ctx) }

// area returns the places open to a catalog whose own warehouse is home.
func (s *Service) area(home string) (*warehouse.Area, error) {
	if known, ok := s.areas.Load(home); ok {
		return known.(*warehouse.Area), nil
	}
	area, err := warehouse.NewArea(s.opts.S3, append([]string{s.opts.Warehouse, home}, s.opts.Allowed...), s.opts.Reserved...)
	if err != nil {
		return nil, err
	}
	known, _ := s.areas.LoadOrStore(home, area)
	return known.(*warehouse.Area), nil
}
