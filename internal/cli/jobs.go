package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

func newJobsCommand(g *globals) *cobra.Command {
	const wholeCatalog = "jobs belong to the catalog"
	onJob := func(use, short string, do func(*client.Client, context.Context, int64) (*client.Job, error)) *cobra.Command {
		return withoutRef(tarnOnly(&cobra.Command{Use: use, Short: short, RunE: g.run(func(ctx context.Context, s *session, args []string) error {
			id, err := strconv.ParseInt(args[0], 10, 64)
			if err != nil || id < 1 {
				return usagef("a job is named by its number, not %q", args[0])
			}
			job, err := do(s.client, ctx, id)
			if err != nil {
				return err
			} else if s.asJSON {
				return s.json(job)
			}
			printGC(s, job)
			return nil
		})}), wholeCatalog)
	}
	jobs := &cobra.Command{Use: "jobs", Short: "List a catalog's clean-ups, with their progress and results", SuggestFor: []string{"job"}, RunE: g.run(listJobs)}
	jobs.AddCommand(
		onJob("show ID", "Show one job in full", (*client.Client).LoadJob),
		onJob("cancel ID", "Stop a job; what it has deleted stays deleted", (*client.Client).CancelJob),
	)
	return withoutRef(tarnOnly(jobs), wholeCatalog)
}

func listJobs(ctx context.Context, s *session, _ []string) error {
	jobs, err := s.client.ListJobs(ctx)
	switch {
	case err != nil:
		return err
	case s.asJSON:
		return s.json(orEmpty(jobs))
	case len(jobs) == 0:
		s.note = "No job has run. To see what a clean-up would delete, run: " + s.catalogCommand("gc")
		return nil
	}
	rows := [][]string{{"ID", "KIND", "OF", "STATE", "CREATED", "BY", "TABLES", "SNAPSHOTS", "FILES", "SIZE", "SKIPPED"}}
	for _, j := range jobs {
		kind, by, r := j.Kind, j.Author, j.GC
		if r.DryRun {
			kind += " (dry run)"
		}
		if j.Scheduled {
			by = "the schedule"
		}
		rows = append(rows, []string{
			fmt.Sprint(j.ID), kind, scopeOf(r), string(j.State), formatTime(j.Created.UnixMilli()), by,
			fmt.Sprint(r.Tables), fmt.Sprint(r.ExpiredSnapshots), fmt.Sprint(r.Files), formatBytes(r.Bytes), fmt.Sprint(r.SkippedCount),
		})
	}
	s.table("", rows)
	return nil
}

func scopeOf(r client.GCReport) string {
	if len(r.Path) == 0 {
		return "the catalog"
	}
	return display(r.Path)
}

// reportJob prints a job that has ended. It fails unless the job did all that it may.
func reportJob(s *session, job *client.Job) error {
	if !s.asJSON {
		printGC(s, job)
	} else if err := s.json(job); err != nil {
		return err
	}
	switch s.reported = true; {
	case job.State != client.JobDone:
		return fmt.Errorf("job %d %s", job.ID, cmp.Or(map[client.JobState]string{client.JobFailed: "failed: " + job.Error}[job.State], "was canceled"))
	case slices.ContainsFunc(job.GC.Skipped, func(skip client.GCSkipped) bool { return skip.Reason == "unreadable" }):
		return fmt.Errorf("job %d left some tables alone, because it could not read all that they need", job.ID)
	}
	return nil
}

var skipReasons = map[string]string{
	"gc-disabled": "its own gc.enabled is false",
	"not-purged":  "it was dropped, and not purged",
	"registered":  "no branch has it, and it was registered or replaced, so it may be another catalog's",
	"migrating":   "it has had no commit since it was migrated, so its old catalog may still write it",
	"shared":      "it is not alone in its directories",
	"unreadable":  "something that it needs cannot be read",
}

func printGC(s *session, job *client.Job) {
	r := job.GC
	expire, purge, remove, what := "Expired", "Purged", "Deleted", "Job"
	if r.DryRun {
		expire, purge, remove, what = "Would expire", "Would purge", "Would delete", "Dry run"
	}
	s.line("%s %d, for what is older than %s in %s, is %s.", what, job.ID, formatMillis(r.OlderThanMillis), scopeOf(r), job.State)
	if job.Error != "" {
		s.line("Error: %s", job.Error)
	}
	s.line("%s %s.", expire, counted(r.ExpiredSnapshots, "snapshot"))
	if r.PurgedEntries > 0 {
		s.line("%s %s, dropped long ago.", purge, entryCount(r.PurgedEntries))
	}
	s.line("%s %s (%s), of %d in %s.", remove, counted(r.Files, "file"), formatBytes(r.Bytes), r.ListedFiles, counted(r.Tables, "table"))
	if r.YoungFiles > 0 {
		s.line("Nothing needs %d more, which are too young to delete.", r.YoungFiles)
	}
	if r.ExpiredSnapshots > 0 && r.OlderThanMillis > 0 {
		s.line("An expired snapshot's files stay while a commit above the horizon has it, which can be for another %s.", formatMillis(r.OlderThanMillis))
	}
	if r.PrunedRows > 0 {
		s.line("Pruned %s of history.", counted(r.PrunedRows, "row"))
	}
	if r.DryRun {
		s.line("No ref of the catalog could afterwards go back to a state that ended more than %s ago.", formatMillis(r.OlderThanMillis))
		if r.ExpiredSnapshots > 0 {
			s.line("In clean-up mode engines, as after an engine's own expiry, it could not go back to any earlier state at all.")
		}
	}
	var largest [][]string
	for _, f := range r.Largest[:min(len(r.Largest), 10)] {
		largest = append(largest, []string{display(f.Path), counted(f.Files, "file"), formatBytes(f.Bytes)})
	}
	s.section("Largest", largest)
	printSkipped(s, r)
}

func printSkipped(s *session, r client.GCReport) {
	var rows [][]string
	var disabled []string
	for _, skip := range r.Skipped {
		why := cmp.Or(skipReasons[skip.Reason], skip.Reason)
		if skip.Detail != "" {
			why += ": " + skip.Detail
		}
		if rows = append(rows, []string{display(skip.Path), why}); skip.Reason == "gc-disabled" && skip.Detail == "" {
			disabled = append(disabled, display(skip.Path))
		}
	}
	if rest := r.SkippedCount - int64(len(rows)); rest > 0 {
		rows = append(rows, []string{counted(rest, "more table"), "not listed here"})
	}
	if s.section("Skipped", rows); len(disabled) > 0 {
		s.line("")
		s.line("Nessie's clients set gc.enabled=false on every table. If the files are the table's own, clear it with:")
		s.line("  %s", s.catalogCommand("table", "allow-gc", strings.Join(disabled, " ")))
	}
	if slices.ContainsFunc(r.Skipped, func(skip client.GCSkipped) bool { return skip.Reason == "not-purged" && skip.Detail == "" }) {
		s.line("")
		s.line("To free a dropped table's files, run: %s", s.catalogCommand("table", "purge", "NAME"))
	}
}
