//go:build unix

package upgrade

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/test/harness"
	"github.com/tarncatalog/tarn/test/pgtest"
)

// In these tests this tree is the older release.

var thisNumber, nextNumber = fmt.Sprint(store.NewestFormat), fmt.Sprint(nextFormat)

func (s *site) connect() *pgx.Conn {
	db, err := pgx.Connect(s.t.Context(), s.url)
	must(s.t, err)
	s.t.Cleanup(func() { _ = db.Close(context.Background()) })
	return db
}

func count(t *testing.T, db *pgx.Conn, from string) (n int) {
	t.Helper()
	must(t, db.QueryRow(t.Context(), `SELECT count(*) FROM `+from).Scan(&n))
	return n
}

// wantShutOut checks that neither this tree's server nor its tools will open the store.
func (s *site) wantShutOut() {
	s.t.Helper()
	_, serve := s.launch(current)
	_, fsck := tarn(current.binary(s.t), append([]string{"fsck"}, s.storeFlags()...)...)
	for _, err := range []error{serve, fsck} {
		if text := fmt.Sprint(err); !strings.Contains(text, "the store is in format "+nextNumber) || !strings.Contains(text, "run Tarn next") {
			s.t.Fatalf("want a refusal that names the format and the release that can use it, not: %v", err)
		}
	}
}

func TestRollingBackIsSafeUntilFinalize(t *testing.T) {
	t.Parallel()
	t.Run("under load", func(t *testing.T) { rolling(t, current, next) })
	t.Run("on SQLite", func(t *testing.T) {
		s := onSQLite(t)
		restarts(s, current, next)
		n := s.start(next)
		ask := &teller{TB: t, turns: []*side{{current, n}}}
		ask.want("upgrade finalize", "old-format", thisNumber, "format", nextNumber)
		ask.wantSnapshots("main", "payments", "11 13")
		must(t, n.Stop())
		s.wantShutOut()
		s.fsck(next)
	})
}

func TestMigrationGivesWayToALongReader(t *testing.T) {
	t.Parallel()
	s := onPostgres(t)
	next.binary(t)
	old, db := s.start(current), s.connect()
	reader, err := s.connect().Begin(t.Context())
	must(t, err)
	_, err = reader.Exec(t.Context(), `SELECT FROM tarn.entries`)
	must(t, err)

	started := make(chan error, 1)
	go func() {
		_, err := s.launch(next)
		started <- err
	}()
	await(t, "the migration waits for the reader", func() bool {
		return count(t, db, `pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock' AND query LIKE '%tarn.migrations%'`) > 0
	})
	ask := &teller{TB: t, turns: []*side{{current, old}}}
	ask.run("namespace create work owner=ana")
	ask.want("namespace show work", "properties.owner", "ana")
	if len(started) > 0 || count(t, db, `pg_tables WHERE tablename = 'added'`) > 0 {
		t.Fatal("the migration ended while the reader held its table")
	}
	must(t, reader.Rollback(t.Context()))
	must(t, <-started)
	count(t, db, `tarn.added`)
}

