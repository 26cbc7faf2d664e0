package catalog

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// identity is what makes entries of different commits the same entry. For a table or
// a view it is the id, so its name is one more field: by name, a rename on each side of
// a merge would leave two tables with one set of files. For a namespace it is the key,
// so that two branches which each make a namespace have made the same one.
type identity string

func namespaceAt(key store.Key) identity {
	return identity("\x00" + key.Parent + "\x00" + key.Name)
}

// isHidden reports a key of a branch that no name can spell, and that nothing shows as an entry.
func isHidden(key store.Key) bool { return strings.HasPrefix(key.Parent, historyKey.Parent) }

// tree is part of a commit: the entries at some set of keys.
type tree map[identity]*store.Row

func treeOf(rows map[store.Key]store.Row) tree {
	t := make(tree, len(rows))
	for key, row := range rows {
		switch {
		case isHidden(key):
		case row.Kind == Namespace:
			t[namespaceAt(key)] = &row
		default:
			t[identity(row.ID)] = &row
		}
	}
	return t
}

// stagedTrees returns the entries at keys as tx found them, and as it would leave them.
func stagedTrees(ctx context.Context, tx *ledger.Tx, keys []store.Key) (before, after tree, _ error) {
	if err := tx.Reader().Prefetch(ctx, keys); err != nil {
		return nil, nil, err
	}
	sides := [2]map[store.Key]store.Row{{}, {}}
	for i, get := range []getter{tx.Before, tx.Get} {
		for _, key := range keys {
			if entry, err := get(ctx, key); err != nil {
				return nil, nil, err
			} else if entry != nil {
				sides[i][key] = entry.Row
			}
		}
	}
	return treeOf(sides[0]), treeOf(sides[1]), nil
}

// without returns t, or a copy that lacks the identities that are set in some.
func (t tree) without(some map[identity]bool) tree {
	if len(some) > 0 {
		t = maps.Clone(t)
		maps.DeleteFunc(t, func(id identity, _ *store.Row) bool { return some[id] })
	}
	return t
}

// identities returns those in any of the trees, in order.
func identities(trees ...tree) []identity {
	all := map[identity]bool{}
	for _, t := range trees {
		for id := range t {
			all[id] = true
		}
	}
	return slices.Sorted(maps.Keys(all))
}

// same compares two states of one identity. Nil is absence.
func same(a, b *store.Row) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Key == b.Key && bytes.Equal(a.Body, b.Body)
}

func parentKey(key store.Key) (store.Key, bool) {
	ancestors := key.Ancestors()
	if len(ancestors) == 0 {
		return store.Key{}, false
	}
	return ancestors[len(ancestors)-1], true
}
