//go:build linux

package crash

import (
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tarncatalog/tarn/test/harness"
)

const writers = 16

// A workload is 16 writers, and all that they have been told by the successive
// servers of one data directory.
type workload struct {
	t       *testing.T
	opts    harness.Options
	root    string // what to put before the server's paths to reach its files
	server  *harness.Process
	random  *rand.Rand
	writers []*writer
	whole   map[string]bool // the files that have been parsed
}

func newWorkload(t *testing.T, opts harness.Options, root string) *workload {
	w := &workload{t: t, opts: opts, root: root, whole: map[string]bool{}, random: rand.New(rand.NewPCG(*seed, writers))}
	w.start()
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("seed %d; the server's log ends:\n%s", *seed, w.server.LogTail())
		}
	})
	_, err := w.server.Do(harness.CreateNamespace())
	must(t, err)
	for id := range writers {
		writer := &writer{id: id, random: rand.New(rand.NewPCG(*seed, uint64(id)))}
		w.writers = append(w.writers, writer)
		if id < sharedTables {
			writer.create(sharedTable(id))
		}
		writer.createOwn()
	}
	for _, o := range w.ops() {
		if o.send(w.server); !o.acknowledged() {
			t.Fatalf("setting up: %v", o)
		}
	}
	return w
}

func (w *workload) start() { w.server = start(w.t, w.opts) }

func (w *workload) ops() (all []*op) {
	for _, writer := range w.writers {
		all = append(all, writer.history...)
	}
	return all
}

func (w *workload) unsettled() []*op { return slices.DeleteFunc(w.ops(), (*op).settled) }

func (w *workload) stopIfFailed() {
	if w.t.Failed() {
		w.t.FailNow()
	}
}

// run lets each writer go on until it gets a 5xx or no answer, or until limit
// writes in all are acknowledged. The writer who hears of the nth calls strike at
// once, while the others are in mid-request.
func (w *workload) run(n, limit int64, strike func()) (acknowledged int64) {
	w.t.Helper()
	var count atomic.Int64
	var group sync.WaitGroup
	for _, writer := range w.writers {
		group.Go(func() {
			for count.Load() < limit && !w.t.Failed() {
				o, err := writer.next(w.server)
				if err != nil {
					if !errors.Is(err, errNoAnswer) {
						w.t.Error(err)
					}
					return
				}
				if o.send(w.server); !o.settled() {
					return
				}
				if o.acknowledged() && count.Add(1) == n {
					strike()
				}
			}
		})
	}
	group.Wait()
	if count.Load() < n {
		w.t.Errorf("the writers stopped after %d of %d writes; unsettled: %v", count.Load(), n, w.unsettled())
	}
	w.stopIfFailed()
	return count.Load()
}

// interrupt calls strike after a seeded number of writes, and returns when that
// has stopped every writer.
func (w *workload) interrupt(strike func()) {
	w.t.Helper()
	const limit = 5000
	if w.run(40+w.random.Int64N(120), limit, strike) >= limit {
		w.t.Fatalf("%d writes were acknowledged, and nothing stopped them", limit)
	}
}

// proveHealthy has the writers work for a while with no failure.
func (w *workload) proveHealthy() {
	w.t.Helper()
	w.run(64, 64, func() {})
	if failed := w.unsettled(); len(failed) > 0 {
		w.t.Fatalf("a healthy server failed %v", failed)
	}
	w.audit()
}

// recover audits the server, then resends under its key each request that got no
// final answer, and audits again. It returns how many of them had landed.
func (w *workload) recover() (landed int) {
	w.t.Helper()
	before := w.audit()
	unsettled := w.unsettled()
	for _, o := range unsettled {
		had := before.holds(o) > 0
		if had {
			landed++
		}
		if o.send(w.server); !o.acknowledged() && (had || !o.refused()) {
			w.t.Errorf("resent %v; it had landed: %t", o, had)
		}
	}
	// A kill need not fall between a commit and its reply, so also act as if replies were lost.
	for _, writer := range w.writers {
		for _, o := range writer.history[max(0, len(writer.history)-4):] {
			first := o.reply.Status
			if o.send(w.server); o.reply.Status != first {
				w.t.Errorf("resent %v, which was first answered %d", o, first)
			}
		}
	}
	w.audit()
	w.t.Logf("%d writes so far; %d had no final answer, and %d of those had landed", len(w.ops()), len(unsettled), landed)
	return landed
}
