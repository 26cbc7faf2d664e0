package catalog

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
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
