package signin

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
)

// algorithms are all asymmetric: with any other, whoever can check a token can make one.
var algorithms = []string{oidc.RS256, oidc.RS384, oidc.RS512, oidc.PS256, oidc.PS384, oidc.PS512, oidc.ES256, oidc.ES384, oidc.ES512, oidc.EdDSA}

func (a *Authenticator) verifyOIDC(ctx context.Context, from *keyring, token string, said claimed) (*proof, error) {
	// These save a fetch, and name the cause. The verifier judges them again.
	switch {
	case !slices.Contains(algorithms, said.algorithm):
		return nil, errAlgorithm
	case !slices.Contains(said.Audience, from.Audience):
		return nil, badToken("The token is not meant for this server: its audience must be %s", from.Audience)
	case said.ExpiresAt == nil:
		return nil, badToken("The token has no expiry")
	}
	set, err := from.current(ctx)
	if err != nil {
		return nil, err
	}
	p, err := a.verifyWith(ctx, from, set, token, said)
	// An unknown key may be a new one. So may any, for a token that names none.
	if errors.Is(err, errSignature) && (said.keyID == "" || len(set.named(said.keyID)) == 0) {
		if set, err = from.refetch(ctx); err == nil {
			p, err = a.verifyWith(ctx, from, set, token, said)
		}
	}
	return p, err
}

var errSignature = badToken("The token is not signed by a key that its issuer publishes, or is not valid yet")

func (a *Authenticator) verifyWith(ctx context.Context, from *keyring, set *keySet, token string, said claimed) (*proof, error) {
	keys := &oidc.StaticKeySet{PublicKeys: set.named(said.keyID)}
	verified, err := oidc.NewVerifier(from.URL, keys, &oidc.Config{ClientID: from.Audience, SupportedSigningAlgs: algorithms, Now: a.Now}).Verify(ctx, token)
	var claims map[string]any
	if _, expired := errors.AsType[*oidc.TokenExpiredError](err); expired {
		return nil, errExpired
	} else if err != nil || verified.Claims(&claims) != nil {
		return nil, errSignature
	}
	name, _ := claim(claims, from.NameClaim).(string)
	if name == "" {
		return nil, badToken("The token has no claim %s, which names its holder", from.NameClaim)
	}
	if verified := claims["email_verified"]; from.NameClaim == "email" && verified != true && verified != "true" {
		return nil, badToken("The token does not say that its email address is verified")
	}
	p := &proof{name: from.Alias + ":" + name, expires: verified.Expiry, issuer: from, keys: set}
	groups := claim(claims, from.GroupsClaim)
	list, isList := groups.([]any)
	if !isList {
		list = []any{groups}
	}
	for _, group := range list {
		if text, _ := group.(string); text != "" {
			p.groups = append(p.groups, from.Alias+":"+text)
		}
	}
	return p, nil
}

// claim finds a claim by its whole name, which may be a URL, or else by a path such as realm_access.roles.
func claim(claims map[string]any, name string) any {
	if value, found := claims[name]; found {
		return value
	}
	first, rest, nested := strings.Cut(name, ".")
	if inner, ok := claims[first].(map[string]any); ok && nested {
		return claim(inner, rest)
	}
	return nil
}
