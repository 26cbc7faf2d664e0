package icebergrest

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/catalog"
)

// wireError is the protocol's error. Java goes by Code and Type, others by the status.
type wireError struct {
	Message string `json:"message"`
	Type    string `json:"type"`
	Code    int    `json:"code"`
}

func (e *wireError) Error() string { return e.Message }

func failure(status int, typ, format string, args ...any) *wireError {
	return &wireError{fmt.Sprintf(format, args...), typ, status}
}

func badRequest(format string, args ...any) error {
	return failure(http.StatusBadRequest, "BadRequestException", format, args...)
}

var refusals = map[catalog.Refusal]wireError{
	catalog.ErrInvalid:      {Code: http.StatusBadRequest, Type: "IllegalArgumentException"},
	catalog.ErrNoCatalog:    {Code: http.StatusNotFound, Type: "NoSuchWarehouseException"},
	catalog.ErrNoNamespace:  {Code: http.StatusNotFound, Type: "NoSuchNamespaceException"},
	catalog.ErrNoTable:      {Code: http.StatusNotFound, Type: "NoSuchTableException"},
	catalog.ErrNoView:       {Code: http.StatusNotFound, Type: "NoSuchViewException"},
	catalog.ErrNoFile:       {Code: http.StatusNotFound, Type: "NotFoundException"},
	catalog.ErrExists:       {Code: http.StatusConflict, Type: "AlreadyExistsException"},
	catalog.ErrNotEmpty:     {Code: http.StatusConflict, Type: "NamespaceNotEmptyException"},
	catalog.ErrConflict:     {Code: http.StatusConflict, Type: "CommitFailedException"},
	catalog.ErrSnapshotHeld: {Code: http.StatusUnprocessableEntity, Type: "UnprocessableEntityException"},
	catalog.ErrKeyReused:    {Code: http.StatusUnprocessableEntity, Type: "UnprocessableEntityException"},
}

// translate keeps the protocol's promise that a 4xx means nothing was applied.
// A 503 has no Retry-After, which would make Java resend a commit by itself.
func translate(err error) *wireError {
	var wire *wireError
	var refusal *catalog.Error
	switch {
	case errors.Is(err, catalog.ErrUnknownOutcome):
		return failure(http.StatusInternalServerError, "CommitStateUnknownException", "Load the table or namespace before trying again: %v", err)
	case errors.As(err, &wire):
		return wire
	case errors.As(err, &refusal) && refusals[refusal.Kind].Code != 0:
		return &wireError{refusal.Message, refusals[refusal.Kind].Type, refusals[refusal.Kind].Code}
	case errors.Is(err, catalog.ErrDamaged):
		return failure(http.StatusInternalServerError, "ServiceFailureException", "%v", err)
	}
	return failure(http.StatusServiceUnavailable, "ServiceUnavailableException", "Nothing was changed: %v", err)
}

// ErrorBody returns an error in the protocol's shape.
func ErrorBody(status int, typ, message string) []byte {
	if len(message) > 16<<10 { // It may quote the request, at any length.
		message = message[:16<<10] + "..."
	}
	body, _ := json.Marshal(struct { // Text and a number cannot fail.
		Error wireError `json:"error"`
	}{wireError{message, typ, status}}, jsontext.AllowInvalidUTF8(true))
	return body
}

// SendError answers in the protocol's error shape.
func SendError(w http.ResponseWriter, status int, typ, message string) {
	body := ErrorBody(status, typ, message)
	startBody(w, status, len(body))
	_, _ = w.Write(body)
}
