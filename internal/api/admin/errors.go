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
	catalog.ErrKeyReused:    {Code: http.StatusUnprocessableEntity, Type: "IdempotencyKeyReusedException"},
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
