package dump_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tarncatalog/tarn/internal/dump"
	"github.com/tarncatalog/tarn/internal/store"
)

// own returns a store's rows, without those that an import adds.
func (d *database) own() []string {
	return slices.DeleteFunc(rows(d.t, d.export()), func(row string) bool { return strings.Contains(row, `"subject":"`+store.Hold+`"`) })
}

func TestACopyIsExactAndTakesWrites(t *testing.T) {
	original := newDatabase(t, "sqlite").filled()
	many := make([]store.Change, 4100) // More than two of PostgreSQL's pages.
	for i := range many {
		many[i] = put(store.Key{Name: fmt.Sprint(i)}, []byte(`{}`), fmt.Sprintf("/many/%04d/", i))[0]
	}
	many[0].Body = fmt.Appendf(nil, `"%s"`, strings.Repeat("é", 100_000))
	original.commit(2, store.Write{Header: store.Header{ID: "aa03"}, Changes: many})

	for _, kind := range []string{"postgres", "pgbouncer", "sqlite"} {
		t.Run(kind, func(t *testing.T) {
			d, ctx := newDatabase(t, kind), t.Context()
			must(t, d.load(original.export()))
			equal(t, "rows", d.own(), original.own())
			row, err := d.Get(ctx, 2, 1, orders)
			must(t, err)
			equal(t, "body", string(row.Body), string(awkward))

			line, err := d.CreateLine(ctx, store.Origin{Token: "new"}, false)
			must(t, err)
			equal(t, "next line", line, store.LineID(4))
			out := d.commit(2, store.Write{
				Header: store.Header{ID: "aa04"}, Base: store.Head{Seq: 3, ID: "aa03"}, Changes: put(orders, []byte(`{}`), "/w/orders/"),
				Jobs: []store.Job{{Subject: "new", Body: []byte(`{}`)}},
			})
			if out.Seq != 4 || out.Follows != "aa03" || out.Jobs[0] <= 2 {
				t.Errorf("the next commit is %+v", out)
			}
			equal(t, "claims, of which that commit repeated one", d.query(`SELECT count(*) FROM `+d.prefix+`claims`), [][]string{{"4101"}})
		})
	}
}

// The file is never written again: a user's old backup must always load.
func TestTheFirstLayoutStillLoads(t *testing.T) {
	file, err := os.ReadFile("testdata/layout-1.jsonl")
	must(t, err)
	onBoth(t, func(t *testing.T, kind string) {
		d := newDatabase(t, kind)
		must(t, d.load(file))
		equal(t, "rows but the format's", d.own()[1:], newDatabase(t, kind).filled().own()[1:])
		formats, err := d.Formats(t.Context())
		must(t, err)
		equal(t, "formats", formats, []store.FormatStep{{Format: 1, Release: "first", Time: noon}})
	})
}

func TestAnExportIsOfOneMoment(t *testing.T) {
	onBoth(t, func(t *testing.T, kind string) {
		d := newDatabase(t, kind).filled()
		before := d.own()
		var file bytes.Buffer
		summary, err := dump.Export(t.Context(), d, &file, func(row int64) {
			id := fmt.Sprint("late-", row)
			d.commit(2, store.Write{Header: store.Header{ID: id}, Changes: put(store.Key{Name: id}, []byte(`{}`), "/late/")})
		})
		must(t, err)
		equal(t, "rows", rows(t, file.Bytes()), before)
		equal(t, "counts", []int64{summary.Rows, summary.Commits, summary.PendingJobs}, []int64{int64(len(before)), 3, 1})
	})
}

func TestAStoreInUseIsRefused(t *testing.T) {
	file := newDatabase(t, "sqlite").filled().export()
	onBoth(t, func(t *testing.T, kind string) {
		committed, lined := newDatabase(t, kind), newDatabase(t, kind)
		committed.commit(store.Root, store.Write{Header: store.Header{ID: "cc"}, Changes: put(orders, awkward)})
		_, err := lined.CreateLine(t.Context(), store.Origin{Token: "of a server that is starting"}, false)
		must(t, err)
		for _, d := range []*database{committed, lined} {
			before := d.own()
			if err := d.load(file); !errors.Is(err, dump.ErrNotEmpty) {
				t.Errorf("Import = %v", err)
			}
			equal(t, "rows", d.own(), before)
		}
	})
}

// A server's first line is made, and not yet committed, when the import looks at the store.
func TestAnImportLosesToAServerThatStarted(t *testing.T) {
	file, d := newDatabase(t, "sqlite").filled().export(), newDatabase(t, "postgres")
	rival, err := d.sql.BeginTx(t.Context(), nil)
	must(t, err)
	_, err = rival.Exec(`INSERT INTO tarn.lines OVERRIDING SYSTEM VALUE VALUES (9, 0, 0, 0, '', 0, 0, '', 'rival', 0, 'rival')`)
	must(t, err)
	result := make(chan error, 1)
	go func() { result <- d.load(file) }()
	for len(result) == 0 && len(d.query(`SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 'tarn.lines'::regclass`)) == 0 {
		runtime.Gosched() // Each query is the pause.
	}
	must(t, rival.Commit())
	if err := <-result; !errors.Is(err, dump.ErrNotEmpty) {
		t.Fatalf("Import = %v", err)
	}
}

