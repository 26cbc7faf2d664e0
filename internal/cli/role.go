package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

func newRoleCommand(g *globals) *cobra.Command {
	assign := g.assignCommand("to", (*client.Client).AssignRoles, &cobra.Command{
		Use: "assign ROLE...", Short: "Give roles to a principal or a group", SuggestFor: []string{"grant"},
		Example: "  tarn role assign analysts --to etl",
	})
	unassign := g.assignCommand("from", (*client.Client).UnassignRoles, &cobra.Command{
		Use: "unassign ROLE...", Short: "Take roles from a principal or a group", SuggestFor: []string{"revoke", "remove"},
		Example: "  tarn role unassign analysts --from etl",
	})
	return g.holderCommand(client.HolderRole, "Manage roles, and who has them",
		"A role is a set of grants: add to it with \"tarn grant\". Two always exist. admin may do\neverything, and everyone is held by whoever has signed in.", assign, unassign)
}

type roleChange func(*client.Client, context.Context, client.Holder, ...string) (*client.HolderInfo, error)

func (g *globals) assignCommand(flag string, change roleChange, cmd *cobra.Command) *cobra.Command {
	whom := g.holderFlag(cmd, flag, "the principal or group `NAME`", client.HolderPrincipal, client.HolderGroup)
	cmd.RunE = g.run(func(ctx context.Context, s *session, roles []string) error {
		h, err := whom.holder()
		if err != nil {
			return err
		}
		now, err := change(s.client, ctx, h, roles...)
		if err != nil {
			return s.explainRoles(ctx, roles, whom.explain(ctx, s, err))
		}
		s.noteIfUnenforced(ctx)
		return s.result(now, "Roles of %s: %s", displayHolder(now.Holder), cmp.Or(words(now.Roles), "none"))
	})
	tarnOnly(cmd).ValidArgsFunction = g.completeHolder(client.HolderRole)
	return cmd
}

// explainRoles adds a hint if err says that one of some roles does not exist.
func (s *session) explainRoles(ctx context.Context, roles []string, err error) error {
	if !refusedAs(err, "NoSuchRoleException") {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, hintTimeout)
	defer cancel()
	known := holderNames(ctx, s, client.HolderRole)
	if i := slices.IndexFunc(roles, func(role string) bool { return !slices.Contains(known, role) }); i >= 0 {
		return suggest(err, roles[i], known, "roles", s.serverCommand("role", "list"))
	}
	return err
}

func assignedTo(ctx context.Context, s *session, role string) ([]client.Holder, error) {
	holders := []client.Holder{}
	for _, kind := range []client.HolderKind{client.HolderPrincipal, client.HolderGroup} {
		all, err := s.client.ListHolders(ctx, kind)
		if err != nil {
			return nil, err
		}
		for _, h := range all {
			if slices.Contains(h.Roles, role) {
				holders = append(holders, h.Holder)
			}
		}
	}
	return holders, nil
}
