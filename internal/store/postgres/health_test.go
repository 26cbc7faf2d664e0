package postgres

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/test/pgtest"
)

// failsFast checks that s, whose database is away, comes to refuse calls without trying them.
func failsFast(t *testing.T, s *Store) {
	t.Helper()
	if _, err := head(t, s); !errors.Is(err, store.ErrUnavailable) {
		t.Fatalf("Heads = %v, want ErrUnavailable", err)
	}
	eventually(t, "the probe to fail", func() bool { return s.health.outage.Load() != nil })
	tries := func() int64 { return s.reads.Stat().NewConnsCount() + s.writes.Stat().NewConnsCount() }
	before := tries()
	if _, err := head(t, s); !errors.Is(err, store.ErrUnavailable) {
		t.Fatalf("Heads = %v, want ErrUnavailable", err)
	}
	begin(t, s, store.Root, write(put("", "refused"))).isTurnedAway()
	equal(t, "connections tried", tries()-before, int64(0))
}

func TestRecoversFromASilentNetwork(t *testing.T) {
	s, proxy := sharedDatabase(t).proxied(hasty)
	commit(t, s, "before")
	recovers(t, s)
	proxy.Blackhole(true)
	failsFast(t, s)
	proxy.Blackhole(false)
	recovers(t, s)
	equal(t, "the next commit", commit(t, s, "after").Seq, store.Seq(2))
}

func TestCloseDoesNotWaitForASilentNetwork(t *testing.T) {
	s, proxy := sharedDatabase(t).proxied(patient)
	trap := proxy.Trap(appendSQL, pgtest.HoldRequest)
	inFlight := begin(t, s, store.Root, write(put("", "a")))
	trap.Wait()
	proxy.Blackhole(true)
	closed := make(chan error, 1)
	go func() { closed <- s.Close() }()
	select {
	case err := <-closed:
		must(t, err)
	case <-time.After(10 * time.Second): // The driver alone would wait 15.
		t.Fatal("Close hangs")
	}
	inFlight.isUnknown()
}

func TestFollowsThePrimaryOverTLS(t *testing.T) {
	t.Parallel()
	primary := pgtest.Start(t, pgtest.Options{TLS: true})
	d := newDatabase(t, primary)
	standby := primary.StartStandby(t)
	down := pgtest.NewProxy(t, d.url)
	down.Refuse(true)
	_, downAddr, _ := strings.Cut(down.URL, "@")
	downAddr, _, _ = strings.Cut(downAddr, "/")

	url := strings.Replace(d.url, primary.Addr(), downAddr+","+standby.Addr()+","+primary.Addr(), 1)
	s := open(t, url+"&target_session_attrs=any", 3*hasty)
	commit(t, s, "first")
	equal(t, "plain connections", d.count(`pg_stat_ssl JOIN `+strings.Replace(backends, " WHERE", " USING (pid) WHERE NOT ssl AND", 1)), 0)
	untrusting, _, _ := strings.Cut(d.url, "?")
	refusesToOpen(t, untrusting+"?sslmode=verify-full", "certificate")
	refusesToOpen(t, standby.URL(d.url), "read only")

	primary.Restart()
	equal(t, "the head after a restart", recovers(t, s), store.Seq(1))
	commit(t, s, "second")

	primary.Crash()
	failsFast(t, s) // The standby is up, and must not answer.
	standby.Promote()
	equal(t, "the head after a promotion", recovers(t, s), store.Seq(2))
	equal(t, "the next commit", commit(t, s, "third").Seq, store.Seq(3))
}

// PgBouncer goes on accepting connections while its database is stopped.
func TestRecoversBehindPgBouncer(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t, pgtest.Options{})
	s := open(t, server.StartPgBouncer(t, server.NewDatabase(t)), 2*hasty)
	commit(t, s, "before")
	server.Stop()
	failsFast(t, s)
	server.Restart()
	recovers(t, s)
	equal(t, "the next commit", commit(t, s, "after").Seq, store.Seq(2))
}