func TestFinalizeFencesAPausedNode(t *testing.T) {
	t.Parallel()
	s := onPostgres(t)
	next.binary(t)
	// The old node leads, and its lease outlasts the test. So only the format can stop it.
	proxy := pgtest.NewProxy(t, s.url)
	old := s.start(current, "--store", proxy.URL, "--lock-ttl", "10m")
	toOld := &teller{TB: t, turns: []*side{{current, old}}}
	await(t, "the old node leads", func() bool { return pluck(toOld.run("nodes"), "0.leader") == "true" })
	bounded, upgraded, db := s.start(current, "--reads", "bounded"), s.start(next), s.connect()
	toNew := &teller{TB: t, turns: []*side{{next, upgraded}}}
	all := &teller{TB: t, turns: []*side{{next, upgraded}, {current, old}, {current, bounded}}}

	toNew.run("namespace create work owner=ana")
	created := toNew.send(http.StatusOK, harness.CreateTable("orders", nil)).Body
	all.want("upgrade status", "format", thisNumber, "target-format", nextNumber, "blocking.*", old.name+" "+bounded.name)
	all.refused("upgrade finalize", "would shut out these live nodes: "+old.name)
	for _, n := range []*node{old, bounded} { // These reads also fill their caches.
		await(t, n.name+" has the table", func() bool { return errOf(n.Do(harness.LoadTable("orders"))) == nil })
	}
	all.want("namespace show work", "properties.owner", "ana")

	// It pauses with a commit decided and on its way.
	commit, request := proxy.Trap("tarn.append_", pgtest.HoldRequest), toNew.prepare("main", "orders", 1).Request()
	answer := make(chan harness.Reply, 1)
	go func() {
		reply, _ := old.Send(request)
		answer <- reply
	}()
	commit.Wait()
	must(t, old.Signal(syscall.SIGSTOP))
	must(t, bounded.Signal(syscall.SIGSTOP))
	await(t, "the paused nodes count as lost", func() bool {
		return pluck(toNew.send(http.StatusOK, get("/tarn/v1/upgrade")).Body, "nodes.*.state") == "lost lost serving"
	})
	toNew.want("upgrade finalize", "old-format", thisNumber, "format", nextNumber)
	toNew.run("namespace create later owner=bo")
	toNew.want("namespace show later", "properties.owner", "bo")
	if count(t, db, `tarn.entries WHERE name = 'later' AND body->'v2'->>'owner' = 'bo'`) != 1 {
		t.Fatal("the new format is not in use")
	}
	expired := plantJob(t, db, created)
	commits := count(t, db, `tarn.commits`)

	firstRound, secondRound := proxy.Trap(pendingJobsSQL, pgtest.HoldRequest), proxy.Trap(pendingJobsSQL, pgtest.HoldRequest)
	commit.Release()
	must(t, old.Signal(syscall.SIGCONT))
	must(t, bounded.Signal(syscall.SIGCONT))
	if reply := <-answer; reply.Status != http.StatusServiceUnavailable {
		t.Fatalf("the commit that was on its way got %d %s, want 503", reply.Status, reply.Body)
	}
	for _, n := range []*node{bounded, old} {
		for _, r := range []harness.Request{
			harness.LoadTable("orders"), harness.ListTables(), get("/v1/namespaces/later"), get("/api/v2/trees/main/entries"), get("/tarn/v1/catalogs/lake/log"),
			get("/readyz"), request, harness.CreateTable("late", nil), post("/tarn/v1/catalogs/lake/create-ref", object{"kind": "tag", "name": "late"}),
		} {
			if reply, err := n.Send(r); err != nil || reply.Status != http.StatusServiceUnavailable || !strings.Contains(string(reply.Body), "run Tarn next") {
				t.Errorf("%s: %s %s = %d %s, %v; want a 503 that names the release", n.name, r.Method, r.Path, reply.Status, reply.Body, err)
			}
		}
	}
	firstRound.Wait()
	firstRound.Release()
	secondRound.Wait() // So it has done all that it would with the first.
	secondRound.Release()
	if _, err := os.Stat(expired); err != nil || count(t, db, `tarn.jobs WHERE NOT done`) != 1 || count(t, db, `tarn.commits`) != commits {
		t.Fatalf("a fenced node has committed or run a job (%v)", err)
	}
	await(t, "both are listed as fenced", func() bool { return pluck(toNew.run("nodes"), "*.state") == "fenced fenced serving" })
	s.wantShutOut()

	must(t, old.Stop())
	awaitGone(t, expired) // The new node leads now.
	toNew.append("main", "orders", 2)
	toNew.wantSnapshots("main", "orders", "2")
	s.fsck(next)
}

const pendingJobsSQL = "WHERE NOT done AND"

// plantJob leaves a job for the leader, which is to delete the file whose path it returns.
func plantJob(t *testing.T, db *pgx.Conn, table []byte) string {
	dir := pluck(table, "metadata.location") + "/"
	file := dir + "metadata/00000-expired.metadata.json"
	path := strings.TrimPrefix(file, "file://")
	must(t, os.WriteFile(path, []byte("{}"), 0o600))
	body := object{"warehouse": "file://" + filepath.Dir(filepath.Dir(path)), "table": "work.orders", "dirs": []string{dir}, "expired": []string{file}}
	must(t, errOf(db.Exec(t.Context(), `INSERT INTO tarn.jobs (subject, body) VALUES ($1, $2)`, pluck(table, "metadata.table-uuid"), body)))
	return path
}
