package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
	"github.com/tarncatalog/tarn/internal/migrate"
)

const migrateHelp = `Register the namespaces, tables and views of another catalog. No data is copied.

SOURCE is one of:
  https://HOST/PATH              an Iceberg REST catalog
  postgres://USER@HOST/DATABASE  the database of a JDBC or SQL catalog; a jdbc: or SQLAlchemy URL will do
  FILE                           such a database in SQLite, or a CSV file: namespace,name,metadata_location

A REST catalog's token goes in TARN_FROM_TOKEN, or its CLIENT_ID:SECRET in TARN_FROM_CREDENTIAL.

Run it again to catch up. It advances what has changed only at the source, never replaces a commit
made in Tarn, and fails if it has had to leave anything behind.`

func newMigrateCommand(g *globals) *cobra.Command {
	source := migrate.Source{SplitName: parseName}
	var options []string
	var dryRun bool
	cmd := &cobra.Command{
		Use: "migrate", Short: "Bring in the namespaces, tables and views of another catalog", Long: migrateHelp, Args: arguments,
		Example: "  tarn migrate --from tables.csv --dry-run\n  tarn migrate --from https://polaris.example/api/catalog --from-catalog sales",
	}
	cmd.RunE = g.run(func(ctx context.Context, s *session, _ []string) (err error) {
		if source.Address = cmp.Or(source.Address, os.Getenv("TARN_FROM")); source.Address == "" {
			return usagef("missing --from SOURCE")
		}
		if source.Options, err = sourceOptions(options, source.IsREST()); err != nil {
			return err
		}
		source.Stdin = cmd.InOrStdin()
		bar := newProgressBar(cmd.ErrOrStderr())
		defer bar.clear()
		return s.migrate(ctx, source, dryRun, bar)
	})
	flags := cmd.Flags()
	flags.StringVar(&source.Address, "from", "", "read the catalog at `SOURCE` (default $TARN_FROM)")
	flags.StringVar(&source.Catalog, "from-catalog", "", "the source's `NAME`: a REST catalog's warehouse, or a JDBC catalog's name")
	flags.StringArrayVar(&options, "from-option", nil, "a REST catalog's `KEY=VALUE`, or KEY=@FILE: token, credential, scope, oauth2-server-uri, audience, resource, header.NAME (repeatable)")
	flags.BoolVar(&dryRun, "dry-run", false, "check and report, and change nothing")
	g.addAuthorFlag(cmd)
	return cmd
}

// sourceOptions never quotes what it was given, which may be a secret.
func sourceOptions(given []string, rest bool) (map[string]string, error) {
	options := map[string]string{}
	for _, option := range given {
		key, value, found := strings.Cut(option, "=")
		if !found {
			return nil, usagef("--from-option takes KEY=VALUE, or KEY=@FILE")
		}
		if file, inFile := strings.CutPrefix(value, "@"); inFile {
			content, err := os.ReadFile(file)
			if err != nil {
				return nil, fmt.Errorf("a --from-option's value starts with @, and names a file that cannot be read: %w", errors.Unwrap(err))
			}
			value = strings.TrimPrefix(string(content), "\ufeff")
		}
		options[key] = strings.TrimSpace(value)
	}
	if rest && options["token"] == "" && options["credential"] == "" {
		options["token"], options["credential"] = strings.TrimSpace(os.Getenv("TARN_FROM_TOKEN")), strings.TrimSpace(os.Getenv("TARN_FROM_CREDENTIAL"))
	}
	return options, nil
}

func (s *session) migrate(ctx context.Context, source migrate.Source, dryRun bool, bar *progressBar) error {
	// Listing a source may take long, so a wrong server, catalog or ref is found first.
	if _, err := s.client.LoadCatalog(ctx); err != nil {
		return err
	}
	for _, err := range s.client.ListNamespaces(ctx, nil) {
		if err != nil {
			return err
		}
		break
	}
	listing, err := source.Read(ctx, func(found int) { bar.show("Listing the source", int64(found), 0) })
	if err != nil {
		return errors.New(err.Error()) // Its kind would bring a hint about Tarn's server.
	}
	results, err := migrate.Run(ctx, s.client, listing.Entries, dryRun, func(done, total int) { bar.show("Migrating", int64(done), int64(total)) })
	if errors.Is(err, client.ErrOutcomeUnknown) {
		return withHint(err, "Run this again when the server at %s is well: what has been brought stays.", s.server)
	} else if err != nil {
		return err
	}
	if s.asJSON {
		err = s.json(migrationJSON(results, listing.Notes, dryRun))
	} else {
		s.printMigration(results, listing.Notes, dryRun)
	}
	left := slices.DeleteFunc(slices.Clone(results), func(r migrate.Result) bool { return !r.Left() })
	if err != nil || len(left) == 0 {
		return err
	}
	s.reported = true
	return &hintedError{fmt.Errorf("%d of %d entries cannot be brought", len(left), len(results)),
		"Mend what the report names, and run this again: what has been brought stays.", s.migrationAdvice(left)}
}

func (s *session) migrationAdvice(left []migrate.Result) (advice []string) {
	if slices.ContainsFunc(left, func(r migrate.Result) bool { return strings.Contains(r.Reason, "--allow-location") }) {
		advice = append(advice, "Tarn's server may use only the places that it is told of. Start it with: tarn serve --allow-location PREFIX")
	}
	if slices.ContainsFunc(left, func(r migrate.Result) bool { return r.Outcome == migrate.Conflict && r.Kind == migrate.Table }) {
		advice = append(advice, "To take the source's side of a conflict, and lose Tarn's: "+s.command("table register --overwrite TABLE METADATA_FILE"))
	}
	return advice
}

func migrationJSON(results []migrate.Result, notes []string, dryRun bool) any {
	type entry struct {
		Kind string `json:"kind"`
		nameJSON
		Outcome  string `json:"outcome"`
		Reason   string `json:"reason,omitempty"`
		Location string `json:"metadata-location,omitempty"`
	}
	entries := make([]entry, len(results))
	for i, r := range results {
		entries[i] = entry{r.Kind, namespaceJSON(r.Path), r.Outcome, r.Reason, r.Location}
		if r.Kind != migrate.Namespace {
			entries[i].nameJSON = identifierJSON(identifierOf(r.Path))
		}
	}
	return struct {
		DryRun  bool     `json:"dry-run"`
		Entries []entry  `json:"entries"`
		Notes   []string `json:"notes"`
	}{dryRun, entries, orEmpty(notes)}
}

// printMigration lists all but what is unchanged, with what was left last, where it is seen.
func (p *printer) printMigration(results []migrate.Result, notes []string, dryRun bool) {
	var done, left [][]string
	counts := map[string]int{}
	for _, r := range results {
		row := []string{r.Outcome, r.Kind, display(r.Path), r.Reason}
		if counts[r.Outcome]++; r.Outcome == migrate.Conflict && r.Location != "" {
			row[3] += ". The source has " + r.Location
		}
		if r.Left() {
			left = append(left, row)
		} else if r.Outcome != "unchanged" {
			done = append(done, row)
		}
	}
	p.table("", append(done, left...))
	for _, note := range notes {
		p.line("%s", note)
	}
	summary := fmt.Sprintf("%d added, %d advanced, %d unchanged, %d kept as in Tarn, %d left behind.",
		counts["added"], counts["advanced"], counts["unchanged"], counts["kept"], len(left))
	if dryRun {
		summary = "Dry run, so nothing was changed. A real one would give: " + summary
	}
	p.line("%s", summary)
}
