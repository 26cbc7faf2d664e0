// Package cli is the tarn command.
//
// A command reaches the catalog through package client, unless it opens the store through package server.
// Results go to stdout, failures to stderr, and nothing that came from a user or
// a server reaches either with its control characters intact.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
	"github.com/tarncatalog/tarn/internal/version"
)

// Scripts rely on these.
const (
	exitOK         = 0
	exitFailure    = 1
	exitUsage      = 2
	exitNotAllowed = 3 // only from "tarn access"
)

// Run runs one command line, without the program's name, and returns its exit code.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := newRootCommand(stdout, stderr)
	root.SetArgs(orEmpty(args)) // Given nil, cobra reads os.Args.

	// Cobra's errors have no kind, but all of them come before the command starts.
	started := false
	eachCommand(root, func(cmd *cobra.Command) {
		if run := cmd.RunE; run != nil {
			cmd.RunE = func(cmd *cobra.Command, args []string) error {
				started = true
				if err := refuseEmptyFlags(cmd); err != nil {
					return err
				}
				return run(cmd, args)
			}
		}
	})
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitOK
	} else if errors.Is(err, errNotAllowed) {
		return exitNotAllowed
	}
	report(stderr, err)
	if !started || errors.Is(err, errUsage) {
		fmt.Fprintf(stderr, "For usage, run: %s --help\n", cmd.CommandPath())
		return exitUsage
	}
	return exitFailure
}

func newRootCommand(stdout, stderr io.Writer) *cobra.Command {
	root := &cobra.Command{
		Use:           "tarn",
		Short:         "Tarn is a catalog for Apache Iceberg tables",
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(stdout)
	root.SetErr(stderr)
	root.SetVersionTemplate("tarn {{.Version}}\n")
	root.Flags().Bool("version", false, "print the version") // Declared here so that -v stays free.

	g := newGlobals(root)
	root.AddCommand(
		withoutGlobals(newServeCommand()),
		newNamespaceCommand(g),
		newTableCommand(g),
		newViewCommand(g),
		newFilesetCommand(g),
		newTopicCommand(g),
		newModelCommand(g),
		newLabelCommand(g),
		newOwnerCommand(g),
		newSearchCommand(g),
		newBulkCommand(g),
		newRuleCommand(g),
		newRefCommand(g, client.RefBranch),
		newRefCommand(g, client.RefTag),
		newLogCommand(g),
		newDiffCommand(g),
		newRefLogCommand(g),
		newWatchCommand(g),
		newWebhookCommand(g),
		newMergeCommand(g),
		newCherryPickCommand(g),
		newRevertCommand(g),
		newCatalogCommand(g),
		newMetalakeCommand(g),
		newPrincipalCommand(g),
		newGroupCommand(g),
		newRoleCommand(g),
		newGrantCommand(g),
		newRevokeCommand(g),
		newGrantsCommand(g),
		newAccessCommand(g),
		newWhoAmICommand(g),
		outsideCatalogs(newLoginCommand(g), signInScope),
		outsideCatalogs(newLogoutCommand(g), signInScope),
		newGCCommand(g),
		newJobsCommand(g),
		outsideCatalogs(newNodesCommand(g), "every node serves every catalog"),
		newBenchCommand(g),
		newUpgradeCommand(g),
		newMigrateCommand(g),
		newFsckCommand(g),
		newRepairCommand(g),
		newRecoverAdminCommand(g),
		newExportCommand(g),
		newImportCommand(g),
		withoutFlag(outsideCatalogs(newVersionCommand(g), ownVersion), "server", ownVersion),
	)
	root.InitDefaultCompletionCmd()
	refuseUnknownCommands(root)
	return root
}

func eachCommand(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, sub := range cmd.Commands() {
		eachCommand(sub, visit)
	}
}
