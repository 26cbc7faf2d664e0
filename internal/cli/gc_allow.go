package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"
)

func newAllowGCCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "allow-gc TABLE...",
		Short: "Remove a table's own gc.enabled=false, on every branch",
		RunE: g.run(func(ctx context.Context, s *session, args []string) error {
			type allowed struct {
				nameJSON
				Branches []string `json:"branches"`
			}
			var all []allowed
			for _, name := range args {
				id, err := parseIdentifier(tableKind, name)
				if err != nil {
					return err
				}
				branches, err := s.client.AllowGC(ctx, id)
				if err != nil {
					return err
				}
				all, s.reported = append(all, allowed{identifierJSON(id), orEmpty(branches)}), !s.asJSON
				if len(branches) > 0 && !s.asJSON {
					s.line("Allowed gc for %s on %s", display(partsOf(id)), strings.Join(branches, ", "))
				} else if !s.asJSON {
					s.line("Table %s allows gc already", display(partsOf(id)))
				}
			}
			if s.asJSON {
				return s.json(all)
			}
			return nil
		}),
	}
	g.addAuthorFlag(cmd)
	return withoutRef(tarnOnly(cmd), "it works on every branch")
}
