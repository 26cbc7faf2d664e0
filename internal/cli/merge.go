package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

// merging is one merge, cherry-pick or revert, as its flags ask for it.
type merging struct {
	client.MergeOptions
	ours, theirs []string
	prefer       string

	verb, past string // As in "merge" and "Merged".
	args       []string
	author     string
	// target is the branch that is written, and incoming is what a person would call the other side.
	target, incoming string
}

func newMergeCommand(g *globals) *cobra.Command {
	m := &merging{verb: "merge", past: "Merged"}
	cmd := m.command(g, &cobra.Command{
		Use:   "merge SOURCE",
		Short: "Bring all of a branch's changes into another, as one commit",
		Long: "Bring all of a branch's changes into another, as one commit.\n\n" +
			"With a conflict that no flag settles, it applies nothing and exits with 1.\n" +
			"Ours is the branch that is written, and theirs is SOURCE.",
		Example: "  tarn merge etl --into main\n  tarn merge etl --theirs sales.orders\n  tarn merge etl --combine-appends --dry-run",
	}, func(ctx context.Context, s *session) (*client.MergeResult, error) {
		m.incoming = m.args[0]
		return s.client.Merge(ctx, m.args[0], m.MergeOptions)
	})
	g.refFlag(cmd, client.RefBranch, &m.Into, "into", "write to `BRANCH` (default: the default branch, whatever TARN_REF is)")
	cmd.Flags().BoolVar(&m.CombineAppends, "combine-appends", false, "where both sides changed a table and SOURCE only appended, keep the rows of both")
	return withoutRef(cmd, "name the branch to write with --into")
}

func newCherryPickCommand(g *globals) *cobra.Command {
	m := &merging{verb: "cherry-pick", past: "Cherry-picked", incoming: "the picked commit"}
	return m.command(g, &cobra.Command{
		Use:     "cherry-pick COMMIT...",
		Short:   "Make the changes of some commits again, on the branch in --ref",
		Example: "  tarn cherry-pick etl~1 etl --ref main",
	}, func(ctx context.Context, s *session) (*client.MergeResult, error) {
		m.Into = s.ref
		return s.client.CherryPick(ctx, m.args, m.MergeOptions)
	})
}

func newRevertCommand(g *globals) *cobra.Command {
	m := &merging{verb: "revert", past: "Reverted", incoming: "the revert"}
	return m.command(g, &cobra.Command{
		Use:        "revert COMMIT",
		Short:      "Undo one commit in a new commit, on the branch in --ref",
		SuggestFor: []string{"undo", "rollback"},
	}, func(ctx context.Context, s *session) (*client.MergeResult, error) {
		m.Into = s.ref
		return s.client.Revert(ctx, m.args[0], m.MergeOptions)
	})
}

func (m *merging) command(g *globals, cmd *cobra.Command, call func(context.Context, *session) (*client.MergeResult, error)) *cobra.Command {
	flags := cmd.Flags()
	flags.BoolVar(&m.DryRun, "dry-run", false, "show what would happen, and apply nothing")
	flags.StringArrayVar(&m.ours, "ours", nil, "in a conflict over `NAME`, keep what the written branch has (repeatable)")
	flags.StringArrayVar(&m.theirs, "theirs", nil, "in a conflict over `NAME`, take what comes in (repeatable)")
	flags.StringVar(&m.prefer, "prefer", "", "settle every other conflict for `SIDE`: ours or theirs")
	flags.StringVarP(&m.Message, "message", "m", "", "record `TEXT` as the commit's message")
	addExpectFlag(cmd, &m.ExpectedHead, "the written branch")
	g.addAuthorFlag(cmd)
	for _, name := range []string{"ours", "theirs"} {
		_ = cmd.RegisterFlagCompletionFunc(name, func(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			return g.complete(cmd.Context(), typed, ".", &tableKind)
		})
	}
	_ = cmd.RegisterFlagCompletionFunc("prefer", cobra.FixedCompletions([]string{"ours", "theirs"}, cobra.ShellCompDirectiveNoFileComp))
	_ = cmd.RegisterFlagCompletionFunc("message", cobra.NoFileCompletions)

	cmd.RunE = g.run(func(ctx context.Context, s *session, args []string) error {
		m.args, m.author = args, g.author
		if err := m.parseChoices(); err != nil {
			return err
		}
		// This comes first, so that nothing can fail after the branch has changed.
		info, err := s.client.LoadCatalog(ctx)
		if err != nil {
			return err
		}
		result, err := call(ctx, s)
		if m.target = cmp.Or(m.Into, info.DefaultBranch); result == nil {
			return s.explainRef(ctx, err, append([]string{m.target}, args...)...)
		}
		return m.report(s, result, err)
	})
	return g.onRefs("", cmd)
}

func (m *merging) parseChoices() (err error) {
	if m.DefaultSide = client.Side(m.prefer); m.prefer != "" && m.DefaultSide != client.SideOurs && m.DefaultSide != client.SideTheirs {
		return usagef("--prefer takes ours or theirs, not %q", m.prefer)
	}
	if m.Ours, err = parseNames(m.ours); err == nil {
		m.Theirs, err = parseNames(m.theirs)
	}
	return err
}

func parseNames(names []string) (paths [][]string, err error) {
	paths = make([][]string, len(names))
	for i, name := range names {
		if paths[i], err = parseName(name); err != nil {
			return nil, err
		}
	}
	return paths, nil
}
