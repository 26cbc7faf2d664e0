package client_test

// These tests stand in for other catalogs, proxies and broken networks: things
// that a healthy Tarn never does.

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/uuid"

	"github.com/tarncatalog/tarn/client"
)

const plainConfig = `{"defaults":{},"overrides":{}}`

var orders = client.Identifier{Namespace: client.Namespace{"sales"}, Name: "orders"}

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func collect[T any](seq iter.Seq2[T, error]) ([]T, error) {
	var items []T
	for item, err := range seq {
		if err != nil {
			return items, err
		}
		items = append(items, item)
	}
	return items, nil
}

// wantKind checks that err is of the kind want and no other. Nil means no kind.
func wantKind(t *testing.T, err, want error) {
	t.Helper()
	if err == nil {
		t.Errorf("got success, want an error of kind %v", want)
		return
	}
	for _, kind := range []error{
		client.ErrNotFound, client.ErrUnknownWarehouse, client.ErrAlreadyExists, client.ErrNotEmpty,
		client.ErrConflict, client.ErrInvalid, client.ErrOutcomeUnknown, client.ErrForbidden, client.ErrUnauthenticated,
	} {
		if is := errors.Is(err, kind); is != errors.Is(want, kind) {
			t.Errorf("errors.Is(%q, %q) = %t, want kind %v", err, kind, is, want)
		}
	}
}

// foreign is a catalog that answers /v1/config itself, and records the rest.
type foreign struct {
	*httptest.Server
	client *client.Client

	mu       sync.Mutex
	requests []string
}

func startForeign(t *testing.T, config string, handle http.HandlerFunc) *foreign {
	t.Helper()
	f := &foreign{}
	f.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/config" {
			fmt.Fprint(w, config)
			return
		}
		f.mu.Lock()
		f.requests = append(f.requests, r.Method+" "+r.RequestURI)
		f.mu.Unlock()
		handle(w, r)
	}))
	t.Cleanup(f.Close)
	f.client = must(client.New(f.URL, client.WithHTTPClient(f.Client())))(t)
	return f
}

func (f *foreign) want(t *testing.T, requests ...string) {
	t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	if !slices.Equal(f.requests, requests) {
		t.Errorf("the server got %q, want %q", f.requests, requests)
	}
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func icebergError(errorType string) string {
	return `{"error":{"message":"no","code":1,"type":"` + errorType + `"}}`
}

func TestURLs(t *testing.T) {
	id := client.Identifier{Namespace: client.Namespace{"a b", "c+d/%"}, Name: ".."}
	for config, want := range map[string]string{
		plainConfig:                   "/v1/namespaces/a%20b%1Fc%2Bd%2F%25",
		`{"defaults":{"prefix":"d"}}`: "/v1/d/namespaces/a%20b%1Fc%2Bd%2F%25",
		`{"defaults":{"prefix":"d"},"overrides":{"prefix":"/o/p%2Fq/"}}`: "/v1/o/p%2Fq/namespaces/a%20b%1Fc%2Bd%2F%25",
		`{"overrides":{"prefix":"main|wh"}}`:                             "/v1/main%7Cwh/namespaces/a%20b%1Fc%2Bd%2F%25",
		`{"overrides":{"namespace-separator":"%2E"}}`:                    "/v1/namespaces/a%20b.c%2Bd%2F%25",
	} {
		f := startForeign(t, config, answer(http.StatusNoContent, ""))
		if err := f.client.PurgeTable(t.Context(), id); err != nil {
			t.Fatal(err)
		}
		f.want(t, "DELETE "+want+"/tables/%2E%2E?purgeRequested=true")
	}
}

func TestNamesThatWouldChangeAreNotSent(t *testing.T) {
	f := startForeign(t, `{"overrides":{"namespace-separator":"%2E"}}`, answer(http.StatusNoContent, ""))
	for _, id := range []client.Identifier{
		{Name: "t"},
		{Namespace: client.Namespace{"a"}},
		{Namespace: client.Namespace{"a", ""}, Name: "t"},
		{Namespace: client.Namespace{"a.b"}, Name: "t"},
		{Namespace: client.Namespace{"a\x1fb"}, Name: "t"},
		{Namespace: client.Namespace{"a"}, Name: "\xff"},
	} {
		wantKind(t, f.client.DropTable(t.Context(), id), client.ErrInvalid)
		wantKind(t, f.client.RenameView(t.Context(), orders, id), client.ErrInvalid)
		_, err := f.client.CreateTable(t.Context(), id, client.TableDefinition{})
		wantKind(t, err, client.ErrInvalid)
	}
	f.want(t)
}

func TestNewRefusesBadURLsWithoutEchoingThem(t *testing.T) {
	for _, url := range []string{"", "host:8181", "ftp://u:secret@h", "http://", "http://u:secret@h:port", "http://h/?secret", "http://h#"} {
		_, err := client.New(url)
		wantKind(t, err, client.ErrInvalid)
		if err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("New(%q) leaks: %v", url, err)
		}
	}
}

