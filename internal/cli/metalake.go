package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

// What the server takes for a metalake or a catalog that is not named.
const (
	defaultMetalake = "default"
	defaultCatalog  = "lake"
)

func metalakeOf(catalog string) string {
	if metalake, _, found := strings.Cut(catalog, "."); found {
		return metalake
	}
	return defaultMetalake
}

func newMetalakeCommand(g *globals) *cobra.Command {
	var about aboutFlags
	create := &cobra.Command{
		Use:     "create METALAKE [KEY=VALUE]...",
		Short:   "Create a metalake, with properties",
		Example: "  tarn metalake create acme --comment 'All of Acme'",
		RunE: g.run(func(ctx context.Context, s *session, args []string) error {
			given, err := about.about(args[1:])
			if err != nil {
				return err
			}
			m, err := s.client.CreateMetalake(ctx, args[0], given)
			if err != nil {
				return err
			}
			return s.result(m, "Created metalake %s", m.Name)
		}),
	}
	about.add(create)
	list := &cobra.Command{Use: "list", Short: "List the metalakes", SuggestFor: []string{"ls"}, RunE: g.run(listMetalakes)}

	var force bool
	drop := &cobra.Command{
		Use:        "drop METALAKE",
		Short:      "Drop a metalake that is disabled and has no catalog, for good",
		SuggestFor: dropSynonyms,
		RunE: g.onMetalake(func(ctx context.Context, s *session, _ []string) error {
			return dropMetalake(ctx, s, force)
		}),
	}
	drop.Flags().BoolVar(&force, "force", false, "drop it even if it is enabled, and its catalogs as by catalog drop --force")

	commands := []*cobra.Command{tarnOnly(create), tarnOnly(list)}
	for _, cmd := range slices.Concat(g.editCommands("metalake", alterMetalake), []*cobra.Command{
		{Use: "show METALAKE", Short: "Show a metalake's state, owner and properties", SuggestFor: showSynonyms, RunE: g.onMetalake(showMetalake)},
		{Use: "rename METALAKE NEW_NAME", Short: "Rename a metalake", SuggestFor: []string{"mv"}, RunE: g.onMetalake(renameMetalake)},
		{Use: "enable METALAKE", Short: "Let a disabled metalake be used again", RunE: g.onMetalake(enableMetalake(true))},
		{Use: "disable METALAKE", Short: "Refuse all reads and writes of a metalake's catalogs", RunE: g.onMetalake(enableMetalake(false))},
		drop,
	}) {
		commands = append(commands, tarnOnly(cmd, g.completeWord(metalakeNames)))
	}
	group := &cobra.Command{Use: "metalake", Short: "Manage metalakes, which group catalogs"}
	for _, cmd := range commands {
		group.AddCommand(outsideCatalogs(cmd, "a metalake is above catalogs and their refs"))
	}
	return group
}

// onMetalake makes the RunE of a command whose first argument is a metalake, which it finds in the session.
func (g *globals) onMetalake(command func(context.Context, *session, []string) error) func(*cobra.Command, []string) error {
	return g.run(func(ctx context.Context, s *session, args []string) error {
		s.metalake = args[0]
		return s.explainMetalake(ctx, command(ctx, s, args[1:]))
	})
}

func metalakeNames(ctx context.Context, s *session, _ []string) []string {
	all, _ := s.client.ListMetalakes(ctx)
	return namesOf(all, func(m client.Metalake) string { return m.Name })
}

// explainMetalake adds a hint if err says that the session's metalake does not exist.
func (s *session) explainMetalake(ctx context.Context, err error) error {
	if !refusedAs(err, "NoSuchMetalakeException") {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, hintTimeout)
	defer cancel()
	return suggest(err, s.metalake, metalakeNames(ctx, s, nil), "metalakes", s.serverCommand("metalake", "list"))
}

func state(enabled bool) string {
	if enabled {
		return "enabled"
	}
	return "disabled"
}

func listMetalakes(ctx context.Context, s *session, _ []string) error {
	all, err := s.client.ListMetalakes(ctx)
	if err != nil {
		return err
	}
	return listing(s, all, "No metalakes.", []string{"NAME", "STATE", "COMMENT"}, func(m client.Metalake) []string {
		return []string{m.Name, state(m.Enabled), m.Comment}
	})
}

func showMetalake(ctx context.Context, s *session, _ []string) error {
	m, err := s.client.LoadMetalake(ctx, s.metalake)
	if err != nil {
		return err
	} else if s.asJSON {
		return s.json(m)
	}
	s.describe([][]string{{"Metalake:", m.Name}, {"State:", state(m.Enabled)}, {"Owner:", formatOwner(m.Owner)}}, m.About, m.Times)
	return nil
}

func alterMetalake(ctx context.Context, s *session, name string, edit client.Edit) error {
	s.metalake = name
	m, err := s.client.AlterMetalake(ctx, name, edit)
	if err != nil {
		return s.explainMetalake(ctx, err)
	}
	return s.result(m, "Changed metalake %s", m.Name)
}

func renameMetalake(ctx context.Context, s *session, args []string) error {
	if err := s.client.RenameMetalake(ctx, s.metalake, args[0]); err != nil {
		return err
	}
	return s.renamed("metalake", s.metalake, args[0])
}

func enableMetalake(enabled bool) func(context.Context, *session, []string) error {
	return func(ctx context.Context, s *session, _ []string) error {
		if err := s.client.SetMetalakeEnabled(ctx, s.metalake, enabled); err != nil {
			return err
		}
		return s.result(wordJSON{s.metalake}, "Metalake %s is %s", s.metalake, state(enabled))
	}
}

func dropMetalake(ctx context.Context, s *session, force bool) error {
	switch err := s.client.DropMetalake(ctx, s.metalake, force); {
	case errors.Is(err, client.ErrInUse):
		return withHint(err, "To disable it, run: %s", s.serverCommand("metalake", "disable", s.metalake))
	case errors.Is(err, client.ErrNotEmpty):
		return withHint(err, "Enable it and drop its catalogs first, or add --force to drop them and all that they hold.")
	case err != nil:
		return err
	}
	return s.result(wordJSON{s.metalake}, "Dropped metalake %s", s.metalake)
}
