package client

import "encoding/json"

// TableMetadata holds the commonly used parts of a table's metadata, in one
// shape for all format versions. [Table.RawMetadata] has the rest.
type TableMetadata struct {
	FormatVersion      int               `json:"format-version"`
	UUID               string            `json:"table-uuid"`
	Location           string            `json:"location"`
	LastUpdatedMillis  int64             `json:"last-updated-ms"`
	LastSequenceNumber int64             `json:"last-sequence-number"`
	LastColumnID       int               `json:"last-column-id"`
	LastPartitionID    int               `json:"last-partition-id"`
	Properties         map[string]string `json:"properties"`

	CurrentSchemaID    int             `json:"current-schema-id"`
	Schemas            []Schema        `json:"schemas"`
	DefaultSpecID      int             `json:"default-spec-id"`
	PartitionSpecs     []PartitionSpec `json:"partition-specs"`
	DefaultSortOrderID int             `json:"default-sort-order-id"`
	SortOrders         []SortOrder     `json:"sort-orders"`

	// CurrentSnapshotID is nil if the table has no current snapshot.
	CurrentSnapshotID *int64     `json:"current-snapshot-id"`
	Snapshots         []Snapshot `json:"snapshots"`
	// Refs holds the table's own branches and tags, by name.
	Refs map[string]SnapshotRef `json:"refs"`
}

// CurrentSchema returns the schema that CurrentSchemaID names, or nil.
func (m *TableMetadata) CurrentSchema() *Schema {
	for i := range m.Schemas {
		if m.Schemas[i].ID == m.CurrentSchemaID {
			return &m.Schemas[i]
		}
	}
	return nil
}

// Snapshot is the state of a table's data after one write.
type Snapshot struct {
	ID              int64  `json:"snapshot-id"`
	ParentID        *int64 `json:"parent-snapshot-id,omitempty"`
	SequenceNumber  int64  `json:"sequence-number"`
	TimestampMillis int64  `json:"timestamp-ms"`
	ManifestList    string `json:"manifest-list,omitempty"`
	// Summary holds "operation", and counts such as "total-records".
	Summary  map[string]string `json:"summary,omitempty"`
	SchemaID *int              `json:"schema-id,omitempty"`

	// These three belong to format version 3.
	FirstRowID *int64 `json:"first-row-id,omitempty"`
	AddedRows  *int64 `json:"added-rows,omitempty"`
	KeyID      string `json:"key-id,omitempty"`
}

// SnapshotRef is a branch or a tag within one table.
type SnapshotRef struct {
	SnapshotID int64 `json:"snapshot-id"`
	// Type is "branch" or "tag".
	Type string `json:"type"`
}

func decodeTableMetadata(data []byte) (*TableMetadata, error) {
	// Format version 1 may have a lone schema and spec in place of the lists.
	var file struct {
		TableMetadata
		Schema *Schema          `json:"schema"`
		Spec   []PartitionField `json:"partition-spec"`
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, err
	}
	m := &file.TableMetadata
	if len(m.Schemas) == 0 && file.Schema != nil {
		m.Schemas, m.CurrentSchemaID = []Schema{*file.Schema}, file.Schema.ID
	}
	if len(m.PartitionSpecs) == 0 {
		m.PartitionSpecs = []PartitionSpec{{ID: m.DefaultSpecID, Fields: file.Spec}}
	}
	if len(m.SortOrders) == 0 {
		m.SortOrders = []SortOrder{{ID: m.DefaultSortOrderID}}
	}
	// Java writes -1 for "none".
	if m.CurrentSnapshotID != nil && *m.CurrentSnapshotID == -1 {
		m.CurrentSnapshotID = nil
	}
	if m.Refs == nil {
		m.Refs = map[string]SnapshotRef{}
	}
	if _, ok := m.Refs["main"]; !ok && m.CurrentSnapshotID != nil {
		m.Refs["main"] = SnapshotRef{SnapshotID: *m.CurrentSnapshotID, Type: "branch"}
	}
	return m, nil
}
