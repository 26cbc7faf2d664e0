//go:build unix

package upgrade

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/internal/store"
)

func span(oldest, newest int) string {
	if oldest == newest {
		return strconv.Itoa(oldest)
	}
	return fmt.Sprint(oldest, " to ", newest)
}

// The matrix has a row for each pin, with the formats that its binary reports.
func TestTheManualHasTheMatrix(t *testing.T) {
	t.Parallel()
	all, err := releases()
	must(t, err)
	want := "| Older release | Supports formats | Runs beside this one in formats |\n|---|---|---|\n"
	for _, r := range all {
		var oldest, newest int
		nodes := (&teller{TB: t, turns: []*side{{r.build, onSQLite(t).start(r.build)}}}).run("nodes")
		must(t, errOf(fmt.Sscan(pluck(nodes, "0.oldest-format")+" "+pluck(nodes, "0.newest-format"), &oldest, &newest)))
		if newest < int(store.OldestFormat) {
			t.Fatalf("%s shares no format with this tree: take it out of releases.txt", r.name)
		}
		want += fmt.Sprintf("| `%s` | %s | %s |\n", r.name, span(oldest, newest), span(max(oldest, int(store.OldestFormat)), min(newest, int(store.NewestFormat))))
	}
	manual, err := os.ReadFile(filepath.Join(root, "docs", "upgrading.md"))
	must(t, err)
	if !strings.Contains(string(manual), want+"\n") {
		t.Fatalf("docs/upgrading.md must have this table:\n%s", want)
	}
}

func TestPinnedMigrationsAreNeverEdited(t *testing.T) {
	eachRelease(t, func(t *testing.T, old *release) {
		commit, err := old.find(root)
		must(t, err)
		listed, err := output(root, nil, "git", "ls-tree", "--name-only", commit, "internal/store/postgres/migrations/", "internal/store/sqlite/migrations/")
		if must(t, err); len(listed) == 0 {
			t.Fatal("it has no migrations")
		}
		for _, file := range strings.Fields(string(listed)) {
			then, err := output(root, nil, "git", "show", commit+":"+file)
			must(t, err)
			if now, _ := os.ReadFile(filepath.Join(root, file)); !bytes.Equal(now, then) {
				t.Errorf("%s has changed since %s, whose stores will never run it again. Add a migration instead", file, old.name)
			}
		}
	})
}

func TestAPinIsFoundByCommitOrByTree(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	git := func(args ...string) string {
		out, err := output(dir, nil, append([]string{"git", "-c", "user.name=ana", "-c", "user.email=ana@example.com", "-c", "commit.gpgsign=false"}, args...)...)
		must(t, err)
		return strings.TrimSpace(string(out))
	}
	commit := func(content string, flags ...string) string {
		must(t, os.WriteFile(filepath.Join(dir, "file"), []byte(content), 0o600))
		git("add", "file")
		git(append([]string{"commit"}, flags...)...)
		return git("rev-parse", "HEAD")
	}
	git("init")
	pin := &release{commit: commit("pinned", "-m", "first"), tree: git("rev-parse", "HEAD^{tree}")}
	wantFound := func(want string) {
		t.Helper()
		if found, err := pin.find(dir); found != want {
			t.Fatalf("find = %q, %v; want %s", found, err, want)
		}
	}
	wantFound(pin.commit)
	wantFound(commit("pinned", "--amend", "-m", "made again"))

	commit("later", "-m", "second")
	shallow := t.TempDir()
	git("clone", "--depth=1", "file://"+dir, shallow)
	if _, err := pin.find(shallow); !errors.Is(err, errNoHistory) {
		t.Fatalf("find in a shallow clone = %v, want errNoHistory", err)
	}
	git("reset", "--hard", "HEAD~")
	commit("rewritten", "--amend", "-m", "first")
	if _, err := pin.find(dir); err == nil || errors.Is(err, errNoHistory) || !strings.Contains(err.Error(), "make pin") {
		t.Fatalf("find after a rewrite = %v, want a failure that says what to run", err)
	}
}
