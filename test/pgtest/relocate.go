package pgtest

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
)

var runnables memo[string, string]

// runnable returns prefix, or a copy of it when the servers' user cannot get there, as in a clone
// under /root. The original's permissions are never changed.
func runnable(prefix string) (string, error) {
	return runnables.get(prefix, func() (string, error) {
		prefix, err := filepath.EvalSymlinks(prefix)
		if err != nil || reachable(prefix) {
			return prefix, err
		}
		dir, err := newDir("programs")
		if err != nil {
			return "", err
		}
		moved := filepath.Join(dir, "linked")
		if run(exec.Command("cp", "-al", prefix+"/.", moved)) != nil || !reachable(moved) {
			moved = filepath.Join(dir, "copied")
			err = errors.Join(run(exec.Command("cp", "-a", prefix+"/.", moved)), run(exec.Command("chmod", "-R", "a+rX", moved)))
		}
		for _, program := range []string{"postgres", "initdb", "pg_basebackup"} {
			err = errors.Join(err, repoint(filepath.Join(moved, "bin", program), prefix, moved))
		}
		return moved, err
	})
}

// repoint rewrites the paths that conda wrote into a program when it installed it. Each is
// followed by zero bytes that leave room for a longer prefix.
func repoint(program, from, to string) error {
	image, err := os.ReadFile(program)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	for rest := image; ; {
		start := bytes.Index(rest, []byte(from))
		if start < 0 {
			break
		}
		text, after, _ := bytes.Cut(rest[start:], []byte{0})
		room := len(text) + len(after) - len(bytes.TrimLeft(after, "\x00"))
		changed := bytes.ReplaceAll(text, []byte(from), []byte(to))
		if len(changed) > room {
			return fmt.Errorf("%s has no room for the path %s; set TMPDIR to a shorter one", program, to)
		}
		clear(text)
		copy(rest[start:], changed)
		rest = rest[start+room:]
	}
	// The program may be a hard link to the original, which must stay as it is.
	if err := os.Remove(program); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(program, image, 0o755), os.Chmod(program, 0o755))
}
