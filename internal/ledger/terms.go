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
	var put []store.Key
	for key, row := range tx.staged {
		if !row.Dead {
			put = append(put, key)
		}
	}
	if err := tx.reader.Prefetch(ctx, put); err != nil {
		return err
	}
	for _, d := range tx.commits {
		for i, c := range d.Changes {
			if c.Dead {
				continue
			}
			old, err := tx.reader.Get(ctx, c.Key)
			if err != nil {
				return err
			} else if old == nil {
				old = &Entry{Row: store.Row{Dead: true}}
			}
			d.Changes[i].Terms = termsOf(old.Row, c.Row)
		}
	}
	return nil
}

// ListTerms returns a page of the terms that one catalog's keys have ever had.
func (l *Ledger) ListTerms(ctx context.Context, q store.TermQuery) ([]store.IndexRow, error) {
	return l.store.ListTerms(ctx, q)
}

// TermHolders returns the keys of one catalog that have ever had one of the terms.
func (l *Ledger) TermHolders(ctx context.Context, owner store.LineID, terms []string) ([]store.Key, error) {
	return l.store.TermHolders(ctx, owner, terms)
}
