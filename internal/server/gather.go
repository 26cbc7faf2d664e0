package server

import (
	"context"
	"net"
	"net/http"
)

// net/http sends a reply's first 4 KiB, its bulk and its end in a system call each, and on a fast
// network each also wakes the client. A gathering holds those writes back, and makes them one.
type gathering struct {
	active bool
	lent   [][]byte // what the handler is sending, which needs no copy
	parts  net.Buffers
	copies []byte
}

func (g *gathering) add(p []byte) {
	for _, lent := range g.lent {
		if len(p) > 0 && len(p) <= len(lent) && &p[0] == &lent[len(lent)-len(p)] {
			g.parts = append(g.parts, p)
			return
		}
	}
	from := len(g.copies)
	g.copies = append(g.copies, p...)
	g.parts = append(g.parts, g.copies[from:])
}

type connKey struct{}

// withConn is an http.Server's ConnContext.
func withConn(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, connKey{}, conn)
}

// WriteParts makes the recorder a wire.PartsWriter.
func (r *recorder) WriteParts(parts ...[]byte) {
	conn, plain := r.ctx.Value(connKey{}).(*shapingConn)
	if plain {
		conn.active, conn.lent = true, parts
		defer conn.release()
	}
	for _, part := range parts {
		_, _ = r.Write(part)
	}
	if plain {
		r.ResponseWriter.(http.Flusher).Flush()
	}
}

func (c *shapingConn) release() {
	unsent := c.parts
	if _, err := unsent.WriteTo(c.TCPConn); err != nil {
		_ = c.Close() // net/http takes the reply for sent, and would go on to the next request.
	}
	clear(c.parts)
	c.gathering = gathering{parts: c.parts[:0], copies: c.copies[:0]}
}
