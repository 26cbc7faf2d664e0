package icebergrest

import (
	"errors"
	"net/http"
	"strings"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
)

// Options configures a Handler.
type Options = wire.Options

// Handler serves the protocol under /v1 and /iceberg/v1. It does its own routing,
// because http.ServeMux cleans paths and decodes them in ways that change names.
type Handler struct {
	catalogs *catalog.Service
	opts     Options
}

// New returns a handler over a service's catalogs.
func New(catalogs *catalog.Service, opts Options) *Handler { return &Handler{catalogs, opts} }

// Serve answers any request. It returns the operation's name, and for the log the error that
// it sent. Of a refusal that is only the type: its text quotes the request, which may hold secrets.
func (h *Handler) Serve(w http.ResponseWriter, r *http.Request) (operation string, err error) {
	if operation, err = h.dispatch(w, r); err == nil {
		return operation, nil
	}
	reply := h.translate(err)
	reply.Send(w)
	if reply.Code < http.StatusInternalServerError {
		return operation, errors.New(reply.Type)
	}
	return operation, err
}

// Operation names what a request asks for, without doing it.
func (*Handler) Operation(r *http.Request) string {
	path, ours := cutRoot(r)
	if ours && path == "config" && r.Method == http.MethodGet {
		return getConfig
	}
	_, segments := cutPrefix(strings.Split(path, "/"))
	if rt, _ := findRoute(r.Method, segments); ours && rt != nil {
		return rt.name
	}
	return wire.UnknownOperation
}

func (h *Handler) dispatch(w http.ResponseWriter, r *http.Request) (operation string, err error) {
	path, ours := cutRoot(r)
	switch {
	case !ours:
		return wire.UnknownOperation, noRoute(w, r)
	case path == "config" && r.Method != http.MethodGet:
		return wire.UnknownOperation, noRoute(w, r, http.MethodGet)
	case path == "oauth/tokens":
		return wire.UnknownOperation, wire.Errorf(http.StatusNotAcceptable, "UnsupportedOperationException", "This server has no sign-in: connect without a credential")
	}
	q := &request{w: w, Request: r}
	if q.query, err = wire.Query(r); err != nil {
		return h.Operation(r), err
	}
	if path == "config" {
		return getConfig, h.config(q)
	}
	prefix, segments := cutPrefix(strings.Split(path, "/"))
	rt, allowed := findRoute(r.Method, segments)
	if rt == nil {
		return wire.UnknownOperation, noRoute(w, r, allowed...)
	}
	return rt.name, h.run(q, rt, prefix, segments)
}

func (h *Handler) run(q *request, rt *route, prefix string, segments []string) (err error) {
	q.kind = rt.kind
	if q.branch, err = h.catalogs.Branch(q.Context(), catalog.ParseName(prefix)); err != nil {
		return err
	}
	if err := q.resolvePath(segments); err != nil {
		return err
	}
	if q.Method != http.MethodPost && q.Method != http.MethodDelete {
		return rt.serve(q)
	}
	if q.body, err = wire.ReadBody(q.Request); err != nil {
		return err
	}
	if err := q.bindKey(segments); err != nil {
		return err
	}
	ctx, cancel := h.opts.WriteContext(q.Request)
	defer cancel()
	q.Request = q.WithContext(ctx)
	return rt.serve(q)
}

func cutRoot(r *http.Request) (path string, ours bool) {
	return strings.CutPrefix(strings.TrimPrefix(wire.RawPath(r), "/iceberg"), "/v1/")
}
