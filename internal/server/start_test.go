package server_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/tarncatalog/tarn/internal/api/icebergrest/spectest"
	"github.com/tarncatalog/tarn/internal/server"
)

// node is a server whose log and stop a test can watch.
type node struct {
	*server.Server
	t      *testing.T
	log    bytes.Buffer // to be read only after the stop
	cancel func()
	wait   func() error
}

func start(t *testing.T, s server.Settings) *node {
	t.Helper()
	return startWithin(t, s, server.Limits{})
}

func startWithin(t *testing.T, s server.Settings, limits server.Limits) *node {
	t.Helper()
	n := &node{t: t}
	s.Listen, s.LogLevel, s.LogFormat = "127.0.0.1:0", "debug", "json"
	log, err := s.Logger(&n.log)
	must(t, err)
	n.Server, err = limits.Open(t.Context(), s, log)
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	stopped := make(chan error, 1)
	go func() { stopped <- n.Serve(ctx) }()
	n.cancel, n.wait = cancel, sync.OnceValue(func() error { return <-stopped })
	t.Cleanup(func() { n.stop() })
	return n
}

// stop returns the whole log, by line.
func (n *node) stop() (lines []map[string]any) {
	n.cancel()
	must(n.t, n.wait())
	for line := range strings.Lines(n.log.String()) {
		var fields map[string]any
		must(n.t, json.Unmarshal([]byte(line), &fields))
		lines = append(lines, fields)
	}
	return lines
}

// call fails the test on any other status. It returns the reply's body and its request id.
func (n *node) call(status int, method, target, body string, header ...string) (reply, id string) {
	n.t.Helper()
	req, err := http.NewRequest(method, n.URL+target, strings.NewReader(body))
	must(n.t, err)
	req.Close = true
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	res, err := http.DefaultClient.Do(req)
	must(n.t, err)
	defer res.Body.Close()
	return n.receive(res, status, method, target), res.Header.Get("X-Request-Id")
}

func (n *node) receive(res *http.Response, status int, method, target string) string {
	n.t.Helper()
	body, err := io.ReadAll(res.Body)
	must(n.t, err)
	if res.StatusCode != status {
		n.t.Fatalf("%s %s: %d %s, want %d", method, target, res.StatusCode, body, status)
	}
	if strings.HasPrefix(target, "/v1/") {
		spec, err := spectest.Load()
		must(n.t, err)
		must(n.t, spec.Check(method, target, status, body))
	}
	return string(body)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const newTable = `{"name":"t","schema":{"type":"struct","fields":[{"id":1,"name":"id","type":"long","required":true}]}}`
