package pgtest

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

func eachVersion(t *testing.T, test func(t *testing.T, version int)) {
	for _, version := range Versions(t) {
		t.Run(strconv.Itoa(version), func(t *testing.T) { test(t, version) })
	}
}

func expectCode(t *testing.T, err error, code string) {
	t.Helper()
	var refusal *pgconn.PgError
	if !errors.As(err, &refusal) || refusal.Code != code {
		t.Fatalf("got %v, want SQLSTATE %s", err, code)
	}
}

func TestDatabaseIsLikeProduction(t *testing.T) {
	eachVersion(t, func(t *testing.T, version int) {
		s := Shared(t, version)
		url := s.NewDatabase(t)
		conn := connect(t, url)
		expect(t, conn, "SELECT current_setting('server_version_num')::int / 10000", version)
		expect(t, conn, "SHOW is_superuser", "off")
		expect(t, conn, "SHOW fsync", "on")
		if version == slices.Max(Versions(t)) { // Older builds may lack ICU.
			expect(t, conn, `SELECT 'a' < 'B' AND 'a' > 'B' COLLATE "C"`, true)
		}
		execute(t, conn, "SET timezone = 'UTC'; CREATE SCHEMA own; DO 'BEGIN END'")
		expect(t, connect(t, s.AdminURL(url)), "SELECT current_setting('is_superuser') || to_regnamespace('own')", "onown")
		_, err := pgx.Connect(t.Context(), url+"&password=wrong")
		expectCode(t, err, "28P01")
	})
}

func TestCommitsSurviveCrashAndStop(t *testing.T) {
	eachVersion(t, func(t *testing.T, version int) {
		s := Start(t, Options{Version: version, Settings: map[string]string{"work_mem": "5MB"}})
		url := s.NewDatabase(t)
		conn := connect(t, url)
		execute(t, conn, "CREATE TABLE numbers (n int); CREATE UNLOGGED TABLE fragile (n int)")
		// Only recovery from a crash empties an unlogged table.
		for i, down := range []func(){s.Crash, s.Stop} {
			execute(t, conn, "INSERT INTO numbers VALUES (1); INSERT INTO fragile VALUES (1)")
			down()
			if _, err := pgx.Connect(t.Context(), url); err == nil || conn.Ping(t.Context()) == nil {
				t.Fatal("the server still answers")
			}
			s.Restart()
			conn = connect(t, url)
			expect(t, conn, countRows, i+1)
			expect(t, conn, "SELECT count(*) FROM fragile", i)
			expect(t, conn, "SHOW work_mem", "5MB")
		}
	})
}

func TestStandbyTakesOverWithTLS(t *testing.T) {
	eachVersion(t, func(t *testing.T, version int) {
		primary := Start(t, Options{Version: version, TLS: true})
		standby := primary.StartStandby(t)
		url := primary.NewDatabase(t)
		conn := connect(t, url)
		expect(t, conn, "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()", true)
		expect(t, connect(t, standby.AdminURL(primary.url(nil, "postgres"))), "SELECT pg_is_in_recovery()", true)
		execute(t, conn, "CREATE TABLE numbers (n int)")

		standby.Stop()
		done := commit(t, conn, 1)
		must(t, poll("the commit to wait for the standby", func() (bool, error) {
			waiting, err := primary.admin("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep'")
			return waiting == "1", err
		}))
		standby.Restart()
		must(t, <-done)

		primary.Crash()
		standby.Promote()
		conn = connect(t, standby.URL(url))
		must(t, <-commit(t, conn, 2))
		expect(t, conn, countRows, 2)
	})
}

func TestPgBouncerSharesSessions(t *testing.T) {
	eachVersion(t, func(t *testing.T, version int) {
		s := Shared(t, version)
		url := s.StartPgBouncer(t, s.NewDatabase(t))
		_, err := connect(t, url).Prepare(t.Context(), "mine", "SELECT 1")
		must(t, err)
		_, err = connect(t, url).Prepare(t.Context(), "mine", "SELECT 2")
		expectCode(t, err, "42P05") // The second client got the first one's backend.
	})
}

func TestServerEndsWithAKilledTestBinary(t *testing.T) {
	if os.Getenv("PGTEST_VICTIM") != "" {
		s := Start(t, Options{})
		fmt.Printf("%d %q\n", s.postmaster.Pid, s.dir)
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	victim := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), "PGTEST_VICTIM=1")
	in, err := victim.StdinPipe()
	must(t, err)
	defer in.Close()
	out, err := victim.StdoutPipe()
	must(t, err)
	must(t, victim.Start())
	var pid int
	var dir string
	_, err = fmt.Fscanf(bufio.NewReader(out), "%d %q", &pid, &dir)
	must(t, err)
	must(t, victim.Process.Kill())
	_ = victim.Wait()
	must(t, poll("the server and its files to go", func() (bool, error) {
		_, err := os.Stat(dir)
		return dead(pid) && errors.Is(err, os.ErrNotExist), nil
	}))
}

func TestChoiceOfVersions(t *testing.T) {
	for _, c := range []struct {
		have  []int
		which string
		ci    bool
		want  []int // nil: an error
	}{
		{[]int{15, 16, 18}, "", true, []int{15, 18}},
		{[]int{15, 16, 18}, "all", false, []int{15, 16, 18}},
		{[]int{15}, "", false, []int{15}},
		{[]int{15, 16}, "", true, nil},
		{[]int{17, 18}, "", true, nil},
		{[]int{15, 18}, "every", false, nil},
		{nil, "", false, nil},
	} {
		if got, err := choose(c.have, c.which, c.ci); !slices.Equal(got, c.want) || (err != nil) != (c.want == nil) {
			t.Errorf("%+v gave %v, %v", c, got, err)
		}
	}
	if _, err := create(Options{Version: 9}); !errors.Is(err, errMissing) {
		t.Errorf("starting a version that is not installed = %v, want advice to install it", err)
	}
}
