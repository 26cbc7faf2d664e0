//go:build unix

package cluster

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/tarncatalog/tarn/test/harness"
	"github.com/tarncatalog/tarn/test/pgtest"
)

// conditionalLoad returns a load of a table or a view that is answered 304 for now.
func (n *node) conditionalLoad(t *testing.T, e entry) harness.Request {
	t.Helper()
	request := e.load()
	request.Tag = n.do(t, request).Header.Get("ETag")
	n.expect(t, http.StatusNotModified, request)
	return request
}

func TestR4NoNodeServesItsStaleCopy(t *testing.T) {
	t.Parallel()
	for _, locks := range lockBackends {
		t.Run(locks, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t)
			a, b := c.start(t, "a", "--locks", locks), c.start(t, "b", "--locks", locks)
			for _, k := range kinds {
				t.Run(string(k), func(t *testing.T) { noStaleCopy(t, a, b, k) })
			}
			t.Run("late fill", func(t *testing.T) { lateFill(t, c, a, locks) })
		})
	}
}

// noStaleCopy has b fill its cache at the last moment before each of a's commits. Only the first
// read after a commit can be stale, so each way of reading has a life of an entry to itself.
func noStaleCopy(t *testing.T, a, b *node, k kind) {
	ways := map[string]func(t *testing.T, e entry) string{
		"load": func(t *testing.T, e entry) string {
			reply := b.send(t, e.load())
			return fmt.Sprint(reply.Status, propertiesOf(t, reply))
		},
		"HEAD": func(t *testing.T, e entry) string { return fmt.Sprint(b.send(t, e.head()).Status) },
		"list": func(t *testing.T, e entry) string { return fmt.Sprint(b.listed(t, e)) },
	}
	want := map[string][3]string{ // absent, created, altered
		"load": {"404 map[]", "200 map[]", "200 map[x:1]"},
		"HEAD": {"404", "204", "204"},
		"list": {"false", "true", "true"},
	}
	if k != namespace {
		tags := map[entry]string{}
		ways["conditional load"] = func(t *testing.T, e entry) string {
			request := e.load()
			request.Tag = tags[e]
			reply := b.send(t, request)
			if reply.OK() {
				tags[e] = b.conditionalLoad(t, e).Tag
			}
			return fmt.Sprint(reply.Status)
		}
		want["conditional load"] = [3]string{"404", "200", "200"}
	}
	for way, read := range ways {
		t.Run(way, func(t *testing.T) {
			step := func(write harness.Request, watched entry, want string) {
				t.Helper()
				commit, trap := a.holdCommit(t, write)
				read(t, watched)
				trap.Release()
				if <-commit.done; !commit.reply.OK() {
					t.Fatalf("%s %s = %d %s %v", write.Method, write.Path, commit.reply.Status, commit.reply.Body, commit.err)
				}
				if got := read(t, watched); got != want {
					t.Fatalf("after %s %s on the other node, %s is %q, want %q", write.Method, write.Path, watched, got, want)
				}
			}
			scope := newScope(t, a)
			e, f, g := scope.child(k, "e"), scope.child(k, "f"), scope.child(k, "g")
			absent, asCreated, asAltered := want[way][0], want[way][1], want[way][2]
			step(e.create(nil), e, asCreated)
			step(e.alter("x", "1"), e, asAltered)
			if k.movable() {
				step(e.rename(f), e, absent)
				step(f.rename(g), g, asAltered)
				e = g
			}
			step(e.drop(), e, absent)
		})
	}
}

// lateFill delivers an old row to a cache that has since passed the commit that replaced it.
func lateFill(t *testing.T, c *cluster, writer *node, locks string) {
	scope := newScope(t, writer)
	for _, k := range kinds {
		writer.do(t, scope.child(k, string(k)).create(nil))
	}
	cold := c.start(t, "cold", "--locks", locks)
	cold.do(t, scope.load())
	for _, k := range kinds {
		e := scope.child(k, string(k))
		early, trap := cold.hold(t, getEntrySQL, pgtest.HoldReply, e.load())
		writer.do(t, e.alter("x", "1"))
		cold.do(t, scope.load())
		trap.Release()
		early.expect(t, http.StatusOK)
		state{e: {"x": "1"}}.check(t, cold)
	}
}

// boundedPair returns a strict node, a bounded one, and a table that both have read.
func boundedPair(t *testing.T, bound time.Duration) (strict, bounded *node, e entry) {
	t.Parallel()
	c := newCluster(t)
	strict, bounded = c.start(t, "strict"), c.start(t, "bounded", "--reads", "bounded", "--max-staleness", bound.String())
	e = newScope(t, bounded).child(table, "e")
	bounded.do(t, e.create(nil))
	state{e: {}}.check(t, strict, bounded)
	return strict, bounded, e
}

func TestBoundedReadsSeeTheirOwnWrites(t *testing.T) {
	strict, bounded, e := boundedPair(t, time.Minute)
	for i := range 5 {
		// Another node's commit comes just before this one, so the cursor cannot simply step onto it.
		write, trap := bounded.holdCommit(t, e.alter("x", fmt.Sprint(i)))
		newScope(t, strict)
		trap.Release()
		write.expect(t, altered)
		state{e: {"x": fmt.Sprint(i)}}.check(t, bounded)
	}
}

func TestBoundedReadsSkipTheDatabaseAndConverge(t *testing.T) {
	strict, bounded, e := boundedPair(t, time.Minute)
	bounded.cutOff(true)
	strict.do(t, e.alter("x", "1"))
	if got := propertiesOf(t, bounded.do(t, e.load())); len(got) != 0 {
		t.Fatalf("a node that is cut off has learnt of %v", got)
	}
	bounded.cutOff(false)
	// The bound is far off, so only the node's own polling can bring this about.
	await(t, "the bounded node has caught up", func() bool { return propertiesOf(t, bounded.do(t, e.load()))["x"] == "1" })
}

func TestBoundedReadsFailPastTheBound(t *testing.T) {
	const bound = 500 * time.Millisecond
	strict, bounded, e := boundedPair(t, bound)
	bounded.cutOff(true)
	strict.do(t, e.alter("x", "1"))
	written := time.Now()
	await(t, "the bounded node refuses to answer", func() bool {
		age := time.Since(written)
		reply := bounded.send(t, e.load())
		if reply.Status != http.StatusServiceUnavailable && (age > bound || !reply.OK()) {
			t.Fatalf("%v after a write that it cannot see, the node answered %d", age, reply.Status)
		}
		return !reply.OK()
	})
	await(t, "the lag is reported", func() bool { return bounded.metric(t, "tarn_log_lag_seconds") > bound.Seconds() })
	bounded.cutOff(false)
	bounded.awaitReady(t)
	state{e: {"x": "1"}}.check(t, bounded)
}
