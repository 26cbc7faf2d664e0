// Package iceberg reads, checks, changes and writes Iceberg table and view
// metadata by the rules of the Java library. It does no I/O.
//
// Each part of a file (a snapshot, a schema, a ref) is kept as the JSON it
// arrived in, beside the few fields that the rules need, and a file is spliced
// from those parts. So unknown fields and exact numbers survive, and a commit
// parses only what it adds.
//
// Invariant: a part never changes once it has been read, and never points into
// a file that this package rendered. Versions of a table therefore share their
// parts freely, and none keeps an earlier version's file in memory.
package iceberg

import (
	"errors"
	"fmt"
	"strings"
)

// Every error of this package is one of these kinds. Its text is meant for the client.
var (
	// ErrInvalid marks a request or a file that can never be accepted as it is.
	ErrInvalid = errors.New("invalid metadata")
	// ErrConflict marks a commit that was prepared against an older state.
	ErrConflict = errors.New("conflicting commit")
)

type refusal struct {
	kind    error
	message string
}

func (r *refusal) Error() string { return r.message }
func (r *refusal) Unwrap() error { return r.kind }

// maxMessageBytes bounds a message, which may quote input of any size.
const maxMessageBytes = 2000

func refuse(kind error, format string, args ...any) error {
	message := fmt.Sprintf(format, args...)
	if len(message) > maxMessageBytes {
		message = message[:maxMessageBytes] + "..."
	}
	return &refusal{kind, strings.ToValidUTF8(message, "?")}
}

func invalid(format string, args ...any) error  { return refuse(ErrInvalid, format, args...) }
func conflict(format string, args ...any) error { return refuse(ErrConflict, format, args...) }
