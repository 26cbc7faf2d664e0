package cli

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

var (
	filesetKind = assetKind(client.KindFileset, client.CatalogFileset)
	topicKind   = assetKind(client.KindTopic, client.CatalogMessaging)
	modelKind   = assetKind(client.KindModel, client.CatalogModel)

	allKinds = []kind{tableKind, viewKind, filesetKind, topicKind, modelKind}
)

func assetKind(asset client.Kind, holder client.CatalogType) kind {
	return kind{
		noun:   string(asset),
		holder: holder,
		list: func(c *client.Client, ctx context.Context, ns client.Namespace) iter.Seq2[client.Identifier, error] {
			return c.ListAssets(ctx, asset, ns)
		},
		rename: func(c *client.Client, ctx context.Context, from, to client.Identifier) error {
			return c.RenameAsset(ctx, asset, from, to)
		},
		load: func(ctx context.Context, c *client.Client, id client.Identifier) error {
			_, err := c.LoadAsset(ctx, asset, id)
			return err
		},
	}
}

func (k kind) asset() client.Kind { return client.Kind(k.noun) }

// catalogType is for hints. A catalog that does not tell is taken to be relational, as any but Tarn's is.
func (s *session) catalogType(ctx context.Context) (_ client.CatalogType, known bool) {
	ctx, cancel := context.WithTimeout(ctx, hintTimeout)
	defer cancel()
	if info, err := s.client.LoadCatalog(ctx); err == nil && info.Type != "" {
		return info.Type, true
	}
	return client.CatalogRelational, false
}

// kinds returns those that the session's catalog can hold.
func (s *session) kinds(ctx context.Context) []kind {
	holder, _ := s.catalogType(ctx)
	return slices.DeleteFunc(slices.Clone(allKinds), func(k kind) bool { return k.holder != holder })
}

// wrongCatalog returns a hint if the session's catalog cannot hold k.
func (s *session) wrongCatalog(ctx context.Context, k kind) string {
	if holder, known := s.catalogType(ctx); known && holder != k.holder {
		return fmt.Sprintf("This is a %s catalog, and %ss are in %s catalogs. Name one with --catalog. To see them, run: %s",
			holder, k.noun, k.holder, s.serverCommand("catalog", "list"))
	}
	return ""
}

// onAsset makes the RunE of a command whose first argument is an asset.
func (g *globals) onAsset(k kind, command func(context.Context, *session, client.Identifier, []string) error) func(*cobra.Command, []string) error {
	return g.run(func(ctx context.Context, s *session, args []string) error {
		id, err := parseIdentifier(k, args[0])
		if err != nil {
			return err
		}
		return s.explainEntry(ctx, k, "show", id, command(ctx, s, id, args[1:]))
	})
}

type assetJSON struct {
	nameJSON
	*client.Asset
}

// newAssetGroup returns the commands that all assets have. storage, if set, reads the flags that it adds to create.
func newAssetGroup(g *globals, k kind, short string, storage func(create *cobra.Command) func() (*client.FilesetStorage, error)) *cobra.Command {
	name := strings.ToUpper(k.noun)
	var about aboutFlags
	readStorage := func() (*client.FilesetStorage, error) { return nil, nil }
	create := &cobra.Command{
		Use:   "create " + name + " [KEY=VALUE]...",
		Short: "Create a " + k.noun + ", with properties",
		RunE: g.onAsset(k, func(ctx context.Context, s *session, id client.Identifier, args []string) (err error) {
			var def client.AssetDefinition
			if def.About, err = about.about(args); err != nil {
				return err
			} else if def.Storage, err = readStorage(); err != nil {
				return err
			}
			return createAsset(ctx, s, k, id, def)
		}),
	}
	if about.add(create); storage != nil {
		readStorage = storage(create)
	}
	show := &cobra.Command{Use: "show " + name, Short: "Show a " + k.noun + " and its properties", SuggestFor: showSynonyms, RunE: g.onAsset(k, k.show)}
	drop := &cobra.Command{Use: "drop " + name, Short: "Drop a " + k.noun, SuggestFor: dropSynonyms, RunE: g.onAsset(k, k.drop)}
	if k.asset() == client.KindFileset {
		drop.Short += "; a managed one's files are deleted, once any hold has ended and no ref needs them"
	}

	entries, namespaces := g.completeEntry(k), func(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		return g.complete(cmd.Context(), typed, ".", nil)
	}
	writes := []*cobra.Command{tarnOnly(create, namespaces), tarnOnly(newRenameCommand(g, k), entries, namespaces), tarnOnly(drop, entries)}
	for _, cmd := range g.editCommands(k.noun, k.alter) {
		writes = append(writes, tarnOnly(cmd, entries))
	}
	group := &cobra.Command{Use: k.noun, Short: short}
	group.AddCommand(tarnOnly(newListCommand(g, k), g.completeNamespace), tarnOnly(show, entries))
	for _, cmd := range writes {
		g.addAuthorFlag(cmd)
		group.AddCommand(cmd)
	}
	return g.addDropped(group)
}

