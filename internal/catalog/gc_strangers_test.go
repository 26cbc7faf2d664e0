package catalog

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/store/sqlite"
)

// Cases in which a table looks like Tarn's alone, or a file like a table's own, and is not.

// strangerBeside is another service with its own store, on the same storage.
func strangerBeside(t *testing.T, main *node) *node {
	s, err := sqlite.Open(t.Context(), t.TempDir())
	must(t, err)
	stranger := &site{t, s, main.dir}
	t.Cleanup(func() { must(t, s.Close()) })
	theirs := stranger.start()
	must(t, errOf(theirs.CreateNamespace(theirs.ctx, ns, nil)))
	return theirs
}

func TestAllowingGCDoesNotEndAMigration(t *testing.T) {
	main, _ := twoNodes(t)
	theirs := strangerBeside(t, main)
	theirs.createWith(orders, props{"gc.enabled": "false"})
	theirs.overwrite(orders)
	must(t, errOf(main.Migrate(main.ctx, Migration{Kind: Table, Path: orders, Location: second(theirs.load(orders)).Location})))
	live := theirs.overwrite(orders)
	main.gc(0)
	must(t, errOf(main.AllowGC(main.ctx, orders)))
	main.gc(0)
	main.wantKept(live.files()...)
}

func TestGCSparesATableMigratedOntoABranch(t *testing.T) {
	main, _ := twoNodes(t)
	theirs := strangerBeside(t, main)
	must(t, theirs.create(orders))
	theirs.overwrite(orders)
	trial := main.branch("trial")
	must(t, errOf(trial.Migrate(main.ctx, Migration{Kind: Table, Path: orders, Location: second(theirs.load(orders)).Location})))
	live := theirs.overwrite(orders)
	main.gc(0)
	main.wantKept(live.files()...)
}

func TestGCObeysATableThatOnlyATagHas(t *testing.T) {
	main, _ := twoNodes(t)
	theirs := strangerBeside(t, main)
	theirs.createWith(orders, props{"gc.enabled": "false"})
	theirs.overwrite(orders)
	trial := main.branch("trial")
	must(t, trial.register(orders, second(theirs.load(orders)).Location))
	trial.tagAs("v1")
	main.deleteRef("trial")
	live := theirs.overwrite(orders)
	main.gc(0)
	main.wantKept(live.files()...)
}

func TestGCObeysAnAbandonedTablesLastWish(t *testing.T) {
	main, _ := twoNodes(t)
	dev := main.branch("dev")
	must(t, dev.create(orders))
	w := dev.overwrite(orders)
	must(t, dev.Rename(dev.ctx, Table, orders, other))
	must(t, dev.set(other, iceberg.GCEnabled, "false"))
	main.deleteRef("dev")
	main.gc(0)
	main.wantKept(w.files()...)
}

func handOver(t *testing.T, main, dev *node) written {
	m, err := dev.UnregisterTable(dev.ctx, orders)
	must(t, err)
	theirs := strangerBeside(t, main)
	must(t, theirs.register(orders, m.Location))
	return theirs.overwrite(orders)
}

func TestGCSparesAnUnregisteredTableThatATagHas(t *testing.T) {
	main, _ := twoNodes(t)
	dev := main.branch("dev")
	must(t, dev.create(orders))
	dev.overwrite(orders)
	dev.tagAs("v1")
	live := handOver(t, main, dev)
	main.deleteRef("dev")
	main.gc(0)
	main.wantKept(live.files()...)
}

func TestGCRemembersADropThroughPruning(t *testing.T) {
	main, _ := twoNodes(t)
	dev := main.branch("dev")
	must(t, dev.create(orders))
	first := dev.overwrite(orders)
	live := handOver(t, main, dev)
	dev.createWith(orders, props{"gc.enabled": "false"}) // Or one with a young file: anything that spares the key.
	main.deleteRef("dev")
	main.gc(0)
	main.wantKept(append(first.files(), live.files()...)...)
	main.gc(0)
	main.wantKept(append(first.files(), live.files()...)...)
}

func TestGCSparesTheNamesakeOfAnImportedFile(t *testing.T) {
	a, _ := twoNodes(t)
	a.createAt(orders, "chosen", nil)
	imported := a.orphan(orders, "raw/2025/part-0.parquet", time.Hour)
	stranger := a.orphan(orders, "raw/2026/part-0.parquet", time.Hour)
	a.overwrite(orders, func(string) string { return imported }) // add_files
	a.overwrite(orders)
	a.gc(0)
	a.wantKept(stranger)
}

