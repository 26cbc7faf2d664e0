package catalog

import (
	"testing"

	"github.com/tarncatalog/tarn/internal/auth"
)

// wantNoWayIn tries to read a table by each of its names, at each ref and at each commit of main.
func (n *node) wantNoWayIn(name string, paths ...string) {
	n.t.Helper()
	refs, _, err := n.Refs(n.ctx, "", Page{})
	must(n.t, err)
	log, err := n.on("main").Log(n.ctx, 100)
	must(n.t, err)
	var revisions []string
	for _, ref := range refs {
		revisions = append(revisions, ref.Name)
	}
	for _, commit := range log {
		revisions = append(revisions, commit.ID)
	}
	found := false
	for _, revision := range revisions {
		for _, path := range paths {
			at := n.on(revision)
			if at.Exists(n.ctx, Table, pathFrom(path)) == nil {
				found = true
				wantErr(n.t, at.reads(name, path), ErrForbidden)
				if caller, err := at.signIn(name); err == nil {
					wantErr(n.t, errOf(caller.fileAccess(caller.ctx, Table, pathFrom(path))), ErrForbidden)
				}
			}
		}
	}
	if !found {
		n.t.Fatalf("no ref or commit holds %v", paths)
	}
}

func TestNoTagMergeOrResetBringsBackARevokedGrant(t *testing.T) {
	onBothStores(t, func(t *testing.T, a, b *node) {
		must(t, a.do("create ns.t"))
		a.grant("ana", "read ns.t; use catalog")
		must(t, errOf(a.CreateRef(a.ctx, TagRef, "old", Revision{})))
		must(t, a.branch("dev").do("set ns.t 1"))
		must(t, firstError(b.reads("ana", "ns.t"), b.on("old").reads("ana", "ns.t"), b.on("dev").reads("ana", "ns.t")))

		a.revoke(principal("ana"), "read ns.t")
		b.wantNoWayIn("ana", "ns.t")
		must(t, a.on("main").merge("dev"))
		b.wantNoWayIn("ana", "ns.t")
		must(t, errOf(a.ResetRef(a.ctx, "main", Expected{}, rev("old"))))
		b.wantNoWayIn("ana", "ns.t")
	})
}

func TestATableThatWasMovedOutOfReachStaysThere(t *testing.T) {
	onBothStores(t, func(t *testing.T, a, b *node) {
		must(t, a.do("mkdir vault; create ns.t"))
		created := a.head()
		a.grant("ana", "manage ns; branch catalog")
		a.grant("keeper", "read vault")
		must(t, errOf(a.CreateRef(a.ctx, TagRef, "old", Revision{})))
		a, b = a.on("main"), b.on("main")
		must(t, b.as("ana").branch("mine").as("ana").do("set ns.t 1"))

		must(t, a.do("rename ns.t vault.t"))
		moved := a.head()
		b.wantNoWayIn("ana", "ns.t", "vault.t")
		must(t, b.on("old").reads("keeper", "ns.t"))
		wantErr(t, b.on("mine").as("ana").do("set ns.t 2"), ErrForbidden)
		wantErr(t, b.as("ana").tryGrant(principal("ana"), "read ns.t@old"), ErrForbidden)
		ana := b.as("ana")
		wantErr(t, ana.merge("mine"), ErrForbidden)
		wantErr(t, errOf(ana.Revert(ana.ctx, rev(moved), MergeOptions{})), ErrForbidden)

		must(t, a.do("drop vault.t"))
		b.wantNoWayIn("ana", "ns.t", "vault.t")
		wantErr(t, errOf(ana.cherryPick(ana.ctx, rev(created), MergeOptions{})), ErrForbidden)
		wantErr(t, errOf(ana.Merge(ana.ctx, rev("mine"), MergeOptions{Default: Theirs})), ErrForbidden)
	})
}

