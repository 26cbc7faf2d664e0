package catalog

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/auth"
)

// guarded is an operation, and the least that it takes.
type guarded struct {
	method string
	holds  Type
	takes  string
	do     func(n *node) error
}

var (
	nsT, nsV, nsNew, bT = pathFrom("ns.t"), pathFrom("ns.v"), pathFrom("ns.new"), pathFrom("b.t")
	oneURI              = VersionDraft{URIs: map[string]string{"a": "b"}}
	setK                = Edits{Set: props{"k": "9"}}
)

func last[A, B any](_ A, _ B, err error) error { return err }

func renameTo(name string) Edit {
	return func(e *Editable) error {
		e.Name = name
		return nil
	}
}

func (n *node) bulk(bulk Bulk) error {
	id, err := n.StartBulk(n.ctx, bulk)
	if err != nil {
		return err
	}
	if status, err := n.finish(id); err != nil || status.Changed == 1 {
		return err
	}
	return errNotChanged
}

var errNotChanged = fmt.Errorf("the run passed the entry over, or refused it: %w", ErrForbidden)

// Each catalog has namespaces ns and b, and an entry ns.t. A relational one has view ns.v, and branch dev, which changes ns.t and adds b.t.
var guardedOperations = []guarded{
	{"Load", "", "read ns.t", func(n *node) error { return errOf(n.Load(n.ctx, Table, nsT, AllSnapshots)) }},
	{"Load", "", "read ns.v", func(n *node) error { return errOf(n.Load(n.ctx, View, nsV, AllSnapshots)) }},
	{"Load", "", "read ns", func(n *node) error { return errOf(n.on("dev~1").Load(n.ctx, Table, nsT, AllSnapshots)) }},
	{"Load", "", "read metalake", func(n *node) error { return errOf(n.Load(n.ctx, Table, nsT, AllSnapshots)) }},
	{"Entries", "", "read ns.t", func(n *node) error { return errOf(n.Entries(n.ctx, []Path{ns, nsT})) }},
	{"Delegate", "", "read ns.t", func(n *node) error { return errOf(n.Delegate(n.ctx, Table, nsT, nil)) }},
	{"Delegate", "", "read ns.t", func(n *node) error { return errOf(n.Delegate(n.ctx, Table, nsT, []string{n.uniqueDir()})) }},
	{"Delegate", Filesets, "read ns.t", func(n *node) error { return errOf(n.Delegate(n.ctx, Fileset, nsT, nil)) }},
	{"Exists", "", "browse ns.t", func(n *node) error { return n.Exists(n.ctx, Table, nsT) }},
	{"Audit", "", "browse ns.t", func(n *node) error { return errOf(n.Audit(n.ctx, Table, nsT)) }},
	{"Owner", "", "browse ns.t", func(n *node) error { return errOf(n.Owner(n.ctx, Object{Path: nsT})) }},
	{"LabelsOn", "", "browse ns.t", func(n *node) error { return errOf(n.LabelsOn(n.ctx, Object{Path: nsT})) }},
	{"LabelsOn", "", "read ns.t", func(n *node) error { return errOf(n.LabelsOn(n.ctx, Object{Path: nsT, Column: "id"})) }},
	{"LoadNamespace", "", "use ns", func(n *node) error { return errOf(n.LoadNamespace(n.ctx, ns)) }},
	{"List", "", "use ns", func(n *node) error { return last(n.List(n.ctx, Table, ns, Page{})) }},

	{"CreateNamespace", "", "create catalog", func(n *node) error { return n.do("mkdir c") }},
	{"AddNamespace", "", "create ns", func(n *node) error { return last(n.AddNamespace(n.ctx, nsNew, nil)) }},
	{"UpdateNamespace", "", "write ns", func(n *node) error { return errOf(n.UpdateNamespace(n.ctx, ns, nil, nil)) }},
	{"CreateNamespace", "", "use ns", func(n *node) error { return ignoring(n.do("mkdir ns"), ErrExists) }},
	{"DropNamespace", "", "drop b", func(n *node) error { return n.do("rmdir b") }},
	{"DropNamespaceTree", "", "drop ns", func(n *node) error { return n.DropNamespaceTree(n.ctx, ns) }},
	{"CreateTable", "", "create ns", func(n *node) error { return n.create(nsNew) }},
	{"StageTable", "", "create ns", func(n *node) error { return errOf(n.StageTable(n.ctx, nsNew, TableDefinition{Schema: schema})) }},
	{"Delegate", "", "create ns", func(n *node) error { return errOf(n.Delegate(n.ctx, Table, nsNew, []string{n.uniqueDir()})) }},
	{"CommitTable", "", "write ns.t", func(n *node) error { return n.do("set ns.t 1") }},
	{"CommitTable", "", "write ns.t", func(n *node) error { return errOf(n.CommitTable(n.ctx, Change{Path: nsT})) }}, // It answers with the table.
	{"CommitTable", "", "write ns.t; write @dev", func(n *node) error { return n.on("dev").do("set ns.t 1") }},
	{"CommitTables", "", "write ns.t; write b.t@dev; write @dev", func(n *node) error {
		return n.on("dev").CommitTables(n.ctx, []Change{setProperty(nsT, "a", "1"), setProperty(bT, "a", "1")})
	}},
	{"Alter", "", "write ns.t; drop ns.t; create ns", func(n *node) error {
		return errOf(n.Alter(n.ctx, Table, nsT, func([]byte) (Alteration, error) { return Alteration{To: nsNew}, nil }))
	}},
	{"Rename", "", "drop ns.t; create ns", func(n *node) error { return n.do("rename ns.t ns.new") }},
	{"Rename", "", "drop ns.t; write ns.t; create b", func(n *node) error { return n.do("rename ns.t b.u") }},
	{"DropTable", "", "drop ns.t", func(n *node) error { return n.DropTable(n.ctx, nsT, true) }},
	{"UnregisterTable", "", "drop ns.t; read ns.t", func(n *node) error { return errOf(n.UnregisterTable(n.ctx, nsT)) }},
	{"Register", "", "create ns; manage ns.t", func(n *node) error { return errOf(n.Register(n.ctx, Table, nsNew, n.fileOf(nsT), false)) }},
	{"Register", "", "write ns.t", func(n *node) error { return errOf(n.Register(n.ctx, Table, nsT, n.fileOf(nsT), true)) }},
	{"Migrate", "", "create ns", func(n *node) error { return errOf(n.Migrate(n.ctx, Migration{Kind: Namespace, Path: nsNew})) }},
	{"Migrate", "", "write ns.t", func(n *node) error {
		return errOf(n.Migrate(n.ctx, Migration{Kind: Table, Path: nsT, Location: n.fileOf(nsT), DryRun: true}))
	}},
	{"CreateView", "", "create ns", func(n *node) error { return n.createView(nsNew) }},
	{"CommitView", "", "write ns.v", func(n *node) error { return errOf(n.CommitView(n.ctx, setProperty(nsV, "a", "1"))) }},
	{"DropView", "", "drop ns.v", func(n *node) error { return n.DropView(n.ctx, nsV) }},
	{"CommitContents", "", "create ns", func(n *node) error { return n.commitOps(putFunction(nsNew)) }},
	{"CommitContents", "", "write ns.t", func(n *node) error { return n.commitOps(Operation{Path: nsT}) }},
	{"CommitContents", "", "drop ns.t", func(n *node) error { return n.commitOps(Operation{Path: nsT, Delete: true}) }},
	{"CommitContents", "", "write ns.t", func(n *node) error { return n.commitOps(Operation{Path: nsT, Put: n.contentOf(nsT)}) }},
	{"CommitContents", "", "drop ns.t; write ns.t; create b", func(n *node) error {
		return n.commitOps(Operation{Path: nsT, Delete: true}, Operation{Path: pathFrom("b.u"), Put: n.contentOf(nsT)})
	}},
	{"CommitContents", "", "manage b; create catalog", func(n *node) error {
		return n.commitOps(Operation{Path: Path{"b"}, Delete: true}, Operation{Path: Path{"b"}, Put: &Content{Kind: Namespace}})
	}},
	{"StartBulk", "", "write ns.t", func(n *node) error { return n.bulk(Bulk{Where: `name == "t"`, Edits: setK}) }},
	{"ContinueBulk", "", "read ns.t; drop ns.t", func(n *node) error { return n.bulk(Bulk{Where: `name == "t"`, Delete: true}) }},

	{"Merge", "", "write ns.t; create b; write b.t@dev", func(n *node) error { return n.merge("dev") }},
	{"Merge", "", "write ns.t", func(n *node) error { return errOf(n.Merge(n.ctx, rev("dev~1"), MergeOptions{DryRun: true})) }},
	{"Merge", "", "write ns.t", func(n *node) error { return errOf(n.Merge(n.ctx, rev("dev~1"), MergeOptions{Default: Ignore})) }},
	{"CherryPick", "", "create b; write b.t@dev", func(n *node) error { return errOf(n.cherryPick(n.ctx, rev("dev"), MergeOptions{})) }},
	{"Revert", "", "drop b.t@dev; write @dev", func(n *node) error { return errOf(n.on("dev").Revert(n.ctx, rev("dev"), MergeOptions{})) }},
	{"CreateRef", "", "branch catalog", func(n *node) error { return errOf(n.CreateRef(n.ctx, TagRef, "v1", Revision{})) }},
	{"RestoreRef", "", "branch catalog", func(n *node) error { return errOf(n.RestoreRef(n.ctx, "gone")) }},
	{"DeleteRef", "", "drop @dev", func(n *node) error { return errOf(n.DeleteRef(n.ctx, "dev", Expected{})) }},
	{"ResetRef", "", "drop @dev; write @dev", func(n *node) error { return errOf(n.ResetRef(n.ctx, "dev", Expected{}, rev("main"))) }},
	{"ResetRef", "", "manage catalog", func(n *node) error { return errOf(n.ResetRef(n.ctx, "main", Expected{}, rev("dev"))) }},

	{"SetOwner", "", "manage ns.t", func(n *node) error { return n.SetOwner(n.ctx, Object{Path: nsT}, Owner{Name: "other"}) }},
	{"SetOwner", "", "manage catalog", func(n *node) error { return n.SetOwner(n.ctx, Object{}, Owner{Name: "other"}) }},
	{"Relabel", "", "manage ns.t", func(n *node) error { return n.Relabel(n.ctx, Object{Path: nsT}, []LabelValue{{Name: "pii"}}, nil) }},
	{"Grant", "", "manage ns.t", func(n *node) error { return n.tryGrant(principal("other"), "read ns.t") }},
	{"Grant", "", "manage @dev", func(n *node) error { return n.tryGrant(principal("other"), "write @dev") }},
	{"Grant", "", "manage metalake", func(n *node) error { return n.tryGrant(principal("other"), "use metalake") }},
	{"Revoke", "", "manage ns", func(n *node) error { return errOf(n.svc.Revoke(n.ctx, n.securable("ns"), principal("other"), nil)) }},
	{"GrantsOn", "", "manage catalog", func(n *node) error { return errOf(n.svc.GrantsOn(n.ctx, n.securable("catalog"))) }},
	{"ExplainAccess", "", "manage ns.t", func(n *node) error {
		return errOf(n.svc.ExplainAccess(n.ctx, Question{Principal: "other", On: n.securable("ns.t"), Privilege: auth.Read}))
	}},
	{"Rules", "", "browse catalog", func(n *node) error { return errOf(n.Rules(n.ctx)) }},
	{"AddRule", "", "manage catalog", func(n *node) error { return n.AddRule(n.ctx, Rule{Name: "r", When: "false", Refuse: "no"}) }},
	{"RemoveRule", "", "manage catalog", func(n *node) error { return ignoring(n.RemoveRule(n.ctx, "r"), ErrNoRule) }},
	{"AddWebhook", "", "manage catalog", func(n *node) error {
		_, _, err := n.AddWebhook(n.ctx, "w", "http://receiver", "")
		return ignoring(err, ErrUnsupported)
	}},
	{"Webhooks", "", "manage catalog", func(n *node) error { return errOf(n.Webhooks(n.ctx)) }},
	{"RemoveWebhook", "", "manage catalog", func(n *node) error { return ignoring(n.RemoveWebhook(n.ctx, "w"), ErrNoWebhook) }},
	{"SetClientSetting", "", "manage catalog", func(n *node) error { return errOf(n.SetClientSetting(n.ctx, "gc", jsontext.Value(`1`))) }},
	{"SetUncheckedPointers", "", "manage catalog", func(n *node) error { return n.SetUncheckedPointers(n.ctx, true) }},
	{"SetRetention", "", "manage catalog", func(n *node) error { return n.SetRetention(n.ctx, new(time.Hour), nil) }},
	{"SetStorage", "", "manage catalog", func(n *node) error { return n.SetStorage(n.ctx, StorageChange{Delete: new(true)}) }},
	{"StartGC", "", "manage catalog", func(n *node) error { return errOf(n.StartGC(n.ctx, nsT, GCOptions{}, true)) }},
	{"ScheduleGC", "", "manage catalog", func(n *node) error { return n.ScheduleGC(n.ctx, nil) }},
	{"AllowGC", "", "manage catalog", func(n *node) error { return errOf(n.AllowGC(n.ctx, nsT)) }},
	{"Jobs", "", "manage catalog", func(n *node) error { return errOf(n.Jobs(n.ctx)) }},
	{"Job", "", "manage catalog", func(n *node) error { return ignoring(errOf(n.Job(n.ctx, 1)), ErrNoJob) }},
	{"CancelJob", "", "manage catalog", func(n *node) error { return ignoring(errOf(n.CancelJob(n.ctx, 1)), ErrNoJob) }},
	{"SetCleanup", "", "manage catalog", func(n *node) error { return n.SetCleanup(n.ctx, CleanupByTarn) }},
	{"AlterCatalog", "", "manage catalog", func(n *node) error { return errOf(n.svc.AlterCatalog(n.ctx, n.name, comment)) }},
	{"EnableCatalog", "", "manage catalog", func(n *node) error { return n.svc.EnableCatalog(n.ctx, n.name, true) }},
	{"DropCatalog", "", "manage catalog", func(n *node) error { return n.svc.DropCatalog(n.ctx, n.name, true) }},
	{"AddCatalog", "", "create metalake", func(n *node) error { return errOf(n.svc.AddCatalog(n.ctx, Name{n.name.Metalake, "c"}, Definition{})) }},
	{"CreateCatalog", "", "create metalake", func(n *node) error { return n.svc.CreateCatalog(n.ctx, Name{n.name.Metalake, "c"}) }},
	{"AlterMetalake", "", "manage metalake", func(n *node) error { return errOf(n.svc.AlterMetalake(n.ctx, n.name.Metalake, comment)) }},
	{"EnableMetalake", "", "manage metalake", func(n *node) error { return n.svc.EnableMetalake(n.ctx, n.name.Metalake, true) }},
	{"DropMetalake", "", "manage metalake", func(n *node) error { return n.svc.DropMetalake(n.ctx, n.name.Metalake, true) }},
	{"SetMetalakeOwner", "", "manage metalake", func(n *node) error { return n.svc.SetMetalakeOwner(n.ctx, n.name.Metalake, Owner{Name: "other"}) }},
	{"CreateLabel", "", "manage metalake", func(n *node) error { return errOf(n.svc.CreateLabel(n.ctx, n.name.Metalake, "l", About{}, nil)) }},
	{"AlterLabel", "", "manage metalake", func(n *node) error { return errOf(n.svc.AlterLabel(n.ctx, n.name.Metalake, "pii", comment)) }},
	{"DropLabel", "", "manage metalake", func(n *node) error { return n.svc.DropLabel(n.ctx, n.name.Metalake, "pii") }},
	{"SetLabelOwner", "", "manage metalake", func(n *node) error { return n.svc.SetLabelOwner(n.ctx, n.name.Metalake, "pii", Owner{Name: "other"}) }},

	{"CreateFileset", Filesets, "create ns", func(n *node) error { return errOf(n.CreateFileset(n.ctx, nsNew, About{}, Storage{Managed: true})) }},
	{"FileLocation", Filesets, "read ns.t", func(n *node) error { return errOf(n.FileLocation(n.ctx, nsT, "", "f")) }},
	{"ListFiles", Filesets, "read ns.t", func(n *node) error { return errOf(n.ListFiles(n.ctx, nsT, "", "")) }},
	{"CreateTopic", Messaging, "create ns", func(n *node) error { return errOf(n.CreateTopic(n.ctx, nsNew, About{})) }},
	{"LoadAsset", Messaging, "read ns.t", func(n *node) error { return errOf(n.LoadAsset(n.ctx, Topic, nsT)) }},
	{"AlterAsset", Messaging, "write ns.t", func(n *node) error { return errOf(n.AlterAsset(n.ctx, Topic, nsT, renameTo("t"))) }},
	{"AlterAsset", Messaging, "write ns.t; drop ns.t; create ns", func(n *node) error { return errOf(n.AlterAsset(n.ctx, Topic, nsT, renameTo("u"))) }},
	{"DropAsset", Models, "drop ns.t", func(n *node) error { return n.DropAsset(n.ctx, Model, nsT) }},
	{"CreateModel", Models, "create ns", func(n *node) error { return errOf(n.CreateModel(n.ctx, nsNew, About{})) }},
	{"Versions", Models, "read ns.t", func(n *node) error { return errOf(n.Versions(n.ctx, nsT)) }},
	{"Version", Models, "read ns.t", func(n *node) error { return errOf(n.Version(n.ctx, nsT, "0")) }},
	{"AddVersion", Models, "write ns.t", func(n *node) error { return errOf(n.AddVersion(n.ctx, nsT, oneURI)) }},
	{"DropVersion", Models, "write ns.t", func(n *node) error { return n.DropVersion(n.ctx, nsT, "0") }},
	{"AlterVersion", Models, "write ns.t", func(n *node) error {
		return errOf(n.AlterVersion(n.ctx, nsT, "0", func(*VersionDraft) error { return nil }))
	}},
}