func TestGCSeesAStrangerWhoseMetadataHasANeededName(t *testing.T) {
	a, _ := twoNodes(t)
	theirs := strangerBeside(t, a)
	hadoop := func(path Path, dir string) (string, written) {
		theirs.createAt(path, dir, nil)
		w := theirs.overwrite(path)
		table, m := theirs.load(path)
		name := filepath.Dir(local(m.Location)) + "/v2.metadata.json"
		must(t, os.Rename(local(m.Location), name))
		must(t, os.Remove(local(table.PreviousFiles()[0])))
		return "file://" + name, w
	}
	outer, _ := hadoop(orders, "hadoop")
	_, inner := hadoop(other, "hadoop/archive")
	must(t, a.register(orders, outer))
	a.gc(0)
	a.wantKept(inner.files()...)
}

func TestGCSparesAStrangerInTheMetadataPath(t *testing.T) {
	a, _ := twoNodes(t)
	a.createAt(orders, "chosen", map[string]string{"write.metadata.path": "file://" + a.dir + "/pool"})
	stranger := writeFile(t, "file://"+a.dir+"/pool/theirs.parquet", "x")
	a.backdate()
	a.gc(0)
	a.wantKept(stranger)
}

func TestGCRefusesAManifestListCutAfterItsHeader(t *testing.T) {
	a, _ := twoNodes(t)
	_, w := twoVersions(t, a)
	content, err := os.ReadFile(local(w.list))
	must(t, err)
	must(t, os.Truncate(local(w.list), int64(strings.Index(string(content), string(content[len(content)-16:]))+16)))
	a.gc(0)
	a.wantKept(w.data, w.manifest)
}

func TestRegisterOverATableIsRefusedInMidSweep(t *testing.T) {
	a, b := twoNodes(t)
	must(t, a.SetCleanup(a.ctx, CleanupByTarn))
	must(t, a.create(orders))
	dev := a.branch("dev")
	w := dev.overwrite(orders)
	_, m := dev.load(orders)
	a.deleteRef("dev")
	var err error
	calls := 0
	a.svc.collector.beforeSweep = func() {
		if calls++; calls == 2 {
			err = errOf(b.on("main").Register(b.ctx, Table, orders, m.Location, true))
		}
	}
	j, failure := a.StartGC(a.ctx, nil, GCOptions{OlderThanMS: new(int64(0)), Rate: 2}, false)
	must(t, failure)
	a.runGC(j)
	wantErr(t, err, ErrConflict)
	a.wantGone(w.files()...)
}

func TestMergeKeepsDocumentationThatFollowsExpiry(t *testing.T) {
	for _, collect := range []bool{false, true} {
		main, _ := twoNodes(t)
		twoVersions(t, main)
		dev := main.branch("dev")
		if collect {
			main.gc(0)
		}
		must(t, dev.reput(orders, func(c *Content) { c.Documentation = &Documentation{Text: "new"} })())
		must(t, main.merge("dev"))
		if main.content(orders).Documentation == nil {
			t.Errorf("gc=%v: the merge lost dev's change", collect)
		}
	}
}

func TestHorizonCountsABranchAtTheEmptyCommit(t *testing.T) {
	a, b := twoNodes(t)
	twoVersions(t, a)
	b.interleave(func() error { a.gc(time.Hour); return nil })
	must(t, errOf(b.CreateRef(b.ctx, BranchRef, "fresh", rev(commitID(store.Point{})))))
	fresh := b.on("fresh")
	must(t, errOf(fresh.CreateNamespace(b.ctx, ns, nil)))
	must(t, fresh.create(other))
	w := fresh.overwrite(other)
	if _, err := fresh.CreateRef(b.ctx, TagRef, "v1", fresh.rev); err != nil {
		t.Error("a tag of its head:", err)
	}
	a.deleteRef("fresh")
	a.backdate()
	a.gc(time.Hour)
	a.wantKept(w.files()...)
}

func TestAllowGCFreesATableThatWasPurgedWithoutIt(t *testing.T) {
	a, _ := twoNodes(t)
	twoVersions(t, a)
	must(t, a.set(orders, iceberg.GCEnabled, "false"))
	must(t, a.purge(orders))
	wantSkipped(t, a.gc(0), SkipDisabled)
	must(t, errOf(a.AllowGC(a.ctx, orders)))
	a.gc(0)
	a.wantExactly()
}

func TestGCNamesAMetadataFileThatDoesNotParse(t *testing.T) {
	a, _ := twoNodes(t)
	a.createAt(orders, "chosen", nil)
	torn := a.orphan(orders, "metadata/00001-"+newID()+".metadata.json", time.Hour)
	r := a.gc(0)
	if wantSkipped(t, r, SkipUnreadable); !strings.Contains(r.Skipped[0].Detail, torn) {
		t.Fatal(r.Skipped[0].Detail)
	}
}

