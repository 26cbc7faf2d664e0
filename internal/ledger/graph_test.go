package ledger

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/tarncatalog/tarn/internal/store"
)

// vertex is a commit as brute force sees it.
type vertex struct {
	point     store.Point
	parent    *vertex // nil for the empty commit
	merged    *vertex
	time      time.Time
	wrote     []store.Key
	rows      map[store.Key]store.Row // all that are live, without their Seq
	ancestors map[*vertex]bool        // by either parent, and itself
}

// path returns v and what leads to it by first parents, newest first.
func (v *vertex) path() (path []*vertex) {
	for ; v != nil; v = v.parent {
		path = append(path, v)
	}
	return path
}

// graph is a random history, made through two nodes.
type graph struct {
	t       *testing.T
	random  *rand.Rand
	nodes   []*node
	keys    []store.Key
	commits []*vertex
	lines   []store.LineID
	tips    map[store.LineID]*vertex
}

func pick[T any](g *graph, from []T) T { return from[g.random.IntN(len(from))] }

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func newGraph(t *testing.T, seed uint64) *graph {
	a, b := twoNodes(t)
	empty := &vertex{rows: map[store.Key]store.Row{}}
	empty.ancestors = map[*vertex]bool{empty: true}
	g := &graph{t, rand.New(rand.NewPCG(seed, 0)), []*node{a, b}, nil, []*vertex{empty}, nil, map[store.LineID]*vertex{}}
	for i := range 24 {
		g.keys = append(g.keys, store.Key{Parent: strconv.Itoa(i % 2), Name: strconv.Itoa(i)})
	}
	for _, n := range g.nodes {
		n.onAppend = func(writes []*store.Write, run func() ([]store.Outcome, error)) ([]store.Outcome, error) {
			if minute, err := strconv.Atoi(writes[0].Header.Message); err == nil {
				writes[0].Header.Time = epoch.Add(time.Duration(minute) * time.Minute)
			}
			return run()
		}
	}
	return g
}

func (g *graph) fork(from *vertex) store.LineID {
	id, err := pick(g, g.nodes).CreateLine(g.t.Context(), store.Root, from.point, false)
	must(g.t, err)
	g.lines, g.tips[id] = append(g.lines, id), from
	return id
}

// commit changes a few keys. Its clock may be behind that of the commit before it.
func (g *graph) commit(line store.LineID, merged *vertex) {
	tip, minute := g.tips[line], len(g.commits)+g.random.IntN(9)
	v := &vertex{parent: tip, merged: merged, time: epoch.Add(time.Duration(minute) * time.Minute), rows: maps.Clone(tip.rows), ancestors: maps.Clone(tip.ancestors)}
	v.ancestors[v] = true
	result, err := pick(g, g.nodes).Update(g.t.Context(), Request{Line: line, Message: strconv.Itoa(minute)}, func(tx *Tx) error {
		same(g.t, "the snapshot's commit", tx.Snapshot().Point(), tip.point)
		if merged != nil {
			tx.Header().Merged = merged.point
			maps.Copy(v.ancestors, merged.ancestors)
		}
		for range 1 + g.random.IntN(4) {
			key := pick(g, g.keys)
			if v.wrote = append(v.wrote, key); g.random.IntN(3) == 0 {
				tx.Delete(key)
				delete(v.rows, key)
				continue
			}
			v.rows[key] = store.Row{Key: key, Kind: pick(g, []store.Kind{"table", "view"}), ID: key.Name, Body: fmt.Append(nil, g.random.Int())}
			tx.PutRow(v.rows[key], nil)
		}
		v.point = store.Point{Line: line, ID: tx.LastID()}
		return nil
	})
	must(g.t, err)
	same(g.t, "the commit that it follows", result.Follows, tip.point.ID)
	v.point.Seq = result.Seq
	g.commits, g.tips[line] = append(g.commits, v), v
}

// grow keeps forking its newest spine, so that chains pass maxBases, and does all else at random.
func (g *graph) grow(steps int) {
	spine := g.fork(g.commits[0])
	for range steps {
		recent := g.lines[max(0, len(g.lines)-4):]
		switch roll := g.random.IntN(20); {
		case roll < 4:
			g.commit(spine, nil)
			g.fork(g.tips[spine])
			g.commit(spine, nil)
			spine = g.fork(g.tips[spine])
		case roll < 6:
			g.fork(pick(g, g.commits))
		case roll < 7:
			path := g.tips[spine].path()
			g.fork(pick(g, path[:min(len(path), 4)]))
		case roll < 10:
			g.commit(pick(g, g.lines), nil)
		case roll < 13:
			g.commit(pick(g, g.lines), pick(g, g.commits))
		case roll < 15: // Each merges an older state of the other.
			a, b := pick(g, recent), pick(g, recent)
			before := g.tips[a]
			g.commit(a, g.tips[b])
			g.commit(b, before)
		default:
			g.commit(pick(g, recent), g.tips[pick(g, g.lines)])
		}
		line := pick(g, g.lines)
		snapshot, err := pick(g, g.nodes).Snapshot(g.t.Context(), line)
		must(g.t, err)
		g.checkGets(snapshot, g.tips[line]) // This also fills the caches, for later steps to spoil.
	}
}

func (v *vertex) nearestCommon(w *vertex) (nearest []store.Point) {
	var common []*vertex
	for a := range v.ancestors {
		if w.ancestors[a] {
			common = append(common, a)
		}
	}
	for _, a := range common {
		if !slices.ContainsFunc(common, func(b *vertex) bool { return b != a && b.ancestors[a] }) {
			nearest = append(nearest, a.point)
		}
	}
	return nearest
}
