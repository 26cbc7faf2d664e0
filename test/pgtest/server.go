// Package pgtest gives tests real PostgreSQL servers, and a proxy that forces interleavings.
//
// Invariant: a server listens on loopback only, and neither it nor its files outlast the test
// binary, however that ends. No TestMain is needed. A missing server fails the test; it never skips.
package pgtest

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// Options configure a server.
type Options struct {
	Version  int               // the major version; 0 means the newest installed
	Settings map[string]string // as in postgresql.conf
	TLS      bool              // offer TLS, with a certificate for 127.0.0.1 and localhost; see CAFile
}

// Server is one PostgreSQL server. Stop, Crash, Restart and Promote may be called from any
// goroutine, so they report a failure to the server's test without ending it.
type Server struct {
	t        testing.TB // nil when shared
	version  int
	bin, dir string
	port     int
	settings map[string]string
	caFile   string

	mu         sync.Mutex
	postmaster *process
}

// Start runs a private server until the test ends.
func Start(t testing.TB, options Options) *Server {
	t.Helper()
	s, err := create(options)
	must(t, err)
	s.belongTo(t)
	return s
}

// Launch is Start for a program that is not a test.
func Launch(options Options) (_ *Server, stop func(), _ error) {
	s, err := create(options)
	return s, func() {
		_ = s.postmaster.end(syscall.SIGQUIT)
		_ = os.RemoveAll(s.dir)
	}, err
}

var shared memo[int, *Server]

// Shared returns the test binary's one server of a version (0 means the newest). Tests take
// databases of their own from it and must not stop it.
func Shared(t testing.TB, version int) *Server {
	t.Helper()
	version, err := resolve(version)
	must(t, err)
	s, err := shared.get(version, func() (*Server, error) { return create(Options{Version: version}) })
	must(t, err)
	return s
}

func create(options Options) (*Server, error) {
	version, err := resolve(options.Version)
	if err != nil {
		return nil, err
	}
	from, err := templateFor(version)
	if err != nil {
		return nil, err
	}
	s := &Server{version: version, bin: from.bin, settings: map[string]string{
		"listen_addresses":           "127.0.0.1",
		"unix_socket_directories":    "",
		"max_connections":            "300",
		"dynamic_shared_memory_type": "mmap", // A crash then leaves nothing in /dev/shm.
	}}
	if s.dir, err = newDir("server"); err != nil {
		return nil, err
	}
	if err := run(command(s.dir, "cp", "-Rp", from.data, s.data())); err != nil {
		return nil, err
	}
	if options.TLS {
		if err := s.enableTLS(); err != nil {
			return nil, err
		}
	}
	maps.Copy(s.settings, options.Settings)
	return s, onFreePort(&s.port, s.launch)
}

// onFreePort tries a few ports, because another process may take one before launch binds it.
func onFreePort(port *int, launch func() error) (err error) {
	for range 3 {
		if *port, err = freePort(); err != nil {
			return err
		}
		if err = launch(); !errors.Is(err, errExited) {
			return err
		}
	}
	return err
}

var errExited = errors.New("exited while starting")

func (s *Server) belongTo(t testing.TB) {
	s.t = t
	t.Cleanup(func() {
		s.control(func() error { return s.postmaster.end(syscall.SIGQUIT) })
		if t.Failed() {
			t.Logf("the log of PostgreSQL %d at %s ends:\n%s", s.version, s.Addr(), logTail(s.log()))
		}
		must(t, os.RemoveAll(s.dir))
	})
}

func (s *Server) data() string { return filepath.Join(s.dir, "data") }
func (s *Server) log() string  { return filepath.Join(s.dir, "log") }

// pidFile returns the lines of postmaster.pid: the 1st is the pid, the 7th names the shared
// memory segment and the 8th is the status.
func (s *Server) pidFile() (lines [8]string) {
	text, _ := os.ReadFile(filepath.Join(s.data(), "postmaster.pid"))
	copy(lines[:], strings.Split(string(text), "\n"))
	return lines
}

func (s *Server) launch() (err error) {
	args := []string{"-D", s.data(), "-p", strconv.Itoa(s.port)}
	for name, value := range s.settings {
		args = append(args, "-c", name+"="+value)
	}
	if s.postmaster, err = spawn(command(s.dir, filepath.Join(s.bin, "postgres"), args...), s.log()); err != nil {
		return err
	}
	err = poll("PostgreSQL to start", func() (bool, error) {
		if !s.postmaster.running() {
			return false, errExited
		}
		lines := s.pidFile()
		status := strings.TrimSpace(lines[7])
		return lines[0] == strconv.Itoa(s.postmaster.Pid) && (status == "ready" || status == "standby"), nil
	})
	if err != nil {
		return fmt.Errorf("PostgreSQL %d: %w\n%s", s.version, err, logTail(s.log()))
	}
	return nil
}

func (s *Server) control(change func() error) {
	if s.t == nil {
		panic("pgtest: other tests use the shared server; use Start to get one of your own")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := change(); err != nil {
		s.t.Errorf("pgtest: %v", err)
	}
}

// Addr returns the server's host:port, which never changes.
func (s *Server) Addr() string { return loopback(s.port) }

// Version returns the server's major version.
func (s *Server) Version() int { return s.version }

// Stop shuts the server down cleanly, ending its sessions.
func (s *Server) Stop() { s.control(func() error { return s.postmaster.end(syscall.SIGINT) }) }

// Restart starts the server on the same port, stopping it first if it runs.
func (s *Server) Restart() {
	s.control(func() error {
		if err := s.postmaster.end(syscall.SIGINT); err != nil {
			return err
		}
		return s.launch()
	})
}

// Crash kills all the server's processes with SIGKILL and returns once they are dead.
func (s *Server) Crash() { s.control(s.crash) }

func (s *Server) crash() error {
	if !s.postmaster.running() {
		return nil
	}
	// A frozen postmaster starts no child and reaps none, so the list stays true.
	if err := s.postmaster.Signal(syscall.SIGSTOP); err != nil {
		return err
	}
	frozen := poll("the postmaster to freeze", func() (bool, error) {
		state, _ := procStat(s.postmaster.Pid)
		return state == "T" || state == "", nil
	})
	pids, listed := children(s.postmaster.Pid)
	for _, pid := range pids {
		_ = syscall.Kill(pid, syscall.SIGKILL) // The wait below notices a survivor.
	}
	err := errors.Join(frozen, listed, s.postmaster.end(syscall.SIGKILL))
	for _, pid := range pids {
		err = errors.Join(err, poll("a backend to die", func() (bool, error) { return dead(pid), nil }))
	}
	// The kernel would keep the server's System V segment until the machine restarts.
	var key, id int
	if n, _ := fmt.Sscan(s.pidFile()[6], &key, &id); n == 2 {
		_, _ = unix.SysvShmCtl(id, unix.IPC_RMID, nil)
	}
	return err
}
