package client

import (
	"context"
	"errors"
	"net/http"
)

// Migration is a namespace, a table or a view as another catalog has it now.
type Migration struct {
	// Kind is [KindNamespace], [KindTable] or [KindView].
	Kind Kind
	// Path is the levels of the entry's namespace, and then its name.
	Path []string
	// MetadataLocation is for a table or a view, and Properties for a namespace.
	MetadataLocation string
	Properties       map[string]string
	// DryRun applies nothing, and assumes that the entry's namespace exists.
	DryRun bool
}

// MigrationResult is what Tarn made of a [Migration].
type MigrationResult struct {
	// Outcome is "added", "advanced" (it had changed only at the source), "unchanged",
	// "kept" (it has changed only in Tarn) or "conflict". More may be added.
	Outcome string `json:"outcome"`
	// Reason explains "kept" and "conflict", for people.
	Reason string `json:"reason,omitempty"`
}

func (r *MigrationResult) check() error {
	if r.Outcome == "" {
		return errors.New("it has no outcome")
	}
	return nil
}

// Migrate brings one entry from another catalog to the client's branch, or catches up with it.
// It never replaces a commit that was made in Tarn, so it is safe to repeat at any time.
func (c *Client) Migrate(ctx context.Context, m Migration) (*MigrationResult, error) {
	for _, name := range m.Path {
		if err := checkName(name); err != nil {
			return nil, err
		}
	}
	return call[MigrationResult](ctx, c, http.MethodPost, "/migrate", members{
		"ref": c.revision(), "kind": m.Kind, "path": m.Path, "metadata-location": m.MetadataLocation, "properties": m.Properties, "dry-run": m.DryRun,
	})
}
