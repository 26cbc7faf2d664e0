//go:build unix

package cluster

import (
	"fmt"
	"testing"

	"github.com/tarncatalog/tarn/test/pgtest"
)

const (
	writers = 32
	rounds  = 8
)

// storm has all writers set properties of their own at once, writer i on table(i) through one
// of the nodes. Every write must succeed, and be seen on every node.
func storm(t *testing.T, nodes []*node, table func(writer int) entry) {
	t.Helper()
	want, plans := state{}, make([]requests, writers)
	for w := range writers {
		e := table(w)
		if want[e] == nil {
			want[e] = properties{}
			nodes[0].do(t, e.create(nil))
		}
		for round := range rounds {
			key := fmt.Sprintf("writer-%d-round-%d", w, round)
			want[e][key] = "set"
			plans[w] = append(plans[w], e.alter(key, "set"))
		}
	}
	var calls []*call
	for w, plan := range plans {
		calls = append(calls, nodes[w%len(nodes)].begin(plan...))
	}
	for _, c := range calls {
		c.expect(t, altered)
	}
	want.check(t, nodes...)
}

func contend(t *testing.T, nodes []*node, locks string) {
	scope := newScope(t, nodes[0])
	t.Run("a table each", func(t *testing.T) {
		storm(t, nodes, func(w int) entry { return scope.child(table, fmt.Sprint("own", w)) })
		if n := sum(t, retries, nodes...); n != 0 {
			t.Errorf("writers on different tables were retried %v times", n)
		}
	})
	t.Run("one table", func(t *testing.T) {
		storm(t, nodes, func(int) entry { return scope.child(table, "shared") })
		n := sum(t, retries, nodes...)
		t.Logf("%d writes took %v retries", writers*rounds, n)
		// Under local locks, a run without a lost race would prove nothing.
		if raced := n > 0; raced != (locks == "local") {
			t.Errorf("under %s locks there were %v retries", locks, n)
		}
	})
}

func TestManyWritersOnFourNodes(t *testing.T) {
	t.Parallel()
	for _, version := range pgtest.Versions(t) {
		for _, locks := range lockBackends {
			t.Run(fmt.Sprintf("PostgreSQL %d/%s", version, locks), func(t *testing.T) {
				contend(t, clusterOn(t, pgtest.Shared(t, version)).startMany(t, 4, "--locks", locks), locks)
			})
		}
	}
}

func TestTwoNodesThroughPgBouncer(t *testing.T) {
	t.Parallel()
	pooled := func(t *testing.T) *cluster {
		c := newCluster(t)
		c.url = c.server.StartPgBouncer(t, c.url)
		return c
	}
	for _, locks := range lockBackends {
		t.Run(locks, func(t *testing.T) { contend(t, pooled(t).startMany(t, 2, "--locks", locks), locks) })
	}
	t.Run("races", func(t *testing.T) {
		ar := newArena(t, pooled(t), overtakes)
		noChangeIsLost(t, ar)
		noOrphan(t, ar)
	})
}
