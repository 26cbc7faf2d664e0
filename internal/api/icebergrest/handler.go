package icebergrest

import (
	"errors"
	"net/http"
	"strings"

	"github.com/tarncatalog/tarn/internal/catalog"
)

// Handler serves the protocol under /v1 and /iceberg/v1. It does its own routing,
// because http.ServeMux cleans paths and decodes them in ways that change names.
type Handler struct {
	catalogs *catalog.Service
}

// New returns a handler over a service's catalogs.
func New(catalogs *catalog.Service) *Handler { return &Handler{catalogs} }

// Serve answers any request. It returns the error that it sent, if any, for the log.
// Of a refusal that is only the type: its text quotes the request, which may hold secrets.
func (h *Handler) Serve(w http.ResponseWriter, r *http.Request) error {
	err := h.dispatch(w, r)
	if err == nil {
		return nil
	}
	wire := translate(err)
	SendError(w, wire.Code, wire.Type, wire.Message)
	if wire.Code < http.StatusInternalServerError {
		return errors.New(wire.Type)
	}
	return err
}

func (h *Handler) dispatch(w http.ResponseWriter, r *http.Request) error {
	path, ours := strings.CutPrefix(strings.TrimPrefix(rawPath(r), "/iceberg"), "/v1/")
	switch {
	case !ours:
		return noRoute(w, r)
	case path == "config" && r.Method != http.MethodGet:
		return noRoute(w, r, http.MethodGet)
	case path == "oauth/tokens":
		return failure(http.StatusNotAcceptable, "UnsupportedOperationException", "This server has no sign-in: connect without a credential")
	}
	q := &request{w: w, Request: r}
	if err := q.parseQuery(); err != nil {
		return err
	}
	if path == "config" {
		return h.config(q)
	}
	prefix, segments := cutPrefix(strings.Split(path, "/"))
	rt, err := findRoute(w, r, segments)
	if err != nil {
		return err
	}
	q.kind = rt.kind
	if q.branch, err = h.catalogs.Branch(r.Context(), catalog.ParseName(prefix)); err != nil {
		return err
	}
	if err := q.resolvePath(segments); err != nil {
		return err
	}
	if r.Method == http.MethodPost || r.Method == http.MethodDelete {
		if err := q.readBody(); err != nil {
			return err
		}
		if err := q.bindKey(segments); err != nil {
			return err
		}
	}
	return rt.serve(q)
}

// rawPath is the path as it was sent. URL.EscapedPath would rebuild one that holds
// a stray byte, such as unescaped UTF-8, and turn its "%2F" into a slash.
func rawPath(r *http.Request) string {
	if r.URL.RawPath != "" {
		return r.URL.RawPath
	}
	return r.URL.EscapedPath()
}
