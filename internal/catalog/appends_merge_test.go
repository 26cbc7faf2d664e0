package catalog

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/internal/iceberg"
)

// forkedTable returns main and dev, on two nodes. Their table has the given appends.
func forkedTable(t *testing.T, format int, seeds ...string) (main, dev *node) {
	main, dev = hotTable(t, format)
	for _, name := range seeds {
		main.appendTo(name)
	}
	main.branch("dev")
	return main.on("main"), dev.on("dev")
}

func (n *node) mergeAppends(source string, opts MergeOptions) MergeResult {
	n.t.Helper()
	opts.Appends = max(opts.Appends, SuggestAppends)
	r, err := n.Merge(n.ctx, rev(source), opts)
	must(n.t, err)
	return r
}

var combining = MergeOptions{Appends: CombineAppends}

func (n *node) wantCombined(source string, snapshots int) {
	n.t.Helper()
	r := n.mergeAppends(source, combining)
	for _, c := range r.Conflicts {
		n.t.Fatalf("a conflict: %s, %v", c.Reason, c.NotCombined)
	}
	if !r.Applied || len(r.Combined) != 1 || r.Combined[0].Snapshots != snapshots {
		n.t.Fatalf("applied = %t with %v, want %d snapshots", r.Applied, r.Combined, snapshots)
	}
}

func TestAMergeReplaysAppends(t *testing.T) {
	for _, format := range []int{2, 3} {
		for _, seeds := range [][]string{nil, {"seed"}} {
			main, dev := forkedTable(t, format, seeds...)
			first := dev.land(dev.draft(orders, "d1", "d2").says("flink.job-id", "j", "kafka.connect.offsets.t.g", "1", "app-id", "one"))
			dev.land(dev.draft(orders, "d3").merging())
			main.appendTo("m1")
			main.land(main.draft(orders).merging().says("operation", "replace"))
			main.addColumn("note", false)
			main.partition()

			files := main.files("")
			plain, dry := main.mergeAppends("dev", MergeOptions{}), main.mergeAppends("dev", MergeOptions{Appends: CombineAppends, DryRun: true})
			if plain.Applied || !plain.Conflicts[0].Combinable || dry.Applied || len(dry.Changes) != 1 || fmt.Sprint(dry.Combined) != "[{ns.orders 2}]" {
				t.Fatalf("a plain merge gives %+v, and a dry run %+v", plain, dry)
			} else if !slices.Equal(main.files(""), files) {
				t.Fatal("they have left files")
			}
			main.wantCombined("dev", 2)
			main.wantRows(orders, strings.Join(seeds, " ")+" m1 d1 d2 d3")
			dev.wantRows(orders, strings.Join(seeds, " ")+" d1 d2 d3")
			table := main.seen(orders)
			got := table.snapshot(table.head().Parent)
			if s := got.Summary; got.ID == first || got.SchemaID != 1 || s["source-snapshot-id"] != fmt.Sprint(first) || s["app-id"] != "one" ||
				s["flink.job-id"]+s["kafka.connect.offsets.t.g"] != "" {
				t.Fatalf("the replay is %+v", got)
			}
			wantCount(t, main.svc.opts.Ledger.Metrics.Combined, 1)
			CheckStore(t, main.store)
		}
	}
}

func TestRepeatedMergesBringEachAppendOnce(t *testing.T) {
	main, dev := forkedTable(t, 3)
	must(t, main.set(orders, "owner", "ana")) // The target has no snapshot yet.
	dev.land(dev.draft(orders, "d1").says("spark.sql.streaming.queryId", "q"))
	main.wantCombined("dev", 1)
	main.applyJSON(`{"action":"remove-properties","removals":["owner"]}`)
	main.appendTo("m1")
	dev.land(dev.draft(orders, "d2").says("spark.sql.streaming.queryId", "q"))
	main.wantCombined("dev", 1)
	dev.appendTo("d3")
	dev.wantCombined("main", 1)
	main.appendTo("m2")
	dev.appendTo("d4")
	// Each side merges the other's head at once, so the next merge has two bases.
	mainHead, devHead := main.head(), dev.head()
	main.wantCombined(devHead, 2)
	dev.wantCombined(mainHead, 1)
	main.wantCombined("dev", 0)
	for _, n := range []*node{main, dev} {
		n.wantRows(orders, "d1 d2 d3 d4 m1 m2")
	}
}

