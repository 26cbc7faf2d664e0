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
// Each token has a session of its own in the [Cache], since it may be another user's.
func WithTokenSource(source func(context.Context) (string, error)) Option {
	return Option{func(c *Client) {
		c.tables.oneCaller = false
		c.token = func(ctx context.Context, _ string) (string, error) { return source(ctx) }
	}}
}

// WithSecret signs in as a service principal, at the server's token route, and again
// whenever the token runs out. Tarn needs no id. If it has no sign-in, the secret is ignored.
func WithSecret(id, secret string) Option {
	return Option{func(c *Client) {
		c.tables.oneCaller = true
		c.token = (&secretSource{client: c, id: id, secret: secret, turn: make(chan struct{}, 1)}).token
	}}
}

// WithOAuth tells [WithSecret] where to get its tokens, and for which scope, as other catalogs may need.
// An empty URL means the server's own token route, and an empty scope "catalog".
func WithOAuth(tokenURL, scope string) Option {
	return Option{func(c *Client) { c.tokenURL, c.scope = tokenURL, scope }}
}

// tokenFunc returns the token to send, or "" for none. It is told of one that the server has just refused.
type tokenFunc func(ctx context.Context, refused string) (string, error)

// exchange sends a request with a token. A 401 comes before any effect, so it is sent again if there is a newer token.
func (c *Client) exchange(req *http.Request, next sender) (*http.Response, error) {
	if c.token == nil {
		return next(req)
	}
	token, err := c.token(req.Context(), "")
	if err != nil {
		return nil, err
	}
	resp, err := sendAs(req, token, next)
	if err != nil || !wantsToken(resp.StatusCode) {
		return resp, err
	}
	fresh, err := c.token(req.Context(), cmp.Or(token, "none"))
	if err == nil && fresh == token {
		return resp, nil
	}
	discard(resp)
	if err != nil {
		return nil, err
	}
	return sendAs(req, fresh, next)
}

func sendAs(req *http.Request, token string, next sender) (_ *http.Response, err error) {
	req = req.Clone(req.Context())
	if req.GetBody != nil {
		if req.Body, err = req.GetBody(); err != nil {
			return nil, err
		}
	}
	if token = strings.TrimSpace(token); strings.ContainsFunc(token, func(c rune) bool { return c <= ' ' || c > '~' }) {
		return nil, invalidf("a token is one word of printable ASCII")
	} else if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	return next(req)
}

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
	form := url.Values{"grant_type": {"client_credentials"}, "scope": {cmp.Or(s.client.scope, "catalog")}, "client_secret": {s.secret}}
	if s.id != "" {
		form.Set("client_id", s.id)
	}
	const route = "/v1/oauth/tokens"
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, cmp.Or(s.client.tokenURL, s.client.nodes[0]+route), strings.NewReader(form.Encode()))
	if err != nil {
		return "", 0, err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	req.Header.Set("User-Agent", userAgent)
	direct := *s.client.http // A redirect would hand the secret to whoever it names.
	direct.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	send := direct.Do
	if s.client.tokenURL == "" {
		send = (&delivery{client: s.client, http: &direct, target: route}).send
	}
	resp, err := send(req)
	if err != nil {
		return "", 0, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxErrorBytes))
	if err != nil {
		return "", 0, err
	}
	var reply struct {
		Token   string      `json:"access_token"`
		Seconds json.Number `json:"expires_in"` // Some issuers quote it.
	}
	_ = json.Unmarshal(body, &reply) // The status says whether it should have a token.
	switch {
	case resp.StatusCode == http.StatusNotAcceptable: // Tarn without sign-in.
		return "", time.Hour, nil
	case resp.StatusCode == http.StatusOK && reply.Token == "":
		return "", 0, errors.New("the token route's reply has no token")
	case resp.StatusCode == http.StatusOK:
		lifetime, _ = time.ParseDuration(reply.Seconds.String() + "s")
		return reply.Token, cmp.Or(lifetime, time.Hour), nil
	}
	return "", 0, s.refusal(resp, body)
}

// minHiddenSecret is the length below which a secret cannot be told from a message's own words.
const minHiddenSecret = 6

// refusal reads an error of OAuth's shape, or of Iceberg's.
func (s *secretSource) refusal(resp *http.Response, body []byte) *Error {
	resp.Body = io.NopCloser(bytes.NewReader(body))
	e := readError(resp, false, nil)
	var oauth struct {
		Code        string `json:"error"`
		Description string `json:"error_description"`
	}
	_ = json.Unmarshal(body, &oauth)
	if message := cmp.Or(oauth.Description, oauth.Code); message != "" {
		e.Message, e.Type = message, "OAuthException"
	}
	switch {
	case oauth.Code == "invalid_client", oauth.Code == "invalid_grant", oauth.Code == "unauthorized_client": // These may be a 400.
		e.kind = ErrUnauthenticated
	case e.StatusCode == http.StatusNotFound, e.StatusCode == http.StatusConflict: // It is not about what the call names.
		e.kind = nil
	}
	if len(s.secret) >= minHiddenSecret {
		e.Message = strings.NewReplacer(s.secret, "***", url.QueryEscape(s.secret), "***").Replace(e.Message)
	}
	return e
}
