// Package gravitino serves Gravitino's REST API, over each catalog's default branch.
//
// Invariant: a 4xx means that nothing was applied. So what fails after a write has landed goes through landed.
package gravitino

import (
	"errors"
	"net/http"
	"regexp"
	"strings"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
	"github.com/tarncatalog/tarn/internal/version"
)

// release is the Gravitino that Tarn stands in for. A client refuses a server whose major.minor is below its own.
const release = "1.3.1"

// Version 2 differs only in how tags are given to an object.
const (
	mediaV1 = "application/vnd.gravitino.v1+json"
	mediaV2 = "application/vnd.gravitino.v2+json"
)

var versionedMedia = regexp.MustCompile(`application/vnd\.gravitino\.v\d+\+json`)

// Handler serves every metalake under /api.
type Handler struct {
	service *catalog.Service
	opts    wire.Options
}

// New returns a handler over a service's metalakes.
func New(service *catalog.Service, opts wire.Options) *Handler { return &Handler{service, opts} }

// Owns reports whether a request is for this API, given that it is not for Nessie's, which is under /api too.
func Owns(r *http.Request) bool {
	return r.URL.Path == "/api" || strings.HasPrefix(r.URL.Path, "/api/")
}

// Operation names what a request asks for, without doing it.
func (*Handler) Operation(r *http.Request) string {
	return findRoute(r.Method, wire.RawPath(r)).operation()
}

// Serve answers any request. It returns the operation's name, and for the log the error that
// it sent. Of a refusal that is only the type: its text quotes the request, which may hold secrets.
func (h *Handler) Serve(w http.ResponseWriter, r *http.Request) (operation string, err error) {
	t := findRoute(r.Method, wire.RawPath(r))
	media, err := negotiate(r)
	switch {
	case err != nil:
	case t.route != nil:
		err = h.run(w, media, &request{Request: r, target: t, service: h.service})
	case len(t.allowed) > 0:
		err = wire.WrongMethod(w, r, t.allowed...)
	case t.unserved != "":
		err = unsupported("Tarn does not serve Gravitino's %s", t.unserved)
	default:
		err = wire.Errorf(http.StatusNotFound, "", "No such route: %.300q. Gravitino's API is at /api/metalakes, and Nessie's at /api/v2", r.URL.Path)
	}
	if err == nil {
		return t.operation(), nil
	}
	failure := h.translate(err, t)
	failure.send(w, media)
	if failure.status < http.StatusInternalServerError {
		err = errors.New(failure.Type)
	}
	return t.operation(), err
}

// negotiate returns the reply's media type, even with an error.
func negotiate(r *http.Request) (string, error) {
	asked := versionedMedia.FindAllString(strings.Join(r.Header.Values("Accept"), ","), -1)
	if len(asked) == 0 {
		asked = versionedMedia.FindAllString(r.Header.Get("Content-Type"), -1)
	}
	for _, media := range asked {
		if media == mediaV1 || media == mediaV2 {
			return media, nil
		}
	}
	if len(asked) > 0 {
		return mediaV1, wire.Errorf(http.StatusNotAcceptable, "", "Tarn speaks %s and %s, not %.60s", mediaV1, mediaV2, asked[0])
	}
	return mediaV1, nil
}

// reply is a success, less its code.
type reply map[string]any

func (h *Handler) run(w http.ResponseWriter, media string, q *request) (err error) {
	if q.query, err = wire.Query(q.Request); err != nil {
		return err
	}
	if q.ctx = q.Context(); q.method != http.MethodGet {
		if err := q.readBody(); err != nil {
			return err
		}
		ctx, cancel := h.opts.WriteContext(q.Request)
		defer cancel()
		q.ctx = ctx
	}
	answer, err := q.serve(q)
	if err != nil {
		return err
	}
	if answer["code"] = 0; answer["credentials"] != nil {
		w.Header().Set("Cache-Control", "no-store")
	}
	if err = wire.SendAs(w, http.StatusOK, media, answer); q.method != http.MethodGet {
		return landed(err)
	}
	return err
}

func getVersion(q *request) (reply, error) {
	if err := q.service.NeedSomeGrant(q.ctx); err != nil {
		return nil, err
	}
	return reply{"version": map[string]string{"version": release, "compileDate": "unknown", "gitCommit": "tarn " + version.String()}}, nil
}
