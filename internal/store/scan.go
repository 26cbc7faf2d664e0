package store

import (
	"context"
	"iter"
)

// Scanner reads a whole store, for a check or a dump.
type Scanner interface {
	// Scan calls read with the store as of one moment. It may take as long as read does, and holds up no writer.
	// It fails with a *FormatError, as a Mender does, if this release cannot use the store.
	Scan(ctx context.Context, read func(Scan) error) error
}

// Scan streams the rows of a store, whether or not they make sense, in bounded memory. Its streams
// may be interleaved, repeated and left early, by one goroutine at a time. An error ends a stream.
type Scan interface {
	// Formats are in order of number.
	Formats() iter.Seq2[FormatStep, error]
	// Lines are in order of id.
	Lines() iter.Seq2[Line, error]
	// Commits are in order of line and number.
	Commits() iter.Seq2[LineCommit, error]
	// Entries returns every version of every entry on one line, or on AllLines.
	Entries(line LineID, order Order) iter.Seq2[LineRow, error]
	// Keys returns the derived row of each key, which has no creator or body, in order of line and key.
	Keys() iter.Seq2[LineRow, error]
	// Kept is in order of line and number.
	Kept() iter.Seq2[KeptCommit, error]
	// Index returns an index's rows in any order. One may come twice.
	Index(index Index) iter.Seq2[IndexRow, error]
	// Receipts are in order of scope and key.
	Receipts() iter.Seq2[Receipt, error]
	// Jobs are in order of id, finished ones included.
	Jobs() iter.Seq2[Job, error]
}

// AllLines stands for every line.
const AllLines LineID = 0

// Order is an order of entries.
type Order int

// The orders of entries.
const (
	ByCommit Order = iota // line, commit, key
	ByKey                 // line, key, commit
)

// LineCommit is a commit and its line.
type LineCommit struct {
	Line LineID
	Commit
	Size int64 // the Size of the write that made it, less that of its rows that have been pruned
}

// LineRow is a row and its line.
type LineRow struct {
	Line LineID
	Row
}

// Index names a derived table that leads from a value to the keys that have ever had it.
type Index string

// The indexes.
const (
	Claims Index = "claims" // from a directory to its claimants
	Terms  Index = "terms"  // from a word, or an id, to the entries that it finds
)

// Indexes lists every Index.
var Indexes = []Index{Claims, Terms}

// IndexRow says that an entry at Key, on some line of Owner, has had Value.
type IndexRow struct {
	Owner LineID
	Key
	Value string
}

// Mender rebuilds what is derived from the log. Each call is one short transaction, and is safe to repeat.
type Mender interface {
	// Rederive takes a line's lock, and sets the derived row of each key from its newest entry. It gives the line
	// the store's format, and moves its head to its newest commit, unless that is lower: no number is given twice.
	Rederive(ctx context.Context, line LineID, keys []Key) error
	// RestoreLine makes a line under its old number, with the store's format and its newest commit
	// as its head. It reports false, and changes nothing, if the line exists.
	RestoreLine(ctx context.Context, line Line) (bool, error)
	// AddToIndex adds the rows that an index lacks.
	AddToIndex(ctx context.Context, index Index, rows []IndexRow) error
}
