package catalog

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/internal/store"
)

func local(location string) string { return strings.TrimPrefix(location, "file://") }

func writeFile(t *testing.T, location, content string) string {
	must(t, os.MkdirAll(filepath.Dir(local(location)), 0o755))
	must(t, os.WriteFile(local(location), []byte(content), 0o644))
	return location
}

func writeAvro(t *testing.T, location, fields string, rows []map[string]any) string {
	var content strings.Builder
	w, err := ocf.NewWriter(&content, avro.MustParse(`{"type":"record","name":"row","fields":[{"name":"status","type":"int"},`+fields+`]}`))
	must(t, err)
	for _, row := range rows {
		row["status"] = 1
		must(t, w.Encode(row))
	}
	must(t, w.Close())
	return writeFile(t, location, content.String())
}

// fill gives a table a snapshot of one new data file and any others, and returns the new one.
func (n *node) fill(path Path, others ...string) string {
	table, _ := n.load(path)
	own := writeFile(n.t, table.Location()+"/data/day=1/"+path.Name()+".parquet", "rows")
	var entries []map[string]any
	for _, file := range append(others, own) {
		entries = append(entries, map[string]any{"data_file": map[string]any{"file_path": file}})
	}
	prefix := table.Location() + "/metadata/" + path.Name()
	manifest := writeAvro(n.t, prefix+"-m0.avro", `{"name":"data_file","type":{"type":"record","name":"r2","fields":[{"name":"file_path","type":"string"}]}}`, entries)
	list := writeAvro(n.t, prefix+"-snap.avro", `{"name":"manifest_path","type":"string"}`, []map[string]any{{"manifest_path": manifest}})
	must(n.t, errOf(n.CommitTable(n.ctx, firstAppend(path, 1, list))))
	return own
}

func (n *node) purge(path Path) error { return n.DropTable(n.ctx, path, true) }

func (n *node) register(path Path, location string) error {
	return errOf(n.Register(n.ctx, Table, path, location, false))
}

func (c *site) wantPending(want int) {
	c.t.Helper()
	if jobs, err := c.store.PendingJobs(c.t.Context()); err != nil || len(jobs) != want {
		c.t.Fatalf("%d jobs are pending, %v; want %d", len(jobs), err, want)
	}
}

func (c *site) wantExactly(want ...string) {
	c.t.Helper()
	if got := c.files(""); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		c.t.Fatalf("the warehouse holds\n%v\nwant\n%v", got, want)
	}
}

func TestPurgeTakesTheWholeHistory(t *testing.T) {
	n, _ := twoNodes(t)
	must(t, n.create(orders))
	first, _ := n.load(orders)
	writeFile(t, filepath.Dir(local(n.fill(orders)))+"/.orders.parquet.crc", "Hadoop's checksum")
	must(t, n.set(orders, "write.metadata.previous-versions-max", "1"))
	must(t, n.set(orders, "write.metadata.path", "file://"+n.dir+"/moved"))
	must(t, n.set(orders, "write.metadata.compression-codec", "gzip"))
	must(t, n.set(orders, "k", "v"))
	must(t, n.Rename(n.ctx, Table, orders, other))
	must(t, n.purge(other))
	n.wantExactly()
	n.wantPending(0)
	wantErr(t, errOf(os.Stat(local(first.Location()))), os.ErrNotExist)
}

func TestPurgeKeepsWhatIsNotTheTables(t *testing.T) {
	n, _ := twoNodes(t)
	must(t, n.create(orders))
	table, _ := n.load(orders)
	outside := writeFile(t, "file://"+t.TempDir()+"/outside.parquet", "rows")
	kept := []string{
		writeFile(t, table.Location()+"/data/unlisted.parquet", "rows"),
		writeFile(t, table.Location()+"-alike/a.parquet", "rows"),
		writeFile(t, "file://"+n.dir+"/elsewhere/a.parquet", "rows"),
	}
	must(t, os.Symlink(n.dir+"/elsewhere", local(table.Location())+"/link"))
	n.fill(orders, outside, kept[1], kept[2], table.Location()+"/link/a.parquet", table.Location()+"/../../../elsewhere/a.parquet",
		table.Location()+"/data", "s3://bucket/a.parquet")
	must(t, n.purge(orders))
	n.wantExactly(append(kept, table.Location()+"/link")...)
	must(t, errOf(os.Stat(local(outside))))
	n.wantPending(0)
}

