package ledger

import (
	"context"

	"github.com/tarncatalog/tarn/internal/store"
)

// Invariant: a live row's terms are stored with it, or were with an earlier row at its key.
// So the terms that are read after a snapshot was taken lead to every entry in it.

// addTerms gives each change the terms that its key may lack.
func (tx *Tx) addTerms(ctx context.Context) error {
	termsOf := tx.snapshot.line.opts.Terms
	if termsOf == nil {
		return nil
	}
	before, err := tx.overwritten(ctx)
	for _, d := range tx.commits {
		for i, c := range d.Changes {
			if !c.Dead {
				old, known := before[c.Key]
				old.Dead = !known
				d.Changes[i].Terms = termsOf(old, c.Row)
			}
		}
	}
	return err
}

// overwritten returns the snapshot's live rows at the keys that this Tx has put.
func (tx *Tx) overwritten(ctx context.Context) (map[store.Key]store.Row, error) {
	const fewKeys = 16 // The closure has most likely read these, and so cached them.
	var keys []store.Key
	for key, row := range tx.staged {
		if !row.Dead {
			keys = append(keys, key)
		}
	}
	if len(keys) > fewKeys {
		return tx.snapshot.GetMany(ctx, keys)
	}
	rows := make(map[store.Key]store.Row, len(keys))
	for _, key := range keys {
		if entry, err := tx.snapshot.Get(ctx, key); err != nil {
			return nil, err
		} else if entry != nil {
			rows[key] = entry.Row
		}
	}
	return rows, nil
}

// ListTerms returns a page of the terms that one catalog's keys have ever had.
func (l *Ledger) ListTerms(ctx context.Context, q store.TermQuery) ([]store.IndexRow, error) {
	return l.store.ListTerms(ctx, q)
}

// TermHolders returns the keys of one catalog that have ever had one of the terms.
func (l *Ledger) TermHolders(ctx context.Context, owner store.LineID, terms []string) ([]store.Key, error) {
	return l.store.TermHolders(ctx, owner, terms)
}
