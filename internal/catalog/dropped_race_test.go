package catalog

import (
	"testing"
	"time"
)

func TestUndropRaces(t *testing.T) {
	undrop := func(n *node) error { return n.undrop(Table, pathFrom("b.t")) }
	purge := func(n *node) error { return n.purgeDropped(pathFrom("b.t")) }
	branched := func(n *node) error {
		return firstError(n.do("drop b.t"), errOf(n.CreateRef(n.ctx, TagRef, "v1", rev("main"))))
	}
	drop := func(n *node) error { return n.do("drop b.t") }
	held := func(n *node) error { return firstError(n.SetRetention(n.ctx, new(time.Hour), nil), n.purge(bT)) }
	tend := func(n *node) error { return n.tendDropped(n.ctx, time.Now().Add(2*time.Hour)) }
	cases := []struct {
		name               string
		first, slow, rival func(*node) error
		err                error
		shown              string
		files              int
	}{
		{"a purge that leaves the files to gc", branched, undrop, purge, ErrPurged, "b", 2},
		{"a purge that deletes", drop, undrop, purge, ErrPurged, "b", 0},
		{"a purge loses", branched, purge, undrop, ErrNoEntry, "b b.t=1", 2},
		{"a collection past the hold", held, undrop, func(n *node) error { return n.drawHorizon(2 * time.Hour) }, ErrPurged, "b", 2},
		{"the end of the hold", held, undrop, tend, ErrPurged, "b", 0},
		{"the end of the hold loses", held, tend, undrop, nil, "b b.t=1", 2},
		{"a first branch keeps the files", held, func(n *node) error { return firstError(tend(n), undrop(n)) },
			func(n *node) error { return errOf(n.CreateRef(n.ctx, TagRef, "v1", rev("main~1"))) }, nil, "b b.t=1", 2},
		{"a create", drop, undrop, func(n *node) error { return n.do("create b.t") }, ErrExists, "b b.t=", 3},
		{"the namespace's drop", drop, undrop, func(n *node) error { return n.do("rmdir b") }, ErrNoNamespace, "", 2},
		{"the namespace's drop loses", drop, func(n *node) error { return n.do("rmdir b") }, undrop, ErrNotEmpty, "b b.t=1", 2},
		{"another undrop", drop, undrop, func(n *node) error { return n.undrop(Table, bT, "b", "u") }, ErrNoEntry, "b b.u=1", 2},
		{"a revert", drop, func(n *node) error { return n.undrop(Table, bT, "b", "u") },
			func(n *node) error { return errOf(n.Revert(n.ctx, rev("main"), MergeOptions{})) }, ErrNoEntry, "b b.t=1", 2},
	}
	onBothStores(t, func(t *testing.T, a, b *node) {
		for i, c := range cases {
			t.Run(c.name, func(t *testing.T) {
				name := "c" + string(rune('a'+i))
				slow, rival, before := a.within(name, Relational), b.within(name, Relational), len(a.files(""))
				site := *a.site
				site.t, slow.site, rival.site = t, &site, &site
				must(t, firstError(rival.do("mkdir b; create b.t; set b.t 1"), c.first(rival)))
				slow, rival = slow.on("main"), rival.on("main")
				slow.interleave(func() error { return c.rival(rival) })
				wantErr(t, c.slow(slow), c.err)
				slow.want(c.shown)
				slow.wantFiles("", before+c.files)
			})
		}
	})
}

func TestADropDoesNotConflictWithItsNamespacesProperties(t *testing.T) {
	a, rival := twoNodes(t)
	slow := a.start(noRetries)
	must(t, slow.create(orders))
	slow.interleave(func() error { return errOf(rival.UpdateNamespace(rival.ctx, ns, props{"a": "b"}, nil)) })
	must(t, slow.do("drop ns.orders"))
}
