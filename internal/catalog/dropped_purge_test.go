package catalog

import (
	"os"
	"testing"
	"time"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

func (n *node) hold() {
	n.t.Helper()
	must(n.t, n.SetRetention(n.ctx, new(time.Hour), nil))
}

// tend does the leader's chore as it would after some time.
func (n *node) tend(after time.Duration) {
	n.t.Helper()
	must(n.t, n.svc.tendDropped(n.ctx, time.Now().Add(after)))
}

func (n *node) stallJobs() {
	must(n.t, errOf(n.store.Append(n.ctx, store.Root, []*store.Write{{Jobs: []store.Job{store.NewHold("test")}}})))
}

// drawHorizon commits a horizon that retains every commit, as a collection by a clock that is ahead would.
func (n *node) drawHorizon(ahead time.Duration) error {
	return errOf(writeControl(n.ctx, n.Catalog, "", nil, func(tx *ledger.Tx) (none struct{}, _ error) {
		return none, tx.Put(newRow(n.ctx, horizonKey, kindHorizon), horizonBody{At: time.Now().Add(ahead)}, nil)
	}))
}

func TestPurgeOfADroppedTable(t *testing.T) {
	n, _ := twoNodes(t)
	must(t, n.create(orders))
	n.fill(orders)
	wantErr(t, n.purgeDropped(orders), ErrNoEntry)
	must(t, firstError(n.do("drop ns.orders"), n.purgeDropped(orders)))
	n.wantExactly()
	n.wantDropped(Table, "")
	wantErr(t, n.undrop(Table, orders), ErrPurged)
	wantErr(t, errOf(n.CreateRef(n.ctx, TagRef, "old", rev("main~2"))), ErrBelowHorizon)
	head := n.head()
	if must(t, n.purgeDropped(orders)); n.head() != head {
		t.Fatal("a second purge made a commit")
	}
}

func TestAHoldDelaysAPurge(t *testing.T) {
	for name, purge := range map[string]func(*node) error{
		"with the drop": func(n *node) error { return n.purge(orders) },
		"afterwards":    func(n *node) error { return firstError(n.do("drop ns.orders"), n.purgeDropped(orders)) },
	} {
		t.Run(name, func(t *testing.T) {
			n, _ := twoNodes(t)
			n.hold()
			must(t, n.create(orders))
			n.fill(orders)
			files := n.files("")
			must(t, purge(n))
			n.wantDropped(Table, "ns.orders!")
			must(t, n.undrop(Table, orders))
			n.tend(2 * time.Hour)
			n.wantExactly(files...)

			must(t, firstError(purge(n), n.SetRetention(n.ctx, new(time.Duration), nil)))
			n.tend(59 * time.Minute)
			n.wantExactly(files...)
			n.tend(61 * time.Minute)
			n.wantExactly()
			wantErr(t, n.undrop(Table, orders), ErrPurged) // By a clock that is behind the leader's.
		})
	}
}

func TestAHoldCoversManagedFilesets(t *testing.T) {
	n, _ := filesets(t)
	n.hold()
	file := n.fileset(photos, true, "")
	must(t, firstError(n.DropAsset(n.ctx, Fileset, photos), n.undrop(Fileset, photos), n.DropAsset(n.ctx, Fileset, photos)))
	wantKept(t, file, true)
	n.tend(2 * time.Hour)
	wantKept(t, file, false)
	wantErr(t, n.undrop(Fileset, photos), ErrPurged)

	file = n.fileset(photos, true, "")
	must(t, firstError(n.DropAsset(n.ctx, Fileset, photos), n.svc.DropCatalog(n.ctx, n.name, true)))
	wantKept(t, file, false)
}

func TestAPurgeSparesWhatCanBeUndropped(t *testing.T) {
	n, shared, own := neighbours(t)
	must(t, firstError(n.do("drop ns.other"), n.purge(orders)))
	wantKept(t, local(shared), true)
	wantKept(t, local(own), false)
	must(t, firstError(n.undrop(Table, other), n.purge(other)))
	n.wantFiles(".avro", 0)

	// One whose files an engine has deleted is in nobody's way.
	def := TableDefinition{Schema: schema, Location: "file://" + n.dir + "/again"}
	must(t, errOf(n.CreateTable(n.ctx, nsT, def)))
	must(t, firstError(os.Remove(local(n.fileOf(nsT))), n.do("drop ns.t"), errOf(n.CreateTable(n.ctx, nsT, def))))
	data := n.fill(nsT)
	must(t, n.purge(nsT))
	wantKept(t, local(data), false)

	n = n.within("files", Filesets)
	file := n.fileset(photos, false, "both")
	n.fileset(other, true, "both")
	must(t, firstError(n.DropAsset(n.ctx, Fileset, photos), n.DropAsset(n.ctx, Fileset, other)))
	wantKept(t, file, true)
}

func TestAPurgeHoldsForEveryRefWithThatDrop(t *testing.T) {
	main, _, dev := forked(t)
	must(t, firstError(main.do("drop ns.t"), dev.do("drop ns.t")))
	later, files := main.branch("later"), main.files("")
	must(t, later.purgeDropped(nsT))
	wantErr(t, main.undrop(Table, nsT), ErrPurged)
	main.tend(time.Hour)
	main.wantExactly(files...)

	must(t, main.forgetDropped(main.ctx, []string{dev.dropped(Table)[0].ID}))
	main.wantRecords(0)
	later.wantRecords(0)
	must(t, dev.undrop(Table, nsT))
}

func TestPurgeAfterAnAge(t *testing.T) {
	n, _ := twoNodes(t)
	must(t, firstError(n.create(other), errOf(n.UnregisterTable(n.ctx, other))))
	theirs := n.files("")
	must(t, n.do("create ns.t; drop ns.t; mkdir b; rmdir b"))
	n.tend(1000 * time.Hour)
	n.wantDropped(Table, "ns.other ns.t")
	for _, bad := range []time.Duration{-time.Hour, time.Millisecond, MaxRetention + 1} {
		wantErr(t, n.SetRetention(n.ctx, nil, &bad), ErrInvalid)
	}

	must(t, n.SetRetention(n.ctx, new(time.Hour), new(24*time.Hour)))
	n.tend(23 * time.Hour)
	if ids, err := n.purgeAged(n.ctx, time.Now().Add(25*time.Hour), true); err != nil || len(ids) != 2 {
		t.Fatal(ids, err)
	}
	n.wantDropped(Table, "ns.other ns.t")
	n.tend(25 * time.Hour)
	n.wantDropped(Table, "ns.other ns.t!")
	must(t, n.forgetDropped(n.ctx, []string{n.dropped(Table)[1].ID}))
	n.wantRecords(3)
	n.tend(27 * time.Hour)
	n.wantExactly(theirs...)
	n.wantRecords(1)
}
