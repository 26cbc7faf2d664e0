package postgres

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/test/pgtest"
)

const (
	patient = time.Minute // a Timeout that a passing test never reaches
	hasty   = time.Second // one that the test means to reach

	appendSQL = "tarn.append_1"
)

// database is an empty database, and a superuser's view of it.
type database struct {
	t      testing.TB
	server *pgtest.Server
	url    string
	name   string // also that of its owner
	admin  *pgx.Conn
}

func newDatabase(t testing.TB, server *pgtest.Server) *database {
	d := &database{t: t, server: server, url: server.NewDatabase(t)}
	d.admin = connect(t, server.AdminURL(d.url))
	d.name = d.admin.Config().Database
	return d
}

func sharedDatabase(t *testing.T) *database {
	t.Parallel()
	return newDatabase(t, pgtest.Shared(t, 0))
}

func connect(t testing.TB, url string) *pgx.Conn {
	conn, err := pgx.Connect(t.Context(), url)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func open(t testing.TB, url string, timeout time.Duration) *Store {
	t.Helper()
	s, err := Open(t.Context(), url, Options{Timeout: timeout})
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func (d *database) open(timeout time.Duration) *Store { return open(d.t, d.url, timeout) }

// proxied opens a store behind a proxy of its own.
func (d *database) proxied(timeout time.Duration) (*Store, *pgtest.Proxy) {
	proxy := pgtest.NewProxy(d.t, d.url)
	return open(d.t, proxy.URL, timeout), proxy
}

func (d *database) exec(sql string) {
	d.t.Helper()
	_, err := d.admin.Exec(d.t.Context(), sql)
	must(d.t, err)
}

func (d *database) count(from string) (n int) {
	d.t.Helper()
	must(d.t, d.admin.QueryRow(d.t.Context(), `SELECT count(*) FROM `+from).Scan(&n))
	return n
}

const (
	backends       = `pg_stat_activity WHERE datname = current_database() AND application_name = 'tarn'`
	waitForLock    = backends + ` AND wait_event_type = 'Lock'`
	waitForStandby = backends + ` AND wait_event = 'SyncRep'`
	inTransaction  = backends + ` AND backend_xid IS NOT NULL`
)

// await returns once the database has a row in from.
func (d *database) await(from string) {
	d.t.Helper()
	eventually(d.t, from, func() bool { return d.count(from) > 0 })
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	deadline := time.After(20 * time.Second)
	for tick := time.Tick(10 * time.Millisecond); !holds(); {
		select {
		case <-tick:
		case <-deadline:
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t testing.TB, what string, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func put(parent, name string) store.Change {
	return store.Change{Row: store.Row{Key: store.Key{Parent: parent, Name: name}, Kind: "table", ID: name, Body: []byte(`{}`)}}
}

func write(changes ...store.Change) *store.Write {
	return &store.Write{Header: store.Header{ID: uuid.NewString(), Time: time.Now()}, Changes: changes}
}

func newLine(t testing.TB, s *Store) store.LineID {
	t.Helper()
	line, err := s.CreateLine(t.Context(), store.Origin{Owner: store.Root, Token: uuid.NewString()}, false)
	must(t, err)
	return line
}

func receipt(key string) *store.Receipt {
	return &store.Receipt{Scope: "scope", Key: key, Result: []byte(`{}`), Time: time.Now()}
}

// pending is an Append under way.
type pending struct {
	t        testing.TB
	done     chan struct{}
	outcomes []store.Outcome
	err      error
}

func begin(t testing.TB, s *Store, line store.LineID, writes ...*store.Write) *pending {
	p := &pending{t: t, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		p.outcomes, p.err = s.Append(t.Context(), line, writes)
	}()
	return p
}

func (p *pending) finished() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

func (p *pending) wait() error {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(30 * time.Second):
		p.t.Fatal("Append hangs")
	}
	return p.err
}

func (p *pending) succeeds() []store.Outcome {
	p.t.Helper()
	must(p.t, p.wait())
	return p.outcomes
}

func (p *pending) isUnknown() {
	p.t.Helper()
	if err := p.wait(); err == nil || errors.Is(err, store.ErrRolledBack) {
		p.t.Fatalf("Append = %v, want an unknown outcome", err)
	}
}

func (p *pending) isTurnedAway() {
	p.t.Helper()
	if err := p.wait(); !errors.Is(err, store.ErrRolledBack) || !errors.Is(err, store.ErrUnavailable) {
		p.t.Fatalf("Append = %v, want ErrRolledBack and ErrUnavailable", err)
	}
}

// commit puts one entry on the root line.
func commit(t testing.TB, s *Store, name string) store.Head {
	t.Helper()
	w := write(put("", name))
	return store.Head{Seq: begin(t, s, store.Root, w).succeeds()[0].Seq, ID: w.Header.ID}
}

func head(t testing.TB, s *Store) (store.Seq, error) {
	heads, err := s.Heads(t.Context(), []store.LineID{store.Root})
	return heads[store.Root].Seq, err
}

// recovers waits until s answers again, and returns the root line's head.
func recovers(t testing.TB, s *Store) (seq store.Seq) {
	t.Helper()
	eventually(t, "the store to recover", func() bool {
		var err error
		seq, err = head(t, s)
		return err == nil
	})
	return seq
}
