package cli_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tarncatalog/tarn/client"
	"github.com/tarncatalog/tarn/internal/server"
	"github.com/tarncatalog/tarn/internal/server/servertest"
	"github.com/tarncatalog/tarn/test/pgtest"
)

// runTarn runs the command as a process of its own, which must succeed.
func runTarn(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "tarn", args...)
	cmd.Env, cmd.Stderr = []string{"GORACE=atexit_sleep_ms=0"}, t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("tarn %s: %v", args[0], err)
	}
	return string(out)
}

// keepCreating makes namespaces n0, n1 and so on until it is stopped, and counts those acknowledged.
func keepCreating(t *testing.T, url string) (created *atomic.Int64, stop func()) {
	c, err := client.New(url)
	if err != nil {
		t.Fatal(err)
	}
	created = &atomic.Int64{}
	create := func() bool {
		_, err := c.CreateNamespace(context.Background(), client.Namespace{fmt.Sprint("n", created.Load())}, nil)
		if err != nil {
			t.Errorf("a write beside the export: %v", err)
			return false
		}
		return created.Add(1) > 0
	}
	create()
	var stopped atomic.Bool
	var writer sync.WaitGroup
	writer.Go(func() {
		for more := true; more; {
			more = !stopped.Load() && create()
		}
	})
	stop = func() {
		stopped.Store(true)
		writer.Wait()
	}
	t.Cleanup(stop)
	return created, stop
}

func TestALiveSQLiteServerGrowsIntoACluster(t *testing.T) {
	t.Parallel()
	original, file := servertest.Start(t), filepath.Join(t.TempDir(), "live.tarn.gz")
	created, stop := keepCreating(t, original.URL)
	before := int(created.Load())
	runTarn(t, "export", "--data", original.Data, file)
	stop()

	settings := server.Settings{
		Listen: "127.0.0.1:0", Data: t.TempDir(), Store: pgtest.Shared(t, 0).NewDatabase(t), Warehouse: filepath.Join(original.Data, "warehouse"), ShutdownDelay: "0",
	}
	runTarn(t, "import", "--store", settings.Store, file)
	runTarn(t, "fsck", "--store", settings.Store)
	node := servertest.Start(t, func(s *server.Settings) { *s = settings })

	// The copy is the original as of one commit, no earlier than those acknowledged before the export began.
	names := strings.Fields(runTarn(t, "namespace", "list", "--server", node.URL))
	if len(names) < before || !slices.Contains(names, fmt.Sprint("n", len(names)-1)) {
		t.Fatalf("the copy has %v, and %d were acknowledged before", names, before)
	}
	moment := fmt.Sprint("main~", int(created.Load())-len(names))
	if got, want := runTarn(t, "log", "-n0", "--json", "--server", node.URL), runTarn(t, "log", moment, "-n0", "--json", "--server", original.URL); got != want {
		t.Fatalf("the copy's log is\n%.1000s\nwant\n%.1000s", got, want)
	}
	runTarn(t, "namespace", "create", "later", "--server", node.URL)

	// A catalog from SQLite had no marker. Without one, a node with a disk of its own could join.
	servertest.Start(t, func(s *server.Settings) { *s = settings })
	markers, _ := filepath.Glob(filepath.Join(settings.Warehouse, "lake", ".tarn-*"))
	if len(markers) != 1 || os.Remove(markers[0]) != nil {
		t.Fatalf("the warehouse's markers are %v", markers)
	}
	if _, err := server.Open(t.Context(), settings, slog.New(slog.DiscardHandler)); err == nil || !strings.Contains(err.Error(), "does not share the warehouse") {
		t.Fatalf("a node that cannot see the marker started with %v", err)
	}
}
