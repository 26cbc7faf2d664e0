package dump_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/tarncatalog/tarn/internal/dump"
)

const earlier = `{"tarn-dump":1} and so on`

func writing(text string, result error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return errors.Join(err, result)
	}
}

func filesIn(t *testing.T, dir string) map[string]string {
	entries, err := os.ReadDir(dir)
	must(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		must(t, err)
		files[entry.Name()] = string(content)
	}
	return files
}

func TestWriteFileLosesNothing(t *testing.T) {
	dir := t.TempDir()
	want := map[string]string{"earlier": earlier, "tarn.db": "SQLite format 3", "empty": ""}
	for name, content := range want {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	must(t, os.Symlink("earlier", filepath.Join(dir, "link")))
	want["link"] = earlier

	for _, name := range []string{"new", "earlier", "link"} {
		if err := dump.WriteFile(filepath.Join(dir, name), writing("half", syscall.ENOSPC)); !errors.Is(err, syscall.ENOSPC) {
			t.Errorf("%s on a full disk: %v", name, err)
		}
	}
	for _, name := range []string{"tarn.db", "", "missing/", "missing/file"} {
		if dump.WriteFile(dir+"/"+name, writing("whole", nil)) == nil {
			t.Errorf("%q was written", name)
		}
	}
	equal(t, "files after the failures", filesIn(t, dir), want)

	for _, name := range []string{"new", "empty", "link"} {
		must(t, dump.WriteFile(filepath.Join(dir, name), writing("whole", nil)))
		want[name] = "whole"
	}
	want["earlier"] = "whole"
	equal(t, "files", filesIn(t, dir), want)
	info, err := os.Stat(filepath.Join(dir, "new"))
	must(t, err)
	equal(t, "mode", info.Mode(), os.FileMode(0o600))
}

func TestPipesCarryADump(t *testing.T) {
	name := filepath.Join(t.TempDir(), "pipe")
	must(t, syscall.Mkfifo(name, 0o600))
	written := make(chan error, 1)
	go func() { written <- dump.WriteFile(name, writing("whole", nil)) }()
	pipe, err := os.Open(name)
	must(t, err)
	defer pipe.Close()
	file, err := dump.Rereadable(pipe)
	must(t, errors.Join(err, <-written))
	defer file.Close()
	for range 2 {
		content, err := io.ReadAll(file)
		must(t, err)
		equal(t, "content", string(content), "whole")
		_, err = file.Seek(0, io.SeekStart)
		must(t, err)
	}
}
