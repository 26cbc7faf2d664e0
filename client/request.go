package client

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"

	"github.com/google/uuid"
)

// maxReplyBytes is far above any real table's metadata. It only stops a reply
// that never ends.
const maxReplyBytes = 1 << 30

const userAgent = "tarn-go-client"

type request struct {
	method string
	route  route
	body   any // Sent as JSON, unless nil.
	reply  any // Filled from JSON, unless nil.
	report any // Filled from the JSON of a refusal, unless nil.
}

// checker is a reply that can tell whether it decoded to something usable.
type checker interface{ check() error }

func (c *Client) do(ctx context.Context, r request) error {
	cfg, err := c.configure(ctx)
	if err != nil {
		return c.blameRef(ctx, err)
	}
	path, err := r.route(cfg)
	if err != nil {
		return err
	}
	return c.blameRef(ctx, c.send(ctx, r, cfg.root+path, cfg.idempotency))
}

// blameRef tells a missing ref from a missing catalog. To Iceberg's protocol both are part of the warehouse's name.
func (c *Client) blameRef(ctx context.Context, err error) error {
	if e, ok := errors.AsType[*Error](err); ok && e.Is(ErrUnknownWarehouse) && strings.Contains(c.warehouse, "@") {
		if _, lookup := c.LoadCatalog(ctx); lookup == nil {
			e.kind = ErrUnknownRef
		}
	}
	return err
}

// send makes one request. A change that fails is ErrOutcomeUnknown unless the
// server refused it or it provably never left this process.
func (c *Client) send(ctx context.Context, r request, target string, idempotency bool) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	mutation := r.method != http.MethodGet
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})
	req, err := r.build(ctx, c.base+target, mutation && idempotency)
	if err != nil {
		return err
	}
	resp, err := c.exchange(req)
	if unsent, ok := errors.AsType[signInError](err); ok {
		return unsent.error
	} else if err != nil {
		// A failed dial alone proves nothing: net/http may have been resending
		// a request that an earlier connection had already delivered.
		if mutation && (connected.Load() || !failedToConnect(err)) {
			return fmt.Errorf("%w: %w", ErrOutcomeUnknown, err)
		}
		return err
	}
	defer func() {
		// Reading to the end frees the connection for the next request.
		_, _ = io.CopyN(io.Discard, resp.Body, maxErrorBytes)
		_ = resp.Body.Close()
	}()
	if resp.StatusCode < 200 || resp.StatusCode > 299 {
		return readError(resp, mutation, r.report)
	}
	if r.reply == nil {
		return nil
	}
	if err := decode(resp.Body, r.reply); err != nil {
		err = fmt.Errorf("the reply to %s %s is not an Iceberg catalog's: %w", r.method, req.URL.Redacted(), err)
		if mutation {
			return fmt.Errorf("%w: %w", ErrOutcomeUnknown, err)
		}
		return err
	}
	return nil
}

func (r request) build(ctx context.Context, url string, withKey bool) (*http.Request, error) {
	var body io.Reader
	if r.body != nil {
		data, err := json.Marshal(r.body)
		if err != nil {
			return nil, invalidf("encode the request: %v", err)
		}
		body = bytes.NewReader(data)
	}
	req, err := http.NewRequestWithContext(ctx, r.method, url, body)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", "application/json")
	req.Header.Set("User-Agent", userAgent)
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	// net/http resends a request that has this header when a reused connection
	// dies, which is safe only with a server that honours the key.
	if withKey {
		key, err := uuid.NewV7()
		if err != nil {
			return nil, fmt.Errorf("make an idempotency key: %w", err)
		}
		req.Header.Set("Idempotency-Key", key.String())
	}
	return req, nil
}

func failedToConnect(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Op == "dial" || op.Op == "proxyconnect"
	}
	_, ok := errors.AsType[*tls.CertificateVerificationError](err)
	return ok
}

func decode(body io.Reader, reply any) error {
	data, err := io.ReadAll(io.LimitReader(body, maxReplyBytes+1))
	if err != nil {
		return err
	}
	if len(data) > maxReplyBytes {
		return fmt.Errorf("it is longer than %d bytes", maxReplyBytes)
	}
	if err := json.Unmarshal(data, reply); err != nil {
		return err
	}
	if c, ok := reply.(checker); ok {
		return c.check()
	}
	return nil
}

type page struct {
	Namespaces  []Namespace    `json:"namespaces"`
	Identifiers []Identifier   `json:"identifiers"`
	Refs        []Ref          `json:"refs"`
	Events      []RefEvent     `json:"events"`
	Commits     []Commit       `json:"commits"`
	Changes     []Change       `json:"changes"`
	Hits        []SearchHit    `json:"hits"`
	Matches     []BulkMatch    `json:"matches"`
	Dropped     []DroppedEntry `json:"dropped"`
	Scan        string         `json:"scan"`
	Names       []string       `json:"names"`
	Next        string         `json:"next-page-token"`
}

func list[T any](ctx context.Context, c *Client, r route, items func(*page) []T) iter.Seq2[T, error] {
	return pages(items, func(token string, p *page) error {
		return c.do(ctx, request{method: http.MethodGet, route: paged(r, token), reply: p})
	})
}

// pages yields the items of each page, fetching a page only when it is needed.
// An error is the last thing it yields.
func pages[T any](items func(*page) []T, fetch func(token string, p *page) error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		seen := map[string]bool{}
		for token := ""; !seen[token]; {
			seen[token] = true
			var p page
			if err := fetch(token, &p); err != nil {
				yield(none, err)
				return
			}
			for _, item := range items(&p) {
				if !yield(item, nil) {
					return
				}
			}
			if token = p.Next; token == "" {
				return
			}
		}
		yield(none, errors.New("the server repeated a page token, so the listing would never end"))
	}
}

// paged adds a page token. The empty one asks for the first page.
func paged(r route, token string) route {
	return func(cfg *config) (string, error) {
		path, err := r(cfg)
		if strings.Contains(path, "?") {
			return path + "&pageToken=" + escape(token), err
		}
		return path + "?pageToken=" + escape(token), err
	}
}
