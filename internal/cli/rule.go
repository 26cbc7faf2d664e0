package cli

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

func newRuleCommand(g *globals) *cobra.Command {
	list := &cobra.Command{Use: "list", Short: "List the catalog's rules", SuggestFor: []string{"ls"}, RunE: g.run(listRules)}
	remove := &cobra.Command{Use: "remove NAME", Short: "Remove a rule", SuggestFor: []string{"drop", "delete", "rm"}, RunE: g.run(removeRule)}
	g.addAuthorFlag(remove)
	group := &cobra.Command{Use: "rule", Short: "Refuse or edit the writes for which a condition holds"}
	for _, cmd := range []*cobra.Command{tarnOnly(newAddRuleCommand(g)), tarnOnly(list), tarnOnly(remove, g.completeWord(ruleNames))} {
		group.AddCommand(withoutRef(cmd, "a rule is for every branch, and its condition can test ref"))
	}
	return group
}

func newAddRuleCommand(g *globals) *cobra.Command {
	var rule client.Rule
	var edits editFlags
	cmd := &cobra.Command{
		Use:        "add NAME",
		Short:      "Add a rule, which every write to the catalog then meets",
		SuggestFor: []string{"create"},
		Example: `  tarn rule add keep-orders --when 'operation == "drop" && old.path == "sales.orders"' --refuse 'Billing reads it'
  tarn rule add tier --when 'operation == "create" && !("tier" in new.properties)' --set tier=hot`,
	}
	cmd.RunE = g.run(func(ctx context.Context, s *session, args []string) (err error) {
		if rule.Name = args[0]; strings.TrimSpace(rule.When) == "" {
			return usagef(`give a condition, as in --when 'operation == "drop"'`)
		} else if cmd.Flags().Changed("refuse") == edits.given() {
			return usagef("give either --refuse, or some of --set, --set-expr and --unset")
		}
		if rule.PropertyEdits, err = edits.edits(); err != nil {
			return err
		}
		if err := s.client.AddRule(ctx, rule); errors.Is(err, client.ErrAlreadyExists) {
			return withHint(err, "To replace it, add the new rule under another name, and then run: %s", s.catalogCommand("rule", "remove", shellWord(rule.Name)))
		} else if err != nil {
			return err
		}
		return s.result(rule, "Added rule %s", shellWord(rule.Name))
	})
	onceFlag(cmd, &rule.When, "when", "act on each change for which the condition `CEL` holds (required)")
	onceFlag(cmd, &rule.Refuse, "refuse", "refuse the write, with `MESSAGE`")
	edits.add(cmd)
	g.addAuthorFlag(cmd)
	return cmd
}

func ruleNames(ctx context.Context, s *session, _ []string) []string {
	all, _ := s.client.ListRules(ctx)
	return namesOf(all, func(r client.Rule) string { return r.Name })
}

func listRules(ctx context.Context, s *session, _ []string) error {
	all, err := s.client.ListRules(ctx)
	if err != nil {
		return err
	}
	return listing(s, all, "No rules.", []string{"NAME", "WHEN", "THEN"}, func(r client.Rule) []string {
		return []string{shellWord(r.Name), r.When, ruleFlags(r)}
	})
}

// ruleFlags writes what a rule does as "rule add" takes it.
func ruleFlags(r client.Rule) string {
	if r.Refuse != "" {
		return "--refuse " + shellWord(r.Refuse)
	}
	var flags []string
	add := func(flag string, values map[string]string) {
		for _, key := range slices.Sorted(maps.Keys(values)) {
			flags = append(flags, flag, shellWord(key)+"="+shellWord(values[key]))
		}
	}
	add("--set", r.Set)
	add("--set-expr", r.SetExpr)
	for _, key := range r.Remove {
		flags = append(flags, "--unset", shellWord(key))
	}
	return strings.Join(flags, " ")
}

func removeRule(ctx context.Context, s *session, args []string) error {
	if err := s.client.RemoveRule(ctx, args[0]); refusedAs(err, "NoSuchRuleException") {
		ctx, cancel := context.WithTimeout(ctx, hintTimeout)
		defer cancel()
		return suggest(err, args[0], ruleNames(ctx, s, nil), "rules", s.catalogCommand("rule", "list"))
	} else if err != nil {
		return err
	}
	return s.result(wordJSON{args[0]}, "Removed rule %s", shellWord(args[0]))
}
