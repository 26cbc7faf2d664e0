package migrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// wave numbers the groups of entries that can be brought at once. Namespaces go before the tables
// and views beside them, so that a name which both have is not given to whichever is quicker.
func (e Entry) wave() int {
	if e.Kind == Namespace {
		return 2 * len(e.Path)
	}
	return 2*len(e.Path) + 1
}

// plan adds the namespaces that exist only because something is in them, and sorts by wave.
func plan(entries []Entry) []Entry {
	listed := map[string]bool{}
	for _, entry := range entries {
		if entry.Kind == Namespace {
			listed[pathKey(entry.Path)] = true
		}
	}
	all := slices.Clone(entries)
	for _, entry := range entries {
		for depth := min(len(entry.Path)-1, maxDepth); depth > 0 && !listed[pathKey(entry.Path[:depth])]; depth-- {
			listed[pathKey(entry.Path[:depth])] = true
			all = append(all, Entry{Kind: Namespace, Path: entry.Path[:depth]})
		}
	}
	slices.SortFunc(all, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.wave(), b.wave()), slices.Compare(a.Path, b.Path), cmp.Compare(a.Kind, b.Kind))
	})
	refuseTwins(all)
	return all
}

// refuseTwins leaves behind the names that share a metadata file: as two tables they would drift apart over one set
// of files. The server refuses a second name too, but not in a dry run, nor one that arrives beside the first.
func refuseTwins(entries []Entry) {
	firsts := map[string]*Entry{}
	for i := range entries {
		entry := &entries[i]
		if entry.Location == "" || entry.Fault != nil {
			continue
		}
		if first := firsts[entry.Location]; first == nil {
			firsts[entry.Location] = entry
		} else {
			entry.Fault = twinOf(first)
			first.Fault = cmp.Or(first.Fault, twinOf(entry))
		}
	}
}

func twinOf(other *Entry) error {
	return fmt.Errorf("the source gives the same metadata file for %s; correct or remove one of them", strings.Join(other.Path, "."))
}
