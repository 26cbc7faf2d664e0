package client_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tarncatalog/tarn/client"
	"github.com/tarncatalog/tarn/internal/server"
	"github.com/tarncatalog/tarn/internal/server/servertest"
	"github.com/tarncatalog/tarn/test/s3test"
)

func TestASessionEvictsOnlyItsOwnTables(t *testing.T) {
	bothWays(t, func(t *testing.T, connect connector) {
		_, url := startOrders(t, "a", "b", "c")
		cache := client.NewCache(client.CacheLimits{Tables: 2})
		quiet, busy := connect(t, url, cache), connect(t, url, cache)
		quiet.load(orders, 200)
		busy.load(orders, 200) // It does not see the other's.
		busy.load(named("a"), 200)
		busy.load(orders, 304)
		busy.load(named("b"), 200)
		busy.load(orders, 304)
		busy.load(named("a"), 200)
		busy.load(named("c"), 200)
		quiet.load(orders, 304)
		stats := cache.Stats()
		equal(t, []int{stats.Sessions, stats.Tables, int(stats.Evictions)}, []int{2, 3, 3})
	})
}

func TestBytesAreLimited(t *testing.T) {
	t.Parallel()
	other, url := startOrders(t, "a", "b", "huge")
	for name, size := range map[string]int{"a": 6000, "b": 6000, "huge": 11_000} {
		must(other.CommitTable(t.Context(), named(name), setting("k", strings.Repeat("x", size))))(t)
	}
	cache := client.NewCache(client.CacheLimits{Bytes: 10_000})
	quiet, busy := connect(t, url, cache), connect(t, url, cache)
	quiet.load(named("a"), 200)
	busy.load(named("a"), 200)
	busy.load(orders, 200)
	busy.load(named("huge"), 200)
	busy.load(named("huge"), 200)
	busy.load(named("a"), 304) // A table that cannot fit pushes none out.
	busy.load(orders, 304)
	busy.load(named("b"), 200)
	busy.load(orders, 304)
	busy.load(named("a"), 200)
	quiet.load(named("a"), 304)
}

func TestSessionsAreLimited(t *testing.T) {
	t.Parallel()
	_, url := startOrders(t)
	cache := client.NewCache(client.CacheLimits{Sessions: 2})
	a, b, c := connect(t, url, cache), connect(t, url, cache), connect(t, url, cache)
	a.load(orders, 200)
	b.load(orders, 200)
	c.load(named("absent"), 404) // This makes no session.
	a.load(orders, 304)
	c.load(orders, 200)
	a.load(orders, 304)
	b.load(orders, 200)
	equal(t, []int{cache.Stats().Sessions, cache.Leftovers()}, []int{2, 0})
}

func TestSessionsAndTablesExpire(t *testing.T) {
	t.Parallel()
	_, url := startOrders(t)
	cache := client.NewCache(client.CacheLimits{SessionTTL: time.Hour, TableTTL: 2 * time.Hour})
	advance := clock(cache)
	idle, busy := connect(t, url, cache), connect(t, url, cache)
	idle.load(orders, 200)
	busy.load(orders, 200)
	for range 2 {
		advance(45 * time.Minute)
		busy.load(orders, 304)
	}
	equal(t, cache.Stats().Sessions, 1)
	idle.load(orders, 200)
	advance(45 * time.Minute)
	busy.load(orders, 200)
	idle.load(orders, 304)
	advance(time.Hour)
	equal(t, []int{cache.Stats().Tables, cache.Leftovers()}, []int{0, 0})
}

