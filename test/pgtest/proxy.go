package pgtest

import (
	"net"
	"strings"
	"sync"
	"testing"
)

// Proxy stands between clients and a server, so that a test can delay or lose chosen statements
// of a real process. Its methods may be called from any goroutine.
type Proxy struct {
	// URL is the database's URL through the proxy, with sslmode=disable.
	URL string

	t        testing.TB
	upstream string
	workers  sync.WaitGroup

	mu             sync.Mutex
	links          map[*link]struct{}
	traps          []*Trap
	executed       map[string]int // by SQL text
	chaos          chaos
	refuse         bool
	forwardCancels bool
	blackhole      chan struct{} // nil while traffic flows; closed when it flows again
}

// NewProxy runs a proxy to the server of databaseURL until the test ends.
func NewProxy(t testing.TB, databaseURL string) *Proxy {
	t.Helper()
	p := &Proxy{t: t, upstream: parse(databaseURL).Host, links: map[*link]struct{}{}, executed: map[string]int{}}
	listener, err := net.Listen("tcp", loopback(0))
	must(t, err)
	p.URL = plainURL(databaseURL, listener.Addr().String())
	p.workers.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.admit(client)
		}
	})
	t.Cleanup(func() {
		p.Refuse(true)
		_ = listener.Close()
		p.CutAll()
		p.workers.Wait()
	})
	return p
}

func (p *Proxy) admit(client net.Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.refuse {
		_ = client.Close()
		return
	}
	l := newLink(p, client)
	p.links[l] = struct{}{}
	p.workers.Go(func() {
		l.serve()
		p.locked(func() { delete(p.links, l) })
	})
}

func (p *Proxy) locked(do func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	do()
}

// CutAll closes both sides of every connection. What was held is lost.
func (p *Proxy) CutAll() {
	p.locked(func() {
		for l := range p.links {
			l.cut()
		}
	})
}

// Refuse sets whether new connections are closed at once. Open ones go on; see CutAll.
func (p *Proxy) Refuse(on bool) { p.locked(func() { p.refuse = on }) }

// ForwardCancels sets whether clients' cancel requests reach the server. At first they do not.
func (p *Proxy) ForwardCancels(on bool) { p.locked(func() { p.forwardCancels = on }) }

// Blackhole sets whether the network is silent: connections are accepted, but nothing passes
// either way, not even a close. As with TCP, what was sent meanwhile arrives when the silence
// ends, unless CutAll comes first.
func (p *Proxy) Blackhole(on bool) {
	p.locked(func() {
		if on && p.blackhole == nil {
			p.blackhole = make(chan struct{})
		} else if !on && p.blackhole != nil {
			close(p.blackhole)
			p.blackhole = nil
		}
	})
}

// Count returns how often clients have asked to execute SQL that contains sqlSubstring,
// whether or not the request got through.
func (p *Proxy) Count(sqlSubstring string) (n int) {
	p.locked(func() {
		for sql, times := range p.executed {
			if strings.Contains(sql, sqlSubstring) {
				n += times
			}
		}
	})
	return n
}