func TestATwinInADroppedCatalogHasNotComeBack(t *testing.T) {
	a, _ := twoNodes(t)
	twoVersions(t, a)
	m, err := a.UnregisterTable(a.ctx, orders)
	must(t, err)
	trial := a.within("trial", Relational)
	must(t, trial.register(orders, m.Location))
	must(t, a.svc.DropCatalog(a.ctx, trial.name, true))
	theirs := strangerBeside(t, a)
	must(t, theirs.register(orders, m.Location))
	live := theirs.overwrite(orders)
	wantSkipped(t, a.gc(0), SkipDropped)
	a.wantKept(live.files()...)
}

func TestAPurgeFreesNoTableThatWasReplaced(t *testing.T) {
	for name, purge := range map[string]func(a *node) error{
		"undone":            func(a *node) error { return firstError(a.purge(orders), a.undrop(Table, orders)) },
		"on another branch": func(a *node) error { return a.branch("dev").purge(orders) },
	} {
		t.Run(name, func(t *testing.T) {
			a, _ := twoNodes(t)
			_, w := twoVersions(t, a)
			must(t, firstError(a.SetRetention(a.ctx, new(time.Hour), nil), a.create(other)))
			if name != "undone" {
				must(t, a.SetRetention(a.ctx, new(time.Duration(0)), nil))
			}
			must(t, purge(a))
			must(t, errOf(a.Register(a.ctx, Table, orders, second(a.load(other)).Location, true)))
			for range 2 {
				wantSkipped(t, a.gc(0), SkipAbandoned)
				a.wantKept(w.files()...)
			}
		})
	}
}

func TestATableThatReplacedAnotherCanBePurged(t *testing.T) {
	a, _ := twoNodes(t)
	_, replaced := twoVersions(t, a)
	theirs := strangerBeside(t, a)
	must(t, theirs.create(other))
	w := theirs.overwrite(other)
	must(t, errOf(a.Register(a.ctx, Table, orders, second(theirs.load(other)).Location, true)))
	must(t, a.purge(orders))
	a.gc(0)
	a.wantGone(w.files()...)
	a.wantKept(replaced.files()...)
}

func TestAnUndonePurgeDoesNotSpeakForAnAbandonedTable(t *testing.T) {
	a, _ := twoNodes(t)
	must(t, a.SetRetention(a.ctx, new(time.Hour), nil))
	dev := a.branch("dev")
	must(t, dev.create(orders))
	w := dev.overwrite(orders)
	must(t, firstError(dev.purge(orders), dev.undrop(Table, orders), dev.set(orders, iceberg.GCEnabled, "false")))
	a.deleteRef("dev")
	wantSkipped(t, a.gc(0), SkipDisabled)
	a.wantKept(w.files()...)
}

func TestGCObeysAPurgedTableBesideAnOlderBranch(t *testing.T) {
	for _, onBoth := range []bool{false, true} {
		a, _ := twoNodes(t)
		twoVersions(t, a)
		dev := a.branch("dev")
		must(t, a.set(orders, iceberg.GCEnabled, "false"))
		w := a.overwrite(orders)
		if must(t, a.purge(orders)); onBoth {
			must(t, dev.purge(orders))
		}
		wantSkipped(t, a.gc(0), SkipDisabled)
		a.wantKept(w.files()...)
		must(t, errOf(a.AllowGC(a.ctx, orders)))
		wantSkipped(t, a.gc(0))
		a.wantGone(w.files()...)
	}
}

func TestAPurgedTableInsideAFilesetIsReportedAndRemembered(t *testing.T) {
	a, _ := twoNodes(t)
	must(t, a.SetCleanup(a.ctx, CleanupByTarn))
	a.createAt(orders, "landing/orders", nil)
	w := a.overwrite(orders)
	a.within("files", Filesets).fileset(ns.Child("landing"), false, "landing")
	must(t, a.purge(orders))
	wantSkipped(t, a.gc(0), SkipShared)
	a.wantKept(w.files()...)
	a.wantRecords(1)
}

// A reset takes back a purge as an undrop does, but leaves it at the end of a line.
func TestAPurgeThatAResetUndidDoesNotSpeakForATable(t *testing.T) {
	for reason, after := range map[SkipReason]func(main, dev *node) written{
		SkipDropped: func(main, dev *node) written { return handOver(main.t, main, dev) },
		SkipDisabled: func(_, dev *node) written {
			must(dev.t, dev.set(orders, iceberg.GCEnabled, "false"))
			return dev.overwrite(orders)
		},
	} {
		t.Run(string(reason), func(t *testing.T) {
			main, _ := twoNodes(t)
			dev := main.branch("dev")
			must(t, dev.create(orders))
			dev.overwrite(orders)
			before := dev.head()
			must(t, firstError(dev.purge(orders), errOf(dev.ResetRef(dev.ctx, "dev", Expected{}, rev(before)))))
			live := after(main, main.on("dev"))
			main.deleteRef("dev")
			main.wantSpared(2, reason, live.files()...)
		})
	}
}

