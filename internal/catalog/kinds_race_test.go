package catalog

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
)

// lineages has every kind, under every kind of parent that it can have.
var lineages = []struct {
	holds Type
	kinds []Kind
}{
	{Relational, []Kind{kindMetalake}},
	{Relational, []Kind{kindMetalake, kindLabel}},
	{Relational, []Kind{kindMetalake, kindCatalog}},
	{Relational, []Kind{kindMetalake, kindCatalog, Namespace}},
	{Relational, []Kind{kindMetalake, kindCatalog, Namespace, Namespace}},
	{Relational, []Kind{kindMetalake, kindCatalog, Namespace, Table}},
	{Relational, []Kind{kindMetalake, kindCatalog, Namespace, View}},
	{Filesets, []Kind{kindMetalake, kindCatalog, Namespace, Fileset}},
	{Messaging, []Kind{kindMetalake, kindCatalog, Namespace, Topic}},
	{Models, []Kind{kindMetalake, kindCatalog, Namespace, Model}},
	{Models, []Kind{kindMetalake, kindCatalog, Namespace, Model, kindVersion}},
}

// duel is one race. x exists, with no properties. f and g are free names beside it.
type duel struct {
	*testing.T
	a, b            *node
	above           []subject // x's ancestors, from the top
	parent, x, f, g subject
}

// overtake lands the rival's writes on b, between the held write's decision on a and its commit.
// It returns the held write's answer, and how often it came to the point of committing.
func (d *duel) overtake(held func() error, rival ...func() error) (decisions int, _ error) {
	d.a.svc.beforeCommit = func() {
		if decisions++; decisions == 1 {
			for _, write := range rival {
				must(d.T, write())
			}
		}
	}
	defer func() { d.a.svc.beforeCommit = nil }()
	err := held()
	if decisions == 0 {
		d.Fatalf("the held write ended before its commit: %v", err)
	}
	return decisions, err
}

func (d *duel) lands(held func() error, rival ...func() error) {
	d.Helper()
	if decisions, err := d.overtake(held, rival...); err != nil || decisions != 2 {
		d.Fatalf("the held write ended in %v after %d decisions, want success after 2", err, decisions)
	}
}

func (d *duel) findsNothing(held func() error, rival ...func() error) {
	d.Helper()
	if _, err := d.overtake(held, rival...); !isAbsence(err) {
		d.Fatalf("the held write ended in %v, want an absence", err)
	}
}

func (d *duel) isRefused(want error, held func() error, rival ...func() error) {
	d.Helper()
	wantErr(d.T, errOf(d.overtake(held, rival...)), want)
}

func (d *duel) want(x subject, set props) {
	d.Helper()
	wantSubject(d.T, x, set, d.a, d.b)
}

func creating(n *node, x subject, set props) func() error {
	return func() error { return n.at(x).create(set) }
}

func altering(n *node, x subject, key, value string) func() error {
	return func() error { return n.at(x).alter(key, value) }
}

func renaming(n *node, x, to subject) func() error { return func() error { return n.at(x).rename(to) } }
func dropping(n *node, x subject) func() error     { return func() error { return n.at(x).dropWhole() } }

func always(*duel) bool           { return true }
func canRename(d *duel) bool      { return d.x.kind != Namespace }
func hasParent(d *duel) bool      { return d.x.kind != kindMetalake }
func inNamespace(d *duel) bool    { return d.parent.kind == Namespace }
func canMove(d *duel) bool        { return canRename(d) && inNamespace(d) }
func inCatalog(d *duel) bool      { return d.parent.kind == kindCatalog }
func isCatalog(d *duel) bool      { return d.x.kind == kindCatalog }
func canRenameAbove(d *duel) bool { return hasParent(d) && !inNamespace(d) }

