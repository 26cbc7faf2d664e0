package catalog

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Only the system calls can show a flush, so the test runs itself under strace.
func TestRegisterFlushesTheFileBeforeTheCommit(t *testing.T) {
	const traced = "TARN_TEST_TRACED"
	if os.Getenv(traced) != "" {
		n, _ := twoNodes(t)
		must(t, n.create(orders))
		_, m := n.load(orders)
		n.svc.beforeCommit = func() { _, _ = os.Stdout.WriteString("decided\n") }
		must(t, n.register(other, writeFile(t, n.dir+"/by/engine/theirs.json", string(m.JSON))))
		return
	}
	if _, err := exec.LookPath("strace"); err != nil && os.Getenv("CI") == "" {
		t.Skip("strace is not installed")
	}
	traceFile := filepath.Join(t.TempDir(), "trace")
	t.Setenv(traced, "1")
	if out, err := exec.CommandContext(t.Context(), "strace", "-f", "-y", "-e", "trace=fsync,write", "-o", traceFile,
		os.Args[0], "-test.run=^"+t.Name()+"$").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	trace, err := os.ReadFile(traceFile)
	must(t, err)
	before, _, decided := strings.Cut(string(trace), `"decided\n"`)
	for _, name := range []string{"/by/engine/theirs.json>", "/by/engine>", "/by>"} {
		flushed := false
		for line := range strings.Lines(before) {
			flushed = flushed || strings.Contains(line, "fsync(") && strings.Contains(line, name)
		}
		if !decided || !flushed {
			t.Errorf("%s is not flushed before the commit", name)
		}
	}
}
