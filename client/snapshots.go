package client

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

// WithLazySnapshots makes [Client.LoadTable] ask only for the snapshots that a table's
// branches and tags point to. [Table.Snapshots] loads the rest.
func WithLazySnapshots() Option {
	return Option{func(c *Client) { c.extent = refSnapshots }}
}

// Snapshots returns all of the table's snapshots. After [WithLazySnapshots] the first call loads them.
//
// They are those of this table, not of a later state, less any that have been expired meanwhile. It fails with
// [ErrNotFound] if the table has been dropped or replaced, and with [ErrConflict] if its history has been rewritten.
func (t *Table) Snapshots(ctx context.Context) ([]Snapshot, error) {
	m, err := t.decoded()
	if err != nil {
		return nil, err
	}
	if t.extent == allSnapshots {
		return cloneEach(m.Snapshots, (*Snapshot).detach), nil
	}
	if t.history.Load() == nil {
		history, err := t.loadHistory(ctx, m)
		if err != nil {
			return nil, fmt.Errorf("load the table's snapshots: %w", err)
		}
		t.history.CompareAndSwap(nil, &history) // Every caller gets the same answer.
	}
	return cloneEach(*t.history.Load(), (*Snapshot).detach), nil
}

func (t *Table) loadHistory(ctx context.Context, held *decodedMetadata) ([]Snapshot, error) {
	current, err := t.reload(ctx, allSnapshots)
	if err != nil {
		return nil, err
	}
	now, err := current.decoded()
	if err != nil {
		return nil, err
	}
	if location := t.MetadataLocation(); location != "" && location == current.MetadataLocation() {
		return now.Snapshots, nil
	}
	byID := make(map[int64]Snapshot, len(now.Snapshots))
	for _, s := range now.Snapshots {
		byID[s.ID] = s
	}
	var history []Snapshot
	for _, s := range held.Snapshots {
		if _, kept := byID[s.ID]; !kept {
			history, byID[s.ID] = append(history, s), s
		}
	}
	// The metadata log is short, so a table that still has every head counts as a successor too.
	follows := slices.Contains(current.document.earlierFiles(), t.MetadataLocation())
	if !follows && len(history) > 0 {
		return nil, fmt.Errorf("%w: its history has been rewritten since it was loaded", ErrConflict)
	}
	then, since := held.reachable(byID), now.reachable(byID)
	for _, s := range now.Snapshots {
		// One that held does not lead to was staged, or is newer. Sequence numbers tell which along one
		// history, but not in format version 1, nor for a snapshot without a parent.
		numbered := follows && s.SequenceNumber > 0 && s.ParentID != nil
		if then[s.ID] || s.SequenceNumber <= held.LastSequenceNumber && (numbered || !since[s.ID] && s.TimestampMillis <= held.LastUpdatedMillis) {
			history = append(history, s)
		}
	}
	slices.SortStableFunc(history, func(a, b Snapshot) int {
		return cmp.Or(cmp.Compare(a.SequenceNumber, b.SequenceNumber), cmp.Compare(a.TimestampMillis, b.TimestampMillis))
	})
	return history, nil
}

// heads returns the snapshots that the table's branches and tags point to.
func (m *decodedMetadata) heads() (ids []int64) {
	for _, ref := range m.Refs {
		ids = append(ids, ref.SnapshotID)
	}
	return ids
}

// reachable returns the snapshots that m's refs and log name, with their ancestors.
func (m *decodedMetadata) reachable(byID map[int64]Snapshot) map[int64]bool {
	ids := m.heads()
	for _, logged := range m.SnapshotLog {
		ids = append(ids, logged.ID)
	}
	found := map[int64]bool{}
	for _, id := range ids {
		for next := &id; next != nil && !found[*next]; next = byID[*next].ParentID {
			found[*next] = true
		}
	}
	return found
}
