package catalog

import (
	"bytes"
	"iter"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/store"
)

// How much of one entry a search sees. Each commit to a table stores both again.
const (
	MaxSearchedColumnBytes  = 32 << 10 // of its columns' names
	MaxSearchedCommentBytes = 8 << 10  // of the distinct words in its comments
)

const commentProperty = "comment"

// searchText is what a search needs of a metadata file.
type searchText struct {
	Columns []string `json:"columns,omitempty"` // their paths
	// Comments has each run of letters and digits in its own comment and its columns', once.
	Comments string `json:"comments,omitzero"`
}

func sameText(a, b document) bool {
	return bytes.Equal(a.Schema(), b.Schema()) && a.Property(commentProperty) == b.Property(commentProperty)
}

func textOf(doc document) *searchText {
	var schema columnType
	// The engine has accepted the schema. Whatever this cannot read of it is only not found.
	_ = json.Unmarshal(doc.Schema(), &schema, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	text, comments, room := &searchText{}, []string{doc.Property(commentProperty)}, MaxSearchedColumnBytes
	// Level by level, so that a limit takes the deepest first.
	for level := fieldsIn(schema, ""); len(level) > 0; level = level[1:] {
		c := level[0]
		if room -= len(c.path) + 1; room < 0 {
			break
		}
		text.Columns, comments = append(text.Columns, c.path), append(comments, c.Doc)
		level = append(level, fieldsIn(c.Type, c.path+".")...)
	}
	text.Comments = distinctRuns(comments...)
	return text
}

// fieldsIn returns the named fields that a type holds, looking through lists and maps.
func fieldsIn(t columnType, prefix string) (fields []column) {
	for _, c := range t.children {
		if c.path = prefix + c.Name; t.name == "struct" {
			fields = append(fields, c)
		} else {
			fields = append(fields, fieldsIn(c.Type, prefix)...)
		}
	}
	return fields
}

func distinctRuns(texts ...string) string {
	var out strings.Builder
	seen := map[string]bool{}
	for _, text := range texts {
		for run := range runsOf(text) {
			if !seen[run] && out.Len() < MaxSearchedCommentBytes {
				seen[run] = true
				out.WriteString(clip(run, MaxSearchedCommentBytes-out.Len()) + " ")
			}
		}
	}
	return strings.TrimSpace(out.String())
}

// searched has the members, of a body of any kind, that a search looks at.
type searched struct {
	Text       jsontext.Value `json:"text"`
	Comment    string         `json:"comment"`
	Properties struct {
		Comment string `json:"comment"`
	} `json:"properties"`
}

func searchedIn(row store.Row) (s searched) {
	_ = json.Unmarshal(row.Body, &s) // A damaged body is still found by its name.
	return s
}

func (s searched) text() (text searchText) {
	if len(s.Text) > 0 {
		_ = json.Unmarshal(s.Text, &text)
		return text
	}
	return searchText{Comments: distinctRuns(s.Comment, s.Properties.Comment)}
}

func isSearched(kind Kind) bool {
	return kind == Namespace || kind == Table || kind == View || isAsset(kind) || kind == Function || kind == DeltaTable
}

// idTerm leads from an entry's id to its keys. No word can spell it, and it sorts before them all.
func idTerm(id string) string { return "#" + clip(id, maxWordBytes) }

// Terms returns all that a live row is found by, in order.
func Terms(row store.Row) []string {
	if !isSearched(row.Kind) {
		return nil
	}
	return slices.Compact(append([]string{idTerm(row.ID)}, slices.Sorted(searchedIn(row).text().words(row.Key))...))
}

// words yields the words of the entry at key that has this text. One may come twice.
func (t searchText) words(key store.Key) iter.Seq[string] {
	return wordsOf(strings.Join(append([]string{key.Parent, key.Name, t.Comments}, t.Columns...), " "))
}

// newTerms is ledger.Options.Terms. It is quick to see that an ordinary commit brings none.
func newTerms(before, after store.Row) []string {
	if before.Dead || before.ID != after.ID || !isSearched(after.Kind) {
		return Terms(after)
	}
	if a, b := searchedIn(before), searchedIn(after); bytes.Equal(a.Text, b.Text) && a.Comment == b.Comment && a.Properties == b.Properties {
		return nil
	}
	old := Terms(before)
	return slices.DeleteFunc(Terms(after), func(term string) bool {
		_, had := slices.BinarySearch(old, term)
		return had
	})
}
