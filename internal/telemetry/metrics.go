// Package telemetry holds a node's metrics, and starts the spans of its traces.
package telemetry

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/tarncatalog/tarn/internal/version"
)

// Metrics are one node's. Dashboards and alerts rely on their names and labels,
// and no label holds text that a user chose.
type Metrics struct {
	Registry *prometheus.Registry

	Requests       *Requests
	Refused        prometheus.Counter
	SignInFailures *prometheus.CounterVec // by reason

	Retries         prometheus.Counter
	Exhaustions     prometheus.Counter
	UnknownOutcomes prometheus.Counter
	BatchSize       prometheus.Observer
	LocalLockWait   prometheus.Observer
	LeaseWait       prometheus.Observer

	Rebases, Combined               prometheus.Counter
	RebaseRefusals, CombineRefusals *prometheus.CounterVec // by reason

	EntryCache, MetadataCache Cache
	CacheDrops                prometheus.Counter

	Leader      prometheus.Gauge
	PendingJobs prometheus.Gauge
	GC          GC

	WebhookDeliveries, WebhookFailures prometheus.Counter
	FailingWebhooks, Subscribers       prometheus.Gauge
}

// Cache counts one cache's look-ups.
type Cache struct{ hits, misses prometheus.Counter }

// Count records a look-up.
func (c Cache) Count(hit bool) {
	if hit {
		c.hits.Inc()
	} else {
		c.misses.Inc()
	}
}

var seconds = []float64{.0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30}

// NewMetrics returns a set of metrics in a registry of its own.
func NewMetrics() *Metrics {
	registry := prometheus.NewRegistry()
	add := promauto.With(registry)
	counter := func(name, help string) prometheus.Counter {
		return add.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	gauge := func(name, help string) prometheus.Gauge {
		return add.NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
	}
	waits := add.NewHistogramVec(prometheus.HistogramOpts{
		Name: "tarn_lock_wait_seconds", Help: "Time that writes waited for a lock, in this process or in the database.", Buckets: seconds,
	}, []string{"backend"})
	lookups := add.NewCounterVec(prometheus.CounterOpts{Name: "tarn_cache_lookups_total", Help: "Look-ups in each cache."}, []string{"cache", "result"})
	cache := func(name string) Cache {
		return Cache{lookups.WithLabelValues(name, "hit"), lookups.WithLabelValues(name, "miss")}
	}
	return &Metrics{
		Registry: registry,
		Requests: newRequests(add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "tarn_request_duration_seconds", Help: "Time to answer a request.", Buckets: seconds,
		}, []string{"operation", "status"})),
		SignInFailures: add.NewCounterVec(prometheus.CounterOpts{
			Name: "tarn_sign_in_failures_total", Help: "Requests refused for want of a good token or secret.",
		}, []string{"reason"}),
		Refused:         counter("tarn_requests_refused_total", "Requests turned away, before any effect, because the node was overloaded."),
		Retries:         counter("tarn_write_retries_total", "Times that a write lost a race and was run again."),
		Exhaustions:     counter("tarn_write_retries_exhausted_total", "Writes refused because they lost every attempt."),
		UnknownOutcomes: counter("tarn_write_outcomes_unknown_total", "Writes of which the node could not tell whether they landed."),
		BatchSize: add.NewHistogram(prometheus.HistogramOpts{
			Name: "tarn_commit_batch_size", Help: "Writes in each SQL transaction.", Buckets: prometheus.ExponentialBuckets(1, 2, 9),
		}),
		Rebases: counter("tarn_appends_rebased_total", "Stale appends that were rebased, and landed."),
		RebaseRefusals: add.NewCounterVec(prometheus.CounterOpts{
			Name: "tarn_appends_not_rebased_total", Help: "Snapshots that met a conflict on a table that rebases appends, and kept it.",
		}, []string{"reason"}),
		Combined: counter("tarn_appends_combined_total", "Tables whose appends a merge has combined."),
		CombineRefusals: add.NewCounterVec(prometheus.CounterOpts{
			Name: "tarn_appends_not_combined_total", Help: "Tables whose appends a merge was asked to combine, and could not.",
		}, []string{"reason"}),
		LocalLockWait: waits.WithLabelValues("local"),
		LeaseWait:     waits.WithLabelValues("sql"),
		EntryCache:    cache("entries"),
		MetadataCache: cache("metadata"),
		CacheDrops:    counter("tarn_cache_drops_total", "Times that a line's cache was dropped, because the node was far behind or history was rewound."),
		Leader:        gauge("tarn_leader", "1 on the node that runs background jobs."),
		PendingJobs:   gauge("tarn_pending_jobs", "Unfinished deletions of files. Only the leader reports them."),
		GC:            newGC(add),

		WebhookDeliveries: counter("tarn_webhook_deliveries_total", "Events that a webhook's receiver accepted."),
		WebhookFailures:   counter("tarn_webhook_failures_total", "Attempts to send a webhook an event that failed."),
		FailingWebhooks:   gauge("tarn_webhooks_failing", "Webhooks that are waiting to try again. Only the leader reports them."),
		Subscribers:       gauge("tarn_feed_subscribers", "Open streams of the change feed."),
	}
}

// WatchProcess adds the metrics of the process, its Go runtime and its build.
func (m *Metrics) WatchProcess() {
	m.Registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	promauto.With(m.Registry).NewGauge(prometheus.GaugeOpts{
		Name: "tarn_build_info", Help: "Always 1. Its label is the node's version.", ConstLabels: prometheus.Labels{"version": version.String()},
	}).Set(1)
}

// WatchLag adds the gauges that say how far this node's view is behind the database.
func (m *Metrics) WatchLag(commits, seconds func() float64) {
	add := promauto.With(m.Registry)
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "tarn_log_lag_commits", Help: "Commits by which this node was behind when it last asked the database."}, commits)
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "tarn_log_lag_seconds", Help: "Time since this node last caught up with the database."}, seconds)
}
