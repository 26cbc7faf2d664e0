package client

import (
	"context"
	"net/url"
)

// LabelTarget is what can have labels: an entry of any kind, or a table's column. The zero LabelTarget is the catalog.
//
// The client's revision only says where to find it: its labels and its owner are the same on every ref.
type LabelTarget struct {
	// Kind is [KindCatalog] or an entry's. Calls ignore it.
	Kind Kind `json:"kind"`
	// Path is the levels of the entry's namespace, and then its name.
	Path []string `json:"path"`
	// Column is a column of the table at Path, with dots before nested fields.
	Column string `json:"column,omitempty"`
}

// AppliedLabel is a label as it was put on an object.
type AppliedLabel struct {
	Label  string      `json:"label"`
	Values []string    `json:"values"`
	On     LabelTarget `json:"on"`
}

// AddLabel puts a label on an object, or adds values to those that it has there. It is safe to repeat.
func (c *Client) AddLabel(ctx context.Context, o LabelTarget, label string, values ...string) error {
	return c.writeEntry(ctx, "add-label", o.Path, members{"column": o.Column, "label": label, "values": values}, nil)
}

// RemoveLabel takes a label off an object. Given values, it takes those, and the label
// with the last of them. It is safe to repeat, and leaves what the object inherits.
func (c *Client) RemoveLabel(ctx context.Context, o LabelTarget, label string, values ...string) error {
	return c.writeEntry(ctx, "remove-label", o.Path, members{"column": o.Column, "label": label, "values": values}, nil)
}

// ListLabelsOn returns an object's labels by name: its own, and those of all that holds it. Of each label, the nearest counts.
func (c *Client) ListLabelsOn(ctx context.Context, o LabelTarget) ([]AppliedLabel, error) {
	return all[AppliedLabel]("labels", func(reply any) error {
		return c.readEntry(ctx, "labels", o.Path, url.Values{"column": {o.Column}}, reply)
	})
}

// FindLabel returns each place in the catalog where a label was put, by path. It leaves out what only inherits it.
func (c *Client) FindLabel(ctx context.Context, label string) ([]AppliedLabel, error) {
	return all[AppliedLabel]("labels", func(reply any) error {
		return c.readEntry(ctx, "labelled", nil, url.Values{"label": {label}}, reply)
	})
}

// LoadOwner returns the owner of the entry at path, or of the catalog if that is empty.
func (c *Client) LoadOwner(ctx context.Context, path []string) (*Holder, error) {
	return one[Holder](func(reply any) error { return c.readEntry(ctx, "owner", path, url.Values{}, reply) })
}

// SetOwner gives the entry at path, or the catalog if that is empty, to another owner.
func (c *Client) SetOwner(ctx context.Context, path []string, owner Holder) error {
	return c.writeEntry(ctx, "set-owner", path, members{"owner": owner.members()}, nil)
}
