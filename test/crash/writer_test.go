//go:build linux

package crash

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"

	"github.com/google/uuid"

	"github.com/tarncatalog/tarn/test/harness"
)

const sharedTables = 4

// firstName is the property by which a table is known through its renames.
const firstName = "first-name"

// An op is one write, and what its writer was told.
type op struct {
	what    string
	request harness.Request
	reply   harness.Reply // its Status is 0 if none came

	tables   []string // by their first names
	snapshot int64    // that it adds to each, if any
	renames  int      // how often the table has been renamed, if this is a rename
	mayLose  bool     // its requirements may be out of date
}

func (o *op) String() string {
	return fmt.Sprintf("%s %v (key %s, answer %d %.500s)", o.what, o.tables, o.request.Key, o.reply.Status, o.reply.Body)
}

func (o *op) acknowledged() bool { return o.reply.OK() }
func (o *op) refused() bool      { return o.reply.Status/100 == 4 }
func (o *op) settled() bool      { return o.acknowledged() || o.refused() }

// lostRace reports the only refusal that these writers can earn.
func (o *op) lostRace() bool {
	var body struct{ Error struct{ Type string } }
	return o.mayLose && o.reply.Status == http.StatusConflict &&
		json.Unmarshal(o.reply.Body, &body) == nil && body.Error.Type == "CommitFailedException"
}

func (o *op) send(server *harness.Process) {
	o.reply, _ = server.Send(o.request) // No answer is an outcome like any other.
	if o.acknowledged() {
		o.reply.Body = nil
	}
}

// A writer sends one request at a time, and settles each before it makes the next.
type writer struct {
	id      int
	random  *rand.Rand
	history []*op
	own     string // the first name of the table that it alone writes and renames
	renames int
}

func tableName(first string, renames int) string { return fmt.Sprintf("%s-%d", first, renames) }
func sharedTable(n int) string                   { return fmt.Sprint("shared", n%sharedTables) }

func (w *writer) last() *op { return w.history[len(w.history)-1] }

func (w *writer) record(o *op) *op {
	o.request.Key = uuid.NewString()
	w.history = append(w.history, o)
	return o
}

// next chooses a write. It fails if it cannot load a table that the write needs.
func (w *writer) next(server *harness.Process) (*op, error) {
	shared := w.random.IntN(sharedTables)
	switch choice := w.random.IntN(20); {
	case choice < 6:
		return w.append(server, false, w.own)
	case choice < 10:
		return w.append(server, false, sharedTable(shared))
	case choice < 12:
		return w.append(server, false, w.own, sharedTable(shared))
	case choice < 14:
		return w.append(server, false, sharedTable(shared), sharedTable(shared+1))
	case choice < 15:
		return w.append(server, true, w.own, sharedTable(shared))
	case choice < 17:
		return w.createOwn(), nil
	default:
		w.renames++
		request := harness.RenameTable(tableName(w.own, w.renames-1), tableName(w.own, w.renames))
		return w.record(&op{what: "rename", request: request, tables: []string{w.own}, renames: w.renames}), nil
	}
}

func (w *writer) createOwn() *op {
	w.own, w.renames = fmt.Sprintf("w%dt%d", w.id, len(w.history)), 0
	return w.create(w.own)
}

func (w *writer) create(table string) *op {
	// The padding spreads each metadata file over several pages, so a disk can fill in the middle of one.
	properties := map[string]string{firstName: table, "padding": strings.Repeat("x", 9000)}
	return w.record(&op{what: "create", request: harness.CreateTable(tableName(table, 0), properties), tables: []string{table}})
}

// append adds a snapshot to each table. If doomed, the last one's requirement
// is false, so the server must undo what it has done for the others.
func (w *writer) append(server *harness.Process, doomed bool, tables ...string) (*op, error) {
	o := &op{what: "append to", tables: tables, snapshot: 1 + w.random.Int64N(1<<62)}
	var appends []harness.Append
	for _, table := range tables {
		name := tableName(table, w.renames)
		if table != w.own {
			name, o.mayLose = tableName(table, 0), true
		}
		reply, err := server.Send(harness.LoadTable(name))
		if err != nil {
			return nil, fmt.Errorf("%w: %w", errNoAnswer, err)
		}
		head, err := harness.HeadOf(reply)
		if err != nil || !reply.OK() {
			return nil, fmt.Errorf("load %s: %d %.300s", name, reply.Status, reply.Body)
		}
		appends = append(appends, harness.Append{Table: name, Base: head, Snapshot: o.snapshot})
	}
	if doomed {
		appends[len(appends)-1].Base.Snapshot = 1 + w.random.Int64N(1<<62)
	}
	if o.request = appends[0].Request(); len(appends) > 1 {
		o.request = harness.Transaction(appends...)
	}
	return w.record(o), nil
}

var errNoAnswer = errors.New("no answer")