var duels = []struct {
	name    string
	applies func(*duel) bool
	run     func(*duel)
}{
	{"R1 alter, alter", always, func(d *duel) {
		d.lands(altering(d.a, d.x, "p", "1"), altering(d.b, d.x, "q", "2"))
		d.want(d.x, props{"p": "1", "q": "2"})
	}},
	{"R1 alter, drop", always, func(d *duel) {
		d.findsNothing(altering(d.a, d.x, "p", "1"), dropping(d.b, d.x))
		d.want(d.x, nil)
	}},
	{"R1 drop, alter", always, func(d *duel) {
		d.lands(dropping(d.a, d.x), altering(d.b, d.x, "p", "1"))
		d.want(d.x, nil)
	}},
	{"R1 create, create", always, func(d *duel) {
		d.isRefused(ErrExists, creating(d.a, d.f, props{"p": "1"}), creating(d.b, d.f, props{"q": "2"}))
		d.want(d.f, props{"q": "2"})
	}},
	{"R1 rename, alter", canRename, func(d *duel) {
		d.lands(renaming(d.a, d.x, d.f), altering(d.b, d.x, "p", "1"))
		d.want(d.x, nil)
		d.want(d.f, props{"p": "1"})
	}},
	{"R1 alter, rename", canRename, func(d *duel) {
		d.findsNothing(altering(d.a, d.x, "p", "1"), renaming(d.b, d.x, d.f))
		d.want(d.x, nil)
		d.want(d.f, props{})
	}},
	{"R1 rename one twice", canRename, func(d *duel) {
		d.findsNothing(renaming(d.a, d.x, d.f), renaming(d.b, d.x, d.g))
		d.want(d.f, nil)
		d.want(d.g, props{})
	}},
	{"R1 rename, create", canRename, func(d *duel) {
		d.isRefused(ErrExists, renaming(d.a, d.x, d.f), creating(d.b, d.f, props{"p": "1"}))
		d.want(d.x, props{})
		d.want(d.f, props{"p": "1"})
	}},
	{"R2 create, drop the parent", hasParent, func(d *duel) {
		d.findsNothing(creating(d.a, d.f, nil), dropping(d.b, d.parent))
		must(d.T, d.b.at(d.parent).create(nil))
		d.want(d.f, nil)
	}},
	{"R2 create, drop the metalake", hasParent, func(d *duel) {
		d.findsNothing(creating(d.a, d.f, nil), dropping(d.b, d.above[0]))
		d.want(d.f, nil)
	}},
	{"R2 drop the parent whole, create", hasParent, func(d *duel) {
		late := d.a.at(d.g) // This request has found its catalog before the drop.
		must(d.T, errOf(d.overtake(dropping(d.a, d.parent), creating(d.b, d.f, nil))))
		if err := late.create(nil); !isAbsence(err) {
			d.Fatalf("a create after the drop ended in %v", err)
		}
		must(d.T, d.b.at(d.parent).create(nil))
		d.want(d.x, nil)
		d.want(d.f, nil)
	}},
	{"R2 drop the empty namespace, create", inNamespace, func(d *duel) {
		must(d.T, d.b.at(d.x).dropWhole())
		r := d.a.at(d.parent)
		d.isRefused(ErrNotEmpty, func() error { return r.DropNamespace(r.ctx, r.path) }, creating(d.b, d.f, nil))
		d.want(d.f, props{})
	}},
	{"R2 drop the empty catalog, create", inCatalog, func(d *duel) {
		must(d.T, d.b.at(d.x).dropWhole())
		name, begun := d.x.catalog(), d.b.at(d.f)
		must(d.T, d.b.svc.EnableCatalog(d.b.ctx, name, false))
		d.isRefused(ErrNotEmpty, func() error { return d.a.svc.DropCatalog(d.a.ctx, name, false) }, func() error { return begun.create(nil) })
		must(d.T, d.b.svc.EnableCatalog(d.b.ctx, name, true))
		d.want(d.f, props{})
	}},
	{"R2 drop the empty metalake, create", isCatalog, func(d *duel) {
		enable := func(on bool) func() error {
			return func() error { return d.b.svc.EnableMetalake(d.b.ctx, d.x.place[0], on) }
		}
		must(d.T, firstError(d.b.at(d.x).dropWhole(), enable(false)()))
		d.isRefused(ErrNotEmpty, func() error { return d.a.svc.DropMetalake(d.a.ctx, d.x.place[0], false) },
			enable(true), creating(d.b, d.f, nil), enable(false))
		must(d.T, enable(true)())
		d.want(d.f, props{})
	}},
	{"R2 rename into, drop the parent", canMove, func(d *duel) {
		target := d.parent.sibling("target")
		must(d.T, d.b.at(target).create(nil))
		d.findsNothing(renaming(d.a, d.x, target.child(d.x.kind, "moved")), dropping(d.b, target))
		d.want(d.x, props{})
	}},
	{"R2 drop the parent whole, rename out", canMove, func(d *duel) {
		target := d.parent.sibling("target")
		must(d.T, d.b.at(target).create(nil))
		d.lands(dropping(d.a, d.parent), renaming(d.b, d.x, target.child(d.x.kind, "moved")))
		d.want(target.child(d.x.kind, "moved"), props{})
	}},
	{"R2 create, rename the parent", canRenameAbove, func(d *duel) {
		renamed := d.parent.sibling(d.parent.place.Name() + "-renamed")
		_, err := d.overtake(creating(d.a, d.f, nil), renaming(d.b, d.parent, renamed))
		d.want(renamed.child(d.x.kind, d.x.place.Name()), props{})
		if moved := renamed.child(d.f.kind, d.f.place.Name()); isAbsence(err) {
			d.want(moved, nil)
		} else {
			d.want(moved, props{})
		}
	}},
	{"R3 alter and alter back", always, func(d *duel) {
		must(d.T, d.b.at(d.x).alter("p", "1"))
		d.lands(altering(d.a, d.x, "q", "2"), altering(d.b, d.x, "p", "other"), altering(d.b, d.x, "p", "1"))
		d.want(d.x, props{"p": "1", "q": "2"})
	}},
	{"R3 drop and create again", always, func(d *duel) {
		d.lands(altering(d.a, d.x, "q", "2"), dropping(d.b, d.x), creating(d.b, d.x, nil))
		d.want(d.x, props{"q": "2"})
	}},
	{"R3 rename and rename back", canRename, func(d *duel) {
		d.lands(altering(d.a, d.x, "q", "2"), renaming(d.b, d.x, d.f), renaming(d.b, d.f, d.x))
		d.want(d.x, props{"q": "2"})
	}},
	{"R3 drop the parent and create it again", hasParent, func(d *duel) {
		again := []func() error{dropping(d.b, d.parent), creating(d.b, d.parent, nil)}
		if inCatalog(d) { // The request is for the catalog that it found, and not for whichever has the name.
			d.findsNothing(creating(d.a, d.f, nil), again...)
			d.want(d.f, nil)
			return
		}
		d.lands(creating(d.a, d.f, nil), again...)
		d.want(d.f, props{})
	}},
	{"R4 each change shows at once", always, func(d *duel) {
		d.want(d.x, props{})
		d.want(d.f, nil)
		must(d.T, firstError(d.b.at(d.x).alter("p", "1"), d.b.at(d.f).create(nil)))
		d.want(d.x, props{"p": "1"})
		d.want(d.f, props{})
		must(d.T, d.b.at(d.x).dropWhole())
		d.want(d.x, nil)
		if hasParent(d) {
			must(d.T, d.b.at(d.parent).dropWhole())
			d.want(d.f, nil)
		}
	}},
}

func TestRacesOnEveryKindAndEveryParent(t *testing.T) {
	var scopes atomic.Int64
	onBothStores(t, func(t *testing.T, a, b *node) {
		for _, lineage := range lineages {
			for _, race := range duels {
				d, scope := &duel{a: a, b: b, x: subject{holds: lineage.holds}}, fmt.Sprint(scopes.Add(1))
				for _, kind := range lineage.kinds {
					d.above, d.parent, d.x = append(d.above, d.x), d.x, d.x.child(kind, "x"+scope)
				}
				if d.above, d.f, d.g = d.above[1:], d.x.sibling("f"+scope), d.x.sibling("g"+scope); !race.applies(d) {
					continue
				}
				t.Run(fmt.Sprint(race.name, lineage.kinds[max(0, len(lineage.kinds)-2):]), func(t *testing.T) {
					for _, x := range append(slices.Clip(d.above), d.x) {
						must(t, b.at(x).create(nil))
					}
					d.T = t
					race.run(d)
				})
			}
			t.Run(fmt.Sprint("no orphan", lineage.kinds), a.wantNoOrphan)
		}
	})
}
