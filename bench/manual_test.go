package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestManualKeepsWhatARunHasNotMeasured(t *testing.T) {
	header := markdownHeader("Work", "Tarn")
	page := func(rows string) string {
		return "Before\n<!-- goals -->\n" + header + rows + "\n<!-- end -->\nAfter\n"
	}
	m := manual{filepath.Join(t.TempDir(), "page.md")}
	if err := os.WriteFile(m.page, []byte(page("| load | 1 |\n| load again | 2 |\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := m.merge("goals", header+"| load | 3 |\n| commit | 4 |\n"); err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(m.page); string(got) != page("| load | 3 |\n| load again | 2 |\n| commit | 4 |\n") {
		t.Errorf("the page is now:\n%s", got)
	}
	if err := m.replace("missing", header); err == nil {
		t.Error("a page without the mark was accepted")
	}
}

func TestAPeerIsSteadyOnceItStopsGettingFaster(t *testing.T) {
	if isSteady([]float64{9, 9, 9}) || isSteady([]float64{1, 2, 10, 10, 10, 11}) || !isSteady([]float64{1, 2, 10, 9, 10.4, 10}) {
		t.Error("isSteady misjudges a warm-up")
	}
}
