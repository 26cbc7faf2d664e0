package ledger

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/store/sqlite"
)

// tap is a real store with places at which a test can step in.
type tap struct {
	store.Store
	shared     bool
	polls      atomic.Int64
	logErr     error
	afterGet   func()
	afterLines func()
	brokenLine store.LineID
	beforeHead func()
	afterHead  func()
	onAppend   func(writes []*store.Write, run func() ([]store.Outcome, error)) ([]store.Outcome, error)
}

// fire runs a hook, if it is set, and clears it.
func fire(hook *func()) {
	if f := *hook; f != nil {
		*hook = nil
		f()
	}
}

func (s *tap) Exclusive() bool { return !s.shared }

func (s *tap) Get(ctx context.Context, line store.LineID, at store.Seq, key store.Key) (store.Row, error) {
	row, err := s.Store.Get(ctx, line, at, key)
	fire(&s.afterGet)
	return row, err
}

func (s *tap) Heads(ctx context.Context, lines []store.LineID) (map[store.LineID]store.Head, error) {
	s.polls.Add(1)
	fire(&s.beforeHead)
	head, err := s.Store.Heads(ctx, lines)
	fire(&s.afterHead)
	return head, err
}

func (s *tap) Lines(ctx context.Context, ids []store.LineID) (map[store.LineID]store.Line, error) {
	if s.brokenLine != 0 && ids[0] == s.brokenLine {
		return nil, store.ErrUnavailable
	}
	lines, err := s.Store.Lines(ctx, ids)
	fire(&s.afterLines)
	return lines, err
}

func (s *tap) Log(ctx context.Context, line store.LineID, after, upTo store.Seq, maxSize int64) ([]store.Step, error) {
	if s.logErr != nil {
		return nil, s.logErr
	}
	return s.Store.Log(ctx, line, after, upTo, maxSize)
}

func (s *tap) Append(ctx context.Context, line store.LineID, writes []*store.Write) ([]store.Outcome, error) {
	run := func() ([]store.Outcome, error) { return s.Store.Append(ctx, line, writes) }
	if s.onAppend != nil {
		return s.onAppend(writes, run)
	}
	return run()
}

func openStore(t *testing.T) store.Store {
	t.Helper()
	s, err := sqlite.Open(t.Context(), t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

// node is a ledger whose entries, on the root line, are counters.
type node struct {
	*Ledger
	*tap
	t *testing.T
}

func newNode(t *testing.T, s store.Store, shared bool, opts ...Options) *node {
	n := &node{tap: &tap{Store: s, shared: shared}, t: t}
	n.Ledger = New(n.tap, append(opts, Options{})[0])
	t.Cleanup(n.Close)
	return n
}

func twoNodes(t *testing.T) (a, b *node) {
	s := openStore(t)
	return newNode(t, s, true), newNode(t, s, true)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func named(name string) store.Key { return store.Key{Name: name} }

func counter(e *Entry, err error) (int, error) {
	if e == nil {
		return 0, err
	}
	n, err := Decode[int](e)
	if err != nil {
		return 0, err
	}
	return *n, nil
}

func increment(ctx context.Context, tx *Tx, name string) error {
	n, err := counter(tx.Get(ctx, named(name)))
	if err != nil {
		return err
	}
	return tx.Put(store.Row{Key: named(name), Kind: "counter", ID: name}, n+1, nil)
}

func (n *node) update(decide func(*Tx) error) error {
	_, err := n.Update(n.t.Context(), Request{Line: store.Root}, decide)
	return err
}

func (n *node) increment(name string) error {
	return n.update(func(tx *Tx) error { return increment(n.t.Context(), tx, name) })
}

func (n *node) want(name string, want int) {
	n.t.Helper()
	snapshot, err := n.Snapshot(n.t.Context(), store.Root)
	must(n.t, err)
	if got, err := counter(snapshot.Get(n.t.Context(), named(name))); err != nil || got != want {
		n.t.Fatalf("%s = %d, %v; want %d", name, got, err, want)
	}
}
