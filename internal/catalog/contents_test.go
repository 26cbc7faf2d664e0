package catalog

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tarncatalog/tarn/internal/store"
)

func (n *node) content(path Path) *Content {
	n.t.Helper()
	entries, err := n.Entries(n.ctx, []Path{path})
	must(n.t, err)
	if entries[0] == nil {
		return nil
	}
	c, err := entries[0].Content()
	must(n.t, err)
	return &c
}

func (n *node) commitOps(ops ...Operation) error {
	return errOf(n.CommitContents(n.ctx, n.on(n.head()).Branch, ops))
}

func (n *node) moveContent(from, to Path) error {
	return n.commitOps(Operation{Path: from, Delete: true}, Operation{Path: to, Put: n.content(from)})
}

func (n *node) walkFrom(from Path) (paths []Path) {
	n.t.Helper()
	for e, err := range n.on(n.rev.String()).Walk(n.ctx, from) {
		must(n.t, err)
		paths = append(paths, e.Path)
	}
	return paths
}

func putFunction(path Path) Operation { return Operation{Path: path, Put: &Content{Kind: Function}} }

func TestContentsRaces(t *testing.T) {
	spare, inSpare := Path{"spare"}, Path{"spare", "f"}
	for name, c := range map[string]struct {
		slow, rival func(*node) error
		want        []Clash
		left        string
	}{
		"other keys": {
			func(n *node) error { return n.commitOps(putFunction(other)) },
			func(n *node) error { return n.set(orders, "k", "v") },
			nil, "[ns ns.orders ns.other spare]",
		},
		"one new key": {
			func(n *node) error { return n.commitOps(putFunction(inSpare), putFunction(other)) },
			func(n *node) error { return n.create(other) },
			[]Clash{{other, PathTaken}}, "[ns ns.orders ns.other spare]",
		},
		"a key that must be unchanged": {
			func(n *node) error { return n.commitOps(putFunction(other), Operation{Path: orders}) },
			func(n *node) error { return n.set(orders, "k", "v") },
			[]Clash{{orders, ValueDiffers}}, "[ns ns.orders spare]",
		},
		"two renames": {
			func(n *node) error { return n.moveContent(orders, other) },
			func(n *node) error { return n.moveContent(orders, Path{"top"}) },
			[]Clash{{orders, PathGone}}, "[ns spare top]",
		},
		"a rename and a merge of another": {
			func(n *node) error { return n.moveContent(orders, other) },
			func(n *node) error {
				return errors.Join(n.branch("dev").Rename(n.ctx, Table, orders, Path{"ns", "z"}), n.merge("dev"))
			},
			[]Clash{{orders, PathGone}}, "[ns ns.z spare]",
		},
		"a put into a namespace that goes": {
			func(n *node) error { return n.commitOps(putFunction(inSpare)) },
			func(n *node) error { return n.DropNamespace(n.ctx, spare) },
			[]Clash{{spare, ParentAbsent}}, "[ns ns.orders]",
		},
		"a put into a namespace that is replaced": {
			func(n *node) error { return n.commitOps(putFunction(inSpare)) },
			func(n *node) error { return n.commitOps(Operation{Path: spare, Delete: true}, putFunction(spare)) },
			[]Clash{{spare, ParentNotNamespace}}, "[ns ns.orders spare]",
		},
		"emptying a namespace that gains a child": {
			func(n *node) error {
				return n.commitOps(Operation{Path: ns, Delete: true}, Operation{Path: orders, Delete: true})
			},
			func(n *node) error { return n.create(other) },
			[]Clash{{ns, NotEmptied}}, "[ns ns.orders ns.other spare]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			slow, rival := twoNodes(t)
			must(t, slow.create(orders))
			must(t, errOf(slow.CreateNamespace(slow.ctx, spare, nil)))
			slow.interleave(func() error { return c.rival(rival) })
			var got []Clash
			if clash, ok := errors.AsType[*ClashError](c.slow(slow)); ok {
				got = clash.Clashes
			}
			if left := fmt.Sprint(slow.walkFrom(nil)); fmt.Sprint(got) != fmt.Sprint(c.want) || left != c.left {
				t.Errorf("got %v and %s, want %v and %s", got, left, c.want, c.left)
			}
		})
	}
}

func TestContentsDoNotFollowAResetPastTheExpectedCommit(t *testing.T) {
	slow, rival := twoNodes(t)
	slow.interleave(func() error { return errOf(rival.ResetRef(rival.ctx, DefaultBranch, Expected{}, rev(EmptyCommit))) })
	wantErr(t, slow.commitOps(putFunction(Path{"top"})), ErrNoRef)
	if left := slow.walkFrom(nil); len(left) > 0 {
		t.Errorf("the branch holds %v", left)
	}
}

