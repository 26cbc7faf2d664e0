package server_test

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tarncatalog/tarn/internal/server"
	"github.com/tarncatalog/tarn/test/pgtest"
)

// startWrite sends all but the last byte of a request to create a namespace, once it has been admitted.
func (n *node) startWrite(body string) (finish func()) {
	n.t.Helper()
	return n.startPost("/v1/namespaces", "", body, 200)
}

func (n *node) startPost(target, token, body string, status int) (finish func()) {
	n.t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(n.URL, "http://"))
	must(n.t, err)
	n.t.Cleanup(func() { conn.Close() })
	replies := bufio.NewReader(conn)
	expect := func(status int, target string) {
		res, err := http.ReadResponse(replies, nil)
		must(n.t, err)
		defer res.Body.Close()
		n.receive(res, status, "POST", target)
	}
	fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", target, token, len(body))
	expect(100, "")
	fmt.Fprint(conn, body[:len(body)-1])
	return func() {
		fmt.Fprint(conn, body[len(body)-1:])
		expect(status, target)
	}
}

func (n *node) wantUnavailable(method, body, cause, retryAfter string) {
	n.t.Helper()
	req, err := http.NewRequest(method, n.URL+"/v1/namespaces", strings.NewReader(body))
	must(n.t, err)
	res, err := http.DefaultClient.Do(req)
	must(n.t, err)
	defer res.Body.Close()
	if reply := n.receive(res, 503, method, "/v1/namespaces"); !strings.Contains(reply, cause) || res.Header.Get("Retry-After") != retryAfter {
		n.t.Errorf("got %s with %v, want %q and Retry-After %q", reply, res.Header, cause, retryAfter)
	}
}

func TestStuckWritesStarveNoRead(t *testing.T) {
	t.Parallel()
	n := start(t, server.Settings{Data: t.TempDir(), MaxRequests: "2"})
	first, second := n.startWrite(`{"namespace":["a"]}`), n.startWrite(`{"namespace":["b"]}`)
	for range 5 {
		n.wantUnavailable("POST", `{"namespace":["c"]}`, "too many writes", "1")
	}
	n.call(404, "GET", "/v1/namespaces/c", "")
	n.wantMetrics("tarn_requests_refused_total 5", `tarn_request_duration_seconds_count{operation="create_namespace",status="503"} 5`)
	first()
	second()
	n.call(200, "POST", "/v1/namespaces", `{"namespace":["c"]}`)
	if alarms := strings.Count(fmt.Sprint(n.stop()), "level:ERROR"); alarms != 1 {
		t.Errorf("logged %d errors, want 1", alarms)
	}
}

func TestReadsAreBoundedAndProbesAreNot(t *testing.T) {
	t.Parallel()
	s, proxy := proxiedSettings(t)
	s.MaxRequests = "1"
	n := start(t, s)
	n.call(200, "POST", "/v1/namespaces", `{"namespace":["first"]}`) // An empty branch is read without a query.
	trap := proxy.Trap("tarn.entries", pgtest.HoldRequest)
	slow := make(chan error, 1)
	go func() {
		res, err := http.Get(n.URL + "/v1/namespaces/uncached")
		if err == nil {
			err = res.Body.Close()
		}
		slow <- err
	}()
	trap.Wait()
	n.wantUnavailable("GET", "", "too many reads", "1")
	n.call(200, "GET", "/healthz", "")
	n.call(200, "GET", "/readyz", "")
	n.wantMetrics("tarn_requests_refused_total 1")
	n.call(200, "POST", "/v1/namespaces", `{"namespace":["db"]}`)
	trap.Release()
	must(t, <-slow)
	n.call(200, "GET", "/v1/namespaces/db", "")
}

func TestBodiesAreBoundedTogether(t *testing.T) {
	t.Parallel()
	n := startWithin(t, server.Settings{Data: t.TempDir()}, server.Limits{HeldBytes: 10_000})
	padded := func(name string) string { return fmt.Sprintf("%-6000s", `{"namespace":["`+name+`"]}`) }
	finish := n.startWrite(padded("a"))
	await(t, "the body to arrive", func() bool { return n.HeldBytes() == 5999 })
	n.wantUnavailable("POST", padded("b"), "too many request bodies", "1")
	n.call(200, "POST", "/v1/namespaces", `{"namespace":["small"]}`)
	finish()
	n.call(200, "POST", "/v1/namespaces", padded("b"))
	n.wantMetrics("tarn_requests_refused_total 1")
	if n.stop(); n.HeldBytes() != 0 {
		t.Errorf("%d bytes were never given back", n.HeldBytes())
	}
}

func TestWritesHaveADeadline(t *testing.T) {
	t.Parallel()
	s, proxy := proxiedSettings(t)
	s.Locks, s.LockTTL, s.StoreTimeout = "sql", "1m", "1m"
	holder := start(t, s)
	s.Locks = "local"
	hasty := startWithin(t, s, server.Limits{WriteTimeout: 500 * time.Millisecond})
	const body = `{"namespace":["db"]}`

	trap := proxy.Trap("tarn.append_", pgtest.HoldRequest)
	held := make(chan error, 1)
	go func() {
		res, err := http.Post(holder.URL+"/v1/namespaces", "application/json", strings.NewReader(body))
		if err == nil {
			err = res.Body.Close()
		}
		held <- err
	}()
	trap.Wait()
	hasty.wantUnavailable("POST", body, "Nothing was changed: the write ran out of time", "")
	trap.Release()
	must(t, <-held)

	// A write that is already on its way to the database may yet land.
	trap = proxy.Trap("tarn.append_", pgtest.HoldRequest)
	hasty.call(500, "POST", "/v1/namespaces", `{"namespace":["late"]}`)
	trap.Release()
	await(t, "the late write", func() bool { status, _ := holder.get("/v1/namespaces/late"); return status == 200 })
}
