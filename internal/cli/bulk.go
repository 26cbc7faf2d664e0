package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

func newBulkCommand(g *globals) *cobra.Command {
	update, u := newBulkChangeCommand(g, &cobra.Command{
		Use:        "update",
		Short:      "Set and unset properties of every entry that matches",
		SuggestFor: []string{"set"},
		Example: `  tarn bulk update --where 'kind == "table" && owner == "finance"' --set retention=7y
  tarn bulk update --where '"n" in properties' --set-expr 'n=string(int(properties["n"]) + 1)'`,
	})
	u.edits.add(update)
	drop, d := newBulkChangeCommand(g, &cobra.Command{
		Use:        "delete",
		Short:      "Drop every entry that matches",
		SuggestFor: []string{"drop"},
		Example:    `  tarn bulk delete --where 'namespace.name == "scratch" && updated < now - duration("720h")'`,
	})
	d.bulk.Delete = true
	drop.Flags().BoolVar(&d.bulk.Purge, "purge", false, "have the server delete the files of the tables too")

	group := &cobra.Command{Use: "bulk", Short: "List, update or drop all the entries for which a condition holds"}
	group.AddCommand(newBulkListCommand(g), update, drop, newResumeCommand(g))
	return group
}

func addWhereFlag(cmd *cobra.Command, where *string) {
	onceFlag(cmd, where, "where", "take the entries for which the condition `CEL` holds (required)")
}

func checkWhere(where string) error {
	if strings.TrimSpace(where) == "" {
		return usagef(`give a condition, as in --where 'kind == "table"'`)
	}
	return nil
}

// editFlags reads what a bulk update or a rule does to properties.
type editFlags struct{ set, setExpr, unset []string }

func (f *editFlags) add(cmd *cobra.Command) {
	listFlag(cmd, &f.set, "set", "set a property, as `KEY=VALUE`")
	listFlag(cmd, &f.setExpr, "set-expr", "set a property to the string that an expression gives, as `KEY=CEL`")
	listFlag(cmd, &f.unset, "unset", "remove the property `KEY`")
}

func (f *editFlags) given() bool { return len(f.set)+len(f.setExpr)+len(f.unset) > 0 }

func (f *editFlags) edits() (client.PropertyEdits, error) {
	set, err := parseProperties(f.set)
	setExpr, exprErr := parseProperties(f.setExpr)
	return client.PropertyEdits{Set: set, SetExpr: setExpr, Remove: f.unset}, cmp.Or(err, exprErr)
}

// bulkChange is bulk update or bulk delete.
type bulkChange struct {
	cmd          *cobra.Command
	bulk         client.Bulk
	edits        editFlags
	explain, yes bool
}

func newBulkChangeCommand(g *globals, cmd *cobra.Command) (*cobra.Command, *bulkChange) {
	c := &bulkChange{cmd: cmd}
	cmd.RunE = g.run(c.run)
	addWhereFlag(cmd, &c.bulk.Where)
	flags := cmd.Flags()
	flags.IntVar(&c.bulk.BatchSize, "batch-size", 0, "put `N` matches in each commit (default 500)")
	_ = cmd.RegisterFlagCompletionFunc("batch-size", cobra.NoFileCompletions)
	flags.BoolVar(&c.bulk.Atomic, "atomic", false, "make one commit, or none if any match is refused")
	flags.BoolVar(&c.explain, "explain", false, "print the plan, and change nothing")
	flags.BoolVar(&c.yes, "yes", false, "apply the change without asking")
	g.addAuthorFlag(cmd)
	return tarnOnly(cmd), c
}

func (c *bulkChange) parse() (err error) {
	switch sized := c.cmd.Flags().Changed("batch-size"); {
	case sized && c.bulk.BatchSize < 1:
		return usagef("--batch-size must be at least 1")
	case sized && c.bulk.Atomic:
		return usagef("--atomic makes one commit, so it takes no --batch-size")
	case !c.bulk.Delete && !c.edits.given():
		return usagef("give --set, --set-expr or --unset")
	}
	c.bulk.PropertyEdits, err = c.edits.edits()
	return cmp.Or(checkWhere(c.bulk.Where), err)
}

func (c *bulkChange) run(ctx context.Context, s *session, _ []string) error {
	if err := c.parse(); err != nil {
		return err
	}
	plan, err := s.client.ExplainBulk(ctx, c.bulk)
	if err != nil {
		return beforeRun(err)
	} else if c.explain {
		return printPlan(s, c.bulk, plan)
	}
	found, err := findMatches(ctx, s, c.bulk.Where, newProgressBar(c.cmd.ErrOrStderr()))
	switch {
	case err != nil:
		return err
	case found.Matched == 0:
		s.note = "Nothing matches, so nothing was changed."
		if !s.asJSON {
			return nil
		}
		return s.json(found)
	case c.bulk.Atomic && found.Matched > int64(plan.BatchSize):
		return withHint(fmt.Errorf("%d entries match, and an atomic run takes at most %d", found.Matched, plan.BatchSize), "Narrow the condition, or leave out --atomic.")
	case c.yes:
	case !isTerminal(c.cmd.InOrStdin()):
		s.note = "Nothing was changed. To apply this, repeat the command with --yes."
		if s.asJSON {
			return s.json(found)
		}
		found.print(s.printer, c.bulk)
		return nil
	case !found.confirm(c.cmd, c.bulk, s.ref):
		return errors.New("not confirmed, so nothing was changed")
	}
	c.bulk.Scan = found.scan
	run, err := s.client.StartBulk(ctx, c.bulk)
	if err != nil {
		return beforeRun(err)
	}
	return followRun(ctx, s, c.cmd, run, found.Matched)
}

// beforeRun explains the failure of a request that changes no entry, even if it lands.
func beforeRun(err error) error {
	if errors.Is(err, client.ErrOutcomeUnknown) {
		return withHint(err, "No entry was changed. Try again.")
	}
	return err
}

func printPlan(s *session, bulk client.Bulk, plan *client.BulkPlan) error {
	if s.asJSON {
		return s.json(plan)
	}
	details := func(title string, items []string) {
		if len(items) == 0 {
			items = []string{"nothing"}
		}
		s.table("   ", factRows(title, items))
	}
	s.line("1. Scan the branch as it is now, without locks.")
	details("In SQL:", plan.InSQL)
	s.line("   On the node:  the whole condition, on what SQL returns")
	if bulk.Atomic {
		s.line("2. Lock only the matches, by id and in one order: all at once, up to %d.", plan.BatchSize)
	} else {
		s.line("2. Lock only the matches, by id and in one order: %d at a time.", plan.BatchSize)
	}
	s.line("3. Read each again and test the condition again. Skip what has gone or no longer matches.")
	details("Also read, and checked by the commit:", plan.Reads)
	action, commits := "Edit each as it is then", "one commit for each batch"
	if bulk.Purge {
		action = "Drop each, purging tables"
	} else if bulk.Delete {
		action = "Drop each"
	}
	if bulk.Atomic {
		commits = "one commit, or none if any is refused"
	}
	s.line("4. %s, run the rules, and make %s.", action, commits)
	return nil
}
