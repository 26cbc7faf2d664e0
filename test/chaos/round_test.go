//go:build linux

package chaos

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tarncatalog/tarn/test/harness"
	"github.com/tarncatalog/tarn/test/pgtest"
)

const (
	nodeCount      = 3
	laneCount      = 16
	clientsPerLane = 4
)

// member is a node with its own way to the database, so that a fault can be aimed at it.
type member struct {
	*node
	proxy  *pgtest.Proxy
	frozen atomic.Bool
	admits atomic.Int64 // how many more requests it is sent while frozen
}

// round is one cluster's life under load and faults.
type round struct {
	postgres  *pgtest.Server
	members   []*member
	warehouse string
	began     time.Time
	tally     tally

	groups   atomic.Int64
	progress atomic.Int64 // operations in a history
	checked  atomic.Int64 // those in a history that has passed
	enough   atomic.Bool  // no new group is to start

	ctx     context.Context // ends at the first failure, which is its cause
	cancel  context.CancelCauseFunc
	failing sync.Once
	culprit *group // nil if no one group is to blame
}

func newRound(t *testing.T, locks string) *round {
	r := &round{warehouse: t.TempDir()}
	r.ctx, r.cancel = context.WithCancelCause(t.Context())
	r.postgres = pgtest.Start(t, pgtest.Options{Settings: map[string]string{
		"fsync":        "off",  // Killing processes loses nothing that they have written, flushed or not.
		"max_wal_size": "64MB", // This keeps recovery short.
	}})
	database := r.postgres.NewDatabase(t)
	for i := range nodeCount {
		proxy := pgtest.NewProxy(t, database)
		r.members = append(r.members, &member{proxy: proxy, node: startNode(t, i+1, proxy.URL, r.warehouse,
			"--locks", locks, "--lock-ttl", timeLimit.String(), "--store-timeout", timeLimit.String())})
	}
	return r
}

// run returns once at least length operations have been checked, or something has failed.
func (r *round) run(length int64, random *rand.Rand) error {
	r.began = time.Now()
	var clients sync.WaitGroup
	for range laneCount {
		shared := &lane{}
		for i := range clientsPerLane {
			c := &client{r, i, shared, rand.New(rand.NewPCG(random.Uint64(), random.Uint64()))}
			clients.Go(c.run)
		}
	}
	if err := (&nemesis{r, random}).run(length); err != nil {
		r.fail(err, nil)
	}
	r.enough.Store(true)
	// A client may be waiting for a cluster that has stopped serving.
	watchdog := time.AfterFunc(2*harness.Patience, func() { r.fail(errors.New("the last groups did not finish"), nil) })
	defer watchdog.Stop()
	clients.Wait()
	return context.Cause(r.ctx)
}

func (r *round) fail(err error, g *group) {
	r.failing.Do(func() {
		r.culprit = g
		r.cancel(err)
	})
}

// saveEvidence returns a directory that outlasts the test.
func (r *round) saveEvidence() (string, error) {
	dir, err := os.MkdirTemp("", "tarn-chaos-")
	if err != nil {
		return "", err
	}
	if r.culprit != nil {
		err = r.culprit.save(dir)
	}
	for _, m := range r.members {
		err = errors.Join(err, m.saveLog(dir))
	}
	return dir, err
}

func (r *round) now() int64 { return int64(time.Since(r.began)) }

func (r *round) pause(length time.Duration) error { return pause(r.ctx, length) }

func (r *round) await(what string, done func() bool) error { return await(r.ctx, what, done) }

func (r *round) cuts() (sum pgtest.Cuts) {
	for _, m := range r.members {
		c := m.proxy.Cuts()
		sum = pgtest.Cuts{Before: sum.Before + c.Before, Midway: sum.Midway + c.Midway, After: sum.After + c.After, Delayed: sum.Delayed + c.Delayed}
	}
	return sum
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func await(ctx context.Context, what string, done func() bool) error {
	for deadline := time.Now().Add(harness.Patience); !done(); {
		if time.Now().After(deadline) {
			return fmt.Errorf("waited %v for %s", harness.Patience, what)
		}
		if err := pause(ctx, 5*time.Millisecond); err != nil {
			return err
		}
	}
	return nil
}
