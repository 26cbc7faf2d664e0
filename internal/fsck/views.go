package fsck

import (
	"cmp"
	"slices"

	"github.com/tarncatalog/tarn/internal/catalog"
	"github.com/tarncatalog/tarn/internal/spill"
	"github.com/tarncatalog/tarn/internal/store"
)

// Ten thousand branches of one catalog share nearly all of their rows, so reading each branch
// would take ten thousand times too long. Instead the views are numbered depth first, along the
// tree that lines make with their bases. The views that inherit a row are then one span of numbers,
// the spans of a key's rows nest, and a view sees the innermost. So each row is looked at once.

// view is a state that is in use: the root line, a catalog's control line, or a ref.
type view struct {
	catalog *catalogState // nil for the root line
	ref     string        // empty for a control line
	at      place
}

func (v *view) site() catalog.Site {
	if v.catalog == nil {
		return catalog.Site{}
	}
	return catalog.Site{Home: v.catalog.Home, Ref: v.ref}
}

// span is the views numbered from start, and below end.
type span struct{ start, end int }

// stop is a commit of a line at which a view is, or from which a line with views reads.
type stop struct {
	seq   store.Seq
	view  *view
	child *line
	first int // the number of its first view
}

// arrange numbers the views. Their bases have been checked, so each is on an earlier line.
func (c *checker) arrange(views []*view) {
	for _, v := range views {
		if ln := c.lines[v.at.line]; ln != nil { // A tag of the empty commit has none.
			ln.stops = append(ln.stops, stop{seq: v.at.seq, view: v})
		}
	}
	for _, ln := range slices.Backward(c.ordered) {
		if base := c.lines[ln.Base.Line]; base != nil && len(ln.stops) > 0 {
			base.stops = append(base.stops, stop{seq: ln.Base.Seq, child: ln})
		}
	}
	for _, ln := range c.ordered {
		if ln.Base.Line == 0 {
			c.numberViews(ln)
		}
	}
}

func (c *checker) numberViews(ln *line) {
	slices.SortStableFunc(ln.stops, func(a, b stop) int { return cmp.Compare(a.seq, b.seq) })
	for i, s := range ln.stops {
		if ln.stops[i].first = len(c.views); s.view != nil {
			c.views = append(c.views, s.view)
		} else {
			c.numberViews(s.child)
		}
	}
	ln.end = len(c.views)
}

// firstView returns the start of the span that inherits a commit. If no view does, it returns the line's end.
func (ln *line) firstView(seq store.Seq) int {
	i, _ := slices.BinarySearchFunc(ln.stops, seq, func(s stop, seq store.Seq) int { return cmp.Compare(s.seq, seq) })
	if i == len(ln.stops) {
		return ln.end
	}
	return ln.stops[i].first
}

// keep notes a row that some view inherits.
func (c *checker) keep(r store.LineRow, start int) {
	state := "live"
	if r.Dead {
		state = ""
	}
	c.current.Add(r.Parent, r.Name, spill.Number(start), spill.Number(r.Line), spill.Number(r.Seq), state, string(r.Kind), r.ID, string(r.Body))
}

// eachCurrent visits each live row that was kept, with the spans of the views that see it, if there are any.
func (c *checker) eachCurrent(visit func(store.LineRow, []span) error) error {
	type open struct {
		row  store.LineRow
		end  int
		seen []span
	}
	var nest []open // of one key, outermost first
	at := 0
	// moveTo gives the views below to to the innermost rows that have them, and ends those that reach no further than beyond.
	moveTo := func(to, beyond int) error {
		for ; len(nest) > 0; nest = nest[:len(nest)-1] {
			top := &nest[len(nest)-1]
			if end := min(top.end, to); at < end {
				top.seen, at = append(top.seen, span{at, end}), end
			}
			if top.end > beyond {
				break
			}
			if !top.row.Dead && len(top.seen) > 0 {
				if err := visit(top.row, top.seen); err != nil {
					return err
				}
			}
		}
		at = to
		return nil
	}
	err := c.current.Each(c.ctx, func(f []string) error {
		row := store.LineRow{Line: spill.Parse[store.LineID](f[3]), Row: store.Row{
			Key: store.Key{Parent: f[0], Name: f[1]}, Seq: spill.Parse[store.Seq](f[4]), Dead: f[5] == "", Kind: store.Kind(f[6]), ID: f[7], Body: []byte(f[8]),
		}}
		if len(nest) > 0 && nest[0].row.Key != row.Key {
			if err := moveTo(len(c.views), len(c.views)); err != nil {
				return err
			}
		}
		end := c.lines[row.Line].end
		err := moveTo(spill.Parse[int](f[2]), end)
		nest = append(nest, open{row: row, end: end})
		return err
	})
	if err != nil {
		return err
	}
	return moveTo(len(c.views), len(c.views))
}