func TestClosingDropsASessionsTables(t *testing.T) {
	t.Parallel()
	_, url := startOrders(t, "a")
	cache := patient()
	stays, leaves := connect(t, url, cache), connect(t, url, cache)
	stays.load(orders, 200)
	leaves.load(named("a"), 200)
	finish := leaves.slowly(leaves.startLoad)
	queued := leaves.queue(t.Context())
	leaves.Close()
	must(finish())(t)
	must(queued())(t)
	leaves.want(t, 200, 200)
	equal(t, cache.Stats().Tables, 1)
	leaves.load(named("a"), 200)
	leaves.load(named("a"), 200)

	rt := cache.Transport(nil)
	call(t, rt, "GET", url+"/v1/namespaces/sales/tables/a", "")
	equal(t, cache.Stats().Tables, 2)
	rt.Close()
	equal(t, []int{cache.Stats().Tables, cache.Leftovers()}, []int{1, 0})
	stays.load(orders, 304)
}

func TestHeadersDecideATransportsSession(t *testing.T) {
	t.Parallel()
	_, url := startOrders(t)
	p := &tap{}
	rt := newCache().Transport(p)
	for _, step := range []struct {
		header []string
		status int
	}{
		{nil, 200},
		{[]string{"Authorization", "Bearer a"}, 200},
		{[]string{"Authorization", "Bearer b"}, 200},
		{[]string{"Authorization", "Bearer a", "X-Iceberg-Access-Delegation", "vended-credentials"}, 200},
		{[]string{"Authorization", "Bearer a", "X-Realm", "other"}, 200},
		{[]string{"Cookie", "session=a"}, 200},
		{[]string{"Authorization", "Bearer a", "X-Request-Id", "1", "X-B3-Spanid", "2", "Content-Type", "application/json"}, 304},
		{[]string{"Authorization", "Bearer b"}, 304},
	} {
		call(t, rt, "GET", url+"/v1/namespaces/sales/tables/orders", "", step.header...)
		p.want(t, step.status)
	}
}

func TestChangingTokensPushNobodyElseOut(t *testing.T) {
	bothWays(t, func(t *testing.T, connect connector) {
		_, url := startOrders(t)
		cache, tokens := client.NewCache(client.CacheLimits{Sessions: 3}), 0
		steady := connect(t, url, cache)
		restless := connect(t, url, cache, client.WithTokenSource(func(context.Context) (string, error) {
			tokens++
			return fmt.Sprint("token-", tokens), nil
		}))
		steady.load(orders, 200)
		for range 6 {
			restless.load(orders, 200)
		}
		connect(t, url, cache).load(orders, 200)
		steady.load(orders, 304)
		equal(t, []int{cache.Stats().Sessions, cache.Leftovers()}, []int{3, 0})
	})
}

// guarded is a Tarn with sign-in and the table sales.orders.
type guarded struct {
	*servertest.Server
	admin *client.Client
}

var salesNamespace = client.Securable{Path: orders.Namespace}

func startGuarded(t *testing.T, adjust ...func(*server.Settings)) *guarded {
	srv := servertest.Start(t, append(adjust, servertest.WithAuth(t))...)
	admin := must(client.New(srv.URL, client.WithSecret("admin", servertest.AdminSecret), client.WithCache(nil)))(t)
	must(admin.CreateNamespace(t.Context(), orders.Namespace, nil))(t)
	must(admin.CreateTable(t.Context(), orders, oneColumn))(t)
	return &guarded{srv, admin}
}

func principal(name string) client.Holder {
	return client.Holder{Kind: client.HolderPrincipal, Name: name}
}

// enrol makes a principal with privileges on the namespace, and returns the way to sign in as it.
func (g *guarded) enrol(t *testing.T, name string, privileges ...client.Privilege) client.Option {
	made := must(g.admin.CreateHolder(t.Context(), principal(name), client.HolderDefinition{}))(t)
	must(g.admin.Grant(t.Context(), salesNamespace, principal(name), privileges...))(t)
	return client.WithSecret(name, made.Secret)
}

