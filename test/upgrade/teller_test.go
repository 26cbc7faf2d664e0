//go:build unix

package upgrade

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/test/harness"
)

// side is a command line, and the node that it talks to.
type side struct {
	client build
	*node
}

func (s *side) String() string { return fmt.Sprintf("client %s on node %s", s.client.name, s.name) }

func (s *side) command(t testing.TB, line string) ([]byte, error) {
	return tarn(s.client.binary(t), append(strings.Fields(line), "--json", "--server", s.URL)...)
}

// teller gives each write to the side whose turn it is, and each check to every side.
type teller struct {
	testing.TB
	turns []*side // a side may come more than once
	// beforeWrite, if set, is told how many writes there have been.
	beforeWrite func(done int)
	done        int
}

func (t *teller) next() *side {
	if t.beforeWrite != nil {
		t.beforeWrite(t.done)
	}
	t.done++
	return t.turns[(t.done-1)%len(t.turns)]
}

// run runs commands that must succeed, and returns what the last printed.
func (t *teller) run(lines ...string) (out []byte) {
	t.Helper()
	for _, line := range lines {
		var err error
		side := t.next()
		if out, err = side.command(t, line); err != nil {
			t.Fatalf("%v: tarn %s: %v", side, line, err)
		}
	}
	return out
}

func (t *teller) sides() (all []*side) {
	for _, s := range t.turns {
		if !slices.Contains(all, s) {
			all = append(all, s)
		}
	}
	return all
}

// refused checks that a command fails on every side, and says why.
func (t *teller) refused(line, why string) {
	t.Helper()
	for _, side := range t.sides() {
		if _, err := side.command(t, line); err == nil || !strings.Contains(err.Error(), why) {
			t.Fatalf("%v: tarn %s: the error is %v, want one that says %q", side, line, err, why)
		}
	}
}

// want checks what a command prints on every side. Paths for pluck alternate with their values.
func (t *teller) want(line string, pathsAndValues ...string) {
	t.Helper()
	t.compare("tarn "+line, pathsAndValues, func(s *side) ([]byte, error) { return s.command(t, line) })
}

// wantAt is want for the reply to a GET.
func (t *teller) wantAt(path string, pathsAndValues ...string) {
	t.Helper()
	t.compare("GET "+path, pathsAndValues, func(s *side) ([]byte, error) {
		reply, err := s.Do(get(path))
		return reply.Body, err
	})
}

func (t *teller) compare(what string, pathsAndValues []string, ask func(*side) ([]byte, error)) {
	t.Helper()
	for _, side := range t.sides() {
		out, err := ask(side)
		if err != nil {
			t.Fatalf("%v: %s: %v", side, what, err)
		}
		for pair := range slices.Chunk(pathsAndValues, 2) {
			if got := pluck(out, pair[0]); got != pair[1] {
				t.Fatalf("%v: %s: %s is %q, want %q", side, what, pair[0], got, pair[1])
			}
		}
	}
}

// wantSnapshots checks a table's history on a ref, oldest first.
func (t *teller) wantSnapshots(ref, table, ids string) {
	t.Helper()
	t.want("table show work."+table+" --ref "+ref, "metadata.snapshots.*.snapshot-id", ids, "metadata.current-snapshot-id", ids[strings.LastIndex(ids, " ")+1:])
}

// send makes a request, as an engine would, that must get the given status.
func (t *teller) send(status int, r harness.Request) harness.Reply {
	t.Helper()
	side := t.next()
	reply, err := side.Send(r)
	if err != nil || reply.Status != status {
		t.Fatalf("%s: %s %s = %d %.300s, %v; want %d", side.name, r.Method, r.Path, reply.Status, reply.Body, err, status)
	}
	return reply
}

// prepare loads a table from the node that wrote last, for an append that the next will commit.
func (t *teller) prepare(ref, table string, snapshot int64) harness.Append {
	t.Helper()
	reply, err := t.turns[(t.done-1)%len(t.turns)].Do(on(ref, harness.LoadTable(table)))
	must(t, err)
	head, err := harness.HeadOf(reply)
	must(t, err)
	return harness.Append{Table: table, Base: head, Snapshot: snapshot}
}

func (t *teller) append(ref, table string, snapshot int64) {
	t.Helper()
	t.send(http.StatusOK, on(ref, t.prepare(ref, table, snapshot).Request()))
}

// on points an Iceberg request at a ref.
func on(ref string, r harness.Request) harness.Request {
	r.Path = "/v1/default.lake~" + ref + strings.TrimPrefix(r.Path, "/v1")
	return r
}

type object = map[string]any

func post(path string, body any) harness.Request {
	return harness.Request{Method: http.MethodPost, Path: path, Body: body}
}

func get(path string) harness.Request { return harness.Request{Method: http.MethodGet, Path: path} }
