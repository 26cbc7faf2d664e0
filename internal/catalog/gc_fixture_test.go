package catalog

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/tarncatalog/tarn/internal/iceberg"
)

// written is the files of one snapshot that replaces all that its table held.
type written struct {
	data, manifest, list string
	change               Change
}

func (w written) files() []string { return []string{w.data, w.manifest, w.list} }

// prepare writes a snapshot's files, and does not commit it. Its manifest lists the data file, spelled as spell has it.
func (n *node) prepare(path Path, spell ...func(string) string) written {
	n.t.Helper()
	table, _ := n.load(path)
	var state struct {
		Sequence int64 `json:"last-sequence-number"`
		Current  int64 `json:"current-snapshot-id"`
	}
	must(n.t, json.Unmarshal(table.JSON(), &state))
	id, dataDir := newID(), table.Property("write.data.path")
	if dataDir == "" {
		dataDir = table.Location() + "/data"
	}
	w := written{data: writeFile(n.t, dataDir+"/day=1/"+id+".parquet", "rows")}
	spelled := w.data
	for _, f := range spell {
		spelled = f(spelled)
	}
	w.manifest = writeAvro(n.t, table.Location()+"/metadata/"+id+"-m0.avro",
		`{"name":"data_file","type":{"type":"record","name":"r2","fields":[{"name":"file_path","type":"string"}]}}`,
		[]map[string]any{{"data_file": map[string]any{"file_path": spelled}}})
	info, err := os.Stat(local(w.manifest))
	must(n.t, err)
	w.list = writeAvro(n.t, table.Location()+"/metadata/snap-"+id+".avro", `{"name":"manifest_path","type":"string"},{"name":"manifest_length","type":"long"}`,
		[]map[string]any{{"manifest_path": w.manifest, "manifest_length": info.Size()}})
	parent, snapshot := "", time.Now().UnixNano()
	if state.Current > 0 {
		parent = fmt.Sprintf(`"parent-snapshot-id":%d,`, state.Current)
	}
	w.change = Change{Path: path, Updates: raw(
		fmt.Sprintf(`{"action":"add-snapshot","snapshot":{"snapshot-id":%d,%s"sequence-number":%d,"timestamp-ms":%d,"manifest-list":%q,"summary":{"operation":"overwrite","total-records":"1"}}}`,
			snapshot, parent, state.Sequence+1, time.Now().Add(-time.Second).UnixMilli(), w.list),
		fmt.Sprintf(`{"action":"set-snapshot-ref","ref-name":"main","type":"branch","snapshot-id":%d}`, snapshot),
	)}
	return w
}

func (n *node) overwrite(path Path, spell ...func(string) string) written {
	n.t.Helper()
	w := n.prepare(path, spell...)
	must(n.t, errOf(n.CommitTable(n.ctx, w.change)))
	return w
}

// twoVersions switches to CleanupByTarn, and gives a new table, orders, two snapshots.
func twoVersions(t *testing.T, a *node) (old, now written) {
	must(t, a.SetCleanup(a.ctx, CleanupByTarn))
	must(t, a.create(orders))
	return a.overwrite(orders), a.overwrite(orders)
}

func (n *node) createAt(path Path, dir string, properties map[string]string) {
	n.t.Helper()
	must(n.t, errOf(n.CreateTable(n.ctx, path, TableDefinition{Schema: schema, Location: "file://" + n.dir + "/" + dir, Properties: properties})))
}

func (n *node) tagAs(name string) {
	n.t.Helper()
	must(n.t, errOf(n.CreateRef(n.ctx, TagRef, name, n.rev)))
}

func (n *node) deleteRef(name string) {
	n.t.Helper()
	must(n.t, errOf(n.DeleteRef(n.ctx, name, Expected{})))
}

func (n *node) queueGC(age time.Duration, dryRun bool, scope ...string) *GCJob {
	n.t.Helper()
	j, err := n.StartGC(n.ctx, scope, GCOptions{OlderThanMS: new(age.Milliseconds())}, dryRun)
	must(n.t, err)
	return j
}

// runGC runs the pending jobs on n, and returns j as they leave it.
func (n *node) runGC(j *GCJob) *GCJob {
	n.t.Helper()
	must(n.t, n.svc.collector.runPending(n.ctx, ""))
	j, err := n.Job(n.ctx, j.ID)
	must(n.t, err)
	return j
}

// gc cleans up, after a dry run that must change nothing and foretell the same.
func (n *node) gc(age time.Duration, scope ...string) GCReport {
	n.t.Helper()
	files, head := n.files(""), n.head()
	preview := n.runGC(n.queueGC(age, true, scope...))
	if n.wantExactly(files...); n.head() != head {
		n.t.Fatal("the dry run made a commit")
	}
	raced := n.svc.collector.beforeSweep != nil
	j := n.runGC(n.queueGC(age, false, scope...))
	if j.State != JobDone {
		n.t.Fatalf("the job is %s: %s", j.State, j.Error)
	}
	gone := slices.DeleteFunc(files, exists)
	if int(j.Report.Files) != len(gone) {
		n.t.Fatalf("the job counts %d files, and these have gone: %v", j.Report.Files, gone)
	}
	if p, r := preview.Report, j.Report; !raced && (p.Files != r.Files || p.Bytes != r.Bytes || p.Snapshots != r.Snapshots) {
		n.t.Fatalf("the dry run said\n%+v\nand the run did\n%+v", p, r)
	}
	return j.Report
}

// beforeSweep runs rival once, when n has marked a table's files and has yet to delete any.
func (n *node) beforeSweep(rival func()) { n.svc.collector.beforeSweep = sync.OnceFunc(rival) }

func exists(location string) bool {
	_, err := os.Lstat(local(location))
	return err == nil
}

func (c *site) wantKept(locations ...string) {
	c.t.Helper()
	if lost := slices.DeleteFunc(slices.Clone(locations), exists); len(lost) > 0 {
		c.t.Fatalf("these have been deleted: %v", lost)
	}
}

func (c *site) wantGone(locations ...string) {
	c.t.Helper()
	if i := slices.IndexFunc(locations, exists); i >= 0 {
		c.t.Fatalf("%s is still there", locations[i])
	}
}

func wantSkipped(t *testing.T, r GCReport, want ...SkipReason) {
	t.Helper()
	var got []SkipReason
	for _, s := range r.Skipped {
		got = append(got, s.Reason)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Fatalf("skipped %+v, want %v", r.Skipped, want)
	}
}

// wantSpared runs gc some times. Each run must skip one table, for the reason, and leave the files.
func (n *node) wantSpared(runs int, reason SkipReason, files ...string) {
	n.t.Helper()
	for range runs {
		r := n.gc(0)
		n.wantKept(files...)
		wantSkipped(n.t, r, reason)
	}
}

// orphan leaves a file in a table's directory, of the given age.
func (n *node) orphan(path Path, name string, age time.Duration) string {
	n.t.Helper()
	table, _ := n.load(path)
	file := writeFile(n.t, table.Location()+"/"+name, "lost")
	must(n.t, os.Chtimes(local(file), time.Time{}, time.Now().Add(-age)))
	return file
}

// backdate makes every file a month old.
func (c *site) backdate() {
	for _, file := range c.files("") {
		must(c.t, os.Chtimes(filepath.Clean(local(file)), time.Time{}, time.Now().Add(-30*24*time.Hour)))
	}
}

func (n *node) gcEnabled(path Path) string {
	table, _ := n.load(path)
	return table.Properties()[iceberg.GCEnabled]
}
