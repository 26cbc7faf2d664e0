package catalog

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/store/sqlite"
)

func TestGCKeepsWhatAnyRefNeeds(t *testing.T) {
	onBothStores(t, func(t *testing.T, a, b *node) {
		first, tagged := twoVersions(t, a)
		early := a.head()
		a.tagAs("v1")
		dev := b.branch("dev")
		passing, onDev, onMain := dev.overwrite(orders), dev.overwrite(orders), a.overwrite(orders)
		middle := a.head()
		last := a.overwrite(orders)

		if r := b.gc(0); r.Snapshots != 6 || r.Manifests != 4 {
			t.Fatalf("report = %+v", r)
		}
		a.wantKept(slices.Concat(first.files(), tagged.files(), onDev.files(), last.files())...)
		a.wantGone(append(passing.files(), onMain.files()...)...)
		wantErr(t, errOf(a.CreateRef(a.ctx, BranchRef, "old", rev(middle))), ErrBelowHorizon)
		must(t, errOf(a.CreateRef(a.ctx, TagRef, "again", rev(early))))

		for _, ref := range []string{"v1", "again", "dev"} {
			a.deleteRef(ref)
		}
		b.gc(0)
		a.wantGone(slices.Concat(first.files(), tagged.files(), onDev.files())...)
		wantErr(t, errOf(a.RestoreRef(a.ctx, "dev")), ErrNoRef)
		table, m := a.load(orders)
		a.wantExactly(slices.Concat(last.files(), table.PreviousFiles(), []string{m.Location})...)
		if head := a.head(); b.gc(0).Files != 0 || a.head() != head {
			t.Fatal("a second run had work to do")
		}
	})
}

func TestGCKeepsEveryStateWithinItsAge(t *testing.T) {
	a, _ := twoNodes(t)
	old, now := twoVersions(t, a)
	must(t, a.set(orders, "history.expire.max-snapshot-age-ms", "1"))
	before := a.head()
	onDev := a.branch("dev").overwrite(orders)
	a.deleteRef("dev")
	undone := a.overwrite(orders)
	must(t, errOf(a.ResetRef(a.ctx, "main", Expected{}, rev(before))))
	a.backdate()
	ancient, young := a.orphan(orders, "data/a.parquet", 8*24*time.Hour), a.orphan(orders, "data/b.parquet", 6*24*time.Hour)

	j, err := a.StartGC(a.ctx, nil, GCOptions{}, false)
	must(t, err)
	if r := a.runGC(j).Report; r.Snapshots != 1 || r.Files != 1 || r.Young != 1 {
		t.Fatalf("report = %+v", r)
	}
	a.wantGone(ancient)
	a.wantKept(slices.Concat(old.files(), now.files(), onDev.files(), undone.files(), []string{young})...)
	must(t, errOf(a.RestoreRef(a.ctx, "dev")))
	must(t, errOf(a.on("main").ResetRef(a.ctx, "main", Expected{}, rev(before+"~2"))))
}

func TestHorizonNeverFalls(t *testing.T) {
	a, _ := twoNodes(t)
	twoVersions(t, a)
	a.branch("dev").overwrite(orders)
	a.deleteRef("dev")
	before := a.head()
	a.gc(0)
	wantSkipped(t, a.gc(time.Hour))
	wantErr(t, errOf(a.RestoreRef(a.ctx, "dev")), ErrNoRef)
	wantErr(t, errOf(a.CreateRef(a.ctx, TagRef, "old", rev(before))), ErrBelowHorizon)
	if status, err := a.Status(a.ctx); err != nil || status.Horizon != a.head() {
		t.Fatalf("horizon = %s, %v; want the head", status.Horizon, err)
	}
}

func TestGCWorksWhereEnginesCleanUpToo(t *testing.T) {
	a, _ := twoNodes(t)
	must(t, a.create(orders))
	must(t, a.set(orders, "history.expire.max-snapshot-age-ms", "1"))
	old, now := a.overwrite(orders), a.overwrite(orders)
	before := a.head()
	a.gc(0)
	a.wantGone(old.files()...)
	a.wantKept(now.files()...)
	wantErr(t, errOf(a.CreateRef(a.ctx, TagRef, "old", rev(before))), ErrBelowHorizon)
	if a.gcEnabled(orders) != "" {
		t.Fatal("the table was stamped")
	}
}