// A merge that is applied must leave the union of both sides' rows, whatever came before it.
func TestRandomMergesNeverLoseOrRepeatARow(t *testing.T) {
	combined := 0
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 1))
		main, dev := forkedTable(t, 2+int(seed%2), "seed")
		sides, rows := []*node{main, dev, main.branch("third")}, []map[string]bool{{"seed": true}, {"seed": true}, {"seed": true}}
		for step := range 40 {
			i, from := random.IntN(3), random.IntN(3)
			if n, name := sides[i], fmt.Sprint("f", step); i == from || random.IntN(3) == 0 {
				d := n.draft(orders, name)
				if rows[i][name] = true; random.IntN(4) == 0 {
					d.merging()
				}
				n.land(d)
			} else if random.IntN(8) == 0 {
				sides[i], rows[i] = sides[from].branch(name), maps.Clone(rows[from])
			} else if r := n.mergeAppends(sides[from].rev.Ref, combining); len(r.Conflicts) > 0 {
				t.Fatalf("seed %d, step %d: %v", seed, step, r.Conflicts[0].NotCombined)
			} else {
				combined += len(r.Combined)
				maps.Copy(rows[i], rows[from])
			}
			sides[i].wantRows(orders, strings.Join(slices.Collect(maps.Keys(rows[i])), " "))
		}
	}
	if combined < 30 {
		t.Fatalf("only %d merges combined anything", combined)
	}
}

