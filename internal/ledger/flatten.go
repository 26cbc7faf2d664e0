package ledger

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/tarncatalog/tarn/internal/store"
)

var errCopyClosed = errors.New("a pruning has closed the copy that a new branch was to start from; try again")

// flatCopy is this node's last copy of a line that is too deep to be a base. Each new
// fork of that line then copies only what has changed since the last.
type flatCopy struct {
	mu sync.Mutex
	of store.Seq   // the commit that was copied
	at store.Point // the head of a line that nobody else writes, or zero
}

// flatten returns a commit with the same entries as the top of chain, which is on ln, in two
// layers. It copies all but the bottom one, so it costs what changed and not what exists.
func (ln *line) flatten(ctx context.Context, chain []store.Point) (store.Point, error) {
	c := &ln.flat
	c.mu.Lock()
	defer c.mu.Unlock()
	top, at := chain[0], c.at
	c.at = store.Point{} // A copy that has failed midway is of no commit.

	lines, err := ln.store.Lines(ctx, []store.LineID{at.Line})
	if err != nil {
		return at, err
	}
	id, head := at.Line, store.Head{Seq: at.Seq, ID: at.ID}
	todo := []span{{top.Line, min(c.of, top.Seq), max(c.of, top.Seq)}}
	if id == 0 || lines[id].Head != head || lines[id].Sealed { // A restore may have taken it, or a pruning.
		head, todo = store.Head{ID: newID()}, nil
		for _, layer := range chain[:len(chain)-1] {
			todo = append(todo, span{layer.Line, 0, layer.Seq})
		}
		if id, err = ln.store.CreateLine(ctx, store.Origin{Base: chain[len(chain)-1], Token: head.ID}, false); err != nil {
			return at, err
		}
	}
	keys, err := ln.writtenIn(ctx, todo)
	if err != nil {
		return at, err
	}
	for some := range slices.Chunk(keys, keysPerQuery) {
		if head, err = ln.copyRows(ctx, chain, some, id, head, store.Header{Message: "Copy of " + top.ID}); err != nil {
			return at, err
		}
	}
	c.of, c.at = top.Seq, store.Point{Line: id, Seq: head.Seq, ID: head.ID}
	return c.at, nil
}

// copyRows commits to a line what chain holds at keys, absences included.
func (l *Ledger) copyRows(ctx context.Context, chain []store.Point, keys []store.Key, to store.LineID, after store.Head, header store.Header) (store.Head, error) {
	rows, err := l.readMany(ctx, chain, keys)
	if err != nil {
		return store.Head{}, err
	}
	header.ID, header.Time = newID(), time.Now()
	w := &store.Write{Header: header}
	for _, key := range keys {
		row, written := rows[key]
		if !written {
			row = store.Row{Key: key, Dead: true}
		}
		w.Changes = append(w.Changes, store.Change{Row: row})
	}
	// The base keeps the write off another line that has taken the number after a restore.
	w.Base = after
	outcomes, err := l.store.Append(ctx, to, []*store.Write{w})
	if err != nil {
		return store.Head{}, err
	}
	if failed := outcomes[0].Failed; failed != nil && failed.Kind == store.LineOpen {
		return store.Head{}, errCopyClosed
	} else if failed != nil {
		return store.Head{}, fmt.Errorf("line %d was lost while commit %s was copied to it", to, chain[0].ID)
	}
	return store.Head{Seq: outcomes[0].Seq, ID: w.Header.ID}, nil
}
