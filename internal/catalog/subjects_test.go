package catalog

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/ledger"
)

func TestATableThatGivesNoTotalsIsNotTakenForEmpty(t *testing.T) {
	n, _ := twoNodes(t)
	for name, totals := range map[string]string{"silent": ``, "garbled": `,"total-records":"-1"`, "emptied": `,"total-records":"0"`} {
		change := firstAppend(ns.Child(name), 1, "file://"+n.dir+"/list.avro")
		change.Updates[0] = jsontext.Value(strings.Replace(string(change.Updates[0]), `"append"`, `"append"`+totals, 1))
		must(t, firstError(n.create(change.Path), errOf(n.CommitTable(n.ctx, change))))
	}
	must(t, n.create(ns.Child("new")))
	n.wantMatching(`summary.rows == 0`, "ns.emptied ns.new")
	n.wantMatching(`summary.bytes < 1000`, "ns.new")
	n.wantMatching(`!has(summary.rows)`, "ns.garbled ns.silent")
}

func TestConditionsSeeInheritedLabels(t *testing.T) {
	a, b := twoNodes(t)
	deep := Path{"ns", "inner", "t"}
	must(t, firstError(errOf(a.CreateNamespace(a.ctx, deep.Parent(), nil)), a.create(deep), a.create(orders)))
	a.label("tier", Object{})
	must(t, a.Relabel(a.ctx, Object{Path: deep.Parent()}, []LabelValue{{"tier", "cold"}}, nil))
	a.wantMatching(`labels.tier == []`, "ns ns.orders")
	a.wantMatching(`"cold" in labels.tier`, "ns.inner ns.inner.t")

	must(t, a.AddRule(a.ctx, Rule{Name: "keep", When: `operation == "drop" && "keep" in old.labels`, Refuse: "it is kept"}))
	a.interleave(func() error {
		b.label("keep", Object{Path: ns})
		return nil
	})
	wantRefusal(t, a.DropTable(a.ctx, deep, true), "it is kept")
	a.wantRun(a.begin(Bulk{Where: `!("keep" in labels)`, Delete: true}), BulkCounts{})
}

func TestALabelThatIsMadeWhileARuleRunsIsNotMissed(t *testing.T) {
	a, b := twoNodes(t)
	must(t, a.create(orders))
	rival := sync.OnceFunc(func() { b.label("keep", Object{Path: orders}) })
	var labels any
	must(t, change(a.ctx, a.Branch, "", nil, func(tx *ledger.Tx) error {
		entry, err := find(a.ctx, tx.Get, Table, orders)
		must(t, err)
		table := a.lensIn(tx, tx.Before, time.Now()).show(entry.Row)
		must(t, errOf(table.Field(a.ctx, "catalog")))
		rival()
		labels, err = table.Field(a.ctx, "labels")
		tx.Delete(entry.Key)
		return err
	}))
	if got := fmt.Sprint(labels); got != "map[keep:[]]" {
		t.Errorf("the drop landed on the belief that the labels were %s", got)
	}
}

func TestARunOutlivesARenameOfItsCatalog(t *testing.T) {
	n, _ := twoNodes(t)
	must(t, n.create(orders))
	id := n.begin(Bulk{Where: `kind == "table" && catalog.comment == ""`, Delete: true})
	must(t, errOf(n.svc.AlterCatalog(n.ctx, n.name, func(e *Editable) error {
		e.Name = "renamed"
		return nil
	})))
	renamed, err := n.svc.Branch(n.ctx, ParseName("renamed"))
	must(t, err)
	(&node{renamed, n.site, n.tap, n.ctx}).wantRun(id, BulkCounts{Changed: 1})
}
