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
