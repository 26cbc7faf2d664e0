package workload

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"errors"
	mathrand "math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tarncatalog/tarn/client"
)

const (
	scratchPrefix = "tarn_bench_"
	// tokenCheck is the age at which a job asks its client for the token again.
	tokenCheck = 10 * time.Second
)

// Target is a catalog, and how to reach it.
type Target struct {
	// URLs are its nodes, which the connections take in turn. They differ only before the path.
	URLs        []string
	Warehouse   string
	SignIn      client.Option
	TLS         *tls.Config
	Connections int
}

// Job is one work's tables, in a namespace of their own.
type Job struct {
	work       Work
	target     Target
	client     *client.Client
	namespace  string
	properties []byte
	// root is the path that comes before "/namespaces", and headers go with every request.
	root, tablesPath, headers string
	tap                       *tap
	signed                    bool      // headers hold a token
	learned                   time.Time // when they were taken from the tap

	tables   []*table
	named    atomic.Int64
	page     atomic.Pointer[[]byte] // a listing that has been checked
	grows    bool
	headOnly atomic.Bool

	mu      sync.Mutex
	created []*table
}

// tap learns from a request of the client's the catalog's prefix, and how the client has signed in.
type tap struct {
	http.Transport
	last atomic.Pointer[http.Request]
}

func (t *tap) RoundTrip(req *http.Request) (*http.Response, error) {
	t.last.Store(req)
	return t.Transport.RoundTrip(req)
}

// Open makes the work's namespace. Fill must follow, and Drop removes what both have made.
func Open(ctx context.Context, target Target, work Work) (_ *Job, err error) {
	j := &Job{work: work, target: target, namespace: scratchPrefix + strings.ToLower(rand.Text()[:10]), properties: []byte("{}")}
	if work.Properties != nil {
		j.properties, _ = json.Marshal(work.Properties) // Strings always marshal.
	}
	j.tap = &tap{Transport: http.Transport{TLSClientConfig: target.TLS.Clone(), MaxIdleConnsPerHost: target.Connections}}
	j.client, err = client.New(target.URLs[0], client.WithFailover(target.URLs[1:]...), client.WithWarehouse(target.Warehouse), target.SignIn,
		client.WithCache(nil), client.WithHTTPClient(&http.Client{Transport: j.tap, Timeout: patience}))
	if err == nil {
		_, err = j.client.CreateNamespace(ctx, client.Namespace{j.namespace}, nil)
	}
	if err != nil {
		return nil, err
	}
	j.root = strings.TrimSuffix(j.tap.last.Load().URL.EscapedPath(), "/namespaces")
	j.tablesPath = j.root + "/namespaces/" + j.namespace + "/tables"
	j.learnHeaders()
	return j, nil
}

func (j *Job) learnHeaders() {
	as := j.tap.last.Load().Header.Get("Authorization")
	if j.headers, j.signed, j.learned = "Accept: application/json\r\n", as != "", time.Now(); j.signed {
		j.headers += "Authorization: " + as + "\r\n"
	}
}

// IsScratch reports whether a path is in a namespace that some job has made.
func IsScratch(path []string) bool { return len(path) > 0 && strings.HasPrefix(path[0], scratchPrefix) }

// HeadOnly reports that Verify has found tables without their history.
func (j *Job) HeadOnly() bool { return j.headOnly.Load() }

// Namespace is where the job's tables are.
func (j *Job) Namespace() string { return j.namespace }

// Locations returns the directories of the job's tables.
func (j *Job) Locations() (dirs []string) {
	for _, t := range j.created {
		dirs = append(dirs, t.location)
	}
	return dirs
}

// Notes says in which ways the catalog has done less work than was asked, or more.
func (j *Job) Notes() (notes []string) {
	if j.headOnly.Load() {
		notes = append(notes, "it serves only a table's current snapshot")
	} else if j.grows {
		notes = append(notes, "it refuses to expire snapshots, so its tables grow")
	}
	return notes
}

// together connects to the given nodes, and then runs do on each connection, until all have returned or one has failed.
func (j *Job) together(ctx context.Context, urls []string, do func(context.Context, *worker) error) error {
	if j.signed && time.Since(j.learned) > tokenCheck {
		if _, err := j.client.LoadNamespace(ctx, client.Namespace{j.namespace}); err != nil {
			return err
		}
		j.learnHeaders()
	}
	group, ctx := errgroup.WithContext(ctx)
	workers := make([]*worker, j.target.Connections)
	for i := range workers {
		node, err := url.Parse(urls[i%len(urls)])
		if err != nil {
			return errors.New("a node's URL is malformed") // Its text may hold a password.
		}
		w := &worker{Job: j, number: i, conn: conn{node: node, tls: j.target.TLS}, random: mathrand.New(mathrand.NewPCG(uint64(i), mathrand.Uint64()))}
		workers[i], w.skew = w, mathrand.NewZipf(w.random, 1.1, 1, uint64(max(j.work.Tables, 1)-1))
		defer w.conn.close()
		if err := w.conn.dial(ctx); err != nil {
			return err
		}
	}
	for _, w := range workers {
		group.Go(func() error { return do(ctx, w) })
	}
	return group.Wait()
}

// each shares n tasks among the connections.
func (j *Job) each(ctx context.Context, n int, do func(_ context.Context, _ *worker, i int) error) error {
	return j.eachVia(ctx, j.target.URLs, n, do)
}

func (j *Job) eachVia(ctx context.Context, urls []string, n int, do func(_ context.Context, _ *worker, i int) error) error {
	var taken atomic.Int64
	return j.together(ctx, urls, func(ctx context.Context, w *worker) error {
		for i := int(taken.Add(1)) - 1; i < n; i = int(taken.Add(1)) - 1 {
			if err := errors.Join(context.Cause(ctx), do(ctx, w, i)); err != nil {
				return err
			}
		}
		return nil
	})
}

// LoadEach loads each table once, through other nodes, and returns how many it loaded in a second.
func (j *Job) LoadEach(ctx context.Context, via []string) (rate float64, _ error) {
	start := time.Now()
	err := j.eachVia(ctx, via, len(j.tables), func(ctx context.Context, w *worker, i int) error { return w.load(ctx, j.tables[i], false) })
	return float64(len(j.tables)) / time.Since(start).Seconds(), err
}
