package iceberg

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// A TableCommit is a parsed request to change a table. It is immutable, so it
// can be applied again after a lost race.
type TableCommit struct {
	requirements  []requirement
	updates       []tableUpdate
	creates       bool
	formatVersion *int // of the first upgrade-format-version
	snapshots     []*snapshot
	refs          []*ref          // that it sets
	uuids         []string        // that it asserts
	setKeys       map[string]bool // the properties that it sets
}

// ParseTableCommit checks all that can be checked without the table.
func ParseTableCommit(requirements, updates []jsontext.Value) (*TableCommit, error) {
	c := &TableCommit{setKeys: map[string]bool{}}
	other := ""
	for _, data := range requirements {
		n := parse("requirement", data, fromRequest)
		kind := n.get("type").text()
		if c.requirements = append(c.requirements, readRequirement(kind, n)); n.failed() {
			return nil, n.err()
		}
		if kind == "assert-table-uuid" {
			c.uuids = append(c.uuids, n.get("uuid").text())
		}
		if kind == "assert-create" {
			c.creates = true
		} else {
			other = kind
		}
	}
	if c.creates && other != "" {
		return nil, invalid("Invalid create requirements: %s cannot go with assert-create", other)
	}
	for _, data := range updates {
		n := parseRequest("update", data)
		if c.updates = append(c.updates, c.readUpdate(n)); n.failed() {
			return nil, n.err()
		}
	}
	return c, nil
}

// Creates reports whether the commit asserts that the table does not exist.
func (c *TableCommit) Creates() bool { return c.creates }

// AddsSnapshots reports whether the commit has an add-snapshot update.
func (c *TableCommit) AddsSnapshots() bool { return len(c.snapshots) > 0 }

// HoldsSnapshotOf reports whether t already has a snapshot that one of the commits adds.
func (t *Table) HoldsSnapshotOf(commits ...*TableCommit) bool {
	held := draft[int64, *snapshot]{items: t.snapshots}
	return slices.ContainsFunc(commits, func(c *TableCommit) bool {
		return slices.ContainsFunc(c.snapshots, func(s *snapshot) bool { return s.landedAs(held.get(s.id)) })
	})
}

// IsSubjectOf reports whether t has every UUID that the commits assert.
func (t *Table) IsSubjectOf(commits ...*TableCommit) bool {
	return !slices.ContainsFunc(commits, func(c *TableCommit) bool {
		return slices.ContainsFunc(c.uuids, func(id string) bool { return !strings.EqualFold(id, t.uuid) })
	})
}

// Shows reports whether t is as the commits would have left it: it has their
// snapshots, and their other updates, taken together, would change nothing.
func (t *Table) Shows(commits ...*TableCommit) bool {
	b := newBuilder(t.tableState, time.Time{})
	b.replaying = true
	for _, c := range commits {
		if c.run(b) != nil {
			return false
		}
	}
	if !b.changed {
		return true
	}
	again, err := b.build("")
	return err == nil && bytes.Equal(again.outline(), t.outline())
}

// outline renders the state without what differs between two ways of reaching it.
func (t *Table) outline() []byte {
	bare := &Table{tableState: t.tableState}
	bare.updated, bare.snapshotLog = 0, nil
	bare.refs = slices.SortedFunc(slices.Values(t.refs), func(x, y *ref) int { return cmp.Compare(x.name, y.name) })
	return bare.JSON()
}

// Apply checks the requirements in order, then applies the updates. It returns
// base itself if they change nothing. baseFile is the location of base's file, if it has one.
func (c *TableCommit) Apply(base *Table, baseFile string, now time.Time) (*Table, error) {
	b := newBuilder(base.tableState, now)
	for _, check := range c.requirements {
		if err := check(b); err != nil {
			return nil, err
		}
	}
	if err := c.run(b); err != nil {
		return nil, err
	}
	if !b.changed {
		return base, nil
	}
	return b.build(baseFile)
}

// Create applies the updates to an empty table, keeping the ids they give. It
// uses uuid and location only if the updates set none.
func (c *TableCommit) Create(uuid, location string, now time.Time) (*Table, error) {
	empty := tableState{formatVersion: defaultFormatVersion, snapshotID: noSnapshot, properties: newProperties(nil)}
	if c.formatVersion != nil {
		empty.formatVersion = *c.formatVersion
	}
	if empty.formatVersion < 1 || empty.formatVersion > maxFormatVersion {
		return nil, invalid("Unsupported format version: v%d (supported: v1 to v%d)", empty.formatVersion, maxFormatVersion)
	}
	b := newBuilder(empty, now)
	b.creating, b.layoutChanged = true, true
	if err := c.run(b); err != nil {
		return nil, err
	}
	b.next.uuid, b.next.location = cmp.Or(b.next.uuid, uuid), cmp.Or(b.next.location, trimLocation(location))
	if err := cmp.Or(checkUUID(b.next.uuid), checkLocation(b.next.location)); err != nil {
		return nil, err
	}
	return b.build("")
}

func (c *TableCommit) run(b *builder) error {
	for _, update := range c.updates {
		if err := update(b); err != nil {
			return err
		}
	}
	return nil
}
