//go:build linux

package crash

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tarncatalog/tarn/test/harness"
)

// table is what a load shows.
type table struct {
	renames   int
	snapshots []int64
}

// state is every table, by its first name.
type state map[string]table

// holds counts the tables of o that show its effect.
func (s state) holds(o *op) (count int) {
	for _, name := range o.tables {
		if t, ok := s[name]; ok && t.renames >= o.renames && (o.snapshot == 0 || slices.Contains(t.snapshots, o.snapshot)) {
			count++
		}
	}
	return count
}

// audit loads every table, and ends the test unless together they hold what the
// answers promised, and nothing else. No writer may be running.
func (w *workload) audit() state {
	w.t.Helper()
	found := w.loadAll()
	explained := 0
	for _, o := range w.ops() {
		held := found.holds(o)
		explained += held
		switch {
		case held != 0 && held != len(o.tables):
			w.t.Errorf("half applied: %v", o)
		case held == 0 && o.acknowledged():
			w.t.Errorf("acknowledged and lost: %v", o)
		case held != 0 && (o.refused() || o.reply.Status == http.StatusServiceUnavailable):
			w.t.Errorf("applied, though the answer said that it was not: %v", o)
		case o.refused() && !o.lostRace():
			w.t.Errorf("refused through no fault of its own: %v", o)
		}
	}
	effects := 0
	for _, t := range found {
		effects += 1 + t.renames + len(t.snapshots)
	}
	if effects != explained {
		w.t.Errorf("the tables show %d creates, renames and snapshots, and the requests explain %d", effects, explained)
	}
	w.stopIfFailed()
	return found
}

func (w *workload) loadAll() state {
	w.t.Helper()
	reply, err := w.server.Do(harness.ListTables())
	must(w.t, err)
	var list struct{ Identifiers []struct{ Name string } }
	must(w.t, json.Unmarshal(reply.Body, &list))
	found := state{}
	for _, id := range list.Identifiers {
		first, t, err := w.load(id.Name)
		if err != nil {
			w.t.Fatalf("table %s: %v", id.Name, err)
		}
		if _, twice := found[first]; twice {
			w.t.Errorf("table %s has two names", first)
		}
		found[first] = t
	}
	return found
}

// load also checks the table against its file, and that its history is one chain.
func (w *workload) load(name string) (first string, t table, err error) {
	reply, err := w.server.Do(harness.LoadTable(name))
	if err != nil {
		return "", t, err
	}
	var loaded struct {
		Location string `json:"metadata-location"`
		Metadata json.RawMessage
	}
	if err := json.Unmarshal(reply.Body, &loaded); err != nil {
		return "", t, err
	}
	stored, err := os.ReadFile(w.root + strings.TrimPrefix(loaded.Location, "file://"))
	if err != nil {
		return "", t, err
	}
	if !bytes.Equal(stored, loaded.Metadata) {
		return "", t, fmt.Errorf("%s differs from what is served", loaded.Location)
	}
	var file struct {
		Current    int64 `json:"current-snapshot-id"`
		Properties map[string]string
		Snapshots  []struct {
			ID     int64 `json:"snapshot-id"`
			Parent int64 `json:"parent-snapshot-id"`
		}
	}
	if err := json.Unmarshal(stored, &file); err != nil {
		return "", t, err
	}
	var head int64
	for _, s := range file.Snapshots {
		if s.Parent != head {
			return "", t, fmt.Errorf("snapshot %d follows %d, but its parent is %d", s.ID, head, s.Parent)
		}
		head, t.snapshots = s.ID, append(t.snapshots, s.ID)
	}
	if max(file.Current, 0) != head {
		return "", t, fmt.Errorf("the current snapshot is %d, and the newest %d", file.Current, head)
	}
	// Each commit adds one snapshot, so one that was applied twice shows in the file's number.
	if !strings.HasPrefix(path.Base(loaded.Location), fmt.Sprintf("%05d-", len(t.snapshots))) {
		return "", t, fmt.Errorf("%d commits led to %s", len(t.snapshots), loaded.Location)
	}
	first = file.Properties[firstName]
	t.renames, err = strconv.Atoi(strings.TrimPrefix(name, first+"-"))
	return first, t, err
}
