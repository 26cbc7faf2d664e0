package catalog

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// subscriber keeps only a cursor's text between reads, as a client does.
type subscriber struct{ branch, cursor string }

func (n *node) subscribe(branch string) *subscriber {
	n.t.Helper()
	start, err := n.StartFeed(n.ctx, branch)
	must(n.t, err)
	return &subscriber{branch, n.text(start)}
}

func (n *node) text(cur Cursor) string {
	n.t.Helper()
	text, err := cur.Text()
	must(n.t, err)
	return text
}

// read takes up to limit events from a node, and resumes before each read.
func (s *subscriber) read(n *node, limit int) (all []Event, _ error) {
	for {
		from, err := n.ResumeFeed(n.ctx, s.branch, s.cursor)
		if err != nil {
			return all, err
		}
		events, next, err := n.Events(n.ctx, from)
		if err != nil || next.Equal(from) {
			return all, err
		}
		for _, e := range events {
			if all, s.cursor = append(all, e), n.text(e.Next); len(all) == limit {
				return all, nil
			}
		}
		s.cursor = n.text(next)
	}
}

func (s *subscriber) want(n *node, want string) {
	n.t.Helper()
	events, err := s.read(n, -1)
	must(n.t, err)
	var got []string
	for _, e := range events {
		what := ""
		for _, d := range e.Changes {
			what += " " + d.Path().String()
		}
		if e.Moved != nil {
			what = " " + e.Moved.Action + " " + string(e.Moved.Kind)
		} else if e.Commit.Message == withheld {
			what += " " + withheld
		}
		got = append(got, e.Ref+what)
	}
	if strings.Join(got, "; ") != want {
		n.t.Fatalf("the feed has %q, want %q", strings.Join(got, "; "), want)
	}
}

func TestFeedHasCommitsAndChangesToRefs(t *testing.T) {
	t.Parallel()
	a, b := twoNodes(t)
	all, main := a.subscribe(""), a.subscribe("main")
	all.want(b, "")
	must(t, a.do("create ns.t"))
	must(t, a.branch("dev").do("set ns.t 1; create ns.u"))
	must(t, a.on("main").merge("dev"))
	a.tagAs("v1")
	a.deleteRef("dev")
	must(t, errOf(a.RestoreRef(a.ctx, "dev")))
	must(t, errOf(a.ResetRef(a.ctx, "main", Expected{}, rev("main~1"))))
	must(t, a.on("main").do("drop ns.t"))
	all.want(b, "main ns.t; dev create branch; dev ns.t; dev ns.u; main ns.t ns.u; v1 create tag; dev delete branch; dev restore branch; main reset branch; main ns.t")
	main.want(a, "main ns.t; main ns.t ns.u; main reset branch; main ns.t")

	a.deleteRef("dev")
	a.deleteRef("v1")
	must(t, a.SetCleanup(a.ctx, CleanupByEngines))
	must(t, a.on("main").do("mkdir after"))
	all.want(b, "dev delete branch; v1 delete tag; main after")
}

func TestFeedHasABranchsLastCommitBeforeItsDeletion(t *testing.T) {
	t.Parallel()
	a, b := twoNodes(t)
	a.branch("dev")
	s := a.subscribe("")
	a.interleave(func() error { return b.on("dev").do("mkdir last") })
	a.deleteRef("dev")
	s.want(b, "dev last; dev delete branch")
}

// A reader may have looked at the branch before its last commit, or not at all, and at the ref-log after the deletion.
func TestFeedLooksAtABranchAgainBeforeItsDeletion(t *testing.T) {
	t.Parallel()
	a, _ := twoNodes(t)
	dev := a.branch("dev")
	from, err := a.StartFeed(a.ctx, "")
	must(t, err)
	must(t, dev.do("mkdir last"))
	a.deleteRef("dev")
	r := &feedReader{Catalog: a.Catalog, cursor: from, queues: map[store.LineID][]ledger.Commit{}}
	must(t, r.fetch(a.ctx, from.Control))
	must(t, r.passControl(a.ctx, r.queues[a.control][0]))
	if len(r.events) != 1 || r.events[0].Moved != nil {
		t.Errorf("the events are %+v, want the branch's last commit", r.events)
	}
}

func TestAnOpenFeedDoesNotFollowItsNameToAnotherCatalog(t *testing.T) {
	t.Parallel()
	a, _ := twoNodes(t)
	from, err := a.StartFeed(a.ctx, "")
	must(t, err)
	must(t, a.do("mkdir private"))
	_, _, err = a.within("other", Relational).Events(a.ctx, from)
	wantErr(t, err, ErrNoCatalog)
}

