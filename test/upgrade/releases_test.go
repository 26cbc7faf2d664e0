//go:build unix

package upgrade

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tarncatalog/tarn/test/harness"
)

const root = "../.."

// build is a tarn binary, which is made when it is first wanted.
type build struct {
	name string
	make func() (path string, err error)
}

func (b build) binary(t testing.TB) string {
	t.Helper()
	path, err := b.make()
	if errors.Is(err, errNoHistory) && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	must(t, err)
	return path
}

var current = build{"current", harness.Binary}

// release is a line of releases.txt.
type release struct {
	build
	commit, tree string
}

var releases = sync.OnceValues(func() (all []*release, err error) {
	content, err := os.ReadFile("releases.txt")
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(string(content)) {
		switch words := strings.Fields(line); {
		case len(words) == 0 || strings.HasPrefix(line, "#"):
		case len(words) != 3:
			return nil, fmt.Errorf("releases.txt: want a name, a commit and a tree, not %q", line)
		default:
			r := &release{commit: words[1], tree: words[2]}
			r.build = build{words[0], sync.OnceValues(r.compile)}
			all = append(all, r)
		}
	}
	if len(all) == 0 {
		return nil, errors.New(`releases.txt lists nothing: run "make pin"`)
	}
	return all, nil
})

func eachRelease(t *testing.T, test func(t *testing.T, old *release)) {
	t.Parallel()
	all, err := releases()
	must(t, err)
	for _, r := range all {
		t.Run(r.name, func(t *testing.T) {
			r.binary(t)
			test(t, r)
		})
	}
}

func output(dir string, stdin []byte, argv ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Stderr, cmd.Env = dir, bytes.NewReader(stdin), &stderr, append(os.Environ(), "CGO_ENABLED=0")
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", strings.Join(argv, " "), err, &stderr)
	}
	return out, err
}

var errNoHistory = errors.New(`the upgrade tests build older releases from the repository's history: use a full clone, or run "git fetch --unshallow"`)

// find returns the release's commit in a repository, or another that has the same tree.
// It looks only at what a ref reaches, since a clone would have nothing else.
func (r *release) find(repository string) (string, error) {
	shallow, err := output(repository, nil, "git", "rev-parse", "--is-shallow-repository")
	if err != nil {
		return "", fmt.Errorf("%w: %w", errNoHistory, err)
	}
	log, err := output(repository, nil, "git", "log", "--all", "--format=%H %T")
	if err != nil {
		return "", err
	}
	twin := ""
	for line := range strings.Lines(string(log)) {
		switch commit, tree, _ := strings.Cut(strings.TrimSpace(line), " "); {
		case commit == r.commit && tree != r.tree:
			return "", fmt.Errorf("releases.txt gives %s the tree %s, but its commit has %s", r.name, r.tree, tree)
		case commit == r.commit:
			return commit, nil
		case tree == r.tree:
			twin = commit
		}
	}
	if twin != "" {
		return twin, nil
	}
	missing := fmt.Sprintf("no branch or tag holds %s, by its commit %s or by its tree %s", r.name, r.commit, r.tree)
	if bytes.HasPrefix(shallow, []byte("true")) {
		return "", fmt.Errorf("%s; %w", missing, errNoHistory)
	}
	return "", fmt.Errorf(`%s. If the history was rewritten, delete its line and run "make pin COMMIT=... RELEASE=..." with what that commit became`, missing)
}

// compile keeps the binary in .tools, since a tree always gives the same one.
func (r *release) compile() (string, error) {
	commit, err := r.find(root)
	if err != nil {
		return "", err
	}
	binary, err := filepath.Abs(filepath.Join(root, ".tools", "releases", r.name+"-"+r.tree))
	if _, missing := os.Stat(binary); err != nil || missing == nil {
		return binary, err
	}
	archive, err := output(root, nil, "git", "archive", "--format=tar", commit)
	if err != nil {
		return "", err
	}
	source, err := os.MkdirTemp(scratch, "source-")
	if err != nil {
		return "", err
	}
	if _, err := output(source, archive, "tar", "-xf", "-"); err != nil {
		return "", err
	}
	partial := fmt.Sprint(binary, ".", os.Getpid())
	if err := goBuild(source, r.name, partial); err != nil {
		return "", err
	}
	return binary, os.Rename(partial, binary)
}

// goBuild compiles as harness.Binary does, so that they share the compiled libraries. -trimpath would end that.
// Tarn's own packages have to be compiled again in any case, which is quicker without optimising.
func goBuild(source, version, binary string, flags ...string) error {
	argv := append([]string{"go", "build", "-buildvcs=false", "-o", binary, "-gcflags", "github.com/tarncatalog/tarn/...=-N -l -dwarf=false",
		"-ldflags", "-s -w -X github.com/tarncatalog/tarn/internal/version.release=" + version}, flags...)
	_, err := output(source, nil, append(argv, "./cmd/tarn")...)
	return err
}
