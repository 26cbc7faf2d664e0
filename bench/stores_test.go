package main

import (
	"path/filepath"
	"testing"

	"github.com/tarncatalog/tarn/internal/fsck"
	"github.com/tarncatalog/tarn/internal/store/sqlite"
)

func TestALongStoreIsSound(t *testing.T) {
	data := t.TempDir()
	if err := newLongStore(t.Context(), data, 205); err != nil {
		t.Fatal(err)
	}
	s, err := sqlite.Visit(t.Context(), filepath.Join(data, "store"))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	if report, err := fsck.Check(t.Context(), s, fsck.Options{}); err != nil || report.Count > 0 || report.Commits < 205 {
		t.Fatalf("Check = %+v, %v", report, err)
	}
}

func TestEitherSizeCanMissTheMemoryTarget(t *testing.T) {
	if memoryRow("", memoryTarget-1, 1, "").missed || !memoryRow("", memoryTarget, 1, "").missed || !memoryRow("", 1, memoryTarget, "").missed {
		t.Error("a verdict is wrong")
	}
}
