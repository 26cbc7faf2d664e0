package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/internal/server"
	"github.com/tarncatalog/tarn/internal/settings"
)

func newServeCommand() *cobra.Command {
	var s server.Settings
	flags := s.Flags()
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the catalog",
		Long: `Run the catalog. It needs no settings.

Each flag is also a variable, as in TARN_ALLOW_LOCATION, and a key in the
--config file. A flag beats a variable, which beats the file.`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && settings.IsURL(args[0]) { // It may hold a password, so it is not quoted.
				return withHint(usagef("unexpected URL"), "A database's URL goes after --store.")
			}
			return arguments(cmd, args)
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			warnings, err := settings.Fill(flags, os.Environ())
			if err != nil {
				return err
			}
			logOutput, flush := server.BufferLog(cmd.ErrOrStderr())
			defer flush()
			log, err := s.Logger(logOutput)
			if err != nil {
				return err
			}
			for _, warning := range warnings {
				log.Warn(warning)
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			context.AfterFunc(ctx, stop) // A second signal ends the process at once.
			// A reader of our output that goes away, as "head" does, must not end the server.
			signal.Ignore(syscall.SIGPIPE)

			server.PaceCollector()
			srv, err := server.Open(ctx, s, log)
			if err != nil {
				return err
			}
			greet(cmd.OutOrStdout(), srv)
			return srv.Serve(ctx)
		},
	}
	cmd.Flags().AddFlagSet(flags)
	return cmd
}

func greet(w io.Writer, srv *server.Server) {
	fmt.Fprintf(w, "Tarn is serving at %s\nNew tables go under %s\n\n", srv.URL, srv.Warehouse)
	var credential string
	if srv.Auth {
		credential = `, credential="NAME:SECRET"`
	}
	if srv.AdminSecretFile != "" {
		fmt.Fprintf(w, "Sign in as the new principal admin:\n  tarn login --server %s --secret-file %s\n\n", srv.URL, shellWord(srv.AdminSecretFile))
	}
	fmt.Fprintf(w, `In Python:
  from pyiceberg.catalog import load_catalog; catalog = load_catalog("tarn", type="rest", uri="%s"%s)

`, srv.URL, credential)
}
