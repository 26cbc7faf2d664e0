package catalog

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tarncatalog/tarn/internal/iceberg"
)

func wantCount(t *testing.T, counter prometheus.Counter, want float64) {
	t.Helper()
	registry := prometheus.NewRegistry()
	registry.MustRegister(counter)
	families, err := registry.Gather()
	must(t, err)
	if got := families[0].GetMetric()[0].GetCounter().GetValue(); got != want {
		t.Fatalf("%s is %v, want %v", families[0].GetName(), got, want)
	}
}

func TestStaleAppendsLandAfterEachOther(t *testing.T) {
	for _, format := range []int{2, 3} {
		a, b := hotTable(t, format)
		a.appendTo("seed")
		first, second, third := a.draft(orders, "a1", "a2").says("app-id", "one"), b.draft(orders, "b"), a.draft(orders, "c")
		b.land(b.draft(orders, "rival").merging())
		a.land(first)
		b.land(second)
		b.land(b.draft(orders).merging().says("operation", "replace"))
		a.land(third)
		b.wantRows(orders, "seed rival a1 a2 b c")
		table := b.seen(orders)
		if got := table.snapshot(second.snapshot.ID); got.Parent != first.snapshot.ID || got.Summary["manifests-kept"] != "2" ||
			table.snapshot(got.Parent).Summary["app-id"] != "one" || got.Summary["total-delete-files"] != "" {
			t.Errorf("the rebased snapshot is %+v", got)
		}
		if len(rowsIn(t, first.snapshot.List)) != 2 {
			t.Error("the client's own list has changed")
		}
		wantCount(t, a.svc.opts.Ledger.Metrics.Rebases, 2)
		CheckStore(t, a.store)
	}
}

func TestARebaseNumbersTheRowsOfAnUpgradedTable(t *testing.T) {
	a, b := hotTable(t, 2)
	seed := a.appendTo("seed")
	a.pointBranch("audit", seed)
	a.applyJSON(`{"action":"upgrade-format-version","format-version":3}`)
	// Main has not moved, but another of the table's branches has taken the sequence number and the row ids.
	stale := a.draft(orders, "a")
	b.land(b.draft(orders, "b").with(func(d *appendDraft) { d.branch = "audit" }))
	a.land(stale)
	a.wantRows(orders, "seed a")
	if head := a.seen(orders).head(); *head.FirstRowID != 2*rowsPerFile || *head.AddedRows != 2*rowsPerFile || head.Sequence != 3 {
		t.Fatalf("the snapshot has sequence number %d and %d row ids from %d", head.Sequence, *head.AddedRows, *head.FirstRowID)
	}
}