func ignoring(err error, kind Refusal) error {
	if errors.Is(err, kind) {
		return nil
	}
	return err
}

// contentOf reads past the caller's limits, as one who has been told would.
func (n *node) contentOf(path Path) *Content {
	return (&node{n.trusted(), n.site, n.tap, n.ctx}).content(path)
}

func (n *node) uniqueDir() string { return n.warehouse + "/ns/x-" + newID() }

func (n *node) fileOf(path Path) string { return n.contentOf(path).Pointer.Location }

// furnished returns an admin in a metalake of the running test's own.
func (n *node) furnished(t *testing.T, metalake string, holds Type) *node {
	name, site := Name{metalake, "lake"}, *n.site
	site.t, site.dir = t, filepath.Join(site.dir, name.String())
	must(t, errOf(n.svc.CreateMetalake(n.ctx, metalake, About{})))
	must(t, firstError(errOf(n.svc.AddCatalog(n.ctx, name, Definition{Type: holds})), errOf(n.svc.CreateLabel(n.ctx, metalake, "pii", About{}, nil))))
	branch, err := n.svc.Branch(n.ctx, name)
	must(t, err)
	n = &node{branch, &site, n.tap, n.ctx}
	must(t, n.do("mkdir ns; mkdir b"))
	switch holds {
	case Filesets:
		must(t, errOf(n.CreateFileset(n.ctx, nsT, About{}, Storage{Managed: true})))
	case Messaging:
		must(t, errOf(n.CreateTopic(n.ctx, nsT, About{})))
	case Models:
		must(t, firstError(errOf(n.CreateModel(n.ctx, nsT, About{})), errOf(n.AddVersion(n.ctx, nsT, oneURI))))
	default:
		must(t, firstError(n.create(nsT), n.createView(nsV)))
		must(t, firstError(n.branch("dev").do("set ns.t 2; create b.t"), errOf(n.branch("gone").DeleteRef(n.ctx, "gone", Expected{}))))
	}
	return n.on("main")
}

