package ledger

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tarncatalog/tarn/internal/store"
)

// sieve judges a line's rows, in order of key and commit.
//
// Invariant: a tombstone that hides nothing goes only with the rows before it, or once a pass has found
// them gone. A crash may undo an earlier page's deletion, and a row that came back alone would be live.
type sieve struct {
	*pruner
	line store.Line
	kept store.Kept
	// alive is the last key of which a live row stays.
	alive store.Key
	// thinned is the last key of which an earlier page has doomed a row.
	thinned store.Key
	// putOff says that a tombstone has stayed for that reason alone.
	putOff bool
}

func (s *sieve) run(ctx context.Context) error {
	var last store.Stamp
	for more := true; more; {
		page, err := s.store.Stamps(ctx, s.line.ID, last, rowsPerPrune)
		if err != nil {
			return err
		}
		// A row is judged by the one after it, so a page's last waits for the next page.
		more = len(page) == rowsPerPrune
		if last.Seq > 0 {
			page = slices.Insert(page, 0, last)
		}
		if more {
			last = page[len(page)-1]
		} else {
			page = append(page, store.Stamp{})
		}
		doomed, err := s.sift(ctx, page)
		if err == nil && len(doomed) > 0 {
			if slices.ContainsFunc(doomed, func(row store.Stamp) bool { return row.Key == last.Key }) {
				s.thinned = last.Key
			}
			err = s.count(s.store.DeleteRows(ctx, s.line.ID, s.kept.Floor(), doomed))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// sift returns the rows that may go, of all in page but the last.
func (s *sieve) sift(ctx context.Context, page []store.Stamp) (doomed []store.Stamp, err error) {
	var bare []store.Stamp // tombstones that hide nothing on this line
	for i, row := range page[:len(page)-1] {
		if row.Seq > s.kept.Floor() || s.Spare[row.Key] {
			continue
		}
		// The first kept commit that could show the row does, unless the next row comes no later.
		at, _ := slices.BinarySearch(s.kept, row.Seq)
		first, next := s.kept[at], page[i+1]
		switch {
		case s.Forget != nil && s.Forget(row.Key), first > s.line.Head.Seq && s.line.Sealed, next.Key == row.Key && next.Seq <= first:
			doomed = append(doomed, row)
		case !row.Dead:
			s.alive = row.Key
		case s.alive == row.Key:
		case s.thinned == row.Key:
			s.putOff = true
		default:
			bare = append(bare, row)
		}
	}
	if len(bare) == 0 {
		return doomed, nil
	}
	bases, err := s.chain(ctx, s.line.Base)
	if err != nil {
		return nil, err
	}
	keys := make([]store.Key, len(bare))
	for i, row := range bare {
		keys[i] = row.Key
	}
	below, err := s.readMany(ctx, bases, keys)
	if errors.Is(err, store.ErrPruned) { // Nothing can use this line, and the next run will find it dead.
		return doomed, nil
	} else if err != nil {
		return nil, fmt.Errorf("read the base of line %d: %w", s.line.ID, err)
	}
	return append(doomed, slices.DeleteFunc(bare, func(row store.Stamp) bool {
		hidden, written := below[row.Key]
		return written && !hidden.Dead
	})...), nil
}
