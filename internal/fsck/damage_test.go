package fsck

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/internal/catalog"
)

// damage is done to the store that fill makes.
type damage struct {
	name string
	// before, if set, follows fill, and does no damage.
	before func(*site)
	sql    string
	spoil  func(*site)
	// want has each fault as "kind catalog ref entry", without the parts that it lacks. The default catalog is left out.
	want []string
	// cannot is part of why a repair leaves it.
	cannot string
	// then looks at the repaired store, through a node that has been running all along.
	then func(*site)
}

// bury turns an entry's rows on every line into deletions, with the derived rows and sizes to match.
func bury(name string) string {
	return fmt.Sprintf(`UPDATE commits SET size = 0 WHERE (line, seq) IN (SELECT line, seq FROM entries WHERE name = '%s');
		UPDATE entries SET body = NULL, kind = '', id = '' WHERE name = '%[1]s';
		UPDATE keys SET dead = true, kind = '', id = '' WHERE name = '%[1]s'`, name)
}

func onAllRefs(kind, entry string) []string {
	return []string{strings.TrimSpace(kind + " dev " + entry), strings.TrimSpace(kind + " main " + entry), strings.TrimSpace(kind + " v1 " + entry)}
}

// unchanged wants each ref to hold what fill left there, with a log that can be read, and main to take writes and merges.
func unchanged(s *site) {
	for ref, want := range map[string][]string{"main": {"last", "orders", "returns"}, "dev": {"orders", "returns"}, "v1": {"orders"}} {
		s.equal("the tables of "+ref, s.names(ref, catalog.Table, "sales"), want)
		s.must(errOf(s.at(ref).Log(s.ctx, 100)))
	}
	wantFile("main", "00002")(s)
	s.create("dev", "sales.new")
	s.must(errOf(s.at("main").Merge(s.ctx, catalog.Revision{Ref: "dev"}, catalog.MergeOptions{})))
	s.file("main", "sales.new")
}

func wantFile(ref, number string) func(*site) {
	return func(s *site) {
		s.equal("the file of sales.orders on "+ref, filepath.Base(s.file(ref, "sales.orders"))[:5], number)
	}
}

func wantLabelled(count int) func(*site) {
	return func(s *site) {
		s.equal("labelled objects", len(get(s.at("main").Labelled(s.ctx, "pii"))), count)
	}
}

var derivedDamage = []damage{
	{name: "a key is missing", sql: `DELETE FROM keys WHERE line = 3 AND name = 'last'`, want: []string{"stale-key main sales.last"}, then: unchanged},
	{name: "a key is behind", sql: `UPDATE keys SET seq = 6, dead = true WHERE line = 3 AND name = 'orders'`, want: []string{"stale-key main sales.orders"}, then: unchanged},
	{name: "a key has no entry", sql: `INSERT INTO keys VALUES (4, 'sales', 'ghost', 1, false, 'table', 'x')`, want: []string{"stale-key dev sales.ghost"}},
	{name: "a claim is missing", sql: `DELETE FROM claims WHERE name IN ('draft', 'raw')`, want: []string{"stale-index sales.draft", "stale-index team.files all.raw"}},
	{name: "a term is missing", sql: `DELETE FROM terms WHERE name = 'orders'`, want: []string{"stale-index sales.orders"}, then: wantLabelled(1)},
	{name: "a head is behind", sql: `UPDATE lines SET head = 7 WHERE id = 3`, want: []string{"stale-line main"}, then: unchanged},
	{name: "a head has the wrong id", sql: `UPDATE lines SET commit_id = 'x' WHERE id = 2`, want: []string{"stale-line"}, then: unchanged},
	{name: "a line has another format", sql: `UPDATE lines SET format = 0 WHERE id = 4`, want: []string{"stale-line dev"}, then: unchanged},
	{name: "a label's list lacks an object", sql: `UPDATE entries SET body = NULL WHERE kind = 'labelled'; UPDATE keys SET dead = true WHERE kind = 'labelled'`,
		want: []string{"stale-label marks.ID"}, then: wantLabelled(1)},
	{name: "a label's list has an object too many", sql: `UPDATE entries SET body = '{}' WHERE kind = 'marks'`, want: []string{"stale-label labelled/ID.ID"}, then: wantLabelled(0)},
	{name: "a job cannot be read", sql: `INSERT INTO jobs (subject, body) VALUES ('x', '[]')`, want: []string{"bad-job"}},
}

