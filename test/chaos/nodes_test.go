//go:build linux

package chaos

import (
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/tarncatalog/tarn/test/harness"
)

// node is one member of a cluster, through all the processes that have run it.
type node struct {
	name    string
	options harness.Options
	process atomic.Pointer[harness.Process] // nil while it is down
}

func startNode(t *testing.T, number int, store, warehouse string, flags ...string) *node {
	t.Helper()
	dir, name := t.TempDir(), fmt.Sprint("node-", number)
	n := &node{name: name, options: harness.Options{
		Data: filepath.Join(dir, "data"), Log: filepath.Join(dir, "log"),
		Args: append([]string{"--store", store, "--warehouse", warehouse, "--node-name", name, "--shutdown-delay", "0s"}, flags...),
	}}
	must(t, n.start())
	t.Cleanup(n.kill)
	return n
}

func (n *node) start() error {
	process, err := harness.Start(n.options)
	n.process.Store(process)
	return err
}

func (n *node) kill() {
	if process := n.process.Swap(nil); process != nil {
		process.Kill()
	}
}

// saveLog copies the end of the node's log into dir.
func (n *node) saveLog(dir string) error {
	log, err := os.ReadFile(n.options.Log)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, n.name+".log"), log[max(0, len(log)-1<<20):], 0o666)
}
