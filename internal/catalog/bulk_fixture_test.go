package catalog

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/internal/ledger"
)

// underBothLocks gives a test two nodes on PostgreSQL, and on SQLite, with each lock backend.
func underBothLocks(t *testing.T, test func(t *testing.T, a, b *node)) {
	for name, sql := range map[string]bool{"local locks": false, "sql locks": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			onBothStores(t, func(t *testing.T, a, _ *node) {
				test(t, a.start(ledger.Options{SQLLocks: sql}), a.start(ledger.Options{SQLLocks: sql}))
			})
		})
	}
}

// fresh returns n's service in a catalog of the running test's own, and reports to that test.
func (n *node) fresh(t *testing.T, name string, holds Type) *node {
	site := *n.site
	site.t = t
	return (&node{n.Branch, &site, n.tap, n.ctx}).within(name, holds)
}

func (n *node) createWith(path Path, set props) {
	n.t.Helper()
	must(n.t, errOf(n.CreateTable(n.ctx, path, TableDefinition{Schema: schema, Properties: set})))
}

func (n *node) begin(bulk Bulk) string {
	n.t.Helper()
	id, err := n.StartBulk(n.ctx, bulk)
	must(n.t, err)
	return id
}

// finish returns the last status, with the commits and refusals of every call.
func (n *node) finish(id string) (all BulkStatus, _ error) {
	for !all.Done {
		status, err := n.ContinueBulk(n.ctx, id)
		if err != nil {
			return all, err
		}
		status.Commits, status.Refusals = append(all.Commits, status.Commits...), append(all.Refusals, status.Refusals...)
		all = status
	}
	return all, nil
}

func (n *node) wantRun(id string, want BulkCounts) BulkStatus {
	n.t.Helper()
	status, err := n.finish(id)
	want.Matched = want.Changed + want.Unchanged + want.Skipped + want.Refused
	if err != nil || status.BulkCounts != want {
		n.t.Fatalf("the run ended in %+v, %v, %v; want %+v", status.BulkCounts, status.Refusals, err, want)
	}
	return status
}

func (n *node) matching(where string, pageSize int) (paths []string) {
	n.t.Helper()
	for at := (&MatchCursor{}); at != nil; {
		page, err := n.Matches(n.ctx, where, *at, pageSize)
		if err != nil {
			n.t.Fatalf("%s: %v", where, err)
		}
		for _, m := range page.Matches {
			paths = append(paths, strings.TrimSpace(fmt.Sprint(m.Path, " ", m.Problem)))
		}
		at = page.Next
	}
	return paths
}

func (n *node) wantMatching(where, want string) {
	n.t.Helper()
	if got := strings.Join(n.matching(where, 2), " "); got != want {
		n.t.Fatalf("%s matches %q, want %q", where, got, want)
	}
}

var increment = Edits{SetExpr: props{"n": `string(int(properties["n"]) + 1)`}}
