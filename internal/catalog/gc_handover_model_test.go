package catalog

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tarncatalog/tarn/internal/iceberg"
)

// sideBranches makes random changes to every ref but the default branch. Many are refused, which is harmless.
type sideBranches struct {
	main     *node
	random   *rand.Rand
	branches []string
	tags     []string
	steps    []string
}

func (s *sideBranches) pick() string { return s.branches[s.random.IntN(len(s.branches))] }

func (s *sideBranches) step(verbs ...string) {
	verb, name, second := verbs[s.random.IntN(len(verbs))], s.pick(), s.pick()
	n, fresh := s.main.on(name), "r"+strconv.Itoa(len(s.steps))
	var err error
	switch verb {
	case "branch":
		second, s.branches = fresh, append(s.branches, fresh)
		err = errOf(n.CreateRef(n.ctx, BranchRef, fresh, n.rev))
	case "delete":
		if s.main.deleteRef(name); len(s.branches) == 1 {
			s.main.branch(fresh)
			s.branches = append(s.branches, fresh)
		}
		s.branches = slices.DeleteFunc(s.branches, func(b string) bool { return b == name })
	case "tag":
		n.tagAs(fresh)
		s.tags = append(s.tags, fresh)
	case "untag":
		if len(s.tags) > 0 {
			s.main.deleteRef(s.tags[0])
			s.tags = s.tags[1:]
		}
	case "reset":
		err = errOf(n.ResetRef(n.ctx, name, Expected{}, rev(second+"~1")))
	case "merge":
		err = n.merge(second)
	case "edit":
		err = n.set(orders, "edited", fresh)
	case "drop":
		err = n.do("drop ns.orders")
	case "purge":
		err = n.purge(orders)
	case "namesake":
		err = errOf(n.CreateTable(n.ctx, orders, TableDefinition{Schema: schema, Properties: props{iceberg.GCEnabled: strconv.FormatBool(s.random.IntN(2) == 0)}}))
	case "tend":
		s.main.tend(2 * time.Hour)
	case "gc":
		s.main.runGC(s.main.queueGC(0, false))
	}
	s.steps = append(s.steps, fmt.Sprintf("%s %s (%s): %v", verb, name, second, err))
}

func TestNoHistoryLosesAnUnregisteredTablesFiles(t *testing.T) {
	t.Parallel()
	t.Logf("-seed %d", *seed)
	rounds := uint64(70)
	if os.Getenv("TARN_TEST_POSTGRES") == "all" {
		rounds = 300
	}
	for round := range rounds {
		t.Run(strconv.FormatUint(round, 10), func(t *testing.T) {
			main, _ := twoNodes(t)
			dev := main.branch("dev")
			s := &sideBranches{main: main, random: rand.New(rand.NewPCG(*seed, round)), branches: []string{"dev"}}
			if round%2 == 0 {
				must(t, dev.create(orders))
			} else {
				registerFromAStranger(t, dev)
			}
			dev.overwrite(orders)
			for range s.random.IntN(6) {
				s.step("branch", "branch", "tag", "edit", "merge")
			}
			from := main.on(s.pick())
			old, err := filepath.Glob(filepath.Dir(local(second(from.load(orders)).Location)) + "/*.metadata.json")
			must(t, firstError(err, main.SetRetention(main.ctx, nil, new(time.Hour))))
			live := handOver(t, main, from)
			s.steps = append(s.steps, "unregister "+from.rev.Ref)

			tidies := s.random.IntN(20)
			for i := range 30 {
				if i == tidies { // Its new catalog deletes the old metadata files.
					for _, file := range old {
						_ = os.Remove(file)
					}
					s.steps = append(s.steps, "tidy")
				}
				s.step("branch", "delete", "delete", "tag", "untag", "reset", "merge", "edit", "drop", "purge", "purge", "namesake", "tend", "gc", "gc", "gc")
				if gone := slices.DeleteFunc(live.files(), exists); len(gone) > 0 {
					t.Fatalf("%d of the other catalog's files have gone after:\n%s", len(gone), strings.Join(s.steps, "\n"))
				}
			}
		})
	}
}
