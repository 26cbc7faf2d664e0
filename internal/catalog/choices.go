package catalog

import (
	"slices"

	"github.com/tarncatalog/tarn/internal/store"
)

// unmatched returns the paths of the choices that name nothing that came in or was in conflict.
// Such a choice is most likely misspelt, and Default would then discard what it was meant to keep.
func (r MergeResult) unmatched(choices []Choice) (paths []Path) {
	if len(choices) == 0 {
		return nil
	}
	known := map[store.Key]bool{}
	for _, path := range r.Offered {
		known[path.key()] = true
	}
	for _, c := range r.Conflicts {
		if known[c.Path.key()] = true; c.Reason == NamespaceGone {
			known[c.Path.Parent().key()] = true
		}
	}
	for _, choice := range choices {
		if key := choice.Path.key(); !known[key] {
			known[key], paths = true, append(paths, slices.Clone(choice.Path))
		}
	}
	return paths
}
