package catalog

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestBulkUpdatesEveryKind(t *testing.T) {
	n, _ := twoNodes(t)
	for _, lineage := range lineages {
		kind := lineage.kinds[len(lineage.kinds)-1]
		if len(lineage.kinds) != 4 {
			continue
		}
		in := n.within(string(kind), lineage.holds)
		x := subject{kind, Path{DefaultMetalake, string(kind), "ns", "x"}, lineage.holds}
		must(t, firstError(n.at(x).create(props{"n": "1", "u": "", "s": "old"}), n.at(x.sibling("y")).create(props{"s": "new"})))
		in.wantRun(in.begin(Bulk{Where: `"n" in properties`, Edits: Edits{Set: props{"s": "new"}, SetExpr: increment.SetExpr, Unset: []string{"u"}}}), BulkCounts{Changed: 1})
		wantSubject(t, x, props{"n": "2", "s": "new"}, n)
		in.wantRun(in.begin(Bulk{Where: `namespace.name == "ns"`, Edits: Edits{Set: props{"s": "new"}}}), BulkCounts{Unchanged: 2})
		// Children go before their namespace, across batches too.
		in.wantRun(in.begin(Bulk{Where: `true`, Delete: true, BatchSize: 2}), BulkCounts{Changed: 3})
		in.wantMatching(`true`, "")
	}
}

func TestOneRefusalStopsOnlyAnAtomicRun(t *testing.T) {
	n, _ := twoNodes(t)
	n.fillWith(4)
	must(t, firstError(n.set(ns.Child("t0"), "n", "many"), n.set(ns.Child("t1"), "n", "5")))
	must(t, n.AddRule(n.ctx, Rule{Name: "limit", When: `new.properties.n == "6"`, Refuse: "five is enough"}))
	before := n.files(".metadata.json")
	bulk := Bulk{Where: `kind == "table"`, Edits: increment, Atomic: true}
	if _, err := n.finish(n.begin(bulk)); err == nil || !strings.Contains(err.Error(), "Nothing was changed, because table ns.t1 was refused") {
		t.Fatalf("got %v", err)
	}
	n.wantFiles(".metadata.json", len(before))

	bulk.Atomic = false
	status := n.wantRun(n.begin(bulk), BulkCounts{Changed: 2, Refused: 2})
	if got := fmt.Sprint(status.Refusals); !strings.Contains(got, "five is enough") || !strings.Contains(got, "property n failed: type conversion") {
		t.Errorf("the refusals are %s", got)
	}
	n.wantFiles(".metadata.json", len(before)+2)
	n.wantMatching(`properties.n in ["1", "5"]`, "ns.t1 ns.t2 ns.t3")
	n.wantRun(n.begin(Bulk{Where: `int(properties.n) > 1`, Delete: true}), BulkCounts{Changed: 1, Refused: 1})
	n.wantRun(n.begin(Bulk{Where: `name == "ns"`, Delete: true}), BulkCounts{Refused: 1})
}

func TestARunsCommitsAreOrdinary(t *testing.T) {
	main, _ := twoNodes(t)
	main.fillWith(3)
	dev := main.branch("dev")
	status := dev.wantRun(dev.begin(Bulk{Where: `kind == "table"`, Delete: true, BatchSize: 2}), BulkCounts{Changed: 3})
	log, err := dev.Log(dev.ctx, 1)
	must(t, err)
	writes, err := dev.Writes(dev.ctx, log[0])
	if must(t, err); len(writes) != 1 || len(status.Commits) != 2 || log[0].ID != status.Commits[1] {
		t.Fatalf("the commits are %v, and the last wrote %v", status.Commits, writes)
	}
	must(t, errOf(dev.Revert(dev.ctx, rev(status.Commits[0]), MergeOptions{})))
	dev.wantRun(status.ID, BulkCounts{Changed: 3})
	must(t, main.merge("dev"))
	main.wantMatching(`kind == "table"`, "ns.t1 ns.t2")

	id := dev.begin(Bulk{Where: `true`, Delete: true})
	must(t, errOf(dev.ResetRef(dev.ctx, "dev", Expected{}, rev("main"))))
	wantErr(t, errOf(dev.finish(id)), ErrStaleHead)
	wantErr(t, errOf(dev.finish("unknown")), ErrNoRun)
	wantErr(t, errOf(dev.on(dev.head()).StartBulk(dev.ctx, Bulk{Where: `true`, Delete: true})), ErrReadOnly)
}

