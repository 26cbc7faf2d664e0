package catalog

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// A webhook is a row of the control line, which gives it a name and a place in the ref-log, and a job, which has
// all else. A job is no part of history, so a cursor that moves makes no commit, and a key goes with its webhook.

const (
	// MaxWebhooks bounds those of one catalog.
	MaxWebhooks = 100
	// webhookGrace is how long pruning waits for a webhook that is failing.
	webhookGrace = 7 * 24 * time.Hour

	webhooksParent = "webhooks"
)

const kindWebhook store.Kind = "webhook"

func webhookKey(name string) store.Key { return store.Key{Parent: webhooksParent, Name: name} }

// WebhookSender takes events to the outside.
type WebhookSender interface {
	// Check says why a URL may not be sent to.
	Check(url string) error
	// Send returns nil once the receiver has accepted the event. Its errors hold no more of the URL than the host.
	Send(ctx context.Context, url string, key []byte, from Name, e Event) error
}

// Webhook is a receiver of a catalog's events.
type Webhook struct {
	Name    string    `json:"name"`
	URL     string    `json:"url"`
	Created time.Time `json:"created"`
	// Owner added it. It is sent what they may read, now, in the groups that they were in then. It is empty if sign-in was off.
	Owner  auth.Handle `json:"owner,omitzero"`
	Groups []string    `json:"groups,omitzero"`
	Cursor Cursor      `json:"cursor"`

	Delivered    int64     `json:"delivered"`
	LastDelivery time.Time `json:"last-delivery,omitzero"`
	FailingSince time.Time `json:"failing-since,omitzero"`
	Error        string    `json:"error,omitzero"`
}

// webhookJob is the body of a webhook's job, whose subject has the id of its row.
type webhookJob struct {
	Webhook `json:",embed"`
	Key     []byte         `json:"key"` // signs what is sent
	Unknown jsontext.Value `json:",embed"`
}

func decodeWebhook(job store.Job) (*webhookJob, error) {
	var w webhookJob
	if err := json.Unmarshal(job.Body, &w); err != nil {
		return nil, fmt.Errorf("job %d is damaged", job.ID) // The cause may quote the key.
	}
	return &w, nil
}

// AddWebhook has the events that follow sent to a URL: those of one branch, or of every ref. It returns the key that will sign them.
func (c Catalog) AddWebhook(ctx context.Context, name, url, branch string) (*Webhook, []byte, error) {
	if err := firstError(c.need(ctx, auth.Manage), checkPlainName(kindWebhook, name)); err != nil {
		return nil, nil, err
	}
	w := webhookJob{Key: make([]byte, 32)}
	w.Webhook = Webhook{Name: name, URL: url, Created: time.Now().UTC(), Owner: signedIn(ctx), Groups: actor(ctx).Names(auth.Group)}
	_, _ = rand.Read(w.Key) // It never fails.
	id, err := writeControl(ctx, c, "", []store.Key{webhookKey(name)}, func(tx *ledger.Tx) (_ string, err error) {
		if err := c.checkWebhook(ctx, tx, w.Webhook); err != nil {
			return "", err
		}
		if w.Cursor, err = c.StartFeed(ctx, branch); err != nil {
			return "", err
		}
		row := newRow(ctx, webhookKey(name), kindWebhook)
		err = firstError(tx.Put(row, struct{}{}, nil), tx.AddJob(store.Webhook+row.ID, w), refEvent{Action: "webhook"}.record(tx))
		tx.Header().Message = "Add webhook " + name
		return row.ID, err
	})
	if err != nil {
		return nil, nil, err
	}
	c.svc.courier.nudge()
	// The key is read back, and is not the write's value, so that a repeated request gets it and no receipt holds it.
	_, stored, err := c.svc.webhookJob(ctx, id)
	if stored == nil {
		return nil, nil, fmt.Errorf("%w: read the new webhook: %w", ErrUnknownOutcome, firstError(err, noWebhook(name)))
	}
	return &stored.Webhook, stored.Key, nil
}

