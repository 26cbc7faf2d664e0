package cli

import (
	"context"
	"iter"
	"math"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
	"github.com/tarncatalog/tarn/internal/auth"
)

const defaultLogLength = 20

// logLength is the -n flag.
type logLength int

func (n *logLength) addFlag(cmd *cobra.Command, items string) {
	cmd.Flags().IntVarP((*int)(n), "limit", "n", defaultLogLength, "show at most `N` "+items+", or all if N is 0")
	_ = cmd.RegisterFlagCompletionFunc("limit", cobra.NoFileCompletions)
}

// newest returns the start of a log, and leaves a note if there is more.
func newest[T any](s *session, log iter.Seq2[T, error], n logLength) ([]T, error) {
	switch {
	case n < 0:
		return nil, usagef("-n cannot be negative")
	case n == 0:
		return collect(log)
	}
	items, err := first(log, min(int(n), math.MaxInt-1)+1)
	if len(items) > int(n) {
		items, s.note = items[:n], "There is more. To see it all, add -n 0."
	}
	return items, err
}

// first returns up to n items, and asks for no more.
func first[T any](all iter.Seq2[T, error], n int) (items []T, _ error) {
	for item, err := range all {
		if err != nil {
			return nil, err
		}
		if items = append(items, item); len(items) == n {
			break
		}
	}
	return items, nil
}

func newLogCommand(g *globals) *cobra.Command {
	var n logLength
	cmd := g.onRefs("", &cobra.Command{
		Use:        "log [REVISION]",
		Short:      "List the catalog's commits, newest first",
		SuggestFor: []string{"history"},
		RunE: g.run(func(ctx context.Context, s *session, args []string) error {
			revision := argument(args, 0, s.ref)
			commits, err := newest(s, s.client.Log(ctx, revision), n)
			if err != nil {
				return s.explainRef(ctx, err, revision)
			}
			if s.asJSON {
				return s.json(orEmpty(commits))
			}
			if len(commits) == 0 {
				s.note = "No commits."
			}
			for i, commit := range commits {
				if i > 0 {
					s.line("")
				}
				printCommit(s, commit)
			}
			return nil
		}),
	})
	n.addFlag(cmd, "commits")
	return cmd
}

// signer puts who signed in first, so that no author, which is only the client's word, can stand in their place.
func signer(author, principal string) string {
	switch {
	case principal == "" || principal == auth.Anonymous || principal == "(withheld)":
		return author
	case author == "" || author == principal || author == auth.Anonymous:
		return "[" + principal + "]"
	}
	return "[" + principal + "] " + author
}

func printCommit(s *session, c client.Commit) {
	var merged string
	if len(c.Parents) > 1 {
		merged = "  (merges " + short(c.Parents[1]) + ")"
	}
	s.line("%s  %s  %s%s", short(c.ID), c.Time.UTC().Format(time.RFC3339), signer(c.Author, c.Principal), merged)
	for line := range strings.SplitSeq(strings.TrimRight(c.Message, "\n"), "\n") {
		s.line("  %s", line)
	}
	if c.Pruned {
		s.line("    its changes have been pruned")
	}
	for _, change := range c.Changes {
		s.line("    %s", headline(change))
	}
	if rest := c.ChangeCount - len(c.Changes); rest > 0 {
		s.line("    and %d more: %s", rest, s.catalogCommand("diff", short(c.Parents[0]), short(c.ID)))
	}
}
