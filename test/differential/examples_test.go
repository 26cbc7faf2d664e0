//go:build differential

package differential

import (
	"maps"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// A difference is shown by its examples. The other fields recognise it among
// random requests; they are empty where the generator never meets it.
type difference struct {
	name     string
	examples []example

	ours, java              string // match the message of the engine that alone says "invalid"
	requestsOnly, filesOnly bool
	onlyWith                string                                // an action that the commit must hold
	amend                   func(q question, theirs, ours object) // turns Java's file into ours
}

type example struct {
	question   question
	java, ours outcome
}

// explained reports whether a disagreement is one of the deliberate ones.
func explained(q question, tr trial) bool {
	if tr.java.Outcome == accepted && tr.ours.Outcome == accepted {
		theirs, ours := decode(tr.java.File), decode(tr.ours.File)
		for _, d := range differences {
			if d.amend != nil {
				d.amend(q, theirs, ours)
			}
		}
		return reflect.DeepEqual(sorted(theirs), sorted(ours))
	}
	refuses := func(a answer, pattern string) bool {
		return a.Outcome == invalid && pattern != "" && regexp.MustCompile(pattern).MatchString(a.Message)
	}
	isFile := strings.HasPrefix(q.Op, "read")
	for _, d := range differences {
		applies := (!d.requestsOnly || !isFile) && (!d.filesOnly || isFile) && strings.Contains(string(encode(q.Updates)), d.onlyWith)
		if applies && (refuses(tr.ours, d.ours) || refuses(tr.java, d.java)) {
			return true
		}
	}
	return false
}

// testDifferences checks that each difference still is one, and that the manual lists exactly these.
func testDifferences(t *testing.T, java *oracle) {
	manual, err := os.ReadFile("../../docs/metadata-rules.md")
	must(t, err)
	_, table, _ := strings.Cut(string(manual), "## Differences from Java")
	if rows := strings.Count(table, "\n| **"); rows != len(differences) {
		t.Errorf("the manual lists %d differences, want %d", rows, len(differences))
	}
	for _, d := range differences {
		if !strings.Contains(table, "\n| **"+d.name+"** |") {
			t.Errorf("the manual does not list %q", d.name)
		}
		for i, e := range d.examples {
			var base subject
			if e.question.Op == "commit-table" {
				base, err = apply(question{Op: "read-table", Base: e.question.Base}, nil, time.Time{})
				must(t, err)
			}
			if tr := java.try(t, e.question, base); tr.disagreement == "" || tr.java.Outcome != e.java || tr.ours.Outcome != e.ours {
				t.Errorf("%s, example %d: Java %s %s, ours %s %s; want %s and %s, and a disagreement",
					d.name, i, tr.java.Outcome, tr.java.Message, tr.ours.Outcome, tr.ours.Message, e.java, e.ours)
			}
		}
	}
}

const (
	baseColumns = `{"id":1,"name":"a","type":"int","required":true},{"id":2,"name":"b","type":"string","required":false}`
	baseSchema  = `{"type":"struct","schema-id":0,"fields":[` + baseColumns + `]}`
	baseTable   = `{"format-version":2,"table-uuid":"` + someUUID + `","location":"s3://b/t","last-sequence-number":5,
		"last-updated-ms":1700000000000,"last-column-id":2,"current-schema-id":0,"schemas":[` + baseSchema + `],
		"default-spec-id":0,"last-partition-id":1000,
		"partition-specs":[{"spec-id":0,"fields":[{"source-id":1,"field-id":1000,"name":"p","transform":"bucket[4]"}]}],
		"default-sort-order-id":0,"sort-orders":[{"order-id":0,"fields":[]}],
		"current-snapshot-id":7,"refs":{"main":{"snapshot-id":7,"type":"branch"}},
		"snapshots":[{"snapshot-id":7,"sequence-number":5,"timestamp-ms":1700000000000,"manifest-list":"l7","summary":{"operation":"append"}}],
		"snapshot-log":[{"snapshot-id":7,"timestamp-ms":1700000000000}]}`
	setMain = `{"action":"set-snapshot-ref","ref-name":"main","type":"branch","snapshot-id":8}`
)

// with returns a JSON object with some members replaced or added.
func with(base, members string) string {
	value := decode(base)
	maps.Copy(value, decode("{"+members+"}"))
	return string(encode(value))
}

func read(members string) question { return question{Op: "read-table", Base: with(baseTable, members)} }

// on commits to the base table with some members replaced.
func on(members string, updates ...string) question {
	q := question{Op: "commit-table", Base: with(baseTable, members), BaseFile: "s3://b/t/0.metadata.json"}
	for _, update := range updates {
		q.Updates = append(q.Updates, jsontext.Value(update))
	}
	return q
}

func commit(updates ...string) question { return on("", updates...) }

func create(update string) question {
	q := commit(`{"action":"add-schema","schema":`+baseSchema+`}`, addSpec(""), `{"action":"add-sort-order","sort-order":{"order-id":0,"fields":[]}}`, update)
	return question{Op: "create-table", UUID: someUUID, Location: "s3://b/t", Updates: q.Updates}
}

func addColumn(members string) string {
	return `{"action":"add-schema","schema":{"type":"struct","fields":[` + baseColumns + `,` + with(`{"name":"c","required":false}`, members) + `]}}`
}

func addSpec(fields string) string {
	return `{"action":"add-spec","spec":{"spec-id":1,"fields":[` + fields + `]}}`
}

func addSnapshot(members string) string {
	return `{"action":"add-snapshot","snapshot":` + with(
		`{"snapshot-id":8,"sequence-number":6,"timestamp-ms":1700000000001,"manifest-list":"l8","summary":{"operation":"append"}}`, members) + `}`
}
