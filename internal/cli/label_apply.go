package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

// newLabellingCommands returns the commands that put labels on objects, and look for them.
func newLabellingCommands(g *globals) []*cobra.Command {
	labels := g.completeWord(labelNames)
	add := g.onObject(addLabel, &cobra.Command{
		Use:     "add OBJECT LABEL [VALUE]...",
		Short:   "Put a label on an object, or give it more values there",
		Example: "  tarn label add sales tier gold\n  tarn label add sales.orders pii --column email",
	})
	remove := g.onObject(removeLabel, &cobra.Command{Use: "remove OBJECT LABEL [VALUE]...", Short: "Take a label off an object, or only some of its values"})
	g.addAuthorFlag(add)
	g.addAuthorFlag(remove)
	return []*cobra.Command{
		tarnOnly(add, g.completeObject, labels),
		tarnOnly(remove, g.completeObject, labels),
		tarnOnly(g.onObject(labelsOf, &cobra.Command{Use: "of OBJECT", Short: "List an object's labels, with those that it inherits"}), g.completeObject),
		tarnOnly(&cobra.Command{Use: "find LABEL", Short: "List where in the catalog a label was put", RunE: g.onLabel(findLabel)}, labels),
	}
}

// onObject completes cmd as a command whose arguments are an object, and then perhaps a label.
func (g *globals) onObject(command func(context.Context, *session, client.LabelTarget, []string) error, cmd *cobra.Command) *cobra.Command {
	var o client.LabelTarget
	cmd.Long = cmd.Short + "." + objectHelp
	cmd.Flags().StringVar(&o.Column, "column", "", "mean the table's column `NAME`, with dots before nested fields")
	_ = cmd.RegisterFlagCompletionFunc("column", cobra.NoFileCompletions)
	cmd.RunE = g.run(func(ctx context.Context, s *session, args []string) (err error) {
		if o.Path, err = parseObject(args[0]); err != nil {
			return err
		} else if o.Column != "" && len(o.Path) < 2 {
			return usagef("--column needs a table")
		}
		return s.explainLabel(ctx, argument(args, 1, ""), s.explainObject(ctx, o, command(ctx, s, o, args[1:])))
	})
	return cmd
}

// relabelled repeats what was asked for.
func (s *session) relabelled(o client.LabelTarget, args []string, format string) error {
	what := "label " + shellWord(args[0])
	if len(args) > 1 {
		what += " (" + words(args[1:]) + ")"
	}
	return s.result(struct {
		Path   []string `json:"path"`
		Column string   `json:"column,omitempty"`
		Label  string   `json:"label"`
		Values []string `json:"values"`
	}{o.Path, o.Column, args[0], args[1:]}, format, what, displayObject(o))
}

func addLabel(ctx context.Context, s *session, o client.LabelTarget, args []string) error {
	if err := s.client.AddLabel(ctx, o, args[0], args[1:]...); err != nil {
		return err
	}
	return s.relabelled(o, args, "Put %s on %s")
}

func removeLabel(ctx context.Context, s *session, o client.LabelTarget, args []string) error {
	if err := s.client.RemoveLabel(ctx, o, args[0], args[1:]...); err != nil {
		return err
	}
	left, _ := s.client.ListLabelsOn(ctx, o) // Only for the note.
	for _, l := range left {
		if l.Label == args[0] && inherited(l, o) {
			s.note = "It still inherits that label from " + displayObject(l.On) + "."
		}
	}
	return s.relabelled(o, args, "Took %s off %s")
}

func inherited(l client.AppliedLabel, by client.LabelTarget) bool {
	return !slices.Equal(l.On.Path, by.Path) || l.On.Column != by.Column
}

func labelsOf(ctx context.Context, s *session, o client.LabelTarget, _ []string) error {
	labels, err := s.client.ListLabelsOn(ctx, o)
	if err != nil {
		return err
	}
	return listing(s, labels, "No labels on "+displayObject(o)+".", []string{"LABEL", "VALUES", "INHERITED FROM"}, func(l client.AppliedLabel) []string {
		from := "-"
		if inherited(l, o) {
			from = displayObject(l.On)
		}
		return []string{shellWord(l.Label), cmp.Or(words(l.Values), "-"), from}
	})
}

func findLabel(ctx context.Context, s *session, args []string) error {
	found, err := s.client.FindLabel(ctx, args[0])
	if err != nil {
		return err
	}
	return listing(s, found, "Nothing in this catalog has that label.", []string{"KIND", "NAME", "COLUMN", "VALUES"}, func(l client.AppliedLabel) []string {
		name, column := theCatalog, "-"
		if len(l.On.Path) > 0 {
			name = display(l.On.Path)
		}
		if l.On.Column != "" {
			column = shellWord(l.On.Column)
		}
		return []string{string(l.On.Kind), name, column, cmp.Or(words(l.Values), "-")}
	})
}
