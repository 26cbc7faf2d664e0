//go:build unix

package cluster

import (
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tarncatalog/tarn/test/harness"
)

// race is two writes on two nodes, which both begin before either lands.
// The first must succeed, and the second be answered as if it had come after it.
type race struct {
	first, second harness.Request
	status        int // the second's
	after         state
}

// mode says what becomes of a rival on node b while a's commit is held.
type mode string

const (
	overtakes mode = "local locks"          // it lands, and the held commit fails its check
	waits     mode = "sql locks"            // it waits for the held commit's lease
	outlasts  mode = "sql locks and frozen" // it lands once that lease expires, and the held commit is fenced
)

// arena is two nodes that run races one after another.
type arena struct {
	mode mode
	a, b *node
	db   *pgx.Conn
}

func inEveryMode(t *testing.T, test func(*testing.T, *arena)) {
	t.Parallel()
	for _, m := range []mode{overtakes, waits, outlasts} {
		t.Run(string(m), func(t *testing.T) {
			t.Parallel()
			test(t, newArena(t, newCluster(t), m))
		})
	}
}

func newArena(t *testing.T, c *cluster, m mode) *arena {
	flags := []string{"--locks", "sql"}
	if m == overtakes {
		flags = []string{"--locks", "local"}
	}
	ar := &arena{mode: m, b: c.start(t, "b", flags...), db: connect(t, c.server.URL(c.url))}
	// A leader does not queue for the lead, so b asks after no lease but a write's.
	ar.b.awaitLead(t)
	if m == outlasts {
		flags = append(flags, "--lock-ttl", "400ms")
	}
	ar.a = c.start(t, "a", flags...)
	return ar
}

// run forces the race's order. Which of the two must be held for that depends on the mode.
func (ar *arena) run(t *testing.T, r race) {
	t.Helper()
	if ar.mode == waits {
		ar.makeWait(t, r.first, r.second).expect(t, r.status)
	} else {
		ar.overtake(t, r.second, r.first).expect(t, r.status)
	}
	r.after.check(t, ar.a, ar.b)
}

// overtake lands the rival's writes between the held write's decision and its commit.
// It returns the held write, which must have lost that attempt.
func (ar *arena) overtake(t *testing.T, held harness.Request, rival ...harness.Request) *call {
	t.Helper()
	before := ar.a.metric(t, retries)
	write, trap := ar.a.holdCommit(t, held)
	if ar.mode == outlasts {
		ar.whileFrozen(t, trap.Release, rival)
	} else {
		ar.b.do(t, rival...)
		trap.Release()
	}
	<-write.done
	if ar.a.metric(t, retries) == before {
		t.Errorf("the held write was answered %d without being run again", write.reply.Status)
	}
	return write
}

// whileFrozen delivers a's commit after the rival's, and sees the database refuse it for its lease.
func (ar *arena) whileFrozen(t *testing.T, release func(), rival requests) {
	t.Helper()
	must(t, ar.a.Signal(syscall.SIGSTOP))
	defer func() { must(t, ar.a.Signal(syscall.SIGCONT)) }()
	ar.b.do(t, rival...)
	// Line 1 holds the leader's lease.
	await(t, "the frozen node's lease has expired", func() bool {
		return scalar[bool](t, ar.db, `SELECT NOT EXISTS (SELECT FROM tarn.leases WHERE line > 1 AND expires > clock_timestamp())`)
	})
	since := scalar[time.Time](t, ar.db, `SELECT clock_timestamp()`)
	release()
	var verdict string
	await(t, "the held commit is judged", func() bool {
		verdict = scalar[string](t, ar.db, `SELECT coalesce(max(outcomes::text), '') FROM tarn.batches WHERE time >= $1`, since)
		return verdict != ""
	})
	if want := `[{"failed": "lease"}]`; verdict != want {
		t.Errorf("the frozen node's commit was judged %s, want %s", verdict, want)
	}
}

// makeWait shows that the rival's writes wait for the held one, and so that neither loses.
// The held write must succeed. It returns the rival's.
func (ar *arena) makeWait(t *testing.T, held harness.Request, rival ...harness.Request) *call {
	t.Helper()
	before := sum(t, retries, ar.a, ar.b)
	write, trap := ar.a.holdCommit(t, held)
	asked, commits := ar.b.proxy.Count(leaseStateSQL), ar.b.proxy.Count(commitSQL)
	waiter := ar.b.begin(rival...)
	await(t, "the rival has been told three times to wait", func() bool {
		if waiter.finished() || ar.b.proxy.Count(commitSQL) != commits {
			t.Fatal("the rival did not wait for the lease")
		}
		return ar.b.proxy.Count(leaseStateSQL) > asked+3
	})
	trap.Release()
	if <-write.done; !write.reply.OK() {
		t.Fatalf("the lease's holder was answered %d %s %v", write.reply.Status, write.reply.Body, write.err)
	}
	<-waiter.done
	if n := sum(t, retries, ar.a, ar.b) - before; n != 0 {
		t.Errorf("writes that took turns were retried %v times", n)
	}
	return waiter
}

// each runs a test on a new entry of each kind for which wanted is true. The entry has no properties.
func (ar *arena) each(t *testing.T, name string, wanted func(kind) bool, test func(t *testing.T, scope, e entry)) {
	for _, k := range kinds {
		if wanted(k) {
			t.Run(name+"/"+string(k), func(t *testing.T) {
				scope := newScope(t, ar.b)
				e := scope.child(k, "e")
				ar.b.do(t, e.create(nil))
				test(t, scope, e)
			})
		}
	}
}

func anyKind(kind) bool { return true }
