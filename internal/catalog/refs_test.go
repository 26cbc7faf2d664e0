package catalog

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tarncatalog/tarn/internal/ledger"
)

func TestRevisions(t *testing.T) {
	main, _, dev := forked(t)
	fork := main.head()
	must(t, dev.do("set ns.t 1; set ns.t 2"))
	must(t, errors.Join(main.do("mkdir c"), main.merge("dev"), errOf(main.CreateRef(main.ctx, TagRef, "v1/final", rev("dev^")))))
	log, err := dev.Log(dev.ctx, 2)
	must(t, err)
	for text, want := range map[string]string{
		"": main.head(), "main@": main.head(), "~2": fork, "main^1^": fork, "main^2": dev.head(), "main^2~2": fork, "dev~0": dev.head(),
		fork: fork, "@" + strings.ToUpper(fork[:8]): fork, "dev@" + fork: fork, "v1/final": log[1].ID, "v1/final~": fork,
		"main~6": EmptyCommit, "dev@" + EmptyCommit: EmptyCommit, "dev*0": EmptyCommit,
		"dev*" + log[1].Time.Format(time.RFC3339Nano): log[1].ID, "dev*" + log[1].Time.Add(-time.Microsecond).Format(time.RFC3339Nano): fork,
	} {
		if got := main.on(text).head(); got != want {
			t.Errorf("%q is %s, want %s", text, got, want)
		}
	}
	for _, text := range []string{"nope", "Main", "main~7", "dev^2", "00000000", "main@" + dev.head(), "v1/final@" + dev.head()} {
		wantErr(t, errOf(main.At(main.ctx, rev(text))), ErrNoRef)
	}
	for _, text := range []string{"a b", "a..b", "a/", "1st", "HEAD", "é", "a@b", "a@abc", "a^3", "a~-1", "a*", "a*monday", strings.Repeat("x", 256), strings.Repeat("~", 33)} {
		wantErr(t, errOf(ParseRevision(text)), ErrInvalid)
	}
	wantErr(t, errOf(main.CreateRef(main.ctx, BranchRef, "deadbeef", Revision{})), ErrInvalid)
	wantErr(t, errOf(main.CreateRef(main.ctx, TagRef, "dev", Revision{})), ErrRefExists)
	wantErr(t, errOf(main.DeleteRef(main.ctx, "main", Expected{})), ErrInvalid)
	wantErr(t, errOf(main.DeleteRef(main.ctx, "dev", Expected{Kind: TagRef})), ErrInvalid)
	for _, text := range []string{"v1/final", fork, "dev~0", "dev@" + dev.head()} {
		wantErr(t, main.on(text).do("mkdir d"), ErrReadOnly)
	}
}

func FuzzParseRevision(f *testing.F) {
	for _, seed := range []string{"", "a/b@0123abcd~2^2*2030-01-31T12:00:00+01:00", "@deadbeef^", "*17"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		first, err := ParseRevision(text)
		if err != nil {
			wantErr(t, err, ErrInvalid)
		} else if second, err := ParseRevision(first.String()); err != nil || second.String() != first.String() {
			t.Fatalf("%q is written as %q, which reads as %q, %v", text, first, second, err)
		}
	})
}

func TestRefLogBringsBackWhatWasLost(t *testing.T) {
	main, _, dev := forked(t)
	fork := main.head()
	must(t, dev.do("set ns.t 1"))
	tip := dev.head()
	must(t, errors.Join(errOf(main.DeleteRef(main.ctx, "dev", Expected{})), errOf(main.RestoreRef(main.ctx, "dev")),
		errOf(main.ResetRef(main.ctx, "dev", Expected{Head: tip}, rev(EmptyCommit)))))
	wantErr(t, errOf(main.RestoreRef(main.ctx, "dev")), ErrRefExists)
	wantErr(t, errOf(main.RestoreRef(main.ctx, "never")), ErrNoRef)

	var got []string
	for before := int64(0); before != 1; {
		events, err := main.RefLog(main.ctx, before, 2)
		must(t, err)
		for _, e := range events {
			got, before = append(got, fmt.Sprint(e.Action, " ", e.Ref, " ", e.Old, ">", e.New, " ", e.Cleanup)), e.Number
		}
	}
	want := []string{"reset dev " + tip + ">" + EmptyCommit + " ", "restore dev >" + tip + " ", "delete dev " + tip + "> ",
		"create dev >" + fork + " tarn", "create main >" + EmptyCommit + " "}
	if !slices.Equal(got, want) {
		t.Errorf("the ref-log has\n%q, want\n%q", got, want)
	}
	dev.want("")
	main.on(tip).want("b ns.t=1")
}

