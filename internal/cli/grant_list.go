package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

func newGrantsCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "grants [OBJECT]",
		Short: "List the grants on an object, or to someone, or your own",
		Long: "List the grants on this very object, or with --to those that one holder has in every catalog.\n" +
			"With neither, list your own, and those of your roles and groups.",
		Example: "  tarn grants sales.orders\n  tarn grants --to analysts",
	}
	object, whom := addSecurableFlag(cmd), g.holderFlag(cmd, "to", "list the grants to the role, principal or group `NAME`", holderKinds...)
	cmd.RunE = g.run(func(ctx context.Context, s *session, args []string) error {
		grants, err := findGrants(ctx, s, object, whom, args)
		if err != nil {
			return err
		}
		s.noteIfUnenforced(ctx)
		return listing(s, grants, "No grants.", []string{"TO", "PRIVILEGES", "ON", "CATALOG"}, func(g client.Grant) []string {
			return []string{displayHolder(g.To), formatPrivileges(g.Privileges), displaySecurable(g.On), cmp.Or(g.On.Catalog, "-")}
		})
	})
	return tarnOnly(cmd, object.complete(g))
}

func findGrants(ctx context.Context, s *session, object *securableFlag, whom *holderFlag, args []string) ([]client.Grant, error) {
	switch named := whom.name != "" || whom.kind != ""; {
	case len(args) > 0 && named:
		return nil, usagef("give OBJECT or --to, not both")
	case len(args) > 0:
		on, err := object.parse(args[0])
		if err != nil {
			return nil, err
		}
		grants, err := s.client.ListGrantsOn(ctx, on)
		if on.Kind != client.KindMetalake && !s.asJSON {
			s.remark("Its owner, and grants on what holds it, give access too.")
		}
		return grants, s.explainSecurable(ctx, on, err)
	case object.kind != "":
		return nil, usagef("--kind needs OBJECT")
	case !named:
		return ownGrants(ctx, s)
	}
	to, err := whom.holder()
	if err != nil {
		return nil, err
	}
	grants, err := s.client.ListGrantsTo(ctx, to)
	return grants, whom.explain(ctx, s, err)
}

func ownGrants(ctx context.Context, s *session) (all []client.Grant, err error) {
	me, err := s.client.WhoAmI(ctx)
	if err != nil || !me.SignedIn {
		return nil, err
	} else if me.Admin {
		s.remark("You hold role admin, which needs no grant.")
	}
	names := map[client.HolderKind][]string{client.HolderPrincipal: {me.Name}, client.HolderGroup: me.Groups, client.HolderRole: me.Roles}
	for _, kind := range holderKinds {
		for _, name := range names[kind] {
			grants, err := s.client.ListGrantsTo(ctx, client.Holder{Kind: kind, Name: name})
			if errors.Is(err, client.ErrForbidden) { // Only whoever has no grant at all may not list their own.
				return all, nil
			} else if err != nil && !errors.Is(err, client.ErrNotFound) { // Someone from an issuer need not be a principal here.
				return nil, err
			}
			all = append(all, grants...)
		}
	}
	return all, nil
}
