package migrate_test

import (
	"fmt"
	"os"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/tarncatalog/tarn/internal/migrate"
)

func TestARerunCatchesUpAndLosesNothing(t *testing.T) {
	from, to := twoLakes(t)
	want := outcomes{"namespace sales": "added"}
	for name := range strings.FieldsSeq("idle theirs ours both far dropped dropped_moved renamed replaced gone") {
		from.table("sales." + name)
		want["table sales."+name] = "added"
	}
	for name := range strings.FieldsSeq("v_theirs v_ours v_both") {
		from.view(name)
		want["view sales."+name] = "added"
	}
	to.migrate(want, from.URL)

	locations := map[string]string{
		"sales.idle": from.location("sales.idle"), "sales.gone": from.location("sales.gone"), "sales.replaced": from.location("sales.replaced"),
		"sales.theirs": from.set("sales.theirs", "k", "theirs"), "sales.v_theirs": from.replaceView("v_theirs", "SELECT 2"),
		"sales.ours": to.set("sales.ours", "k", "ours"), "sales.v_ours": to.replaceView("v_ours", "SELECT 3"),
		"sales.both": to.set("sales.both", "k", "ours"), "sales.v_both": to.replaceView("v_both", "SELECT 3"),
		"sales.new": from.table("sales.new"),
	}
	from.set("sales.both", "k", "theirs")
	from.replaceView("v_both", "SELECT 2")
	from.set("sales.far", "write.metadata.previous-versions-max", "1")
	from.set("sales.far", "k", "1")
	locations["sales.far"] = from.set("sales.far", "k", "2") // Its log no longer has the file that was brought.
	to.tarn("table", "drop", "sales.dropped")
	to.tarn("table", "drop", "sales.dropped_moved")
	from.set("sales.dropped_moved", "k", "theirs")
	from.tarn("table", "rename", "sales.renamed", "anew")
	from.tarn("table", "drop", "sales.replaced")
	from.table("sales.replaced")
	from.tarn("table", "drop", "sales.gone")
	from.tarn("namespace", "set", "sales", "owner=bo")

	want = outcomes{
		"namespace sales": "kept: owner", "table sales.idle": "unchanged", "table sales.new": "added",
		"table sales.theirs": "advanced", "table sales.far": "advanced", "view sales.v_theirs": "advanced",
		"table sales.ours": "kept: only in Tarn", "view sales.v_ours": "kept: only in Tarn", "table sales.dropped": "kept: dropped or renamed",
		"table sales.both": "conflict: both sides", "view sales.v_both": "conflict: both sides",
		"table sales.dropped_moved": "conflict: has changed at the source", "table sales.anew": "conflict: as sales.renamed",
		"table sales.replaced": "conflict: a different table",
	}
	to.migrate(want, from.URL)
	for name, location := range locations {
		equal(t, name, to.location(name), location)
	}

	// Taking the source's side settles a conflict for later runs too.
	to.tarn("table", "register", "--overwrite", "sales.both", from.location("sales.both"))
	to.tarn("table", "rename", "sales.renamed", "anew")
	for _, name := range []string{"table sales.anew", "table sales.new", "table sales.theirs", "table sales.far", "view sales.v_theirs", "table sales.both"} {
		want[name] = "unchanged"
	}
	to.migrate(want, from.URL)
	moved := from.set("sales.both", "k", "later")
	want["table sales.both"] = "advanced"
	to.migrate(want, from.URL)
	equal(t, "sales.both", to.location("sales.both"), moved)
}

func listOf(t *testing.T, rows ...string) string {
	return writeFile(t, "name,metadata_location\n"+strings.Join(rows, "\n"))
}

func TestAnOldListMovesNothingBack(t *testing.T) {
	from, to := twoLakes(t)
	first, second, third := from.table("sales.t"), from.set("sales.t", "k", "2"), from.set("sales.t", "k", "3")
	to.migrate(outcomes{"namespace sales": "added", "table sales.t": "added"}, listOf(t, "sales.t,"+second))
	to.migrate(outcomes{"namespace sales": "unchanged", "table sales.t": "conflict: older"}, listOf(t, "sales.t,"+first))
	equal(t, "location", to.location("sales.t"), second)

	// A rollback in Tarn is a change in Tarn, although the source's log has its file.
	to.tarn("table", "register", "--overwrite", "sales.t", first)
	to.migrate(outcomes{"namespace sales": "unchanged", "table sales.t": "conflict: both sides"}, listOf(t, "sales.t,"+third))
	equal(t, "location", to.location("sales.t"), first)
}

