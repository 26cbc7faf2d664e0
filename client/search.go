package client

import (
	"context"
	"iter"
	"net/url"
	"strings"
)

// SearchHit is an entry that a search has found.
type SearchHit struct {
	Kind Kind `json:"kind"`
	// Path is the levels of the entry's namespace, and then its name.
	Path []string `json:"path"`
	// InName says that a word is in its Path, and InComment that one is in its comment or a column's.
	InName    bool `json:"in-name"`
	InComment bool `json:"in-comment"`
	// Columns and Labels name those that hold a word.
	Columns []string `json:"columns"`
	Labels  []string `json:"labels"`
}

// Search yields the catalog's entries in which each word of text starts a word of the path, a column's name,
// a comment or a label, in any letter case. Only Tarn has this call.
func (c *Client) Search(ctx context.Context, text string) iter.Seq2[SearchHit, error] {
	_, ref, _ := strings.Cut(c.warehouse, "@")
	return listTarn(ctx, c, "/search", url.Values{"text": {text}, "ref": {ref}}, func(p *page) []SearchHit { return p.Hits })
}
