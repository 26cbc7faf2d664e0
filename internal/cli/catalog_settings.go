package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

const oneSetting = "give either --cleanup, or --unchecked-pointers, or storage settings, or purge settings, or properties and --comment"

func newSetCatalogCommand(g *globals) *cobra.Command {
	var cleanup, pointers string
	var about aboutFlags
	var storage storageFlags
	var retention retentionFlags
	set := &cobra.Command{
		Use:     "set [CATALOG] [KEY=VALUE]...",
		Short:   "Change a catalog's properties and comment, or one of its settings",
		Example: "  tarn catalog set --cleanup engines\n  tarn catalog set --sts-role arn:aws:iam::123456789012:role/lake\n  tarn catalog set acme.files team=data --comment 'Raw files'",
		RunE: g.onCatalog(func(ctx context.Context, s *session, args []string) error {
			edit, err := about.edit(args)
			if err != nil {
				return err
			}
			switch {
			case !storage.given() && !retention.given():
				err = setCatalog(ctx, s, client.CleanupMode(cleanup), pointers, edit)
			case cleanup != "" || pointers != "" || edit.Comment != nil || len(edit.Set) > 0 || storage.given() && retention.given():
				err = usagef(oneSetting)
			case retention.given():
				err = retention.apply(ctx, s)
			default:
				err = storage.apply(ctx, s)
			}
			if err != nil {
				return err
			}
			return showChangedCatalog(ctx, s)
		}),
	}
	about.add(set)
	storage.add(set)
	retention.add(set)
	set.Flags().StringVar(&cleanup, "cleanup", "", "say `WHO` may delete old files: tarn, or engines, which ends all going back to earlier commits")
	set.Flags().StringVar(&pointers, "unchecked-pointers", "", "say `WHETHER` Nessie's clients may store locations that fail Tarn's checks: accept or refuse")
	_ = set.RegisterFlagCompletionFunc("cleanup", cobra.FixedCompletions([]string{"engines", "tarn"}, cobra.ShellCompDirectiveNoFileComp))
	_ = set.RegisterFlagCompletionFunc("unchecked-pointers", cobra.FixedCompletions([]string{"accept", "refuse"}, cobra.ShellCompDirectiveNoFileComp))
	g.addAuthorFlag(set)
	return set
}

func showChangedCatalog(ctx context.Context, s *session) error {
	if err := showCatalog(ctx, s, nil); err != nil {
		return withHint(err, "The catalog was changed all the same.")
	}
	return nil
}

func showCatalog(ctx context.Context, s *session, _ []string) error {
	info, err := s.client.LoadCatalog(ctx)
	if err != nil {
		return err
	}
	if s.asJSON {
		return s.json(info)
	}
	if info.Cleanup == client.CleanupByTarn && info.GCSchedule == nil && info.Type == client.CatalogRelational {
		s.remark("Warning: engines do not clean this catalog, and it has no schedule. To set one, run: %s", s.catalogCommand("gc", "--schedule", "1d"))
	}
	pointers := "refuse"
	if info.UncheckedPointers {
		pointers = "accept"
	}
	s.describe(append([][]string{
		{"Catalog:", info.Name},
		{"Type:", string(info.Type)},
		{"State:", state(info.Enabled)},
		{"Location:", info.Location},
		{"Default branch:", info.DefaultBranch},
		{"Clean-up:", string(info.Cleanup)},
		{"Schedule:", describeSchedule(info.GCSchedule)},
		{"Horizon:", cmp.Or(short(info.Horizon), "none")},
		{"Unchecked pointers:", pointers},
	}, append(retentionRows(info), storageRows(info)...)...), info.About, info.Times)
	return nil
}

func setCatalog(ctx context.Context, s *session, mode client.CleanupMode, pointers string, edit client.Edit) error {
	edited := edit.Comment != nil || len(edit.Set) > 0
	switch {
	case edited && mode == "" && pointers == "":
		_, err := s.client.AlterCatalog(ctx, cmp.Or(s.catalog, defaultCatalog), edit)
		return err
	case edited, (mode == "") == (pointers == ""): // Each is a transaction of its own.
		return usagef(oneSetting)
	case pointers == "accept", pointers == "refuse":
		return s.client.SetUncheckedPointers(ctx, pointers == "accept")
	case pointers != "":
		return usagef("--unchecked-pointers takes accept or refuse, not %q", pointers)
	case mode != client.CleanupByEngines && mode != client.CleanupByTarn:
		return usagef("--cleanup takes engines or tarn, not %q", mode)
	}
	before, err := s.client.LoadCatalog(ctx)
	if err != nil {
		return err
	}
	err = s.client.SetCleanup(ctx, mode)
	if errors.Is(err, client.ErrConflict) && mode == client.CleanupByEngines {
		return withHint(err, "It needs one ref, and a moment without commits. To see the refs, run: %s; %s", s.catalogCommand("branch", "list"), s.catalogCommand("tag", "list"))
	}
	if before.Cleanup != mode {
		s.noteSwitch(mode)
	}
	return err
}

// noteSwitch says what it means that the catalog is now in a mode. The mode is empty if nothing has changed.
func (s *session) noteSwitch(mode client.CleanupMode) {
	switch mode {
	case client.CleanupByTarn:
		s.note, s.more = `The catalog is now in clean-up mode "tarn", since its refs share their tables' files.`, []string{
			"Engines are told to delete no files, and commits that expire snapshots are refused.",
			"Storage will grow unless tarn gc runs. If it has no schedule yet, have it run daily: " + s.catalogCommand("gc", "--schedule", "1d"),
			"An engine with its own right to delete can still break a ref: do not run Trino's or Flink's orphan removal.",
			"To switch back, delete every ref but the default branch, and run: " + s.catalogCommand("catalog", "set", "--cleanup", "engines"),
		}
	case client.CleanupByEngines:
		s.note, s.more = `The catalog is now in clean-up mode "engines": they may expire snapshots and delete files.`, []string{
			"So the horizon has moved to the default branch's head: earlier commits and deleted refs cannot be brought back.",
		}
	}
}
