//go:build linux

package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/tarncatalog/tarn/test/harness"
	"github.com/tarncatalog/tarn/test/pgtest"
)

const (
	writersPerNode = 6
	writesPerPhase = 25 // of each kind, acknowledged by each node before the crash, and again after it
	sharedTable    = "shared"
)

// write creates the table of its name, or sets the property of its name on the shared table.
type write struct {
	name           string
	node           *node
	shared         bool
	request        harness.Request
	sent, answered time.Time
	reply          harness.Reply
}

// journal holds every write and its answer.
type journal struct {
	mu     sync.Mutex
	writes []*write
}

// send makes the nth write of a writer. A writer keeps to one kind, so that a wait
// for the shared table does not pass for the whole node's.
func (j *journal) send(to *node, writer, n int) *write {
	w := &write{name: fmt.Sprintf("%s-%d-%d", to.name, writer, n), node: to, shared: writer%2 == 1}
	if w.request = harness.CreateTable(w.name, map[string]string{}); w.shared {
		w.request = post(harness.LoadTable(sharedTable).Path, setProperties(map[string]string{w.name: "set"}))
	}
	if n%2 == 1 {
		w.request.Key = uuid.NewString()
	}
	w.sent = time.Now()
	w.reply = exchange(to.process.Load(), w.request)
	w.answered = time.Now()
	j.mu.Lock()
	defer j.mu.Unlock()
	j.writes = append(j.writes, w)
	return w
}

// acknowledged returns when a node acknowledged each write of one kind that was sent to it after since.
func (j *journal) acknowledged(by *node, shared bool, since time.Time) (times []time.Time) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, w := range j.writes {
		if w.node == by && w.shared == shared && w.reply.OK() && w.sent.After(since) {
			times = append(times, w.answered)
		}
	}
	return times
}

// TestFailover crashes a primary under load and promotes its synchronous standby.
func TestFailover(t *testing.T) {
	primary := pgtest.Start(t, pgtest.Options{})
	database := primary.NewDatabase(t)
	standby := primary.StartStandby(t)
	// The standby comes first, so the nodes must pass over it for as long as it is one.
	store := strings.Replace(database, primary.Addr(), standby.Addr()+","+primary.Addr(), 1)
	warehouse := t.TempDir()
	var nodes []*node
	for i := range nodeCount {
		nodes = append(nodes, startNode(t, i+1, store, warehouse))
	}
	t.Cleanup(func() {
		for _, n := range nodes {
			if t.Failed() {
				t.Logf("the log of %s ends:\n%s", n.name, n.process.Load().LogTail())
			}
		}
	})
	for _, request := range []harness.Request{harness.CreateNamespace(), harness.CreateTable(sharedTable, map[string]string{})} {
		_, err := nodes[0].process.Load().Do(request)
		must(t, err)
	}

	var j journal
	stop := j.startWriters(t.Context(), nodes)
	defer stop()
	awaitWrites := func(since time.Time) {
		for _, n := range nodes {
			must(t, await(t.Context(), n.name+" to acknowledge writes", func() bool {
				return min(len(j.acknowledged(n, false, since)), len(j.acknowledged(n, true, since))) >= writesPerPhase
			}))
		}
	}
	awaitWrites(time.Time{})

	killed := time.Now()
	primary.Crash()
	dead := time.Now()
	for _, n := range nodes {
		if w := j.send(n, writersPerNode, 0); w.reply.Status != http.StatusServiceUnavailable {
			t.Errorf("with no primary, %s answered %d %s; want 503", n.name, w.reply.Status, w.reply.Body)
		}
	}
	asked := time.Now()
	standby.Promote()
	t.Logf("promotion was asked for %v after the kill, and took %v", asked.Sub(killed).Round(time.Millisecond), time.Since(asked).Round(time.Millisecond))
	awaitWrites(dead)
	stop()

	for _, n := range nodes {
		for _, shared := range []bool{false, true} {
			first := slices.MinFunc(j.acknowledged(n, shared, dead), time.Time.Compare)
			t.Logf("%s acknowledged a new write%s %v after the kill, %v after promotion was asked for", n.name,
				when(shared, " to the contended table"), first.Sub(killed).Round(time.Millisecond), first.Sub(asked).Round(time.Millisecond))
		}
	}
	// A node's cache could hold what the standby lacks, so the judge is a node that has none.
	j.audit(t, nodes, startNode(t, nodeCount+1, store, warehouse))
}

func (j *journal) startWriters(ctx context.Context, nodes []*node) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var writers sync.WaitGroup
	for _, to := range nodes {
		for writer := range writersPerNode {
			writers.Go(func() {
				for n := 0; ctx.Err() == nil; n++ {
					if !j.send(to, writer, n).reply.OK() {
						_ = pause(ctx, backoff)
					}
				}
			})
		}
	}
	return func() {
		cancel()
		writers.Wait()
	}
}

// audit holds the answers against what the nodes now serve. The writers have stopped.
func (j *journal) audit(t *testing.T, nodes []*node, fresh *node) {
	statuses := map[int]int{}
	for _, w := range j.writes {
		statuses[w.reply.Status]++
		if w.request.Key != "" && unknown(w.reply) {
			if w.reply = exchange(nodes[0].process.Load(), w.request); !w.reply.OK() {
				t.Errorf("resending %s got %d %s", w.name, w.reply.Status, w.reply.Body)
			}
		}
	}
	t.Logf("%d writes, by first status: %v", len(j.writes), statuses)

	present := contents(t, fresh.process.Load())
	for _, n := range nodes {
		if !maps.Equal(present, contents(t, n.process.Load())) {
			t.Errorf("%s and a new node serve different contents", n.name)
		}
	}
	for _, w := range j.writes {
		if !unknown(w.reply) && present[w.name] != w.reply.OK() {
			t.Errorf("%s was answered %d, but present = %t", w.name, w.reply.Status, present[w.name])
		}
	}
}

// contents returns the names of the tables and of the shared table's properties. Every table must load.
func contents(t *testing.T, server *harness.Process) map[string]bool {
	read := func(request harness.Request) (body replyBody) {
		reply, err := server.Do(request)
		must(t, err)
		must(t, json.Unmarshal(reply.Body, &body))
		return body
	}
	present := map[string]bool{}
	for _, id := range read(harness.ListTables()).Identifiers {
		present[id.Name] = true
		for property := range read(harness.LoadTable(id.Name)).Metadata.Properties {
			present[property] = true
		}
	}
	return present
}
