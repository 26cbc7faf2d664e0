// Package ledger runs optimistic transactions over a store's lines.
//
// Invariant: a write lands only if all that its closure read is unchanged, and
// a read sees every write that was acknowledged before the read began.
package ledger

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/tarncatalog/tarn/internal/lock"
	"github.com/tarncatalog/tarn/internal/store"
)

// ErrUnknownOutcome marks a write that may or may not have landed. After every
// other error from Update or Refuse, the write has not landed and never will.
var ErrUnknownOutcome = errors.New("the outcome of the write is unknown")

// ConflictError reports a write that lost a race on every attempt.
type ConflictError struct {
	Check    store.Check // what the last attempt lost on
	Attempts int
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("lost a race with other writers %d times", e.Attempts)
}

// DuplicateError reports that an earlier request took the write's receipt key.
type DuplicateError struct {
	Receipt *store.Receipt // the earlier request's
}

func (e *DuplicateError) Error() string {
	return fmt.Sprintf("key %q was used before", e.Receipt.Key)
}

// Options tunes a Ledger. The zero value gives the defaults.
type Options struct {
	// Backoff holds the pause before each retry of a write that lost a race.
	Backoff []time.Duration
	// CacheBytes bounds the cache of entries.
	CacheBytes uint64
}

// Ledger is one node's view of a store. It is safe for concurrent use.
type Ledger struct {
	store   store.Store
	backoff []time.Duration
	locks   lock.Tree
	cache   *otter.Cache[cacheKey, *Entry]
	lines   sync.Map // store.LineID to *line
	flushes sync.WaitGroup
}

// New returns a ledger over s.
func New(s store.Store, opts Options) *Ledger {
	if opts.Backoff == nil {
		opts.Backoff = []time.Duration{10 * time.Millisecond, 20 * time.Millisecond, 40 * time.Millisecond}
	}
	if opts.CacheBytes == 0 {
		opts.CacheBytes = 256 << 20
	}
	return &Ledger{store: s, backoff: opts.Backoff, cache: newCache(opts.CacheBytes)}
}

// Close waits for queued writes. It does not close the store.
func (l *Ledger) Close() {
	l.flushes.Wait()
	l.cache.StopAllGoroutines()
}

// CreateLine makes an empty line.
func (l *Ledger) CreateLine(ctx context.Context) (store.LineID, error) {
	return l.store.CreateLine(ctx)
}

// Ping reports whether the store answers.
func (l *Ledger) Ping(ctx context.Context) error {
	_, err := l.store.Head(ctx, store.Root)
	return err
}

// Claimants returns the live entries, on any line, whose claims overlap dir.
func (l *Ledger) Claimants(ctx context.Context, dir string) ([]*Entry, error) {
	claimants, err := l.store.Claimants(ctx, dir)
	entries := make([]*Entry, len(claimants))
	for i, c := range claimants {
		entries[i] = &Entry{Row: c.Row}
	}
	return entries, err
}

// PendingJobs returns every unfinished job, oldest first.
func (l *Ledger) PendingJobs(ctx context.Context) ([]store.Job, error) {
	return l.store.PendingJobs(ctx)
}

// FinishJob marks a job as done.
func (l *Ledger) FinishJob(ctx context.Context, id store.JobID) error {
	return l.store.FinishJob(ctx, id)
}

// Receipt returns the receipt under a key, or nil.
func (l *Ledger) Receipt(ctx context.Context, scope, key string) (*store.Receipt, error) {
	return l.store.Receipt(ctx, scope, key)
}

// PruneReceipts forgets the receipts made before the given time.
func (l *Ledger) PruneReceipts(ctx context.Context, before time.Time) error {
	return l.store.PruneReceipts(ctx, before)
}
