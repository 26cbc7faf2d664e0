package ledger

import (
	"context"
	"errors"
	"iter"
	"math"
	"slices"

	"github.com/tarncatalog/tarn/internal/store"
)

// Salvage makes a line that holds what layers do, nearest first, though their history is damaged.
// Its commits have the given header. It returns the line and its tip.
func (l *Ledger) Salvage(ctx context.Context, f Fork, layers []store.Point, header store.Header) (store.LineID, store.Point, error) {
	start, err := l.chain(ctx, f.Parent)
	if err != nil {
		return 0, store.Point{}, err
	}
	var differing []span
	for _, layer := range layers {
		shared := store.Seq(0)
		if i := slices.IndexFunc(start, func(p store.Point) bool { return p.Line == layer.Line }); i >= 0 {
			shared, start = start[i].Seq, slices.Delete(start, i, i+1)
		}
		differing = append(differing, span{layer.Line, min(shared, layer.Seq), max(shared, layer.Seq)})
	}
	for _, layer := range start {
		differing = append(differing, span{layer.Line, 0, layer.Seq})
	}
	keys, err := l.writtenIn(ctx, differing)
	if err != nil {
		return 0, store.Point{}, err
	}
	made := store.Line{Origin: store.Origin{Parent: f.Parent}, Head: store.Head{ID: newID()}}
	if made.ID, err = l.createLine(ctx, f, made.Head.ID); err != nil {
		return 0, store.Point{}, err
	}
	for some := range slices.Chunk(keys, keysPerQuery) {
		if made.Head, err = l.copyRows(ctx, layers, some, made.ID, made.Head, header); err != nil {
			break
		}
	}
	return made.ID, made.Tip(), err
}

// Versions yields the versions of the entry that is row at from, newest first. It
// follows the entry through renames, and into a merge's source if that is where it came from.
// It ends where the history has been pruned.
func (l *Ledger) Versions(ctx context.Context, from store.Point, row store.Row) iter.Seq2[store.LineRow, error] {
	return func(yield func(store.LineRow, error) bool) {
		at, err := l.lastWrite(ctx, from, row.Key)
		for err == nil && !at.Dead && at.ID == row.ID {
			if !yield(at, nil) {
				return
			}
			at, err = l.versionBefore(ctx, at)
		}
		if err != nil && !errors.Is(err, store.ErrPruned) {
			yield(at, err)
		}
	}
}

// lastWrite returns key's row at p, from the commit that wrote it. It needs no commit's header.
func (l *Ledger) lastWrite(ctx context.Context, p store.Point, key store.Key) (store.LineRow, error) {
	for above := store.LineID(math.MaxInt64); p.Line != 0 && p.Line < above; {
		row, err := l.store.Get(ctx, p.Line, p.Seq, key)
		if err != nil || row.Seq > 0 {
			return store.LineRow{Line: p.Line, Row: row}, err
		}
		above = p.Line
		if p, err = l.parentOf(ctx, p.Line); err != nil {
			return store.LineRow{}, err
		}
	}
	return store.LineRow{Row: store.Row{Key: key, Dead: true}}, nil
}

func (l *Ledger) versionBefore(ctx context.Context, v store.LineRow) (store.LineRow, error) {
	headers, err := l.store.Headers(ctx, v.Line, v.Seq, 1)
	if err != nil {
		return v, err
	}
	if len(headers) > 0 && headers[0].Seq == v.Seq {
		if source, err := l.lastWrite(ctx, headers[0].Merged, v.Key); err != nil && !errors.Is(err, store.ErrPruned) || source.ID == v.ID && slices.Equal(source.Body, v.Body) {
			return source, err
		}
	}
	before := store.Point{Line: v.Line, Seq: v.Seq - 1}
	if old, err := l.lastWrite(ctx, before, v.Key); err != nil || old.ID == v.ID {
		return old, err
	}
	keys, err := l.store.Written(ctx, v.Line, before.Seq, v.Seq) // A rename writes the old key too.
	for _, key := range keys {
		if old, err := l.lastWrite(ctx, before, key); err != nil || old.ID == v.ID {
			return old, err
		}
	}
	return store.LineRow{Row: store.Row{Dead: true}}, err
}
