package client

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"strings"
)

// CleanupMode says who may delete a catalog's old files.
type CleanupMode string

// The clean-up modes.
const (
	// CleanupByEngines is plain Iceberg, which is safe only while a catalog has one ref.
	CleanupByEngines CleanupMode = "engines"
	// CleanupByTarn tells engines to delete nothing, since they know nothing of other refs.
	CleanupByTarn CleanupMode = "tarn"
)

// CatalogInfo is a catalog's settings and state.
type CatalogInfo struct {
	Catalog
	DefaultBranch string      `json:"default-branch"`
	Cleanup       CleanupMode `json:"cleanup"`
	// GCSchedule is nil unless the server cleans the catalog by itself.
	GCSchedule *GCSchedule `json:"gc-schedule,omitempty"`
	// Horizon is the default branch's oldest commit whose files are all kept, if older ones may have lost some.
	Horizon string `json:"horizon,omitempty"`
	// UncheckedPointers lets Nessie's clients store metadata locations that fail Tarn's checks.
	UncheckedPointers bool `json:"unchecked-pointers"`

	StorageAccess StorageAccess `json:"storage-access"`
	// STSRole is the role whose sessions clients get, or that signs their requests.
	STSRole string `json:"sts-role,omitempty"`
	// StorageDelete lets those delete files even in [CleanupByTarn].
	StorageDelete bool `json:"storage-delete"`

	// PurgeHoldMillis is how long a purged entry can still be undropped.
	PurgeHoldMillis int64 `json:"purge-hold-ms,omitempty"`
	// PurgeAfterMillis is the age at which a dropped entry is purged. 0 stands for never.
	PurgeAfterMillis int64 `json:"purge-after-ms,omitempty"`
}

func (i *CatalogInfo) check() error {
	if i.DefaultBranch == "" {
		return errors.New("it names no default branch")
	}
	return nil
}

// LoadCatalog returns the catalog's settings and state, even if it is disabled.
func (c *Client) LoadCatalog(ctx context.Context) (*CatalogInfo, error) {
	return call[CatalogInfo](ctx, c, http.MethodGet, "", nil)
}

// SetCleanup switches the clean-up mode. [CleanupByEngines] fails with
// [ErrConflict] unless the default branch is the only ref.
func (c *Client) SetCleanup(ctx context.Context, mode CleanupMode) error {
	return c.configureCatalog(ctx, "cleanup", mode)
}

// SetUncheckedPointers changes [CatalogInfo.UncheckedPointers].
func (c *Client) SetUncheckedPointers(ctx context.Context, accept bool) error {
	return c.configureCatalog(ctx, "unchecked-pointers", accept)
}

func (c *Client) configureCatalog(ctx context.Context, setting string, value any) error {
	return c.tarn(ctx, "/configure", request{method: http.MethodPost, body: c.signed(members{setting: value})})
}

// members is the body of a request to Tarn's own API.
type members map[string]any

// signed adds the author to a body, and leaves out its empty strings.
func (c *Client) signed(body members) members {
	body["author"] = c.author
	maps.DeleteFunc(body, func(_ string, value any) bool { return value == "" })
	return body
}

// tarn calls Tarn's own API. That needs no configuration, so it works while the client's ref does not exist.
func (c *Client) tarn(ctx context.Context, path string, r request) error {
	name, _, _ := strings.Cut(c.warehouse, "@")
	return c.send(ctx, r, "/tarn/v1/catalogs/"+escape(cmp.Or(name, "~"))+path, true)
}

func call[T any](ctx context.Context, c *Client, method, path string, body members) (*T, error) {
	var reply T
	r := request{method: method, reply: &reply}
	if body != nil {
		r.body = c.signed(body)
	}
	if err := c.tarn(ctx, path, r); err != nil {
		return nil, err
	}
	return &reply, nil
}

func listTarn[T any](ctx context.Context, c *Client, path string, query url.Values, items func(*page) []T) iter.Seq2[T, error] {
	return pages(items, func(token string, p *page) error {
		return c.tarn(ctx, path+"?"+query.Encode()+"&pageToken="+escape(token), request{method: http.MethodGet, reply: p})
	})
}
