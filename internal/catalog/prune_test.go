package catalog

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tarncatalog/tarn/internal/dump"
	"github.com/tarncatalog/tarn/internal/store"
)

func (n *node) pruneBefore(before time.Time, spare ...store.Key) int64 {
	n.t.Helper()
	must(n.t, errOf(n.raiseHorizon(n.ctx, before)))
	rows, err := n.prune(n.ctx, spare, nil)
	must(n.t, err)
	return rows
}

func (n *node) pruneAll(spare ...store.Key) int64 { return n.pruneBefore(time.Now(), spare...) }

func (h *prunedHistory) restoreFromDump(into store.Store) {
	from, copied := h.nodes[0], &site{h.T, into, h.nodes[0].dir}
	h.Cleanup(func() { must(h.T, into.Close()) })
	var file bytes.Buffer
	must(h.T, errOf(dump.Export(from.ctx, from.store, &file, func(int64) {})))
	must(h.T, errOf(dump.Import(from.ctx, into, &file, func(int64) {})))
	h.nodes = [2]*node{copied.start(), copied.start()}
	CheckStore(h.T, into)
	h.compare()
}

func countOf[T any](t *testing.T, rows iter.Seq2[T, error]) (n int) {
	for _, err := range rows {
		must(t, err)
		n++
	}
	return n
}

func (c *site) rowCounts() (counts map[string]int) {
	must(c.t, c.store.Scan(c.t.Context(), func(s store.Scan) error {
		counts = map[string]int{
			"lines": countOf(c.t, s.Lines()), "commits": countOf(c.t, s.Commits()), "kept": countOf(c.t, s.Kept()),
			"entries": countOf(c.t, s.Entries(store.AllLines, store.ByKey)), "keys": countOf(c.t, s.Keys()),
			"claims": countOf(c.t, s.Index(store.Claims)), "terms": countOf(c.t, s.Index(store.Terms)),
			"receipts": countOf(c.t, s.Receipts()), "jobs": countOf(c.t, s.Jobs()),
		}
		return nil
	}))
	return counts
}

func TestBusyStoreKeepsOnlyHeaders(t *testing.T) {
	onBothStores(t, func(t *testing.T, a, _ *node) {
		must(t, firstError(a.create(orders), a.create(other)))
		const branches = 4 // merged in each round, and as many given up
		var last map[string]int
		for round := range 5 {
			for i := range branches {
				name := fmt.Sprint("r", round, "b", i)
				merged, abandoned := a.branch(name), a.branch(name+"x")
				must(t, firstError(merged.set(orders, "k", name), merged.set(orders, "j", name), abandoned.create(Path{"ns", name})))
				must(t, errOf(a.on("main").Once(Once{Key: name}).CommitTable(a.ctx, setProperty(other, "k", name))))
				must(t, errOf(a.on("main").Merge(a.ctx, rev(name), MergeOptions{})))
				must(t, firstError(errOf(a.DeleteRef(a.ctx, name, Expected{})), errOf(a.DeleteRef(a.ctx, name+"x", Expected{}))))
			}
			main := a.on("main")
			main.wantRun(main.begin(Bulk{Where: `name == "orders"`, Edits: Edits{Set: props{"round": fmt.Sprint(round)}}}), BulkCounts{Changed: 1})
			a.pruneAll()
			a.svc.janitor.forget(a.ctx, time.Now().Add(2*KeyLifetime+time.Minute))
			now := a.rowCounts()
			t.Log(now)
			if round >= 2 {
				want := maps.Clone(last)
				want["lines"] += 2 * branches
				want["kept"] += 2 * branches
				want["commits"] += 9*branches + 4
				if diff := cmp.Diff(want, now); diff != "" || now["receipts"] > 0 {
					t.Fatalf("rows after round %d: %v (-want +got):\n%s", round, now, diff)
				}
			}
			last = now
		}
		CheckStore(t, a.store)
	})
}

