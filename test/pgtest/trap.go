package pgtest

import (
	"slices"
	"sync"
	"time"
)

// Mode says where a trap stops a pipeline: the messages that a client sends up to a Sync.
type Mode int

const (
	// HoldRequest lets none of the pipeline reach the server.
	HoldRequest Mode = iota
	// StallMidway lets the server run the pipeline up to and including the matching statement,
	// and holds the rest, so the backend keeps its locks. It never matches a simple query, which
	// is what pgx sends for an Exec with no arguments outside a batch.
	StallMidway
	// HoldReply lets the server run the whole pipeline, and holds its answer.
	HoldReply
)

// Trap stops one pipeline. Until Release or Cut, the client hears nothing of it, and neither side
// learns that the other has closed the connection.
type Trap struct {
	proxy *Proxy
	sql   string
	mode  Mode

	// These are set, under the proxy's lock, when the trap springs.
	link  *link
	turn  int
	match int // the index of the matching statement

	finished int // statements that the server has finished; only relayReplies touches it

	sent, caught, released, answered, clientCut chan struct{}
	catch, release, cutClient                   func()
}

func newTrap(p *Proxy, sqlSubstring string, mode Mode) *Trap {
	t := &Trap{proxy: p, sql: sqlSubstring, mode: mode, sent: make(chan struct{}), answered: make(chan struct{})}
	t.caught, t.catch = newEvent()
	t.released, t.release = newEvent()
	t.clientCut, t.cutClient = newEvent()
	return t
}

func newEvent() (event chan struct{}, fire func()) {
	event = make(chan struct{})
	return event, sync.OnceFunc(func() { close(event) })
}

// Trap stops the next pipeline, on any connection, that executes SQL containing sqlSubstring.
// Preparing or describing it does not count. A pipeline springs only the oldest trap it matches.
func (p *Proxy) Trap(sqlSubstring string, mode Mode) *Trap {
	t := newTrap(p, sqlSubstring, mode)
	p.locked(func() { p.traps = append(p.traps, t) })
	return t
}

// Caught is closed once the pipeline has stopped: under StallMidway, when the server has finished
// the matching statement (or failed before), and under HoldReply, when it has finished them all.
func (t *Trap) Caught() <-chan struct{} { return t.caught }

// Sent is closed once all that the mode lets through is on its way to the server. Use it in place
// of Caught when the statement is meant to block on a lock.
func (t *Trap) Sent() <-chan struct{} { return t.sent }

// Wait waits for Caught, and fails the test if that never comes. Only the test's own goroutine
// may call it.
func (t *Trap) Wait() {
	t.proxy.t.Helper()
	select {
	case <-t.caught:
	case <-time.After(patience):
		t.proxy.t.Fatalf("pgtest: caught no %q in %v (sprung: %t)", t.sql, patience, fired(t.sent))
	}
}

// Release lets the pipeline go on, or disarms a trap that has not sprung. After CutClient, it
// returns only once the server has answered or closed the connection.
func (t *Trap) Release() {
	l := t.disarm()
	t.release()
	if l != nil && fired(t.clientCut) {
		select {
		case <-t.answered:
		case <-l.serverGone:
		case <-l.alive.Done():
		}
	}
}

// Cut closes both sides of the trapped connection. What was held is lost.
func (t *Trap) Cut() {
	if l := t.sprung("Cut"); l != nil {
		l.cut()
	}
}

// CutClient closes only the client's side, so that Release delivers a delayed packet.
func (t *Trap) CutClient() {
	if l := t.sprung("CutClient"); l != nil {
		t.cutClient()
		_ = l.client.Close()
	}
}

func (t *Trap) sprung(method string) *link {
	l := t.disarm()
	if l == nil {
		t.proxy.t.Errorf("pgtest: %s came before the trap for %q had caught anything", method, t.sql)
	}
	return l
}

func (t *Trap) disarm() (sprungOn *link) {
	t.proxy.locked(func() {
		t.proxy.traps = slices.DeleteFunc(t.proxy.traps, func(armed *Trap) bool { return armed == t })
		sprungOn = t.link
	})
	return sprungOn
}

// inspect counts a pipeline's statements and returns the trap that it springs, if any.
func (p *Proxy) inspect(l *link, next *pipeline, turn int) *Trap {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range next.statements {
		p.executed[s.sql]++
	}
	var t *Trap
	if i := slices.IndexFunc(p.traps, func(armed *Trap) bool { return armed.matches(next) }); i >= 0 {
		t = p.traps[i]
		p.traps = slices.Delete(p.traps, i, i+1)
	} else if t = p.randomTrap(l, next); t == nil {
		return nil
	}
	t.link, t.turn, t.match = l, turn, next.find(t.sql)
	return t
}

// matches passes over a pipeline that ends in Flush, which no ReadyForQuery answers.
func (t *Trap) matches(p *pipeline) bool {
	return p.synced && p.find(t.sql) >= 0 && (t.mode != StallMidway || !p.simple)
}

// relay sends the trapped pipeline to the server, pausing where the mode says.
func (t *Trap) relay(p *pipeline) {
	l, rest := t.link, p.bytes
	l.trap.Store(t)
	switch t.mode {
	case HoldRequest:
		t.catch()
	case StallMidway:
		// The added Flush makes the server report its progress, and changes nothing else.
		end := p.statements[t.match].end
		l.send(l.server, slices.Concat(rest[:end], flushMessage))
		rest = rest[end:]
	case HoldReply:
		l.send(l.server, rest)
		rest = nil
	}
	close(t.sent)
	l.await(t.released)
	l.send(l.server, rest)
	// The link has room for one trap, so the next pipeline waits for this one's answer.
	select {
	case <-t.answered:
	case <-l.serverGone:
	}
}

// holdsReply follows the server's answer to the trapped pipeline, one message type at a time,
// and reports whether the client must not have it yet. At the mode's stop it waits for Release.
func (t *Trap) holdsReply(kind byte) bool {
	var stop bool
	switch kind {
	case 'C', 'I', 's': // CommandComplete, EmptyQueryResponse, PortalSuspended
		t.finished++
		stop = t.mode == StallMidway && t.finished == t.match+1
	case 'E': // ErrorResponse: the server skips all up to Sync.
		stop = t.mode == StallMidway
	case 'Z':
		close(t.answered)
		stop = true
	}
	if stop {
		t.catch()
		t.link.await(t.released)
	}
	return !fired(t.released)
}
