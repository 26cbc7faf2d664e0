package pgtest

import (
	"math/rand/v2"
	"time"
)

// maxDelay bounds how long after its client was cut off a delayed pipeline arrives.
const maxDelay = 200 * time.Millisecond

// Cuts counts the connections that CutRandomly has chosen to cut, by where the pipeline stopped.
type Cuts struct {
	Before  int // the server got none of it
	Midway  int // the server ran it up to the matching statement
	After   int // the server ran it all, and the answer was lost
	Delayed int // the server got it only after the client was cut off
}

type chaos struct {
	sql         string
	probability float64
	random      *rand.Rand
	cuts        Cuts
}

// CutRandomly cuts, with the given probability, the connection of each pipeline that executes SQL
// containing sqlSubstring and springs no trap. The seed fixes the fate of the nth such pipeline.
// Each call replaces the last, so a probability of 0 ends the chaos.
func (p *Proxy) CutRandomly(sqlSubstring string, probability float64, seed uint64) {
	p.locked(func() { p.chaos = chaos{sqlSubstring, probability, rand.New(rand.NewPCG(seed, 0)), p.chaos.cuts} })
}

// Cuts returns what CutRandomly has done so far.
func (p *Proxy) Cuts() (cuts Cuts) {
	p.locked(func() { cuts = p.chaos.cuts })
	return cuts
}

// randomTrap returns a trap that works itself, or nil. The caller holds the proxy's lock.
func (p *Proxy) randomTrap(l *link, next *pipeline) *Trap {
	c := &p.chaos
	if c.random == nil || !next.synced || next.find(c.sql) < 0 || c.random.Float64() >= c.probability {
		return nil
	}
	t := newTrap(p, c.sql, HoldRequest)
	finish := t.Cut
	switch fate := c.random.IntN(4); {
	case fate == 0:
		c.cuts.Delayed++
		delay := time.Duration(c.random.Int64N(int64(maxDelay)))
		finish = func() {
			t.CutClient()
			time.Sleep(delay)
			t.Release()
		}
	case fate == 1:
		c.cuts.After++
		t.mode = HoldReply
	case fate == 2 && !next.simple:
		c.cuts.Midway++
		t.mode = StallMidway
	default:
		c.cuts.Before++
	}
	p.workers.Go(func() {
		select {
		case <-t.caught:
			finish()
		case <-l.serverGone:
			l.cut()
		}
	})
	return t
}
