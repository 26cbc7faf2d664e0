// Package oauth serves the OAuth2 token route: RFC 6749's client credentials, and as
// much of RFC 8693's token exchange as Iceberg's Java client needs to refresh a token.
package oauth

import (
	"context"
	"encoding/base64"
	"errors"
	"io"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/auth/signin"
)

// Operation names the route in metrics and traces.
const Operation = "get_token"

const (
	maxFormBytes    = 64 << 10
	tokenExchange   = "urn:ietf:params:oauth:grant-type:token-exchange"
	accessTokenType = "urn:ietf:params:oauth:token-type:access_token"
)

// Error is a reply in OAuth's flat shape. It quotes nothing that was sent.
type Error struct {
	Code        string `json:"error"`
	Description string `json:"error_description"`

	status int
}

func (e *Error) Error() string { return e.Code + ": " + e.Description }

func invalid(description string) error {
	return &Error{"invalid_request", description, http.StatusBadRequest}
}

var errAnother = &Error{"invalid_grant", "An exchange only refreshes the caller's own token", http.StatusBadRequest}

// Request is a request for a token whose body has arrived.
type Request struct {
	form       url.Values
	bearer     string
	credential signin.Credential
}

// Bearer returns a request's bearer token, or "".
func Bearer(r *http.Request) string {
	const scheme = "Bearer "
	if given := r.Header["Authorization"]; len(given) == 1 && len(given[0]) > len(scheme) && strings.EqualFold(given[0][:len(scheme)], scheme) {
		return strings.TrimSpace(given[0][len(scheme):])
	}
	return ""
}

// Read reads a request that came from source. It ignores the query, which proxies log.
func Read(r *http.Request, source string) (*Request, error) {
	if r.Method != http.MethodPost {
		return nil, &Error{"invalid_request", "The token route takes POST", http.StatusMethodNotAllowed}
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, maxFormBytes+1))
	if err != nil {
		return nil, wire.ErrPartialBody
	} else if len(body) > maxFormBytes {
		return nil, invalid("The form may hold at most 64 KiB")
	}
	q := &Request{bearer: Bearer(r), credential: signin.Credential{Source: source}}
	if q.form, err = url.ParseQuery(string(body)); err != nil || q.form.Get("grant_type") == "" {
		return nil, invalid("Send a form (application/x-www-form-urlencoded) that has a grant_type")
	}
	for _, name := range []string{"grant_type", "client_id", "client_secret", "subject_token"} {
		if len(q.form[name]) > 1 {
			return nil, invalid("The form has more than one " + name)
		}
	}
	// The form wins: a client may send it with a header that is meant for a proxy.
	if secret := q.form.Get("client_secret"); secret != "" {
		q.credential.IDs, q.credential.Secrets = spellings(q.form.Get("client_id"), false), spellings(secret, false)
	} else if id, secret, ok := r.BasicAuth(); ok {
		q.credential.IDs, q.credential.Secrets = spellings(id, true), spellings(secret, true)
	} else if bare := bareBasic(r); bare != "" {
		q.credential.Secrets = spellings(bare, true)
	}
	return q, nil
}

// spellings lists what a text may stand for. One read from a file often ends in a newline.
func spellings(text string, maybeEscaped bool) []string {
	if text = strings.TrimSpace(text); text == "" {
		return nil
	}
	if plain, err := url.QueryUnescape(text); maybeEscaped && err == nil && plain != text {
		return []string{text, plain}
	}
	return []string{text}
}

// bareBasic returns a Basic header's text. Java sends one without a colon for a credential without an id.
func bareBasic(r *http.Request) string {
	scheme, encoded, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	text, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || !strings.EqualFold(scheme, "Basic") {
		return ""
	}
	return string(text)
}

// Grant decides the request. Scopes are ignored: a token can do what its principal can.
func (q *Request) Grant(ctx context.Context, a *signin.Authenticator) (none signin.Token, err error) {
	grant, subject, hasSecret := q.form.Get("grant_type"), q.form.Get("subject_token"), len(q.credential.Secrets) > 0
	switch {
	case grant == "client_credentials" && hasSecret:
		return a.SignIn(ctx, q.credential)
	case grant != "client_credentials" && grant != tokenExchange:
		return none, &Error{"unsupported_grant_type", "The grant types are client_credentials and " + tokenExchange, http.StatusBadRequest}
	case grant == "client_credentials", !hasSecret && q.bearer == "":
		return none, &signin.Refusal{Reason: signin.BadSecret, Message: "Send a client_secret, in the form or in a Basic header"}
	case subject == "":
		return none, invalid("The form has no subject_token")
	case q.form.Get("actor_token") != "":
		return none, invalid("Nobody can act for another, so actor_token is refused: send the user's own token as the bearer token")
	case hasSecret: // The secret alone earns the token, so the old one may have expired.
		token, err := a.SignIn(ctx, q.credential)
		if err == nil && !signin.Names(subject, token.Principal) {
			return none, errAnother
		}
		return token, err
	}
	token, err := a.Renew(ctx, q.bearer)
	if err == nil && subject != q.bearer && !signin.Names(subject, token.Principal) {
		return none, errAnother
	}
	return token, err
}

// Send answers with a token, or with the error that came instead.
func Send(w http.ResponseWriter, r *http.Request, token signin.Token, err error, explain wire.Explainer) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Pragma", "no-cache")
	if err == nil {
		_ = wire.SendJSON(w, map[string]any{ // Text and numbers cannot fail.
			"access_token": token.Text, "token_type": "bearer", "issued_token_type": accessTokenType,
			"expires_in": max(1, int(token.Lifetime.Seconds())),
		})
		return
	}
	reply, ok := errors.AsType[*Error](err)
	if refusal, refused := errors.AsType[*signin.Refusal](err); refused {
		reply = &Error{"invalid_client", refusal.Message, http.StatusUnauthorized}
		if refusal.Wait > 0 {
			reply.status = http.StatusTooManyRequests
			w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(refusal.Wait.Seconds()))))
		}
	} else if !ok {
		reply = &Error{"temporarily_unavailable", wire.Clip(explain(err)), http.StatusServiceUnavailable}
		w.Header().Set("Retry-After", "1")
	}
	switch reply.status {
	case http.StatusUnauthorized:
		if r.Header.Get("Origin") == "" { // A browser would put its own password box over the web page's.
			w.Header().Set("WWW-Authenticate", `Basic realm="tarn"`)
		}
	case http.StatusMethodNotAllowed:
		w.Header().Set("Allow", http.MethodPost)
	}
	_ = wire.SendStatus(w, reply.status, reply) // Text cannot fail.
}
