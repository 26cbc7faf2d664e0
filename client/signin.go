package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// WithToken sends a bearer token with each request: one of Tarn's own, or an OIDC issuer's.
func WithToken(token string) Option {
	return WithTokenSource(func(context.Context) (string, error) { return token, nil })
}

// WithTokenSource is [WithToken] for a token that changes. Each request calls source, and several may at once.
func WithTokenSource(source func(context.Context) (string, error)) Option {
	return Option{func(c *Client) {
		c.token = func(ctx context.Context, _ string) (string, error) { return source(ctx) }
	}}
}

// WithSecret signs in as a service principal, at the server's token route, and again
// whenever the token runs out. Tarn needs no id. If it has no sign-in, the secret is ignored.
func WithSecret(id, secret string) Option {
	return Option{func(c *Client) {
		c.token = (&secretSource{client: c, id: id, secret: secret, turn: make(chan struct{}, 1)}).token
	}}
}

// tokenFunc returns the token to send, or "" for none. It is told of one that the server has just refused.
type tokenFunc func(ctx context.Context, refused string) (string, error)

// exchange sends a request with a token. A 401 comes before any effect, so it is sent
// again if there is a newer token. An error is a signInError only if nothing was applied.
func (c *Client) exchange(req *http.Request) (*http.Response, error) {
	if c.token == nil {
		return c.http.Do(req)
	}
	token, err := c.token(req.Context(), "")
	if err != nil {
		return nil, signInError{err}
	}
	resp, err := c.sendAs(req, token)
	if err != nil || resp.StatusCode != http.StatusUnauthorized {
		return resp, err
	}
	fresh, err := c.token(req.Context(), cmp.Or(token, "none"))
	if err == nil && fresh == token {
		return resp, nil
	}
	_ = resp.Body.Close()
	if err != nil {
		return nil, signInError{err}
	}
	return c.sendAs(req, fresh)
}

func (c *Client) sendAs(req *http.Request, token string) (_ *http.Response, err error) {
	req = req.Clone(req.Context())
	if req.GetBody != nil {
		if req.Body, err = req.GetBody(); err != nil {
			return nil, signInError{err}
		}
	}
	if token = strings.TrimSpace(token); strings.ContainsFunc(token, func(c rune) bool { return c <= ' ' || c > '~' }) {
		return nil, signInError{invalidf("a token is one word of printable ASCII")}
	} else if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	return c.http.Do(req)
}

type signInError struct{ error }

// secretSource trades a secret for tokens, one request at a time.
type secretSource struct {
	client     *Client
	id, secret string

	turn    chan struct{} // a lock whose waiters can be cancelled
	current string
	renew   time.Time
}

func (s *secretSource) token(ctx context.Context, refused string) (string, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
	if time.Now().Before(s.renew) && refused != cmp.Or(s.current, "none") {
		return s.current, nil
	}
	asked := time.Now()
	token, lifetime, err := s.fetch(ctx)
	if err == nil {
		s.current, s.renew = token, asked.Add(lifetime-lifetime/10)
	}
	return token, err
}

func (s *secretSource) fetch(ctx context.Context) (token string, lifetime time.Duration, err error) {
	form := url.Values{"grant_type": {"client_credentials"}, "scope": {"catalog"}, "client_secret": {s.secret}}
	if s.id != "" {
		form.Set("client_id", s.id)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.client.base+"/v1/oauth/tokens", strings.NewReader(form.Encode()))
	if err != nil {
		return "", 0, err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	req.Header.Set("User-Agent", userAgent)
	direct := *s.client.http // A redirect would hand the secret to whoever it names.
	direct.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	resp, err := direct.Do(req)
	if err != nil {
		return "", 0, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxErrorBytes))
	if err != nil {
		return "", 0, err
	}
	var reply struct {
		Token       string `json:"access_token"`
		Seconds     int32  `json:"expires_in"`
		Description string `json:"error_description"`
	}
	_ = json.Unmarshal(body, &reply) // An error may have Iceberg's shape instead.
	switch {
	case resp.StatusCode == http.StatusNotAcceptable: // Tarn without sign-in.
		return "", time.Hour, nil
	case resp.StatusCode == http.StatusOK && reply.Token == "":
		return "", 0, errors.New("the token route's reply has no token")
	case resp.StatusCode == http.StatusOK:
		return reply.Token, cmp.Or(time.Duration(reply.Seconds)*time.Second, time.Hour), nil
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	refusal := readError(resp, false, nil)
	if reply.Description != "" {
		refusal.Message, refusal.Type = reply.Description, "OAuthException"
	}
	return "", 0, refusal
}
