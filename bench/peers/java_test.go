package peers

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestJDBCURL(t *testing.T) {
	got, err := jdbcURL("postgres://ann:p%26%24w@127.0.0.1:5433/lake?sslmode=disable")
	const want = "jdbc:postgresql://127.0.0.1:5433/lake?password=p%26%24w&sslmode=disable&user=ann"
	if got != want || err != nil {
		t.Errorf("jdbcURL = %q, %v, want %q", got, err, want)
	}
	if got, err := jdbcURL("sqlite:lake.db"); err == nil {
		t.Errorf("jdbcURL of a SQLite URL = %q, want an error", got)
	}
}

func TestMissingJarsAreNotInstalled(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, peer := range All() {
		if _, err := peer.Start(t.Context(), Options{Dir: t.TempDir()}); !errors.Is(err, ErrNotInstalled) {
			t.Errorf("Start of %s = %v, want ErrNotInstalled", peer.Name, err)
		}
	}
}

func TestMissingJavaIsNotInstalled(t *testing.T) {
	t.Setenv("JAVA_HOME", t.TempDir())
	if _, err := findJava(t.Context(), 17); !errors.Is(err, ErrNotInstalled) {
		t.Errorf("findJava = %v, want ErrNotInstalled", err)
	}
}

func TestOldJavaIsNotInstalled(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("JAVA_HOME", "")
	t.Setenv("PATH", dir)
	const script = "#!/bin/sh\necho 'openjdk version \"17.0.15\" 2025-04-15' >&2\n"
	if err := os.WriteFile(filepath.Join(dir, "java"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	if _, err := findJava(t.Context(), 17); err != nil {
		t.Errorf("findJava(17) = %v", err)
	}
	if _, err := findJava(t.Context(), 21); !errors.Is(err, ErrNotInstalled) {
		t.Errorf("findJava(21) = %v, want ErrNotInstalled", err)
	}
}
