package catalog

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/store/postgres"
	"github.com/tarncatalog/tarn/test/pgtest"
)

func twoNodesOnPostgres(t *testing.T) (a, b *node) {
	s, err := postgres.Open(t.Context(), pgtest.Shared(t, 0).NewDatabase(t), postgres.Options{})
	must(t, err)
	return twoNodesOn(t, s)
}

func onBothStores(t *testing.T, test func(t *testing.T, a, b *node)) {
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		a, b := twoNodes(t)
		test(t, a, b)
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		a, b := twoNodesOnPostgres(t)
		test(t, a, b)
	})
}

// subject is an object of any kind. Its place is its metalake, its catalog, and then its path.
// A model's version goes by an alias.
type subject struct {
	kind  Kind
	place Path
	holds Type // what its catalog does
}

func (x subject) child(kind Kind, name string) subject {
	return subject{kind, x.place.Child(name), x.holds}
}
func (x subject) sibling(name string) subject {
	return subject{x.kind, x.place.Parent().Child(name), x.holds}
}
func (x subject) catalog() Name { return Name{x.place[0], x.place[1]} }

// acting is one request on a subject. It has found the subject's catalog, if the subject is in one.
type acting struct {
	*node
	subject
	kind Kind
	path Path
	err  error
}

func (n *node) at(x subject) acting {
	r := acting{node: n, subject: x, kind: x.kind}
	if len(x.place) > 2 {
		var branch *Branch
		if branch, r.err = n.svc.Branch(n.ctx, x.catalog()); r.err == nil {
			r.node, r.path = &node{branch, n.site, n.tap, n.ctx}, x.place[2:]
		}
	}
	return r
}

type props = map[string]string

var draftURIs = map[string]string{Unnamed: "s3://models/m"}

func (r acting) create(set props) error {
	about := About{Properties: set}
	switch {
	case r.err != nil:
		return r.err
	case r.kind == kindMetalake:
		return errOf(r.svc.CreateMetalake(r.ctx, r.place[0], about))
	case r.kind == kindCatalog:
		return errOf(r.svc.AddCatalog(r.ctx, r.catalog(), Definition{Type: r.holds, About: about}))
	case r.kind == kindLabel:
		return errOf(r.svc.CreateLabel(r.ctx, r.place[0], r.place[1], about, nil))
	case r.kind == Namespace:
		return errOf(r.CreateNamespace(r.ctx, r.path, set))
	case r.kind == Table:
		return errOf(r.CreateTable(r.ctx, r.path, TableDefinition{Schema: schema, Properties: set}))
	case r.kind == View:
		return errOf(r.CreateView(r.ctx, r.path, ViewDefinition{Schema: schema, Version: viewVersion, Properties: set}))
	case r.kind == Fileset:
		return errOf(r.CreateFileset(r.ctx, r.path, about, Storage{Managed: true}))
	case r.kind == Topic:
		return errOf(r.CreateTopic(r.ctx, r.path, about))
	case r.kind == Model:
		return errOf(r.CreateModel(r.ctx, r.path, about))
	}
	return errOf(r.AddVersion(r.ctx, r.path.Parent(), VersionDraft{About: about, URIs: draftURIs, Aliases: []string{r.path.Name()}}))
}

func (r acting) edit(edit Edit) error {
	switch {
	case r.err != nil:
		return r.err
	case r.kind == kindMetalake:
		return errOf(r.svc.AlterMetalake(r.ctx, r.place[0], edit))
	case r.kind == kindCatalog:
		return errOf(r.svc.AlterCatalog(r.ctx, r.catalog(), edit))
	case r.kind == kindLabel:
		return errOf(r.svc.AlterLabel(r.ctx, r.place[0], r.place[1], edit))
	case r.kind != kindVersion:
		return errOf(r.AlterAsset(r.ctx, r.kind, r.path, edit))
	}
	return errOf(r.AlterVersion(r.ctx, r.path.Parent(), r.path.Name(), func(d *VersionDraft) error {
		e := Editable{r.path.Name(), d.About}
		err := edit(&e)
		d.About, d.Aliases = e.About, []string{e.Name}
		return err
	}))
}

func (r acting) alter(key, value string) error {
	switch {
	case r.err != nil:
		return r.err
	case r.kind == Namespace:
		return errOf(r.UpdateNamespace(r.ctx, r.path, props{key: value}, nil))
	case r.kind == Table:
		return r.set(r.path, key, value)
	case r.kind == View:
		return errOf(r.CommitView(r.ctx, setProperty(r.path, key, value)))
	}
	return r.edit(func(e *Editable) error {
		e.Properties[key] = value
		return nil
	})
}

func (r acting) rename(to subject) error {
	if r.err == nil && (r.kind == Table || r.kind == View || !slices.Equal(r.place.Parent(), to.place.Parent())) {
		return r.Rename(r.ctx, r.kind, r.path, to.place[2:])
	}
	return r.edit(func(e *Editable) error {
		e.Name = to.place.Name()
		return nil
	})
}

