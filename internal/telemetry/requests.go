package telemetry

import (
	"maps"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// Requests times requests by operation and status. Only a pair's first request allocates or locks.
type Requests struct {
	vec    *prometheus.HistogramVec
	series atomic.Pointer[map[outcome]prometheus.Observer] // copied to add one
	adding sync.Mutex
}

type outcome struct {
	operation string
	status    int
}

func newRequests(vec *prometheus.HistogramVec) *Requests {
	r := &Requests{vec: vec}
	r.series.Store(&map[outcome]prometheus.Observer{})
	return r
}

// Observe records a request. Operations must come from a fixed list.
func (r *Requests) Observe(operation string, status int, took time.Duration) {
	key := outcome{operation, status}
	series := (*r.series.Load())[key]
	if series == nil {
		series = r.vec.WithLabelValues(operation, strconv.Itoa(status))
		r.adding.Lock()
		all := maps.Clone(*r.series.Load())
		all[key] = series
		r.series.Store(&all)
		r.adding.Unlock()
	}
	series.Observe(took.Seconds())
}
