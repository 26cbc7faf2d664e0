package fsck

import (
	"context"

	"github.com/tarncatalog/tarn/internal/catalog"
	"github.com/tarncatalog/tarn/internal/store"
)

// rebuilder mends derived rows in batches, however many there are. It keeps its first error.
// A nil one does nothing.
type rebuilder struct {
	store  store.Mender
	counts map[catalog.Home]int // of faults
	err    error

	line  store.LineID
	keys  []store.Key
	index store.Index
	rows  []store.IndexRow
}

// rebuildBatch keeps a line's writers from waiting long.
const rebuildBatch = 500

func (r *rebuilder) rederive(ctx context.Context, line store.LineID, keys ...store.Key) {
	if r == nil {
		return
	}
	if line != r.line || len(r.keys) >= rebuildBatch {
		r.flush(ctx)
	}
	r.line, r.keys = line, append(r.keys, keys...)
}

func (r *rebuilder) addToIndex(ctx context.Context, index store.Index, row store.IndexRow) {
	if r == nil {
		return
	}
	if index != r.index || len(r.rows) >= rebuildBatch {
		r.flush(ctx)
	}
	r.index, r.rows = index, append(r.rows, row)
}

func (r *rebuilder) flush(ctx context.Context) {
	if r.err == nil && (r.line != 0 || len(r.keys) > 0) {
		r.err = r.store.Rederive(ctx, r.line, r.keys)
	}
	if r.err == nil && len(r.rows) > 0 {
		r.err = r.store.AddToIndex(ctx, r.index, r.rows)
	}
	r.line, r.keys, r.rows = 0, nil, nil
}