// unregistered returns a pointer to a table's file, which stays.
func (n *node) unregistered(path Path) *Content {
	must(n.t, n.create(path))
	c := n.content(path)
	must(n.t, n.DropTable(n.ctx, path, false))
	c.ID = ""
	return c
}

func TestCommitThatRacesWithItsResendLandsOnce(t *testing.T) {
	slow, rival := twoNodes(t)
	ops := []Operation{{Path: orders, Put: slow.unregistered(orders)}}
	expected := slow.head()
	var first Committed
	slow.interleave(func() (err error) {
		first, err = rival.CommitContents(rival.ctx, rival.on(expected).Branch, ops)
		return err
	})
	second, err := slow.CommitContents(slow.ctx, slow.on(expected).Branch, ops)
	must(t, err)
	if fmt.Sprint(second) != fmt.Sprint(first) || slow.head() != first.Commit {
		t.Errorf("got %v and then %v, and the head is %s", first, second, slow.head())
	}
}

func TestPointerRacesWithThePurgeOfItsFile(t *testing.T) {
	slow, rival := twoNodes(t)
	must(t, slow.create(orders))
	twin := slow.content(orders)
	twin.ID = ""
	slow.interleave(func() error { return rival.DropTable(rival.ctx, orders, true) })
	wantErr(t, slow.commitOps(Operation{Path: other, Put: twin}), ErrInvalid)
	if slow.content(other) != nil {
		t.Error("a table points at a purged file")
	}
}

func TestTableThatContentsMoveStillGuardsItsFiles(t *testing.T) {
	n, _ := twoNodes(t)
	must(t, n.create(orders))
	twin := n.content(orders)
	twin.ID = ""
	must(t, n.commitOps(Operation{Path: other, Put: twin}))
	must(t, n.moveContent(other, Path{"top"}))
	must(t, n.DropTable(n.ctx, orders, true))
	n.wantFiles(".metadata.json", 1)
}

func TestResolutionRacesWithAWriteToItsEntry(t *testing.T) {
	main, rival := twoNodes(t)
	must(t, main.create(orders))
	must(t, main.branch("dev").set(orders, "k", "dev"))
	main.interleave(func() error { return rival.set(orders, "k", "late") })
	seen := Resolution{Choice: Choice{Path: orders}, Expected: main.content(orders)}
	result, err := main.Merge(main.ctx, rev("dev"), MergeOptions{Resolutions: []Resolution{seen}})
	must(t, err)
	if left := result.Unsettled(); result.Applied || len(left) != 1 || left[0].Reason != NotAsExpected {
		t.Errorf("got %+v", result)
	}
}

func TestWalkStartsAnywhere(t *testing.T) {
	main, _ := twoNodes(t)
	random, names := rand.New(rand.NewPCG(1, 2)), []string{"a", "a b", "a.b", "ab", "b", "é"}
	randomPath := func() (path Path) {
		for range 1 + random.IntN(3) {
			path = append(path, names[random.IntN(len(names))])
		}
		return path
	}
	want, kinds := []Path{ns}, map[store.Key]Kind{ns.key(): Namespace}
	add := func(n *node, paths ...Path) {
		var ops []Operation
		for _, path := range paths {
			if kinds[path.key()] == "" && (len(path) == 1 || kinds[path.Parent().key()] == Namespace) {
				kinds[path.key()] = []Kind{Namespace, Namespace, Function}[random.IntN(3)]
				want, ops = append(want, path), append(ops, Operation{Path: path, Put: &Content{Kind: kinds[path.key()]}})
			}
		}
		must(t, n.commitOps(ops...))
	}
	// It spans two lines, and one namespace takes several queries.
	n := main
	for _, branch := range []string{"dev", "last"} {
		var paths []Path
		for i := range 100 {
			paths = append(paths, randomPath(), ns.Child(fmt.Sprint(i, branch)))
		}
		add(n, paths...)
		n = n.branch(branch)
	}
	slices.SortFunc(want, slices.Compare)
	for from, i := (Path{}), 0; i < 30; from, i = randomPath(), i+1 {
		start, _ := slices.BinarySearchFunc(want, from, slices.Compare)
		if got := n.walkFrom(from); !slices.EqualFunc(got, want[start:], slices.Equal) {
			t.Fatalf("from %q: got %q, want %q", from, got, want[start:])
		}
	}
}
