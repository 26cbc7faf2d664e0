package icebergrest

import (
	"errors"
	"net/http"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
)

func badRequest(format string, args ...any) error {
	return wire.Errorf(http.StatusBadRequest, "BadRequestException", format, args...)
}

var refusals = map[catalog.Refusal]wire.Error{
	catalog.ErrInvalid:          {Code: http.StatusBadRequest, Type: "IllegalArgumentException"},
	catalog.ErrNoCatalog:        {Code: http.StatusNotFound, Type: "NoSuchWarehouseException"},
	catalog.ErrNoRef:            {Code: http.StatusNotFound, Type: "NoSuchWarehouseException"}, // The ref is part of the warehouse's name.
	catalog.ErrReadOnly:         {Code: http.StatusBadRequest, Type: "ReadOnlyRefException"},
	catalog.ErrBelowHorizon:     {Code: http.StatusBadRequest, Type: "BadRequestException"},
	catalog.ErrStaleHead:        {Code: http.StatusConflict, Type: "CommitFailedException"},
	catalog.ErrRefExists:        {Code: http.StatusConflict, Type: "AlreadyExistsException"},
	catalog.ErrNoNamespace:      {Code: http.StatusNotFound, Type: "NoSuchNamespaceException"},
	catalog.ErrNoTable:          {Code: http.StatusNotFound, Type: "NoSuchTableException"},
	catalog.ErrNoView:           {Code: http.StatusNotFound, Type: "NoSuchViewException"},
	catalog.ErrNoFile:           {Code: http.StatusNotFound, Type: "NotFoundException"},
	catalog.ErrExists:           {Code: http.StatusConflict, Type: "AlreadyExistsException"},
	catalog.ErrNotEmpty:         {Code: http.StatusConflict, Type: "NamespaceNotEmptyException"},
	catalog.ErrConflict:         {Code: http.StatusConflict, Type: "CommitFailedException"},
	catalog.ErrUnsupported:      {Code: http.StatusBadRequest, Type: "UnsupportedOperationException"},
	catalog.ErrMetalakeDisabled: {Code: http.StatusForbidden, Type: "MetalakeDisabledException"},
	catalog.ErrCatalogDisabled:  {Code: http.StatusForbidden, Type: "CatalogDisabledException"},
	catalog.ErrForbidden:        {Code: http.StatusForbidden, Type: "ForbiddenException"},
	catalog.ErrRule:             {Code: http.StatusForbidden, Type: "RuleViolationException"},
	catalog.ErrSnapshotHeld:     {Code: http.StatusUnprocessableEntity, Type: "UnprocessableEntityException"},
	catalog.ErrKeyReused:        {Code: http.StatusUnprocessableEntity, Type: "UnprocessableEntityException"},
}

// translate keeps the protocol's promise that a 4xx means nothing was applied.
func (h *Handler) translate(err error) *wire.Error {
	var reply *wire.Error
	var refusal *catalog.Error
	switch {
	case errors.Is(err, catalog.ErrUnknownOutcome): // Whatever else it wraps.
	case errors.As(err, &reply):
		return reply
	case errors.As(err, &refusal) && refusals[refusal.Kind].Code != 0:
		return wire.Errorf(refusals[refusal.Kind].Code, refusals[refusal.Kind].Type, "%s", refusal.Message)
	}
	return wire.Failure(err, h.opts.Explain)
}
