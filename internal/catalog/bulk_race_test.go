package catalog

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tarncatalog/tarn/internal/ledger"
)

// cold reads an entry, its label, its owner, its namespace and its catalog. X stands for the entry.
const cold = `X.kind == "table" && X.properties["tier"] == "cold" && "gc" in X.labels && X.owner == "anonymous" &&
	"open" in X.namespace.properties && !("frozen" in X.catalog.properties)`

var moved = Path{"ns", "moved"}

// rivals each come between a scan, or a decision, and its commit. now is where the same table then is, if it is still cold.
var rivals = []struct {
	name  string
	write func(*node) error
	now   Path
	n     string // its counter
}{
	{"changed", func(b *node) error { return b.set(orders, "n", "10") }, orders, "10"},
	{"revived", func(b *node) error { return b.set(orders, "tier", "hot") }, nil, ""},
	{"renamed", func(b *node) error { return b.Rename(b.ctx, Table, orders, moved) }, moved, "0"},
	{"dropped", func(b *node) error { return b.DropTable(b.ctx, orders, false) }, nil, ""},
	{"dropped and made again", func(b *node) error {
		err := b.DropTable(b.ctx, orders, false)
		b.coldTable()
		return err
	}, nil, ""},
	{"renamed, and another made in its place", func(b *node) error {
		err := b.Rename(b.ctx, Table, orders, moved)
		b.coldTable()
		return err
	}, moved, "0"},
	{"stripped of its label", func(b *node) error { return b.Relabel(b.ctx, Object{Path: orders}, nil, []LabelValue{{Name: "gc"}}) }, nil, ""},
	{"its label renamed", func(b *node) error {
		return b.at(subject{kindLabel, Path{DefaultMetalake, "gc"}, ""}).rename(subject{place: Path{DefaultMetalake, newID()}})
	}, nil, ""},
	{"given to another", func(b *node) error { return b.SetOwner(b.ctx, Object{Path: orders}, Owner{Name: "ana"}) }, nil, ""},
	{"its namespace closed", func(b *node) error { return errOf(b.UpdateNamespace(b.ctx, ns, nil, []string{"open"})) }, nil, ""},
	{"its catalog frozen", func(b *node) error {
		return b.at(subject{kindCatalog, Path{DefaultMetalake, b.name.Catalog}, ""}).alter("frozen", "")
	}, nil, ""},
}

func (n *node) coldTable() {
	n.createWith(orders, props{"tier": "cold", "n": "0"})
	n.label("gc", Object{Path: orders})
}

// eachRival runs a test in a new catalog that has one cold table.
func eachRival(t *testing.T, test func(t *testing.T, a, b *node, rival int)) {
	underBothLocks(t, func(t *testing.T, a, b *node) {
		for i, rival := range rivals {
			t.Run(rival.name, func(t *testing.T) { test(t, a, b, i) })
		}
	})
}

func coldCatalog(t *testing.T, a, b *node) (_, _ *node) {
	name := newID()
	a, b = a.fresh(t, name, Relational), b.fresh(t, name, Relational)
	must(t, errOf(b.UpdateNamespace(b.ctx, ns, props{"open": "yes"}, nil)))
	b.coldTable()
	t.Cleanup(func() { a.svc.beforeCommit = nil })
	return a, b
}

// overtake lands the rival between a's next decision and its commit. Where a holds a lease that the
// rival would wait for, the lease expires first, as a frozen node's does.
func (n *node) overtake(rival func() error) {
	n.interleave(func() error { return errors.Join(n.tap.expireLeases(n.ctx), rival()) })
}

func TestBulkActsOnTheRevisedVersion(t *testing.T) {
	where := strings.ReplaceAll(cold, "X.", "")
	eachRival(t, func(t *testing.T, first, second *node, i int) {
		rival := rivals[i]
		for _, bulk := range []Bulk{{Where: where, Edits: increment}, {Where: where, Delete: true}} {
			for _, late := range []bool{false, true} {
				a, b := coldCatalog(t, first, second)
				id := a.begin(bulk)
				var others []string
				write := func() error {
					err := rival.write(b)
					others = b.matching(fmt.Sprintf(`kind == "table" && path != %q`, rival.now), 10)
					return err
				}
				if late {
					a.overtake(write)
				} else {
					must(t, write())
				}
				if rival.now == nil {
					a.wantRun(id, BulkCounts{Skipped: 1})
				} else if a.wantRun(id, BulkCounts{Changed: 1}); bulk.Delete {
					wantErr(t, b.Exists(b.ctx, Table, rival.now), ErrNoTable)
				} else {
					b.wantMatching(fmt.Sprintf(`int(properties.n) == %s + 1`, rival.n), rival.now.String())
				}
				for _, path := range others {
					b.wantMatching(fmt.Sprintf(`path == %q && properties.n == "0"`, path), path)
				}
			}
		}
	})
}

