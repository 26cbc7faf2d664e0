package client_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/tarncatalog/tarn/client"
	"github.com/tarncatalog/tarn/internal/server/servertest"
)

// spoiler counts sign-ins, and spoils the token of the first change.
type spoiler struct {
	signIns atomic.Int32
	spoilt  atomic.Bool
}

func (s *spoiler) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Path == "/v1/oauth/tokens" {
		s.signIns.Add(1)
	} else if r.Method == http.MethodPost && !s.spoilt.Swap(true) {
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", "Bearer spoilt")
	}
	return http.DefaultTransport.RoundTrip(r)
}

func TestSecretSignsInOnceAndAgainWhenRefused(t *testing.T) {
	srv, via := servertest.Start(t, servertest.WithAuth(t)), &spoiler{}
	c, _ := client.New(srv.URL, client.WithSecret("admin", servertest.AdminSecret), client.WithHTTPClient(&http.Client{Transport: via}))
	if _, err := c.CreateNamespace(t.Context(), client.Namespace{"db"}, nil); err != nil || via.signIns.Load() != 2 {
		t.Errorf("after %d sign-ins: %v", via.signIns.Load(), err)
	}
	c, _ = client.New(srv.URL, client.WithSecret("admin", "wrong"))
	if _, err := c.FinalizeUpgrade(t.Context()); !errors.Is(err, client.ErrUnauthenticated) || errors.Is(err, client.ErrOutcomeUnknown) {
		t.Errorf("a change with a wrong secret: %v", err)
	}
}

func TestCredentialsFollowNoRedirectElsewhere(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" || r.FormValue("client_secret") != "" {
			t.Errorf("%s brought a credential", r.URL)
		}
	}))
	defer elsewhere.Close()
	moved := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer moved.Close()
	for _, as := range []client.Option{client.WithToken("t"), client.WithSecret("", "s")} {
		c, _ := client.New(moved.URL, as)
		if _, err := c.WhoAmI(t.Context()); err == nil {
			t.Error("an empty reply passed for an identity")
		}
	}
}