var historyDamage = []damage{
	{name: "a gap that all refs share", sql: `DELETE FROM commits WHERE line = 3 AND seq = 3`, want: onAllRefs("broken-log", ""), then: unchanged},
	{name: "a gap on one branch", sql: `DELETE FROM commits WHERE line = 3 AND seq = 7`, want: []string{"broken-log main"}, then: func(s *site) {
		s.equal("the last good commit", get(s.at("main~1").Ref(s.ctx)).Head, get(s.at("v1").Ref(s.ctx)).Head)
		unchanged(s)
	}},
	{name: "the head commit is gone", sql: `DELETE FROM commits WHERE line = 3 AND seq = 9`, want: []string{"broken-log main"}, then: unchanged},
	{name: "a commit has lost its only row", sql: `DELETE FROM entries WHERE line = 3 AND seq = 7`,
		want: []string{"broken-log main", "stale-key main sales.orders"}, then: wantFile("main", "00001")},
	{name: "a commit has lost one of its rows", sql: `DELETE FROM entries WHERE line = 3 AND name = 'returns'; DELETE FROM keys WHERE line = 3 AND name = 'returns'`,
		want: []string{"broken-log main"}},
	{name: "rows have no commit", sql: `INSERT INTO entries VALUES (4, '', 'ghost', 2, 'namespace', 'x', '', '{}')`,
		want: []string{"broken-ref dev", "stale-index ghost", "stale-key dev ghost"}, then: unchanged},
	{name: "a second parent is not there", sql: `UPDATE commits SET merged_seq = 5 WHERE merged_line = 4`, want: []string{"broken-log main"}, then: unchanged},
	{name: "a first parent is not there", sql: `UPDATE lines SET parent_id = 'x' WHERE id = 4`, want: []string{"broken-ref dev"}, then: unchanged},
	{name: "a line starts from itself", sql: `UPDATE lines SET parent_line = 4 WHERE id = 4`, want: []string{"broken-ref dev"}, then: func(s *site) {
		s.equal("tables", s.names("dev", catalog.Table, "sales"), []string{"orders", "returns"})
	}},
	{name: "a line reads from itself", sql: `UPDATE lines SET base_line = 4 WHERE id = 4`, want: []string{"broken-ref dev"}, then: unchanged},
	{name: "a tag's commit is not there", sql: `UPDATE entries SET body = '{"commit":{"line":3,"seq":6,"id":"x"}}' WHERE name = 'v1'`, want: []string{"broken-ref v1"}, then: unchanged},
	{name: "a branch's line is gone", sql: `DELETE FROM lines WHERE id = 3`, want: onAllRefs("missing-line", ""), then: unchanged},
	{name: "a merged branch's line is gone", sql: `DELETE FROM lines WHERE id = 4`, want: []string{"missing-line dev", "missing-line main"}, then: unchanged},
	{name: "a control line is gone", sql: `DELETE FROM lines WHERE id = 2`, want: []string{"missing-line"}, then: unchanged},
	{name: "a branch's line is sealed", sql: `UPDATE lines SET sealed = true WHERE id = 3`, want: []string{"broken-ref main"}, then: unchanged},
	{name: "a horizon is above the head", sql: `UPDATE lines SET horizon = 99 WHERE id = 3`, want: []string{"broken-ref main"}, then: func(s *site) {
		s.addRef(catalog.BranchRef, "later", "main")
	}},
	{name: "a branch lets engines clean up", sql: `UPDATE lines SET protected = false WHERE id = 3`, want: []string{"cleanup-mode main"}, then: unchanged},
	{name: "a branch names another's line", sql: `UPDATE entries SET body = '{"line":1}' WHERE name = 'dev'`, want: []string{"broken-ref dev"}, cannot: "backup"},
	{name: "a gap in the ref-log", sql: `DELETE FROM commits WHERE line = 2 AND seq = 2`, want: []string{"broken-log"}, cannot: "cannot be replaced"},
	{name: "the default branch is gone", sql: bury("main"), cannot: "backup",
		want: []string{"broken-ref main", "broken-ref team.events main", "broken-ref team.files main", "broken-ref team.ml main"}},
}