func TestExpiryIsNoChangeToAMerge(t *testing.T) {
	onBothStores(t, func(t *testing.T, main, _ *node) {
		twoVersions(t, main)
		dev, idle := main.branch("dev"), main.branch("idle")
		onDev := dev.overwrite(orders)
		main.gc(0)
		if _, a := main.load(orders); a.Location != second(idle.load(orders)).Location {
			t.Fatal("branches that shared a version have parted")
		}
		must(t, main.merge("dev"))
		must(t, main.merge("idle"))
		main.gc(0)
		must(t, idle.Rename(idle.ctx, Table, orders, other))
		must(t, main.merge("idle"))
		if table, _ := main.load(other); table.CurrentManifestList() != onDev.list {
			t.Fatalf("main is at %s, want %s", table.CurrentManifestList(), onDev.list)
		}

		// Two real changes stay a conflict.
		must(t, dev.merge("main"))
		dev.overwrite(other)
		main.overwrite(other)
		main.gc(0)
		wantErr(t, main.merge("dev"), ErrConflict)
	})
}

func second[A, B any](_ A, b B) B { return b }

func TestGCObeysTheTablesOwnWish(t *testing.T) {
	a, _ := twoNodes(t)
	old, _ := twoVersions(t, a)
	dev := a.branch("dev")
	must(t, dev.set(orders, iceberg.GCEnabled, "FALSE"))
	orphan := a.orphan(orders, "data/x.parquet", time.Hour)
	wantSkipped(t, a.gc(0), SkipDisabled)
	a.wantKept(append(old.files(), orphan)...)
	dev.wantSnapshots(2)

	if branches, err := a.AllowGC(a.ctx, orders); err != nil || !slices.Equal(branches, []string{"dev"}) {
		t.Fatalf("AllowGC = %v, %v", branches, err)
	}
	if table, _ := dev.load(orders); table.Property(iceberg.GCEnabled) != "false" {
		t.Fatal("engines are no longer told to delete nothing")
	}
	wantSkipped(t, a.gc(0))
	a.wantGone(append(old.files(), orphan)...)
	wantErr(t, errOf(a.AllowGC(a.ctx, other)), ErrNoTable)

	// The entry has no full copy of so many properties.
	must(t, a.set(orders, "long", strings.Repeat("x", 2*maxCopiedPropertyBytes)))
	must(t, a.set(orders, iceberg.GCEnabled, "false"))
	wantSkipped(t, a.gc(0), SkipDisabled)
}

func TestGCDeletesNothingOfATableThatItCannotRead(t *testing.T) {
	for name, damage := range map[string]func(w written, metadata string) error{
		"metadata missing": func(_ written, metadata string) error { return os.Remove(local(metadata)) },
		"metadata changed": func(_ written, metadata string) error { return os.WriteFile(local(metadata), []byte("{}"), 0o644) },
		"list missing":     func(w written, _ string) error { return os.Remove(local(w.list)) },
		"manifest empty":   func(w written, _ string) error { return os.Truncate(local(w.manifest), 0) },
		"manifest cut after its header": func(w written, _ string) error {
			content, err := os.ReadFile(local(w.manifest))
			marker := string(content[len(content)-16:])
			return errors.Join(err, os.Truncate(local(w.manifest), int64(strings.Index(string(content), marker)+16)))
		},
		"symbolic link": func(w written, _ string) error { return os.Symlink(local(w.data), local(w.data)+".link") },
	} {
		t.Run(name, func(t *testing.T) {
			a, _ := twoNodes(t)
			twoVersions(t, a)
			dev := a.branch("dev")
			w := dev.overwrite(orders)
			dev.tagAs("v1")
			_, m := dev.load(orders)
			a.deleteRef("dev")
			must(t, a.create(other))
			kept, gone := a.orphan(orders, "data/x.parquet", time.Hour), a.orphan(other, "data/x.parquet", time.Hour)
			must(t, damage(w, m.Location))
			wantSkipped(t, a.gc(0), SkipUnreadable)
			a.wantKept(kept, w.data)
			a.wantGone(gone)
		})
	}
}

