package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

// versionFlags is what add and set share.
type versionFlags struct {
	aboutFlags
	uris, aliases []string
	move          bool
}

func (f *versionFlags) add(cmd *cobra.Command) {
	f.aboutFlags.add(cmd)
	listFlag(cmd, &f.uris, "uri", "record that its files are at `[NAME=]URI`")
	listFlag(cmd, &f.aliases, "alias", "also call it `ALIAS`")
	cmd.Flags().BoolVar(&f.move, "move-aliases", false, "take each --alias from the version that has it")
}

func newAddVersionCommand(g *globals) *cobra.Command {
	var f versionFlags
	cmd := &cobra.Command{
		Use:        "add MODEL [KEY=VALUE]...",
		Short:      "Give a model its next version",
		Example:    "  tarn model version add ml.churn auc=0.91 --uri s3://models/churn/0 --alias prod",
		SuggestFor: []string{"create", "link"},
		RunE: g.onModel(func(ctx context.Context, s *session, id client.Identifier, args []string) (err error) {
			def := client.ModelVersionDefinition{Aliases: f.aliases, MoveAliases: f.move}
			if def.About, err = f.about(args); err != nil {
				return err
			} else if def.URIs, err = parseURIs("uri", f.uris); err != nil {
				return err
			} else if len(def.URIs) == 0 {
				return usagef("missing --uri")
			}
			v, err := s.client.AddModelVersion(ctx, id, def)
			if err != nil {
				return err
			}
			return s.result(v, "Added version %d to model %s", v.Number, display(partsOf(id)))
		}),
	}
	f.add(cmd)
	return cmd
}

func newSetVersionCommand(g *globals) *cobra.Command {
	var f versionFlags
	cmd := &cobra.Command{
		Use:        "set MODEL VERSION [KEY=VALUE]...",
		Short:      "Set a version's properties, comment, URIs or aliases",
		Example:    "  tarn model version set ml.churn 3 --alias prod --move-aliases",
		SuggestFor: []string{"alter"},
		RunE: g.onModel(func(ctx context.Context, s *session, id client.Identifier, args []string) (err error) {
			edit := client.ModelVersionEdit{AddAliases: f.aliases, MoveAliases: f.move}
			if edit.Edit, err = f.edit(args[1:]); err != nil {
				return err
			} else if edit.SetURIs, err = parseURIs("uri", f.uris); err != nil {
				return err
			} else if edit.Comment == nil && len(edit.Set)+len(f.uris)+len(f.aliases) == 0 {
				return usagef("give KEY=VALUE, --comment, --uri or --alias")
			}
			return alterVersion(ctx, s, id, args[0], edit)
		}),
	}
	f.add(cmd)
	return cmd
}

func newUnsetVersionCommand(g *globals) *cobra.Command {
	var edit client.ModelVersionEdit
	cmd := &cobra.Command{
		Use:   "unset MODEL VERSION [KEY]...",
		Short: "Remove properties, URIs or aliases of a version",
		RunE: g.onModel(func(ctx context.Context, s *session, id client.Identifier, args []string) error {
			if edit.Remove = args[1:]; len(edit.Remove)+len(edit.RemoveURIs)+len(edit.RemoveAliases) == 0 {
				return usagef("give KEY, --uri or --alias")
			}
			return alterVersion(ctx, s, id, args[0], edit)
		}),
	}
	listFlag(cmd, &edit.RemoveURIs, "uri", "remove the URI called `NAME`; one that was given no name is called \""+client.UnnamedLocation+"\"")
	listFlag(cmd, &edit.RemoveAliases, "alias", "remove `ALIAS`")
	return cmd
}

func alterVersion(ctx context.Context, s *session, id client.Identifier, version string, edit client.ModelVersionEdit) error {
	v, err := s.client.AlterModelVersion(ctx, id, version, edit)
	if err != nil {
		return err
	}
	return s.result(v, "Changed version %d of model %s", v.Number, display(partsOf(id)))
}
