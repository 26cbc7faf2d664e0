package server

import "testing"

func TestGarbageIsBoundedInSmallAndLargeHeaps(t *testing.T) {
	for live, want := range map[uint64]int{0: 1600, 16 << 20: 400, 128 << 20: 50, 4 << 30: 25} {
		if got := growthPercent(live); got != want {
			t.Errorf("a live heap of %d bytes may grow by %d%%, want %d%%", live, got, want)
		}
	}
}
