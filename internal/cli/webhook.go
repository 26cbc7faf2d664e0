package cli

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

func newWebhookCommand(g *globals) *cobra.Command {
	list := &cobra.Command{Use: "list", Short: "List the catalog's webhooks, and how each is doing", SuggestFor: []string{"ls"}, RunE: g.run(listWebhooks)}
	remove := &cobra.Command{Use: "remove NAME", Short: "Remove a webhook", SuggestFor: []string{"drop", "delete", "rm"}, RunE: g.run(removeWebhook)}
	g.addAuthorFlag(remove)
	group := &cobra.Command{Use: "webhook", Short: "Have commits and changes to refs posted to a URL"}
	for _, cmd := range []*cobra.Command{tarnOnly(newAddWebhookCommand(g)), tarnOnly(list), tarnOnly(remove, g.completeWord(webhookNames))} {
		group.AddCommand(withoutRef(cmd, "a webhook is for every ref, unless it is added with --branch"))
	}
	return group
}

func newAddWebhookCommand(g *globals) *cobra.Command {
	var branch string
	cmd := &cobra.Command{
		Use:        "add NAME URL",
		Short:      "Add a webhook, and print the secret that checks its signatures",
		SuggestFor: []string{"create"},
		Example:    "  tarn webhook add audit https://hooks.example.com/tarn --branch main",
		RunE: g.run(func(ctx context.Context, s *session, args []string) error {
			added, err := s.client.AddWebhook(ctx, client.Webhook{Name: args[0], URL: args[1], Branch: branch})
			if err != nil {
				return s.explainRef(ctx, err, branch)
			}
			if !s.asJSON {
				s.note = "Added webhook " + added.Name + ". Give its receiver this secret, which is not shown again:"
			}
			return s.result(added, "%s", added.Secret)
		}),
	}
	g.refFlag(cmd, client.RefBranch, &branch, "branch", "send only the events of this `BRANCH` (default those of every ref)")
	g.addAuthorFlag(cmd)
	return cmd
}

func webhookNames(ctx context.Context, s *session, _ []string) []string {
	all, _ := s.client.ListWebhooks(ctx)
	return namesOf(all, func(w client.Webhook) string { return w.Name })
}

func listWebhooks(ctx context.Context, s *session, _ []string) error {
	all, err := s.client.ListWebhooks(ctx)
	if err != nil {
		return err
	}
	return listing(s, all, "No webhooks.", []string{"NAME", "URL", "BRANCH", "PRINCIPAL", "DELIVERED", "STATE"}, func(w client.Webhook) []string {
		state := cmp.Or(w.Error, "ok")
		if !w.FailingSince.IsZero() {
			state = "failing since " + w.FailingSince.UTC().Format(time.RFC3339) + ": " + w.Error
		}
		return []string{w.Name, w.URL, cmp.Or(w.Branch, "-"), w.Principal, strconv.FormatInt(w.Delivered, 10), state}
	})
}

func removeWebhook(ctx context.Context, s *session, args []string) error {
	if err := s.client.RemoveWebhook(ctx, args[0]); refusedAs(err, "NoSuchWebhookException") {
		ctx, cancel := context.WithTimeout(ctx, hintTimeout)
		defer cancel()
		return suggest(err, args[0], webhookNames(ctx, s, nil), "webhooks", s.catalogCommand("webhook", "list"))
	} else if err != nil {
		return err
	}
	return s.result(wordJSON{args[0]}, "Removed webhook %s", shellWord(args[0]))
}