func TestEachBrokenConditionOfAReplayIsAConflict(t *testing.T) {
	const upgrade = `{"action":"upgrade-format-version","format-version":3}`
	const sorted = `{"action":"add-sort-order","sort-order":{"order-id":1,"fields":[{"source-id":1,"transform":"identity","direction":"asc","null-order":"nulls-first"}]}};` +
		`{"action":"set-default-sort-order","sort-order-id":-1}`
	remove := func(location any) { must(t, os.Remove(strings.TrimPrefix(location.(string), "file://"))) }
	keepOurs := func(main *node) { main.appendTo("x"); main.mergeAppends("dev", MergeOptions{Default: Ours}) }
	onDev := func(edit func(*appendDraft)) func(main, dev *node) {
		return func(_, dev *node) { dev.land(dev.draft(orders, "x").with(edit)) }
	}
	for _, test := range []struct {
		name, want string
		format     int
		edit       func(main, dev *node)
	}{
		{"v1", "format: the table has format v1", 1, func(_, _ *node) {}},
		{"encrypted", "format: the table is encrypted", 3, func(main, _ *node) { must(t, main.set(orders, "encryption.key-id", "k")) }},
		{"an encrypted snapshot", "format: snapshot", 3, onDev(func(d *appendDraft) { d.snapshot.KeyID = "k" })},
		{"another table", "history: another table", 2, func(_, dev *node) {
			must(t, dev.create(other))
			m, err := dev.UnregisterTable(dev.ctx, other)
			must(t, firstError(err, errOf(dev.Register(dev.ctx, Table, orders, m.Location, true))))
		}},
		{"the base's file has gone", "expired: the metadata file of the merge's base", 2, func(main, dev *node) {
			_, m := main.load(orders)
			main.appendTo("x")
			dev.appendTo("y")
			remove(m.Location)
		}},
		{"a source snapshot has expired", "expired", 2, func(_, dev *node) { id := dev.appendTo("x"); dev.appendTo("y"); dev.loseSnapshots(id) }},
		{"its parent has expired", "expired: the parent", 2, func(_, dev *node) { id := dev.seen(orders).head().ID; dev.appendTo("x"); dev.loseSnapshots(id) }},
		{"a replay has expired", "expired", 2, func(main, dev *node) {
			dev.appendTo("x")
			main.appendTo("y")
			main.wantCombined("dev", 1)
			id := main.seen(orders).head().ID
			main.appendTo("z")
			main.loseSnapshots(id)
		}},
		{"a source's list has gone", "expired: file", 2, func(_, dev *node) {
			dev.appendTo("x")
			list := dev.seen(orders).head().List
			dev.appendTo("y")
			remove(list)
		}},
		{"a manifest elsewhere", "unreadable: file", 2, onDev(func(d *appendDraft) { d.snapshot.List = d.table.Location + "2/snap.avro" })},
		{"the source overwrote", "not-append", 2, onDev(func(d *appendDraft) { d.says("operation", "overwrite") })},
		{"the source compacted", "not-append", 2, onDev(func(d *appendDraft) { d.says("operation", "replace") })},
		{"an append drops a manifest", "not-append", 2, onDev(func(d *appendDraft) { d.kept = d.kept[1:] })},
		{"a merged manifest loses a file", "not-append", 2, onDev(func(d *appendDraft) { d.entries = d.merging().entries[:2] })},
		{"a merged manifest deletes a file", "not-append", 2, onDev(func(d *appendDraft) { d.merging().entries[1]["status"] = int32(2) })},
		{"an append adds deletes", "not-append", 2, onDev(func(d *appendDraft) { d.manifest["content"], d.file()["content"] = 1, 2 })},
		{"an older sequence number", "fixed-numbers", 2, onDev(func(d *appendDraft) { d.entries[0]["sequence"] = 1 })},
		{"written with another schema", "layout: snapshot", 2, onDev(func(d *appendDraft) { d.snapshot.SchemaID = 4 })},
		{"the source's schema", "layout: the source has changed the table's schema", 2, func(_, dev *node) { dev.addColumn("b", false) }},
		{"the source's spec", "layout: the source has changed the table's partition", 2, func(_, dev *node) { dev.partition() }},
		{"the source's order", "layout: the source has changed the table's sort", 2, func(_, dev *node) { dev.applyJSON(sorted) }},
		{"the source's format", "format", 2, func(_, dev *node) { dev.applyJSON(upgrade) }},
		{"the source's properties", "other-changes: the source has changed the table's properties", 2, func(_, dev *node) { must(t, dev.set(orders, "a", "b")) }},
		{"the source's location", "other-changes: the source has changed the table's location", 2, func(_, dev *node) {
			dev.applyJSON(`{"action":"set-location","location":"file://%s/moved"}`, dev.dir)
		}},
		{"a location and back", "other-changes: the source has had files", 2, func(_, dev *node) {
			home := dev.seen(orders).Location
			dev.applyJSON(`{"action":"set-location","location":"file://%s/moved"}`, dev.dir)
			dev.applyJSON(`{"action":"set-location","location":%q}`, home)
		}},
		{"the source's refs", "other-changes: the source has changed the table's own", 2, func(_, dev *node) { dev.pointBranch("audit", dev.seen(orders).head().ID) }},
		{"the source's retention", "other-changes: the source has changed the table's own", 2, func(_, dev *node) {
			dev.applyJSON(`{"action":"set-snapshot-ref","ref-name":"main","type":"branch","snapshot-id":%d,"min-snapshots-to-keep":3}`, dev.appendTo("x"))
		}},
		{"the source's statistics", "other-changes: the source has changed the table's statistics", 2, func(_, dev *node) {
			dev.applyJSON(`{"action":"set-partition-statistics","partition-statistics":{"snapshot-id":%d,"statistics-path":"s","file-size-in-bytes":1}}`, dev.seen(orders).head().ID)
		}},
		{"a staged snapshot", "other-changes: the source has snapshot", 2, func(_, dev *node) {
			dev.applyJSON("%s", dev.draft(orders, "x").change().Updates[0])
		}},
		{"the source rolled back", "history: the source no longer", 2, func(_, dev *node) { dev.pointBranch("main", dev.seen(orders).head().Parent) }},
		{"the target rolled back", "history: the target no longer", 2, func(main, _ *node) { main.pointBranch("main", main.seen(orders).head().Parent) }},
		{"the target was replaced", "history: the target no longer", 2, func(main, _ *node) {
			main.land(main.draft(orders, "x").with(func(d *appendDraft) { d.snapshot.Parent, d.kept = 0, nil }))
		}},
		{"an append was left out before", "history: the target no longer", 2, func(main, dev *node) { dev.appendTo("y"); keepOurs(main) }},
		{"a merge was reverted", "history: the target no longer", 2, func(main, dev *node) {
			main.appendTo("x")
			dev.appendTo("y")
			main.wantCombined("dev", 1)
			must(t, errOf(main.Revert(main.ctx, rev("main"), MergeOptions{})))
		}},
		{"a false origin", "history: the target seems", 2, func(main, dev *node) {
			dev.land(dev.draft(orders, "y").says("source-snapshot-id", fmt.Sprint(main.appendTo("x"))))
		}},
		{"a false origin that was merged before", "history: the target seems", 2, func(main, dev *node) {
			main.appendTo("x")
			id := dev.appendTo("y")
			main.wantCombined("dev", 1)
			dev.land(dev.draft(orders, "z").says("source-snapshot-id", fmt.Sprint(id)))
		}},
		{"one commit on both sides, rebased on one and expired on the other", "expired", 2, func(main, dev *node) {
			both := main.draft(orders, "x")
			change := both.change()
			dev.appendTo("y")
			must(t, firstError(errOf(main.CommitTable(main.ctx, change)), errOf(dev.CommitTable(dev.ctx, change))))
			main.appendTo("z")
			main.loseSnapshots(both.snapshot.ID)
		}},
		{"the target dropped the spec", "layout: the target does not have the source's partition", 2, func(main, _ *node) {
			main.partition()
			main.applyJSON(`{"action":"remove-partition-specs","spec-ids":[0]}`)
		}},
		{"a new required column", `layout: column "b"`, 2, func(main, _ *node) { main.addColumn("b", true) }},
		{"a column became required", `layout: column "id"`, 2, func(main, _ *node) {
			main.applyJSON(`{"action":"add-schema","schema":%s};{"action":"set-current-schema","schema-id":-1}`, strings.Replace(string(schema), "false", "true", 1))
		}},
		{"one id for two columns", "layout: the target's schema", 2, func(main, dev *node) { main.addColumn("a", false); dev.addColumn("b", false); keepOurs(main) }},
		{"a sort order was left out", "layout: the target does not have the source's sort", 2, func(main, dev *node) { dev.applyJSON(sorted); keepOurs(main) }},
		{"the target's format", "format", 2, func(main, _ *node) { main.applyJSON(upgrade) }},
		{"the target overwrote", "rows-changed", 2, func(main, _ *node) { main.land(main.draft(orders, "x").says("operation", "overwrite")) }},
		{"the target deleted", "rows-changed", 2, func(main, _ *node) { main.land(main.draft(orders, "x").says("operation", "delete")) }},
		{"one writer", "same-writer", 2, func(main, dev *node) {
			main.land(main.draft(orders, "x").says("flink.job-id", "j"))
			dev.land(dev.draft(orders, "y").says("flink.job-id", "j"))
		}},
		{"one file", "same-file", 2, func(main, dev *node) { main.appendTo("x"); dev.appendTo("x") }},
	} {
		t.Run(test.name, func(t *testing.T) {
			main, dev := forkedTable(t, test.format, "one", "two")
			test.edit(main, dev)
			main.appendTo("m")
			if !strings.HasPrefix(test.want, "other-changes") {
				dev.appendTo("d")
			}
			head, files := main.head(), main.files("")
			plain, r := main.mergeAppends("dev", MergeOptions{}), main.mergeAppends("dev", combining)
			if len(r.Unsettled()) != 1 || r.Conflicts[0].NotCombined == nil || plain.Conflicts[0].Combinable {
				t.Fatalf("the merge gives %+v, and a plain one %+v", r, plain)
			}
			why := r.Conflicts[0].NotCombined
			if got := fmt.Sprintf("%s: %s", why.Reason, why.Detail); !strings.HasPrefix(got, test.want) {
				t.Fatalf("the obstacle is %q, want %q", got, test.want)
			} else if main.head() != head || !slices.Equal(main.files(""), files) {
				t.Fatal("the conflict has left a commit or a file")
			}
			wantCount(t, main.svc.opts.Ledger.Metrics.CombineRefusals.WithLabelValues(string(why.Reason)), 1)
		})
	}
}

