package client_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tarncatalog/tarn/client"
)

// fault stands in for a node's handling of one change. Calling apply lets Tarn have it.
type fault func(w http.ResponseWriter, apply func())

func dieAfterApplying(_ http.ResponseWriter, apply func()) {
	apply()
	panic(http.ErrAbortHandler)
}

func failAfterApplying(w http.ResponseWriter, apply func()) {
	apply()
	w.WriteHeader(http.StatusBadGateway)
}

func refuse(status int, errorType string) fault {
	return func(w http.ResponseWriter, _ func()) { answer(status, icebergError(errorType))(w, nil) }
}

// node is one more address of a Tarn, under a path of its own. It meets each change with its next fault, if it has one.
type node struct {
	*httptest.Server
	address string
	changes atomic.Int32
}

func startNode(t *testing.T, tarn string, takesKeys bool, faults ...fault) *node {
	n, proxy := &node{}, httputil.NewSingleHostReverseProxy(must(url.Parse(tarn))(t))
	proxy.ModifyResponse = func(resp *http.Response) error {
		if !takesKeys && resp.Request.URL.Path == "/v1/config" {
			replaceBody(resp, func(body []byte) []byte { return bytes.ReplaceAll(body, []byte("idempotency-key"), []byte("no")) })
		}
		return nil
	}
	n.Server = httptest.NewServer(http.StripPrefix("/node", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && r.URL.Path != "/v1/oauth/tokens" {
			if i := int(n.changes.Add(1)) - 1; i < len(faults) {
				faults[i](w, func() { proxy.ServeHTTP(httptest.NewRecorder(), r) })
				return
			}
		}
		proxy.ServeHTTP(w, r)
	})))
	n.address = n.URL + "/node"
	t.Cleanup(n.Close)
	return n
}

// newConnections keeps net/http from resending by itself, which it does only on a connection that it has used before.
func newConnections() http.RoundTripper { return &http.Transport{DisableKeepAlives: true} }

func TestFailoverKeepsTheCacheAndTheSignIn(t *testing.T) {
	t.Parallel()
	g := startGuarded(t)
	dead, first, second := startNode(t, g.URL, false), startNode(t, g.URL, false), startNode(t, g.URL, false)
	dead.Close()
	u := connect(t, dead.address, newCache(), client.WithFailover(first.address, second.address+"/"), g.enrol(t, "ana", client.PrivilegeWrite))
	u.base = newConnections()
	u.load(orders, 200)
	first.Close()
	must(u.CommitTable(t.Context(), orders, setting("k", "v")))(t) // It never left, so it needs no key.
	equal(t, property(t, u.load(orders, 304), "k"), "v")
	second.Close()
	_, err := u.UpdateTable(t.Context(), orders, appending)
	wantKind(t, err, nil)
	_, err = u.CommitTable(t.Context(), orders, setting("k", "w"))
	wantKind(t, err, nil)

	_, err = client.New(g.URL, client.WithFailover("host:8181"))
	wantKind(t, err, client.ErrInvalid)
}

func TestTheClientStaysWithANodeThatWorks(t *testing.T) {
	t.Parallel()
	_, tarn := startOrders(t)
	var asked atomic.Int32
	overloaded := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		asked.Add(1)
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	defer overloaded.Close()
	u := connect(t, overloaded.URL, newCache(), client.WithFailover(tarn))
	u.load(orders, 200)
	u.load(named("absent"), 404)
	u.load(orders, 304)
	equal(t, asked.Load(), 1)
}

