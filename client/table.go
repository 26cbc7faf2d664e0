package client

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"net/http"
	"strings"
	"sync/atomic"
	"time"
)

// Table is a table as one reply described it. It never changes, whatever is committed
// later, and all that its methods return belongs to the caller. It is safe for concurrent use.
type Table struct {
	client    *Client
	id        Identifier
	document  *document
	extent    extent
	arrived   time.Time
	committed bool // It is not the reply to a load.

	history atomic.Pointer[[]Snapshot] // All of its snapshots, if they were loaded later.
	renewed atomic.Pointer[Table]      // A later load, for its credentials.
}

// Identifier returns the name under which the table was asked for.
func (t *Table) Identifier() Identifier { return t.id.clone() }

// MetadataLocation returns the location of the table's metadata file.
func (t *Table) MetadataLocation() string { return t.document.location }

// RawMetadata returns the metadata as the server sent it, including the fields
// that [TableMetadata] lacks.
func (t *Table) RawMetadata() json.RawMessage { return bytes.Clone(t.document.metadata) }

// Metadata returns a copy of the table's metadata. After [WithLazySnapshots] it may lack some snapshots.
func (t *Table) Metadata() (*TableMetadata, error) {
	m, err := t.decoded()
	if err != nil {
		return nil, err
	}
	return m.clone(), nil
}

// decoded is shared with other tables, and must not be changed.
func (t *Table) decoded() (*decodedMetadata, error) {
	m, err := t.document.decoded()
	if err != nil {
		return nil, fmt.Errorf("decode the table metadata in %s: %w", t.document.location, err)
	}
	return m, nil
}

// reload returns the current state of the same table, and not of another that has its name now.
func (t *Table) reload(ctx context.Context, which extent) (*Table, error) {
	before, err := t.decoded()
	if err != nil {
		return nil, err
	}
	current, err := t.client.loadTable(ctx, t.id, which)
	if err != nil {
		return nil, err
	}
	after, err := current.decoded()
	if err != nil {
		return nil, err
	}
	if before.UUID != "" && !strings.EqualFold(before.UUID, after.UUID) {
		return nil, fmt.Errorf("%w: another table has taken the name %q", ErrNotFound, strings.Join(t.id.path(), "."))
	}
	return current, nil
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
	return c.loadTable(ctx, id, c.extent)
}

func (c *Client) loadTable(ctx context.Context, id Identifier, which extent) (*Table, error) {
	query := ""
	if which == refSnapshots {
		query = "?snapshots=refs"
	}
	t, err := c.table(ctx, id, request{method: http.MethodGet, route: entryRoute(tables, id, query)})
	if err == nil {
		t.extent = which
	}
	return t, err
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
	t := &Table{client: c, id: id.clone(), arrived: time.Now(), committed: r.method != http.MethodGet}
	if r.reply = t; t.committed {
		r.header = http.Header{"Prefer": {preferLoad}}
	}
	if err := c.do(ctx, r); err != nil {
		return nil, err
	}
	return t, nil
}

func (c *Client) listEntries(ctx context.Context, collection string, ns Namespace) iter.Seq2[Identifier, error] {
	return listIceberg(ctx, c, namespaceRoute(ns, collection), func(p *page) []Identifier { return p.Identifiers })
}

func (c *Client) rename(ctx context.Context, collection string, from, to Identifier) error {
	return c.do(ctx, request{
		method: http.MethodPost,
		route:  withNames(fixedRoute(collection+"/rename"), from, to),
		body:   map[string]Identifier{"source": from, "destination": to},
	})
}
