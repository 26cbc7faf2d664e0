package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/internal/server"
	"github.com/tarncatalog/tarn/internal/settings"
)

// directSession is one command's use of a store, and its output.
type directSession struct {
	*printer
	progress *progressBar
	target   *server.Target
	cmd      *cobra.Command
	opened   *server.Direct
}

// direct makes cmd work straight on a store, which --data, --store or --config names. It also
// takes those of the server's flags that are listed. An interrupt ends the command's context.
func (g *globals) direct(cmd *cobra.Command, command func(ctx context.Context, s *directSession, args []string) error, serverFlags ...string) *cobra.Command {
	target := &server.Target{}
	cmd.Flags().AddFlagSet(target.Flags(serverFlags...))
	cmd.Args = directArguments
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		context.AfterFunc(ctx, stop) // A second signal ends the process at once.

		s := &directSession{printer: &printer{asJSON: g.json}, progress: newProgressBar(cmd.ErrOrStderr()), target: target, cmd: cmd}
		err := command(ctx, s, args)
		s.progress.clear()
		if s.opened != nil {
			err = cmp.Or(err, s.opened.Close())
		}
		if err == nil || s.reported {
			_, unwritten := s.out.WriteTo(cmd.OutOrStdout())
			err = cmp.Or(err, unwritten)
		}
		if err == nil && s.note != "" {
			cmd.PrintErrln(printable(s.note))
		}
		if errors.Is(err, context.Canceled) && ctx.Err() != nil {
			return errors.New("interrupted")
		}
		return err
	}
	return cmd
}

func directArguments(cmd *cobra.Command, args []string) error {
	for _, name := range []string{"server", "catalog", "ref"} {
		if cmd.Flags().Changed(name) {
			return withHint(usagef("--%s is for the commands that talk to a server, not for %s", name, cmd.Name()),
				"It works on a whole store, which --data or --store names.")
		}
	}
	for _, arg := range args {
		if settings.IsURL(arg) { // It may hold a password, so it is not quoted.
			return withHint(usagef("unexpected URL"), "A database's URL goes after --store.")
		}
	}
	return arguments(cmd, args)
}

// open opens the store, until the command ends.
func (s *directSession) open(ctx context.Context, access server.Access) (_ *server.Direct, err error) {
	if s.opened, err = s.target.Open(ctx, os.Environ(), access); err != nil {
		return nil, err
	}
	for _, warning := range s.opened.Warnings {
		s.cmd.PrintErrln("tarn:", printable(warning))
	}
	return s.opened, nil
}
