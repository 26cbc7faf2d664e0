package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/tarncatalog/tarn/bench/peers"
	"github.com/tarncatalog/tarn/client"
	"github.com/tarncatalog/tarn/internal/workload"
	"github.com/tarncatalog/tarn/test/pgtest"
)

// entrant is a contender whose process is measured too.
type entrant struct {
	contender
	version, storage string
	flushes          bool
	pid              int
	ready            float64 // seconds
	idle, busy       float64 // resident bytes, before any work and after all of it
	warmed           time.Duration
}

// comparison is all that the side-by-side run has found.
type comparison struct {
	entrants []*entrant // Tarn is the first
	absent   []string
	results  []result
}

// result is a contest that has ended.
type result struct {
	*contest
	limit     float64 // the machine's, or 0
	sameSize  float64 // for a commit, the limit with files as large as its own
	fixedRate float64
}

// sideBySide runs Tarn and its peers on one PostgreSQL and one disk.
func (b *bench) sideBySide() ([]row, error) {
	ctx := context.Background()
	pg, stop, err := launchPostgres()
	if err != nil {
		return nil, err
	}
	defer stop()
	own, err := b.enterTarn(pg)
	if err != nil {
		return nil, err
	}
	defer b.tarn.Kill()
	c := &comparison{entrants: []*entrant{own}}
	for _, peer := range peers.All() {
		e, stop, err := b.enterPeer(ctx, pg, peer)
		if errors.Is(err, peers.ErrNotInstalled) {
			fmt.Fprintf(os.Stderr, "Leaving out %s: %v\n", peer.Name, err)
			c.absent = append(c.absent, peer.Name)
			continue
		} else if err != nil {
			return nil, fmt.Errorf("start %s: %w", peer.Name, err)
		}
		defer stop()
		c.entrants = append(c.entrants, e)
	}
	bare, err := b.startBare(b.tarn.URL)
	if err != nil {
		return nil, err
	}
	defer bare.Kill()

	var contenders []*contender
	for _, e := range c.entrants {
		if e.idle, err = resident(e.pid); err != nil {
			return nil, err
		} else if err := b.warm(ctx, e); err != nil {
			return nil, err
		}
		contenders = append(contenders, &e.contender)
	}
	for _, work := range b.works {
		r, err := b.compete(ctx, work, contenders, bare.URL)
		if err != nil {
			return nil, fmt.Errorf("%w\nTarn's log ends:\n%s", err, b.tarn.LogTail())
		}
		c.results = append(c.results, r)
	}
	for _, e := range c.entrants {
		e.busy, _ = resident(e.pid) // A peer that has died shows as 0.
	}
	return c.goals(), c.publish(b.manual, pg.Version())
}

func (b *bench) enterTarn(pg *pgtest.Server) (*entrant, error) {
	database, warehouse, err := b.newStore(pg)
	if err != nil {
		return nil, err
	}
	args := []string{"--store", database, "--warehouse", warehouse}
	if b.tarn, err = b.startTarn(args...); err != nil {
		return nil, err
	}
	ready, err := b.medians("Start to ready", func(time.Duration) (float64, error) { return b.timeStart(args...) })
	if err != nil {
		b.tarn.Kill()
		return nil, err
	}
	return &entrant{contender: contender{name: "Tarn", target: targetOf(b.tarn)}, storage: "disk", flushes: true, pid: b.tarn.PID(), ready: ready[0]}, nil
}

func (b *bench) enterPeer(ctx context.Context, pg *pgtest.Server, peer peers.Peer) (_ *entrant, stop func(), _ error) {
	database, dir, err := b.newStore(pg)
	if err != nil {
		return nil, nil, err
	}
	s, err := peer.Start(ctx, peers.Options{Dir: dir, DatabaseURL: database})
	if err != nil {
		return nil, nil, err
	}
	target := workload.Target{URLs: []string{s.URL}, Warehouse: s.Warehouse, SignIn: client.WithToken(s.Token), Connections: clients}
	return &entrant{
		contender: contender{name: peer.Name, target: target, peer: true},
		version:   s.Version, storage: s.Storage, flushes: peer.Flushes, pid: s.PID, ready: s.Ready.Seconds(),
	}, s.Stop, nil
}

// warm has a JVM load and commit until it has stopped getting faster, or for three times the least warm-up.
func (b *bench) warm(ctx context.Context, e *entrant) error {
	if !e.peer {
		return nil
	}
	fmt.Fprintln(os.Stderr, "Warming up:", e.name)
	var contests []*contest
	for _, name := range []string{"load-100", "append-16x100"} {
		c, err := newContest(ctx, named(name), []*contender{&e.contender})
		if err != nil {
			return err
		}
		contests = append(contests, c)
	}
	rates, start := make([][]float64, len(contests)), time.Now()
	for steady := false; e.warmed < b.warmUp || !steady && e.warmed < 3*b.warmUp; e.warmed = time.Since(start) {
		steady = true
		for i, c := range contests {
			r, _ := c.attempts[0].run(ctx, workload.Pace{Duration: b.duration})
			if fault := c.attempts[0].fault; fault != nil {
				return fmt.Errorf("warm up %s: %w", e.name, fault)
			}
			rates[i] = append(rates[i], r.Rate())
			steady = steady && isSteady(rates[i])
		}
	}
	return errors.Join(contests[0].finish(ctx), contests[1].finish(ctx))
}

// isSteady reports that the last three rates are no more than 5% better than the three before.
func isSteady(rates []float64) bool {
	n := len(rates)
	return n >= 6 && slices.Max(rates[n-3:]) <= 1.05*slices.Max(rates[n-6:n-3])
}

func (b *bench) compete(ctx context.Context, work workload.Work, contenders []*contender, bare string) (r result, err error) {
	if r.contest, err = newContest(ctx, work, contenders); err != nil {
		return r, err
	}
	files, err := os.MkdirTemp(b.dir, "limit-")
	if err != nil {
		return r, err
	}
	own := r.attempts[0]
	var limits []trial
	switch {
	case !work.Writes():
		limits = append(limits, func(d time.Duration) (float64, error) {
			run, err := own.job.Run(ctx, workload.Pace{Duration: d, Via: []string{bare}})
			return run.Rate(), errors.Join(err, run.Failure)
		})
	case work.Name == appendGoal || work.Name == longAppendGoal:
		if _, err := own.run(ctx, workload.Pace{Duration: b.duration / 8}); err != nil {
			return r, err
		}
		limits = append(limits, durableFiles(files, 8<<10), durableFiles(files, own.bytes))
	}
	rates, err := b.rates(ctx, r.contest, limits...)
	if err != nil {
		return r, err
	}
	rates = append(rates, 0, 0)
	r.limit, r.sameSize, r.fixedRate = rates[0], rates[1], own.rate/2
	if peer := r.fastestPeer(false); peer != nil {
		r.fixedRate = max(1, peer.rate/2)
	}
	rounds := 1
	if work.Name == loadGoal || work.Name == appendGoal {
		rounds = b.rounds
	}
	if err := b.latencies(ctx, r.contest, r.fixedRate, rounds); err != nil {
		return r, err
	}
	return r, errors.Join(emptyFiles(files), r.finish(ctx))
}