func TestATableIsJudgedWhereTheWriteFindsIt(t *testing.T) {
	t.Parallel()
	a, b := twoNodes(t)
	must(t, a.do("mkdir vault; create ns.t; create vault.t"))
	a.grant("ana", "write ns.t")
	// Between her decision and her commit, another table takes the name.
	ana := a.as("ana")
	ana.interleave(func() error { return b.do("drop ns.t; rename vault.t ns.t") })
	wantErr(t, ana.do("set ns.t 1"), ErrForbidden)
	b.want("ns.t= vault")
}

func TestOwningANamespaceGivesNothingOfAnothers(t *testing.T) {
	t.Parallel()
	a, _ := twoNodes(t)
	a.grant("mal", "create catalog; branch catalog; write,drop ns")
	must(t, firstError(a.do("create ns.t; mkdir hr; create hr.t"), errOf(a.CreateRef(a.ctx, TagRef, "old", Revision{}))))
	a = a.on("main")
	mal := a.as("mal")

	t.Run("by making one of the same name", func(t *testing.T) {
		must(t, firstError(a.do("drop hr.t; rmdir hr"), mal.do("mkdir hr")))
		a.wantNoWayIn("mal", "hr.t")
	})
	t.Run("by moving a table into it", func(t *testing.T) {
		wantErr(t, mal.do("rename ns.t hr.u"), ErrForbidden)
		made := Operation{Path: Path{"new"}, Put: &Content{Kind: Namespace}}
		wantErr(t, mal.commitOps(made, Operation{Path: nsT, Delete: true}, Operation{Path: pathFrom("new.t"), Put: mal.content(nsT)}), ErrForbidden)
	})
	t.Run("by merging into its twin", func(t *testing.T) {
		must(t, mal.branch("mine").as("mal").do("mkdir pay; mkdir draft"))
		must(t, firstError(a.do("mkdir pay; create pay.t"), a.branch("theirs").do("mkdir draft; create draft.t")))
		mine := a.on("mine").as("mal")
		wantErr(t, mine.merge("main"), ErrForbidden)
		wantErr(t, errOf(mine.cherryPick(mine.ctx, rev("theirs"), MergeOptions{})), ErrForbidden)
		must(t, firstError(a.on("mine").merge("main"), a.do("drop pay.t")))
		a.wantNoWayIn("mal", "pay.t", "draft.t")
	})
}

func TestTheDefaultBranchCanBeClosed(t *testing.T) {
	t.Parallel()
	a, _ := twoNodes(t)
	must(t, a.do("create ns.t"))
	a.grant("ana", "write ns; branch catalog")
	a.grant("ci", "write ns; write @main")
	must(t, a.as("ana").do("set ns.t 1"))

	a.revoke(role(auth.EveryoneRole), "write @main")
	wantErr(t, a.as("ana").do("set ns.t 2"), ErrForbidden)
	must(t, a.as("ana").branch("fix").as("ana").do("set ns.t 3"))
	wantErr(t, a.on("main").as("ana").merge("fix"), ErrForbidden)
	must(t, a.on("main").as("ci").merge("fix"))
	must(t, errOf(a.ResetRef(a.ctx, "main", Expected{}, rev("main"))))
	wantErr(t, a.on("main").as("ana").do("set ns.t 4"), ErrForbidden)

	// Opening it again lets nobody into the catalog.
	must(t, a.tryGrant(role(auth.EveryoneRole), "write @main"))
	must(t, a.on("main").as("ana").do("set ns.t 5"))
	wantErr(t, errOf(a.signIn("nobody")), ErrForbidden)
}

func TestAWriteDoesNotFollowANameToAnothersBranch(t *testing.T) {
	t.Parallel()
	a, b := twoNodes(t)
	must(t, a.do("create ns.t"))
	a.grant("ana", "write ns; branch catalog")
	mine := a.as("ana").branch("dev").as("ana")
	mine.interleave(func() error {
		return firstError(errOf(b.DeleteRef(b.ctx, "dev", Expected{})), errOf(b.CreateRef(b.ctx, BranchRef, "dev", Revision{})))
	})
	wantErr(t, mine.do("set ns.t 1"), ErrForbidden)
}
