package nessie

import (
	"cmp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
)

var contentTypes = map[catalog.Kind]string{
	catalog.Namespace:  "NAMESPACE",
	catalog.Table:      "ICEBERG_TABLE",
	catalog.View:       "ICEBERG_VIEW",
	catalog.Function:   "UDF",
	catalog.DeltaTable: "DELTA_LAKE_TABLE",
}

// shown reports whether Nessie's clients can be told of an entry. One that they cannot read would fail their whole listing.
func shown(e *catalog.Entry) bool {
	return e != nil && contentTypes[e.Kind] != "" && checkKey(e.Path) == nil
}

// Each type of content has its own members, since clients refuse any others.
type (
	contentHead struct {
		Type string `json:"type"`
		ID   string `json:"id"`
	}
	namespaceFields struct {
		Elements   catalog.Path      `json:"elements"`
		Properties map[string]string `json:"properties,omitempty"`
	}
	tableFields struct {
		Location  string `json:"metadataLocation"`
		Snapshot  int64  `json:"snapshotId"`
		Schema    int32  `json:"schemaId"`
		Spec      int32  `json:"specId"`
		SortOrder int32  `json:"sortOrderId"`
	}
	viewFields struct {
		Location string `json:"metadataLocation"`
		Version  int64  `json:"versionId"`
		Schema   int32  `json:"schemaId"`
		sqlFields
	}
	sqlFields struct {
		Text    *string `json:"sqlText,omitzero"`
		Dialect *string `json:"dialect,omitzero"`
	}
	udfFields struct {
		sqlFields
		Version   *string `json:"versionId,omitzero"`
		Signature *string `json:"signatureId,omitzero"`
		Location  *string `json:"metadataLocation,omitzero"`
	}
	deltaFields struct {
		Metadata    []string `json:"metadataLocationHistory"`
		Checkpoints []string `json:"checkpointLocationHistory"`
		Last        *string  `json:"lastCheckpoint"`
	}
)

// content is a catalog.Content on the wire. Its fields are a pointer to one of the types above.
type content struct {
	contentHead
	fields any
}

// MarshalJSON joins the head and the fields into one object.
func (c content) MarshalJSON() ([]byte, error) {
	fields, err := json.Marshal(c.fields, json.Deterministic(true))
	if err != nil {
		return nil, err
	}
	return json.Marshal(struct {
		contentHead
		Fields jsontext.Value `json:",embed"`
	}{c.contentHead, fields})
}

type documentation struct {
	MediaType string `json:"mimeType"`
	Text      string `json:"text"`
}

// contentOf returns nil for an entry that is missing or cannot be shown.
func (q *request) contentOf(e *catalog.Entry) (*content, *documentation, error) {
	if !shown(e) {
		return nil, nil, nil
	}
	c, err := e.Content()
	if err != nil {
		return nil, nil, err
	}
	p := c.Pointer
	var fields, kept any
	switch c.Kind {
	case catalog.Namespace:
		fields = &namespaceFields{e.Path, c.Properties}
	case catalog.Table:
		fields = &tableFields{p.Location, p.Version, int32(p.Schema), int32(p.Spec), int32(p.SortOrder)}
	case catalog.View:
		view := &viewFields{Location: p.Location, Version: p.Version, Schema: int32(p.Schema)}
		if fields, kept = view, &view.sqlFields; q.v1 { // Its clients need these. The dash is what Iceberg itself sends.
			view.sqlFields = sqlFields{new("-"), new("-")}
		}
	case catalog.Function:
		fields = new(udfFields)
	case catalog.DeltaTable:
		fields = new(deltaFields)
	}
	if c.Fields != nil {
		err = json.Unmarshal(c.Fields, cmp.Or(kept, fields))
	}
	return &content{contentHead{contentTypes[c.Kind], c.ID}, fields}, (*documentation)(c.Documentation), err
}

// parseContent returns nil if none was sent.
func parseContent(sent jsontext.Value) (c *catalog.Content, err error) {
	if len(sent) == 0 || sent.Kind() == 'n' {
		return nil, nil
	}
	var head contentHead
	if err := wire.Decode(sent, &head); err != nil {
		return nil, err
	}
	c = &catalog.Content{ID: head.ID}
	var kept any
	switch head.Type {
	case contentTypes[catalog.Namespace]:
		var f namespaceFields
		err = wire.Decode(sent, &f)
		c.Kind, c.Properties = catalog.Namespace, f.Properties
	case contentTypes[catalog.Table]:
		var f tableFields
		err = wire.Decode(sent, &f)
		c.Kind = catalog.Table
		c.Pointer = catalog.Pointer{Location: f.Location, Version: f.Snapshot, Schema: int(f.Schema), Spec: int(f.Spec), SortOrder: int(f.SortOrder)}
	case contentTypes[catalog.View]:
		var f viewFields
		if err = wire.Decode(sent, &f); f.sqlFields != (sqlFields{}) {
			kept = f.sqlFields
		}
		c.Kind, c.Pointer = catalog.View, catalog.Pointer{Location: f.Location, Version: f.Version, Schema: int(f.Schema)}
	case contentTypes[catalog.Function]:
		c.Kind, kept = catalog.Function, new(udfFields)
		err = wire.Decode(sent, kept)
	case contentTypes[catalog.DeltaTable]:
		c.Kind, kept = catalog.DeltaTable, new(deltaFields)
		err = wire.Decode(sent, kept)
	default:
		return nil, badRequest("Unknown content type %.50q: use ICEBERG_TABLE, ICEBERG_VIEW, NAMESPACE, UDF or DELTA_LAKE_TABLE", head.Type)
	}
	if err == nil && kept != nil {
		c.Fields, err = json.Marshal(kept)
	}
	return c, err
}
