//go:build differential

package differential

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

var (
	seed   = flag.Uint64("seed", 1, "seed of the random requests")
	rounds = flag.Int("rounds", 400, "number of tables, and of views, to create and change")
)

const (
	commitsPerTable = 40
	commitsPerView  = 14
	// fairCount is how often each action and requirement must be seen to pass, and to fail.
	fairCount = 10
)

func TestAgainstJava(t *testing.T) {
	java := startOracle(t)
	t.Run("differences", func(t *testing.T) { testDifferences(t, java) })
	t.Run("random", func(t *testing.T) {
		t.Logf("-seed %d -rounds %d", *seed, *rounds)
		r := &run{t: t, java: java, g: &generator{Rand: rand.New(rand.NewPCG(*seed, 0))}, tally: map[string]int{}}
		for range *rounds {
			r.evolve("table", r.createTable(), commitsPerTable)
			r.evolve("view", r.createView(), commitsPerView)
		}
		r.checkCoverage()
	})
}

type run struct {
	t        *testing.T
	java     *oracle
	g        *generator
	tally    map[string]int
	failures int
}

// try counts the outcome under each label, if the engines agree on it.
func (r *run) try(q question, base subject, labels ...string) trial {
	r.t.Helper()
	tr := r.java.try(r.t, q, base)
	r.tally["trials"]++
	switch {
	case tr.disagreement == "":
		for _, label := range append(labels, q.Op) {
			r.tally[fmt.Sprint(label, " ", tr.ours.Outcome)]++
		}
	case explained(q, tr):
		r.tally["deliberate"]++
	default:
		r.t.Errorf("%s\nquestion: %s", tr.disagreement, encode(q))
		if r.failures++; r.failures == 10 {
			r.t.FailNow()
		}
	}
	return tr
}

func (r *run) values(all ...object) []jsontext.Value {
	var values []jsontext.Value
	for _, value := range all {
		if r.g.rarely(15) {
			value = r.g.damage(value)
		}
		values = append(values, encode(value))
	}
	return values
}

func (r *run) createTable() subject {
	for g := r.g; ; {
		g.lastID = int64(g.IntN(3))
		version := int64(1 + g.IntN(3))
		q := question{Op: "new-table", UUID: someUUID, Location: pick(g, "s3://b/t", "s3://b/t//")}
		if g.rarely(2) {
			schema := g.schema(nil)
			parts := r.values(schema, g.spec(schema, 1005), g.sortOrder(schema))
			q.Schema, q.Spec, q.Order = parts[0], pick(g, parts[1], parts[1], nil), pick(g, parts[2], parts[2], jsontext.Value("null"))
			q.Properties = g.properties()
			q.Properties[pick(g, "format-version", "format-version", "format-version", "encryption.key-id", "write.metadata.metrics.column.c1")] = fmt.Sprint(version)
		} else {
			p := g.planFor(object{})
			p.version = version
			p.emit("upgrade-format-version", object{"format-version": version})
			for _, action := range []string{"assign-uuid", "add-schema", "add-spec", "add-sort-order", "set-location", "set-properties", "add-snapshot"} {
				if !g.rarely(12) {
					p.add(action, true)
				}
			}
			q.Op, q.Updates = "create-table", r.values(p.updates...)
		}
		if tr := r.try(q, nil); tr.result != nil {
			return tr.result
		}
	}
}

func (r *run) createView() subject {
	for g := r.g; ; {
		parts := r.values(g.schema(nil), g.viewVersion(g.Int64N(3)))
		q := question{Op: "new-view", UUID: someUUID, Location: "s3://b/v", Schema: parts[0], Version: parts[1], Properties: g.properties()}
		if tr := r.try(q, nil); tr.result != nil {
			return tr.result
		}
	}
}

