package ledger

import (
	"context"
	"errors"
	"slices"

	"github.com/maypok86/otter/v2"

	"github.com/tarncatalog/tarn/internal/cache"
	"github.com/tarncatalog/tarn/internal/store"
)

// The cache holds, for some keys, the newest row at or past the line's cursor,
// tombstones, absences and inherited rows included. Such a row is therefore right for every
// snapshot from its own commit up to the cursor.
type cacheKey struct {
	line       store.LineID
	generation uint64
	store.Key
}

func newCache(bytes uint64) cache.Cache[cacheKey, *Entry] {
	return otter.Must(&otter.Options[cacheKey, *Entry]{
		MaximumWeight: bytes,
		Weigher: func(k cacheKey, e *Entry) uint32 {
			const overhead = 400
			return uint32(overhead + len(k.Parent) + len(k.Name) + 2*len(e.Body)) // The body is also kept decoded.
		},
	})
}

// fill is a read on its way from the store to the cache. A commit to its key
// spoils it; otherwise the old row could replace the new.
type fill struct{ spoiled bool }

// manyRows is the size from which a commit only takes its keys out of the cache, so that a bulk change does not fill it.
const manyRows = 100

// remember caches the rows of the commit after the cursor. The caller holds mu.
func (ln *line) remember(generation uint64, rows []store.Row) {
	for _, row := range rows {
		for _, f := range ln.fills[row.Key] {
			f.spoiled = true
		}
		if key := (cacheKey{ln.id, generation, row.Key}); len(rows) < manyRows {
			ln.cache.Set(key, &Entry{Row: row})
		} else {
			ln.cache.Invalidate(key)
		}
	}
}

// get returns the row for key, perhaps a dead one, as of an earlier cursor.
func (ln *line) get(ctx context.Context, at *cursor, key store.Key) (*Entry, error) {
	newest, ok := ln.cache.GetIfPresent(cacheKey{ln.id, at.generation, key})
	if ln.opts.Metrics.EntryCache.Count(ok); !ok {
		var err error
		if newest, err = ln.fetch(ctx, at.generation, key); err != nil {
			return nil, err
		}
	}
	if newest != nil && max(newest.Seq, newest.absentFrom) <= at.Seq {
		return newest, nil
	}
	row, err := ln.read(ctx, at, key)
	return &Entry{Row: row}, err
}

// fetch reads key at the cursor and caches it. It returns nil if generation has ended, or the cursor is pruned.
func (ln *line) fetch(ctx context.Context, generation uint64, key store.Key) (*Entry, error) {
	ln.mu.Lock()
	now, mine := ln.cursor.Load(), &fill{}
	if now.generation != generation {
		ln.mu.Unlock()
		return nil, nil
	}
	ln.fills[key] = append(ln.fills[key], mine)
	ln.mu.Unlock()

	row, err := ln.read(ctx, now, key)

	ln.mu.Lock()
	defer ln.mu.Unlock()
	if ln.fills[key] = slices.DeleteFunc(ln.fills[key], func(f *fill) bool { return f == mine }); len(ln.fills[key]) == 0 {
		delete(ln.fills, key)
	}
	if errors.Is(err, store.ErrPruned) { // The line is dead, but the caller's commit may be kept.
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	entry := &Entry{Row: row}
	if row.Dead && row.Seq == 0 {
		entry.absentFrom = now.Seq
	}
	if !mine.spoiled {
		ln.cache.Set(cacheKey{ln.id, generation, key}, entry)
	}
	return entry, nil
}
