package pgtest

import (
	"bufio"
	"context"
	"encoding/binary"
	"net"
	"sync/atomic"
)

// link is one client's connection through a proxy.
type link struct {
	proxy          *Proxy
	client, server net.Conn
	alive          context.Context // ends when the link is cut
	stop           context.CancelFunc
	serverGone     chan struct{}
	// trap is the last trap sprung here. It is set before any of its pipeline reaches the server.
	trap atomic.Pointer[Trap]
}

func newLink(p *Proxy, client net.Conn) *link {
	l := &link{proxy: p, client: client, serverGone: make(chan struct{})}
	l.alive, l.stop = context.WithCancel(context.Background())
	return l
}

// cut lets nothing more through. The server's side closes a moment later.
func (l *link) cut() {
	l.stop()
	_ = l.client.Close()
}

// await waits for event, and reports whether the link is still whole.
func (l *link) await(event <-chan struct{}) bool {
	select {
	case <-event:
	case <-l.alive.Done():
	}
	return l.alive.Err() == nil
}

// passable waits out a blackhole, and reports whether the link is still whole.
func (l *link) passable() bool {
	var blackhole chan struct{}
	l.proxy.locked(func() { blackhole = l.proxy.blackhole })
	if blackhole != nil {
		return l.await(blackhole)
	}
	return l.alive.Err() == nil
}

// send ignores a failed write: the reader of that side finds out, and until then the other
// side must go on as it would with a silent peer.
func (l *link) send(to net.Conn, data []byte) {
	if l.passable() {
		_, _ = to.Write(data)
	}
}

func (l *link) serve() {
	defer l.cut()
	requests := bufio.NewReader(l.client)
	opening := l.readOpening(requests)
	if opening == nil || !l.passable() {
		return
	}
	var err error
	if l.server, err = new(net.Dialer).DialContext(l.alive, "tcp", l.proxy.upstream); err != nil {
		return
	}
	context.AfterFunc(l.alive, func() { _ = l.server.Close() })
	l.send(l.server, opening)
	l.proxy.workers.Go(func() { l.relayRequests(requests) })
	l.relayReplies()
}

// readOpening declines encryption and returns the message to open the server's side with, if any.
func (l *link) readOpening(requests *bufio.Reader) []byte {
	for {
		message, err := readMessage(requests, 0)
		if err != nil || len(message) < 8 {
			return nil
		}
		switch binary.BigEndian.Uint32(message[4:]) {
		case sslRequest, gssRequest:
			l.send(l.client, []byte{'N'})
			continue
		case cancelRequest:
			l.proxy.locked(func() {
				if !l.proxy.forwardCancels {
					message = nil
				}
			})
		}
		return message
	}
}

func (l *link) relayRequests(requests *bufio.Reader) {
	names := session{prepared: map[string]string{}, portals: map[string]string{}}
	for turn := 1; ; { // The opening message takes turn 0.
		next, err := names.readPipeline(requests)
		if err != nil {
			break
		}
		if trap := l.proxy.inspect(l, next, turn); trap != nil {
			trap.relay(next)
		} else {
			l.send(l.server, next.bytes)
		}
		if next.synced {
			turn++
		}
	}
	// Closing only this direction lets the server finish what it has been sent.
	if l.passable() {
		_ = l.server.(*net.TCPConn).CloseWrite()
	}
}

// relayReplies pairs replies with pipelines by counting ReadyForQuery messages, each of which
// ends a turn.
func (l *link) relayReplies() {
	replies := bufio.NewReader(l.server)
	var pending []byte
	for turn := 0; ; {
		message, err := readMessage(replies, 1)
		trap := l.trap.Load()
		if err != nil {
			close(l.serverGone)
			if trap != nil {
				l.await(trap.released)
			}
			l.send(l.client, pending)
			return
		}
		pending = append(pending, message...)
		ready := message[0] == 'Z'
		held := trap != nil && trap.turn == turn && trap.holdsReply(message[0])
		if !held && (ready || replies.Buffered() == 0) {
			l.send(l.client, pending)
			pending = pending[:0]
		}
		if ready {
			turn++
		}
	}
}
