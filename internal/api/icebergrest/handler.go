package icebergrest

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
)

// Options configures a Handler.
type Options = wire.Options

// Handler serves the protocol under each root that parseAddress knows. It does its own
// routing, because http.ServeMux cleans paths and decodes them in ways that change names.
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
	reply := refusals.Translate(err, h.opts.Explain)
	reply.Send(w)
	if reply.Code < http.StatusInternalServerError {
		return operation, errors.New(reply.Type)
	}
	return operation, err
}

// Operation names what a request asks for, without doing it.
func (*Handler) Operation(r *http.Request) string {
	a, ours := parseAddress(r)
	if ours && a.rest == "config" && r.Method == http.MethodGet {
		return getConfig
	}
	_, segments := a.cutPrefix()
	if rt, _ := findRoute(r.Method, segments); ours && rt != nil {
		return rt.name
	}
	return wire.UnknownOperation
}

func (h *Handler) dispatch(w http.ResponseWriter, r *http.Request) (operation string, err error) {
	a, ours := parseAddress(r)
	switch {
	case !ours:
		return wire.UnknownOperation, noRoute(w, r)
	case a.rest == "config" && r.Method != http.MethodGet:
		return wire.UnknownOperation, noRoute(w, r, http.MethodGet)
	case a.rest == "oauth/tokens":
		return wire.UnknownOperation, wire.Errorf(http.StatusNotAcceptable, "UnsupportedOperationException", "This server has no sign-in: connect without a credential")
	}
	q := &request{w: w, Request: r}
	if q.query, err = wire.Query(r); err != nil {
		return h.Operation(r), err
	}
	if a.rest == "config" {
		return getConfig, h.config(q, a)
	}
	prefix, segments := a.cutPrefix()
	rt, allowed := findRoute(r.Method, segments)
	if rt == nil {
		return wire.UnknownOperation, noRoute(w, r, allowed...)
	}
	connected, err := a.warehouse(prefix)
	if err != nil {
		return rt.name, err
	}
	q.prefix = prefix
	return rt.name, h.run(q, rt, connected, segments)
}

func (h *Handler) run(q *request, rt *route, w warehouse, segments []string) (err error) {
	q.kind, q.readOnly = rt.kind, rt.name == signRequest
	if q.branch, err = h.catalogs.At(q.Context(), w.name, w.rev); errors.Is(err, catalog.ErrNoRef) {
		c, failure := h.catalogs.Catalog(q.Context(), w.name)
		if failure != nil {
			return failure
		}
		err = q.refuse(c, err)
	} else if errors.Is(err, catalog.ErrForbidden) && q.writes() {
		return h.refuseUnlessResent(q, w.name, err)
	}
	if err != nil {
		return err
	}
	if err := q.resolvePath(segments); err != nil {
		return err
	}
	if q.writes() {
		if q.body, err = wire.ReadBody(q.Request); err != nil {
			return err
		}
		if err := q.bindKey(w.rev, segments); err != nil {
			return err
		}
		ctx, cancel := h.opts.WriteContext(q.Request)
		defer cancel()
		q.Request = q.WithContext(ctx)
	}
	if namesEntry(segments) {
		q.spelled = q.path.Name()
		if err := q.locate(existing(&q.path)); err != nil {
			return err
		}
	}
	return rt.serve(q)
}

// refuseUnlessResent is for a write whose sender has lost their last grant. If its first copy was
// answered, a 403 would make the client delete the files of a commit that may have landed.
func (h *Handler) refuseUnlessResent(q *request, name catalog.Name, refusal error) error {
	once, _ := wire.Once(q.Request, "", nil, nil)
	if once == nil {
		return refusal
	}
	used, err := h.catalogs.KeyUsed(q.Context(), name, h.catalogs.Caller(q.Context()).Name, once.Key)
	if !used && err == nil {
		return refusal
	}
	return errors.Join(catalog.ErrUnknownOutcome, cmp.Or(err, refusal))
}
