package catalog

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tarncatalog/tarn/internal/store"
)

// candidate is a live entry that a search has come to.
type candidate struct {
	row    store.Row
	text   searchText
	labels []Label // those of search.labels that it, or a column of it, was given
}

func storable(text string) bool { return utf8.ValidString(text) && !strings.Contains(text, "\x00") }

func (s *search) findLabels(ctx context.Context) error {
	defined, err := s.definedLabels(ctx)
	if err != nil {
		return err
	}
	s.labels = slices.DeleteFunc(defined, func(label Label) bool {
		return !slices.ContainsFunc(s.words, func(word string) bool { return hasWordStarting(label.Name, word) })
	})
	slices.SortFunc(s.labels, func(a, b Label) int { return cmp.Compare(a.id, b.id) })
	s.marks, err = s.svc.ledger.Snapshot(ctx, s.control)
	return err
}

func candidatesOf[K comparable](ctx context.Context, s *search, rows map[K]store.Row) (map[K]candidate, error) {
	if err := hideAmong(ctx, s.rights, rows); err != nil {
		return nil, err
	}
	var keys []store.Key
	for _, row := range rows {
		if len(s.labels) > 0 {
			keys = append(keys, marksKey(row.ID))
		}
	}
	marked, err := s.marks.GetMany(ctx, keys)
	if err != nil {
		return nil, err
	}
	candidates := make(map[K]candidate, len(rows))
	for at, row := range rows {
		c := candidate{row: row, text: searchedIn(row).text()}
		if stored, has := marked[marksKey(row.ID)]; has {
			marks, err := decodeRow[marksBody](stored)
			if err != nil {
				return nil, err
			}
			given := marks.labelIDs()
			c.labels = slices.DeleteFunc(slices.Clone(s.labels), func(label Label) bool { return !given[label.id] })
		}
		candidates[at] = c
	}
	return candidates, nil
}

// firstTerm returns the lowest of the entry's terms that starts with prefix, if any does.
func (c candidate) firstTerm(prefix string) (first string) {
	for word := range c.text.words(c.row.Key) {
		if strings.HasPrefix(word, prefix) && (first == "" || word < first) {
			first = word
		}
	}
	return first
}

// firstLabel is firstTerm for labels. It returns an id.
func (c candidate) firstLabel(prefix string) string {
	for _, label := range c.labels {
		if hasWordStarting(label.Name, prefix) {
			return label.id
		}
	}
	return ""
}

// judge reports the candidate if it has every word.
func (s *search) judge(c candidate) {
	found := map[string]bool{}
	holdsAny := func(text string) (holds bool) {
		for word := range wordsOf(text) {
			for _, wanted := range s.words {
				if strings.HasPrefix(word, wanted) {
					holds, found[wanted] = true, true
				}
			}
		}
		return holds
	}
	hit := Hit{Kind: c.row.Kind, Path: pathOf(c.row.Key)}
	hit.InName, hit.InComment = holdsAny(hit.Path.asParent()), holdsAny(c.text.Comments)
	for _, column := range c.text.Columns {
		if holdsAny(column) {
			hit.Columns = append(hit.Columns, column)
		}
	}
	for _, label := range c.labels {
		if holdsAny(label.Name) {
			hit.Labels = append(hit.Labels, label.Name)
		}
	}
	if slices.Sort(hit.Labels); len(found) == len(s.words) {
		s.hits = append(s.hits, hit)
	}
}
