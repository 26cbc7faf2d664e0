package migrate_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tarncatalog/tarn/client"
	"github.com/tarncatalog/tarn/internal/cli"
	"github.com/tarncatalog/tarn/internal/server"
	"github.com/tarncatalog/tarn/internal/server/servertest"
)

// lake is a running Tarn. One that is a source also writes the metadata files that other sources name.
type lake struct {
	*client.Client
	*servertest.Server
	t *testing.T
}

func newLake(t *testing.T, allowed ...string) *lake {
	s := servertest.Start(t, func(s *server.Settings) { s.AllowLocation = allowed })
	c, err := client.New(s.URL)
	must(t, err)
	return &lake{c, s, t}
}

// twoLakes returns a source that has namespace sales, and an empty target that may use its files.
func twoLakes(t *testing.T) (from, to *lake) {
	t.Parallel()
	from = newLake(t)
	from.tarn("namespace", "create", "sales", "owner=ana")
	return from, newLake(t, from.Warehouse)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func writeFile(t *testing.T, content string) string {
	name := filepath.Join(t.TempDir(), "source")
	must(t, os.WriteFile(name, []byte(content), 0o600))
	return name
}

func id(name string) client.Identifier {
	path := strings.Split(name, ".")
	return client.Identifier{Namespace: path[:len(path)-1], Name: path[len(path)-1]}
}

func (l *lake) run(args ...string) (code int, stdout, stderr string) {
	var out, errs bytes.Buffer
	code = cli.Run(l.t.Context(), append(args, "--server", l.URL), &out, &errs)
	return code, out.String(), errs.String()
}

func (l *lake) tarn(args ...string) string {
	l.t.Helper()
	code, stdout, stderr := l.run(args...)
	if code != 0 {
		l.t.Fatalf("tarn %v: %s", args, stderr)
	}
	return stdout
}

// The next four return the entry's new metadata location.

func (l *lake) table(name string) string {
	l.t.Helper()
	table, err := l.CreateTable(l.t.Context(), id(name), client.TableDefinition{
		Schema: client.Schema{Fields: []client.Field{{ID: 1, Name: "id", Type: client.Type{Name: "long"}}}},
	})
	must(l.t, err)
	return table.MetadataLocation()
}

func (l *lake) set(name, key, value string) string {
	l.t.Helper()
	table, err := l.CommitTable(l.t.Context(), id(name), client.TableCommit{Updates: []client.Update{
		{Action: "set-properties", Fields: map[string]any{"updates": map[string]string{key: value}}},
	}})
	must(l.t, err)
	return table.MetadataLocation()
}

func viewVersion(sql string) string {
	return fmt.Sprintf(`{"version-id": 1, "timestamp-ms": %d, "schema-id": 0, "summary": {}, "default-namespace": [],
		"representations": [{"type": "sql", "dialect": "spark", "sql": %q}]}`, time.Now().UnixMilli(), sql)
}

func (l *lake) view(name string) string {
	return l.post("views", fmt.Sprintf(`{"name": %q, "view-version": %s,
		"schema": {"type": "struct", "fields": [{"id": 1, "name": "n", "type": "long", "required": false}]}}`, name, viewVersion("SELECT 1")))
}

func (l *lake) replaceView(name, sql string) string {
	return l.post("views/"+name, `{"updates": [{"action": "add-view-version", "view-version": `+viewVersion(sql)+`},
		{"action": "set-current-view-version", "view-version-id": -1}]}`)
}

// post calls a route of namespace sales.
func (l *lake) post(route, body string) string {
	l.t.Helper()
	resp, err := http.Post(l.URL+"/v1/namespaces/sales/"+route, "application/json", strings.NewReader(body))
	must(l.t, err)
	defer resp.Body.Close()
	var reply map[string]any
	must(l.t, json.NewDecoder(resp.Body).Decode(&reply))
	if resp.StatusCode != http.StatusOK {
		l.t.Fatalf("%s: %v", route, reply)
	}
	return reply["metadata-location"].(string)
}

func (l *lake) location(name string) string {
	l.t.Helper()
	if view, err := l.LoadView(l.t.Context(), id(name)); err == nil {
		return view.MetadataLocation()
	}
	table, err := l.LoadTable(l.t.Context(), id(name))
	must(l.t, err)
	return table.MetadataLocation()
}

// outcomes maps "KIND NAME" to "OUTCOME", or to "OUTCOME: part of the reason".
type outcomes map[string]string

// migrate makes a dry run and then a real one. Each must report exactly want, and the first change nothing.
func (l *lake) migrate(want outcomes, from string, flags ...string) (notes []string) {
	l.t.Helper()
	before := l.tarn("log", "-n1")
	for _, dryRun := range []bool{true, false} {
		equal(l.t, "the log", l.tarn("log", "-n1"), before)
		code, stdout, stderr := l.run(append([]string{"migrate", "--json", "--from", from, fmt.Sprint("--dry-run=", dryRun)}, flags...)...)
		var report struct {
			Entries []struct{ Kind, Identifier, Outcome, Reason string }
			Notes   []string
		}
		if err := json.Unmarshal([]byte(stdout), &report); err != nil {
			l.t.Fatalf("no report (%v): %s", err, stderr)
		}
		got, wantCode := outcomes{}, 0
		for _, e := range report.Entries {
			name := e.Kind + " " + e.Identifier
			outcome, part, _ := strings.Cut(want[name], ": ")
			if got[name] += e.Outcome + ": " + e.Reason; outcome == e.Outcome && strings.Contains(e.Reason, part) {
				got[name] = want[name]
			}
			if outcome == "failed" || outcome == "conflict" {
				wantCode = 1
			}
		}
		equal(l.t, fmt.Sprint("outcomes with --dry-run=", dryRun), got, want)
		equal(l.t, "exit code", code, wantCode)
		notes = report.Notes
	}
	return notes
}

// refuses checks that a migration fails as a whole, and returns the message.
func (l *lake) refuses(want, from string, flags ...string) string {
	l.t.Helper()
	code, stdout, stderr := l.run(append([]string{"migrate", "--from", from}, flags...)...)
	if code != 1 || stdout != "" || !strings.Contains(stderr, want) {
		l.t.Errorf("migrate exited with %d and printed %q and %q, want %q", code, stdout, stderr, want)
	}
	return stderr
}
