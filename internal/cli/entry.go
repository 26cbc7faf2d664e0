package cli

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

// kind is what differs between tables, views and assets in the commands they share.
type kind struct {
	noun   string
	holder client.CatalogType
	list   func(*client.Client, context.Context, client.Namespace) iter.Seq2[client.Identifier, error]
	rename func(*client.Client, context.Context, client.Identifier, client.Identifier) error
	// load returns nil if the entry exists.
	load func(context.Context, *client.Client, client.Identifier) error
}

var (
	tableKind = kind{
		noun:   "table",
		holder: client.CatalogRelational,
		list:   (*client.Client).ListTables,
		rename: (*client.Client).RenameTable,
		load: func(ctx context.Context, c *client.Client, id client.Identifier) error {
			_, err := c.LoadTable(ctx, id)
			return err
		},
	}
	viewKind = kind{
		noun:   "view",
		holder: client.CatalogRelational,
		list:   (*client.Client).ListViews,
		rename: (*client.Client).RenameView,
		load: func(ctx context.Context, c *client.Client, id client.Identifier) error {
			_, err := c.LoadView(ctx, id)
			return err
		},
	}
)

func (k kind) other() kind {
	if k.noun == tableKind.noun {
		return viewKind
	}
	return tableKind
}

// What other tools call these commands.
var (
	showSynonyms = []string{"describe", "get", "info"}
	dropSynonyms = []string{"delete", "remove", "rm"}
)

// metadataJSON is the JSON output of show.
type metadataJSON struct {
	nameJSON
	MetadataLocation string          `json:"metadata-location"`
	Metadata         json.RawMessage `json:"metadata"`
}

// onEntry completes cmd as a command whose one argument is a table or a view.
func (g *globals) onEntry(k kind, cmd *cobra.Command, command func(context.Context, *session, client.Identifier) error) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = arguments, g.completeEntry(k)
	cmd.RunE = g.run(func(ctx context.Context, s *session, args []string) error {
		id, err := parseIdentifier(k, args[0])
		if err != nil {
			return err
		}
		return s.explainEntry(ctx, k, cmd.Name(), id, command(ctx, s, id))
	})
	return cmd
}

func newListCommand(g *globals, k kind) *cobra.Command {
	var sc scope
	cmd := &cobra.Command{
		Use:               "list [NAMESPACE]",
		Short:             "List all " + k.noun + "s, or those directly in a namespace",
		SuggestFor:        []string{"ls"},
		Args:              arguments,
		ValidArgsFunction: g.completeNamespace,
		RunE: g.run(func(ctx context.Context, s *session, args []string) error {
			if err := sc.parse(args); err != nil {
				return err
			}
			ids, err := s.entries(ctx, k, sc)
			if err != nil {
				return s.explainNamespace(ctx, sc.root, err)
			}
			if len(ids) == 0 && !s.asJSON {
				if hint := s.wrongCatalog(ctx, k); hint != "" {
					s.more = []string{hint}
				}
			}
			names := make([]nameJSON, len(ids))
			for i, id := range ids {
				names[i] = identifierJSON(id)
			}
			return s.names(names, "No "+k.noun+"s"+sc.suffix())
		}),
	}
	sc.addFlag(cmd)
	return cmd
}

func newRenameCommand(g *globals, k kind) *cobra.Command {
	return &cobra.Command{
		Use:   "rename " + strings.ToUpper(k.noun) + " NEW_NAME",
		Short: "Rename a " + k.noun + ", or move it to another namespace",
		Long: "Rename a " + k.noun + ", or move it to another namespace.\n\n" +
			"A NEW_NAME of one part keeps the namespace.",
		SuggestFor:        []string{"mv", "move"},
		Args:              arguments,
		ValidArgsFunction: g.completeRename(k),
		RunE: g.run(func(ctx context.Context, s *session, args []string) error {
			from, err := parseIdentifier(k, args[0])
			if err != nil {
				return err
			}
			parts, err := parseName(args[1])
			if err != nil {
				return err
			}
			to := identifierOf(parts)
			if len(to.Namespace) == 0 {
				to.Namespace = from.Namespace
			}
			return rename(ctx, s, k, from, to)
		}),
	}
}

func rename(ctx context.Context, s *session, k kind, from, to client.Identifier) error {
	err := k.rename(s.client, ctx, from, to)
	if errors.Is(err, client.ErrNotFound) && k.load(ctx, s.client, from) == nil {
		return withHint(err, "Create the namespace first: %s", s.commandsToCreate(ctx, to.Namespace))
	}
	if err != nil {
		return s.explainEntry(ctx, k, "rename", from, err, display(partsOf(to)))
	}
	return s.result(struct {
		From nameJSON `json:"from"`
		To   nameJSON `json:"to"`
	}{identifierJSON(from), identifierJSON(to)},
		"Renamed %s %s to %s", k.noun, display(partsOf(from)), display(partsOf(to)))
}
