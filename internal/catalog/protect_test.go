package catalog

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/internal/ledger"
)

const (
	gc     = iceberg.GCEnabled
	eager  = iceberg.DeleteAfterCommit
	marker = iceberg.StampMarker

	expire = `{"action":"remove-snapshots","snapshot-ids":[1]}`
)

func setting(pairs ...string) string {
	var members []string
	for pair := range slices.Chunk(pairs, 2) {
		members = append(members, fmt.Sprintf("%q:%q", pair[0], pair[1]))
	}
	return `{"action":"set-properties","updates":{` + strings.Join(members, ",") + `}}`
}

func removing(key string) string {
	return fmt.Sprintf(`{"action":"remove-properties","removals":[%q]}`, key)
}

func (n *node) update(updates ...string) error {
	return errOf(n.CommitTable(n.ctx, Change{Path: orders, Updates: raw(updates...)}))
}

// wantStamp checks the two properties and the marker, joined by "|".
func wantStamp(t *testing.T, content []byte, want string) {
	t.Helper()
	table, err := iceberg.ParseTable(slices.Clone(content))
	must(t, err)
	if got := table.Property(gc) + "|" + table.Property(eager) + "|" + table.Property(marker); got != want {
		t.Errorf("properties = %s, want %s", got, want)
	}
}

func (n *node) wantServed(path Path, want string) {
	n.t.Helper()
	for _, which := range []Snapshots{AllSnapshots, RefSnapshots} {
		m, err := n.Load(n.ctx, Table, path, which)
		must(n.t, err)
		wantStamp(n.t, m.JSON, want)
	}
}

func (n *node) wantStored(path Path, want string) {
	n.t.Helper()
	_, m := n.load(path)
	content, err := os.ReadFile(local(m.Location))
	must(n.t, err)
	wantStamp(n.t, content, want)
}

// switched returns the default branch after a switch of mode.
func (n *node) switched(mode CleanupMode) *node {
	must(n.t, n.SetCleanup(n.ctx, mode))
	return n.on("main")
}

func (n *node) horizon() string {
	status, err := n.Status(n.ctx)
	must(n.t, err)
	return status.Horizon
}

func wantLeftToTarn(t *testing.T, err error, why string) {
	t.Helper()
	if wantErr(t, err, ErrInvalid); !strings.Contains(err.Error(), why) || !strings.Contains(err.Error(), "`tarn gc`") {
		t.Errorf("error = %v, want it to name %q and tarn gc", err, why)
	}
}

const (
	eagerOwn     = "|True|"
	eagerStamped = `false|false|{"` + eager + `":"True"}`
)

func TestTheStampComesAndGoesWithTheMode(t *testing.T) {
	n, _ := deletingTable(t)
	_, plain := n.load(orders)
	n = n.switched(CleanupByTarn)
	n.wantServed(orders, eagerStamped)
	n.wantStored(orders, eagerOwn)
	noop, err := n.CommitTable(n.ctx, Change{Path: orders})
	must(t, err)
	wantStamp(t, noop.JSON, eagerStamped)
	if noop.Location != plain.Location || noop.Tag == plain.Tag {
		t.Errorf("after the switch: file %s and tag %s; want the same file, %s, under a new tag", noop.Location, noop.Tag, plain.Location)
	}
	if _, again := n.load(orders); &again.JSON[0] != &noop.JSON[0] {
		t.Error("a warm load rendered the table again")
	}

	horizon := n.horizon()
	must(t, n.churn())
	n.wantStored(orders, eagerStamped)
	n.wantFiles(".metadata.json", 4)
	if n.horizon() != horizon {
		t.Error("commits that deleted nothing raised the horizon")
	}

	n = n.switched(CleanupByEngines)
	n.wantServed(orders, eagerOwn)
	n.wantStored(orders, eagerStamped)
	n.on("main~0").wantServed(orders, eagerStamped)
	// A client that loaded the table before the switch may send its properties back.
	must(t, n.update(setting(gc, "false", eager, "false", marker, `{"`+eager+`":"True"}`)))
	n.wantStored(orders, eagerOwn)
	n.wantFiles(".metadata.json", 4) // One came, and one went.
}

func TestOnlyAnExplicitFalseBecomesTheUsers(t *testing.T) {
	n, _ := deletingTable(t)
	n = n.switched(CleanupByTarn)
	table, m := n.load(orders)
	must(t, n.update(setting(gc, "false", eager, "false", marker, table.Property(marker), "k", "v")))
	n.wantStored(orders, eagerStamped)

	copied := map[string]string{gc: "false", eager: "false", marker: table.Property(marker)}
	must(t, errOf(n.CreateTable(n.ctx, other, TableDefinition{Schema: schema, Properties: copied})))
	n.wantStored(other, eagerStamped)
	must(t, n.register(ns.Child("unstamped"), m.Location))
	n.wantServed(ns.Child("unstamped"), eagerStamped)
	_, m = n.load(orders)
	must(t, n.register(ns.Child("stamped"), m.Location))

	must(t, n.update(setting(gc, "FALSE")))
	n.wantStored(orders, `false|false|{"gc.enabled":"FALSE","`+eager+`":"True"}`)
	must(t, n.update(setting(eager, "false")))

	n = n.switched(CleanupByEngines)
	n.wantServed(orders, "FALSE|false|")
	for _, name := range []string{"other", "unstamped", "stamped"} {
		n.wantServed(ns.Child(name), eagerOwn)
	}
}

