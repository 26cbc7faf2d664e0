//go:build linux

package crash

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/tarncatalog/tarn/test/harness"
)

var seed = flag.Uint64("seed", 1, "seed of the writers' choices and of the moments of failure")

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

// unavailable ends a test that this machine cannot run. In CI that is a failure.
func unavailable(t *testing.T, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("CI is set, so this test may not skip: "+format, args...)
	}
	t.Skipf(format, args...)
}

// tempDir has no symbolic link in it, so the server and the kernel name its files as we do.
func tempDir(t *testing.T) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return dir
}

// options keeps the log apart from the data, which may be on a disk that fills.
func options(t *testing.T, data string) harness.Options {
	return harness.Options{Data: data, Log: filepath.Join(t.TempDir(), "tarn.log")}
}

func start(t *testing.T, opts harness.Options) *harness.Process {
	t.Helper()
	server, err := harness.Start(opts)
	must(t, err)
	t.Cleanup(server.Kill)
	return server
}
