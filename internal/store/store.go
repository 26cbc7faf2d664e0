// Package store defines what the ledger asks of a SQL database.
//
// Invariant: the database alone decides who wins a race. Append judges a
// write's checks and stores its rows in one transaction, under its line's lock,
// so nothing that a caller caches or locks can make a wrong write land.
package store

import (
	"context"
	"errors"
	"time"
)

var (
	// ErrNoStore reports a directory or a database that had to hold a store already.
	ErrNoStore = errors.New("no Tarn store")
	// ErrOldSchema reports a store that had to be left as it is, and that this release has yet to migrate.
	ErrOldSchema = errors.New(`it lacks tables that this release needs: run this release's "tarn serve" on it first, or use the older release`)
	// ErrNoLine reports a line that does not exist.
	ErrNoLine = errors.New("no such line")
	// ErrRolledBack marks an Append error after which no write of the batch can
	// ever appear. After any other Append error the outcome is unknown.
	ErrRolledBack = errors.New("rolled back")
	// ErrUnavailable marks a failure that has nothing to do with what was asked.
	ErrUnavailable = errors.New("the database is unavailable")
	// ErrLeaseLost reports a lease that has expired or been released.
	ErrLeaseLost = errors.New("the lease has expired")
)

// Store is a database that holds lines of commits. It is safe for concurrent use.
// Package storetest defines its behaviour.
type Store interface {
	Entries
	History
	Survey
	Pruner
	Receipts
	Jobs
	Leases
	Nodes
	Formats
	Scanner
	Mender
	Loader

	// Exclusive reports that no other node can use the store while this one is open.
	Exclusive() bool
	// LastVisit returns a time before which every commit had landed that another process, such
	// as a repair, has made by now. It is the zero time if there is none, and costs nearly nothing.
	LastVisit() time.Time
	// Close releases the database.
	Close() error
}

// Entries reads and writes the rows of one line at a time. It knows nothing of what a line inherits.
type Entries interface {
	// Heads returns the newest commit of each given line that exists, all as of one moment.
	Heads(ctx context.Context, lines []LineID) (map[LineID]Head, error)
	// Log returns the commits in (after, upTo], oldest first; or none, if the Sizes
	// of their writes come to more than maxSize. If after is below the line's floor, what is left of them comes with a *PrunedError.
	Log(ctx context.Context, line LineID, after, upTo Seq, maxSize int64) ([]Step, error)
	// Get returns the newest row for key at or below at. A key that had never
	// been written by then gives a dead row whose Seq is 0.
	Get(ctx context.Context, line LineID, at Seq, key Key) (Row, error)
	// GetMany is Get for several keys. It leaves out those that had never been written.
	GetMany(ctx context.Context, line LineID, at Seq, keys []Key) (map[Key]Row, error)
	// List returns the rows that were live at at and match q, in bytewise order of name.
	List(ctx context.Context, line LineID, at Seq, q Query) ([]Row, error)
	// Narrow returns the start of a range, or with fromEnd its end, that holds at most n of the keys that the line has ever written.
	Narrow(ctx context.Context, line LineID, r Range, n int, fromEnd bool) (Range, error)
	// Select returns the rows in a range that were live at at and pass the filter, in any order.
	Select(ctx context.Context, line LineID, at Seq, r Range, f Filter) ([]Row, error)
	// Append judges the writes in order, each seeing the winners before it, and
	// makes the winners durable together. It returns one outcome for each write.
	Append(ctx context.Context, line LineID, writes []*Write) ([]Outcome, error)
	// Claimants returns each key, in any catalog, under which an entry has ever claimed
	// dir, a directory above it or one below it. dir ends in a slash.
	Claimants(ctx context.Context, dir string) ([]Claimant, error)
	// ListTerms returns the rows of Terms that match q, in bytewise order of term and key. One may come twice.
	ListTerms(ctx context.Context, q TermQuery) ([]IndexRow, error)
	// TermHolders returns each key under which an entry, on any line of owner, has ever had one of the terms.
	TermHolders(ctx context.Context, owner LineID, terms []string) ([]Key, error)
}

// Receipts reads the receipts that writes have stored.
type Receipts interface {
	// Receipt returns the receipt stored under scope and key, or nil.
	Receipt(ctx context.Context, scope, key string) (*Receipt, error)
	// PruneReceipts forgets the receipts made before the given time.
	PruneReceipts(ctx context.Context, before time.Time) error
}

// Jobs reads and finishes the jobs that writes have stored.
type Jobs interface {
	// PendingJobs returns every unfinished job, oldest first.
	PendingJobs(ctx context.Context) ([]Job, error)
	// JobsOn returns a subject's unfinished jobs and its newest job, finished or not, oldest first.
	JobsOn(ctx context.Context, subject string) ([]Job, error)
	// FinishJob marks a job as done. Finishing it twice is harmless. Given a
	// lease that is not live, it does nothing and returns ErrLeaseLost.
	FinishJob(ctx context.Context, id JobID, under LeaseID) error
	// UpdateJob replaces an unfinished job's body, and marks it as done if it says so. Its subject's
	// older jobs stay. Given a lease that is not live, it does nothing and returns ErrLeaseLost.
	UpdateJob(ctx context.Context, job Job, under LeaseID) error
	// ListJobs returns up to limit of a subject's jobs, finished or not, newest first.
	ListJobs(ctx context.Context, subject string, limit int) ([]Job, error)
	// PruneJobs forgets the finished jobs that were added before the given time, which must be older than any write in
	// flight: NoNewJob cannot see them. Instead, each subject that starts with listed keeps its newest keep, of any age.
	PruneJobs(ctx context.Context, before time.Time, listed string, keep int) error
}

// Leases is a queue of locks that expire, by the database's clock. Two leases
// conflict if they are on one line and name one key, which either takes exclusively.
// A lease is granted once no earlier live lease conflicts with it.
type Leases interface {
	// QueueLease puts a lease at the end of the queue, and reports its state. It takes the line's
	// lock, so every commit either precedes it or honours it. Repeating it is harmless.
	QueueLease(ctx context.Context, lease Lease, ttl time.Duration) (LeaseState, error)
	// LeaseState reports on a lease. For one that is not live it returns ErrLeaseLost.
	LeaseState(ctx context.Context, id LeaseID) (LeaseState, error)
	// RenewLease makes a live lease last ttl from now. For any other it returns ErrLeaseLost.
	RenewLease(ctx context.Context, id LeaseID, ttl time.Duration) error
	// ReleaseLease ends a lease. Repeating it is harmless.
	ReleaseLease(ctx context.Context, id LeaseID) error
	// ReapLeases deletes the leases that have expired, and counts them.
	ReapLeases(ctx context.Context) (int, error)
}

// Nodes records who uses the store. No commit depends on it.
type Nodes interface {
	// Beat adds or replaces a node's record, with the time and this release's formats.
	// Having done so, it returns a *FormatError if the store is in none of them.
	Beat(ctx context.Context, id string, body []byte) error
	// Nodes returns every record, in order of id.
	Nodes(ctx context.Context) ([]Node, error)
	// ForgetNode removes a record, if there is one.
	ForgetNode(ctx context.Context, id string) error
}
