package fsck

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/tarncatalog/tarn/internal/catalog"
	"github.com/tarncatalog/tarn/internal/spill"
	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/store/postgres"
	"github.com/tarncatalog/tarn/internal/store/sqlite"
	"github.com/tarncatalog/tarn/test/pgtest"
)

// Small stores then take the path that large ones do.
func init() { spill.MemoryBytes = 4 << 10 }

// site is a running node, a command's own connection to its store, and a way round both.
type site struct {
	*testing.T
	ctx      context.Context
	node     *catalog.Service
	visitor  store.Store
	sql      *sql.DB
	postgres bool
	opts     Options
}

func onBoth(t *testing.T, test func(*site)) {
	for _, kind := range []string{"sqlite", "postgres"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(newSite(t, kind, nil))
		})
	}
}

// newSite calls prepare, if there is one, before the node starts.
func newSite(t *testing.T, kind string, prepare func(*site)) *site {
	s := &site{T: t, ctx: t.Context(), postgres: kind == "postgres"}
	var own store.Store
	if s.postgres {
		url := pgtest.Shared(t, 0).NewDatabase(t)
		own = get(postgres.Open(s.ctx, url, postgres.Options{}))
		s.visitor, s.sql = get(postgres.Open(s.ctx, url, postgres.Options{Existing: true})), get(sql.Open("pgx", url))
	} else {
		dir := t.TempDir()
		own = get(sqlite.Open(s.ctx, dir))
		s.visitor, s.sql = get(sqlite.Visit(s.ctx, dir)), get(sql.Open("sqlite", filepath.Join(dir, "tarn.db?_pragma=busy_timeout(10000)")))
	}
	t.Cleanup(func() { s.must(errors.Join(s.sql.Close(), s.visitor.Close(), own.Close())) })
	s.opts = Options{Catalog: catalog.Options{Warehouse: "file://" + get(filepath.EvalSymlinks(t.TempDir()))}, Deep: true}
	if prepare != nil {
		prepare(s)
	}
	s.node = get(catalog.Open(s.ctx, own, s.opts.Catalog))
	t.Cleanup(s.node.Close)
	return s
}

