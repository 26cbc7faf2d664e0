package catalog

import (
	"errors"
	"fmt"

	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/warehouse"
)

// Refusal is a reason to refuse a request, for errors.Is. Receipts store these
// values, so they never change.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Each of these promises that nothing was applied.
const (
	ErrInvalid      Refusal = "invalid"
	ErrNoCatalog    Refusal = "no-catalog"
	ErrNoRef        Refusal = "no-ref" // or no such commit
	ErrRefExists    Refusal = "ref-exists"
	ErrStaleHead    Refusal = "stale-head"
	ErrReadOnly     Refusal = "read-only"
	ErrBelowHorizon Refusal = "below-horizon"
	ErrNoNamespace  Refusal = "no-namespace"
	ErrNoTable      Refusal = "no-table"
	ErrNoView       Refusal = "no-view"
	ErrNoFile       Refusal = "no-file"
	ErrExists       Refusal = "exists"
	ErrNotEmpty     Refusal = "not-empty"
	ErrConflict     Refusal = "conflict"
	ErrKeyReused    Refusal = "key-reused"
	ErrNoMetalake   Refusal = "no-metalake"
	ErrNoFileset    Refusal = "no-fileset"
	ErrNoLocation   Refusal = "no-location" // of that name, in a fileset
	ErrNoTopic      Refusal = "no-topic"
	ErrNoModel      Refusal = "no-model"
	ErrNoVersion    Refusal = "no-version"
	ErrNoLabel      Refusal = "no-label"
	ErrNoColumn     Refusal = "no-column"
	ErrNoEntry      Refusal = "no-entry" // of any kind
	ErrUnsupported  Refusal = "unsupported"
	ErrNoRule       Refusal = "no-rule"
	ErrNoRun        Refusal = "no-run" // of a bulk change
	ErrRule         Refusal = "rule"   // one has refused the write
	ErrPurged       Refusal = "purged" // and so it cannot be undropped
	ErrNoJob        Refusal = "no-job"
	ErrNoWebhook    Refusal = "no-webhook"
	ErrInUse        Refusal = "in-use"
	ErrForbidden    Refusal = "forbidden" // for want of a privilege
	ErrNoPrincipal  Refusal = "no-principal"
	ErrNoGroup      Refusal = "no-group"
	ErrNoRole       Refusal = "no-role"
	ErrNoHolder     Refusal = "no-holder" // of any kind
	ErrAmbiguous    Refusal = "ambiguous" // holders of several kinds have the name

	ErrMetalakeDisabled Refusal = "metalake-disabled"
	ErrCatalogDisabled  Refusal = "catalog-disabled"

	// ErrCursorExpired means that the change feed no longer has all that follows a cursor.
	ErrCursorExpired Refusal = "cursor-expired"

	// ErrSnapshotHeld must not make a client delete the snapshot's files.
	ErrSnapshotHeld Refusal = "snapshot-held"
)

// These are the server's failures. After any error that is neither a Refusal nor
// ErrUnknownOutcome, nothing was applied and the request may be sent again.
var (
	ErrUnknownOutcome = ledger.ErrUnknownOutcome
	ErrOverloaded     = ledger.ErrOverloaded
	ErrStorage        = warehouse.ErrUnavailable
	ErrDamaged        = errors.New("damaged metadata file")
)

// Error is a refusal. Its message is for the client, and Iceberg's clients match some of them.
type Error struct {
	Kind    Refusal `json:"kind"`
	Message string  `json:"message"`
}

func (e *Error) Unwrap() error { return e.Kind }
func (e *Error) Error() string { return e.Message }

func refuse(kind Refusal, format string, args ...any) error {
	return &Error{kind, fmt.Sprintf(format, args...)}
}

// classify turns the lower layers' refusals into an *Error, and leaves the rest.
func classify(err error) error {
	var lost *ledger.ConflictError
	switch {
	case errors.Is(err, iceberg.ErrConflict):
		return &Error{ErrConflict, err.Error()}
	case errors.Is(err, iceberg.ErrInvalid), errors.Is(err, warehouse.ErrRefused):
		return &Error{ErrInvalid, err.Error()}
	case errors.As(err, &lost):
		return refuse(ErrConflict, "The write %v; try again", lost)
	}
	return err
}

func firstError(errs ...error) error {
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}
