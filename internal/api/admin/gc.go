package admin

import (
	"strconv"
	"time"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
)

type gcOptions struct {
	OlderThanMS *int64 `json:"older-than-ms,omitzero"`
	Rate        int    `json:"rate,omitzero"`
}

type gcSchedule struct {
	EveryMS     int64  `json:"every-ms"`
	OlderThanMS *int64 `json:"older-than-ms,omitzero"`
	Rate        int    `json:"rate,omitzero"`
}

func scheduleOf(s *catalog.GCSchedule) *gcSchedule {
	if s == nil {
		return nil
	}
	return &gcSchedule{s.EveryMS, s.OlderThanMS, s.Rate}
}

type jobReply struct {
	ID        int64            `json:"id"`
	Kind      string           `json:"kind"`
	State     catalog.JobState `json:"state"`
	Error     string           `json:"error,omitzero"`
	Author    string           `json:"author"`
	Node      string           `json:"node,omitzero"`
	Scheduled bool             `json:"scheduled"`
	Created   time.Time        `json:"created"`
	Started   time.Time        `json:"started,omitzero"`
	Finished  time.Time        `json:"finished,omitzero"`
	GC        gcReply          `json:"gc"`
}

type gcReply struct {
	Path        []string `json:"path"`
	DryRun      bool     `json:"dry-run"`
	OlderThanMS int64    `json:"older-than-ms"`

	Tables    int64 `json:"tables"`
	Snapshots int64 `json:"expired-snapshots"`
	Purged    int64 `json:"purged-entries"`
	Files     int64 `json:"files"`
	Bytes     int64 `json:"bytes"`
	Young     int64 `json:"young-files"`
	Listed    int64 `json:"listed-files"`
	Manifests int64 `json:"read-manifests"`
	Rows      int64 `json:"pruned-rows"`

	Largest      []freedReply   `json:"largest"`
	Skipped      []skippedReply `json:"skipped"`
	SkippedCount int64          `json:"skipped-count"`
}

type freedReply struct {
	Path  []string `json:"path"`
	Files int64    `json:"files"`
	Bytes int64    `json:"bytes"`
}

type skippedReply struct {
	Path   []string           `json:"path"`
	Reason catalog.SkipReason `json:"reason"`
	Detail string             `json:"detail,omitzero"`
}

// jobOf leaves out the report's lists unless whole is set.
func jobOf(j *catalog.GCJob, whole bool) jobReply {
	r := j.Report
	gc := gcReply{
		Path: j.Scope, DryRun: j.DryRun, OlderThanMS: j.Age().Milliseconds(), Tables: r.Tables, Snapshots: r.Snapshots, Purged: r.Purged,
		Files: r.Files, Bytes: r.Bytes, Young: r.Young, Listed: r.Listed, Manifests: r.Manifests, Rows: r.Rows, SkippedCount: r.SkippedCount,
	}
	if whole {
		for _, f := range r.Largest {
			gc.Largest = append(gc.Largest, freedReply{f.Path, f.Files, f.Bytes})
		}
		for _, s := range r.Skipped {
			gc.Skipped = append(gc.Skipped, skippedReply{s.Path, s.Reason, s.Detail})
		}
	}
	return jobReply{j.ID, "gc", j.State, j.Error, j.Author, j.Node, j.Scheduled, j.Created, j.Started, j.Finished, gc}
}

func (q *request) sendJob(j *catalog.GCJob, err error) error {
	if err != nil {
		return err
	}
	return q.send(jobOf(j, true))
}

// startGC makes the caller say whether it is a dry run, so that no omission deletes a file.
func startGC(q *request) error {
	var body struct {
		Path    *[]string `json:"path"`
		DryRun  *bool     `json:"dry-run"`
		Options gcOptions `json:",embed"`
		Author  string    `json:"author"`
	}
	if err := q.decode(&body); err != nil {
		return err
	} else if body.DryRun == nil {
		return missing("dry-run")
	}
	var scope catalog.Path
	if body.Path != nil {
		if scope = *body.Path; len(scope) == 0 {
			return wire.BadRequest(`Malformed request: "path" is empty. To clean the whole catalog, leave it out`)
		}
	}
	q.sign(body.Author, "")
	return q.sendJob(q.catalog.StartGC(q.Context(), scope, catalog.GCOptions(body.Options), *body.DryRun))
}

func scheduleGC(q *request) error {
	var body struct {
		EveryMS *int64    `json:"every-ms"`
		Options gcOptions `json:",embed"`
		Author  string    `json:"author"`
	}
	if err := q.decode(&body); err != nil {
		return err
	} else if body.EveryMS == nil {
		return missing("every-ms")
	}
	var schedule *catalog.GCSchedule
	if *body.EveryMS != 0 {
		schedule = &catalog.GCSchedule{EveryMS: *body.EveryMS, GCOptions: catalog.GCOptions(body.Options)}
	}
	q.sign(body.Author, "")
	return q.done(q.catalog.ScheduleGC(q.Context(), schedule))
}

func allowGC(q *request) error {
	var body struct {
		Path   []string `json:"path"`
		Author string   `json:"author"`
	}
	if err := q.decode(&body); err != nil {
		return err
	} else if len(body.Path) == 0 {
		return missing("path")
	}
	q.sign(body.Author, "")
	branches, err := q.catalog.AllowGC(q.Context(), body.Path)
	if err != nil {
		return err
	}
	return q.send(map[string][]string{"branches": branches})
}

func listJobs(q *request) error {
	jobs, err := q.catalog.Jobs(q.Context())
	if err != nil {
		return err
	}
	replies := make([]jobReply, len(jobs))
	for i, j := range jobs {
		replies[i] = jobOf(j, false)
	}
	return q.send(map[string][]jobReply{"jobs": replies})
}

func getJob(q *request) error {
	id, err := strconv.ParseInt(q.query.Get("id"), 10, 64)
	if err != nil {
		return wire.BadRequest(`Malformed request: "id" must be a job's number`)
	}
	return q.sendJob(q.catalog.Job(q.Context(), id))
}

func cancelJob(q *request) error {
	var body struct {
		ID     int64  `json:"id"`
		Author string `json:"author"`
	}
	if err := q.decode(&body); err != nil {
		return err
	} else if body.ID == 0 {
		return missing("id")
	}
	return q.sendJob(q.catalog.CancelJob(q.Context(), body.ID))
}
