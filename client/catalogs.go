package client

import "context"

// CatalogType says what a catalog's namespaces hold. It never changes.
type CatalogType string

// The types of catalog.
const (
	CatalogRelational CatalogType = "relational" // tables and views
	CatalogFileset    CatalogType = "fileset"
	CatalogMessaging  CatalogType = "messaging" // topics
	CatalogModel      CatalogType = "model"
)

// Catalog describes one of Tarn's catalogs. Calls name one as "[metalake.]catalog".
type Catalog struct {
	// Name has the metalake too.
	Name string      `json:"name"`
	Type CatalogType `json:"type"`
	// Location is where new tables and filesets go.
	Location string `json:"location"`
	// Unless it is Enabled, it cannot be altered, and nothing in it can be read or written.
	Enabled bool `json:"enabled"`
	About
	Times
}

// CatalogDefinition describes a new catalog.
type CatalogDefinition struct {
	// Type is [CatalogRelational] if it is empty.
	Type CatalogType
	// Location must be one that the server allows. If it is empty, the server chooses.
	Location string
	About
}

// CreateCatalog makes a catalog in a metalake that exists. To use it, make a client [WithWarehouse].
func (c *Client) CreateCatalog(ctx context.Context, name string, def CatalogDefinition) (*Catalog, error) {
	return one[Catalog](func(reply any) error {
		return c.writeRoot(ctx, "create-catalog", def.with(members{"name": name, "type": def.Type, "location": def.Location}), reply)
	})
}

// ListCatalogs returns a metalake's catalogs, by name.
func (c *Client) ListCatalogs(ctx context.Context, metalake string) ([]Catalog, error) {
	return all[Catalog]("catalogs", func(reply any) error { return c.readRoot(ctx, reply, "metalakes", metalake, "catalogs") })
}

// AlterCatalog changes a catalog's comment and properties.
func (c *Client) AlterCatalog(ctx context.Context, name string, edit Edit) (*Catalog, error) {
	return one[Catalog](func(reply any) error {
		return c.writeRoot(ctx, "alter-catalog", edit.with(members{"name": name}), reply)
	})
}

// RenameCatalog renames a catalog within its metalake, which to leaves out. Its files stay where they are.
func (c *Client) RenameCatalog(ctx context.Context, name, to string) error {
	return c.writeRoot(ctx, "rename-catalog", members{"name": name, "to": to}, nil)
}

// SetCatalogEnabled enables or disables a catalog.
func (c *Client) SetCatalogEnabled(ctx context.Context, name string, enabled bool) error {
	return c.writeRoot(ctx, "enable-catalog", members{"name": name, "enabled": enabled}, nil)
}

// DropCatalog drops a catalog with all its refs, for good. Without force it fails with [ErrInUse] unless the catalog
// is disabled, and with [ErrNotEmpty] if any ref holds anything. Files go as in [Client.DropNamespaceTree].
func (c *Client) DropCatalog(ctx context.Context, name string, force bool) error {
	return c.writeRoot(ctx, "drop-catalog", members{"name": name, "force": force}, nil)
}
