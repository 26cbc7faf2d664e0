package server_test

import (
	"log/slog"
	"os"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/internal/server"
	"github.com/tarncatalog/tarn/internal/server/servertest"
)

func TestCopyOfADataDirectoryIsRefused(t *testing.T) {
	original, twin := t.TempDir(), t.TempDir()
	servertest.Start(t, func(s *server.Settings) { s.Data = original }).Stop()
	if err := os.CopyFS(twin, os.DirFS(original)); err != nil {
		t.Fatal(err)
	}
	_, err := server.Open(t.Context(), server.Settings{Listen: "127.0.0.1:0", Data: twin}, slog.New(slog.DiscardHandler))
	if err == nil || !strings.Contains(err.Error(), "is a copy of "+original) {
		t.Fatalf("Open = %v, want a refusal that names the original", err)
	}
	servertest.Start(t, func(s *server.Settings) { s.Data, s.Warehouse = twin, original+"/warehouse" })
}
