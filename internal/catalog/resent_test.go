package catalog

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/google/uuid"
)

func TestHeldSnapshotDoesNotPassForTheRest(t *testing.T) {
	n, _ := twoNodes(t)
	must(t, errors.Join(n.create(orders), n.create(other)))
	whole := firstAppend(orders, 1, "file:///a")
	staged := Change{Path: orders, Updates: whole.Updates[:1]}
	must(t, errOf(n.CommitTable(n.ctx, staged)))
	foreign := staged
	foreign.Requirements = raw(`{"type":"assert-table-uuid","uuid":"` + uuid.NewString() + `"}`)
	altering := Change{Path: orders, Updates: slices.Concat(staged.Updates, setProperty(orders, "k", "v").Updates)}
	for i := range 2 { // The second time, the table has moved on.
		must(t, errOf(n.CommitTable(n.ctx, staged)))
		for _, c := range []Change{whole, foreign, altering} {
			wantErr(t, errOf(n.CommitTable(n.ctx, c)), ErrSnapshotHeld)
		}
		for _, path := range []Path{other, ns.Child("missing")} {
			wantErr(t, n.CommitTables(n.ctx, []Change{setProperty(path, "k", "v"), staged}), ErrSnapshotHeld)
		}
		must(t, n.set(orders, "round", strconv.Itoa(i)))
	}
}

func TestResendAfterItsChangesAreUndone(t *testing.T) {
	for name, start := range map[string]func(*testing.T) (a, b *node){
		"old files kept":    func(t *testing.T) (a, b *node) { a, b = twoNodes(t); must(t, a.create(orders)); return a, b },
		"old files deleted": deletingTable,
	} {
		t.Run(name, func(t *testing.T) {
			n, _ := start(t)
			first := firstAppend(orders, 1, "file:///a")
			first.Updates = append(first.Updates, setProperty(orders, "k", "mine").Updates...)
			must(t, errOf(n.CommitTable(n.ctx, first)))
			must(t, errOf(n.CommitTable(n.ctx, Change{Path: orders, Updates: raw(`{"action":"remove-snapshot-ref","ref-name":"main"}`)})))
			must(t, n.churn())
			_, want := n.load(orders)
			if got, err := n.CommitTable(n.ctx, first); err != nil || got.Location != want.Location {
				t.Errorf("the resend = %s, %v; want %s", got.Location, err, want.Location)
			}
		})
	}
}

func TestTransactionWritesOneFileForATable(t *testing.T) {
	n, _ := twoNodes(t)
	must(t, errors.Join(n.create(orders), n.create(other)))
	_, first := n.load(orders)
	changes := []Change{setProperty(orders, "k", "1"), setProperty(other, "k", "v"), firstAppend(orders, 1, "file:///a"), setProperty(orders, "k", "2")}
	wantErr(t, n.CommitTables(n.ctx, append(changes, firstAppend(orders, 2, "file:///b"))), ErrConflict)
	for range 2 {
		must(t, n.CommitTables(n.ctx, changes))
		n.wantFiles("", 4)
	}
	if table, _ := n.load(orders); table.Property("k") != "2" || table.Summary().SnapshotID != 1 || !slices.Equal(table.PreviousFiles(), []string{first.Location}) {
		t.Errorf("the table is %s", table.JSON())
	}
}

func TestKeyedRepeatThatFailsGetsTheFirstAnswer(t *testing.T) {
	n, cold := twoNodes(t)
	must(t, n.create(orders))
	once := Once{Key: "key", Fingerprint: "request"}
	first, err := n.Once(once).CommitTable(n.ctx, setProperty(orders, "k", "v"))
	must(t, err)
	must(t, n.set(orders, "k", "later"))
	_, later := n.load(orders)
	must(t, os.Truncate(local(later.Location), 10))
	wantErr(t, cold.set(orders, "k", "v"), ErrDamaged)
	if again, err := cold.Once(once).CommitTable(n.ctx, setProperty(orders, "k", "v")); err != nil || again.Location != first.Location {
		t.Errorf("the repeat = %s, %v; want %s", again.Location, err, first.Location)
	}
}

func TestKeyedRepeatNeverAnswersWithAnotherTable(t *testing.T) {
	n, _ := deletingTable(t)
	repeat := func() error {
		return errOf(n.Once(Once{Key: "key", Fingerprint: "request"}).CommitTable(n.ctx, setProperty(orders, "k", "v")))
	}
	must(t, errors.Join(repeat(), n.churn(), repeat(), n.purge(orders), n.create(orders)))
	wantErr(t, repeat(), ErrUnknownOutcome)
}
