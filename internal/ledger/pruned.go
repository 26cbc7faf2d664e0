package ledger

import (
	"context"
	"errors"

	"github.com/tarncatalog/tarn/internal/store"
)

// CheckKept fails, as a read from the store would, if a commit has been pruned.
// What the cache holds stays true, so a read of such a commit may otherwise succeed.
func (l *Ledger) CheckKept(ctx context.Context, p store.Point) error {
	return l.store.CheckKept(ctx, p.Line, p.Seq)
}

// explained is a store whose reads of pruned commits fail in the words of Options.Pruned.
type explained struct {
	store.Store
	explain func(context.Context, *store.PrunedError) error
}

// explanation is both errors, and reads as the first.
type explanation struct {
	error
	pruned *store.PrunedError
}

func (e explanation) Unwrap() []error { return []error{e.error, e.pruned} }

func (s explained) reword(ctx context.Context, err error) error {
	if pruned, ok := errors.AsType[*store.PrunedError](err); ok {
		return explanation{s.explain(ctx, pruned), pruned}
	}
	return err
}

func (s explained) CheckKept(ctx context.Context, line store.LineID, at store.Seq) error {
	return s.reword(ctx, s.Store.CheckKept(ctx, line, at))
}

func (s explained) Get(ctx context.Context, line store.LineID, at store.Seq, key store.Key) (store.Row, error) {
	row, err := s.Store.Get(ctx, line, at, key)
	return row, s.reword(ctx, err)
}

func (s explained) GetMany(ctx context.Context, line store.LineID, at store.Seq, keys []store.Key) (map[store.Key]store.Row, error) {
	rows, err := s.Store.GetMany(ctx, line, at, keys)
	return rows, s.reword(ctx, err)
}

func (s explained) List(ctx context.Context, line store.LineID, at store.Seq, q store.Query) ([]store.Row, error) {
	rows, err := s.Store.List(ctx, line, at, q)
	return rows, s.reword(ctx, err)
}

func (s explained) Select(ctx context.Context, line store.LineID, at store.Seq, r store.Range, f store.Filter) ([]store.Row, error) {
	rows, err := s.Store.Select(ctx, line, at, r, f)
	return rows, s.reword(ctx, err)
}

func (s explained) Written(ctx context.Context, line store.LineID, after, upTo store.Seq) ([]store.Key, error) {
	keys, err := s.Store.Written(ctx, line, after, upTo)
	return keys, s.reword(ctx, err)
}

// explain is for Log, which the poller calls too: an explanation may need a poll.
func (l *Ledger) explain(ctx context.Context, err error) error {
	if s, ok := l.store.(explained); ok {
		return s.reword(ctx, err)
	}
	return err
}

// overtaken returns the check on which an attempt has lost, if err says that
// one of the snapshots that it began with has been pruned since.
func (tx *Tx) overtaken(ctx context.Context, err error) (_ store.Check, lost bool) {
	if !errors.Is(err, store.ErrPruned) {
		return store.Check{}, false
	}
	own := tx.snapshot
	if line, err := own.line.Line(ctx, own.line.id); err == nil && line.Sealed {
		return store.Check{Kind: store.LineOpen}, true
	}
	for _, r := range append(tx.others, tx.reader) {
		if errors.Is(r.line.store.CheckKept(ctx, r.line.id, r.at.Seq), store.ErrPruned) {
			return store.Check{Kind: store.SameHistory}, true
		}
	}
	return store.Check{}, false
}
