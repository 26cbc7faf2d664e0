package postgres

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tarncatalog/tarn/internal/store"
)

// With a limit of 1, one of the two pools has no connection at all.
func TestFullServerIsNotAnOutage(t *testing.T) {
	for _, limit := range []int{1, 3} {
		t.Run(fmt.Sprint("limit of ", limit), func(t *testing.T) {
			d := sharedDatabase(t)
			s := d.open(patient)
			eventually(t, "the first connection to close", func() bool { return d.count(backends) == 0 })
			recovers(t, s)
			d.exec(fmt.Sprintf(`ALTER ROLE %s CONNECTION LIMIT %d`, d.name, limit))
			var callers errgroup.Group
			for range 16 {
				callers.Go(func() (err error) {
					line, err := s.CreateLine(t.Context(), store.Origin{}, false)
					for i := 0; i < 5 && err == nil; i++ {
						if _, err = s.Append(t.Context(), line, []*store.Write{write(put("", "a"))}); err == nil {
							_, err = head(t, s)
						}
					}
					return err
				})
			}
			must(t, callers.Wait())
			equal(t, "commits", d.count("tarn.commits"), 80)
			equal(t, "the server refused a connection", s.crowd.until.Load() != nil, true)

			d.exec(`ALTER ROLE ` + d.name + ` CONNECTION LIMIT 0; SELECT pg_terminate_backend(pid, 10000) FROM ` + backends)
			failsFast(t, s)
			d.exec(`ALTER ROLE ` + d.name + ` CONNECTION LIMIT 1`)
			recovers(t, s)
		})
	}
}

func TestLeasesForAHeldLineLeaveConnectionsForOthers(t *testing.T) {
	d := sharedDatabase(t)
	s := d.open(patient)
	held, holder := newLine(t, s), connect(t, d.server.AdminURL(d.url))
	_, err := holder.Exec(t.Context(), fmt.Sprintf(`BEGIN; SELECT FROM tarn.lines WHERE id = %d FOR UPDATE`, held))
	must(t, err)
	var callers errgroup.Group
	for i := range 24 {
		callers.Go(func() error {
			_, err := s.QueueLease(t.Context(), store.Lease{ID: store.LeaseID(fmt.Sprint(i)), Line: held, Locks: []store.Lock{{}}}, time.Minute)
			return err
		})
	}
	d.await(waitForLock)
	equal(t, "a commit on another line", commit(t, s, "free").Seq, store.Seq(1))
	equal(t, "backends that wait", d.count(waitForLock), 1)
	_, err = holder.Exec(t.Context(), `COMMIT`)
	must(t, errors.Join(err, callers.Wait()))
	equal(t, "leases", d.count("tarn.leases"), 24)
}