func TestADeletedBranchsPurgeDoesNotOutweighADrop(t *testing.T) {
	main, _ := twoNodes(t)
	dev := main.branch("dev")
	must(t, dev.create(orders))
	dev.overwrite(orders)
	must(t, dev.branch("trial").purge(orders))
	main.deleteRef("trial")
	live := handOver(t, main, dev)
	main.deleteRef("dev")
	main.wantSpared(1, SkipDropped, live.files()...)
}

// With no purge at all, such a table is abandoned, and stays.
func TestAPurgeThatWasTakenBackFreesNoRegisteredTable(t *testing.T) {
	for name, purge := range map[string]func(dev *node) error{
		"reset": func(dev *node) error {
			before := dev.head()
			return firstError(dev.purge(orders), errOf(dev.ResetRef(dev.ctx, "dev", Expected{}, rev(before))))
		},
		"deleted": func(dev *node) error {
			return firstError(dev.branch("trial").purge(orders), errOf(dev.DeleteRef(dev.ctx, "trial", Expected{})))
		},
	} {
		t.Run(name, func(t *testing.T) {
			main, _ := twoNodes(t)
			theirs := strangerBeside(t, main)
			must(t, theirs.create(orders))
			theirs.overwrite(orders)
			dev := main.branch("dev")
			must(t, dev.register(orders, second(theirs.load(orders)).Location))
			must(t, purge(dev))
			main.deleteRef("dev")
			live := theirs.overwrite(orders)
			main.wantSpared(2, SkipAbandoned, live.files()...)
		})
	}
}

// Another branch knows nothing of an unregister, whatever it goes on to do with the table.
func TestAnUnregisterOutlivesItsBranch(t *testing.T) {
	for name, fate := range map[string]func(trial *node) error{
		"kept":    func(*node) error { return nil },
		"purged":  func(trial *node) error { return trial.purge(orders) },
		"dropped": func(trial *node) error { return trial.do("drop ns.orders") },
	} {
		t.Run(name, func(t *testing.T) {
			main, _ := twoNodes(t)
			dev := main.branch("dev")
			must(t, dev.create(orders))
			first := dev.overwrite(orders)
			trial, last := dev.branch("trial"), second(dev.load(orders)).Location
			live := handOver(t, main, dev)
			main.deleteRef("dev")
			if must(t, fate(trial)); name == "purged" {
				must(t, os.Remove(local(last))) // Its new catalog tidies up.
			}
			for round := range 3 {
				if round == 1 && name == "dropped" {
					must(t, trial.purgeDropped(orders))
				}
				main.wantSpared(1, SkipDropped, append(first.files(), live.files()...)...)
			}
		})
	}
}

func TestATableThatComesBackEndsItsUnregister(t *testing.T) {
	main, _ := twoNodes(t)
	dev := main.branch("dev")
	must(t, dev.create(orders))
	dev.overwrite(orders)
	m, err := dev.UnregisterTable(dev.ctx, orders)
	must(t, err)
	main.deleteRef("dev")
	wantSkipped(t, main.gc(0), SkipDropped)
	must(t, main.register(orders, m.Location))
	wantSkipped(t, main.gc(0))
	must(t, main.purge(orders))
	wantSkipped(t, main.gc(0))
	main.wantExactly()
}

func TestAnUndropOnALaterLineEndsAnUnregister(t *testing.T) {
	main, _ := twoNodes(t)
	dev := main.branch("dev")
	must(t, dev.create(orders))
	old, now := dev.overwrite(orders), dev.overwrite(orders)
	must(t, errOf(dev.UnregisterTable(dev.ctx, orders)))
	trial := dev.branch("trial")
	main.deleteRef("dev")
	must(t, trial.undrop(Table, orders))
	wantSkipped(t, main.gc(0))
	main.wantGone(old.files()...)
	main.wantKept(now.files()...)
	must(t, trial.purge(orders))
	wantSkipped(t, main.gc(0))
	main.wantExactly()
}

func TestAnUnregisterThatARefHasHoldsBackNoPruning(t *testing.T) {
	pruned := func(drop func(*node) error) int64 {
		a, _ := twoNodes(t)
		twoVersions(t, a)
		must(t, drop(a))
		r := a.gc(0)
		wantSkipped(t, r, SkipDropped)
		return r.Rows
	}
	want := pruned(func(a *node) error { return a.do("drop ns.orders") })
	if got := pruned(func(a *node) error { return errOf(a.UnregisterTable(a.ctx, orders)) }); got != want || want == 0 {
		t.Errorf("pruned %d rows after an unregister, and %d after a drop", got, want)
	}
}
