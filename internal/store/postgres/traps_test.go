package postgres

import (
	"testing"

	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/test/pgtest"
)

func TestTrapLockInsideTheValidatingStatement(t *testing.T) {
	eachVersion(t, func(t *testing.T, d *database) {
		for _, isolation := range []string{"read committed", "repeatable read", "serializable"} {
			d.exec(`ALTER DATABASE ` + d.name + ` SET default_transaction_isolation = '` + isolation + `'`)
			first, proxy := d.proxied(patient)
			second := d.open(patient)
			for _, dropWins := range []bool{true, false} {
				name := isolation + map[bool]string{true: " dropped", false: " kept"}[dropWins]
				parent, base := store.Key{Name: name}, commit(t, second, name)
				drop, create := write(store.Change{Row: store.Row{Key: parent, Dead: true}}), write(put(name, "child"))
				drop.Base, drop.Checks = base, []store.Check{{Kind: store.Empty, Key: store.Key{Parent: name}}}
				create.Base, create.Checks = base, []store.Check{{Kind: store.Alive, Key: parent, ID: name}}
				winner, loser := create, drop
				if dropWins {
					winner, loser = drop, create
				}

				trap := proxy.Trap(appendSQL, pgtest.StallMidway)
				won := begin(t, first, store.Root, winner)
				trap.Wait()
				lost := begin(t, second, store.Root, loser)
				d.await(waitForLock)
				trap.Release()
				equal(t, name+": winner", won.succeeds()[0].Seq, base.Seq+1)
				equal(t, name+": loser", lost.succeeds(), []store.Outcome{{Failed: &loser.Checks[0]}})
			}
		}
	})
}

func TestTrapInteractiveTransaction(t *testing.T) {
	d := sharedDatabase(t)
	frozen, proxy := d.proxied(patient)
	other := d.open(patient)
	commit(t, frozen, "warm")

	// The node never hears the answer to its first round trip, and yet its commit is complete.
	trap := proxy.Trap("BEGIN", pgtest.HoldReply)
	held := begin(t, frozen, store.Root, write(put("", "held")))
	trap.Wait()
	equal(t, "commits after one round trip", d.count("tarn.commits"), 2)
	equal(t, "open transactions", d.count(inTransaction), 0)
	equal(t, "the other node's commit", commit(t, other, "other").Seq, store.Seq(3))

	statements := proxy.Count("")
	trap.Release()
	equal(t, "the frozen node's commit", held.succeeds()[0].Seq, store.Seq(2))
	equal(t, "statements after the first round trip", proxy.Count("")-statements, 0)
}

func TestTrapStalledStreamTimesOut(t *testing.T) {
	d := sharedDatabase(t)
	if d.server.Version() < 17 {
		t.Skip("transaction_timeout needs PostgreSQL 17; CI has it")
	}
	// The role's own, longer timer is already running when the transaction sets its limit.
	d.exec(`ALTER ROLE ` + d.name + ` SET transaction_timeout = '1h'`)
	s, proxy := d.proxied(hasty)
	trap := proxy.Trap(appendSQL, pgtest.StallMidway)
	stalled := begin(t, s, store.Root, write(put("", "stalled")))
	trap.Wait()
	must(t, s.Close()) // Nobody is left to wait for the line, or to end its holder.
	stalled.isUnknown()
	eventually(t, "the line to be free", func() bool { return d.count(inTransaction) == 0 })
	equal(t, "commits", d.count("tarn.commits"), 0)
}

