package iceberg

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/google/uuid"
)

var tableMembers = setOf("format-version", "table-uuid", "location", "last-sequence-number", "last-updated-ms",
	"last-column-id", "schema", "schemas", "current-schema-id", "partition-spec", "partition-specs", "default-spec-id",
	"last-partition-id", "sort-orders", "default-sort-order-id", "properties", "current-snapshot-id", "next-row-id",
	"encryption-keys", "refs", "snapshots", "statistics", "partition-statistics", "snapshot-log", "metadata-log")

// ParseTable reads a metadata file, and refuses one that Java would refuse.
// The caller must not modify data afterwards.
func ParseTable(data []byte) (*Table, error) {
	n := parse("table metadata", data, fromFile)
	t := &Table{}
	t.readHeader(n)
	t.readSchemas(n)
	t.readSpecs(n)
	t.readSortOrders(n)
	t.readSnapshots(n)
	t.properties = readProperties(n)
	t.statistics = groupStatistics(listIfPresent(n, "statistics", readStatistics))
	t.partitionStatistics = groupStatistics(listIfPresent(n, "partition-statistics", readPartitionStatistics))
	t.encryptionKeys = listIfPresent(n, "encryption-keys", readEncryptionKey)
	if log, ok := n.optional("snapshot-log"); ok {
		t.snapshotLog = list(log, readSnapshotEntry)
	}
	if log, ok := n.optional("metadata-log"); ok {
		t.metadataLog = list(log, readFileEntry)
	}
	t.unknown = unknownMembers(n, tableMembers)
	if n.failed() {
		return nil, n.err()
	}
	if err := t.checkFile(); err != nil {
		return nil, err
	}
	// The parts point into data. A file that we wrote need not be held twice.
	t.allOnce.Do(func() {
		if t.all = t.render(t.snapshots); bytes.Equal(t.all, data) {
			t.all = slices.Clip(data)
		}
	})
	return t, nil
}

func (t *tableState) readHeader(n node) {
	if t.formatVersion = n.get("format-version").integer(); t.formatVersion < 1 || t.formatVersion > maxFormatVersion {
		n.fail("Cannot read unsupported version %d", t.formatVersion)
	}
	t.location = trimLocation(n.get("location").text())
	if id, ok := n.optional("table-uuid"); ok || t.formatVersion > 1 {
		t.uuid = id.text()
	} else {
		// Clients need a uuid to commit, and every node must come to the same one.
		t.uuid = uuid.NewSHA1(uuid.NameSpaceURL, []byte(t.location)).String()
	}
	t.updated = n.get("last-updated-ms").nonNegative()
	t.lastColumnID = n.get("last-column-id").integer()
	if t.formatVersion > 1 {
		t.lastSequence = n.get("last-sequence-number").long()
	}
	if t.formatVersion > 2 {
		t.nextRowID = n.get("next-row-id").long()
	}
}

func (t *tableState) readSchemas(n node) {
	if schemas := n.get("schemas"); schemas.exists() || t.formatVersion > 1 {
		t.schemas, t.schemaID = list(schemas, readSchema), n.get("current-schema-id").integer()
		return
	}
	only := readSchema(n.get("schema"))
	t.schemas, t.schemaID = []*schema{only}, only.id
}

func (t *tableState) readSpecs(n node) {
	if specs := n.get("partition-specs"); specs.exists() || t.formatVersion > 1 {
		t.specs, t.specID = list(specs, readNumberedSpec), n.get("default-spec-id").integer()
	} else if fields := n.get("partition-spec"); fields.is('[', "an array") {
		only := parse(fields.name, slices.Concat([]byte(`{"spec-id":0,"fields":`), fields.raw(), []byte("}")), fromFile)
		if t.specs = []*spec{readNumberedSpec(only)}; only.failed() {
			n.fail("%v", only.err())
		}
	}
	if last, ok := n.optional("last-partition-id"); ok || t.formatVersion > 1 {
		t.lastPartitionID = last.integer()
		return
	}
	for _, s := range t.specs {
		t.lastPartitionID = max(t.lastPartitionID, s.lastFieldID())
	}
}

func (t *tableState) readSortOrders(n node) {
	if orders := n.get("sort-orders"); orders.exists() || t.formatVersion > 1 {
		t.sortOrders, t.sortOrderID = list(orders, readSortOrder), n.get("default-sort-order-id").integer()
		return
	}
	t.sortOrders = []*sortOrder{unsorted()}
}

func (t *tableState) readSnapshots(n node) {
	t.snapshots = listIfPresent(n, "snapshots", readSnapshot)
	t.snapshotID = noSnapshot
	if id, ok := n.optional("current-snapshot-id"); ok {
		t.snapshotID = id.long()
	}
	if refs, ok := n.omittable("refs"); ok {
		for member := range refs.members() {
			t.refs = append(t.refs, readRef(member.name, member))
		}
	}
	switch main := find(t.refs, mainBranch); {
	case main == nil && t.snapshotID != noSnapshot:
		t.refs = append(t.refs, mainRefAt(t.snapshotID))
	case main != nil && (main.snapshotID != t.snapshotID || t.snapshotID == noSnapshot):
		n.fail("Current snapshot ID does not match main branch (%d != %d)", t.snapshotID, main.snapshotID)
	}
}

// checkFile checks what holds between the parts of a file.
func (t *tableState) checkFile() error {
	return cmp.Or(
		checkUUID(t.uuid),
		checkLocation(t.location),
		checkUnique("schemas", t.schemas),
		checkUnique("partition specs", t.specs),
		checkUnique("sort orders", t.sortOrders),
		checkUnique("snapshots", t.snapshots),
		checkUnique("encryption keys", t.encryptionKeys),
		t.checkLayout(),
		t.checkLastColumnID(),
		t.checkSnapshots(),
		checkAncestry(t.snapshots),
		checkChronology("snapshot-log", t.snapshotLog, t.updated),
		checkChronology("metadata-log", t.metadataLog, t.updated),
	)
}

// checkLastColumnID keeps a new column from taking the id, and so the data, of an old one.
func (t *tableState) checkLastColumnID() error {
	for _, s := range t.schemas {
		if s.highestID > t.lastColumnID {
			return invalid("Invalid last-column-id %d: schema %d has a column with id %d", t.lastColumnID, s.id, s.highestID)
		}
	}
	return nil
}

func (t *tableState) checkSnapshots() error {
	for _, s := range t.snapshots {
		if s.sequence > t.lastSequence {
			return invalid("Invalid snapshot with sequence number %d greater than last sequence number %d", s.sequence, t.lastSequence)
		}
	}
	snapshots := draft[int64, *snapshot]{items: t.snapshots}
	for _, r := range t.refs {
		if err := r.check(); err != nil {
			return err
		}
		if snapshots.get(r.snapshotID) == nil {
			return invalid("Snapshot %d for reference %s does not exist in the existing snapshots list", r.snapshotID, r.name)
		}
	}
	return nil
}
