package cli

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tarncatalog/tarn/client"
)

const (
	defaultServer = "http://127.0.0.1:8181"
	// requestTimeout keeps a script from waiting for ever on a frozen server.
	requestTimeout = 5 * time.Minute
)

// globals holds the flags that every command takes.
type globals struct {
	server, catalog, ref string
	json                 bool
	author               string // Only the commands that record one take it.
}

func newGlobals(root *cobra.Command) *globals {
	g := &globals{}
	// The variables are not the flags' defaults, which --help would print,
	// password and all.
	flags := root.PersistentFlags()
	flags.StringVar(&g.server, "server", "", "talk to the server at `URL` (default $TARN_SERVER, or "+defaultServer+")")
	flags.StringVar(&g.catalog, "catalog", "", "use the catalog `NAME`, as [metalake.]catalog (default $TARN_CATALOG, or the server's choice)")
	flags.StringVar(&g.ref, "ref", "", "work at `REVISION`: a branch, a tag or a commit (default $TARN_REF, or the default branch)")
	flags.BoolVar(&g.json, "json", false, "print JSON, for programs")
	for _, name := range []string{"server", "catalog"} {
		// This fails only for a flag that does not exist.
		_ = root.RegisterFlagCompletionFunc(name, cobra.NoFileCompletions)
	}
	_ = root.RegisterFlagCompletionFunc("ref", g.completeRef(""))
	return g
}

// withoutGlobals makes cmd refuse the global flags, which it would otherwise ignore.
func withoutGlobals(cmd *cobra.Command) *cobra.Command {
	cmd.Args = cobra.MatchAll(cmd.Args, func(cmd *cobra.Command, _ []string) (err error) {
		cmd.InheritedFlags().VisitAll(func(f *pflag.Flag) {
			if f.Changed {
				err = usagef("--%s is for the commands that talk to a server, not for %s", f.Name, cmd.Name())
			}
		})
		return err
	})
	return cmd
}

// session is one command's connection to a catalog, and its output.
type session struct {
	*printer
	client  *client.Client
	server  string // Without its password.
	catalog string
	// metalake is the one that the command is about, for hints.
	metalake string
	// serverFlag repeats a --server that was given.
	serverFlag string
	// flags repeats the --server and --catalog that were given, so that a
	// suggested command reaches the same catalog.
	flags string
	// ref is empty for the default branch, and refFlag repeats a --ref that was given.
	ref, refFlag string
}

func (g *globals) serverURL() string {
	server := cmp.Or(g.server, os.Getenv("TARN_SERVER"), defaultServer)
	if !strings.Contains(server, "://") {
		return "http://" + server
	}
	return server
}

func (g *globals) connect() (*session, error) {
	server := g.serverURL()
	catalog := cmp.Or(g.catalog, os.Getenv("TARN_CATALOG"))
	ref := cmp.Or(g.ref, os.Getenv("TARN_REF"))
	if name, within, found := strings.Cut(catalog, "@"); found { // As engines spell it.
		if ref != "" && ref != within {
			return nil, usagef("the catalog %s names one ref, and --ref or TARN_REF another, %s", catalog, ref)
		}
		catalog, ref = name, within
	}
	web, as, err := signIn(server)
	if err != nil {
		return nil, err
	}
	c, err := client.New(server, client.WithHTTPClient(web), as, client.WithWarehouse(catalog), client.WithRef(ref),
		client.WithAuthor(cmp.Or(g.author, os.Getenv("TARN_AUTHOR"), userName())))
	if err != nil {
		return nil, withHint(usagef("%v", err), "Check --server or TARN_SERVER. An example is %s", defaultServer)
	}
	u, err := url.Parse(server)
	if err != nil {
		return nil, err
	}
	s := &session{printer: &printer{asJSON: g.json}, client: c, server: u.Redacted(), catalog: catalog, ref: ref}
	if g.ref != "" {
		s.refFlag = " --ref " + shellWord(g.ref)
	}
	if g.server != "" {
		s.serverFlag = " --server " + shellWord(s.server)
	}
	s.flags, s.metalake = s.serverFlag, metalakeOf(catalog)
	if g.catalog != "" {
		s.flags += " --catalog " + shellWord(g.catalog)
	}
	return s, nil
}

// run makes a command's RunE. The output is held back until the command has
// succeeded, so that a program never takes half a listing for the whole.
func (g *globals) run(command func(ctx context.Context, s *session, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		s, err := g.connect()
		if err != nil {
			return err
		}
		if err := command(cmd.Context(), s, args); err != nil {
			if s.reported {
				_, _ = s.out.WriteTo(cmd.OutOrStdout())
			}
			return s.explain(s.explainRef(cmd.Context(), err))
		}
		if s.note != "" {
			cmd.PrintErrln(printable(s.note))
		}
		for _, line := range s.more {
			cmd.PrintErrln(printable(line))
		}
		_, err = s.out.WriteTo(cmd.OutOrStdout())
		return err
	}
}

// command spells out a command to suggest. Its words must be ready for a shell.
func (s *session) command(words ...string) string {
	return s.catalogCommand(words...) + s.refFlag
}

// catalogCommand is command for one that is not about the session's ref.
func (s *session) catalogCommand(words ...string) string {
	return "tarn " + strings.Join(words, " ") + s.flags
}

// serverCommand is command for one that is not about the session's catalog.
func (s *session) serverCommand(words ...string) string {
	return "tarn " + strings.Join(words, " ") + s.serverFlag
}
