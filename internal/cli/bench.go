package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
	"github.com/tarncatalog/tarn/internal/workload"
)

const benchHelp = `Measure any Iceberg REST catalog, and check its answers.

Each work gets a scratch namespace, which is dropped afterwards. It runs twice: as fast as the
catalog answers, for the rate, and then at a fixed rate, for the latency.

Use a catalog that you have made for the purpose. A run can write gigabytes of metadata. It also
expires snapshots and purges its tables, which raises the horizon of a whole Tarn catalog.

Works:
`

const (
	maxBenchConnections = 1024
	maxBenchDuration    = 5 * time.Minute // A token is renewed only between runs.
	maxBenchRequests    = 100_000_000     // at a fixed rate, each of which has its latency kept
)

type benchCommand struct {
	cmd      *cobra.Command
	target   workload.Target
	names    []string
	duration time.Duration
	rate     int
	yes      bool
}

// benchResult is one work's figures.
type benchResult struct {
	Work        string   `json:"work"`
	Supported   bool     `json:"supported"`
	Rate        float64  `json:"rate"`
	FixedRate   float64  `json:"fixed-rate"`
	P50Millis   float64  `json:"p50-ms"`
	P99Millis   float64  `json:"p99-ms"`
	Errors      int64    `json:"errors"`
	Unsent      int64    `json:"unsent"`
	Conflicts   int64    `json:"conflicts"`
	ReplyBytes  int64    `json:"reply-bytes"`
	Notes       []string `json:"notes"`
	WrongAnswer string   `json:"wrong-answer,omitempty"`
}

func newBenchCommand(g *globals) *cobra.Command {
	help := benchHelp
	for _, w := range workload.All() {
		help += fmt.Sprintf("  %-17s %s\n", w.Name, w.About)
	}
	c := &benchCommand{cmd: &cobra.Command{
		Use: "bench --url URL", Short: "Measure a catalog's speed, and check its answers", Long: strings.TrimSpace(help), Args: cobra.NoArgs,
		Example: "  tarn bench --url http://127.0.0.1:8181\n  tarn bench --url https://lake.example --catalog scratch --work load-100,mix --duration 30s",
	}}
	c.cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(c.target.URLs) == 0 && g.server != "" {
			c.target.URLs, g.server = []string{g.server}, ""
		}
		works, err := c.parse(g.server != "")
		if err != nil {
			return err
		}
		for i, url := range c.target.URLs {
			c.target.URLs[i] = (&globals{server: url}).serverURL()
		}
		g.server = c.target.URLs[0]
		return g.run(func(ctx context.Context, s *session, _ []string) error { return c.run(ctx, s, works) })(cmd, args)
	}
	flags := c.cmd.Flags()
	flags.StringSliceVar(&c.target.URLs, "url", nil, "measure the catalog at `URL`; list several nodes to share the connections among them")
	flags.StringSliceVar(&c.names, "work", nil, "run only these `WORKS` (default all)")
	flags.DurationVar(&c.duration, "duration", 3*time.Second, "measure each rate, and each latency, for this `TIME`")
	flags.IntVar(&c.target.Connections, "connections", 16, "keep `N` connections busy")
	flags.IntVar(&c.rate, "rate", 0, "take latency at `N` requests a second (default half of each work's rate)")
	flags.BoolVar(&c.yes, "yes", false, "run even in a Tarn catalog that is in use")
	for _, name := range []string{"url", "duration", "connections", "rate"} {
		_ = c.cmd.RegisterFlagCompletionFunc(name, cobra.NoFileCompletions)
	}
	_ = c.cmd.RegisterFlagCompletionFunc("work", cobra.FixedCompletions(workNames(), cobra.ShellCompDirectiveNoFileComp))
	return c.cmd
}

func workNames() (names []string) {
	for _, w := range workload.All() {
		names = append(names, w.Name)
	}
	return names
}

func (c *benchCommand) parse(serverToo bool) (works []workload.Work, _ error) {
	switch given := c.cmd.Flags().Changed; {
	case len(c.target.URLs) == 0 || c.target.URLs[0] == "" || serverToo:
		return nil, usagef("name the catalog to measure with --url URL")
	case c.duration <= 0 || c.duration > maxBenchDuration:
		return nil, usagef("--duration must be above zero, and at most 5m")
	case c.target.Connections < 1 || c.target.Connections > maxBenchConnections:
		return nil, usagef("--connections must be from 1 to %d", maxBenchConnections)
	case given("rate") && c.rate < 1, float64(c.rate)*c.duration.Seconds() > maxBenchRequests:
		return nil, usagef("--rate must be at least 1, and come to at most %d requests in --duration", maxBenchRequests)
	case len(c.names) == 0:
		return workload.All(), nil
	}
	for _, name := range c.names {
		w, found := workload.Named(strings.ToLower(strings.TrimSpace(name)))
		if !found {
			return nil, usagef("unknown work %q: use %s", name, strings.Join(workNames(), ", "))
		}
		works = append(works, w)
	}
	return works, nil
}