func TestPrunedCommitIsRefusedByName(t *testing.T) {
	a, b := twoNodes(t)
	must(t, firstError(a.create(orders), a.create(other)))
	old := a.head()
	must(t, firstError(a.set(other, "k", "1"), a.set(other, "k", "2")))
	begun := b.on(old)
	begun.load(orders) // It is cached, and unchanged since.
	a.pruneAll()

	_, _, listed := begun.List(b.ctx, Table, ns, Page{})
	_, _, searched := begun.Search(b.ctx, "nothing", SearchCursor{}, 10)
	for what, err := range map[string]error{
		"load": errOf(begun.Load(b.ctx, Table, orders, AllSnapshots)), "list": listed, "search": searched,
		"diff": errOf(begun.Diff(b.ctx, b.Branch)), "revert": errOf(b.Revert(b.ctx, rev("main"), MergeOptions{})),
	} {
		if wantErr(t, err, ErrBelowHorizon); !strings.Contains(err.Error(), "horizon, "+a.head()) {
			t.Errorf("%s does not name the horizon: %v", what, err)
		}
	}
	log, err := b.Log(b.ctx, 100)
	if must(t, err); len(log) != 5 {
		t.Fatalf("the log has %d commits, want all 5", len(log))
	}
	wantErr(t, errOf(b.Changes(b.ctx, log[1])), ErrBelowHorizon)
	if writes, err := b.Writes(b.ctx, log[3]); len(writes) != 1 || err == nil {
		t.Fatalf("the commit that made a live table wrote %v, %v; want that table, and an error", writes, err)
	}
	must(t, firstError(a.SetCleanup(a.ctx, CleanupByTarn), a.SetCleanup(a.ctx, CleanupByEngines)))
}

// beforeTerms is a store that calls a hook just before it first lists terms.
type beforeTerms struct {
	store.Store
	hook *func()
}

func (s beforeTerms) ListTerms(ctx context.Context, q store.TermQuery) ([]store.IndexRow, error) {
	if hook := *s.hook; hook != nil {
		*s.hook = nil
		hook()
	}
	return s.Store.ListTerms(ctx, q)
}

func TestSearchOvertakenByAPruningIsRefused(t *testing.T) {
	var hook func()
	a, b := twoNodesOn(t, beforeTerms{emptySQLite(t), &hook})
	dev := a.branch("dev")
	must(t, dev.create(orders))
	hook = func() {
		must(t, errOf(a.DeleteRef(a.ctx, "dev", Expected{})))
		a.pruneAll()
	}
	_, _, err := b.on("dev").Search(b.ctx, "orders", SearchCursor{}, 10)
	wantErr(t, err, ErrBelowHorizon)
}

func TestMergeWhoseBaseHasGoneSaysSo(t *testing.T) {
	a, _ := twoNodes(t)
	must(t, a.create(orders))
	dev := a.branch("dev")
	must(t, firstError(dev.set(orders, "k", "dev"), a.on("main").create(other)))
	gone := dev.head()
	must(t, errOf(a.DeleteRef(a.ctx, "dev", Expected{})))
	a.pruneAll()
	_, err := a.on("main").Merge(a.ctx, rev(gone), MergeOptions{Default: Theirs})
	if wantErr(t, err, ErrBelowHorizon); !strings.Contains(err.Error(), "the base of the merge has gone") {
		t.Fatal(err)
	}
	wantErr(t, errOf(a.RestoreRef(a.ctx, "dev")), ErrNoRef)
}

