package ledger

import (
	"context"
	"fmt"
	"time"

	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/telemetry"
)

// clock is monotonic, and positive.
func (l *Ledger) clock() time.Duration { return time.Since(l.born) + 1 }

type arrivalKey struct{ *Ledger }

// Begin marks the arrival of a request. Its reads need only see what was acknowledged
// before now, so one query can serve them all.
func (l *Ledger) Begin(ctx context.Context) context.Context {
	if l.store.Exclusive() {
		return ctx
	}
	return context.WithValue(ctx, arrivalKey{l}, l.clock())
}

// horizon is the moment before which a read must miss no acknowledged write.
func (l *Ledger) horizon(ctx context.Context) time.Duration {
	if l.store.Exclusive() {
		return 0
	}
	arrival, marked := ctx.Value(arrivalKey{l}).(time.Duration)
	if !marked {
		arrival = l.clock()
	}
	return max(0, arrival-l.opts.MaxStaleness)
}

// Prefetch asks, in one query, for the lines that a request marked by Begin is likely to read.
func (l *Ledger) Prefetch(ctx context.Context, ids ...store.LineID) error {
	horizon := l.horizon(ctx)
	var stale []*line
	for _, id := range ids {
		if ln := l.line(id); !ln.covers(horizon) {
			stale = append(stale, ln)
		}
	}
	if len(stale) == 0 {
		return nil
	}
	defer telemetry.Span(ctx, "catch up")()
	return l.poll(ctx, stale...)
}

// Snapshot reads a line as it stood at one commit.
type Snapshot struct {
	line *line
	at   *cursor
}

// Snapshot returns a line with every write that this node has acknowledged, and every one
// that any node had when the request arrived, or Options.MaxStaleness before that.
func (l *Ledger) Snapshot(ctx context.Context, id store.LineID) (Snapshot, error) {
	return l.line(id).snapshot(ctx, l.horizon(ctx))
}

// Latest returns a line with every write that any node has acknowledged by now.
func (l *Ledger) Latest(ctx context.Context, id store.LineID) (Snapshot, error) {
	if l.store.Exclusive() {
		return l.Snapshot(ctx, id)
	}
	return l.line(id).snapshot(ctx, l.clock())
}

func (ln *line) snapshot(ctx context.Context, horizon time.Duration) (Snapshot, error) {
	if int64(horizon)-ln.used.Load() > int64(time.Second) {
		ln.used.Store(int64(horizon))
	}
	if !ln.covers(horizon) {
		defer telemetry.Span(ctx, "catch up")()
		if err := ln.poll(ctx, ln); err != nil {
			return Snapshot{}, err
		}
		if ln.confirmed.Load() < max(1, int64(horizon)) {
			return Snapshot{}, fmt.Errorf("line %d: %w", ln.id, store.ErrNoLine)
		}
	}
	return Snapshot{ln, ln.cursor.Load()}, nil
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
