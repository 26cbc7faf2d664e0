package pgtest

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

const (
	oldestSupported = 15
	// Tarn behaves differently from this version on, which has transaction_timeout.
	firstWithTransactionTimeout = 17
)

// Versions returns the major versions to test, oldest first: the oldest and newest installed, or
// all of them when TARN_TEST_POSTGRES=all. With CI set, one must precede 17 and one must not.
func Versions(t testing.TB) []int {
	t.Helper()
	versions, err := choose(slices.Sorted(maps.Keys(installed())), os.Getenv("TARN_TEST_POSTGRES"), os.Getenv("CI") != "")
	must(t, err)
	return versions
}

var errMissing = errors.New("run `make tools` to install it")

func choose(have []int, which string, ci bool) ([]int, error) {
	if which != "" && which != "all" {
		return nil, fmt.Errorf("TARN_TEST_POSTGRES is %q; it must be all or empty", which)
	}
	if len(have) == 0 {
		return nil, fmt.Errorf("found no PostgreSQL %d or newer: %w", oldestSupported, errMissing)
	}
	oldest, newest := have[0], have[len(have)-1]
	if ci && (oldest >= firstWithTransactionTimeout || newest < firstWithTransactionTimeout) {
		return nil, fmt.Errorf("CI needs a PostgreSQL before %d and one from it on, but found only %v: %w",
			firstWithTransactionTimeout, have, errMissing)
	}
	if which == "all" {
		return have, nil
	}
	return slices.Compact([]int{oldest, newest}), nil
}

// toolsDir is .tools in the module that holds the directory where the test began.
var toolsDir = func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return filepath.Join(dir, ".tools")
}()

// installed maps each major version to the directory that holds its bin. Those in .tools win.
var installed = sync.OnceValue(func() map[int]string {
	found := map[int]string{}
	for _, place := range [][2]string{{"/usr/lib/postgresql", ""}, {toolsDir, "postgres-"}} {
		entries, _ := os.ReadDir(place[0])
		for _, entry := range entries {
			number, named := strings.CutPrefix(entry.Name(), place[1])
			version, _ := strconv.Atoi(number)
			prefix := filepath.Join(place[0], entry.Name())
			if _, err := os.Stat(filepath.Join(prefix, "bin", "postgres")); err == nil && named && version >= oldestSupported {
				found[version] = prefix
			}
		}
	}
	return found
})

// resolve turns 0 into the newest version and checks that the version is installed.
func resolve(version int) (int, error) {
	if version == 0 {
		versions, err := choose(slices.Sorted(maps.Keys(installed())), "", false)
		if err != nil {
			return 0, err
		}
		return slices.Max(versions), nil
	}
	if installed()[version] == "" {
		return 0, fmt.Errorf("found no PostgreSQL %d: %w", version, errMissing)
	}
	return version, nil
}

// memo computes one value for each key, once.
type memo[K comparable, V any] struct{ values sync.Map }

func (m *memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	once, _ := m.values.LoadOrStore(key, sync.OnceValues(compute))
	return once.(func() (V, error))()
}

// template is a freshly initialized data directory, and the programs that made it.
type template struct{ bin, data string }

var templates memo[int, template]

func templateFor(version int) (template, error) {
	return templates.get(version, func() (template, error) {
		prefix, err := runnable(installed()[version])
		if err != nil {
			return template{}, err
		}
		dir, err := newDir("template")
		if err != nil {
			return template{}, err
		}
		if err := writeFile(filepath.Join(dir, "password"), adminPassword()); err != nil {
			return template{}, err
		}
		made := template{bin: filepath.Join(prefix, "bin"), data: filepath.Join(dir, "data")}
		initdb := func(extra ...string) error {
			return run(command(dir, filepath.Join(made.bin, "initdb"), append(extra, "--pgdata", made.data, "--no-sync",
				"--username", adminUser, "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8")...))
		}
		// A linguistic collation exposes any query that needs byte order and does not ask for it.
		// Some builds lack ICU, and some machines lack the locale too.
		if initdb("--locale-provider=icu", "--icu-locale=en-US") != nil && initdb("--locale=en_US.UTF-8") != nil {
			return made, initdb("--locale=C")
		}
		return made, nil
	})
}
