//go:build unix

package cluster

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/tarncatalog/tarn/test/pgtest"
)

func TestNodesRideOutAStoppedDatabase(t *testing.T) {
	t.Parallel()
	c := clusterOn(t, pgtest.Start(t, pgtest.Options{}))
	nodes := []*node{
		c.start(t, "local", "--store-timeout", "3s", "--lock-ttl", "2s"),
		c.start(t, "sql", "--store-timeout", "3s", "--lock-ttl", "2s", "--locks", "sql"),
	}
	e := newScope(t, nodes[0]).child(table, "e")
	nodes[1].do(t, e.create(nil))
	state{e: {}}.check(t, nodes...)

	c.server.Stop()
	for _, n := range nodes {
		for _, r := range (requests{e.load(), e.head(), get(e.collection()), e.alter("refused", "1"), e.drop(), get("/readyz")}) {
			n.expect(t, http.StatusServiceUnavailable, r)
		}
		n.expect(t, http.StatusOK, get("/healthz"))
	}

	c.server.Restart()
	for _, n := range nodes {
		n.awaitReady(t)
		n.do(t, e.alter(n.name, "1"))
	}
	state{e: {"local": "1", "sql": "1"}}.check(t, nodes...)
	awaitLeader(t, nodes...)
}

// copyDatabase replaces the database "to" with a copy of "from".
func (c *cluster) copyDatabase(t *testing.T, from, to, owner string) {
	t.Helper()
	admin := connect(t, c.server.AdminURL("postgres://"+c.server.Addr()+"/postgres"))
	for _, statement := range []string{
		fmt.Sprintf(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '%s'`, from),
		fmt.Sprintf(`DROP DATABASE IF EXISTS %s WITH (FORCE)`, to),
		fmt.Sprintf(`CREATE DATABASE %s TEMPLATE %s OWNER %s`, to, from, owner),
	} {
		_, err := admin.Exec(t.Context(), statement)
		must(t, err)
	}
}

func TestRestoredDatabaseEmptiesTheCaches(t *testing.T) {
	t.Parallel()
	// The nodes have seen two commits that the restore undoes. It is then given some others.
	for name, others := range map[string]int{"fewer commits": 1, "as many commits": 2, "more commits": 3} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			config := connect(t, c.url).Config()
			live, backup := config.Database, config.Database+"_backup"
			nodes := c.startMany(t, 2)
			offline := func(work func()) {
				for _, n := range nodes {
					n.cutOff(true)
				}
				work()
				for _, n := range nodes {
					n.cutOff(false)
					n.awaitReady(t)
				}
			}
			scope := newScope(t, nodes[0])
			kept, undone, other := scope.child(table, "kept"), scope.child(view, "undone"), scope.child(namespace, "other")
			nodes[0].do(t, kept.create(nil))
			offline(func() { c.copyDatabase(t, live, backup, config.User) })

			nodes[0].do(t, kept.alter("x", "1"), undone.create(nil))
			state{kept: {"x": "1"}, undone: {}, other: nil}.check(t, nodes...)
			conditional := nodes[1].conditionalLoad(t, kept)
			drops := []float64{nodes[0].metric(t, "tarn_cache_drops_total"), nodes[1].metric(t, "tarn_cache_drops_total")}
			offline(func() {
				c.copyDatabase(t, backup, live, config.User)
				fresh := c.start(t, "fresh")
				fresh.do(t, other.create(nil))
				for range others - 1 {
					newScope(t, fresh)
				}
			})

			nodes[1].expect(t, http.StatusOK, conditional)
			state{kept: {}, undone: nil, other: {}}.check(t, nodes...)
			for i, n := range nodes {
				if n.metric(t, "tarn_cache_drops_total") == drops[i] {
					t.Errorf("%s counted no dropped cache", n.name)
				}
				n.do(t, kept.alter(n.name, "1"))
			}
			state{kept: {"node-0": "1", "node-1": "1"}}.check(t, nodes...)
		})
	}
}
