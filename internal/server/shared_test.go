package server_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tarncatalog/tarn/client"
	"github.com/tarncatalog/tarn/internal/server"
	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/test/pgtest"
)

func sharedSettings(t *testing.T) server.Settings {
	return server.Settings{Data: t.TempDir(), Store: pgtest.Shared(t, 0).NewDatabase(t), ShutdownDelay: "0"}
}

func proxiedSettings(t *testing.T) (server.Settings, *pgtest.Proxy) {
	s := sharedSettings(t)
	proxy := pgtest.NewProxy(t, s.Store)
	s.Store = proxy.URL
	return s, proxy
}

// await polls for what the node does in its own time.
func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for ticks, limit := time.Tick(5*time.Millisecond), time.After(30*time.Second); !done(); {
		select {
		case <-ticks:
		case <-limit:
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

// get keeps its connection open, and accepts any status.
func (n *node) get(target string) (status int, closing bool) {
	n.t.Helper()
	res, err := http.Get(n.URL + target)
	must(n.t, err)
	defer res.Body.Close()
	n.receive(res, res.StatusCode, "GET", target)
	return res.StatusCode, res.Close
}

func (n *node) nodes() []client.Node {
	n.t.Helper()
	c, err := client.New(n.URL)
	must(n.t, err)
	nodes, err := c.ListNodes(n.t.Context())
	must(n.t, err)
	return nodes
}

func TestNodesShareAStoreAndOneDrains(t *testing.T) {
	t.Parallel()
	s := sharedSettings(t)
	s.NodeName = "a"
	a := start(t, s)
	s.NodeName, s.Reads, s.Locks, s.ShutdownDelay = "b", "Bounded", "SQL", "2s"
	b := start(t, s)
	if _, err := os.Stat(filepath.Join(s.Data, "store")); err == nil || b.Warehouse != "file://"+s.Data+"/warehouse/lake" {
		t.Errorf("the warehouse is %s, and looking for a SQLite store gave %v", b.Warehouse, err)
	}
	listing := func() (text string, leaders int) {
		for _, n := range a.nodes() {
			if text += fmt.Sprintln(n.Name, n.URL, n.State, n.Reads, n.Locks); n.Leader {
				leaders++
			}
		}
		return text, leaders
	}
	await(t, "a leader", func() bool { _, leaders := listing(); return leaders == 1 })
	onlyA := "a " + a.URL + " serving strict local\n"
	if got, _ := listing(); got != onlyA+"b "+b.URL+" serving bounded sql\n" {
		t.Errorf("the nodes are\n%s", got)
	}
	if status, closing := b.get("/readyz"); status != 200 || closing {
		t.Errorf("before the stop, /readyz is %d; closing: %v", status, closing)
	}

	b.cancel()
	await(t, "/readyz to fail", func() bool { status, _ := b.get("/readyz"); return status == 503 })
	for _, target := range []string{"/healthz", "/v1/namespaces"} {
		if status, closing := b.get(target); status != 200 || !closing {
			t.Errorf("during the delay, %s is %d; closing: %v", target, status, closing)
		}
	}
	b.call(200, "POST", "/v1/namespaces", `{"namespace":["late"]}`)
	await(t, "b to be listed as draining", func() bool { text, _ := listing(); return strings.Contains(text, "draining") })
	if log := fmt.Sprint(b.stop()); strings.Contains(log, "ERROR") {
		t.Errorf("a clean stop logged an error: %s", log)
	}
	a.call(200, "GET", "/v1/namespaces/late", "")
	if got, _ := listing(); got != onlyA {
		t.Errorf("after the stop, the nodes are\n%s", got)
	}
}

func TestDatabaseAway(t *testing.T) {
	t.Parallel()
	s, proxy := proxiedSettings(t)
	s.StoreTimeout = "1s"
	n := start(t, s)
	u, err := url.Parse(s.Store)
	must(t, err)
	password, _ := u.User.Password()
	discreet := func(body, want string) {
		t.Helper()
		if !strings.Contains(body, want) || strings.Contains(body, u.Hostname()) || strings.Contains(body, u.User.Username()) {
			t.Errorf("the reply is %s, want %q and nothing of the database", body, want)
		}
	}

	trap := proxy.Trap("tarn.append_", pgtest.HoldReply)
	go func() {
		<-trap.Caught()
		proxy.Refuse(true)
		proxy.CutAll()
	}()
	body, unknown := n.call(500, "POST", "/v1/namespaces", `{"namespace":["landed"]}`)
	discreet(body, "CommitStateUnknownException")
	for range 10 {
		for _, c := range [][3]string{{"GET", "/v1/namespaces"}, {"POST", "/v1/namespaces", `{"namespace":["lost"]}`}, {"GET", "/tarn/v1/nodes"}} {
			body, _ := n.call(503, c[0], c[1], c[2])
			discreet(body, "Nothing was changed: the database is unavailable")
		}
		n.call(503, "GET", "/readyz", "")
	}
	n.call(200, "GET", "/healthz", "")
	n.wantMetrics("tarn_write_outcomes_unknown_total 1", "tarn_requests_refused_total 0")

	proxy.Refuse(false)
	await(t, "the node to recover", func() bool { status, _ := n.get("/readyz"); return status == 200 })
	n.call(200, "GET", "/v1/namespaces/landed", "")
	n.call(404, "GET", "/v1/namespaces/lost", "")

	lines := n.stop()
	if line := lineOf(t, lines, unknown); line["level"] != "ERROR" {
		t.Errorf("an unknown outcome was logged as %v", line)
	}
	log := fmt.Sprint(lines)
	if alarms := strings.Count(log, "level:ERROR"); alarms > 6 || !strings.Contains(log, u.User.Username()) || password != "" && strings.Contains(log, ":"+password+"@") {
		t.Errorf("want the cause, in a few errors, and no password; the log has %d: %s", alarms, log)
	}
}

func TestReadinessOutwaitsNoSilentDatabase(t *testing.T) {
	t.Parallel()
	s, proxy := proxiedSettings(t)
	s.StoreTimeout = "1h"
	n := start(t, s)
	proxy.Blackhole(true)
	defer proxy.Blackhole(false)
	n.call(503, "GET", "/readyz", "")
	n.call(200, "GET", "/healthz", "")
}

// onWaiting is a log that acts when the node says that it waits.
type onWaiting func()

func (f onWaiting) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "waiting for the database") {
		f()
	}
	return len(line), nil
}

