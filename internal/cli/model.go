package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

func newModelCommand(g *globals) *cobra.Command {
	models, versions := g.completeEntry(modelKind), g.completeWord(versionNames)
	list := &cobra.Command{Use: "list MODEL", Short: "List a model's versions, oldest first", SuggestFor: []string{"ls"}, RunE: g.onModel(listVersions)}
	show := &cobra.Command{Use: "show MODEL VERSION", Short: "Show a version's URIs, aliases and properties", SuggestFor: showSynonyms, RunE: g.onModel(showVersion)}
	drop := &cobra.Command{Use: "drop MODEL VERSION", Short: "Drop a version and its aliases; its files stay", SuggestFor: dropSynonyms, RunE: g.onModel(dropVersion)}

	version := &cobra.Command{Use: "version", Short: "Manage a model's versions, each named by its number or an alias", SuggestFor: []string{"alias"}}
	version.AddCommand(tarnOnly(list, models), tarnOnly(show, models, versions))
	for _, cmd := range []*cobra.Command{
		tarnOnly(newAddVersionCommand(g), models),
		tarnOnly(newSetVersionCommand(g), models, versions),
		tarnOnly(newUnsetVersionCommand(g), models, versions),
		tarnOnly(drop, models, versions),
	} {
		g.addAuthorFlag(cmd)
		version.AddCommand(cmd)
	}
	group := newAssetGroup(g, modelKind, "Manage models and their versions", nil)
	group.AddCommand(version)
	return group
}

// onModel makes the RunE of a command on a model's versions.
func (g *globals) onModel(command func(context.Context, *session, client.Identifier, []string) error) func(*cobra.Command, []string) error {
	return g.onAsset(modelKind, func(ctx context.Context, s *session, id client.Identifier, args []string) error {
		err := command(ctx, s, id, args)
		if refusedAs(err, "NoSuchVersionException") {
			return withHint(err, "To see its versions, run: %s", s.command("model", "version", "list", display(partsOf(id))))
		} else if errors.Is(err, client.ErrAlreadyExists) {
			return withHint(err, "To take it from that version, add --move-aliases.")
		}
		return err
	})
}

func versionNames(ctx context.Context, s *session, args []string) (names []string) {
	if id, err := parseIdentifier(modelKind, args[0]); err == nil {
		versions, _ := s.client.ListModelVersions(ctx, id)
		for _, v := range versions {
			names = append(append(names, strconv.FormatInt(v.Number, 10)), v.Aliases...)
		}
	}
	return names
}

func versionFacts(versions []client.ModelVersion) [][]string {
	if len(versions) == 0 {
		return [][]string{{"Versions:", "none"}}
	}
	var aliases []string
	for _, v := range versions {
		for _, alias := range v.Aliases {
			aliases = append(aliases, fmt.Sprintf("%s is version %d", alias, v.Number))
		}
	}
	count := fmt.Sprintf("%d, of which the newest is version %d", len(versions), versions[len(versions)-1].Number)
	return append([][]string{{"Versions:", count}}, factRows("Aliases:", aliases)...)
}

func listVersions(ctx context.Context, s *session, id client.Identifier, _ []string) error {
	versions, err := s.client.ListModelVersions(ctx, id)
	if err != nil {
		return err
	}
	return listing(s, versions, "No versions.", []string{"VERSION", "CREATED", "ALIASES", "URIS", "COMMENT"}, func(v client.ModelVersion) []string {
		return []string{
			strconv.FormatInt(v.Number, 10), v.Created.UTC().Format(time.RFC3339),
			cmp.Or(words(v.Aliases), "-"), strings.Join(formatURIs(v.URIs), " "), v.Comment,
		}
	})
}

func showVersion(ctx context.Context, s *session, id client.Identifier, args []string) error {
	v, err := s.client.LoadModelVersion(ctx, id, args[0])
	if err != nil {
		return err
	} else if s.asJSON {
		return s.json(v)
	}
	facts := [][]string{{"Model:", display(partsOf(id))}, {"Version:", strconv.FormatInt(v.Number, 10)}, {"Aliases:", cmp.Or(words(v.Aliases), "none")}}
	s.describe(append(facts, factRows("URI:", formatURIs(v.URIs))...), v.About, v.Times)
	return nil
}

func dropVersion(ctx context.Context, s *session, id client.Identifier, args []string) error {
	if err := s.client.DropModelVersion(ctx, id, args[0]); err != nil {
		return err
	}
	return s.result(struct {
		nameJSON
		Version string `json:"version"`
	}{identifierJSON(id), args[0]}, "Dropped version %s of model %s", shellWord(args[0]), display(partsOf(id)))
}