func TestWriteRacesWithItsBranch(t *testing.T) {
	t.Run("deleted", func(t *testing.T) {
		main, _, dev := forked(t)
		dev.interleave(func() error { return errOf(main.DeleteRef(main.ctx, "dev", Expected{})) })
		wantErr(t, dev.do("set ns.t 1"), ErrNoRef)
		dev.wantFiles("", 2)
	})
	t.Run("reset", func(t *testing.T) {
		main, _, dev := forked(t)
		dev.interleave(func() error { return errOf(main.ResetRef(main.ctx, "dev", Expected{}, rev("dev^"))) })
		must(t, dev.do("set ns.t 1"))
		main.on("dev").want("ns.t=1")
	})
	t.Run("reset, unseen by a bounded node", func(t *testing.T) {
		main, _, dev := forked(t)
		bounded := main.start(ledger.Options{MaxStaleness: time.Hour}).on("dev")
		must(t, errOf(dev.ResetRef(dev.ctx, "dev", Expected{}, rev("dev^"))))
		must(t, bounded.do("mkdir b"))
	})
}

func TestBoundedNodeFindsANewBranchToWrite(t *testing.T) {
	main, _, _ := forked(t)
	bounded := main.start(ledger.Options{MaxStaleness: time.Hour}).svc
	main.branch("new")
	wantErr(t, errOf(bounded.At(bounded.Begin(main.ctx, false), main.name, rev("new"))), ErrNoRef)
	must(t, errOf(bounded.At(bounded.Begin(main.ctx, true), main.name, rev("new"))))
}

func TestRefChangeRacesWithAWrite(t *testing.T) {
	for name, change := range map[string]func(*node, Expected) error{
		"delete": func(n *node, e Expected) error { return errOf(n.DeleteRef(n.ctx, "dev", e)) },
		"reset":  func(n *node, e Expected) error { return errOf(n.ResetRef(n.ctx, "dev", e, rev("main"))) },
	} {
		t.Run(name, func(t *testing.T) {
			main, _, dev := forked(t)
			main.interleave(func() error { return dev.do("set ns.t 1") })
			wantErr(t, change(main, Expected{Head: dev.head()}), ErrStaleHead)
			dev.want("b ns.t=1")

			// With no head expected the change goes ahead, and the ref-log has the commit that it cut off.
			main.interleave(func() error { return dev.do("set ns.t 2") })
			must(t, change(main, Expected{}))
			events, err := main.RefLog(main.ctx, 0, 1)
			must(t, err)
			main.on(events[0].Old).want("b ns.t=2")
		})
	}
}

func TestNoRefBelowTheHorizon(t *testing.T) {
	n, _ := twoNodes(t)
	must(t, n.do("create ns.t; create ns.orders"))
	old := n.head()
	must(t, errors.Join(n.purge(orders), n.do("set ns.t 1")))
	horizon, abandoned := n.on("^").head(), n.head()
	wantErr(t, errOf(n.CreateRef(n.ctx, TagRef, "v1", rev(old))), ErrBelowHorizon)
	wantErr(t, errOf(n.ResetRef(n.ctx, "main", Expected{}, rev(old))), ErrBelowHorizon)
	wantErr(t, errOf(n.Revert(n.ctx, rev(horizon), MergeOptions{})), ErrBelowHorizon)
	wantErr(t, errOf(n.on(old).Load(n.ctx, Table, orders, AllSnapshots)), ErrBelowHorizon)
	n.on(old).load(Path{"ns", "t"}) // What is still there can be read.
	if status, err := n.Status(n.ctx); err != nil || status.Horizon != horizon || status.Cleanup != CleanupByEngines {
		t.Fatalf("Status = %+v, %v", status, err)
	}

	// A commit that a reset left behind falls below a later horizon, though it is no ancestor of it.
	must(t, errOf(n.ResetRef(n.ctx, "main", Expected{}, rev(horizon))))
	must(t, n.purge(Path{"ns", "t"}))
	wantErr(t, errOf(n.Merge(n.ctx, rev(abandoned), MergeOptions{Default: Theirs})), ErrBelowHorizon)
	must(t, errOf(n.CreateRef(n.ctx, BranchRef, "blank", rev(EmptyCommit))))
}