func TestARuleJudgesTheVersionThatIsReplaced(t *testing.T) {
	eachRival(t, func(t *testing.T, first, second *node, i int) {
		rival := rivals[i]
		for _, operation := range []string{opDrop, opUpdate} {
			a, b := coldCatalog(t, first, second)
			when := fmt.Sprintf(`operation == %q && (operation == "drop" || "mine" in new.properties) && old.kind == "table" && !(%s)`,
				operation, strings.ReplaceAll(cold, "X.", "old."))
			must(t, a.AddRule(a.ctx, Rule{Name: "cold-only", When: when, Refuse: "it is in use"}))
			must(t, a.AddRule(a.ctx, Rule{Name: "trail", When: `"mine" in new.properties`, Edits: Edits{SetExpr: props{"was": `old.properties.n`}}}))
			a.overtake(func() error { return rival.write(b) })
			var err error
			if operation == opDrop {
				err = a.DropTable(a.ctx, orders, false)
			} else {
				err = a.set(orders, "mine", "yes")
			}
			switch rival.name {
			case "renamed", "dropped":
				wantErr(t, err, ErrNoTable)
			case "changed", "dropped and made again", "renamed, and another made in its place":
				if must(t, err); operation == opUpdate {
					b.wantMatching(`properties.was == properties.n`, "ns.orders")
				}
			default:
				wantErr(t, err, ErrRule)
				b.wantMatching(`kind == "table" && !("mine" in properties)`, "ns.orders")
			}
		}
	})
}

func (n *node) fillWith(tables int) {
	var makers errgroup.Group
	makers.SetLimit(16)
	for i := range tables {
		branch := n.on("main")
		makers.Go(func() error {
			return errOf(branch.CreateTable(n.ctx, ns.Child(fmt.Sprint("t", i)), TableDefinition{Schema: schema, Properties: props{"n": "0"}}))
		})
	}
	must(n.t, makers.Wait())
}

func TestSixIncrementsLeaveEachTableAtSix(t *testing.T) {
	const tables = 1000
	a, _ := twoNodesOnPostgres(t)
	a.fillWith(tables)
	nodes := []*node{a, a.start(ledger.Options{SQLLocks: true})}
	var runs errgroup.Group
	for i, size := range []int{0, 37, 100, 250, 1000, 0} {
		n := nodes[i%2]
		id := n.begin(Bulk{Where: `kind == "table"`, Edits: increment, BatchSize: size, Atomic: i == 5})
		runs.Go(func() error { return errOf(n.finish(id)) })
	}
	must(t, runs.Wait())
	if got := len(a.matching(`properties["n"] == "6"`, 1000)); got != tables {
		t.Errorf("%d tables are at 6", got)
	}
}

func TestAnAtomicRunFinishesAmongSteadyWriters(t *testing.T) {
	underBothLocks(t, func(t *testing.T, a, b *node) {
		const tables, writers = 40, 4
		a.fillWith(tables)
		var steady errgroup.Group
		var stop atomic.Bool
		var written [writers]atomic.Int64
		var started sync.WaitGroup
		for w := range writers {
			n, begun := b.on("main"), sync.OnceFunc(started.Done)
			started.Add(1)
			steady.Go(func() (err error) {
				defer begun()
				for err == nil && !stop.Load() {
					err = n.set(ns.Child(fmt.Sprint("t", w)), "written", fmt.Sprint(written[w].Add(1)))
					begun()
				}
				return err
			})
		}
		started.Wait()
		status, err := a.finish(a.begin(Bulk{Where: `kind == "table"`, Edits: increment, Atomic: true}))
		stop.Store(true)
		if must(t, errors.Join(err, steady.Wait())); len(status.Commits) != 1 || len(b.matching(`properties.n == "1"`, 100)) != tables {
			t.Fatalf("the run ended in %+v", status)
		}
		for w := range writers {
			b.wantMatching(fmt.Sprintf(`name == "t%d" && properties.written == "%d"`, w, written[w].Load()), fmt.Sprint("ns.t", w))
		}
	})
}

// Each of these writes runs while the batch holds its locks. One that waited for them would wait for ever.
func TestOnlyMatchesAreLocked(t *testing.T) {
	underBothLocks(t, func(t *testing.T, a, b *node) {
		a.createWith(orders, props{"n": "0"})
		id := a.begin(Bulk{Where: `"n" in properties`, Edits: increment, Atomic: true})
		must(t, b.do("rename ns.orders ns.moved; create ns.orders"))
		var inside atomic.Bool
		a.svc.beforeCommit = func() {
			if inside.Swap(true) {
				return
			}
			for _, n := range []*node{a.on("main"), b} {
				ctx, cancel := context.WithTimeout(n.ctx, time.Minute)
				must(t, errors.Join(errOf(n.CommitTable(ctx, setProperty(orders, "k", newID()))), errOf(n.UpdateNamespace(ctx, ns, props{"k": newID()}, nil))))
				cancel()
			}
		}
		a.wantRun(id, BulkCounts{Changed: 1})
	})
}

func TestARunIsResumedWithoutRepeatingAnything(t *testing.T) {
	underBothLocks(t, func(t *testing.T, a, b *node) {
		a.fillWith(10)
		id := a.begin(Bulk{Where: `int(properties.n) < 5`, Edits: increment, BatchSize: 3})
		a.createWith(orders, props{"n": "0"}) // It starts to match after the scan.

		// The first batch lands, and its node never learns of that.
		a.tap.afterAppend = func() error { return errors.New("cut off") }
		wantErr(t, errOf(a.ContinueBulk(a.ctx, id)), ErrUnknownOutcome)
		a.tap.afterAppend = nil
		if status, err := b.BulkRun(b.ctx, id); err != nil || status.Changed != 3 || status.Done {
			t.Fatalf("the run is at %+v, %v", status, err)
		}
		// Two nodes go on with it at once.
		a.overtake(func() error { return errOf(b.finish(id)) })
		a.wantRun(id, BulkCounts{Changed: 10})
		b.wantRun(id, BulkCounts{Changed: 10})
		b.wantMatching(`properties.n != "1"`, "ns.orders")
	})
}