func TestACommitInDoubtIsNeverARefusal(t *testing.T) {
	t.Parallel()
	direct, tarn := startOrders(t)
	lost := func(http.ResponseWriter, func()) { panic(http.ErrAbortHandler) }
	for name, c := range map[string]struct {
		noKeys        bool
		first, second []fault
		want          error // Nil for a success.
		sent, landed  int
	}{
		"the reply is lost":    {first: []fault{dieAfterApplying}, sent: 2, landed: 1},
		"a proxy fails":        {first: []fault{failAfterApplying}, second: []fault{failAfterApplying}, sent: 3, landed: 1},
		"the request is lost":  {first: []fault{lost}, sent: 2, landed: 1},
		"nothing gets through": {first: []fault{lost, lost, lost}, second: []fault{lost, lost, lost}, want: client.ErrOutcomeUnknown, sent: 6},
		"there are no keys":    {noKeys: true, first: []fault{dieAfterApplying}, want: client.ErrOutcomeUnknown, sent: 1, landed: 1},
		"then a 409":           {first: []fault{dieAfterApplying}, second: []fault{refuse(409, "CommitFailedException")}, want: client.ErrOutcomeUnknown, sent: 2, landed: 1},
		"then a 401":           {first: []fault{failAfterApplying}, second: []fault{refuse(401, "NotAuthorizedException")}, want: client.ErrOutcomeUnknown, sent: 2, landed: 1},
		"then a 404":           {first: []fault{dieAfterApplying}, second: []fault{refuse(404, "NoSuchWarehouseException")}, want: client.ErrOutcomeUnknown, sent: 2, landed: 1},
		"only a 403":           {first: []fault{refuse(403, "ForbiddenException")}, want: client.ErrForbidden, sent: 1},
	} {
		t.Run(name, func(t *testing.T) {
			first, second := startNode(t, tarn, !c.noKeys, c.first...), startNode(t, tarn, !c.noKeys, c.second...)
			u := connect(t, first.address, newCache(), client.WithFailover(second.address))
			u.base = newConnections()
			before, calls := snapshotsInHand(t, u.load(orders, 200)), 0
			_, err := u.UpdateTable(t.Context(), orders, func(table *client.Table) (client.TableCommit, error) {
				calls++
				return appending(table)
			})
			if c.want == nil {
				ok(t, err)
			} else {
				wantKind(t, err, c.want)
			}
			landed := snapshotsInHand(t, must(direct.LoadTable(t.Context(), orders))(t)) - before
			equal(t, []int{calls, int(first.changes.Load() + second.changes.Load()), landed}, []int{1, c.sent, c.landed})
		})
	}
}

func TestDoubtOutlastsResendsThatTheClientDoesNotMake(t *testing.T) {
	t.Parallel()
	_, tarn := startOrders(t)
	t.Run("by net/http", func(t *testing.T) {
		n := startNode(t, tarn, true, dieAfterApplying, refuse(403, "ForbiddenException"))
		u := connect(t, n.address, newCache())
		u.base = n.Client().Transport
		u.load(orders, 200) // This leaves a connection to reuse.
		_, err := u.CommitTable(t.Context(), orders, setting("k", "v"))
		wantKind(t, err, client.ErrOutcomeUnknown)
	})
	for name, renewal := range map[string]error{"with a new token": nil, "with none to be had": errors.New("the issuer is down")} {
		t.Run(name, func(t *testing.T) {
			var refused atomic.Bool
			expired := func(w http.ResponseWriter, apply func()) {
				refused.Store(true)
				refuse(401, "NotAuthorizedException")(w, apply)
			}
			n := startNode(t, tarn, true, failAfterApplying, expired, refuse(409, "CommitFailedException"))
			u := connect(t, n.address, newCache(), client.WithTokenSource(func(context.Context) (string, error) {
				if refused.Load() {
					return "new", renewal
				}
				return "old", nil
			}))
			_, err := u.UpdateTable(t.Context(), orders, appending)
			wantKind(t, err, client.ErrOutcomeUnknown)
		})
	}
}

func TestTokensFromAnotherIssuer(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var seen []string
	note := func(text string) int {
		mu.Lock()
		defer mu.Unlock()
		seen = append(seen, text)
		return len(seen)
	}
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"access_token":"t%d","expires_in":3600}`, note(r.URL.Path+" "+r.FormValue("client_id")+" "+r.FormValue("scope")))
	}))
	defer issuer.Close()
	f := startForeign(t, plainConfig, func(w http.ResponseWriter, r *http.Request) {
		if note(r.Header.Get("Authorization")) == 2 {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	c := must(client.New(f.URL, client.WithSecret("me", "s"), client.WithOAuth(issuer.URL+"/token", "PRINCIPAL_ROLE:ALL")))(t)
	ok(t, c.DropTable(t.Context(), orders))
	equal(t, seen, []string{"/token me PRINCIPAL_ROLE:ALL", "Bearer t1", "/token me PRINCIPAL_ROLE:ALL", "Bearer t3"})
	_, err := client.New(f.URL, client.WithOAuth("issuer/token", ""))
	wantKind(t, err, client.ErrInvalid)
}
