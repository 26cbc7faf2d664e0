package catalog

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
)

// within returns n's service in a catalog that holds namespace ns, which it makes if need be.
func (n *node) within(name string, holds Type) *node {
	n.t.Helper()
	x := subject{kindCatalog, Path{DefaultMetalake, name}, holds}
	if err := n.at(x).create(nil); !errors.Is(err, ErrExists) {
		must(n.t, firstError(err, n.at(x.child(Namespace, "ns")).create(nil)))
	}
	return n.at(x.child(Namespace, "ns")).node
}

var (
	churn     = Path{"ns", "churn"}
	noRetries = ledger.Options{RetryDelays: []time.Duration{}}
)

func (n *node) addVersion(comment string, aliases ...string) error {
	return errOf(n.AddVersion(n.ctx, churn, VersionDraft{About: About{Comment: comment}, URIs: draftURIs, Aliases: aliases}))
}

func (n *node) wantVersions(path Path, want string) {
	n.t.Helper()
	got, err := namesOf(n.Versions(n.ctx, path))(func(v ModelVersion) string { return fmt.Sprint(v.Number, v.Comment, strings.Join(v.Aliases, "+")) })
	if err != nil || strings.TrimSpace(got) != want {
		n.t.Fatalf("the versions are %q, %v; want %q", got, err, want)
	}
}

func oneModel(t *testing.T, a, b *node) (_, _ *node) {
	a, b = a.within("models", Models), b.within("models", Models)
	must(t, errOf(a.CreateModel(a.ctx, churn, About{})))
	return a, b
}

func TestConcurrentVersionsGetDistinctNumbers(t *testing.T) {
	onBothStores(t, func(t *testing.T, a, b *node) {
		a, b = oneModel(t, a, b)
		a.interleave(func() error { return b.addVersion("b") })
		must(t, a.addVersion("a"))
		b.wantVersions(churn, "0b 1a")

		var writers errgroup.Group
		numbers := make([]int64, 32)
		for i := range numbers {
			n := []*node{a, b}[i%2].on("main")
			writers.Go(func() error {
				v, err := n.AddVersion(n.ctx, churn, VersionDraft{URIs: draftURIs})
				numbers[i] = v.Number
				return err
			})
		}
		must(t, writers.Wait())
		versions, err := a.Versions(a.ctx, churn)
		if slices.Sort(numbers); err != nil || len(versions) != 34 || numbers[0] != 2 || len(slices.Compact(numbers)) != 32 {
			t.Fatalf("32 writers got %v, and the model has %d versions, %v", numbers, len(versions), err)
		}
	})
}

func TestAVersionsNumberNeverComesTwice(t *testing.T) {
	n, _ := twoNodes(t)
	n, _ = oneModel(t, n, n)
	must(t, firstError(n.addVersion("a", "old"), n.addVersion("b", "live"), n.DropVersion(n.ctx, churn, "live"), n.addVersion("c", "live")))
	wantErr(t, n.addVersion("d", "old"), ErrExists)
	wantErr(t, n.addVersion("d", "7"), ErrInvalid)
	wantErr(t, errOf(n.Version(n.ctx, churn, "1")), ErrNoVersion)
	must(t, n.Rename(n.ctx, Model, churn, other))
	n.wantVersions(other, "0aold 2clive")
}

func TestAModelMergesWithItsVersions(t *testing.T) {
	n, _ := twoNodes(t)
	main, _ := oneModel(t, n, n)
	must(t, firstError(main.addVersion("a"), main.addVersion("b")))
	dev := main.branch("dev")
	must(t, firstError(dev.addVersion("c", "live"), dev.DropVersion(dev.ctx, churn, "0"), main.Rename(main.ctx, Model, churn, other)))
	main.wantVersions(other, "0a 1b")
	must(t, firstError(main.merge("dev"), main.Rename(main.ctx, Model, other, churn), dev.merge("main")))
	main.wantVersions(churn, "1b 2clive")

	// Each side gives out number 3.
	must(t, firstError(main.addVersion("m"), main.addVersion("n"), dev.addVersion("d")))
	wantErr(t, main.merge("dev"), ErrConflict)
	main.wantVersions(churn, "1b 2clive 3m 4n")
	must(t, errOf(main.Merge(main.ctx, rev("dev"), MergeOptions{Default: Theirs})))
	main.wantVersions(churn, "1b 2clive 3d")

	must(t, main.DropAsset(main.ctx, Model, churn))
	drop := rev(main.head())
	must(t, errOf(main.Revert(main.ctx, drop, MergeOptions{})))
	main.wantVersions(churn, "1b 2clive 3d")
}

// The version was added after the commit that is picked, so the commit itself says nothing of it.
func TestAForcedPickLeavesOneSidesVersions(t *testing.T) {
	n, _ := twoNodes(t)
	main, _ := oneModel(t, n, n)
	dev := main.branch("dev")
	must(t, firstError(dev.addVersion("a"), dev.addVersion("b"), main.addVersion("m"), main.addVersion("n"), main.addVersion("o")))
	must(t, errOf(main.cherryPick(main.ctx, rev(dev.head()), MergeOptions{Default: Theirs})))
	main.wantVersions(churn, "0a 1b")
}

