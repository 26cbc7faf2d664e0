package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

const (
	// DefaultGCAge is how old a snapshot, a commit or a file must be to go.
	DefaultGCAge = 7 * 24 * time.Hour
	// DefaultGCRate is how many files a run deletes in a second, at most.
	DefaultGCRate = 2000

	maxGCAge = 100 * 365 * 24 * time.Hour
	// maxWaitingJobs bounds a catalog's unfinished runs, and maxListedJobs those that can be looked up.
	maxWaitingJobs, maxListedJobs = 16, 100

	gcSubjectPrefix = "gc:"
)

func (c Catalog) gcSubject() string { return fmt.Sprint(gcSubjectPrefix, c.control) }

func isGC(job store.Job) bool { return strings.HasPrefix(job.Subject, gcSubjectPrefix) }

// GCOptions steers a clean-up.
type GCOptions struct {
	// OlderThanMS takes the place of DefaultGCAge. Of it and a table's own age for snapshots, the longer holds.
	OlderThanMS *int64 `json:"older-than-ms,omitzero"`
	// Rate takes the place of DefaultGCRate, unless it is 0.
	Rate int `json:"rate,omitzero"`
}

// Age is the age that holds.
func (o GCOptions) Age() time.Duration {
	if o.OlderThanMS == nil {
		return DefaultGCAge
	}
	return time.Duration(*o.OlderThanMS) * time.Millisecond
}

func (o GCOptions) check() error {
	if ms := o.OlderThanMS; ms != nil && (*ms < 0 || *ms > maxGCAge.Milliseconds()) {
		return refuse(ErrInvalid, "Invalid age: it must be from 0 to 100 years")
	} else if o.Rate < 0 {
		return refuse(ErrInvalid, "Invalid rate: it cannot be negative")
	}
	return nil
}

// JobState says how far a job has come.
type JobState string

// The states of a job. A run passes through the first four in order, and ends in one of the rest.
const (
	JobWaiting  JobState = "waiting"
	JobExpiring JobState = "expiring"
	JobSweeping JobState = "sweeping"
	JobPruning  JobState = "pruning"
	JobDone     JobState = "done"
	JobFailed   JobState = "failed"
	JobCanceled JobState = "canceled"
)

// GCJob is one run of the clean-up, and the body of its job.
type GCJob struct {
	ID int64 `json:"-"`
	// Scope is a namespace, a table or a view, or empty for the whole catalog.
	Scope     Path `json:"scope,omitzero"`
	GCOptions `json:",embed"`
	DryRun    bool   `json:"dry-run,omitzero"`
	Scheduled bool   `json:"scheduled,omitzero"`
	Author    string `json:"author"`

	State    JobState  `json:"state"`
	Error    string    `json:"error,omitzero"` // why it failed, or has to try again
	Node     string    `json:"node,omitzero"`  // that last worked on it
	Created  time.Time `json:"created"`
	Started  time.Time `json:"started,omitzero"` // ages count back from here
	Finished time.Time `json:"finished,omitzero"`
	Report   GCReport  `json:"report"`

	// Token is random, so that a repeated request finds it.
	Token string `json:"token"`
	// Control names its catalog. Cursor is the last directory that it has swept.
	Control store.LineID `json:"control-line"`
	Cursor  string       `json:"cursor,omitzero"`
	// Spare lists the keys whose old rows are the only way to files that have yet to go. SpareAll says that they are too many to list.
	Spare    []Path `json:"spare,omitzero"`
	SpareAll bool   `json:"spare-all,omitzero"`
}

func (j *GCJob) covers(path Path) bool {
	return len(path) >= len(j.Scope) && slices.Equal(path[:len(j.Scope)], j.Scope)
}

func decodeGC(job store.Job, opts ...json.Options) (*GCJob, error) {
	j := &GCJob{ID: int64(job.ID)}
	if err := json.Unmarshal(job.Body, j, opts...); errors.Is(err, json.ErrUnknownName) {
		return nil, fmt.Errorf("%w: %w", errNewerJob, err)
	} else if err != nil {
		return nil, fmt.Errorf("job %d is damaged: %w", job.ID, err)
	}
	return j, nil
}

func (s *Service) saveGC(ctx context.Context, subject string, j *GCJob, under store.LeaseID) error {
	body, err := json.Marshal(j, jsontext.AllowInvalidUTF8(true)) // A file's name may be any bytes.
	if err != nil {
		return err
	}
	return s.ledger.UpdateJob(ctx, store.Job{ID: store.JobID(j.ID), Subject: subject, Body: body, Done: !j.Finished.IsZero()}, under)
}

