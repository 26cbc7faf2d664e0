package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

// owned is something that has an owner.
type owned struct {
	name    string // for a sentence
	load    func() (*client.Holder, error)
	set     func(client.Holder) error
	explain func(error) error
}

func newOwnerCommand(g *globals) *cobra.Command {
	var kind, ownerKind string
	onOwned := func(command func(*session, owned, []string) error) func(*cobra.Command, []string) error {
		return g.run(func(ctx context.Context, s *session, args []string) error {
			o, err := findOwned(ctx, s, kind, args[0])
			if err != nil {
				return err
			}
			return o.explain(command(s, o, args[1:]))
		})
	}
	show := &cobra.Command{
		Use:        "show OBJECT",
		Short:      "Show who owns an object",
		SuggestFor: showSynonyms,
		RunE: onOwned(func(s *session, o owned, _ []string) error {
			owner, err := o.load()
			if err != nil {
				return err
			}
			return s.result(owner, "%s", formatOwner(*owner))
		}),
	}
	set := &cobra.Command{
		Use:     "set OBJECT OWNER",
		Short:   "Give an object to a principal or a group",
		Example: "  tarn owner set sales.orders ana\n  tarn owner set acme platform --owner-kind group --kind metalake",
		RunE: onOwned(func(s *session, o owned, args []string) error {
			owner := client.Holder{Kind: client.HolderKind(strings.ToLower(ownerKind)), Name: args[0]}
			if owner.Kind != client.HolderPrincipal && owner.Kind != client.HolderGroup {
				return usagef("--owner-kind takes principal or group, not %q", ownerKind)
			}
			if err := o.set(owner); err != nil {
				return err
			}
			return s.result(owner, "Gave %s to %s", o.name, formatOwner(owner))
		}),
	}
	set.Flags().StringVar(&ownerKind, "owner-kind", "principal", "say which `KIND` OWNER names: principal or group")
	_ = set.RegisterFlagCompletionFunc("owner-kind", cobra.FixedCompletions([]string{"principal", "group"}, cobra.ShellCompDirectiveNoFileComp))
	g.addAuthorFlag(set)

	owner := &cobra.Command{Use: "owner", Short: "Show and set owners"}
	for _, cmd := range []*cobra.Command{show, set} {
		cmd.Long = cmd.Short + "." + objectHelp
		cmd.Flags().StringVar(&kind, "kind", "", "take OBJECT for a `KIND` that is outside the catalog: metalake or label")
		_ = cmd.RegisterFlagCompletionFunc("kind", cobra.FixedCompletions([]string{"label", "metalake"}, cobra.ShellCompDirectiveNoFileComp))
		owner.AddCommand(tarnOnly(cmd, func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			switch kind {
			case "metalake":
				return g.completeWord(metalakeNames)(cmd, args, typed)
			case "label":
				return g.completeWord(labelNames)(cmd, args, typed)
			}
			return g.completeObject(cmd, args, typed)
		}))
	}
	return owner
}

func findOwned(ctx context.Context, s *session, kind, name string) (owned, error) {
	switch kind {
	case "":
		path, err := parseObject(name)
		return owned{
			name:    displayObject(client.LabelTarget{Path: path}),
			load:    func() (*client.Holder, error) { return s.client.LoadOwner(ctx, path) },
			set:     func(owner client.Holder) error { return s.client.SetOwner(ctx, path, owner) },
			explain: func(err error) error { return s.explainObject(ctx, client.LabelTarget{Path: path}, err) },
		}, err
	case "metalake":
		s.metalake = name
		return owned{
			name: "metalake " + name,
			load: func() (*client.Holder, error) {
				m, err := s.client.LoadMetalake(ctx, name)
				if err != nil {
					return nil, err
				}
				return &m.Owner, nil
			},
			set:     func(owner client.Holder) error { return s.client.SetMetalakeOwner(ctx, name, owner) },
			explain: func(err error) error { return s.explainMetalake(ctx, err) },
		}, nil
	case "label":
		return owned{
			name: "label " + shellWord(name),
			load: func() (*client.Holder, error) {
				l, err := s.client.LoadLabel(ctx, s.metalake, name)
				if err != nil {
					return nil, err
				}
				return &l.Owner, nil
			},
			set:     func(owner client.Holder) error { return s.client.SetLabelOwner(ctx, s.metalake, name, owner) },
			explain: func(err error) error { return s.explainLabel(ctx, name, err) },
		}, s.enterMetalake(ctx)
	}
	return owned{}, usagef("--kind takes metalake or label, not %q: leave it out for anything in a catalog", kind)
}

func formatOwner(o client.Holder) string {
	if o.Kind == client.HolderGroup {
		return o.Name + " (group)"
	}
	return o.Name
}
