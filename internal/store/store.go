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
	// ErrNoLine reports a line that does not exist.
	ErrNoLine = errors.New("no such line")
	// ErrRolledBack marks an Append error after which no write of the batch can
	// ever appear. After any other Append error the outcome is unknown.
	ErrRolledBack = errors.New("rolled back")
)

// Store is a database that holds lines of commits. It is safe for concurrent use.
// Package storetest defines its behaviour.
type Store interface {
	// CreateLine makes an empty line.
	CreateLine(ctx context.Context) (LineID, error)
	// Head returns a line's newest commit.
	Head(ctx context.Context, line LineID) (Head, error)
	// Log returns up to limit commits that follow after, oldest first, with their rows.
	Log(ctx context.Context, line LineID, after Seq, limit int) ([]Commit, error)
	// Get returns the newest row for key at or below at. A key that had never
	// been written by then gives a dead row whose Seq is 0.
	Get(ctx context.Context, line LineID, at Seq, key Key) (Row, error)
	// List returns the rows that were live at at and match q, in bytewise order of name.
	List(ctx context.Context, line LineID, at Seq, q Query) ([]Row, error)
	// Append judges the writes in order, each seeing the winners before it, and
	// makes the winners durable together. It returns one outcome for each write.
	Append(ctx context.Context, line LineID, writes []*Write) ([]Outcome, error)

	// Claimants returns the live entries, on any line, that claim dir, a
	// directory above it or one below it. dir ends in a slash.
	Claimants(ctx context.Context, dir string) ([]Claimant, error)

	// Receipt returns the receipt stored under scope and key, or nil.
	Receipt(ctx context.Context, scope, key string) (*Receipt, error)
	// PruneReceipts forgets the receipts made before the given time.
	PruneReceipts(ctx context.Context, before time.Time) error

	// PendingJobs returns every unfinished job, oldest first.
	PendingJobs(ctx context.Context) ([]Job, error)
	// JobsOn returns a subject's unfinished jobs and its newest job, finished or not, oldest first.
	JobsOn(ctx context.Context, subject string) ([]Job, error)
	// FinishJob marks a job as done. Finishing it twice is harmless.
	FinishJob(ctx context.Context, id JobID) error

	// Exclusive reports that no other process can write while this one is open.
	Exclusive() bool
	// Close releases the database.
	Close() error
}
