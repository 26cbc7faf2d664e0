package admin

import (
	"cmp"
	"time"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/catalog"
	"github.com/tarncatalog/tarn/internal/webhook"
)

type webhookReply struct {
	Name         string    `json:"name"`
	URL          string    `json:"url"`
	Branch       string    `json:"branch,omitzero"`
	Principal    string    `json:"principal"`
	Created      time.Time `json:"created"`
	Delivered    int64     `json:"delivered"`
	LastDelivery time.Time `json:"last-delivery,omitzero"`
	FailingSince time.Time `json:"failing-since,omitzero"`
	Error        string    `json:"error,omitzero"`
	Secret       string    `json:"secret,omitzero"`
}

func webhookOf(w catalog.Webhook) webhookReply {
	return webhookReply{
		Name: w.Name, URL: w.URL, Branch: w.Cursor.Branch, Principal: cmp.Or(w.Owner.Name(), auth.Anonymous), Created: w.Created,
		Delivered: w.Delivered, LastDelivery: w.LastDelivery, FailingSince: w.FailingSince, Error: w.Error,
	}
}

func listWebhooks(q *request) error {
	all, err := q.catalog.Webhooks(q.Context())
	if err != nil {
		return err
	}
	return sendAll(q, "webhooks", all, webhookOf)
}

func addWebhook(q *request) error {
	var body struct {
		Name   string  `json:"name"`
		URL    string  `json:"url"`
		Branch *string `json:"branch"`
		Author string  `json:"author"`
	}
	switch err := q.decode(&body); {
	case err != nil:
		return err
	case body.Name == "":
		return missing("name")
	case body.URL == "":
		return missing("url")
	}
	branch, err := optional("branch", body.Branch)
	if err != nil {
		return err
	}
	q.sign(body.Author, "")
	added, key, err := q.catalog.AddWebhook(q.Context(), body.Name, body.URL, branch)
	if err != nil {
		return err
	}
	reply := webhookOf(*added)
	reply.Secret = webhook.Secret(key)
	q.w.Header().Set("Cache-Control", "no-store")
	return q.send(reply)
}

func removeWebhook(q *request) error { return q.removeNamed(catalog.Catalog.RemoveWebhook) }
