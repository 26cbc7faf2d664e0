package client_test

import (
	"context"
	"errors"
	"log/slog"
	"os"

	"github.com/tarncatalog/tarn/internal/server"
)

// startTarn runs a server for an example, which has no testing.TB to give servertest.
func startTarn() (url string, stop func()) {
	dir, err := os.MkdirTemp("", "tarn-example")
	if err != nil {
		panic(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	srv, err := server.Open(ctx, server.Settings{Listen: "127.0.0.1:0", Data: dir}, slog.New(slog.DiscardHandler))
	if err != nil {
		panic(err)
	}
	stopped := make(chan error)
	go func() { stopped <- srv.Serve(ctx) }()
	return srv.URL, func() {
		cancel()
		if err := errors.Join(<-stopped, os.RemoveAll(dir)); err != nil {
			panic(err)
		}
	}
}
