package sqlite

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/store/storetest"
)

func mustOpen(t *testing.T, dir string) *Store {
	t.Helper()
	s, err := Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) func() store.Store {
		dir := t.TempDir()
		return func() store.Store {
			s, err := Open(t.Context(), dir)
			if err != nil {
				t.Fatal(err)
			}
			return s
		}
	})
}

func TestDirectoryHasOneHolder(t *testing.T) {
	dir := t.TempDir()
	mustOpen(t, dir)
	if _, err := Open(t.Context(), dir); !errors.Is(err, ErrInUse) {
		t.Fatalf("second Open = %v, want ErrInUse", err)
	}
}

func TestDirectoryNameIsNotAURL(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a b?mode=ro#%41é")
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	mustOpen(t, dir)
	if _, err := os.Stat(filepath.Join(dir, "tarn.db")); err != nil {
		t.Fatal(err)
	}
}

func TestOnlyTheFormatKeepsAReleaseOut(t *testing.T) {
	for format, advice := range map[store.Format]string{store.NewestFormat + 1: "or a later release", store.OldestFormat - 1: "one release at a time"} {
		dir := t.TempDir()
		for _, change := range []string{
			`PRAGMA user_version = 999`, // A newer release has only added to it.
			fmt.Sprintf(`UPDATE lines SET format = %d; UPDATE formats SET format = %[1]d, release = 'v7'`, format),
		} {
			s := mustOpen(t, dir)
			if _, err := s.writer.db.Exec(change); errors.Join(err, s.Close()) != nil {
				t.Fatal(err)
			}
		}
		if _, err := Open(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "run Tarn v7") || !strings.Contains(err.Error(), advice) {
			t.Fatalf("Open in format %d = %v, want a refusal that names a release and says %q", format, err, advice)
		}
	}
}

// When its file cannot grow, SQLite ends the transaction by itself. The batch's
// later statements must not then run, and commit, one by one.
func TestFullDatabaseRollsTheBatchBack(t *testing.T) {
	s := mustOpen(t, t.TempDir())
	if _, err := s.writer.db.Exec(`PRAGMA max_page_count = 100`); err != nil {
		t.Fatal(err)
	}
	write := func(name string, size int) *store.Write {
		row := store.Row{Key: store.Key{Name: name}, Kind: "table", Body: []byte(`"` + strings.Repeat("x", size) + `"`)}
		return &store.Write{Header: store.Header{ID: name}, Changes: []store.Change{{Row: row}}}
	}
	_, err := s.Append(t.Context(), store.Root, []*store.Write{write("a", 1), write("huge", 1<<20), write("b", 1)})
	if !errors.Is(err, store.ErrRolledBack) {
		t.Fatalf("Append = %v, want ErrRolledBack", err)
	}
	if rows, err := s.List(t.Context(), store.Root, 99, store.Query{Limit: 9}); err != nil || len(rows) != 0 {
		t.Fatalf("List = %d rows, %v; want none", len(rows), err)
	}
	if outcomes, err := s.Append(t.Context(), store.Root, []*store.Write{write("c", 1)}); err != nil || outcomes[0].Seq != 1 {
		t.Fatalf("the next Append = %v, %v; want commit 1", outcomes, err)
	}
}
