package iceberg

import (
	"errors"
	"slices"
	"strings"
	"time"
)

// RebaseAppends is the table property by which all of a table's writers are declared to append blindly.
const RebaseAppends = "tarn.commit.rebase-appends"

// RebasesAppends reports whether the table has opted in.
func (t *Table) RebasesAppends() bool { return strings.EqualFold(t.Property(RebaseAppends), "true") }

// A Rebase is a stale append that the metadata lets land on its branch's head. Its manifests have yet to be judged.
type Rebase struct {
	Sent, Parent *Snapshot
	// Rivals have landed after Parent, oldest first. There are none if only another branch has used the sequence number.
	Rivals []*Snapshot
	SpecID int
	Onto   *Stack
}

// Rebase judges a commit that has met a conflict on t. Every error is an *Obstacle.
func (c *TableCommit) Rebase(t *Table, now time.Time) (*Rebase, error) {
	if len(c.updates) != 2 || len(c.snapshots) != 1 || len(c.refs) != 1 || c.refs[0].snapshotID != c.snapshots[0].id {
		return nil, NotAppend.Because("the commit does more than add one snapshot to one branch")
	}
	sent, branch, old := c.snapshots[0].view(), c.refs[0], find(t.refs, c.refs[0].name)
	if err := t.checkCombinable(); err != nil {
		return nil, err
	}
	switch s := sent.stored; {
	case !sent.Appends():
		return nil, NotAppend.Because("the snapshot's operation is %s", sent.summary["operation"])
	case !s.hasParent:
		return nil, NoParent.Because("the snapshot has no parent, so it may be meant to replace the table's rows")
	case s.encrypted:
		return nil, Format.Because("the snapshot is encrypted")
	case t.formatVersion > 2 && !s.hasRowIDs:
		return nil, Format.Because("the table's format has changed")
	case find(t.snapshots, s.id) != nil:
		return nil, History.Because("the table already has another snapshot with id %d", s.id)
	case old == nil || old.kind != "branch":
		return nil, History.Because("the table has no branch %.200q", branch.name)
	case sent.schemaID == nil || *sent.schemaID != t.schemaID:
		return nil, Layout.Because("the snapshot does not name the table's current schema")
	}
	moved := old.refState
	if moved.snapshotID = sent.ID; moved != branch.refState {
		return nil, NotAppend.Because("the commit also changes the branch's retention")
	}
	if err := c.requireAllButHead(t, old, sent.stored.parent); err != nil {
		return nil, err
	}
	line := t.lineageOf(old.snapshotID)
	at := slices.IndexFunc(line, func(s *snapshot) bool { return s.id == sent.stored.parent })
	switch {
	case at < 0 && line.cut():
		return nil, Expired.Because("the snapshot's parent is not among the branch's unexpired snapshots")
	case at < 0:
		return nil, History.Because("the branch has been rolled back or replaced")
	}
	r := &Rebase{Sent: sent, Parent: line[at].view(), Rivals: line.newest(at), SpecID: t.specID, Onto: t.stack(branch.name, now)}
	return r, checkRivals([]*Snapshot{sent}, r.Rivals)
}

// requireAllButHead checks the requirements as if the branch were still at parent, and that they ask for it to be.
func (c *TableCommit) requireAllButHead(t *Table, branch *ref, parent int64) error {
	check := func(head int64) (err error) {
		b, then := newBuilder(t.tableState, time.Time{}), *branch
		then.snapshotID = head
		b.refs.put(&then)
		for _, required := range c.requirements {
			err = errors.Join(err, required(b))
		}
		return err
	}
	if err := check(parent); err != nil {
		return Requirement.Because("%v", err)
	} else if check(parent^1) == nil {
		return Requirement.Because("the commit does not require the branch to be at the snapshot's parent")
	}
	return nil
}

// Land puts the snapshot on the head, with a new manifest list.
func (r *Rebase) Land(g Growth) error {
	return r.Onto.push(r.Sent, r.Sent.ID, g, func(summary map[string]string) { summary[rebasedFromKey] = r.Sent.ManifestList })
}
