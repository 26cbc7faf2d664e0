package catalog

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/store"
)

func TestEachWayOfRevokingHoldsOnAnotherNodeAtOnce(t *testing.T) {
	onBothStores(t, func(t *testing.T, a, b *node) {
		ctx, svc, group := a.ctx, a.svc, auth.Holder{Kind: auth.Group, Name: "oidc:eng"}
		must(t, a.do("create ns.t"))
		a.grant("ana", "")
		a.grant("bo", "")
		byRole := func(holder auth.Holder) func() error {
			return func() error {
				return firstError(ignoring(errOf(svc.CreateHolder(ctx, role("r"), HolderDefinition{})), ErrExists), a.tryGrant(role("r"), "read ns"),
					ignoring(errOf(svc.CreateHolder(ctx, holder, HolderDefinition{})), ErrExists), errOf(svc.AssignRoles(ctx, holder, []string{"r"}, nil)))
			}
		}
		granting := func(to auth.Holder, on string) [2]func() error {
			return [2]func() error{
				func() error { return a.tryGrant(to, "read "+on) },
				func() error { return errOf(svc.Revoke(ctx, a.securable(on), to, nil)) },
			}
		}
		remake := func(who auth.Holder) func() error {
			return func() error {
				return firstError(svc.DropHolder(ctx, who), errOf(svc.CreateHolder(ctx, who, HolderDefinition{})))
			}
		}
		own := func(name string) func() error {
			return func() error { return a.SetOwner(ctx, Object{Path: ns}, Owner{Name: name}) }
		}
		for i, steps := range [][2]func() error{
			granting(principal("ana"), "ns.t"), granting(principal("ana"), "catalog"), granting(principal("ana"), "metalake"), granting(role(auth.EveryoneRole), "ns"),
			{byRole(principal("ana")), func() error { return errOf(svc.AssignRoles(ctx, principal("ana"), nil, []string{"r"})) }},
			{byRole(principal("ana")), remake(role("r"))},
			{byRole(group), remake(group)},
			{granting(principal("ana"), "ns")[0], remake(principal("ana"))},
			{own("ana"), own("bo")},
			{own("ana"), remake(principal("ana"))},
			{func() error { return svc.SetMetalakeOwner(ctx, DefaultMetalake, Owner{group.Name, true}) }, remake(group)},
			{func() error { return errOf(svc.AssignRoles(ctx, principal("ana"), []string{auth.AdminRole}, nil)) }, remake(principal("ana"))},
		} {
			if err := firstError(steps[0](), b.reads("ana", "ns.t", group.Name), steps[1]()); err != nil {
				t.Fatalf("way %d: %v", i, err)
			}
			if err := b.reads("ana", "ns.t", group.Name); err == nil || ignoring(err, ErrForbidden) != nil {
				t.Fatalf("way %d: after the revocation, a read gives %v", i, err)
			}
		}
	})
}

func TestAMakerOwnsUntilThatIsTakenAway(t *testing.T) {
	t.Parallel()
	a, _ := twoNodes(t)
	a.grant("ana", "create ns")
	a.grant("bo", "create ns")
	must(t, a.as("ana").do("create ns.t; create ns.u; set ns.t 1"))
	wantErr(t, a.reads("bo", "ns.t"), ErrForbidden)
	must(t, firstError(a.as("ana").tryGrant(principal("bo"), "read ns.t"), a.reads("bo", "ns.t")))

	ana := a.as("ana")
	wantErr(t, ana.SetOwner(ana.ctx, Object{Path: nsT}, Owner{Name: "bob"}), ErrNoPrincipal)
	must(t, firstError(ana.SetOwner(ana.ctx, Object{Path: nsT}, Owner{Name: "bo"}), a.as("bo").do("set ns.t 2"), a.reads("ana", "ns.u")))
	wantErr(t, a.reads("ana", "ns.t"), ErrForbidden)

	a.revoke(principal("ana"), "create ns")
	wantErr(t, a.reads("ana", "ns.u"), ErrForbidden)

	must(t, a.svc.DropHolder(a.ctx, principal("ana")))
	a.grant("ana", "create ns")
	wantErr(t, a.reads("ana", "ns.u"), ErrForbidden)
	must(t, firstError(a.as("ana").do("create ns.v"), a.reads("ana", "ns.v")))
	if owner, err := a.Owner(a.ctx, Object{Path: nsV}); err != nil || owner.Name != "ana" {
		t.Errorf("the owner is %+v, %v", owner, err)
	}
}

