package catalog

import (
	"fmt"
	"strings"
	"testing"
)

func wantRefusal(t *testing.T, err error, message string) {
	t.Helper()
	if wantErr(t, err, ErrRule); !strings.Contains(err.Error(), message) {
		t.Fatalf("the refusal is %q, want %q in it", err, message)
	}
}

func TestAProtectedTableOutlivesEveryWayOfDroppingIt(t *testing.T) {
	main, rival := twoNodes(t)
	before := main.branch("before")
	must(t, main.create(orders))
	made, dev := rev(main.head()), main.branch("dev")
	must(t, before.create(other))
	_, stranger := before.load(other)
	must(t, dev.do("drop ns.orders"))
	must(t, rival.AddRule(rival.ctx, Rule{Name: "keep", When: `operation == "drop" && old.path == "ns.orders" && ref == "main"`, Refuse: "ask Finance"}))
	main = main.on("main")
	for name, drop := range map[string]func() error{
		"drop":       func() error { return main.DropTable(main.ctx, orders, true) },
		"unregister": func() error { return errOf(main.UnregisterTable(main.ctx, orders)) },
		"cascade":    func() error { return main.DropNamespaceTree(main.ctx, ns) },
		"nessie": func() error {
			return errOf(main.CommitContents(main.ctx, nil, []Operation{{Path: orders, Delete: true}}))
		},
		"overwrite":   func() error { return errOf(main.Register(main.ctx, Table, orders, stranger.Location, true)) },
		"merge":       func() error { return main.merge("dev") },
		"dry run":     func() error { return errOf(main.Merge(main.ctx, rev("dev"), MergeOptions{DryRun: true})) },
		"cherry-pick": func() error { return errOf(main.cherryPick(main.ctx, rev("dev"), MergeOptions{})) },
		"revert":      func() error { return errOf(main.Revert(main.ctx, made, MergeOptions{})) },
		"reset":       func() error { return errOf(main.ResetRef(main.ctx, "main", Expected{}, before.rev)) },
	} {
		t.Run(name, func(t *testing.T) {
			wantRefusal(t, drop(), "Rule keep refuses to drop table ns.orders on main: ask Finance")
		})
	}
	wantRefusal(t, main.svc.DropCatalog(main.ctx, main.name, true), "has rules")
	wantRefusal(t, main.svc.DropMetalake(main.ctx, DefaultMetalake, true), "has rules")
	main.wantRun(main.begin(Bulk{Where: `true`, Delete: true}), BulkCounts{Refused: 2})
	must(t, firstError(rival.RemoveRule(rival.ctx, "keep"), main.merge("dev")))
}

func TestAResetIsJudgedOnACommitThatComesMeanwhile(t *testing.T) {
	a, b := twoNodes(t)
	a.branch("before")
	must(t, a.AddRule(a.ctx, Rule{Name: "keep", When: `operation == "drop"`, Refuse: "no"}))
	a.interleave(func() error { return b.create(orders) })
	wantRefusal(t, errOf(a.ResetRef(a.ctx, "main", Expected{}, rev("before"))), "drop table ns.orders")
}

func TestOnlyMergesReachAProtectedBranch(t *testing.T) {
	n, _ := twoNodes(t)
	prod, dev := n.branch("prod"), n.branch("dev")
	must(t, n.AddRule(n.ctx, Rule{Name: "review", When: `ref == "prod" && via != "merge"`, Refuse: "merge it"}))
	wantRefusal(t, prod.create(orders), "create table ns.orders on prod: merge it")
	n.wantFiles(".metadata.json", 0)
	wantRefusal(t, errOf(n.DeleteRef(n.ctx, "prod", Expected{})), "delete prod")
	must(t, firstError(dev.create(orders), prod.merge("dev"), prod.Exists(n.ctx, Table, orders)))
}

func TestEditsComeFirstAndShowInTheAnswer(t *testing.T) {
	n, _ := twoNodes(t)
	topics := n.within("topics", Messaging)
	for _, c := range []*node{n, topics} {
		must(t, c.AddRule(c.ctx, Rule{Name: "a-owned", When: `operation != "drop" && !("team" in new.properties)`, Refuse: "name a team"}))
		must(t, c.AddRule(c.ctx, Rule{Name: "b-default", When: `operation == "create"`, Edits: Edits{SetExpr: props{"team": `new.namespace.name + "/" + principal`}}}))
		must(t, c.AddRule(c.ctx, Rule{Name: "c-chained", When: `operation == "create"`, Edits: Edits{SetExpr: props{"copy": `new.properties.team`}}}))
	}
	const team = "ns/anonymous"
	created, err := n.CreateTable(n.ctx, orders, TableDefinition{Schema: schema})
	must(t, err)
	if table, loaded := n.load(orders); table.Property("copy") != team || loaded.Tag != created.Tag || loaded.Location != created.Location {
		t.Errorf("the create answered %s under %s, and a load gives %s under %s", created.JSON, created.Tag, loaded.JSON, loaded.Tag)
	}
	namespace, err := n.CreateNamespace(n.ctx, ns.Child("inner"), nil)
	topic, failure := topics.CreateTopic(n.ctx, orders, About{})
	if must(t, firstError(err, failure)); namespace["copy"] != team || topic.Properties["copy"] != team {
		t.Errorf("the answers have %v and %v", namespace, topic.Properties)
	}
	wantRefusal(t, n.update(removing("team")), "name a team")
	wantRefusal(t, errOf(n.CreateNamespace(n.ctx, Path{"top"}, nil)), "Rule b-default failed on the request to create namespace top on main. The expression for property team failed: no such key: namespace")
}

