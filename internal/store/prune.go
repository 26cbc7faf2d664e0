package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// ErrPruned marks a read at a commit whose rows may have been deleted.
var ErrPruned = errors.New("pruned")

// PrunedError is ErrPruned, with the commit.
type PrunedError struct {
	Line LineID
	Seq  Seq
}

func (e *PrunedError) Unwrap() error { return ErrPruned }
func (e *PrunedError) Error() string {
	return fmt.Sprintf("commit number %d of line %d has been pruned", e.Seq, e.Line)
}

// Kept lists, in order, the commits at which a pruned line can still be read. The last is its floor, and
// stands for every later one too. It is above the head if the line is dead. A line that lists none is whole.
type Kept []Seq

// Floor is the commit from which all can be read, and above which all have every row that they wrote.
func (k Kept) Floor() Seq {
	if len(k) == 0 {
		return 0
	}
	return k[len(k)-1]
}

// Has reports whether the line can be read at a commit.
func (k Kept) Has(seq Seq) bool {
	_, listed := slices.BinarySearch(k, seq)
	return listed || seq == 0 || seq >= k.Floor()
}

// KeptCommit is one item of a line's Kept.
type KeptCommit struct {
	Line LineID
	Seq  Seq
}

// Stamp names a row.
type Stamp struct {
	Key
	Seq  Seq
	Dead bool
}

// Merge is a commit, and its second parent.
type Merge struct {
	Line LineID
	Seq  Seq
	From Point
}

// Pruner deletes old rows. Each call is at most one short transaction, and is safe to repeat.
//
// Invariant: what a line keeps only shrinks, and does so before any row is deleted. Get, GetMany, List,
// Select, Written and Log look at it after they have read, and return a *PrunedError in place of a
// wrong answer. A write that was decided below a floor fails, since what it must check may have gone.
type Pruner interface {
	// CheckKept returns a *PrunedError if a line cannot be read at a commit.
	CheckKept(ctx context.Context, line LineID, at Seq) error
	// Keep narrows what a line keeps to what is in kept too, and returns the result. If one of the
	// commits in decidedOn is not in the store, as after a failover, it does nothing and returns none.
	Keep(ctx context.Context, line LineID, kept Kept, decidedOn []Point) (Kept, error)
	// Stamps returns a line's first limit rows above after, in order of key and commit.
	Stamps(ctx context.Context, line LineID, after Stamp, limit int) ([]Stamp, error)
	// DeleteRows deletes rows, and counts them, unless the line's floor is below the given one.
	// It keeps their commits' sizes and their keys' derived rows true of what is left.
	DeleteRows(ctx context.Context, line LineID, floor Seq, rows []Stamp) (int64, error)
	// Occupied returns those of the given lines that have any row.
	Occupied(ctx context.Context, lines []LineID) ([]LineID, error)
	// Merges returns the first limit merges above after on the given lines, in order of line and number.
	Merges(ctx context.Context, lines []LineID, after Merge, limit int) ([]Merge, error)
	// Copies returns the lines that have no owner, and are based on one of the given owner's.
	Copies(ctx context.Context, owner LineID) ([]Line, error)
	// Unheld looks at up to limit rows of an index, from just above after. It returns those of the owner's
	// rows whose keys have no row on any of its lines, and where to go on from, which at the end is nil.
	Unheld(ctx context.Context, index Index, owner LineID, after IndexRow, limit int) (rows []IndexRow, next *IndexRow, err error)
	// DeleteUnheld deletes those of an owner's rows of an index that are unheld still, and counts them.
	// It may leave them all, if it would have to hold up commits.
	DeleteUnheld(ctx context.Context, index Index, owner LineID, rows []IndexRow) (int64, error)
}

// IndexProbe is a row that Unheld has looked at.
type IndexProbe struct {
	IndexRow
	Unheld bool
}

// SortProbes gives the results of Unheld.
func SortProbes(page []IndexProbe, limit int) (unheld []IndexRow, next *IndexRow) {
	for _, p := range page {
		if p.Unheld {
			unheld = append(unheld, p.IndexRow)
		}
	}
	if len(page) == limit {
		next = &page[limit-1].IndexRow
	}
	return unheld, next
}