func TestARunTakesWhatItsListingShowed(t *testing.T) {
	n, _ := twoNodes(t)
	n.fillWith(3)
	n.label("gc", Object{Path: ns.Child("t0")})
	page, err := n.Matches(n.ctx, `"gc" in labels`, MatchCursor{}, 10)
	must(t, err)
	n.label("gc", Object{Path: ns.Child("t1")})
	_, doomed := n.load(ns.Child("t0"))
	n.wantRun(n.begin(Bulk{Where: `"gc" in labels`, Delete: true, Purge: true, At: page.At}), BulkCounts{Changed: 1})
	n.wantMatching(`kind == "table"`, "ns.t1 ns.t2")
	wantErr(t, errOf(os.Stat(local(doomed.Location))), os.ErrNotExist)

	page.At.Control += 100
	wantErr(t, errOf(n.StartBulk(n.ctx, Bulk{Where: `true`, Delete: true, At: page.At})), ErrInvalid)
}

func TestAConditionSeesTheUsersOwnProperties(t *testing.T) {
	n, _ := twoNodes(t)
	n.createWith(other, props{"big": strings.Repeat("x", maxCopiedPropertyBytes), "k": "v"})
	n.branch("dev")
	n.on("main").createWith(orders, props{"k": "v", "comment": "tea"})
	n.wantMatching(`properties.k == "v" && !("gc.enabled" in properties)`, "ns.orders ns.other")
	n.wantMatching(`comment == "tea" && summary.snapshots == 0 && summary.format_version == 2 && now - updated < duration("1h") && created <= updated`, "ns.orders")
}

func TestABadBulkChangeIsRefusedBeforeAnythingIsRecorded(t *testing.T) {
	n, _ := twoNodes(t)
	set := Edits{Set: props{"k": "v"}}
	for _, bulk := range []Bulk{
		{Where: `kind ==`, Delete: true}, {Delete: true}, {Where: `true`}, {Where: `true`, Delete: true, Edits: set}, {Where: `true`, Purge: true, Edits: set},
		{Where: `true`, Delete: true, BatchSize: MaxBatchSize + 1}, {Where: `true`, Delete: true, BatchSize: 1, Atomic: true},
		{Where: `true`, Edits: Edits{SetExpr: props{"k": "1"}}}, {Where: `true`, Edits: Edits{Set: set.Set, Unset: []string{"k"}}},
	} {
		wantErr(t, errOf(n.StartBulk(n.ctx, bulk)), ErrInvalid)
	}
	if events, err := n.RefLog(n.ctx, 0, 10); err != nil || len(events) != 1 {
		t.Errorf("the ref-log is %v, %v", events, err)
	}
}

