package client

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
)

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

// decodedMetadata adds the logs, which say what a table has come from.
type decodedMetadata struct {
	TableMetadata
	MetadataLog []struct {
		File string `json:"metadata-file"`
	} `json:"metadata-log"`
	SnapshotLog []struct {
		ID int64 `json:"snapshot-id"`
	} `json:"snapshot-log"`
}

func decodeTableMetadata(data []byte) (*decodedMetadata, error) {
	// Format version 1 may have a lone schema and spec in place of the lists.
	var file struct {
		decodedMetadata
		Schema *Schema          `json:"schema"`
		Spec   []PartitionField `json:"partition-spec"`
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, err
	}
	m := &file.decodedMetadata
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

// clone shares no memory with m. It is many times faster than decoding again.
func (m *TableMetadata) clone() *TableMetadata {
	c := *m
	c.Properties, c.Refs, c.CurrentSnapshotID = maps.Clone(m.Properties), maps.Clone(m.Refs), clonePointer(m.CurrentSnapshotID)
	c.Schemas = cloneEach(m.Schemas, func(s *Schema) {
		s.IdentifierFieldIDs, s.Fields = slices.Clone(s.IdentifierFieldIDs), cloneEach(s.Fields, (*Field).detach)
	})
	c.PartitionSpecs = cloneEach(m.PartitionSpecs, func(s *PartitionSpec) { s.Fields = slices.Clone(s.Fields) })
	c.SortOrders = cloneEach(m.SortOrders, func(o *SortOrder) { o.Fields = slices.Clone(o.Fields) })
	c.Snapshots = cloneEach(m.Snapshots, (*Snapshot).detach)
	return &c
}

func (f *Field) detach() {
	f.InitialDefault, f.WriteDefault = bytes.Clone(f.InitialDefault), bytes.Clone(f.WriteDefault)
	f.Type.Fields = cloneEach(f.Type.Fields, (*Field).detach)
}

func (s *Snapshot) detach() {
	s.ParentID, s.SchemaID, s.Summary = clonePointer(s.ParentID), clonePointer(s.SchemaID), maps.Clone(s.Summary)
	s.FirstRowID, s.AddedRows = clonePointer(s.FirstRowID), clonePointer(s.AddedRows)
}

// cloneEach copies a slice, and has detach replace what each copy still shares with its original.
func cloneEach[T any](items []T, detach func(*T)) []T {
	items = slices.Clone(items)
	for i := range items {
		detach(&items[i])
	}
	return items
}

func clonePointer[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}