func TestEachBrokenConditionOfARebaseIsAConflict(t *testing.T) {
	type edit = func(n *node, d *appendDraft)
	overtake := func(pairs ...string) edit {
		return func(n *node, _ *appendDraft) { n.land(n.draft(orders, "rival").says(pairs...)) }
	}
	shared := func(pairs ...string) edit {
		return func(n *node, d *appendDraft) { overtake(pairs...)(n, d.says(pairs...)) }
	}
	for _, test := range []struct {
		name, want string // the reason, then words of the detail
		format     int
		edit       edit
	}{
		{"also a property", "not-append): the commit does more", 2, func(_ *node, d *appendDraft) { d.updates = []string{`{"action":"set-properties","updates":{"a":"b"}}`} }},
		{"two snapshots", "not-append): the commit does more", 2, func(n *node, d *appendDraft) {
			second := n.draft(orders, "second")
			second.snapshot.Parent, second.snapshot.Sequence = d.snapshot.ID, d.snapshot.Sequence+1
			d.updates = []string{string(second.change().Updates[0])}
		}},
		{"two branches", "not-append): the commit does more", 2, func(_ *node, d *appendDraft) {
			d.updates = []string{fmt.Sprintf(`{"action":"set-snapshot-ref","ref-name":"audit","type":"branch","snapshot-id":%d}`, d.snapshot.ID)}
		}},
		{"another table", "requirement): Requirement failed: UUID", 2, func(_ *node, d *appendDraft) {
			d.requirements = append(d.requirements, fmt.Sprintf(`{"type":"assert-table-uuid","uuid":%q}`, newID()))
		}},
		{"retention", "not-append): the commit also changes", 2, func(_ *node, d *appendDraft) { d.retention = `,"min-snapshots-to-keep":3` }},
		{"an overwrite", "not-append): the snapshot's operation", 2, func(_ *node, d *appendDraft) { d.says("operation", "overwrite") }},
		{"a delete", "not-append): the snapshot's operation", 2, func(_ *node, d *appendDraft) { d.says("operation", "delete") }},
		{"no parent", "no-parent", 2, func(_ *node, d *appendDraft) { d.snapshot.Parent, d.kept = 0, nil }},
		{"a new branch", "history): the table has no branch", 2, func(_ *node, d *appendDraft) { d.branch = "new" }},
		{"a tag", "history): the table has no branch", 2, func(n *node, d *appendDraft) {
			d.branch = "v1"
			n.applyJSON(`{"action":"set-snapshot-ref","ref-name":"v1","type":"tag","snapshot-id":%d}`, d.snapshot.Parent)
		}},
		{"asserts another parent", "requirement", 2, func(_ *node, d *appendDraft) { d.snapshot.Parent = d.table.head().Parent }},
		{"asserts nothing", "requirement): the commit does not require", 2, func(_ *node, d *appendDraft) { d.requirements = nil }},
		{"another requirement", "requirement): Requirement failed: last assigned", 2, func(_ *node, d *appendDraft) {
			d.requirements = append(d.requirements, `{"type":"assert-last-assigned-field-id","last-assigned-field-id":7}`)
		}},
		{"v1", "format): the table has format v1", 1, nil},
		{"an encrypted table", "format): the table is encrypted", 3, func(n *node, _ *appendDraft) { must(t, n.set(orders, "encryption.key-id", "k")) }},
		{"an encrypted list", "format): the snapshot is encrypted", 3, func(_ *node, d *appendDraft) { d.snapshot.KeyID = "k" }},
		{"an encrypted manifest", "format): manifest", 3, func(_ *node, d *appendDraft) { d.manifest["key"] = []byte("k") }},
		{"a used id", "history): the table already has", 2, func(n *node, d *appendDraft) { d.snapshot.ID = n.appendTo("x") }},
		{"a rollback", "history): the branch has been rolled back", 2, func(n *node, d *appendDraft) { n.pointBranch("main", d.table.head().Parent) }},
		{"a replaced table", "history): the branch has been rolled back", 2, func(n *node, _ *appendDraft) {
			n.land(n.draft(orders, "x").with(func(d *appendDraft) { d.snapshot.Parent, d.kept = 0, nil }))
		}},
		{"an expired parent", "expired", 2, func(n *node, d *appendDraft) { n.appendTo("x"); n.loseSnapshots(d.snapshot.Parent) }},
		{"an expired rival", "expired", 2, func(n *node, _ *appendDraft) { id := n.appendTo("x"); n.appendTo("y"); n.loseSnapshots(id) }},
		{"a new schema", "layout): the snapshot does not name", 2, func(n *node, _ *appendDraft) { n.addColumn("b", false) }},
		{"a new spec", "layout): the snapshot was not written", 2, func(n *node, _ *appendDraft) { n.partition() }},
		{"an upgrade to v2", "format): snapshot", 1, func(n *node, _ *appendDraft) { n.applyJSON(`{"action":"upgrade-format-version","format-version":2}`) }},
		{"an upgrade to v3", "format): the table's format", 2, func(n *node, _ *appendDraft) { n.applyJSON(`{"action":"upgrade-format-version","format-version":3}`) }},
		{"after an overwrite", "rows-changed", 2, overtake("operation", "overwrite")},
		{"after a delete", "rows-changed", 2, overtake("operation", "delete")},
		{"after a delete called an append", "rows-changed", 2, func(n *node, _ *appendDraft) {
			n.land(n.draft(orders, "x").with(func(d *appendDraft) { d.manifest["content"], d.file()["content"] = 1, 2 }))
		}},
		{"after a removal called an append", "rows-changed", 2, func(n *node, _ *appendDraft) {
			n.land(n.draft(orders, "x").with(func(d *appendDraft) { d.merging().entries[1]["status"] = int32(2) }))
		}},
		{"drops a manifest", "not-append): the snapshot leaves out", 2, func(_ *node, d *appendDraft) { d.kept = d.kept[1:] }},
		{"renumbers a manifest", "not-append): snapshot", 2, func(_ *node, d *appendDraft) { d.kept[0]["sequence"] = 1 }},
		{"lists another's manifest", "not-append): snapshot", 2, func(_ *node, d *appendDraft) { d.manifest["snapshot"] = 5 }},
		{"a delete manifest", "not-append): snapshot", 2, func(_ *node, d *appendDraft) { d.manifest["content"] = 1 }},
		{"a delete file", "not-append): snapshot", 2, func(_ *node, d *appendDraft) { d.file()["content"] = 2 }},
		{"a deleted entry", "not-append): snapshot", 2, func(_ *node, d *appendDraft) { d.entries[0]["status"] = int32(2) }},
		{"another's entry", "not-append): snapshot", 2, func(_ *node, d *appendDraft) { d.entries[0]["snapshot"] = 5 }},
		{"a sequence number", "fixed-numbers", 2, func(_ *node, d *appendDraft) { d.entries[0]["sequence"] = d.snapshot.Sequence }},
		{"a file sequence number", "fixed-numbers", 2, func(_ *node, d *appendDraft) { d.entries[0]["file_sequence"] = d.snapshot.Sequence }},
		{"a row id", "fixed-numbers", 3, func(_ *node, d *appendDraft) { d.file()["first_row_id"] = 20 }},
		{"merged manifests", "merged-manifests", 2, func(_ *node, d *appendDraft) { d.merging() }},
		{"old files that the list hides", "merged-manifests", 2, func(_ *node, d *appendDraft) {
			kept := d.kept
			d.merging().kept, d.manifest = kept, avroRow{"existing": 0, "existing_rows": 0}
		}},
		{"a wrong count", "unreadable): manifest", 3, func(_ *node, d *appendDraft) { d.manifest["added_rows"] = int64(1) }},
		{"Kafka Connect", "same-writer", 2, func(n *node, d *appendDraft) {
			overtake("kafka.connect.offsets.t.g", "1")(n, d.says("kafka.connect.offsets.t.g", "2"))
		}},
		{"Flink", "same-writer", 2, shared("flink.job-id", "j", "flink.operator-id", "o")},
		{"Flink, first without an operator", "same-writer", 2, func(n *node, d *appendDraft) {
			overtake("flink.job-id", "j")(n, d.says("flink.job-id", "j", "flink.operator-id", "o"))
		}},
		{"Flink, then without an operator", "same-writer", 2, func(n *node, d *appendDraft) {
			overtake("flink.job-id", "j", "flink.operator-id", "o")(n, d.says("flink.job-id", "j"))
		}},
		{"Spark streaming", "same-writer", 2, shared("spark.sql.streaming.queryId", "q")},
		{"WAP", "same-writer", 2, func(n *node, d *appendDraft) { overtake("published-wap-id", "w")(n, d.says("wap.id", "w")) }},
		{"a cherry-pick", "same-writer", 2, shared("source-snapshot-id", "7")},
		{"one file", "same-file", 2, func(n *node, _ *appendDraft) { n.appendTo("new") }},
		{"one file, spelled otherwise", "same-file", 2, func(n *node, d *appendDraft) {
			n.appendTo("new")
			d.file()["file_path"] = strings.Replace(d.file()["file_path"].(string), "///", "/", 1)
		}},
		{"one file, compacted away", "same-file", 2, func(n *node, _ *appendDraft) {
			n.appendTo("new")
			n.land(n.draft(orders, "big").says("operation", "replace").with(func(d *appendDraft) { d.kept = nil }))
		}},
		{"a list in another table", "unreadable): file", 2, func(_ *node, d *appendDraft) { d.snapshot.List = d.table.Location + "2/snap.avro" }},
		{"a list outside the warehouse", "unreadable): file", 2, func(_ *node, d *appendDraft) { d.snapshot.List = "file://" + t.TempDir() + "/snap.avro" }},
		{"a link out of the table", "unreadable): file", 2, func(n *node, d *appendDraft) {
			must(t, os.Symlink(n.dir, strings.TrimPrefix(d.table.Location, "file://")+"/link"))
			d.snapshot.List = d.table.Location + "/link/snap.avro"
		}},
		{"a missing manifest", "expired): file", 2, func(_ *node, d *appendDraft) { d.manifest["manifest_path"] = d.table.Location + "/none.avro" }},
		{"a directory", "unreadable): Cannot use", 2, func(_ *node, d *appendDraft) { d.manifest["manifest_path"] = d.table.Location + "/metadata" }},
		{"no manifest", "unreadable): file", 2, func(_ *node, d *appendDraft) { d.manifest["manifest_path"] = d.snapshot.List }},
	} {
		t.Run(test.name, func(t *testing.T) {
			a, b := hotTable(t, test.format)
			a.appendTo("one")
			a.appendTo("two")
			stale := a.draft(orders, "new")
			if test.edit != nil {
				test.edit(b, stale)
			}
			b.appendTo("last")
			change := stale.change()
			head, files := a.head(), a.files("")
			_, err := a.CommitTable(a.ctx, change)
			if wantErr(t, err, ErrConflict); !strings.Contains(err.Error(), "It was not rebased ("+test.want) {
				t.Fatalf("the conflict is %q, want %q in it", err, test.want)
			} else if a.head() != head || !slices.Equal(a.files(""), files) {
				t.Fatal("the refusal has left a commit or a file")
			}
			reason, _, _ := strings.Cut(test.want, ")")
			wantCount(t, a.svc.opts.Ledger.Metrics.RebaseRefusals.WithLabelValues(reason), 1)
		})
	}
}