// get is for the steps that only set a test up.
func get[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errOf[T any](_ T, err error) error { return err }

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) equal(what string, got, want any) {
	s.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		s.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

var (
	tableNames = regexp.MustCompile(`\b(FROM|INTO|UPDATE) (lines|commits|entries|keys|kept|claims|terms|jobs)\b`)
	uuids      = regexp.MustCompile(`[0-9a-f]{8}-[0-9a-f-]{27}`)
)

func (s *site) dialect(statement string) string {
	if s.postgres {
		return tableNames.ReplaceAllString(statement, "$1 tarn.$2")
	}
	return statement
}

// exec runs statements, each of which must change something.
func (s *site) exec(statements string) {
	s.Helper()
	for statement := range strings.SplitSeq(s.dialect(statements), ";") {
		result, err := s.sql.ExecContext(s.ctx, statement)
		if s.must(err); get(result.RowsAffected()) == 0 {
			s.Fatalf("no row was changed by %s", statement)
		}
	}
}

func (s *site) column(query string) (values []string) {
	rows := get(s.sql.QueryContext(s.ctx, s.dialect(query)))
	defer rows.Close()
	for rows.Next() {
		var value string
		s.must(rows.Scan(&value))
		values = append(values, value)
	}
	s.must(rows.Err())
	return values
}

func (s *site) check() *Report {
	s.Helper()
	report, err := Check(s.ctx, s.visitor, s.opts)
	s.must(err)
	return report
}

func (s *site) wantClean() *Report {
	s.Helper()
	report := s.check()
	if report.Count > 0 {
		s.Fatalf("faults: %v", report.Faults)
	}
	return report
}

func path(text string) catalog.Path { return strings.Split(text, ".") }

// at takes "[catalog:]revision".
func (s *site) at(where string) *catalog.Branch {
	s.Helper()
	name, ref, found := strings.Cut(where, ":")
	if !found {
		name, ref = "", where
	}
	b, err := s.node.At(s.ctx, catalog.ParseName(name), get(catalog.ParseRevision(ref)))
	s.must(err)
	return b
}

func (s *site) addRef(kind catalog.RefKind, name, from string) {
	s.must(errOf(s.at("main").CreateRef(s.ctx, kind, name, get(catalog.ParseRevision(from)))))
}

var schema = jsontext.Value(`{"type":"struct","fields":[{"id":1,"name":"id","type":"long","required":false}]}`)

func (s *site) create(where, table string) {
	s.Helper()
	s.must(errOf(s.at(where).CreateTable(s.ctx, path(table), catalog.TableDefinition{Schema: schema})))
}

// file is a table's current metadata file, on disk.
func (s *site) file(where, table string) string {
	s.Helper()
	m, err := s.at(where).Load(s.ctx, catalog.Table, path(table), catalog.AllSnapshots)
	s.must(err)
	return strings.TrimPrefix(m.Location, "file://")
}

func (s *site) manifestList(table string, snapshot int) string {
	return filepath.Join(filepath.Dir(s.file("main", table)), fmt.Sprintf("snap-%d.avro", snapshot))
}

func (s *site) appendTo(where, table string, snapshot int) {
	list := s.manifestList(table, snapshot)
	file := get(os.Create(list))
	w := get(ocf.NewWriter(file, avro.MustParse(`{"type":"record","name":"row","fields":[{"name":"manifest_path","type":"string"}]}`)))
	s.must(errors.Join(w.Encode(map[string]any{"manifest_path": "file://" + list + ".m0"}), w.Close(), file.Close()))
	s.must(errOf(s.at(where).CommitTable(s.ctx, catalog.Change{Path: path(table), Updates: []jsontext.Value{
		fmt.Appendf(nil, `{"action":"add-snapshot","snapshot":{"snapshot-id":%d,"sequence-number":%[1]d,"timestamp-ms":%d,"manifest-list":"file://%s","summary":{"operation":"append"}}}`,
			snapshot, time.Now().UnixMilli(), list),
		fmt.Appendf(nil, `{"action":"set-snapshot-ref","ref-name":"main","type":"branch","snapshot-id":%d}`, snapshot),
	}})))
}

func (s *site) names(where string, kind catalog.Kind, namespace string) []string {
	s.Helper()
	names, _, err := s.at(where).List(s.ctx, kind, path(namespace), catalog.Page{})
	s.must(err)
	return names
}

// fill makes one of everything. The default catalog's refs are on line 2, main on line 3, and dev on line 4.
func (s *site) fill() {
	ctx, none := s.ctx, catalog.About{}
	s.must(errOf(s.at("main").CreateNamespace(ctx, path("sales"), nil)))    // main's commit 1
	s.must(errOf(s.at("main").CreateNamespace(ctx, path("sales.eu"), nil))) // 2
	s.create("main", "sales.eu.vat")                                        // 3
	s.create("main", "sales.draft")                                         // 4
	s.appendTo("main", "sales.draft", 1)                                    // 5
	s.must(s.at("main").Rename(ctx, catalog.Table, path("sales.draft"), path("sales.orders")))
	s.addRef(catalog.BranchRef, "dev", "main")
	s.addRef(catalog.TagRef, "v1", "main")
	s.create("dev", "sales.returns")
	s.appendTo("main", "sales.orders", 2)                                                        // 7
	s.must(errOf(s.at("main").Merge(ctx, catalog.Revision{Ref: "dev"}, catalog.MergeOptions{}))) // 8
	s.create("main", "sales.last")                                                               // 9

	s.must(errOf(s.node.CreateLabel(ctx, "default", "pii", none, nil)))
	s.must(s.at("main").Relabel(ctx, catalog.Object{Path: path("sales.orders")}, []catalog.LabelValue{{Name: "pii"}}, nil))

	s.must(errOf(s.node.CreateMetalake(ctx, "team", none)))
	for name, kind := range map[string]catalog.Type{"files": catalog.Filesets, "events": catalog.Messaging, "ml": catalog.Models} {
		s.must(errOf(s.node.AddCatalog(ctx, catalog.ParseName("team."+name), catalog.Definition{Type: kind})))
		s.must(errOf(s.at("team."+name+":main").CreateNamespace(ctx, path("all"), nil)))
	}
	s.must(errOf(s.at("team.files:main").CreateFileset(ctx, path("all.raw"), none, catalog.Storage{Managed: true})))
	s.must(errOf(s.at("team.events:main").CreateTopic(ctx, path("all.clicks"), none)))
	s.must(errOf(s.at("team.ml:main").CreateModel(ctx, path("all.churn"), none)))
	for range 2 {
		s.must(errOf(s.at("team.ml:main").AddVersion(ctx, path("all.churn"), catalog.VersionDraft{URIs: map[string]string{"weights": "s3://b/w"}})))
	}
}
