package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
	"github.com/tarncatalog/tarn/internal/span"
)

type gcCommand struct {
	cmd                 *cobra.Command
	gc                  client.GC
	olderThan, schedule string
	yes                 bool
}

func newGCCommand(g *globals) *cobra.Command {
	c := &gcCommand{cmd: &cobra.Command{
		Use:   "gc [NAME]",
		Short: "Expire old snapshots on every branch, and delete the files that nothing needs",
		Long: "Clean up a catalog, or one namespace or table in it. This shows what would go, and asks before it deletes.\n\n" +
			"It also raises the whole catalog's horizon: no branch can then go back to a state that ended more than --older-than ago.",
		Example:    "  tarn gc\n  tarn gc sales.orders --older-than 30d --yes\n  tarn gc --catalog acme.lake --schedule 1d",
		SuggestFor: []string{"clean", "cleanup", "vacuum", "expire"},
	}}
	c.cmd.RunE = g.run(c.run)
	flags := c.cmd.Flags()
	flags.StringVar(&c.olderThan, "older-than", "", "keep the snapshots, commits and files that are younger than `AGE`, such as 12h or 30d (default 7d)")
	flags.IntVar(&c.gc.Rate, "rate", 0, "delete at most `N` files a second (default 2000)")
	flags.BoolVar(&c.yes, "yes", false, "delete without asking")
	flags.BoolVar(&c.gc.DryRun, "dry-run", false, "only show what would go; this too is a job")
	flags.StringVar(&c.schedule, "schedule", "", "from now on, have the server clean the catalog every `INTERVAL`, such as 1d; or off")
	for _, name := range []string{"older-than", "rate", "schedule"} {
		_ = c.cmd.RegisterFlagCompletionFunc(name, cobra.NoFileCompletions)
	}
	g.addAuthorFlag(c.cmd)
	return withoutRef(tarnOnly(c.cmd), "it works on every branch")
}

func (c *gcCommand) parse(args []string) (err error) {
	given := c.cmd.Flags().Changed
	switch {
	case c.yes && c.gc.DryRun:
		return usagef("give either --yes or --dry-run")
	case given("rate") && c.gc.Rate < 1:
		return usagef("--rate must be at least 1")
	case given("schedule") && (len(args) > 0 || c.gc.DryRun):
		return usagef("--schedule is for a whole catalog, and takes neither a name nor --dry-run")
	case len(args) > 0:
		c.gc.Path, err = parseName(args[0])
	}
	if err != nil || !given("older-than") {
		return err
	}
	age, err := span.Parse(c.olderThan)
	if err != nil {
		return usagef("--older-than takes an age such as 12h or 30d, not %q", c.olderThan)
	}
	if c.gc.OlderThan = &age; age < 24*time.Hour {
		c.cmd.PrintErrf("Warning: a running job's files look like orphans until it commits. If one has run for longer than %s, it will lose them.\n", span.Format(age))
	}
	return nil
}

func (c *gcCommand) run(ctx context.Context, s *session, args []string) error {
	if err := c.parse(args); err != nil {
		return err
	} else if c.cmd.Flags().Changed("schedule") {
		return c.setSchedule(ctx, s)
	}
	if !c.yes {
		preview, err := c.follow(ctx, s, true)
		if err != nil {
			return err
		}
		if r := preview.GC; c.gc.DryRun || !isTerminal(c.cmd.InOrStdin()) || preview.State != client.JobDone {
			if !c.gc.DryRun && r.Files+r.ExpiredSnapshots+r.PurgedEntries > 0 {
				s.note = "Nothing was changed. To apply this, repeat the command with --yes."
			}
			return reportJob(s, preview)
		}
		shown := *s
		shown.printer = &printer{}
		printGC(&shown, preview)
		if !confirm(c.cmd, shown.out.String()+"Go on?") {
			return errors.New("not confirmed, so nothing was changed")
		}
	}
	job, err := c.follow(ctx, s, false)
	if err != nil {
		return err
	}
	return reportJob(s, job)
}

// follow starts a run and waits for its end. An interrupt cancels it.
func (c *gcCommand) follow(ctx context.Context, s *session, dryRun bool) (*client.Job, error) {
	gc := c.gc
	gc.DryRun = dryRun
	job, err := s.client.StartGC(ctx, gc)
	if refusedAs(err, "NoSuchEntryException") && len(gc.Path) <= 2 {
		return nil, withHint(err, "If that is a catalog, run: %s", s.serverCommand("gc", "--catalog", display(gc.Path)))
	} else if err != nil {
		return nil, err
	}
	id := job.ID
	waiting, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	bar := newProgressBar(c.cmd.ErrOrStderr())
	job, err = s.client.WaitForJob(waiting, id, func(j *client.Job) {
		bar.show(fmt.Sprintf("Job %d is %s; tables", id, j.State), j.GC.Tables, 0)
	})
	if bar.clear(); err != nil && waiting.Err() != nil {
		stop() // A second interrupt ends the command.
		job, err = s.client.CancelJob(context.WithoutCancel(ctx), id)
	}
	if err != nil {
		return nil, withHint(err, "The job may be going on without this command. To see, run: %s", s.catalogCommand("jobs", "show", fmt.Sprint(id)))
	}
	return job, nil
}

func (c *gcCommand) setSchedule(ctx context.Context, s *session) error {
	var schedule client.GCSchedule
	if !strings.EqualFold(strings.TrimSpace(c.schedule), "off") {
		every, err := span.Parse(c.schedule)
		if err != nil || every < time.Second {
			return usagef("--schedule takes an interval of at least 1s, such as 6h or 1d, or off, not %q", c.schedule)
		}
		if schedule.EveryMillis, schedule.Rate = every.Milliseconds(), c.gc.Rate; c.gc.OlderThan != nil {
			schedule.OlderThanMillis = new(c.gc.OlderThan.Milliseconds())
		}
		s.note = "The server now deletes files without asking. To see its runs: " + s.catalogCommand("jobs")
	}
	if err := s.client.ScheduleGC(ctx, schedule); err != nil {
		return err
	}
	return s.result(schedule, "Clean-up schedule of %s: %s", cmp.Or(s.catalog, defaultCatalog), describeSchedule(&schedule))
}

func describeSchedule(schedule *client.GCSchedule) string {
	if schedule == nil || schedule.EveryMillis == 0 {
		return "none"
	}
	age := "7d"
	if ms := schedule.OlderThanMillis; ms != nil {
		age = formatMillis(*ms)
	}
	return fmt.Sprintf("every %s, for what is older than %s", formatMillis(schedule.EveryMillis), age)
}

func formatMillis(ms int64) string { return span.Format(time.Duration(ms) * time.Millisecond) }
