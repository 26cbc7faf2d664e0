package oidc

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tarncatalog/tarn/client"
	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/auth/signin"
	"github.com/tarncatalog/tarn/internal/server"
	"github.com/tarncatalog/tarn/internal/server/servertest"
)

func startTarn(t *testing.T, issuers ...string) *servertest.Server {
	return servertest.Start(t, servertest.WithAuth(t), func(s *server.Settings) { s.OIDCIssuers = issuers })
}

// who returns a token's name and roles, or else the status and the message of its refusal.
func who(t *testing.T, tarn *servertest.Server, token string) string {
	c, err := client.New(tarn.URL, client.WithToken(token))
	var me *client.Identity
	if err == nil {
		me, err = c.WhoAmI(t.Context())
	}
	if refusal, ok := errors.AsType[*client.Error](err); ok {
		return fmt.Sprint(refusal.StatusCode, " ", refusal.Message)
	} else if err != nil {
		return err.Error()
	}
	return fmt.Sprint(me.Name, " ", me.Roles)
}

func want(t *testing.T, what, got, prefix string) {
	t.Helper()
	if !strings.HasPrefix(got, prefix) {
		t.Errorf("%s: got %q, want %q", what, got, prefix)
	}
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for ticks, limit := time.Tick(20*time.Millisecond), time.After(30*time.Second); !done(); {
		select {
		case <-ticks:
		case <-limit:
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

// withPart replaces a token's header or its claims.
func withPart(token string, i int, text string) string {
	parts := strings.Split(token, ".")
	parts[i] = base64.RawURLEncoding.EncodeToString([]byte(text))
	return strings.Join(parts, ".")
}

func TestTokens(t *testing.T) {
	t.Parallel()
	first, second, foreign := startProvider(t), startProvider(t), startProvider(t)
	tarn := startTarn(t, first.setting(""), second.setting("alias=corp name-claim=email groups-claim=realm.roles"))
	admin := []string{"TARN_CREDENTIAL=" + servertest.AdminSecret}
	u := newUser(t, tarn)
	u.run(admin, "role", "create", "analyst")
	u.run(admin, "group", "create", "oidc:data", "--role", "analyst")
	u.run(admin, "group", "create", "corp:ops", "--role", "admin")

	good := first.token(audience, object{"sub": "ana"})
	unsigned := withPart(good, 0, `{"alg":"none"}`)
	email := object{"email": "bo@corp.example", "email_verified": true, "realm": object{"roles": []string{"ops", "data"}}}
	for _, c := range []struct{ name, token, want string }{
		{"good", good, "oidc:ana [everyone]"},
		{"groups", first.token(audience, object{"sub": "ana", "groups": []any{"data", 7, "ops", "corp:ops"}}), "oidc:ana [analyst everyone]"},
		{"one group", first.token(audience, object{"sub": "ana", "groups": "data"}), "oidc:ana [analyst everyone]"},
		{"a service principal's name", first.token(audience, object{"sub": "admin"}), "oidc:admin [everyone]"},
		{"a dropped name's next life", first.token(audience, object{"sub": "ana#2"}), "401 The token's name"},
		{"several audiences", first.token(audience, object{"aud": []string{"x", audience}}), "oidc:service [everyone]"},
		{"email", second.token(audience, email), "corp:bo@corp.example [admin everyone]"},
		{"unverified email", second.token(audience, object{"email": "bo@corp.example", "email_verified": false}), "401 The token does not say"},
		{"no name", second.token(audience, nil), "401 The token has no claim email"},
		{"wrong issuer", foreign.token(audience, nil), "401 The token's issuer"},
		{"a trusted issuer's name", foreign.token(audience, object{"iss": first.url}), "401 The token is not signed"},
		{"another trusted issuer's key", second.token(audience, object{"iss": first.url}), "401 The token is not signed"},
		{"Tarn's own name", first.token(audience, object{"iss": "tarn", "sub": "admin"}), "401 The token is not this server's"},
		{"wrong audience", first.token("urn:other", nil), "401 The token is not meant"},
		{"HS256", first.token("urn:hs256", nil), "401 The token's algorithm"},
		{"none", unsigned[:strings.LastIndex(unsigned, ".")+1], "401 The token's algorithm"},
		{"altered", withPart(good, 1, fmt.Sprintf(`{"iss":%q,"aud":%q,"sub":"bo","exp":9999999999}`, first.url, audience)), "401 The token is not signed"},
		{"expired", first.token(audience, object{"exp": time.Now().Unix() - 1}), "401 The token has expired"},
		{"everlasting", first.token(audience, object{"exp": nil}), "401 The token has no expiry"},
		{"early", first.token(audience, object{"nbf": time.Now().Unix() + 1000}), "401 The token is not signed"},
	} {
		want(t, c.name, who(t, tarn, c.token), c.want)
	}
	if n := foreign.control("set", nil).KeyFetches; n != 0 {
		t.Errorf("Tarn fetched an untrusted issuer's keys %d times", n)
	}

	// Java refreshes any token. It must not get one that outlives the issuer's.
	form := url.Values{"grant_type": {"urn:ietf:params:oauth:grant-type:token-exchange"}, "subject_token": {good}}
	req, err := http.NewRequest("POST", tarn.URL+"/v1/oauth/tokens", strings.NewReader(form.Encode()))
	must(t, err)
	req.Header.Set("Authorization", "Bearer "+good)
	resp, err := http.DefaultClient.Do(req)
	must(t, err)
	defer resp.Body.Close()
	var reply object
	if must(t, json.NewDecoder(resp.Body).Decode(&reply)); reply["access_token"] != good || reply["expires_in"].(float64) >= 3600 {
		t.Errorf("an exchange gave %v", reply)
	}
}

func TestOutageAndRotation(t *testing.T) {
	t.Parallel()
	p := startProvider(t)
	old := p.token(audience, nil)
	p.control("set", object{"down": true})
	tarn := startTarn(t, p.setting(""))
	want(t, "an issuer that is down at the start", who(t, tarn, old), "503 ")
	want(t, "a secret meanwhile", who(t, tarn, tarn.Token(t, servertest.AdminSecret)), "admin ")
	p.control("set", object{"down": false})
	await(t, "the issuer's keys", func() bool { return strings.HasPrefix(who(t, tarn, old), "oidc:service") })

	before := p.control("rotate", nil).KeyFetches
	want(t, "a new key, at once", who(t, tarn, p.token(audience, nil)), "oidc:service")
	want(t, "the old key", who(t, tarn, old), "oidc:service")

	began := time.Now()
	var strangers sync.WaitGroup
	for i := range 50 {
		strangers.Go(func() {
			want(t, "an unknown key", who(t, tarn, withPart(old, 0, fmt.Sprintf(`{"alg":"RS256","kid":"%d"}`, i))), "401 ")
		})
	}
	strangers.Wait()
	if n := p.control("set", object{"down": true}).KeyFetches - before; n > 2+int(time.Since(began).Seconds()) {
		t.Errorf("50 unknown keys made %d fetches in %v", n, time.Since(began))
	}
	want(t, "an unknown key while the issuer is down", who(t, tarn, withPart(old, 0, `{"alg":"RS256","kid":"x"}`)), "503 ")
	want(t, "a known key while the issuer is down", who(t, tarn, old), "oidc:service")
}

func TestAWithdrawnKeyEndsTokensThatWereCached(t *testing.T) {
	t.Parallel()
	p := startProvider(t)
	issuers, err := signin.ParseIssuers([]string{p.setting("")})
	must(t, err)
	var ahead atomic.Int64
	a := signin.New(signin.Options{
		Issuers: issuers, Logger: slog.New(slog.DiscardHandler),
		Now: func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) },
		Accounts: func(_ context.Context, name string, _ []string) (*auth.Identity, []auth.Secret, error) {
			return &auth.Identity{Name: name}, nil, nil
		},
	})
	defer a.Close()
	old := p.token(audience, nil)
	_, err = a.Enter(t.Context(), old, false)
	must(t, err)
	p.control("rotate", nil)
	p.control("withdraw", nil)
	ahead.Store(int64(6 * time.Minute))
	await(t, "the old key's end", func() bool {
		_, err := a.Enter(t.Context(), old, false)
		refusal, ok := errors.AsType[*signin.Refusal](err)
		return ok && refusal.Reason == signin.BadToken
	})
}
