package ledger

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/tarncatalog/tarn/internal/store"
)

// The model is a plain map, to which operations happen one at a time. It holds
// folders at the top and items within them.
type model map[store.Key]item

type item struct {
	ID    string
	Value int
}

var errRefused = errors.New("refused")

// op is one operation, which both the model and a transaction can do.
type op struct {
	verb     string
	key, to  store.Key
	id       string
	rivals   []op // they commit after its first attempt has read, and before it commits
	nodeSeed int
}

func (m model) has(k store.Key) bool {
	_, ok := m[k]
	return ok
}

func (m model) mayCreate(k store.Key) bool {
	return !m.has(k) && (k.Parent == "" || m.has(named(k.Parent)))
}

func (m model) children(parent string) (names []string) {
	for k := range m {
		if k.Parent == parent {
			names = append(names, k.Name)
		}
	}
	slices.Sort(names)
	return names
}

func (m model) do(o op) error {
	old, exists := m[o.key]
	switch {
	case o.verb == "create" && m.mayCreate(o.key):
		m[o.key] = item{o.id, 0}
	case o.verb == "increment" && exists:
		m[o.key] = item{old.ID, old.Value + 1}
	case o.verb == "drop" && exists && (o.key.Parent != "" || len(m.children(o.key.Name)) == 0):
		delete(m, o.key)
	case o.verb == "move" && exists && m.mayCreate(o.to):
		delete(m, o.key)
		m[o.to] = old
	case o.verb == "copy" && exists && m.has(o.to): // It reads one entry and writes another.
		m[o.to] = item{m[o.to].ID, old.Value}
	default:
		return errRefused
	}
	return nil
}

func decide(t *rapid.T, tx *Tx, o op) error {
	ctx := t.Context()
	check := func(e *Entry, err error) *Entry {
		if err != nil {
			t.Fatal(err)
		}
		return e
	}
	get := func(k store.Key) *Entry { return check(tx.Get(ctx, k)) }
	mayCreate := func(k store.Key) bool {
		return get(k) == nil && (k.Parent == "" || check(tx.Parent(ctx, named(k.Parent))) != nil)
	}
	childless := func(name string) bool {
		child, err := tx.AnyChild(ctx, name)
		check(nil, err)
		return child == nil
	}
	put := func(k store.Key, id string, value int) error {
		return tx.Put(store.Row{Key: k, Kind: "item", ID: id}, value, nil)
	}
	old := get(o.key)
	value, err := counter(old, nil)
	check(nil, err)
	switch {
	case o.verb == "create" && mayCreate(o.key):
		return put(o.key, o.id, 0)
	case o.verb == "increment" && old != nil:
		return put(o.key, old.ID, value+1)
	case o.verb == "drop" && old != nil && (o.key.Parent != "" || childless(o.key.Name)):
		tx.Delete(o.key)
		return nil
	case o.verb == "move" && old != nil && mayCreate(o.to):
		tx.Delete(o.key)
		return put(o.to, old.ID, value)
	case o.verb == "copy" && old != nil && get(o.to) != nil:
		return put(o.to, get(o.to).ID, value)
	}
	return errRefused
}

var (
	folders = []string{"a", "b"}
	items   = []store.Key{{Parent: "a", Name: "x"}, {Parent: "a", Name: "y"}, {Parent: "b", Name: "x"}}
	allKeys = append([]store.Key{named("a"), named("b")}, items...)
)

// world runs each operation on the model and on one of its ledgers.
type world struct {
	t       *rapid.T
	model   model
	nodes   []*Ledger
	line    store.LineID
	ids     int
	retries *int
}

func (w *world) draw(rivals int) op {
	w.ids++
	o := op{id: fmt.Sprint("id", w.ids), nodeSeed: rapid.IntRange(0, 1).Draw(w.t, "node")}
	o.verb = rapid.SampledFrom([]string{"create", "create", "increment", "drop", "move", "copy"}).Draw(w.t, "verb")
	if o.key = rapid.SampledFrom(allKeys).Draw(w.t, "key"); o.verb == "move" {
		o.key = rapid.SampledFrom(items).Draw(w.t, "from")
	}
	o.to = rapid.SampledFrom(items).Draw(w.t, "to")
	for range rapid.IntRange(0, rivals).Draw(w.t, "rivals") {
		o.rivals = append(o.rivals, w.draw(0))
	}
	return o
}

