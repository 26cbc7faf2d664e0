package server

import (
	"errors"
	"io/fs"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/auth/signin"
	"github.com/tarncatalog/tarn/internal/catalog"
	"github.com/tarncatalog/tarn/internal/store"
)

const seeLog = "Tarn failed; its log has the cause under this request's id"

// publicError is an object store's failure, whose whole text may name hosts and accounts.
type publicError interface {
	error
	Public() string
}

// explain says what a client may know of a failure. The errors of a database elsewhere can
// name its host and user in many ways, so with one only causes known to be harmless are told.
func (s *Server) explain(err error) string {
	if load, ok := errors.AsType[overload](err); ok {
		return load.Error()
	}
	if fenced, ok := errors.AsType[*store.FormatError](err); ok {
		return fenced.Error()
	}
	if storage, ok := errors.AsType[publicError](err); ok {
		return storage.Public()
	}
	if errors.Is(err, signin.ErrIssuerDown) { // A stranger may be asking.
		return signin.ErrIssuerDown.Error()
	}
	if s.store.Exclusive() {
		return err.Error()
	}
	for _, harmless := range []error{store.ErrUnavailable, catalog.ErrOverloaded, wire.ErrTimedOut, wire.ErrPartialBody, errResent} {
		if errors.Is(err, harmless) {
			return harmless.Error()
		}
	}
	if file, ok := errors.AsType[*fs.PathError](err); ok {
		return file.Error()
	}
	return seeLog
}

// isOverload reports a request that was turned away untouched.
func isOverload(err error) bool {
	return errors.Is(err, catalog.ErrOverloaded) && !errors.Is(err, catalog.ErrUnknownOutcome)
}

// alarmInterval spaces out the errors that are logged for a cause that fails every request.
const alarmInterval = 10 * time.Second

type alarm struct{ last atomic.Pointer[time.Time] }

func (a *alarm) due() bool {
	last, now := a.last.Load(), time.Now()
	return (last == nil || now.Sub(*last) >= alarmInterval) && a.last.CompareAndSwap(last, &now)
}

// severity chooses the level of a request's log line, and the error that it shows.
func (s *Server) severity(r *http.Request, status int, err error) (slog.Level, error) {
	usual := slog.LevelInfo
	if isProbe(r) {
		usual = slog.LevelDebug
	}
	_, fenced := errors.AsType[*store.FormatError](err) // The heartbeat has said so, once.
	switch {
	case fenced, status < http.StatusInternalServerError, r.Context().Err() != nil, errors.Is(err, errStopping),
		errors.Is(err, signin.ErrIssuerDown): // The fetch has said so, once.
		return usual, err
	case errors.Is(err, catalog.ErrUnknownOutcome): // Each of these may need looking into.
	case isOverload(err) && !s.overloaded.due():
		return usual, err
	case errors.Is(err, store.ErrUnavailable) && !s.outage.due():
		return usual, store.ErrUnavailable
	}
	return slog.LevelError, err
}
