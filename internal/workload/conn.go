package workload

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

const (
	// patience is how long one request may take.
	patience = time.Minute
	// maxReplyBytes is above any metadata file that a catalog would serve.
	maxReplyBytes = 512 << 20
)

// conn is one kept-alive HTTP/1.1 connection. It does without http.Client, whose
// own cost would hide much of the difference between two servers on one machine.
type conn struct {
	node *url.URL
	tls  *tls.Config

	socket  net.Conn // nil until the next request dials
	unwatch func() bool
	reader  *bufio.Reader
	renewed time.Time // when the socket's deadline was set
	request []byte
	body    bytes.Buffer
}

// reply is valid until its connection's next request.
type reply struct {
	status int
	tag    string
	body   []byte
}

// refusal is an answer with a status that the request did not expect.
type refusal struct {
	status int
	text   string
}

func (r *refusal) Error() string { return fmt.Sprintf("status %d: %s", r.status, r.text) }

func (r reply) refusal() error { return &refusal{r.status, fmt.Sprintf("%.300s", r.body)} }

// do sends a request. headers are whole lines.
func (c *conn) do(ctx context.Context, method, path, headers string, body []byte) (r reply, err error) {
	if c.socket == nil {
		if err := c.dial(ctx); err != nil {
			return r, err
		}
	}
	out := append(append(append(c.request[:0], method...), ' '), path...)
	out = append(append(append(out, " HTTP/1.1\r\nHost: "...), c.node.Host...), "\r\n"...)
	if out = append(out, headers...); body != nil {
		out = append(out, "Content-Type: application/json\r\nContent-Length: "...)
		out = append(strconv.AppendInt(out, int64(len(body)), 10), "\r\n"...)
	}
	c.request = append(append(out, "\r\n"...), body...)
	r, reusable, err := c.exchange()
	if !reusable {
		c.close()
	}
	return r, err
}

func (c *conn) dial(ctx context.Context) (err error) {
	plain := &net.Dialer{Timeout: patience}
	if c.node.Scheme == "https" {
		c.socket, err = (&tls.Dialer{NetDialer: plain, Config: c.tls}).DialContext(ctx, "tcp", net.JoinHostPort(c.node.Hostname(), cmp.Or(c.node.Port(), "443")))
	} else {
		c.socket, err = plain.DialContext(ctx, "tcp", net.JoinHostPort(c.node.Hostname(), cmp.Or(c.node.Port(), "80")))
	}
	if err != nil {
		c.socket = nil
		return err
	}
	socket := c.socket
	c.unwatch = context.AfterFunc(ctx, func() { _ = socket.Close() })
	c.reader, c.renewed = bufio.NewReader(c.socket), time.Time{}
	return nil
}

func (c *conn) exchange() (_ reply, reusable bool, _ error) {
	if now := time.Now(); now.Sub(c.renewed) > time.Second {
		if c.renewed = now; c.socket.SetDeadline(now.Add(patience)) != nil {
			return reply{}, false, net.ErrClosed
		}
	}
	if _, err := c.socket.Write(c.request); err != nil {
		return reply{}, false, err
	}
	resp, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return reply{}, false, err
	}
	c.body.Reset()
	if _, err := c.body.ReadFrom(io.LimitReader(resp.Body, maxReplyBytes)); err != nil {
		return reply{}, false, err
	} else if c.body.Len() == maxReplyBytes {
		return reply{}, false, fmt.Errorf("a reply is longer than %d MiB", maxReplyBytes>>20)
	}
	err = resp.Body.Close()
	return reply{resp.StatusCode, resp.Header.Get("Etag"), c.body.Bytes()}, err == nil && !resp.Close, err
}

func (c *conn) close() {
	if c.socket != nil {
		c.unwatch()
		_ = c.socket.Close()
		c.socket = nil
	}
}
