package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// errUsage is the kind of a command line that could be right on no server.
var errUsage = errors.New("usage")

type usageError string

func usagef(format string, args ...any) error { return usageError(fmt.Sprintf(format, args...)) }

func (e usageError) Error() string { return string(e) }
func (usageError) Unwrap() error   { return errUsage }

// arguments checks a command's arguments against its Use line, so that the two
// cannot disagree: NAME is required, [NAME] is optional and NAME... repeats.
func arguments(cmd *cobra.Command, args []string) error {
	words := strings.Fields(cmd.Use)[1:]
	if len(args) < len(words) && !strings.HasPrefix(words[len(args)], "[") {
		return usagef("missing %s", strings.TrimSuffix(words[len(args)], "..."))
	}
	if len(args) > len(words) && !strings.HasSuffix(cmd.Use, "...") {
		return usagef("unexpected argument %q", args[len(words)])
	}
	return nil
}

// neverEmpty lists the flags that choose what a command acts on, or that guard it.
var neverEmpty = []string{
	"server", "catalog", "ref", "into", "from", "to", "expect",
	"column", "location", "type", "kind", "for", "to-kind", "from-kind", "cursor", "branch", "secret-file",
}

// refuseEmptyFlags keeps a script's unset variable from turning a write to a branch into
// one to the default branch, or a guarded change into an unguarded one.
func refuseEmptyFlags(cmd *cobra.Command) error {
	for _, name := range neverEmpty {
		if f := cmd.Flags().Lookup(name); f != nil && f.Changed && f.Value.String() == "" {
			return usagef("--%s is empty", name)
		}
	}
	return nil
}

// refuseUnknownCommands makes a mistyped command an error at every level. Left
// alone, cobra answers one below the top with help and exit code 0.
func refuseUnknownCommands(root *cobra.Command) {
	eachCommand(root, func(cmd *cobra.Command) {
		if cmd.Runnable() {
			return
		}
		cmd.Args = noSubcommand
		cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		cmd.DisableFlagsInUseLine = true
		cmd.SuggestionsMinimumDistance = 2
	})

	root.InitDefaultHelpCmd()
	for _, cmd := range root.Commands() {
		if cmd.Name() == "help" {
			cmd.Args = func(_ *cobra.Command, args []string) error {
				topic, rest, err := root.Find(args)
				if err != nil {
					return err
				}
				return noSubcommand(topic, rest)
			}
		}
	}

	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		// In "tarn table dorp --purge" the fault is the command, not its flag.
		if args := cmd.Flags().Args(); cmd.HasSubCommands() && len(args) > 0 {
			return noSubcommand(cmd, args)
		}
		if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
			var names []string
			cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
			if name, ok := closest("--"+unknown.GetSpecifiedName(), names); ok {
				return withHint(err, "Did you mean %s?", name)
			}
		}
		return err
	})
}

func noSubcommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	err := usagef("unknown command %q for %q", args[0], cmd.CommandPath())
	if similar := cmd.SuggestionsFor(args[0]); len(similar) > 0 {
		return withHint(err, "Did you mean %s?", strings.Join(slices.Compact(similar), " or "))
	}
	return err
}

// closest returns the candidate that typed is most likely a slip for.
func closest(typed string, candidates []string) (string, bool) {
	best, limit := "", min(2, len([]rune(typed))/2)
	for _, c := range candidates {
		if d := levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(c)); d <= limit && c != typed {
			best, limit = c, d-1
		}
	}
	return best, best != ""
}

// argument returns an optional argument, or else fallback.
func argument(args []string, i int, fallback string) string {
	if i < len(args) {
		return args[i]
	}
	return fallback
}
