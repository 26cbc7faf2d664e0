package catalog

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

var (
	seed  = flag.Uint64("seed", 1, "seed of the random histories")
	steps = flag.Int("steps", 700, "operations in each random history")
)

func TestHistoriesAgainstModel(t *testing.T) {
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		a, b := twoNodes(t)
		runHistories(t, a, b).roundTrip(emptyPostgres, emptySQLite)
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		a, b := twoNodesOn(t, emptyPostgres(t))
		runHistories(t, a, b).roundTrip(emptySQLite, emptyPostgres)
	})
}

// history is a real catalog, served by two nodes, beside its model.
type history struct {
	*testing.T
	*rand.Rand
	nodes   [2]*node
	refs    map[string]*modelCommit
	commits []*modelCommit
	seen    map[string]int
}

var branchNames = []string{"main", "dev", "team/x"}

func runHistories(t *testing.T, a, b *node) *history {
	t.Logf("-seed %d", *seed)
	empty := &modelCommit{id: EmptyCommit, state: state{}}
	h := &history{t, rand.New(rand.NewPCG(*seed, 0)), [2]*node{a, b}, map[string]*modelCommit{"main": empty}, []*modelCommit{empty}, map[string]int{}}
	h.record("main", h.read(a))
	for _, name := range branchNames[1:] {
		a.branch(name)
		h.refs[name] = h.refs["main"]
	}
	h.run(*steps)
	for _, what := range []string{"clean", "refused", "settled", "mended", "raced", "two bases", "revert", "cherry-pick"} {
		if h.seen[what] == 0 {
			t.Errorf("no operation was %q: %v", what, h.seen)
		}
	}
	t.Log(h.seen)
	return h
}

func (h *history) run(steps int) {
	for step := range steps {
		ref, who := one(h, branchNames), h.IntN(2)
		switch n := h.IntN(100); {
		case n < 62:
			h.edit(who, ref)
		case n < 92:
			h.combine(who, ref)
		default:
			h.move(who, ref)
		}
		h.wantState(ref, h.refs[ref].state)
		if h.IntN(8) == 0 {
			h.checkPast(one(h, h.commits), one(h, h.commits))
		}
		if step%100 == 0 || step == steps-1 {
			CheckStore(h.T, h.nodes[0].store)
		}
	}
}

// CheckStore fails if fsck finds a fault. It is set from outside, because package fsck imports this one.
var CheckStore func(*testing.T, store.Store)

func one[T any](h *history, of []T) T { return of[h.IntN(len(of))] }

// recent favours new commits, whose changes still bear on the branches.
func (h *history) recent() *modelCommit { return one(h, h.commits[max(1, len(h.commits)-12):]) }

func (h *history) read(n *node) state {
	snapshot, err := n.snapshot(n.ctx)
	must(h.T, err)
	all := state{}
	// It lists every parent that there could be, so that an orphan shows.
	for _, parent := range []Path{nil, {"ns"}, {"b"}, {"ns", "x"}} {
		rows, err := snapshot.List(n.ctx, store.Query{Parent: parent.asParent(), Limit: 100})
		must(h.T, err)
		for _, row := range rows {
			entry, err := snapshot.Get(n.ctx, row.Key)
			must(h.T, err)
			all[pathOf(row.Key).String()] = h.thing(entry)
		}
	}
	return all
}

func (h *history) thing(entry *ledger.Entry) thing {
	if entry.Kind == Namespace {
		body, err := ledger.Decode[namespaceBody](entry)
		must(h.T, err)
		return thing{entry.Kind, entry.ID, [2]string{body.Properties["0"], body.Properties["1"]}}
	}
	body, err := ledger.Decode[pointer](entry)
	must(h.T, err)
	return thing{entry.Kind, entry.ID, [2]string{body.File.Location}}
}

func (h *history) wantState(revision string, want state) {
	h.Helper()
	if diff := cmp.Diff(want, h.read(one(h, h.nodes[:]).on(revision))); diff != "" {
		h.Fatalf("%s (-model +catalog):\n%s", revision, diff)
	}
}

