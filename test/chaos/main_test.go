//go:build linux

package chaos

import (
	"flag"
	"testing"

	"github.com/tarncatalog/tarn/test/harness"
)

var (
	seed       = flag.Uint64("seed", 1, "seed of the clients' and the nemesis's choices")
	operations = flag.Int64("operations", 16_000, "check at least this many operations, half under each lock backend")
)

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
