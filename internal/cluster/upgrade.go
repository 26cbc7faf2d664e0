package cluster

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// Upgrade is how far the store and its nodes have come.
type Upgrade struct {
	// Current is the store's format, and how it came to be.
	Current store.FormatStep
	// Target is what Finalize would set: the newest format that any live node supports.
	Target store.Format
	Nodes  []Node
}

// Blocks reports whether Finalize has to wait for the node to stop.
func (u Upgrade) Blocks(n Node) bool { return n.live() && n.Newest < u.Target }

// BlockedError reports a Finalize that was refused.
type BlockedError struct {
	Target store.Format
	Nodes  []Node // may be empty, if one started during the call
}

func (e *BlockedError) Error() string {
	var names []string
	for _, n := range e.Nodes {
		names = append(names, fmt.Sprintf("%s (%s)", n.Name, n.Version))
	}
	if len(names) == 0 {
		return fmt.Sprintf("A node that does not support format %d has just started", e.Target)
	}
	return fmt.Sprintf("Format %d would shut out these live nodes: %s", e.Target, strings.Join(names, ", "))
}

// Upgrade reports on the store's format and on those of its nodes.
func (m *Member) Upgrade(ctx context.Context) (u Upgrade, err error) {
	if u.Current, err = m.format(ctx); err != nil {
		return u, err
	}
	u.Target = max(u.Current.Format, store.NewestFormat)
	u.Nodes, err = m.Nodes(ctx)
	for _, n := range u.Nodes {
		if n.live() {
			u.Target = max(u.Target, n.Newest)
		}
	}
	return u, err
}

func (m *Member) format(ctx context.Context) (store.FormatStep, error) {
	steps, err := m.store.Formats(ctx)
	if err != nil {
		return store.FormatStep{}, err
	} else if len(steps) == 0 {
		return store.FormatStep{}, errors.New("the store has no record of its format")
	}
	return steps[len(steps)-1], nil
}

// Finalize raises the store to its Target, and returns the formats before and after.
// A lost node does not hold it up: if that one comes back, the store refuses it.
func (m *Member) Finalize(ctx context.Context) (from, to store.Format, err error) {
	u, err := m.Upgrade(ctx)
	if from, to = u.Current.Format, u.Target; err != nil || from == to {
		return from, to, err
	}
	blocked := &BlockedError{Target: to}
	for _, n := range u.Nodes {
		// This node is live, whatever has become of its heartbeats.
		if u.Blocks(n) || n.ID == m.self.ID && n.Newest < to {
			blocked.Nodes = append(blocked.Nodes, n)
		}
	}
	if len(blocked.Nodes) > 0 || to > store.NewestFormat {
		return from, from, blocked
	}
	if err := m.store.Finalize(ctx, to, lostAfter); errors.Is(err, store.ErrOlderNode) {
		return from, from, blocked
	} else if err != nil {
		return from, from, fmt.Errorf("%w: %w", ledger.ErrUnknownOutcome, err)
	}
	m.log.Warn("finalized the upgrade; releases that do not support this format can no longer use the store", "format", to)
	return from, to, nil
}
