package admin

import (
	"net/http"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
)

// Clients go by these types, so they never change.
var refusals = wire.Refusals{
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

	catalog.ErrNoWebhook:        {Code: http.StatusNotFound, Type: "NoSuchWebhookException"},
	catalog.ErrCursorExpired:    {Code: http.StatusGone, Type: "CursorExpiredException"},
	catalog.ErrMetalakeDisabled: {Code: http.StatusForbidden, Type: "MetalakeDisabledException"},
	catalog.ErrCatalogDisabled:  {Code: http.StatusForbidden, Type: "CatalogDisabledException"},
}

// notApplied refuses a merge, and still says all that it found.
type notApplied struct {
	Reply  *wire.Error `json:"error"`
	Result mergeResult `json:",embed"`
}

func (n *notApplied) Error() string { return n.Reply.Message }

func (n *notApplied) send(w http.ResponseWriter) {
	_ = wire.SendStatus(w, n.Reply.Code, n) // Text and numbers cannot fail.
}