// evolve commits to a table or a view, and now and then damages its file for both readers.
func (r *run) evolve(kind string, current subject, commits int) {
	for i := range commits {
		file := decode(string(current.JSON()))
		p := r.g.planFor(file)
		requirements, labels := p.fill(kind)
		q := question{Op: "commit-" + kind, Base: string(current.JSON()), BaseFile: fmt.Sprint("s3://b/t/", i, ".metadata.json"),
			Requirements: r.values(requirements...), Updates: r.values(p.updates...)}
		if tr := r.try(q, current, labels...); tr.result != nil {
			current = tr.result
		}
		if r.g.rarely(4) {
			read := question{Op: "read-" + kind, Base: string(encode(r.g.damage(file)))}
			r.try(read, nil)
		}
		if r.g.rarely(10) {
			var err error
			current, err = apply(question{Op: "read-" + kind, Base: string(current.JSON())}, nil, time.Time{})
			must(r.t, err)
		}
	}
}

// fill makes up a commit. It returns labels only where the outcome can be put
// down to them: for a lone action, or a lone requirement.
func (p *plan) fill(kind string) (requirements []object, labels []string) {
	g := p.generator
	actions, kinds, grow, foreign := tableActions, tableRequirements, "add-snapshot", "add-view-version"
	if kind == "view" {
		actions, kinds, grow, foreign = viewActions, []string{"assert-view-uuid"}, "add-view-version", "remove-snapshot-ref"
	}
	switch {
	case g.rarely(120):
		p.add(foreign, false)
	case g.rarely(100):
		requirements = append(requirements, p.requirement(pick(g, "assert-table-uuid", "assert-view-uuid", "assert-create")))
	case g.rarely(8):
		required := pick(g, kinds...)
		return []object{p.requirement(required)}, []string{required}
	case g.rarely(2):
		action := pick(g, actions...)
		if g.rarely(8) {
			action = grow
		}
		p.add(action, false)
		if g.rarely(6) {
			p.updates[0] = g.damage(p.updates[0])
		}
		labels = []string{kind + " " + action}
	default:
		for range g.IntN(3) {
			requirements = append(requirements, p.requirement(pick(g, kinds...)))
		}
		for range 1 + g.IntN(4) {
			p.add(pick(g, grow, pick(g, actions...), pick(g, actions...)), !g.rarely(4))
		}
		// Java still sees a removed schema or spec for the rest of the commit: see "Removed ids".
		slices.SortStableFunc(p.updates, func(x, y object) int { return removesLayout(x) - removesLayout(y) })
	}
	return requirements, labels
}

func removesLayout(update object) int {
	if update["action"] == "remove-schemas" || update["action"] == "remove-partition-specs" {
		return 1
	}
	return 0
}

func (r *run) checkCoverage() {
	want := []string{"commit-table conflict", "commit-view conflict"}
	for _, op := range []string{"new-table", "create-table", "commit-table", "read-table", "new-view", "commit-view", "read-view"} {
		want = append(want, op+" accepted", op+" invalid")
	}
	for kind, actions := range map[string][]string{"table": tableActions, "view": viewActions} {
		for _, action := range actions {
			passed := accepted
			if action == "assign-uuid" || (kind == "view" && action == "upgrade-format-version") {
				passed = unchanged
			}
			want = append(want, fmt.Sprint(kind, " ", action, " ", passed), kind+" "+action+" invalid")
		}
	}
	for _, kind := range append([]string{"assert-view-uuid"}, tableRequirements...) {
		want = append(want, kind+" unchanged", kind+" conflict")
	}
	slices.Sort(want)
	var report strings.Builder
	for _, label := range append(want, "table add-snapshot conflict") {
		fmt.Fprintf(&report, "\n%6d %s", r.tally[label], label)
		if r.tally[label] < fairCount {
			r.t.Errorf("the engines agreed on %q only %d times", label, r.tally[label])
		}
	}
	r.t.Logf("%d trials, %d of them deliberate differences; agreed:%s", r.tally["trials"], r.tally["deliberate"], &report)
}
