package dump_test

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/tarncatalog/tarn/internal/dump"
	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/store/postgres"
	"github.com/tarncatalog/tarn/internal/store/sqlite"
	"github.com/tarncatalog/tarn/test/pgtest"
)

// database is a new store, and a way round it.
type database struct {
	store.Store
	t      *testing.T
	sql    *sql.DB
	prefix string // of its tables
}

func newDatabase(t *testing.T, kind string) *database {
	d := &database{t: t}
	var err error
	if kind == "sqlite" {
		dir := t.TempDir()
		d.Store, err = sqlite.Open(t.Context(), dir)
		must(t, err)
		d.sql, err = sql.Open("sqlite", filepath.Join(dir, "tarn.db"))
	} else {
		server := pgtest.Shared(t, 0)
		url := server.NewDatabase(t)
		d.prefix = "tarn."
		d.sql, err = sql.Open("pgx", url)
		must(t, err)
		if kind == "pgbouncer" {
			url = server.StartPgBouncer(t, url)
		}
		d.Store, err = postgres.Open(t.Context(), url, postgres.Options{})
	}
	must(t, err)
	t.Cleanup(func() { must(t, errors.Join(d.sql.Close(), d.Close())) })
	return d
}

func onBoth(t *testing.T, test func(t *testing.T, kind string)) {
	for _, kind := range []string{"sqlite", "postgres"} {
		t.Run(kind, func(t *testing.T) { test(t, kind) })
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func quiet(int64) {}

func (d *database) exec(statement string, args ...any) {
	d.t.Helper()
	_, err := d.sql.ExecContext(d.t.Context(), statement, args...)
	must(d.t, err)
}

func (d *database) export() []byte {
	d.t.Helper()
	var file bytes.Buffer
	_, err := dump.Export(d.t.Context(), d, &file, quiet)
	must(d.t, err)
	return file.Bytes()
}

func (d *database) load(file []byte) error {
	_, err := dump.Import(d.t.Context(), d, bytes.NewReader(file), quiet)
	return err
}

// rows returns the lines between a dump's header and its checksum.
func rows(t *testing.T, file []byte) []string {
	lines := strings.Split(unzip(t, file), "\n")
	return lines[1 : len(lines)-2]
}

func unzip(t *testing.T, file []byte) string {
	t.Helper()
	r, err := gzip.NewReader(bytes.NewReader(file))
	must(t, err)
	text, err := io.ReadAll(r)
	must(t, err)
	return string(text)
}

// reseal replaces some text of a dump, as another release might have written it.
func reseal(t *testing.T, file []byte, old, with string) []byte {
	t.Helper()
	text, _, _ := strings.Cut(unzip(t, file), `{"sha256":`)
	if !strings.Contains(text, old) {
		t.Fatalf("the dump has no %s", old)
	}
	text = strings.Replace(text, old, with, 1)
	return fmt.Appendf([]byte(text), `{"sha256":"%x"}`+"\n", sha256.Sum256([]byte(text)))
}

var (
	noon   = time.Date(2030, 1, 2, 12, 0, 0, 123456000, time.UTC)
	orders = store.Key{Parent: "sales" + store.Separator + "eu", Name: "bestellungen\n\"ü\"\\"}
	// awkward is JSON that any rewriting would change.
	awkward = []byte(`{ "b": 9007199254740993, "a": "\u0000\u00e9<\/", "b": 1.0e0 }`)
)

func (d *database) commit(line store.LineID, w store.Write) store.Outcome {
	d.t.Helper()
	w.Header.Time = noon
	outcomes, err := d.Append(d.t.Context(), line, []*store.Write{&w})
	must(d.t, err)
	if outcomes[0].Failed != nil {
		d.t.Fatalf("commit %s failed %+v", w.Header.ID, outcomes[0].Failed)
	}
	return outcomes[0]
}

func put(key store.Key, body []byte, claims ...string) []store.Change {
	return []store.Change{{Row: store.Row{Key: key, Kind: "table", ID: "id-1", Creator: "ana", Body: body}, Claims: claims}}
}

// filled gives a store three commits, and a row of each kind. Its lines are 2 and 3.
func (d *database) filled() *database {
	d.t.Helper()
	main, err := d.CreateLine(d.t.Context(), store.Origin{Owner: 7, Token: "token-2"}, false)
	must(d.t, err)
	d.commit(main, store.Write{
		Header: store.Header{ID: "aa01", Author: "ana", Message: "one\ntwo \u2028", Details: awkward}, Changes: put(orders, awkward, "/w/orders/"),
		Receipt: &store.Receipt{Scope: "s", Key: "k", Fingerprint: "f", Result: awkward, Time: noon},
		Jobs:    []store.Job{{Subject: "old", Body: awkward}}, RaisesHorizon: true,
	})
	must(d.t, d.FinishJob(d.t.Context(), 1, ""))
	first := store.Point{Line: main, Seq: 1, ID: "aa01"}
	fork, err := d.CreateLine(d.t.Context(), store.Origin{Owner: 7, Parent: first, Base: first, Token: "token-3"}, true)
	must(d.t, err)
	d.commit(fork, store.Write{Header: store.Header{ID: "bb01"}, Changes: []store.Change{{Row: store.Row{Key: orders, Dead: true}}}})
	d.commit(main, store.Write{
		Header: store.Header{ID: "aa02", Merged: store.Point{Line: fork, Seq: 1, ID: "bb01"}}, Changes: put(orders, []byte(`{}`)),
		Jobs:   []store.Job{{Subject: "pending", Body: []byte(`{}`)}},
		Fences: []store.Fence{{Line: fork, Head: store.AnySeq, Horizon: store.AnySeq, Seal: true}},
	})
	return d
}