func TestA403Evicts(t *testing.T) {
	bothWays(t, func(t *testing.T, connect connector) {
		g, cache := startGuarded(t), newCache()
		ana := connect(t, g.URL, cache, g.enrol(t, "ana", client.PrivilegeRead))
		ana.load(orders, 200)
		ana.load(orders, 304)
		must(g.admin.Revoke(t.Context(), salesNamespace, principal("ana"), client.PrivilegeRead))(t)
		ana.load(orders, 403)
		equal(t, cache.Stats().Tables, 0)
	})
}

func TestRenewingATokenKeepsTheSession(t *testing.T) {
	t.Parallel()
	g := startGuarded(t)
	u := connect(t, g.URL, newCache(), client.WithSecret("admin", servertest.AdminSecret))
	tokens := map[string]bool{}
	u.base = roundTripper(func(r *http.Request) (*http.Response, error) {
		tokens[r.Header.Get("Authorization")] = true
		resp, err := http.DefaultTransport.RoundTrip(r)
		if err == nil && r.URL.Path == "/v1/oauth/tokens" { // Each token has run out by its next use.
			replaceBody(resp, func(body []byte) []byte {
				return []byte(strings.Replace(string(body), `"expires_in":`, `"expires_in":-`, 1))
			})
		}
		return resp, err
	})
	u.load(orders, 200)
	before := len(tokens)
	u.load(orders, 304)
	equal(t, len(tokens), before+1)
}

func TestVendedCredentialsStayPrivateAndFresh(t *testing.T) {
	bucket, ctx := s3test.NewBucket(t), t.Context()
	bucket.Setenv(t)
	store := bucket.NewProxy()
	t.Cleanup(store.Close)
	g := startGuarded(t, func(s *server.Settings) { s.Warehouse, s.S3.Endpoint = bucket.URL("wh"), store.URL })
	ok(t, g.admin.SetStorageAccess(ctx, client.StorageAccessChange{STSRole: new(s3test.Role)}))
	keyOf := func(table *client.Table) string {
		t.Helper()
		vended := must(table.Credentials(ctx))(t)
		if len(vended) == 0 {
			return ""
		}
		equal(t, table.Config()["s3.access-key-id"], vended[0].Config["s3.access-key-id"])
		defer clear(vended[0].Config) // It is the caller's own.
		return vended[0].Config["s3.access-key-id"]
	}

	cache := client.NewCache(client.CacheLimits{SessionTTL: 100 * time.Hour, TableTTL: 100 * time.Hour})
	advance, p := clock(cache), &tap{}
	shared := through(cache.Transport(p))
	signIn := func(options ...client.Option) *user {
		return &user{must(client.New(g.URL, append(options, client.WithCache(nil), shared)...))(t), p, t}
	}
	asAna := g.enrol(t, "ana", client.PrivilegeWrite)
	ana, bo := signIn(asAna, client.WithVendedCredentials()), signIn(g.enrol(t, "bo", client.PrivilegeRead), client.WithVendedCredentials())
	anas, bos := keyOf(ana.load(orders, 200)), keyOf(bo.load(orders, 200))
	if anas == "" || bos == "" || anas == bos {
		t.Fatalf("ana has key %q, and bo %q", anas, bos)
	}
	equal(t, []string{keyOf(ana.load(orders, 304)), keyOf(bo.load(orders, 304)), keyOf(signIn(asAna).load(orders, 200))}, []string{anas, bos, ""})

	equal(t, keyOf(must(ana.CommitTable(ctx, orders, setting("k", "v")))(t)), anas)
	loaded := ana.load(orders, 304)
	equal(t, []string{keyOf(loaded), property(t, loaded, "k")}, []string{anas, "v"})

	advance(50 * time.Minute) // They last an hour.
	ana.load(orders, 304)
	advance(6 * time.Minute)
	ana.load(orders, 200)

	// A commit's reply must not inherit credentials that the server has stopped vending.
	ok(t, g.admin.SetStorageAccess(ctx, client.StorageAccessChange{Access: client.StorageOff}))
	must(ana.CommitTable(ctx, orders, setting("k", "w")))(t)
	equal(t, keyOf(ana.load(orders, 304)), "")
}
