package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
)

func newNodesCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:               "nodes",
		Short:             "List the servers that share a database",
		SuggestFor:        []string{"cluster", "status"},
		Args:              arguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              g.run(listNodes),
	}
}

func listNodes(ctx context.Context, s *session, _ []string) error {
	nodes, err := s.client.ListNodes(ctx)
	if maybeNotTarn(err) {
		return withHint(err, "Only Tarn lists its nodes. Check that %s is a Tarn server's address, without /v1.", s.server)
	} else if err != nil {
		return err
	}
	if s.asJSON {
		return s.json(nodes)
	}
	rows := [][]string{{"NAME", "URL", "STATE", "LEADER", "VERSION", "READS", "LOCKS", "LAG", "LAST SEEN"}}
	for _, n := range nodes {
		leader := "no"
		if n.Leader {
			leader = "yes"
		}
		lag := fmt.Sprintf("%d (%s)", n.LagCommits, formatAge(n.LagMillis))
		rows = append(rows, []string{n.Name, n.URL, n.State, leader, n.Version, n.Reads, n.Locks, lag, formatAge(n.HeartbeatAgeMillis) + " ago"})
	}
	s.table("", rows)
	return nil
}

func formatAge(millis int64) string {
	return (time.Duration(millis) * time.Millisecond).Round(100 * time.Millisecond).String()
}
