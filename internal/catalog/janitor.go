package catalog

import (
	"context"
	"sync"
	"time"

	"github.com/tarncatalog/tarn/internal/store"
)

const (
	// jobWait is how long a request waits for its jobs, so that a small table's files
	// are gone when its purge returns and a large one's client does not time out.
	jobWait = 5 * time.Second
	// roundInterval separates the rounds that retry jobs and prune receipts.
	roundInterval = time.Minute
	jobWorkers    = 4
)

// janitor does the work that outlives a request.
type janitor struct {
	svc    *Service
	ctx    context.Context
	cancel context.CancelFunc
	slots  chan struct{}
	tasks  sync.WaitGroup

	mu      sync.Mutex
	running map[store.JobID]chan struct{} // closed when the job's run ends
}

func newJanitor(svc *Service) *janitor {
	j := &janitor{svc: svc, slots: make(chan struct{}, jobWorkers), running: map[store.JobID]chan struct{}{}}
	j.ctx, j.cancel = context.WithCancel(context.Background())
	return j
}

// startRounds begins with one at once, which takes up the jobs that a crash left.
func (j *janitor) startRounds() {
	j.tasks.Go(func() {
		for j.ctx.Err() == nil {
			j.round()
			select {
			case <-time.After(roundInterval):
			case <-j.ctx.Done():
			}
		}
	})
}

func (j *janitor) stop() {
	j.mu.Lock()
	j.cancel() // Under the lock, so that no task starts once Wait has begun.
	j.mu.Unlock()
	j.tasks.Wait()
}

func (j *janitor) round() {
	// Twice the lifetime leaves room for clocks that differ.
	j.report("could not prune idempotency keys", j.svc.ledger.PruneReceipts(j.ctx, time.Now().Add(-2*KeyLifetime)))
	jobs, err := j.svc.ledger.PendingJobs(j.ctx)
	j.report("could not list pending jobs", err)
	for _, job := range jobs {
		<-j.start(job)
	}
}

func (j *janitor) report(what string, err error, attrs ...any) {
	if err != nil && j.ctx.Err() == nil {
		j.svc.opts.Logger.Warn(what+"; will try again", append(attrs, "error", err)...)
	}
}

// run starts jobs that have just been committed, and waits a little for them.
func (j *janitor) run(ctx context.Context, jobs []store.Job) {
	if len(jobs) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, jobWait)
	defer cancel()
	var runs []<-chan struct{}
	for _, job := range jobs {
		runs = append(runs, j.start(job))
	}
	for _, done := range runs {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
}

func (j *janitor) start(job store.Job) <-chan struct{} {
	j.mu.Lock()
	defer j.mu.Unlock()
	if done, ok := j.running[job.ID]; ok {
		return done
	}
	if j.ctx.Err() != nil {
		return j.ctx.Done()
	}
	done := make(chan struct{})
	j.running[job.ID] = done
	j.tasks.Go(func() {
		j.slots <- struct{}{}
		j.report("could not delete a table's files", j.svc.clean(j.ctx, job), "job", job.ID)
		<-j.slots
		j.mu.Lock()
		defer j.mu.Unlock()
		delete(j.running, job.ID)
		close(done)
	})
	return done
}
