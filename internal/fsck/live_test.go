package fsck

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tarncatalog/tarn/internal/catalog"
	"github.com/tarncatalog/tarn/internal/dump"
)

func TestOdditiesAreNotFaults(t *testing.T) {
	onBoth(t, func(s *site) {
		s.fill()
		ctx, main := s.ctx, s.at("main")
		for i, from := 0, "dev"; i < 12; i++ { // Deep enough to be flattened.
			name := fmt.Sprint("deep", i)
			s.addRef(catalog.BranchRef, name, from)
			s.create(name, "sales."+name)
			from = name
		}
		s.equal("there is a flattened line", len(s.column(`SELECT id FROM lines WHERE base_line <> parent_line`)) > 0, true)
		s.addRef(catalog.TagRef, "empty", "@"+catalog.EmptyCommit)
		get(main.DeleteRef(ctx, "deep3", catalog.Expected{}))
		get(main.ResetRef(ctx, "dev", catalog.Expected{}, catalog.Revision{Ref: "v1"}))
		s.must(main.SetUncheckedPointers(ctx, true))
		get(main.SetClientSetting(ctx, "gc", []byte(`{}`)))
		get(main.CommitContents(ctx, nil, []catalog.Operation{
			{Path: path("made-up"), Put: &catalog.Content{Kind: catalog.Table, Pointer: catalog.Pointer{Location: "nowhere"}}},
			{Path: path("sales.f"), Put: &catalog.Content{Kind: catalog.Function}},
		}))
		s.must(main.DropTable(ctx, path("sales.orders"), true)) // It has marks.
		s.must(s.node.DropLabel(ctx, "default", "pii"))
		s.must(s.at("team.ml:main").DropVersion(ctx, path("all.churn"), "0"))
		s.must(s.node.DropCatalog(ctx, catalog.ParseName("team.files"), true))
		s.must(s.node.CreateCatalog(ctx, catalog.ParseName("plain")))
		s.equal("a second catalog of that name is refused", s.node.CreateCatalog(ctx, catalog.ParseName("plain")) != nil, true) // It leaves its lines.
		get(s.at("plain:main").CreateNamespace(ctx, path("a"), nil))
		s.create("plain:main", "a.t")
		s.must(s.at("plain:main").DropTable(ctx, path("a.t"), true))
		s.must(errors.Join(s.at("plain:main").SetCleanup(ctx, catalog.CleanupByTarn), s.at("plain:main").SetCleanup(ctx, catalog.CleanupByEngines)))
		s.must(main.AddRule(ctx, catalog.Rule{Name: "noted", When: `operation == "create"`, Edits: catalog.Edits{Set: map[string]string{"comment": "by a rule"}}}))
		s.create("main", "sales.ruled")
		run := get(main.StartBulk(ctx, catalog.Bulk{Where: `path.startsWith("sales.r")`, BatchSize: 1, Edits: catalog.Edits{Set: map[string]string{"comment": "in bulk"}}}))
		for !get(main.ContinueBulk(ctx, run)).Done {
			s.wantClean()
		}
		s.equal("changed in bulk", get(main.BulkRun(ctx, run)).Changed, int64(2))
		// What a later release may add.
		s.exec(`INSERT INTO jobs (subject, body) VALUES ('x', '{"later":true}');
			INSERT INTO entries VALUES (1, 'roles', 'admin', 1, 'role', 'r', '', '{}'); INSERT INTO keys VALUES (1, 'roles', 'admin', 1, false, 'role', 'r')`)

		report := s.wantClean()
		s.equal("catalogs and refs", []int64{report.Catalogs, report.Refs}, []int64{4, 18})

		// A copy is only a short cut, so its loss costs nothing.
		s.exec(`DELETE FROM lines WHERE owner = 0 AND base_line <> 0`)
		s.equal("faults are found", s.check().Count > 0, true)
		s.equal("faults left", get(Repair(ctx, s.visitor, s.opts, true)).LeftCount, int64(0))
		s.equal("tables", len(s.names("deep11", catalog.Table, "sales")), 14)
	})
}

