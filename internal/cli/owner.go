package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

// owned is something that has an owner.
type owned struct {
	name    string // for a sentence
	load    func() (*client.Owner, error)
	set     func(client.Owner) error
	explain func(error) error
}

func newOwnerCommand(g *globals) *cobra.Command {
	var kind string
	var group bool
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
		Example: "  tarn owner set sales.orders ana\n  tarn owner set acme platform --group --kind metalake",
		RunE: onOwned(func(s *session, o owned, args []string) error {
			owner := client.Owner{Name: args[0], Group: group}
			if err := o.set(owner); err != nil {
				return err
			}
			return s.result(owner, "Gave %s to %s", o.name, formatOwner(owner))
		}),
	}
	set.Flags().BoolVar(&group, "group", false, "OWNER is a group, not a principal")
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
			load:    func() (*client.Owner, error) { return s.client.LoadOwner(ctx, path) },
			set:     func(owner client.Owner) error { return s.client.SetOwner(ctx, path, owner) },
			explain: func(err error) error { return s.explainObject(ctx, client.LabelTarget{Path: path}, err) },
		}, err
	case "metalake":
		s.metalake = name
		return owned{
			name: "metalake " + name,
			load: func() (*client.Owner, error) {
				m, err := s.client.LoadMetalake(ctx, name)
				if err != nil {
					return nil, err
				}
				return &m.Owner, nil
			},
			set:     func(owner client.Owner) error { return s.client.SetMetalakeOwner(ctx, name, owner) },
			explain: func(err error) error { return s.explainMetalake(ctx, err) },
		}, nil
	case "label":
		return owned{
			name: "label " + shellWord(name),
			load: func() (*client.Owner, error) {
				l, err := s.client.LoadLabel(ctx, s.metalake, name)
				if err != nil {
					return nil, err
				}
				return &l.Owner, nil
			},
			set:     func(owner client.Owner) error { return s.client.SetLabelOwner(ctx, s.metalake, name, owner) },
			explain: func(err error) error { return s.explainLabel(ctx, name, err) },
		}, s.enterMetalake(ctx)
	}
	return owned{}, usagef("--kind takes metalake or label, not %q: leave it out for anything in a catalog", kind)
}

func formatOwner(o client.Owner) string {
	if o.Group {
		return o.Name + " (group)"
	}
	return o.Name
}
