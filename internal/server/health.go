package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/tarncatalog/tarn/internal/store"
)

const readyTimeout = 2 * time.Second

var errStopping = errors.New("the node is stopping")

// isProbe picks out the routes that watch the node. They are never refused for load, timed or traced.
func isProbe(r *http.Request) bool {
	return r.URL.Path == "/healthz" || r.URL.Path == "/readyz" || r.URL.Path == "/metrics"
}

func (s *Server) answerProbe(w *recorder, r *http.Request) error {
	switch r.URL.Path {
	case "/metrics":
		if err := s.mayScrape(w, r); err != nil {
			return err
		}
		w.status = http.StatusOK // This handler sets only other statuses.
		s.scrape.ServeHTTP(w, r)
		return nil
	case "/readyz":
		if s.stopping.Load() {
			http.Error(w, errStopping.Error(), http.StatusServiceUnavailable)
			return errStopping
		}
		if err := s.ping(); err != nil {
			why := "the store does not answer"
			if fenced, ok := errors.AsType[*store.FormatError](err); ok {
				why = fenced.Error()
			}
			http.Error(w, why, http.StatusServiceUnavailable)
			return err
		}
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(http.StatusOK)
	_, _ = io.WriteString(w, "ok\n")
	return nil
}

// ping keeps its own time, since a query to a silent database runs to the store's longer
// limit. Probes share a query, so any number of them cost one connection.
func (s *Server) ping() error {
	answer := s.pings.DoChan("", func() (any, error) { return nil, s.catalogs.Ping(context.Background()) })
	select {
	case result := <-answer:
		return result.Err
	case <-time.After(readyTimeout):
		return fmt.Errorf("%w: no answer in %v", store.ErrUnavailable, readyTimeout)
	}
}
