package iceberg

import (
	"maps"
	"math"
	"slices"
)

func (b *builder) addSnapshot(s *snapshot) error {
	t := &b.next
	switch {
	case b.replaying && s.landedAs(b.snapshots.get(s.id)):
		return nil
	case len(b.schemas.items) == 0:
		return invalid("Attempting to add a snapshot before a schema is added")
	case len(b.specs.items) == 0:
		return invalid("Attempting to add a snapshot before a partition spec is added")
	case len(b.sortOrders.items) == 0:
		return invalid("Attempting to add a snapshot before a sort order is added")
	case b.snapshots.get(s.id) != nil:
		return invalid("Snapshot already exists for id: %d", s.id)
	case t.formatVersion > 1 && s.hasParent && s.sequence <= t.lastSequence:
		return conflict("Validation failed, please retry: Cannot add snapshot with sequence number %d older than last sequence number %d",
			s.sequence, t.lastSequence)
	}
	if t.formatVersion > 2 {
		switch {
		case !s.hasRowIDs:
			return invalid("Cannot add a snapshot: first-row-id is null")
		case s.firstRowID < t.nextRowID:
			return conflict("Validation failed, please retry: Cannot add a snapshot, first-row-id is behind table next-row-id: %d < %d",
				s.firstRowID, t.nextRowID)
		case s.addedRows > math.MaxInt64-s.firstRowID:
			return invalid("Cannot add a snapshot: its row ids do not fit in a long")
		}
		t.nextRowID = s.firstRowID + s.addedRows
	}
	// A snapshot without a parent may be behind, but readers refuse one that is ahead of the table.
	t.lastSequence = max(t.lastSequence, s.sequence)
	b.snapshots.put(s)
	b.addedSnapshots[s.id] = true
	return b.note(true)
}

// addsAnAncestor reports whether a snapshot comes before its new parent, which
// is the only way in which a commit can close a loop.
func (b *builder) addsAnAncestor() bool {
	waiting := maps.Clone(b.addedSnapshots)
	for _, s := range b.next.snapshots {
		if len(waiting) == 0 {
			break
		}
		if s.hasParent && waiting[s.parent] {
			return true
		}
		delete(waiting, s.id)
	}
	return false
}

func (b *builder) setRef(r *ref) error {
	if err := r.check(); err != nil {
		return err
	}
	if old := b.refs.get(r.name); old != nil && old.refState == r.refState {
		return nil
	}
	target := b.snapshots.get(r.snapshotID)
	if target == nil || target.id == noSnapshot {
		return invalid("Cannot set %s to unknown snapshot: %d", r.name, r.snapshotID)
	}
	if r.name == mainBranch {
		b.moveMain(target)
	}
	b.refs.put(r)
	if b.refNames != nil {
		b.refNames[r.snapshotID] = append(b.refNames[r.snapshotID], r.name)
	}
	return b.note(true)
}

// moveMain logs a new snapshot under its own time, unless the client's clock is
// so far ahead that the entry would make the table unreadable.
func (b *builder) moveMain(target *snapshot) {
	at := b.next.updated
	if b.addedSnapshots[target.id] {
		b.newHeads[target.id] = true
		if target.timestamp-at <= clockTolerance {
			at = target.timestamp
		}
	}
	b.next.snapshotID = target.id
	b.mainMoves = append(b.mainMoves, newIDEntry(at, "snapshot-id", target.id))
}

func (b *builder) removeRef(name string) bool {
	if name == mainBranch {
		b.next.snapshotID = noSnapshot
	}
	return b.refs.remove(name)
}

func (b *builder) removeSnapshots(ids []int64) error {
	if b.refNames == nil {
		b.refNames = map[int64][]string{}
		for _, r := range b.refs.result() {
			b.refNames[r.snapshotID] = append(b.refNames[r.snapshotID], r.name)
		}
	}
	for _, id := range ids {
		if !b.snapshots.remove(id) {
			continue
		}
		b.removedSnapshots = true
		b.statistics.remove(id)
		b.partitionStatistics.remove(id)
		for _, name := range b.refNames[id] {
			if r := b.refs.get(name); r != nil && r.snapshotID == id {
				b.removeRef(name)
			}
		}
		delete(b.refNames, id)
	}
	return b.note(b.removedSnapshots)
}

// buildSnapshotLog leaves out snapshots that were current only within this
// commit, since no reader ever saw them, and all history before a removed one.
func (b *builder) buildSnapshotLog() {
	t := &b.next
	if len(b.mainMoves) == 0 && !b.removedSnapshots {
		return
	}
	log := slices.Concat(t.snapshotLog, b.mainMoves)
	exists := func(id int64) bool { return b.snapshots.get(id) != nil }
	if b.removedSnapshots {
		log = sinceLastGap(log, exists)
	}
	if delete(b.newHeads, t.snapshotID); len(b.newHeads) > 0 {
		log = slices.DeleteFunc(log, func(entry *logEntry) bool { return b.newHeads[entry.id] || !exists(entry.id) })
	}
	straighten(log)
	if len(log) > 0 {
		t.updated = max(t.updated, log[len(log)-1].timestamp-clockTolerance)
	}
	t.snapshotLog = log
}
