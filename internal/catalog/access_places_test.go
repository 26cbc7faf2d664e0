package catalog

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/uuid"
)

// ways are all by which a caller can choose a directory, for a new name in namespace ns, or for their own table ns.own.
var ways = map[string]func(n *node, name, dir string) error{
	"location": func(n *node, name, dir string) error {
		return errOf(n.CreateTable(n.ctx, ns.Child(name), TableDefinition{Schema: schema, Location: dir}))
	},
	"staged": func(n *node, name, dir string) error {
		return errOf(n.StageTable(n.ctx, ns.Child(name), TableDefinition{Schema: schema, Location: dir}))
	},
	"credentials": func(n *node, name, dir string) error {
		return errOf(n.stagedAccess(n.ctx, ns.Child(name), []string{dir}))
	},
	"view": func(n *node, name, dir string) error {
		return errOf(n.CreateView(n.ctx, ns.Child(name), ViewDefinition{Schema: schema, Version: viewVersion, Location: dir}))
	},
	"set-location": func(n *node, _, dir string) error {
		return errOf(n.CommitTable(n.ctx, Change{Path: ns.Child("own"), Updates: raw(fmt.Sprintf(`{"action":"set-location","location":%q}`, dir))}))
	},
	"data path":     func(n *node, _, dir string) error { return n.set(ns.Child("own"), "write.data.path", dir) },
	"metadata path": func(n *node, _, dir string) error { return n.set(ns.Child("own"), "write.metadata.path", dir) },
	"namespace": func(n *node, name, dir string) error {
		return errOf(n.CreateNamespace(n.ctx, ns.Child(name), props{"location": dir}))
	},
	"register": func(n *node, name, dir string) error {
		return ignoring(errOf(n.Register(n.ctx, Table, ns.Child(name), dir+"/1.metadata.json", false)), ErrNoFile)
	},
	"pointer": func(n *node, name, dir string) error {
		content := &Content{Kind: Table, Pointer: Pointer{Location: dir + "/1.metadata.json"}}
		return ignoring(n.commitOps(Operation{Path: ns.Child(name), Put: content}), ErrInvalid)
	},
}

func (n *node) locationOf(path string) string {
	table, _ := n.load(pathFrom(path))
	return table.Location()
}

func TestWhoMayChooseWhichLocation(t *testing.T) {
	t.Parallel()
	admin, _ := twoNodes(t)
	must(t, admin.do("mkdir hr; create hr.t; create hr.dropped; create ns.theirs; create ns.moved; create ns.own"))
	abroad := admin.within("abroad", Relational)
	must(t, abroad.do("create ns.t"))
	lake, hr, dropped, moved := admin.warehouse, admin.locationOf("hr.t"), admin.locationOf("hr.dropped"), admin.locationOf("ns.moved")
	must(t, errOf(abroad.CreateTable(abroad.ctx, ns.Child("guest"), TableDefinition{Schema: schema, Location: lake + "/ns/guest"})))
	must(t, admin.do("drop hr.dropped; rename ns.moved hr.moved"))
	admin.grant("maker", "create ns; write ns.own")
	admin.grant("team", "create,write ns")
	admin.grant("wide", "create,write catalog")
	admin.grant("boss", "manage catalog")
	must(t, errOf(admin.CreateTable(admin.ctx, pathFrom("hr.plain"), TableDefinition{Schema: schema, Location: lake + "/hr/plain"})))

	count := 0
	for _, c := range []struct{ dir, allowed string }{
		{lake + "/ns/x-UUID", "maker team wide boss"},
		{lake + "/ns/x_UUID/data", "maker team wide boss"},
		{lake + "/ns/customer=x-UUID", "team wide boss"},
		{lake + "/tenant_UUID", "wide boss"},
		{lake + "/hr/plain/data/x-UUID", "boss"},
		{lake + "/ns/plainN", "team wide boss"},
		{lake + "/hr/plainN", "wide boss"},
		{lake + "/futureN", "wide boss"},
		{lake, ""},
		{lake + "N/x-UUID", ""},
		{lake + "/ns/guest/data", ""},
		{abroad.warehouse + "/x-UUID", ""},
		{abroad.locationOf("ns.t"), ""},
		{lake + "/ns/guest/x-UUID", ""},
		// These come last, since a choice that is allowed is a claim.
		{admin.locationOf("ns.theirs") + "/data", "boss"},
		{hr + "/data", "boss"},
		{strings.TrimPrefix(hr, "file://"), "boss"},
		{dropped, "wide boss"},
		{moved, "boss"},
		{lake + "/hr", "boss"},
	} {
		for _, name := range []string{"maker", "team", "wide", "boss"} {
			caller, allowed := admin.as(name), strings.Contains(c.allowed, name)
			for way, choose := range ways {
				if allowed && strings.Contains(way, "path") || allowed && way == "set-location" {
					continue // ns.own would have it from then on.
				}
				count++
				dir := strings.NewReplacer("UUID", uuid.NewString(), "plainN", fmt.Sprint("plain", count), "futureN", fmt.Sprint("future", count)).Replace(c.dir)
				if err := choose(caller, fmt.Sprint("n", count), dir); allowed && err != nil || !allowed && (err == nil || ignoring(err, ErrForbidden) != nil) {
					t.Errorf("%s chose %s by %s: %v; allowed are %q", name, dir, way, err, c.allowed)
				}
			}
		}
	}
}

