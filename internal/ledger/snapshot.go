package ledger

import (
	"context"
	"errors"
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

// BeginWrite is Begin for a request that may write. All of its reads are strict, so that
// it is never refused for something that is no longer so.
func (l *Ledger) BeginWrite(ctx context.Context) context.Context {
	if l.store.Exclusive() {
		return ctx
	}
	return context.WithValue(ctx, arrivalKey{l}, l.clock()+l.opts.MaxStaleness)
}

// horizon is the moment before which a read must miss no acknowledged write.
func (l *Ledger) horizon(ctx context.Context) time.Duration {
	if l.store.Exclusive() {
		if visit := l.store.LastVisit(); !visit.IsZero() {
			return max(0, visit.Sub(l.born)+1)
		}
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

// Current is Latest, with the writes that are durable and not yet acknowledged too. It is for
// a caller that has heard of one from the store.
func (l *Ledger) Current(ctx context.Context, id store.LineID) (Snapshot, error) {
	l.line(id).doubts.Add(1)
	return l.Latest(ctx, id)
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

// At returns a snapshot of any commit.
func (l *Ledger) At(ctx context.Context, p store.Point) (Snapshot, error) {
	ln := l.line(max(p.Line, store.Root)) // The root line inherits nothing, so at 0 it is the empty commit.
	s, err := ln.snapshot(ctx, l.horizon(ctx))
	if err == nil && s.at.lacks(p) {
		s, err = l.Current(ctx, ln.id)
	}
	if err != nil {
		return Snapshot{}, err
	}
	if s.at.lacks(p) {
		return Snapshot{}, fmt.Errorf("commit %s is no longer in the store", p.ID)
	}
	past := *s.at
	past.Head = store.Head{Seq: p.Seq, ID: p.ID}
	return Snapshot{ln, &past}, nil
}

// lacks reports that p, a commit of the cursor's line, cannot be at or below the cursor.
func (c *cursor) lacks(p store.Point) bool {
	return c.Seq < p.Seq || c.Seq == p.Seq && p.Seq > 0 && c.ID != p.ID
}

// Seq is the number of the line's own last commit in the snapshot.
func (s Snapshot) Seq() store.Seq { return s.at.Seq }

// Get returns the entry at key, or nil.
func (s Snapshot) Get(ctx context.Context, key store.Key) (*Entry, error) {
	entry, err := s.line.get(ctx, s.at, key)
	if err != nil {
		return nil, err
	}
	return entry.orNil(), nil
}

// Last returns the entry that was at key before its latest deletion on this line, or nil.
// Once that has been pruned, it is as if the key had never been used.
func (s Snapshot) Last(ctx context.Context, key store.Key) (*Entry, error) {
	now, err := s.line.get(ctx, s.at, key)
	if err != nil || !now.Dead || now.Seq == 0 {
		return nil, err
	}
	past := *s.at
	past.Seq = now.Seq - 1
	last, err := Snapshot{s.line, &past}.Get(ctx, key)
	if errors.Is(err, store.ErrPruned) {
		return nil, nil
	}
	return last, err
}

// Point is the commit that the snapshot reads. For a line with no commit of its own, that is its parent.
func (s Snapshot) Point() store.Point {
	return store.Line{ID: s.line.id, Origin: store.Origin{Parent: s.at.parent}, Head: s.at.Head}.Tip()
}
