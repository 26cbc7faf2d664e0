package server

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"runtime/debug"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/tarncatalog/tarn/internal/api/icebergrest"
)

const requestIDHeader = "X-Request-Id"

// ServeHTTP gives each request an id, answers it, and logs it.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	start, id := time.Now(), requestID(r)
	w.Header()[requestIDHeader] = []string{id}
	if s.stopping.Load() {
		w.Header().Set("Connection", "close")
	}
	reply := &recorder{ResponseWriter: w}
	err := s.answer(reply, r)

	level := slog.LevelInfo
	if reply.status >= http.StatusInternalServerError && r.Context().Err() == nil {
		level = slog.LevelError
	} else if r.URL.Path == "/healthz" || r.URL.Path == "/readyz" {
		level = slog.LevelDebug
	}
	if logs := s.log.Handler(); logs.Enabled(r.Context(), level) {
		// Headers, queries and bodies stay out: they may hold secrets.
		now := time.Now()
		record := slog.NewRecord(now, level, "request", 0)
		record.AddAttrs(slog.String("request_id", id), slog.String("method", r.Method), slog.String("path", r.URL.EscapedPath()),
			slog.Int("status", reply.status), slog.Int64("duration_us", now.Sub(start).Microseconds()))
		if err != nil {
			record.AddAttrs(slog.String("error", err.Error()))
		}
		_ = logs.Handle(r.Context(), record)
	}
}

func (s *Server) answer(w *recorder, r *http.Request) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			if w.status == 0 {
				icebergrest.SendError(w, http.StatusInternalServerError, "ServiceFailureException", "Tarn failed; its log has the cause under this request's id")
			}
		}
	}()
	if err := s.guard.check(r); err != nil {
		icebergrest.SendError(w, http.StatusForbidden, "ForbiddenException", err.Error())
		return err
	}
	switch r.URL.Path {
	case "/healthz":
		return sendHealth(w, nil)
	case "/metrics":
		promhttp.HandlerFor(s.metrics.Registry, promhttp.HandlerOpts{}).ServeHTTP(w, r)
		return nil
	case "/readyz":
		if s.stopping.Load() {
			http.Error(w, "the node is stopping", http.StatusServiceUnavailable)
			return nil
		}
		ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
		defer cancel()
		return sendHealth(w, s.catalogs.Ping(ctx))
	}
	if !s.store.Exclusive() {
		r = r.WithContext(s.catalogs.Begin(r.Context()))
	}
	return s.iceberg.Serve(w, r)
}

func sendHealth(w http.ResponseWriter, err error) error {
	if err != nil {
		http.Error(w, "the store does not answer", http.StatusServiceUnavailable)
		return err
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(http.StatusOK)
	_, _ = io.WriteString(w, "ok\n")
	return nil
}

// requestID keeps the id that a proxy or a client chose, if it is short and plain.
func requestID(r *http.Request) string {
	if given := r.Header[requestIDHeader]; len(given) == 1 && given[0] != "" && len(given[0]) <= 128 &&
		!strings.ContainsFunc(given[0], func(c rune) bool { return c <= ' ' || c > '~' }) {
		return given[0]
	}
	return hex.EncodeToString(binary.BigEndian.AppendUint64(make([]byte, 0, 8), rand.Uint64()))
}

// recorder notes a reply's status. Every handler calls WriteHeader.
type recorder struct {
	http.ResponseWriter
	status int
}

func (r *recorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}
