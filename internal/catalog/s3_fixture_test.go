package catalog

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tarncatalog/tarn/internal/store/sqlite"
	"github.com/tarncatalog/tarn/internal/warehouse"
	"github.com/tarncatalog/tarn/test/s3test"
)

// cloud is a site whose warehouse is in a real bucket, behind a proxy. Its directory is allowed too.
type cloud struct {
	*site
	bucket *s3test.Bucket
	proxy  *s3test.Proxy
	opts   Options
}

func newCloud(t *testing.T) (*cloud, *node) {
	b := s3test.NewBucket(t)
	b.Setenv(t)
	s, err := sqlite.Open(t.Context(), t.TempDir())
	must(t, err)
	c := &cloud{site: &site{t, s, t.TempDir()}, bucket: b, proxy: b.NewProxy()}
	t.Cleanup(func() { c.proxy.Close(); must(t, s.Close()) })
	c.opts = Options{Warehouse: b.URL("lake"), Allowed: []string{c.dir}}
	c.opts.S3, err = warehouse.NewS3(t.Context(), warehouse.S3Settings{Endpoint: c.proxy.URL})
	must(t, err)
	n := c.start()
	must(t, firstError(errOf(n.CreateNamespace(n.ctx, ns, nil)), n.create(orders)))
	c.proxy.Requests()
	return c, n
}

// start returns a node that has nothing cached.
func (c *cloud) start() *node {
	tap := &sharedStore{Store: c.store}
	svc, err := open(c.t.Context(), tap, c.opts)
	must(c.t, err)
	c.t.Cleanup(svc.Close)
	branch, err := svc.Branch(c.t.Context(), ParseName(""))
	must(c.t, err)
	c.proxy.Requests()
	return &node{branch, c.site, tap, c.t.Context()}
}

func (c *cloud) key(location string) string { return strings.SplitN(location, "/", 4)[3] }

func (c *cloud) put(location, content string) string {
	c.bucket.Put(c.key(location), []byte(content))
	return location
}

func (c *cloud) putAvro(location, fields string, rows []map[string]any) string {
	content, err := os.ReadFile(writeAvro(c.t, c.t.TempDir()+"/rows", fields, rows))
	must(c.t, err)
	return c.put(location, string(content))
}

// fill gives a table a snapshot of three new data files and any others, and returns a new one.
func (c *cloud) fill(n *node, path Path, others ...string) (own string) {
	table, _ := n.load(path)
	for i := range 3 {
		own = c.put(fmt.Sprintf("%s/data/k=*$'%%2F/%d.parquet", table.Location(), i), "rows")
		others = append(others, own)
	}
	var entries []map[string]any
	for _, file := range others {
		entries = append(entries, map[string]any{"data_file": map[string]any{"file_path": file}})
	}
	manifest := c.putAvro(table.Location()+"/metadata/m0.avro", `{"name":"data_file","type":{"type":"record","name":"r2","fields":[{"name":"file_path","type":"string"}]}}`, entries)
	list := c.putAvro(table.Location()+"/metadata/snap.avro", `{"name":"manifest_path","type":"string"}`, []map[string]any{{"manifest_path": manifest}})
	must(c.t, errOf(n.CommitTable(n.ctx, firstAppend(path, 1, list))))
	return own
}

// objects lists the bucket, apart from its markers.
func (c *cloud) objects() (locations []string) {
	for _, key := range c.bucket.List("") {
		if !strings.Contains(key, warehouse.MarkerPrefix) {
			locations = append(locations, c.bucket.URL(key))
		}
	}
	return locations
}

func (c *cloud) wantObjects(want ...string) {
	c.t.Helper()
	if got := c.objects(); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		c.t.Fatalf("the bucket holds\n%v\nwant\n%v", got, want)
	}
}

func (c *cloud) wantRequests(want string) {
	c.t.Helper()
	if got := strings.Join(c.proxy.Requests(), " "); got != want {
		c.t.Fatalf("the requests were %q, want %q", got, want)
	}
}

func (c *cloud) await(what string, done func() bool) {
	c.t.Helper()
	for ticks, limit := time.Tick(5*time.Millisecond), time.After(30*time.Second); !done(); {
		select {
		case <-ticks:
		case <-limit:
			c.t.Fatalf("waited in vain for %s", what)
		}
	}
}

// deny refuses the requests whose "METHOD path?query" matches.
func (c *cloud) deny(pattern string) {
	denied := regexp.MustCompile(pattern)
	c.proxy.Inject(func(w http.ResponseWriter, r *http.Request) bool {
		return denied.MatchString(r.Method+" "+r.URL.RequestURI()) && s3test.Refuse(w, http.StatusForbidden, "AccessDenied")
	})
}

// hangNext starts f, and returns once the store is sitting on its first request. leave ends f's context, and waits for f.
func (c *cloud) hangNext(f func(context.Context) error) (leave func() error) {
	var spent atomic.Bool
	held, result := make(chan struct{}), make(chan error, 1)
	c.proxy.Inject(func(_ http.ResponseWriter, r *http.Request) bool {
		if spent.Swap(true) {
			return false
		}
		close(held)
		return s3test.Hang(r)
	})
	ctx, cancel := context.WithCancel(c.t.Context())
	go func() { result <- f(ctx) }()
	<-held
	return func() error { cancel(); return <-result }
}
