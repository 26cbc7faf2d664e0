package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"
)

func newRefLogCommand(g *globals) *cobra.Command {
	var n logLength
	cmd := g.onRefs("", &cobra.Command{
		Use:   "reflog [REF]",
		Short: "List the changes to branches and tags, and to the catalog's settings, grants, rules and other records",
		RunE: g.run(func(ctx context.Context, s *session, args []string) error {
			return refLog(ctx, s, argument(args, 0, ""), n)
		}),
	})
	n.addFlag(cmd, "events")
	return withoutRef(cmd, "name the ref as an argument")
}

func refLog(ctx context.Context, s *session, name string, n logLength) error {
	events, err := newest(s, s.client.RefLog(ctx, name), n)
	if err == nil && len(events) == 0 && name != "" {
		_, err = s.client.LoadRef(ctx, name)
	}
	if err != nil {
		return s.explainRef(ctx, err, name)
	}
	if s.asJSON {
		return s.json(orEmpty(events))
	}
	if len(events) == 0 {
		s.note = "No events."
		return nil
	}
	rows := [][]string{{"TIME", "AUTHOR", "FROM", "TO", "EVENT"}}
	for _, e := range events {
		rows = append(rows, []string{e.Time.UTC().Format(time.RFC3339), signer(e.Author, e.Principal), cmp.Or(short(e.OldHead), "-"), cmp.Or(short(e.Head), "-"), e.Message})
	}
	s.table("", rows)
	return nil
}
