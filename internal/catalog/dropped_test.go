package catalog

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/internal/store"
)

func (n *node) undrop(kind Kind, path Path, as ...string) error {
	return errOf(n.Undrop(n.ctx, kind, path, UndropOptions{As: as}))
}

func (n *node) purgeDropped(path Path) error { return errOf(n.Purge(n.ctx, Table, path, "")) }

func (n *node) dropped(kind Kind) []Dropped {
	n.t.Helper()
	list, _, err := n.on(n.rev.String()).Dropped(n.ctx, kind, nil, Page{})
	must(n.t, err)
	return list
}

// wantDropped takes the names in order of creation, each with a ! if it is purged.
func (n *node) wantDropped(kind Kind, want string) {
	n.t.Helper()
	var got []string
	for _, d := range n.dropped(kind) {
		got = append(got, d.Path.String()+map[bool]string{false: "!"}[d.HeldUntil.IsZero()])
	}
	if strings.Join(got, " ") != want {
		n.t.Fatalf("%s has dropped %q, want %q", n.rev, got, want)
	}
}

func (n *node) rowsUnder(parent string) (rows []store.Row) {
	n.t.Helper()
	snapshot, err := n.on(n.rev.String()).snapshot(n.ctx)
	must(n.t, err)
	for row, err := range children(n.ctx, snapshot, parent, "") {
		must(n.t, err)
		row.Seq = 0
		rows = append(rows, row)
	}
	return rows
}

func (n *node) wantRecords(want int) {
	n.t.Helper()
	if got := n.rowsUnder(droppedParent); len(got) != want {
		n.t.Fatalf("%v has %d records, want %d: %v", n.rev, len(got), want, got)
	}
}

