package store

import "context"

// Survey reads across lines and commits, for a clean-up that must find every version of an entry.
type Survey interface {
	// LinesOf returns an owner's lines, in order of id, all as of one moment.
	LinesOf(ctx context.Context, owner LineID) ([]Line, error)
	// Writers returns, for each given line that has a row at key, the number of its newest.
	Writers(ctx context.Context, lines []LineID, key Key) (map[LineID]Seq, error)
	// Versions returns up to limit of a line's rows at key in (after, upTo], newest first.
	Versions(ctx context.Context, line LineID, key Key, after, upTo Seq, limit int) ([]Row, error)
	// ListClaims returns the first limit directories above after that an owner's keys have claimed, in bytewise order.
	ListClaims(ctx context.Context, owner LineID, after string, limit int) ([]string, error)
}
