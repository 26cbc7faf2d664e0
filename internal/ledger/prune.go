package ledger

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tarncatalog/tarn/internal/store"
)

// rowsPerPrune bounds the rows that one transaction deletes, and so how long a commit can wait for it.
const rowsPerPrune = 500

// Pruning says what Prune must leave of one owner's history.
//
// While it runs, no write may land that names a commit other than a retained one, a later
// one on a line that has a floor, or one on a line that is not among Retained.Lines.
type Pruning struct {
	// Owner's own line is pruned too, by the same Floors and Points.
	Owner store.LineID
	Retained
	// Under is the commit that says what is retained. If a failover loses it, nothing more is pruned.
	Under store.Point
	// Spare holds the keys that lose no row, claim or term.
	Spare map[store.Key]bool
	// Forget, if set, picks keys that nothing will read again. They lose every row up to their line's floor.
	Forget func(store.Key) bool
	// Progress, if set, is told the rows deleted so far. Its error ends the pruning.
	Progress func(rows int64) error
}

// pruner is one run of Prune.
type pruner struct {
	*Ledger
	Pruning
	lines map[store.LineID]store.Line // all that it may prune
	rows  int64
}

// Prune deletes the rows that cannot be read at any retained commit, nor at one that those need: where their lines start,
// and the merge bases of any two. Commits' headers stay. It returns how many rows went, and is safe to repeat.
func (l *Ledger) Prune(ctx context.Context, what Pruning) (rows int64, err error) {
	p := &pruner{Ledger: l, Pruning: what}
	if err := p.findLines(ctx); err != nil {
		return 0, err
	}
	plan, err := p.plan(ctx)
	if err != nil {
		return 0, err
	}
	for some := range slices.Chunk(slices.Sorted(maps.Keys(plan)), keysPerQuery) {
		occupied, err := l.store.Occupied(ctx, some)
		for _, id := range occupied {
			if err == nil {
				err = p.pruneLine(ctx, p.lines[id], plan[id])
			}
		}
		if err != nil {
			return p.rows, err
		}
	}
	for _, index := range store.Indexes {
		if err := p.pruneIndex(ctx, index); err != nil {
			return p.rows, err
		}
	}
	return p.rows, nil
}

// findLines finds the copies too, and the lines that have been made since, which are retained whole.
//
// A fork may be about to base a line on a copy. So the copies are sealed before the lines are listed,
// and a fork looks for the seal after it has made its line: one of the two sees the other.
func (p *pruner) findLines(ctx context.Context) error {
	copies, err := p.store.Copies(ctx, p.Owner)
	if err != nil {
		return err
	}
	ids := []store.LineID{p.Owner}
	for _, c := range copies {
		if ids = append(ids, c.ID); !c.Sealed {
			seal := store.Fence{Line: c.ID, Head: store.AnySeq, Horizon: store.AnySeq, Seal: true}
			if _, err := p.line(p.Owner).commit(ctx, &store.Write{Fences: []store.Fence{seal}}); err != nil {
				return err
			}
		}
	}
	lines, err := p.store.Lines(ctx, ids)
	if err != nil {
		return err
	}
	now, err := p.LinesOf(ctx, p.Owner)
	if err != nil {
		return err
	}
	p.Floors = maps.Clone(p.Floors)
	for id, line := range now {
		if _, sealedInTime := lines[id]; sealedInTime {
			continue
		}
		if _, known := p.Retained.Lines[id]; !known || line.Owner == 0 {
			p.Floors[id] = 0
		}
		lines[id] = line
	}
	for id, line := range lines {
		// Only a repair leaves commits on a line that is open and no branch's, and it may be about to use them.
		if _, retained := p.Floors[id]; !retained && !line.Sealed && line.Head.Seq > 0 {
			p.Floors[id] = line.Head.Seq
		}
	}
	p.lines = lines
	return nil
}

func (p *pruner) pruneLine(ctx context.Context, line store.Line, wanted store.Kept) error {
	kept, err := p.store.Keep(ctx, line.ID, wanted, []store.Point{p.Under, line.Tip()})
	if len(kept) == 0 {
		return err
	}
	s := sieve{pruner: p, line: line, kept: kept}
	var last store.Stamp
	for more := true; more; {
		page, err := p.store.Stamps(ctx, line.ID, last, rowsPerPrune)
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
			err = p.count(p.store.DeleteRows(ctx, line.ID, kept.Floor(), doomed))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *pruner) count(rows int64, err error) error {
	if err != nil {
		return err
	}
	if p.rows += rows; p.Progress != nil {
		return p.Progress(p.rows)
	}
	return nil
}

// sieve judges a line's rows, in order of key and commit.
type sieve struct {
	*pruner
	line store.Line
	kept store.Kept
	// alive is the last key of which a live row stays.
	alive store.Key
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
		case s.alive != row.Key:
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

func (p *pruner) pruneIndex(ctx context.Context, index store.Index) error {
	for from := new(store.IndexRow); from != nil; {
		rows, next, err := p.store.Unheld(ctx, index, p.Owner, *from, rowsPerPrune)
		if rows = slices.DeleteFunc(rows, func(r store.IndexRow) bool { return p.Spare[r.Key] }); err == nil && len(rows) > 0 {
			err = p.count(p.store.DeleteUnheld(ctx, index, p.Owner, rows))
		}
		if from = next; err != nil {
			return err
		}
	}
	return nil
}

// PruneJobs forgets finished jobs. See store.Jobs.
func (l *Ledger) PruneJobs(ctx context.Context, before time.Time, listed string, keep int) error {
	return l.store.PruneJobs(ctx, before, listed, keep)
}
