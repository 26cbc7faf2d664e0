package gravitino

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
)

// A client picks its exception by the code, and then by the type. The status means nothing to it.
const (
	codeREST        = 1000
	codeIllegal     = 1001
	codeInternal    = 1002
	codeNotFound    = 1003
	codeExists      = 1004
	codeNotEmpty    = 1005
	codeUnsupported = 1006
	codeForbidden   = 1008
	codeNotInUse    = 1009
	codeInUse       = 1010
	codeConflict    = 1012
)

const (
	nounVersion = "ModelVersion"
	nounObject  = "MetadataObject"
)

// apiError is a reply in Gravitino's error shape.
type apiError struct {
	Code    int      `json:"code"`
	Type    string   `json:"type"`
	Message string   `json:"message"`
	Stack   []string `json:"stack"` // always empty: without one, Python drops the message

	status int
	resend bool
}

func (e *apiError) Error() string { return e.Message }

// exception is a kind of error. In its name, "*" stands for the route's noun.
type exception struct {
	status, code int
	name         string
}

func missing(noun string) exception {
	return exception{http.StatusNotFound, codeNotFound, "NoSuch" + noun}
}

func (x exception) with(noun, message string) *apiError {
	return &apiError{Code: x.code, Type: strings.Replace(x.name, "*", noun, 1) + "Exception", Message: message, status: x.status}
}

var illegal = exception{http.StatusBadRequest, codeIllegal, "IllegalArgument"}

var exceptions = map[catalog.Refusal]exception{
	catalog.ErrNoMetalake:       missing("Metalake"),
	catalog.ErrNoCatalog:        missing("Catalog"),
	catalog.ErrNoNamespace:      missing("Schema"),
	catalog.ErrNoTable:          missing("Table"),
	catalog.ErrNoView:           missing("View"),
	catalog.ErrNoColumn:         missing("Column"),
	catalog.ErrNoFileset:        missing("Fileset"),
	catalog.ErrNoLocation:       missing("LocationName"),
	catalog.ErrNoTopic:          missing("Topic"),
	catalog.ErrNoModel:          missing("Model"),
	catalog.ErrNoVersion:        missing(nounVersion),
	catalog.ErrNoLabel:          missing("Tag"),
	catalog.ErrNoPrincipal:      missing("User"),
	catalog.ErrNoGroup:          missing("Group"),
	catalog.ErrNoRole:           missing("Role"),
	catalog.ErrNoEntry:          missing(nounObject),
	catalog.ErrNoFile:           {http.StatusNotFound, codeNotFound, "NotFound"},
	catalog.ErrExists:           {http.StatusConflict, codeExists, "*AlreadyExists"},
	catalog.ErrNotEmpty:         {http.StatusConflict, codeNotEmpty, "NonEmpty*"},
	catalog.ErrInUse:            {http.StatusConflict, codeInUse, "*InUse"},
	catalog.ErrMetalakeDisabled: {http.StatusConflict, codeNotInUse, "MetalakeNotInUse"},
	catalog.ErrCatalogDisabled:  {http.StatusConflict, codeNotInUse, "CatalogNotInUse"},
	catalog.ErrConflict:         {http.StatusConflict, codeConflict, "OptimisticLock"},
	catalog.ErrForbidden:        {http.StatusForbidden, codeForbidden, "Forbidden"},
	catalog.ErrRule:             {http.StatusForbidden, codeForbidden, "Forbidden"},
	catalog.ErrUnsupported:      {http.StatusMethodNotAllowed, codeUnsupported, "UnsupportedOperation"},
}

func refuse(kind catalog.Refusal, format string, args ...any) error {
	return &catalog.Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) error { return refuse(catalog.ErrInvalid, format, args...) }

func unsupported(format string, args ...any) error {
	return refuse(catalog.ErrUnsupported, format, args...)
}

// landed keeps a failure that follows a write from being taken for a refusal.
func landed(err error) error {
	if err == nil {
		return nil
	}
	return errors.Join(catalog.ErrUnknownOutcome, err)
}

func (h *Handler) translate(err error, t target) *apiError {
	if errors.Is(err, catalog.ErrUnknownOutcome) { // Whatever else it wraps.
		failure := wire.Errorf(http.StatusInternalServerError, "", "The change may have been made. Look before trying again: %s", h.opts.Explain(err))
		return fromWire(failure)
	}
	if e, ok := errors.AsType[*apiError](err); ok {
		return e
	}
	if e, ok := errors.AsType[*wire.Error](err); ok {
		return fromWire(e)
	}
	refusal, ok := errors.AsType[*catalog.Error](err)
	if !ok {
		return fromWire(wire.Failure(err, h.opts.Explain))
	}
	x, noun := cmp.Or(exceptions[refusal.Kind], illegal), ""
	if t.route != nil {
		noun = t.noun
	}
	switch {
	case noun == nounVersion && x.code == codeExists:
		x.name = "ModelVersionAliasesAlreadyExist"
	case noun == nounObject && x.code == codeNotFound && refusal.Kind != catalog.ErrNoMetalake && refusal.Kind != catalog.ErrNoLabel:
		x = missing(nounObject)
	}
	return x.with(noun, refusal.Message)
}

func fromWire(from *wire.Error) *apiError {
	x := exception{from.Code, codeREST, "REST"}
	switch {
	case from.Code >= http.StatusInternalServerError:
		x.code, x.name = codeInternal, "Runtime"
	case from.Code == http.StatusForbidden:
		x.code, x.name = codeForbidden, "Forbidden"
	case from.Code == http.StatusBadRequest, from.Code == http.StatusRequestEntityTooLarge:
		x.code, x.name = illegal.code, illegal.name
	}
	e := x.with("", from.Message)
	e.resend = from.Resend()
	return e
}

// Refuse answers, in Gravitino's shape, a request that the server has stopped before or outside the handler.
func Refuse(w http.ResponseWriter, e *wire.Error) { fromWire(e).send(w, mediaV1) }

func (e apiError) send(w http.ResponseWriter, media string) {
	if e.Message = wire.Clip(e.Message); e.resend {
		w.Header().Set("Retry-After", "1")
	}
	_ = wire.SendAs(w, e.status, media, e) // Text and numbers cannot fail.
}
