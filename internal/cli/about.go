package cli

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tarncatalog/tarn/client"
)

// aboutFlags reads a comment from --comment, and properties from KEY=VALUE arguments.
type aboutFlags struct{ comment *pflag.Flag }

func (f *aboutFlags) add(cmd *cobra.Command) {
	cmd.Flags().String("comment", "", "describe it with `TEXT`; empty text removes the comment")
	_ = cmd.RegisterFlagCompletionFunc("comment", cobra.NoFileCompletions)
	f.comment = cmd.Flags().Lookup("comment")
}

func (f *aboutFlags) about(args []string) (client.About, error) {
	properties, err := parseProperties(args)
	return client.About{Comment: f.comment.Value.String(), Properties: properties}, err
}

func (f *aboutFlags) edit(args []string) (client.Edit, error) {
	about, err := f.about(args)
	edit := client.Edit{Set: about.Properties}
	if f.comment.Changed {
		edit.Comment = &about.Comment
	}
	return edit, err
}

// editCommands returns set and unset for a noun. alter gets the first argument.
func (g *globals) editCommands(noun string, alter func(context.Context, *session, string, client.Edit) error) []*cobra.Command {
	var about aboutFlags
	set := &cobra.Command{
		Use:        "set " + strings.ToUpper(noun) + " [KEY=VALUE]...",
		Short:      "Set a " + noun + "'s properties or comment",
		SuggestFor: []string{"alter"},
		RunE: g.run(func(ctx context.Context, s *session, args []string) error {
			edit, err := about.edit(args[1:])
			if err != nil {
				return err
			} else if edit.Comment == nil && len(edit.Set) == 0 {
				return usagef("give KEY=VALUE or --comment")
			}
			return alter(ctx, s, args[0], edit)
		}),
	}
	about.add(set)
	return []*cobra.Command{set, {
		Use:   "unset " + strings.ToUpper(noun) + " KEY...",
		Short: "Remove properties of a " + noun,
		RunE: g.run(func(ctx context.Context, s *session, args []string) error {
			return alter(ctx, s, args[0], client.Edit{Remove: args[1:]})
		}),
	}}
}

// describe prints some facts, and then those that all that has an About shares.
func (p *printer) describe(facts [][]string, about client.About, times client.Times) {
	if about.Comment != "" {
		facts = append(facts, []string{"Comment:", about.Comment})
	}
	if !times.Created.IsZero() {
		facts = append(facts, []string{"Created:", times.Created.UTC().Format(time.RFC3339)})
	}
	if !times.Updated.IsZero() {
		facts = append(facts, []string{"Updated:", times.Updated.UTC().Format(time.RFC3339)})
	}
	p.table("", facts)
	p.properties(about.Properties)
}

// wordJSON is how JSON output names a metalake, a catalog or a label.
type wordJSON struct {
	Name string `json:"name"`
}

func (s *session) renamed(noun, from, to string) error {
	return s.result(map[string]wordJSON{"from": {from}, "to": {to}}, "Renamed %s %s to %s", noun, shellWord(from), shellWord(to))
}

// parseURIs reads the values of a flag, each [NAME=]URI. What has a slash or a colon before its first "=" is all URI.
func parseURIs(flag string, values []string) (map[string]string, error) {
	uris := map[string]string{}
	for _, value := range values {
		name, uri, named := strings.Cut(value, "=")
		if !named || strings.ContainsAny(name, "/:") {
			name, uri = client.UnnamedLocation, value
		}
		if name == "" || uri == "" {
			return nil, usagef("--%s takes [NAME=]URI, not %q", flag, value)
		} else if _, twice := uris[name]; twice {
			return nil, usagef("each --%s needs a name of its own, as in --%[1]s NAME=URI", flag)
		}
		uris[name] = uri
	}
	return uris, nil
}

// formatURIs writes URIs as parseURIs reads them, by name.
func formatURIs(uris map[string]string) []string {
	return namesOf(slices.Sorted(maps.Keys(uris)), func(name string) string {
		if name == client.UnnamedLocation {
			return uris[name]
		}
		return name + "=" + uris[name]
	})
}