func TestWhatOnlyAnAdminMayDo(t *testing.T) {
	t.Parallel()
	a, _ := twoNodes(t)
	a.grant("bo", "")
	a.grant("ana", "manage metalake")
	ctx, svc := a.as("ana").ctx, a.svc
	for i, err := range []error{
		errOf(svc.Holders(ctx, auth.Principal)), errOf(svc.Holder(ctx, principal("bo"))), errOf(svc.CreateHolder(ctx, role("r"), HolderDefinition{})),
		svc.DropHolder(ctx, principal("bo")), errOf(svc.AssignRoles(ctx, principal("ana"), []string{auth.AdminRole}, nil)),
		errOf(svc.GrantsTo(ctx, principal("bo"), "")), errOf(svc.HolderNamed(ctx, "bo", nil, auth.Principal)),
		errOf(svc.CreateMetalake(ctx, "m", About{})), svc.CreateCatalog(ctx, Name{"m", "c"}),
		errOf(svc.AddCatalog(ctx, ParseName("c"), Definition{Warehouse: a.warehouse})),
		last(svc.CreateServicePrincipal(ctx, "cy", HolderDefinition{})), last(svc.RotateSecret(ctx, "bo", 0)), errOf(svc.RevokeSecret(ctx, "bo", "")),
		a.as("ana").SetStorage(ctx, StorageChange{Role: new("")}),
		last(svc.FirstAdmin(ctx)), svc.MakeFirstAdmin(ctx, strings.Repeat("long", 10)), errOf(svc.KeyUsed(ctx, a.name, "bo", "key")),
		errOf(svc.Nodes(ctx)), errOf(svc.Upgrade(ctx)), last(svc.FinalizeUpgrade(ctx)),
	} {
		if err == nil || ignoring(err, ErrForbidden) != nil {
			t.Errorf("call %d gives %v", i, err)
		}
	}
}

func TestWithSignInOnACallWithoutAnIdentityMayDoNothing(t *testing.T) {
	t.Parallel()
	a, _ := twoNodes(t)
	must(t, a.tryGrant(role(auth.EveryoneRole), "read catalog"))
	var log bytes.Buffer
	svc, err := Open(t.Context(), &sharedStore{Store: a.store}, Options{Warehouse: "file://" + a.dir, Auth: true, Logger: slog.New(slog.NewTextHandler(&log, nil))})
	must(t, err)
	wantErr(t, errOf(svc.Branch(context.Background(), a.name)), ErrForbidden)
	wantErr(t, svc.NeedSomeGrant(context.Background()), ErrForbidden)
	if svc.Close(); !strings.Contains(log.String(), `msg="access denied" principal=anonymous reason="anonymous has no grant in catalog default.lake"`) {
		t.Errorf("the log has %s", &log)
	}
}

func TestKeysAndRunsBelongToTheirPrincipal(t *testing.T) {
	t.Parallel()
	a, _ := twoNodes(t)
	must(t, a.do("create ns.t; create ns.hidden"))
	a.grant("ana", "write ns.t")
	a.grant("bo", "use catalog")
	commit := func(n *node) error {
		return errOf(n.Once(Once{"key", "same"}).CommitTable(n.ctx, setProperty(nsT, "k", "1")))
	}
	must(t, commit(a.as("ana")))
	wantErr(t, commit(a.as("bo")), ErrForbidden)

	ana, bo := a.as("ana"), a.as("bo")
	wantErr(t, errOf(bo.StartBulk(bo.ctx, Bulk{Where: "false", Delete: true})), ErrForbidden)
	id := ana.begin(Bulk{Where: `kind == "table"`, Edits: setK})
	wantErr(t, errOf(bo.BulkRun(bo.ctx, id)), ErrForbidden)
	wantErr(t, errOf(a.ContinueBulk(a.ctx, id)), ErrForbidden) // It would match more for an admin.
	ana.wantRun(id, BulkCounts{Changed: 1})

	// A resend of what has landed is not refused for a privilege that has gone since: its client would delete the files.
	a.grant("ana", "use catalog")
	a.revoke(principal("ana"), "write ns.t")
	must(t, commit(a.as("ana")))
}

func TestRulesSeeThePrincipalAndActBeyondIt(t *testing.T) {
	t.Parallel()
	a, _ := twoNodes(t)
	a.grant("ana", "create ns")
	a.grant("bo", "create ns")
	must(t, a.AddRule(a.ctx, Rule{Name: "not-bo", When: `principal == "bo"`, Refuse: "no"}))
	must(t, a.AddRule(a.ctx, Rule{Name: "place", When: `operation == "create"`, Edits: Edits{Set: props{"write.data.path": a.warehouse + "/data"}}}))
	wantErr(t, a.as("bo").do("create ns.t"), ErrRule)
	must(t, a.as("ana").do("create ns.t"))
}

func (n *node) wantGrants(want string, grants []Grant, err error) {
	n.t.Helper()
	var shown []string
	for _, g := range grants {
		shown = append(shown, strings.TrimSuffix(fmt.Sprint(g.To, " ", g.Privileges, " ", g.On, " gone=", g.On.Gone), " gone=false"))
	}
	if got := strings.Join(shown, "; "); err != nil || got != want {
		n.t.Fatalf("the grants are %q, %v; want %q", got, err, want)
	}
}

