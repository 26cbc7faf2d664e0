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

// Table is a table as one reply described it. It never changes, and all that
// its methods return belongs to the caller.
type Table struct {
	id    Identifier
	reply metadataReply
}

// Identifier returns the name under which the table was asked for.
func (t *Table) Identifier() Identifier { return t.id.clone() }

// MetadataLocation returns the location of the table's metadata file.
func (t *Table) MetadataLocation() string { return t.reply.Location }

// RawMetadata returns the metadata as the server sent it, including the fields
// that [TableMetadata] lacks.
func (t *Table) RawMetadata() json.RawMessage { return bytes.Clone(t.reply.Metadata) }

// Metadata decodes the table's metadata. Each call decodes a fresh copy.
func (t *Table) Metadata() (*TableMetadata, error) {
	m, err := decodeTableMetadata(t.reply.Metadata)
	if err != nil {
		return nil, fmt.Errorf("decode the table metadata in %s: %w", t.reply.Location, err)
	}
	return m, nil
}

// metadataReply is what the replies that describe a table or a view share.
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

// TableDefinition describes a table to create. Only the schema is required.
type TableDefinition struct {
	// Schema's field ids must be distinct. The server assigns new ones.
	Schema        Schema         `json:"schema"`
	PartitionSpec *PartitionSpec `json:"partition-spec,omitempty"`
	SortOrder     *SortOrder     `json:"write-order,omitempty"`
	// Location is where the table's files go. If empty, the server chooses.
	Location string `json:"location,omitempty"`
	// Properties may include "format-version".
	Properties map[string]string `json:"properties,omitempty"`
}

// Registration describes an existing table to add to the catalog.
type Registration struct {
	MetadataLocation string `json:"metadata-location"`
	// Overwrite replaces a table that already has the name.
	Overwrite bool `json:"overwrite,omitempty"`
}

// ListTables yields the tables directly in ns. An error ends the sequence.
func (c *Client) ListTables(ctx context.Context, ns Namespace) iter.Seq2[Identifier, error] {
	return c.listEntries(ctx, tables, ns)
}

// LoadTable returns the table's current state.
func (c *Client) LoadTable(ctx context.Context, id Identifier) (*Table, error) {
	return c.table(ctx, id, request{method: http.MethodGet, route: entryRoute(tables, id, "")})
}

// CreateTable creates an empty table.
func (c *Client) CreateTable(ctx context.Context, id Identifier, definition TableDefinition) (*Table, error) {
	body := struct {
		Name string `json:"name"`
		TableDefinition
	}{id.Name, definition}
	return c.table(ctx, id, request{method: http.MethodPost, route: withNames(namespaceRoute(id.Namespace, tables), id), body: body})
}

// RegisterTable adds a table whose metadata file already exists.
func (c *Client) RegisterTable(ctx context.Context, id Identifier, registration Registration) (*Table, error) {
	body := struct {
		Name string `json:"name"`
		Registration
	}{id.Name, registration}
	return c.table(ctx, id, request{method: http.MethodPost, route: withNames(namespaceRoute(id.Namespace, "/register"), id), body: body})
}

// RenameTable renames a table, or moves it to another namespace. Its files stay
// where they are.
func (c *Client) RenameTable(ctx context.Context, from, to Identifier) error {
	return c.rename(ctx, tables, from, to)
}

// DropTable removes a table from the catalog and leaves its files.
func (c *Client) DropTable(ctx context.Context, id Identifier) error {
	return c.do(ctx, request{method: http.MethodDelete, route: entryRoute(tables, id, "")})
}

// PurgeTable drops a table and asks the server to delete its data and metadata
// files. The server may delete them after the call has returned.
func (c *Client) PurgeTable(ctx context.Context, id Identifier) error {
	return c.do(ctx, request{method: http.MethodDelete, route: entryRoute(tables, id, "?purgeRequested=true")})
}

func (c *Client) table(ctx context.Context, id Identifier, r request) (*Table, error) {
	t := &Table{id: id.clone()}
	r.reply = &t.reply
	if err := c.do(ctx, r); err != nil {
		return nil, err
	}
	return t, nil
}

func (c *Client) listEntries(ctx context.Context, collection string, ns Namespace) iter.Seq2[Identifier, error] {
	return list(ctx, c, namespaceRoute(ns, collection), func(p *page) []Identifier { return p.Identifiers })
}

func (c *Client) rename(ctx context.Context, collection string, from, to Identifier) error {
	return c.do(ctx, request{
		method: http.MethodPost,
		route:  withNames(fixedRoute(collection+"/rename"), from, to),
		body:   map[string]Identifier{"source": from, "destination": to},
	})
}
