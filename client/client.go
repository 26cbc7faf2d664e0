// Package client talks to Tarn, or to any other Iceberg REST catalog.
//
// A [Client] is safe for concurrent use. It never retries a change on its own
// account. A refusal by the server is an [*Error]; tell failures apart with
// [errors.Is] and the kinds this package declares, such as [ErrNotFound].
//
// Structs gain fields over time, so write their literals with field names.
package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
)

// Client is a connection to one catalog. Make one with [New].
type Client struct {
	base      string // Escaped, and without a trailing slash.
	warehouse string
	ref       string
	author    string
	http      *http.Client
	token     tokenFunc // Nil without a way to sign in.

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
	// These errors leave the URL out, since it may hold a password.
	u, err := url.Parse(serverURL)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" {
		return nil, invalidf("the server's URL must have the form http[s]://host[:port][/path]")
	}
	if strings.ContainsAny(serverURL, "?#") {
		return nil, invalidf("the server's URL cannot have a query or a fragment")
	}
	c := &Client{
		base:     strings.TrimRight(u.String(), "/"),
		http:     http.DefaultClient,
		fetching: make(chan struct{}, 1),
	}
	for _, o := range options {
		if o.apply != nil {
			o.apply(c)
		}
	}
	if c.ref != "" && strings.Contains(c.warehouse, "@") {
		return nil, invalidf("the catalog %q names a ref already, so %q cannot be one too", c.warehouse, c.ref)
	} else if c.ref != "" {
		c.warehouse += "@" + c.ref
	}
	c.http = keepingMethod(*c.http)
	return c, nil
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

// config is what GET /v1/config settles for all later requests.
type config struct {
	root        string // Escaped path that every route hangs from: "/v1" or "/v1/prefix".
	separator   string // Between namespace levels; not escaped.
	idempotency bool
}

// configure returns the server's configuration. Only a success is remembered.
func (c *Client) configure(ctx context.Context) (*config, error) {
	if cfg := c.config.Load(); cfg != nil {
		return cfg, nil
	}
	select {
	case c.fetching <- struct{}{}:
		defer func() { <-c.fetching }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if cfg := c.config.Load(); cfg != nil {
		return cfg, nil
	}

	target := "/v1/config"
	if c.warehouse != "" {
		target += "?warehouse=" + escape(c.warehouse)
	}
	var reply configReply
	if err := c.send(ctx, request{method: http.MethodGet, reply: &reply}, target, false); err != nil {
		// A missing catalog must not pass for a missing table or namespace.
		if e, ok := errors.AsType[*Error](err); ok && e.Is(ErrNotFound) {
			e.kind = ErrUnknownWarehouse
		}
		return nil, err
	}
	cfg := &config{
		root:        "/v1",
		separator:   unitSeparator,
		idempotency: reply.IdempotencyKeyLifetime != "",
	}
	// Servers send the prefix escaped, half escaped or plain. One stray byte
	// makes net/url re-encode the whole path, and so turn a name's %2F into "/".
	for segment := range strings.SplitSeq(reply.setting("prefix"), "/") {
		if segment != "" {
			cfg.root += "/" + url.PathEscape(unescape(segment))
		}
	}
	if s := reply.setting("namespace-separator"); s != "" {
		cfg.separator = unescape(s)
	}
	c.config.Store(cfg)
	return cfg, nil
}

type configReply struct {
	Defaults               map[string]string `json:"defaults"`
	Overrides              map[string]string `json:"overrides"`
	IdempotencyKeyLifetime string            `json:"idempotency-key-lifetime"`
}

func (r *configReply) check() error {
	if r.Defaults == nil && r.Overrides == nil {
		return errors.New("it has neither defaults nor overrides")
	}
	return nil
}

func (r *configReply) setting(key string) string {
	if v, ok := r.Overrides[key]; ok {
		return v
	}
	return r.Defaults[key]
}