func TestGCKnowsAFileByAnySpelling(t *testing.T) {
	a, _ := twoNodes(t)
	twoVersions(t, a)
	for _, spell := range []func(string) string{
		local,
		func(s string) string { return "file:" + local(s) },
		func(s string) string { return "FILE://localhost/" + local(s) },
		func(s string) string { return "file:///mnt/elsewhere/../" + local(s) },
		func(s string) string { return strings.ReplaceAll(s, ".parquet", "%2Eparquet") },
	} {
		w := a.overwrite(orders, spell)
		wantSkipped(t, a.gc(0))
		a.wantKept(w.files()...)
	}
}

func TestGCFreesOnlyWhatWasGivenUp(t *testing.T) {
	for name, c := range map[string]struct {
		do      func(main, dev *node)
		skipped []SkipReason // none if its files go
	}{
		"its branch is deleted": {do: func(main, _ *node) { main.deleteRef("dev") }},
		"its branch is reset":   {do: func(main, _ *node) { must(main.t, errOf(main.ResetRef(main.ctx, "dev", Expected{}, rev("main")))) }},
		"purged":                {do: func(_, dev *node) { must(dev.t, dev.purge(orders)) }},
		"purged after a merge": {do: func(main, dev *node) {
			must(main.t, firstError(main.merge("dev"), dev.purge(orders), main.merge("dev")))
		}},
		"dropped": {func(_, dev *node) { must(dev.t, dev.DropTable(dev.ctx, orders, false)) }, []SkipReason{SkipDropped}},
		"dropped, and its branch deleted": {func(main, dev *node) {
			must(dev.t, dev.DropTable(dev.ctx, orders, false))
			main.deleteRef("dev")
		}, []SkipReason{SkipDropped}},
		"purged on one branch, and dropped on another": {func(main, dev *node) {
			must(main.t, firstError(main.merge("dev"), dev.purge(orders), main.DropTable(main.ctx, orders, false)))
		}, []SkipReason{SkipDropped}},
		"registered again on a branch that is deleted": {do: func(main, dev *node) {
			must(dev.t, dev.register(other, second(dev.load(orders)).Location))
			main.deleteRef("dev")
		}},
		"registered over": {func(_, dev *node) {
			must(dev.t, dev.create(other))
			must(dev.t, errOf(dev.Register(dev.ctx, Table, orders, second(dev.load(other)).Location, true)))
		}, []SkipReason{SkipAbandoned}},
	} {
		t.Run(name, func(t *testing.T) {
			main, _ := twoNodes(t)
			dev := main.branch("dev")
			must(t, dev.create(orders))
			dev.overwrite(orders)
			files := main.files("")
			c.do(main, dev)
			main.gc(time.Hour)
			main.wantKept(files...)
			if wantSkipped(t, main.gc(0), c.skipped...); len(c.skipped) > 0 {
				main.gc(0) // Pruning has not made it forget.
				main.wantKept(files...)
			} else if dirs, _ := os.ReadDir(local(main.warehouse) + "/ns"); len(dirs) > 0 {
				t.Fatalf("%v is left, with %v", dirs, main.files(""))
			}
		})
	}
}

func TestGCLeavesATableThatOnlyVisited(t *testing.T) {
	main, _ := twoNodes(t)
	s, err := sqlite.Open(t.Context(), t.TempDir())
	must(t, err)
	stranger := &site{t, s, main.dir}
	t.Cleanup(func() { must(t, stranger.store.Close()) })
	theirs := stranger.start()
	must(t, errOf(theirs.CreateNamespace(theirs.ctx, ns, nil)))
	must(t, theirs.create(orders))
	theirs.overwrite(orders)
	file := second(theirs.load(orders)).Location
	must(t, main.branch("trial").register(orders, file))
	main.deleteRef("trial")
	theirs.overwrite(orders)
	files := main.files("")
	wantSkipped(t, main.gc(0), SkipAbandoned)

	must(t, errOf(main.Migrate(main.ctx, Migration{Kind: Table, Path: other, Location: file})))
	wantSkipped(t, main.gc(0), SkipMigrating, SkipShared)
	main.wantExactly(files...)
}

func TestGCComesBackForAnAbandonedTablesYoungFiles(t *testing.T) {
	main, _ := twoNodes(t)
	dev := main.branch("dev")
	must(t, dev.create(orders))
	young := dev.orphan(orders, "data/x.parquet", -time.Hour)
	main.deleteRef("dev")
	main.gc(0)
	main.wantExactly(young)
	main.backdate()
	main.gc(0)
	main.wantExactly()
}