func TestAReplayNeedsColumnsThatCanShowItsFiles(t *testing.T) {
	nested := func(outer, inner int) string {
		return fmt.Sprintf(`{"type":"struct","fields":[{"id":%d,"name":"s","required":false,"type":{"type":"struct","fields":[{"id":%d,"name":"n","required":false,"type":"int"}]}}]}`, outer, inner)
	}
	for _, test := range []struct {
		from, to string
		fits     bool
	}{
		{`"int"`, `"long"`, true},
		{`"float"`, `"double"`, true},
		{`"decimal(9, 2)"`, `"decimal(12, 2)"`, true},
		{`"unknown"`, `"string"`, true},
		{`"long"`, `"int"`, false},
		{`"int"`, `"string"`, false},
		{`"float"`, `"long"`, false},
		{`"decimal(9, 2)"`, `"decimal(12, 4)"`, false},
		{`"decimal(9, 2)"`, `"decimal(8, 2)"`, false},
		{`"long"`, nested(3, 4), false},
		{nested(3, 4), nested(5, 4), false},
	} {
		const retype = `{"action":"add-schema","schema":{"type":"struct","fields":[{"id":2,"name":"c","type":%s,"required":false}]}};{"action":"set-current-schema","schema-id":-1}`
		main, dev := hotTable(t, 3)
		main.applyJSON(retype, test.from)
		main.branch("dev")
		main, dev = main.on("main"), dev.on("dev")
		main.applyJSON(retype, test.to) // As REPLACE TABLE does to a table without rows.
		dev.appendTo("d")
		if r := main.mergeAppends("dev", combining); r.Applied != test.fits || !test.fits && r.Conflicts[0].NotCombined.Reason != iceberg.Layout {
			t.Errorf("from %s to %s, applied = %t", test.from, test.to, r.Applied)
		}
	}
}

