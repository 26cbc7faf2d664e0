package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

// maxReported bounds the commits and the refusals that a report lists, and so the command's memory.
const maxReported = 100

var errInterrupted = errors.New("interrupted")

func newResumeCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{Use: "resume ID", Short: "Go on with a run that was cut off", SuggestFor: []string{"continue"}}
	cmd.RunE = g.run(func(ctx context.Context, s *session, args []string) error {
		run, err := s.client.LoadBulk(ctx, args[0])
		if refusedAs(err, "NoSuchRunException") {
			return withHint(err, "To see the runs that were started, run: %s", s.catalogCommand("reflog"))
		} else if err != nil {
			return err
		}
		return followRun(ctx, s, cmd, run, 0)
	})
	return withoutRef(tarnOnly(cmd), "a run stays on the branch that it began on")
}

// runReport is a run, with what this command has seen of its commits and refusals.
type runReport struct {
	client.BulkRun
	Refusals []matchJSON `json:"refusals"` // the first
	// CommitsOmitted says that the run has changed entries in commits that are not listed.
	CommitsOmitted bool `json:"commits-omitted"`
}

func (r *runReport) add(step *client.BulkRun) {
	commits := r.Commits
	if step.Changed > r.Changed { // Otherwise they only record how far it has come.
		commits = append(commits, step.Commits...)
		r.CommitsOmitted = r.CommitsOmitted || len(step.Commits) == 0 || len(commits) > maxReported
	}
	for _, m := range step.Refusals[:min(len(step.Refusals), maxReported-len(r.Refusals))] {
		r.Refusals = append(r.Refusals, matchOf(m))
	}
	r.BulkRun = *step
	r.Commits = orEmpty(commits[max(0, len(commits)-maxReported):])
}

// followRun takes a run to its end, and reports on it. The total is 0 if it is not known.
func followRun(ctx context.Context, s *session, cmd *cobra.Command, run *client.BulkRun, total int64) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	cmd.PrintErrln(printable("Run " + run.ID))
	report := &runReport{BulkRun: *run, Refusals: []matchJSON{}, CommitsOmitted: run.Changed > 0}
	bar := newProgressBar(cmd.ErrOrStderr())
	var failure error
	for !report.Done && failure == nil {
		bar.show("Working", report.Matched, total)
		if step, err := s.client.ContinueBulk(ctx, run.ID); err == nil {
			report.add(step)
		} else if ctx.Err() != nil {
			failure = s.explainStop(errInterrupted, run.ID)
		} else {
			failure = s.explainStop(err, run.ID)
		}
	}
	bar.clear()
	if failure != nil && report.Matched == 0 {
		return failure
	}
	if err := report.print(s); err != nil {
		return err
	}
	if s.reported = true; failure == nil && report.Refused > 0 {
		return fmt.Errorf("the run refused %s", entryCount(report.Refused))
	}
	return failure
}

// explainStop says how to go on with a run that err has stopped.
func (s *session) explainStop(err error, id string) error {
	resume := "To go on, with nothing applied twice, run: " + s.catalogCommand("bulk", "resume", shellWord(id))
	switch {
	case errors.Is(err, client.ErrStaleHead), errors.Is(err, client.ErrUnknownRef):
		return withHint(err, "To see what became of the branch, run: %s", s.catalogCommand("reflog"))
	case errors.Is(err, client.ErrOutcomeUnknown), errors.Is(err, errInterrupted):
		return &hintedError{err, "The last batches may or may not have been applied.", []string{resume}}
	case errors.Is(err, client.ErrConflict): // The usual hint would have the whole command repeated.
	default:
		if hinted, ok := errors.AsType[*hintedError](s.explain(err)); ok {
			hinted.more = append(hinted.more, resume)
			return hinted
		}
	}
	return withHint(err, "%s", resume)
}

func (r *runReport) print(s *session) error {
	if s.asJSON {
		return s.json(r)
	}
	state := "is done"
	if !r.Done {
		state = "was cut off after at least"
	}
	s.line("Run %s on %s %s: %d matched, %d changed, %d unchanged, %d skipped, %d refused",
		r.ID, r.Ref, state, r.Matched, r.Changed, r.Unchanged, r.Skipped, r.Refused)
	var refusals, reverts [][]string
	for _, m := range r.Refusals {
		refusals = append(refusals, []string{fmt.Sprintf("%s: %s", m, m.Problem)})
	}
	if rest := r.Refused - int64(len(r.Refusals)); rest > 0 {
		refusals = append(refusals, []string{entryCount(rest) + " not listed here"})
	}
	s.section("Refused", refusals)

	ref := shellWord(r.Ref)
	for _, commit := range slices.Backward(r.Commits) {
		reverts = append(reverts, []string{s.catalogCommand("revert", short(commit), "--ref", ref)})
	}
	if r.Delete {
		s.section("To undo its commits, newest first, unless files were deleted", reverts)
	} else {
		s.section("To undo its commits, newest first", reverts)
	}
	if r.CommitsOmitted {
		s.line("")
		s.line("Some of its commits are not listed. Each has the run's id in: %s", s.catalogCommand("log", ref, "-n", "0"))
	}
	return nil
}
