package ledger

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tarncatalog/tarn/internal/store"
)

// A node that is further behind than either of these drops its cache, instead of reading what it missed.
const (
	maxCatchUp     = 10_000 // commits
	maxCatchUpSize = 16 << 20
)

// line is this node's state for one line.
type line struct {
	*Ledger
	id store.LineID

	mu     sync.Mutex // held to move the cursor or fill the cache
	cursor atomic.Pointer[cursor]
	fills  map[store.Key][]*fill

	// confirmed is when the last poll of the line began, by the ledger's clock. On an exclusive
	// store one is enough, since every commit but a visitor's passes through this node. used is when it was last read.
	confirmed, used atomic.Int64
	// A doubt is a commit of this node's that the cursor may not have passed. A poll
	// settles those that arose before it began.
	doubts, settled atomic.Uint64

	queue queue
	flat  flatCopy
}

// cursor is the commit up to which the cache is true.
type cursor struct {
	store.Head
	generation uint64 // of the cache; a new one forgets the line's entries
	token      string
	parent     store.Point
	bases      []store.Point // the commits that it inherits from, nearest first
}

func (l *Ledger) line(id store.LineID) *line {
	if known, ok := l.lines.Load(id); ok {
		return known.(*line)
	}
	fresh := &line{Ledger: l, id: id, fills: map[store.Key][]*fill{}}
	fresh.cursor.Store(&cursor{})
	fresh.used.Store(int64(l.clock()))
	known, _ := l.lines.LoadOrStore(id, fresh)
	return known.(*line)
}

// covers reports that the cursor is past every write acknowledged before horizon.
func (ln *line) covers(horizon time.Duration) bool {
	return ln.confirmed.Load() > int64(horizon) && ln.settled.Load() == ln.doubts.Load()
}

// advance moves the cursor to head, which was read after the cursor was at from.
func (ln *line) advance(ctx context.Context, from, head store.Head) error {
	if head == from || head == ln.cursor.Load().Head {
		return nil
	}
	if missed := ln.commitsBetween(ctx, from, head); missed != nil && ln.apply(missed) {
		return nil
	}
	origin, err := ln.Line(ctx, ln.id)
	if err != nil {
		return err
	}
	bases, err := ln.chain(ctx, origin.Base)
	if err == nil {
		ln.restart(from, cursor{Head: head, token: origin.Token, parent: origin.Parent, bases: bases})
	}
	return err
}

// commitsBetween returns nil if the cache is not worth keeping, or if from is no
// longer part of the line: after a restore, a number can come twice. It does so too if
// the log cannot be read, which must not leave the node behind for good.
func (ln *line) commitsBetween(ctx context.Context, from, head store.Head) []store.Step {
	behind := head.Seq - from.Seq
	if from.Seq == 0 || behind <= 0 || behind > maxCatchUp {
		return nil
	}
	log, err := ln.store.Log(ctx, ln.id, from.Seq, head.Seq, maxCatchUpSize)
	if err != nil || len(log) != int(behind) || log[0].Follows != from.ID {
		return nil
	}
	return log
}

// restart empties the cache and puts the cursor at next, unless this node's own
// commits have carried it from from to a later point in the meantime.
func (ln *line) restart(from store.Head, next cursor) {
	ln.mu.Lock()
	defer ln.mu.Unlock()
	now := ln.cursor.Load()
	if now.token == next.token && now.Head != from && now.Seq > next.Seq && next.Seq > from.Seq {
		next.Head = now.Head
	}
	if from.Seq > 0 {
		ln.opts.Metrics.CacheDrops.Inc()
	}
	next.generation = now.generation + 1
	ln.cursor.Store(&next)
}

// apply moves the cursor over consecutive commits, and skips those that it has passed.
// It reports false if they do not lead on from the cursor.
func (ln *line) apply(steps []store.Step) bool {
	ln.mu.Lock()
	defer ln.mu.Unlock()
	at := *ln.cursor.Load()
	defer func() { ln.cursor.Store(&at) }() // Last: the cache must never be behind the cursor.
	for _, s := range steps {
		switch {
		case s.Seq < at.Seq || s.Head == at.Head:
		case s.Seq != at.Seq+1 || s.Follows != at.ID:
			return false
		default:
			ln.remember(at.generation, s.Rows)
			at.Head = s.Head
		}
	}
	return true
}
