package client

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"
)

// GC describes a clean-up, which expires snapshots on every branch, raises the catalog's horizon,
// and deletes the files that nothing needs.
type GC struct {
	// Path names a namespace, a table or a view. Nil stands for the whole catalog.
	Path []string
	// OlderThan is the age of what may go. Nil stands for seven days.
	OlderThan *time.Duration
	// Rate bounds the files that are deleted in a second. 0 leaves it to the server.
	Rate int
	// DryRun changes nothing, and reports what would go.
	DryRun bool
}

// GCSchedule says how the server cleans a whole catalog by itself. Its options are those of a [GC].
type GCSchedule struct {
	EveryMillis     int64  `json:"every-ms"`
	OlderThanMillis *int64 `json:"older-than-ms,omitempty"`
	Rate            int    `json:"rate,omitempty"`
}

// JobState says how far a job has come. A later release may add states, so test [Job.Finished] for its end.
type JobState string

// The states of a job.
const (
	JobWaiting  JobState = "waiting"
	JobExpiring JobState = "expiring"
	JobSweeping JobState = "sweeping"
	JobPruning  JobState = "pruning"
	JobDone     JobState = "done"
	JobFailed   JobState = "failed"
	JobCanceled JobState = "canceled"
)

// Job is work that the server's leader does, and that survives its loss.
type Job struct {
	ID    int64    `json:"id"`
	Kind  string   `json:"kind"` // "gc"
	State JobState `json:"state"`
	// Error says why it failed, or why it has to try again.
	Error     string    `json:"error,omitempty"`
	Author    string    `json:"author"`
	Node      string    `json:"node,omitempty"`
	Scheduled bool      `json:"scheduled"`
	Created   time.Time `json:"created"`
	Started   time.Time `json:"started,omitzero"`
	Finished  time.Time `json:"finished,omitzero"`
	GC        GCReport  `json:"gc"`
}

func (j *Job) check() error {
	if j.State == "" {
		return errors.New("it names no job")
	}
	return nil
}

// GCReport says what a clean-up has done so far, or what a dry run would do.
type GCReport struct {
	Path            []string `json:"path"`
	DryRun          bool     `json:"dry-run"`
	OlderThanMillis int64    `json:"older-than-ms"`

	Tables           int64 `json:"tables"`
	ExpiredSnapshots int64 `json:"expired-snapshots"`
	PurgedEntries    int64 `json:"purged-entries"`
	// Files and Bytes count what was deleted, and YoungFiles what nothing needs but is too young to delete.
	Files         int64 `json:"files"`
	Bytes         int64 `json:"bytes"`
	YoungFiles    int64 `json:"young-files"`
	ListedFiles   int64 `json:"listed-files"`
	ReadManifests int64 `json:"read-manifests"`
	PrunedRows    int64 `json:"pruned-rows"`

	// Largest lists up to 100 tables that lost the most, and Skipped up to 1,000 that were left alone. [Client.ListJobs] leaves both out.
	Largest      []GCFreed   `json:"largest"`
	Skipped      []GCSkipped `json:"skipped"`
	SkippedCount int64       `json:"skipped-count"`
}

// GCFreed is what one table lost.
type GCFreed struct {
	Path  []string `json:"path"`
	Files int64    `json:"files"`
	Bytes int64    `json:"bytes"`
}

// GCSkipped is a table that a clean-up left alone.
type GCSkipped struct {
	Path []string `json:"path"`
	// Reason is gc-disabled, not-purged, registered, migrating, shared or unreadable.
	Reason string `json:"reason"`
	Detail string `json:"detail,omitempty"`
}

// StartGC queues a clean-up. See [Client.WaitForJob].
func (c *Client) StartGC(ctx context.Context, gc GC) (*Job, error) {
	body := members{"dry-run": gc.DryRun, "rate": gc.Rate}
	if gc.Path != nil {
		body["path"] = gc.Path
	}
	if age := gc.OlderThan; age != nil {
		body["older-than-ms"] = age.Milliseconds()
	}
	if err := body.checkText(); err != nil {
		return nil, err
	}
	return call[Job](ctx, c, http.MethodPost, "/start-gc", body)
}

// ScheduleGC replaces the catalog's schedule. The zero GCSchedule removes it.
func (c *Client) ScheduleGC(ctx context.Context, schedule GCSchedule) error {
	body := members{"every-ms": schedule.EveryMillis, "rate": schedule.Rate}
	if schedule.OlderThanMillis != nil {
		body["older-than-ms"] = *schedule.OlderThanMillis
	}
	return c.tarn(ctx, "/schedule-gc", request{method: http.MethodPost, body: c.signed(body)})
}

// AllowGC removes a table's own gc.enabled=false on every branch, and returns those that had it.
func (c *Client) AllowGC(ctx context.Context, id Identifier) (branches []string, err error) {
	body := members{"path": id.path()}
	if err := body.checkText(); err != nil {
		return nil, err
	}
	return all[string]("branches", func(reply any) error {
		return c.tarn(ctx, "/allow-gc", request{method: http.MethodPost, body: c.signed(body), reply: reply})
	})
}

// ListJobs returns the catalog's newest 100 jobs, newest first.
func (c *Client) ListJobs(ctx context.Context) ([]Job, error) {
	return all[Job]("jobs", func(reply any) error { return c.tarn(ctx, "/jobs", request{method: http.MethodGet, reply: reply}) })
}

// LoadJob returns one of those jobs.
func (c *Client) LoadJob(ctx context.Context, id int64) (*Job, error) {
	return call[Job](ctx, c, http.MethodGet, "/job?id="+strconv.FormatInt(id, 10), nil)
}

// CancelJob ends a job, unless it has ended. A batch of files that is being deleted still goes.
func (c *Client) CancelJob(ctx context.Context, id int64) (*Job, error) {
	return call[Job](ctx, c, http.MethodPost, "/cancel-job", members{"id": id})
}

// WaitForJob returns a job once it has ended, however it ended. progress, unless it is nil, sees
// it meanwhile. The job goes on if ctx ends. While the servers cannot be reached, it tries for a minute.
func (c *Client) WaitForJob(ctx context.Context, id int64, progress func(*Job)) (*Job, error) {
	heard := time.Now()
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 500*time.Millisecond) {
		job, err := c.LoadJob(ctx, id)
		refusal, answered := errors.AsType[*Error](err)
		switch {
		case err == nil && !job.Finished.IsZero():
			return job, nil
		case err == nil:
			if heard = time.Now(); progress != nil {
				progress(job)
			}
		case answered && refusal.StatusCode < http.StatusInternalServerError && refusal.StatusCode != http.StatusTooManyRequests,
			time.Since(heard) > time.Minute:
			return nil, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}
