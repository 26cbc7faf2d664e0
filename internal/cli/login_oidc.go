package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/golang-jwt/jwt/v5"
	"github.com/spf13/cobra"
	"golang.org/x/oauth2"

	"github.com/tarncatalog/tarn/internal/auth/signin"
)

func askWays(ctx context.Context, web *http.Client, server string) (ways signin.Ways, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, server+signin.WaysPath, nil)
	if err != nil {
		return ways, err
	}
	resp, err := web.Do(req)
	if err != nil {
		return ways, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK || json.NewDecoder(io.LimitReader(resp.Body, 1<<20)).Decode(&ways) != nil {
		return ways, withHint(fmt.Errorf("%s does not say how to sign in (HTTP %d)", server, resp.StatusCode), "Check that it is Tarn's address, without /v1.")
	}
	return ways, nil
}

// oidcTokens is a person's sign-in. It keeps the issuer's address, so that the server cannot later redirect the refresh token.
type oidcTokens struct {
	TokenURL     string    `json:"token-url"`
	ClientID     string    `json:"client-id"`
	Audience     string    `json:"audience"`
	Token        string    `json:"token"`
	Renew        time.Time `json:"renew"`
	RefreshToken string    `json:"refresh-token,omitempty"`
}

func (t *oidcTokens) config() *oauth2.Config {
	return &oauth2.Config{ClientID: t.ClientID, Endpoint: oauth2.Endpoint{TokenURL: t.TokenURL, AuthStyle: oauth2.AuthStyleInParams}}
}

// take keeps whichever of a reply's tokens is meant for Tarn. An access token may be opaque, or for another audience.
func (t *oidcTokens) take(reply *oauth2.Token) error {
	idToken, _ := reply.Extra("id_token").(string)
	for _, token := range []string{reply.AccessToken, idToken} {
		var claims jwt.RegisteredClaims
		if _, _, err := jwt.NewParser().ParseUnverified(token, &claims); err == nil && claims.ExpiresAt != nil && slices.Contains(claims.Audience, t.Audience) {
			early := min(time.Minute, time.Until(claims.ExpiresAt.Time)/2)
			t.Token, t.Renew, t.RefreshToken = token, claims.ExpiresAt.Add(-early), cmp.Or(reply.RefreshToken, t.RefreshToken)
			return nil
		}
	}
	return fmt.Errorf("the issuer gave no JWT for the audience %q: the server's --oidc-issuer may need a scope or a resource", t.Audience)
}

// deviceFlow is RFC 8628.
func deviceFlow(cmd *cobra.Command, web *http.Client, issuers []signin.Issuer, alias string) (*oidcTokens, error) {
	var aliases []string
	for _, issuer := range issuers {
		aliases = append(aliases, issuer.Alias)
	}
	chosen := slices.Index(aliases, alias)
	switch {
	case len(issuers) == 0:
		return nil, errors.New("the server has no OIDC issuer")
	case alias == "" && len(issuers) == 1:
		chosen = 0
	case chosen < 0:
		return nil, usagef("choose one of the server's issuers with --issuer: %s", strings.Join(aliases, ", "))
	}
	issuer, ctx := issuers[chosen], oidc.ClientContext(cmd.Context(), signin.IssuerClient(*web))
	provider, err := oidc.NewProvider(ctx, issuer.URL)
	if err != nil {
		return nil, issuerFailure(err)
	}
	t := &oidcTokens{TokenURL: provider.Endpoint().TokenURL, ClientID: issuer.ClientID, Audience: issuer.Audience}
	config := t.config()
	if config.Scopes, config.Endpoint.DeviceAuthURL = issuer.Scopes, provider.Endpoint().DeviceAuthURL; config.Endpoint.DeviceAuthURL == "" {
		return nil, withHint(fmt.Errorf("%s has no device flow", issuer.URL), "Get a token from it in another way, and set TARN_TOKEN.")
	}
	var target []oauth2.AuthCodeOption
	if issuer.Resource != "" {
		target = append(target, oauth2.SetAuthURLParam("resource", issuer.Resource))
	} else if issuer.Audience != issuer.ClientID {
		target = append(target, oauth2.SetAuthURLParam("audience", issuer.Audience))
	}
	device, err := config.DeviceAuth(ctx, target...)
	if err != nil {
		return nil, issuerFailure(err)
	}
	cmd.PrintErrln(printable(fmt.Sprintf("Open %s and confirm the code %s", cmp.Or(device.VerificationURIComplete, device.VerificationURI), device.UserCode)))
	reply, err := config.DeviceAccessToken(ctx, device, target...)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, errors.New("the code ran out before it was confirmed")
	} else if err != nil {
		return nil, issuerFailure(err)
	}
	return t, t.take(reply)
}

// issuerFailure has no kind, which would bring a hint about Tarn's server, and none of a reply's body.
func issuerFailure(err error) error {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return fmt.Errorf("the issuer refused: %.100s %.300s", cmp.Or(refusal.ErrorCode, refusal.Response.Status), refusal.ErrorDescription)
	}
	return fmt.Errorf("the issuer failed: %.300s", err.Error())
}

// refreshing returns a source of l's token, which renews and saves it when it is due.
func (l login) refreshing(web *http.Client) func(context.Context) (string, error) {
	var mu sync.Mutex
	return func(ctx context.Context) (_ string, err error) {
		mu.Lock()
		defer mu.Unlock()
		if t := l.OIDC; t.RefreshToken != "" && time.Now().After(t.Renew) {
			if t, err = refresh(ctx, web, l.Server); err != nil {
				return "", withHint(fmt.Errorf("renew the sign-in: %w", err), "To sign in again, run: tarn login --server %s", shellWord(l.Server))
			}
			l.OIDC = t
		}
		return l.OIDC.Token, nil
	}
}

func refresh(ctx context.Context, web *http.Client, server string) (*oidcTokens, error) {
	file, unlock, err := lockLogin(ctx, server)
	if err != nil {
		return nil, err
	}
	defer unlock()
	l, err := loadLogin(server) // Another command may have just done it.
	if err != nil || l.OIDC == nil {
		return nil, cmp.Or(err, errors.New("it is no longer saved"))
	} else if time.Now().Before(l.OIDC.Renew) {
		return l.OIDC, nil
	}
	ctx = oidc.ClientContext(ctx, signin.IssuerClient(*web))
	reply, err := l.OIDC.config().TokenSource(ctx, &oauth2.Token{RefreshToken: l.OIDC.RefreshToken}).Token()
	if err != nil {
		return nil, issuerFailure(err)
	} else if err := l.OIDC.take(reply); err != nil {
		return nil, err
	}
	return l.OIDC, l.write(file)
}
