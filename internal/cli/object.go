package cli

import (
	"context"
	"iter"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

// theCatalog is the OBJECT that means the catalog itself. No entry can have this name.
const theCatalog = "."

const objectHelp = "\n\nOBJECT is the name of a namespace or of anything in one, or " + theCatalog + " for the catalog.\n" +
	"--ref only says where to find it: its labels and its owner are the same on every ref."

func parseObject(name string) ([]string, error) {
	if name == theCatalog {
		return []string{}, nil
	}
	return parseName(name)
}

// displayObject writes an object for a sentence.
func displayObject(o client.LabelTarget) string {
	switch {
	case len(o.Path) == 0:
		return "the catalog"
	case o.Column != "":
		return "column " + shellWord(o.Column) + " of " + display(o.Path)
	}
	return display(o.Path)
}

// anyKind lists entries of every kind, and has nothing else.
var anyKind = kind{list: func(c *client.Client, ctx context.Context, ns client.Namespace) iter.Seq2[client.Identifier, error] {
	return func(yield func(client.Identifier, error) bool) {
		for _, k := range allKinds {
			for id, err := range k.list(c, ctx, ns) {
				if !yield(id, err) || err != nil {
					return
				}
			}
		}
	}
}}

func (g *globals) completeObject(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return g.complete(cmd.Context(), typed, "", &anyKind)
}

// explainObject adds a hint if err says that an object does not exist.
func (s *session) explainObject(ctx context.Context, o client.LabelTarget, err error) error {
	if refusedAs(err, "NoSuchColumnException") {
		return withHint(err, "To see its columns, run: %s", s.command("table", "show", display(o.Path)))
	} else if !refusedAs(err, "NoSuchEntryException") || len(o.Path) == 0 {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, hintTimeout)
	defer cancel()
	parent := o.Path[:len(o.Path)-1]
	if len(parent) > 1 && tableKind.load(ctx, s.client, identifierOf(parent)) == nil {
		return withHint(err, "%s is a table. For a column of it, give %[1]s --column %s", display(parent), shellWord(o.Path[len(parent)]))
	}
	children, _ := s.children(ctx, parent)
	names := namesOf(children, func(ns client.Namespace) string { return formatName(ns) })
	ids, _ := collect(anyKind.list(s.client, ctx, parent))
	names = append(names, namesOf(ids, func(id client.Identifier) string { return formatName(partsOf(id)) })...)
	list := s.command("namespace", "list")
	for _, k := range s.kinds(ctx) {
		list += "; " + s.command(k.noun, "list")
	}
	return suggest(err, formatName(o.Path), names, "names", list)
}