func newTopicCommand(g *globals) *cobra.Command {
	return newAssetGroup(g, topicKind, "Manage the records of message topics", nil)
}

func createAsset(ctx context.Context, s *session, k kind, id client.Identifier, def client.AssetDefinition) error {
	a, err := s.client.CreateAsset(ctx, k.asset(), id, def)
	switch {
	case refusedAs(err, "UnsupportedOperationException"):
		return withHint(err, "Name a %s catalog with --catalog. To make one, run: %s", k.holder, s.serverCommand("catalog", "create", "NAME", "--type", string(k.holder)))
	case errors.Is(err, client.ErrNotFound):
		return withHint(err, "Create the namespace first: %s", s.commandsToCreate(ctx, id.Namespace))
	case err != nil:
		return err
	case a.Storage != nil:
		return s.result(assetJSON{identifierJSON(id), a}, "Created %s fileset %s at %s", management(a.Storage), display(a.Path), a.Storage.Locations[a.Storage.DefaultLocation])
	}
	return s.result(assetJSON{identifierJSON(id), a}, "Created %s %s", k.noun, display(a.Path))
}

func (k kind) show(ctx context.Context, s *session, id client.Identifier, _ []string) error {
	a, err := s.client.LoadAsset(ctx, k.asset(), id)
	if err != nil {
		return err
	} else if s.asJSON {
		return s.json(assetJSON{identifierJSON(id), a})
	}
	facts := [][]string{{strings.ToUpper(k.noun[:1]) + k.noun[1:] + ":", display(a.Path)}}
	if a.Storage != nil {
		facts = append(facts, storageFacts(a.Storage)...)
	} else if a.Kind == client.KindModel {
		versions, err := s.client.ListModelVersions(ctx, id)
		if err != nil {
			return err
		}
		facts = append(facts, versionFacts(versions)...)
	}
	s.describe(facts, a.About, a.Times)
	return nil
}

func (k kind) alter(ctx context.Context, s *session, name string, edit client.Edit) error {
	id, err := parseIdentifier(k, name)
	if err != nil {
		return err
	}
	a, err := s.client.AlterAsset(ctx, k.asset(), id, edit)
	if err != nil {
		return s.explainEntry(ctx, k, "show", id, err)
	}
	return s.result(assetJSON{identifierJSON(id), a}, "Changed %s %s", k.noun, display(a.Path))
}

func (k kind) drop(ctx context.Context, s *session, id client.Identifier, _ []string) (err error) {
	var files string
	if k.asset() == client.KindFileset {
		if files, err = fateOfFileset(ctx, s, id); err != nil {
			return err
		}
	}
	if err := s.client.DropAsset(ctx, k.asset(), id); err != nil {
		return err
	}
	return s.result(identifierJSON(id), "Dropped %s %s%s", k.noun, display(partsOf(id)), files)
}
