package store

import (
	"context"
	"errors"
	"iter"
)

// ErrNotEmpty reports a store that holds a commit, or any line but Root.
var ErrNotEmpty = errors.New("the store is not empty")

// Loader makes a store the copy of another, of either kind.
type Loader interface {
	// Load fills an empty store in one transaction, in bounded memory, and gives it the contents' formats.
	// Lines and jobs that are made later have higher numbers. Any other store gives ErrNotEmpty.
	Load(ctx context.Context, from Contents) error
	// Outgrown reports that a later release has migrated the store, which may then hold what a Scan does not show.
	Outgrown(ctx context.Context) (bool, error)
}

// Contents is what a Scan shows. Load reads each stream once, to its end, in this order.
type Contents struct {
	Formats  iter.Seq2[FormatStep, error]
	Lines    iter.Seq2[Line, error]
	Commits  iter.Seq2[LineCommit, error]
	Entries  iter.Seq2[LineRow, error]
	Keys     iter.Seq2[LineRow, error]
	Kept     iter.Seq2[KeptCommit, error]
	Index    func(Index) iter.Seq2[IndexRow, error] // for each of Indexes
	Receipts iter.Seq2[Receipt, error]
	Jobs     iter.Seq2[Job, error]
	// End has the last word: nothing is kept unless it returns nil.
	End func() error
}

// ContentsOf returns all that a scan shows.
func ContentsOf(s Scan) Contents {
	return Contents{
		s.Formats(), s.Lines(), s.Commits(), s.Entries(AllLines, ByCommit), s.Keys(), s.Kept(), s.Index, s.Receipts(), s.Jobs(),
		func() error { return nil },
	}
}
