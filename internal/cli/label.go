package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

func newLabelCommand(g *globals) *cobra.Command {
	var about aboutFlags
	var def client.LabelDefinition
	create := &cobra.Command{
		Use:     "create LABEL [KEY=VALUE]...",
		Short:   "Define a label in the catalog's metalake",
		Example: "  tarn label create pii --comment 'Personal data'\n  tarn label create tier --allow gold --allow silver",
		RunE: g.run(func(ctx context.Context, s *session, args []string) (err error) {
			if def.About, err = about.about(args[1:]); err != nil {
				return err
			} else if err := s.enterMetalake(ctx); err != nil {
				return err
			}
			l, err := s.client.CreateLabel(ctx, s.metalake, args[0], def)
			if err != nil {
				return err
			}
			return s.result(l, "Created label %s in metalake %s", shellWord(l.Name), s.metalake)
		}),
	}
	about.add(create)
	listFlag(create, &def.AllowedValues, "allow", "let it take only `VALUE`, and the others allowed")
	list := &cobra.Command{Use: "list", Short: "List the labels that the catalog's metalake defines", SuggestFor: []string{"ls"}, RunE: g.run(listLabels)}

	commands := []*cobra.Command{tarnOnly(create), tarnOnly(list)}
	for _, cmd := range slices.Concat(g.editCommands("label", alterLabel), []*cobra.Command{
		{Use: "show LABEL", Short: "Show a label's definition", SuggestFor: showSynonyms, RunE: g.onLabel(showLabel)},
		{Use: "rename LABEL NEW_NAME", Short: "Rename a label, everywhere at once", SuggestFor: []string{"mv"}, RunE: g.onLabel(renameLabel)},
		{Use: "drop LABEL", Short: "Drop a label, and so take it off everything, for good", SuggestFor: []string{"delete"}, RunE: g.onLabel(dropLabel)},
	}) {
		commands = append(commands, tarnOnly(cmd, g.completeWord(labelNames)))
	}
	group := &cobra.Command{Use: "label", Short: "Define labels, and put them on catalogs, entries and columns"}
	for _, cmd := range commands {
		group.AddCommand(withoutRef(cmd, "a label is defined for every ref"))
	}
	group.AddCommand(newLabellingCommands(g)...)
	return group
}

// enterMetalake asks the server for the catalog's metalake. Going by its name alone,
// a mistyped --catalog would reach the labels of the default metalake.
func (s *session) enterMetalake(ctx context.Context) error {
	info, err := s.client.LoadCatalog(ctx)
	if err == nil {
		s.metalake = metalakeOf(info.Name)
	}
	return err
}

// onLabel makes the RunE of a command whose first argument is a label.
func (g *globals) onLabel(command func(context.Context, *session, []string) error) func(*cobra.Command, []string) error {
	return g.run(func(ctx context.Context, s *session, args []string) error {
		if err := s.enterMetalake(ctx); err != nil {
			return err
		}
		return s.explainLabel(ctx, args[0], command(ctx, s, args))
	})
}

func labelNames(ctx context.Context, s *session, _ []string) []string {
	all, _ := s.client.ListLabels(ctx, s.metalake)
	return namesOf(all, func(l client.Label) string { return l.Name })
}

// explainLabel adds a hint if err says that a label does not exist.
func (s *session) explainLabel(ctx context.Context, name string, err error) error {
	if !refusedAs(err, "NoSuchLabelException") {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, hintTimeout)
	defer cancel()
	return suggest(err, name, labelNames(ctx, s, nil), "labels",
		s.catalogCommand("label", "list")+". To define it, run: "+s.catalogCommand("label", "create", shellWord(name)))
}

func allowedValues(l client.Label) string {
	if l.AllowedValues == nil {
		return "any"
	}
	return cmp.Or(words(l.AllowedValues), "none")
}

func listLabels(ctx context.Context, s *session, _ []string) error {
	if err := s.enterMetalake(ctx); err != nil {
		return err
	}
	all, err := s.client.ListLabels(ctx, s.metalake)
	if err != nil {
		return err
	}
	return listing(s, all, "No labels in metalake "+s.metalake+".", []string{"NAME", "VALUES", "COMMENT"}, func(l client.Label) []string {
		return []string{shellWord(l.Name), allowedValues(l), l.Comment}
	})
}

func showLabel(ctx context.Context, s *session, args []string) error {
	l, err := s.client.LoadLabel(ctx, s.metalake, args[0])
	if err != nil {
		return err
	} else if s.asJSON {
		return s.json(l)
	}
	facts := [][]string{{"Label:", shellWord(l.Name)}, {"Metalake:", s.metalake}, {"Values:", allowedValues(*l)}, {"Owner:", formatOwner(l.Owner)}}
	s.describe(facts, l.About, l.Times)
	return nil
}

func alterLabel(ctx context.Context, s *session, name string, edit client.Edit) error {
	if err := s.enterMetalake(ctx); err != nil {
		return err
	}
	l, err := s.client.AlterLabel(ctx, s.metalake, name, edit)
	if err != nil {
		return s.explainLabel(ctx, name, err)
	}
	return s.result(l, "Changed label %s", shellWord(l.Name))
}

func renameLabel(ctx context.Context, s *session, args []string) error {
	if err := s.client.RenameLabel(ctx, s.metalake, args[0], args[1]); err != nil {
		return err
	}
	return s.renamed("label", args[0], args[1])
}

func dropLabel(ctx context.Context, s *session, args []string) error {
	if err := s.client.DropLabel(ctx, s.metalake, args[0]); err != nil {
		return err
	}
	return s.result(wordJSON{args[0]}, "Dropped label %s from metalake %s", shellWord(args[0]), s.metalake)
}