func TestARuleRunsOnceForEachEntryOfABulkChange(t *testing.T) {
	n, _ := twoNodes(t)
	n.fillWith(20)
	must(t, n.AddRule(n.ctx, Rule{Name: "count", When: `via == "bulk" && new.owner != ""`, Edits: Edits{SetExpr: props{"n": `string(int(new.properties.n) + 10)`}}}))
	n.wantRun(n.begin(Bulk{Where: `kind == "table"`, Edits: increment}), BulkCounts{Changed: 20})
	n.wantMatching(`properties.n != "11"`, "")
}

func TestARuleThatFailsRefuses(t *testing.T) {
	n, _ := twoNodes(t)
	must(t, n.AddRule(n.ctx, Rule{Name: "small", When: `int(new.properties.k) > 5`, Refuse: "too large"}))
	must(t, firstError(n.create(orders), n.set(orders, "k", "5")))
	wantRefusal(t, n.set(orders, "k", "six"), "Its condition failed")
}

func TestBadRulesAreRefused(t *testing.T) {
	n, _ := twoNodes(t)
	set := Edits{Set: props{"k": "v"}}
	for _, rule := range []Rule{
		{When: `true`, Refuse: "no"}, {Name: "a b", When: `true`, Refuse: "no"}, {Name: "r", When: `true`}, {Name: "r", When: `true`, Refuse: "no", Edits: set},
		{Name: "r", When: `kind == "table"`, Refuse: "no"}, {Name: "r", When: `operation != "merge"`, Refuse: "no"},
		{Name: "r", When: `true`, Edits: Edits{SetExpr: props{"k": `new.summary.rows`}}},
	} {
		wantErr(t, n.AddRule(n.ctx, rule), ErrInvalid)
	}
	must(t, n.AddRule(n.ctx, Rule{Name: "r", When: `true`, Edits: set}))
	wantErr(t, n.AddRule(n.ctx, Rule{Name: "r", When: `true`, Edits: set}), ErrExists)
	wantErr(t, n.RemoveRule(n.ctx, "\x00"), ErrNoRule)
}

func TestAResendIsKnownAlthoughRulesHaveEditedItsFile(t *testing.T) {
	n, _ := twoNodes(t)
	ops := []Operation{{Path: orders, Put: n.unregistered(orders)}}
	for _, name := range []string{"a", "b"} {
		must(t, n.AddRule(n.ctx, Rule{Name: name, When: `true`, Edits: Edits{Set: props{name: "set"}}}))
	}
	expected := n.on(n.head()).Branch
	first, err := n.CommitContents(n.ctx, expected, ops)
	must(t, firstError(err, n.set(orders, "k", "later")))
	if second, err := n.CommitContents(n.ctx, expected, ops); err != nil || fmt.Sprint(second) != fmt.Sprint(first) {
		t.Errorf("got %v, and then %v, %v", first, second, err)
	}
}

func TestARenameDoesNotHideAnUpdate(t *testing.T) {
	main, _ := twoNodes(t)
	must(t, main.create(orders))
	dev := main.branch("dev")
	must(t, firstError(dev.set(orders, "k", "v"), dev.Rename(dev.ctx, Table, orders, other)))
	must(t, main.AddRule(main.ctx, Rule{Name: "frozen", When: `operation == "update"`, Refuse: "it is frozen"}))
	main = main.on("main")
	wantRefusal(t, main.merge("dev"), "refuses to update table ns.orders")
	wantRefusal(t, errOf(main.Alter(main.ctx, Table, orders, func([]byte) (Alteration, error) {
		return Alteration{Updates: setProperty(orders, "k", "v").Updates, To: other}, nil
	})), "it is frozen")
	must(t, firstError(main.moveContent(orders, other), main.Rename(main.ctx, Table, other, orders)))
}

func TestReplacingANamespaceDropsIt(t *testing.T) {
	n, _ := twoNodes(t)
	must(t, n.AddRule(n.ctx, Rule{Name: "keep", When: `operation == "drop"`, Refuse: "no"}))
	wantRefusal(t, n.commitOps(Operation{Path: ns, Delete: true}, Operation{Path: ns, Put: &Content{Kind: Namespace}}), "drop namespace ns")
}
