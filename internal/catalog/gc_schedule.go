package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/span"
	"github.com/tarncatalog/tarn/internal/store"
)

const (
	minGCInterval = time.Second
	// scheduleInterval separates the leader's looks at every catalog's schedule.
	scheduleInterval = 5 * time.Second
	// nagInterval separates the warnings about one catalog that nothing cleans.
	nagInterval = 24 * time.Hour
)

// GCSchedule says how often the leader cleans a whole catalog.
type GCSchedule struct {
	EveryMS   int64 `json:"every-ms"`
	GCOptions `json:",embed"`
	Unknown   jsontext.Value `json:",embed"`
}

// ScheduleGC sets the catalog's schedule, or removes it if that is nil. The first run is due at once, unless one has been made within the interval.
func (c Catalog) ScheduleGC(ctx context.Context, schedule *GCSchedule) error {
	if err := c.need(ctx, auth.Manage); err != nil {
		return err
	}
	message := "Remove the clean-up schedule"
	if schedule != nil {
		if schedule.EveryMS < minGCInterval.Milliseconds() || schedule.EveryMS > maxGCAge.Milliseconds() {
			return refuse(ErrInvalid, "Invalid interval: it must be from 1 second to 100 years")
		} else if err := schedule.check(); err != nil {
			return err
		}
		message = fmt.Sprintf("Clean up every %s what is older than %s", span.Format(schedule.every()), span.Format(schedule.Age()))
	}
	_, err := writeRefs(ctx, c, "", func(tx *ledger.Tx) (none struct{}, err error) {
		row, settings, err := findSettings(ctx, tx.Get)
		if err != nil || settings.GC == nil && schedule == nil {
			return none, err
		}
		settings.GC = schedule
		err = errors.Join(tx.Put(row, settings, nil), refEvent{Action: "configure"}.record(tx))
		tx.Header().Message = message
		return none, err
	})
	return err
}

func (s *GCSchedule) every() time.Duration { return time.Duration(s.EveryMS) * time.Millisecond }

// keepSchedules is a duty of the leader, which it does until ctx ends.
func (k *collector) keepSchedules(ctx context.Context) {
	warned := map[string]time.Time{}
	every(ctx, scheduleInterval, func() {
		if err := k.checkSchedules(auth.With(ctx, auth.System), time.Now(), warned); !errors.Is(err, store.ErrUnavailable) {
			k.svc.janitor.report(ctx, "could not start a scheduled clean-up", err)
		}
	})
	k.svc.opts.Ledger.Metrics.GC.Unscheduled.Set(0)
}

// checkSchedules queues the runs that are due, and counts the catalogs that nothing cleans.
func (k *collector) checkSchedules(ctx context.Context, now time.Time, warned map[string]time.Time) (failure error) {
	unscheduled := 0
	err := k.svc.eachEnabledCatalog(ctx, func(c Catalog) error {
		control, err := c.svc.ledger.Snapshot(ctx, c.control)
		if err != nil {
			return err
		}
		_, settings, err := findSettings(ctx, control.Get)
		if err == nil && settings.GC != nil {
			err = c.startIfDue(ctx, settings.GC, now)
		} else if _, main, _ := findRef(ctx, control.Get, c.defaultBranch); main != nil && main.Protected && c.catalogType == Relational {
			if unscheduled++; now.Sub(warned[c.catalogID]) >= nagInterval {
				warned[c.catalogID] = now
				c.svc.opts.Logger.Warn(`a catalog in the tarn clean-up mode has no schedule, so its storage only grows: see "tarn gc --help"`, "catalog", c.name.String())
			}
		}
		failure = firstError(failure, err)
		return nil
	})
	if err == nil {
		k.svc.opts.Ledger.Metrics.GC.Unscheduled.Set(float64(unscheduled))
	}
	return firstError(err, failure)
}

func (c Catalog) startIfDue(ctx context.Context, schedule *GCSchedule, now time.Time) error {
	if len(schedule.Unknown) > 0 {
		return errNewerJob
	}
	queued := false
	_, err := c.svc.ledger.Update(ctx, ledger.Request{Line: c.control}, func(tx *ledger.Tx) error {
		// With this check, a leader and one that it has deposed cannot both queue a run.
		if _, err := tx.PendingJobs(ctx, c.gcSubject()); err != nil {
			return err
		}
		tx.Watch(settingsKey)
		jobs, err := c.Jobs(ctx)
		if err != nil || slices.ContainsFunc(jobs, func(j *GCJob) bool {
			return !j.DryRun && len(j.Scope) == 0 && (j.Finished.IsZero() || now.Sub(j.Created) < schedule.every())
		}) {
			return err
		}
		if held, err := c.svc.ledger.Held(ctx); held || err != nil {
			return err
		}
		queued = true
		return tx.AddJob(c.gcSubject(), GCJob{
			GCOptions: schedule.GCOptions, Scheduled: true, Author: c.author(ctx), State: JobWaiting, Control: c.control, Created: now.UTC(), Token: newID(),
		})
	})
	if queued {
		c.svc.collector.nudge()
	}
	return err
}
