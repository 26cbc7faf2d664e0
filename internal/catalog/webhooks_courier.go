package catalog

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// The pause after a failure doubles from the first of these to the second.
const minWebhookPause, maxWebhookPause = 500 * time.Millisecond, time.Minute

// courier sends webhooks their events, on the leader. Each has its own goroutine, so none waits for another.
//
// Invariant: a stored cursor passes an event only after its receiver has accepted it, and only under
// the leader's lease. A new leader may therefore repeat events, and can skip none.
type courier struct {
	svc *Service
	bell
}

// lead is the leader's duty, which it does until ctx ends. The janitor's rounds nudge it for other nodes' webhooks.
func (k *courier) lead(ctx context.Context, lease store.LeaseID) {
	var workers sync.WaitGroup
	defer workers.Wait()
	for started := map[store.JobID]bool{}; k.wait(ctx); {
		jobs, _ := k.svc.ledger.PendingJobs(ctx) // The store reports its own outage.
		for _, job := range jobs {
			if job.IsWebhook() && !started[job.ID] {
				started[job.ID] = true
				workers.Go(func() { k.serve(ctx, job, lease) })
			}
		}
	}
}

var errWebhookGone = errors.New("the webhook has been removed")

// delivery is one leader's work on one webhook.
type delivery struct {
	*webhookJob
	svc     *Service
	job     store.Job
	lease   store.LeaseID
	catalog Name // as it was last found
	saved   time.Time
	unsaved bool
}

func (k *courier) serve(ctx context.Context, job store.Job, lease store.LeaseID) {
	w, err := decodeWebhook(job)
	if err != nil {
		k.svc.opts.Logger.Error(`a webhook cannot be sent: run "tarn fsck"`, "error", err)
		return
	}
	d := &delivery{webhookJob: w, svc: k.svc, job: job, lease: lease}
	failing := k.svc.opts.Ledger.Metrics.FailingWebhooks
	for backoff := minWebhookPause; ctx.Err() == nil; {
		before := d.Cursor
		err := d.step(ctx)
		if errors.Is(err, errWebhookGone) && k.svc.endWebhook(ctx, job) == nil {
			return
		}
		moved := !d.Cursor.Equal(before)
		if moved || err == nil {
			backoff = minWebhookPause
		}
		if err != nil {
			failing.Inc()
			rest(ctx, backoff-rand.N(backoff/4))
			failing.Dec()
			backoff = min(2*backoff, maxWebhookPause)
		} else if !moved {
			rest(ctx, FeedInterval)
		}
	}
}

// step sends the next few events, and records how that went.
func (d *delivery) step(ctx context.Context) error {
	err := d.send(ctx)
	if ctx.Err() != nil || errors.Is(err, errWebhookGone) {
		return err
	}
	d.note(err)
	return firstError(err, d.save(ctx))
}

func (d *delivery) send(ctx context.Context) error {
	asOwner, c, err := d.open(d.svc.Begin(ctx, true))
	if err != nil {
		return err
	}
	events, next, err := c.Events(asOwner, d.Cursor)
	if err != nil {
		return err
	}
	metrics, began := d.svc.opts.Ledger.Metrics, time.Now()
	for _, e := range events {
		if err := d.svc.opts.Webhooks.Send(ctx, d.URL, d.Key, c.name, e); err != nil {
			metrics.WebhookFailures.Inc()
			return err
		}
		metrics.WebhookDeliveries.Inc()
		d.note(nil)
		d.Delivered, d.LastDelivery, d.unsaved = d.Delivered+1, time.Now().UTC(), true
		// With a slow receiver, the rest are judged again: a grant, or the webhook itself, may have gone.
		if d.advance(e.Next) && time.Since(began) > saveInterval {
			return nil
		}
	}
	d.advance(next)
	return nil
}

func (d *delivery) advance(to Cursor) (moved bool) {
	moved = !d.Cursor.Equal(to)
	d.Cursor, d.unsaved = to, d.unsaved || moved
	return moved
}

// open returns the catalog as the webhook's owner sees it now, and a context in their name.
func (d *delivery) open(ctx context.Context) (context.Context, Catalog, error) {
	s, line := d.svc, d.Cursor.Control.Line
	ctx = auth.With(ctx, auth.System)
	control, err := s.ledger.Snapshot(ctx, line)
	if err != nil {
		return ctx, Catalog{}, err
	}
	if err := d.checkListed(ctx, control); errors.Is(err, errWebhookGone) {
		// The job may have been seen before the commit that made it was.
		if control, err = s.ledger.Current(ctx, line); err == nil {
			err = d.checkListed(ctx, control)
		}
		if err != nil {
			return ctx, Catalog{}, err
		}
	} else if err != nil {
		return ctx, Catalog{}, err
	}
	c, err := s.Catalog(ctx, d.catalog)
	if err != nil || c.control != line {
		if dropped := (Catalog{svc: s, control: line}).stillThere(ctx); errors.Is(dropped, ErrNoCatalog) {
			return ctx, c, errWebhookGone
		}
		c, err = s.catalogWith(ctx, line)
	}
	if d.catalog = c.name; err != nil || !s.opts.Auth || d.Owner == "" {
		return ctx, c, err
	}
	account, err := s.Account(ctx, d.Owner.Name(), d.Groups)
	if err != nil {
		return ctx, c, err
	} else if account.Identity.Handle != d.Owner {
		return ctx, c, fmt.Errorf("its owner, %s, has been dropped", d.Owner.Name())
	}
	ctx = auth.With(ctx, account.Identity)
	c, err = s.Catalog(ctx, d.catalog)
	return ctx, c, err
}

func (d *delivery) checkListed(ctx context.Context, control ledger.Snapshot) error {
	row, err := control.Get(ctx, webhookKey(d.Name))
	if err == nil && (row == nil || row.ID != strings.TrimPrefix(d.job.Subject, store.Webhook)) {
		return errWebhookGone
	}
	return err
}

// note records a failure, or with nil its end. It logs only what is news.
func (d *delivery) note(err error) {
	log := d.svc.opts.Logger
	switch {
	case err == nil && d.Error != "":
		d.Error, d.FailingSince = "", time.Time{}
		log.Info("a webhook works again", "catalog", d.catalog.String(), "webhook", d.Name)
	case err != nil && err.Error() != d.Error:
		if d.Error = err.Error(); d.FailingSince.IsZero() {
			d.FailingSince = time.Now().UTC()
		}
		log.Warn("a webhook is failing; will try again", "catalog", d.catalog.String(), "webhook", d.Name, "error", d.Error)
	default:
		return
	}
	d.saved, d.unsaved = time.Time{}, true
}

// save stores a cursor that is moving once in each saveInterval, and anything else at once.
func (d *delivery) save(ctx context.Context) (err error) {
	if !d.unsaved || d.Error == "" && time.Since(d.saved) < saveInterval {
		return nil
	}
	if d.job.Body, err = json.Marshal(d.webhookJob, jsontext.AllowInvalidUTF8(true)); err == nil {
		err = d.svc.ledger.UpdateJob(ctx, d.job, d.lease)
	}
	d.saved, d.unsaved = time.Now(), err != nil
	return err
}
