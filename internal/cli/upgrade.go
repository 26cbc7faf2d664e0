package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

func newUpgradeCommand(g *globals) *cobra.Command {
	group := &cobra.Command{Use: "upgrade", Short: "Follow and finish an upgrade of the servers"}
	for _, cmd := range []*cobra.Command{
		{Use: "status", Short: "Show the store's format, and those that each server supports", SuggestFor: []string{"show"}, RunE: g.run(showUpgrade)},
		{Use: "finalize", Short: "Move the store to the newest format, which ends rolling back", SuggestFor: []string{"finish"}, RunE: g.run(finalizeUpgrade)},
	} {
		cmd.Args, cmd.ValidArgsFunction = arguments, cobra.NoFileCompletions
		group.AddCommand(outsideCatalogs(cmd, "the whole store has one format"))
	}
	return group
}

func showUpgrade(ctx context.Context, s *session, _ []string) error {
	u, err := s.client.LoadUpgrade(ctx)
	if err != nil {
		return s.explainUpgrade(err)
	}
	if s.asJSON {
		return s.json(u)
	}
	s.line("The store is in format %d, set by Tarn %s at %s.", u.Format, u.SetBy, formatTime(u.SetAt.UnixMilli()))
	s.line("")
	rows := [][]string{{"NAME", "STATE", "VERSION", "FORMATS", "LAST SEEN"}}
	for _, n := range u.Nodes {
		formats := fmt.Sprint(n.OldestFormat)
		if n.NewestFormat > n.OldestFormat {
			formats += fmt.Sprint(" to ", n.NewestFormat)
		}
		rows = append(rows, []string{n.Name, n.State, n.Version, formats, formatAge(n.HeartbeatAgeMillis) + " ago"})
	}
	s.table("", rows)
	s.line("")
	switch {
	case u.TargetFormat == u.Format:
		s.line("No live node supports a newer format, so there is nothing to finalize.")
	case len(u.Blocking) > 0:
		s.line("Format %d can be finalized once these nodes are upgraded or stopped: %s", u.TargetFormat, strings.Join(u.Blocking, ", "))
	default:
		s.line("Every live node supports format %d. Rolling back is safe until you run: %s", u.TargetFormat, s.serverCommand("upgrade", "finalize"))
	}
	if slices.ContainsFunc(u.Nodes, func(n client.Node) bool { return n.State == "fenced" }) {
		s.line("A fenced node does not support the store's format, and answers every request with 503. Upgrade it or stop it.")
	}
	return nil
}

func finalizeUpgrade(ctx context.Context, s *session, _ []string) error {
	done, err := s.client.FinalizeUpgrade(ctx)
	if err != nil {
		return s.explainUpgrade(err)
	}
	if done.Format == done.OldFormat {
		return s.result(done, "The store is already in format %d, and no live node supports a newer one.", done.Format)
	}
	return s.result(done, "Moved the store from format %d to format %d. Releases that do not support it can no longer use the store.", done.OldFormat, done.Format)
}

func (s *session) explainUpgrade(err error) error {
	switch {
	case errors.Is(err, client.ErrConflict):
		return withHint(err, "Nothing was changed. Upgrade or stop the older nodes first. To list them, run: %s", s.serverCommand("upgrade", "status"))
	case errors.Is(err, client.ErrOutcomeUnknown):
		return withHint(err, "It is safe to run this again. To see the store's format, run: %s", s.serverCommand("upgrade", "status"))
	case maybeNotTarn(err):
		return withHint(err, "Only Tarn has this command. Check that %s is a Tarn server's address, without /v1.", s.server)
	}
	return err
}
