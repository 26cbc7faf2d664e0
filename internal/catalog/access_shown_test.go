package catalog

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

// withSecrets returns an admin. Every name that starts with "secret" is beyond ana, who may read ns.t and all of open.
func withSecrets(t *testing.T) (admin *node, before string) {
	admin, _ = twoNodes(t)
	must(t, admin.do("mkdir open; mkdir secret; mkdir ns.secretns; create ns.t; create ns.secret1; create secret.t; create open.a"))
	must(t, firstError(errOf(admin.svc.CreateMetalake(admin.ctx, "secretlake", About{})), admin.svc.CreateCatalog(admin.ctx, ParseName("secretcatalog"))))
	admin.grant("ana", "read ns.t; read open")
	admin.grant("secretary", "write catalog; create catalog; drop catalog")
	admin.label("pii", Object{Path: nsT})
	admin.label("pii", Object{Path: pathFrom("ns.secret1")})
	before = admin.head()
	must(t, admin.as("secretary").do("set ns.secret1 1; create ns.secret2; drop secret.t; create ns.secret3"))
	must(t, admin.CommitTables(admin.ctx, []Change{setProperty(pathFrom("ns.secret1"), "a", "1"), setProperty(nsT, "a", "1")}))
	must(t, admin.do("create open.b; drop open.a"))
	admin.wantRun(admin.begin(Bulk{Where: `name == "secret2"`, Edits: setK}), BulkCounts{Changed: 1})
	return admin, before
}

func TestNothingShowsWhatTheCallerMayNotSee(t *testing.T) {
	t.Parallel()
	admin, before := withSecrets(t)
	for name, c := range map[string]struct {
		show func(n *node, see func(...any))
		want string // what ana must be shown
	}{
		"Metalakes":  {func(n *node, see func(...any)) { see(n.svc.Metalakes(n.ctx)) }, `"default"`},
		"Catalogs":   {func(n *node, see func(...any)) { see(n.svc.Catalogs(n.ctx, DefaultMetalake)) }, `"lake"`},
		"top":        {func(n *node, see func(...any)) { see(n.List(n.ctx, Namespace, nil, Page{})) }, `["ns","open"]`},
		"namespaces": {func(n *node, see func(...any)) { see(n.List(n.ctx, Namespace, ns, Page{})) }, `[]`},
		"tables":     {func(n *node, see func(...any)) { see(n.List(n.ctx, Table, ns, Page{Size: 1})) }, `["t"] false`},
		"Walk":       {func(n *node, see func(...any)) { see(n.walkFrom(nil), n.walkFrom(pathFrom("ns.secret1"))) }, `[["ns"],["ns","t"],["open"],["open","b"]]`},
		"Labelled":   {func(n *node, see func(...any)) { see(n.Labelled(n.ctx, "pii")) }, `["ns","t"]`},
		"Diff":       {func(n *node, see func(...any)) { see(n.on(before).Diff(n.ctx, n.Branch)) }, `["open","a"]`},
		"RefLog":     {func(n *node, see func(...any)) { see(n.RefLog(n.ctx, 0, 100)) }, `Create branch main`},
		"Search": {func(n *node, see func(...any)) {
			for at := (&SearchCursor{}); at != nil; {
				hits, next, err := n.Search(n.ctx, "id", *at, 1)
				see(hits, next, err)
				at = next
			}
		}, `["open","b"]`},
		"Matches": {func(n *node, see func(...any)) {
			for at := (&MatchCursor{}); at != nil; {
				page, err := n.Matches(n.ctx, `kind == "table"`, *at, 1)
				see(page, err)
				at = page.Next
			}
		}, `["open","b"]`},
		"DiffByPath": {func(n *node, see func(...any)) {
			for d, err := range n.on(before).DiffByPath(n.ctx, n.Branch, nil) {
				see(d, err)
			}
		}, `["open","a"]`},
		"Log": {func(n *node, see func(...any)) { see(n.Log(n.ctx, 100)) }, `Drop table open.a`},
		"Changes": {func(n *node, see func(...any)) {
			log, err := n.Log(n.ctx, 100)
			for _, commit := range log {
				see(n.Changes(n.ctx, commit))
			}
			see(err)
		}, `["ns","t"]`},
		"Writes": {func(n *node, see func(...any)) {
			log, err := n.Log(n.ctx, 100)
			for _, commit := range log {
				see(n.Writes(n.ctx, commit))
			}
			see(err)
		}, `{"Path":["open","a"],"Entry":null}`},
	} {
		shownTo := func(n *node) string {
			var shown []string
			c.show(n, func(values ...any) {
				for _, value := range values {
					if err, failed := value.(error); failed {
						t.Fatalf("%s: %v", name, err)
					}
					text, err := json.Marshal(value)
					must(t, err)
					shown = append(shown, string(text))
				}
			})
			return strings.Join(shown, " ")
		}
		if shown := shownTo(admin); !strings.Contains(shown, "secret") {
			t.Errorf("%s shows an admin no secret, so this proves nothing: %s", name, shown)
		}
		if shown := shownTo(admin.as("ana")); strings.Contains(shown, "secret") || !strings.Contains(shown, c.want) {
			t.Errorf("%s shows ana %s, want %s and no secret", name, shown, c.want)
		}
	}
}

