package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/http"
)

// View is a view as one reply described it. It never changes, and all that its
// methods return belongs to the caller.
type View struct {
	id    Identifier
	reply metadataReply
}

type metadataReply struct {
	Location string          `json:"metadata-location"`
	Metadata json.RawMessage `json:"metadata"`
}

func (r *metadataReply) check() error {
	if !bytes.HasPrefix(r.Metadata, []byte("{")) {
		return errors.New("it has no metadata")
	}
	return nil
}

// Identifier returns the name under which the view was asked for.
func (v *View) Identifier() Identifier { return v.id.clone() }

// MetadataLocation returns the location of the view's metadata file.
func (v *View) MetadataLocation() string { return v.reply.Location }

// RawMetadata returns the metadata as the server sent it, including the fields
// that [ViewMetadata] lacks.
func (v *View) RawMetadata() json.RawMessage { return bytes.Clone(v.reply.Metadata) }

// Metadata decodes the view's metadata. Each call decodes a fresh copy.
func (v *View) Metadata() (*ViewMetadata, error) {
	var m ViewMetadata
	if err := json.Unmarshal(v.reply.Metadata, &m); err != nil {
		return nil, fmt.Errorf("decode the view metadata in %s: %w", v.reply.Location, err)
	}
	return &m, nil
}

// ViewMetadata holds the commonly used parts of a view's metadata.
type ViewMetadata struct {
	FormatVersion    int               `json:"format-version"`
	UUID             string            `json:"view-uuid"`
	Location         string            `json:"location"`
	Properties       map[string]string `json:"properties"`
	Schemas          []Schema          `json:"schemas"`
	CurrentVersionID int               `json:"current-version-id"`
	Versions         []ViewVersion     `json:"versions"`
}

// CurrentVersion returns the version that CurrentVersionID names, or nil.
func (m *ViewMetadata) CurrentVersion() *ViewVersion {
	for i := range m.Versions {
		if m.Versions[i].ID == m.CurrentVersionID {
			return &m.Versions[i]
		}
	}
	return nil
}

// ViewVersion is one definition of a view.
type ViewVersion struct {
	ID              int                  `json:"version-id"`
	TimestampMillis int64                `json:"timestamp-ms"`
	SchemaID        int                  `json:"schema-id"`
	Summary         map[string]string    `json:"summary"`
	Representations []ViewRepresentation `json:"representations"`
	// The defaults complete the names that the query leaves unqualified.
	DefaultCatalog   string    `json:"default-catalog,omitempty"`
	DefaultNamespace Namespace `json:"default-namespace"`
}

// ViewRepresentation is a view's query in one dialect.
type ViewRepresentation struct {
	// Type is "sql", the only one that Iceberg defines so far.
	Type    string `json:"type"`
	Dialect string `json:"dialect"`
	SQL     string `json:"sql"`
}

// ListViews yields the views directly in ns. An error ends the sequence.
func (c *Client) ListViews(ctx context.Context, ns Namespace) iter.Seq2[Identifier, error] {
	return c.listEntries(ctx, views, ns)
}

// LoadView returns the view's current state.
func (c *Client) LoadView(ctx context.Context, id Identifier) (*View, error) {
	v := &View{id: id.clone()}
	if err := c.do(ctx, request{method: http.MethodGet, route: entryRoute(views, id, ""), reply: &v.reply}); err != nil {
		return nil, err
	}
	return v, nil
}

// RenameView renames a view, or moves it to another namespace.
func (c *Client) RenameView(ctx context.Context, from, to Identifier) error {
	return c.rename(ctx, views, from, to)
}

// DropView removes a view from the catalog.
func (c *Client) DropView(ctx context.Context, id Identifier) error {
	return c.do(ctx, request{method: http.MethodDelete, route: entryRoute(views, id, "")})
}
