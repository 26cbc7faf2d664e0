package client

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// config is what GET /v1/config settles for all later requests.
type config struct {
	root         string // Escaped path that every route hangs from: "/v1" or "/v1/prefix".
	separator    string // Between namespace levels; not escaped.
	idempotency  bool
	resendWindow time.Duration // How long a request may be sent again under its key.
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
		root:         "/v1",
		separator:    unitSeparator,
		idempotency:  reply.IdempotencyKeyLifetime != "",
		resendWindow: resendWindow(reply.IdempotencyKeyLifetime),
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
