package client_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/tarncatalog/tarn/client"
)

// disguise makes Tarn behave as other catalogs do. It knows no preferences, and its tags are weak.
// They cover neither snapshots=refs nor credentials, which come only with a load or a create.
type disguise struct {
	noTags   bool
	lifetime time.Duration // Of credentials.
	vended   int
}

func (d *disguise) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Del("Prefer")
	if tag := r.Header.Get("If-None-Match"); tag != "" && r.URL.RawQuery == "snapshots=refs" {
		r.Header.Set("If-None-Match", strings.TrimSuffix(tag, `"`)+`-refs"`)
	}
	resp, err := http.DefaultTransport.RoundTrip(r)
	if err != nil || resp.Header.Get("ETag") == "" {
		return resp, err
	}
	if resp.Header.Set("ETag", "W/"+strings.Replace(resp.Header.Get("ETag"), "-refs", "", 1)); d.noTags {
		resp.Header.Del("ETag")
	}
	replaceBody(resp, func(body []byte) []byte {
		front, has := bytes.CutSuffix(body, []byte(`"config":{}}`))
		if !has || strings.HasSuffix(r.URL.Path, "/register") {
			return body
		}
		d.vended++
		return fmt.Appendf(front, `"config":{"n":"%d"},"storage-credentials":[{"prefix":"file:","config":{"key":"%[1]d","gcs.oauth2.token-expires-at":"%d"}}]}`,
			d.vended, time.Now().Add(d.lifetime).UnixMilli())
	})
	return resp, nil
}

func vendedKey(t *testing.T, table *client.Table) string {
	t.Helper()
	return must(table.Credentials(t.Context()))(t)[0].Config["key"]
}

func TestAServerWithoutETagsJustWorks(t *testing.T) {
	bothWays(t, func(t *testing.T, connect connector) {
		_, url := startOrders(t)
		cache, server := newCache(), &disguise{}
		u := connect(t, url, cache)
		u.base, server.lifetime = server, time.Hour
		u.load(orders, 200)
		server.noTags = true // What was cached must go too.
		must(u.CommitTable(t.Context(), orders, setting("k", "v")))(t)
		for range 2 {
			equal(t, property(t, u.load(orders, 200), "k"), "v")
		}
		equal(t, cache.Stats(), client.CacheStats{Misses: 3})
		equal(t, cache.Leftovers(), 0)
	})
}

func TestACommitElsewhereKeepsWhatOnlyALoadHas(t *testing.T) {
	bothWays(t, func(t *testing.T, connect connector) {
		other, url := startOrders(t)
		cache, ctx := newCache(), t.Context()
		advance := clock(cache)
		u := connect(t, url, cache, client.WithVendedCredentials())
		u.base = &disguise{lifetime: 8 * time.Minute}
		commit := func(key string) *client.Table {
			return must(u.CommitTable(ctx, orders, setting(key, must(u.LoadNamespace(ctx, orders.Namespace))(t).Properties["location"]+"/x")))(t)
		}

		commit("a") // With no load to take them from, a 304 would leave it without credentials.
		equal(t, vendedKey(t, u.load(orders, 200)), "1")
		committed := commit("b")
		loaded := u.load(orders, 304)
		equal(t, []string{loaded.MetadataLocation(), vendedKey(t, loaded), loaded.Config()["n"]}, []string{committed.MetadataLocation(), "1", "1"})

		advance(5 * time.Minute) // The commit has not made them any younger.
		equal(t, vendedKey(t, u.load(orders, 200)), "2")
		advance(-5 * time.Minute)

		commit("write.data.path")
		equal(t, vendedKey(t, u.load(orders, 200)), "3")

		ok(t, other.DropTable(ctx, orders))
		must(other.CreateTable(ctx, orders, oneColumn))(t)
		equal(t, vendedKey(t, commit("c")), "4") // This has to load them.
		u.want(t, 200)

		must(u.CreateTable(ctx, named("new"), oneColumn))(t)
		equal(t, vendedKey(t, u.load(named("new"), 304)), "5")
		must(u.RegisterTable(ctx, named("twin"), client.Registration{MetadataLocation: committed.MetadataLocation()}))(t)
		equal(t, vendedKey(t, u.load(named("twin"), 200)), "6")
	})
}