var entryDamage = []damage{
	{name: "a namespace is gone", sql: bury("eu"), want: onAllRefs("orphan", "sales.eu.vat"), then: func(s *site) {
		for _, ref := range []string{"main", "dev", "v1"} {
			s.file(ref, "lost-and-found.sales.eu.vat")
		}
	}},
	{name: "a branch has dropped a full namespace", want: []string{"orphan dev sales.eu", "orphan dev sales.orders", "orphan dev sales.returns"},
		sql: `INSERT INTO entries VALUES (4, '', 'sales', 1, '', '', '', NULL); INSERT INTO keys VALUES (4, '', 'sales', 1, true, '', '')`,
		then: func(s *site) {
			s.equal("tables", s.names("dev", catalog.Table, "lost-and-found.sales"), []string{"orders", "returns"})
			s.file("dev", "lost-and-found.sales.eu.vat")
		}},
	{name: "assets have no namespace", sql: bury("all"), want: []string{"orphan team.events main all.clicks", "orphan team.files main all.raw", "orphan team.ml main all.churn"},
		then: func(s *site) {
			s.equal("versions", len(get(s.at("team.ml:main").Versions(s.ctx, path("lost-and-found.all.churn")))), 2)
		}},
	{name: "versions have no model", sql: bury("churn"), want: []string{"orphan team.ml main version 0000000000 of model ID", "orphan team.ml main version 0000000001 of model ID"},
		then: func(s *site) {
			model := path("lost-and-found." + s.names("team.ml:main", catalog.Model, "lost-and-found")[0])
			s.equal("the next version", get(s.at("team.ml:main").LoadAsset(s.ctx, catalog.Model, model)).NextVersion, int64(2))
		}},
	{name: "catalogs have no metalake", sql: bury("team"), want: []string{"orphan ID.events", "orphan ID.files", "orphan ID.ml"}, then: func(s *site) {
		s.equal("topics", s.names("lost-and-found.events:main", catalog.Topic, "all"), []string{"clicks"})
	}},
	{name: "two tables have one id", want: []string{"duplicate-id main sales.last", "stale-index sales.last"}, then: unchanged,
		sql: `UPDATE entries SET id = (SELECT id FROM keys WHERE name = 'vat') WHERE name = 'last'; UPDATE keys SET id = (SELECT id FROM keys WHERE name = 'vat') WHERE name = 'last'`},
	{name: "a table's body is spoilt", sql: `UPDATE entries SET body = '{}' WHERE line = 3 AND seq = 7`, want: []string{"bad-entry main sales.orders"}, then: wantFile("main", "00001")},
	{name: "a table's only body is spoilt", sql: `UPDATE entries SET body = '[]' WHERE name = 'last'`, want: []string{"bad-entry main sales.last"}, cannot: "no earlier version"},
	{name: "a namespace's only body is spoilt", sql: `UPDATE entries SET body = '[]' WHERE name = 'eu'`, want: onAllRefs("bad-entry", "sales.eu"), then: unchanged},
	{name: "a model's body is spoilt", sql: `UPDATE entries SET body = '{}' WHERE name = 'churn' AND seq = 4`, want: []string{"bad-entry team.ml main all.churn"}, then: func(s *site) {
		s.equal("the next version", get(s.at("team.ml:main").LoadAsset(s.ctx, catalog.Model, path("all.churn"))).NextVersion, int64(2))
	}},
	{name: "a fileset's body is spoilt", sql: `UPDATE entries SET body = '{}' WHERE name = 'raw'`, want: []string{"bad-entry team.files main all.raw"}, cannot: "no earlier version"},
	{name: "a label's body is spoilt", sql: `UPDATE entries SET body = '[]' WHERE name = 'pii'`, want: []string{"bad-entry labels/ID.pii"}, then: wantLabelled(1)},
	{name: "a catalog's body is spoilt", sql: `UPDATE entries SET body = '{}' WHERE name = 'ml'`, want: []string{"bad-entry ID.ml"}, cannot: "no earlier version"},
	{name: "a ref's body is spoilt", sql: `UPDATE entries SET body = '{}' WHERE name = 'dev'`, want: []string{"bad-entry refs.dev"}, cannot: "would undo"},
}