// allBut returns each grant on one object that does not give the privilege.
func (n *node) allBut(item string) string {
	word, object, _ := strings.Cut(item, " ")
	target, err := n.svc.findTarget(n.ctx, n.securable(object), auth.Use)
	must(n.t, err)
	var others []string
	for _, p := range grantable(target.kind) {
		if !p.Rights().Has(auth.Privilege(word)) {
			others = append(others, fmt.Sprint(p, " ", object))
		}
	}
	return strings.Join(others, "; ")
}

// Each operation is tried without each privilege that it takes, with all others on that object in its place; and then with just what it takes.
func TestEachOperationTakesItsPrivileges(t *testing.T) {
	t.Parallel()
	first, _ := twoNodes(t)
	first.grant("other", "")
	for i, op := range guardedOperations {
		t.Run(op.method, func(t *testing.T) {
			admin, takes := first.furnished(t, fmt.Sprint("m", i), op.holds), strings.Split(op.takes, "; ")
			state := func() string { return fmt.Sprint(admin.everything(), len(admin.files(""))) }
			for without, item := range takes {
				name, rest := fmt.Sprint("p", i, "-", without), slices.Delete(slices.Clone(takes), without, without+1)
				admin.grant(name, strings.Join(append(rest, "use catalog", admin.allBut(item)), "; "))
				before := state()
				if err := op.do(admin.as(name)); !errors.Is(err, ErrForbidden) {
					t.Fatalf("without %q: %v", item, err)
				} else if after := state(); after != before && !errors.Is(err, errNotChanged) { // A run leaves its record.
					t.Fatalf("without %q it was refused, and changed %s to %s", item, before, after)
				}
			}
			admin.grant(fmt.Sprint("p", i), op.takes+"; use catalog")
			must(t, op.do(admin.as(fmt.Sprint("p", i))))
		})
	}
}

