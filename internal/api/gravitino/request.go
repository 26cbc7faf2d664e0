package gravitino

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
)

// request is one call, with what its URL names.
type request struct {
	*http.Request
	target
	ctx     context.Context // with a write's deadline
	query   url.Values
	body    []byte
	service *catalog.Service
	branch  *catalog.Branch // the default one, on a route inside a catalog
}

func (q *request) readBody() (err error) {
	if q.body, err = wire.ReadBody(q.Request); err != nil || len(q.body) == 0 {
		return err
	}
	return wire.CheckMedia(q.Request, mediaV1, mediaV2)
}

func (q *request) decode(into any) error { return wire.Decode(q.body, into) }

func (q *request) flag(name string) (bool, error) { return wire.Flag(q.query, name) }

func (q *request) metalake() string { return q.args["metalake"] }

func (q *request) catalogName() catalog.Name {
	return catalog.Name{Metalake: q.metalake(), Catalog: q.args["catalog"]}
}

func (q *request) schema() catalog.Path { return parseSchema(q.args["schema"]) }

func (q *request) path() catalog.Path { return q.schema().Child(q.args["name"]) }

// whichIsMissing tells a missing metalake from a missing catalog, which are one to the other protocols.
func (q *request) whichIsMissing(name catalog.Name, err error) error {
	if !errors.Is(err, catalog.ErrNoCatalog) {
		return err
	}
	if _, err := q.service.Metalake(q.ctx, name.Metalake); err != nil {
		return err
	}
	return refuse(catalog.ErrNoCatalog, "Catalog does not exist: %.200s", name)
}

func (q *request) enter(name catalog.Name) error {
	found, err := q.service.Catalog(q.ctx, name)
	if err == nil {
		q.branch, err = found.At(q.ctx, catalog.Revision{})
	}
	return q.whichIsMissing(name, err)
}

func inCatalog(serve func(*request) (reply, error)) func(*request) (reply, error) {
	return func(q *request) (reply, error) {
		if err := q.enter(q.catalogName()); err != nil {
			return nil, err
		}
		return serve(q)
	}
}

// dropped answers a drop, for which it is no error that the thing is not there.
func dropped(err error, absent ...catalog.Refusal) (reply, error) {
	for _, kind := range absent {
		if errors.Is(err, kind) && !errors.Is(err, catalog.ErrUnknownOutcome) {
			return reply{"dropped": false}, nil
		}
	}
	return reply{"dropped": true}, err
}

// each maps a slice.
func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// tryEach is each for a conversion that may fail.
func tryEach[T, U any](items []T, convert func(T) (U, error)) (_ []U, err error) {
	converted := make([]U, len(items))
	for i, item := range items {
		if converted[i], err = convert(item); err != nil {
			return nil, err
		}
	}
	return converted, nil
}
