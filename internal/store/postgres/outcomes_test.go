package postgres

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/test/pgtest"
)

func TestRefusedBatchIsRolledBackWhole(t *testing.T) {
	s := sharedDatabase(t).open(patient)
	bad := put("", "bad")
	bad.Body = []byte(`{`)
	err := begin(t, s, store.Root, write(put("", "good")), write(bad)).wait()
	if !errors.Is(err, store.ErrRolledBack) || errors.Is(err, store.ErrUnavailable) {
		t.Fatalf("Append = %v, want ErrRolledBack alone", err)
	}
	equal(t, "the next commit", commit(t, s, "next").Seq, store.Seq(1))
}

func TestWaitForAHeldLineEndsInARollback(t *testing.T) {
	eachVersion(t, func(t *testing.T, d *database) {
		s := d.open(3 * hasty)
		commit(t, s, "warm")
		d.exec(`BEGIN; SELECT FROM tarn.lines FOR UPDATE`) // Another role's, so it is not ended.
		queued := make(chan error, 1)
		go func() {
			_, err := s.QueueLease(t.Context(), store.Lease{ID: "lease", Line: store.Root, Locks: []store.Lock{{}}}, time.Minute)
			queued <- err
		}()
		// The second in the queue waits twice, for the first and then for the holder.
		d.await(waitForLock)
		waiting := begin(t, s, store.Root, write(put("", "a")))
		if err := <-queued; !errors.Is(err, store.ErrUnavailable) {
			t.Errorf("QueueLease = %v, want ErrUnavailable", err)
		}
		waiting.isTurnedAway()
		d.exec(`COMMIT`)
		equal(t, "the next commit", commit(t, s, "next").Seq, store.Seq(2))
	})
}

func TestOutcomeIsUnknownWhileTheDatabaseStaysAway(t *testing.T) {
	d := sharedDatabase(t)
	s, proxy := d.proxied(hasty)
	trap := proxy.Trap(appendSQL, pgtest.HoldRequest)
	lost := begin(t, s, store.Root, write(put("", "late")))
	trap.Wait()
	proxy.Refuse(true)
	trap.CutClient()
	lost.isUnknown()
	begin(t, s, store.Root, write(put("", "never sent"))).isTurnedAway()
	trap.Release()
	equal(t, "commits that landed after the answer", d.count("tarn.commits"), 1)
}

func TestLostOutcomeIsLearntAfterTheCallerLeaves(t *testing.T) {
	s, proxy := sharedDatabase(t).proxied(3 * hasty)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	trap := proxy.Trap(appendSQL, pgtest.HoldReply)
	go func() {
		<-trap.Caught()
		cancel()
		trap.Cut()
	}()
	outcomes, err := s.Append(ctx, store.Root, []*store.Write{write(put("", "a"))})
	must(t, err)
	equal(t, "outcomes", outcomes, []store.Outcome{{Seq: 1, Follows: "root"}})
}

func TestNoSuccessBeforeTheStandbyHasTheCommit(t *testing.T) {
	t.Parallel()
	// The oldest version has the fewest limits of its own.
	primary := pgtest.Start(t, pgtest.Options{Version: pgtest.Versions(t)[0], Settings: map[string]string{"synchronous_commit": "off"}})
	d := newDatabase(t, primary)
	d.exec(`ALTER ROLE ` + d.name + ` SET statement_timeout = '1s'`)
	s, proxy := d.proxied(patient)
	impatient, itsProxy := d.proxied(hasty)
	proxy.ForwardCancels(true)
	itsProxy.ForwardCancels(true)
	standby := primary.StartStandby(t)
	commit(t, s, "warm")
	standby.Stop()

	lease := store.Lease{ID: "lease", Line: store.Root, Locks: []store.Lock{{Exclusive: true}}}
	_, err := s.QueueLease(t.Context(), lease, time.Minute)
	must(t, errors.Join(err, s.RenewLease(t.Context(), lease.ID, time.Minute), s.ReleaseLease(t.Context(), lease.ID), s.Beat(t.Context(), "n", []byte(`{}`))))

	// A node that gives up leaves its commit waiting, and unseen.
	begin(t, impatient, store.Root, write(put("", "abandoned"))).isUnknown()
	equal(t, "commits that readers see", d.count("tarn.commits"), 1)
	d.exec(`SELECT pg_terminate_backend(pid, 10000) FROM ` + backends + ` AND state = 'active' ORDER BY wait_event = 'SyncRep'`)

	waiting := begin(t, s, store.Root, write(put("", "waiting")))
	var xid string
	stillWaits := func(after string) {
		t.Helper()
		eventually(t, "a new wait for the standby after "+after, func() bool {
			if waiting.finished() {
				t.Fatalf("after %s, Append = %v, %v, with the standby away", after, waiting.outcomes, waiting.err)
			}
			return d.admin.QueryRow(t.Context(), `SELECT backend_xid::text FROM `+waitForStandby+` AND backend_xid::text <> $1`, xid).Scan(&xid) == nil
		})
	}
	stillWaits("the first send")

	// The waiting backend is healthy, so a node that it holds up gives way, past the role's statement_timeout.
	begin(t, d.open(2*hasty), store.Root, write(put("", "behind"))).isTurnedAway()
	equal(t, "backends still waiting", d.count(waitForStandby+` AND backend_xid::text = '`+xid+`'`), 1)

	d.exec(`SELECT pg_cancel_backend(pid) FROM ` + waitForStandby)
	stillWaits("an operator's cancel")
	d.exec(`SELECT pg_terminate_backend(pid) FROM ` + waitForStandby)
	stillWaits("the backend's end")

	standby.Restart()
	equal(t, "the commit", waiting.succeeds()[0].Seq, store.Seq(3))
	primary.Crash()
	standby.Promote()
	equal(t, "the standby's head", recovers(t, open(t, standby.URL(d.url), patient)), store.Seq(3))
}
