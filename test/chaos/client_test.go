//go:build linux

package chaos

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/tarncatalog/tarn/test/harness"
)

// backoff keeps clients from spinning on a cluster that is failing fast.
const backoff = 25 * time.Millisecond

// lane is a series of groups that the same few clients work through. They do not wait for
// one of them that is stuck on a frozen node: whoever finishes a group last checks it.
type lane struct {
	mu      sync.Mutex
	current *group
}

type client struct {
	*round
	number int // within its lane
	lane   *lane
	random *rand.Rand
}

// call is one operation as its client saw it, from the first send to the last answer.
type call struct {
	client       int
	op           operation
	began, ended int64
	outcome      outcome
	void         string // the answer, if it says that nothing was attempted
}

func (c *client) run() {
	for c.ctx.Err() == nil {
		g, op := c.next()
		if g == nil {
			return
		}
		_, err := c.perform(g, op)
		if err == nil && g.finish() {
			err = c.conclude(g)
		}
		if err != nil {
			c.fail(err, g)
		}
	}
}

// next returns no group once the round is long enough and the lane's last one is retired.
func (c *client) next() (*group, operation) {
	c.lane.mu.Lock()
	defer c.lane.mu.Unlock()
	for {
		if g := c.lane.current; g != nil {
			if op, ok := g.draw(c.random); ok {
				return g, op
			}
		}
		if c.enough.Load() {
			return nil, operation{}
		}
		c.lane.current = &group{scope: scope(fmt.Sprint("g", c.groups.Add(1)))}
	}
}

func (c *client) dir(g *group) string { return filepath.Join(c.warehouse, string(g.scope)) }

// conclude reads all that a group holds, checks its history, and frees its files.
func (c *client) conclude(g *group) error {
	for _, op := range lastReads {
		for answered := false; !answered; {
			var err error
			if answered, err = c.perform(g, op); err != nil {
				return err
			}
		}
	}
	if err := g.check(); err != nil {
		return err
	}
	c.checked.Add(int64(len(g.history)))
	_ = os.RemoveAll(c.dir(g)) // An open-ended write may yet add a file. The round's end takes that.
	return nil
}

// perform sends op and records it. It reports whether op joined the history.
func (c *client) perform(g *group, op operation) (bool, error) {
	request := g.scope.request(op, "file://"+c.dir(g))
	if !op.reads() && c.random.IntN(3) > 0 {
		request.Key = uuid.NewString()
	}
	made := call{client: c.number, op: op, began: c.now()}
	reply := c.send(request)
	if request.Key != "" && unknown(reply) {
		c.tally.add(resent)
		// A 503 speaks only for the copy that got it, and leaves the first in doubt.
		for deadline := time.Now().Add(harness.Patience); !definite(reply); reply = c.send(request) {
			if time.Now().After(deadline) {
				return false, fmt.Errorf("%v: resending found no outcome in %v: %d %s", op, harness.Patience, reply.Status, reply.Body)
			}
			if err := c.pause(backoff); err != nil {
				return false, err
			}
		}
	}
	made.ended = c.now()

	switch {
	case definite(reply):
		var err error
		if made.outcome, err = decode(op, reply); err != nil {
			return false, fmt.Errorf("%v: %w: %s", op, err, reply.Body)
		}
		if made.outcome.Refusal == outOfRetries {
			made.void = string(reply.Body)
			c.tally.add(outOfRetries)
		} else {
			c.tally.add(result{op.action, reply.OK()})
		}
	case unknown(reply) && !op.reads():
		made.outcome.Unknown = true
		c.tally.add(openEnded)
	case unknown(reply) && reply.Status != 0:
		return false, fmt.Errorf("%v: a read has no outcome to doubt, but got %d %s", op, reply.Status, reply.Body)
	default:
		made.void = fmt.Sprintf("%d %s", reply.Status, reply.Body)
		c.tally.add(unserved)
	}
	g.record(made)
	if made.void != "" {
		return false, c.pause(backoff)
	}
	c.progress.Add(1)
	return true, nil
}

func definite(reply harness.Reply) bool { return reply.OK() || reply.Status/100 == 4 }
func unknown(reply harness.Reply) bool {
	return !definite(reply) && reply.Status != http.StatusServiceUnavailable
}

// exchange gives a broken connection the status 0.
func exchange(process *harness.Process, request harness.Request) harness.Reply {
	reply, err := process.Send(request)
	if err != nil {
		return harness.Reply{Body: []byte(err.Error())}
	}
	return reply
}

// send picks a node as a load balancer would. A frozen one gets only a few requests, for it
// to find on waking: otherwise every client would soon be waiting, and nothing would change.
func (c *client) send(request harness.Request) harness.Reply {
	for {
		m := c.members[c.random.IntN(len(c.members))]
		if process := m.process.Load(); process != nil && (!m.frozen.Load() || m.admits.Add(-1) >= 0) {
			return exchange(process, request)
		}
	}
}
