package signin

import (
	"fmt"
	"time"
)

// Reason says why a caller was turned away. Metrics have it as a label.
type Reason string

// The reasons.
const (
	NoToken      Reason = "no_token"
	BadToken     Reason = "bad_token"
	ExpiredToken Reason = "expired_token"
	BadSecret    Reason = "bad_secret"
	Throttled    Reason = "throttled"
)

// Reasons lists them all.
var Reasons = []Reason{NoToken, BadToken, ExpiredToken, BadSecret, Throttled}

// Refusal is a verdict on a credential. Any other error means that none could be reached.
type Refusal struct {
	Reason Reason
	// Message is for the caller and the log, and quotes nothing that was sent.
	Message string
	// Principal, for the log alone, is the existing principal whose secret was not matched.
	Principal string
	// Wait is how long a throttled caller should.
	Wait time.Duration
}

func (r *Refusal) Error() string { return r.Message }

func badToken(format string, args ...any) error {
	return &Refusal{Reason: BadToken, Message: fmt.Sprintf(format, args...)}
}

var (
	errNoToken   = &Refusal{Reason: NoToken, Message: "Sign in: this server needs a bearer token"}
	errExpired   = &Refusal{Reason: ExpiredToken, Message: "The token has expired"}
	errAlgorithm = &Refusal{Reason: BadToken, Message: "The token's algorithm is not accepted"}
	errRevoked   = &Refusal{Reason: BadToken, Message: "The token is not this server's, or its secret has been rotated or revoked"}
)
