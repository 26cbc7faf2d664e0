// Package server wires a store, the catalog and the protocols to a listener.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/singleflight"

	"github.com/tarncatalog/tarn/internal/api/admin"
	"github.com/tarncatalog/tarn/internal/api/gravitino"
	"github.com/tarncatalog/tarn/internal/api/icebergrest"
	"github.com/tarncatalog/tarn/internal/api/nessie"
	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/auth/signin"
	"github.com/tarncatalog/tarn/internal/catalog"
	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/store/postgres"
	"github.com/tarncatalog/tarn/internal/telemetry"
	"github.com/tarncatalog/tarn/internal/version"
	"github.com/tarncatalog/tarn/internal/webhook"
)

// drainTimeout is how long a stop waits for the requests in flight.
const drainTimeout = 30 * time.Second

// writeTimeout is how long a write may take, most of it in waits for locks.
const writeTimeout = 30 * time.Second

// maxHeaderBytes bounds a request's URL and headers together.
const maxHeaderBytes = 64 << 10

// Server is one node.
type Server struct {
	// URL is where a client on this machine reaches it.
	URL string
	// Warehouse is the default catalog's own location.
	Warehouse string
	// Auth says that callers must sign in.
	Auth bool
	// AdminSecretFile holds the secret of the first admin, if this start made it.
	AdminSecretFile string

	warehouseChosen bool // by the operator

	log      *slog.Logger
	tuning   tuning
	access   access
	listener net.Listener
	store    store.Store
	catalogs *catalog.Service

	guard                             guard
	admission                         admission
	signIn                            *signin.Authenticator // nil without sign-in
	iceberg, nessie, gravitino, admin api

	stopping           atomic.Bool
	endStreams         chan struct{}
	pings              singleflight.Group
	metrics            *telemetry.Metrics
	scrape             http.Handler
	traces             *telemetry.Traces // nil unless they are sent
	outage, overloaded alarm
}

// Open binds the address and opens the store. Serve must follow, and releases both.
func Open(ctx context.Context, s Settings, log *slog.Logger) (*Server, error) {
	return open(ctx, s, log, limits{startPatience, cmp.Or(s.WriteTimeout, writeTimeout), maxHeldBytes})
}

// limits are constants, except in tests.
type limits struct {
	startPatience, writeTimeout time.Duration
	heldBytes                   int64
}

