//go:build unix

package upgrade

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tarncatalog/tarn/test/harness"
	"github.com/tarncatalog/tarn/test/pgtest"
)

// scratch holds what the builds leave, until the last test ends.
var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "tarn-upgrade-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	defer harness.RemoveBinary()
	m.Run()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// await polls until done reports true.
func await(t testing.TB, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(harness.Patience)
	for ticks := time.Tick(50 * time.Millisecond); !done(); <-ticks {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// site is an empty store and a warehouse.
type site struct {
	t       testing.TB
	dir     string
	url     string // empty for SQLite
	started int
}

func onSQLite(t testing.TB) *site { return &site{t: t, dir: t.TempDir()} }

func onPostgres(t testing.TB) *site {
	return &site{t: t, dir: t.TempDir(), url: pgtest.Shared(t, 0).NewDatabase(t)}
}

func (s *site) storeFlags() []string {
	if s.url == "" {
		return []string{"--data", filepath.Join(s.dir, "data")}
	}
	return []string{"--store", s.url}
}

type node struct {
	*harness.Process
	name string
}

// launch starts a node, which ends with the test. Later flags win.
func (s *site) launch(b build, flags ...string) (*node, error) {
	s.started++
	name := fmt.Sprint(b.name, "-", s.started)
	argv := slices.Concat([]string{
		b.binary(s.t), "serve", "--listen", "127.0.0.1:0", "--data", filepath.Join(s.dir, "data"), "--warehouse", filepath.Join(s.dir, "warehouse"),
		"--node-name", name, "--log-level", "warn", "--shutdown-delay", "0",
	}, s.storeFlags(), flags)
	if s.url != "" { // A busy machine must not pass for a stalled node.
		argv = append(argv, "--store-timeout", "1m")
	}
	process, err := harness.Launch(argv, filepath.Join(s.dir, name+".log"), "Tarn is serving at ")
	if err != nil {
		return nil, err
	}
	s.t.Cleanup(func() {
		if process.Kill(); s.t.Failed() && process.LogTail() != "" {
			s.t.Logf("the log of %s ends:\n%s", name, process.LogTail())
		}
	})
	return &node{process, name}, nil
}

func (s *site) start(b build, flags ...string) *node {
	s.t.Helper()
	n, err := s.launch(b, flags...)
	must(s.t, err)
	return n
}

// fsck has each of the builds check the store.
func (s *site) fsck(builds ...build) {
	s.t.Helper()
	for _, b := range builds {
		if out, err := tarn(b.binary(s.t), append([]string{"fsck"}, s.storeFlags()...)...); err != nil {
			s.t.Fatalf("%s: %v\n%s", b.name, err, out)
		}
	}
}

// tarn runs a command, and returns its standard output.
func tarn(binary string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(binary, args...)
	cmd.Stderr, cmd.Env = &stderr, []string{"TARN_AUTHOR=ana", "AWS_EC2_METADATA_DISABLED=true"}
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%w: %s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	return out, err
}

// pluck returns the values at a dotted path in a JSON text, with spaces between. "*" is each item of a list.
// Tests compare only such parts, since a later release may add members.
func pluck(text []byte, path string) string {
	var whole any
	decoder := json.NewDecoder(bytes.NewReader(text))
	if decoder.UseNumber(); decoder.Decode(&whole) != nil {
		return fmt.Sprintf("(not JSON: %.200q)", text)
	}
	values := []any{whole}
	for step := range strings.SplitSeq(path, ".") {
		var next []any
		for _, value := range values {
			object, _ := value.(map[string]any)
			list, _ := value.([]any)
			if i, err := strconv.Atoi(step); err == nil && i < len(list) {
				next = append(next, list[i])
			} else if step == "*" {
				next = append(next, list...)
			} else if member := object[step]; member != nil {
				next = append(next, member)
			}
		}
		values = next
	}
	return strings.TrimSpace(fmt.Sprintln(values...))
}

func errOf[T any](_ T, err error) error { return err }
