//go:build linux

package crash

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

var namesFullDisk = regexp.MustCompile(`no space left|disk is full`)

func TestFullDisk(t *testing.T) {
	for _, on := range []struct {
		name                string
		database, warehouse bool
	}{{"warehouse", false, true}, {"database", true, false}, {"both", true, true}} {
		t.Run(on.name, func(t *testing.T) {
			small := newDisk(t)
			place := map[bool]string{true: small.dir, false: tempDir(t)}
			warehouse := filepath.Join(place[on.warehouse], "files")
			opts := options(t, filepath.Join(place[on.database], "data"))
			opts.Args, opts.Wrapper = []string{"--warehouse", "file://" + warehouse}, small.enter
			w := newWorkload(t, opts, small.root)

			// Writes resume, in the same process, once there is room.
			w.exhaust(small, warehouse)
			must(t, small.free())
			w.recover()
			w.proveHealthy()

			// A server that dies on the full disk comes back on it, and serves every table.
			w.exhaust(small, warehouse)
			w.server.Kill()
			w.start()
			w.audit()
			must(t, small.free())
			w.recover()
			w.proveHealthy()

			must(t, w.server.Stop())
			w.start()
			w.recover()
			w.checkFilesWhole(warehouse)
		})
	}
}

// exhaust fills the disk under the writers, and checks the server while it is full.
func (w *workload) exhaust(d *disk, warehouse string) {
	w.t.Helper()
	// The writers use up the last pages themselves, so it is their write that is cut short.
	spare := 4096 * w.random.Int64N(64)
	w.interrupt(func() {
		if err := d.fill(spare); err != nil {
			w.t.Error(err)
		}
	})
	for _, writer := range w.writers {
		if o := writer.last(); o.reply.Status/100 != 5 || !namesFullDisk.Match(o.reply.Body) {
			w.t.Errorf("a full disk should stop a writer with a 5xx that says so, not %v", o)
		}
	}
	w.checkFilesWhole(warehouse)

	// Clients retry while there is not one page left.
	must(w.t, d.fill(0))
	before := w.audit()
	for _, o := range w.unsettled() {
		if o.send(w.server); o.reply.Status == 0 || o.refused() && before.holds(o) > 0 {
			w.t.Errorf("resent to a full disk: %v", o)
		}
	}
	w.audit()
	w.checkFilesWhole(warehouse)
}

// checkFilesWhole parses every new file in the warehouse, whether or not a table names it.
func (w *workload) checkFilesWhole(warehouse string) {
	w.t.Helper()
	files := 0
	must(w.t, filepath.WalkDir(w.root+warehouse, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		files++
		if w.whole[path] {
			return nil
		}
		content, err := os.ReadFile(path)
		if err == nil && !json.Valid(content) {
			w.t.Errorf("a partial file of %d bytes was left: %s", len(content), path)
		}
		w.whole[path] = true
		return err
	}))
	if files < writers {
		w.t.Errorf("%s holds only %d files", warehouse, files)
	}
	w.stopIfFailed()
}
