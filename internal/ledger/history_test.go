package ledger

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tarncatalog/tarn/internal/store"
)

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s = %+v, want %+v", what, got, want)
	}
}

// setOf counts, so that it also tells a repeat.
func setOf[T comparable](items []T) map[T]int {
	set := map[T]int{}
	for _, item := range items {
		set[item]++
	}
	return set
}

func TestRandomHistoriesAgreeWithBruteForce(t *testing.T) {
	flattened, crissCrossed := 0, 0
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			g := newGraph(t, seed)
			g.grow(100)
			for _, id := range g.lines {
				n := pick(g, g.nodes)
				snapshot, err := n.Snapshot(t.Context(), id)
				must(t, err)
				g.checkReads(snapshot, g.tips[id])
				if bases := snapshot.at.bases; len(bases) > maxBases {
					t.Fatalf("line %d has %d bases", id, len(bases))
				} else if len(bases) > 0 && bases[0] != snapshot.at.parent {
					flattened++
				}
			}
			for _, v := range append(g.commits[:1:1], g.commits[len(g.commits)/2:]...) {
				snapshot, err := pick(g, g.nodes).At(t.Context(), v.point)
				must(t, err)
				g.checkReads(snapshot, v)
				g.checkPath(v)
				for _, w := range []*vertex{pick(g, g.commits), pick(g, g.commits[len(g.commits)-20:]), pick(g, v.path())} {
					if g.checkPair(v, w) > 1 {
						crissCrossed++
					}
				}
			}
		})
	}
	if flattened < 10 || crissCrossed < 10 {
		t.Errorf("only %d lines were flattened, and %d pairs had several merge bases", flattened, crissCrossed)
	}
}

// visible checks the rule for a row's Seq, and returns the row without it.
func (g *graph) visible(s Snapshot, v *vertex, row store.Row) store.Row {
	g.t.Helper()
	writer := v
	for !slices.Contains(writer.wrote, row.Key) && writer.parent != nil {
		writer = writer.parent
	}
	var want store.Seq
	if writer.point.Line == s.line.id {
		want = writer.point.Seq
	}
	same(g.t, "the Seq of "+row.Name, row.Seq, want)
	row.Seq = 0
	return row
}

func (g *graph) checkGets(s Snapshot, v *vertex) {
	got := map[store.Key]store.Row{}
	for _, key := range g.keys {
		entry, err := s.Get(g.t.Context(), key)
		if must(g.t, err); entry != nil {
			got[key] = g.visible(s, v, entry.Row)
		}
	}
	same(g.t, "Get", got, v.rows)
}

func (g *graph) checkReads(s Snapshot, v *vertex) {
	t := g.t
	same(t, "Point", s.Point(), v.point)
	g.checkGets(s, v)
	many, err := s.GetMany(t.Context(), g.keys)
	must(t, err)
	for key, row := range many {
		many[key] = g.visible(s, v, row)
	}
	same(t, "GetMany", many, v.rows)

	q := store.Query{Parent: pick(g, g.keys).Parent, Kind: pick(g, []store.Kind{"", "table"}), Limit: pick(g, []int{1, 3, 100})}
	want := slices.SortedFunc(maps.Values(v.rows), func(a, b store.Row) int { return strings.Compare(a.Name, b.Name) })
	want = slices.DeleteFunc(want, func(r store.Row) bool { return r.Parent != q.Parent || q.Kind != "" && r.Kind != q.Kind })
	for {
		page, err := s.List(t.Context(), q)
		must(t, err)
		same(t, fmt.Sprint("the length of page ", q), len(page), min(q.Limit, len(want)))
		if len(page) == 0 {
			return
		}
		for i, row := range page {
			same(t, fmt.Sprint("a row of page ", q), g.visible(s, v, row), want[i])
		}
		q.After, want = page[len(page)-1].Name, want[len(page):]
	}
}

func (g *graph) checkPath(v *vertex) {
	t, n, path := g.t, pick(g, g.nodes).Ledger, v.path()
	steps := g.random.IntN(len(path) + 2)
	log, err := n.Log(t.Context(), v.point, steps)
	must(t, err)
	same(t, "the length of Log", len(log), min(steps, len(path)-1))
	for i, commit := range log {
		var merged store.Point
		if path[i].merged != nil {
			merged = path[i].merged.point
		}
		same(t, "Log", []store.Point{commit.Point, commit.Parent, commit.Merged}, []store.Point{path[i].point, path[i+1].point, merged})
		same(t, "an id in Log", commit.ID, commit.Point.ID)
	}

	back, ok, err := n.Back(t.Context(), v.point, int64(steps))
	must(t, err)
	if same(t, "Back found one", ok, steps < len(path)); ok {
		same(t, "Back", back, path[steps].point)
	}

	when := epoch.Add(time.Duration(g.random.IntN(len(g.commits)+20)-10) * time.Minute)
	then, err := n.AsOf(t.Context(), v.point, when)
	must(t, err)
	same(t, "AsOf", then, path[slices.IndexFunc(path, func(v *vertex) bool { return !v.time.After(when) })].point)
}

// checkPair returns the number of merge bases.
func (g *graph) checkPair(v, w *vertex) int {
	t, n := g.t, pick(g, g.nodes).Ledger
	if g.random.IntN(2) == 0 {
		v, w = w, v
	}
	precedes, err := n.Precedes(t.Context(), v.point, w.point)
	must(t, err)
	same(t, "Precedes", precedes, slices.Contains(w.path(), v))

	want := map[store.Key]int{}
	for commit, paths := range setOf(append(v.path(), w.path()...)) {
		for _, key := range commit.wrote {
			if paths == 1 {
				want[key] = 1
			}
		}
	}
	written, err := n.Written(t.Context(), v.point, w.point)
	must(t, err)
	same(t, "Written", setOf(written), want)

	bases, err := n.MergeBases(t.Context(), v.point, w.point)
	must(t, err)
	same(t, fmt.Sprint("MergeBases of ", v.point, w.point), setOf(bases), setOf(v.nearestCommon(w)))
	return len(bases)
}
