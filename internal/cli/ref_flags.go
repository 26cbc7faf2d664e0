package cli

import (
	"os"
	"os/user"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

// onRefs completes cmd as a command whose arguments are refs of a kind, or revisions.
func (g *globals) onRefs(kind client.RefKind, cmd *cobra.Command) *cobra.Command {
	tarnOnly(cmd).ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if arguments(cmd, append(args, typed)) != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return g.completeRef(kind)(cmd, args, typed)
	}
	return cmd
}

// tarnOnly completes cmd as a command that uses Tarn's own API. Each offer completes one argument, in order.
func tarnOnly(cmd *cobra.Command, offers ...cobra.CompletionFunc) *cobra.Command {
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		err := run(cmd, args)
		if noSuchRoute(err) {
			return withHint(err, "Only Tarn has this command. Check that --server or TARN_SERVER is a Tarn server's address, without /v1.")
		}
		return err
	}
	cmd.Args = cobra.MatchAll(arguments, func(_ *cobra.Command, args []string) error {
		if slices.Contains(args, "") {
			return usagef("an argument is empty")
		}
		return nil
	})
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) >= len(offers) {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return offers[len(args)](cmd, args, typed)
	}
	return cmd
}

// refFlag adds a flag whose value is a ref of a kind, or a revision.
func (g *globals) refFlag(cmd *cobra.Command, kind client.RefKind, value *string, name, usage string) {
	cmd.Flags().StringVar(value, name, "", usage)
	_ = cmd.RegisterFlagCompletionFunc(name, g.completeRef(kind))
}

func addExpectFlag(cmd *cobra.Command, value *string, what string) {
	cmd.Flags().StringVar(value, "expect", "", "fail unless "+what+" is at `COMMIT`")
	_ = cmd.RegisterFlagCompletionFunc("expect", cobra.NoFileCompletions)
}

func (g *globals) addAuthorFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&g.author, "author", "", "record `NAME` as the author (default $TARN_AUTHOR, or your user name)")
	_ = cmd.RegisterFlagCompletionFunc("author", cobra.NoFileCompletions)
}

func userName() string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return os.Getenv("USER")
}

// withoutRef makes cmd refuse --ref, which it would otherwise ignore. TARN_REF stays harmless.
func withoutRef(cmd *cobra.Command, instead string) *cobra.Command {
	return withoutFlag(cmd, "ref", instead)
}

// outsideCatalogs makes cmd refuse --catalog too, which would seem to confine what it does.
func outsideCatalogs(cmd *cobra.Command, why string) *cobra.Command {
	return withoutFlag(withoutRef(cmd, why), "catalog", why)
}

func withoutFlag(cmd *cobra.Command, name, why string) *cobra.Command {
	cmd.Args = cobra.MatchAll(cmd.Args, func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed(name) {
			return usagef("%s takes no --%s: %s", cmd.CommandPath(), name, why)
		}
		return nil
	})
	return cmd
}