func TestGrantsAreListedAndFollowTheirObjects(t *testing.T) {
	t.Parallel()
	a, _ := twoNodes(t)
	ctx, svc := a.ctx, a.svc
	must(t, a.do("create ns.t; create ns.u"))
	a.branch("dev")
	a = a.on("main")
	a.grant("ana", "use metalake; branch catalog; drop,read ns.t; read ns.t; read ns.u; write @dev")
	a.grant("bo", "write ns.t")
	must(t, firstError(a.do("rename ns.t ns.w; drop ns.u"), svc.DropHolder(ctx, principal("bo"))))
	grants, err := svc.GrantsTo(ctx, principal("ana"), "")
	const above = "principal ana [use] metalake default; principal ana [branch] catalog default.lake; "
	a.wantGrants(above+"principal ana [read] table ns.u gone=true; principal ana [read drop] table ns.w; principal ana [write] branch dev", grants, err)

	gone := a.securable("catalog")
	gone.ID = grants[2].On.ID
	must(t, firstError(errOf(svc.Revoke(ctx, gone, principal("ana"), nil)), errOf(a.DeleteRef(ctx, "dev", Expected{}))))
	a.revoke(principal("ana"), "drop ns.w")
	grants, err = svc.GrantsTo(a.as("ana").ctx, principal("ana"), "")
	a.wantGrants(above+"principal ana [read] table ns.w", grants, err)
	grants, err = svc.GrantsOn(ctx, a.securable("ns.w"))
	a.wantGrants("principal ana [read] table ns.w", grants, err)
	grants, err = svc.GrantsOn(ctx, a.securable("@main"))
	a.wantGrants("role everyone [write] branch main", grants, err)

	wantErr(t, a.tryGrant(principal("ana"), "create ns.w"), ErrInvalid)
	wantErr(t, a.tryGrant(principal("ana"), "select ns"), ErrInvalid)
	wantErr(t, a.tryGrant(role("ana"), "read ns"), ErrNoRole)
	wantErr(t, errOf(svc.Grant(ctx, gone, principal("ana"), []auth.Privilege{auth.Read})), ErrInvalid)

	must(t, firstError(svc.EnableCatalog(ctx, a.name, false), svc.EnableMetalake(ctx, a.name.Metalake, false)))
	a.revoke(principal("ana"), "read ns.w")
}

func TestAnExplanationNamesTheGrant(t *testing.T) {
	t.Parallel()
	a, _ := twoNodes(t)
	must(t, firstError(a.do("create ns.t"), errOf(a.svc.CreateHolder(a.ctx, role("analysts"), HolderDefinition{})), a.tryGrant(role("analysts"), "read ns")))
	must(t, errOf(a.svc.CreateHolder(a.ctx, auth.Holder{Kind: auth.Group, Name: "oidc:eng"}, HolderDefinition{Roles: []string{"analysts"}})))
	for _, c := range []struct {
		groups []string
		on     string
		p      auth.Privilege
		want   string
	}{
		{[]string{"oidc:eng"}, "ns.t", auth.Read, "true [role analysts has read on namespace ns.]"},
		{[]string{"oidc:eng"}, "ns.t", auth.Write, "false [No grant to oidc:ana, or to a group or role of theirs, gives write on table ns.t or on what holds it.]"},
		{[]string{"oidc:eng"}, "catalog", auth.Use, "true [A grant on something else leads oidc:ana through catalog default.lake.]"},
		{[]string{"oidc:eng"}, "@main", auth.Write, "true [role everyone has write on branch main, as it does on a default branch until that is revoked.]"},
		{nil, "ns.t", auth.Read, "false [oidc:ana has no grant in catalog default.lake, and without one cannot use even what they have made there.]"},
	} {
		verdict, err := a.svc.ExplainAccess(a.ctx, Question{"oidc:ana", c.groups, a.securable(c.on), c.p})
		if got := fmt.Sprint(verdict.Allowed, verdict.Reasons); err != nil || got != c.want {
			t.Errorf("%s on %s: %s, %v; want %s", c.p, c.on, got, err, c.want)
		}
	}
}

func TestRewritesOfHoldersAndGrantsKeepUnknownFields(t *testing.T) {
	t.Parallel()
	n, _ := twoNodes(t)
	n.grant("ana", "read catalog")
	n.keeps(store.Root, holderKey(principal("ana")), "", func() error { return errOf(n.svc.AssignRoles(n.ctx, principal("ana"), []string{auth.AdminRole}, nil)) })
	n.keeps(n.control, grantKey(auth.Grantee{Kind: auth.Principal, Handle: "ana"}, n.catalogID), "",
		func() error { return n.tryGrant(principal("ana"), "write catalog") }, func() error { return n.SetOwner(n.ctx, Object{}, Owner{Name: "ana"}) })
}