func TestWhatCannotBeBroughtStopsNothingElse(t *testing.T) {
	from, to := twoLakes(t)
	good, missing, twin := from.table("sales.good"), from.table("sales.missing"), from.table("sales.twin")
	spoilt := from.table("sales.spoilt")
	must(t, os.Remove(strings.TrimPrefix(missing, "file://")))
	must(t, os.WriteFile(strings.TrimPrefix(spoilt, "file://"), []byte("{"), 0o600))
	to.tarn("namespace", "create", "held")
	to.table("held.t")
	to.migrate(outcomes{
		"namespace sales": "added", "table sales.good": "added", "namespace held": "unchanged",
		"table sales.missing": "failed: finds no such file", "table sales.spoilt": "failed: Cannot register", "table sales.view": "failed: as a table",
		"table sales.outside": "failed: --allow-location", "table sales.hive": "failed: no metadata location",
		"table sales.twin": "failed: same metadata file for sales.twin2", "table sales.twin2": "failed: same metadata file for sales.twin;",
		"namespace sales.eu": "added", "table sales.eu": "failed: a namespace of this name", "table sales.eu.t": "added",
		"namespace held.t": "conflict: Tarn has a table", "table held.t.t": "failed: its namespace was not brought",
	}, listOf(t,
		"sales.good,"+good, "sales.missing,"+missing, "sales.spoilt,"+spoilt, "sales.view,"+from.view("v"),
		"sales.outside,"+writeFile(t, "{}"), "sales.hive,", "sales.twin,"+twin, "sales.twin2,"+twin,
		"sales.eu,"+from.table("sales.a"), "sales.eu.t,"+from.table("sales.b"), "held.t.t,"+from.table("sales.c"),
	))
	equal(t, "tables", strings.Fields(to.tarn("table", "list")), []string{"held.t", "sales.good", "sales.eu.t"})
}

func TestAMigrationCanLandOnABranch(t *testing.T) {
	from, to := twoLakes(t)
	from.table("sales.t")
	to.tarn("branch", "create", "move")
	to.tarn("tag", "create", "v1")
	to.refuses("read-only", from.URL, "--ref", "v1")
	to.refuses("typo", from.URL, "--ref", "typo")
	to.migrate(outcomes{"namespace sales": "added", "table sales.t": "added"}, from.URL, "--ref", "move")
	equal(t, "main's namespaces", to.tarn("namespace", "list"), "")

	to.tarn("merge", "move")
	from.set("sales.t", "k", "v")
	to.migrate(outcomes{"namespace sales": "unchanged", "table sales.t": "advanced"}, from.URL)
}

func TestARerunTakesNoSnapshotFromABranch(t *testing.T) {
	from, to := twoLakes(t)
	home := path.Dir(strings.TrimPrefix(from.table("sales.t"), "file://"))
	from.post("tables/t", fmt.Sprintf(`{"requirements": [], "updates": [{"action": "add-snapshot", "snapshot": {"snapshot-id": 1, "sequence-number": 1,
		"timestamp-ms": %d, "manifest-list": "file://%s/1.avro", "summary": {"operation": "append"}}}]}`, time.Now().UnixMilli(), home))
	to.migrate(outcomes{"namespace sales": "added", "table sales.t": "added"}, from.URL)
	to.tarn("tag", "create", "v1")
	from.post("tables/t", `{"requirements": [], "updates": [{"action": "remove-snapshots", "snapshot-ids": [1]}]}`)
	to.migrate(outcomes{"namespace sales": "unchanged", "table sales.t": "failed: snapshot"}, from.URL)
}

func TestProgressCountsEachEntry(t *testing.T) {
	from, to := twoLakes(t)
	var want, got []string
	for i := range 20 {
		from.table(fmt.Sprint("sales.t", i))
		want = append(want, fmt.Sprint(i+1, "/21"))
	}
	found := 0
	listing, err := migrate.Source{Address: from.URL}.Read(t.Context(), func(n int) { found = n })
	must(t, err)
	_, err = migrate.Run(t.Context(), to.Client, listing.Entries, false, func(done, total int) { got = append(got, fmt.Sprint(done, "/", total)) })
	must(t, err)
	equal(t, "found", found, 21)
	equal(t, "progress", got, append(want, "21/21"))
}