func TestAFilesetCannotTakeAnothersFiles(t *testing.T) {
	t.Parallel()
	admin, _ := twoNodes(t)
	must(t, admin.do("create ns.t"))
	files := admin.within("files", Filesets)
	theirs, err := files.CreateFileset(files.ctx, nsT, About{}, Storage{Managed: true})
	must(t, err)
	files.grant("mal", "create ns")
	mal := files.as("mal")
	for _, dir := range []string{admin.locationOf("ns.t"), theirs.Storage.Locations[Unnamed] + "/inner", files.warehouse} {
		wantErr(t, errOf(mal.CreateFileset(mal.ctx, nsNew, About{}, Storage{Locations: props{"a": dir}})), ErrForbidden)
	}
	must(t, errOf(mal.CreateFileset(mal.ctx, nsNew, About{}, Storage{Managed: true})))
}

func TestLocationsThatMustStayOpen(t *testing.T) {
	t.Parallel()
	admin, _ := twoNodes(t)
	admin.grant("ana", "create ns")
	ana := admin.as("ana")

	// A table on all of the warehouse stops nobody from making ordinary ones.
	must(t, errOf(admin.CreateTable(admin.ctx, ns.Child("all"), TableDefinition{Schema: schema, Location: admin.warehouse})))
	must(t, firstError(ana.do("create ns.t; rename ns.t ns.t2"), ways["location"](ana, "u", admin.warehouse+"/ns/u-"+uuid.NewString())))

	// An owner may register a table again, after it has been dropped.
	must(t, ana.do("create ns.again"))
	last, err := ana.UnregisterTable(ana.ctx, ns.Child("again"))
	must(t, firstError(err, errOf(ana.Register(ana.ctx, Table, ns.Child("again"), last.Location, false))))

	// An admin opens a place outside the warehouse by making it a namespace's location.
	outside := "file://" + admin.dir + "/outside"
	must(t, errOf(admin.CreateNamespace(admin.ctx, Path{"ext"}, props{"location": outside})))
	admin.grant("ana", "create,write ext")
	ana = admin.as("ana")
	must(t, errOf(ana.CreateTable(ana.ctx, pathFrom("ext.t"), TableDefinition{Schema: schema, Location: outside + "/t"})))
}

func TestRightsToFilesAreTheTables(t *testing.T) {
	t.Parallel()
	admin, _ := twoNodes(t)
	must(t, admin.do("create ns.t"))
	admin.branch("dev")
	admin.grant("reader", "read ns")
	admin.grant("writer", "write ns.t")
	for _, c := range []struct {
		name, revision string
		write          bool
	}{{"reader", "main", false}, {"writer", "main", true}, {"writer", "dev", true}, {"writer", admin.head(), false}} {
		caller := admin.on(c.revision).as(c.name)
		files, err := caller.fileAccess(caller.ctx, Table, nsT)
		if want := fmt.Sprint([]string{admin.locationOf("ns.t") + "/"}); err != nil || files.Write != c.write || fmt.Sprint(files.Dirs) != want {
			t.Errorf("%s at %s has %+v, %v", c.name, c.revision, files, err)
		}
	}
}

func TestTakingAnEntrysNameDoesNotOpenItsFiles(t *testing.T) {
	t.Parallel()
	admin, _ := twoNodes(t)
	admin.grant("mal", "create ns; branch catalog")
	mal := admin.as("mal").branch("mine").as("mal")
	admin = admin.on("main")
	must(t, admin.do("create ns.live; create ns.gone"))
	victims := map[string]string{"live": admin.locationOf("ns.live"), "gone": admin.locationOf("ns.gone")}
	must(t, admin.do("drop ns.gone"))
	for name, dir := range victims {
		// A registered file that names a manifest list there has its entry claim the directory.
		bait := ns.Child("bait" + name)
		must(t, firstError(mal.create(bait), errOf(mal.CommitTable(mal.ctx, firstAppend(bait, 1, dir+"/metadata/x.avro")))))
		must(t, errOf(mal.Register(mal.ctx, Table, ns.Child(name), mal.fileOf(bait), false)))
		wantErr(t, ways["location"](mal, "thief", dir), ErrForbidden)
	}
}

func TestOnlyAManagerMovesANamespace(t *testing.T) {
	t.Parallel()
	admin, _ := twoNodes(t)
	admin.grant("mal", "create,write catalog; branch catalog")
	mal := admin.as("mal")
	mine := mal.branch("mine").as("mal")
	elsewhere := props{"location": admin.warehouse + "/mal"}
	wantErr(t, errOf(mal.on("main").UpdateNamespace(mal.ctx, ns, elsewhere, nil)), ErrForbidden)
	must(t, firstError(admin.on("main").do("mkdir hr"), errOf(mine.CreateNamespace(mine.ctx, Path{"hr"}, elsewhere))))
	wantErr(t, mal.on("main").merge("mine"), ErrForbidden)
}

func TestACatalogsNameDoesNotReachAnothersWarehouse(t *testing.T) {
	t.Parallel()
	admin, _ := twoNodes(t)
	admin.grant("mal", "create metalake")
	must(t, errOf(admin.svc.AddCatalog(admin.ctx, ParseName("sales"), Definition{Warehouse: "file://" + admin.dir + "/teams/sales"})))
	must(t, firstError(admin.svc.CreateCatalog(admin.ctx, ParseName("stage")), errOf(admin.svc.AlterCatalog(admin.ctx, ParseName("stage"), renameTo("prod")))))
	ctx := admin.as("mal").ctx
	wantErr(t, admin.svc.CreateCatalog(ctx, ParseName("teams")), ErrForbidden)
	wantErr(t, admin.svc.CreateCatalog(ctx, ParseName("stage")), ErrForbidden)
	must(t, admin.svc.CreateCatalog(ctx, ParseName("team")))
}
