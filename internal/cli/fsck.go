package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/internal/fsck"
	"github.com/tarncatalog/tarn/internal/server"
)

func newFsckCommand(g *globals) *cobra.Command {
	var deep bool
	cmd := g.direct(&cobra.Command{
		Use:   "fsck",
		Short: "Check a store for damage",
		Long: `Check a store's logs, refs, entries and derived tables, and fail if anything is wrong.

Servers can keep running. After an import or a repair, Tarn deletes no file until this has passed.`,
		Example: "  tarn fsck --data tarn-data\n  tarn fsck --store postgres://tarn@db/tarn --deep",
	}, func(ctx context.Context, s *directSession, _ []string) error { return s.fsck(ctx, deep) }, "warehouse", "allow-location")
	cmd.Flags().BoolVar(&deep, "deep", false, "also read each current metadata file, and its manifest lists")
	return cmd
}

func (s *directSession) fsck(ctx context.Context, deep bool) error {
	target, err := s.open(ctx, server.Visit)
	if err != nil {
		return err
	}
	report, err := fsck.Check(ctx, target.Store, fsck.Options{Catalog: target.Options, Deep: deep, Progress: s.progress.show})
	if err != nil {
		return fmt.Errorf("check %s: %w", target.Name, err)
	}
	checked := fmt.Sprintf("%s, %s and %s", counted(report.Catalogs, "catalog"), counted(report.Refs, "ref"), counted(report.Commits, "commit"))
	if deep {
		checked += ", with " + counted(report.Files, "metadata file")
	}
	if report.Count == 0 {
		if report.Released {
			s.note = "Tarn may now delete files again."
		} else if report.Held {
			s.note = "A repair has begun since this check did, so Tarn deletes no file until another has passed."
		}
		return s.result(report, "No faults in %s.", checked)
	}
	if s.reported = true; s.asJSON {
		if err := s.json(report); err != nil {
			return err
		}
	} else {
		for _, fault := range report.Faults {
			s.line("%s", fault)
		}
		s.unlisted(report.Count, len(report.Faults))
	}
	return withHint(fmt.Errorf("%s in %s", counted(report.Count, "fault"), checked), `"tarn repair", with the same --data or --store, shows what can be mended.`)
}

func (s *directSession) unlisted(count int64, listed int) {
	if more := count - int64(listed); more > 0 {
		s.line("And %d more.", more)
	}
}
