package ledger

import (
	"context"
	"slices"

	"github.com/tarncatalog/tarn/internal/store"
)

// keysPerSelect bounds the keys of each layer that one Select looks at.
const keysPerSelect = 1000

// Select looks at the start of a range, or with fromEnd at its end. It returns the
// entries there that pass the filter, in the order of looking, and the rest of the range.
func (s Snapshot) Select(ctx context.Context, r store.Range, fromEnd bool, f store.Filter) (found []store.Row, rest store.Range, err error) {
	ln, part := s.line, r
	layers := ln.layers(s.at)
	for _, layer := range layers {
		if layer.Seq > 0 {
			if part, err = ln.store.Narrow(ctx, layer.Line, part, keysPerSelect, fromEnd); err != nil {
				return nil, r, err
			}
		}
	}
	for depth, layer := range layers {
		if layer.Seq == 0 {
			continue
		}
		rows, err := ln.store.Select(ctx, layer.Line, layer.Seq, part, f)
		if err != nil {
			return nil, r, err
		}
		keys := make([]store.Key, len(rows))
		for i, row := range rows {
			keys[i] = row.Key
		}
		hidden, err := ln.readMany(ctx, layers[:depth], keys)
		if err != nil {
			return nil, r, err
		}
		for _, row := range rows {
			if _, above := hidden[row.Key]; !above {
				found = append(found, inherit(row, depth))
			}
		}
	}
	slices.SortFunc(found, func(a, b store.Row) int { return a.Compare(b.Key) })
	if fromEnd {
		slices.Reverse(found)
		return found, store.Range{Low: r.Low, High: part.Low}, nil
	}
	return found, store.Range{Low: part.High, High: r.High}, nil
}
