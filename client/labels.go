package client

import "context"

// Label is a word that a metalake defines, to be put on its catalogs and what they hold. Only Tarn has labels.
type Label struct {
	Name string `json:"name"`
	// AllowedValues, unless it is nil, lists the only values that it may be given.
	AllowedValues []string `json:"allowed-values,omitzero"`
	Owner         Holder   `json:"owner"`
	About
	Times
}

// LabelDefinition describes a new label.
type LabelDefinition struct {
	About
	// AllowedValues is as in [Label], and never changes.
	AllowedValues []string
}

// CreateLabel defines a label.
func (c *Client) CreateLabel(ctx context.Context, metalake, name string, def LabelDefinition) (*Label, error) {
	body := def.with(members{"metalake": metalake, "name": name, "allowed-values": def.AllowedValues})
	return one[Label](func(reply any) error { return c.writeRoot(ctx, "create-label", body, reply) })
}

// ListLabels returns a metalake's labels, by name.
func (c *Client) ListLabels(ctx context.Context, metalake string) ([]Label, error) {
	return all[Label]("labels", func(reply any) error { return c.readRoot(ctx, reply, "metalakes", metalake, "labels") })
}

// LoadLabel returns one label.
func (c *Client) LoadLabel(ctx context.Context, metalake, name string) (*Label, error) {
	return one[Label](func(reply any) error { return c.readRoot(ctx, reply, "metalakes", metalake, "labels", name) })
}

// AlterLabel changes a label's comment and properties.
func (c *Client) AlterLabel(ctx context.Context, metalake, name string, edit Edit) (*Label, error) {
	return one[Label](func(reply any) error {
		return c.writeRoot(ctx, "alter-label", edit.with(members{"metalake": metalake, "name": name}), reply)
	})
}

// RenameLabel renames a label, which stays on all that has it.
func (c *Client) RenameLabel(ctx context.Context, metalake, name, to string) error {
	return c.writeRoot(ctx, "rename-label", members{"metalake": metalake, "name": name, "to": to}, nil)
}

// SetLabelOwner gives a label to another owner.
func (c *Client) SetLabelOwner(ctx context.Context, metalake, name string, owner Holder) error {
	return c.writeRoot(ctx, "set-label-owner", members{"metalake": metalake, "name": name, "owner": owner.members()}, nil)
}

// DropLabel drops a label, and so takes it off everything, for good.
func (c *Client) DropLabel(ctx context.Context, metalake, name string) error {
	return c.writeRoot(ctx, "drop-label", members{"metalake": metalake, "name": name}, nil)
}