func (n *node) wantNotCombined(source, want string) {
	n.t.Helper()
	r := n.mergeAppends(source, combining)
	if r.Applied || len(r.Conflicts) != 1 || r.Conflicts[0].NotCombined == nil {
		n.t.Fatalf("applied = %t with %v, want the conflict %q", r.Applied, r.Combined, want)
	} else if why := r.Conflicts[0].NotCombined; !strings.HasPrefix(fmt.Sprintf("%s: %s", why.Reason, why.Detail), want) {
		n.t.Fatalf("the obstacle is %s: %s, want %q", why.Reason, why.Detail, want)
	}
}

func TestAReplayNeedsTheColumnsOfItsPartitions(t *testing.T) {
	main, dev := hotTable(t, 2)
	main.partition()
	main.branch("dev")
	main, dev = main.on("main"), dev.on("dev")
	dev.appendTo("d")
	main.applyJSON(`{"action":"add-spec","spec":{"fields":[]}};{"action":"set-default-spec","spec-id":-1}`)
	main.applyJSON(`{"action":"add-schema","schema":{"type":"struct","fields":[{"id":2,"name":"c","type":"long","required":false}]}};{"action":"set-current-schema","schema-id":-1}`)
	main.wantNotCombined("dev", "layout: the target has dropped the column")
}

