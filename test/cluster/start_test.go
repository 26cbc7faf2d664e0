//go:build unix

package cluster

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tarncatalog/tarn/test/harness"
	"github.com/tarncatalog/tarn/test/pgtest"
)

func TestNodesStartedTogetherMakeOneCatalog(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	nodes, errs := make([]*node, 4), make([]error, 4)
	var traps []*pgtest.Trap
	var starts sync.WaitGroup
	for i := range nodes {
		name, proxy := fmt.Sprint("node-", i), pgtest.NewProxy(t, c.url)
		traps = append(traps, proxy.Trap(commitSQL, pgtest.HoldRequest))
		opts := c.options(t, name, proxy.URL)
		starts.Go(func() {
			var process *harness.Process
			if process, errs[i] = harness.Start(opts); errs[i] == nil {
				nodes[i] = adopt(t, &node{process, name, proxy})
			}
		})
	}
	t.Cleanup(starts.Wait)
	// All have found the database empty before any may change that.
	for _, trap := range traps {
		trap.Wait()
	}
	for _, trap := range traps {
		trap.Release()
	}
	starts.Wait()
	must(t, errors.Join(errs...))

	if n := scalar[int](t, connect(t, c.url), `SELECT count(*) FROM tarn.entries WHERE kind = 'catalog'`); n != 1 {
		t.Errorf("a catalog was written %d times, want once", n)
	}
	for _, n := range nodes {
		state{newScope(t, n): {}}.check(t, nodes...)
	}
}

func TestNodeWithoutTheWarehouseDoesNotStart(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.warehouse = filepath.Join(c.warehouse, "mount")
	first := c.start(t, "first")
	e := newScope(t, first).child(table, "e")
	first.do(t, e.create(nil))

	// This is what a machine sees on which the warehouse is not mounted.
	elsewhere := c.warehouse + "-elsewhere"
	must(t, os.Rename(c.warehouse, elsewhere))
	process, err := harness.Start(c.options(t, "second", c.url))
	if err == nil {
		process.Kill()
		t.Fatal("the node started")
	}
	for _, want := range []string{"exit status 1", "does not share the warehouse", c.warehouse} {
		if !strings.Contains(err.Error(), want) {
			t.Errorf("the refusal lacks %q: %v", want, err)
		}
	}

	must(t, os.RemoveAll(c.warehouse))
	must(t, os.Rename(elsewhere, c.warehouse))
	state{e: {}}.check(t, c.start(t, "second"))
}