func TestGCTreatsOverlappingTablesAsOne(t *testing.T) {
	a, _ := twoNodes(t)
	must(t, a.SetCleanup(a.ctx, CleanupByTarn))
	a.createAt(orders, "shared", nil)
	a.createAt(other, "shared", nil)
	second := Name{DefaultMetalake, "second"}
	must(t, a.svc.CreateCatalog(a.ctx, second))
	branch, err := a.svc.Branch(a.ctx, second)
	must(t, err)
	elsewhere := &node{branch, a.site, a.tap, a.ctx}
	must(t, errOf(elsewhere.CreateNamespace(a.ctx, ns, nil)))
	elsewhere.createAt(orders, "shared/data/inner", nil)

	old, kept := a.overwrite(orders), slices.Concat(a.overwrite(orders).files(), a.overwrite(other).files())
	kept = slices.Concat(kept, elsewhere.overwrite(orders).files(), elsewhere.overwrite(orders).files())
	if r := a.gc(0); r.Tables != 2 || r.Manifests != 4 {
		t.Fatalf("report = %+v", r)
	}
	a.wantGone(old.files()...)
	a.wantKept(kept...)

	must(t, elsewhere.DropTable(a.ctx, orders, false))
	wantSkipped(t, a.gc(0), SkipShared, SkipShared)
}

func TestGCLeavesStrangersFilesInDirectoriesThatAUserChose(t *testing.T) {
	a, _ := twoNodes(t)
	must(t, a.SetCleanup(a.ctx, CleanupByTarn))
	a.createAt(orders, "chosen", map[string]string{"write.data.path": "file://" + a.dir + "/pool"})
	old, now := a.overwrite(orders), a.overwrite(orders)
	strangers := []string{
		writeFile(t, "file://"+a.dir+"/pool/day=1/theirs.parquet", "x"), a.orphan(orders, "raw/input.parquet", time.Hour),
		a.orphan(orders, "data/notes.txt", time.Hour), a.orphan(orders, "metadata/version-hint.text", time.Hour),
		a.orphan(orders, "data/_temporary/0.parquet", time.Hour),
	}
	orphans := []string{a.orphan(orders, "data/_p=1/x.parquet", time.Hour), a.orphan(orders, "metadata/x-m0.avro", time.Hour)}
	a.gc(0)
	a.wantGone(append(old.files(), orphans...)...)
	a.wantKept(append(now.files(), strangers...)...)

	theirs := writeFile(t, "file://"+a.dir+"/chosen/metadata/v1.metadata.json", fmt.Sprintf(`{"table-uuid":%q}`, newID()))
	data := a.orphan(orders, "data/y.parquet", time.Hour)
	wantSkipped(t, a.gc(0), SkipShared)
	a.wantKept(theirs, data)
}

func TestGCRefusesATableThatHoldsTheWarehouse(t *testing.T) {
	a, _ := twoNodes(t)
	a.createAt(orders, "", nil)
	file := a.orphan(orders, "data/x.parquet", time.Hour)
	wantSkipped(t, a.gc(0), SkipUnreadable)
	a.wantKept(file)
}

func TestGCStaysInItsScope(t *testing.T) {
	a, _ := twoNodes(t)
	old, _ := twoVersions(t, a)
	alike := Path{"ns", "orders2"}
	must(t, a.create(alike))
	spared := a.overwrite(alike)
	a.overwrite(alike)
	a.gc(0, orders...)
	a.wantGone(old.files()...)
	a.wantKept(spared.files()...)
	a.gc(0, ns...)
	a.wantGone(spared.files()...)
	wantErr(t, errOf(a.StartGC(a.ctx, other, GCOptions{}, false)), ErrNoEntry)
	wantErr(t, errOf(a.StartGC(a.ctx, nil, GCOptions{OlderThanMS: new(int64(-1))}, false)), ErrInvalid)
}

