//go:build linux

package chaos

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"syscall"
	"time"

	"github.com/tarncatalog/tarn/test/pgtest"
)

const (
	// timeLimit is the nodes' lock TTL and their store timeout.
	timeLimit = time.Second
	// commitSQL is in the one pipeline that commits a batch.
	commitSQL = "tarn.append_1"
	// maxCalm is the most operations between faults. It keeps a long run's dead time in proportion.
	maxCalm = 6000
	// strayCuts is the share of commits that are cut at all times, so that cuts meet the other faults.
	strayCuts = 0.001
)

// nemesis causes one fault at a time.
type nemesis struct {
	*round
	random *rand.Rand
}

var faults = []struct {
	name  string
	cause func(*nemesis) error
}{
	{"node killed", (*nemesis).kill},
	{"node frozen briefly", func(n *nemesis) error { return n.freeze(timeLimit / 4) }},
	{"node frozen past its limits", func(n *nemesis) error { return n.freeze(timeLimit * 5 / 2) }},
	{"burst of cuts", (*nemesis).cutCommits},
	{"PostgreSQL restarted", func(n *nemesis) error { n.postgres.Restart(); return nil }},
	{"PostgreSQL crashed", func(n *nemesis) error { n.postgres.Crash(); n.postgres.Restart(); return nil }},
}

// run goes through the faults in shuffled order until the clients have made the given number of
// operations. A short round goes on, for a few passes, until it has had a case of everything.
func (n *nemesis) run(length int64) error {
	n.cutRandomly(strayCuts)
	calm := min(length/int64(3*len(faults))+1, maxCalm)
	for pass := 0; ; pass++ {
		for _, i := range n.random.Perm(len(faults)) {
			goal := n.progress.Load() + calm
			if err := n.await("the clients to make progress", func() bool { return n.progress.Load() >= goal }); err != nil {
				return err
			}
			if goal >= length && (len(n.tally.lacking()) == 0 || pass >= 5) {
				return n.recovered()
			}
			if err := faults[i].cause(n); err != nil {
				return fmt.Errorf("%s: %w", faults[i].name, err)
			}
			n.tally.add(faults[i].name)
		}
	}
}

// recovered waits for every node to commit again.
func (n *nemesis) recovered() error {
	for _, m := range n.members {
		before := m.proxy.Count(commitSQL)
		if err := n.await(m.name+" to commit", func() bool { return m.proxy.Count(commitSQL) > before }); err != nil {
			return err
		}
	}
	return nil
}

// midCommit holds a random node's next commit before, inside or after its transaction, and calls strike.
func (n *nemesis) midCommit(strike func(*member) error) error {
	m := n.members[n.random.IntN(len(n.members))]
	modes := []pgtest.Mode{pgtest.HoldRequest, pgtest.StallMidway, pgtest.HoldReply}
	trap := m.proxy.Trap(commitSQL, modes[n.random.IntN(len(modes))])
	defer trap.Release()
	err := n.await(m.name+" to commit", func() bool {
		select {
		case <-trap.Sent():
			return true
		default:
			return false
		}
	})
	if err != nil {
		return err
	}
	return strike(m)
}

// kill lets the dead node's last commit arrive, or be answered, only after its successor has started.
func (n *nemesis) kill() error {
	return n.midCommit(func(m *member) error {
		m.kill()
		return m.start()
	})
}

func (n *nemesis) freeze(length time.Duration) error {
	return n.midCommit(func(m *member) error {
		process := m.process.Load()
		if err := process.Signal(syscall.SIGSTOP); err != nil {
			return err
		}
		m.admits.Store(2)
		m.frozen.Store(true)
		defer m.frozen.Store(false)
		return errors.Join(n.pause(length), process.Signal(syscall.SIGCONT))
	})
}

// cutCommits cuts connections until each point around COMMIT has been hit a few more times.
func (n *nemesis) cutCommits() error {
	const hits = 3
	was := n.cuts()
	n.cutRandomly(0.2)
	defer n.cutRandomly(strayCuts)
	return n.await("cuts at every point", func() bool {
		now := n.cuts()
		return min(now.Before-was.Before, now.Midway-was.Midway, now.After-was.After, now.Delayed-was.Delayed) >= hits
	})
}

func (n *nemesis) cutRandomly(probability float64) {
	for _, m := range n.members {
		m.proxy.CutRandomly(commitSQL, probability, n.random.Uint64())
	}
}
