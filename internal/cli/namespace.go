package cli

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

func newNamespaceCommand(g *globals) *cobra.Command {
	var sc scope
	list := &cobra.Command{
		Use:        "list [NAMESPACE]",
		Short:      "List all namespaces, or those directly in one",
		SuggestFor: []string{"ls"},
		RunE: g.run(func(ctx context.Context, s *session, args []string) error {
			if err := sc.parse(args); err != nil {
				return err
			}
			return s.explainNamespace(ctx, sc.root, listNamespaces(ctx, s, sc))
		}),
	}
	sc.addFlag(list)

	var cascade bool
	drop := &cobra.Command{
		Use:        "drop NAMESPACE",
		Short:      "Drop a namespace, which must be empty unless --cascade is given",
		SuggestFor: dropSynonyms,
		RunE: g.onNamespace(func(ctx context.Context, s *session, ns client.Namespace, _ []string) error {
			if cascade {
				return dropNamespaceTree(ctx, s, ns)
			}
			return dropNamespace(ctx, s, ns)
		}),
	}
	drop.Flags().BoolVar(&cascade, "cascade", false, "also drop all that it holds; managed filesets lose their files, and tables keep theirs")

	group := &cobra.Command{Use: "namespace", Short: "Manage namespaces", SuggestFor: []string{"ns", "schema", "database"}}
	for _, cmd := range []*cobra.Command{
		list,
		{
			Use:     "create NAMESPACE [KEY=VALUE]...",
			Short:   "Create a namespace, with properties",
			Example: "  tarn namespace create sales.eu owner=ana",
			RunE:    g.onNamespace(createNamespace),
		},
		{
			Use:        "show NAMESPACE",
			Short:      "Show a namespace's properties",
			SuggestFor: showSynonyms,
			RunE:       g.onNamespace(showNamespace),
		},
		{Use: "set NAMESPACE KEY=VALUE...", Short: "Set properties of a namespace", RunE: g.onNamespace(setProperties)},
		{Use: "unset NAMESPACE KEY...", Short: "Remove properties of a namespace", RunE: g.onNamespace(unsetProperties)},
		drop,
	} {
		cmd.Args, cmd.ValidArgsFunction = arguments, g.completeNamespace
		group.AddCommand(cmd)
	}
	return g.addDropped(group)
}

// onNamespace makes the RunE of a command whose first argument is a namespace.
func (g *globals) onNamespace(command func(context.Context, *session, client.Namespace, []string) error) func(*cobra.Command, []string) error {
	return g.run(func(ctx context.Context, s *session, args []string) error {
		ns, err := parseName(args[0])
		if err != nil {
			return err
		}
		return command(ctx, s, ns, args[1:])
	})
}

func listNamespaces(ctx context.Context, s *session, sc scope) error {
	all, err := s.namespaces(ctx, sc)
	if err != nil {
		return err
	}
	names := make([]nameJSON, len(all))
	for i, ns := range all {
		names[i] = namespaceJSON(ns)
	}
	return s.names(names, "No namespaces"+sc.suffix())
}

type namespaceInfoJSON struct {
	nameJSON
	Properties map[string]string `json:"properties"`
}

func createNamespace(ctx context.Context, s *session, ns client.Namespace, args []string) error {
	properties, err := parseProperties(args)
	if err != nil {
		return err
	}
	info, err := s.client.CreateNamespace(ctx, ns, properties)
	if errors.Is(err, client.ErrNotFound) && len(ns) > 1 {
		return withHint(err, "Create its parent first: %s", s.commandsToCreate(ctx, ns[:len(ns)-1]))
	}
	if err != nil {
		return err
	}
	return s.result(namespaceInfoJSON{namespaceJSON(ns), info.Properties}, "Created namespace %s", display(ns))
}

func showNamespace(ctx context.Context, s *session, ns client.Namespace, _ []string) error {
	info, err := s.client.LoadNamespace(ctx, ns)
	if err != nil {
		return s.explainNamespace(ctx, ns, err)
	}
	if s.asJSON {
		return s.json(namespaceInfoJSON{namespaceJSON(ns), info.Properties})
	}
	s.table("", [][]string{{"Namespace:", display(ns)}})
	s.properties(info.Properties)
	return nil
}

func setProperties(ctx context.Context, s *session, ns client.Namespace, args []string) error {
	properties, err := parseProperties(args)
	if err != nil {
		return err
	}
	return changeProperties(ctx, s, ns, client.PropertyChange{Set: properties})
}

func unsetProperties(ctx context.Context, s *session, ns client.Namespace, keys []string) error {
	slices.Sort(keys)
	return changeProperties(ctx, s, ns, client.PropertyChange{Remove: slices.Compact(keys)})
}

func changeProperties(ctx context.Context, s *session, ns client.Namespace, change client.PropertyChange) error {
	result, err := s.client.UpdateNamespaceProperties(ctx, ns, change)
	if err != nil {
		return s.explainNamespace(ctx, ns, err)
	}
	sorted := func(keys []string) []string { return orEmpty(slices.Sorted(slices.Values(keys))) }
	updated, removed, missing := sorted(result.Updated), sorted(result.Removed), sorted(result.Missing)
	if s.asJSON {
		return s.json(struct {
			nameJSON
			Updated []string `json:"updated"`
			Removed []string `json:"removed"`
			Missing []string `json:"missing"`
		}{namespaceJSON(ns), updated, removed, missing})
	}
	for _, key := range updated {
		s.line("Set %s", key)
	}
	for _, key := range removed {
		s.line("Removed %s", key)
	}
	for _, key := range missing {
		s.line("%s was not set", key)
	}
	return nil
}

func dropNamespace(ctx context.Context, s *session, ns client.Namespace) error {
	err := s.client.DropNamespace(ctx, ns)
	if errors.Is(err, client.ErrNotEmpty) {
		var lists string
		for _, k := range s.kinds(ctx) {
			lists += s.command(k.noun, "list", display(ns)) + "; "
		}
		return &hintedError{err, "Drop what it holds first. To see that, run: " + lists + s.command("namespace", "list", display(ns)),
			[]string{"To drop it all at once, add --cascade."}}
	}
	if err != nil {
		return s.explainNamespace(ctx, ns, err)
	}
	return s.result(namespaceJSON(ns), "Dropped namespace %s", display(ns))
}

func dropNamespaceTree(ctx context.Context, s *session, ns client.Namespace) error {
	info, err := s.client.LoadCatalog(ctx)
	if noSuchRoute(err) {
		return withHint(err, "Only Tarn has --cascade. Check that --server or TARN_SERVER is a Tarn server's address, without /v1.")
	} else if err != nil {
		return err
	}
	if err := s.client.DropNamespaceTree(ctx, ns); err != nil {
		return s.explainNamespace(ctx, ns, err)
	}
	files := fateOfFiles(info)
	if info.Type == client.CatalogFileset && info.PurgeHoldMillis > 0 {
		files = "; the files of managed filesets stay until the catalog's hold has ended"
	}
	return s.result(namespaceJSON(ns), "Dropped namespace %s and all in it%s", display(ns), files)
}

func parseProperties(args []string) (map[string]string, error) {
	properties := map[string]string{}
	for _, arg := range args {
		key, value, ok := strings.Cut(arg, "=")
		if !ok || key == "" {
			return nil, usagef("%q is not KEY=VALUE", arg)
		}
		if !utf8.ValidString(arg) {
			return nil, usagef("the property %q is not valid UTF-8", key)
		}
		if _, twice := properties[key]; twice {
			return nil, usagef("the property %q is given twice", key)
		}
		properties[key] = value
	}
	return properties, nil
}
