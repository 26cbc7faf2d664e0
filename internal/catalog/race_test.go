package catalog

import (
	"errors"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tarncatalog/tarn/internal/ledger"
)

// Each case lets a rival on another node commit between a write's decision and its commit.
func TestRaces(t *testing.T) {
	spare, inSpare := Path{"spare"}, Path{"spare", "t"}
	type op = func(*node) error
	create := func(p Path) op { return func(n *node) error { return n.create(p) } }
	rename := func(from, to Path) op { return func(n *node) error { return n.Rename(n.ctx, Table, from, to) } }
	appendSnapshot := func(id int) op {
		return func(n *node) error {
			return errOf(n.CommitTable(n.ctx, firstAppend(orders, id, "file:///list"+strconv.Itoa(id))))
		}
	}
	dropSpare := func(n *node) error { return n.DropNamespace(n.ctx, spare) }
	nestInSpare := func(n *node) error { return errOf(n.CreateNamespace(n.ctx, inSpare, nil)) }
	drop := func(n *node) error { return n.DropTable(n.ctx, orders, false) }
	alter := func(n *node) error { return n.set(orders, "k", "v") }
	createByCommit := func(n *node) error {
		return errOf(n.CommitTable(n.ctx, Change{Path: inSpare, Requirements: raw(`{"type":"assert-create"}`), Updates: raw(
			`{"action":"add-schema","schema":`+string(schema)+`}`, `{"action":"set-current-schema","schema-id":-1}`,
			`{"action":"add-spec","spec":{"spec-id":0,"fields":[]}}`, `{"action":"set-default-spec","spec-id":-1}`,
			`{"action":"add-sort-order","sort-order":{"order-id":0,"fields":[]}}`, `{"action":"set-default-sort-order","sort-order-id":-1}`)}))
	}

	for name, c := range map[string]struct {
		slow, rival op
		want        error
		files       int // metadata files at the end, counting the first of orders
	}{
		"two creates":                 {create(other), create(other), ErrExists, 2},
		"create against a view":       {create(other), func(n *node) error { return n.createView(other) }, ErrExists, 2},
		"two creates by commit":       {createByCommit, createByCommit, ErrConflict, 2},
		"two appends":                 {appendSnapshot(1), appendSnapshot(2), ErrConflict, 2},
		"an append against itself":    {appendSnapshot(1), appendSnapshot(1), nil, 2},
		"alter against drop":          {alter, drop, ErrNoTable, 1},
		"alter against rename":        {alter, rename(orders, other), ErrNoTable, 1},
		"two renames":                 {rename(orders, inSpare), rename(orders, other), ErrNoTable, 1},
		"rename against create":       {rename(orders, other), create(other), ErrExists, 2},
		"create under a dropped":      {create(inSpare), dropSpare, ErrNoNamespace, 1},
		"commit under a dropped":      {createByCommit, dropSpare, ErrNoNamespace, 1},
		"view under a dropped":        {func(n *node) error { return n.createView(inSpare) }, dropSpare, ErrNoNamespace, 1},
		"namespace under a dropped":   {nestInSpare, dropSpare, ErrNoNamespace, 1},
		"rename into a dropped":       {rename(orders, inSpare), dropSpare, ErrNoNamespace, 1},
		"drop against a new table":    {dropSpare, create(inSpare), ErrNotEmpty, 2},
		"drop against a new child":    {dropSpare, nestInSpare, ErrNotEmpty, 1},
		"drop against a rename to it": {dropSpare, rename(orders, inSpare), ErrNotEmpty, 1},
	} {
		t.Run(name, func(t *testing.T) {
			slow, rival := twoNodes(t)
			must(t, slow.create(orders))
			must(t, errOf(slow.CreateNamespace(slow.ctx, spare, nil)))
			slow.interleave(func() error { return c.rival(rival) })
			wantErr(t, c.slow(slow), c.want)
			slow.wantFiles("", c.files)
		})
	}
}

func TestRacingChangesBothLand(t *testing.T) {
	slow, rival := twoNodes(t)
	must(t, slow.create(orders))
	slow.interleave(func() error { return rival.set(orders, "theirs", "1") })
	must(t, slow.set(orders, "mine", "1"))
	slow.interleave(func() error { return rival.set(orders, "late", "1") })
	must(t, slow.Rename(slow.ctx, Table, orders, other))
	if table, _ := rival.load(other); table.Property("theirs")+table.Property("mine")+table.Property("late") != "111" {
		t.Errorf("a change was lost: %s", table.JSON())
	}

	slow.interleave(func() error {
		return errOf(rival.UpdateNamespace(rival.ctx, ns, map[string]string{"theirs": "1"}, nil))
	})
	must(t, errOf(slow.UpdateNamespace(slow.ctx, ns, map[string]string{"mine": "1"}, nil)))
	if got, err := rival.LoadNamespace(rival.ctx, ns); err != nil || got["theirs"]+got["mine"] != "11" {
		t.Errorf("properties = %v, %v; want both changes", got, err)
	}
}

func TestUnrelatedWritesCauseNoRetry(t *testing.T) {
	slow, rival := twoNodes(t)
	attempts := 0
	slow.svc.beforeCommit = func() {
		attempts++
		must(t, rival.create(ns.Child(strconv.Itoa(attempts))))
		must(t, errOf(rival.UpdateNamespace(rival.ctx, ns, map[string]string{"k": strconv.Itoa(attempts)}, nil)))
	}
	must(t, slow.create(orders))
	if attempts != 1 {
		t.Errorf("the create took %d attempts", attempts)
	}
}

