package iceberg

import "sync"

const (
	defaultFormatVersion = 2
	maxFormatVersion     = 3
)

// A Table is one version of a table's metadata. It is immutable and safe for concurrent use.
type Table struct {
	tableState

	allOnce, refsOnce sync.Once
	all, refsOnly     []byte

	stampOnce, unstampOnce sync.Once
	stamped, unstamped     *Table
}

// tableState is shared between versions: its slices and maps are never written.
type tableState struct {
	formatVersion   int
	uuid, location  string
	updated         int64
	lastSequence    int64
	nextRowID       int64
	lastColumnID    int
	lastPartitionID int

	schemaID, specID, sortOrderID int
	snapshotID                    int64 // always that of the main ref, or noSnapshot

	schemas             []*schema
	specs               []*spec
	sortOrders          []*sortOrder
	properties          properties
	snapshots           []*snapshot
	refs                []*ref
	statistics          []*statistics
	partitionStatistics []*statistics
	encryptionKeys      []*encryptionKey
	snapshotLog         []*logEntry
	metadataLog         []*logEntry
	unknown             []byte
}

// UUID returns the table's id, which never changes.
func (t *Table) UUID() string { return t.uuid }

// Location returns the table's base location, without a trailing slash.
func (t *Table) Location() string { return t.location }

// FormatVersion returns 1, 2 or 3.
func (t *Table) FormatVersion() int { return t.formatVersion }

// Property returns a table property, or "" if it is not set.
func (t *Table) Property(key string) string { return t.properties.values[key] }

// Schema returns the current schema, as JSON. The caller must not modify it.
func (t *Table) Schema() []byte { return find(t.schemas, t.schemaID).raw }

// PreviousFiles returns the files in the metadata log, oldest first.
func (t *Table) PreviousFiles() []string {
	files := make([]string, len(t.metadataLog))
	for i, entry := range t.metadataLog {
		files[i] = entry.file
	}
	return files
}

// ManifestLists returns the manifest list of every snapshot that has one.
func (t *Table) ManifestLists() []string {
	files := make([]string, 0, len(t.snapshots))
	for _, s := range t.snapshots {
		if s.manifestList != "" {
			files = append(files, s.manifestList)
		}
	}
	return files
}

// EncryptedManifestLists returns the set of manifest lists that only a holder of the table's keys can read.
func (t *Table) EncryptedManifestLists() map[string]bool {
	files := map[string]bool{}
	for _, s := range t.snapshots {
		if s.encrypted {
			files[s.manifestList] = true
		}
	}
	return files
}

// ManifestListsWithRows returns the set of manifest lists whose snapshots say that they have rows.
func (t *Table) ManifestListsWithRows() map[string]bool {
	files := make(map[string]bool, len(t.snapshots))
	for _, s := range t.snapshots {
		if s.totalRows > 0 {
			files[s.manifestList] = true
		}
	}
	return files
}

// CurrentManifestList returns the manifest list of the current snapshot, if there is one.
func (t *Table) CurrentManifestList() string {
	if current := find(t.snapshots, t.snapshotID); current != nil && t.snapshotID != noSnapshot {
		return current.manifestList
	}
	return ""
}

// Manifests returns the manifests that old v1 snapshots name in place of a manifest list.
func (t *Table) Manifests() []string {
	var files []string
	for _, s := range t.snapshots {
		files = append(files, s.manifests...)
	}
	return files
}

// StatisticsFiles returns the table's statistics files and partition statistics files.
func (t *Table) StatisticsFiles() []string {
	var files []string
	for _, kind := range [][]*statistics{t.statistics, t.partitionStatistics} {
		for _, s := range kind {
			files = append(files, s.paths...)
		}
	}
	return files
}

// Summary describes a table in a few figures.
type Summary struct {
	FormatVersion int `json:"format-version"`
	Snapshots     int `json:"snapshots"`
	SchemaID      int `json:"schema-id"`
	SpecID        int `json:"spec-id"`
	SortOrderID   int `json:"sort-order-id"`
	// SnapshotID is -1 if the table has no current snapshot.
	SnapshotID int64 `json:"snapshot-id"`
	// Rows and Bytes are the current snapshot's totals, or 0 if it gives none.
	Rows      int64 `json:"rows"`
	Bytes     int64 `json:"bytes"`
	UpdatedMS int64 `json:"updated-ms"`
	// RowsUnknown and BytesUnknown tell a total that it does not give from one that is 0.
	RowsUnknown  bool `json:"rows-unknown,omitzero"`
	BytesUnknown bool `json:"bytes-unknown,omitzero"`
}

// Summary returns the table's figures.
func (t *Table) Summary() Summary {
	summary := Summary{
		FormatVersion: t.formatVersion,
		Snapshots:     len(t.snapshots),
		SchemaID:      t.schemaID,
		SpecID:        t.specID,
		SortOrderID:   t.sortOrderID,
		SnapshotID:    t.snapshotID,
		UpdatedMS:     t.updated,
	}
	if current := find(t.snapshots, t.snapshotID); current != nil && t.snapshotID != noSnapshot {
		summary.Rows, summary.Bytes = current.totalRows, current.totalBytes
		summary.RowsUnknown, summary.BytesUnknown = !current.hasRows, !current.hasBytes
	}
	return summary
}

// checkLayout checks that the current schema, spec and order exist and fit
// together, and that Java can bind the older specs.
func (t *tableState) checkLayout() error {
	current, partitioning, order := find(t.schemas, t.schemaID), find(t.specs, t.specID), find(t.sortOrders, t.sortOrderID)
	switch {
	case current == nil:
		return invalid("Cannot find schema with current-schema-id=%d", t.schemaID)
	case partitioning == nil:
		return invalid("Cannot find partition spec with default-spec-id=%d", t.specID)
	case order == nil:
		return invalid("Cannot find sort order with default-sort-order-id=%d", t.sortOrderID)
	}
	if err := partitioning.checkWritable(current); err != nil {
		return err
	}
	for _, s := range t.specs {
		if err := s.checkReadable(current); err != nil {
			return err
		}
	}
	return order.checkWritable(current)
}
