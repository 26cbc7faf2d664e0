package client_test

import (
	"context"
	"errors"
	"iter"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/client"
	"github.com/tarncatalog/tarn/internal/server"
	"github.com/tarncatalog/tarn/internal/server/servertest"
)

// follow returns the feed's first cursor, and a function that takes its next event other than a cursor.
func follow(t *testing.T, c *client.Client, opts client.WatchOptions) (string, func() (client.Event, error)) {
	next, stop := iter.Pull2(c.Watch(t.Context(), opts))
	t.Cleanup(stop)
	first, err, _ := next()
	ok(t, err)
	equal(t, first.Type, client.EventCursor)
	return first.Cursor, func() (client.Event, error) {
		for {
			if e, err, _ := next(); e.Type != client.EventCursor {
				return e, err
			}
		}
	}
}

func makeNamespace(t *testing.T, c *client.Client, name string) {
	t.Helper()
	must(c.CreateNamespace(t.Context(), client.Namespace{name}, nil))(t)
}

func wantCommit(t *testing.T, next func() (client.Event, error), name string) client.Event {
	t.Helper()
	e, err := next()
	ok(t, err)
	equal(t, e.Commit.Changes, []client.Change{{Action: "added", Kind: "namespace", Path: []string{name}}})
	return e
}

func TestWatchOutlastsARestart(t *testing.T) {
	srv := servertest.Start(t)
	c := must(client.New(srv.URL))(t)
	start, next := follow(t, c, client.WatchOptions{})
	makeNamespace(t, c, "data: a")
	first := wantCommit(t, next, "data: a")

	srv.Stop() // It does not wait for the stream.
	servertest.Start(t, func(s *server.Settings) { s.Listen, s.Data = strings.TrimPrefix(srv.URL, "http://"), srv.Data })
	makeNamespace(t, c, "b")
	must(c.CreateRef(t.Context(), client.RefTag, "v1", ""))(t)
	second := wantCommit(t, next, "b")
	tag := must(next())(t)
	equal(t, []string{tag.Ref, tag.RefChange.Action, tag.RefChange.Head}, []string{"v1", "create", second.Commit.ID})

	_, again := follow(t, c, client.WatchOptions{Cursor: start})
	equal(t, wantCommit(t, again, "data: a"), first)
}

func TestWatchMovesToAnotherNode(t *testing.T) {
	srv := servertest.Start(t)
	first := httptest.NewServer(httputil.NewSingleHostReverseProxy(must(url.Parse(srv.URL))(t)))
	retries := 0
	_, next := follow(t, must(client.New(first.URL, client.WithFailover(srv.URL)))(t), client.WatchOptions{OnRetry: func(error) { retries++ }})
	ok(t, first.Listener.Close())
	first.CloseClientConnections()
	makeNamespace(t, must(client.New(srv.URL))(t), "a")
	wantCommit(t, next, "a")
	equal(t, retries, 1)
}

func TestWatchEndsWithItsContextOrARefusal(t *testing.T) {
	c := must(client.New(servertest.Start(t).URL))(t)
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer other.Close()
	last := func(c *client.Client, opts client.WatchOptions) (err error) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		for _, err = range c.Watch(ctx, opts) {
			cancel()
		}
		return err
	}
	for opts, want := range map[*client.WatchOptions]error{{}: context.Canceled, {Branch: "no"}: client.ErrUnknownRef, {Cursor: "no"}: client.ErrInvalid} {
		if err := last(c, *opts); !errors.Is(err, want) {
			t.Errorf("Watch(%+v) ended with %v, want %v", *opts, err, want)
		}
	}
	if err := last(must(client.New(other.URL))(t), client.WatchOptions{}); err == nil || !strings.Contains(err.Error(), "not a change feed") {
		t.Errorf("another server's reply gave %v", err)
	}
}
