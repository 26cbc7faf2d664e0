package server

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/tarncatalog/tarn/internal/ledger"
)

// Limits lowers the limits that no setting reaches. Zero keeps one as it is.
type Limits struct {
	StartPatience, WriteTimeout time.Duration
	HeldBytes                   int64
}

func (l Limits) Open(ctx context.Context, s Settings, log *slog.Logger) (*Server, error) {
	return open(ctx, s, log, limits{cmp.Or(l.StartPatience, startPatience), cmp.Or(l.WriteTimeout, writeTimeout), cmp.Or(l.HeldBytes, maxHeldBytes)})
}

// Checked returns what the settings come to.
func (s *Settings) Checked() (opts ledger.Options, storeTimeout, shutdownDelay time.Duration, err error) {
	t, err := s.tuning()
	return t.ledger, t.storeTimeout, t.shutdownDelay, err
}

// HeldBytes is the size of the bodies of the requests in progress.
func (s *Server) HeldBytes() int64 { return s.admission.bytes.used.Load() }

// SettleAuth decides as a server would, without listening.
func (s *Settings) SettleAuth(loopback bool, log *slog.Logger) (bool, error) {
	access, err := s.access()
	return (&Server{log: log, access: access, guard: guard{loopback: loopback}}).settleAuth(s.Listen), err
}

// RecheckCertificate makes the next handshake look at the files.
func (s *Server) RecheckCertificate() {
	c := s.access.certificate
	c.mu.Lock()
	defer c.mu.Unlock()
	c.checked = time.Time{}
}