func (h *history) record(ref string, s state, merged ...*modelCommit) {
	c := &modelCommit{h.nodes[0].on(ref).head(), append([]*modelCommit{h.refs[ref]}, merged...), s}
	if c.id == h.refs[ref].id {
		h.Fatalf("%s has no new commit", ref)
	}
	h.refs[ref], h.commits = c, append(h.commits, c)
}

// edit tries one ordinary operation. Other tests cover which of them are refused.
func (h *history) edit(who int, ref string) {
	n, next := h.nodes[who].on(ref), maps.Clone(h.refs[ref].state)
	tables := []string{"ns.x", "ns.y", "ns.z", "b.x", "b.y", "ns.x.x"}
	name, to := one(h, tables), one(h, tables)
	verb := h.IntN(12)
	if verb >= 8 {
		name = one(h, []string{"ns", "b", "b", "ns.x"})
	}
	path, value, slot := Path(strings.Split(name, ".")), fmt.Sprint(h.Uint32()), h.IntN(2)
	var err error
	switch verb {
	case 0, 1:
		err = n.create(path)
	case 2, 3:
		err = n.set(path, "k", value)
	case 4, 5:
		err, next[to] = n.Rename(n.ctx, Table, path, strings.Split(to, ".")), next[name]
	case 6, 7:
		err = n.DropTable(n.ctx, path, slot == 0)
	case 8:
		err = errOf(n.CreateNamespace(n.ctx, path, nil))
	case 9:
		err = errOf(n.UpdateNamespace(n.ctx, path, map[string]string{fmt.Sprint(slot): value}, nil))
	default:
		err = n.DropNamespace(n.ctx, path)
	}
	if _, refused := errors.AsType[*Error](err); refused {
		return
	}
	must(h.T, err)
	if delete(next, name); verb < 4 || verb == 8 || verb == 9 { // The catalog chooses ids and files' names.
		next[name] = h.read(n)[name]
	}
	h.record(ref, next)
}

func (h *history) move(who int, ref string) {
	n, to := h.nodes[who], h.recent()
	if h.IntN(15) == 0 {
		to = one(h, h.commits)
	}
	expected := Expected{BranchRef, h.refs[ref].id}
	switch choice := h.IntN(3); {
	case ref == "main" || choice == 0:
		must(h.T, errOf(n.ResetRef(n.ctx, ref, expected, rev(to.id))))
		h.refs[ref] = to
	case choice == 1:
		must(h.T, errors.Join(errOf(n.DeleteRef(n.ctx, ref, expected)), errOf(n.CreateRef(n.ctx, BranchRef, ref, rev(to.id)))))
		h.refs[ref] = to
	default:
		must(h.T, errors.Join(errOf(n.DeleteRef(n.ctx, ref, expected)), errOf(n.RestoreRef(n.ctx, ref))))
	}
}

func (h *history) combine(who int, ref string) {
	n, opts := h.nodes[who].on(ref), MergeOptions{Default: one(h, []Side{"", "", Ours, Theirs})}
	source, verb := h.recent(), one(h, []string{"merge", "merge", "merge", "merge", "merge", "merge", "revert", "cherry-pick"})
	if verb == "merge" && h.IntN(3) > 0 {
		source = h.refs[one(h, branchNames)]
	}
	run, inputs := n.Merge, func() ([]state, state) { return modelBases(h.refs[ref], source), source.state }
	switch verb {
	case "revert":
		run, inputs = n.Revert, func() ([]state, state) { return []state{source.state}, source.parents[0].state }
	case "cherry-pick":
		run, inputs = n.cherryPick, func() ([]state, state) { return []state{source.parents[0].state}, source.state }
	}

	opts.DryRun = true
	dry, err := run(n.ctx, rev(source.id), opts)
	must(h.T, err)
	bases, theirs := inputs()
	want, before := modelMerge(bases, h.refs[ref].state, theirs, opts.Default), h.refs[ref]
	if stops := opts.Default == "" && (want.conflict || want.misshapen); dry.Applied || n.head() != before.id || stops != (len(dry.Unsettled()) > 0) {
		h.Fatalf("the dry run of %s gave %+v, want %+v", verb, dry, want)
	}

	// Another node's commits land while the operation is under way. It must then act as if they came first.
	if len(dry.Changes) > 0 && len(dry.Unsettled()) == 0 && h.IntN(2) == 0 {
		n.interleave(func() error {
			for range 4 {
				h.edit(1-who, ref)
			}
			return nil
		})
	}
	opts.DryRun = false
	got, err := run(n.ctx, rev(source.id), opts)
	must(h.T, err)
	if n.svc.beforeCommit = nil; h.refs[ref] != before {
		h.seen["raced"]++
		want = modelMerge(bases, h.refs[ref].state, theirs, opts.Default)
	}
	h.judge(verb, ref, source, got, want, opts.Default)
	if len(bases) > 1 {
		h.seen["two bases"]++
	}
	if again, err := n.Merge(n.ctx, rev(h.refs[ref].lastMerged(source).id), MergeOptions{}); err != nil || again.Applied || len(again.Offered) > 0 {
		h.Fatalf("merging again gave %+v, %v", again, err)
	}
}

