// Package client talks to Tarn, or to any other Iceberg REST catalog.
//
// A [Client] is safe for concurrent use. It keeps the tables that it loads in a [Cache],
// and asks the server each time whether they have changed. [Cache.Transport] gives the
// same cache to other clients, such as apache/iceberg-go.
//
// A refusal by the server is an [*Error]; tell failures apart with [errors.Is] and the
// kinds this package declares, such as [ErrNotFound]. A change that may have been
// applied is [ErrOutcomeUnknown], and never of another kind.
//
// Structs gain fields over time, so write their literals with field names.
package client

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
)

// Client is a connection to one catalog. Make one with [New].
type Client struct {
	nodes           []string     // Their URLs: escaped, and without a trailing slash.
	node            atomic.Int64 // The one to try first.
	warehouse       string
	ref             string
	author          string
	http            *http.Client
	token           tokenFunc // Nil without a way to sign in.
	tokenURL, scope string

	tables owner
	extent extent
	vended bool

	// fetching admits one configuration request at a time. It is a channel
	// rather than a mutex so that a waiter can be cancelled.
	fetching chan struct{}
	config   atomic.Pointer[config]
}

// Option configures a [Client].
type Option struct{ apply func(*Client) }

// WithWarehouse picks one of the server's catalogs. Tarn takes
// "[metalake.]catalog". Without it the server chooses.
func WithWarehouse(name string) Option {
	return Option{func(c *Client) { c.warehouse = name }}
}

// WithRef makes the calls on namespaces and what they hold use a revision other than
// the head of the default branch. Only Tarn has revisions. One is written REF, COMMIT
// or REF@COMMIT, followed by any of ~N (N commits back), ^2 (a merge's source) and
// *TIME (as of a time in RFC 3339). Only the head of a branch can be changed.
func WithRef(revision string) Option {
	return Option{func(c *Client) { c.ref = revision }}
}

// WithAuthor names who makes the changes that only Tarn has calls for, such as merges, for its logs.
func WithAuthor(name string) Option {
	return Option{func(c *Client) { c.author = name }}
}

// WithHTTPClient sends requests through a copy of hc, which is the place for
// timeouts, and for TLS settings such as a private CA. The default is [http.DefaultClient].
func WithHTTPClient(hc *http.Client) Option {
	return Option{func(c *Client) {
		if hc != nil {
			c.http = hc
		}
	}}
}

// New returns a client for the catalog at serverURL, which is the address that
// comes before "/v1", such as "http://127.0.0.1:8181". It does no I/O: the
// first call fetches the server's configuration.
func New(serverURL string, options ...Option) (*Client, error) {
	c := &Client{
		nodes:    []string{serverURL},
		http:     http.DefaultClient,
		tables:   owner{cache: NewCache(CacheLimits{})},
		fetching: make(chan struct{}, 1),
	}
	for _, o := range options {
		if o.apply != nil {
			o.apply(c)
		}
	}
	// These errors leave the URL out, since it may hold a password.
	for i, node := range c.nodes {
		u, ok := parseURL(node)
		if !ok {
			return nil, invalidf("the server's URL must have the form http[s]://host[:port][/path]")
		}
		if strings.ContainsAny(node, "?#") {
			return nil, invalidf("the server's URL cannot have a query or a fragment")
		}
		c.nodes[i] = strings.TrimRight(u.String(), "/")
	}
	if _, ok := parseURL(c.tokenURL); !ok && c.tokenURL != "" {
		return nil, invalidf("the token URL must have the form http[s]://host[:port][/path]")
	}
	if c.ref != "" && strings.Contains(c.warehouse, "@") {
		return nil, invalidf("the catalog %q names a ref already, so %q cannot be one too", c.warehouse, c.ref)
	} else if c.ref != "" {
		c.warehouse += "@" + c.ref
	}
	c.http = keepingMethod(*c.http)
	return c, nil
}

func parseURL(text string) (_ *url.URL, ok bool) {
	u, err := url.Parse(text)
	return u, err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}

const maxRedirects = 10

// keepingMethod makes hc stop at a redirect that would change the method.
// net/http answers 301, 302 and 303 with a GET, whose 200 would report success
// for a commit or a drop that never ran.
func keepingMethod(hc http.Client) *http.Client {
	policy := hc.CheckRedirect
	hc.CheckRedirect = func(req *http.Request, via []*http.Request) error {
		if req.URL.Scheme != via[0].URL.Scheme || req.URL.Host != via[0].URL.Host {
			req.Header.Del("Authorization") // net/http would keep it for another port, scheme or subdomain.
		}
		switch {
		case req.Method != via[0].Method:
			return http.ErrUseLastResponse
		case policy != nil:
			return policy(req, via)
		case len(via) >= maxRedirects:
			return fmt.Errorf("stopped after %d redirects", maxRedirects)
		}
		return nil
	}
	return &hc
}
