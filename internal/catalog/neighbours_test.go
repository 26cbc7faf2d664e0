package catalog

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/google/uuid"

	"github.com/tarncatalog/tarn/internal/iceberg"
)

func TestPurgeGivesUpOnAnUnreadableNeighbour(t *testing.T) {
	for name, spoil := range map[string]func(manifest, metadata string) error{
		"malformed manifest": func(manifest, _ string) error { return os.Truncate(manifest, 30) },
		"missing manifest":   func(manifest, _ string) error { return os.Remove(manifest) },
		"refused manifest": func(manifest, _ string) error {
			return errors.Join(os.Remove(manifest), os.Mkdir(manifest, 0o755))
		},
		"changed metadata": func(_, metadata string) error { return os.Truncate(metadata, 30) },
		"missing metadata": func(_, metadata string) error { return os.Remove(metadata) },
	} {
		t.Run(name, func(t *testing.T) {
			n, _, _ := neighbours(t)
			_, doomed := n.load(orders)
			_, neighbour := n.load(other)
			must(t, spoil(n.dir+"/both/metadata/other-m0.avro", local(neighbour.Location)))
			before := n.files("")
			must(t, n.purge(orders))
			n.wantPending(0)
			must(t, n.DropTable(n.ctx, other, false))
			n.start()
			n.wantExactly(before...)
			must(t, n.register(orders, doomed.Location))
		})
	}
}

func TestPurgeWaitsForANeighbourThatMovedOnAndOutlivesARestart(t *testing.T) {
	n, shared, own := neighbours(t)
	rival := n.start()
	_, doomed := n.load(orders)
	_, stale := n.load(other)
	moveOn := sync.OnceValue(func() error { return errors.Join(rival.set(other, "k", "v"), os.Remove(local(stale.Location))) })
	// The job asks for each claim's holders once before it reads them, and once after.
	asked := map[string]bool{}
	n.tap.afterClaimants = func(claim string) {
		if !asked[claim] {
			asked[claim] = true
		} else if err := moveOn(); err != nil {
			t.Error(err)
		}
	}
	must(t, n.purge(orders))
	n.wantPending(1)
	must(t, errOf(os.Stat(local(own))))
	wantErr(t, n.register(orders, doomed.Location), ErrConflict)

	n.start()
	n.wantPending(0)
	must(t, errOf(os.Stat(local(shared))))
	wantErr(t, errOf(os.Stat(local(own))), os.ErrNotExist)
}

// The registered file names the old directory nowhere but in what each case leaves of it.
func TestRegisteredTableProtectsFilesOutsideItsLocation(t *testing.T) {
	for name, edit := range map[string]func(n *node, table *iceberg.Table) string{
		"by its manifest list": func(_ *node, table *iceberg.Table) string {
			return strings.Replace(string(table.JSON()), `"table-uuid":"`+table.UUID(), `"table-uuid":"`+uuid.NewString(), 1)
		},
		"by its UUID": func(n *node, table *iceberg.Table) string {
			list, err := os.ReadFile(local(table.ManifestLists()[0]))
			must(n.t, err)
			return strings.NewReplacer(table.ManifestLists()[0], writeFile(n.t, n.dir+"/moved/list.avro", string(list)),
				table.PreviousFiles()[0], n.dir+"/moved/0.metadata.json").Replace(string(table.JSON()))
		},
	} {
		t.Run(name, func(t *testing.T) {
			n, _ := twoNodes(t)
			must(t, n.create(orders))
			data := n.fill(orders)
			table, m := n.load(orders)
			moved := strings.Replace(edit(n, table), `"location":"`+table.Location(), `"location":"`+n.dir+"/moved", 1)
			must(t, n.register(other, writeFile(t, n.dir+"/moved/1.metadata.json", moved)))
			must(t, n.set(other, "k", "v"))
			must(t, n.Rename(n.ctx, Table, other, ns.Child("renamed")))
			must(t, n.purge(orders))
			must(t, errOf(os.Stat(local(data))))
			wantErr(t, errOf(os.Stat(local(m.Location))), os.ErrNotExist)
		})
	}
}

func TestRegisterDoesNotOwnTheDirectoryOfItsFile(t *testing.T) {
	n, _ := twoNodes(t)
	must(t, n.create(orders))
	imported := writeFile(t, "file://"+n.dir+"/raw/x.parquet", "rows")
	n.fill(orders, imported)
	_, m := n.load(orders)
	export := writeFile(t, "file://"+n.dir+"/export.metadata.json", string(m.JSON))
	must(t, n.DropTable(n.ctx, orders, false))
	must(t, n.register(other, export))
	must(t, n.purge(other))
	n.wantKept(imported, export, m.Location) // The first drop can still be undone.
	must(t, n.purgeDropped(orders))
	n.wantExactly(imported, export)
}

func TestScatteredFilesAreAllProtected(t *testing.T) {
	var scattered []string
	for i := range 10 * maxUsedDirs {
		scattered = append(scattered, fmt.Sprintf("file:///lake/%d/%d/", i%3, i))
	}
	n, _ := twoNodes(t)
	source, err := n.area.Resolve(n.dir + "/v.metadata.json")
	must(t, err)
	got, err := usedDirs(nil, scattered, source, &iceberg.View{})
	if err != nil || len(got) > maxUsedDirs {
		t.Fatalf("%d directories, %v", len(got), err)
	}
	for _, dir := range scattered {
		if !covers(got, dir) {
			t.Fatalf("%v leave out %s", got, dir)
		}
	}
}
