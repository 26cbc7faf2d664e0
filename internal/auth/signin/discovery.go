package signin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
)

const (
	fetchTimeout     = 5 * time.Second
	maxDocumentBytes = 1 << 20
)

// IssuerClient returns a copy of web that reaches only safe URLs, redirects included, and reads bounded replies.
func IssuerClient(web http.Client) *http.Client {
	if web.Transport == nil {
		web.Transport = http.DefaultTransport
	}
	web.Transport = guarded{web.Transport}
	return &web
}

type guarded struct{ http.RoundTripper }

func (g guarded) RoundTrip(r *http.Request) (*http.Response, error) {
	if err := CheckEndpoint(r.URL.String()); err != nil {
		return nil, err
	}
	resp, err := g.RoundTripper.RoundTrip(r)
	if err == nil {
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxDocumentBytes)
	}
	return resp, err
}

func fetchKeys(ctx context.Context, web *http.Client, issuer string) (*keySet, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	var where struct {
		Keys string `json:"jwks_uri"`
	}
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, web), issuer)
	if err == nil {
		err = provider.Claims(&where)
	}
	if err != nil {
		return nil, fmt.Errorf("discovery: %.300s", err.Error()) // It may quote a whole page.
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, where.Keys, nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Cache-Control", "no-cache")
	resp, err := web.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	var published struct{ Keys []json.RawMessage }
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("jwks_uri answered %d", resp.StatusCode)
	} else if err := json.NewDecoder(resp.Body).Decode(&published); err != nil || published.Keys == nil {
		return nil, errors.New("jwks_uri holds no set of keys")
	}
	set := &keySet{}
	for _, text := range published.Keys {
		// One key of an unknown kind must not spoil the rest.
		var key jose.JSONWebKey
		if key.UnmarshalJSON(text) == nil && key.IsPublic() && (key.Use == "" || key.Use == "sig") {
			set.ids, set.keys = append(set.ids, key.KeyID), append(set.keys, key.Key)
		}
	}
	return set, nil
}
