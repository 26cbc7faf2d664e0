package pgtest

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	insert    = "INSERT INTO numbers VALUES ($1)"
	countRows = "SELECT count(*) FROM numbers"
	// countWriters counts open transactions that have written to the table.
	countWriters = "SELECT count(*) FROM pg_locks WHERE relation = 'numbers'::regclass AND mode = 'RowExclusiveLock'" +
		" AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
)

func connect(t *testing.T, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	must(t, err)
	t.Cleanup(func() { _ = conn.PgConn().Conn().Close() })
	return conn
}

func execute(t *testing.T, conn *pgx.Conn, sql string) {
	t.Helper()
	_, err := conn.Exec(t.Context(), sql)
	must(t, err)
}

func value[T any](t *testing.T, conn *pgx.Conn, sql string) (v T) {
	t.Helper()
	must(t, conn.QueryRow(t.Context(), sql).Scan(&v))
	return v
}

func expect[T comparable](t *testing.T, conn *pgx.Conn, sql string, want T) {
	t.Helper()
	if got := value[T](t, conn, sql); got != want {
		t.Fatalf("%s = %v, want %v", sql, got, want)
	}
}

// proxied returns a proxy to a new database that has one table, and a connection that avoids it.
func proxied(t *testing.T) (*Proxy, *pgx.Conn) {
	url := Shared(t, 0).NewDatabase(t)
	direct := connect(t, url)
	execute(t, direct, "CREATE TABLE numbers (n int)")
	return NewProxy(t, url), direct
}

// commit inserts n in one pipeline, in the background.
func commit(t *testing.T, conn *pgx.Conn, n int) <-chan error {
	batch := &pgx.Batch{}
	batch.Queue("BEGIN")
	batch.Queue(insert, n)
	batch.Queue("COMMIT")
	done := make(chan error, 1)
	go func() { done <- conn.SendBatch(t.Context(), batch).Close() }()
	return done
}

func TestTraps(t *testing.T) {
	p, direct := proxied(t)
	for _, c := range []struct {
		name          string
		mode          Mode
		rows, writers int // while the trap holds
	}{{"HoldRequest", HoldRequest, 0, 0}, {"StallMidway", StallMidway, 0, 1}, {"HoldReply", HoldReply, 1, 0}} {
		for _, queryMode := range []string{"cache_statement", "cache_describe", "describe_exec", "exec"} {
			for _, ending := range []string{"release", "cut", "delay"} {
				t.Run(c.name+"/"+queryMode+"/"+ending, func(t *testing.T) {
					execute(t, direct, "TRUNCATE numbers")
					conn := connect(t, p.URL+"&default_query_exec_mode="+queryMode)
					before := p.Count("INSERT")
					trap := p.Trap("INSERT", c.mode)
					done := commit(t, conn, 1)
					<-trap.Caught()
					expect(t, direct, countWriters, c.writers)
					expect(t, direct, countRows, c.rows)
					if len(done) != 0 || p.Count("INSERT") != before+1 {
						t.Fatalf("%d answers and %d executions, want 0 and 1", len(done), p.Count("INSERT")-before)
					}
					switch ending {
					case "release":
						trap.Release()
						must(t, <-done)
						must(t, <-commit(t, conn, 2))
						expect(t, direct, countRows, 2)
					case "cut":
						trap.Cut()
						if <-done == nil {
							t.Fatal("the commit succeeded on a cut connection")
						}
						execute(t, direct, "BEGIN; LOCK numbers; COMMIT") // Waits for the backend to end.
						expect(t, direct, countRows, c.rows)
					case "delay":
						trap.CutClient()
						if <-done == nil {
							t.Fatal("the commit succeeded on a cut connection")
						}
						expect(t, direct, countWriters, c.writers)
						expect(t, direct, countRows, c.rows)
						trap.Release()
						expect(t, direct, countRows, 1)
					}
				})
			}
		}
	}
}

func TestTrapKnowsAStatementPreparedEarlier(t *testing.T) {
	p, direct := proxied(t)
	conn := connect(t, p.URL)
	must(t, <-commit(t, conn, 1))
	trap := p.Trap("INSERT", HoldRequest)
	expect(t, conn, countRows, 1)
	done := commit(t, conn, 2)
	trap.Wait()
	expect(t, direct, countRows, 1)
	trap.Release()
	must(t, <-done)
}

func TestStalledBackendCanBeTerminated(t *testing.T) {
	p, direct := proxied(t)
	conn := connect(t, p.URL)
	terminate := fmt.Sprintf("SELECT pg_terminate_backend(%d, 60000)", conn.PgConn().PID())
	trap := p.Trap("INSERT", StallMidway)
	done := commit(t, conn, 1)
	trap.Wait()
	expect(t, direct, terminate, true)
	trap.Release()
	if <-done == nil {
		t.Fatal("a terminated backend committed")
	}
	expect(t, direct, countRows, 0)
}

func TestCancelsPassOnlyWhenAsked(t *testing.T) {
	p, direct := proxied(t)
	for _, forward := range []bool{false, true} {
		conn := connect(t, p.URL)
		must(t, <-commit(t, conn, 1))
		execute(t, direct, "BEGIN; LOCK numbers")
		done := commit(t, conn, 2)
		must(t, poll("the insert to block", func() (bool, error) { return value[int](t, direct, countWriters) == 1, nil }))
		must(t, conn.PgConn().CancelRequest(t.Context()))
		if forward {
			var refusal *pgconn.PgError
			if err := <-done; !errors.As(err, &refusal) || refusal.Code != "57014" {
				t.Fatalf("cancelled commit = %v, want query_canceled", err)
			}
			execute(t, direct, "COMMIT")
		} else {
			execute(t, direct, "COMMIT")
			must(t, <-done)
			p.ForwardCancels(true)
		}
	}
}

func TestOutages(t *testing.T) {
	p, direct := proxied(t)
	conn := connect(t, p.URL+"&default_query_exec_mode=exec")
	p.Refuse(true)
	if _, err := pgx.Connect(t.Context(), p.URL); err == nil {
		t.Fatal("connected while refused")
	}
	p.Refuse(false)

	p.Blackhole(true)
	done := commit(t, conn, 1)
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := pgx.Connect(ctx, p.URL); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("connecting to a blackhole = %v, want a timeout", err)
	}
	expect(t, direct, countRows, 0)
	p.Blackhole(false)
	must(t, <-done)

	p.CutAll()
	if conn.Ping(t.Context()) == nil {
		t.Fatal("a connection survived CutAll")
	}
	expect(t, connect(t, p.URL), countRows, 1)
}

func TestCutRandomly(t *testing.T) {
	const attempts = 30
	var rounds [2]Cuts
	for i := range rounds {
		p, direct := proxied(t)
		p.CutRandomly("INSERT", 0.7, 1)
		acknowledged := 0
		for n := range attempts {
			if <-commit(t, connect(t, p.URL), n) == nil {
				acknowledged++
			}
		}
		c := p.Cuts()
		if min(c.Before, c.Midway, c.After, c.Delayed, acknowledged) == 0 || acknowledged+c.Before+c.Midway+c.After+c.Delayed != attempts {
			t.Fatalf("%d acknowledged and %+v, want some of each and %d in all", acknowledged, c, attempts)
		}
		landed := acknowledged + c.After + c.Delayed
		must(t, poll("delayed commits", func() (bool, error) { return value[int](t, direct, countRows) >= landed, nil }))
		expect(t, direct, countRows, landed)
		rounds[i] = c
	}
	if rounds[0] != rounds[1] {
		t.Fatalf("one seed gave %+v", rounds)
	}
}
