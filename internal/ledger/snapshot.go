package ledger

import (
	"context"

	"github.com/tarncatalog/tarn/internal/store"
)

// Snapshot reads a line as it stood at one commit.
type Snapshot struct {
	line *line
	at   *cursor
}

// Snapshot returns a line with every write that was acknowledged before the call.
func (l *Ledger) Snapshot(ctx context.Context, id store.LineID) (Snapshot, error) {
	ln := l.line(id)
	at, err := ln.current(ctx)
	return Snapshot{ln, at}, err
}

// Seq is the commit that the snapshot reads.
func (s Snapshot) Seq() store.Seq { return s.at.Seq }

// Get returns the entry at key, or nil.
func (s Snapshot) Get(ctx context.Context, key store.Key) (*Entry, error) {
	entry, err := s.line.get(ctx, s.at, key)
	if err != nil {
		return nil, err
	}
	return entry.orNil(), nil
}

// List returns a page of entries in bytewise order of name.
func (s Snapshot) List(ctx context.Context, q store.Query) ([]store.Row, error) {
	return s.line.store.List(ctx, s.line.id, s.at.Seq, q)
}
