package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

func newWatchCommand(g *globals) *cobra.Command {
	var opts client.WatchOptions
	var limit int
	cmd := &cobra.Command{
		Use:        "watch [BRANCH]",
		Short:      "Print commits and changes to refs as they happen",
		SuggestFor: []string{"follow", "tail", "events"},
	}
	cmd.RunE = g.run(func(ctx context.Context, s *session, args []string) error {
		if limit < 0 {
			return usagef("-n cannot be negative")
		}
		opts.Branch = argument(args, 0, "")
		ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		defer stop()
		cursor, err := watch(ctx, cmd, s, opts, limit)
		if cursor != "" && !s.asJSON && !errors.Is(err, client.ErrCursorExpired) {
			cmd.PrintErrln(printable("To go on from here, run: " + s.catalogCommand(append([]string{"watch", "--cursor", cursor}, args...)...)))
		}
		if ctx.Err() != nil {
			return nil
		}
		return s.explainRef(ctx, err, opts.Branch)
	})
	cmd.Flags().StringVar(&opts.Cursor, "cursor", "", "go on after the event that had this `CURSOR` (default from now)")
	cmd.Flags().IntVarP(&limit, "limit", "n", 0, "stop after `N` commits and changes to refs (default never)")
	_ = cmd.RegisterFlagCompletionFunc("cursor", cobra.NoFileCompletions)
	_ = cmd.RegisterFlagCompletionFunc("limit", cobra.NoFileCompletions)
	return withoutRef(g.onRefs(client.RefBranch, cmd), "name the branch as an argument")
}

// watch prints each event as it comes, and returns the cursor of the last.
func watch(ctx context.Context, cmd *cobra.Command, s *session, opts client.WatchOptions, limit int) (cursor string, _ error) {
	away := false
	opts.OnRetry = func(err error) {
		// A stream that has lasted for requestTimeout is cut, and that is no outage.
		if !away && !errors.Is(err, context.DeadlineExceeded) {
			away = true
			cmd.PrintErrln(printable("Lost the server, and will go on when it is back: " + err.Error()))
		}
	}
	count := 0
	for e, err := range s.client.Watch(ctx, opts) {
		if err != nil {
			return cursor, err
		}
		if s.asJSON {
			err = s.jsonLine(e)
		} else if printEvent(s, e); cursor == "" || away {
			cmd.PrintErrln(printable("Watching " + cmp.Or(opts.Branch, "every ref") + " of " + e.Catalog + ". Ctrl-C stops."))
		}
		if _, failure := s.out.WriteTo(cmd.OutOrStdout()); err != nil || failure != nil {
			return cursor, cmp.Or(err, failure)
		}
		if cursor, away = e.Cursor, false; e.Type != client.EventCursor {
			if count++; count == limit {
				break
			}
		}
	}
	return cursor, nil
}

func printEvent(s *session, e client.Event) {
	if m := e.RefChange; m != nil {
		s.line("%s: %s -> %s  %s  %s", e.Ref, cmp.Or(short(m.OldHead), "-"), cmp.Or(short(m.Head), "-"), m.Time.UTC().Format(time.RFC3339), signer(m.Author, m.Principal))
		s.line("  %s", m.Message)
	} else if e.Commit != nil {
		s.out.WriteString(printable(e.Ref) + ": ")
		printCommit(s, *e.Commit)
	}
}
