//go:build unix

package cluster

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tarncatalog/tarn/test/harness"
	"github.com/tarncatalog/tarn/test/pgtest"
)

// Parts of the statements that tests trap or count.
const (
	commitSQL      = "tarn.append_1"
	leaseStateSQL  = "FROM tarn.leases mine"
	getEntrySQL    = "seq DESC LIMIT 1) newest"
	pendingJobsSQL = "SELECT id, subject, body::text, done FROM tarn.jobs"
)

const (
	retries     = "tarn_write_retries_total"
	exhaustions = "tarn_write_retries_exhausted_total"
)

var lockBackends = []string{"local", "sql"}

func TestMain(m *testing.M) {
	defer harness.RemoveBinary()
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// await polls until done reports true.
func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(harness.Patience)
	for ticks := time.Tick(5 * time.Millisecond); !done(); <-ticks {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// cluster is an empty database and a warehouse, on which nodes can be started.
type cluster struct {
	server    *pgtest.Server
	url       string
	warehouse string
}

func newCluster(t *testing.T) *cluster { return clusterOn(t, pgtest.Shared(t, 0)) }

func clusterOn(t *testing.T, server *pgtest.Server) *cluster {
	return &cluster{server: server, url: server.NewDatabase(t), warehouse: t.TempDir()}
}

// connect lets a test look into the database.
func connect(t *testing.T, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func scalar[T any](t *testing.T, db *pgx.Conn, query string, args ...any) (value T) {
	t.Helper()
	must(t, db.QueryRow(t.Context(), query, args...).Scan(&value))
	return value
}

type node struct {
	*harness.Process
	name  string
	proxy *pgtest.Proxy
}

// options sets limits so long that none runs out while a test holds a statement. Later flags win.
func (c *cluster) options(t *testing.T, name, storeURL string, flags ...string) harness.Options {
	dir := t.TempDir()
	return harness.Options{Data: filepath.Join(dir, "data"), Log: filepath.Join(dir, "tarn.log"), Args: slices.Concat([]string{
		"--store", storeURL, "--warehouse", c.warehouse, "--node-name", name,
		"--log-level", "warn", "--shutdown-delay", "0", "--store-timeout", "1m", "--lock-ttl", "1m",
	}, flags)}
}

func (c *cluster) start(t *testing.T, name string, flags ...string) *node {
	t.Helper()
	proxy := pgtest.NewProxy(t, c.url)
	process, err := harness.Start(c.options(t, name, proxy.URL, flags...))
	must(t, err)
	return adopt(t, &node{process, name, proxy})
}

func (c *cluster) startMany(t *testing.T, count int, flags ...string) (nodes []*node) {
	t.Helper()
	for i := range count {
		nodes = append(nodes, c.start(t, fmt.Sprint("node-", i), flags...))
	}
	return nodes
}

// adopt ends a node with its test.
func adopt(t *testing.T, n *node) *node {
	t.Cleanup(func() {
		n.Kill()
		if t.Failed() {
			t.Logf("the log of %s ends:\n%s", n.name, n.LogTail())
		}
	})
	return n
}

func (n *node) send(t *testing.T, r harness.Request) harness.Reply {
	t.Helper()
	reply, err := n.Send(r)
	must(t, err)
	return reply
}

// do makes requests that must succeed, and returns the last reply.
func (n *node) do(t *testing.T, requests ...harness.Request) (reply harness.Reply) {
	t.Helper()
	for _, r := range requests {
		var err error
		if reply, err = n.Do(r); err != nil {
			t.Fatalf("%s: %v", n.name, err)
		}
	}
	return reply
}

func (n *node) expect(t *testing.T, status int, r harness.Request) {
	t.Helper()
	if reply := n.send(t, r); reply.Status != status {
		t.Fatalf("%s: %s %s = %d %.300s, want %d", n.name, r.Method, r.Path, reply.Status, reply.Body, status)
	}
}

// call is a series of requests in flight. It ends at the first that does not succeed.
type call struct {
	done  chan struct{}
	reply harness.Reply
	err   error
}

func (n *node) begin(requests ...harness.Request) *call {
	c := &call{done: make(chan struct{})}
	go func() {
		defer close(c.done)
		for _, r := range requests {
			if c.reply, c.err = n.Send(r); !c.reply.OK() {
				return
			}
		}
	}()
	return c
}

func (c *call) finished() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

func (c *call) expect(t *testing.T, status int) {
	t.Helper()
	<-c.done
	must(t, c.err)
	if c.reply.Status != status {
		t.Fatalf("the answer is %d %.300s, want %d", c.reply.Status, c.reply.Body, status)
	}
}

// hold begins a request, and returns once the proxy has stopped the given statement.
func (n *node) hold(t *testing.T, sql string, mode pgtest.Mode, r harness.Request) (*call, *pgtest.Trap) {
	t.Helper()
	trap := n.proxy.Trap(sql, mode)
	t.Cleanup(trap.Release)
	c := n.begin(r)
	select {
	case <-trap.Caught():
	case <-c.done:
		t.Fatalf("%s %s ended before it ran %q: %d %s %v", r.Method, r.Path, sql, c.reply.Status, c.reply.Body, c.err)
	}
	return c, trap
}

// holdCommit stops a write after it has read and decided, and before the database hears of it.
func (n *node) holdCommit(t *testing.T, r harness.Request) (*call, *pgtest.Trap) {
	t.Helper()
	return n.hold(t, commitSQL, pgtest.HoldRequest, r)
}

// cutOff sets whether the node can reach the database.
func (n *node) cutOff(on bool) {
	if n.proxy.Refuse(on); on {
		n.proxy.CutAll()
	}
}

func (n *node) awaitReady(t *testing.T) {
	t.Helper()
	await(t, n.name+" is ready", func() bool { return n.send(t, get("/readyz")).Status == http.StatusOK })
}

// metric returns a metric's sum over all its labels. It must exist.
func (n *node) metric(t *testing.T, name string) (total float64) {
	t.Helper()
	found := false
	for line := range strings.Lines(string(n.do(t, get("/metrics")).Body)) {
		if strings.HasPrefix(line, name+" ") || strings.HasPrefix(line, name+"{") {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64)
			must(t, err)
			total, found = total+value, true
		}
	}
	if !found {
		t.Fatalf("%s has no metric %s", n.name, name)
	}
	return total
}

func sum(t *testing.T, name string, nodes ...*node) (total float64) {
	t.Helper()
	for _, n := range nodes {
		total += n.metric(t, name)
	}
	return total
}
