package client

import (
	"context"
	"net/url"
)

// ModelVersion is one version of a model. Calls name one by its number, in decimal, or by an alias.
type ModelVersion struct {
	// Number counts from 0. A dropped version's is not used again.
	Number int64 `json:"number"`
	// URIs says, by name, where its files are. Tarn only records them.
	URIs    map[string]string `json:"uris"`
	Aliases []string          `json:"aliases"`
	About
	Times
}

// ModelVersionDefinition describes a new version, which needs at least one URI.
type ModelVersionDefinition struct {
	About
	URIs    map[string]string
	Aliases []string
	// MoveAliases takes an alias from the version that has it. Without it, that is [ErrAlreadyExists].
	MoveAliases bool
}

// ModelVersionEdit changes a version in one step. What it does not name stays.
type ModelVersionEdit struct {
	Edit
	SetURIs       map[string]string
	RemoveURIs    []string
	AddAliases    []string
	RemoveAliases []string
	// MoveAliases is as in [ModelVersionDefinition].
	MoveAliases bool
}

// AddModelVersion gives a model its next version.
func (c *Client) AddModelVersion(ctx context.Context, model Identifier, def ModelVersionDefinition) (*ModelVersion, error) {
	body := def.with(members{"uris": def.URIs, "aliases": def.Aliases, "move-aliases": def.MoveAliases})
	return one[ModelVersion](func(reply any) error { return c.writeEntry(ctx, "add-version", model.path(), body, reply) })
}

// ListModelVersions returns a model's versions, oldest first.
func (c *Client) ListModelVersions(ctx context.Context, model Identifier) ([]ModelVersion, error) {
	return all[ModelVersion]("versions", func(reply any) error { return c.readEntry(ctx, "versions", model.path(), url.Values{}, reply) })
}

// LoadModelVersion returns one version.
func (c *Client) LoadModelVersion(ctx context.Context, model Identifier, version string) (*ModelVersion, error) {
	return one[ModelVersion](func(reply any) error {
		return c.readEntry(ctx, "version", model.path(), url.Values{"version": {version}}, reply)
	})
}

// AlterModelVersion changes a version.
func (c *Client) AlterModelVersion(ctx context.Context, model Identifier, version string, edit ModelVersionEdit) (*ModelVersion, error) {
	body := edit.with(members{
		"version": version, "uris": edit.SetURIs, "remove-uris": edit.RemoveURIs,
		"aliases": edit.AddAliases, "remove-aliases": edit.RemoveAliases, "move-aliases": edit.MoveAliases,
	})
	return one[ModelVersion](func(reply any) error { return c.writeEntry(ctx, "alter-version", model.path(), body, reply) })
}

// DropModelVersion drops a version and its aliases. Its files stay.
func (c *Client) DropModelVersion(ctx context.Context, model Identifier, version string) error {
	return c.writeEntry(ctx, "drop-version", model.path(), members{"version": version}, nil)
}
