package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"time"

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
	header http.Header
	stream func(*http.Response) error // Reads a success in place of reply, unless nil.
	rounds int                        // How often to try each node, if more than once.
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
// server refused its only copy or it provably never left this process.
func (c *Client) send(ctx context.Context, r request, target string, idempotency bool) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	mutation := r.method != http.MethodGet
	d := &delivery{client: c, http: c.http, target: target, mutation: mutation, rounds: r.rounds}
	if mutation && idempotency {
		window := maxResendWindow
		if cfg := c.config.Load(); cfg != nil {
			window = cfg.resendWindow
		}
		d.resendUntil = time.Now().Add(window)
	}
	// The cache sees the first node's URL, so what it holds is good on every node.
	req, err := r.build(ctx, c.nodes[0]+target, mutation && idempotency)
	if err != nil {
		return err
	}
	if c.vended { // On every request, so that all are of one session.
		req.Header.Set("X-Iceberg-Access-Delegation", "vended-credentials")
	}
	resp, err := c.exchange(req, func(req *http.Request) (*http.Response, error) { return c.tables.roundTrip(req, d.send) })
	if err != nil {
		return d.explain(err)
	}
	defer discard(resp)
	if resp.StatusCode < 200 || resp.StatusCode > 299 {
		return d.explain(readError(resp, mutation, r.report))
	}
	if r.stream != nil {
		return r.stream(resp)
	} else if r.reply == nil {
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
	maps.Copy(req.Header, r.header)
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

// discard reads a body to its end, which frees the connection for the next request.
func discard(resp *http.Response) {
	if _, read := resp.Body.(*replayedBody); !read {
		_, _ = io.CopyN(io.Discard, resp.Body, maxErrorBytes)
	}
	_ = resp.Body.Close()
}

func readAll(body io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(body, maxReplyBytes+1))
	if len(data) > maxReplyBytes {
		return nil, fmt.Errorf("it is longer than %d bytes", maxReplyBytes)
	}
	return data, err
}

func decode(body io.Reader, reply any) error {
	table, isTable := reply.(*Table)
	if parsed, ok := body.(*replayedBody); ok && isTable && parsed.document != nil {
		table.document = parsed.document
		return nil
	}
	data, err := readAll(body)
	if err != nil {
		return err
	}
	if isTable {
		table.document, err = parseDocument(data)
		return err
	}
	if err := json.Unmarshal(data, reply); err != nil {
		return err
	}
	if c, ok := reply.(checker); ok {
		return c.check()
	}
	return nil
}
