package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/internal/fsck"
	"github.com/tarncatalog/tarn/internal/server"
)

func newRepairCommand(g *globals) *cobra.Command {
	var apply bool
	cmd := g.direct(&cobra.Command{
		Use:   "repair",
		Short: "Plan the repair of a damaged store, or carry it out",
		Long: `Check a store as "tarn fsck --deep" does, and show what would mend each fault. With --apply, do that, and check again.

Servers can keep running. A repair adds commits, and edits no history and no file.
It fails if any fault is left.`,
		Example: "  tarn repair --data tarn-data\n  tarn repair --data tarn-data --apply",
	}, func(ctx context.Context, s *directSession, _ []string) error { return s.repair(ctx, apply) }, "warehouse", "allow-location")
	cmd.Flags().BoolVar(&apply, "apply", false, "carry out the plan")
	return cmd
}

func (s *directSession) repair(ctx context.Context, apply bool) error {
	target, err := s.open(ctx, server.Visit)
	if err != nil {
		return err
	}
	outcome, failure := fsck.Repair(ctx, target.Store, fsck.Options{Catalog: target.Options, Progress: s.progress.show}, apply)
	if failure != nil { // Some of what was left may have been mended since.
		outcome.Left, outcome.LeftCount = []fsck.Step{}, 0
	}
	if s.reported = failure == nil || outcome.DoneCount > 0; s.asJSON {
		if err := s.json(outcome); err != nil {
			return err
		}
	} else {
		s.steps(outcome.Done, outcome.DoneCount, "Done")
		s.steps(outcome.Left, outcome.LeftCount, "Plan")
	}
	const held = `Tarn deletes no file until "tarn fsck" has passed.`
	switch left := counted(outcome.LeftCount, "fault"); {
	case failure != nil:
		return fmt.Errorf("repair %s: %w", target.Name, failure)
	case outcome.LeftCount == 0:
		if outcome.Held {
			s.note = held
		}
		if s.asJSON {
			return nil
		}
		if outcome.DoneCount == 0 {
			s.line("No faults, so nothing to repair.")
		} else {
			s.line("Mended %s. A new check finds none.", counted(outcome.DoneCount, "fault"))
		}
		return nil
	case outcome.DoneCount > 0:
		return withHint(fmt.Errorf("mended %s, and left %s", counted(outcome.DoneCount, "fault"), left), held)
	case !apply && slices.ContainsFunc(outcome.Left, func(s fsck.Step) bool { return s.Action != "" }):
		return withHint(fmt.Errorf("found %s, and changed nothing", left), `Back the store up with "tarn export", and then add --apply to carry out the plan.`)
	default:
		return fmt.Errorf("found %s, and can mend none", left)
	}
}

func (s *directSession) steps(steps []fsck.Step, count int64, label string) {
	for _, step := range steps {
		if s.line("%s", step.Fault); step.Cannot != "" {
			s.line("  Cannot mend: %s.", step.Cannot)
		} else {
			s.line("  %s: %s", label, step.Action)
		}
	}
	s.unlisted(count, len(steps))
}
