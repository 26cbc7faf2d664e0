package ledger

import (
	"context"
	"maps"
	"slices"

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
	// KeepTerm, if set, is asked about each term whose key has no row left. One that it picks stays.
	KeepTerm func(ctx context.Context, term string) (bool, error)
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

// pruneLine takes a second pass for the tombstones that the first has put off. Each begins with Keep, which is durable.
func (p *pruner) pruneLine(ctx context.Context, line store.Line, wanted store.Kept) error {
	for range 2 {
		kept, err := p.store.Keep(ctx, line.ID, wanted, []store.Point{p.Under, line.Tip()})
		if len(kept) == 0 {
			return err
		}
		s := sieve{pruner: p, line: line, kept: kept}
		if err := s.run(ctx); err != nil || !s.putOff {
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

func (p *pruner) pruneIndex(ctx context.Context, index store.Index) error {
	for from := new(store.IndexRow); from != nil; {
		rows, next, err := p.store.Unheld(ctx, index, p.Owner, *from, rowsPerPrune)
		if err == nil {
			rows, err = p.unwanted(ctx, index, rows)
		}
		if err == nil && len(rows) > 0 {
			err = p.count(p.store.DeleteUnheld(ctx, index, p.Owner, rows))
		}
		if from = next; err != nil {
			return err
		}
	}
	return nil
}

// unwanted returns those of an index's rows that neither Spare nor KeepTerm keeps.
func (p *pruner) unwanted(ctx context.Context, index store.Index, rows []store.IndexRow) (unwanted []store.IndexRow, err error) {
	for _, row := range rows {
		keep := p.Spare[row.Key]
		if !keep && index == store.Terms && p.KeepTerm != nil {
			if keep, err = p.KeepTerm(ctx, row.Value); err != nil {
				return nil, err
			}
		}
		if !keep {
			unwanted = append(unwanted, row)
		}
	}
	return unwanted, nil
}
