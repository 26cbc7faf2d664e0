package ledger

import (
	"cmp"
	"context"
	"slices"

	"github.com/tarncatalog/tarn/internal/store"
)

// ancestry is a set of commits that is closed under first parents within each line,
// and so is given by the highest one on each.
type ancestry map[store.LineID]store.Point

// ancestors follows both parents from a commit. It does not go into floor, or into the
// commits that are reached from floor by first parents, so it costs what came since.
func (l *Ledger) ancestors(ctx context.Context, from, floor store.Point) (ancestry, error) {
	found := ancestry{}
	// below is the floor's own first-parent path, walked only as far as it is needed.
	below, lowest := ancestry{floor.Line: floor}, floor
	for todo := []store.Point{from}; len(todo) > 0; {
		p := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		for p.Line != 0 && p.Line < lowest.Line {
			var err error
			if lowest, err = l.parentOf(ctx, lowest.Line); err != nil {
				return nil, err
			}
			below[lowest.Line] = lowest
		}
		seen := max(found[p.Line].Seq, below[p.Line].Seq)
		if p.Seq <= seen {
			continue
		}
		found[p.Line] = p
		merged, err := l.store.Merged(ctx, p.Line, seen, p.Seq)
		if err != nil {
			return nil, err
		}
		if todo = append(todo, merged...); seen == 0 {
			parent, err := l.parentOf(ctx, p.Line)
			if err != nil {
				return nil, err
			}
			todo = append(todo, parent)
		}
	}
	return found, nil
}

// MergeBases returns the nearest commits from which both a and b descend, by either parent.
// There is one, which may be the empty commit, unless each side has merged an older
// state of the other.
func (l *Ledger) MergeBases(ctx context.Context, a, b store.Point) ([]store.Point, error) {
	fork, _, err := l.fork(ctx, a, b)
	if err != nil {
		return nil, err
	}
	ofA, err := l.ancestors(ctx, a, fork)
	if err != nil {
		return nil, err
	}
	ofB, err := l.ancestors(ctx, b, fork)
	if err != nil {
		return nil, err
	}
	common := []store.Point{fork}
	for id, p := range ofA {
		if q, shared := ofB[id]; shared {
			common = append(common, slices.MinFunc([]store.Point{p, q}, func(p, q store.Point) int { return cmp.Compare(p.Seq, q.Seq) }))
		}
	}
	slices.SortFunc(common, func(p, q store.Point) int { return cmp.Or(cmp.Compare(q.Line, p.Line), cmp.Compare(q.Seq, p.Seq)) })
	return l.nearest(ctx, common)
}

// nearest leaves out each commit from which another descends.
func (l *Ledger) nearest(ctx context.Context, commits []store.Point) ([]store.Point, error) {
	if len(commits) == 1 {
		return commits, nil
	}
	// Everything below their common fork is below them all, and need not be walked.
	floor := commits[0]
	for _, p := range commits[1:] {
		var err error
		if floor, _, err = l.fork(ctx, floor, p); err != nil {
			return nil, err
		}
	}
	passed := map[store.Point]bool{floor: true}
	for _, p := range commits {
		if passed[p] {
			continue // What it descends from, its descendant does too.
		}
		of, err := l.ancestors(ctx, p, floor)
		if err != nil {
			return nil, err
		}
		for _, q := range commits {
			if q != p && q.Seq <= of[q.Line].Seq {
				passed[q] = true
			}
		}
	}
	return slices.DeleteFunc(commits, func(p store.Point) bool { return passed[p] }), nil
}
