// Package peers starts other Iceberg REST catalogs, for the benchmarks to run beside Tarn.
// `make peers` installs their jars.
//
// Invariant: a peer listens on loopback only, contacts nothing else, and takes no setting from
// the caller's environment but the choice of Java. Each is set up as for production, with the
// JVM's default heap and collector.
package peers

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"
)

// poolSize is how many connections each peer may hold to PostgreSQL.
const poolSize = 16

// ErrNotInstalled means that a peer's jars, or a program that it needs, are missing.
var ErrNotInstalled = errors.New("not installed")

// Options say where a peer keeps its state.
type Options struct {
	Dir         string // an empty scratch directory, for the warehouse, settings and logs
	DatabaseURL string // the postgres:// URL of an empty database
}

// Peer is a catalog that can be started.
type Peer struct {
	Name    string
	Flushes bool // whether a metadata file is synced to disk before its commit is acknowledged

	jars       string // its directory in .tools/jars
	mainJar    string // the artifact whose version is the peer's
	oldestJava int
	prepare    func(context.Context, setup) (launch, error)
}

// setup is what a peer's prepare has to work with.
type setup struct {
	dir     string // absolute
	jdbcURL string // includes the user and the password
	port    int
	java    string
	jar     string // the path of mainJar
}

// launch is how to run a prepared peer, and how to reach it.
type launch struct {
	args      []string // for java
	path      string   // what precedes /v1 in its URLs
	warehouse string
	storage   string
}

// Server is a running peer.
type Server struct {
	URL       string // a client's uri
	Warehouse string // a client's warehouse, or ""
	Token     string // a bearer token, or ""
	Version   string
	Storage   string // "disk" or "S3"
	PID       int
	Ready     time.Duration // from exec to the first 200 of /v1/config, on a database that is already set up
	Log       string        // the file that holds its output

	process *process
}

// All returns every peer, installed or not.
func All() []Peer { return []Peer{reference, nessie} }

// Start runs the peer until Stop. The context bounds only the start.
func (p Peer) Start(ctx context.Context, o Options) (*Server, error) {
	s, err := p.start(ctx, o)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.Name, err)
	}
	return s, nil
}

func (p Peer) start(ctx context.Context, o Options) (_ *Server, err error) {
	var in setup
	var version string
	if in.jar, version, err = findJar(p.jars, p.mainJar); err != nil {
		return nil, err
	}
	if in.java, err = findJava(ctx, p.oldestJava); err != nil {
		return nil, err
	}
	if in.jdbcURL, err = jdbcURL(o.DatabaseURL); err != nil {
		return nil, err
	}
	if in.dir, err = filepath.Abs(o.Dir); err != nil {
		return nil, err
	}
	if in.port, err = freePort(); err != nil {
		return nil, err
	}
	l, err := p.prepare(ctx, in)
	if err != nil {
		return nil, err
	}
	flags, err := jvmFlags(in.dir)
	if err != nil {
		return nil, err
	}
	s := &Server{
		URL:       fmt.Sprintf("http://127.0.0.1:%d%s", in.port, l.path),
		Warehouse: l.warehouse, Version: version, Storage: l.storage, Log: filepath.Join(in.dir, "server.log"),
	}
	// The first run makes the peer's tables and reads its jars from disk, so that the second pays for neither.
	for range 2 {
		s.Stop()
		began := time.Now()
		if s.process, err = spawn(in.dir, s.Log, in.java, append(flags, l.args...)); err != nil {
			return nil, err
		}
		if err := s.process.await(ctx, s.URL+"/v1/config"); err != nil {
			s.Stop()
			return nil, fmt.Errorf("%w; its log ends:\n%s", err, logTail(s.Log))
		}
		s.PID, s.Ready = s.process.Pid, time.Since(began)
	}
	return s, nil
}

// Stop kills the peer and returns once it is gone. It may be called more than once.
func (s *Server) Stop() {
	if s.process != nil {
		s.process.kill()
	}
}
