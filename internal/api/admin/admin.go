// Package admin serves Tarn's own API, for what no catalog protocol covers. It holds
// wire formats only, in types of its own: those of package catalog are free to change.
package admin

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
)

// Handler serves the routes under /tarn/v1.
type Handler struct {
	catalogs *catalog.Service
	opts     wire.Options
}

// New returns a handler over a service.
func New(catalogs *catalog.Service, opts wire.Options) *Handler { return &Handler{catalogs, opts} }

// route is one operation.
type route struct {
	name    string // in metrics and traces, so it never changes
	method  string
	pattern string
	serve   func(*request) error
}

// A write names its ref in the body, so a ref's slashes never compete with a route's.
var routes = []route{
	{"list_nodes", "GET", "nodes", listNodes},
	{"get_upgrade", "GET", "upgrade", getUpgrade},
	{"finalize_upgrade", "POST", "finalize-upgrade", finalizeUpgrade},
	{"get_catalog", "GET", "catalogs/{catalog}", getCatalog},
	{"configure_catalog", "POST", "catalogs/{catalog}/configure", configure},
	{"list_refs", "GET", "catalogs/{catalog}/refs", listRefs},
	{"get_ref", "GET", "catalogs/{catalog}/refs/{ref}", getRef},
	{"create_ref", "POST", "catalogs/{catalog}/create-ref", createRef},
	{"reset_ref", "POST", "catalogs/{catalog}/reset-ref", resetRef},
	{"delete_ref", "POST", "catalogs/{catalog}/delete-ref", deleteRef},
	{"restore_ref", "POST", "catalogs/{catalog}/restore-ref", restoreRef},
	{"get_ref_log", "GET", "catalogs/{catalog}/ref-log", refLog},
	{"get_log", "GET", "catalogs/{catalog}/log", commitLog},
	{"get_diff", "GET", "catalogs/{catalog}/diff", diff},
	{"search", "GET", "catalogs/{catalog}/search", search},
	{"merge", "POST", "catalogs/{catalog}/merge", merge},
	{"cherry_pick", "POST", "catalogs/{catalog}/cherry-pick", cherryPick},
	{"revert", "POST", "catalogs/{catalog}/revert", revert},
	{"migrate", "POST", "catalogs/{catalog}/migrate", migrate},
}

// defaultCatalog stands in a path for the server's default catalog. No catalog has this name.
const defaultCatalog = "~"

// cutRoot returns the path after /tarn/v1/. A client's base URL may end in /iceberg, as the catalog's may.
func cutRoot(r *http.Request) (path string, ours bool) {
	return strings.CutPrefix(strings.TrimPrefix(wire.RawPath(r), "/iceberg"), "/tarn/v1/")
}

// Owns reports whether a request is for this API.
func Owns(r *http.Request) bool {
	_, ours := cutRoot(r)
	return ours
}

// match returns a request's route, whatever its method, and the names in its path.
func match(r *http.Request) (_ *route, catalogName, ref string) {
	path, _ := cutRoot(r)
	parts := strings.SplitN(path, "/", 4)
	// net/http has refused a path that cannot be unescaped.
	if len(parts) > 1 && parts[1] != "" {
		catalogName, _ = url.PathUnescape(parts[1])
		parts[1] = "{catalog}"
	}
	if len(parts) > 3 && parts[3] != "" {
		ref, _ = url.PathUnescape(parts[3])
		parts[3] = "{ref}"
	}
	pattern := strings.Join(parts, "/")
	for i := range routes {
		if routes[i].pattern == pattern {
			return &routes[i], catalogName, ref
		}
	}
	return nil, "", ""
}

// Operation names what a request asks for, without doing it.
func (*Handler) Operation(r *http.Request) string {
	if rt, _, _ := match(r); rt != nil && rt.method == r.Method {
		return rt.name
	}
	return wire.UnknownOperation
}

// Serve answers any request. It returns the operation's name, and for the log the error that
// it sent. Of a refusal that is only the type: its text quotes the request.
func (h *Handler) Serve(w http.ResponseWriter, r *http.Request) (operation string, err error) {
	if operation, err = h.Operation(r), h.dispatch(w, r); err == nil {
		return operation, nil
	}
	if refusal, ok := errors.AsType[*notApplied](err); ok {
		refusal.send(w)
		return operation, errors.New(refusal.Reply.Type)
	}
	reply := h.translate(err)
	if reply.Send(w); reply.Code < http.StatusInternalServerError {
		return operation, errors.New(reply.Type)
	}
	return operation, err
}

func (h *Handler) dispatch(w http.ResponseWriter, r *http.Request) (err error) {
	rt, name, ref := match(r)
	if rt == nil {
		return wire.Errorf(http.StatusNotFound, "NotFoundException", "No such route: %s %.200s", r.Method, r.URL.EscapedPath())
	} else if rt.method != r.Method {
		return wire.WrongMethod(w, r, rt.method)
	}
	q := &request{Request: r, w: w, service: h.catalogs, ref: ref}
	if q.query, err = wire.Query(r); err != nil {
		return err
	}
	switch name {
	case "":
		return rt.serve(q)
	case defaultCatalog:
		name = ""
	}
	if q.catalog, err = h.catalogs.Catalog(r.Context(), catalog.ParseName(name)); err != nil {
		return err
	}
	if r.Method == http.MethodGet {
		return rt.serve(q)
	}
	if len(q.query) > 0 { // Ignoring "?dry-run=true" would do what it was meant to prevent.
		return wire.BadRequest("This route takes no query: put its options in the body")
	}
	if q.body, err = wire.ReadBody(r); err != nil {
		return err
	}
	if once, err := wire.Once(r, "/tarn/v1/"+rt.pattern, nil, q.body); err != nil {
		return err
	} else if once != nil {
		q.catalog = q.catalog.Once(*once)
	}
	ctx, cancel := h.opts.WriteContext(r)
	defer cancel()
	q.Request = r.WithContext(ctx)
	return rt.serve(q)
}