func TestTrapStalledStreamIsEndedByAnotherNode(t *testing.T) {
	eachVersion(t, func(t *testing.T, d *database) {
		s, proxy := d.proxied(patient)
		other := d.open(2 * hasty)
		commit(t, other, "warm")
		// Two transactions of the same role are older still. One holds nobody up,
		// and the other holds someone up over a table that is not Tarn's.
		idle, busy, behind := connect(t, d.url), connect(t, d.url), connect(t, d.url)
		_, err := idle.Exec(t.Context(), `CREATE TABLE public.mine AS SELECT 1 n; COMMIT; BEGIN; INSERT INTO tarn.nodes VALUES ('n', '{}', now(), 1, 1)`)
		must(t, err)
		_, err = busy.Exec(t.Context(), `BEGIN; UPDATE public.mine SET n = 2`)
		must(t, err)
		queued := behind.PgConn().Exec(t.Context(), `UPDATE public.mine SET n = 3`)
		d.await(`pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`)

		trap := proxy.Trap(appendSQL, pgtest.StallMidway)
		stalled := begin(t, s, store.Root, write(put("", "stalled")))
		trap.Wait()
		equal(t, "the other node's commit", commit(t, other, "other").Seq, store.Seq(2))
		trap.Release()
		equal(t, "the stalled commit, sent again", stalled.succeeds()[0].Seq, store.Seq(3))
		equal(t, "commits", d.count("tarn.commits"), 3)

		must(t, idle.Ping(t.Context()))
		_, err = busy.Exec(t.Context(), `COMMIT`)
		must(t, err)
		must(t, queued.Close())
	})
}

// A lost batch holds a winner with a receipt and a job, and a loser. Run twice, it would
// have other outcomes: its winner would be a duplicate, and its last write would land again.
func TestTrapLookingForTheCommitWithoutLockAndEpoch(t *testing.T) {
	d := sharedDatabase(t)
	s, proxy := d.proxied(patient)
	for _, c := range []struct {
		name string
		mode pgtest.Mode
		lose func(*pgtest.Trap, *pending)
	}{
		{"cut before", pgtest.HoldRequest, func(trap *pgtest.Trap, _ *pending) { trap.Cut() }},
		{"cut midway", pgtest.StallMidway, func(trap *pgtest.Trap, _ *pending) { trap.Cut() }},
		{"cut after", pgtest.HoldReply, func(trap *pgtest.Trap, _ *pending) { trap.Cut() }},
		{"COMMIT arrives while the resend waits", pgtest.StallMidway, func(trap *pgtest.Trap, _ *pending) {
			trap.CutClient()
			d.await(waitForLock)
			trap.Release()
		}},
		{"delivered after the resend", pgtest.HoldRequest, func(trap *pgtest.Trap, p *pending) {
			trap.CutClient()
			p.succeeds()
			trap.Release()
		}},
		{"delivered after a later batch", pgtest.HoldRequest, func(trap *pgtest.Trap, p *pending) {
			trap.CutClient()
			p.succeeds()
			begin(t, s, store.Root, write()).succeeds()
			trap.Release()
		}},
	} {
		base := commit(t, s, c.name)
		winner, loser, blind := write(put(c.name, "a")), write(put(c.name, "a")), write(put(c.name, "b"))
		winner.Receipt, winner.Jobs = receipt(c.name), []store.Job{{Subject: c.name, Body: []byte(`{}`)}}
		loser.Base, loser.Checks = base, []store.Check{{Kind: store.Unchanged, Key: winner.Changes[0].Key}}

		trap := proxy.Trap(appendSQL, c.mode)
		p := begin(t, s, store.Root, winner, loser, blind)
		trap.Wait()
		c.lose(trap, p)
		outcomes := p.succeeds()

		jobs, err := s.JobsOn(t.Context(), c.name)
		must(t, err)
		equal(t, c.name+": jobs", len(jobs), 1)
		equal(t, c.name+": outcomes", outcomes, []store.Outcome{
			{Seq: base.Seq + 1, Follows: base.ID, Jobs: []store.JobID{jobs[0].ID}},
			{Failed: &loser.Checks[0]},
			{Seq: base.Seq + 2, Follows: winner.Header.ID},
		})
		equal(t, c.name+": commits", d.count("tarn.commits"), int(base.Seq)+2)
		stored, err := s.Receipt(t.Context(), "scope", c.name)
		must(t, err)
		equal(t, c.name+": receipt", stored.Seq, base.Seq+1)
	}
}
