package catalog

import (
	"context"
	"slices"
	"unicode"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// A search walks the keys that have ever had one of its words, the leading one, and judges
// what the snapshot has at each. Then it walks what has a label with that word. An entry is
// reported at the first place where the walk can meet it, so pages need no memory of each other.

// Limits on a search.
const (
	MaxSearchWords = 16
	// maxCandidates bounds the work for one page, which may so be short and not the last.
	maxCandidates = 2000
	// rarityProbe is how many rows of each word are counted, to choose the leading one.
	rarityProbe = 500
)

// Hit is an entry that has every word of a search.
type Hit struct {
	Kind Kind
	Path Path
	// These say where the words are. InName covers its namespaces' names, and InComment its columns' comments.
	InName, InComment bool
	Columns, Labels   []string
}

// SearchCursor is where a search has got to. The zero value is its start.
type SearchCursor struct {
	Word string `json:"word"` // the leading one
	// Label is the id of the label being walked, once the terms have been. Name is then an entry's id.
	Label  string `json:"label,omitzero"`
	Term   string `json:"term,omitzero"`
	Parent string `json:"parent,omitzero"`
	Name   string `json:"name,omitzero"`
}

// Search returns up to limit entries in which each word of text starts a word of a name, a column,
// a comment or a label. next is nil after the last page. It reads no metadata file.
func (b *Branch) Search(ctx context.Context, text string, from SearchCursor, limit int) (hits []Hit, next *SearchCursor, err error) {
	s := &search{Branch: b, at: from, limit: limit}
	if s.words, err = searchWords(text); err != nil {
		return nil, nil, err
	}
	if from != (SearchCursor{}) && (!slices.Contains(s.words, from.Word) || !storable(from.Label+from.Term+from.Parent+from.Name)) {
		return nil, nil, refuse(ErrInvalid, "Invalid page token: it is not from this search")
	}
	if err := s.begin(ctx); err != nil {
		return nil, nil, err
	}
	for more := true; more; {
		// A cursor names a key, so for a caller who may not see them all it stops only at a hit.
		if s.full() || s.looked >= maxCandidates && b.mayAll(auth.Read) {
			return s.hits, &s.at, s.stillKept(ctx)
		}
		step := s.walkTerms
		if s.at.Label != "" {
			step = s.walkLabel
		}
		// Where most candidates fail, larger steps save queries.
		if more, err = step(ctx, min(max(limit, s.looked), maxCandidates)); err != nil {
			return nil, nil, err
		}
	}
	return s.hits, nil, s.stillKept(ctx)
}

// stillKept fails if a pruning may have taken terms that the search should have found.
func (s *search) stillKept(ctx context.Context) error {
	return s.svc.ledger.CheckKept(ctx, s.entries.Point())
}

func searchWords(text string) (words []string, _ error) {
	for run := range runsOf(text) {
		if word := asWord(run); !slices.Contains(words, word) {
			if words = append(words, word); len(words) > MaxSearchWords {
				return nil, refuse(ErrInvalid, "A search may have at most %d words", MaxSearchWords)
			}
		}
	}
	if len(words) == 0 {
		return nil, refuse(ErrInvalid, "A search needs a letter or a digit")
	}
	return words, nil
}

// search is the work on one page.
type search struct {
	*Branch
	words          []string
	entries, marks ledger.Snapshot
	rights         *judge  // of entries
	labels         []Label // those that have any of the words, in order of id
	at             SearchCursor
	limit, looked  int
	hits           []Hit
}

func (s *search) full() bool { return len(s.hits) >= s.limit }

func (s *search) begin(ctx context.Context) (err error) {
	if s.entries, err = s.snapshot(ctx); err != nil {
		return err
	}
	s.rights = s.Branch.judge(s.entries)
	if err := s.findLabels(ctx); err != nil || s.at.Word != "" {
		return err
	}
	// The rarest word leads. Of words that are equally common, the longest.
	leading, fewest := s.words[0], rarityProbe+1
	for _, word := range s.words {
		var rows []store.IndexRow
		if len(s.words) > 1 && s.mayAll(auth.Read) { // The choice would tell others of words that they may not see.
			if rows, err = s.listTerms(ctx, SearchCursor{Word: word}, rarityProbe); err != nil {
				return err
			}
		}
		if len(rows) < fewest || len(rows) == fewest && len(word) > len(leading) {
			leading, fewest = word, len(rows)
		}
	}
	s.at.Word = leading
	return nil
}

func (s *search) listTerms(ctx context.Context, at SearchCursor, limit int) ([]store.IndexRow, error) {
	after := store.IndexRow{Owner: s.control, Value: max(at.Term, at.Word), Key: store.Key{Parent: at.Parent, Name: at.Name}}
	return s.svc.ledger.ListTerms(ctx, store.TermQuery{After: after, Below: at.Word + string(unicode.MaxRune), Limit: limit})
}

// walkTerms takes up to n steps, and reports whether the search has more.
func (s *search) walkTerms(ctx context.Context, n int) (more bool, _ error) {
	terms, err := s.listTerms(ctx, s.at, n)
	if err != nil {
		return false, err
	}
	keys := make([]store.Key, len(terms))
	for i, term := range terms {
		keys[i] = term.Key
	}
	rows, err := s.entries.GetMany(ctx, keys)
	if err != nil {
		return false, err
	}
	candidates, err := candidatesOf(ctx, s, rows)
	if err != nil {
		return false, err
	}
	for i, term := range terms {
		if s.full() {
			return true, nil
		}
		s.looked, s.at.Term, s.at.Parent, s.at.Name = s.looked+1, term.Value, term.Parent, term.Name
		if c, live := candidates[term.Key]; live && (i == 0 || term != terms[i-1]) && c.firstTerm(s.at.Word) == term.Value {
			s.judge(c)
		}
	}
	return len(terms) == n || s.nextLabel(), nil
}

// walkLabel is walkTerms for the entries that have a label.
func (s *search) walkLabel(ctx context.Context, n int) (more bool, _ error) {
	labelled, err := s.marks.List(ctx, store.Query{Parent: labelledParent(s.at.Label), After: s.at.Name, Limit: n})
	if err != nil {
		return false, err
	}
	ids := make([]string, len(labelled))
	for i, row := range labelled {
		ids[i] = row.Name
	}
	rows, err := s.locate(ctx, s.entries, ids)
	if err != nil {
		return false, err
	}
	candidates, err := candidatesOf(ctx, s, rows)
	if err != nil {
		return false, err
	}
	for _, id := range ids {
		if s.full() {
			return true, nil
		}
		s.looked, s.at.Name = s.looked+1, id
		if c, live := candidates[id]; live && c.firstTerm(s.at.Word) == "" && c.firstLabel(s.at.Word) == s.at.Label {
			s.judge(c)
		}
	}
	return len(ids) == n || s.nextLabel(), nil
}

// nextLabel moves to the next label that has the leading word, if there is one.
func (s *search) nextLabel() bool {
	for _, label := range s.labels {
		if label.id > s.at.Label && hasWordStarting(label.Name, s.at.Word) {
			s.at = SearchCursor{Word: s.at.Word, Label: label.id}
			return true
		}
	}
	return false
}
