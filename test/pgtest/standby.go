package pgtest

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"testing"
)

// StartStandby starts a streaming copy of s and returns once it is the synchronous standby, so
// that s acknowledges no commit that the copy lacks. Commits on s therefore hang once the standby
// is stopped or promoted. The standby ends with t.
func (s *Server) StartStandby(t testing.TB) *Server {
	t.Helper()
	if s.t == nil {
		t.Fatal("pgtest: other tests use the shared server; use Start to get a primary of your own")
	}
	dir, err := newDir("standby")
	must(t, err)
	name := "standby_" + filepath.Base(dir)[len("standby-"):]
	standby := &Server{version: s.version, bin: s.bin, dir: dir, settings: maps.Clone(s.settings), caFile: s.caFile}
	standby.belongTo(t)
	must(t, run(command(dir, filepath.Join(s.bin, "pg_basebackup"), "--pgdata", standby.data(),
		"--write-recovery-conf", "--create-slot", "--slot", name, "--checkpoint=fast", "--no-sync", "--no-manifest",
		"--dbname", fmt.Sprintf("host=127.0.0.1 port=%d user=%s password=%s sslmode=disable application_name=%s",
			s.port, adminUser, adminPassword(), name))))
	must(t, onFreePort(&standby.port, standby.launch))

	// This comes after the copy, or the standby would wait for a standby of its own once promoted.
	_, err = s.admin(fmt.Sprintf("ALTER SYSTEM SET synchronous_standby_names = '%s'", name), "SELECT pg_reload_conf()")
	must(t, err)
	must(t, poll("the standby to become synchronous", func() (bool, error) {
		state, err := s.admin(fmt.Sprintf(
			"SELECT state || ' ' || sync_state FROM pg_stat_replication WHERE application_name = '%s'", name))
		return state == "streaming sync", err
	}))
	// Commits wait only after the checkpointer has read the new setting, which it does before a checkpoint.
	_, err = s.admin("CHECKPOINT")
	must(t, err)
	return standby
}

// Promote makes a standby the primary, and returns once it accepts writes.
func (s *Server) Promote() {
	s.control(func() error {
		promoted, err := s.admin("SELECT pg_promote()")
		if err == nil && promoted != "t" {
			return errors.New("the standby was not promoted in time")
		}
		return err
	})
}
