package catalog

import "testing"

func TestUndropAndPurgeTakeTheirPrivileges(t *testing.T) {
	admin, _ := twoNodes(t)
	must(t, admin.do("mkdir b; create ns.t; create ns.secret"))
	admin.grant("reader", "read ns.t; create ns")
	admin.grant("dropper", "drop ns.t")
	admin.grant("both", "drop ns.t; create ns; create b")
	admin.grant("mover", "drop,write ns.t; manage b")
	admin.grant("outsider", "manage b")
	must(t, admin.do("drop ns.t; drop ns.secret"))

	admin.as("dropper").wantDropped(Table, "ns.t")
	admin.as("outsider").wantDropped(Table, "")
	wantErr(t, admin.as("outsider").undrop(Table, nsT, "b", "t"), ErrNoEntry)
	wantErr(t, admin.as("outsider").purgeDropped(nsT), ErrNoEntry)
	wantErr(t, admin.as("reader").undrop(Table, nsT), ErrForbidden)
	wantErr(t, admin.as("reader").purgeDropped(nsT), ErrForbidden)
	wantErr(t, admin.as("dropper").undrop(Table, nsT), ErrForbidden)
	wantErr(t, admin.as("both").undrop(Table, nsT, "b", "t"), ErrForbidden)
	wantErr(t, admin.as("mover").undrop(Table, nsT, "b", "t"), ErrForbidden) // They would come to manage it.

	must(t, admin.as("both").undrop(Table, nsT, "ns", "u"))
	must(t, admin.reads("reader", "ns.u"))
	wantErr(t, admin.reads("both", "ns.u"), ErrForbidden)
	must(t, firstError(admin.do("drop ns.u"), admin.as("dropper").purgeDropped(pathFrom("ns.u"))))
}

func TestRightsOnADroppedEntryComeFromItsOwnNamespaces(t *testing.T) {
	admin, _ := twoNodes(t)
	must(t, admin.do("mkdir b; create b.t"))
	admin.grant("old", "manage b; create catalog")
	admin.grant("squatter", "create catalog")
	file := admin.fileOf(bT)
	must(t, admin.DropNamespaceTree(admin.ctx, Path{"b"}))
	must(t, admin.as("squatter").do("mkdir b"))
	wantErr(t, admin.as("squatter").register(bT, file), ErrForbidden)
	wantErr(t, admin.as("squatter").undrop(Table, bT), ErrForbidden)
	wantErr(t, admin.as("squatter").purgeDropped(bT), ErrForbidden)

	must(t, errOf(admin.as("old").Undrop(admin.as("old").ctx, Namespace, Path{"b"}, UndropOptions{ID: admin.dropped(Namespace)[0].ID, As: Path{"c"}})))
	must(t, admin.reads("old", "c.t"))
	wantErr(t, admin.reads("squatter", "c.t"), ErrForbidden)

	must(t, admin.do("drop c.t"))
	admin.revoke(principal("old"), "manage c")
	wantErr(t, admin.as("old").purgeDropped(pathFrom("c.t")), ErrForbidden)
}

func TestABranchIsNoWayAroundGrantsOnADroppedEntry(t *testing.T) {
	admin, _ := twoNodes(t)
	must(t, admin.do("mkdir b; create ns.t; create ns.u; drop ns.u"))
	dev := admin.branch("dev")
	admin = admin.on("main")
	admin.grant("ana", "manage ns; write @dev")
	must(t, firstError(dev.do("drop ns.t"), admin.do("rename ns.t b.t")))
	dev.as("ana").wantDropped(Table, "ns.u")
	must(t, admin.do("drop b.t"))
	dev.as("ana").wantDropped(Table, "ns.u")

	admin.revoke(role("everyone"), "write @main")
	wantErr(t, dev.as("ana").purgeDropped(pathFrom("ns.u")), ErrForbidden)
}

