package catalog

import (
	"bytes"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tarncatalog/tarn/internal/dump"
	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/store/postgres"
	"github.com/tarncatalog/tarn/internal/store/sqlite"
	"github.com/tarncatalog/tarn/test/pgtest"
)

func emptySQLite(t *testing.T) store.Store {
	s, err := sqlite.Open(t.Context(), t.TempDir())
	must(t, err)
	return s
}

func emptyPostgres(t *testing.T) store.Store {
	s, err := postgres.Open(t.Context(), pgtest.Shared(t, 0).NewDatabase(t), postgres.Options{})
	must(t, err)
	return s
}

// roundTrip moves the history through a dump into each store in turn, and goes on with it there.
func (h *history) roundTrip(stores ...func(*testing.T) store.Store) {
	for _, empty := range stores {
		from, copied := h.nodes[0], &site{h.T, empty(h.T), h.nodes[0].dir}
		h.Cleanup(func() { must(h.T, copied.store.Close()) })
		want := h.answers(from)

		var file bytes.Buffer
		must(h.T, errOf(dump.Export(from.ctx, from.store, &file, func(int64) {})))
		must(h.T, errOf(dump.Import(from.ctx, copied.store, &file, func(int64) {})))
		h.nodes = [2]*node{copied.start(), copied.start()}

		if diff := cmp.Diff(want, h.answers(h.nodes[1]), cmp.AllowUnexported(Commit{})); diff != "" {
			h.Fatalf("answers (-original +copy):\n%s", diff)
		}
		for _, commit := range h.commits {
			h.wantState(commit.id, commit.state)
		}
		h.run(*steps / 10)
	}
}

// answers is what a catalog says that the model does not: its refs and logs, and each table as it is served.
func (h *history) answers(n *node) map[string]any {
	refs, _, err := n.Refs(n.ctx, "", Page{})
	must(h.T, err)
	events, err := n.RefLog(n.ctx, 0, math.MaxInt16)
	must(h.T, err)
	all := map[string]any{"refs": refs, "ref-log": events}
	for _, ref := range branchNames {
		at := n.on(ref)
		all["log of "+ref], err = at.Log(n.ctx, math.MaxInt16)
		must(h.T, err)
		for name, entry := range h.refs[ref].state {
			if entry.Kind == Table {
				_, served := at.load(strings.Split(name, "."))
				all[name+" on "+ref] = served.Location + string(served.JSON)
			}
		}
	}
	return all
}