func TestCreatesAreStampedOver(t *testing.T) {
	n, _ := twoNodes(t)
	n = n.branch("dev")
	def := TableDefinition{Schema: schema, Properties: map[string]string{gc: "true"}}
	const want = `false|false|{"gc.enabled":"true"}`
	created, err := n.CreateTable(n.ctx, other, def)
	must(t, err)
	wantStamp(t, created.JSON, want)
	n.wantStored(other, want)

	staged, err := n.StageTable(n.ctx, orders, def)
	must(t, err)
	wantStamp(t, staged.JSON, "true||")
	create := Change{Path: orders, Requirements: raw(`{"type":"assert-create"}`), Updates: append(raw(
		`{"action":"add-schema","schema":`+string(schema)+`}`, `{"action":"set-current-schema","schema-id":-1}`,
		`{"action":"add-spec","spec":{"spec-id":0,"fields":[]}}`, `{"action":"set-default-spec","spec-id":-1}`,
		`{"action":"add-sort-order","sort-order":{"order-id":0,"fields":[]}}`, `{"action":"set-default-sort-order","sort-order-id":-1}`,
		setting(gc, "true")), firstAppend(orders, 1, "file:///list").Updates...)}
	for range 2 { // The second is a resend, which the stamp must not disguise.
		created, err = n.CommitTable(n.ctx, create)
		must(t, err)
		wantStamp(t, created.JSON, want)
	}
	n.wantStored(orders, want)
}

func filledTable(t *testing.T) (a, b *node) {
	a, b = twoNodes(t)
	must(t, a.create(orders))
	a.fill(orders)
	return a, b
}

func TestCleanupIsRefusedWhileProtected(t *testing.T) {
	n, _ := twoNodes(t)
	must(t, n.create(orders))
	_, empty := n.load(orders)
	n.fill(orders)
	dev := n.branch("dev")
	for _, n := range []*node{dev, n.on("main")} {
		head, files := n.head(), n.files("")
		for _, c := range []struct{ update, why string }{
			{expire, "1 of the table's snapshots"},
			{setting(gc, "true"), gc}, {setting(gc, ""), gc}, {removing(gc), gc},
			{setting(eager, "true"), eager}, {setting(eager, "1"), eager}, {removing(eager), eager},
			{setting(marker, `{"gc.enabled":"false"}`), marker}, {removing(marker), marker},
		} {
			wantLeftToTarn(t, n.update(c.update), c.why)
			wantLeftToTarn(t, n.CommitTables(n.ctx, []Change{setProperty(orders, "k", "v"), {Path: orders, Updates: raw(c.update)}}), c.why)
		}
		swap := firstAppend(orders, 1, "file:///another").Updates[0]
		wantLeftToTarn(t, n.update(expire, string(swap)), "snapshots")
		wantLeftToTarn(t, errOf(n.Register(n.ctx, Table, orders, empty.Location, true)), "snapshots")
		if n.head() != head {
			t.Error("a refused request made a commit")
		}
		n.wantExactly(files...)
	}

	// A table whose file has gone can still be mended.
	must(t, dev.set(orders, "k", "v"))
	_, m := dev.load(orders)
	must(t, os.Remove(local(m.Location)))
	must(t, errOf(dev.Register(dev.ctx, Table, orders, empty.Location, true)))
}

func TestClientWrittenFilesAreJudgedByWhatTheirWriterWillDo(t *testing.T) {
	n, _ := twoNodes(t)
	must(t, n.create(orders))
	_, m := n.load(orders)
	with := func(key, value string) document {
		table, err := iceberg.ParseTable(bytes.Replace(m.JSON, []byte(`"properties":{`), fmt.Appendf(nil, `"properties":{%q:%q,`, key, value), 1))
		must(t, err)
		return table
	}
	n = n.branch("dev")
	admit := func(before, after document) error {
		return change(n.ctx, n.Branch, "", nil, func(tx *ledger.Tx) error { return n.admitFile(tx, before, after) })
	}
	plain := with("k", "v")
	must(t, errors.Join(admit(nil, plain), admit(plain, plain), admit(plain, with(eager, "False"))))
	must(t, errors.Join(admit(with(gc, "true"), with(gc, "true")), admit(with(gc, "true"), plain), admit(with(gc, "true"), with(gc, "false"))))
	wantLeftToTarn(t, admit(nil, with(gc, "true")), gc)
	wantLeftToTarn(t, admit(plain, with(gc, "true")), gc)
	wantLeftToTarn(t, admit(nil, with(eager, "true")), eager)
	wantLeftToTarn(t, admit(with(eager, "true"), with(eager, "true")), eager)
	wantLeftToTarn(t, admit(with(gc, "false"), with(gc, "true")), gc)
	wantLeftToTarn(t, admit(with(gc, "false"), plain), gc)
}

func TestUncheckedPointersAreNeverTouched(t *testing.T) {
	n, _ := filledTable(t)
	_, sound := n.load(orders)
	must(t, n.DropTable(n.ctx, orders, false))
	files := n.files("")
	// The location is a real table's, so a read or a purge would succeed.
	store := func() {
		must(t, change(n.ctx, n.Branch, "", nil, func(tx *ledger.Tx) error {
			return tx.Put(newRow(t.Context(), orders.key(), Table), pointer{File: file{Location: sound.Location}}, nil)
		}))
	}
	store()
	for _, err := range []error{errOf(n.Load(n.ctx, Table, orders, AllSnapshots)), n.set(orders, "k", "v"), errOf(n.UnregisterTable(n.ctx, orders))} {
		if wantErr(t, err, ErrInvalid); !strings.Contains(err.Error(), "unchecked pointer") {
			t.Errorf("error = %v, want it to name the cause", err)
		}
	}
	must(t, n.Rename(n.ctx, Table, orders, other))
	must(t, n.purge(other))
	n.wantPending(0)
	n.wantExactly(files...)
	store()
	must(t, errOf(n.Register(n.ctx, Table, orders, sound.Location, true)))
	n.load(orders)
}
