package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
)

// The kinds of failure. Match them with [errors.Is].
var (
	// ErrNotFound means that the namespace, table or other thing that the call
	// names does not exist. A table whose metadata file is missing is not of this
	// kind, nor is a 404 from something other than the catalog.
	ErrNotFound = errors.New("not found")
	// ErrUnknownWarehouse means that the server has no such catalog.
	ErrUnknownWarehouse = errors.New("unknown warehouse")
	// ErrAlreadyExists means that the name is taken.
	ErrAlreadyExists = errors.New("already exists")
	// ErrNotEmpty means that the namespace, catalog or metalake to drop still holds something.
	ErrNotEmpty = errors.New("not empty")
	// ErrConflict means that another writer got there first and nothing was
	// applied. Load the table again before retrying.
	ErrConflict = errors.New("conflict")
	// ErrInvalid means that the client or the server refused the request as
	// malformed. Nothing was applied.
	ErrInvalid = errors.New("invalid request")
	// ErrOutcomeUnknown means that a change may or may not have been applied.
	// Keep every file it refers to, and load the entry to find out.
	ErrOutcomeUnknown = errors.New("outcome unknown")

	// ErrUnknownRef means that the catalog has no such branch, tag or commit.
	ErrUnknownRef = errors.New("unknown ref")
	// ErrStaleHead means that a ref is not at the expected commit. Nothing was applied.
	ErrStaleHead = errors.New("stale expected head")
	// ErrReadOnly means that a change was sent to a tag or a commit.
	ErrReadOnly = errors.New("read-only ref")
	// ErrBelowHorizon means that files which a commit needs may have been
	// deleted, so no ref can be set to it and nothing can be brought back from it.
	ErrBelowHorizon = errors.New("below the horizon")
	// ErrMergeConflict means that a merge, a cherry-pick or a revert has
	// conflicts that no choice settles. Nothing was applied.
	ErrMergeConflict = errors.New("merge conflict")
	// ErrPurged means that the entry to undrop was purged, and that its hold has ended.
	ErrPurged = errors.New("purged")
	// ErrCursorExpired means that the change feed no longer has all that follows a cursor.
	// Read the catalog afresh, and watch it without one.
	ErrCursorExpired = errors.New("cursor expired")

	// ErrDisabled means that the catalog or its metalake is disabled. Nothing was applied.
	ErrDisabled = errors.New("disabled")
	// ErrInUse means that the catalog or metalake to drop is not disabled.
	ErrInUse = errors.New("in use")
	// ErrRuleViolation means that a [Rule] refused the change. Nothing was applied.
	ErrRuleViolation = errors.New("refused by a rule")

	// ErrUnauthenticated means that the server wants the caller to sign in, or has refused the credentials. Nothing was applied.
	ErrUnauthenticated = errors.New("not signed in")
	// ErrForbidden means that the caller lacks a privilege. It does not say that the object exists. Nothing was applied.
	ErrForbidden = errors.New("access denied")
)

// Error is a reply from the server that is not a success.
type Error struct {
	// StatusCode is the HTTP status.
	StatusCode int
	// Type is the server's name for the failure, such as
	// "NoSuchTableException". It is empty if the reply was not an Iceberg error.
	Type string
	// Message is for people. It may quote names, unescaped.
	Message string
	// RequestID is the X-Request-Id header, which finds the request in the
	// server's log. It may be empty.
	RequestID string

	kind error
}

// Error returns the message, with the status and the type.
func (e *Error) Error() string {
	if e.Type == "" {
		return fmt.Sprintf("%s (HTTP %d)", e.Message, e.StatusCode)
	}
	return fmt.Sprintf("%s (HTTP %d %s)", e.Message, e.StatusCode, e.Type)
}

// Is reports whether target is this error's kind.
func (e *Error) Is(target error) bool { return e.kind != nil && target == e.kind }

const maxErrorBytes = 1 << 20

// typedKinds holds the kinds of the errors whose type says more than their status.
var typedKinds = map[string]error{
	"NoSuchWarehouseException":  ErrUnknownWarehouse,
	"NoSuchRefException":        ErrUnknownRef,
	"RefAlreadyExistsException": ErrAlreadyExists,
	"StaleHeadException":        ErrStaleHead,
	"ReadOnlyRefException":      ErrReadOnly,
	"PurgedException":           ErrPurged,
	"CursorExpiredException":    ErrCursorExpired,
	"BelowHorizonException":     ErrBelowHorizon,
	"MergeConflictException":    ErrMergeConflict,
	"MetalakeDisabledException": ErrDisabled,
	"CatalogDisabledException":  ErrDisabled,
	"InUseException":            ErrInUse,
	"RuleViolationException":    ErrRuleViolation,
	"NotEmptyException":         ErrNotEmpty,
}

// readError turns a reply that is not a success into an *Error. If the reply
// can be a report, it fills that too, and so may be far longer.
func readError(resp *http.Response, mutation bool, report any) *Error {
	e := &Error{StatusCode: resp.StatusCode, RequestID: resp.Header.Get("X-Request-Id")}
	var body struct {
		Error struct{ Message, Type string }
	}
	limit := int64(maxErrorBytes)
	if report != nil {
		limit = maxReplyBytes
	}
	var content json.RawMessage
	if json.NewDecoder(io.LimitReader(resp.Body, limit)).Decode(&content) == nil && json.Unmarshal(content, &body) == nil {
		e.Message, e.Type = body.Error.Message, body.Error.Type
		if report != nil {
			_ = json.Unmarshal(content, report) // The error stands without it.
		}
	}
	if e.Message == "" {
		e.Message = "the server answered " + resp.Status + " with no Iceberg error message"
		if to, err := resp.Location(); err == nil {
			e.Message = fmt.Sprintf("the server redirects to %s://%s%s; use that server's address",
				to.Scheme, to.Host, to.EscapedPath())
		}
	}
	e.kind = kindOf(e.StatusCode, e.Type, mutation)
	return e
}

// wantsToken includes 419, which Iceberg's specification allows for a token that has expired.
func wantsToken(status int) bool { return status == http.StatusUnauthorized || status == 419 }

func kindOf(status int, errorType string, mutation bool) error {
	switch {
	case status >= 500, status == http.StatusFound, status == http.StatusSeeOther, status == http.StatusRequestTimeout:
		// 302 and 303 are also how a server says "done, the result is over there", and 408 how some proxies give up on one.
		if mutation {
			return ErrOutcomeUnknown
		}
	case typedKinds[errorType] != nil:
		return typedKinds[errorType]
	case errorType == "NamespaceNotEmptyException": // Servers send it with 400 or 409.
		return ErrNotEmpty
	case wantsToken(status):
		return ErrUnauthenticated
	case status == http.StatusForbidden:
		return ErrForbidden
	case status == http.StatusNotFound:
		// Iceberg's bare NotFoundException is about a file, not a catalog entry.
		if errorType != "" && errorType != "NotFoundException" {
			return ErrNotFound
		}
	case status == http.StatusConflict:
		if errorType == "AlreadyExistsException" {
			return ErrAlreadyExists
		}
		return ErrConflict
	case status == http.StatusBadRequest, status == http.StatusUnprocessableEntity,
		status == http.StatusRequestEntityTooLarge:
		return ErrInvalid
	}
	return nil
}

// invalidError is a request that the client refused to send.
type invalidError string

func invalidf(format string, args ...any) error { return invalidError(fmt.Sprintf(format, args...)) }

func (e invalidError) Error() string { return string(e) }
func (invalidError) Unwrap() error   { return ErrInvalid }
