package server

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"runtime/debug"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/tarncatalog/tarn/internal/api/admin"
	"github.com/tarncatalog/tarn/internal/api/gravitino"
	"github.com/tarncatalog/tarn/internal/api/nessie"
	"github.com/tarncatalog/tarn/internal/api/oauth"
	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/auth/signin"
	"github.com/tarncatalog/tarn/internal/web"
)

const requestIDHeader = "X-Request-Id"

// statusClientLeft stands, in metrics and traces, for a failure after the client
// had gone. A client's impatience must not look like a fault of the node's.
const statusClientLeft = 499

// api is a family of routes.
type api interface {
	Serve(http.ResponseWriter, *http.Request) (operation string, err error)
	Operation(*http.Request) string
}

// ServeHTTP gives each request an id, answers it, and then times, traces and logs it.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	start, id, probe := time.Now(), requestID(r), isProbe(r)
	w.Header()[requestIDHeader] = []string{id}
	if s.stopping.Load() {
		// Closing an idle connection could lose a request that is already on its way.
		w.Header().Set("Connection", "close")
	}
	to := s.iceberg
	switch {
	case admin.Owns(r):
		to = s.admin
	case nessie.Owns(r):
		to = s.nessie
	case gravitino.Owns(r):
		to = s.gravitino
	case web.Owns(r):
		to = web.Handler{}
	}
	var span trace.Span
	if s.traces != nil && !probe {
		ctx, begun := s.traces.Begin(r, s.operation(to, r), id)
		r, span = r.WithContext(ctx), begun
	}
	reply := &recorder{ResponseWriter: w, ctx: r.Context()}
	operation, err := s.answer(to, reply, r)
	now := time.Now()

	status := reply.status
	if status >= http.StatusInternalServerError && r.Context().Err() != nil {
		status = statusClientLeft
	}
	if !probe {
		if operation == "" {
			operation = s.operation(to, r)
		}
		s.metrics.Requests.Observe(operation, status, cmp.Or(reply.began, now).Sub(start))
	}
	if isOverload(err) {
		s.metrics.Refused.Inc()
	}
	if span != nil {
		s.traces.End(span, status, reply.principal)
	}
	level, err := s.severity(r, reply.status, err)
	if logs := s.log.Handler(); logs.Enabled(r.Context(), level) {
		// Headers, queries and bodies stay out: they may hold secrets.
		record := slog.NewRecord(now, level, "request", 0)
		record.AddAttrs(slog.String("request_id", id), slog.String("method", clip(r.Method, 20)), slog.String("path", clip(r.URL.EscapedPath(), 1024)),
			slog.Int("status", reply.status), slog.Int64("duration_us", now.Sub(start).Microseconds()))
		if reply.principal != "" {
			record.AddAttrs(slog.String("principal", reply.principal))
		}
		if reply.source != "" {
			record.AddAttrs(slog.String("source", reply.source))
		}
		if span != nil {
			record.AddAttrs(slog.String("trace_id", span.SpanContext().TraceID().String()))
		}
		if err != nil {
			record.AddAttrs(slog.String("error", err.Error()))
		}
		_ = logs.Handle(r.Context(), record)
	}
}

func clip(text string, limit int) string { return text[:min(len(text), limit)] }

func (s *Server) operation(to api, r *http.Request) string {
	switch {
	case s.isTokenRequest(to, r):
		return oauth.Operation
	case asksWays(r):
		return "get_sign_in"
	case admin.AsksDescription(r):
		return admin.DescriptionOperation
	}
	return to.Operation(r)
}

// answer returns no operation for a request that its API did not see through.
func (s *Server) answer(to api, w *recorder, r *http.Request) (operation string, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			if w.status == 0 {
				refuse(w, r, wire.Errorf(http.StatusInternalServerError, "ServiceFailureException", seeLog))
			}
		}
	}()
	if err := s.guard.check(r); err != nil {
		refuse(w, r, wire.Errorf(http.StatusForbidden, "ForbiddenException", "%v", err))
		return "", err
	}
	switch { // These need no sign-in.
	case isProbe(r):
		return "", s.answerProbe(w, r)
	case web.Owns(r):
		return to.Serve(w, r)
	case s.isTokenRequest(to, r):
		return "", s.answerToken(w, r)
	case asksWays(r):
		return "", wire.SendJSON(w, signin.Ways{Required: s.Auth, Issuers: s.access.issuers})
	case admin.AsksDescription(r):
		admin.SendDescription(w)
		return "", nil
	}
	ctx := r.Context()
	if !s.store.Exclusive() { // First, so that one query serves both sign-in and the request.
		ctx = s.catalogs.Begin(ctx, r.Method != http.MethodGet && r.Method != http.MethodHead)
	}
	if s.signIn != nil {
		if ctx, err = s.identify(ctx, w, r); err != nil {
			return "", err
		}
	}
	if ctx != r.Context() {
		r = r.WithContext(ctx)
	}
	operation, admitted, err := s.admission.serve(to, w, r)
	if !admitted {
		refuse(w, r, wire.Failure(err, s.explain))
	}
	return operation, err
}

// refuse sends one of the server's own errors, in the shape that the request's API has.
func refuse(w http.ResponseWriter, r *http.Request, e *wire.Error) {
	switch {
	case nessie.Owns(r):
		nessie.Refuse(w, r, e)
	case gravitino.Owns(r):
		gravitino.Refuse(w, e)
	default:
		e.Send(w)
	}
}

// requestID keeps the id that a proxy or a client chose, if it is short and plain.
func requestID(r *http.Request) string {
	if given := r.Header[requestIDHeader]; len(given) == 1 && given[0] != "" && len(given[0]) <= 128 &&
		!strings.ContainsFunc(given[0], func(c rune) bool { return c <= ' ' || c > '~' }) {
		return given[0]
	}
	return hex.EncodeToString(binary.BigEndian.AppendUint64(make([]byte, 0, 8), rand.Uint64()))
}

// recorder notes a reply's status, and whom it is for. Every handler calls WriteHeader.
type recorder struct {
	http.ResponseWriter
	ctx       context.Context // the request's
	status    int
	principal string
	source    string    // of a sign-in, or of a request that failed to
	began     time.Time // when a stream did
}

func (r *recorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}
