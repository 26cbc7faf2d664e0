package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func (n *node) cherryPick(ctx context.Context, commit Revision, opts MergeOptions) (MergeResult, error) {
	return n.CherryPick(ctx, []Revision{commit}, opts)
}

func (n *node) merge(source string) error {
	result, err := n.Merge(n.ctx, rev(source), MergeOptions{})
	if err == nil && len(result.Unsettled()) > 0 {
		err = fmt.Errorf("%w: %+v", ErrConflict, result.Unsettled())
	}
	return err
}

// do runs a script of steps such as "create ns.t", "set ns.t v", "rename ns.t ns.u", "drop ns.t", "mkdir b" and "rmdir b".
func (n *node) do(script string) error {
	for step := range strings.SplitSeq(script, "; ") {
		words := append(strings.Fields(step), "")
		path := Path(strings.Split(words[1], "."))
		if err := map[string]func() error{
			"create": func() error { return n.create(path) },
			"set":    func() error { return n.set(path, "k", words[2]) },
			"rename": func() error { return n.Rename(n.ctx, Table, path, strings.Split(words[2], ".")) },
			"drop":   func() error { return n.DropTable(n.ctx, path, false) },
			"mkdir":  func() error { return errOf(n.CreateNamespace(n.ctx, path, nil)) },
			"rmdir":  func() error { return n.DropNamespace(n.ctx, path) },
		}[words[0]](); err != nil {
			return fmt.Errorf("%s: %w", step, err)
		}
	}
	return nil
}

// show lists the namespaces other than ns, and each table with its property k.
func (n *node) show() string {
	n = n.on(n.rev.String())
	namespaces, _, err := n.List(n.ctx, Namespace, nil, Page{})
	must(n.t, err)
	var all []string
	for _, namespace := range namespaces {
		if namespace != "ns" {
			all = append(all, namespace)
		}
		tables, _, err := n.List(n.ctx, Table, Path{namespace}, Page{})
		must(n.t, err)
		for _, name := range tables {
			table, _ := n.load(Path{namespace, name})
			all = append(all, namespace+"."+name+"="+table.Property("k"))
		}
	}
	return strings.Join(all, " ")
}

func (n *node) want(shown string) {
	n.t.Helper()
	if got := n.show(); got != shown {
		n.t.Fatalf("%s holds %q, want %q", n.rev, got, shown)
	}
}

// forked returns main on one node, and main and dev on another. Both hold ns.t and an empty namespace b.
func forked(t *testing.T) (main, rival, dev *node) {
	main, rival = twoNodes(t)
	must(t, main.do("create ns.t; set ns.t 0; mkdir b"))
	dev = rival.branch("dev")
	return main.on("main"), rival.on("main"), dev
}

