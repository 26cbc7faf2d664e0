package postgres

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/test/pgtest"
)

func refusesToOpen(t *testing.T, url, want string) (said string) {
	t.Helper()
	s, err := Open(t.Context(), url, Options{})
	if err == nil {
		_ = s.Close()
	}
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("Open = %v, want an error that says %q", err, want)
	}
	return err.Error()
}

func TestNodesThatStartTogetherMigrateOnce(t *testing.T) {
	d := sharedDatabase(t)
	d.exec(`ALTER DATABASE ` + d.name + ` SET default_transaction_isolation = serializable`)
	// PgBouncer has only 4 backends to give.
	for url, together := range map[string]int{d.url: 8, d.server.StartPgBouncer(t, d.url): 4} {
		d.exec(`DROP SCHEMA IF EXISTS tarn CASCADE; SELECT pg_advisory_lock(1952543342)`)
		opened := make(chan error, 8)
		for range cap(opened) {
			go func() {
				s, err := Open(t.Context(), url, Options{Timeout: patient})
				if err == nil {
					err = s.Close()
				}
				opened <- err
			}()
		}
		eventually(t, "all to find the database empty", func() bool { return d.count(waitForLock) == together })
		d.exec(`SELECT pg_advisory_unlock_all()`)
		for range cap(opened) {
			must(t, <-opened)
		}
		scripts, err := store.PendingMigrations(migrations, 0)
		must(t, err)
		equal(t, "migrations", d.count("tarn.migrations"), len(scripts))
		equal(t, "lines", d.count("tarn.lines"), 1)
	}
}

func TestUnfitDatabasesAreRefused(t *testing.T) {
	d := sharedDatabase(t)
	d.exec(`REVOKE CREATE ON DATABASE ` + d.name + ` FROM ` + d.name)
	refusesToOpen(t, d.url, `set up the "tarn" schema: ERROR: permission denied for database`)

	d.exec(`CREATE SCHEMA tarn AUTHORIZATION ` + d.name)
	equal(t, "a commit in the operator's schema", commit(t, d.open(patient), "a").Seq, store.Seq(1))

	d.exec(`INSERT INTO tarn.migrations (version) VALUES (999)`)
	newer := d.open(patient) // A newer release has only added to it.
	must(t, newer.Finalize(t.Context(), store.NewestFormat+1, 0))
	d.exec(`UPDATE tarn.formats SET release = 'v' || format`)
	refusesToOpen(t, d.url, fmt.Sprintf("run Tarn v%d, which set that format", store.NewestFormat+1))

	d.exec(`CREATE DATABASE latin_` + d.name + ` TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C' LOCALE_PROVIDER libc`)
	refusesToOpen(t, strings.Replace(d.url, "/"+d.name+"?", "/latin_"+d.name+"?", 1), "its encoding is LATIN1")
	d.exec(`DROP DATABASE latin_` + d.name + ` WITH (FORCE)`)
}

func TestPasswordIsNeverShown(t *testing.T) {
	t.Parallel()
	addr := pgtest.Shared(t, 0).Addr()
	hidden := func(url, said string) {
		t.Helper()
		if said += Describe(url); strings.Contains(said, "hush") {
			t.Errorf("%s shows its password: %s", url, said)
		}
	}
	for _, form := range []string{"postgres://me:hush@%s/db", "postgres://me@%s/db?password=hush", "postgres://me:" + url.QueryEscape("hush/@?hush") + "@%s/db"} {
		url := strings.Replace(form, "%s", addr, 1)
		hidden(url, refusesToOpen(t, url, "password authentication failed"))
		equal(t, "Describe", Describe(url), fmt.Sprintf("postgres://%s/db", addr))
	}
	// These are only parsed: a faulty parser would find a host in the password.
	for _, url := range []string{
		"postgres://me:hush@hush@localhost/db", "postgres://me:1/hush@localhost/db", "postgres://me:1/a=hush@localhost/db",
		"postgres://me:1?hush@localhost/db", "postgres://localhost?password=hush@hush", "postgres://me:hush%zz@localhost/db",
		"postgres://me:hush`: hush@localhost:port/db", "postgres://me:hush", "postgres://me:hush@[::1/db",
		"postgres://me:hush@localhost/db?sslmode=what", "postgres://me:hush@localhost/db?pool_max_conns=0",
		"postgres://localhost/db?password=a&hush", "postgres:/me:hush@localhost/db?a=b", "me:hush@localhost", "password='hush",
	} {
		if _, err := parseURL(url, hasty); err == nil {
			t.Errorf("%s was accepted", url)
		} else {
			hidden(url, err.Error())
		}
	}
}