// Whoever applies the events, resuming anywhere on either node, must come to each ref's head through every commit.
func TestFeedLeadsToEveryHead(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 0))
		a, b := twoNodes(t)
		s, heads, seen := a.subscribe(""), map[string]string{"main": a.head()}, map[string]bool{}
		apply := func(n *node, limit int) {
			events, err := s.read(n, limit)
			must(t, err)
			for _, e := range events {
				from, to := e.Commit.Parent, e.Commit.ID
				if e.Moved != nil {
					from, to = e.Moved.Old, e.Moved.New
				}
				if heads[e.Ref] != from || seen[e.ID] {
					t.Fatalf("seed %d: %s is at %q, and then comes %+v", seed, e.Ref, heads[e.Ref], e)
				}
				if heads[e.Ref], seen[e.ID] = to, true; to == "" {
					delete(heads, e.Ref)
				}
			}
		}
		made := 0
		for step := range 150 {
			n, name := []*node{a, b}[random.IntN(2)], []string{"main", "x", "y"}[random.IntN(3)]
			var err error
			switch random.IntN(9) {
			case 0:
				err = errOf(n.CreateRef(n.ctx, BranchRef, name, Revision{}))
			case 1:
				err = errOf(n.DeleteRef(n.ctx, name, Expected{}))
			case 2:
				err = errOf(n.RestoreRef(n.ctx, name))
			case 3:
				err = errOf(n.ResetRef(n.ctx, name, Expected{}, rev("main~1")))
			default:
				var at *Branch
				if at, err = n.At(n.ctx, rev(name)); err == nil {
					err = errOf(at.CreateNamespace(n.ctx, Path{fmt.Sprint("n", step)}, nil))
				}
			}
			if err == nil {
				made++
			}
			if seed > 0 && random.IntN(5) == 0 { // The first seed reads only at the end.
				apply(n, 1+random.IntN(6))
			}
		}
		apply(b, -1)
		refs, _, err := a.Refs(a.ctx, "", Page{})
		must(t, err)
		if len(seen) != made || len(refs) != len(heads) || slices.ContainsFunc(refs, func(r Ref) bool { return heads[r.Name] != r.Head }) {
			t.Fatalf("seed %d: %d events of %d lead to %v, and the refs are %v", seed, len(seen), made, heads, refs)
		}
	}
}

func TestFeedShowsOnlyWhatMayBeRead(t *testing.T) {
	t.Parallel()
	a, _ := twoNodes(t)
	must(t, a.do("create ns.open; create ns.closed"))
	a.grant("ana", "read ns.open")
	s := a.as("ana").subscribe("main")
	must(t, a.on("main").do("set ns.closed 1; set ns.open 1"))
	s.want(a.as("ana"), "main ns.open")

	must(t, a.on("main").CommitTables(a.ctx, []Change{setProperty(Path{"ns", "open"}, "k", "2"), setProperty(Path{"ns", "closed"}, "k", "2")}))
	s.want(a.as("ana"), "main ns.open (withheld)")

	must(t, a.on("main").do("set ns.open 3"))
	a.grant("ana", "use catalog")
	a.revoke(principal("ana"), "read ns.open")
	s.want(a.as("ana"), "")
}

func TestFeedRefusesACursorThatItCannotFollow(t *testing.T) {
	t.Parallel()
	a, b := twoNodes(t)
	dev := a.branch("dev")
	onlyDev, behind := a.subscribe("dev"), a.subscribe("")
	must(t, dev.do("create ns.t; set ns.t 1; set ns.t 2"))
	good, err := a.StartFeed(a.ctx, "")
	must(t, err)
	wantErr(t, errOf(b.ResumeFeed(b.ctx, "dve", onlyDev.cursor)), ErrNoRef)
	altered := func(change func(*Cursor)) string {
		cur := good.without(0)
		change(&cur)
		return a.text(cur)
	}
	for what, c := range map[string]struct {
		cursor string
		want   Refusal
	}{
		"not a cursor":           {"main", ErrInvalid},
		"cut short":              {behind.cursor[:len(behind.cursor)-4], ErrInvalid},
		"of one branch":          {onlyDev.cursor, ErrInvalid},
		"of another catalog":     {altered(func(c *Cursor) { c.Control.Line++ }), ErrInvalid},
		"past the ref-log":       {altered(func(c *Cursor) { c.Control.Seq++ }), ErrCursorExpired},
		"another ref-log":        {altered(func(c *Cursor) { c.Control.Check++ }), ErrCursorExpired},
		"past a head":            {altered(func(c *Cursor) { c.Branches[1].Seq++ }), ErrCursorExpired},
		"another head":           {altered(func(c *Cursor) { c.Branches[1].Check++ }), ErrCursorExpired},
		"another earlier commit": {altered(func(c *Cursor) { c.Branches[1].Seq-- }), ErrCursorExpired},
	} {
		t.Run(what, func(t *testing.T) { wantErr(t, errOf((&subscriber{cursor: c.cursor}).read(b, -1)), c.want) })
	}
	wantErr(t, errOf(a.StartFeed(a.ctx, "missing")), ErrNoRef)

	a.gc(0)
	_, err = behind.read(b, -1)
	if wantErr(t, err, ErrCursorExpired); !strings.Contains(err.Error(), `"tarn gc" has pruned`) {
		t.Errorf("the error does not name its cause: %v", err)
	}
	(&subscriber{cursor: a.text(good)}).want(b, "")
}

// A stream and a webhook keep their cursor, and so pass none of ResumeFeed's checks.
func TestAnOpenFeedPassesOverNothingThatWasPruned(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*node){
		"commits": func(n *node) { must(n.t, n.do("create ns.t; drop ns.t; mkdir a")) },
		"tags":    func(n *node) { n.tagAs("v1"); n.deleteRef("v1") },
		"a branch": func(n *node) {
			must(n.t, n.branch("dev").do("mkdir a"))
			n.deleteRef("dev")
		},
	} {
		t.Run(name, func(t *testing.T) {
			a, b := twoNodes(t)
			from, err := a.StartFeed(a.ctx, "")
			must(t, err)
			change(a)
			a.gc(0)
			for _, n := range []*node{a, b} {
				if events, _, err := n.Events(n.ctx, from); !errors.Is(err, ErrCursorExpired) {
					t.Errorf("Events = %+v, %v, want ErrCursorExpired", events, err)
				}
			}
		})
	}
}