func TestARefusalDoesNotTellWhatExists(t *testing.T) {
	t.Parallel()
	admin, _ := withSecrets(t)
	ana := admin.as("ana")
	for _, pair := range [][2]string{{"ns.secret1", "ns.missing"}, {"ns.secretns.t", "ns.missing.t"}, {"secret.t", "missing.t"}} {
		var said [2]string
		for i, path := range pair {
			err := errOf(ana.Load(ana.ctx, Table, pathFrom(path), AllSnapshots))
			wantErr(t, err, ErrForbidden)
			said[i] = strings.ReplaceAll(err.Error(), path, "X")
		}
		if said[0] != said[1] {
			t.Errorf("the refusals differ: %q", said)
		}
	}
	for _, name := range []string{"secretcatalog", "missing", "secretlake.lake", "missing.lake"} {
		wantErr(t, errOf(ana.svc.Catalog(ana.ctx, ParseName(name))), ErrForbidden)
	}
	// Engines probe for these, and must be told that they are missing.
	wantErr(t, errOf(ana.Load(ana.ctx, View, nsT, AllSnapshots)), ErrNoView)
	wantErr(t, ana.Exists(ana.ctx, Table, pathFrom("ns.t.snapshots")), ErrNoTable)
	wantErr(t, ana.Exists(ana.ctx, Table, pathFrom("open.missing")), ErrNoTable)
}

func TestALogKeepsItsShapeAndRecordsWhoSignedIn(t *testing.T) {
	t.Parallel()
	admin, _ := withSecrets(t)
	admin.grant("bo", "write ns.t; branch catalog")
	bo := admin.as("bo")
	bo.Branch = bo.Signed(Signature{Author: "the boss"})
	must(t, firstError(bo.do("set ns.t 5"), errOf(bo.CreateRef(bo.ctx, BranchRef, "dev", rev("main~1")))))
	must(t, errOf(bo.on("dev").cherryPick(bo.ctx, rev("main"), MergeOptions{})))
	ids := func(n *node) (all []string) {
		log, err := n.Log(n.ctx, 100)
		if must(t, err); log[0].Author != "the boss" || log[0].Principal != "bo" {
			t.Fatalf("the commit is by %q as %q", log[0].Author, log[0].Principal)
		}
		for _, commit := range log {
			all = append(all, commit.ID)
		}
		return all
	}
	if ids(admin.on("dev")); !slices.Equal(ids(admin), ids(admin.as("ana"))) {
		t.Error("ana's log has other commits")
	}
	events, err := admin.RefLog(admin.ctx, 0, 1)
	if got := fmt.Sprint(events[0].Author, "/", events[0].Principal); err != nil || got != "the boss/bo" {
		t.Errorf("the event is by %s, %v", got, err)
	}
}

func TestCatchingUpWithMainTakesOnlyTheBranch(t *testing.T) {
	t.Parallel()
	admin, before := withSecrets(t)
	admin.grant("ana", "branch catalog")
	ana := admin.as("ana")
	must(t, errOf(admin.CreateRef(admin.ctx, TagRef, "first", Revision{})))
	must(t, errOf(ana.CreateRef(ana.ctx, BranchRef, "mine", Revision{Commit: before})))
	result, err := admin.on("mine").as("ana").Merge(ana.ctx, rev("main"), MergeOptions{})
	slices.SortFunc(result.Offered, slices.Compare)
	if err != nil || !result.Applied || fmt.Sprint(result.Offered) != "[ns.t open.a open.b]" || len(result.Changes) != 3 {
		t.Fatalf("the merge offers %s, and shows %d changes: %v", result.Offered, len(result.Changes), err)
	}
	admin.on("mine").want(admin.show())

	// It does not let her settle a conflict in what she may not write, nor learn its name.
	must(t, firstError(admin.do("set ns.secret1 2"), admin.on("mine").do("set ns.secret1 3")))
	for _, side := range []Side{"", Theirs} {
		_, err = admin.on("mine").as("ana").Merge(ana.ctx, rev("main"), MergeOptions{Default: side})
		if wantErr(t, err, ErrForbidden); strings.Contains(err.Error(), "secret") {
			t.Error(err)
		}
	}
}