func TestUndropIsNoWayToANewcomersFiles(t *testing.T) {
	admin, _ := twoNodes(t)
	admin.grant("ana", "create ns")
	must(t, admin.as("ana").do("create ns.t"))
	table, _ := admin.load(nsT)
	must(t, admin.as("ana").do("rename ns.t ns.u; drop ns.u"))
	must(t, firstError(admin.as("ana").undrop(Table, pathFrom("ns.u"), "ns", "t"), admin.as("ana").do("drop ns.t")))

	for _, name := range []string{"t", "another"} {
		must(t, errOf(admin.CreateTable(admin.ctx, ns.Child(name), TableDefinition{Schema: schema, Location: table.Location()})))
		wantErr(t, admin.as("ana").undrop(Table, nsT, "ns", "mine"), ErrForbidden)
		must(t, admin.DropTable(admin.ctx, ns.Child(name), false))
		wantErr(t, admin.as("ana").undrop(Table, nsT, "ns", "mine"), ErrForbidden)
	}
}

func TestPruningLeavesADroppedEntryAndItsGuards(t *testing.T) {
	admin, _ := twoNodes(t)
	must(t, admin.do("mkdir vault; create ns.t; create ns.u"))
	admin.grant("ana", "manage ns")
	admin.grant("bob", "create ns")
	must(t, errOf(admin.CreateRef(admin.ctx, TagRef, "old", Revision{})))
	admin = admin.on("main")
	must(t, admin.do("create ns.secret"))
	file := admin.fileOf(ns.Child("secret"))
	must(t, admin.do("rename ns.t vault.t; drop vault.t; drop ns.secret; set ns.u 1"))
	if admin.pruneAll() == 0 {
		t.Fatal("nothing was pruned")
	}
	wantErr(t, admin.on("old").reads("ana", "ns.t"), ErrForbidden)
	wantErr(t, admin.as("bob").register(other, file), ErrForbidden)
	must(t, firstError(admin.as("ana").undrop(Table, ns.Child("secret")), admin.undrop(Table, pathFrom("vault.t"))))
	admin.want("ns.secret= ns.u=1 vault vault.t=")
}

func TestPruningLeavesAMovedEntryOutOfReach(t *testing.T) {
	start := func(t *testing.T) *node {
		admin, _ := twoNodes(t)
		must(t, admin.do("mkdir vault; create ns.u"))
		admin.grant("ana", "manage ns")
		return admin
	}
	purgeAndForget := func(admin *node) {
		id := admin.dropped(Table)[0].ID
		must(admin.t, firstError(admin.purgeDropped(pathFrom("vault.t")), admin.forgetDropped(admin.ctx, []string{id})))
		admin.wantRecords(0)
		admin.pruneAll()
	}
	t.Run("at a tag, once its record is forgotten", func(t *testing.T) {
		admin := start(t)
		must(t, firstError(admin.do("create ns.t"), errOf(admin.CreateRef(admin.ctx, TagRef, "old", Revision{}))))
		admin = admin.on("main")
		must(t, admin.do("rename ns.t vault.t; drop vault.t"))
		purgeAndForget(admin)
		wantErr(t, admin.on("old").reads("ana", "ns.t"), ErrForbidden)

		id := admin.on("old").rowsUnder(ns.asParent())[0].ID
		must(t, errOf(admin.DeleteRef(admin.ctx, "old", Expected{})))
		admin.pruneAll()
		if homes, err := admin.svc.ledger.TermHolders(admin.ctx, admin.control, []string{idTerm(id)}); err != nil || len(homes) > 0 {
			t.Fatalf("an entry that nothing holds has the homes %v, %v", homes, err)
		}
	})
	t.Run("at a tag, if the default branch never had it", func(t *testing.T) {
		admin := start(t)
		dev := admin.branch("dev")
		must(t, firstError(dev.do("create ns.t"), errOf(admin.CreateRef(admin.ctx, TagRef, "old", rev("dev")))))
		must(t, dev.do("rename ns.t vault.t; drop vault.t"))
		wantErr(t, admin.on("old").reads("ana", "ns.t"), ErrForbidden)
		admin.pruneAll()
		wantErr(t, admin.on("old").reads("ana", "ns.t"), ErrForbidden)
	})
	t.Run("in another branch's record", func(t *testing.T) {
		admin := start(t)
		first := admin.branch("first")
		must(t, first.do("create ns.t"))
		second := first.branch("second")
		must(t, firstError(first.do("drop ns.t"), second.do("rename ns.t vault.t"), errOf(admin.DeleteRef(admin.ctx, "second", Expected{}))))
		first.as("ana").wantDropped(Table, "")
		admin.pruneAll()
		first.as("ana").wantDropped(Table, "")
		first.wantDropped(Table, "ns.t")
	})
}
