package fsck

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tarncatalog/tarn/internal/catalog"
	"github.com/tarncatalog/tarn/internal/store"
)

const fromBackup = "nothing else in the store says what it held: restore it from a backup"

// flawAt returns the oldest damage in the history of p, by first parents, or nil.
func (c *checker) flawAt(p store.Point) *flaw {
	ln := c.lines[p.Line]
	switch {
	case p == store.Point{}:
		return nil
	case ln == nil:
		return &flaw{problem: fmt.Sprintf("line %d is not in the store", p.Line), missing: p.Line, astray: true}
	case ln.inherited != nil:
		return ln.inherited
	case ln.flaw != nil && ln.flaw.seq <= p.Seq:
		return ln.flaw
	}
	id := c.idAt(p)
	if id == p.ID {
		return c.lostToPruning(p)
	}
	f := &flaw{problem: fmt.Sprintf("commit %s is not number %d of line %d", p.ID, p.Seq, p.Line), good: store.Point{Line: p.Line, Seq: p.Seq, ID: id}, astray: true}
	if id == "" {
		if f.good = ln.Parent; p.Seq > ln.Head.Seq {
			f.good = ln.Tip()
		}
	}
	return f
}

func (c *checker) idAt(p store.Point) string {
	if ln := c.lines[p.Line]; ln != nil && p.Seq > 0 && ln.newest.Seq == p.Seq {
		return ln.newest.ID
	}
	return c.ids[place{p.Line, p.Seq}]
}

// checkOrigin needs every earlier line to have been checked.
func (c *checker) checkOrigin(ln *line) {
	if ln.Parent.Line >= ln.ID {
		ln.inherited = &flaw{problem: fmt.Sprintf("line %d starts from line %d, which was not made before it", ln.ID, ln.Parent.Line), astray: true}
	} else {
		ln.inherited = c.flawAt(ln.Parent)
	}
	if ln.inherited == nil && ln.Base != ln.Parent && !c.soundBase(ln) {
		ln.inherited = &flaw{problem: fmt.Sprintf("line %d reads from line %d, which does not hold what it started from", ln.ID, ln.Base.Line), good: ln.Parent}
	}
}

// soundBase judges a base that is not the line's parent, and so must be a copy, or the bottom of one.
func (c *checker) soundBase(ln *line) bool {
	base := c.lines[ln.Base.Line]
	return base != nil && base.ID < ln.ID && c.flawAt(ln.Base) == nil && (ln.Owner == 0 || base.Owner == 0 && base.Base.Line != 0)
}

// layers returns what can still be read of the state at p: each line to ask, nearest first.
func (c *checker) layers(p store.Point) (layers []store.Point) {
	for p.Line != 0 {
		layers = append(layers, p)
		ln := c.lines[p.Line]
		if ln == nil {
			break
		}
		if p = ln.Parent; c.soundBase(ln) || p.Line >= ln.ID || c.lines[p.Line] == nil && c.lines[ln.Base.Line] != nil {
			p = ln.Base
		}
		if p.Line >= ln.ID {
			break
		}
	}
	return layers
}

// checkRefs makes a view of the root line, of each catalog's control line, and of each ref that is sound.
// Damage to a history that none of them leads to harms nothing, and is what a repair leaves behind.
func (c *checker) checkRefs() error {
	for _, ln := range c.ordered {
		c.checkOrigin(ln)
	}
	var views []*view
	if c.checkPlainLine(c.lines[store.Root]) {
		views = append(views, &view{at: place{store.Root, c.lines[store.Root].Head.Seq}})
	}
	for _, cat := range c.catalogs {
		control := c.lines[cat.Control]
		switch {
		case control == nil:
			c.add(Fault{Kind: MissingLine, Catalog: cat.name, Line: int64(cat.Control), Problem: "the line that holds its refs is not in the store",
				plan: func(ctx context.Context) (catalog.Remedy, error) { return c.doctor.RestoreControlLine(ctx, cat.Home) }})
			continue
		case control.catalog != cat:
			c.add(Fault{Kind: BrokenRef, Catalog: cat.name, Problem: fmt.Sprintf("it looks for its refs on line %d, which is not its own", cat.Control), plan: cannot(fromBackup)})
			continue
		case !cat.hasDefault:
			c.add(Fault{Kind: BrokenRef, Catalog: cat.name, Ref: cat.DefaultBranch, Problem: "the default branch does not exist", plan: cannot(fromBackup)})
		}
		if c.checkPlainLine(control) {
			views = append(views, &view{catalog: cat, at: place{cat.Control, control.Head.Seq}})
		}
		for _, ref := range cat.refs {
			if v := c.checkRef(cat, ref); v != nil {
				views = append(views, v)
			}
		}
	}
	c.arrange(views)
	return nil
}