func TestATargetThatWasEmptyMayNotHaveBeenReplaced(t *testing.T) {
	main, dev := forkedTable(t, 2)
	dev.appendTo("d")
	main.appendTo("m")
	main.land(main.draft(orders, "x").with(func(d *appendDraft) { d.snapshot.Parent, d.kept = 0, nil }))
	main.wantNotCombined("dev", "history: the target no longer")
}

// A writer that has run on two branches has sent the same records to both, in different files.
func TestAReplayRemembersItsStreamingWriter(t *testing.T) {
	for _, mark := range [][]string{{"flink.job-id", "j", "flink.operator-id", "o"}, {"kafka.connect.offsets.t.g", "1"}, {"spark.sql.streaming.queryId", "q"}} {
		main, dev := forkedTable(t, 2, "seed")
		twin, third := main.branch("twin"), main.branch("third")
		main.appendTo("m")
		third.appendTo("t")
		twin.land(twin.draft(orders, "again").says(mark...))
		for _, name := range []string{"d1", "d2"} {
			dev.land(dev.draft(orders, name).says(mark...))
			main.wantCombined("dev", 1)
		}
		third.wantCombined("main", 3)
		for _, n := range []*node{main, third} {
			n.wantNotCombined("twin", "same-writer")
			twin.wantNotCombined(n.rev.Ref, "same-writer")
		}
	}
}

func TestOnlyAMergeOfOneEntryCombinesAppends(t *testing.T) {
	main, dev := forkedTable(t, 2, "seed")
	main.appendTo("m")
	dev.appendTo("d")
	if r, err := main.CherryPick(main.ctx, []Revision{rev("dev")}, combining); err != nil || r.Applied || len(r.Combined) > 0 {
		t.Fatalf("a cherry-pick gives %+v, %v", r, err)
	}
	m, err := dev.UnregisterTable(dev.ctx, orders)
	must(t, firstError(err, errOf(dev.Register(dev.ctx, Table, orders, m.Location, false))))
	if r := main.mergeAppends("dev", combining); r.Applied || len(r.Combined) > 0 {
		t.Fatalf("with a new entry for the table, the merge gives %+v", r)
	}
	main.wantRows(orders, "seed m")
}

func TestBranchesMayShareAReplay(t *testing.T) {
	main, feed := forkedTable(t, 2, "seed")
	main.appendTo("m1")
	feed.appendTo("d1")
	main.wantCombined("dev", 1)
	third := main.branch("third")
	feed.appendTo("d2")
	main.wantCombined("dev", 1)
	third.wantCombined("dev", 1)
	third.appendTo("t")
	main.wantCombined("third", 1)
	main.wantRows(orders, "seed m1 d1 d2 t")
}

func TestAPickedCombinationIsNotBroughtAgain(t *testing.T) {
	main, dev := forkedTable(t, 3, "seed")
	main.appendTo("m")
	third := main.branch("third")
	dev.appendTo("d")
	main.wantCombined("dev", 1)
	must(t, errOf(third.CherryPick(third.ctx, []Revision{rev("main")}, MergeOptions{})))
	dev.appendTo("e")
	third.wantCombined("dev", 1)
	main.wantCombined("third", 1)
	for _, n := range []*node{main, third} {
		n.wantRows(orders, "seed m d e")
	}
}

func TestGCKeepsWhatAReplayAndARebaseNeed(t *testing.T) {
	main, dev := forkedTable(t, 2, "seed")
	stale := main.draft(orders, "late")
	main.appendTo("m")
	main.land(stale)
	dev.appendTo("d")
	source := dev.seen(orders).head().List
	var data []string
	for name := range strings.FieldsSeq("seed m late d") {
		data = append(data, writeFile(t, stale.table.Location+"/data/"+name, "rows"))
	}
	main.wantCombined("dev", 1)
	main.deleteRef("dev")
	main.backdate()
	wantSkipped(t, main.gc(0))
	main.wantGone(source, stale.snapshot.List)
	main.wantKept(data...)
	main.wantRows(orders, "seed m late d")
}