// run demands that a write behaves as if it happened alone, after its rivals, and
// that it is not retried unless a rival touched a key that it names or a child of one.
func (w *world) run(o op) error {
	attempts, related := 0, false
	_, got := w.nodes[o.nodeSeed%len(w.nodes)].Update(w.t.Context(), Request{Line: w.line}, func(tx *Tx) error {
		err := decide(w.t, tx, o)
		if attempts++; attempts == 1 && err == nil {
			for _, rival := range o.rivals {
				related = w.run(rival) == nil && overlap(o, rival) || related
			}
		}
		return err
	})
	if want := w.model.do(o); !errors.Is(got, want) {
		w.t.Fatalf("%+v = %v, want %v", o, got, want)
	}
	if attempts > 1 && !related {
		w.t.Fatalf("%+v was retried because of unrelated writes", o)
	}
	*w.retries += attempts - 1
	return got
}

func overlap(o, rival op) bool {
	keys := func(o op) []store.Key {
		if o.verb == "move" || o.verb == "copy" {
			return []store.Key{o.key, o.to}
		}
		return []store.Key{o.key}
	}
	for _, mine := range keys(o) {
		for _, theirs := range keys(rival) {
			if mine == theirs || named(mine.Parent) == theirs && rival.verb == "drop" || named(theirs.Parent) == mine && o.verb == "drop" {
				return true
			}
		}
	}
	return false
}

func (w *world) compare(s Snapshot, want model) {
	got := model{}
	for _, k := range allKeys {
		entry, err := s.Get(w.t.Context(), k)
		value, err := counter(entry, err)
		if err != nil {
			w.t.Fatal(err)
		}
		if entry != nil {
			got[k] = item{entry.ID, value}
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		w.t.Fatalf("at commit %d (-model +ledger):\n%s", s.Seq(), diff)
	}
	parent := rapid.SampledFrom(append([]string{""}, folders...)).Draw(w.t, "listed")
	rows, err := s.List(w.t.Context(), store.Query{Parent: parent, Limit: 10})
	var names []string
	for _, row := range rows {
		names = append(names, row.Name)
	}
	if diff := cmp.Diff(want.children(parent), names, cmpopts.EquateEmpty()); err != nil || diff != "" {
		w.t.Fatalf("listing %q at commit %d: %v (-model +ledger):\n%s", parent, s.Seq(), err, diff)
	}
}

// Another seed: go test ./internal/ledger -run Model -rapid.seed=N
func TestAgainstModel(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		must(t, seed.Value.Set("1"))
	}
	s, retries := openStore(t), 0
	rapid.Check(t, func(t *rapid.T) {
		line, err := s.CreateLine(t.Context(), store.Origin{Token: newID()}, false)
		if err != nil {
			t.Fatal(err)
		}
		w := &world{t: t, model: model{}, line: line, retries: &retries}
		nodes := rapid.IntRange(1, 2).Draw(t, "nodes")
		for range nodes {
			cache := rapid.SampledFrom([]uint64{1, 1000, 1 << 20}).Draw(t, "cache bytes")
			l := New(&tap{Store: s, shared: nodes > 1}, Options{CacheBytes: cache})
			defer l.Close()
			w.nodes = append(w.nodes, l)
		}
		type past struct {
			Snapshot
			model model
		}
		var kept []past
		for range rapid.IntRange(20, 60).Draw(t, "steps") {
			_ = w.run(w.draw(3))
			now, err := rapid.SampledFrom(w.nodes).Draw(t, "reader").Snapshot(t.Context(), line)
			if err != nil {
				t.Fatal(err)
			}
			kept = append(kept, past{now, maps.Clone(w.model)})
			old := kept[rapid.IntRange(0, len(kept)-1).Draw(t, "old snapshot")]
			w.compare(old.Snapshot, old.model)
			w.compare(now, w.model)
		}
	})
	if retries < 50 {
		t.Errorf("only %d writes lost a race, so the checks were hardly tried", retries)
	}
}
