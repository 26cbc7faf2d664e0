package client

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"time"
)

// WithFailover adds other nodes of the same catalog, each written as for [New]. The client stays with one
// node until that fails. It takes a change to the next only if the change never left, or has an
// idempotency key. To get away from a node that hangs, set a timeout with [WithHTTPClient].
func WithFailover(serverURLs ...string) Option {
	return Option{func(c *Client) { c.nodes = append(c.nodes, serverURLs...) }}
}

// delivery takes one request to whichever node will answer it.
type delivery struct {
	client   *Client
	http     *http.Client
	target   string // What follows a node's URL.
	mutation bool
	// resendUntil is when the server may begin to forget the request's idempotency key. It is zero without one.
	resendUntil time.Time
	rounds      int // How often to try each node, if more than once.
	// doubt says that some copy of a mutation may have been applied. From then on only a success settles
	// the matter: a refusal may come from a proxy, an expired token, or a race with that very copy.
	doubt bool
}

func (d *delivery) send(req *http.Request) (*http.Response, error) {
	ctx, nodes := req.Context(), int64(len(d.client.nodes))
	first := d.client.node.Load()
	for tries := int64(1); ; tries++ {
		node := (first + tries - 1) % nodes
		resp, err := d.try(req, d.client.nodes[node])
		if err == nil && !d.failsOver(resp.StatusCode) || errors.Is(ctx.Err(), context.Canceled) {
			return resp, err
		}
		d.client.node.CompareAndSwap(node, (node+1)%nodes)
		if tries >= nodes*int64(max(d.rounds, 1)) || ctx.Err() != nil || d.doubt && !time.Now().Before(d.resendUntil) {
			return resp, err
		}
		if err == nil {
			discard(resp)
		}
		if tries%nodes == 0 {
			if err := pause(ctx, 100*time.Millisecond<<(tries/nodes-1)); err != nil {
				return nil, err
			}
		}
	}
}

// failsOver leaves out a read's 500, which is about what was asked for and would be the same anywhere.
func (d *delivery) failsOver(status int) bool {
	return status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout || d.mutation && status == http.StatusInternalServerError
}

func (d *delivery) try(req *http.Request, node string) (_ *http.Response, err error) {
	// One call may be several copies: net/http sends again when a reused connection dies, and the caller's transport may retry.
	var connections atomic.Int32
	req = req.Clone(httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connections.Add(1) },
	}))
	if req.URL, err = url.Parse(node + d.target); err != nil {
		return nil, invalidf("%q makes no URL", d.target)
	}
	if req.Host = req.URL.Host; req.GetBody != nil {
		if req.Body, err = req.GetBody(); err != nil {
			return nil, err
		}
	}
	resp, err := d.http.Do(req)
	if err != nil {
		d.doubt = d.doubt || d.mutation && (connections.Load() > 0 || !failedToConnect(err))
	} else {
		d.doubt = d.doubt || d.mutation && (connections.Load() > 1+redirects(resp) || resp.StatusCode >= 500)
	}
	return resp, err
}

// redirects counts those that led to resp.
func redirects(resp *http.Response) (n int32) {
	for ; resp.Request != nil && resp.Request.Response != nil; n++ {
		resp = resp.Request.Response
	}
	return n
}

// explain makes a failure ErrOutcomeUnknown, and of no other kind, if it is in doubt.
func (d *delivery) explain(err error) error {
	if !d.doubt || errors.Is(err, ErrOutcomeUnknown) {
		return err
	}
	if refusal, ok := errors.AsType[*Error](err); ok {
		unknown := *refusal
		unknown.kind, unknown.Type = ErrOutcomeUnknown, "CommitStateUnknownException"
		unknown.Message = "an earlier copy of the request may have been applied, and the last got: " + refusal.Message
		return &unknown
	} else if errors.Is(err, ErrInvalid) {
		return fmt.Errorf("%w: %s", ErrOutcomeUnknown, err.Error())
	}
	return fmt.Errorf("%w: %w", ErrOutcomeUnknown, err)
}

func failedToConnect(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Op == "dial" || op.Op == "proxyconnect"
	}
	_, ok := errors.AsType[*tls.CertificateVerificationError](err)
	return ok
}

// maxResendWindow is well inside the 30 minutes for which Tarn keeps a key.
const maxResendWindow = 10 * time.Minute

var hasDays = regexp.MustCompile(`^p0*[1-9]`)

// resendWindow is half of a key's lifetime, which is an ISO 8601 duration. It is zero if that makes no sense.
func resendWindow(lifetime string) time.Duration {
	lifetime = strings.ToLower(lifetime)
	if hasDays.MatchString(lifetime) {
		return maxResendWindow
	}
	_, clock, _ := strings.Cut(lifetime, "t")
	d, _ := time.ParseDuration(clock)
	return min(d/2, maxResendWindow)
}