func (c Catalog) checkWebhook(ctx context.Context, tx *ledger.Tx, w Webhook) error {
	if sender := c.svc.opts.Webhooks; sender == nil {
		return refuse(ErrUnsupported, "This server sends no webhooks")
	} else if err := sender.Check(w.URL); err != nil {
		return refuse(ErrInvalid, "Invalid webhook URL: %v", err)
	}
	if taken, err := tx.Get(ctx, webhookKey(w.Name)); err != nil {
		return err
	} else if taken != nil {
		return refuse(ErrExists, "Webhook already exists: %s", w.Name)
	}
	tx.RequireNoNewChild(webhooksParent)
	others, err := tx.Snapshot().List(ctx, store.Query{Parent: webhooksParent, Limit: MaxWebhooks})
	if len(others) == MaxWebhooks {
		return refuse(ErrInvalid, "A catalog may have at most %d webhooks", MaxWebhooks)
	}
	return err
}

func noWebhook(name string) error {
	return refuse(ErrNoWebhook, "Webhook does not exist: %.200s", Path{name})
}

// webhookJob returns the job of the webhook with the given id. The body is nil if it has ended.
func (s *Service) webhookJob(ctx context.Context, id string) (store.Job, *webhookJob, error) {
	jobs, err := s.ledger.ListJobs(ctx, store.Webhook+id, 1)
	if len(jobs) == 0 || jobs[0].Done {
		return store.Job{}, nil, err
	}
	w, err := decodeWebhook(jobs[0])
	return jobs[0], w, err
}

// endWebhook finishes a webhook's job, and erases its key and its URL.
func (s *Service) endWebhook(ctx context.Context, job store.Job) error {
	job.Body, job.Done = []byte("{}"), true
	return s.ledger.UpdateJob(ctx, job, "")
}

// Webhooks returns the catalog's webhooks, by name.
func (c Catalog) Webhooks(ctx context.Context) (all []Webhook, _ error) {
	if err := c.need(ctx, auth.Manage); err != nil {
		return nil, err
	}
	control, err := c.svc.ledger.Snapshot(ctx, c.control)
	if err != nil {
		return nil, err
	}
	for row, err := range children(ctx, control, webhooksParent, kindWebhook) {
		if err != nil {
			return nil, err
		}
		job, w, err := c.svc.webhookJob(ctx, row.ID)
		if err != nil && job.ID == 0 {
			return nil, err
		} else if w == nil {
			w = &webhookJob{Webhook: Webhook{Name: row.Name, Error: "its job has ended, or is damaged: remove it, and add it again"}}
		}
		all = append(all, w.Webhook)
	}
	return all, nil
}

// RemoveWebhook removes a webhook, with the events that it has yet to be sent. One that is on its way may still arrive.
func (c Catalog) RemoveWebhook(ctx context.Context, name string) error {
	if err := c.need(ctx, auth.Manage); err != nil {
		return err
	} else if !plainName(name) {
		return noWebhook(name)
	}
	id, err := writeControl(ctx, c, "", []store.Key{webhookKey(name)}, func(tx *ledger.Tx) (string, error) {
		entry, err := tx.Get(ctx, webhookKey(name))
		if entry == nil {
			return "", firstError(err, noWebhook(name))
		}
		tx.Delete(entry.Key)
		err = refEvent{Action: "webhook"}.record(tx)
		tx.Header().Message = "Remove webhook " + name
		return entry.ID, err
	})
	if err != nil {
		return err
	}
	if job, _, _ := c.svc.webhookJob(ctx, id); job.ID != 0 {
		_ = c.svc.endWebhook(ctx, job) // Failing that, the leader ends it.
	}
	return nil
}

// webhooksNeed reports that a webhook has yet to be sent commits that are at or below the floors, or on a line that has none.
func (c Catalog) webhooksNeed(ctx context.Context, floors map[store.LineID]store.Seq) (bool, error) {
	all, err := c.Webhooks(ctx)
	for _, w := range all {
		if w.Cursor.Control.Line == 0 || !w.FailingSince.IsZero() && time.Since(w.FailingSince) > webhookGrace {
			continue
		}
		for _, at := range append(w.Cursor.Branches, w.Cursor.Control) {
			if floor, open := floors[at.Line]; !open || at.Seq < floor {
				c.svc.opts.Logger.Warn("history is not pruned yet, because a webhook has still to be sent it", "catalog", c.name.String(), "webhook", w.Name)
				return true, nil
			}
		}
	}
	return false, err
}
