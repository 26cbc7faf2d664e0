//go:build unix

package cluster

import (
	"net/http"
	"testing"
)

func TestR1NoChangeIsLost(t *testing.T) { inEveryMode(t, noChangeIsLost) }

func noChangeIsLost(t *testing.T, ar *arena) {
	ar.each(t, "alter, alter", anyKind, func(t *testing.T, _, e entry) {
		ar.run(t, race{e.alter("x", "1"), e.alter("y", "2"), altered, state{e: {"x": "1", "y": "2"}}})
	})
	ar.each(t, "drop, alter", anyKind, func(t *testing.T, _, e entry) {
		ar.run(t, race{e.drop(), e.alter("x", "1"), http.StatusNotFound, state{e: nil}})
	})
	ar.each(t, "alter, drop", anyKind, func(t *testing.T, _, e entry) {
		ar.run(t, race{e.alter("x", "1"), e.drop(), done, state{e: nil}})
	})
	ar.each(t, "create, create", anyKind, func(t *testing.T, scope, e entry) {
		f := scope.child(e.kind, "f")
		ar.run(t, race{f.create(properties{"x": "1"}), f.create(properties{"y": "2"}), http.StatusConflict, state{f: {"x": "1"}}})
	})
	ar.each(t, "alter, rename", kind.movable, func(t *testing.T, scope, e entry) {
		f := scope.child(e.kind, "f")
		ar.run(t, race{e.alter("x", "1"), e.rename(f), done, state{e: nil, f: {"x": "1"}}})
	})
	ar.each(t, "rename, alter", kind.movable, func(t *testing.T, scope, e entry) {
		f := scope.child(e.kind, "f")
		ar.run(t, race{e.rename(f), e.alter("x", "1"), http.StatusNotFound, state{e: nil, f: {}}})
	})
	ar.each(t, "rename one entry twice", kind.movable, func(t *testing.T, scope, e entry) {
		f, g := scope.child(e.kind, "f"), scope.child(e.kind, "g")
		ar.run(t, race{e.rename(f), e.rename(g), http.StatusNotFound, state{e: nil, f: {}, g: nil}})
	})
	ar.each(t, "rename two entries to one name", kind.movable, func(t *testing.T, scope, e entry) {
		f, g := scope.child(e.kind, "f"), scope.child(e.kind, "g")
		ar.b.do(t, f.create(properties{"x": "1"}))
		ar.run(t, race{e.rename(g), f.rename(g), http.StatusConflict, state{e: nil, f: {"x": "1"}, g: {}}})
	})
}

func TestR2NoChildOutlivesItsParent(t *testing.T) { inEveryMode(t, noOrphan) }

func noOrphan(t *testing.T, ar *arena) {
	each := func(name string, wanted func(kind) bool, test func(t *testing.T, e, parent, child entry)) {
		ar.each(t, name, wanted, func(t *testing.T, scope, e entry) {
			parent := scope.child(namespace, "parent")
			ar.b.do(t, parent.create(nil))
			test(t, e, parent, parent.child(e.kind, "child"))
		})
	}
	// An orphan could hide behind its missing parent, and would show in a new one of that name.
	stillAbsent := func(t *testing.T, parent, child entry) {
		t.Helper()
		ar.b.do(t, parent.create(nil))
		state{child: nil}.check(t, ar.a, ar.b)
	}
	each("drop parent, create", anyKind, func(t *testing.T, _, parent, child entry) {
		ar.run(t, race{parent.drop(), child.create(nil), http.StatusNotFound, state{parent: nil, child: nil}})
		stillAbsent(t, parent, child)
	})
	each("create, drop parent", anyKind, func(t *testing.T, _, parent, child entry) {
		ar.run(t, race{child.create(nil), parent.drop(), http.StatusConflict, state{parent: {}, child: {}}})
	})
	each("drop parent, rename into", kind.movable, func(t *testing.T, e, parent, child entry) {
		ar.run(t, race{parent.drop(), e.rename(child), http.StatusNotFound, state{e: {}, parent: nil, child: nil}})
		stillAbsent(t, parent, child)
	})
	each("rename into, drop parent", kind.movable, func(t *testing.T, e, parent, child entry) {
		ar.run(t, race{e.rename(child), parent.drop(), http.StatusConflict, state{e: nil, parent: {}, child: {}}})
	})
}

