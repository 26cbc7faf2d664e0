package client

import (
	"context"
	"iter"
	"net/http"
)

// NamespaceInfo is a namespace with its properties.
type NamespaceInfo struct {
	Namespace Namespace `json:"namespace"`
	// Properties is never nil in a result.
	Properties map[string]string `json:"properties"`
}

// PropertyChange sets and removes properties in one step. A key cannot be in both.
type PropertyChange struct {
	Set    map[string]string `json:"updates,omitempty"`
	Remove []string          `json:"removals,omitempty"`
}

// PropertyChangeResult lists the keys that a [PropertyChange] touched.
type PropertyChangeResult struct {
	Updated []string `json:"updated"`
	Removed []string `json:"removed"`
	// Missing holds the keys to remove that were not set.
	Missing []string `json:"missing"`
}

// CreateNamespace creates ns. The properties may be nil.
func (c *Client) CreateNamespace(ctx context.Context, ns Namespace, properties map[string]string) (*NamespaceInfo, error) {
	if properties == nil {
		properties = map[string]string{}
	}
	return c.namespaceInfo(ctx, request{
		method: http.MethodPost,
		route: func(cfg *config) (string, error) {
			_, err := cfg.namespace(ns)
			return "/namespaces", err
		},
		body: NamespaceInfo{Namespace: ns, Properties: properties},
	})
}

// ListNamespaces yields the namespaces directly under parent, each with all its
// levels. A nil parent is the top level. An error ends the sequence.
func (c *Client) ListNamespaces(ctx context.Context, parent Namespace) iter.Seq2[Namespace, error] {
	r := func(cfg *config) (string, error) {
		if len(parent) == 0 {
			return "/namespaces", nil
		}
		escaped, err := cfg.namespace(parent)
		return "/namespaces?parent=" + escaped, err
	}
	return listIceberg(ctx, c, r, func(p *page) []Namespace { return p.Namespaces })
}

// LoadNamespace returns ns with its properties.
func (c *Client) LoadNamespace(ctx context.Context, ns Namespace) (*NamespaceInfo, error) {
	return c.namespaceInfo(ctx, request{method: http.MethodGet, route: namespaceRoute(ns, "")})
}

// UpdateNamespaceProperties applies change to the properties of ns.
func (c *Client) UpdateNamespaceProperties(ctx context.Context, ns Namespace, change PropertyChange) (*PropertyChangeResult, error) {
	var result PropertyChangeResult
	err := c.do(ctx, request{method: http.MethodPost, route: namespaceRoute(ns, "/properties"), body: change, reply: &result})
	if err != nil {
		return nil, err
	}
	return &result, nil
}

// DropNamespace drops ns. It fails with [ErrNotEmpty] if ns holds anything.
func (c *Client) DropNamespace(ctx context.Context, ns Namespace) error {
	return c.do(ctx, request{method: http.MethodDelete, route: namespaceRoute(ns, "")})
}

// DropNamespaceTree drops ns and all that it holds, in one commit. Tables and views keep their
// files, and filesets are dropped as by [Client.DropAsset]. Only Tarn has this call.
func (c *Client) DropNamespaceTree(ctx context.Context, ns Namespace) error {
	return c.writeEntry(ctx, "drop-namespace-tree", ns, members{}, nil)
}

func (c *Client) namespaceInfo(ctx context.Context, r request) (*NamespaceInfo, error) {
	var info NamespaceInfo
	r.reply = &info
	if err := c.do(ctx, r); err != nil {
		return nil, err
	}
	if info.Properties == nil {
		info.Properties = map[string]string{}
	}
	return &info, nil
}
