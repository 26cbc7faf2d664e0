package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

func newDiffCommand(g *globals) *cobra.Command {
	return g.onRefs("", &cobra.Command{
		Use:   "diff FROM [TO]",
		Short: "Show what differs between two revisions: names, columns, properties and rows",
		Long: "Show what differs between two revisions: names, columns, properties and rows.\n\n" +
			"TO is --ref, or else the default branch. To see only what a merge would bring in, use merge --dry-run.",
		Example: "  tarn diff main etl\n  tarn diff main~1",
		RunE:    g.run(diff),
	})
}

func diff(ctx context.Context, s *session, args []string) error {
	from, to := args[0], argument(args, 1, s.ref)
	changes, err := collect(s.client.Diff(ctx, from, to))
	if err != nil {
		return s.explainRef(ctx, err, from, to)
	}
	if s.asJSON {
		return s.json(orEmpty(changes))
	}
	if len(changes) == 0 {
		s.note = "No differences."
	}
	for _, change := range changes {
		s.line("%s", headline(change))
		for _, d := range change.Details {
			printDetail(s, d)
		}
		if change.Incomplete != "" {
			s.line("  This is only a summary. %s", change.Incomplete)
		}
	}
	return nil
}

func headline(c client.Change) string {
	if c.OldPath != nil {
		return fmt.Sprintf("%s %s %s to %s", c.Action, c.Kind, display(c.OldPath), display(c.Path))
	}
	return fmt.Sprintf("%s %s %s", c.Action, c.Kind, display(c.Path))
}

// printDetail goes by a detail's shape, so it can print a subject that only a newer server knows.
func printDetail(s *session, d client.ChangeDetail) {
	label := strings.TrimSpace(strings.ReplaceAll(d.Subject, "-", " ") + " " + d.Name)
	if aspect, ok := strings.CutPrefix(d.Subject, "column-"); ok && d.Name != "" {
		label = "column " + d.Name + " " + aspect
	}
	if aspect, ok := strings.CutPrefix(d.Subject, "version-"); ok {
		number, key, _ := strings.Cut(d.Name, " ")
		if aspect == "uri" && key == client.UnnamedLocation {
			key = ""
		}
		label = strings.TrimSpace("version " + number + " " + aspect + " " + key)
	} else if d.Subject == "location" && d.Name == client.UnnamedLocation {
		label = d.Subject
	}
	switch {
	case d.Subject == "sql":
		s.line("  ~ %s:", label)
		for i, query := range []*string{d.Before, d.After} {
			if query != nil {
				for line := range strings.SplitSeq(strings.TrimSpace(*query), "\n") {
					s.line("    %c %s", "-+"[i], strings.ReplaceAll(line, "\t", "    "))
				}
			}
		}
	case d.Before == nil && d.After == nil:
	case d.Subject == "rows" && (d.Before == nil || d.After == nil):
		s.line("    %s", rowsOnOneSide(d))
	case d.Before == nil:
		s.line("  + %s: %s", label, *d.After)
	case d.After == nil:
		s.line("  - %s: %s", label, *d.Before)
	case d.Subject == "rows":
		s.line("  ~ rows: %s -> %s%s", *d.Before, *d.After, growth(*d.Before, *d.After))
	default:
		s.line("  ~ %s: %s -> %s", label, *d.Before, *d.After)
	}
}

// rowsOnOneSide is for a table that one side lacks, or whose writer gave no total.
func rowsOnOneSide(d client.ChangeDetail) string {
	if d.Before != nil {
		return "rows before: " + *d.Before
	}
	return "rows after: " + *d.After
}

func growth(before, after string) string {
	was, errBefore := strconv.ParseInt(before, 10, 64)
	is, errAfter := strconv.ParseInt(after, 10, 64)
	if errBefore != nil || errAfter != nil {
		return ""
	}
	return fmt.Sprintf(" (%+d)", is-was)
}
