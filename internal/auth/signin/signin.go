// Package signin turns secrets into tokens, and tokens into identities.
//
// Invariant: only the check of a signature is ever cached. Expiry, and whether the key is still
// good, are judged on every request, so a revocation holds as soon as the node can read it.
package signin

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/maypok86/otter/v2"

	"github.com/tarncatalog/tarn/internal/auth"
)

// MaxTokenBytes is far above what a token with hundreds of groups needs.
const MaxTokenBytes = 48 << 10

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
	errNoToken = &Refusal{Reason: NoToken, Message: "Sign in: this server needs a bearer token"}
	errExpired = &Refusal{Reason: ExpiredToken, Message: "The token has expired"}
	errRevoked = &Refusal{Reason: BadToken, Message: "The token is not this server's, or its secret has been rotated or revoked"}
)

// Accounts returns what a name holds as of the request. The identity is nil if nobody can have the name.
type Accounts func(ctx context.Context, name string, groups []string) (*auth.Identity, []auth.Secret, error)

// Options configures an Authenticator.
type Options struct {
	Accounts      Accounts
	TokenLifetime time.Duration
	Now           func() time.Time // nil for the clock
}

// Authenticator is safe for concurrent use.
type Authenticator struct {
	Options
	proofs   *otter.Cache[string, *proof] // by token
	throttle *throttle
}

// proof is what a token says, under a signature that has been checked.
type proof struct {
	name    string
	expires time.Time
	key     string // that signed one of Tarn's own
}

// New returns an authenticator.
func New(opts Options) *Authenticator {
	if opts.Now == nil {
		opts.Now = time.Now
	}
	return &Authenticator{Options: opts, throttle: newThrottle(), proofs: otter.Must(&otter.Options[string, *proof]{
		MaximumWeight: 32 << 20,
		Weigher:       func(token string, _ *proof) uint32 { return uint32(2*len(token) + 200) },
	})}
}

// Authenticate returns who holds a bearer token.
func (a *Authenticator) Authenticate(ctx context.Context, token string) (*auth.Identity, error) {
	s, err := a.resume(ctx, token)
	return s.id, err
}

// session is a token that is good now.
type session struct {
	*proof
	id     *auth.Identity
	secret *auth.Secret // that earned one of Tarn's own
}

func (a *Authenticator) resume(ctx context.Context, token string) (s session, err error) {
	if token == "" {
		return s, errNoToken
	}
	now := a.Now()
	p, known := a.proofs.GetIfPresent(token)
	if !known {
		if p, err = a.verify(ctx, token); err != nil {
			return s, err
		}
		a.proofs.Set(token, p)
	}
	if !now.Before(p.expires) {
		return s, errExpired
	}
	id, secrets, err := a.Accounts(ctx, p.name, nil)
	if err != nil {
		return s, err
	}
	for i := range secrets {
		if secrets[i].Key == p.key && secrets[i].Live(now) {
			return session{p, id, &secrets[i]}, nil
		}
	}
	return s, errRevoked
}

// peek reads a token without believing it.
func peek(token string) (claims jwt.RegisteredClaims, keyID string, err error) {
	if len(token) > MaxTokenBytes {
		return claims, "", badToken("A token may hold at most %d KiB", MaxTokenBytes>>10)
	}
	parsed, _, err := jwt.NewParser().ParseUnverified(token, &claims)
	if errors.Is(err, jwt.ErrTokenUnverifiable) {
		return claims, "", badToken("The token's algorithm is not accepted")
	} else if err != nil {
		return claims, "", badToken("The bearer token is not a JWT. A secret is not a token: give it to the client as its credential")
	}
	keyID, _ = parsed.Header["kid"].(string)
	return claims, keyID, nil
}

func (a *Authenticator) verify(ctx context.Context, token string) (*proof, error) {
	claims, keyID, err := peek(token)
	if err != nil {
		return nil, err
	}
	if claims.Issuer == ownIssuer {
		return a.verifyOwn(ctx, token, claims, keyID)
	}
	return nil, badToken("The token's issuer is not one that this server trusts")
}