func TestEveryWayOutLeavesARecord(t *testing.T) {
	elsewhere := func(n *node, bring func(*node) (MergeResult, error)) error {
		return firstError(n.branch("dev").do("drop ns.t"), errOf(bring(n.on("main"))))
	}
	first, _ := twoNodes(t)
	for name, drop := range map[string]func(*node) error{
		"drop":       func(n *node) error { return n.do("drop ns.t") },
		"unregister": func(n *node) error { return errOf(n.UnregisterTable(n.ctx, nsT)) },
		"nessie":     func(n *node) error { return n.commitOps(Operation{Path: nsT, Delete: true}) },
		"bulk":       func(n *node) error { return n.bulk(Bulk{Where: `path == "ns.t"`, Delete: true}) },
		"cascade":    func(n *node) error { return firstError(n.DropNamespaceTree(n.ctx, ns), n.do("mkdir ns")) },
		"revert":     func(n *node) error { return errOf(n.Revert(n.ctx, rev("main"), MergeOptions{})) },
		"merge": func(n *node) error {
			return elsewhere(n, func(n *node) (MergeResult, error) { return n.Merge(n.ctx, rev("dev"), MergeOptions{}) })
		},
		"cherry-pick": func(n *node) error {
			return elsewhere(n, func(n *node) (MergeResult, error) { return n.CherryPick(n.ctx, []Revision{rev("dev")}, MergeOptions{}) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			n := first.within(name, Relational)
			must(t, n.do("create ns.t"))
			before := n.rowsUnder("ns")
			must(t, drop(n))
			n = n.on("main")
			n.wantDropped(Table, "ns.t")
			must(t, n.undrop(Table, nsT))
			if after := n.rowsUnder("ns"); fmt.Sprint(after) != fmt.Sprint(before) {
				t.Fatalf("%v came back as %v", before, after)
			}
			n.wantDropped(Table, "")
			n.load(nsT)
		})
	}
}

func TestRecordsAreNeverShown(t *testing.T) {
	n, _ := twoNodes(t)
	must(t, n.do("create ns.t; rename ns.t ns.u"))
	n.wantRecords(0)
	must(t, n.do("drop ns.u"))
	n.wantRecords(1)
	log, err := n.Log(n.ctx, 1)
	must(t, err)
	changes, err := n.Changes(n.ctx, log[0])
	must(t, err)
	writes, err := n.Writes(n.ctx, log[0])
	must(t, err)
	byPath := 0
	for _, err := range n.on("main~1").DiffByPath(n.ctx, n.Branch, nil) {
		must(t, err)
		byPath++
	}
	hits, _, err := n.Search(n.ctx, "u", SearchCursor{}, 10)
	if err != nil || len(changes) != 1 || len(writes) != 1 || byPath != 1 || len(hits) != 0 {
		t.Fatalf("changes %v, writes %v, %d by path, hits %v, %v", changes, writes, byPath, hits, err)
	}
}

func TestRecordsFollowHistory(t *testing.T) {
	main, _, dev := forked(t)
	main.hold()
	must(t, dev.purge(nsT))
	must(t, errOf(main.Merge(main.ctx, rev("dev"), MergeOptions{})))
	if ours, theirs := main.rowsUnder(droppedParent), dev.rowsUnder(droppedParent); fmt.Sprint(ours) != fmt.Sprint(theirs) {
		t.Fatalf("the merge brought %v for %v", ours, theirs)
	}
	main.branch("later").wantDropped(Table, "ns.t!")

	must(t, errOf(main.Revert(main.ctx, rev("main"), MergeOptions{})))
	main.wantRecords(0)
	must(t, errOf(main.ResetRef(main.ctx, "main", Expected{}, rev("later"))))
	main = main.on("main")
	must(t, main.undrop(Table, nsT, "b", "u"))
	must(t, errOf(dev.Merge(dev.ctx, rev("main"), MergeOptions{})))
	dev.want("b b.u=0")
	dev.wantRecords(0)

	// The old purge does not come back with a revert of the undrop.
	must(t, errOf(main.Revert(main.ctx, rev("main"), MergeOptions{})))
	main.wantDropped(Table, "b.u")
}

func TestEachPickedCommitHasItsRecords(t *testing.T) {
	a, b := twoNodes(t)
	main, _ := oneModel(t, a, b)
	must(t, main.addVersion("a"))
	dev := main.branch("dev")
	main = main.on("main")
	must(t, firstError(dev.DropAsset(dev.ctx, Model, churn), dev.undrop(Model, churn)))
	must(t, errOf(main.CherryPick(main.ctx, []Revision{rev("dev~1"), rev("dev")}, MergeOptions{})))
	main.wantRecords(0)
	main.wantVersions(churn, "0a")
	was := main.on("main~1")
	was.wantRecords(1)
	parent := droppedVersionsParent(was.rowsUnder(droppedParent)[0].ID)
	if kept, left := was.rowsUnder(parent), main.rowsUnder(parent); len(kept) != 1 || len(left) != 0 {
		t.Fatalf("the drop kept the versions %v, and the undrop left %v", kept, left)
	}
}

func TestUndropOfEachKind(t *testing.T) {
	a, b := twoNodes(t)
	must(t, firstError(a.createView(nsV), a.DropView(a.ctx, nsV), a.undrop(View, nsV)))
	must(t, errOf(b.Load(b.ctx, View, nsV, AllSnapshots)))
	wantErr(t, a.undrop(View, nsV), ErrNoEntry)
	wantErr(t, a.undrop("index", nsV), ErrInvalid)

	topics := a.within("topics", Messaging)
	must(t, firstError(errOf(topics.CreateTopic(a.ctx, nsT, About{Comment: "é <&>"})), topics.DropAsset(a.ctx, Topic, nsT)))
	wantErr(t, topics.undrop(Model, nsT), ErrNoEntry)
	must(t, topics.undrop(Topic, nsT))
	if topic, err := topics.LoadAsset(a.ctx, Topic, nsT); err != nil || topic.Comment != "é <&>" {
		t.Fatal(topic, err)
	}

	main, _ := oneModel(t, a, b)
	must(t, firstError(main.addVersion("a"), main.addVersion("b", "best"), main.addVersion("c"), main.DropVersion(a.ctx, churn, "0")))
	main.wantRecords(0)
	must(t, main.branch("dev").DropAsset(a.ctx, Model, churn))
	main = main.on("main")
	must(t, errOf(main.Merge(a.ctx, rev("dev"), MergeOptions{})))
	must(t, main.undrop(Model, churn, "ns", "back"))
	main.wantVersions(Path{"ns", "back"}, "1bbest 2c")
}

func TestANamespaceComesBackWithWhatWentWithIt(t *testing.T) {
	n, _ := twoNodes(t)
	must(t, n.do("mkdir a; mkdir a.b; create a.early; create a.t; create a.b.t; create a.gone; drop a.early"))
	must(t, firstError(n.DropNamespaceTree(n.ctx, Path{"a"}), n.purgeDropped(pathFrom("a.gone"))))
	wantErr(t, n.undrop(Table, pathFrom("a.t")), ErrNoNamespace)
	done, err := n.Undrop(n.ctx, Namespace, Path{"a"}, UndropOptions{As: Path{"z"}})
	if err != nil || done.Inside != 3 || done.Left != 1 {
		t.Fatalf("%+v, %v", done, err)
	}
	n.want("z z.t=")
	n.load(pathFrom("z.b.t"))
	n.wantDropped(Table, "a.early")
}

func TestOneNameDroppedSeveralTimes(t *testing.T) {
	n, _ := twoNodes(t)
	for i := range 4 {
		must(t, n.do(fmt.Sprintf("create ns.t; set ns.t %d; drop ns.t", i)))
	}
	all := n.dropped(Table)
	page, more, err := n.Dropped(n.ctx, Table, ns, Page{After: all[0].ID, Size: 2})
	if err != nil || !more || !slices.EqualFunc(page, all[1:3], func(a, b Dropped) bool { return a.ID == b.ID }) {
		t.Fatal(page, more, err)
	}
	wantErr(t, n.purgeDropped(nsT), ErrAmbiguous)
	must(t, n.undrop(Table, nsT))
	wantErr(t, n.undrop(Table, nsT), ErrExists)
	must(t, errOf(n.Undrop(n.ctx, Table, nsT, UndropOptions{ID: strings.ToUpper(all[0].ID), As: Path{"ns", "u"}})))
	n.want("ns.t=3 ns.u=0")
	for _, id := range []string{all[0].ID, "\x00", strings.Repeat("x", 5000)} {
		wantErr(t, errOf(n.Undrop(n.ctx, Table, nsT, UndropOptions{ID: id, As: other})), ErrNoEntry)
	}
	wantErr(t, n.undrop(Table, nsT, "ns", "a\x00"), ErrInvalid)

	// An older table is not what the user would expect in place of a purged one.
	must(t, errOf(n.Purge(n.ctx, Table, nsT, all[2].ID)))
	if err := n.undrop(Table, nsT, "ns", "v"); !strings.Contains(fmt.Sprint(err), all[1].ID) {
		t.Fatalf("error = %v, want it to name the earlier table", err)
	}
}

func TestUndropRefusesWhatWouldNotWork(t *testing.T) {
	n, _ := twoNodes(t)
	must(t, n.do("create ns.t"))
	file := n.fileOf(nsT)
	must(t, firstError(n.do("drop ns.t"), n.register(other, file)))
	wantErr(t, n.undrop(Table, nsT), ErrConflict)

	n.stallJobs()
	must(t, n.purge(other))
	n.wantPending(2)
	wantErr(t, n.undrop(Table, nsT), ErrConflict)

	must(t, n.do("create ns.spark"))
	file = n.fileOf(pathFrom("ns.spark"))
	must(t, firstError(n.do("drop ns.spark"), os.Remove(local(file))))
	wantErr(t, n.undrop(Table, pathFrom("ns.spark")), ErrNoFile)
}
