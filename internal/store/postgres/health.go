package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tarncatalog/tarn/internal/store"
)

const probeInterval = 100 * time.Millisecond

// health lets calls fail at once while the database is away, instead of each
// waiting out a timeout. One failed call only starts a probe; the probe decides.
type health struct {
	outage  atomic.Pointer[error] // set from a failed probe until one succeeds
	mu      sync.Mutex
	probing bool
}

// classify marks the errors that say nothing about the query itself.
func classify(err error) error {
	if refusal := formatError(err); refusal != nil {
		return refusal
	}
	var lost bool
	if server, ok := errors.AsType[*pgconn.PgError](err); ok {
		// Connections, too many of them, shutdown, a timed-out transaction, and a server that is now a standby.
		lost = strings.HasPrefix(server.Code, "08") || server.Code == "53300" || strings.HasPrefix(server.Code, "57P") ||
			server.Code == "25P04" || server.Code == "25006"
	} else {
		_, connecting := errors.AsType[*pgconn.ConnectError](err)
		_, network := errors.AsType[net.Error](err) // This includes a passed deadline.
		lost = connecting || network || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) ||
			errors.Is(err, pgconn.ErrConnClosed) || pgconn.SafeToRetry(err)
	}
	if lost && !errors.Is(err, store.ErrUnavailable) {
		return fmt.Errorf("%w: %w", store.ErrUnavailable, err)
	}
	return err
}

// call runs f under the time limit, unless the database is known to be away.
func (s *Store) call(ctx context.Context, f func(context.Context) error) error {
	return s.callWithin(ctx, 2*s.timeout, f)
}

func (s *Store) callWithin(ctx context.Context, limit time.Duration, f func(context.Context) error) error {
	if outage := s.health.outage.Load(); outage != nil {
		return *outage
	}
	if err := context.Cause(ctx); err != nil {
		return err
	}
	// Cancelling a query costs its connection, so a caller that leaves does not.
	ctx, cancel := context.WithTimeout(s.closing, limit)
	defer cancel()
	err := classify(f(ctx))
	if errors.Is(err, store.ErrUnavailable) {
		s.suspect()
	}
	return err
}

// repeatable is call for work that may be done twice. After a restart every pooled
// connection is dead, and a caller need not hear of that.
func (s *Store) repeatable(ctx context.Context, f func(context.Context) error) error {
	err := s.call(ctx, f)
	if collided(err) || errors.Is(err, store.ErrUnavailable) && !errors.Is(err, context.DeadlineExceeded) {
		err = s.call(ctx, f)
	}
	return blameLock(err)
}

// suspect drops the pooled connections, which share the failed one's fate, and starts a probe.
func (s *Store) suspect() {
	s.reads.Reset()
	s.writes.Reset()
	h := &s.health
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.probing && s.closing.Err() == nil {
		h.probing = true
		s.background.Go(s.probe)
	}
}

func (s *Store) probe() {
	h := &s.health
	for config := s.reads.Config().ConnConfig; s.closing.Err() == nil; {
		conn, err := pgconn.ConnectConfig(s.closing, &config.Config)
		if err == nil {
			_ = conn.Close(s.closing)
			if h.outage.Swap(nil) != nil {
				s.log.Info("the database is back")
			}
			break
		}
		outage := fmt.Errorf("%w: %w", store.ErrUnavailable, err)
		if h.outage.Swap(&outage) == nil && s.closing.Err() == nil {
			s.log.Error("the database is away; requests fail until it is back", "error", err)
		}
		select {
		case <-time.After(probeInterval):
		case <-s.closing.Done():
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.probing = false
}
