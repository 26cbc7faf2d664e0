package catalog

import (
	"errors"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
)

func TestOnlyCommitsThatMayCostFilesRaiseTheHorizon(t *testing.T) {
	n, _ := twoNodes(t)
	must(t, errors.Join(n.create(orders), n.create(other)))
	_, empty := n.load(orders)
	entry, err := n.find(n.ctx, Table, orders)
	must(t, err)
	refill := func() error { n.fill(orders); return nil }
	for _, c := range []struct {
		name   string
		raises bool
		do     func() error
	}{
		{"append", false, refill},
		{"overwrite with fewer snapshots", true, func() error { return errOf(n.Register(n.ctx, Table, orders, empty.Location, true)) }},
		{"append again", false, refill},
		{"expiry", true, func() error { return n.update(expire) }},
		{"a log with room", false, func() error { return n.update(setting(eager, "true")) }},
		{"a shorter log, kept", false, func() error { return n.update(setting(eager, "false", "write.metadata.previous-versions-max", "1")) }},
		{"delete after commit", true, func() error { return n.update(setting(eager, "true")) }},
		{"a true that only PyIceberg reads", true, func() error { return n.update(setting(eager, "yes")) }},
		{"drop", false, func() error { return n.DropTable(n.ctx, other, false) }},
		{"purge", true, func() error { return n.purge(orders) }},
	} {
		before := n.head()
		must(t, c.do())
		if head := n.head(); head == before || (n.horizon() == head) != c.raises {
			t.Errorf("%s: head went from %s to %s, and the horizon is %s; want raised = %t", c.name, before, head, n.horizon(), c.raises)
		}
	}
	n.wantPurgeRecorded(entry.ID)
}

func (n *node) wantPurgeRecorded(id string) {
	n.t.Helper()
	head, err := n.point(n.ctx)
	must(n.t, err)
	log, err := n.svc.ledger.Log(n.ctx, head, 1)
	must(n.t, err)
	var details commitDetails
	must(n.t, json.Unmarshal(log[0].Details, &details))
	if !slices.Equal(details.Purged, []string{id}) {
		n.t.Errorf("purged = %v, want %s", details.Purged, id)
	}
}

func (n *node) wantSnapshots(want int) {
	n.t.Helper()
	if table, _ := n.load(orders); table.Summary().Snapshots != want {
		n.t.Errorf("%s has %d snapshots, want %d", n.rev, table.Summary().Snapshots, want)
	}
}

func TestFirstBranchOvertakesAnExpiry(t *testing.T) {
	slow, rival := filledTable(t)
	files := slow.files("")
	slow.interleave(func() error { return errOf(rival.CreateRef(rival.ctx, BranchRef, "dev", Revision{})) })
	wantLeftToTarn(t, slow.update(expire), "snapshots")
	slow.on("main").wantSnapshots(1)
	slow.on("dev").wantSnapshots(1)
	slow.wantExactly(files...)
}

func TestFirstBranchOvertakesAPurge(t *testing.T) {
	slow, rival := filledTable(t)
	entry, err := slow.find(slow.ctx, Table, orders)
	must(t, err)
	files, horizon := slow.files(""), slow.horizon()
	slow.interleave(func() error { return errOf(rival.CreateRef(rival.ctx, BranchRef, "dev", Revision{})) })
	must(t, slow.purge(orders))
	wantErr(t, slow.Exists(slow.ctx, Table, orders), ErrNoTable)
	slow.wantPurgeRecorded(entry.ID)
	slow.wantPending(0)
	slow.wantExactly(files...)
	slow.on("dev").wantSnapshots(1)
	if slow.horizon() != horizon {
		t.Error("a purge that kept its files raised the horizon")
	}
}

func TestFirstBranchOvertakesADeleteAfterCommit(t *testing.T) {
	slow, rival := deletingTable(t)
	must(t, slow.churn())
	slow.interleave(func() error { return errOf(rival.CreateRef(rival.ctx, BranchRef, "dev", rev("main"))) })
	reply, err := slow.CommitTable(slow.ctx, setProperty(orders, "k", "4"))
	must(t, err)
	wantStamp(t, reply.JSON, eagerStamped) // PyIceberg goes by the reply.
	slow.wantFiles(".metadata.json", 3)
}

func TestCleanupOvertakesTheFirstBranch(t *testing.T) {
	for name, c := range map[string]struct {
		clean func(*node) error
		check func(dev *node)
	}{
		"expiry": {func(n *node) error { return n.update(expire) }, func(dev *node) { dev.wantSnapshots(0) }},
		"purge": {func(n *node) error { return n.purge(orders) }, func(dev *node) {
			wantErr(dev.t, dev.Exists(dev.ctx, Table, orders), ErrNoTable)
			dev.wantExactly()
		}},
	} {
		t.Run(name+", from the head", func(t *testing.T) {
			slow, rival := filledTable(t)
			slow.interleave(func() error { return c.clean(rival) })
			c.check(slow.branch("dev"))
		})
		t.Run(name+", from a commit", func(t *testing.T) {
			slow, rival := filledTable(t)
			from := rev(slow.head())
			slow.interleave(func() error { return c.clean(rival) })
			wantErr(t, errOf(slow.CreateRef(slow.ctx, BranchRef, "dev", from)), ErrBelowHorizon)
			wantErr(t, errOf(slow.At(slow.ctx, rev("dev"))), ErrNoRef)
		})
	}
}

// The write has found its branch, which is deleted before it can commit.
func TestKeyedWriteToABranchThatGoes(t *testing.T) {
	n, rival := filledTable(t)
	dev := n.branch("dev")
	keyed := func(key string) error {
		return errOf(dev.Once(Once{key, key}).CommitTable(dev.ctx, setProperty(orders, key, "v")))
	}
	must(t, keyed("landed"))
	dev.interleave(func() error { return errOf(rival.DeleteRef(rival.ctx, "dev", Expected{})) })
	must(t, keyed("landed"))
	wantErr(t, keyed("late"), ErrNoRef)
	must(t, errOf(rival.RestoreRef(rival.ctx, "dev")))
	wantErr(t, keyed("late"), ErrNoRef) // Its client has deleted its files.
}