func TestGCWaitsForFsck(t *testing.T) {
	a, b := twoNodes(t)
	old, _ := twoVersions(t, a)
	a.beforeSweep(func() {
		must(t, errOf(b.svc.ledger.Update(b.ctx, ledger.Request{Line: store.Root}, func(tx *ledger.Tx) error { return tx.AddJob(store.Hold, struct{}{}) })))
	})
	if j := a.runGC(a.queueGC(0, false)); j.State != JobFailed || !strings.Contains(j.Error, "fsck") {
		t.Fatalf("job = %+v", j)
	}
	a.wantKept(old.files()...)
	wantErr(t, errOf(a.StartGC(a.ctx, nil, GCOptions{}, false)), ErrConflict)
}

func TestScheduleQueuesOneRunForEachInterval(t *testing.T) {
	a, b := twoNodes(t)
	old, _ := twoVersions(t, a)
	check := func(n *node, after time.Duration, jobs int, unscheduled float64) {
		t.Helper()
		must(t, n.svc.collector.checkSchedules(n.ctx, time.Now().Add(after), map[string]time.Time{}))
		listed, err := n.Jobs(n.ctx)
		if got := testutil.ToFloat64(n.svc.opts.Ledger.Metrics.GC.Unscheduled); err != nil || len(listed) != jobs || got != unscheduled {
			t.Fatalf("%d jobs, %v, and %v catalogs without a schedule; want %d and %v", len(listed), err, got, jobs, unscheduled)
		}
	}
	check(a, 0, 0, 1)
	wantErr(t, a.ScheduleGC(a.ctx, &GCSchedule{EveryMS: 1}), ErrInvalid)
	must(t, a.ScheduleGC(a.ctx, &GCSchedule{EveryMS: time.Hour.Milliseconds(), GCOptions: GCOptions{OlderThanMS: new(int64(0))}}))
	check(a, 0, 1, 0)
	check(b, 2*time.Hour, 1, 0) // The first has yet to end.
	must(t, b.svc.collector.runPending(b.ctx, ""))
	a.wantGone(old.files()...)
	check(a, time.Minute, 1, 0)
	check(a, 2*time.Hour, 2, 0)
	must(t, firstError(a.svc.collector.runPending(a.ctx, ""), a.ScheduleGC(a.ctx, nil)))
	check(a, 9*time.Hour, 2, 1)
}

func TestGCKeepsWhatCanBeUndropped(t *testing.T) {
	onBothStores(t, func(t *testing.T, a, b *node) {
		old, now := twoVersions(t, a)
		must(t, a.SetRetention(a.ctx, new(time.Hour), nil))
		must(t, a.purge(orders))
		orphan := writeFile(t, now.data+".orphan.parquet", "x")
		a.beforeSweep(func() { must(t, b.on("main").undrop(Table, orders)) })
		a.gc(0)
		a.wantGone(orphan)
		a.wantKept(append(old.files(), now.files()...)...)

		// With no hold, the undrop is too late once the horizon has risen, and lands no more if it was decided before.
		must(t, a.DropTable(a.ctx, orders, false))
		must(t, a.SetRetention(a.ctx, new(time.Duration(0)), nil))
		b.interleave(func() error {
			must(t, a.purgeDropped(orders))
			a.gc(0)
			return nil
		})
		wantErr(t, b.on("main").undrop(Table, orders), ErrNoEntry)
		a.wantExactly()
		a.wantRecords(0)
	})
}

func TestGCEmptiesAPurgedFileset(t *testing.T) {
	a, _ := twoNodes(t)
	n := a.within("files", Filesets)
	must(t, n.SetCleanup(n.ctx, CleanupByTarn))
	n = n.on("main")
	fill := func(name string, managed bool, dir string) string {
		return "file://" + n.fileset(ns.Child(name), managed, dir)
	}
	tagged := fill("tagged", true, "a")
	n.tagAs("v1")
	gone, external, live := fill("gone", true, "b"), fill("external", false, "c"), fill("live", true, "d")
	outer, inner := fill("outer", true, "e"), fill("inner", false, "e/f")
	for _, name := range []string{"tagged", "gone", "external", "outer"} {
		must(t, n.DropAsset(n.ctx, Fileset, ns.Child(name)))
	}
	hidden := writeFile(t, "file://"+n.dir+"/b/_x/.y", "x")
	n.gc(time.Hour)
	n.wantKept(gone, hidden)
	wantSkipped(t, n.gc(0), SkipShared)
	n.wantExactly(tagged, external, live, outer, inner)
}
