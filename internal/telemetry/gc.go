package telemetry

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// GC counts what clean-ups have done on this node. Dry runs are left out.
type GC struct {
	Runs, Skipped                 *prometheus.CounterVec
	Snapshots, Files, Bytes, Rows prometheus.Counter
	Unscheduled                   prometheus.Gauge
}

func newGC(add promauto.Factory) GC {
	counter := func(name, help string) prometheus.Counter {
		return add.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	gc := GC{
		Runs: add.NewCounterVec(prometheus.CounterOpts{Name: "tarn_gc_runs_total", Help: "Clean-ups that ended."}, []string{"state"}),
		Skipped: add.NewCounterVec(prometheus.CounterOpts{
			Name: "tarn_gc_skipped_tables_total", Help: "Tables that a clean-up left alone.",
		}, []string{"reason"}),
		Snapshots: counter("tarn_gc_expired_snapshots_total", "Snapshots that clean-ups expired."),
		Files:     counter("tarn_gc_deleted_files_total", "Files that clean-ups deleted."),
		Bytes:     counter("tarn_gc_deleted_bytes_total", "The size of those files."),
		Rows:      counter("tarn_gc_pruned_rows_total", "Rows of catalog history that clean-ups pruned."),
		Unscheduled: add.NewGauge(prometheus.GaugeOpts{
			Name: "tarn_gc_unscheduled_catalogs", Help: "Catalogs in the tarn clean-up mode that have no schedule. Only the leader reports them.",
		}),
	}
	// An alert on a rise needs the series to exist before it.
	gc.Runs.WithLabelValues("done")
	gc.Runs.WithLabelValues("failed")
	gc.Skipped.WithLabelValues("unreadable")
	return gc
}
