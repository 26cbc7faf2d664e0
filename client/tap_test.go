package client_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tarncatalog/tarn/client"
)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func through(rt http.RoundTripper) client.Option {
	return client.WithHTTPClient(&http.Client{Transport: rt})
}

// tap lies between a cache and a server. It notes the status of each load, and can hold a reply back.
type tap struct {
	base http.RoundTripper // Nil for the default.

	mu       sync.Mutex
	statuses []int
	gate     *gate
}

type gate struct {
	reached, open chan struct{}
	ctx           context.Context // The held request's.
}

func (p *tap) RoundTrip(r *http.Request) (*http.Response, error) {
	base := p.base
	if base == nil {
		base = http.DefaultTransport
	}
	resp, err := base.RoundTrip(r)
	if err != nil || !strings.Contains(r.URL.Path, "/tables") {
		return resp, err
	}
	p.mu.Lock()
	if r.Method == http.MethodGet {
		p.statuses = append(p.statuses, resp.StatusCode)
	}
	g := p.gate
	p.gate = nil
	p.mu.Unlock()
	if g != nil {
		replaceBody(resp, func(body []byte) []byte { return body })
		g.ctx = r.Context()
		close(g.reached)
		select {
		case <-g.open:
		case <-r.Context().Done():
			return nil, r.Context().Err()
		}
	}
	return resp, nil
}

func replaceBody(resp *http.Response, edit func([]byte) []byte) {
	body, _ := io.ReadAll(resp.Body)
	_ = resp.Body.Close()
	body = edit(body)
	resp.Header.Del("Content-Length")
	resp.Body, resp.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
}

// want checks the statuses of the loads since its last call.
func (p *tap) want(t *testing.T, statuses ...int) {
	t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	equal(t, p.statuses, statuses)
	p.statuses = nil
}

// holdNext holds back the next reply about a table.
func (p *tap) holdNext() *gate {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.gate = &gate{reached: make(chan struct{}), open: make(chan struct{})}
	return p.gate
}

// slowly returns once the server has answered call. The answer arrives when finish is called.
func (p *tap) slowly(call func() (*client.Table, error)) (finish func() (*client.Table, error)) {
	g := p.holdNext()
	wait := inBackground(call)
	<-g.reached
	return func() (*client.Table, error) {
		close(g.open)
		return wait()
	}
}

func inBackground(call func() (*client.Table, error)) (wait func() (*client.Table, error)) {
	wait = sync.OnceValues(call)
	go wait() //nolint:errcheck // The caller gets the result.
	return wait
}

// watched is a context that tells each time that a call starts to wait on it.
type watched struct {
	context.Context
	waits chan struct{}
}

func watch(ctx context.Context) *watched { return &watched{ctx, make(chan struct{}, 100)} }

func (w *watched) Done() <-chan struct{} {
	select {
	case w.waits <- struct{}{}:
	default:
	}
	return w.Context.Done()
}

// user is a client whose loads are tapped.
type user struct {
	*client.Client
	*tap
	t *testing.T
}

// connect returns a client that has the cache itself.
func connect(t *testing.T, url string, cache *client.Cache, options ...client.Option) *user {
	p := &tap{}
	return &user{must(client.New(url, append(options, client.WithCache(cache), through(p))...))(t), p, t}
}

// connectByTransport returns a client that has no cache, but a transport that does.
func connectByTransport(t *testing.T, url string, cache *client.Cache, options ...client.Option) *user {
	p := &tap{}
	return &user{must(client.New(url, append(options, client.WithCache(nil), through(cache.Transport(p)))...))(t), p, t}
}

type connector func(*testing.T, string, *client.Cache, ...client.Option) *user

// bothWays runs a test on a client's own cache, and on a transport's.
func bothWays(t *testing.T, test func(*testing.T, connector)) {
	t.Parallel()
	t.Run("client", func(t *testing.T) { test(t, connect) })
	t.Run("transport", func(t *testing.T) { test(t, connectByTransport) })
}

// load checks that a load makes one request, which gets the given status.
func (u *user) load(id client.Identifier, status int) *client.Table {
	u.t.Helper()
	table, err := u.LoadTable(u.t.Context(), id)
	if (err != nil) != (status >= 400) {
		u.t.Fatalf("load %s: %v, want status %d", id.Name, err, status)
	}
	u.want(u.t, status)
	return table
}

func (u *user) startLoad() (*client.Table, error) { return u.LoadTable(u.t.Context(), orders) }

func named(name string) client.Identifier {
	return client.Identifier{Namespace: orders.Namespace, Name: name}
}

func setting(key, value string) client.TableCommit {
	return client.TableCommit{Updates: []client.Update{{Action: "set-properties", Fields: map[string]any{"updates": map[string]string{key: value}}}}}
}

func property(t *testing.T, table *client.Table, key string) string {
	t.Helper()
	return must(table.Metadata())(t).Properties[key]
}

var lastSnapshotID atomic.Int64

// staging adds a snapshot on top of the current one, and moves no ref.
func staging(table *client.Table) (client.TableCommit, error) {
	m, err := table.Metadata()
	if err != nil {
		return client.TableCommit{}, err
	}
	snapshot := client.Snapshot{
		ID: lastSnapshotID.Add(1), ParentID: m.CurrentSnapshotID, TimestampMillis: max(time.Now().UnixMilli(), m.LastUpdatedMillis+1),
		ManifestList: m.Location + "/metadata/snap.avro", Summary: map[string]string{"operation": "append"},
	}
	if m.FormatVersion > 1 {
		snapshot.SequenceNumber = m.LastSequenceNumber + 1
	}
	return client.TableCommit{
		Requirements: []client.Requirement{{Type: "assert-ref-snapshot-id", Fields: map[string]any{"ref": "main", "snapshot-id": m.CurrentSnapshotID}}},
		Updates:      []client.Update{{Action: "add-snapshot", Fields: map[string]any{"snapshot": snapshot}}},
	}, nil
}

func appending(table *client.Table) (client.TableCommit, error) {
	commit, err := staging(table)
	if err == nil {
		id := commit.Updates[0].Fields["snapshot"].(client.Snapshot).ID
		commit.Updates = append(commit.Updates, client.Update{Action: "set-snapshot-ref", Fields: map[string]any{"ref-name": "main", "type": "branch", "snapshot-id": id}})
	}
	return commit, err
}

func newCache() *client.Cache { return client.NewCache(client.CacheLimits{}) }

// startOrders starts a Tarn that has the table sales.orders, and the others named. Its client has no cache.
func startOrders(t *testing.T, others ...string) (_ *client.Client, url string) {
	t.Helper()
	c, server := startSales(t, client.WithCache(nil))
	for _, name := range append(others, orders.Name) {
		must(c.CreateTable(t.Context(), named(name), oneColumn))(t)
	}
	return c, server.URL
}

// clock makes a cache's time run ahead by as much as is added to the result.
func clock(cache *client.Cache) (advance func(time.Duration)) {
	var ahead atomic.Int64
	cache.SetClock(func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) })
	return func(d time.Duration) { ahead.Add(int64(d)) }
}