func TestAnInterruptedImportLeavesNothing(t *testing.T) {
	file := newDatabase(t, "sqlite").filled().export()
	onBoth(t, func(t *testing.T, kind string) {
		d := newDatabase(t, kind)
		before := d.own()
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		_, err := dump.Import(ctx, d, bytes.NewReader(file), func(row int64) {
			if row == 9 {
				cancel()
			}
		})
		if !errors.Is(err, context.Canceled) {
			t.Fatalf("Import = %v", err)
		}
		equal(t, "rows", d.own(), before)
		must(t, d.load(file))
	})
}

func TestAFailedExportIsNoDump(t *testing.T) {
	onBoth(t, func(t *testing.T, kind string) {
		d := newDatabase(t, kind).filled()
		ctx, cancel := context.WithCancel(t.Context())
		stop := sync.OnceFunc(cancel)
		var file bytes.Buffer
		if _, err := dump.Export(ctx, d, &file, func(int64) { stop() }); !errors.Is(err, context.Canceled) {
			t.Errorf("Export = %v", err)
		}
		if _, err := dump.Verify(t.Context(), &file, quiet); err == nil {
			t.Error("what it wrote passes for a dump")
		}
		_, full := io.Pipe()
		must(t, full.Close())
		if _, err := dump.Export(t.Context(), d, full, quiet); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("Export to a closed pipe = %v", err)
		}
	})
}

func TestAnOlderReleaseDoesNotExport(t *testing.T) {
	onBoth(t, func(t *testing.T, kind string) {
		d := newDatabase(t, kind).filled()
		d.exec(map[string]string{"sqlite": `PRAGMA user_version = 1000`, "postgres": `INSERT INTO tarn.migrations VALUES (1000)`}[kind])
		if _, err := dump.Export(t.Context(), d, io.Discard, quiet); !errors.Is(err, dump.ErrOutgrown) {
			t.Errorf("Export of a later schema = %v", err)
		}
		d.exec(`UPDATE ` + d.prefix + `lines SET format = 1000`)
		_, err := dump.Export(t.Context(), d, io.Discard, quiet)
		if _, ok := errors.AsType[*store.FormatError](err); !ok {
			t.Errorf("Export of a later format = %v", err)
		}
	})
}

// Only SQLite can hold such rows.
func TestADamagedStoreIsCopiedAsItIs(t *testing.T) {
	d, twin := newDatabase(t, "sqlite").filled(), newDatabase(t, "sqlite")
	d.exec(`UPDATE entries SET body = iif(seq = 1, '', '{"cut') WHERE line = 2; DELETE FROM commits WHERE id = 'bb01'`)
	must(t, twin.load(d.export()))
	equal(t, "bodies", twin.query(`SELECT body FROM entries ORDER BY line, seq`), [][]string{{""}, {`{"cut`}, {"<nil>"}})
	equal(t, "rows", twin.own(), d.own())

	d.exec(`UPDATE commits SET author = CAST(x'ff' AS text) WHERE id = 'aa02'`)
	if _, err := dump.Export(t.Context(), d, io.Discard, quiet); err == nil || !strings.Contains(err.Error(), `"id":"aa02"`) {
		t.Errorf("Export of text that is not UTF-8 = %v, want the row named", err)
	}
}

// The command verifies a dump before it imports it, so both must know every kind of row.
func TestEveryKindOfRowIsVerifiedAndImported(t *testing.T) {
	onBoth(t, func(t *testing.T, kind string) {
		original, twin := newDatabase(t, kind).filled(), newDatabase(t, kind)
		_, err := original.Keep(t.Context(), 2, store.Kept{2}, nil)
		must(t, err)
		file, kinds := original.export(), map[string]bool{}
		for _, row := range rows(t, file) {
			name, _, _ := strings.Cut(row, ":")
			kinds[name] = true
		}
		equal(t, "kinds of row, one for each field of Contents but End", len(kinds), reflect.TypeFor[store.Contents]().NumField()-1)

		summary, err := dump.Verify(t.Context(), bytes.NewReader(file), quiet)
		must(t, err)
		equal(t, "rows verified", summary.Rows, int64(len(rows(t, file))))
		must(t, twin.load(file))
		equal(t, "rows", twin.own(), original.own())
		if err := twin.CheckKept(t.Context(), 2, 1); !errors.Is(err, store.ErrPruned) {
			t.Errorf("the copy's first commit gives %v, want ErrPruned", err)
		}
	})
}
