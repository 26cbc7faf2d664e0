package client

import (
	"context"
	"iter"
	"net/http"
	"net/url"
	"time"
)

// DroppedEntry is an entry that has left a branch.
type DroppedEntry struct {
	Kind Kind `json:"kind"`
	// Path is its last name, after the levels of its namespace.
	Path      []string  `json:"path"`
	ID        string    `json:"id"`
	Dropped   time.Time `json:"dropped"`
	DroppedBy string    `json:"dropped-by"`
	// Unregistered says that the table was handed to another catalog, so age never purges it.
	Unregistered bool `json:"unregistered"`
	// HeldUntil is zero unless it has been purged. From then on it cannot be undropped, and its files may go.
	HeldUntil time.Time `json:"held-until,omitzero"`
}

// DroppedTarget names a dropped entry.
type DroppedTarget struct {
	Kind Kind
	Path []string
	// ID, if set, picks among the entries that were dropped under one name.
	ID string
}

// UndropResult is what [Client.Undrop] brought back.
type UndropResult struct {
	Path []string `json:"path"`
	ID   string   `json:"id"`
	// Of the entries that were dropped with a namespace, Inside came back with it, and Left could not.
	Inside int `json:"inside"`
	Left   int `json:"left"`
}

// ListDropped yields the entries of one kind that can be undropped, from anywhere inside ns, or with
// no ns from the whole catalog. They come in order of id. An error ends the sequence.
func (c *Client) ListDropped(ctx context.Context, kind Kind, ns Namespace) iter.Seq2[DroppedEntry, error] {
	query := c.entryQuery(ns, url.Values{"kind": {string(kind)}, "pageSize": {"1000"}})
	return listTarn(ctx, c, "/dropped", query, func(p *page) []DroppedEntry { return p.Dropped })
}

// Undrop brings an entry back with its id, history, owner, labels and grants: under its old path, or under as
// if that is not empty. Of several that had the name, it takes the newest. A model comes with its
// versions, and a namespace with what was dropped in the same commit.
func (c *Client) Undrop(ctx context.Context, target DroppedTarget, as []string) (*UndropResult, error) {
	body := members{"kind": target.Kind, "id": target.ID}
	if len(as) > 0 {
		body["as"] = as
	}
	return one[UndropResult](func(reply any) error { return c.writeEntry(ctx, "undrop", target.Path, body, reply) })
}

// PurgeDropped gives up a dropped entry, on every ref that has the same drop. Its files go once the
// catalog's hold has ended. If several that are not purged had the name, the target needs an ID.
func (c *Client) PurgeDropped(ctx context.Context, target DroppedTarget) (*DroppedEntry, error) {
	return one[DroppedEntry](func(reply any) error {
		return c.writeEntry(ctx, "purge-dropped", target.Path, members{"kind": target.Kind, "id": target.ID}, reply)
	})
}

// RetentionChange changes those settings of [CatalogInfo] that are not nil in it.
type RetentionChange struct {
	// PurgeHold is how long a purged entry can still be undropped.
	PurgeHold *time.Duration
	// PurgeAfter is the age at which a dropped entry is purged. 0 stands for never.
	PurgeAfter *time.Duration
}

// SetRetention changes how long the catalog keeps what is dropped.
func (c *Client) SetRetention(ctx context.Context, change RetentionChange) error {
	body := members{}
	for name, d := range map[string]*time.Duration{"purge-hold-ms": change.PurgeHold, "purge-after-ms": change.PurgeAfter} {
		if d != nil && *d != 0 && d.Milliseconds() == 0 { // It is too short, which is not the same as none.
			body[name] = 1
		} else if d != nil {
			body[name] = d.Milliseconds()
		}
	}
	return c.tarn(ctx, "/set-retention", request{method: http.MethodPost, body: c.signed(body)})
}