func TestOtherStreamingWritersAreNoObstacle(t *testing.T) {
	a, _ := hotTable(t, 2)
	a.appendTo("seed")
	var drafts []*appendDraft
	for _, id := range []string{"a", "b"} {
		drafts = append(drafts, a.draft(orders, id).says("flink.job-id", "j", "flink.operator-id", id, "kafka.connect.offsets.t."+id, "1", "spark.sql.streaming.queryId", id))
	}
	a.land(drafts[0])
	a.land(drafts[1])
	a.wantRows(orders, "seed a b")
}

func TestOnlyASingleCommitToATableThatAsksIsRebased(t *testing.T) {
	a, b := hotTable(t, 2)
	a.appendTo("seed")
	stale := a.draft(orders, "a").change()
	b.appendTo("b")
	wantErr(t, a.CommitTables(a.ctx, []Change{stale}), ErrConflict)
	wantErr(t, a.set(orders, iceberg.RebaseAppends, "yes"), ErrInvalid)
	for _, off := range []string{`{"action":"set-properties","updates":{%q:"false"}}`, `{"action":"remove-properties","removals":[%q]}`} {
		b.applyJSON(off, iceberg.RebaseAppends)
		if _, err := a.CommitTable(a.ctx, stale); !errors.Is(err, ErrConflict) || strings.Contains(err.Error(), "rebased") {
			t.Fatalf("with the property off: %v", err)
		}
	}
	must(t, firstError(b.set(orders, iceberg.RebaseAppends, "true"), errOf(a.CommitTable(a.ctx, stale))))
	a.wantRows(orders, "seed a b")
}

