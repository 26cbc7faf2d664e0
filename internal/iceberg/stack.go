package iceberg

import (
	"maps"
	"strconv"
	"time"
)

// A Stack puts snapshots that were written elsewhere on top of one of a table's branches.
type Stack struct {
	b      *builder
	branch *ref // nil only for the main branch of a table without snapshots
	head   *Snapshot
	now    int64
}

func (t *Table) stack(branch string, now time.Time) *Stack {
	s := &Stack{b: newBuilder(t.tableState, now), branch: find(t.refs, branch), now: now.UnixMilli()}
	if s.branch != nil {
		s.head = find(t.snapshots, s.branch.snapshotID).view()
	}
	return s
}

// Head returns the parent of the next snapshot, or nil.
func (s *Stack) Head() *Snapshot { return s.head }

// FormatVersion returns the table's.
func (s *Stack) FormatVersion() int { return s.b.next.formatVersion }

// Next returns the sequence number and the first row id of the next snapshot.
func (s *Stack) Next() (sequence, firstRowID int64) {
	return s.b.next.lastSequence + 1, s.b.next.nextRowID
}

// Growth is what a snapshot's new manifest list adds to its parent's.
type Growth struct {
	ManifestList                string
	Files, Rows, Bytes          int64
	RowIDs                      int64
	NewManifests, KeptManifests int
}

// push adds a snapshot that is like another in all that does not depend on its place.
func (s *Stack) push(like *Snapshot, id int64, g Growth, edit func(summary map[string]string)) error {
	summary := s.summarize(like, g)
	edit(summary)
	sequence, firstRowID := s.Next()
	n := parseRequest("snapshot", rewrite(like.stored.raw, func(n node) {
		at := s.now // Time travel must not show the rows before they were there.
		if s.head == nil {
			n.get("parent-snapshot-id").drop()
		} else {
			n.set("parent-snapshot-id", number(s.head.ID))
			at = max(at, s.head.stored.timestamp)
		}
		n.set("snapshot-id", number(id))
		n.set("sequence-number", number(sequence))
		n.set("timestamp-ms", number(at))
		n.set("schema-id", number(s.b.next.schemaID))
		n.set("manifest-list", quoted(g.ManifestList))
		n.set("summary", newProperties(summary).raw)
		if s.FormatVersion() > 2 {
			n.set("first-row-id", number(firstRowID))
			n.set("added-rows", number(g.RowIDs))
		}
	}))
	added := readSnapshot(n)
	if n.failed() {
		return Unreadable.Because("%v", n.err())
	}
	s.head, s.branch = added.view(), s.branch.at(id)
	if err := s.b.addSnapshot(added); err != nil {
		return Unreadable.Because("%v", err)
	}
	return s.b.setRef(s.branch)
}

func (s *Stack) summarize(like *Snapshot, g Growth) map[string]string {
	summary := maps.Clone(like.summary)
	for key, added := range map[string]int64{
		"total-records": g.Rows, "total-files-size": g.Bytes, "total-data-files": g.Files,
		"total-delete-files": 0, "total-position-deletes": 0, "total-equality-deletes": 0,
	} {
		before, known := int64(0), true
		if s.head != nil {
			before, known = total(s.head.summary[key])
		}
		if delete(summary, key); known && before+added >= before {
			summary[key] = strconv.FormatInt(before+added, 10)
		}
	}
	for key, count := range map[string]int{"manifests-created": g.NewManifests, "manifests-kept": g.KeptManifests, "manifests-replaced": 0} {
		if _, given := summary[key]; given {
			summary[key] = strconv.Itoa(count)
		}
	}
	return summary
}

// at returns the branch moved to a snapshot, with its retention. Nil stands for a new main branch.
func (r *ref) at(snapshotID int64) *ref {
	if r == nil {
		return mainRefAt(snapshotID)
	}
	body := parse("ref", r.raw[len(quoted(r.name))+1:], fromFile)
	body.set("snapshot-id", number(snapshotID))
	moved := *r
	moved.snapshotID, moved.raw = snapshotID, append(append(quoted(r.name), ':'), body.keep()...)
	return &moved
}

// Table returns the result. baseFile is the location of the file of the table that the stack began with.
func (s *Stack) Table(baseFile string) (*Table, error) { return s.b.build(baseFile) }