// lastMerged returns source if c has just merged it, and otherwise c.
func (c *modelCommit) lastMerged(source *modelCommit) *modelCommit {
	if slices.Contains(c.parents, source) {
		return source
	}
	return c
}

func (h *history) judge(verb, ref string, source *modelCommit, got MergeResult, want expectation, side Side) {
	ours := h.refs[ref]
	stops := side == "" && (want.conflict || want.misshapen)
	if stops != (len(got.Unsettled()) > 0) || stops && got.Applied {
		h.Fatalf("%s gave %+v, want %+v", verb, got, want)
	}
	if stops {
		h.seen["refused"]++
		return
	}
	if want.misshapen {
		h.seen["mended"]++
		want.state = h.read(h.nodes[0].on(ref))
		if want.state.hasOrphan() || len(want.state.byIdentity()) != len(want.state) || len(got.Conflicts) == 0 {
			h.Fatalf("%s left an orphan or two names for one table, or did not say so: %v", verb, want.state)
		}
	}
	if changed := !maps.Equal(want.state, ours.state); got.Applied != (changed || verb == "merge" && want.offered) {
		h.Fatalf("%s gave %+v, want %+v", verb, got, want)
	}
	switch {
	case !got.Applied:
		return
	case verb != "merge":
		h.record(ref, want.state)
		h.seen[verb]++
	default:
		h.record(ref, want.state, source)
		h.seen[map[bool]string{true: "settled", false: "clean"}[want.conflict]]++
	}
	if got.Before != ours.id || got.After != h.refs[ref].id {
		h.Fatalf("%s went from %s to %s, want from %s to %s", verb, got.Before, got.After, ours.id, h.refs[ref].id)
	}
}

// checkPast compares two old commits' entries, their difference and one's log with the model.
func (h *history) checkPast(from, to *modelCommit) {
	h.wantState(from.id, from.state)
	n := one(h, h.nodes[:]).on(from.id)
	differences, err := n.Diff(n.ctx, n.on(to.id).Branch)
	must(h.T, err)
	patched := maps.Clone(from.state)
	for _, d := range differences {
		if d.Before != nil {
			delete(patched, d.Before.Path.String())
		}
	}
	for _, d := range differences {
		if d.After != nil {
			patched[d.After.Path.String()] = h.thing(&ledger.Entry{Row: store.Row{Kind: d.After.Kind, ID: d.After.ID, Body: d.After.Body}})
		}
	}
	if !maps.Equal(patched.byIdentity(), to.state.byIdentity()) {
		h.Fatalf("the difference from %s to %s leads to\n%v, want\n%v", from.id, to.id, patched, to.state)
	}

	log, err := n.Log(n.ctx, 7)
	must(h.T, err)
	for _, commit := range log {
		if commit.ID != from.id || commit.Parent != from.parents[0].id || commit.Merged != "" && commit.Merged != from.parents[1].id {
			h.Fatalf("the log has %+v, want %s", commit, from.id)
		}
		from = from.parents[0]
	}
	if len(log) < 7 && from.id != EmptyCommit {
		h.Fatalf("the log ends early, at %s", from.id)
	}
}