func TestFilesStay(t *testing.T) {
	for name, remove := range map[string]func(*node) error{
		"plain drop": func(n *node) error { return n.DropTable(n.ctx, orders, false) },
		"unregister": func(n *node) error { return errOf(n.UnregisterTable(n.ctx, orders)) },
		"gc.enabled=false": func(n *node) error {
			return errors.Join(n.set(orders, "gc.enabled", "FALSE"), n.purge(orders))
		},
		"a damaged manifest": func(n *node) error {
			writeFile(n.t, n.files("-m0.avro")[0], "not Avro")
			return n.purge(orders)
		},
		"a twin in another catalog": func(n *node) error {
			must(n.t, n.svc.CreateCatalog(n.ctx, ParseName("second")))
			second, err := n.svc.Branch(n.ctx, ParseName("second"))
			must(n.t, err)
			_, m := n.load(orders)
			return errors.Join(errOf(second.CreateNamespace(n.ctx, ns, nil)), errOf(second.Register(n.ctx, Table, other, m.Location, false)), n.purge(orders))
		},
		"a twin that has been renamed and moved": func(n *node) error {
			_, m := n.load(orders)
			move := Change{Path: other, Updates: raw(`{"action":"set-location","location":"file://` + n.dir + `/moved"}`)}
			return errors.Join(n.register(other, m.Location), errOf(n.CommitTable(n.ctx, move)), n.Rename(n.ctx, Table, other, ns.Child("x")), n.purge(orders))
		},
	} {
		t.Run(name, func(t *testing.T) {
			n, _ := twoNodes(t)
			must(t, n.create(orders))
			n.fill(orders)
			before := n.files("")
			must(t, remove(n))
			wantErr(t, n.Exists(n.ctx, Table, orders), ErrNoTable)
			for _, file := range before {
				must(t, errOf(os.Stat(local(file))))
			}
			n.wantPending(0)
		})
	}
}

// Both tables are in one directory, and the neighbour spells their shared file differently.
func neighbours(t *testing.T) (n *node, shared, own string) {
	n, _ = twoNodes(t)
	for _, path := range []Path{orders, other} {
		must(t, errOf(n.CreateTable(n.ctx, path, TableDefinition{Schema: schema, Location: "file://" + n.dir + "/both"})))
	}
	shared = writeFile(t, "file://"+n.dir+"/both/data/shared.parquet", "rows")
	n.fill(other, "file:"+n.dir+"/both/metadata/../data//shared.parquet")
	return n, shared, n.fill(orders, shared)
}

func TestPurgeSparesANeighboursFiles(t *testing.T) {
	n, shared, own := neighbours(t)
	must(t, n.purge(orders))
	must(t, errOf(os.Stat(local(shared))))
	wantErr(t, errOf(os.Stat(local(own))), os.ErrNotExist)
	n.wantFiles("", 6) // The neighbour's two metadata files, two Avro files and two data files.
}

func TestRegisterLosesToAPurge(t *testing.T) {
	slow, rival := twoNodes(t)
	must(t, slow.create(orders))
	_, m := slow.load(orders)
	slow.interleave(func() error { return rival.purge(orders) })
	wantErr(t, slow.register(other, m.Location), ErrNoFile)
}

func TestPurgeLosesToARegister(t *testing.T) {
	slow, rival := twoNodes(t)
	must(t, slow.create(orders))
	_, m := slow.load(orders)
	slow.interleave(func() error { return rival.register(other, m.Location) })
	must(t, slow.purge(orders))
	slow.load(other)
}

func deletingTable(t *testing.T) (a, b *node) {
	a, b = twoNodes(t)
	must(t, errOf(a.CreateTable(a.ctx, orders, TableDefinition{Schema: schema, Properties: map[string]string{
		iceberg.DeleteAfterCommit: "True", "write.metadata.previous-versions-max": "1",
	}})))
	return a, b
}

func (n *node) churn() error {
	return errors.Join(n.set(orders, "k", "1"), n.set(orders, "k", "2"), n.set(orders, "k", "3"))
}

func TestDeleteAfterCommitSparesATwinsFile(t *testing.T) {
	n, _ := deletingTable(t)
	_, twin := n.load(orders)
	must(t, n.register(other, twin.Location))
	must(t, n.churn())
	table, m := n.load(orders)
	n.wantExactly(twin.Location, table.PreviousFiles()[0], m.Location)
}

// The file that a node has just found named is deleted before the node can open it.
func TestCleanedUpFileIsNotReportedMissing(t *testing.T) {
	for name, use := range map[string]func(*node) error{
		"load":   func(n *node) error { return errOf(n.Load(n.ctx, Table, orders, AllSnapshots)) },
		"commit": func(n *node) error { return n.set(orders, "mine", "1") },
	} {
		t.Run(name, func(t *testing.T) {
			rival, _ := deletingTable(t)
			slow, churn := rival.start(), sync.OnceValue(rival.churn)
			slow.tap.afterGet = func(key store.Key) {
				if key == orders.key() {
					must(t, churn())
				}
			}
			must(t, use(slow))
		})
	}
}

func TestChangedOrMissingFile(t *testing.T) {
	n, cold := twoNodes(t)
	must(t, n.create(orders))
	_, m := n.load(orders)
	writeFile(t, m.Location, strings.Replace(string(m.JSON), `"long"`, `"date"`, 1))
	wantErr(t, errOf(cold.Load(n.ctx, Table, orders, AllSnapshots)), ErrDamaged)

	must(t, os.Remove(local(m.Location)))
	wantErr(t, errOf(n.Load(n.ctx, Table, orders, AllSnapshots)), ErrNoFile)
	wantErr(t, n.set(orders, "k", "v"), ErrNoFile)

	backup := writeFile(t, "file://"+n.dir+"/backup.json", string(m.JSON))
	must(t, errOf(n.Register(n.ctx, Table, orders, backup, true)))
	cold.load(orders)
}
