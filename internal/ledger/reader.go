package ledger

import (
	"context"
	"maps"
	"slices"

	"github.com/tarncatalog/tarn/internal/store"
)

// Reader reads a snapshot's keys one at a time, after it may have fetched many together. It is for one goroutine.
type Reader struct {
	Snapshot
	fetched map[store.Key]*Entry
	onRead  func(store.Key) // nil unless a Tx depends on them
	read    map[store.Key]bool
}

// Reader returns a reader that has fetched nothing.
func (s Snapshot) Reader() *Reader { return &Reader{Snapshot: s} }

// Prefetch readies keys for Get.
func (r *Reader) Prefetch(ctx context.Context, keys []store.Key) error {
	const fewKeys = 16 // These are more likely to be cached than to be worth a query.
	if len(keys) > fewKeys {
		keys = slices.DeleteFunc(slices.Clone(keys), func(key store.Key) bool { return r.fetched[key] != nil })
	}
	if len(keys) <= fewKeys {
		return nil
	}
	rows, err := r.GetMany(ctx, keys)
	if err != nil {
		return err
	}
	if r.fetched == nil {
		r.fetched = make(map[store.Key]*Entry, len(keys))
	}
	for _, key := range keys {
		row, live := rows[key]
		row.Dead = !live
		r.fetched[key] = &Entry{Row: row}
	}
	return nil
}

// Get returns the entry at key, or nil.
func (r *Reader) Get(ctx context.Context, key store.Key) (*Entry, error) {
	if r.onRead != nil {
		r.onRead(key)
	}
	if entry := r.fetched[key]; entry != nil {
		return entry.orNil(), nil
	}
	return r.Snapshot.Get(ctx, key)
}

// Adopt saves fetching again what r has, if nothing has been committed since.
func (tx *Tx) Adopt(r *Reader) {
	if r.line == tx.snapshot.line && r.at.Head == tx.snapshot.at.Head {
		tx.reader = r
	}
}

// Other returns a reader of any line. The write lands only if nobody has written a key that its Get has read.
func (tx *Tx) Other(ctx context.Context, id store.LineID) (*Reader, error) {
	if id == tx.snapshot.line.id {
		return &Reader{Snapshot: tx.snapshot, onRead: func(key store.Key) { tx.Watch(key) }}, nil
	}
	for _, r := range tx.others {
		if r.line.id == id {
			return r, nil
		}
	}
	// A retry must see the commit that it lost to, although that may not have been acknowledged.
	snapshot, err := tx.snapshot.line.Current(ctx, id)
	if err != nil {
		return nil, err
	}
	r := &Reader{Snapshot: snapshot, read: map[store.Key]bool{}}
	r.onRead = func(key store.Key) { r.read[key] = true }
	tx.others = append(tx.others, r)
	return r, nil
}

func (tx *Tx) fencesOnOthers() (fences []store.Fence) {
	for _, r := range tx.others {
		if len(r.read) > 0 {
			fences = append(fences, store.Fence{
				Line: r.line.id, Head: store.AnySeq, Horizon: store.AnySeq, Since: r.at.Head, Unchanged: slices.Collect(maps.Keys(r.read)),
			})
		}
	}
	return fences
}
