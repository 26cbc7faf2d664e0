package main

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/tarncatalog/tarn/internal/workload"
	"github.com/tarncatalog/tarn/test/harness"
	"github.com/tarncatalog/tarn/test/pgtest"
)

// startTarn runs a node with a data directory of its own.
func (b *bench) startTarn(args ...string) (*harness.Process, error) {
	return b.startTarnWith(nil, args...)
}

func (b *bench) startTarnWith(env []string, args ...string) (*harness.Process, error) {
	data, err := os.MkdirTemp(b.dir, "node-")
	if err != nil {
		return nil, err
	}
	return harness.Start(harness.Options{Data: data, Log: filepath.Join(data, "log"), Args: args, Wrapper: append([]string{"env"}, env...)})
}

// timeStart returns how long a node takes from its start to its first answer. Its store must have been made.
func (b *bench) timeStart(args ...string) (seconds float64, _ error) {
	if _, err := harness.Binary(); err != nil {
		return 0, err
	}
	start := time.Now()
	node, err := b.startTarn(append(args, "--shutdown-delay", "0s")...)
	if err != nil {
		return 0, err
	}
	_, err = node.Do(harness.Request{Method: http.MethodGet, Path: "/v1/config"})
	return time.Since(start).Seconds(), errors.Join(err, node.Stop())
}

func launchPostgres() (*pgtest.Server, func(), error) {
	server, stop, err := pgtest.Launch(pgtest.Options{})
	if err != nil {
		return nil, nil, fmt.Errorf(`%w ("make postgres" installs it)`, err)
	}
	return server, stop, nil
}

// newStore returns a database, and a warehouse for the nodes that share it.
func (b *bench) newStore(pg *pgtest.Server) (database, warehouse string, err error) {
	if database, err = pg.CreateDatabase(); err == nil {
		warehouse, err = os.MkdirTemp(b.dir, "warehouse-")
	}
	return database, warehouse, err
}

func targetOf(nodes ...*harness.Process) workload.Target {
	target := workload.Target{Connections: clients}
	for _, node := range nodes {
		target.URLs = append(target.URLs, node.URL)
	}
	return target
}

// resident returns the bytes of memory that a process holds.
func resident(pid int) (float64, error) {
	out, err := exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(pid)).Output()
	if err != nil {
		return 0, fmt.Errorf("ask ps about process %d: %w", pid, err)
	}
	kibibytes, err := strconv.ParseFloat(string(bytes.TrimSpace(out)), 64)
	return 1024 * kibibytes, err
}
