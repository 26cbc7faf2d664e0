package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

// refCommands are the commands for branches, or the same for tags.
type refCommands struct {
	kind             client.RefKind
	from, to, expect string
}

func newRefCommand(g *globals, kind client.RefKind) *cobra.Command {
	r, noun, plural := &refCommands{kind: kind}, string(kind), pluralOf(kind)
	create := g.onRefs(kind, &cobra.Command{
		Use: "create NAME", Short: "Make a " + noun + " of the whole catalog", RunE: g.run(r.create),
		Example: "  tarn " + noun + " create monday --from main",
	})
	create.ValidArgsFunction = cobra.NoFileCompletions
	g.refFlag(create, "", &r.from, "from", "start at `REVISION` (default --ref, or the default branch)")

	list := g.onRefs(kind, &cobra.Command{Use: "list", Short: "List the " + plural, SuggestFor: []string{"ls"}, RunE: g.run(r.list)})
	reset := g.onRefs(kind, &cobra.Command{Use: "reset NAME", Short: "Move a " + noun + " to another commit", RunE: g.run(r.reset)})
	g.refFlag(reset, "", &r.to, "to", "move it to `REVISION` (required)")
	remove := g.onRefs(kind, &cobra.Command{
		Use: "delete NAME", Short: "Delete a " + noun + ", and keep its commits", SuggestFor: []string{"drop", "remove", "rm"}, RunE: g.run(r.delete),
	})
	restore := g.onRefs(kind, &cobra.Command{
		Use: "restore NAME", Short: "Bring back a deleted " + noun, SuggestFor: []string{"undelete"}, RunE: g.run(r.restore),
	})
	restore.ValidArgsFunction = cobra.NoFileCompletions
	for _, cmd := range []*cobra.Command{reset, remove} {
		addExpectFlag(cmd, &r.expect, "the "+noun)
	}
	for _, cmd := range []*cobra.Command{reset, remove, restore} {
		g.addAuthorFlag(withoutRef(cmd, "NAME is the "+noun))
	}
	g.addAuthorFlag(create)

	group := &cobra.Command{Use: noun, Short: "Manage the catalog's " + plural}
	group.AddCommand(create, withoutRef(list, "it lists all of the catalog's "+plural), reset, remove, restore)
	return group
}

func pluralOf(kind client.RefKind) string {
	if kind == client.RefBranch {
		return "branches"
	}
	return "tags"
}

// short cuts a commit's id to a length that stays unique among many millions.
func short(commit string) string { return commit[:min(len(commit), 12)] }

func (r *refCommands) create(ctx context.Context, s *session, args []string) error {
	name, from := args[0], cmp.Or(r.from, s.ref)
	if r.from == "" && from == name { // TARN_REF is often set before its branch is made.
		from = ""
	}
	done, err := s.client.CreateRef(ctx, r.kind, name, from)
	if errors.Is(err, client.ErrAlreadyExists) {
		return withHint(err, "Branches and tags share one set of names. Choose another, or see what it holds: %s", s.catalogCommand("log", shellWord(name)))
	} else if err != nil {
		return s.explainRef(ctx, err, from)
	}
	if from != "" {
		from = ", from " + from
	}
	s.noteSwitch(done.SwitchedCleanup)
	return s.result(done, "Created %s %s at %s%s", done.Kind, name, short(done.Head), from)
}

func (r *refCommands) list(ctx context.Context, s *session, _ []string) error {
	refs, err := collect(s.client.ListRefs(ctx, r.kind))
	if err != nil {
		return err
	}
	if s.asJSON {
		return s.json(orEmpty(refs))
	}
	if len(refs) == 0 {
		s.note = "No " + pluralOf(r.kind) + "."
	}
	rows := make([][]string, len(refs))
	for i, ref := range refs {
		if rows[i] = []string{ref.Name, short(ref.Head)}; ref.Default {
			rows[i] = append(rows[i], "default")
		}
	}
	s.table("", rows)
	return nil
}

func (r *refCommands) reset(ctx context.Context, s *session, args []string) error {
	name := args[0]
	if r.to == "" {
		return usagef("missing --to REVISION")
	}
	done, err := s.client.ResetRef(ctx, name, r.to, client.ExpectedRef{Kind: r.kind, Head: r.expect})
	if err != nil {
		return r.explain(ctx, s, err, "reset", name, r.to)
	}
	if s.asJSON {
		return s.json(done)
	}
	s.line("Reset %s %s from %s to %s", done.Kind, name, short(done.OldHead), short(done.Head))
	s.line("To undo, run: %s", s.catalogCommand(string(done.Kind), "reset", name, "--to", short(done.OldHead), "--expect", short(done.Head)))
	return nil
}

func (r *refCommands) delete(ctx context.Context, s *session, args []string) error {
	name := args[0]
	done, err := s.client.DeleteRef(ctx, name, client.ExpectedRef{Kind: r.kind, Head: r.expect})
	if err != nil {
		return r.explain(ctx, s, err, "delete", name, "")
	}
	if s.asJSON {
		return s.json(done)
	}
	s.line("Deleted %s %s, which was at %s", done.Kind, name, short(done.Head))
	s.line("To undo, run: %s", s.catalogCommand(string(done.Kind), "restore", name))
	return nil
}

func (r *refCommands) restore(ctx context.Context, s *session, args []string) error {
	name := args[0]
	done, err := s.client.RestoreRef(ctx, name)
	switch {
	case errors.Is(err, client.ErrUnknownRef):
		return withHint(err, "To see what has been deleted, run: %s", s.catalogCommand("reflog"))
	case errors.Is(err, client.ErrAlreadyExists):
		return withHint(err, "To bring back an earlier one under another name, find its commit with \"%s\", and run: %s",
			s.catalogCommand("reflog", name), s.catalogCommand(string(r.kind), "create", "NEW_NAME", "--from", "COMMIT"))
	case err != nil:
		return err
	}
	s.noteSwitch(done.SwitchedCleanup)
	return s.result(done, "Restored %s %s at %s", done.Kind, name, short(done.Head))
}

// explain adds a hint to a failed reset or delete.
func (r *refCommands) explain(ctx context.Context, s *session, err error, verb, name, to string) error {
	if errors.Is(err, client.ErrInvalid) {
		ctx, cancel := context.WithTimeout(ctx, hintTimeout)
		defer cancel()
		if ref, lookup := s.client.LoadRef(ctx, name); lookup == nil && ref.Kind != r.kind && !ref.Default {
			return withHint(err, "If you mean the %s, use: tarn %[1]s %s", ref.Kind, verb)
		}
	}
	return s.explainRef(ctx, err, name, to)
}
