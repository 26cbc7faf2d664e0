package pgtest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

const (
	patience = 90 * time.Second // bounds every wait, so that a hang names its cause
	nobody   = 65534            // runs the servers when the tests run as root, which PostgreSQL refuses
)

// janitor waits for its input to close, which happens however the test binary ends, then stops
// the processes listed in $1/pids and removes $1.
const janitor = `read -r _
for signal in CONT QUIT; do for pid in $(ls "$1/pids"); do kill -s $signal "$pid"; done; done
for _ in 1 2 3; do rm -rf "$1" && break; sleep 1; done`

// lifeline is the janitor's input. It is global so that the garbage collector never closes it.
var lifeline io.Closer //nolint:unused // Holding it is its use.

// scratch is the directory that holds every file of this test binary's servers.
var scratch = sync.OnceValues(func() (string, error) {
	parent := os.TempDir()
	if !reachable(parent) {
		parent = "/tmp"
	}
	dir, err := os.MkdirTemp(parent, "pgtest-")
	if err != nil {
		return "", err
	}
	cmd := exec.Command("sh", "-c", janitor, "pgtest-janitor", dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // It must survive Ctrl-C.
	if lifeline, err = cmd.StdinPipe(); err != nil {
		return "", err
	}
	return dir, errors.Join(cmd.Start(), os.Chmod(dir, 0o755), os.Mkdir(filepath.Join(dir, "pids"), 0o700))
})

// newDir makes a directory that belongs to the servers' user.
func newDir(prefix string) (string, error) {
	root, err := scratch()
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(root, prefix+"-")
	if err != nil {
		return "", err
	}
	return dir, handOver(dir)
}

// writeFile writes a file that belongs to the servers' user.
func writeFile(path, text string) error {
	return errors.Join(os.WriteFile(path, []byte(text), 0o600), handOver(path))
}

func handOver(path string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return os.Chown(path, nobody, nobody)
}

// reachable reports whether the servers' user can enter dir.
func reachable(dir string) bool {
	return os.Geteuid() != 0 || command("/", "sh", "-c", `cd "$0"`, dir).Run() == nil
}

// command prepares a program to run as the servers' user, without the caller's PG* variables.
func command(dir, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=/usr/bin:/bin", "LC_ALL=C", "TZ=GMT"}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

func run(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd.Path, err, out)
	}
	return nil
}

// process is a running server that the janitor knows of.
type process struct {
	*os.Process
	exited chan struct{}
}

func spawn(cmd *exec.Cmd, logPath string) (*process, error) {
	root, err := scratch()
	if err != nil {
		return nil, err
	}
	log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{Process: cmd.Process, exited: make(chan struct{})}
	entry := filepath.Join(root, "pids", strconv.Itoa(p.Pid))
	err = os.WriteFile(entry, nil, 0o600)
	go func() {
		_ = cmd.Wait() // Tests kill servers, so the status says nothing.
		_ = os.Remove(entry)
		close(p.exited)
	}()
	if err != nil {
		return nil, errors.Join(err, p.end(syscall.SIGKILL))
	}
	return p, nil
}

func (p *process) running() bool { return p != nil && !fired(p.exited) }

// end signals the process and waits for it to exit.
func (p *process) end(signal syscall.Signal) error {
	if !p.running() {
		return nil
	}
	if err := p.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	select {
	case <-p.exited:
		return nil
	case <-time.After(patience):
		return fmt.Errorf("process %d still runs %v after signal %d", p.Pid, patience, signal)
	}
}

// children lists the live and dead children of pid.
func children(pid int) ([]int, error) {
	var pids []int
	entries, err := os.ReadDir("/proc")
	if errors.Is(err, fs.ErrNotExist) {
		out, err := exec.Command("pgrep", "-P", strconv.Itoa(pid)).Output()
		for field := range strings.FieldsSeq(string(out)) {
			child, _ := strconv.Atoi(field)
			pids = append(pids, child)
		}
		return pids, err
	}
	for _, entry := range entries {
		if child, err := strconv.Atoi(entry.Name()); err == nil {
			if _, parent := procStat(child); parent == strconv.Itoa(pid) {
				pids = append(pids, child)
			}
		}
	}
	return pids, err
}

// procStat returns a process's state letter and parent, or nothing where /proc lacks it.
func procStat(pid int) (state, parent string) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := strings.Fields(string(stat)[strings.LastIndexByte(string(stat), ')')+1:])
	if len(fields) < 2 {
		return "", ""
	}
	return fields[0], fields[1]
}

// dead counts zombies as dead: in a container, nothing may ever reap an orphan.
func dead(pid int) bool {
	state, _ := procStat(pid)
	return state == "Z" || syscall.Kill(pid, 0) != nil
}

// freePort picks a port below the range used for outgoing connections, so that none of them
// takes it while its server is down.
func freePort() (port int, err error) {
	for range 100 {
		port = 15000 + rand.N(17000)
		var l net.Listener
		if l, err = net.Listen("tcp", loopback(port)); err == nil {
			return port, l.Close()
		}
	}
	return 0, err
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

// poll waits for a state of another process that nothing announces.
func poll(what string, done func() (bool, error)) error {
	for start := time.Now(); time.Since(start) < patience; time.Sleep(5 * time.Millisecond) {
		if ok, err := done(); ok || err != nil {
			return err
		}
	}
	return fmt.Errorf("waited %v for %s", patience, what)
}

func fired(event <-chan struct{}) bool {
	select {
	case <-event:
		return true
	default:
		return false
	}
}

func logTail(path string) string {
	log, _ := os.ReadFile(path)
	return string(log[max(0, len(log)-4000):])
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("pgtest: %v", err)
	}
}
