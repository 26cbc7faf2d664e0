package catalog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/store/sqlite"
)

// sharedStore is a real store that several services use, as several nodes would.
type sharedStore struct {
	store.Store
	afterAppend    func() error
	afterGet       func(store.Key)
	afterClaimants func(claim string)
	leases         sync.Map // the id of each that this node has queued
}

func (*sharedStore) Exclusive() bool { return false }

func (s *sharedStore) Append(ctx context.Context, line store.LineID, writes []*store.Write) ([]store.Outcome, error) {
	outcomes, err := s.Store.Append(ctx, line, writes)
	if err == nil && s.afterAppend != nil {
		err = s.afterAppend()
	}
	return outcomes, err
}

func (s *sharedStore) QueueLease(ctx context.Context, lease store.Lease, ttl time.Duration) (store.LeaseState, error) {
	s.leases.Store(lease.ID, true)
	return s.Store.QueueLease(ctx, lease, ttl)
}

func (s *sharedStore) expireLeases(ctx context.Context) (err error) {
	for id := range s.leases.Range {
		s.leases.Delete(id)
		err = errors.Join(err, s.ReleaseLease(ctx, id.(store.LeaseID)))
	}
	return err
}

func (s *sharedStore) Get(ctx context.Context, line store.LineID, at store.Seq, key store.Key) (store.Row, error) {
	row, err := s.Store.Get(ctx, line, at, key)
	if s.afterGet != nil {
		s.afterGet(key)
	}
	return row, err
}

func (s *sharedStore) Claimants(ctx context.Context, claim string) ([]store.Claimant, error) {
	found, err := s.Store.Claimants(ctx, claim)
	if s.afterClaimants != nil {
		s.afterClaimants(claim)
	}
	return found, err
}

type site struct {
	t     *testing.T
	store store.Store
	dir   string // the warehouse
}

// node is one service's default branch.
type node struct {
	*Branch
	*site
	tap *sharedStore
	ctx context.Context
}

var (
	ns     = Path{"ns"}
	orders = Path{"ns", "orders"}
	other  = Path{"ns", "other"}
)

// twoNodes returns two services on one store, which holds namespace ns.
func twoNodes(t *testing.T) (a, b *node) {
	s, err := sqlite.Open(t.Context(), t.TempDir())
	must(t, err)
	return twoNodesOn(t, s)
}

func twoNodesOn(t *testing.T, s store.Store) (a, b *node) {
	t.Cleanup(func() { must(t, s.Close()) })
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	c := &site{t, s, dir}
	a, b = c.start(), c.start()
	_, err = a.CreateNamespace(t.Context(), ns, nil)
	must(t, err)
	return a, b
}

// start returns a node whose first round of jobs is over, and that does no more rounds by itself.
func (c *site) start(tuning ...ledger.Options) *node {
	tap := &sharedStore{Store: c.store}
	svc, err := open(c.t.Context(), tap, Options{Warehouse: "file://" + c.dir, Ledger: append(tuning, ledger.Options{})[0]})
	must(c.t, err)
	c.t.Cleanup(svc.Close)
	svc.janitor.round(c.t.Context(), "", nil)
	branch, err := svc.Branch(c.t.Context(), ParseName(""))
	must(c.t, err)
	return &node{branch, c, tap, c.t.Context()}
}

// on returns the same service at a revision.
func (n *node) on(revision string) *node {
	n.t.Helper()
	branch, err := n.svc.At(n.ctx, n.name, rev(revision))
	must(n.t, err)
	return &node{branch, n.site, n.tap, n.ctx}
}

func rev(text string) Revision {
	revision, err := ParseRevision(text)
	if err != nil {
		panic(err)
	}
	return revision
}

// branch makes a branch from n's, and returns n's service on it.
func (n *node) branch(name string) *node {
	n.t.Helper()
	must(n.t, errOf(n.CreateRef(n.ctx, BranchRef, name, n.rev)))
	return n.on(name)
}

func (n *node) head() string {
	n.t.Helper()
	ref, err := n.on(n.rev.String()).Ref(n.ctx)
	must(n.t, err)
	return ref.Head
}

// interleave runs rival once, when n's next write has decided and has yet to commit.
func (n *node) interleave(rival func() error) {
	n.svc.beforeCommit = sync.OnceFunc(func() { must(n.t, rival()) })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantErr(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("error = %v, want %v", err, want)
	}
}

func errOf[T any](_ T, err error) error { return err }

func raw(values ...string) []jsontext.Value {
	list := make([]jsontext.Value, len(values))
	for i, v := range values {
		list[i] = jsontext.Value(v)
	}
	return list
}

var schema = jsontext.Value(`{"type":"struct","fields":[{"id":1,"name":"id","type":"long","required":false}]}`)

func (n *node) create(path Path) error {
	return errOf(n.CreateTable(n.ctx, path, TableDefinition{Schema: schema}))
}

var viewVersion = jsontext.Value(`{"version-id":1,"schema-id":0,"timestamp-ms":1,"summary":{},"default-namespace":[],
	"representations":[{"type":"sql","sql":"select 1","dialect":"spark"}]}`)

func (n *node) createView(path Path) error {
	return errOf(n.CreateView(n.ctx, path, ViewDefinition{Schema: schema, Version: viewVersion}))
}

func setProperty(path Path, key, value string) Change {
	return Change{Path: path, Updates: raw(fmt.Sprintf(`{"action":"set-properties","updates":{%q:%q}}`, key, value))}
}

func (n *node) set(path Path, key, value string) error {
	return errOf(n.CommitTable(n.ctx, setProperty(path, key, value)))
}

// firstAppend adds a snapshot to a table that must have none.
func firstAppend(path Path, id int, manifestList string) Change {
	return Change{Path: path, Requirements: raw(`{"type":"assert-ref-snapshot-id","ref":"main","snapshot-id":null}`), Updates: raw(
		fmt.Sprintf(`{"action":"add-snapshot","snapshot":{"snapshot-id":%d,"sequence-number":1,"timestamp-ms":%d,
			"manifest-list":%q,"summary":{"operation":"append"}}}`, id, time.Now().UnixMilli(), manifestList),
		fmt.Sprintf(`{"action":"set-snapshot-ref","ref-name":"main","type":"branch","snapshot-id":%d}`, id),
	)}
}

func (n *node) load(path Path) (*iceberg.Table, Metadata) {
	n.t.Helper()
	m, err := n.Load(n.ctx, Table, path, AllSnapshots)
	must(n.t, err)
	table, err := iceberg.ParseTable(slices.Clone(m.JSON))
	must(n.t, err)
	return table, m
}

// files lists the warehouse's files whose names end in suffix.
func (c *site) files(suffix string) (found []string) {
	must(c.t, filepath.WalkDir(c.dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.HasSuffix(name, suffix) && !strings.HasPrefix(entry.Name(), ".tarn-") {
			found = append(found, "file://"+name)
		}
		return err
	}))
	return found
}

func (c *site) wantFiles(suffix string, want int) {
	c.t.Helper()
	if got := c.files(suffix); len(got) != want {
		c.t.Fatalf("the warehouse holds %d files, want %d: %v", len(got), want, got)
	}
}
