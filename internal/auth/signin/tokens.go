package signin

import (
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/tarncatalog/tarn/internal/auth"
)

// ownIssuer is not a URL, so no OIDC issuer can have it.
const ownIssuer = "tarn"

var ownMethod = jwt.SigningMethodHS256

// Token is a bearer token for a principal.
type Token struct {
	Text      string
	Principal string
	Lifetime  time.Duration
}

// Credential is a client's id and secret. Each has all the spellings that the client may
// have meant, since only some escape what they put in a Basic header. There may be no id.
type Credential struct {
	IDs, Secrets []string
	// Source is the address that it came from.
	Source string
}

// SignIn trades a secret for a token.
func (a *Authenticator) SignIn(ctx context.Context, c Credential) (Token, error) {
	name, _ := auth.SecretOwner(c.Secrets[0])
	rightID := len(c.IDs) == 0 || slices.Contains(c.IDs, name)
	if !rightID {
		name = c.IDs[0]
	}
	_, secrets, err := a.Accounts(ctx, name, nil)
	if err != nil {
		return Token{}, err
	}
	now, found := a.Now(), -1
	wait := a.throttle.attempt(c.Source, name, now, func(throttled bool) bool {
		// A generated secret cannot be guessed, so its holder never pays for another's failures.
		found = slices.IndexFunc(secrets, func(s auth.Secret) bool {
			return rightID && s.Live(now) && (!throttled || !s.Chosen) && slices.ContainsFunc(c.Secrets, s.Matches)
		})
		return found >= 0
	})
	if found >= 0 {
		return a.issue(name, &secrets[found])
	}
	refusal := &Refusal{Reason: BadSecret, Message: "The client id or the secret is wrong, or the secret has been rotated or revoked"}
	if wait > 0 {
		refusal = &Refusal{Reason: Throttled, Message: "Too many failed sign-ins: check the client id and the secret, and wait", Wait: wait}
	}
	if len(secrets) > 0 {
		refusal.Principal = name
	}
	return Token{}, refusal
}

// Renew trades a good token for a fresh one, which ends with the same secret. Only its issuer can
// renew an OIDC token. Java asks all the same, and gets it back for as long as it has left.
func (a *Authenticator) Renew(ctx context.Context, token string) (Token, error) {
	s, err := a.resume(ctx, token)
	if err != nil {
		return Token{}, err
	}
	if s.issuer == nil {
		return a.issue(s.name, s.secret)
	}
	left := s.expires.Sub(a.Now())
	if left < time.Second {
		return Token{}, errExpired
	}
	return Token{token, s.name, left}, nil
}

// Names reports whether a token claims to be one that Tarn gave a principal. It proves nothing.
func Names(token, principal string) bool {
	said, err := peek(token)
	return err == nil && said.Issuer == ownIssuer && said.Subject == subject(principal)
}

// subject escapes a name so that the claims, in base64url, hold no "-" or "_". Gravitino's Python client reads them as plain base64.
func subject(name string) string { return strings.ReplaceAll(url.QueryEscape(name), "~", "%7E") }

func (a *Authenticator) issue(name string, secret *auth.Secret) (Token, error) {
	now, lifetime := a.Now(), a.TokenLifetime
	if secret.ExpiresMS != 0 {
		lifetime = min(lifetime, time.UnixMilli(secret.ExpiresMS).Sub(now))
	}
	token := jwt.NewWithClaims(ownMethod, jwt.RegisteredClaims{
		Issuer: ownIssuer, Subject: subject(name), ID: rand.Text(), IssuedAt: jwt.NewNumericDate(now),
		ExpiresAt: jwt.NewNumericDate(now.Add(lifetime + time.Second - 1)), // Rounded up, to last as long as is promised.
	})
	token.Header["kid"] = secret.ID
	text, err := token.SignedString([]byte(secret.Key))
	return Token{text, name, lifetime}, err
}

func (a *Authenticator) verifyOwn(ctx context.Context, token string, said claimed) (*proof, error) {
	name, _ := url.QueryUnescape(said.Subject)
	_, secrets, err := a.Accounts(ctx, name, nil)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(secrets, func(s auth.Secret) bool { return s.ID == said.keyID && s.Key != "" })
	if i < 0 {
		return nil, errRevoked
	}
	_, err = jwt.Parse(token, func(*jwt.Token) (any, error) { return []byte(secrets[i].Key), nil },
		jwt.WithValidMethods([]string{ownMethod.Alg()}), jwt.WithStrictDecoding(), jwt.WithExpirationRequired(), jwt.WithTimeFunc(a.Now))
	if errors.Is(err, jwt.ErrTokenExpired) {
		return nil, errExpired
	} else if err != nil {
		return nil, errRevoked
	}
	return &proof{name: name, expires: said.ExpiresAt.Time, key: secrets[i].Key}, nil
}