func TestMergeCases(t *testing.T) {
	for _, c := range []struct {
		ours, theirs         string
		conflicts            string
		withOurs, withTheirs string
	}{
		{"rename ns.t ns.u", "set ns.t 2", "", "b ns.u=2", "b ns.u=2"},
		{"mkdir c; create c.x", "mkdir c; create c.y", "", "b c c.x= c.y= ns.t=0", "b c c.x= c.y= ns.t=0"},
		{"drop ns.t", "drop ns.t; create ns.t", "", "b ns.t=", "b ns.t="},
		{"set ns.t 1", "set ns.t 2; create b.n", "ns.t both-changed", "b b.n= ns.t=1", "b b.n= ns.t=2"},
		{"rename ns.t ns.u", "rename ns.t ns.v; set ns.v 2", "ns.u both-renamed", "b ns.u=2", "b ns.v=2"},
		{"drop ns.t", "set ns.t 2", "ns.t dropped-by-us", "b", "b ns.t=2"},
		{"set ns.t 1", "drop ns.t", "ns.t dropped-by-them", "b ns.t=1", "b"},
		{"create ns.n; set ns.n 1", "create ns.n; set ns.n 2", "ns.n name-taken", "b ns.n=1 ns.t=0", "b ns.n=2 ns.t=0"},
		{"rename ns.t ns.n", "create ns.n; set ns.n 2", "ns.n name-taken", "b ns.n=0", "b ns.n=2 ns.t=0"},
		{"rmdir b", "rename ns.t b.t", "b.t namespace-gone", "ns.t=0", "b b.t=0"},
		{"create b.n", "rmdir b", "b namespace-not-empty", "b b.n= ns.t=0", "ns.t=0"},
		{"rename ns.t b.t; set b.t 1", "rmdir b", "b namespace-not-empty", "b b.t=1", "ns.t=1"},
	} {
		for side, want := range map[Side]string{Ours: c.withOurs, Theirs: c.withTheirs} {
			t.Run(fmt.Sprintf("%s/%s/%s", c.ours, c.theirs, side), func(t *testing.T) {
				main, _, dev := forked(t)
				must(t, errors.Join(main.do(c.ours), dev.do(c.theirs)))
				before := main.head()
				result, err := main.Merge(main.ctx, rev("dev"), MergeOptions{})
				must(t, err)
				var reported []string
				var opts MergeOptions
				for _, conflict := range result.Unsettled() {
					reported = append(reported, fmt.Sprint(conflict.Path, " ", conflict.Reason))
					opts.Choices = append(opts.Choices, Choice{conflict.Path, side})
				}
				if got := strings.Join(reported, ", "); got != c.conflicts || (got != "") != (main.head() == before) {
					t.Fatalf("conflicts = %q, want %q, and a commit only without any", got, c.conflicts)
				}
				must(t, errOf(main.Merge(main.ctx, rev("dev"), opts)))
				main.want(want)
				must(t, errors.Join(main.merge("dev"), dev.merge("main"), main.merge("dev")))
				main.want(want)
				dev.want(want)
			})
		}
	}
}

func TestEntrysOwnChoiceBeatsTheDefault(t *testing.T) {
	main, _, dev := forked(t)
	must(t, errors.Join(main.do("create b.t"), dev.merge("main"), main.do("set b.t 1"), dev.do("drop b.t; rmdir b; set ns.t 2")))
	keep := Choice{Path{"b", "t"}, Ours}
	if result, err := main.Merge(main.ctx, rev("dev"), MergeOptions{Choices: []Choice{keep, {Path{"b"}, Theirs}}}); err != nil || result.Applied {
		t.Fatalf("with choices that contradict, Merge = %+v, %v", result, err)
	}
	must(t, errOf(main.Merge(main.ctx, rev("dev"), MergeOptions{Default: Theirs, Choices: []Choice{keep}})))
	main.want("b b.t=1 ns.t=2")
}

func TestTableRegisteredOnBothSidesGetsOneName(t *testing.T) {
	main, _, dev := forked(t)
	_, m := main.load(Path{"ns", "t"})
	must(t, errors.Join(main.do("drop ns.t"), main.register(orders, m.Location), dev.do("drop ns.t"), dev.register(other, m.Location)))
	wantErr(t, main.merge("dev"), ErrConflict)
	must(t, errOf(main.Merge(main.ctx, rev("dev"), MergeOptions{Default: Theirs})))
	main.want("b ns.other=0")
}

// Each case lets another node commit to the target between a merge's decision and its commit.
func TestMergeRaces(t *testing.T) {
	for _, c := range []struct {
		theirs, rival string
		err           error
		attempts      int
		want          string
	}{
		{"set ns.t 2", "create ns.u; mkdir c", nil, 1, "b c ns.t=2 ns.u="},
		{"set ns.t 2", "set ns.t 1", ErrConflict, 2, "b ns.t=1"},
		{"set ns.t 2", "rename ns.t ns.u", nil, 2, "b ns.u=2"},
		{"set ns.t 2", "drop ns.t", ErrConflict, 2, "b"},
		{"create b.n", "rmdir b", ErrConflict, 2, "ns.t=0"},
		{"rmdir b", "create b.n", ErrConflict, 2, "b b.n= ns.t=0"},
		{"create b.n", "rename ns.t b.n", ErrConflict, 2, "b b.n=0"},
	} {
		t.Run(c.theirs+"/"+c.rival, func(t *testing.T) {
			main, rival, dev := forked(t)
			must(t, dev.do(c.theirs))
			attempts := 0
			main.svc.beforeCommit = func() {
				if attempts++; attempts == 1 {
					must(t, rival.do(c.rival))
				}
			}
			wantErr(t, main.merge("dev"), c.err)
			if rival.want(c.want); attempts != c.attempts {
				t.Errorf("the merge took %d attempts, want %d", attempts, c.attempts)
			}
		})
	}
}

