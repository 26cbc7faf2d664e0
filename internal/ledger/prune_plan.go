package ledger

import (
	"context"
	"maps"
	"math/big"
	"slices"

	"github.com/tarncatalog/tarn/internal/store"
)

// place is a commit, whatever its id. Number 0 is the start of a line, whose one parent is the line's.
type place struct {
	line store.LineID
	seq  store.Seq
}

func placeOf(p store.Point) place { return place{p.Line, p.Seq} }

// plan returns what each line must keep, and leaves out those that must keep everything.
func (p *pruner) plan(ctx context.Context) (map[store.LineID]store.Kept, error) {
	needed, err := p.mergeBases(ctx)
	if err != nil {
		return nil, err
	}
	for _, point := range p.Points {
		needed = append(needed, placeOf(point))
	}
	seqs := map[store.LineID]store.Kept{}
	for _, at := range needed {
		seqs[at.line] = append(seqs[at.line], at.seq)
	}
	plan := map[store.LineID]store.Kept{}
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(p.lines))) { // A line starts from lower numbers.
		line := p.lines[id]
		floor, open := p.Floors[id]
		if open || len(seqs[id]) > 0 { // A read goes to its base, and a diff by way of its parent.
			seqs[line.Base.Line] = append(seqs[line.Base.Line], line.Base.Seq)
			seqs[line.Parent.Line] = append(seqs[line.Parent.Line], line.Parent.Seq)
		}
		if !open {
			floor = line.Head.Seq + 1
		}
		if floor > 1 {
			kept := append(slices.DeleteFunc(seqs[id], func(seq store.Seq) bool { return seq == 0 || seq >= floor }), floor)
			slices.Sort(kept)
			plan[id] = slices.Compact(kept)
		}
	}
	return plan, nil
}

// junction is a commit at which histories may meet, part or be retained.
type junction struct {
	parents  []place
	children int // that have yet to report
	retained bool
	// heirs has a bit for each retained commit that descends from it, of those that have a parent which is not retained.
	heirs *big.Int
	// covered says that one of its children has all of its heirs.
	covered bool
}

// mergeBases returns the commits that are not retained, and may be the merge base of two that are.
//
// A later commit descends only from retained ones. So a merge base of two later commits, if it is not retained, is
// one of two retained commits too. And a commit is no merge base if a child of it has all the same retained descendants.
func (p *pruner) mergeBases(ctx context.Context) (bases []place, _ error) {
	graph, err := p.junctions(ctx)
	if err != nil {
		return nil, err
	}
	var ready []place
	for at, j := range graph {
		if j.children == 0 {
			ready = append(ready, at)
		}
	}
	for bits := 0; len(ready) > 0; {
		at := ready[len(ready)-1]
		ready = ready[:len(ready)-1]
		j := graph[at]
		if j.retained && slices.ContainsFunc(j.parents, func(parent place) bool { return !graph[parent].retained }) {
			j.heirs, bits = new(big.Int).SetBit(j.heirs, bits, 1), bits+1
		} else if !j.retained && !j.covered && j.heirs.Sign() != 0 {
			bases = append(bases, at)
		}
		for _, above := range j.parents {
			parent := graph[above]
			parent.inherit(j.heirs)
			if parent.children--; parent.children == 0 {
				ready = append(ready, above)
			}
		}
		j.heirs = nil
	}
	return bases, nil
}

// inherit adds the heirs of one child. Sets are shared, and so never changed.
func (j *junction) inherit(heirs *big.Int) {
	switch all := new(big.Int).Or(j.heirs, heirs); {
	case all.Cmp(heirs) == 0:
		j.heirs, j.covered = heirs, true
	case all.Cmp(j.heirs) != 0:
		j.heirs, j.covered = all, false
	}
}

// junctions returns the history with only the commits that matter to its shape.
func (p *pruner) junctions(ctx context.Context) (map[place]*junction, error) {
	graph, seqs, none := map[place]*junction{}, map[store.LineID][]store.Seq{}, new(big.Int)
	get := func(at place) *junction {
		if graph[at] == nil {
			floor, open := p.Floors[at.line]
			graph[at], seqs[at.line] = &junction{retained: open && at.seq >= floor, heirs: none}, append(seqs[at.line], at.seq)
		}
		return graph[at]
	}
	link := func(child, parent place) {
		if _, known := p.lines[parent.line]; known {
			j := get(child)
			j.parents = append(j.parents, parent)
			get(parent).children++
		}
	}
	for id, line := range p.lines {
		link(place{id, 0}, placeOf(line.Parent))
		if floor, open := p.Floors[id]; open {
			get(place{id, floor})
		}
	}
	for _, point := range p.Points {
		get(placeOf(point)).retained = true
	}
	for some := range slices.Chunk(slices.Sorted(maps.Keys(p.lines)), keysPerQuery) {
		for after := (store.Merge{}); ; {
			merges, err := p.store.Merges(ctx, some, after, keysPerQuery)
			if err != nil {
				return nil, err
			}
			for _, after = range merges {
				link(place{after.Line, after.Seq}, placeOf(after.From))
			}
			if len(merges) < keysPerQuery {
				break
			}
		}
	}
	for id, list := range seqs {
		slices.Sort(list)
		for i := 1; i < len(list); i++ {
			link(place{id, list[i]}, place{id, list[i-1]})
		}
	}
	return graph, nil
}
