package iceberg

import (
	"cmp"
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
}

// ParseTableCommit checks all that can be checked without the table.
func ParseTableCommit(requirements, updates []jsontext.Value) (*TableCommit, error) {
	c := &TableCommit{}
	other := ""
	for _, data := range requirements {
		n := parse("requirement", data, fromRequest)
		kind := n.get("type").text()
		if c.requirements = append(c.requirements, readRequirement(kind, n)); n.failed() {
			return nil, n.err()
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

// AppliedTo reports whether the commit adds snapshots and t holds them all
// already, which marks a commit that is sent a second time.
func (c *TableCommit) AppliedTo(t *Table) bool {
	if t == nil {
		return false
	}
	held := draft[int64, *snapshot]{items: t.snapshots}
	for _, s := range c.snapshots {
		if found := held.get(s.id); found == nil || found.manifestList != s.manifestList {
			return false
		}
	}
	return len(c.snapshots) > 0
}

// Apply checks the requirements in order, then applies the updates. It returns
// base itself if they change nothing. baseFile is the location of base's file.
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
