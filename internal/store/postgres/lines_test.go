package postgres

import (
	"crypto/rand"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/test/pgtest"
)

// raceAcrossLines runs second on another line while first is complete but for its COMMIT.
func raceAcrossLines(t *testing.T, first, second *store.Write) (a, b store.Outcome) {
	d := sharedDatabase(t)
	s, proxy := d.proxied(patient)
	line := newLine(t, s)
	trap := proxy.Trap(appendSQL, pgtest.StallMidway)
	earlier := begin(t, s, store.Root, first)
	trap.Wait()
	later := begin(t, s, line, second)
	eventually(t, "the second write to wait", func() bool { return later.finished() || d.count(waitForLock) > 0 })
	trap.Release()
	return earlier.succeeds()[0], later.succeeds()[0]
}

func TestJobOnAnotherLineFailsNoNewJob(t *testing.T) {
	purge, register := write(put("", "a")), write(put("", "b"))
	purge.Jobs = []store.Job{{Subject: "files", Body: []byte(`{}`)}}
	register.Checks = []store.Check{{Kind: store.NoNewJob, ID: "files"}}
	first, second := raceAcrossLines(t, purge, register)
	equal(t, "jobs", len(first.Jobs), 1)
	equal(t, "second", second, store.Outcome{Failed: &register.Checks[0]})
}

func TestReceiptOnTwoLinesIsTakenOnce(t *testing.T) {
	a, b := write(put("", "a")), write(put("", "b"))
	a.Receipt, b.Receipt = receipt("key"), receipt("key")
	first, second := raceAcrossLines(t, a, b)
	equal(t, "first", first, store.Outcome{Seq: 1, Follows: "root"})
	equal(t, "second", second, store.Outcome{Duplicate: true})
}

func TestDeadlockBetweenLinesIsRerun(t *testing.T) {
	d := sharedDatabase(t)
	d.exec(`ALTER ROLE ` + d.name + ` SET deadlock_timeout = '100ms'`)
	s := d.open(patient)
	line := newLine(t, s)
	jobs := func(subjects ...string) *store.Write {
		w := write()
		for _, subject := range subjects {
			w.Jobs = append(w.Jobs, store.Job{Subject: subject, Body: []byte(`{}`)})
		}
		return w
	}
	// Each takes its first subject, and stops at the gate before it asks for the other's.
	d.exec(`SELECT pg_advisory_lock(1952543342, hashtext('gate') & 1023)`)
	one, two := begin(t, s, store.Root, jobs("a", "gate", "b")), begin(t, s, line, jobs("b", "gate", "a"))
	eventually(t, "both to wait", func() bool { return d.count(waitForLock) == 2 })
	d.exec(`SELECT pg_advisory_unlock_all()`)
	one.succeeds()
	two.succeeds()
	equal(t, "jobs", d.count("tarn.jobs"), 6)
}

func TestLongestKeysFitTheIndexes(t *testing.T) {
	s := sharedDatabase(t).open(patient)
	noise := func(n int) (text string) {
		for len(text) < n {
			text += rand.Text()
		}
		return text[:n]
	}
	var levels []string
	for range 64 {
		levels = append(levels, noise(28))
	}
	change := put(strings.Join(levels, store.Separator), noise(256))
	change.Claims = []string{noise(2048) + "/"}
	lease := store.Lease{ID: store.LeaseID(uuid.NewString()), Line: store.Root, Locks: []store.Lock{{Key: change.Key, Exclusive: true}}}
	_, err := s.QueueLease(t.Context(), lease, time.Minute)
	must(t, err)
	w := write(change)
	w.Lease, w.Receipt, w.Jobs = lease.ID, receipt(noise(2048)), []store.Job{{Subject: change.Claims[0], Body: []byte(`{}`)}}
	equal(t, "commit", begin(t, s, store.Root, w).succeeds()[0].Seq, store.Seq(1))

	found, err := s.Claimants(t.Context(), change.Claims[0])
	must(t, err)
	equal(t, "claimants", found, []store.Claimant{{Key: change.Key}})
}
