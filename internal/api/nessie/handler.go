// Package nessie serves Nessie's REST API, versions 1 and 2. Each catalog is one Nessie repository.
//
// Invariant: a 4xx means that nothing was applied, since on one Iceberg deletes the metadata file
// that it sent. So once a write has landed, nothing that can fail stands between it and its reply.
package nessie

import (
	"errors"
	"net/http"
	"strings"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
)

// Handler serves the default catalog under /api, and each catalog under /nessie/NAME/api.
// It does its own routing, because a ref's name may hold slashes.
type Handler struct {
	catalogs *catalog.Service
	opts     wire.Options
	filters  filterCache
}

// New returns a handler over a service's catalogs.
func New(catalogs *catalog.Service, opts wire.Options) *Handler {
	return &Handler{catalogs, opts, newFilterCache()}
}

// Owns reports whether a request is for this API.
func Owns(r *http.Request) bool {
	path := r.URL.Path
	if rest, named := strings.CutPrefix(path, "/nessie/"); named { // Iceberg's protocol has routes there too.
		_, rest, _ = strings.Cut(rest, "/")
		return rest == "api" || strings.HasPrefix(rest, "api/")
	}
	return strings.HasPrefix(path, "/api/v1") || strings.HasPrefix(path, "/api/v2")
}

// Reads reports a request that only reads, though it is a POST. Iceberg loads every table with one.
func Reads(r *http.Request) bool {
	if !Owns(r) {
		return false
	}
	t, _ := findRoute(r.Method, wire.RawPath(r))
	return t.route != nil && !t.writes
}

// Operation names what a request asks for, without doing it.
func (*Handler) Operation(r *http.Request) string {
	t, _ := findRoute(r.Method, wire.RawPath(r))
	return t.operation()
}

// Serve answers any request. It returns the operation's name, and for the log the error that
// it sent. Of a refusal that is only the code: its text quotes the request, which may hold secrets.
func (h *Handler) Serve(w http.ResponseWriter, r *http.Request) (operation string, err error) {
	t, allowed := findRoute(r.Method, wire.RawPath(r))
	switch {
	case t.route != nil:
		err = h.run(&request{Request: r, w: w, target: t, service: h.catalogs, filters: h.filters})
	case len(allowed) > 0:
		err = wire.WrongMethod(w, r, allowed...)
	default:
		err = wire.Errorf(http.StatusNotFound, "", "No such route: %.300q. Nessie's API is at /api/v2, or /nessie/CATALOG/api/v2", r.URL.Path)
	}
	if err == nil {
		return t.operation(), nil
	}
	reply := h.translate(err)
	reply.send(w, r)
	if reply.Status < http.StatusInternalServerError {
		err = errors.New(reply.Code)
	}
	return t.operation(), err
}

func (h *Handler) run(q *request) (err error) {
	if q.query, err = wire.Query(q.Request); err != nil {
		return err
	}
	if q.Method == http.MethodPost || q.Method == http.MethodPut {
		if err := q.readBody(); err != nil {
			return err
		}
	}
	if q.ctx = q.Context(); q.writes {
		ctx, cancel := h.opts.WriteContext(q.Request)
		defer cancel()
		q.ctx = ctx
	}
	if q.catalog, err = h.catalogs.Catalog(q.ctx, catalog.ParseName(q.catalogName)); err != nil {
		return err
	}
	reply, err := q.serve(q)
	if err != nil {
		return err
	}
	if reply == nil {
		q.w.WriteHeader(http.StatusNoContent)
		return nil
	}
	if err = wire.SendJSON(q.w, reply); err != nil && q.writes {
		return errors.Join(catalog.ErrUnknownOutcome, err)
	}
	return err
}
