package catalog

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/tarncatalog/tarn/internal/lock"
	"github.com/tarncatalog/tarn/internal/store"
)

func TestCommitBetweenMarkAndSweepLosesNoFile(t *testing.T) {
	for name, commit := range map[string]func(b *node, w written){
		"on its branch":   func(b *node, w written) { must(b.t, errOf(b.CommitTable(b.ctx, w.change))) },
		"on a new branch": func(b *node, w written) { must(b.t, errOf(b.branch("dev").CommitTable(b.ctx, w.change))) },
		"under a new name": func(b *node, w written) {
			w.change.Path = other
			must(b.t, firstError(b.Rename(b.ctx, Table, orders, other), errOf(b.CommitTable(b.ctx, w.change))))
		},
		"and is tagged and undone": func(b *node, w written) {
			must(b.t, errOf(b.CommitTable(b.ctx, w.change)))
			b.tagAs("v1")
			must(b.t, errOf(b.ResetRef(b.ctx, "main", Expected{}, rev("main~1"))))
		},
	} {
		t.Run(name, func(t *testing.T) {
			onBothStores(t, func(t *testing.T, a, b *node) {
				old, _ := twoVersions(t, a)
				late := b.prepare(orders) // To the mark, these are orphans.
				a.beforeSweep(func() { commit(b.on("main"), late) })
				a.gc(0)
				a.wantKept(late.files()...)
				a.wantGone(old.files()...)
			})
		})
	}
}

func TestRefMadeBetweenMarkAndSweepLosesNoFile(t *testing.T) {
	onBothStores(t, func(t *testing.T, a, b *node) {
		old, now := twoVersions(t, a)
		before := a.head()
		a.beforeSweep(func() {
			main := b.on("main")
			wantErr(t, errOf(main.CreateRef(b.ctx, BranchRef, "late", rev(before))), ErrBelowHorizon)
			wantErr(t, errOf(main.ResetRef(b.ctx, "main", Expected{}, rev(before))), ErrBelowHorizon)
			main.branch("dev")
		})
		a.gc(0)
		a.wantGone(old.files()...)
		a.wantKept(now.files()...)
		b.on("dev").wantSnapshots(1)
	})
}

func TestWriteThatWasDecidedBeforeTheHorizonRoseIsDecidedAgain(t *testing.T) {
	for name, write := range map[string]func(n *node, old Revision) error{
		"branch": func(n *node, old Revision) error { return errOf(n.CreateRef(n.ctx, BranchRef, "late", old)) },
		"tag":    func(n *node, old Revision) error { return errOf(n.CreateRef(n.ctx, TagRef, "late", old)) },
		"restore": func(n *node, _ Revision) error {
			err := errOf(n.RestoreRef(n.ctx, "dev"))
			if errors.Is(err, ErrNoRef) { // Its last row has been pruned.
				return ErrBelowHorizon
			}
			return err
		},
		"reset": func(n *node, old Revision) error { return errOf(n.ResetRef(n.ctx, "main", Expected{}, old)) },
		"merge": func(n *node, old Revision) error { return errOf(n.Merge(n.ctx, old, MergeOptions{})) },
		"cherry-pick": func(n *node, old Revision) error {
			return errOf(n.CherryPick(n.ctx, []Revision{old}, MergeOptions{}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			onBothStores(t, func(t *testing.T, a, b *node) {
				must(t, a.create(orders))
				dev := a.branch("dev")
				dev.overwrite(orders)
				old := rev(dev.head())
				a.deleteRef("dev")
				b.interleave(func() error {
					a.on("main").gc(0)
					return nil
				})
				wantErr(t, write(b.on("main"), old), ErrBelowHorizon)
			})
		})
	}
}

func TestHorizonCountsARefThatIsMadeWhileItIsDrawn(t *testing.T) {
	onBothStores(t, func(t *testing.T, a, b *node) {
		old, _ := twoVersions(t, a)
		a.interleave(func() error { return errOf(b.CreateRef(b.ctx, TagRef, "v1", rev("main~1"))) })
		must(t, errOf(a.raiseHorizon(a.ctx, time.Now())))
		must(t, errOf(b.CreateRef(b.ctx, BranchRef, "dev", rev("v1"))))
		a.on("main").gc(0)
		a.wantKept(old.files()...)
	})
}

func TestRegisterCannotTakeAFileThatIsBeingSwept(t *testing.T) {
	onBothStores(t, func(t *testing.T, a, b *node) {
		twoVersions(t, a)
		dev := a.branch("dev")
		onDev := dev.overwrite(orders)
		_, m := dev.load(orders)
		a.deleteRef("dev")

		// One that lands before the first batch stops the sweep.
		a.beforeSweep(func() { must(t, b.on("main").register(other, m.Location)) })
		wantSkipped(t, a.gc(0), SkipShared)
		a.wantKept(append(onDev.files(), m.Location)...)
		must(t, a.on("main").purge(other))

		// One that would land after a batch's approval is refused.
		tried := false
		a.tap.afterClaimants = func(string) {
			if jobs, _ := a.store.PendingJobs(a.ctx); len(jobs) > 1 && !tried {
				tried = true
				wantErr(t, b.on("main").register(other, m.Location), ErrConflict)
			}
		}
		if a.gc(0); !tried {
			t.Fatal("nothing was pending")
		}
		a.wantGone(onDev.files()...)
		a.wantPending(0)
	})
}

func TestDropDuringASweepStopsIt(t *testing.T) {
	a, b := twoNodes(t)
	old, _ := twoVersions(t, a)
	a.beforeSweep(func() { must(t, errOf(b.on("main").UnregisterTable(b.ctx, orders))) })
	wantSkipped(t, a.gc(0), SkipShared)
	a.wantKept(old.files()...)
}

func TestCanceledJobDeletesNoMore(t *testing.T) {
	a, b := twoNodes(t)
	old, _ := twoVersions(t, a)
	j := a.queueGC(0, false)
	a.beforeSweep(func() { must(t, errOf(b.CancelJob(b.ctx, j.ID))) })
	if j = a.runGC(j); j.State != JobCanceled {
		t.Fatalf("the job is %s", j.State)
	}
	a.wantKept(old.files()...)
	a.wantPending(0)
}

func TestDeposedLeaderDeletesNoMoreAndAnotherFinishes(t *testing.T) {
	onBothStores(t, func(t *testing.T, a, b *node) {
		old, now := twoVersions(t, a)
		must(t, a.create(other))
		old2, now2 := a.overwrite(other), a.overwrite(other)
		lease, err := a.svc.ledger.Leases().Take(a.ctx, store.Root, lock.Paths(store.Key{Parent: "cluster", Name: "leader"}))
		must(t, err)
		defer lease.Release()
		j, err := a.StartGC(a.ctx, nil, GCOptions{OlderThanMS: new(int64(0))}, false)
		must(t, err)
		batches := 0
		a.svc.collector.beforeSweep = func() {
			if batches++; batches == 2 {
				must(t, a.tap.expireLeases(context.WithoutCancel(a.ctx)))
			}
		}
		wantErr(t, a.svc.collector.runPending(a.ctx, lease.ID), store.ErrLeaseLost)
		a.wantGone(old.files()...)
		a.wantKept(old2.files()...)

		if j = b.runGC(j); j.State != JobDone || j.Report.Files != 6 || j.Report.Snapshots != 2 {
			t.Fatalf("job = %+v", j)
		}
		a.wantGone(old2.files()...)
		a.wantKept(slices.Concat(now.files(), now2.files())...)
		b.svc.janitor.round(b.ctx, "", map[store.JobID]time.Time{})
		a.wantPending(0)
	})
}
