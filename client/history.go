package client

import (
	"context"
	"iter"
	"net/url"
	"time"
)

// Commit is one step in the history of a whole catalog.
type Commit struct {
	ID string `json:"id"`
	// Parents holds the commit before this one and, for a merge, then its source.
	Parents []string `json:"parents"`
	// Author is who the client said that it was. Principal is who signed in, or "anonymous" if sign-in was off.
	Author    string    `json:"author"`
	Principal string    `json:"principal"`
	Time      time.Time `json:"time"`
	Message   string    `json:"message"`
	// ChangeCount is how many entries it changed. Changes may hold only the first of them.
	ChangeCount int      `json:"change-count"`
	Changes     []Change `json:"changes"`
	// Pruned says that the commit is below the catalog's horizon, and that what it changed is no longer known.
	Pruned bool `json:"pruned,omitempty"`
}

// Change is what became of one namespace, table, view or [Asset].
type Change struct {
	// Action is "added", "dropped", "changed" or "renamed". A renamed entry may have changed too.
	Action string `json:"action"`
	Kind   Kind   `json:"kind"`
	// Path is the levels of the entry's namespace, and then its name.
	Path    []string `json:"path"`
	OldPath []string `json:"old-path,omitempty"`
	// Details is set only by [Client.Diff].
	Details []ChangeDetail `json:"details,omitempty"`
	// Incomplete, if set, says why Details may leave something out.
	Incomplete string `json:"incomplete,omitempty"`
}

// ChangeDetail is one fact about an entry, before and after a change. Nil is absence.
type ChangeDetail struct {
	// Subject is "column", "property", "rows" or the like. Tarn's API reference lists them.
	Subject string `json:"subject"`
	// Name tells apart several details of one subject: a column's path, say, or a property's key.
	Name   string  `json:"name,omitempty"`
	Before *string `json:"before"`
	After  *string `json:"after"`
}

// Log yields a revision's commit and those before it, following first parents.
// An empty revision is the head of the default branch.
func (c *Client) Log(ctx context.Context, revision string) iter.Seq2[Commit, error] {
	return listTarn(ctx, c, "/log", url.Values{"ref": {revision}}, func(p *page) []Commit { return p.Commits })
}

// Diff yields what differs between two revisions, in order of path. An empty
// revision is the head of the default branch. Commits made meanwhile do not disturb it.
func (c *Client) Diff(ctx context.Context, from, to string) iter.Seq2[Change, error] {
	return listTarn(ctx, c, "/diff", url.Values{"from": {from}, "to": {to}, "pageSize": {"1000"}}, func(p *page) []Change { return p.Changes })
}
