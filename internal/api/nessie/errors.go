package nessie

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
)

// The codes from which a client picks its exception. The status alone means nothing to it.
const (
	codeBadRequest      = "BAD_REQUEST"
	codeNoRef           = "REFERENCE_NOT_FOUND"
	codeNoContent       = "CONTENT_NOT_FOUND"
	codeNoNamespace     = "NAMESPACE_NOT_FOUND"
	codeConflict        = "REFERENCE_CONFLICT"
	codeRefExists       = "REFERENCE_ALREADY_EXISTS"
	codeNamespaceExists = "NAMESPACE_ALREADY_EXISTS"
	codeNotEmpty        = "NAMESPACE_NOT_EMPTY"
	codeUnknown         = "UNKNOWN"
)

// apiError is a reply in Nessie's error shape.
type apiError struct {
	Status  int           `json:"status"`
	Reason  string        `json:"reason"`
	Message string        `json:"message"`
	Code    string        `json:"errorCode"`
	Details *errorDetails `json:"errorDetails,omitzero"`
	Trace   *string       `json:"serverStackTrace"` // always null

	resend bool
}

type errorDetails struct {
	Type      string     `json:"type"`
	Conflicts []conflict `json:"conflicts,omitzero"`
	Key       *key       `json:"contentKey,omitzero"`
}

type conflict struct {
	Type    string `json:"conflictType"`
	Key     *key   `json:"key"`
	Message string `json:"message"`
}

func (e *apiError) Error() string { return e.Message }

func refuse(status int, code, format string, args ...any) *apiError {
	return &apiError{Status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

func badRequest(format string, args ...any) error {
	return refuse(http.StatusBadRequest, codeBadRequest, format, args...)
}

// about names the key that an error is about.
func (e *apiError) about(path catalog.Path) error {
	e.Details = &errorDetails{Type: "CONTENT_KEY", Key: keyOf(path)}
	return e
}

func conflicting(message string, conflicts ...conflict) *apiError {
	e := refuse(http.StatusConflict, codeConflict, "%s", message)
	e.Details = &errorDetails{Type: "REFERENCE_CONFLICTS", Conflicts: conflicts}
	return e
}

var clashTypes = map[catalog.ClashReason]string{
	catalog.PathTaken:            "KEY_EXISTS",
	catalog.PathGone:             "KEY_DOES_NOT_EXIST",
	catalog.KindDiffers:          "PAYLOAD_DIFFERS",
	catalog.IDDiffers:            "CONTENT_ID_DIFFERS",
	catalog.ValueDiffers:         "VALUE_DIFFERS",
	catalog.DocumentationDiffers: "DOCUMENTATION_DIFFERS",
	catalog.ParentAbsent:         "NAMESPACE_ABSENT",
	catalog.ParentNotNamespace:   "NOT_A_NAMESPACE",
	catalog.NotEmptied:           "NAMESPACE_NOT_EMPTY",
}

var refusals = map[catalog.Refusal]apiError{
	catalog.ErrNoCatalog:        {Status: http.StatusNotFound, Code: codeUnknown},
	catalog.ErrNoRef:            {Status: http.StatusNotFound, Code: codeNoRef},
	catalog.ErrNoNamespace:      {Status: http.StatusNotFound, Code: codeNoNamespace},
	catalog.ErrRefExists:        {Status: http.StatusConflict, Code: codeRefExists},
	catalog.ErrExists:           {Status: http.StatusConflict, Code: codeNamespaceExists},
	catalog.ErrMetalakeDisabled: {Status: http.StatusForbidden, Code: "FORBIDDEN"},
	catalog.ErrForbidden:        {Status: http.StatusForbidden, Code: "FORBIDDEN"},
	catalog.ErrRule:             {Status: http.StatusForbidden, Code: "FORBIDDEN"},
	catalog.ErrCatalogDisabled:  {Status: http.StatusForbidden, Code: "FORBIDDEN"},
	catalog.ErrNotEmpty:         {Status: http.StatusConflict, Code: codeNotEmpty},
}

func (h *Handler) translate(err error) *apiError {
	if errors.Is(err, catalog.ErrUnknownOutcome) { // Whatever else it wraps.
		if held, ok := errors.AsType[*catalog.HeldFileError](err); ok {
			return refuse(http.StatusInternalServerError, codeUnknown, "%v", held)
		}
		return fromWire(wire.Failure(err, h.opts.Explain))
	}
	if reply, ok := errors.AsType[*apiError](err); ok {
		return reply
	}
	if reply, ok := errors.AsType[*wire.Error](err); ok {
		return fromWire(reply)
	}
	if e, ok := errors.AsType[*catalog.ClashError](err); ok {
		conflicts := make([]conflict, len(e.Clashes))
		for i, clash := range e.Clashes {
			conflicts[i] = conflict{clashTypes[clash.Reason], keyOf(clash.Path), clash.String()}
		}
		return conflicting(e.Error(), conflicts...)
	}
	refusal, ok := errors.AsType[*catalog.Error](err)
	if !ok {
		return fromWire(wire.Failure(err, h.opts.Explain))
	}
	if known, ok := refusals[refusal.Kind]; ok {
		return refuse(known.Status, known.Code, "%s", refusal.Message)
	}
	if refusal.Kind == catalog.ErrConflict {
		return conflicting(refusal.Message, conflict{Type: "UNKNOWN", Message: refusal.Message})
	}
	return refuse(http.StatusBadRequest, codeBadRequest, "%s", refusal.Message)
}

var statusCodes = map[int]string{
	http.StatusBadRequest:            codeBadRequest,
	http.StatusRequestEntityTooLarge: codeBadRequest,
	http.StatusForbidden:             "FORBIDDEN",
	http.StatusUnsupportedMediaType:  "UNSUPPORTED_MEDIA_TYPE",
	http.StatusServiceUnavailable:    "SERVICE_UNAVAILABLE",
}

func fromWire(e *wire.Error) *apiError {
	code, known := statusCodes[e.Code]
	if !known {
		code = codeUnknown
	}
	return &apiError{Status: e.Code, Code: code, Message: e.Message, resend: e.Resend()}
}

// Refuse answers, in Nessie's shape, a request that the server has stopped before or outside the handler.
func Refuse(w http.ResponseWriter, r *http.Request, e *wire.Error) { fromWire(e).send(w, r) }

func (e apiError) send(w http.ResponseWriter, r *http.Request) {
	e.Reason, e.Message = http.StatusText(e.Status), wire.Clip(e.Message)
	if spec, _ := strconv.Atoi(r.Header.Get("Nessie-Client-Spec")); spec < 2 {
		e.Details = nil // Older clients fail on a member that they do not know.
	}
	if e.resend {
		w.Header().Set("Retry-After", "1")
	}
	_ = wire.SendStatus(w, e.Status, e) // Text and numbers cannot fail.
}
