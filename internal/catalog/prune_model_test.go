package catalog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tarncatalog/tarn/internal/store"
)

// tee repeats each line and each commit of a store in a twin, which nobody prunes.
type tee struct {
	store.Store
	twin store.Store
}

func (s tee) CreateLine(ctx context.Context, origin store.Origin, protected bool) (store.LineID, error) {
	if _, err := s.twin.CreateLine(ctx, origin, protected); err != nil {
		return 0, err
	}
	return s.Store.CreateLine(ctx, origin, protected)
}

func (s tee) Append(ctx context.Context, line store.LineID, writes []*store.Write) ([]store.Outcome, error) {
	outcomes, err := s.Store.Append(ctx, line, writes)
	for i, out := range outcomes {
		if w := writes[i]; out.Seq > 0 && err == nil {
			_, err = s.twin.Append(ctx, line, []*store.Write{{Header: w.Header, Changes: w.Changes, Fences: w.Fences, RaisesHorizon: w.RaisesHorizon}})
		}
	}
	return outcomes, err
}

func (s tee) Close() error { return errors.Join(s.Store.Close(), s.twin.Close()) }

// prunedHistory is a random history that is pruned as it grows. The model and the twin are not.
type prunedHistory struct {
	*history
	twin  *node
	every []*modelCommit // h.commits has only those that can still be picked
	tags  int
}

func TestPrunedHistoriesAgreeWithATwin(t *testing.T) {
	for i, name := range []string{"sqlite", "postgres"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			t.Logf("-seed %d", *seed)
			s := tee{[]func(*testing.T) store.Store{emptySQLite, emptyPostgres}[i](t), emptySQLite(t)}
			a, b := twoNodesOn(t, s)
			empty := &modelCommit{id: EmptyCommit, state: state{}}
			h := &prunedHistory{history: &history{
				t, rand.New(rand.NewPCG(*seed, uint64(i))), [2]*node{a, b}, map[string]*modelCommit{"main": empty}, []*modelCommit{empty}, map[string]int{},
			}}
			h.record("main", h.read(a))
			for _, name := range branchNames[1:] {
				a.branch(name)
				h.refs[name] = h.refs["main"]
			}
			h.twin = (&site{t, s.twin, a.dir}).start()
			rounds := []int{4, 2}[i]
			if os.Getenv("TARN_TEST_POSTGRES") == "all" {
				rounds = *steps / 70
			}
			for range rounds {
				h.round()
			}
			t.Log(h.seen)
			for _, what := range []string{"rows", "pruned commit", "base below the horizon", "clean", "settled"} {
				if h.seen[what] == 0 {
					t.Errorf("there was no %q: %v", what, h.seen)
				}
			}
			h.restoreFromDump([]func(*testing.T) store.Store{emptyPostgres, emptySQLite}[i](t))
		})
	}
}

func (h *prunedHistory) round() {
	var before time.Time
	for step, horizon := 0, 35+h.IntN(25); step < 60; step++ {
		if step == horizon {
			before = time.Now()
		}
		ref, who := one(h.history, branchNames), h.IntN(2)
		switch n := h.IntN(100); {
		case n < 60 || len(h.commits) < 2:
			h.edit(who, ref)
		case n < 84:
			h.combine(who, ref)
		case n < 88:
			h.tag(ref)
		default:
			h.move(who, ref)
		}
		h.wantState(ref, h.refs[ref].state)
	}
	h.seen["rows"] += int(h.nodes[h.IntN(2)].pruneBefore(before))
	CheckStore(h.T, h.nodes[0].store)
	h.compare()
}

// tag keeps up to three.
func (h *prunedHistory) tag(ref string) {
	n, name := h.nodes[0], fmt.Sprint("v", h.tags%3)
	if h.tags++; h.tags > 3 {
		must(h.T, errOf(n.DeleteRef(n.ctx, name, Expected{})))
	}
	must(h.T, errOf(n.CreateRef(n.ctx, TagRef, name, rev(ref))))
}

// compare wants every commit above the horizon to read, differ and merge as in the twin, and any other to do so or be refused.
func (h *prunedHistory) compare() {
	n := one(h.history, h.nodes[:])
	for _, c := range h.commits {
		if !slices.Contains(h.every, c) {
			h.every = append(h.every, c)
		}
	}
	retained := map[string]bool{}
	for _, c := range h.every {
		at := n.on(c.id)
		retained[c.id] = n.checkHorizon(n.ctx, *at.pinned) == nil
		if _, err := at.snapshot(n.ctx); errors.Is(err, ErrBelowHorizon) && !retained[c.id] {
			h.seen["pruned commit"]++
		} else {
			h.wantState(c.id, c.state)
		}
	}
	usable := slices.DeleteFunc(slices.Clone(h.every), func(c *modelCommit) bool { return !retained[c.id] })
	agree := func(what string, mayRefuse bool, ask func(*node) (any, error)) any {
		got, err := ask(n)
		if mayRefuse && errors.Is(err, ErrBelowHorizon) {
			return nil
		}
		want, failure := ask(h.twin)
		if diff := cmp.Diff(want, got); err != nil || failure != nil || diff != "" {
			h.Fatalf("%s: %v, %v (-twin +pruned):\n%s", what, err, failure, diff)
		}
		return got
	}
	for i, c := range usable {
		for _, ref := range slices.Sorted(maps.Keys(h.refs)) {
			got := agree("merge "+c.id+" into "+ref, false, func(n *node) (any, error) {
				return n.on(ref).Merge(n.ctx, rev(c.id), MergeOptions{DryRun: true})
			})
			if !retained[got.(MergeResult).Base] {
				h.seen["base below the horizon"]++
			}
		}
		for _, other := range []*modelCommit{one(h.history, usable), one(h.history, h.every)} {
			agree("diff "+c.id+" "+other.id, !retained[other.id], func(n *node) (any, error) { return n.on(c.id).Diff(n.ctx, n.on(other.id).Branch) })
		}
		for _, other := range usable[:i] { // Either may become a branch.
			bases, err := n.svc.ledger.MergeBases(n.ctx, *n.on(c.id).pinned, *n.on(other.id).pinned)
			must(h.T, err)
			for _, base := range bases {
				must(h.T, n.svc.ledger.CheckKept(n.ctx, base))
			}
		}
	}
	// A commit can be picked or reverted only if its parent is retained too.
	h.commits = slices.DeleteFunc(usable, func(c *modelCommit) bool { return c.id != EmptyCommit && !retained[c.parents[0].id] })
}
