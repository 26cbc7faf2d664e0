package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"runtime"
	"runtime/metrics"
	"time"

	"github.com/tarncatalog/tarn/internal/catalog"
	"github.com/tarncatalog/tarn/internal/store/postgres"
	"github.com/tarncatalog/tarn/test/pgtest"
)

const (
	batchTarget = 10.0 // times the speed of one entry to a commit
	heapTarget  = 1.5  // times the memory for a tenth as many entries
	dropRounds  = 3
)

var (
	dropAll   = catalog.Bulk{Where: `kind == "table"`, Delete: true}
	updateAll = catalog.Bulk{Where: `kind == "table"`, Edits: catalog.Edits{Set: map[string]string{"tier": "cold"}}}
)

// bulk compares batches with single commits, and the memory of a large run with that of a small one, on PostgreSQL.
func (b *bench) bulk() (rows []row, err error) {
	server, stop, err := launchPostgres()
	if err != nil {
		return nil, err
	}
	defer stop()
	run := bulkRuns{server, b.dir}
	for _, work := range []struct {
		what   string
		bulk   catalog.Bulk
		rounds int
		target float64
	}{{"drop", dropAll, min(b.rounds, dropRounds), batchTarget}, {"update", updateAll, 1, noTarget}} {
		what := fmt.Sprintf("Bulk %s of 10,000 tables, on PostgreSQL %d", work.what, server.Version())
		fmt.Fprintln(os.Stderr, "Measuring:", what)
		var times [2][]float64
		for turn := range 2 * work.rounds {
			work.bulk.BatchSize = turn % 2 // The default, and then 1.
			took, _, err := run.measure(work.bulk, mediumCatalog, false)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", what, err)
			}
			times[turn%2] = append(times[turn%2], took.Seconds())
		}
		rows = append(rows, speedRow(what, median(times[0]), median(times[1]), "one to a commit", work.target))
	}
	var peaks [2]float64
	for i, tables := range []int{largeCatalog, mediumCatalog} {
		if _, peaks[i], err = run.measure(dropAll, tables, true); err != nil {
			return nil, err
		}
	}
	ratio := peaks[0] / peaks[1]
	return append(rows, row{
		what: "Live heap in a bulk drop of 100,000 tables", tarn: fmt.Sprintf("%.1f MB", peaks[0]/1e6), yardstick: fmt.Sprintf("%.1f MB, for 10,000", peaks[1]/1e6),
		ratio: fmt.Sprintf("%.2f×", math.Ceil(100*ratio)/100), target: fmt.Sprintf("%g× or less", heapTarget), missed: ratio > heapTarget,
	}), nil
}

func speedRow(what string, seconds, yardstick float64, name string, target float64) row {
	ratio := yardstick / seconds
	r := row{
		what: what, tarn: fmt.Sprintf("%.2f s", seconds), yardstick: fmt.Sprintf("%.2f s, %s", yardstick, name),
		ratio: fmt.Sprintf("%.1f× as fast", math.Floor(10*ratio)/10),
	}
	if target != noTarget {
		r.target, r.missed = fmt.Sprintf("%g× or more", target), ratio < target
	}
	return r
}

type bulkRuns struct {
	server *pgtest.Server
	dir    string
}

// measure makes one run on a new store. If asked, it also returns the most that the heap held, which slows the run.
func (r bulkRuns) measure(bulk catalog.Bulk, tables int, weigh bool) (took time.Duration, peak float64, err error) {
	ctx := context.Background()
	url, err := r.server.CreateDatabase()
	if err != nil {
		return 0, 0, err
	}
	s, err := postgres.Open(ctx, url, postgres.Options{Timeout: time.Minute})
	if err != nil {
		return 0, 0, err
	}
	dir, err := os.MkdirTemp(r.dir, "bulk-")
	if err != nil {
		return 0, 0, err
	}
	withFiles := tables
	if bulk.Delete {
		withFiles = changedTables
	}
	l, err := lakeOn(ctx, s, dir, layout{tables: tables, real: withFiles})
	if err != nil {
		return 0, 0, err
	}
	defer l.close()
	if weigh {
		stop := watchHeap()
		defer func() { peak = stop() }()
	}
	start := time.Now()
	branch, err := l.service.Branch(ctx, lakeName)
	if err != nil {
		return 0, 0, err
	}
	var status catalog.BulkStatus
	for status.ID, err = branch.StartBulk(ctx, bulk); err == nil && !status.Done; {
		status, err = branch.ContinueBulk(l.service.Begin(ctx, true), status.ID)
	}
	if err == nil && status.Changed != int64(tables) {
		err = fmt.Errorf("a run over %d tables ended in %+v", tables, status.BulkCounts)
	}
	return time.Since(start), 0, err
}

// watchHeap collects garbage again and again, and returns the most that any collection left.
func watchHeap() (stop func() float64) {
	done, peak := make(chan struct{}), make(chan float64)
	runtime.GC() // This one and the next empty the pools that filling the store has left.
	go func() {
		most, live := uint64(0), []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		for {
			runtime.GC()
			metrics.Read(live)
			most = max(most, live[0].Value.Uint64())
			select {
			case <-time.After(10 * time.Millisecond):
			case <-done:
				peak <- float64(most)
				return
			}
		}
	}()
	return func() float64 {
		close(done)
		return <-peak
	}
}
