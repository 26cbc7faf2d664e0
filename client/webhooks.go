package client

import (
	"context"
	"net/http"
	"time"
)

// Webhook is a URL to which the server posts each [Event] of a catalog, inside a CloudEvent. Only Tarn has webhooks.
type Webhook struct {
	Name string `json:"name"`
	URL  string `json:"url"`
	// Branch, unless it is empty, is the only ref whose events it is sent.
	Branch string `json:"branch,omitempty"`
	// Principal added it. It is sent what they may read.
	Principal string    `json:"principal"`
	Created   time.Time `json:"created"`
	// Delivered counts the events that it has accepted, as of about a second ago.
	Delivered    int64     `json:"delivered"`
	LastDelivery time.Time `json:"last-delivery,omitzero"`
	// FailingSince and Error are set while the next event cannot be delivered.
	FailingSince time.Time `json:"failing-since,omitzero"`
	Error        string    `json:"error,omitempty"`
	// Secret checks the signatures. Only [Client.AddWebhook] returns it.
	Secret string `json:"secret,omitempty"`
}

// AddWebhook has the catalog's events, from now on, posted to a URL. It reads only Name, URL and Branch.
func (c *Client) AddWebhook(ctx context.Context, w Webhook) (*Webhook, error) {
	body := members{"name": w.Name, "url": w.URL, "branch": w.Branch}
	if err := body.checkText(); err != nil {
		return nil, err
	}
	return call[Webhook](ctx, c, http.MethodPost, "/add-webhook", body)
}

// ListWebhooks returns the catalog's webhooks, by name.
func (c *Client) ListWebhooks(ctx context.Context) ([]Webhook, error) {
	return all[Webhook]("webhooks", func(reply any) error {
		return c.tarn(ctx, "/webhooks", request{method: http.MethodGet, reply: reply})
	})
}

// RemoveWebhook removes a webhook, with the events that it has yet to be sent.
func (c *Client) RemoveWebhook(ctx context.Context, name string) error {
	return c.writeCatalog(ctx, "/remove-webhook", members{"name": name})
}
