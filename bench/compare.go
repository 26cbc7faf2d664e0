package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/tarncatalog/tarn/internal/workload"
)

// contender is a catalog that is measured beside others.
type contender struct {
	name   string
	target workload.Target
	peer   bool // its failures are results, and do not end the run
}

// attempt is one contender's go at one work.
type attempt struct {
	*contender
	job *workload.Job
	// fault is why it has no figures.
	fault error

	rate          float64
	p50, p99      float64 // seconds
	failed, bytes int64
	failure       error // the first of those that failed
}

// contest is one work, on each contender.
type contest struct {
	work     workload.Work
	attempts []*attempt
}

func newContest(ctx context.Context, work workload.Work, contenders []*contender) (*contest, error) {
	c := &contest{work: work}
	for _, who := range contenders {
		a := &attempt{contender: who}
		c.attempts = append(c.attempts, a)
		if err := a.guard(func() (err error) {
			if a.job, err = workload.Open(ctx, who.target, work); err == nil {
				err = a.job.Fill(ctx)
			}
			return err
		}); err != nil {
			return nil, fmt.Errorf("%s: %w", work.Name, err)
		}
	}
	return c, nil
}

// guard runs step unless the attempt has failed. Only Tarn's own failure is an error.
func (a *attempt) guard(step func() error) error {
	if a.fault == nil {
		a.fault = step()
	}
	if a.peer || a.fault == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", a.name, a.fault)
}

func (a *attempt) run(ctx context.Context, pace workload.Pace) (r workload.Result, _ error) {
	err := a.guard(func() (err error) {
		r, err = a.job.Run(ctx, pace)
		a.failed, a.failure, a.bytes = a.failed+r.Failed, cmp.Or(a.failure, r.Failure), r.ReplyBytes
		if a.peer {
			return err
		}
		return errors.Join(err, r.Failure)
	})
	return r, err
}

// rates gives each attempt its rate, in turns with the yardsticks, whose rates it returns.
func (b *bench) rates(ctx context.Context, c *contest, yardsticks ...trial) ([]float64, error) {
	var trials []trial
	for _, a := range c.attempts {
		trials = append(trials, func(d time.Duration) (float64, error) {
			r, err := a.run(ctx, workload.Pace{Duration: d})
			if a.fault != nil {
				return 0, err
			}
			return r.Rate(), nil
		})
	}
	rates, err := b.medians(c.work.About, append(trials, yardsticks...)...)
	if err != nil {
		return nil, err
	}
	for i, a := range c.attempts {
		if a.fault == nil {
			a.rate = rates[i]
		}
	}
	return rates[len(c.attempts):], nil
}

// latencies gives each attempt its median p50 and p99 at one arrival rate.
func (b *bench) latencies(ctx context.Context, c *contest, rate float64, rounds int) error {
	p50, p99 := map[*attempt][]float64{}, map[*attempt][]float64{}
	for range rounds {
		for _, a := range c.attempts {
			syscall.Sync()
			r, err := a.run(ctx, workload.Pace{Duration: b.duration, Rate: rate})
			if err != nil {
				return err
			}
			p50[a], p99[a] = append(p50[a], r.Percentile(50).Seconds()), append(p99[a], r.Percentile(99).Seconds())
		}
	}
	for _, a := range c.attempts {
		a.p50, a.p99 = median(p50[a]), median(p99[a])
	}
	return nil
}

// finish checks every table, and frees the disk. A purge would do that in the background, during the next work.
func (c *contest) finish(ctx context.Context) (err error) {
	for _, a := range c.attempts {
		if err = errors.Join(err, a.guard(func() error { return a.job.Verify(ctx) })); a.job == nil {
			continue
		}
		for _, location := range a.job.Locations() {
			if dir := strings.TrimPrefix(location, "file:"); strings.Contains(dir, "/tarn-bench-") && strings.Contains(dir, "/"+a.job.Namespace()+"/") {
				err = errors.Join(err, emptyFiles(dir))
			}
		}
	}
	syscall.Sync()
	return err
}

// emptyFiles frees the space under dir. It deletes nothing: for a minute after that, ext4 without
// a journal may spend longer looking for a free inode than on all else that a commit does.
func emptyFiles(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			err = os.Truncate(path, 0)
		}
		if errors.Is(err, fs.ErrNotExist) { // A table may delete its own old files.
			return nil
		}
		return err
	})
}

// fastestPeer returns nil if no peer has done the work. With whole, only one that keeps the tables' histories counts.
func (c *contest) fastestPeer(whole bool) (best *attempt) {
	for _, a := range c.attempts {
		if a.peer && a.fault == nil && (!whole || !a.job.HeadOnly()) && (best == nil || a.rate > best.rate) {
			best = a
		}
	}
	return best
}

func named(name string) workload.Work {
	w, found := workload.Named(name)
	if !found {
		panic("no work is named " + name)
	}
	return w
}
