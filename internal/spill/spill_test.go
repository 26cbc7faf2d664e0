package spill

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestTheSorterSpills(t *testing.T) {
	MemoryBytes = 4 << 10
	var s Sorter
	var want, got []int
	for _, n := range rand.New(rand.NewPCG(1, 0)).Perm(5000) {
		s.Add(Number(n/2*1000), "x")
		want = append(want, n/2*1000)
	}
	if len(s.ends) < 10 {
		t.Fatalf("it wrote %d runs", len(s.ends))
	}
	err := s.Each(t.Context(), func(fields []string) error {
		got = append(got, Parse[int](fields[0]))
		return nil
	})
	if slices.Sort(want); err != nil || !slices.Equal(got, slices.Compact(want)) {
		t.Fatalf("each = %v, and gave %d records", err, len(got))
	}

	t.Setenv("TMPDIR", t.TempDir()+"/missing")
	for n := range 5000 {
		s.Add(Number(n))
	}
	if err := s.Each(t.Context(), func([]string) error { return nil }); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("without a temporary directory, each = %v", err)
	}
}
