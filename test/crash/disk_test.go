//go:build linux

package crash

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
)

// A disk is a small tmpfs, mounted in a namespace of its own so that it needs no
// privilege and cannot be left behind. It outlives the servers that use it.
type disk struct {
	dir   string   // where it is mounted, inside the namespace
	root  string   // the namespace's root, as seen from outside
	enter []string // runs a command inside the namespace
}

func newDisk(t *testing.T) *disk {
	dir := tempDir(t)
	// The holder keeps the namespace until its input closes.
	holder := exec.Command("unshare", "-Urm", "sh", "-c", `mount -t tmpfs -o size=96m tmpfs "$1" && echo mounted && exec cat`, "sh", dir)
	var complaint bytes.Buffer
	holder.Stderr = &complaint
	input, err := holder.StdinPipe()
	must(t, err)
	output, err := holder.StdoutPipe()
	must(t, err)
	const needs = "a full disk needs util-linux and user namespaces (unshare -Urm): %v %s"
	if err := holder.Start(); err != nil {
		unavailable(t, needs, err, "")
	}
	if _, err := bufio.NewReader(output).ReadString('\n'); err != nil {
		err = holder.Wait()
		unavailable(t, needs, err, &complaint)
	}
	t.Cleanup(func() { must(t, errors.Join(input.Close(), holder.Wait())) })

	pid := strconv.Itoa(holder.Process.Pid)
	d := &disk{dir, "/proc/" + pid + "/root", []string{"nsenter", "--target", pid, "--user", "--mount", "--preserve-credentials"}}
	if complaint, err := exec.Command(d.enter[0], append(d.enter[1:], "true")...).CombinedOutput(); err != nil {
		unavailable(t, needs, err, complaint)
	}
	return d
}

func (d *disk) ballast() string { return filepath.Join(d.root, d.dir, "ballast") }

// fill takes all the free space, then gives back spare bytes.
func (d *disk) fill(spare int64) error {
	file, err := os.OpenFile(d.ballast(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	defer file.Close()
	// The bound spares the machine's own disk, should this path ever lead there.
	block := make([]byte, 1<<20)
	for n := 0; err == nil && n < 128; n++ {
		_, err = file.Write(block)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		return errors.Join(fmt.Errorf("%s did not fill", d.dir), err)
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return file.Truncate(info.Size() - spare)
}

func (d *disk) free() error { return os.Remove(d.ballast()) }
