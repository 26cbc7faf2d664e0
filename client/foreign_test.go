package client_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tarncatalog/tarn/client"
)

// startIssuing is a catalog whose token route counts its calls.
func startIssuing(t *testing.T, lifetime string, handle http.HandlerFunc) (*client.Client, *atomic.Int32) {
	var issued atomic.Int32
	f := startForeign(t, plainConfig, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/oauth/tokens" {
			fmt.Fprintf(w, `{"access_token":"t%d","expires_in":%s}`, issued.Add(1), lifetime)
		} else {
			handle(w, r)
		}
	})
	return must(client.New(f.URL, client.WithSecret("me", "s")))(t), &issued
}

func TestA419RenewsTheToken(t *testing.T) {
	t.Parallel()
	c, issued := startIssuing(t, "3600", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer t1" {
			w.WriteHeader(419)
		}
	})
	ok(t, c.DropTable(t.Context(), orders))
	equal(t, issued.Load(), 2)
}

func TestATokensLifetimeMayBeQuoted(t *testing.T) {
	t.Parallel()
	c, issued := startIssuing(t, `"-1"`, answer(200, ""))
	ok(t, c.DropTable(t.Context(), orders))
	equal(t, issued.Load(), 2) // The configuration used up the first.
}

func TestATokenRoutesRefusalIsAboutSigningIn(t *testing.T) {
	t.Parallel()
	const secret = "top/secret"
	for _, c := range []struct {
		status     int
		body, says string
		want       error
	}{
		{400, `{"error":"invalid_client"}`, "invalid_client", client.ErrUnauthenticated},
		{401, `{"error":"invalid_client","error_description":"Not top/secret, nor top%2Fsecret"}`, "Not", client.ErrUnauthenticated},
		{404, icebergError("NoSuchRouteException"), "404", nil},
		{409, "", "409", nil},
	} {
		f := startForeign(t, plainConfig, answer(c.status, c.body))
		_, err := must(client.New(f.URL, client.WithSecret("me", secret)))(t).LoadTable(t.Context(), orders)
		wantKind(t, err, c.want)
		if text := fmt.Sprint(err); !strings.Contains(text, c.says) || strings.Contains(text, "secret") {
			t.Errorf("after a %d: %s", c.status, text)
		}
	}
}

func TestCredentialsThatComeOnlyInConfigAreRenewed(t *testing.T) {
	t.Parallel()
	var loads atomic.Int64
	f := startForeign(t, plainConfig, func(w http.ResponseWriter, _ *http.Request) {
		n := loads.Add(1) // The first have ended already.
		fmt.Fprintf(w, `{"metadata":{},"config":{"s3.access-key-id":"k%d","s3.session-token-expires-at-ms":"%d"}}`,
			n, time.Now().Add(time.Duration(n-1)*time.Hour).UnixMilli())
	})
	table := must(f.client.LoadTable(t.Context(), orders))(t)
	for range 2 {
		vended := must(table.Credentials(t.Context()))(t)
		if len(vended) != 1 || vended[0].Config["s3.access-key-id"] != "k2" {
			t.Fatalf("got %v", vended)
		}
		clear(vended[0].Config)
	}
}

// If it shared a request, nothing would send its body, or close it.
func TestALoadWithABodyPassesThrough(t *testing.T) {
	t.Parallel()
	cache, body := newCache(), strings.NewReader("{}")
	f := startForeign(t, plainConfig, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("ETag", `"1"`)
		fmt.Fprint(w, `{"metadata-location":"1","metadata":{}}`)
	})
	req := must(http.NewRequestWithContext(t.Context(), http.MethodGet, f.URL+"/v1/namespaces/a/tables/b", body))(t)
	resp, err := cache.Transport(nil).RoundTrip(req)
	ok(t, err)
	ok(t, resp.Body.Close())
	equal(t, cache.Stats(), client.CacheStats{})
}

func TestGCIsNotSentANameThatWouldChange(t *testing.T) {
	t.Parallel()
	f := startForeign(t, plainConfig, answer(200, "{}"))
	_, err := f.client.StartGC(t.Context(), client.GC{Path: []string{"sales\xff"}})
	wantKind(t, err, client.ErrInvalid)
	_, err = f.client.AllowGC(t.Context(), named("\xff"))
	wantKind(t, err, client.ErrInvalid)
	f.want(t)
}
