// Package cluster lets the nodes on one store see each other and elect a leader.
// Nodes never talk to each other, and no commit depends on anything here.
// It also decides when an upgrade may be finalized.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/telemetry"
)

const (
	beatInterval = 2 * time.Second
	// lostAfter is the silence after which a node is listed as lost, and forgetAfter that after which it is not listed.
	lostAfter   = 10 * time.Second
	forgetAfter = time.Hour
)

// Identity is what does not change while a node runs.
type Identity struct {
	Name    string `json:"name"`
	URL     string `json:"url"`
	Version string `json:"version"`
	Reads   string `json:"reads"`
	Locks   string `json:"locks"`
	// MaxStalenessMS is how long its reads may lag, and so how long a revocation waits before it answers.
	MaxStalenessMS int64 `json:"max-staleness-ms,omitzero"`
}

// State says whether a node is of use to clients.
type State string

// The states of a node.
const (
	Serving  State = "serving"
	Draining State = "draining"
	Lost     State = "lost"   // it crashed, froze, or cannot reach the store
	Fenced   State = "fenced" // it does not support the store's format
)

// Node is a node as of its last heartbeat, whose body is this JSON.
type Node struct {
	Identity   `json:",embed"`
	Started    time.Time `json:"started"`
	State      State     `json:"state"`
	Epoch      int64     `json:"epoch"` // of its lease as leader, or 0
	LagCommits int64     `json:"lag-commits"`
	LagMillis  int64     `json:"lag-ms"`

	ID      string        `json:"-"` // new at each start
	Leader  bool          `json:"-"`
	Silence time.Duration `json:"-"`
	// The formats that it supports are columns of their own, which the store itself judges.
	Oldest store.Format `json:"-"`
	Newest store.Format `json:"-"`
}

func (n Node) live() bool { return n.State != Lost && n.State != Fenced }

// Member is this node's part in the cluster.
type Member struct {
	store   store.Store
	ledger  *ledger.Ledger
	self    Node
	metrics *telemetry.Metrics
	log     *slog.Logger

	epoch    atomic.Int64
	draining atomic.Bool
	fenced   atomic.Bool
	news     chan struct{} // asks for an early heartbeat
}

// NewMember returns a member that has yet to join.
func NewMember(s store.Store, l *ledger.Ledger, id Identity, metrics *telemetry.Metrics, log *slog.Logger) *Member {
	metrics.WatchLag(func() float64 {
		commits, _ := l.Lag()
		return float64(commits)
	}, func() float64 {
		_, age := l.Lag()
		return age.Seconds()
	})
	self := Node{Identity: id, ID: uuid.NewString(), Started: time.Now().UTC().Truncate(time.Millisecond)}
	self.Oldest, self.Newest = store.OldestFormat, store.NewestFormat
	return &Member{store: s, ledger: l, self: self, metrics: metrics, log: log, news: make(chan struct{}, 1)}
}

func (m *Member) describe() Node {
	node := m.self
	commits, age := m.ledger.Lag()
	node.State, node.Epoch, node.LagCommits, node.LagMillis = Serving, m.epoch.Load(), commits, age.Milliseconds()
	if m.draining.Load() {
		node.State = Draining
	}
	return node
}

// Join sends the first heartbeat, so that a node is listed by the time that it serves.
// A node that is alone with its store writes none, and so stays idle when its clients are.
// Of a Join and a Finalize that would shut the node out, one fails.
func (m *Member) Join(ctx context.Context) error {
	if m.store.Exclusive() {
		return nil
	}
	err := m.send(ctx)
	if err != nil {
		_ = m.store.ForgetNode(ctx, m.self.ID) // Failing that, it is listed as lost.
	}
	return err
}

func (m *Member) send(ctx context.Context) error {
	body, err := json.Marshal(m.describe())
	if err != nil {
		return err
	}
	return m.store.Beat(ctx, m.self.ID, body)
}

// beat reports only one kind of failure. Of the others, the silence is the report.
func (m *Member) beat(ctx context.Context) {
	if refusal, ok := errors.AsType[*store.FormatError](m.send(ctx)); ok && !m.fenced.Swap(true) {
		m.log.Error("this node is fenced, and answers every request with 503", "error", refusal.Error())
	}
}

func (m *Member) announce() {
	select {
	case m.news <- struct{}{}:
	default:
	}
}

// Drain tells the others that this node is about to stop.
func (m *Member) Drain() {
	m.draining.Store(true)
	m.announce()
}

// Run sends heartbeats, and does the duty whenever this node leads. When ctx ends, it leaves.
func (m *Member) Run(ctx context.Context, duty Duty) {
	if m.store.Exclusive() {
		m.metrics.Leader.Set(1)
		duty(ctx, "")
		return
	}
	var elections sync.WaitGroup
	defer elections.Wait()
	elections.Go(func() { m.stand(ctx, duty) })
	for ticks := time.Tick(beatInterval); ; m.beat(ctx) {
		select {
		case <-ticks:
		case <-m.news:
		case <-ctx.Done():
			_ = m.store.ForgetNode(context.WithoutCancel(ctx), m.self.ID) // Failing that, it is listed as lost.
			return
		}
	}
}

// Nodes lists the nodes by name, and those of one name by age.
func (m *Member) Nodes(ctx context.Context) ([]Node, error) {
	if m.store.Exclusive() {
		self := m.describe()
		self.Leader = true
		return []Node{self}, nil
	}
	current, err := m.format(ctx)
	if err != nil {
		return nil, err
	}
	records, err := m.store.Nodes(ctx)
	if err != nil {
		return nil, err
	}
	nodes := make([]Node, len(records))
	newest := int64(0)
	for i, record := range records {
		node := &nodes[i]
		if err := json.Unmarshal(record.Body, node); err != nil {
			return nil, err
		}
		node.ID, node.Silence, node.Oldest, node.Newest = record.ID, record.Silence, record.Oldest, record.Newest
		switch {
		case node.Silence > lostAfter:
			node.State = Lost
		case current.Format < node.Oldest || current.Format > node.Newest:
			node.State = Fenced
		default:
			newest = max(newest, node.Epoch)
		}
	}
	for i := range nodes {
		// A deposed leader's last heartbeat still claims the lead, at an older epoch.
		nodes[i].Leader = newest > 0 && nodes[i].Epoch == newest && nodes[i].live()
	}
	slices.SortFunc(nodes, func(a, b Node) int { return cmp.Or(cmp.Compare(a.Name, b.Name), a.Started.Compare(b.Started)) })
	return nodes, nil
}