// dropWhole removes the subject and all that it holds.
func (r acting) dropWhole() error {
	switch {
	case r.err != nil:
		return r.err
	case r.kind == kindMetalake:
		return r.svc.DropMetalake(r.ctx, r.place[0], true)
	case r.kind == kindCatalog:
		return r.svc.DropCatalog(r.ctx, r.catalog(), true)
	case r.kind == kindLabel:
		return r.svc.DropLabel(r.ctx, r.place[0], r.place[1])
	case r.kind == Namespace:
		return r.DropNamespaceTree(r.ctx, r.path)
	case r.kind == Table:
		return r.DropTable(r.ctx, r.path, false)
	case r.kind == View:
		return r.DropView(r.ctx, r.path)
	case r.kind == kindVersion:
		return r.DropVersion(r.ctx, r.path.Parent(), r.path.Name())
	}
	return r.DropAsset(r.ctx, r.kind, r.path)
}

func (r acting) properties() (props, error) {
	switch {
	case r.err != nil:
		return nil, r.err
	case r.kind == kindMetalake:
		got, err := r.svc.Metalake(r.ctx, r.place[0])
		return got.Properties, err
	case r.kind == kindCatalog:
		got, err := r.svc.Info(r.ctx, r.catalog())
		return got.Properties, err
	case r.kind == kindLabel:
		got, err := r.svc.Label(r.ctx, r.place[0], r.place[1])
		return got.Properties, err
	case r.kind == Namespace:
		return r.LoadNamespace(r.ctx, r.path)
	case r.kind == kindVersion:
		got, err := r.Version(r.ctx, r.path.Parent(), r.path.Name())
		return got.Properties, err
	case isAsset(r.kind):
		got, err := r.LoadAsset(r.ctx, r.kind, r.path)
		return got.Properties, err
	}
	var file heading
	got, err := r.Load(r.ctx, r.kind, r.path, AllSnapshots)
	if err == nil {
		err = json.Unmarshal(got.JSON, &file)
	}
	return file.Properties, err
}

func namesOf[T any](all []T, err error) func(func(T) string) (string, error) {
	return func(name func(T) string) (joined string, _ error) {
		for _, one := range all {
			joined += " " + name(one)
		}
		return joined, err
	}
}

// siblings lists the subject's kind in its parent, with spaces between.
func (r acting) siblings() (string, error) {
	switch {
	case r.err != nil:
		return "", r.err
	case r.kind == kindMetalake:
		return namesOf(r.svc.Metalakes(r.ctx))(func(m Metalake) string { return m.Name })
	case r.kind == kindCatalog:
		return namesOf(r.svc.Catalogs(r.ctx, r.place[0]))(func(c Info) string { return c.Name.Catalog })
	case r.kind == kindLabel:
		return namesOf(r.svc.Labels(r.ctx, r.place[0]))(func(l Label) string { return l.Name })
	case r.kind == kindVersion:
		return namesOf(r.Versions(r.ctx, r.path.Parent()))(func(v ModelVersion) string { return strings.Join(v.Aliases, " ") })
	}
	names, _, err := r.List(r.ctx, r.kind, r.path.Parent(), Page{})
	return strings.Join(names, " "), err
}

func isAbsence(err error) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && strings.HasPrefix(string(refusal.Kind), "no-")
}

// wantSubject checks a load and a listing on each node. Nil properties mean that the subject does not exist.
func wantSubject(t *testing.T, x subject, want props, nodes ...*node) {
	t.Helper()
	for i, n := range nodes {
		got, err := n.at(x).properties()
		maps.DeleteFunc(got, func(key, _ string) bool { return len(key) > 1 }) // The server added those.
		if want == nil && !isAbsence(err) || want != nil && (err != nil || !maps.Equal(got, want)) {
			t.Fatalf("node %d: %s %s has %v, %v; want %v", i, x.kind, x.place, got, err, want)
		}
		names, err := n.at(x).siblings()
		if listed := slices.Contains(strings.Fields(names), x.place.Name()); err != nil && !isAbsence(err) || listed != (want != nil) {
			t.Fatalf("node %d: the listing for %s %s is %q, %v", i, x.kind, x.place, names, err)
		}
	}
}

// wantNoOrphan reads the rows themselves, since an orphan cannot be reached by name. No line may have a base.
func (c *site) wantNoOrphan(t *testing.T) {
	t.Helper()
	var live []store.LineRow
	parents := map[string]bool{}
	must(t, c.store.Scan(t.Context(), func(scan store.Scan) error {
		drops := map[string]string{} // the id of the newest drop at each key
		for row, err := range scan.Entries(store.AllLines, store.ByCommit) {
			if must(t, err); row.Kind == kindDropped && !row.Dead {
				r, err := recordOf(row.Row)
				must(t, err)
				drops[fmt.Sprint(row.Line, row.Key)] = r.DropID
			}
		}
		for row, err := range scan.Keys() {
			if must(t, err); row.Dead {
				continue
			}
			live = append(live, row)
			dropped := droppedVersionsParent(drops[fmt.Sprint(row.Line, row.Key)])
			for _, parent := range []string{row.ID, labelsParent(row.ID), versionsParent(row.ID), dropped, pathOf(row.Key).asParent()} {
				parents[fmt.Sprint(row.Line, parent)] = true
			}
		}
		return nil
	}))
	for _, row := range live {
		// The record of a drop is no child of anything: it is there to outlive its namespace.
		if row.Parent != "" && row.Kind != BranchRef && row.Kind != kindDropped && !parents[fmt.Sprint(row.Line, row.Parent)] {
			t.Fatalf("%s %q on line %d has outlived its parent", row.Kind, row.Name, row.Line)
		}
	}
}
