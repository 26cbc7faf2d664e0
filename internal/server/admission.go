package server

import (
	"io"
	"net/http"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tarncatalog/tarn/internal/api/admin"
	"github.com/tarncatalog/tarn/internal/api/icebergrest"
	"github.com/tarncatalog/tarn/internal/api/nessie"
	"github.com/tarncatalog/tarn/internal/catalog"
)

// maxHeldBytes bounds the bodies of all the requests in progress. It is eight of the largest.
const maxHeldBytes = 256 << 20

// overload is a refusal before any effect, of the same kind as the ledger's own.
type overload string

const (
	errTooManyReads   overload = "this node has too many reads in progress"
	errTooManyWrites  overload = "this node has too many writes in progress"
	errTooManyStreams overload = "this node has too many subscribers to the change feed"
	errTooManyBytes   overload = "this node holds too many request bodies"
)

func (o overload) Error() string { return string(o) }
func (overload) Unwrap() error   { return catalog.ErrOverloaded }

// quota lends up to a limit, and never makes anyone wait.
type quota struct {
	limit int64
	used  atomic.Int64
}

func (q *quota) take(n int64) bool {
	for {
		used := q.used.Load()
		if used+n > q.limit {
			return false
		}
		if q.used.CompareAndSwap(used, used+n) {
			return true
		}
	}
}

func (q *quota) give(n int64) { q.used.Add(-n) }

// admission bounds the work in progress. Reads have their own quota, so that writes
// that wait for a lock or for the database cannot starve them. Strangers use none of either,
// and nor do streams, which last.
type admission struct {
	reads, writes, streams, signIns, bytes quota
	subscribers                            prometheus.Gauge
}

// serve runs a request if there is room for it.
func (a *admission) serve(to api, w http.ResponseWriter, r *http.Request) (operation string, admitted bool, err error) {
	bodiless := r.Method == http.MethodGet || r.Method == http.MethodHead
	places, full := &a.writes, errTooManyWrites
	if admin.Streams(r) {
		places, full = &a.streams, errTooManyStreams
		a.subscribers.Inc()
		defer a.subscribers.Dec()
	} else if bodiless || nessie.Reads(r) || icebergrest.Reads(r) {
		places, full = &a.reads, errTooManyReads
	}
	if !places.take(1) {
		return "", false, full
	}
	defer places.give(1)
	if !bodiless {
		body := &meteredBody{ReadCloser: r.Body, quota: &a.bytes}
		defer func() { a.bytes.give(body.held) }()
		r = r.WithContext(r.Context()) // A copy: net/http needs its own Body back.
		r.Body = body
	}
	operation, err = to.Serve(w, r)
	return operation, true, err
}

// meteredBody charges for the bytes that arrive, so a mere promise of many keeps nobody out.
// A handler reads a body whole before it acts, so a refusal here precedes any effect.
type meteredBody struct {
	io.ReadCloser
	quota *quota
	held  int64
}

func (b *meteredBody) Read(p []byte) (int, error) { return meteredReader{b.ReadCloser, b}.Read(p) }

// Meter makes it a wire.MeteredBody, so that a small body cannot inflate past the quota.
func (b *meteredBody) Meter(r io.Reader) io.Reader { return meteredReader{r, b} }

type meteredReader struct {
	from io.Reader
	body *meteredBody
}

func (m meteredReader) Read(p []byte) (int, error) {
	n, err := m.from.Read(p)
	if !m.body.quota.take(int64(n)) {
		return 0, errTooManyBytes
	}
	m.body.held += int64(n)
	return n, err
}
