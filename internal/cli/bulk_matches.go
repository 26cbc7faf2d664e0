package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

// maxPreviewed bounds the matches that are shown before a change.
const maxPreviewed = 50

type matchJSON struct {
	// Identifier is the whole name, as commands take it.
	Identifier string `json:"identifier"`
	client.BulkMatch
}

func matchOf(m client.BulkMatch) matchJSON { return matchJSON{formatName(m.Path), m} }

func (m matchJSON) String() string { return string(m.Kind) + " " + display(m.Path) }

func newBulkListCommand(g *globals) *cobra.Command {
	var where string
	cmd := &cobra.Command{
		Use:        "list",
		Short:      "List the entries that match",
		SuggestFor: []string{"ls"},
		Example:    `  tarn bulk list --where 'kind == "table" && properties["tier"] == "cold"'`,
	}
	cmd.RunE = g.run(func(ctx context.Context, s *session, _ []string) error {
		if err := checkWhere(where); err != nil {
			return err
		}
		return streamMatches(ctx, s, cmd, where)
	})
	addWhereFlag(cmd, &where)
	return tarnOnly(cmd)
}

// streamMatches does not hold its output back, since there is no limit to it.
// JSON that a failure cuts short lacks its closing bracket, so no parser takes it for the whole.
func streamMatches(ctx context.Context, s *session, cmd *cobra.Command, where string) (err error) {
	out := bufio.NewWriter(cmd.OutOrStdout())
	defer func() { err = cmp.Or(err, out.Flush()) }()
	var count, failed int64
	var item printer
	separator := "[\n  "
	for m, err := range s.client.ListMatches(ctx, where) {
		if err != nil {
			return err
		}
		if count++; m.Problem != "" {
			failed++
			cmd.PrintErrln(printable(fmt.Sprintf("%s: %s", matchOf(m), m.Problem)))
		}
		if s.asJSON {
			if err := item.json(matchOf(m)); err != nil {
				return err
			}
			_, err = fmt.Fprintf(out, "%s%s", separator, bytes.ReplaceAll(bytes.TrimSpace(item.out.Bytes()), []byte("\n"), []byte("\n  ")))
			separator = ",\n  "
		} else if m.Problem == "" {
			item.line("%s", matchOf(m))
			_, err = out.Write(item.out.Bytes())
		}
		if item.out.Reset(); err != nil {
			return err
		}
	}
	switch {
	case s.asJSON && count == 0:
		return s.json([]matchJSON{})
	case s.asJSON:
		fmt.Fprint(out, "\n]\n")
	case count == 0:
		s.note = "Nothing matches."
	}
	if failed > 0 {
		return fmt.Errorf("the condition failed on %s", entryCount(failed))
	}
	return nil
}

// preview is what a person should know of a listing before a change is made to it.
type preview struct {
	Matched int64       `json:"matched"`
	Managed int64       `json:"managed-filesets"`
	First   []matchJSON `json:"matches"`

	failed int64
	scan   string
}

func findMatches(ctx context.Context, s *session, where string, bar *progressBar) (*preview, error) {
	defer bar.clear()
	p := &preview{First: []matchJSON{}}
	for m, err := range s.client.ListMatches(ctx, where) {
		if err != nil {
			return nil, err
		}
		if p.Matched++; p.Matched <= maxPreviewed {
			p.First, p.scan = append(p.First, matchOf(m)), m.Scan
		}
		if m.Problem != "" {
			p.failed++
		} else if m.Managed {
			p.Managed++
		}
		bar.show("Matches", p.Matched, 0)
	}
	return p, nil
}

func (p *preview) print(to *printer, bulk client.Bulk) {
	for _, m := range p.First {
		switch {
		case m.Problem != "":
			to.line("%s: %s", m, m.Problem)
		case m.Managed:
			to.line("%s (managed)", m)
		default:
			to.line("%s", m)
		}
	}
	if rest := p.Matched - int64(len(p.First)); rest > 0 {
		to.line("and %d more, which \"tarn bulk list\" shows", rest)
	}
	to.line("")
	to.line("Matched %s.", entryCount(p.Matched))
	if p.failed > 0 {
		to.line("The condition failed on %d of them, which will be refused.", p.failed)
	}
	if bulk.Delete && p.Managed > 0 {
		to.line("That includes %s, whose files will be deleted too.", counted(p.Managed, "managed fileset"))
	}
	if bulk.Purge {
		to.line("With --purge, the files of each table will be deleted too.")
	}
}

// confirm asks on stderr, so that the question is seen wherever the result goes.
func (p *preview) confirm(cmd *cobra.Command, bulk client.Bulk, ref string) bool {
	var shown printer
	p.print(&shown, bulk)
	verb := "Update"
	if bulk.Delete {
		verb = "Drop"
	}
	return confirm(cmd, fmt.Sprintf("%s%s %s on %s?", &shown.out, verb, entryCount(p.Matched), printable(cmp.Or(ref, "the default branch"))))
}

// confirm asks a question, which must be printable, and reports whether the answer was yes.
func confirm(cmd *cobra.Command, question string) bool {
	cmd.PrintErr(question, " [y/N] ")
	answer, err := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
	if err != nil {
		cmd.PrintErrln()
		return false
	}
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}
