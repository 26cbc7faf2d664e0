// Package wire holds what the HTTP APIs share: the shape of an error, the statuses
// of the server's own failures, and JSON replies.
package wire

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/catalog"
)

// These failures are safe to tell a client.
var (
	ErrTimedOut    = errors.New("the write ran out of time")
	ErrPartialBody = errors.New("the request's body did not arrive whole")
)

// Error is a reply in Iceberg's error shape. Java goes by Code and Type, others by the status.
type Error struct {
	Message string `json:"message"`
	Type    string `json:"type"`
	Code    int    `json:"code"`

	resend bool
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an error whose message is meant for the client.
func Errorf(status int, typ, format string, args ...any) *Error {
	return &Error{Message: fmt.Sprintf(format, args...), Type: typ, Code: status}
}

// WrongMethod refuses a request whose route takes other methods.
func WrongMethod(w http.ResponseWriter, r *http.Request, allowed ...string) *Error {
	methods := strings.Join(allowed, ", ")
	w.Header().Set("Allow", methods)
	return Errorf(http.StatusMethodNotAllowed, "MethodNotAllowedException", "This route takes %s, not %.20s", methods, r.Method)
}

// Explainer says as much of a failure's cause as a client may know.
type Explainer func(error) string

// Refusals gives the status and the type with which an API answers each kind of refusal.
type Refusals map[catalog.Refusal]Error

// Translate keeps the promise that a 4xx means nothing was applied.
func (table Refusals) Translate(err error, explain Explainer) *Error {
	var reply *Error
	var refusal *catalog.Error
	switch {
	case errors.Is(err, catalog.ErrUnknownOutcome): // Whatever else it wraps.
	case errors.As(err, &reply):
		return reply
	case errors.As(err, &refusal) && table[refusal.Kind].Code != 0:
		return Errorf(table[refusal.Kind].Code, table[refusal.Kind].Type, "%s", refusal.Message)
	}
	return Failure(err, explain)
}

// Failure answers for an error that is not the client's fault, and so never with a 4xx.
// Only overload gets a Retry-After, on which Java resends even a commit by itself.
func Failure(err error, explain Explainer) *Error {
	switch {
	case errors.Is(err, catalog.ErrUnknownOutcome):
		return Errorf(http.StatusInternalServerError, "CommitStateUnknownException", "Load the table or namespace before trying again: %s", explain(err))
	case errors.Is(err, catalog.ErrDamaged):
		return Errorf(http.StatusInternalServerError, "ServiceFailureException", "%v", err)
	}
	e := Errorf(http.StatusServiceUnavailable, "ServiceUnavailableException", "Nothing was changed: %s", explain(err))
	e.resend = errors.Is(err, catalog.ErrOverloaded)
	return e
}

// Resend reports that the reply should invite the client to send the request again.
func (e *Error) Resend() bool { return e.resend }

// Clip shortens a message, which may quote the request at any length.
func Clip(message string) string {
	if len(message) > 16<<10 {
		return message[:16<<10] + "..."
	}
	return message
}

// Body returns the error as JSON.
func (e Error) Body() []byte {
	e.Message = Clip(e.Message)
	body, _ := json.Marshal(struct { // Text and a number cannot fail.
		Error Error `json:"error"`
	}{e}, jsontext.AllowInvalidUTF8(true))
	return body
}

// Send answers with the error.
func (e *Error) Send(w http.ResponseWriter) {
	if e.resend {
		w.Header().Set("Retry-After", "1")
	}
	body := e.Body()
	StartBody(w, e.Code, len(body))
	_, _ = w.Write(body)
}