func TestConfigIsFetchedLazilyAndKeptOnlyOnSuccess(t *testing.T) {
	var fetches atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.RequestURI != "/base/v1/config?warehouse=a%20b%26c":
			w.WriteHeader(http.StatusNoContent)
		case fetches.Add(1) == 1:
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			fmt.Fprint(w, plainConfig)
		}
	}))
	defer server.Close()
	c := must(client.New(server.URL+"/base/", client.WithWarehouse("a b&c")))(t)
	if n := fetches.Load(); n != 0 {
		t.Fatalf("New made %d requests", n)
	}
	wantKind(t, c.DropTable(t.Context(), orders), nil) // The drop was never sent, so its outcome is known.
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			if err := c.DropTable(t.Context(), orders); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if n := fetches.Load(); n != 2 {
		t.Errorf("%d fetches, want one failure and one success", n)
	}
}

func TestAServerThatIsNoCatalog(t *testing.T) {
	for _, config := range []string{"<html>", "{}"} {
		f := startForeign(t, config, answer(http.StatusOK, ""))
		wantKind(t, f.client.DropTable(t.Context(), orders), nil)
		f.want(t)
	}
}

func TestIdempotencyKeys(t *testing.T) {
	for config, want := range map[string]int{plainConfig: 0, `{"defaults":{},"idempotency-key-lifetime":"PT30M"}`: 3} {
		keys := make(chan string, 4)
		f := startForeign(t, config, func(w http.ResponseWriter, r *http.Request) {
			if key := r.Header.Get("Idempotency-Key"); key != "" {
				keys <- key
			}
			fmt.Fprint(w, `{"metadata":{}}`)
		})
		must(f.client.LoadTable(t.Context(), orders))(t)
		must(f.client.CommitTable(t.Context(), orders, client.TableCommit{}))(t)
		must(f.client.CommitTable(t.Context(), orders, client.TableCommit{}))(t)
		if err := f.client.DropTable(t.Context(), orders); err != nil {
			t.Fatal(err)
		}
		close(keys)
		distinct := map[string]bool{}
		for key := range keys {
			if v := must(uuid.Parse(key))(t).Version(); v != 7 {
				t.Errorf("key %s has version %d", key, v)
			}
			distinct[key] = true
		}
		if len(distinct) != want {
			t.Errorf("with %s: %d distinct keys, want %d", config, len(distinct), want)
		}
	}
}

func TestRedirectsKeepTheMethodOrStop(t *testing.T) {
	const path = "/v1/namespaces/sales/tables/orders"
	for status, kind := range map[int]error{301: nil, 302: client.ErrOutcomeUnknown, 303: client.ErrOutcomeUnknown, 307: nil, 308: nil} {
		f := startForeign(t, plainConfig, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/moved" {
				fmt.Fprint(w, `{"metadata":{}}`)
				return
			}
			http.Redirect(w, r, "/moved", status)
		})
		must(f.client.LoadTable(t.Context(), orders))(t)
		_, commitErr := f.client.CommitTable(t.Context(), orders, client.TableCommit{})
		dropErr := f.client.DropTable(t.Context(), orders)
		if status >= 307 {
			if err := errors.Join(commitErr, dropErr); err != nil {
				t.Errorf("%d: %v", status, err)
			}
			f.want(t, "GET "+path, "GET /moved", "POST "+path, "POST /moved", "DELETE "+path, "DELETE /moved")
			continue
		}
		wantKind(t, commitErr, kind)
		wantKind(t, dropErr, kind)
		f.want(t, "GET "+path, "GET /moved", "POST "+path, "DELETE "+path)
	}
}

