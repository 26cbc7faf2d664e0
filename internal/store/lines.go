package store

import (
	"context"
	"time"
)

// Point is a commit on a line. The zero Point is the empty commit, from which
// every history starts; any other has a Seq of at least 1.
type Point struct {
	Line LineID
	Seq  Seq
	ID   string
}

// Origin is what a line is made with. It never changes.
type Origin struct {
	// Owner is the control line of the catalog whose history this line holds, or 0.
	Owner LineID
	// Parent is the commit that the line's first one follows.
	Parent Point
	// Base is where a read goes for a key that the line has not written. It holds
	// the same entries as Parent, and differs from it only to keep chains short.
	Base Point
	// Token is random. It stands in for the id of the empty line's head, so that a line
	// is not mistaken for another that has its number after a restore.
	Token string
}

// Line is a line's state.
type Line struct {
	ID LineID
	Origin
	Head Head
	// Sealed lines take no more commits.
	Sealed bool
	// Protected lines take no commit that was decided as Unprotected.
	Protected bool
	// Horizon is the line's last commit at which files may have been deleted, or 0.
	Horizon Seq
	// Format is the store's. It only grows.
	Format Format
}

// Tip is the line's newest commit, which until it has one is its parent.
func (l Line) Tip() Point {
	if l.Head.Seq == 0 {
		return l.Parent
	}
	return Point{l.ID, l.Head.Seq, l.Head.ID}
}

// AnySeq matches every Seq in a Fence.
const AnySeq Seq = -1

// Fence checks and changes the state of a line, usually another than the write's own.
// The store locks fenced lines and the write's own in order of id, so each of their
// commits comes wholly before the write or sees what it did.
type Fence struct {
	Line          LineID
	Token         string // as it must be, unless this is empty
	Head, Horizon Seq    // as they must be, counting the batch's earlier winners
	Seal, Protect bool   // not for the write's own line
	// Unchanged lists keys of another line that no commit after Since, which must still be on it and not below its floor, may have written.
	Unchanged []Key
	Since     Head
}

// History reads the shape of lines.
type History interface {
	// CreateLine makes an empty line. Its number is above that of every line made before the call.
	CreateLine(ctx context.Context, origin Origin, protected bool) (LineID, error)
	// Lines returns each given line that exists.
	Lines(ctx context.Context, ids []LineID) (map[LineID]Line, error)
	// Horizon returns the Horizon of the highest-numbered of an owner's lines that has one, or the zero Point.
	Horizon(ctx context.Context, owner LineID) (Point, error)
	// FindCommits returns up to two commits on an owner's lines whose ids start with prefix, which is hexadecimal.
	FindCommits(ctx context.Context, owner LineID, prefix string) ([]Point, error)
	// Headers returns up to limit commits, from from downward, without their rows.
	Headers(ctx context.Context, line LineID, from Seq, limit int) ([]Commit, error)
	// CommitAsOf returns the highest commit at or below from that was made no later than t, or the zero Point.
	CommitAsOf(ctx context.Context, line LineID, from Seq, t time.Time) (Point, error)
	// Merged returns, for each line that the commits in (after, upTo] merged from, the highest commit merged.
	Merged(ctx context.Context, line LineID, after, upTo Seq) ([]Point, error)
	// Written returns the keys that the commits in (after, upTo] wrote, each once, in any order.
	// On a pruned line both ends must be kept, and it may leave out a key that is the same at both.
	Written(ctx context.Context, line LineID, after, upTo Seq) ([]Key, error)
}