func (c *benchCommand) run(ctx context.Context, s *session, works []workload.Work) error {
	if err := c.refuseLiveCatalog(ctx, s); err != nil {
		return err
	}
	web, as, err := signIn(c.target.URLs[0])
	if err != nil {
		return err
	}
	if c.target.SignIn, c.target.Warehouse = as, s.catalog; s.ref != "" {
		c.target.Warehouse += "@" + s.ref
	}
	if transport, ok := web.Transport.(*http.Transport); ok {
		c.target.TLS = transport.TLSClientConfig
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second interrupt ends the command.
	bar := newProgressBar(c.cmd.ErrOrStderr())
	defer bar.clear()
	var results []benchResult
	for i, w := range works {
		bar.show(w.Name, int64(i), int64(len(works)))
		r := benchResult{Work: w.Name, Supported: true, Notes: []string{}}
		switch err = c.measure(ctx, w, &r); {
		case errors.Is(err, workload.ErrUnsupported):
			r.Supported, r.Notes, err = false, append(r.Notes, err.Error()), nil
		case errors.Is(err, workload.ErrWrong):
			r.WrongAnswer = err.Error()
		}
		if err == nil || r.WrongAnswer != "" {
			results = append(results, r)
		}
		if err != nil {
			err = fmt.Errorf("%s: %w", w.Name, err)
			break
		}
	}
	if s.reported = len(results) > 0; s.reported {
		err = errors.Join(printBench(s, results), err)
	}
	return err
}

// refuseLiveCatalog keeps a run from raising the horizon of a Tarn catalog whose history somebody may need.
func (c *benchCommand) refuseLiveCatalog(ctx context.Context, s *session) error {
	if c.yes {
		return nil
	}
	live, err := isLive(ctx, s.client)
	if live {
		return withHint(errors.New("this catalog is in use, and a run would raise its horizon: it could no longer be reset to an earlier commit"),
			"Add --yes, or add --catalog bench after: %s", s.serverCommand("catalog", "create", "bench"))
	} else if errors.Is(err, client.ErrForbidden) {
		return withHint(err, "That was a check that the catalog is not in use. To run without it, add --yes.")
	}
	return err
}

// isLive reports whether a catalog whose horizon a run would raise has, or has had above that, anything but a run's own namespaces.
func isLive(ctx context.Context, c *client.Client) (live bool, _ error) {
	for ns, err := range c.ListNamespaces(ctx, nil) {
		if live = err == nil && !workload.IsScratch(ns); err != nil {
			return false, err
		} else if live {
			break
		}
	}
	info, err := c.LoadCatalog(ctx)
	if maybeNotTarn(err) || err == nil && info.Cleanup != client.CleanupByEngines { // In the other mode, only gc raises it.
		return false, nil
	} else if err != nil || live {
		return err == nil, err
	}
	for commit, err := range c.Log(ctx, "") {
		if err != nil || commit.ID == info.Horizon {
			return false, err
		} else if slices.ContainsFunc(commit.Changes, func(change client.Change) bool { return !workload.IsScratch(change.Path) }) {
			return true, nil
		}
	}
	return false, nil
}

func (c *benchCommand) measure(ctx context.Context, w workload.Work, r *benchResult) (err error) {
	job, err := workload.Open(ctx, c.target, w)
	if err != nil {
		return err
	}
	defer func() {
		if left, failure := job.Drop(context.WithoutCancel(ctx)); failure != nil {
			c.cmd.PrintErrf("Namespace %s is left behind.\n", job.Namespace()) // An error's hint may replace its text.
			err = cmp.Or(err, failure)
		} else if left {
			r.Notes = append(r.Notes, "it did not purge the tables, so files are left from namespace "+job.Namespace())
		}
	}()
	if err := job.Fill(ctx); err != nil {
		return err
	}
	var warm, top, fixed workload.Result
	if warm, err = job.Run(ctx, workload.Pace{Duration: c.duration / 4}); err == nil {
		top, err = job.Run(ctx, workload.Pace{Duration: c.duration})
	}
	if r.Rate, r.FixedRate = top.Rate(), float64(c.rate); c.rate == 0 {
		r.FixedRate = max(1, r.Rate/2)
	}
	if err != nil {
		r.Rate, r.FixedRate = 0, 0
		return err
	}
	if fixed, err = job.Run(ctx, workload.Pace{Duration: c.duration, Rate: r.FixedRate}); err == nil {
		err = job.Verify(ctx)
	}
	r.P50Millis, r.P99Millis, r.ReplyBytes = 1000*fixed.Percentile(50).Seconds(), 1000*fixed.Percentile(99).Seconds(), top.ReplyBytes
	if r.Notes, r.Unsent = append(r.Notes, job.Notes()...), fixed.Unsent; r.Unsent > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("it could not keep up with the fixed rate: %d requests were never sent", r.Unsent))
	}
	for _, run := range []workload.Result{warm, top, fixed} {
		if run.Failure != nil && r.Errors == 0 {
			r.Notes = append(r.Notes, "the first error was "+run.Failure.Error())
		}
		r.Errors, r.Conflicts = r.Errors+run.Failed, r.Conflicts+run.Conflicts
	}
	return err
}

func printBench(s *session, results []benchResult) error {
	if s.asJSON {
		return s.json(results)
	}
	rows := [][]string{{"WORK", "RATE", "FIXED RATE", "P50", "P99", "ERRORS", "CONFLICTS", "REPLY"}}
	var notes [][]string
	for _, r := range results {
		row := []string{r.Work, "-"}
		if r.Supported && r.WrongAnswer == "" {
			row = []string{r.Work, fmt.Sprintf("%.0f/s", r.Rate), fmt.Sprintf("%.0f/s", r.FixedRate), fmt.Sprintf("%.2f ms", r.P50Millis),
				fmt.Sprintf("%.2f ms", r.P99Millis), fmt.Sprint(r.Errors), fmt.Sprint(r.Conflicts), formatBytes(r.ReplyBytes)}
		}
		for _, note := range r.Notes {
			notes = append(notes, []string{r.Work, note})
		}
		rows = append(rows, row)
	}
	s.table("", rows)
	s.section("Notes", notes)
	return nil
}