// checkPlainLine checks the root line or a control line, and reports whether it can be read.
func (c *checker) checkPlainLine(ln *line) bool {
	problem, alone := "", ln.Parent == store.Point{} && ln.Base == store.Point{}
	switch {
	case !alone:
		problem = "it is said to start from another line"
	case ln.flaw != nil:
		problem = ln.flaw.problem
	case ln.stray:
		problem = "it has rows of commits that are not in its log"
	case c.kept[ln.ID].Floor() > ln.Head.Seq:
		problem, alone = "its newest commit is marked as pruned", false
	case ln.Sealed:
		problem = "it is sealed, and so takes no commit"
	default:
		return true
	}
	f := c.fault(BrokenLog, ln.ID, "%s", problem)
	f.plan = cannot("the lines that list catalogs and refs cannot be replaced as a branch's can: restore its rows from a backup")
	c.add(f)
	return alone
}

func (c *checker) checkRef(cat *catalogState, ref catalog.StoredRef) *view {
	fault := Fault{Kind: BrokenRef, Catalog: cat.name, Ref: ref.Name, Line: int64(cmp.Or(ref.Line, ref.Commit.Line))}
	ln, at := c.lines[store.LineID(fault.Line)], ref.Commit
	if ln != nil && (ln.Owner != cat.Control || ref.Line != 0 && ln.branch != ref.Name) {
		fault.Problem, fault.plan = fmt.Sprintf("it names line %d, which is not its own", ln.ID), cannot(fromBackup)
		c.add(fault)
		return nil
	}
	var damage *flaw
	switch {
	case ref.Line == 0:
		damage = c.flawAt(at)
	case ln == nil:
		damage = c.flawAt(store.Point{Line: ref.Line})
	default:
		at = store.Point{Line: ln.ID, Seq: ln.Head.Seq, ID: ln.Head.ID}
		damage = cmp.Or(ln.inherited, ln.flaw, unfit(ln), c.lostToPruning(at))
	}
	if damage == nil {
		if ln != nil && ref.Line != 0 && (ref.Protected != ln.Protected || !ref.Protected && len(cat.refs) > 1) {
			fault.Kind, fault.Problem = CleanupMode, "the catalog is in the tarn clean-up mode, and this branch is not wholly so"
			fault.plan = func(context.Context) (catalog.Remedy, error) { return c.doctor.Protect(cat.Home, ref), nil }
			c.add(fault)
		}
		return &view{catalog: cat, ref: ref.Name, at: place{at.Line, at.Seq}}
	}
	if damage.seq > 0 {
		fault.Kind = BrokenLog
	}
	fault.Problem, fault.plan = damage.problem, c.planMove(cat, ref, at, damage)
	if damage.missing != 0 {
		fault.Kind = MissingLine
	}
	c.add(fault)
	return nil
}

// unfit says why a line whose history is sound cannot go on being a branch's.
func unfit(ln *line) *flaw {
	problem := ""
	switch {
	case ln.Sealed:
		problem = "is sealed, and so takes no commit"
	case ln.stray:
		problem = "has rows of commits that are not in its log"
	case ln.Horizon > ln.Head.Seq:
		problem = "has a horizon above its last commit"
	default:
		return nil
	}
	return &flaw{problem: fmt.Sprintf("line %d %s", ln.ID, problem), good: ln.Tip()}
}

func (c *checker) planMove(cat *catalogState, ref catalog.StoredRef, at store.Point, damage *flaw) planner {
	return func(ctx context.Context) (catalog.Remedy, error) {
		if first, known := cat.made[damage.missing]; known {
			retired := !slices.ContainsFunc(cat.refs, func(r catalog.StoredRef) bool { return r.Line == first.Line })
			return c.doctor.RestoreBranchLine(ctx, cat.Home, first, retired)
		}
		layers := c.layers(at)
		if len(layers) == 0 || c.lines[layers[len(layers)-1].Line] == nil || c.lines[layers[len(layers)-1].Line].Base.Line != 0 ||
			slices.ContainsFunc(layers, c.isPruned) {
			return catalog.Remedy{Cannot: fromBackup}, nil
		}
		return c.doctor.MoveRef(cat.Home, ref, c.keptBefore(damage.good), layers, c.walkable(at)), nil
	}
}

// walkable reports whether a search for a merge base could go back from p without leaving the store.
func (c *checker) walkable(p store.Point) bool {
	for p.Line != 0 {
		ln := c.lines[p.Line]
		if ln == nil || ln.Parent.Line >= ln.ID || ln.flaw != nil && ln.flaw.astray || ln.inherited != nil && ln.inherited.astray {
			return false
		}
		p = ln.Parent
	}
	return true
}
