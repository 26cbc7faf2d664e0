package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/catalog"
	"github.com/tarncatalog/tarn/internal/cluster"
	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/store/postgres"
	"github.com/tarncatalog/tarn/internal/store/sqlite"
	"github.com/tarncatalog/tarn/internal/telemetry"
	"github.com/tarncatalog/tarn/internal/version"
	"github.com/tarncatalog/tarn/internal/warehouse"
)

const (
	// startPatience is how long a node that starts waits for a database that is away.
	startPatience = 30 * time.Second
	startInterval = 250 * time.Millisecond
)

// identity is what this node tells the others. It names the machine where the address does not.
func (s *Server) identity() cluster.Identity {
	bound := s.listener.Addr().(*net.TCPAddr)
	host, _ := os.Hostname()
	address := net.JoinHostPort(cmp.Or(host, "localhost"), strconv.Itoa(bound.Port))
	id := cluster.Identity{Name: cmp.Or(s.tuning.nodeName, address), URL: s.URL, Version: version.String(), Reads: s.tuning.reads, Locks: s.tuning.locks}
	if bound.IP.IsUnspecified() {
		id.URL = s.access.scheme() + "://" + address
	}
	return id
}

// openPatiently outwaits a database that is away, as one is when both start together.
// Any other failure, such as a wrong password, is final.
func (s *Server) openPatiently(ctx context.Context, patience time.Duration, database string, opts catalog.Options) error {
	giveUp := time.Now().Add(patience)
	for first := true; ; first = false {
		err := s.openCatalogs(ctx, database, opts)
		if !errors.Is(err, store.ErrUnavailable) || ctx.Err() != nil {
			return err
		}
		if time.Now().After(giveUp) {
			return fmt.Errorf("gave up after %v: %w", patience, err)
		}
		if first {
			s.log.Warn("waiting for the database", "timeout", patience.String(), "error", err.Error())
		}
		_ = s.close()
		s.catalogs, s.store = nil, nil
		select {
		case <-time.After(startInterval):
		case <-ctx.Done():
			return fmt.Errorf("stopped while waiting: %w", err)
		}
	}
}

func (s *Server) openCatalogs(ctx context.Context, database string, opts catalog.Options) (err error) {
	if s.tuning.store == "" {
		if err := warehouse.MakeDir(database); err != nil {
			return fmt.Errorf("--data: %w", err)
		}
	}
	if err := prepareStorage(ctx, opts); err != nil {
		return err
	}
	if err := s.openStore(ctx, database); err != nil {
		return err
	}
	s.metrics = telemetry.NewMetrics() // A service registers its own gauges, so each attempt needs a new set.
	opts.Ledger.Metrics = s.metrics
	if s.catalogs, err = catalog.Open(ctx, s.store, opts); err != nil {
		return err
	}
	main, err := s.catalogs.Info(auth.With(ctx, auth.System), catalog.ParseName(""))
	if _, refused := errors.AsType[*catalog.Error](err); refused {
		s.Warehouse = opts.Warehouse
		s.log.Warn("there is no default catalog, so every client must name one", "error", err.Error())
		return nil
	} else if err != nil {
		return err
	}
	if s.Warehouse = main.Warehouse; s.Warehouse != warehouse.Join(opts.Warehouse, catalog.DefaultCatalog) {
		if original := s.copiedFrom(database); original != "" {
			return fmt.Errorf("%s is a copy of %s, and its tables' files are still there, where a purge would delete them. "+
				"To use those files all the same, add --warehouse %s", filepath.Dir(database), original, filepath.Join(original, "warehouse"))
		}
		s.log.Warn("the default catalog keeps the warehouse that it was made with; --warehouse places only new catalogs", "warehouse", s.Warehouse)
	}
	return nil
}

// copiedFrom returns the other data directory that holds this one's warehouse, if there is one that nobody asked for.
func (s *Server) copiedFrom(database string) string {
	original, inData := strings.CutSuffix(strings.TrimPrefix(s.Warehouse, "file://"), "/warehouse/"+catalog.DefaultCatalog)
	if !inData || warehouse.OnS3(original) || s.tuning.store != "" || s.warehouseChosen {
		return ""
	}
	theirs, err := os.Stat(filepath.Join(original, filepath.Base(database)))
	if ours, _ := os.Stat(database); err != nil || os.SameFile(ours, theirs) {
		return ""
	}
	return original
}

func (s *Server) openStore(ctx context.Context, database string) error {
	if s.tuning.store != "" {
		db, err := postgres.Open(ctx, s.tuning.store, postgres.Options{Timeout: s.tuning.storeTimeout, Logger: s.log})
		if err != nil {
			return fmt.Errorf("--store: %w", err)
		}
		s.store = db
		return nil
	}
	db, err := sqlite.Open(ctx, database)
	if errors.Is(err, sqlite.ErrInUse) {
		return fmt.Errorf("%w: stop that one, or choose another directory with --data", err)
	} else if err != nil {
		return err
	}
	s.store = db
	return nil
}