func TestATableInHandRenewsItsCredentials(t *testing.T) {
	t.Parallel()
	other, url := startOrders(t)
	u, server := connect(t, url, newCache()), &disguise{lifetime: -time.Second}
	u.base = server
	table, dropped := u.load(orders, 200), u.load(orders, 200)
	server.lifetime = time.Hour
	must(other.CommitTable(t.Context(), orders, setting("k", "v")))(t)
	equal(t, []string{vendedKey(t, table), vendedKey(t, table), property(t, table, "k")}, []string{"3", "3", ""})
	u.want(t, 200)

	ok(t, other.DropTable(t.Context(), orders))
	must(other.CreateTable(t.Context(), orders, oneColumn))(t)
	_, err := dropped.Credentials(t.Context())
	wantKind(t, err, client.ErrNotFound)
}

func TestOtherPrefixesSeparatorsAndGzip(t *testing.T) {
	t.Parallel()
	const table = `{"metadata-location":"s3://b/1.json","metadata":{"last-updated-ms":9007199254740993},"config":null,"future":[1]}`
	f := startForeign(t, plainConfig, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `W/"1"`)
		w.Header().Set("Content-Encoding", "gzip")
		switch {
		case r.Method == http.MethodPost:
			w.WriteHeader(http.StatusNoContent)
		case r.Header.Get("If-None-Match") == `W/"1"`:
			w.WriteHeader(http.StatusNotModified)
		default:
			packer := gzip.NewWriter(w)
			_, _ = io.WriteString(packer, table)
			_ = packer.Close()
		}
	})
	members := func(text string) (parsed map[string]json.RawMessage) {
		ok(t, json.Unmarshal([]byte(text), &parsed))
		return parsed
	}
	for _, header := range [][]string{nil, {"Accept-Encoding", "gzip"}} {
		for _, separator := range []string{"%1F", ".", "%2E", "::"} {
			cache, p, root := newCache(), &tap{}, f.URL+"/api/catalog/v1/a/b%7Cc"
			rt, url := cache.Transport(p), root+"/namespaces/x"+separator+"y"+separator+"z/tables/t"
			call(t, rt, "GET", url, "", header...)
			status, text := call(t, rt, "GET", url, "", header...)
			equal(t, status, 200)
			equal(t, members(text), members(table))
			call(t, rt, "GET", root+"/namespaces/xyz/tables/t", "", header...)
			call(t, rt, "GET", strings.Replace(url, "/a/", "/other/", 1), "", header...)
			p.want(t, 200, 304, 200, 200)
			call(t, rt, "POST", root+"/tables/rename", `{"source":{"namespace":["x","y","z"],"name":"t"},"destination":{"namespace":["x"],"name":"u"}}`, header...)
			equal(t, cache.Stats().Tables, 2)
		}
	}
}

func TestATransportPassesOnAReplyThatBreaksOff(t *testing.T) {
	t.Parallel()
	_, url := startOrders(t)
	cache, cut := newCache(), errors.New("cut off")
	u := connectByTransport(t, url, cache)
	u.load(orders, 200)
	u.base = roundTripper(func(r *http.Request) (*http.Response, error) {
		resp, err := http.DefaultTransport.RoundTrip(r)
		if err == nil {
			replaceBody(resp, func(body []byte) []byte { return body })
			resp.Body = io.NopCloser(io.MultiReader(resp.Body, iotest.ErrReader(cut)))
		}
		return resp, err
	})
	_, err := u.CommitTable(t.Context(), orders, setting("k", "v"))
	if wantKind(t, err, client.ErrOutcomeUnknown); !errors.Is(err, cut) || cache.Stats().Tables != 0 {
		t.Errorf("got %v, and the cache has %+v", err, cache.Stats())
	}
}