func TestKindsOfReplies(t *testing.T) {
	for _, tc := range []struct {
		status       int
		body         string
		load, commit error
	}{
		{404, icebergError("NoSuchTableException"), client.ErrNotFound, client.ErrNotFound},
		{404, icebergError("NotFoundException"), nil, nil},
		{404, "<html>no such route</html>", nil, nil},
		{400, icebergError("NamespaceNotEmptyException"), client.ErrNotEmpty, client.ErrNotEmpty},
		{403, icebergError("ForbiddenException"), client.ErrForbidden, client.ErrForbidden},
		{401, icebergError("NotAuthorizedException"), client.ErrUnauthenticated, client.ErrUnauthenticated},
		{500, icebergError("CommitStateUnknownException"), nil, client.ErrOutcomeUnknown},
		{408, "stream timeout", nil, client.ErrOutcomeUnknown},
		{419, icebergError("AuthenticationTimeoutException"), client.ErrUnauthenticated, client.ErrUnauthenticated},
		{422, icebergError("UnprocessableEntityException"), client.ErrInvalid, client.ErrInvalid},
		{502, "Bad Gateway", nil, client.ErrOutcomeUnknown},
		{200, `{"metadata":`, nil, client.ErrOutcomeUnknown},
		{200, `{"metadata":null}`, nil, client.ErrOutcomeUnknown},
	} {
		t.Run(fmt.Sprint(tc.status, tc.body), func(t *testing.T) {
			c := startForeign(t, plainConfig, answer(tc.status, tc.body)).client
			_, err := c.LoadTable(t.Context(), orders)
			wantKind(t, err, tc.load)
			_, err = c.CommitTable(t.Context(), orders, client.TableCommit{})
			wantKind(t, err, tc.commit)
		})
	}
}

func TestOutcomeIsUnknownOnlyOnceARequestMayHaveLeft(t *testing.T) {
	commit := func(ctx context.Context, f *foreign) error {
		_, err := f.client.CommitTable(ctx, orders, client.TableCommit{})
		return err
	}
	t.Run("connection lost", func(t *testing.T) {
		f := startForeign(t, plainConfig, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
		wantKind(t, commit(t.Context(), f), client.ErrOutcomeUnknown)
		f.want(t, "POST /v1/namespaces/sales/tables/orders")
	})
	t.Run("server dies, and the resend cannot connect", func(t *testing.T) {
		f := startForeign(t, `{"defaults":{},"idempotency-key-lifetime":"PT30M"}`, func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			_ = r.Context().Value(http.ServerContextKey).(*http.Server).Close()
		})
		wantKind(t, commit(t.Context(), f), client.ErrOutcomeUnknown)
	})
	t.Run("cancelled in flight, then beforehand", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		f := startForeign(t, plainConfig, func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			cancel()
			<-r.Context().Done()
		})
		err := commit(ctx, f)
		wantKind(t, err, client.ErrOutcomeUnknown)
		if !errors.Is(err, context.Canceled) {
			t.Errorf("%v does not wrap its cause", err)
		}
		wantKind(t, commit(ctx, f), nil)
	})
	t.Run("connection refused", func(t *testing.T) {
		f := startForeign(t, plainConfig, answer(http.StatusOK, `{"metadata":{}}`))
		if err := commit(t.Context(), f); err != nil {
			t.Fatal(err)
		}
		f.Client().CloseIdleConnections()
		f.Close()
		wantKind(t, commit(t.Context(), f), nil)
	})
}

func TestPaging(t *testing.T) {
	pages := map[string]string{
		"":    `{"namespaces":[["p","a"]],"next-page-token":"x+y"}`,
		"x+y": `{"namespaces":[],"next-page-token":"z"}`,
		"z":   `{"namespaces":[["p","b"]],"next-page-token":"x+y"}`,
	}
	f := startForeign(t, plainConfig, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, pages[r.URL.Query().Get("pageToken")])
	})
	listing := f.client.ListNamespaces(t.Context(), client.Namespace{"p"})
	for _, err := range listing {
		if err != nil {
			t.Fatal(err)
		}
		break
	}
	const get = "GET /v1/namespaces?parent=p&pageToken="
	f.want(t, get)

	got, err := collect(listing)
	if fmt.Sprint(got) != "[[p a] [p b]]" || err == nil {
		t.Errorf("got %v, %v; want both namespaces, then an error for the repeated token", got, err)
	}
	f.want(t, get, get, get+"x%2By", get+"z")
}

func TestOldestFormatDecodesToTheSameShape(t *testing.T) {
	load := func(current string) *client.TableMetadata {
		c := startForeign(t, plainConfig, answer(http.StatusOK, `{"metadata":{"format-version":1,
			"schema":{"type":"struct","fields":[{"id":1,"name":"x","type":"int","required":true}]},
			"partition-spec":[{"name":"x","transform":"identity","source-id":1}],
			"current-snapshot-id":`+current+`}}`)).client
		return must(must(c.LoadTable(t.Context(), orders))(t).Metadata())(t)
	}
	m := load("7")
	if m.CurrentSchema().Fields[0].Name != "x" || m.PartitionSpecs[0].Fields[0].SourceID != 1 || m.Refs["main"].SnapshotID != 7 {
		t.Errorf("got %+v", m)
	}
	if m = load("-1"); m.CurrentSnapshotID != nil || len(m.Refs) != 0 {
		t.Errorf("-1 gave snapshot %v and refs %v, want none", m.CurrentSnapshotID, m.Refs)
	}
}
