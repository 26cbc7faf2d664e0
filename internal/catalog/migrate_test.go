package catalog

import "testing"

// movedAtSource returns a table that has been brought from another catalog, and has since changed there.
func movedAtSource(t *testing.T, a *node) Migration {
	must(t, a.svc.CreateCatalog(a.ctx, ParseName("source")))
	branch, err := a.svc.Branch(a.ctx, ParseName("source"))
	must(t, err)
	source := &node{branch, a.site, a.tap, a.ctx}
	must(t, errOf(source.CreateNamespace(a.ctx, ns, nil)))
	must(t, source.create(orders))
	_, first := source.load(orders)
	must(t, errOf(a.Migrate(a.ctx, Migration{Kind: Table, Path: orders, Location: first.Location})))
	must(t, source.set(orders, "k", "theirs"))
	_, second := source.load(orders)
	return Migration{Kind: Table, Path: orders, Location: second.Location}
}

func TestAMigrationLosesToACommit(t *testing.T) {
	a, b := twoNodes(t)
	m := movedAtSource(t, a)
	a.interleave(func() error { return b.set(orders, "k", "ours") })
	result, err := a.Migrate(a.ctx, m)
	must(t, err)
	if table, _ := a.load(orders); result.Outcome != MigrationConflict || table.Property("k") != "ours" {
		t.Fatalf("Migrate = %+v, and left k = %q", result, table.Property("k"))
	}
}

func TestAMigrationLosesToADrop(t *testing.T) {
	a, b := twoNodes(t)
	m := movedAtSource(t, a)
	a.interleave(func() error { return b.DropTable(b.ctx, orders, false) })
	result, err := a.Migrate(a.ctx, m)
	must(t, err)
	if _, err := a.Load(a.ctx, Table, orders, AllSnapshots); result.Outcome != MigrationConflict || err == nil {
		t.Fatalf("Migrate = %+v, and then Load = %v", result, err)
	}
}

func TestAMigrationRemembersADropThatHasBeenPruned(t *testing.T) {
	a, _ := twoNodes(t)
	m := movedAtSource(t, a)
	must(t, firstError(errOf(a.Migrate(a.ctx, m)), a.DropTable(a.ctx, orders, false)))
	a.pruneAll()
	if result, err := a.Migrate(a.ctx, m); err != nil || result.Outcome != MigrationKept {
		t.Fatalf("Migrate = %+v, %v; want it kept as dropped", result, err)
	}
}
