package iceberg

import (
	"slices"
	"strings"
	"time"
)

// A builder applies one commit's updates. Scalars change in next; lists change
// in their drafts, and reach next in build.
type builder struct {
	next          tableState
	baseUpdated   int64
	creating      bool
	replaying     bool // the base should have the added snapshots already
	changed       bool
	layoutChanged bool

	schemas             registry[*schema]
	specs               registry[*spec]
	sortOrders          registry[*sortOrder]
	properties          propertyDraft
	snapshots           draft[int64, *snapshot]
	refs                draft[string, *ref]
	statistics          draft[int64, *statistics]
	partitionStatistics draft[int64, *statistics]
	encryptionKeys      draft[string, *encryptionKey]

	partitionIDs     map[partitionSource]int // built on demand
	partitionSources map[int]map[int]bool    // by field id; built on demand
	refNames         map[int64][]string      // by snapshot; built on demand, and may name refs that moved on
	addedSnapshots   map[int64]bool
	removedSnapshots bool
	mainMoves        []*logEntry
	newHeads         map[int64]bool // snapshots that this commit both added and made current
}

func newBuilder(base tableState, now time.Time) *builder {
	b := &builder{next: base, baseUpdated: base.updated, addedSnapshots: map[int64]bool{}, newHeads: map[int64]bool{}}
	// A table's clock never runs backwards, whatever this node's does.
	b.next.updated = max(now.UnixMilli(), base.updated)
	b.schemas.items, b.specs.items, b.sortOrders.items = base.schemas, base.specs, base.sortOrders
	b.properties.base = base.properties
	b.snapshots.items, b.refs.items = base.snapshots, base.refs
	b.statistics.items, b.partitionStatistics.items = base.statistics, base.partitionStatistics
	b.encryptionKeys.items = base.encryptionKeys
	return b
}

// note ends an update that succeeded, and records whether it changed anything.
func (b *builder) note(changed bool) error {
	b.changed = b.changed || changed
	return nil
}

func (b *builder) assignUUID(id string) error {
	if b.creating {
		b.next.uuid = id
		return checkUUID(id)
	}
	if !strings.EqualFold(id, b.next.uuid) {
		return invalid("Cannot reassign uuid")
	}
	return nil
}

func (b *builder) upgrade(version int) error {
	current := b.next.formatVersion
	if version > maxFormatVersion {
		return invalid("Cannot upgrade table to unsupported format version: v%d (supported: v%d)", version, maxFormatVersion)
	}
	if version < current {
		return invalid("Cannot downgrade v%d table to v%d", current, version)
	}
	b.next.formatVersion = version
	return b.note(version != current)
}

func (b *builder) setLocation(location string) error {
	location = trimLocation(location)
	b.changed = b.changed || location != b.next.location
	b.next.location = location
	return checkLocation(location)
}

func (b *builder) addEncryptionKey(key *encryptionKey) error {
	if b.encryptionKeys.get(key.id) != nil {
		return nil
	}
	b.encryptionKeys.put(key)
	return b.note(true)
}

func (b *builder) build(baseFile string) (*Table, error) {
	t := &b.next
	if t.formatVersion == 1 && t.lastSequence != 0 {
		return nil, invalid("Sequence number must be 0 in v1: %d", t.lastSequence)
	}
	var err error
	t.properties, err = b.properties.result(func(key, value string) error {
		return checkTableProperty(t.formatVersion, key, value)
	})
	if err != nil {
		return nil, err
	}
	t.schemas, t.specs, t.sortOrders = b.schemas.result(), b.specs.result(), b.sortOrders.result()
	if b.layoutChanged {
		if err := t.checkLayout(); err != nil {
			return nil, err
		}
	}
	t.snapshots, t.refs, t.encryptionKeys = b.snapshots.result(), b.refs.result(), b.encryptionKeys.result()
	t.statistics, t.partitionStatistics = b.statistics.result(), b.partitionStatistics.result()
	if b.addsAnAncestor() {
		if err := checkAncestry(t.snapshots); err != nil {
			return nil, err
		}
	}
	b.buildSnapshotLog()
	if baseFile != "" {
		keep := max(1, t.properties.integer(previousVersionsKey, defaultPreviousVersions)) - 1
		kept := t.metadataLog[max(0, len(t.metadataLog)-keep):]
		t.metadataLog = slices.Concat(kept, []*logEntry{newFileEntry(b.baseUpdated, baseFile)})
	}
	return &Table{tableState: *t}, nil
}