func TestAResentRebaseIsADuplicate(t *testing.T) {
	a, b := hotTable(t, 3)
	a.appendTo("seed")
	stale := a.draft(orders, "a")
	change := stale.change()
	b.appendTo("b")
	a.interleave(func() error { return errOf(b.CommitTable(b.ctx, change)) })
	must(t, errOf(a.CommitTable(a.ctx, change)))
	must(t, os.Remove(strings.TrimPrefix(stale.snapshot.List, "file://"))) // As Java does, once it has seen another list.
	for i := range 2 {
		head := a.head()
		if must(t, errOf(a.CommitTable(a.ctx, change))); a.head() != head {
			t.Fatal("the resend made a commit")
		}
		b.appendTo(fmt.Sprint("later", i))
	}
	a.wantRows(orders, "seed a b later0 later1")
}

func TestARebaseThatLosesARaceIsJudgedAgain(t *testing.T) {
	a, b := hotTable(t, 3)
	a.appendTo("seed")
	first, second := a.draft(orders, "a"), a.draft(orders, "late")
	b.appendTo("b")
	a.interleave(func() error { return b.send(b.draft(orders, "c")) })
	a.land(first)
	a.wantRows(orders, "seed a b c")
	a.wantFiles(".avro", 2*4+1)
	a.interleave(func() error { return b.send(b.draft(orders, "d").says("operation", "overwrite")) })
	wantErr(t, a.send(second), ErrConflict)
	a.wantFiles(".avro", 2*6+1)
	wantCount(t, a.svc.opts.Ledger.Metrics.Rebases, 1)
}

func TestARebaseObeysRulesAndGrantsAndKeepsTheStamp(t *testing.T) {
	a, b := hotTable(t, 2)
	a.appendTo("seed")
	stale := a.draft(orders, "a").change()
	b.appendTo("b")
	a.branch("dev")
	a.grant("reader", "read ns.orders")
	files, reader := a.files(".avro"), a.as("reader")
	wantErr(t, errOf(reader.CommitTable(reader.ctx, stale)), ErrForbidden)
	// Only the rebased total passes the limit.
	must(t, a.AddRule(a.ctx, Rule{Name: "small", When: `operation == "update" && new.summary.rows > 25`, Refuse: "too many"}))
	a = a.on("main")
	if wantErr(t, errOf(a.CommitTable(a.ctx, stale)), ErrRule); !slices.Equal(a.files(".avro"), files) {
		t.Fatal("the refusal has left a file")
	}
	must(t, a.RemoveRule(a.ctx, "small"))
	a = a.on("main")
	m, err := a.CommitTable(a.ctx, stale)
	must(t, err)
	if stored, err := os.ReadFile(strings.TrimPrefix(m.Location, "file://")); err != nil || !strings.Contains(string(stored), `"gc.enabled":"false"`) {
		t.Fatalf("the file lacks the stamp: %v", err)
	}
}
