package workload

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Pace says how to send requests.
type Pace struct {
	Duration time.Duration
	// Rate is how many are due each second, whether or not earlier ones have been answered.
	// With 0, each connection sends its next as soon as it can.
	Rate float64
	// Via, if set, replaces the target's URLs.
	Via []string
}

// Result is what one run saw.
type Result struct {
	Done, Failed int64
	Unsent       int64 // for want of a free connection, by twice the duration
	Conflicts    int64 // 409s, after each of which the commit was sent again
	Elapsed      time.Duration
	ReplyBytes   int64 // the mean
	// Latencies is in order, and empty without a Rate. A request that has waited for a connection counts from when
	// it was due, so that a stall is charged to all that it held up. So does one that was never sent. Failures are left out.
	Latencies []time.Duration
	Failure   error // the first
}

// Rate returns the right answers in each second.
func (r Result) Rate() float64 { return float64(r.Done) / r.Elapsed.Seconds() }

// Percentile returns the latency that p in a hundred requests did not exceed.
func (r Result) Percentile(p float64) time.Duration {
	if len(r.Latencies) == 0 {
		return 0
	}
	return r.Latencies[max(0, int(math.Ceil(p*float64(len(r.Latencies))/100))-1)]
}

// Run makes requests for about p.Duration. It fails only for a wrong answer, if it cannot connect, or if ctx ends.
func (j *Job) Run(ctx context.Context, p Pace) (total Result, _ error) {
	if p.Via == nil {
		p.Via = j.target.URLs
	}
	var mu sync.Mutex
	var replies int64
	s := &schedule{Pace: p}
	err := j.together(ctx, p.Via, func(ctx context.Context, w *worker) error {
		own, err := s.follow(ctx, w.step)
		mu.Lock()
		defer mu.Unlock()
		total.Done, total.Failed, total.Conflicts = total.Done+own.Done, total.Failed+own.Failed, total.Conflicts+w.conflicts
		total.Unsent += own.Unsent
		total.Latencies, total.Failure = append(total.Latencies, own.Latencies...), cmp.Or(total.Failure, own.Failure)
		total.ReplyBytes, replies = total.ReplyBytes+w.bytes, replies+w.replies
		return err
	})
	total.Elapsed, total.ReplyBytes = time.Since(s.start), total.ReplyBytes/max(replies, 1)
	slices.Sort(total.Latencies)
	return total, err
}

// schedule hands the requests of one run to its connections.
type schedule struct {
	Pace
	begin sync.Once
	start time.Time
	taken atomic.Int64
}

// follow makes one connection's requests.
func (s *schedule) follow(ctx context.Context, step func(context.Context) error) (r Result, _ error) {
	s.begin.Do(func() { s.start = time.Now() })
	for ctx.Err() == nil {
		from, more := s.await(ctx)
		if !more {
			break
		}
		if s.Rate > 0 && time.Since(s.start) > 2*s.Duration { // The catalog cannot keep up.
			r.Unsent, r.Latencies = r.Unsent+1, append(r.Latencies, time.Since(from))
			continue
		}
		switch err := step(ctx); {
		case errors.Is(err, ErrWrong):
			return r, err
		case err != nil:
			r.Failed, r.Failure = r.Failed+1, cmp.Or(r.Failure, err)
		case s.Rate > 0:
			r.Done, r.Latencies = r.Done+1, append(r.Latencies, time.Since(from))
		default:
			r.Done++
		}
	}
	return r, context.Cause(ctx)
}

// await returns when the next request is due, with the time from which its latency counts.
func (s *schedule) await(ctx context.Context) (from time.Time, more bool) {
	n := s.taken.Add(1) - 1
	if s.Rate == 0 {
		return from, n == 0 || time.Since(s.start) < s.Duration
	}
	offset := float64(n) / s.Rate
	if offset >= s.Duration.Seconds() {
		return from, false
	}
	due := s.start.Add(time.Duration(offset * float64(time.Second)))
	if wait := time.Until(due); wait > 0 {
		select {
		case <-time.After(wait):
			return time.Now(), true // A timer may be a millisecond late, which is not the catalog's fault.
		case <-ctx.Done():
			return from, false
		}
	}
	return due, true
}
