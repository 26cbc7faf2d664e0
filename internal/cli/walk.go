package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

// scope is the part of the namespace tree that a list command covers.
type scope struct {
	root      client.Namespace // Nil for the whole catalog.
	recursive bool
}

func (sc *scope) addFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&sc.recursive, "recursive", "r", false, "include the namespaces nested in NAMESPACE")
}

func (sc *scope) parse(args []string) (err error) {
	if len(args) == 0 {
		sc.recursive = true
		return nil
	}
	sc.root, err = parseName(args[0])
	return err
}

// suffix ends a sentence about the scope.
func (sc *scope) suffix() string {
	if sc.root == nil {
		return "."
	}
	return " in " + display(sc.root) + "."
}

// namespaces returns the namespaces under the scope's root, sorted, each before
// its children.
func (s *session) namespaces(ctx context.Context, sc scope) ([]client.Namespace, error) {
	children, err := s.children(ctx, sc.root)
	if err != nil || !sc.recursive {
		return children, err
	}
	var all []client.Namespace
	for _, child := range children {
		below, err := s.namespaces(ctx, scope{root: child, recursive: true})
		if errors.Is(err, client.ErrNotFound) {
			continue // Dropped since its parent was listed.
		}
		if err != nil {
			return nil, err
		}
		all = append(append(all, child), below...)
	}
	return all, nil
}

// children returns the namespaces directly under parent, sorted. Each is longer
// than parent and starts with it, which is what makes a walk end.
func (s *session) children(ctx context.Context, parent client.Namespace) ([]client.Namespace, error) {
	children, err := collect(s.client.ListNamespaces(ctx, parent))
	if err != nil {
		return nil, err
	}
	for _, child := range children {
		if len(child) <= len(parent) || !slices.Equal(child[:len(parent)], parent) {
			return nil, fmt.Errorf("the server lists %s under %s, where it cannot be", display(child), display(parent))
		}
	}
	slices.SortFunc(children, slices.Compare)
	return children, nil
}

// entries returns the tables or views in the scope, by namespace and then name.
func (s *session) entries(ctx context.Context, k kind, sc scope) ([]client.Identifier, error) {
	var all []client.Identifier
	var err error
	if sc.root != nil {
		if all, err = collect(k.list(s.client, ctx, sc.root)); err != nil {
			return nil, err
		}
	}
	if sc.recursive {
		nested, err := s.namespaces(ctx, sc)
		if err != nil {
			return nil, err
		}
		for _, ns := range nested {
			ids, err := collect(k.list(s.client, ctx, ns))
			if err != nil && !errors.Is(err, client.ErrNotFound) {
				return nil, err
			}
			all = append(all, ids...)
		}
	}
	slices.SortFunc(all, func(a, b client.Identifier) int {
		return cmp.Or(slices.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return all, nil
}

func collect[T any](seq iter.Seq2[T, error]) ([]T, error) {
	var items []T
	for item, err := range seq {
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}