func open(ctx context.Context, s Settings, log *slog.Logger, limits limits) (*Server, error) {
	if err := s.misplacedStore(); err != nil {
		return nil, err
	}
	database, opts, err := s.places()
	if err != nil {
		return nil, err
	}
	tuning, err := s.tuning()
	access, denied := s.access()
	if err = errors.Join(err, denied); err != nil {
		return nil, err
	}
	if opts.S3, err = openS3(ctx, s.S3, opts); err != nil {
		return nil, err
	}
	// The address comes first, so that a second start by mistake leaves no directory behind.
	srv := &Server{log: log, tuning: tuning, access: access, warehouseChosen: s.Warehouse != ""}
	if err := srv.listen(ctx, s.Listen); err != nil {
		return nil, err
	}
	srv.Auth = srv.settleAuth(s.Listen)
	opts.Logger, opts.Ledger, opts.Node, opts.Auth = log, tuning.ledger, srv.identity(), srv.Auth
	opts.CacheBytes, opts.Webhooks = tuning.cacheBytes, webhookSender{webhook.New(tuning.webhookHosts)}
	if err := srv.openPatiently(ctx, limits.startPatience, database, opts); err != nil {
		return nil, errors.Join(err, srv.listener.Close(), srv.close())
	}
	if srv.Auth {
		if err := srv.makeAdmin(ctx, s.AdminSecretFile, filepath.Dir(database)); err != nil {
			return nil, errors.Join(err, srv.listener.Close(), srv.close())
		}
		srv.signIn = signin.New(signin.Options{Accounts: srv.accounts, TokenLifetime: access.tokenLifetime, Issuers: access.issuers, Logger: log})
	} else if made, _, _ := srv.catalogs.FirstAdmin(ctx); made {
		log.Warn("sign-in is off, so no grant is enforced, but this store has been used with sign-in: give --auth on")
	}
	if destination := telemetry.Destination(tuning.tracesURL, log); destination != "" {
		if srv.traces, err = telemetry.NewTraces(ctx, destination, opts.Node.Name, log); err != nil {
			return nil, errors.Join(fmt.Errorf("send traces: %w", err), srv.listener.Close(), srv.close())
		}
	}
	srv.metrics.WatchProcess()
	for _, reason := range signin.Reasons {
		srv.metrics.SignInFailures.WithLabelValues(string(reason)) // So that the first one shows as a rise.
	}
	srv.scrape = promhttp.HandlerFor(srv.metrics.Registry, promhttp.HandlerOpts{})
	srv.admission = admission{
		reads: quota{limit: tuning.maxRequests}, writes: quota{limit: tuning.maxRequests},
		signIns: quota{limit: 2 * tuning.maxRequests}, bytes: quota{limit: limits.heldBytes},
		streams: quota{limit: tuning.maxRequests}, subscribers: srv.metrics.Subscribers,
	}
	srv.endStreams = make(chan struct{})
	apis := wire.Options{WriteTimeout: limits.writeTimeout, Explain: srv.explain, Renew: srv.renew, Stopping: srv.endStreams}
	if access.publicURL != nil {
		apis.PublicURL = access.publicURL.String()
	}
	srv.iceberg = icebergrest.New(srv.catalogs, apis)
	srv.nessie = nessie.New(srv.catalogs, apis)
	srv.gravitino = gravitino.New(srv.catalogs, apis)
	srv.admin = admin.New(srv.catalogs, apis)
	if tuning.store != "" {
		database = postgres.Describe(tuning.store)
	}
	log.Info("started", "version", version.String(), "node", opts.Node.Name, "url", srv.URL, "auth", srv.Auth, "store", database, "warehouse", srv.Warehouse)
	return srv, nil
}

func (s *Server) listen(ctx context.Context, address string) error {
	host, port, err := net.SplitHostPort(address)
	if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil {
		return fmt.Errorf("--listen must be HOST:PORT, such as 127.0.0.1:8181, not %q", address)
	}
	s.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("%s is in use: stop what listens there, or choose another address with --listen", address)
	} else if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	bound := s.listener.Addr().(*net.TCPAddr)
	s.guard = guard{loopback: bound.IP.IsLoopback(), name: host, public: s.access.publicURL}
	if bound.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	s.URL = s.access.scheme() + "://" + net.JoinHostPort(host, strconv.Itoa(bound.Port))
	return nil
}

// Serve answers requests until ctx ends and the shutdown delay has passed, finishes
// those in flight, and closes the store.
func (s *Server) Serve(ctx context.Context) error {
	web := &http.Server{
		Handler:           s,
		ConnContext:       withConn,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       2 * time.Minute,
		IdleTimeout:       10 * time.Minute,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	listener := shapingListener{TCPListener: s.listener.(*net.TCPListener)}
	if s.access.certificate != nil {
		listener.tls = s.access.certificate.config(s.log)
	}
	var err error
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		if failure := web.Serve(listener); !errors.Is(failure, http.ErrServerClosed) {
			err = failure
		}
	}()

	select {
	case <-ended:
	case <-ctx.Done():
	}
	// A load balancer needs time to see /readyz fail, and sends requests until it has.
	s.stopping.Store(true)
	s.catalogs.Drain()
	s.log.Info("stopping", "delay", s.tuning.shutdownDelay.String())
	select {
	case <-ended:
	case <-time.After(s.tuning.shutdownDelay):
	}
	close(s.endStreams)
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if web.Shutdown(drain) != nil {
		s.log.Warn("cut off the requests that were still running", "timeout", drainTimeout.String())
		_ = web.Close()
	}
	<-ended // Serve closes the listener, even if it had not begun.
	return errors.Join(err, s.close())
}

func (s *Server) close() error {
	if s.signIn != nil {
		s.signIn.Close()
	}
	if s.traces != nil {
		s.traces.Close()
	}
	if s.catalogs != nil {
		s.catalogs.Close()
	}
	if s.store == nil {
		return nil
	}
	return s.store.Close()
}