// everything describes the heads of the root, the control line and each ref.
func (n *node) everything() string {
	refs, _, err := n.Refs(n.ctx, "", Page{})
	must(n.t, err)
	moment, err := n.moment(n.ctx)
	must(n.t, err)
	return fmt.Sprint(refs, moment.Control, moment.Root)
}

// A new operation must be put in the table above, or be named here with the reason why it need not be.
func TestNoOperationIsOverlooked(t *testing.T) {
	known := map[string]bool{}
	for _, op := range guardedOperations {
		known[op.method] = true
	}
	for _, names := range map[string]string{
		"for whoever is admitted":         "At Branch Catalog Info Status Refs Ref Pin PinCounted Standing CheckHolds ClientSetting Metalake Label Labels NeedSomeGrant",
		"filtered, in access_shown_test":  "Metalakes Catalogs Walk Search Matches Labelled Log RefLog Changes Writes Diff DiffByPath Describe",
		"for an admin, in grants_test":    "Holders Holder CreateHolder DropHolder AssignRoles CreateMetalake Nodes Upgrade FinalizeUpgrade GrantsTo HolderNamed BulkRun MayAddCatalog CreateServicePrincipal RotateSecret RevokeSecret FirstAdmin MakeFirstAdmin KeyUsed",
		"filtered, in feed_test":          "StartFeed ResumeFeed Events",
		"in dropped_access_test":          "Dropped Undrop Purge",
		"touches nothing that is guarded": "Account Caller Begin Close Drain Ping Name Type Warehouse DefaultBranch Revision Once Signed Refusing CheckWritable CheckDefinition MayDelegate NoteWithheld",
	} {
		for name := range strings.FieldsSeq(names) {
			known[name] = true
		}
	}
	for _, of := range []reflect.Type{reflect.TypeFor[*Service](), reflect.TypeFor[*Branch]()} {
		for method := range of.Methods() {
			if !known[method.Name] {
				t.Errorf("nothing says who may call %s.%s", of.Elem().Name(), method.Name)
			}
		}
	}
}
