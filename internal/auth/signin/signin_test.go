package signin

import (
	"context"
	"errors"
	"strconv"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/tarncatalog/tarn/internal/auth"
)

// fixture is principal etl, with one secret and a token for it, on a clock that stands still.
type fixture struct {
	*Authenticator
	now     time.Time
	secrets []auth.Secret
	token   string
}

func newFixture(t testing.TB) *fixture {
	text, id := auth.GenerateSecret("etl"), &auth.Identity{Name: "etl"}
	f := &fixture{now: time.Unix(1_800_000_000, 0), secrets: []auth.Secret{auth.NewSecret(text)}}
	f.Authenticator = New(Options{
		TokenLifetime: time.Hour, Now: func() time.Time { return f.now },
		Accounts: func(context.Context, string, []string) (*auth.Identity, []auth.Secret, error) {
			return id, f.secrets, nil
		},
	})
	t.Cleanup(f.Close)
	token, err := f.SignIn(t.Context(), Credential{Secrets: []string{text}})
	if f.token = token.Text; err != nil || f.verdict(f.token) != "" {
		t.Fatalf("a new token is refused: %v", err)
	}
	return f
}

func (f *fixture) verdict(token string) Reason {
	_, err := f.Enter(context.Background(), token, false)
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Reason
	} else if err != nil {
		return Reason(err.Error())
	}
	return ""
}

func TestACachedTokenStillEnds(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*fixture)
		want   Reason
	}{
		"in its last second": {func(f *fixture) { f.now = f.now.Add(time.Hour - time.Second) }, ""},
		"expired":            {func(f *fixture) { f.now = f.now.Add(time.Hour) }, ExpiredToken},
		"grace is over":      {func(f *fixture) { f.secrets[0].ExpiresMS = f.now.UnixMilli() }, BadToken},
		"another key":        {func(f *fixture) { f.secrets[0].Key = "another" }, BadToken},
		"revoked":            {func(f *fixture) { f.secrets = nil }, BadToken},
	} {
		f := newFixture(t)
		c.change(f)
		cached := f.verdict(f.token)
		f.proofs.InvalidateAll()
		if fresh := f.verdict(f.token); cached != c.want || fresh != c.want {
			t.Errorf("%s: %q from the cache and %q without, want %q", name, cached, fresh, c.want)
		}
	}
}

func TestOnlyTheOneAlgorithmAndKeyWill(t *testing.T) {
	f := newFixture(t)
	key, claims := []byte(f.secrets[0].Key), jwt.MapClaims{"iss": ownIssuer, "sub": "etl", "exp": f.now.Unix() + 60}
	for name, c := range map[string]struct {
		method jwt.SigningMethod
		key    any
		claims jwt.MapClaims
		want   Reason
	}{
		"right":     {ownMethod, key, claims, ""},
		"none":      {jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, claims, BadToken},
		"HS512":     {jwt.SigningMethodHS512, key, claims, BadToken},
		"the hash":  {ownMethod, []byte(f.secrets[0].Hash), claims, BadToken},
		"no expiry": {ownMethod, key, jwt.MapClaims{"iss": ownIssuer, "sub": "etl"}, BadToken},
	} {
		token := jwt.NewWithClaims(c.method, c.claims)
		token.Header["kid"] = f.secrets[0].ID
		text, err := token.SignedString(c.key)
		if got := f.verdict(text); err != nil || got != c.want {
			t.Errorf("%s: %q, %v, want %q", name, got, err, c.want)
		}
	}
}

func TestThrottle(t *testing.T) {
	th, now := newThrottle(), time.Unix(1_800_000_000, 0)
	fail := func(source, name string) time.Duration {
		return th.attempt(source, name, now, func(bool) bool { return false })
	}
	for range 10 {
		if wait := fail("a", "admin"); wait != 0 {
			t.Fatalf("an early failure must wait %v", wait)
		}
	}
	var last time.Duration
	for i := range 2 * maxCounts {
		last = fail("a", strconv.Itoa(i))
	}
	if wait := fail("a", "admin"); wait != 6*time.Second || last != time.Second || len(th.clear) > maxCounts {
		t.Errorf("after a flood of names, admin waits %v and a new name %v, with %d counts", wait, last, len(th.clear))
	}
	if now = now.Add(6 * time.Second); fail("b", "admin") != 0 || fail("a", "admin") != 0 || fail("a", "admin") == 0 {
		t.Error("the wait must earn one more try, and bind no other source")
	}
}

func BenchmarkCachedToken(b *testing.B) {
	f := newFixture(b)
	for b.Loop() {
		if _, err := f.Enter(b.Context(), f.token, false); err != nil {
			b.Fatal(err)
		}
	}
}
