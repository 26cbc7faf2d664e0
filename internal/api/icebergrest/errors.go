package icebergrest

import (
	"net/http"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
)

var refusals = wire.Refusals{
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
