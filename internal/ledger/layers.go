package ledger

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/tarncatalog/tarn/internal/store"
)

// A line holds only what it has written. For any other key, a read goes on to the
// line's base, and to that line's base, so a new line copies nothing. A row that is
// found there has Seq 0: as far as this line can tell, it has always been so.

const (
	// maxBases bounds the lines that one read may have to ask.
	maxBases = 8
	// keysPerQuery bounds the keys in one query or one write of the ledger's own.
	keysPerQuery = 2000
)

// Line returns a line's state, as the store has it now.
func (l *Ledger) Line(ctx context.Context, id store.LineID) (store.Line, error) {
	lines, err := l.store.Lines(ctx, []store.LineID{id})
	found, ok := lines[id]
	if err == nil && !ok {
		err = fmt.Errorf("line %d: %w", id, store.ErrNoLine)
	}
	return found, err
}

// Lines is Line for many. It leaves out those that do not exist.
func (l *Ledger) Lines(ctx context.Context, ids []store.LineID) (map[store.LineID]store.Line, error) {
	return l.store.Lines(ctx, ids)
}

// chain returns from, and each base below it.
func (l *Ledger) chain(ctx context.Context, from store.Point) (chain []store.Point, err error) {
	for from.Line != 0 {
		chain = append(chain, from)
		ln, err := l.Line(ctx, from.Line)
		if err != nil {
			return nil, err
		}
		from = ln.Base
	}
	return chain, nil
}

func (ln *line) layers(at *cursor) []store.Point {
	return append([]store.Point{{Line: ln.id, Seq: at.Seq}}, at.bases...)
}

// read returns key's row, perhaps a dead one, from the store.
func (ln *line) read(ctx context.Context, at *cursor, key store.Key) (store.Row, error) {
	for depth, layer := range ln.layers(at) {
		if layer.Seq == 0 {
			continue
		}
		row, err := ln.store.Get(ctx, layer.Line, layer.Seq, key)
		if err != nil || row.Seq > 0 {
			return inherit(row, depth), err
		}
	}
	return store.Row{Key: key, Dead: true}, nil
}

func inherit(row store.Row, depth int) store.Row {
	if depth > 0 {
		row.Seq = 0
	}
	return row
}

// readMany returns each key's row, perhaps a dead one, from the first layer that has written it.
func (l *Ledger) readMany(ctx context.Context, layers []store.Point, keys []store.Key) (map[store.Key]store.Row, error) {
	found := make(map[store.Key]store.Row, len(keys))
	for depth, layer := range layers {
		if layer.Seq == 0 {
			continue
		}
		var rest []store.Key
		for some := range slices.Chunk(keys, keysPerQuery) {
			rows, err := l.store.GetMany(ctx, layer.Line, layer.Seq, some)
			if err != nil {
				return nil, err
			}
			for _, key := range some {
				if row, ok := rows[key]; ok {
					found[key] = inherit(row, depth)
				} else {
					rest = append(rest, key)
				}
			}
		}
		keys = rest
	}
	return found, nil
}

// GetMany returns the live rows at keys. It goes past the cache.
func (s Snapshot) GetMany(ctx context.Context, keys []store.Key) (map[store.Key]store.Row, error) {
	rows, err := s.line.readMany(ctx, s.line.layers(s.at), keys)
	maps.DeleteFunc(rows, func(_ store.Key, row store.Row) bool { return row.Dead })
	return rows, err
}

// List returns a page of entries in bytewise order of name.
func (s Snapshot) List(ctx context.Context, q store.Query) ([]store.Row, error) {
	layers := s.line.layers(s.at)
	var page []store.Row
	for depth, layer := range layers {
		if layer.Seq == 0 {
			continue
		}
		rows, err := s.line.listLayer(ctx, layers[:depth], layer, q)
		if err != nil {
			return nil, err
		}
		page = append(page, rows...)
	}
	slices.SortFunc(page, func(a, b store.Row) int { return cmp.Compare(a.Name, b.Name) })
	return page[:min(len(page), q.Limit)], nil
}

// listLayer returns at least a page of the layer's rows that no layer above has written over, or all of them.
func (l *Ledger) listLayer(ctx context.Context, above []store.Point, layer store.Point, q store.Query) (page []store.Row, err error) {
	for want := q.Limit; ; q.Limit = max(q.Limit, min(4*q.Limit, keysPerQuery)) {
		rows, err := l.store.List(ctx, layer.Line, layer.Seq, q)
		if err != nil || len(above) == 0 {
			return rows, err
		}
		keys := make([]store.Key, len(rows))
		for i, row := range rows {
			keys[i] = row.Key
		}
		hidden, err := l.readMany(ctx, above, keys)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			if _, ok := hidden[row.Key]; !ok {
				page = append(page, inherit(row, len(above)))
			}
		}
		if len(rows) < q.Limit || len(page) >= want {
			return page, nil
		}
		q.After = rows[len(rows)-1].Name
	}
}
