package pgtest

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const pgBouncerConfig = `[databases]
* = host=127.0.0.1 port=%d

[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
pool_mode = transaction
default_pool_size = 4
max_client_conn = 500
server_round_robin = 1
server_login_retry = 1
`

// StartPgBouncer runs PgBouncer in front of s until the test ends, and returns the database's URL
// through it. It pools by transaction, takes turns among at most 4 backends, and does not track
// prepared statements, so any reliance on a session shows.
func (s *Server) StartPgBouncer(t testing.TB, databaseURL string) string {
	t.Helper()
	program, err := findPgBouncer()
	must(t, err)
	dir, err := newDir("pgbouncer")
	must(t, err)
	user := parse(databaseURL).User
	password, _ := user.Password()
	must(t, writeFile(filepath.Join(dir, "users"), fmt.Sprintf("%q %q\n", user.Username(), password)))

	banner, err := command(dir, program, "--version").Output()
	must(t, err)
	var major, minor int
	_, err = fmt.Sscanf(string(banner), "PgBouncer %d.%d", &major, &minor)
	must(t, err)
	config := pgBouncerConfig
	if major > 1 || minor >= 21 { // Older releases track none, and refuse the setting.
		config += "max_prepared_statements = 0\n"
	}

	var port int
	var bouncer *process
	log := filepath.Join(dir, "log")
	t.Cleanup(func() {
		must(t, bouncer.end(syscall.SIGKILL))
		if t.Failed() {
			t.Logf("PgBouncer's log ends:\n%s", logTail(log))
		}
	})
	must(t, onFreePort(&port, func() (err error) {
		if err := writeFile(filepath.Join(dir, "pgbouncer.ini"), fmt.Sprintf(config, s.port, port)); err != nil {
			return err
		}
		if bouncer, err = spawn(command(dir, program, "pgbouncer.ini"), log); err != nil {
			return err
		}
		return poll("PgBouncer to start", func() (bool, error) {
			if !bouncer.running() {
				return false, fmt.Errorf("PgBouncer %w", errExited)
			}
			return strings.Contains(logTail(log), "listening on "+loopback(port)), nil
		})
	}))
	return plainURL(databaseURL, loopback(port))
}

func findPgBouncer() (string, error) {
	prefix := filepath.Join(toolsDir, "pgbouncer")
	if _, err := exec.LookPath(filepath.Join(prefix, "bin", "pgbouncer")); err == nil {
		prefix, err = runnable(prefix)
		return filepath.Join(prefix, "bin", "pgbouncer"), err
	}
	for _, name := range []string{"/usr/sbin/pgbouncer", "pgbouncer"} {
		if program, err := exec.LookPath(name); err == nil {
			return program, nil
		}
	}
	return "", fmt.Errorf("found no PgBouncer: %w", errMissing)
}
