package fsck

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tarncatalog/tarn/internal/catalog"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// prune leaves of what fill made only the heads. Main keeps commit 6, where dev and v1 are, and 10, which supersedes 7.
func (s *site) prune() {
	s.appendTo("main", "sales.orders", 3)
	l := ledger.New(s.visitor, ledger.Options{})
	defer l.Close()
	lines := get(l.LinesOf(s.ctx, 2))
	retained := ledger.Retained{Lines: lines, Floors: map[store.LineID]store.Seq{2: 0, 3: 10, 4: 1}}
	s.equal("rows pruned", get(l.Prune(s.ctx, ledger.Pruning{Owner: 2, Retained: retained, Under: lines[3].Tip()})) > 0, true)
	s.equal("kept", s.column(`SELECT seq FROM kept WHERE line = 3 ORDER BY seq`), []string{"6", "10"})
}

func hasTables(names ...string) func(*site) {
	return func(s *site) {
		s.equal("the tables of main", s.names("main", catalog.Table, "sales"), names)
		s.create("dev", "sales.new")
		s.must(errOf(s.at("main").Merge(s.ctx, catalog.Revision{Ref: "dev"}, catalog.MergeOptions{})))
		s.file("main", "sales.new")
	}
}

var prunedDamage = []damage{
	{name: "a row below the floor is lost", sql: `DELETE FROM entries WHERE name = 'last'; DELETE FROM keys WHERE name = 'last'`,
		want: []string{"broken-log main"}, then: hasTables("orders", "returns")},
	{name: "a header below the floor is lost", sql: `DELETE FROM commits WHERE line = 3 AND seq = 9`,
		want: []string{"broken-log main"}, then: hasTables("last", "orders", "returns")},
	{name: "a line is lost", sql: `DELETE FROM lines WHERE id = 3`, want: onAllRefs("missing-line", ""), then: func(s *site) {
		if _, _, err := s.at("main~3").List(s.ctx, catalog.Table, path("sales"), catalog.Page{}); err == nil {
			s.Error("a pruned commit of the rebuilt line was read")
		}
		hasTables("last", "orders", "returns")(s)
	}},
	{name: "a commit that refs need is marked as pruned", sql: `DELETE FROM kept WHERE seq = 6`,
		want: []string{"broken-ref dev", "broken-ref v1"}, cannot: "backup"},
	{name: "a file is gone, and the earlier versions are pruned", spoil: func(s *site) { s.must(os.Remove(s.file("main", "sales.orders"))) },
		want: []string{"bad-file main sales.orders"}, cannot: "no earlier file"},
}

func TestDamageIsFoundInAPrunedStore(t *testing.T) {
	for _, d := range prunedDamage {
		d.before = (*site).prune
		t.Run(d.name, func(t *testing.T) { onBoth(t, d.run) })
	}
}

func TestPrunedStoreNeedsNoOldFile(t *testing.T) {
	onBoth(t, func(s *site) {
		s.fill()
		old := s.file("main", "sales.orders")
		s.prune()
		s.must(os.Remove(old))
		s.must(os.Remove(get(filepath.Glob(filepath.Join(filepath.Dir(old), "00000-*")))[0]))
		s.wantClean()
		s.exec(`DELETE FROM kept WHERE line = 3`) // Its old commits would now be misread.
		s.equal("a lost floor is noticed", slices.Contains(summarize(s.check().Faults), "broken-log main"), true)
	})
}
