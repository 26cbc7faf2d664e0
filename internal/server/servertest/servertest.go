// Package servertest runs a real server inside a test.
package servertest

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/tarncatalog/tarn/internal/server"
)

// Server is a running server.
type Server struct {
	URL       string
	Data      string // its data directory
	Warehouse string // the default catalog's location
	// Stop ends it gracefully. The test's end does so too.
	Stop func()
}

// AdminSecret is the secret of principal admin, on a server that was started WithAuth.
const AdminSecret = "a-secret-for-tests-0123456789-abcdefghij"

// WithAuth is a setting for Start, which makes callers sign in.
func WithAuth(t testing.TB) func(*server.Settings) {
	file := filepath.Join(t.TempDir(), "secret")
	if err := os.WriteFile(file, []byte(AdminSecret+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return func(s *server.Settings) { s.Auth, s.AdminSecretFile = "on", file }
}

// Token signs in with a principal's secret.
func (s *Server) Token(t testing.TB, secret string) string {
	t.Helper()
	resp, err := http.PostForm(s.URL+"/v1/oauth/tokens", url.Values{"grant_type": {"client_credentials"}, "client_secret": {secret}})
	if err != nil {
		t.Fatalf("sign in: %v", err)
	}
	defer resp.Body.Close()
	var reply struct {
		Token string `json:"access_token"`
	}
	if err := json.NewDecoder(resp.Body).Decode(&reply); err != nil || reply.Token == "" {
		t.Fatalf("sign in: %s, %v", resp.Status, err)
	}
	return reply.Token
}

// Start runs a server on a free loopback port, with its data in a new directory.
// Each function may change its settings first.
func Start(t testing.TB, adjust ...func(*server.Settings)) *Server {
	t.Helper()
	settings := server.Settings{Listen: "127.0.0.1:0", Data: t.TempDir(), WriteTimeout: 10 * time.Minute}
	for _, f := range adjust {
		f(&settings)
	}
	log := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	srv, err := server.Open(t.Context(), settings, log)
	if err != nil {
		t.Fatalf("start a server: %v", err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan error, 1)
	go func() { stopped <- srv.Serve(ctx) }()
	stop := sync.OnceFunc(func() {
		cancel()
		if err := <-stopped; err != nil {
			t.Errorf("stop the server: %v", err)
		}
	})
	t.Cleanup(stop)
	return &Server{URL: srv.URL, Data: settings.Data, Warehouse: srv.Warehouse, Stop: stop}
}
