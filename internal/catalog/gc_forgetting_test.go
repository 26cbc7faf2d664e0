package catalog

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tarncatalog/tarn/internal/iceberg"
)

// Cases in which one row protects a table's files, and what would outlast that row does not.

// loseMetadata deletes a metadata file, as a table's new catalog would, and lets the leader forget what it can.
func (n *node) loseMetadata(location string) {
	n.t.Helper()
	must(n.t, firstError(os.Remove(local(location)), n.SetRetention(n.ctx, nil, new(time.Hour))))
	n.tend(2 * time.Hour)
}

func registerFromAStranger(t *testing.T, n *node) {
	t.Helper()
	theirs := strangerBeside(t, n)
	must(t, theirs.create(orders))
	must(t, n.register(orders, second(theirs.load(orders)).Location))
}

func removeTableOf(t *testing.T, metadata string) {
	t.Helper()
	must(t, os.RemoveAll(filepath.Dir(filepath.Dir(local(metadata)))))
}

// Pruning keeps the version that a branch began with, be it live or purged.
func TestAnUnregisterIsRememberedWhileTheTableHasFiles(t *testing.T) {
	for name, arrive := range map[string]func(t *testing.T, dev *node){
		"created":    func(t *testing.T, dev *node) { must(t, dev.create(orders)) },
		"registered": registerFromAStranger,
	} {
		t.Run(name, func(t *testing.T) {
			main, _ := twoNodes(t)
			dev := main.branch("dev")
			arrive(t, dev)
			dev.overwrite(orders)
			trial, last := dev.branch("trial"), second(dev.load(orders)).Location
			live := handOver(t, main, dev)
			main.deleteRef("dev")
			must(t, trial.purge(orders))
			trial.branch("later")
			main.loseMetadata(last)
			main.wantSpared(3, SkipDropped, live.files()...)

			removeTableOf(t, last)
			wantSkipped(t, main.gc(0), SkipDropped)
			wantSkipped(t, main.gc(0))
		})
	}
}

func TestAPurgeThatForbidsGCIsRememberedWhileTheTableHasFiles(t *testing.T) {
	main, _ := twoNodes(t)
	twoVersions(t, main)
	main.branch("trial").overwrite(orders)
	must(t, main.set(orders, iceberg.GCEnabled, "false"))
	theirs, last := strangerBeside(t, main), second(main.load(orders)).Location
	must(t, firstError(theirs.register(orders, last), main.purge(orders)))
	live := theirs.overwrite(orders)
	main.loseMetadata(last)
	main.wantSpared(2, SkipDisabled, live.files()...)
}

func TestAPurgedTableThatMustStayIsForgottenWithItsFiles(t *testing.T) {
	main, _ := twoNodes(t)
	dev := main.branch("dev")
	dev.createWith(orders, props{iceberg.GCEnabled: "false"})
	last := second(dev.load(orders)).Location
	must(t, dev.purge(orders))
	main.deleteRef("dev")
	for range 2 {
		wantSkipped(t, main.gc(0), SkipDisabled)
	}
	removeTableOf(t, last)
	main.gc(0)
	wantSkipped(t, main.gc(0))
}

func TestADropIsForgottenThoughAnotherTableHasItsLocation(t *testing.T) {
	main, _ := twoNodes(t)
	dev := main.branch("dev")
	dev.createAt(orders, "chosen", nil)
	last := second(dev.load(orders)).Location
	must(t, dev.do("drop ns.orders"))
	main.deleteRef("dev")
	removeTableOf(t, last)
	main.createAt(other, "chosen", nil)
	main.gc(0)
	wantSkipped(t, main.gc(0))
}

// Pruning spares a name, and so every live version of each table that has had it.
func TestADropIsRememberedWhileTheTableHasFiles(t *testing.T) {
	main, _ := twoNodes(t)
	dev, theirs := main.branch("dev"), strangerBeside(t, main)
	must(t, dev.create(orders))
	last := second(dev.load(orders)).Location
	must(t, firstError(dev.do("drop ns.orders"), theirs.register(orders, last)))
	live := theirs.overwrite(orders)
	dev.createWith(orders, props{iceberg.GCEnabled: "false"})
	main.deleteRef("dev")
	must(t, os.Remove(local(last)))
	for range 3 {
		main.gc(0)
		main.wantKept(live.files()...)
	}
}

func TestATableWithManyPropertiesForbidsGCWithoutItsFile(t *testing.T) {
	main, _ := twoNodes(t)
	main.createWith(orders, props{iceberg.GCEnabled: "false", "long": strings.Repeat("x", 2*maxCopiedPropertyBytes)})
	must(t, main.SetCleanup(main.ctx, CleanupByTarn))
	theirs, last := strangerBeside(t, main), second(main.load(orders)).Location
	must(t, firstError(theirs.register(orders, last), main.purge(orders)))
	live := theirs.overwrite(orders)
	main.loseMetadata(last)
	main.wantSpared(3, SkipDisabled, live.files()...)
}
