// Package servertest runs a real server inside a test.
package servertest

import (
	"context"
	"log/slog"
	"sync"
	"testing"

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

// Start runs a server on a free loopback port, with its data in a new directory.
// Each function may change its settings first.
func Start(t testing.TB, adjust ...func(*server.Settings)) *Server {
	t.Helper()
	settings := server.Settings{Listen: "127.0.0.1:0", Data: t.TempDir()}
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
