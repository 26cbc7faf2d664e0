package client

import "context"

// Metalake is a group of catalogs, which share its labels. Only Tarn has metalakes.
type Metalake struct {
	Name string `json:"name"`
	// Unless it is Enabled, it cannot be altered, and nothing in it can be read or written.
	Enabled bool   `json:"enabled"`
	Owner   Holder `json:"owner"`
	About
	Times
}

// CreateMetalake makes an empty metalake.
func (c *Client) CreateMetalake(ctx context.Context, name string, about About) (*Metalake, error) {
	return one[Metalake](func(reply any) error {
		return c.writeRoot(ctx, "create-metalake", about.with(members{"name": name}), reply)
	})
}

// ListMetalakes returns every metalake, by name.
func (c *Client) ListMetalakes(ctx context.Context) ([]Metalake, error) {
	return all[Metalake]("metalakes", func(reply any) error { return c.readRoot(ctx, reply, "metalakes") })
}

// LoadMetalake returns one metalake, even if it is disabled.
func (c *Client) LoadMetalake(ctx context.Context, name string) (*Metalake, error) {
	return one[Metalake](func(reply any) error { return c.readRoot(ctx, reply, "metalakes", name) })
}

// AlterMetalake changes a metalake's comment and properties.
func (c *Client) AlterMetalake(ctx context.Context, name string, edit Edit) (*Metalake, error) {
	return one[Metalake](func(reply any) error {
		return c.writeRoot(ctx, "alter-metalake", edit.with(members{"name": name}), reply)
	})
}

// RenameMetalake renames a metalake, and touches nothing inside it.
func (c *Client) RenameMetalake(ctx context.Context, name, to string) error {
	return c.writeRoot(ctx, "rename-metalake", members{"name": name, "to": to}, nil)
}

// SetMetalakeEnabled enables or disables a metalake.
func (c *Client) SetMetalakeEnabled(ctx context.Context, name string, enabled bool) error {
	return c.writeRoot(ctx, "enable-metalake", members{"name": name, "enabled": enabled}, nil)
}

// SetMetalakeOwner gives a metalake to another owner.
func (c *Client) SetMetalakeOwner(ctx context.Context, name string, owner Holder) error {
	return c.writeRoot(ctx, "set-metalake-owner", members{"name": name, "owner": owner.members()}, nil)
}

// DropMetalake drops a metalake and its labels, for good. Without force it fails with [ErrInUse] unless
// the metalake is disabled, and with [ErrNotEmpty] if it has a catalog. With force its catalogs are dropped too.
func (c *Client) DropMetalake(ctx context.Context, name string, force bool) error {
	return c.writeRoot(ctx, "drop-metalake", members{"name": name, "force": force}, nil)
}
