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

// VersionDefinition describes a new version, which needs at least one URI.
type VersionDefinition struct {
	About
	URIs    map[string]string
	Aliases []string
	// MoveAliases takes an alias from the version that has it. Without it, that is [ErrAlreadyExists].
	MoveAliases bool
}

// VersionEdit changes a version in one step. What it does not name stays.
type VersionEdit struct {
	Edit
	SetURIs       map[string]string
	RemoveURIs    []string
	AddAliases    []string
	RemoveAliases []string
	// MoveAliases is as in [VersionDefinition].
	MoveAliases bool
}

// AddVersion gives a model its next version.
func (c *Client) AddVersion(ctx context.Context, model Identifier, def VersionDefinition) (*ModelVersion, error) {
	body := def.with(members{"uris": def.URIs, "aliases": def.Aliases, "move-aliases": def.MoveAliases})
	return one[ModelVersion](func(reply any) error { return c.writeEntry(ctx, "add-version", model.path(), body, reply) })
}

// ListVersions returns a model's versions, oldest first.
func (c *Client) ListVersions(ctx context.Context, model Identifier) ([]ModelVersion, error) {
	return all[ModelVersion]("versions", func(reply any) error { return c.readEntry(ctx, "versions", model.path(), url.Values{}, reply) })
}

// LoadVersion returns one version.
func (c *Client) LoadVersion(ctx context.Context, model Identifier, version string) (*ModelVersion, error) {
	return one[ModelVersion](func(reply any) error {
		return c.readEntry(ctx, "version", model.path(), url.Values{"version": {version}}, reply)
	})
}

// AlterVersion changes a version.
func (c *Client) AlterVersion(ctx context.Context, model Identifier, version string, edit VersionEdit) (*ModelVersion, error) {
	body := edit.with(members{
		"version": version, "uris": edit.SetURIs, "remove-uris": edit.RemoveURIs,
		"aliases": edit.AddAliases, "remove-aliases": edit.RemoveAliases, "move-aliases": edit.MoveAliases,
	})
	return one[ModelVersion](func(reply any) error { return c.writeEntry(ctx, "alter-version", model.path(), body, reply) })
}

// DropVersion drops a version and its aliases. Its files stay.
func (c *Client) DropVersion(ctx context.Context, model Identifier, version string) error {
	return c.writeEntry(ctx, "drop-version", model.path(), members{"version": version}, nil)
}
