// Package postgres keeps the ledger in a PostgreSQL database that many nodes share.
//
// Invariant: every transaction that writes is sent whole, as one pipeline, and leaves no state
// in its session. A frozen node therefore holds no lock, and a pooler may move any
// transaction to any backend.
package postgres

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/tarncatalog/tarn/internal/store"
)

// Options tunes a Store. The zero value gives the defaults.
type Options struct {
	// Timeout is how long a transaction may hold a line. The other limits follow
	// from it: twice that for any query, and three times to learn a lost outcome.
	// A large batch gets more of each, in proportion to its size.
	Timeout time.Duration
	Logger  *slog.Logger
	// Existing makes Open fail, where it would make or migrate the schema.
	Existing bool
}

// Store implements store.Store.
type Store struct {
	node    string // this opening's name in tarn.batches
	timeout time.Duration
	log     *slog.Logger
	// Transactions that may wait for a line have their own connections, so that a
	// stalled line cannot starve reads, nor the query that ends the stall.
	reads, writes *pgxpool.Pool
	senders       sync.Map // store.LineID to *sender
	leaseTurns    sync.Map // store.LineID to chan struct{}, which is full while a QueueLease is in flight
	health        health
	crowd         crowd

	background sync.WaitGroup
	closing    context.Context
	close      context.CancelFunc
}

var _ store.Store = (*Store)(nil)

// Open connects to the database at url, and makes or migrates its "tarn" schema.
// The URL may list several hosts, of which the primary is used. No error quotes its password.
func Open(ctx context.Context, url string, opts Options) (*Store, error) {
	if opts.Timeout == 0 {
		opts.Timeout = 3 * time.Second
	}
	if opts.Logger == nil {
		opts.Logger = slog.New(slog.DiscardHandler)
	}
	config, err := parseURL(url, opts.Timeout)
	if err != nil {
		return nil, err
	}
	if err := prepare(ctx, config.ConnConfig, opts.Existing); err != nil {
		return nil, fmt.Errorf("open %s: %w", describe(config.ConnConfig), err)
	}
	s := &Store{node: uuid.NewString(), timeout: opts.Timeout, log: opts.Logger}
	s.closing, s.close = context.WithCancel(context.Background())
	config.BeforeConnect, config.BeforeClose = guardConnection, abandon
	config.MaxConns = max(2, config.MaxConns/2)
	if s.reads, err = pgxpool.NewWithConfig(s.closing, config); err != nil {
		return nil, err
	}
	if s.writes, err = pgxpool.NewWithConfig(s.closing, config.Copy()); err != nil {
		s.reads.Close()
		return nil, err
	}
	s.crowd.turns = map[*pgxpool.Pool]chan struct{}{s.reads: make(chan struct{}, 1), s.writes: make(chan struct{}, 1)}
	return s, nil
}

// prepare checks the server, migrates it, and fits config to a pooler if there is one.
func prepare(ctx context.Context, config *pgx.ConnConfig, existing bool) error {
	first := config.Copy()
	first.DefaultQueryExecMode = pgx.QueryExecModeExec
	conn, err := pgx.ConnectConfig(ctx, first)
	if err != nil {
		return classify(err)
	}
	defer func() { _ = conn.Close(ctx) }()
	var version, backend int64
	var encoding string
	if err := conn.QueryRow(ctx, `SELECT current_setting('server_version_num')::int, pg_backend_pid(), current_setting('server_encoding')`).
		Scan(&version, &backend, &encoding); err != nil {
		return classify(err)
	}
	if version < 150000 {
		return fmt.Errorf("it runs PostgreSQL %d, and Tarn needs 15 or later", version/10000)
	}
	if encoding != "UTF8" {
		return fmt.Errorf("its encoding is %s, and Tarn needs UTF8", encoding)
	}
	// A pooler makes up its own process id, and may not carry named statements between backends.
	if backend == int64(conn.PgConn().PID()) {
		// A named statement keeps its plan, and a table scan that suits a small table ruins a large one.
		for _, setting := range []string{"enable_seqscan", "enable_bitmapscan", "jit"} {
			config.RuntimeParams[setting] = "off"
		}
	} else if config.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	return classify(migrate(ctx, conn, existing))
}

// Exclusive is false: any number of nodes may share the database.
func (s *Store) Exclusive() bool { return false }

// LastVisit is now: another node may have committed at any time.
func (s *Store) LastVisit() time.Time { return time.Now() }

// Close ends the calls in flight and closes the connections.
func (s *Store) Close() error {
	s.health.mu.Lock()
	s.close() // Under the lock, so that no probe starts once Wait has begun.
	s.health.mu.Unlock()
	s.background.Wait()
	s.reads.Close()
	s.writes.Close()
	return nil
}
