package client

import (
	"context"
	"errors"
	"iter"
	"net/url"
	"slices"
	"time"
)

// Asset is a fileset, a topic or a model. Only Tarn has assets, and each kind needs a catalog of its own [CatalogType].
type Asset struct {
	Kind Kind `json:"kind"`
	// Path is the levels of its namespace, and then its name.
	Path []string `json:"path"`
	About
	Times
	// Storage is a fileset's.
	Storage *FilesetStorage `json:"storage,omitempty"`
}

// UnnamedLocation is the name for a fileset's only location, or a version's only URI. Gravitino's clients look for it.
const UnnamedLocation = "unknown"

// FilesetStorage says where a fileset's files are. It never changes.
type FilesetStorage struct {
	// Managed says that Tarn makes the directories, and deletes them and all in them with the fileset.
	Managed bool `json:"managed"`
	// Locations has each location by name.
	Locations map[string]string `json:"locations"`
	// DefaultLocation names one of Locations. It may be left out where there is only one.
	DefaultLocation string `json:"default-location"`
}

// AssetDefinition describes a new asset.
type AssetDefinition struct {
	About
	// Storage is only for a fileset. Without it, that is managed, and the server chooses its location.
	Storage *FilesetStorage
}

// CreateAsset makes an asset in a namespace that exists.
func (c *Client) CreateAsset(ctx context.Context, kind Kind, id Identifier, def AssetDefinition) (*Asset, error) {
	body := def.with(members{"kind": kind})
	if s := def.Storage; s != nil {
		body["storage"] = members{"managed": s.Managed, "locations": s.Locations, "default-location": s.DefaultLocation}
	}
	return one[Asset](func(reply any) error { return c.writeEntry(ctx, "create-asset", id.path(), body, reply) })
}

// ListAssets yields the assets of one kind that are directly in ns, by name. An error ends the sequence.
func (c *Client) ListAssets(ctx context.Context, kind Kind, ns Namespace) iter.Seq2[Identifier, error] {
	query := c.entryQuery(ns, url.Values{"kind": {string(kind)}, "pageSize": {"1000"}})
	return listTarn(ctx, c, "/assets", query, func(p *page) (ids []Identifier) {
		for _, name := range p.Names {
			ids = append(ids, Identifier{Namespace: slices.Clone(ns), Name: name})
		}
		return ids
	})
}

// LoadAsset returns one asset.
func (c *Client) LoadAsset(ctx context.Context, kind Kind, id Identifier) (*Asset, error) {
	return one[Asset](func(reply any) error {
		return c.readEntry(ctx, "asset", id.path(), url.Values{"kind": {string(kind)}}, reply)
	})
}

// AlterAsset changes an asset's comment and properties.
func (c *Client) AlterAsset(ctx context.Context, kind Kind, id Identifier, edit Edit) (*Asset, error) {
	return one[Asset](func(reply any) error {
		return c.writeEntry(ctx, "alter-asset", id.path(), edit.with(members{"kind": kind}), reply)
	})
}

// RenameAsset renames an asset, or moves it to another namespace. Its files stay where they are.
func (c *Client) RenameAsset(ctx context.Context, kind Kind, from, to Identifier) error {
	return c.writeEntry(ctx, "rename-asset", from.path(), members{"kind": kind, "to": to.path()}, nil)
}

// DropAsset drops an asset. The server then deletes a managed fileset's files,
// unless the catalog is in [CleanupByTarn] or something else has files there.
func (c *Client) DropAsset(ctx context.Context, kind Kind, id Identifier) error {
	return c.writeEntry(ctx, "drop-asset", id.path(), members{"kind": kind}, nil)
}

// FilesetFile is a file or a directory in a fileset.
type FilesetFile struct {
	Name      string    `json:"name"`
	Directory bool      `json:"directory"`
	Bytes     int64     `json:"bytes"`
	Modified  time.Time `json:"modified"`
}

// ListFiles returns what one directory of a fileset holds, by name, or a file itself. The directory
// is relative to the location of the given name. An empty name means the default location.
func (c *Client) ListFiles(ctx context.Context, fileset Identifier, location, dir string) ([]FilesetFile, error) {
	return all[FilesetFile]("files", func(reply any) error {
		return c.readEntry(ctx, "files", fileset.path(), url.Values{"location": {location}, "file": {dir}}, reply)
	})
}

// LocateFile returns where a file of a fileset is, or would be. It is named as for [Client.ListFiles].
func (c *Client) LocateFile(ctx context.Context, fileset Identifier, location, file string) (string, error) {
	var reply locationReply
	err := c.readEntry(ctx, "file-location", fileset.path(), url.Values{"location": {location}, "file": {file}}, &reply)
	return reply.URI, err
}

type locationReply struct {
	URI string `json:"uri"`
}

func (r *locationReply) check() error {
	if r.URI == "" {
		return errors.New("it names no location")
	}
	return nil
}
