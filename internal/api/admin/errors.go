package admin

import (
	"errors"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
)

// Clients go by these types, so they never change.
var refusals = map[catalog.Refusal]wire.Error{
	catalog.ErrInvalid:      {Code: http.StatusBadRequest, Type: "IllegalArgumentException"},
	catalog.ErrReadOnly:     {Code: http.StatusBadRequest, Type: "ReadOnlyRefException"},
	catalog.ErrNoCatalog:    {Code: http.StatusNotFound, Type: "NoSuchWarehouseException"},
	catalog.ErrNoRef:        {Code: http.StatusNotFound, Type: "NoSuchRefException"},
	catalog.ErrNoNamespace:  {Code: http.StatusNotFound, Type: "NoSuchNamespaceException"},
	catalog.ErrNoFile:       {Code: http.StatusNotFound, Type: "NoSuchFileException"},
	catalog.ErrRefExists:    {Code: http.StatusConflict, Type: "RefAlreadyExistsException"},
	catalog.ErrStaleHead:    {Code: http.StatusConflict, Type: "StaleHeadException"},
	catalog.ErrConflict:     {Code: http.StatusConflict, Type: "CommitFailedException"},
	catalog.ErrBelowHorizon: {Code: http.StatusGone, Type: "BelowHorizonException"},
	catalog.ErrPurged:       {Code: http.StatusGone, Type: "PurgedException"},
	catalog.ErrKeyReused:    {Code: http.StatusUnprocessableEntity, Type: "IdempotencyKeyReusedException"},
	catalog.ErrSnapshotHeld: {Code: http.StatusUnprocessableEntity, Type: "UnprocessableEntityException"},
	catalog.ErrUnsupported:  {Code: http.StatusBadRequest, Type: "UnsupportedOperationException"},
	catalog.ErrExists:       {Code: http.StatusConflict, Type: "AlreadyExistsException"},
	catalog.ErrNotEmpty:     {Code: http.StatusConflict, Type: "NotEmptyException"},
	catalog.ErrInUse:        {Code: http.StatusConflict, Type: "InUseException"},
	catalog.ErrNoMetalake:   {Code: http.StatusNotFound, Type: "NoSuchMetalakeException"},
	catalog.ErrNoTable:      {Code: http.StatusNotFound, Type: "NoSuchTableException"},
	catalog.ErrNoView:       {Code: http.StatusNotFound, Type: "NoSuchViewException"},
	catalog.ErrNoFileset:    {Code: http.StatusNotFound, Type: "NoSuchFilesetException"},
	catalog.ErrNoLocation:   {Code: http.StatusNotFound, Type: "NoSuchLocationException"},
	catalog.ErrNoTopic:      {Code: http.StatusNotFound, Type: "NoSuchTopicException"},
	catalog.ErrNoModel:      {Code: http.StatusNotFound, Type: "NoSuchModelException"},
	catalog.ErrNoVersion:    {Code: http.StatusNotFound, Type: "NoSuchVersionException"},
	catalog.ErrNoLabel:      {Code: http.StatusNotFound, Type: "NoSuchLabelException"},
	catalog.ErrNoColumn:     {Code: http.StatusNotFound, Type: "NoSuchColumnException"},
	catalog.ErrNoEntry:      {Code: http.StatusNotFound, Type: "NoSuchEntryException"},
	catalog.ErrNoRule:       {Code: http.StatusNotFound, Type: "NoSuchRuleException"},
	catalog.ErrNoRun:        {Code: http.StatusNotFound, Type: "NoSuchRunException"},
	catalog.ErrNoJob:        {Code: http.StatusNotFound, Type: "NoSuchJobException"},
	catalog.ErrNoPrincipal:  {Code: http.StatusNotFound, Type: "NoSuchPrincipalException"},
	catalog.ErrNoGroup:      {Code: http.StatusNotFound, Type: "NoSuchGroupException"},
	catalog.ErrNoRole:       {Code: http.StatusNotFound, Type: "NoSuchRoleException"},
	catalog.ErrNoHolder:     {Code: http.StatusNotFound, Type: "NoSuchHolderException"},
	catalog.ErrAmbiguous:    {Code: http.StatusBadRequest, Type: "AmbiguousNameException"},
	catalog.ErrForbidden:    {Code: http.StatusForbidden, Type: "ForbiddenException"},
	catalog.ErrRule:         {Code: http.StatusForbidden, Type: "RuleViolationException"},

	catalog.ErrMetalakeDisabled: {Code: http.StatusForbidden, Type: "MetalakeDisabledException"},
	catalog.ErrCatalogDisabled:  {Code: http.StatusForbidden, Type: "CatalogDisabledException"},
}

// translate keeps the promise that a 4xx means nothing was applied.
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

// notApplied refuses a merge, and still says all that it found.
type notApplied struct {
	Reply  *wire.Error `json:"error"`
	Result mergeResult `json:",embed"`
}

func (n *notApplied) Error() string { return n.Reply.Message }

func (n *notApplied) send(w http.ResponseWriter) {
	body, _ := json.Marshal(n, jsontext.AllowInvalidUTF8(true)) // Text and numbers cannot fail.
	wire.StartBody(w, n.Reply.Code, len(body))
	_, _ = w.Write(body)
}