// StartGC queues a clean-up, which the leader runs. A dry run changes nothing, and reports what would go.
func (c Catalog) StartGC(ctx context.Context, scope Path, opts GCOptions, dryRun bool) (*GCJob, error) {
	if err := firstError(c.need(ctx, auth.Manage), opts.check()); err != nil {
		return nil, err
	}
	j := &GCJob{Scope: scope, GCOptions: opts, DryRun: dryRun, Author: c.author(ctx), State: JobWaiting, Control: c.control, Created: time.Now().UTC()}
	j.Token = newID()
	token, err := writeControl(ctx, c, "", nil, func(tx *ledger.Tx) (string, error) {
		if err := c.checkGC(ctx, j); err != nil {
			return "", err
		}
		if waiting, err := tx.PendingJobs(ctx, c.gcSubject()); err != nil {
			return "", err
		} else if len(waiting) >= maxWaitingJobs {
			return "", refuse(ErrConflict, "Catalog %s has %d clean-ups waiting already", c.name, len(waiting))
		}
		return j.Token, tx.AddJob(c.gcSubject(), j)
	})
	if err != nil {
		return nil, err
	}
	c.svc.collector.nudge()
	return c.findJob(ctx, func(j *GCJob) bool { return j.Token == token })
}

var errHeld = refuse(ErrConflict, `After an import or a repair, no file is deleted until "tarn fsck" has passed`)

func (c Catalog) checkGC(ctx context.Context, j *GCJob) error {
	if held, err := c.svc.ledger.Held(ctx); err != nil {
		return err
	} else if held {
		return errHeld
	} else if len(j.Scope) == 0 {
		return nil
	}
	if j.Scope.check(Namespace) == nil || j.Scope.check(Table) == nil {
		r, err := c.svc.retained(ctx, c.control)
		if err != nil {
			return err
		}
		for _, err := range c.svc.ledger.AllVersions(ctx, &r.Retained, j.Scope.key()) {
			return err
		}
		for _, head := range r.Points[:len(r.refs)] { // Its own rows may have been pruned.
			if found, err := c.hasDropped(ctx, head, j.covers); found || err != nil {
				return err
			}
		}
	}
	return refuse(ErrNoEntry, "No ref has had a namespace, a table or a view named %s", j.Scope)
}

func (c Catalog) hasDropped(ctx context.Context, at store.Point, wanted func(Path) bool) (bool, error) {
	snapshot, err := c.svc.ledger.At(ctx, at)
	if err != nil {
		return false, err
	}
	for r, err := range records(ctx, snapshot) {
		if err != nil || wanted(r.Path) {
			return err == nil, err
		}
	}
	return false, nil
}

// Jobs returns the catalog's newest clean-ups, newest first.
func (c Catalog) Jobs(ctx context.Context) ([]*GCJob, error) {
	if err := c.need(ctx, auth.Manage); err != nil {
		return nil, err
	}
	stored, err := c.svc.ledger.ListJobs(ctx, c.gcSubject(), maxListedJobs)
	jobs := make([]*GCJob, len(stored))
	for i := 0; i < len(stored) && err == nil; i++ {
		jobs[i], err = decodeGC(stored[i])
	}
	return jobs, err
}

// Job returns one of Jobs.
func (c Catalog) Job(ctx context.Context, id int64) (*GCJob, error) {
	return c.findJob(ctx, func(j *GCJob) bool { return j.ID == id })
}

func (c Catalog) findJob(ctx context.Context, wanted func(*GCJob) bool) (*GCJob, error) {
	jobs, err := c.Jobs(ctx)
	if err != nil {
		return nil, err
	} else if i := slices.IndexFunc(jobs, wanted); i >= 0 {
		return jobs[i], nil
	}
	return nil, refuse(ErrNoJob, "Catalog %s has no such job among its newest %d", c.name, maxListedJobs)
}

// CancelJob ends a job that has not ended. A batch of files that is being deleted still goes.
func (c Catalog) CancelJob(ctx context.Context, id int64) (*GCJob, error) {
	j, err := c.Job(ctx, id)
	if err != nil || !j.Finished.IsZero() {
		return j, err
	}
	j.State, j.Error, j.Finished, j.Spare = JobCanceled, "", time.Now().UTC(), nil
	if err := c.svc.saveGC(ctx, c.gcSubject(), j, ""); err != nil {
		return nil, err
	}
	return c.Job(ctx, id)
}