var fileDamage = []damage{
	{name: "a file is gone", spoil: func(s *site) { s.must(os.Remove(s.file("main", "sales.orders"))) }, want: []string{"bad-file main sales.orders"}, then: wantFile("main", "00001")},
	{name: "a file from before a rename is altered", spoil: func(s *site) { s.must(os.Truncate(s.file("v1", "sales.orders"), 10)) },
		want: []string{"bad-file dev sales.orders", "bad-file v1 sales.orders"}, then: func(s *site) {
			wantFile("v1", "00000")(s)
			wantFile("main", "00002")(s)
		}},
	{name: "a merged file is gone", want: []string{"bad-file dev sales.orders", "bad-file main sales.orders"}, then: wantFile("main", "00003"), spoil: func(s *site) {
		get(s.at("dev").Merge(s.ctx, catalog.Revision{Ref: "main"}, catalog.MergeOptions{}))
		s.appendTo("dev", "sales.orders", 3)
		s.appendTo("dev", "sales.orders", 4)
		get(s.at("main").Merge(s.ctx, catalog.Revision{Ref: "dev"}, catalog.MergeOptions{}))
		s.must(os.Remove(s.file("main", "sales.orders")))
	}},
	{name: "a table's only file is gone", spoil: func(s *site) { s.must(os.Remove(s.file("main", "sales.last"))) }, want: []string{"bad-file main sales.last"}, cannot: "no earlier file"},
	{name: "a table's directory is gone", spoil: func(s *site) { s.must(os.RemoveAll(filepath.Dir(s.file("main", "sales.orders")))) },
		want: onAllRefs("bad-file", "sales.orders"), cannot: "mounts"},
	{name: "the current manifest list is cut", spoil: func(s *site) { s.must(os.Truncate(s.manifestList("sales.orders", 2), 40)) },
		want: []string{"bad-manifest-list main sales.orders"}, then: wantFile("main", "00001")},
	{name: "an old manifest list is gone", want: []string{"bad-manifest-list main sales.last"}, cannot: "expire its snapshot", spoil: func(s *site) {
		s.appendTo("main", "sales.last", 1)
		s.appendTo("main", "sales.last", 2)
		s.must(os.Remove(s.manifestList("sales.last", 1)))
	}},
}

func TestEachDamageIsNamedAndMended(t *testing.T) {
	for _, d := range slices.Concat(derivedDamage, historyDamage, entryDamage, fileDamage) {
		t.Run(d.name, func(t *testing.T) { onBoth(t, d.run) })
	}
}

func (d damage) run(s *site) {
	if s.fill(); d.before != nil {
		d.before(s)
	}
	if d.spoil == nil {
		s.exec(d.sql)
	} else {
		d.spoil(s)
		shallow := get(Check(s.ctx, s.visitor, Options{}))
		s.equal("faults without reading files", shallow.Count, int64(0))
	}
	s.equal("faults", summarize(s.check().Faults), d.want)

	before := s.everything()
	plan := get(Repair(s.ctx, s.visitor, s.opts, false))
	s.equal("the store after a plan", s.everything(), before)
	s.equal("steps", len(plan.Left), len(d.want))

	outcome, err := Repair(s.ctx, s.visitor, s.opts, true)
	s.must(err)
	after := s.everything()
	if d.cannot != "" {
		s.equal("the store", after, before)
		s.equal("faults left", len(outcome.Left), len(d.want))
		if step := outcome.Left[0]; !strings.Contains(step.Cannot, d.cannot) || step.Action != "" {
			s.Fatalf("the step is %#v", step)
		}
		return
	}
	if outcome.LeftCount > 0 || outcome.DoneCount == 0 || !outcome.Held {
		s.Fatalf("the repair did %v and left %#v", outcome.Done, outcome.Left)
	}
	for _, kept := range before {
		if !slices.Contains(after, kept) {
			s.Errorf("the repair discarded %s", kept)
		}
	}
	if len(s.column(`SELECT id FROM commits WHERE author = 'tarn repair' AND message LIKE 'Repair: %'`)) == 0 {
		s.Error("no log records the repair")
	}
	s.equal("the hold has ended", s.wantClean().Released, true)
	s.must(errOf(s.at("main").RefLog(s.ctx, 0, 100)))
	if d.then != nil {
		d.then(s)
		s.wantClean()
	}
}

func summarize(faults []Fault) (names []string) {
	for _, f := range faults {
		name := fmt.Sprint(f.Kind, " ", strings.TrimPrefix(f.Catalog, "default.lake"), " ", f.Ref, " ", f.Entry)
		names = append(names, uuids.ReplaceAllString(strings.Join(strings.Fields(name), " "), "ID"))
	}
	slices.Sort(names)
	return names
}

// everything lists what is not derived: commits, entries, jobs and files.
func (s *site) everything() []string {
	all := s.column(`SELECT 'commit ' || line || ' ' || seq || ' ' || id FROM commits UNION ALL SELECT 'job ' || id FROM jobs UNION ALL
		SELECT 'entry ' || line || ' ' || seq || ' ' || name || ' ' || id || ' ' || coalesce(CAST(body AS text), '') FROM entries ORDER BY 1`)
	s.must(filepath.Walk(strings.TrimPrefix(s.opts.Catalog.Warehouse, "file://"), func(name string, info os.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			all = append(all, fmt.Sprint(name, " ", info.Size()))
		}
		return err
	}))
	return all
}