func TestPruningSparesKeysAndYoungRefs(t *testing.T) {
	a, _ := twoNodes(t)
	old := a.branch("old")
	must(t, firstError(old.create(orders), old.set(orders, "k", "v"), old.create(other), errOf(a.DeleteRef(a.ctx, "old", Expected{}))))
	young := a.branch("young")
	must(t, young.create(Path{"ns", "young"}))
	before := time.Now()
	must(t, errOf(a.DeleteRef(a.ctx, "young", Expected{})))
	a.pruneBefore(before, orders.key())

	for path, want := range map[string]int{"orders": 2, "other": 0} {
		rows, err := a.store.Versions(a.ctx, old.line, Path{"ns", path}.key(), 0, 100, 100)
		must(t, err)
		holders, err := a.store.TermHolders(a.ctx, a.control, []string{path})
		if must(t, err); len(rows) != want || len(holders) != want/2 {
			t.Errorf("%s has %d rows and %d terms, want %d and %d", path, len(rows), len(holders), want, want/2)
		}
	}
	must(t, errOf(a.RestoreRef(a.ctx, "young")))
	a.on("young").load(Path{"ns", "young"})
}

func TestPausedBulkRunOutlivesPruning(t *testing.T) {
	a, b := twoNodes(t)
	must(t, firstError(a.create(orders), a.create(other)))
	id := a.begin(Bulk{Where: `kind == "table"`, Edits: Edits{Set: props{"bulk": "yes"}}})
	must(t, a.set(orders, "k", "v"))
	a.branch("dev")
	a.pruneAll()
	b.wantRun(id, BulkCounts{Changed: 2})
	a.pruneAll()
	wantErr(t, errOf(b.BulkRun(b.ctx, id)), ErrNoRun)
}

func TestReceiptOfAPrunedCommitIsReplayed(t *testing.T) {
	a, b := twoNodes(t)
	must(t, a.create(orders))
	once, change := Once{Key: "key"}, setProperty(orders, "k", "first")
	first, err := a.Once(once).CommitTable(a.ctx, change)
	must(t, firstError(err, a.set(orders, "k", "second"), a.set(orders, "k", "third")))
	a.pruneAll()
	head := a.head()
	if again, err := b.Once(once).CommitTable(b.ctx, change); err != nil || again.Location != first.Location || a.head() != head {
		t.Fatalf("the repeat gave %s, %v; want %s, and no commit", again.Location, err, first.Location)
	}
}

func TestNothingIsPrunedUnderAHold(t *testing.T) {
	a, _ := twoNodes(t)
	must(t, firstError(a.create(orders), a.set(orders, "k", "v")))
	must(t, errOf(a.store.Append(a.ctx, store.Root, []*store.Write{{Jobs: []store.Job{store.NewHold("repair")}}})))
	if rows := a.pruneAll(); rows != 0 {
		t.Fatalf("%d rows were pruned", rows)
	}
}

func TestLeaderForgetsOldKeysAndJobs(t *testing.T) {
	a, _ := twoNodes(t)
	must(t, a.create(orders))
	must(t, a.Once(Once{Key: "key"}).DropTable(a.ctx, orders, true))
	for _, step := range []struct {
		after          time.Duration
		receipts, jobs int
	}{{KeyLifetime, 1, 1}, {3 * KeyLifetime, 0, 1}, {jobLifetime + time.Minute, 0, 0}} {
		a.svc.janitor.forget(a.ctx, time.Now().Add(step.after))
		if got := a.rowCounts(); got["receipts"] != step.receipts || got["jobs"] != step.jobs {
			t.Fatalf("after %v: %v, want %+v", step.after, got, step)
		}
	}
}

func TestPrunedCommitIsWithheldFromThoseWhoSeeOnlySome(t *testing.T) {
	a, _ := twoNodes(t)
	must(t, firstError(a.create(orders), a.create(other), a.set(orders, "k", "v")))
	a.grant("ana", "read ns.orders; use catalog")
	a.pruneAll()
	ana := a.as("ana")
	log, err := ana.Log(ana.ctx, 100)
	if must(t, err); len(log) != 4 || log[1].Message != withheld {
		t.Fatalf("the log is %+v", log)
	}
	if writes, err := ana.Writes(ana.ctx, log[1]); len(writes) > 0 || err == nil {
		t.Fatalf("the commit that made a hidden table wrote %v, %v", writes, err)
	}
}
