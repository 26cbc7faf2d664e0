package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

var holderKinds = []client.HolderKind{client.HolderPrincipal, client.HolderGroup, client.HolderRole}

// holderCommand returns the commands that principals, groups and roles share, with some more.
func (g *globals) holderCommand(kind client.HolderKind, short, long string, more ...*cobra.Command) *cobra.Command {
	noun := string(kind)
	var about aboutFlags
	var def client.HolderDefinition
	create := &cobra.Command{
		Use:        "create " + strings.ToUpper(noun) + " [KEY=VALUE]...",
		Short:      "Make a " + noun,
		Long:       "Make a " + noun + ".\n\n" + long,
		SuggestFor: []string{"add"},
		RunE: g.run(func(ctx context.Context, s *session, args []string) (err error) {
			if def.About, err = about.about(args[1:]); err != nil {
				return err
			}
			h, err := s.client.CreateHolder(ctx, client.Holder{Kind: kind, Name: args[0]}, def)
			if err != nil {
				return s.explainRoles(ctx, def.Roles, err)
			} else if h.Secret != "" {
				return s.secret(ctx, h, "Created "+displayHolder(h.Holder)+".")
			}
			return s.result(h, "Created %s", displayHolder(h.Holder))
		}),
	}
	if about.add(create); kind != client.HolderRole {
		create.Flags().StringArrayVar(&def.Roles, "role", nil, "assign it `ROLE` (repeatable)")
		_ = create.RegisterFlagCompletionFunc("role", g.completeHolder(client.HolderRole))
	}
	list := &cobra.Command{Use: "list", Short: "List the " + noun + "s", SuggestFor: []string{"ls"},
		RunE: g.run(func(ctx context.Context, s *session, _ []string) error { return listHolders(ctx, s, kind) })}
	show := &cobra.Command{Use: "show " + strings.ToUpper(noun), Short: "Show a " + noun + " and its grants", SuggestFor: showSynonyms,
		RunE: g.onHolder(kind, showHolder)}
	drop := &cobra.Command{Use: "drop " + strings.ToUpper(noun), Short: "Drop a " + noun + " and its grants, for good", SuggestFor: dropSynonyms,
		RunE: g.onHolder(kind, dropHolder)}

	group := &cobra.Command{Use: noun, Short: short, Long: short + ".\n\n" + long}
	for _, cmd := range append(more, tarnOnly(create), tarnOnly(list), tarnOnly(show, g.completeHolder(kind)), tarnOnly(drop, g.completeHolder(kind))) {
		group.AddCommand(outsideCatalogs(cmd, "a "+noun+" belongs to the whole server"))
	}
	return group
}

func newGroupCommand(g *globals) *cobra.Command {
	return g.holderCommand(client.HolderGroup, "Manage the groups that an OIDC issuer lists",
		"A group's members are those whose OIDC token lists it. Make it here to assign it roles, or to grant to it.")
}

// onHolder makes the RunE of a command whose first argument is a holder of the given kind.
func (g *globals) onHolder(kind client.HolderKind, command func(context.Context, *session, client.Holder, []string) error) func(*cobra.Command, []string) error {
	return g.run(func(ctx context.Context, s *session, args []string) error {
		h := client.Holder{Kind: kind, Name: args[0]}
		return s.explainHolder(ctx, h, command(ctx, s, h, args[1:]))
	})
}

func displayHolder(h client.Holder) string { return string(h.Kind) + " " + shellWord(h.Name) }

func holderNames(ctx context.Context, s *session, kinds ...client.HolderKind) (names []string) {
	for _, kind := range kinds {
		all, _ := s.client.ListHolders(ctx, kind)
		names = append(names, namesOf(all, func(h client.HolderInfo) string { return h.Name })...)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func (g *globals) completeHolder(kinds ...client.HolderKind) cobra.CompletionFunc {
	return g.completeWord(func(ctx context.Context, s *session, _ []string) []string { return holderNames(ctx, s, kinds...) })
}

func listHolders(ctx context.Context, s *session, kind client.HolderKind) error {
	all, err := s.client.ListHolders(ctx, kind)
	if err != nil {
		return err
	} else if kind == client.HolderRole {
		return listing(s, all, "", []string{"NAME", "COMMENT"}, func(h client.HolderInfo) []string { return []string{shellWord(h.Name), h.Comment} })
	}
	return listing(s, all, "No "+string(kind)+"s.", []string{"NAME", "ROLES", "COMMENT"}, func(h client.HolderInfo) []string {
		return []string{shellWord(h.Name), cmp.Or(words(h.Roles), "-"), h.Comment}
	})
}

func showHolder(ctx context.Context, s *session, h client.Holder, _ []string) (err error) {
	var shown struct {
		*client.HolderInfo
		Grants     []client.Grant  `json:"grants"`
		AssignedTo []client.Holder `json:"assigned-to,omitzero"`
	}
	if shown.HolderInfo, err = s.client.LoadHolder(ctx, h); err == nil {
		shown.Grants, err = s.client.ListGrantsTo(ctx, h)
	}
	if err == nil && h.Kind == client.HolderRole {
		shown.AssignedTo, err = assignedTo(ctx, s, h.Name)
	}
	if err != nil {
		return err
	} else if s.asJSON {
		return s.json(shown)
	}
	facts := [][]string{{strings.ToUpper(string(h.Kind[:1])) + string(h.Kind[1:]) + ":", shellWord(h.Name)}}
	if h.Kind != client.HolderRole {
		facts = append(facts, []string{"Roles:", cmp.Or(words(shown.Roles), "none")})
	}
	facts = append(facts, factRows("Assigned to:", namesOf(shown.AssignedTo, displayHolder))...)
	s.describe(facts, shown.About, shown.Times)
	s.section("Secrets", secretRows(shown.Secrets))
	var rows [][]string
	for _, g := range shown.Grants {
		rows = append(rows, []string{formatPrivileges(g.Privileges), "on " + displaySecurable(g.On), inCatalog(g.On)})
	}
	s.section("Grants", rows)
	return nil
}

func dropHolder(ctx context.Context, s *session, h client.Holder, _ []string) error {
	if err := s.client.DropHolder(ctx, h); err != nil {
		return err
	} else if h.Kind == client.HolderPrincipal && strings.Contains(h.Name, ":") {
		s.note = "Their issuer can still sign them in, and they keep what their groups have."
	}
	return s.result(h, "Dropped %s", displayHolder(h))
}
