// Package signin turns secrets into tokens, and tokens into identities.
//
// Invariant: only the check of a signature is ever cached. Expiry, and whether the key is still
// good, are judged on every request, so a revocation holds as soon as the node can read it.
package signin

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/maypok86/otter/v2"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/cache"
)

// MaxTokenBytes is far above what a token with hundreds of groups needs.
const MaxTokenBytes = 48 << 10

// Accounts returns what a name holds as of the request. The identity is nil if nobody can have the name.
type Accounts func(ctx context.Context, name string, groups []string) (*auth.Identity, []auth.Secret, error)

// Options configures an Authenticator.
type Options struct {
	Accounts      Accounts
	TokenLifetime time.Duration
	Issuers       []Issuer
	Logger        *slog.Logger
	Now           func() time.Time // nil for the clock
}

// Authenticator is safe for concurrent use.
type Authenticator struct {
	Options
	proofs   cache.Cache[string, *proof] // by token
	throttle *throttle
	keyrings map[string]*keyring // by issuer
	stop     context.CancelFunc
}

// proof is what a token says, under a signature that has been checked.
type proof struct {
	name    string
	groups  []string
	expires time.Time
	key     string // that signed one of Tarn's own

	issuer *keyring // nil for one of Tarn's own
	keys   *keySet  // of which one signed it
}

// New returns an authenticator, which fetches its issuers' keys in the background.
func New(opts Options) *Authenticator {
	if opts.Now == nil {
		opts.Now = time.Now
	}
	life, stop := context.WithCancel(context.Background())
	a := &Authenticator{Options: opts, throttle: newThrottle(), keyrings: map[string]*keyring{}, stop: stop}
	a.proofs = otter.Must(&otter.Options[string, *proof]{
		MaximumWeight: 32 << 20,
		Weigher:       func(token string, p *proof) uint32 { return uint32(2*len(token) + 64*len(p.groups) + 200) },
	})
	for _, issuer := range opts.Issuers {
		ring := &keyring{Issuer: issuer, life: life, web: IssuerClient(http.Client{}), log: opts.Logger, now: opts.Now}
		a.keyrings[issuer.URL] = ring
		ring.schedule()
	}
	return a
}

// Close ends the background work.
func (a *Authenticator) Close() {
	a.stop()
	for _, ring := range a.keyrings {
		ring.wait()
	}
}

// Enter checks a bearer token, and returns a context in which the request's calls are its holder's.
func (a *Authenticator) Enter(ctx context.Context, token string, mayWrite bool) (context.Context, error) {
	s, err := a.resume(ctx, token)
	if err != nil {
		return ctx, err
	} else if mayWrite && s.secret != nil {
		ctx = auth.WithSecret(ctx, s.secret.ID)
	}
	return auth.With(ctx, s.id), nil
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
	p, known := a.proofs.GetIfPresent(token)
	if known && p.issuer != nil { // A newer set of keys may lack this one.
		keys, err := p.issuer.current(ctx)
		if err != nil {
			return s, err
		}
		known = keys == p.keys
	}
	if !known {
		if p, err = a.verify(ctx, token); err != nil {
			return s, err
		}
		a.proofs.Set(token, p)
	}
	now := a.Now()
	if !now.Before(p.expires) {
		return s, errExpired
	}
	id, secrets, err := a.Accounts(ctx, p.name, p.groups)
	switch {
	case err != nil:
		return s, err
	case id == nil:
		return s, badToken("The token's name for its holder is not one that a principal can have")
	case p.issuer != nil:
		return session{proof: p, id: id}, nil
	}
	for i := range secrets {
		if secrets[i].Key == p.key && secrets[i].Live(now) {
			return session{p, id, &secrets[i]}, nil
		}
	}
	return s, errRevoked
}

// claimed is what a token says of itself, before anything has been checked.
type claimed struct {
	jwt.RegisteredClaims
	keyID, algorithm string
}

func peek(token string) (said claimed, err error) {
	if len(token) > MaxTokenBytes {
		return said, badToken("A token may hold at most %d KiB", MaxTokenBytes>>10)
	}
	parsed, _, err := jwt.NewParser().ParseUnverified(token, &said.RegisteredClaims)
	if errors.Is(err, jwt.ErrTokenUnverifiable) {
		return said, errAlgorithm
	} else if err != nil {
		return said, badToken("The bearer token is not a JWT. If it is a secret, give it to the client as its credential")
	}
	said.keyID, _ = parsed.Header["kid"].(string)
	said.algorithm = parsed.Method.Alg()
	return said, nil
}

func (a *Authenticator) verify(ctx context.Context, token string) (*proof, error) {
	said, err := peek(token)
	switch {
	case err != nil:
		return nil, err
	case said.Issuer == ownIssuer:
		return a.verifyOwn(ctx, token, said)
	case a.keyrings[said.Issuer] != nil:
		return a.verifyOIDC(ctx, a.keyrings[said.Issuer], token, said)
	}
	return nil, badToken("The token's issuer is not one that this server trusts")
}

// Claimant returns whom a token claims to be for, or "". It proves nothing.
func (a *Authenticator) Claimant(token string) string {
	said, err := peek(token)
	claims := jwt.MapClaims{}
	switch from := a.keyrings[said.Issuer]; {
	case err != nil:
	case said.Issuer == ownIssuer:
		name, _ := url.QueryUnescape(said.Subject)
		return name
	case from != nil:
		_, _, _ = jwt.NewParser().ParseUnverified(token, claims) // As it has just done.
		name, _ := claim(claims, from.NameClaim).(string)
		return from.Alias + ":" + name
	}
	return ""
}
