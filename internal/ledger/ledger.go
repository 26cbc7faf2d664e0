// Package ledger runs optimistic transactions over a store's lines.
//
// Invariant: a write lands only if all that its closure read is unchanged, and
// a read sees every write that was acknowledged before the read began.
package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tarncatalog/tarn/internal/cache"
	"github.com/tarncatalog/tarn/internal/lock"
	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/telemetry"
)

// ErrUnknownOutcome marks a write that may or may not have landed. After every
// other error from Update or Refuse, the write has not landed and never will.
var ErrUnknownOutcome = errors.New("the outcome of the write is unknown")

// ErrLineChanged reports a write to a line that has been sealed, protected or lost in a
// restore since the caller chose it. The caller should choose again.
var ErrLineChanged = errors.New("the line has been sealed or protected")

// ErrOverloaded reports a write that was turned away because too many are waiting.
var ErrOverloaded = errors.New("too many writes are waiting for the database")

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
	// RetryDelays holds the pause before each retry of a write that has lost a race
	// although it held a lease. If it is empty but not nil, the first loss is final.
	RetryDelays []time.Duration
	// MaxStaleness lets a read miss other nodes' writes for this long. Writes never do.
	MaxStaleness time.Duration
	// SQLLocks makes every write take a lease, and not only one that has lost a race.
	SQLLocks bool
	// LeaseTTL is how long a lease outlives a holder that has crashed or frozen.
	LeaseTTL time.Duration
	// Node names this node as the holder of its leases.
	Node string
	// Terms returns what a search may find the row after by, and may leave out what holds for before,
	// which was at the same key and may be dead.
	Terms func(before, after store.Row) []string
	// Pruned, if set, words the error of a read at a commit that has been pruned. That is store.ErrPruned too.
	Pruned func(context.Context, *store.PrunedError) error
	// CacheBytes bounds the cache of entries.
	CacheBytes uint64
	Metrics    *telemetry.Metrics
}

// DefaultRetryDelays is the default of Options.RetryDelays.
var DefaultRetryDelays = []time.Duration{10 * time.Millisecond, 20 * time.Millisecond, 40 * time.Millisecond}

// Ledger is one node's view of a store. It is safe for concurrent use.
type Ledger struct {
	store  store.Store
	opts   Options
	born   time.Time
	locker lock.Locker
	leases *lock.Leases
	cache  cache.Cache[cacheKey, *Entry]
	lines  sync.Map // store.LineID to *line
	tasks  sync.WaitGroup

	poller               poller
	lastPoll, lagCommits atomic.Int64
}

// New returns a ledger over s.
func New(s store.Store, opts Options) *Ledger {
	if opts.RetryDelays == nil {
		opts.RetryDelays = DefaultRetryDelays
	}
	if opts.Metrics == nil {
		opts.Metrics = telemetry.NewMetrics()
	}
	if opts.Pruned != nil {
		s = explained{s, opts.Pruned}
	}
	l := &Ledger{store: s, opts: opts, born: time.Now(), cache: newCache(cmp.Or(opts.CacheBytes, 256<<20))}
	l.leases = lock.NewLeases(s, opts.Node, cmp.Or(opts.LeaseTTL, lock.DefaultTTL), opts.Metrics)
	local := lock.NewLocal(opts.Metrics)
	if l.locker = local; opts.SQLLocks {
		l.locker = lock.SQL{Local: local, Leases: l.leases}
	}
	return l
}

// Close waits for queued writes. It does not close the store.
func (l *Ledger) Close() {
	l.tasks.Wait()
	l.cache.StopAllGoroutines()
}

// Leases takes leases in this node's name.
func (l *Ledger) Leases() *lock.Leases { return l.leases }

// Ping reports whether the store answers.
func (l *Ledger) Ping(ctx context.Context) error {
	_, err := l.store.Heads(ctx, []store.LineID{store.Root})
	return err
}

// Claimants returns the keys, in any catalog, whose claims have ever overlapped dir.
func (l *Ledger) Claimants(ctx context.Context, dir string) ([]store.Claimant, error) {
	return l.store.Claimants(ctx, dir)
}

// Receipt returns the receipt under a key, or nil.
func (l *Ledger) Receipt(ctx context.Context, scope, key string) (*store.Receipt, error) {
	return l.store.Receipt(ctx, scope, key)
}

// PruneReceipts forgets the receipts made before the given time.
func (l *Ledger) PruneReceipts(ctx context.Context, before time.Time) error {
	return l.store.PruneReceipts(ctx, before)
}
