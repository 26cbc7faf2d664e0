//go:build unix

package cluster

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/tarncatalog/tarn/test/pgtest"
)

type member struct {
	Name   string
	Leader bool
}

func (n *node) leads(t *testing.T) bool { return n.metric(t, "tarn_leader") == 1 }

func (n *node) awaitLead(t *testing.T) {
	t.Helper()
	await(t, n.name+" leads", func() bool { return n.leads(t) })
}

// awaitLeader waits until exactly one of the nodes says that it leads, and all list it as the leader.
func awaitLeader(t *testing.T, nodes ...*node) (leader *node) {
	t.Helper()
	await(t, "the nodes agree on one leader", func() bool {
		claimants := slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool { return !n.leads(t) })
		if len(claimants) != 1 {
			return false
		}
		leader = claimants[0]
		for _, n := range nodes {
			members := decode[struct{ Nodes []member }](t, n.do(t, get("/tarn/v1/nodes"))).Nodes
			leaders := slices.DeleteFunc(members, func(m member) bool { return !m.Leader })
			if len(leaders) > 1 {
				t.Fatalf("%s lists several leaders: %v", n.name, leaders)
			}
			if len(leaders) == 0 || leaders[0].Name != leader.name {
				return false
			}
		}
		return true
	})
	return leader
}

func without(nodes []*node, gone *node) []*node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool { return n == gone })
}

func TestLeadPassesOnWithAHigherEpoch(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	nodes, db := c.startMany(t, 3, "--lock-ttl", "3s"), connect(t, c.url)
	claimed := func(n *node) int64 {
		return scalar[int64](t, db, `SELECT (body->>'epoch')::bigint FROM tarn.nodes WHERE body->>'name' = $1`, n.name)
	}
	elect := func(nodes ...*node) (*node, int64) {
		leader := awaitLeader(t, nodes...)
		return leader, claimed(leader)
	}
	first, firstEpoch := elect(nodes...)

	first.Kill()
	nodes = without(nodes, first)
	second, secondEpoch := elect(nodes...)

	must(t, second.Signal(syscall.SIGSTOP))
	third, thirdEpoch := elect(without(nodes, second)...)
	if firstEpoch < 1 || secondEpoch <= firstEpoch || thirdEpoch <= secondEpoch {
		t.Errorf("the epochs are %d, %d and %d, which do not rise", firstEpoch, secondEpoch, thirdEpoch)
	}

	must(t, second.Signal(syscall.SIGCONT))
	if leader, epoch := elect(nodes...); leader != third || epoch != thirdEpoch {
		t.Errorf("once the old leader woke, %s led at epoch %d, want %s still at %d", leader.name, epoch, third.name, thirdEpoch)
	}

	// The deposed leader has stood again. Until it next beats, its row has the epoch that it lost.
	await(t, "the old leader's heartbeat gives up its claim", func() bool { return claimed(second) != secondEpoch })
	must(t, third.Stop())
	if _, epoch := elect(second); epoch <= thirdEpoch {
		t.Errorf("the epoch went from %d to %d", thirdEpoch, epoch)
	}
}

func TestLeaderFinishesAKilledNodesPurge(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	// The victim leads, so that nobody can do the job until it is dead and the lead has passed on.
	victim := c.start(t, "victim", "--lock-ttl", "2s")
	victim.awaitLead(t)
	heir := c.start(t, "heir", "--lock-ttl", "2s")
	scope := newScope(t, victim)
	purged, kept := scope.child(table, "purged"), scope.child(table, "kept")
	var files []string
	for _, r := range (requests{purged.create(nil), purged.alter("x", "1"), kept.create(nil)}) {
		files = append(files, strings.TrimPrefix(decode[loaded](t, victim.do(t, r)).File, "file://"))
	}
	exists := func(file string) bool {
		_, err := os.Stat(file)
		if !errors.Is(err, fs.ErrNotExist) {
			must(t, err)
		}
		return err == nil
	}

	victim.proxy.Trap(pendingJobsSQL, pgtest.HoldRequest).Wait()
	purge := purged.drop()
	purge.Path += "?purgeRequested=true"
	victim.hold(t, commitSQL, pgtest.HoldReply, purge)
	if !exists(files[0]) || !exists(files[1]) {
		t.Fatal("the files went before the node heard of its commit")
	}
	victim.Kill()

	db := connect(t, c.url)
	await(t, "the job is done", func() bool { return scalar[bool](t, db, `SELECT bool_and(done) FROM tarn.jobs`) })
	if exists(files[0]) || exists(files[1]) || !exists(files[2]) {
		t.Errorf("of %q, only the last should be left", files)
	}
	state{purged: nil, kept: {}}.check(t, heir)
}