// The two merges touch no key in common, and each would bring in the same table.
func TestRacingMergesGiveATableOneName(t *testing.T) {
	main, rival, dev := forked(t)
	must(t, dev.do("create b.first; rename b.first b.second"))
	main.interleave(func() error { return rival.merge("dev~1") })
	must(t, main.merge("dev"))
	main.want("b b.second= ns.t=0")
}

func TestExpectedHeadOfAMerge(t *testing.T) {
	main, rival, dev := forked(t)
	must(t, dev.do("set ns.t 2"))
	main.interleave(func() error { return rival.do("mkdir c") })
	wantErr(t, errOf(main.Merge(main.ctx, rev("dev"), MergeOptions{ExpectedHead: main.head()})), ErrStaleHead)
	must(t, errOf(main.Merge(main.ctx, rev("dev"), MergeOptions{ExpectedHead: main.head()[:8]})))
	main.want("b c ns.t=2")
}

func TestCherryPicksLandTogetherOrNotAtAll(t *testing.T) {
	main, _, dev := forked(t)
	must(t, dev.do("mkdir c; create c.x"))
	dev.Branch = dev.Signed(Signature{Author: "ada", Message: "Tune t"})
	must(t, errors.Join(dev.do("set ns.t 2"), main.do("set ns.t 1")))
	picks, before := []Revision{rev("dev~2"), rev("dev^"), rev("dev")}, main.head()
	if result, err := main.CherryPick(main.ctx, picks, MergeOptions{}); err != nil || len(result.Unsettled()) != 1 || main.head() != before {
		t.Fatalf("CherryPick = %+v, %v; want one conflict and no commit", result, err)
	}

	must(t, errOf(main.Revert(main.ctx, rev("main"), MergeOptions{})))
	before = main.head()
	result, err := main.CherryPick(main.ctx, picks, MergeOptions{})
	must(t, err)
	main.want("b c c.x= ns.t=2")
	log, err := main.Log(main.ctx, 3)
	must(t, err)
	var messages []string
	for _, commit := range log {
		messages = append(messages, commit.Author+": "+commit.Message)
	}
	if want := []string{"ada: Tune t", "anonymous: Create table c.x", "anonymous: Create namespace c"}; !slices.Equal(messages, want) {
		t.Errorf("the log has %q, want %q", messages, want)
	}
	if result.Before != before || result.After != log[0].ID || log[2].Parent != before {
		t.Errorf("went from %s to %s, want from %s to %s", result.Before, result.After, before, log[0].ID)
	}
	must(t, main.merge("dev"))
	main.want("b c c.x= ns.t=2")
}

func TestRepeatedMergeRequestGetsTheFirstAnswer(t *testing.T) {
	main, _, dev := forked(t)
	must(t, dev.do("set ns.t 2"))
	keyed := main.Once(Once{Key: "key", Fingerprint: "request"})
	first, err := keyed.Merge(main.ctx, rev("dev"), MergeOptions{})
	must(t, errors.Join(err, dev.do("set ns.t 3")))
	again, err := keyed.Merge(main.ctx, rev("dev"), MergeOptions{})
	if err != nil || !again.Applied || again.After != first.After || len(again.Changes) != 1 {
		t.Errorf("the repeat = %+v, %v; want %+v", again, err, first)
	}
	main.want("b ns.t=2")
}
