package migrate

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

const (
	requestTimeout = 5 * time.Minute
	// A source that asks for patience gets this many more tries, each after at most maxPause.
	maxRetries = 5
	maxPause   = 30 * time.Second
)

var optionNames = []string{"token", "credential", "scope", "oauth2-server-uri", "audience", "resource"}

// access signs the requests to a REST catalog.
type access struct {
	origin  *url.URL
	headers http.Header
	tokens  oauth2.TokenSource // nil without a token or a credential

	mu      sync.Mutex
	secrets []string
}

func newAccess(ctx context.Context, address string, options map[string]string) (*access, error) {
	origin, err := url.Parse(address)
	if err != nil {
		return nil, errors.New("the source's URL must have the form http[s]://host[:port][/path]")
	}
	a := &access{origin: origin, headers: http.Header{}}
	if password, _ := origin.User.Password(); password != "" {
		a.hide(password)
		a.hide(basic(origin.User.Username(), password))
	}
	for key, value := range options {
		if name, ok := strings.CutPrefix(key, "header."); ok {
			a.headers.Set(name, value)
			a.hide(value[strings.LastIndex(value, " ")+1:]) // Without a scheme, such as "Bearer".
		} else if !slices.Contains(optionNames, key) {
			return nil, fmt.Errorf("unknown --from-option; the options are %s and header.NAME", strings.Join(optionNames, ", "))
		}
	}
	switch token, credential := options["token"], options["credential"]; {
	case token != "" && credential != "":
		return nil, errors.New("give the source a token or a credential, not both")
	case token != "":
		a.tokens = oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token})
	case credential != "":
		id, secret, both := strings.Cut(credential, ":")
		if !both {
			id, secret = "", credential
		}
		a.hide(secret)
		a.hide(basic(url.QueryEscape(id), url.QueryEscape(secret)))
		config := clientcredentials.Config{
			ClientID: id, ClientSecret: secret, Scopes: strings.Fields(cmp.Or(options["scope"], "catalog")), EndpointParams: url.Values{},
			TokenURL: cmp.Or(options["oauth2-server-uri"], origin.JoinPath("v1/oauth/tokens").String()),
		}
		for _, key := range []string{"audience", "resource"} {
			if value := options[key]; value != "" {
				config.EndpointParams.Set(key, value)
			}
		}
		// A redirect would hand the secret to whoever it names.
		stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		signer := &http.Client{Transport: &access{origin: origin, headers: a.headers}, CheckRedirect: stay, Timeout: requestTimeout}
		a.tokens = config.TokenSource(context.WithValue(ctx, oauth2.HTTPClient, signer))
	}
	return a, nil
}

// RoundTrip adds the credentials, for the source's own host alone, and waits out a source that is busy.
func (a *access) RoundTrip(req *http.Request) (*http.Response, error) {
	for tries := 0; ; tries++ {
		signed, err := a.sign(req)
		if err != nil {
			return nil, err
		}
		resp, err := http.DefaultTransport.RoundTrip(signed)
		if err != nil || tries == maxRetries || req.Method != http.MethodGet ||
			resp.StatusCode != http.StatusTooManyRequests && resp.StatusCode != http.StatusServiceUnavailable {
			return resp, err
		}
		_ = resp.Body.Close()
		pause := 250 * time.Millisecond << tries
		if seconds, err := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 16); err == nil {
			pause = min(time.Duration(seconds)*time.Second, maxPause)
		}
		select {
		case <-time.After(pause):
		case <-req.Context().Done():
			return nil, context.Cause(req.Context())
		}
	}
}

func (a *access) sign(req *http.Request) (*http.Request, error) {
	if req.URL.Scheme != a.origin.Scheme || !strings.EqualFold(req.URL.Host, a.origin.Host) {
		return req, nil
	}
	req = req.Clone(req.Context())
	for name, values := range a.headers {
		req.Header[name] = values
	}
	if a.tokens != nil {
		token, err := a.tokens.Token()
		if err != nil {
			return nil, fmt.Errorf("sign in: %w", err)
		}
		a.hide(token.AccessToken)
		req.Header.Set("Authorization", "Bearer "+token.AccessToken)
	}
	return req, nil
}

// basic is a password as an Authorization header carries it.
func basic(user, password string) string {
	return base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
}

func (a *access) hide(secret string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if secret != "" && !slices.Contains(a.secrets, secret) {
		quoted := strconv.Quote(secret)
		a.secrets = append(a.secrets, secret, url.QueryEscape(secret), quoted[1:len(quoted)-1])
		// Hiding a short one first would break up a longer one that holds it.
		slices.SortFunc(a.secrets, func(x, y string) int { return len(y) - len(x) })
	}
}

// redact returns an error's text without the secrets that a server may have echoed. It has no
// kind, so that nothing takes the source's failure for Tarn's.
func (a *access) redact(err error) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	text := err.Error()
	for _, secret := range a.secrets {
		text = strings.ReplaceAll(text, secret, "xxxxx")
	}
	return fmt.Errorf("%.1000s", text)
}