func TestABusyStoreHasNoFaults(t *testing.T) {
	onBoth(t, func(s *site) {
		s.fill()
		s.must(s.node.CreateCatalog(s.ctx, catalog.ParseName("plain")))
		var writes atomic.Int64
		var writers sync.WaitGroup
		for seed := range uint64(3) {
			writers.Go(func() {
				for random := rand.New(rand.NewPCG(seed, 0)); writes.Load() < 300 && !s.Failed(); {
					if err := s.randomWrite(random); err == nil {
						writes.Add(1)
					} else if _, refused := errors.AsType[*catalog.Error](err); !refused {
						s.Errorf("a write beside the check: %v", err)
					}
				}
			})
		}
		defer writers.Wait()
		for writes.Load() < 300 && !s.Failed() {
			s.wantClean()
		}
		s.wantClean()
	})
}

func (s *site) randomWrite(random *rand.Rand) error {
	ctx, pick := s.ctx, func(of ...string) string { return of[random.IntN(len(of))] }
	ref, other := pick("main", "dev", "x"), catalog.Revision{Ref: pick("main", "dev", "x", "v1")}
	namespace := path(pick("a", "b"))
	table, name, choice := namespace.Child(pick("t", "u", "v")), catalog.ParseName(""), random.IntN(13)
	if choice < 8 && random.IntN(2) == 0 { // With one branch, a purge deletes files at once.
		name, ref = catalog.ParseName("plain"), "main"
	}
	b, err := s.node.At(ctx, name, catalog.Revision{Ref: ref})
	if err != nil {
		return errOf(get(s.node.Catalog(ctx, name)).CreateRef(ctx, catalog.BranchRef, ref, other))
	}
	switch choice {
	case 0, 1:
		return errOf(b.CreateNamespace(ctx, namespace, nil))
	case 2, 3, 4:
		return errOf(b.CreateTable(ctx, table, catalog.TableDefinition{Schema: schema}))
	case 5:
		return b.DropTable(ctx, table, true)
	case 6:
		return b.Rename(ctx, catalog.Table, table, path(pick("a.t", "b.u")))
	case 7:
		return b.DropNamespaceTree(ctx, namespace)
	case 8, 9:
		return errOf(b.Merge(ctx, other, catalog.MergeOptions{Default: catalog.Theirs}))
	case 10:
		return errOf(b.ResetRef(ctx, ref, catalog.Expected{}, other))
	case 11:
		return b.Relabel(ctx, catalog.Object{Path: table}, []catalog.LabelValue{{Name: "pii"}}, nil)
	}
	return errOf(b.DeleteRef(ctx, ref, catalog.Expected{}))
}

// onStage returns options that run f once, when a stage begins.
func (s *site) onStage(stage string, f func()) Options {
	opts, once := s.opts, sync.OnceFunc(f)
	opts.Progress = func(now string, _, _ int64) {
		if now == stage {
			once()
		}
	}
	return opts
}

func TestAFileThatGoesDuringACheckIsNoFault(t *testing.T) {
	onBoth(t, func(s *site) {
		get(s.at("main").CreateNamespace(s.ctx, path("a"), nil))
		s.create("main", "a.t")
		file := s.file("main", "a.t")
		report := get(Check(s.ctx, s.visitor, s.onStage("Checking entries", func() { s.must(s.at("main").DropTable(s.ctx, path("a.t"), true)) })))
		s.equal("the file is there", exists(file), false)
		s.equal("files and faults", []int64{report.Files, report.Count}, []int64{1, 0})
	})
}

func TestARepairOverwritesNoLaterCommit(t *testing.T) {
	for name, test := range map[string]struct {
		spoil, rival, then func(*site)
	}{
		"the table has moved on": {
			func(s *site) { s.must(os.Truncate(s.file("main", "sales.orders"), 10)) },
			func(s *site) { s.appendTo("main", "sales.orders", 3) }, // The node has the file in its cache.
			wantFile("main", "00003"),
		},
		"a broken branch has taken a commit": {
			func(s *site) { s.exec(`DELETE FROM commits WHERE line = 3 AND seq = 7`) },
			func(s *site) { s.appendTo("main", "sales.orders", 3) },
			wantFile("main", "00003"),
		},
		"a broken branch has been reset": {
			func(s *site) { s.exec(`DELETE FROM commits WHERE line = 3 AND seq = 7`) },
			func(s *site) {
				get(s.at("main").ResetRef(s.ctx, "main", catalog.Expected{}, catalog.Revision{Ref: "v1"}))
			},
			wantFile("main", "00001"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(s *site) {
				s.fill()
				test.spoil(s)
				outcome := get(Repair(s.ctx, s.visitor, s.onStage("Repairing", func() { test.rival(s) }), true))
				s.equal("faults left", outcome.LeftCount, int64(0))
				test.then(s)
			})
		})
	}
}

