package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

// completionTimeout keeps a slow server from freezing the user's shell.
const completionTimeout = 2 * time.Second

func (g *globals) completeNamespace(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return g.complete(cmd.Context(), typed, "", nil)
}

func (g *globals) completeEntry(k kind) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return g.complete(cmd.Context(), typed, ".", &k)
	}
}

// completeRename offers entries for the old name, and namespaces for the new.
func (g *globals) completeRename(k kind) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) == 1 {
			return g.complete(cmd.Context(), typed, ".", nil)
		}
		return g.completeEntry(k)(cmd, args, typed)
	}
}

// complete finishes the last part of a dotted name, as shells do for paths. It
// offers namespaces, each followed by suffix, and entries of kind k if not nil.
// A failure offers nothing, since there is nowhere to report it.
func (g *globals) complete(ctx context.Context, typed, suffix string, k *kind) ([]cobra.Completion, cobra.ShellCompDirective) {
	directive := cobra.ShellCompDirectiveNoFileComp
	s, err := g.connect()
	if err != nil {
		return nil, directive
	}
	var parent client.Namespace
	if dot := strings.LastIndexByte(typed, '.'); dot >= 0 {
		if parent, err = parseName(typed[:dot]); err != nil {
			return nil, directive
		}
	}
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()

	var offers []cobra.Completion
	offer := func(parts []string, suffix string) bool {
		// Some shells expand what they are offered, and so would run a name that
		// holds a backtick or "$(".
		name := formatName(parts)
		if !strings.HasPrefix(name, typed) || shellWord(name) != name {
			return false
		}
		offers = append(offers, name+suffix)
		return true
	}
	children, _ := s.children(ctx, parent)
	for _, child := range children {
		if offer(child, suffix) {
			directive |= cobra.ShellCompDirectiveNoSpace // The name may go on.
		}
	}
	if k != nil && parent != nil {
		ids, _ := s.entries(ctx, *k, scope{root: parent})
		for _, id := range ids {
			offer(partsOf(id), "")
		}
	}
	return offers, directive
}

// completeRef offers the refs of one kind, or of both.
func (g *globals) completeRef(kind client.RefKind) cobra.CompletionFunc {
	return g.completeWord(func(ctx context.Context, s *session, _ []string) (names []string) {
		for ref, err := range s.client.ListRefs(ctx, kind) {
			if err == nil {
				names = append(names, ref.Name)
			}
		}
		return names
	})
}

// completeWord offers those of a list of names that are safe in any shell. The list gets the arguments so far.
func (g *globals) completeWord(list func(context.Context, *session, []string) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) (offers []cobra.Completion, _ cobra.ShellCompDirective) {
		s, err := g.connect()
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		for _, name := range list(ctx, s, args) {
			if strings.HasPrefix(name, typed) && shellWord(name) == name {
				offers = append(offers, name)
			}
		}
		return offers, cobra.ShellCompDirectiveNoFileComp
	}
}