func TestSwitchingBackToEngines(t *testing.T) {
	main, rival, dev := forked(t)
	must(t, dev.do("set ns.t 1"))
	wantErr(t, main.SetCleanup(main.ctx, CleanupByEngines), ErrConflict)
	must(t, errOf(main.DeleteRef(main.ctx, "dev", Expected{})))

	main.interleave(func() error { return errOf(rival.CreateRef(rival.ctx, TagRef, "late", Revision{})) })
	wantErr(t, main.SetCleanup(main.ctx, CleanupByEngines), ErrConflict)
	must(t, errOf(main.DeleteRef(main.ctx, "late", Expected{})))

	main.interleave(func() error { return rival.do("mkdir c") })
	must(t, main.SetCleanup(main.ctx, CleanupByEngines))
	main.want("b c ns.t=0")
	wantErr(t, errOf(main.RestoreRef(main.ctx, "dev")), ErrBelowHorizon)
	must(t, errOf(main.CreateRef(main.ctx, TagRef, "v1", Revision{})))
}

func TestSwitchingBackIsNotStarvedByWriters(t *testing.T) {
	main, rival, _ := forked(t)
	must(t, errOf(main.DeleteRef(main.ctx, "dev", Expected{})))
	judged := make(chan struct{}, 100)
	rival.tap.afterAppend = func() error { judged <- struct{}{}; return nil }
	var writers errgroup.Group
	attempts := 0
	main.svc.beforeCommit = func() { // The store judges a write between each decision and its commit.
		attempts++
		writer, value := rival.on("main"), strconv.Itoa(attempts)
		writers.Go(func() error { return writer.do("set ns.t " + value) })
		<-judged
	}
	must(t, main.SetCleanup(main.ctx, CleanupByEngines))
	must(t, writers.Wait())
	main.want("b ns.t=1")
}

func TestBranchThatComesAndGoesDuringTheSwitchFallsBelowTheHorizon(t *testing.T) {
	main, rival, _ := forked(t)
	must(t, errOf(main.DeleteRef(main.ctx, "dev", Expected{})))
	main.interleave(func() error {
		return errors.Join(rival.branch("brief").do("set ns.t 1"), errOf(rival.DeleteRef(rival.ctx, "brief", Expected{})))
	})
	must(t, main.SetCleanup(main.ctx, CleanupByEngines))
	wantErr(t, errOf(main.RestoreRef(main.ctx, "brief")), ErrBelowHorizon)
}

func TestResetFromTheHeadUndoesOneCommit(t *testing.T) {
	main, rival, _ := forked(t)
	main.interleave(func() error { return rival.do("mkdir c") })
	must(t, errOf(main.ResetRef(main.ctx, "main", Expected{}, rev("main~1"))))
	main.want("b ns.t=0")
}

// A purge on another node lands after each of these has found its commit above the horizon.
func TestHorizonRisesUnderARef(t *testing.T) {
	for name, use := range map[string]func(n *node, commit Revision) error{
		"tag":    func(n *node, at Revision) error { return errOf(n.CreateRef(n.ctx, TagRef, "v1", at)) },
		"reset":  func(n *node, at Revision) error { return errOf(n.ResetRef(n.ctx, "main", Expected{}, at)) },
		"revert": func(n *node, _ Revision) error { return errOf(n.Revert(n.ctx, rev("main@"+n.head()), MergeOptions{})) },
	} {
		t.Run(name, func(t *testing.T) {
			slow, rival := twoNodes(t)
			must(t, slow.do("create ns.orders; create ns.t; drop ns.t"))
			slow.interleave(func() error { return rival.purge(orders) })
			wantErr(t, use(slow, rev(slow.head())), ErrBelowHorizon)
			if status, err := slow.Status(slow.ctx); err != nil || status.Cleanup != CleanupByEngines {
				t.Errorf("after the refusal, Status = %+v, %v", status, err)
			}
		})
	}
}

func TestFirstBranchIsNotStarvedByTheHorizon(t *testing.T) {
	slow, rival := twoNodes(t)
	slow.svc.beforeCommit = func() { must(t, errors.Join(rival.create(orders), rival.purge(orders))) }
	if done, err := slow.CreateRef(slow.ctx, BranchRef, "dev", Revision{}); err != nil || !done.Protected {
		t.Fatalf("CreateRef = %+v, %v", done, err)
	}
}

func TestPurgeSparesATwinOnAnotherCatalogsTag(t *testing.T) {
	n, _ := twoNodes(t)
	must(t, errors.Join(n.create(orders), n.svc.CreateCatalog(n.ctx, ParseName("second"))))
	branch, err := n.svc.Branch(n.ctx, ParseName("second"))
	must(t, err)
	second := &node{branch, n.site, n.tap, n.ctx}
	_, m := n.load(orders)
	must(t, errors.Join(second.do("mkdir ns"), second.register(other, m.Location), second.do("drop ns.other")))
	must(t, errors.Join(errOf(second.CreateRef(n.ctx, TagRef, "v1", rev("^"))), n.purge(orders)))
	second.on("v1").load(other)
	n.wantPending(0)
}
