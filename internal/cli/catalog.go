package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

var catalogTypes = []string{
	string(client.CatalogRelational), string(client.CatalogFileset), string(client.CatalogMessaging), string(client.CatalogModel),
}

func newCatalogCommand(g *globals) *cobra.Command {
	var force bool
	drop := &cobra.Command{
		Use:        "drop CATALOG",
		Short:      "Drop a catalog that is disabled and empty, for good",
		SuggestFor: dropSynonyms,
		RunE:       g.onCatalog(func(ctx context.Context, s *session, _ []string) error { return dropCatalog(ctx, s, force) }),
	}
	drop.Flags().BoolVar(&force, "force", false, "drop it even if it is enabled or holds something; managed filesets lose their files, and tables keep theirs")
	show := &cobra.Command{Use: "show [CATALOG]", Short: "Show a catalog's type, settings and properties", SuggestFor: showSynonyms, RunE: g.onCatalog(showCatalog)}
	list := &cobra.Command{Use: "list [METALAKE]", Short: "List all catalogs, or those of one metalake", SuggestFor: []string{"ls"}, RunE: g.run(listCatalogs)}

	group := &cobra.Command{Use: "catalog", Short: "Manage catalogs and their settings"}
	names, everyRef := g.completeWord(catalogNames), "it is about every ref"
	group.AddCommand(
		tarnOnly(show, names),
		outsideCatalogs(tarnOnly(list, g.completeWord(metalakeNames)), "it lists every catalog, or those of METALAKE"),
		withoutRef(tarnOnly(newCreateCatalogCommand(g)), everyRef),
		withoutRef(tarnOnly(newSetCatalogCommand(g), names), "a setting holds for every ref"),
	)
	for _, cmd := range []*cobra.Command{
		{Use: "unset CATALOG KEY...", Short: "Remove properties of a catalog", RunE: g.onCatalog(unsetCatalog)},
		{Use: "rename CATALOG NEW_NAME", Short: "Rename a catalog within its metalake", SuggestFor: []string{"mv"}, RunE: g.onCatalog(renameCatalog)},
		{Use: "enable CATALOG", Short: "Let a disabled catalog be used again", RunE: g.onCatalog(enableCatalog(true))},
		{Use: "disable CATALOG", Short: "Refuse all reads and writes of a catalog", RunE: g.onCatalog(enableCatalog(false))},
		drop,
	} {
		group.AddCommand(withoutRef(tarnOnly(cmd, names), everyRef))
	}
	return group
}

// onCatalog makes the RunE of a command whose first argument is a catalog, which becomes the session's.
// Where that argument is optional, KEY=VALUE is not one.
func (g *globals) onCatalog(command func(context.Context, *session, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) == 0, strings.Contains(args[0], "=") && strings.Contains(cmd.Use, "[CATALOG]"):
			return g.run(command)(cmd, args)
		case g.catalog != "" && g.catalog != args[0]:
			return usagef("the argument names one catalog, %s, and --catalog another", args[0])
		case strings.Contains(args[0], "@"):
			return usagef("%s takes a catalog without a ref, not %s", cmd.CommandPath(), args[0])
		}
		g.catalog = args[0]
		return g.run(func(ctx context.Context, s *session, args []string) error {
			err := command(ctx, s, args)
			if !errors.Is(err, client.ErrUnknownWarehouse) {
				return err
			}
			ctx, cancel := context.WithTimeout(ctx, hintTimeout)
			defer cancel()
			return suggest(err, s.catalog, catalogNames(ctx, s, nil), "catalogs", s.serverCommand("catalog", "list"))
		})(cmd, args[1:])
	}
}

func newCreateCatalogCommand(g *globals) *cobra.Command {
	var about aboutFlags
	var def client.CatalogDefinition
	cmd := &cobra.Command{
		Use:     "create CATALOG [KEY=VALUE]...",
		Short:   "Create a catalog, named [metalake.]catalog, with properties",
		Example: "  tarn catalog create staging\n  tarn catalog create acme.files --type fileset --location /mnt/files",
		RunE: g.onCatalog(func(ctx context.Context, s *session, args []string) (err error) {
			if !slices.Contains(catalogTypes, string(def.Type)) {
				return usagef("--type takes one of %s, not %q", strings.Join(catalogTypes, ", "), def.Type)
			} else if def.About, err = about.about(args); err != nil {
				return err
			}
			c, err := s.client.CreateCatalog(ctx, s.catalog, def)
			if errors.Is(err, client.ErrNotFound) {
				return withHint(err, "Create the metalake first: %s", s.serverCommand("metalake", "create", shellWord(s.metalake)))
			} else if err != nil {
				return err
			}
			return s.result(c, "Created %s catalog %s. To use it, add --catalog %[2]s", c.Type, c.Name)
		}),
	}
	about.add(cmd)
	cmd.Flags().StringVar((*string)(&def.Type), "type", catalogTypes[0], "give it a `TYPE`: relational for tables and views, fileset, messaging for topics, or model")
	cmd.Flags().StringVar(&def.Location, "location", "", "put new tables and filesets under `URI`, which the server must allow (default: in its warehouse)")
	_ = cmd.RegisterFlagCompletionFunc("type", cobra.FixedCompletions(catalogTypes, cobra.ShellCompDirectiveNoFileComp))
	_ = cmd.RegisterFlagCompletionFunc("location", cobra.NoFileCompletions)
	return cmd
}