func TestStartWaitsOnlyForADatabaseThatIsAway(t *testing.T) {
	t.Parallel()
	s, proxy := proxiedSettings(t)
	s.Listen = "127.0.0.1:0"
	logTo := func(f onWaiting) *slog.Logger { return slog.New(slog.NewTextHandler(f, nil)) }

	for _, spoil := range []func(*url.URL){
		func(u *url.URL) { u.User = url.UserPassword(u.User.Username(), "hunter2") },
		func(u *url.URL) { u.Path = "/missing" },
	} {
		wrong := s
		u, err := url.Parse(s.Store)
		must(t, err)
		spoil(u)
		wrong.Store = u.String()
		_, err = server.Open(t.Context(), wrong, logTo(func() { t.Errorf("waited for %s", u) }))
		if err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("opening %s: %v", u, err)
		}
	}

	proxy.Refuse(true)
	_, err := server.Limits{StartPatience: time.Millisecond}.Open(t.Context(), s, logTo(func() {}))
	if !errors.Is(err, store.ErrUnavailable) || !strings.Contains(err.Error(), "gave up after") {
		t.Errorf("with the database away for good: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := server.Open(ctx, s, logTo(onWaiting(cancel))); err == nil || !strings.Contains(err.Error(), "stopped while waiting") {
		t.Errorf("stopped while it waits: %v", err)
	}
	srv, err := server.Open(t.Context(), s, logTo(func() { proxy.Refuse(false) }))
	must(t, err)
	must(t, srv.Serve(ctx))
}

func TestStrictReadAsksTheDatabaseOnce(t *testing.T) {
	t.Parallel()
	s, proxy := proxiedSettings(t)
	n := start(t, s)
	n.call(200, "POST", "/v1/namespaces", `{"namespace":["db"]}`)
	// Background work asks too, but not during every one of many reads.
	await(t, "a read of one query", func() bool {
		before := proxy.Count("")
		n.call(200, "GET", "/v1/namespaces/db", "")
		return proxy.Count("")-before == 1
	})
}
