package server_test

import (
	"bufio"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/internal/server"
)

func TestHealthAndReadiness(t *testing.T) {
	t.Parallel()
	n := start(t, server.Settings{Data: t.TempDir()})
	for _, path := range []string{"/healthz", "/readyz"} {
		if body, _ := n.call(200, "GET", path, ""); body != "ok\n" {
			t.Errorf("%s says %q", path, body)
		}
		n.call(200, "HEAD", path, "")
	}
	n.stop() // This closes the store.
	for path, want := range map[string]int{"/healthz": 200, "/readyz": 503} {
		w := httptest.NewRecorder()
		if n.ServeHTTP(w, httptest.NewRequest("GET", n.URL+path, nil)); w.Code != want {
			t.Errorf("without a store, %s is %d, want %d", path, w.Code, want)
		}
	}
}

func TestStopFinishesARequestInFlight(t *testing.T) {
	t.Parallel()
	s := server.Settings{Data: t.TempDir()}
	n := start(t, s)
	dial := func() (net.Conn, *bufio.Reader) {
		conn, err := net.Dial("tcp", strings.TrimPrefix(n.URL, "http://"))
		must(t, err)
		t.Cleanup(func() { conn.Close() })
		return conn, bufio.NewReader(conn)
	}
	expect := func(replies *bufio.Reader, status int, method, target string) {
		res, err := http.ReadResponse(replies, nil)
		must(t, err)
		defer res.Body.Close()
		n.receive(res, status, method, target)
	}
	idle, idleReplies := dial()
	fmt.Fprint(idle, "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
	expect(idleReplies, 200, "GET", "/healthz")

	const body = `{"namespace":["late"]}`
	busy, busyReplies := dial()
	fmt.Fprintf(busy, "POST /v1/namespaces HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", len(body))
	expect(busyReplies, 100, "POST", "") // The handler is now waiting for the body.

	n.cancel()
	// An idle connection is closed only when the stop is under way.
	if _, err := idleReplies.ReadByte(); err != io.EOF {
		t.Fatalf("read from the idle connection: %v, want EOF", err)
	}
	fmt.Fprint(busy, body)
	expect(busyReplies, 200, "POST", "/v1/namespaces")
	n.stop()
	start(t, s).call(200, "GET", "/v1/namespaces/late", "")
}

func TestRefusalsToStart(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	first := start(t, server.Settings{Data: data})
	address, file := strings.TrimPrefix(first.URL, "http://"), filepath.Join(data, "file")
	must(t, os.WriteFile(file, nil, 0o666))
	for _, c := range []struct {
		want   string
		adjust func(*server.Settings)
	}{
		{address + " is in use: stop what listens there, or choose another address with --listen", func(s *server.Settings) { s.Listen = address }},
		{"stop that one, or choose another directory with --data", func(s *server.Settings) { s.Data = data }},
		{"--listen must be HOST:PORT", func(s *server.Settings) { s.Listen = "8181" }},
		{"--listen must be HOST:PORT", func(s *server.Settings) { s.Listen = first.URL }},
		{"--listen must be HOST:PORT", func(s *server.Settings) { s.Listen = "http://localhost" }},
		{"--listen must be HOST:PORT", func(s *server.Settings) { s.Listen = "127.0.0.1:" }},
		{"--listen must be HOST:PORT", func(s *server.Settings) { s.Listen = "127.0.0.1:81810" }},
		{"--data cannot be empty", func(s *server.Settings) { s.Data = "" }},
		{"not a directory", func(s *server.Settings) { s.Data = file }},
		{"--data takes a directory's path, not a URL", func(s *server.Settings) { s.Data = "file://" + s.Data }},
		{"only absolute local locations", func(s *server.Settings) { s.Warehouse = "gs://bucket/lake" }},
		{"Tarn keeps its own database there", func(s *server.Settings) { s.Warehouse = s.Data + "/store" }},
		{"--allow-location cannot be empty", func(s *server.Settings) { s.AllowLocation = []string{""} }},
		{"--allow-location: Cannot use location", func(s *server.Settings) { s.AllowLocation = []string{"file://" + data + "/../x"} }},
	} {
		fresh := filepath.Join(t.TempDir(), "data")
		s := server.Settings{Listen: "127.0.0.1:0", Data: fresh}
		c.adjust(&s)
		if _, err := server.Open(t.Context(), s, slog.New(slog.DiscardHandler)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("Open(%+v) = %v, want %q", s, err, c.want)
		}
		if _, err := os.Stat(fresh); err == nil {
			t.Errorf("Open(%+v) left a directory behind", s)
		}
	}
	first.call(200, "POST", "/v1/namespaces", `{"namespace":["db"]}`)
}

func TestDefaults(t *testing.T) {
	var s server.Settings
	must(t, s.Flags().Parse(nil))
	if s.Listen != "127.0.0.1:8181" {
		t.Errorf("--listen is %s by default", s.Listen)
	}
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("HOME", dir)
	if got, want := start(t, s).Warehouse, "file://"+dir+"/tarn-data/warehouse/lake"; got != want {
		t.Errorf("the warehouse is %s, want %s", got, want)
	}
	if got, want := start(t, server.Settings{Data: "~/é 100%", Warehouse: "~"}).Warehouse, "file://"+dir+"/lake"; got != want {
		t.Errorf("the warehouse is %s, want %s", got, want)
	}
	_, err := os.Stat(dir + "/é 100%/store/tarn.db")
	must(t, err)
}

func TestChangedWarehouseIsExplained(t *testing.T) {
	t.Parallel()
	data, other := t.TempDir(), t.TempDir()
	for _, c := range []struct {
		warehouse string
		warns     bool
	}{{"", false}, {"file://" + data + "/warehouse/", false}, {other, true}, {data, true}} {
		n := start(t, server.Settings{Data: data, Warehouse: c.warehouse})
		warned := strings.Contains(fmt.Sprint(n.stop()), "keeps the warehouse that it was made with")
		if n.Warehouse != "file://"+data+"/warehouse/lake" || warned != c.warns {
			t.Errorf("with --warehouse %q the catalog is at %s; warned: %v", c.warehouse, n.Warehouse, warned)
		}
	}
}