func TestANamedSideComesBeforeCombiningAndADefaultAfter(t *testing.T) {
	for want, opts := range map[string]MergeOptions{
		"seed m":   {Choices: []Choice{{orders, Ours}}},
		"seed d":   {Choices: []Choice{{orders, Theirs}}},
		"seed m d": {Default: Theirs},
	} {
		main, dev := forkedTable(t, 2, "seed")
		main.appendTo("m")
		dev.appendTo("d")
		opts.Appends = CombineAppends
		main.mergeAppends("dev", opts)
		main.wantRows(orders, want)
	}
}

func TestAppendsCombineAcrossARename(t *testing.T) {
	main, dev := forkedTable(t, 2, "seed")
	main.appendTo("m")
	dev.appendTo("d")
	must(t, dev.Rename(dev.ctx, Table, orders, other))
	third := main.branch("third")
	must(t, third.Rename(third.ctx, Table, orders, Path{"ns", "third"}))
	files := main.files("")
	if r := third.mergeAppends("dev", combining); r.Applied || r.Conflicts[0].Reason != BothRenamed || !slices.Equal(main.files(""), files) {
		t.Fatalf("with two renames, the merge gives %+v", r)
	}
	main.wantCombined("dev", 1)
	main.wantRows(other, "seed m d")
	wantErr(t, errOf(main.Load(main.ctx, Table, orders, AllSnapshots)), ErrNoTable)
	CheckStore(t, main.store)
}

func TestTheTargetMayHaveExpiredTheSharedSnapshot(t *testing.T) {
	main, dev := forkedTable(t, 2, "seed")
	shared := main.seen(orders).head().ID
	main.appendTo("m")
	main.loseSnapshots(shared)
	dev.appendTo("d")
	main.wantCombined("dev", 1)
	main.wantRows(orders, "seed m d")
}

func TestAReplayThatLosesARaceIsJudgedAgain(t *testing.T) {
	main, dev := forkedTable(t, 3, "seed")
	rival := dev.on("main")
	main.appendTo("m")
	dev.appendTo("d")
	main.interleave(func() error { return rival.send(rival.draft(orders, "r")) })
	main.wantCombined("dev", 1)
	main.wantRows(orders, "seed m r d")
	main.wantFiles(".avro", 2*5)

	dev.appendTo("e")
	main.interleave(func() error { return errOf(rival.Merge(rival.ctx, rev("dev"), combining)) })
	if r := main.mergeAppends("dev", combining); r.Applied {
		t.Fatal("both of two merges were applied")
	}
	main.wantRows(orders, "seed m r d e")
	main.wantFiles(".avro", 2*7)
}

func TestAReplayObeysRulesAndGrantsAndKeepsTheStamp(t *testing.T) {
	main, dev := forkedTable(t, 2, "seed")
	main.appendTo("m")
	dev.appendTo("d")
	main.grant("reader", "read ns.orders")
	files, reader := main.files(""), main.as("reader")
	wantErr(t, errOf(reader.Merge(reader.ctx, rev("dev"), combining)), ErrForbidden)
	must(t, main.AddRule(main.ctx, Rule{Name: "small", When: `operation == "update" && new.summary.rows > 25`, Refuse: "too many"}))
	main = main.on("main")
	for _, dry := range []bool{true, false} {
		if wantErr(t, errOf(main.Merge(main.ctx, rev("dev"), MergeOptions{Appends: CombineAppends, DryRun: dry})), ErrRule); !slices.Equal(main.files(""), files) {
			t.Fatal("the refusal has left a file")
		}
	}
	must(t, main.RemoveRule(main.ctx, "small"))
	main.grant("writer", "write ns.orders")
	main.on("main").as("writer").wantCombined("dev", 1)
	_, m := main.load(orders)
	if stored, err := os.ReadFile(strings.TrimPrefix(m.Location, "file://")); err != nil || !strings.Contains(string(stored), iceberg.StampMarker) {
		t.Fatalf("the file lacks the stamp: %v", err)
	}
}
