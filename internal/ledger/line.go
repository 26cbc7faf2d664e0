package ledger

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/tarncatalog/tarn/internal/store"
)

// maxCatchUp is how far behind a node may be and still keep its cache.
const maxCatchUp = 10_000

// line is this node's state for one line.
type line struct {
	*Ledger
	id store.LineID

	mu     sync.Mutex // held to move the cursor or fill the cache
	cursor atomic.Pointer[cursor]
	fills  map[store.Key][]*fill

	// On an exclusive store every commit passes through this node, so the cursor
	// is the head unless a doubt has arisen since the last catch-up began.
	doubts, settled atomic.Uint64

	polls poller
	queue queue
}

// cursor is the commit up to which the cache is true.
type cursor struct {
	store.Head
	generation uint64 // of the cache; a new one forgets the line's entries
}

func (l *Ledger) line(id store.LineID) *line {
	if known, ok := l.lines.Load(id); ok {
		return known.(*line)
	}
	fresh := &line{Ledger: l, id: id, fills: map[store.Key][]*fill{}}
	fresh.cursor.Store(&cursor{})
	fresh.doubts.Store(1)
	known, _ := l.lines.LoadOrStore(id, fresh)
	return known.(*line)
}

// current returns a cursor at or past every commit acknowledged before the call.
func (ln *line) current(ctx context.Context) (*cursor, error) {
	if !ln.store.Exclusive() || ln.settled.Load() != ln.doubts.Load() {
		if err := ln.polls.await(ctx, ln.catchUp); err != nil {
			return nil, err
		}
	}
	return ln.cursor.Load(), nil
}

// catchUp moves the cursor to the store's head. The poller runs one at a time.
func (ln *line) catchUp(ctx context.Context) error {
	doubts, from := ln.doubts.Load(), ln.cursor.Load().Head
	head, err := ln.store.Head(ctx, ln.id)
	if err != nil {
		return err
	}
	if head != from {
		missed, err := ln.commitsBetween(ctx, from, head)
		if err != nil {
			return err
		}
		if missed == nil {
			ln.restart(from, head)
		} else {
			ln.apply(missed)
		}
	}
	ln.settled.Store(doubts)
	return nil
}

// commitsBetween returns nil if the cache is not worth keeping, or if from is no
// longer part of the line: after a restore, a number can come twice.
func (ln *line) commitsBetween(ctx context.Context, from, head store.Head) ([]store.Commit, error) {
	behind := head.Seq - from.Seq
	if from.Seq == 0 || behind <= 0 || behind > maxCatchUp {
		return nil, nil
	}
	log, err := ln.store.Log(ctx, ln.id, from.Seq-1, int(behind)+1)
	if err != nil || len(log) != int(behind)+1 || log[0].ID != from.ID {
		return nil, err
	}
	return log[1:], nil
}

// restart empties the cache and puts the cursor at head, unless this node's own
// commits have carried it from from to a later point in the meantime.
func (ln *line) restart(from, head store.Head) {
	ln.mu.Lock()
	defer ln.mu.Unlock()
	now := ln.cursor.Load()
	if now.Head != from && now.Seq > head.Seq && head.Seq > from.Seq {
		head = now.Head
	}
	ln.cursor.Store(&cursor{Head: head, generation: now.generation + 1})
}

// apply moves the cursor over consecutive commits. Those that it has passed are
// skipped, and a gap leaves the rest to the next catch-up.
func (ln *line) apply(commits []store.Commit) {
	ln.mu.Lock()
	defer ln.mu.Unlock()
	at := *ln.cursor.Load()
	for _, commit := range commits {
		if commit.Seq > at.Seq+1 {
			ln.doubts.Add(1)
			break
		}
		if commit.Seq == at.Seq+1 {
			for _, row := range commit.Rows {
				ln.remember(at.generation, row)
			}
			at.Head = store.Head{Seq: commit.Seq, ID: commit.ID}
		}
	}
	ln.cursor.Store(&at) // Last: the cache must never be behind the cursor.
}