func exists(file string) bool { return !errors.Is(errOf(os.Stat(file)), fs.ErrNotExist) }

// wantHeld purges a table, whose file must stay until a check passes, and then go.
func (s *site) wantHeld() {
	s.create("main", "a.purged")
	file := s.file("main", "a.purged")
	s.must(s.at("main").DropTable(s.ctx, path("a.purged"), true))
	s.equal("the file is there after a purge", exists(file), true)

	s.exec(`UPDATE keys SET seq = seq + 1 WHERE name = 'a'`)
	failed := s.check()
	s.equal("faults and the hold", []any{failed.Count, failed.Held, failed.Released}, []any{int64(1), true, false})
	s.exec(`UPDATE keys SET seq = seq - 1 WHERE name = 'a'`)
	s.equal("the file is there after a failed check", exists(file), true)

	s.equal("the hold has ended", s.wantClean().Released, true)
	for deadline := time.Now().Add(time.Minute); exists(file); time.Sleep(20 * time.Millisecond) { // The leader looks for jobs on a timer.
		if time.Now().After(deadline) {
			s.Fatal("the purge has not resumed")
		}
	}
}

func TestNoFileIsDeletedAfterARepair(t *testing.T) {
	onBoth(t, func(s *site) {
		get(s.at("main").CreateNamespace(s.ctx, path("a"), nil))
		s.exec(`DELETE FROM keys`)
		get(Repair(s.ctx, s.visitor, s.opts, true))
		s.wantHeld()
	})
}

func TestNoFileIsDeletedAfterAnImport(t *testing.T) {
	onBoth(t, func(original *site) {
		get(original.at("main").CreateNamespace(original.ctx, path("a"), nil))
		var file bytes.Buffer
		get(dump.Export(original.ctx, original.visitor, &file, func(int64) {}))
		newSite(original.T, map[bool]string{true: "sqlite", false: "postgres"}[original.postgres], func(s *site) {
			s.opts = original.opts
			get(dump.Import(s.ctx, s.visitor, &file, func(int64) {}))
		}).wantHeld()
	})
}

func TestACheckEndsNoHoldThatCameAfterItBegan(t *testing.T) {
	onBoth(t, func(s *site) {
		doctor := catalog.NewDoctor(s.visitor, s.opts.Catalog)
		defer doctor.Close()
		s.must(doctor.HoldDeletions(s.ctx))
		report := get(Check(s.ctx, s.visitor, s.onStage("Checking commits", func() { s.must(doctor.HoldDeletions(s.ctx)) })))
		s.equal("holds", len(s.column(`SELECT id FROM jobs WHERE done = false`)), 1)
		s.equal("held and released", []bool{report.Held, report.Released}, []bool{true, false})
	})
}

func TestFaultsBeyondTheListAreCountedAndMended(t *testing.T) {
	defer func(n int) { maxListed = n }(maxListed)
	maxListed = 1
	s := newSite(t, "sqlite", nil)
	s.fill()
	s.exec(bury("sales") + `; DELETE FROM keys; DELETE FROM terms`)
	report := s.check()
	s.equal("listed", len(report.Faults), 3)
	outcome := get(Repair(s.ctx, s.visitor, s.opts, true))
	s.equal("mended and left", []int64{outcome.DoneCount, outcome.LeftCount}, []int64{report.Count, 0})
}

func TestAnInterruptedCheckPassesNothing(t *testing.T) {
	onBoth(t, func(s *site) {
		s.fill()
		for _, stage := range []string{"Checking commits", "Checking rows", "Checking indexes", "Checking entries", "Checking parents and ids"} {
			ctx, cancel := context.WithCancel(s.ctx)
			if _, err := Check(ctx, s.visitor, s.onStage(stage, cancel)); !errors.Is(err, context.Canceled) {
				s.Errorf("interrupted in %q: %v", stage, err)
			}
			cancel()
		}
	})
}
