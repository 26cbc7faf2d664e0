// Package harness runs real tarn processes, for tests and benchmarks.
//
// It reaches a server only as a user can: by its command line, signals and HTTP.
package harness

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// built is the one binary that all of this process's servers share.
var built struct {
	once        sync.Once
	dir, binary string
	err         error
}

// Binary builds cmd/tarn on its first call, and returns the program's path. The
// working directory must be inside the module.
func Binary() (string, error) {
	built.once.Do(func() {
		if built.dir, built.err = os.MkdirTemp("", "tarn-binary-"); built.err == nil {
			built.binary = filepath.Join(built.dir, "tarn")
			built.err = build(built.binary)
		}
	})
	return built.binary, built.err
}

// RemoveBinary deletes what Binary built. Call it last, from main or TestMain.
func RemoveBinary() {
	if built.dir != "" {
		_ = os.RemoveAll(built.dir)
	}
}

func build(binary string) error {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return fmt.Errorf("find the module: %w", err)
	}
	root := filepath.Dir(strings.TrimSpace(string(goMod)))
	if err := visitSources(root); err != nil {
		return fmt.Errorf("run this inside Tarn's source tree: %w", err)
	}
	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", binary, "./cmd/tarn")
	cmd.Dir, cmd.Env = root, append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build tarn: %w\n%s", err, output)
	}
	return nil
}

// visitSources makes "go test" count the server's sources among the test's inputs.
// It cannot see what a child reads, and would report a cached pass for changed code.
func visitSources(root string) error {
	for _, name := range []string{"go.mod", "cmd", "client", "internal"} {
		if err := filepath.WalkDir(filepath.Join(root, name), func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			return err
		}
	}
	return nil
}