// catalogs returns those of every metalake, and the names of the metalakes that are disabled and so show none.
func (s *session) catalogs(ctx context.Context) (all []client.Catalog, hidden []string, _ error) {
	metalakes, err := s.client.ListMetalakes(ctx)
	for _, m := range metalakes {
		some, err := s.client.ListCatalogs(ctx, m.Name)
		if errors.Is(err, client.ErrDisabled) {
			hidden = append(hidden, m.Name)
		} else if err != nil && !errors.Is(err, client.ErrNotFound) {
			return nil, nil, err
		}
		all = append(all, some...)
	}
	return all, hidden, err
}

// catalogNames has the short name too of each catalog that has one.
func catalogNames(ctx context.Context, s *session, _ []string) (names []string) {
	all, _, _ := s.catalogs(ctx)
	for _, c := range all {
		if short, has := strings.CutPrefix(c.Name, defaultMetalake+"."); has {
			names = append(names, short)
		}
		names = append(names, c.Name)
	}
	return names
}

func listCatalogs(ctx context.Context, s *session, args []string) (err error) {
	var all []client.Catalog
	var hidden []string
	if len(args) == 0 {
		all, hidden, err = s.catalogs(ctx)
	} else {
		s.metalake = args[0]
		all, err = s.client.ListCatalogs(ctx, s.metalake)
	}
	if err != nil {
		return s.explainMetalake(ctx, err)
	}
	s.more = namesOf(hidden, func(name string) string { return "Metalake " + name + " is disabled, so its catalogs are left out." })
	return listing(s, all, "No catalogs.", []string{"NAME", "TYPE", "STATE", "COMMENT"}, func(c client.Catalog) []string {
		return []string{c.Name, string(c.Type), state(c.Enabled), c.Comment}
	})
}

func unsetCatalog(ctx context.Context, s *session, keys []string) error {
	if _, err := s.client.AlterCatalog(ctx, s.catalog, client.Edit{Remove: keys}); err != nil {
		return err
	}
	return showChangedCatalog(ctx, s)
}

func renameCatalog(ctx context.Context, s *session, args []string) error {
	to := strings.TrimPrefix(args[0], s.metalake+".")
	if strings.Contains(to, ".") {
		return usagef("a catalog cannot leave its metalake, %s", s.metalake)
	}
	if err := s.client.RenameCatalog(ctx, s.catalog, to); err != nil {
		return err
	}
	return s.renamed("catalog", s.fullCatalog(), s.metalake+"."+to)
}

// fullCatalog is the session's catalog, which must have been named, with its metalake.
func (s *session) fullCatalog() string {
	return s.metalake + "." + strings.TrimPrefix(s.catalog, s.metalake+".")
}

func enableCatalog(enabled bool) func(context.Context, *session, []string) error {
	return func(ctx context.Context, s *session, _ []string) error {
		if err := s.client.SetCatalogEnabled(ctx, s.catalog, enabled); err != nil {
			return err
		}
		return s.result(wordJSON{s.fullCatalog()}, "Catalog %s is %s", s.fullCatalog(), state(enabled))
	}
}

func dropCatalog(ctx context.Context, s *session, force bool) error {
	info, err := s.client.LoadCatalog(ctx)
	if err == nil {
		err = s.client.DropCatalog(ctx, s.catalog, force)
	}
	switch {
	case errors.Is(err, client.ErrInUse):
		return withHint(err, "To disable it, run: %s", s.serverCommand("catalog", "disable", s.catalog))
	case errors.Is(err, client.ErrNotEmpty):
		return withHint(err, "Enable it and empty every ref first, or add --force to drop all that it holds.")
	case err != nil:
		return err
	case !force:
		return s.result(wordJSON{info.Name}, "Dropped catalog %s", info.Name)
	}
	return s.result(wordJSON{info.Name}, "Dropped catalog %s and all in it%s", info.Name, fateOfFiles(info))
}