func TestLosingWithNoRetryLeftIsAConflict(t *testing.T) {
	rival, _ := twoNodes(t)
	slow := rival.start(ledger.Options{RetryDelays: []time.Duration{}})
	must(t, slow.create(orders))
	slow.interleave(func() error { return rival.set(orders, "theirs", "1") })
	wantErr(t, slow.set(orders, "mine", "1"), ErrConflict)
	slow.wantFiles("", 2)
}

func TestTransactionIsJudgedWhole(t *testing.T) {
	slow, rival := twoNodes(t)
	must(t, errors.Join(slow.create(orders), slow.create(other)))
	slow.interleave(func() error { return errOf(rival.CommitTable(rival.ctx, firstAppend(other, 2, "file:///theirs"))) })
	err := slow.CommitTables(slow.ctx, []Change{firstAppend(orders, 1, "file:///a"), firstAppend(other, 1, "file:///b")})
	wantErr(t, err, ErrConflict)
	if table, _ := rival.load(orders); table.Summary().Snapshots != 0 {
		t.Error("half of the transaction landed")
	}
	slow.wantFiles("", 3)
}

// A table that a transaction only asserts on must still be as asserted when it commits.
func TestTransactionGuardsWhatItOnlyReads(t *testing.T) {
	slow, rival := twoNodes(t)
	must(t, errors.Join(slow.create(orders), slow.create(other)))
	guard := firstAppend(other, 1, "")
	guard.Updates = nil
	slow.interleave(func() error { return errOf(rival.CommitTable(rival.ctx, firstAppend(other, 2, "file:///theirs"))) })
	wantErr(t, slow.CommitTables(slow.ctx, []Change{guard, setProperty(orders, "k", "v")}), ErrConflict)
}

func TestResentTransaction(t *testing.T) {
	n, _ := twoNodes(t)
	third := ns.Child("third")
	must(t, errors.Join(n.create(orders), n.create(other), n.create(third)))
	changes := []Change{firstAppend(orders, 1, "file:///a"), setProperty(other, "k", "v")}
	must(t, n.CommitTables(n.ctx, changes))
	must(t, n.CommitTables(n.ctx, changes))
	n.wantFiles("", 5)
	wantErr(t, n.CommitTables(n.ctx, append(changes, firstAppend(third, 1, "file:///c"))), ErrSnapshotHeld)
}

func TestCrowdOnOneTableLosesNothing(t *testing.T) {
	n, _ := twoNodes(t)
	must(t, n.create(orders))
	var attempts atomic.Int64
	n.svc.beforeCommit = func() { attempts.Add(1) }
	errs := make([]error, 32)
	var wg sync.WaitGroup
	for i := range errs {
		wg.Go(func() { errs[i] = n.set(orders, strconv.Itoa(i), "set") })
	}
	wg.Wait()
	must(t, errors.Join(errs...))
	table, _ := n.load(orders)
	for i := range errs {
		if table.Property(strconv.Itoa(i)) != "set" {
			t.Errorf("writer %d's change is lost", i)
		}
	}
	if attempts.Load() != 32 {
		t.Errorf("32 writers took %d attempts", attempts.Load())
	}
}

func TestUnknownOutcomeKeepsTheFile(t *testing.T) {
	n, later := twoNodes(t)
	must(t, n.create(orders))
	n.tap.afterAppend = func() error { return errors.New("connection lost") }
	wantErr(t, n.set(orders, "keyless", "v"), ErrUnknownOutcome)
	if table, _ := later.load(orders); table.Property("keyless") != "v" {
		t.Error("the commit is lost")
	}
	// With a key, the receipt tells.
	once := Once{Key: "key", Fingerprint: "request"}
	must(t, errOf(n.Once(once).CommitTable(n.ctx, setProperty(orders, "k", "v"))))

	table, loaded := later.load(orders)
	if table.Property("k") != "v" {
		t.Error("the commit is lost")
	}
	again, err := later.Once(once).CommitTable(n.ctx, setProperty(orders, "k", "v"))
	if err != nil || again.Location != loaded.Location || again.Tag != loaded.Tag || !slices.Equal(again.JSON, loaded.JSON) {
		t.Errorf("the repeat = %s %s, %v; want %s %s", again.Location, again.Tag, err, loaded.Location, loaded.Tag)
	}
	n.wantFiles("", 3)
}

// The repeat is refused while the first is in flight, and its client deletes its files.
func TestFirstRequestCannotLandAfterItsRepeatIsRefused(t *testing.T) {
	slow, rival := twoNodes(t)
	once := Once{Key: "key", Fingerprint: "request"}
	request := func(n *node) error {
		return errOf(n.Once(once).CreateTable(n.ctx, orders, TableDefinition{Schema: schema}))
	}
	slow.interleave(func() error {
		must(t, rival.create(orders))
		wantErr(t, request(rival), ErrExists)
		return rival.DropTable(rival.ctx, orders, true)
	})
	wantErr(t, request(slow), ErrExists)
	wantErr(t, slow.Exists(slow.ctx, Table, orders), ErrNoTable)
	slow.wantFiles("", 0)
}

func TestCatalogsAreApart(t *testing.T) {
	n, _ := twoNodes(t)
	name := ParseName("team.lake")
	must(t, n.svc.CreateCatalog(n.ctx, name))
	wantErr(t, n.svc.CreateCatalog(n.ctx, name), ErrExists)
	wantErr(t, n.svc.CreateCatalog(n.ctx, ParseName("a/../b")), ErrInvalid)
	team, err := n.svc.Branch(n.ctx, name)
	must(t, err)
	wantErr(t, team.Exists(n.ctx, Namespace, ns), ErrNoNamespace)
	if team.Warehouse() == n.Warehouse() {
		t.Errorf("both catalogs use %s", n.Warehouse())
	}
	wantErr(t, errOf(n.svc.Branch(n.ctx, ParseName("team"))), ErrNoCatalog)
}