func TestR3ChangedBackIsStillChanged(t *testing.T) {
	inEveryMode(t, func(t *testing.T, ar *arena) {
		// Each detour leaves the entry as it found it.
		each := func(name string, wanted func(kind) bool, plan func(t *testing.T, scope, e entry) requests) {
			ar.each(t, name, wanted, func(t *testing.T, scope, e entry) {
				ar.b.do(t, e.alter("x", "1"))
				detour := plan(t, scope, e)
				ar.checkTagChanges(t, e, detour)
				if ar.mode == waits {
					if rival := ar.makeWait(t, e.alter("y", "2"), detour...); !rival.reply.OK() {
						t.Fatalf("the detour ended in %d %s %v", rival.reply.Status, rival.reply.Body, rival.err)
					}
					return
				}
				ar.overtake(t, e.alter("y", "2"), detour...).expect(t, altered)
				state{e: {"x": "1", "y": "2"}}.check(t, ar.a, ar.b)
			})
		}
		each("alter and alter back", anyKind, func(_ *testing.T, _, e entry) requests {
			return requests{e.alter("x", "other"), e.alter("x", "1")}
		})
		each("drop and create again", anyKind, func(_ *testing.T, _, e entry) requests {
			return requests{e.drop(), e.create(properties{"x": "1"})}
		})
		each("rename and rename back", kind.movable, func(_ *testing.T, scope, e entry) requests {
			away := scope.child(e.kind, "away")
			return requests{e.rename(away), away.rename(e)}
		})
		each("alter and register the old file", kind.movable, func(t *testing.T, _, e entry) requests {
			file := decode[loaded](t, ar.b.do(t, e.load())).File
			return append(requests{e.alter("x", "other")}, e.repoint(file)...)
		})
		if ar.mode == waits {
			return // Nothing can come between a write's decision and its commit.
		}
		ar.each(t, "the parent is dropped and created again", anyKind, func(t *testing.T, scope, e entry) {
			parent := scope.child(namespace, "parent")
			child := parent.child(e.kind, "child")
			ar.b.do(t, parent.create(nil))
			ar.overtake(t, child.create(nil), parent.drop(), parent.create(nil)).expect(t, created)
			state{child: {}}.check(t, ar.a, ar.b)
		})
		ar.each(t, "a requirement is judged again", kind.movable, func(t *testing.T, _, e entry) {
			metadata := decode[loaded](t, ar.b.do(t, e.load())).Metadata
			same := object{"type": "assert-" + string(e.kind) + "-uuid", "uuid": metadata.TableUUID + metadata.ViewUUID}
			ar.overtake(t, e.alter("y", "2", same), e.drop(), e.create(nil)).expect(t, http.StatusConflict)
			state{e: {}}.check(t, ar.a, ar.b)
		})
	})
}

// checkTagChanges makes a detour on b, after which a must not honour the ETag from before it.
func (ar *arena) checkTagChanges(t *testing.T, e entry, detour requests) {
	t.Helper()
	if e.kind == namespace {
		return // It has no ETag.
	}
	conditional := ar.a.conditionalLoad(t, e)
	ar.b.do(t, detour...)
	reply := ar.a.send(t, conditional)
	if tag := reply.Header.Get("ETag"); reply.Status != http.StatusOK || tag == conditional.Tag {
		t.Errorf("after the detour, a load under %s = %d with the ETag %s, want 200 and another", conditional.Tag, reply.Status, tag)
	}
}

// Nothing that the held write read has changed, so only the fence can stop it.
func TestExpiredLeaseAloneFencesACommit(t *testing.T) {
	t.Parallel()
	ar := newArena(t, newCluster(t), outlasts)
	ar.each(t, "alter", anyKind, func(t *testing.T, _, e entry) {
		ar.overtake(t, e.alter("x", "1")).expect(t, altered)
		state{e: {"x": "1"}}.check(t, ar.a, ar.b)
	})
}

func TestWithoutRetriesALostRaceIsAConflict(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	a, b := c.start(t, "a", "--retry-delays", "none"), c.start(t, "b")
	scope := newScope(t, b)
	for i, k := range kinds {
		e := scope.child(k, string(k))
		b.do(t, e.create(properties{"x": "1"}))
		write, trap := a.holdCommit(t, e.alter("y", "2"))
		b.do(t, e.alter("x", "other"), e.alter("x", "1"))
		trap.Release()
		write.expect(t, http.StatusConflict)
		state{e: {"x": "1"}}.check(t, a, b)
		if exhausted, retried := a.metric(t, exhaustions), a.metric(t, retries); exhausted != float64(i+1) || retried != 0 {
			t.Fatalf("%d lost races counted as %v exhaustions and %v retries", i+1, exhausted, retried)
		}
	}
}