// A condition inside a conditional is the same condition, and none of it is pushed down.
func TestPushingDownNeverChangesTheMatches(t *testing.T) {
	onBothStores(t, func(t *testing.T, n, _ *node) {
		random := rand.New(rand.NewPCG(*seed, 7))
		pick := func(from ...string) string { return from[random.IntN(len(from))] }
		name := func() string { return pick("a", "ab", "a.b", "A", "é", "%", "_", `'; --`, `\`, "b") }
		text := func() string { return pick(name(), name(), "", `"`, "<", "\x00", "\u2028", `a":"b`) }
		namespaces := []Path{ns}
		for step := range 240 {
			if step%80 == 79 { // Each branch adds a layer, which hides part of those below.
				n = n.branch(fmt.Sprint("layer", step))
			}
			path, set := namespaces[random.IntN(len(namespaces))].Child(name()), props{name(): text(), name(): text()}
			if random.IntN(10) == 0 {
				set["big"] = strings.Repeat("x", maxCopiedPropertyBytes)
			}
			var err error
			switch random.IntN(8) {
			case 0:
				if _, err = n.CreateNamespace(n.ctx, path, set); err == nil {
					namespaces = append(namespaces, path)
				}
			case 1:
				err = errOf(n.CreateView(n.ctx, path, ViewDefinition{Schema: schema, Version: viewVersion, Properties: set}))
			case 2:
				err = n.DropTable(n.ctx, path, false)
			case 3, 4:
				err = n.set(path, "a", pick("a", "ab"))
			default:
				err = errOf(n.CreateTable(n.ctx, path, TableDefinition{Schema: schema, Properties: set}))
			}
			if problem, err := entryProblem(err); err != nil {
				t.Fatal(problem, err)
			}
		}
		q, pushed, hits := strconv.QuoteToASCII, 0, 0
		part := func() string {
			path := namespaces[random.IntN(len(namespaces))].String()
			return pick(`kind == "table"`, `kind in ["view", "namespace"]`, `kind in []`, `name == `+q(name()), `name.startsWith(`+q(text())+`)`,
				`path.startsWith(`+q(path)+`)`, `path == `+q(path+"."+name()), q(path)+` == namespace.path`, `namespace.path.startsWith(`+q(path)+`)`,
				`properties[`+q(name())+`] == `+q(text()), `properties.a == `+q(name()), q(text())+` in properties`, `properties.a != "a"`)
		}
		for range 200 {
			where := pick("%s", "%s && %s", "%s && %s", "%s && (%s || %s)", "!(%s) && %s")
			for strings.Contains(where, "%s") {
				where = strings.Replace(where, "%s", part(), 1)
			}
			plan, err := Explain(where)
			must(t, err)
			got, want := n.matching(where, 1+random.IntN(50)), n.matching("("+where+") ? true : false", 1000)
			if !slices.Equal(got, want) {
				t.Fatalf("seed %d: %s matches %q, and without SQL %q", *seed, where, got, want)
			}
			pushed, hits = pushed+min(1, len(plan.InSQL)), hits+min(1, len(got), len(plan.InSQL))
		}
		if pushed < 100 || hits < 40 {
			t.Errorf("only %d conditions were pushed down, and %d of those matched anything", pushed, hits)
		}
	})
}

func TestAnEntryThatFailedTheScanIsTestedAgain(t *testing.T) {
	n, _ := twoNodes(t)
	gone := ns.Child("gone")
	for _, path := range []Path{orders, other, gone} {
		n.createWith(path, props{"n": "many"})
	}
	id := n.begin(Bulk{Where: `int(properties.n) > 1`, Delete: true})
	must(t, firstError(n.set(orders, "n", "0"), n.set(other, "n", "2"), n.DropTable(n.ctx, gone, false)))
	n.wantRun(id, BulkCounts{Skipped: 2, Refused: 1})
}

func TestComputedPropertiesAreBounded(t *testing.T) {
	n, _ := twoNodes(t)
	n.createWith(orders, props{"k": strings.Repeat("x", MaxEditBytes/2)})
	double := Bulk{Where: `kind == "table"`, Edits: Edits{SetExpr: props{"k": `properties.k + properties.k`}}}
	n.wantRun(n.begin(double), BulkCounts{Changed: 1})
	n.wantRun(n.begin(double), BulkCounts{Refused: 1})
}

func TestASlowBatchEndsEarlyAndTheRunGoesOn(t *testing.T) {
	t.Parallel()
	n, _ := twoNodes(t)
	for _, name := range []string{"a", "b", "c"} {
		n.createWith(ns.Child(name), props{"n": "0"})
	}
	n.svc.batchTime = -1
	if status := n.wantRun(n.begin(Bulk{Where: `kind == "table"`, Edits: increment}), BulkCounts{Changed: 3}); len(status.Commits) != 3 {
		t.Errorf("the run made %d commits, want 3", len(status.Commits))
	}
	if status := n.wantRun(n.begin(Bulk{Where: `kind == "table"`, Edits: increment, Atomic: true}), BulkCounts{Changed: 3}); len(status.Commits) != 1 {
		t.Errorf("the atomic run made %d commits", len(status.Commits))
	}
	n.wantMatching(`kind == "table" && properties["n"] == "2"`, "ns.a ns.b ns.c")
}