func TestACascadeIsAtomicWhileAnotherNodeCreates(t *testing.T) {
	onBothStores(t, func(t *testing.T, a, b *node) {
		a, b = a.within("topics", Messaging), b.within("topics", Messaging)
		inner := ns.Child("inner")
		must(t, errOf(a.CreateNamespace(a.ctx, inner, nil)))
		// Each creator goes on until its namespace has gone, so the drop must not wait for a lull.
		var creators errgroup.Group
		var started sync.WaitGroup
		for i := range 4 {
			n, begun := b.on("main"), sync.OnceFunc(started.Done)
			started.Add(1)
			creators.Go(func() error {
				defer begun()
				for j := 0; ; j++ {
					if _, err := n.CreateTopic(n.ctx, []Path{ns, inner}[i%2].Child(fmt.Sprint(i, "-", j)), About{}); errors.Is(err, ErrNoNamespace) {
						return nil
					} else if err != nil {
						return err
					}
					begun()
				}
			})
		}
		started.Wait()
		// Whenever the drop has decided, a newcomer arrives, unless it is made to wait.
		impatient := a.start(noRetries).within("topics", Messaging)
		a.svc.beforeCommit = func() { _, _ = impatient.CreateTopic(a.ctx, inner.Child(newID()), About{}) }
		must(t, a.DropNamespaceTree(a.ctx, ns))
		must(t, creators.Wait())
		a.wantNoOrphan(t)

		log, err := b.Log(b.ctx, 1000_000)
		must(t, err)
		changes, err := b.Changes(b.ctx, log[0])
		if must(t, err); len(changes) != len(log)-1 {
			t.Fatalf("%d commits made an entry each, and the last drops %d", len(log)-1, len(changes))
		}
	})
}

func TestADisabledParentRefusesAllWithin(t *testing.T) {
	a, b := twoNodes(t)
	lake := ParseName("")
	wantErr(t, a.svc.DropCatalog(a.ctx, lake, false), ErrInUse)
	must(t, a.svc.EnableCatalog(a.ctx, lake, false))
	wantErr(t, errOf(b.svc.Branch(b.ctx, lake)), ErrCatalogDisabled)
	wantErr(t, a.svc.DropCatalog(a.ctx, lake, false), ErrNotEmpty)
	must(t, firstError(a.svc.EnableCatalog(a.ctx, lake, true), a.svc.EnableMetalake(a.ctx, DefaultMetalake, false)))
	wantErr(t, errOf(b.svc.Branch(b.ctx, lake)), ErrMetalakeDisabled)
	wantErr(t, errOf(b.svc.AddCatalog(b.ctx, Name{DefaultMetalake, "new"}, Definition{})), ErrMetalakeDisabled)
	must(t, a.svc.EnableMetalake(a.ctx, DefaultMetalake, true))
	must(t, errOf(b.svc.Branch(b.ctx, lake)))
}

func TestACatalogHoldsOnlyItsOwnKinds(t *testing.T) {
	n, _ := twoNodes(t)
	topics := n.within("topics", Messaging)
	wantErr(t, errOf(n.CreateTopic(n.ctx, orders, About{})), ErrUnsupported)
	wantErr(t, topics.create(orders), ErrUnsupported)
	wantErr(t, topics.createView(orders), ErrUnsupported)
}

func TestADroppedCatalogKeepsItsTablesFiles(t *testing.T) {
	a, b := twoNodes(t)
	must(t, a.create(orders))
	_, table := a.load(orders)
	dev := b.branch("dev")
	must(t, a.svc.DropCatalog(a.ctx, a.name, true))
	must(t, errOf(os.Stat(local(table.Location))))
	wantErr(t, dev.create(other), ErrNoCatalog)
	wantErr(t, errOf(b.CreateRef(b.ctx, BranchRef, "late", rev("main"))), ErrNoCatalog)
	wantErr(t, b.SetOwner(b.ctx, Object{}, Owner{Name: "ana"}), ErrNoCatalog)
}

func TestMarksLoseNoChangeAndFollowARename(t *testing.T) {
	a, b := twoNodes(t)
	must(t, a.create(orders))
	a.label("gold", Object{Path: ns})
	a.label("pii", Object{})
	a.interleave(func() error { return b.SetOwner(b.ctx, Object{Path: orders}, Owner{Name: "ana"}) })
	a.label("pii", Object{Path: orders, Column: "id"})
	must(t, b.Rename(b.ctx, Table, orders, other))

	id := Object{Path: other, Column: "id"}
	shown, err := namesOf(a.LabelsOn(a.ctx, id))(func(l AppliedLabel) string { return fmt.Sprint(l.Name, " from ", l.From) })
	owner, failure := a.Owner(a.ctx, id)
	if must(t, firstError(err, failure)); shown != " gold from namespace ns pii from <nil>" || owner.Name != "ana" {
		t.Errorf("the column has%s, and its owner is %v", shown, owner)
	}
	shown, err = namesOf(b.Labelled(b.ctx, "pii"))(func(o LabelledObject) string { return o.String() + ";" })
	if must(t, err); shown != " the catalog; column id of table ns.other;" {
		t.Errorf("pii is on%s", shown)
	}

	// Neither a new label nor a new table inherits by name.
	must(t, firstError(b.svc.DropLabel(b.ctx, DefaultMetalake, "pii"), errOf(b.svc.CreateLabel(b.ctx, DefaultMetalake, "pii", About{}, nil)), b.create(orders)))
	labelled, err := a.Labelled(a.ctx, "pii")
	if owner, failure = a.Owner(a.ctx, Object{Path: orders}); firstError(err, failure) != nil || len(labelled) > 0 || owner.Name != auth.Anonymous {
		t.Errorf("the new label is on %v, and the new table is %v's: %v, %v", labelled, owner, err, failure)
	}
}
