package client

import (
	"context"
	"errors"
	"iter"
	"net/http"
	"net/url"
)

// BulkMatch is an entry that a condition has selected.
type BulkMatch struct {
	Kind Kind `json:"kind"`
	// Path is the levels of the entry's namespace, and then its name.
	Path []string `json:"path"`
	// Managed marks, in a listing, a fileset whose files go when it is dropped.
	Managed bool `json:"managed,omitempty"`
	// Problem, if set, says why the condition has no answer for the entry, or why a run refused it.
	Problem string `json:"problem,omitempty"`
	// Scan is the same throughout a listing. [Bulk.Scan] takes it.
	Scan string `json:"-"`
}

// ListMatches yields the entries for which a CEL condition holds, by namespace and then by name.
// Changes made meanwhile do not disturb it. Only Tarn has this call, and the other bulk calls.
func (c *Client) ListMatches(ctx context.Context, where string) iter.Seq2[BulkMatch, error] {
	return listTarn(ctx, c, "/matches", url.Values{"where": {where}, "ref": {c.revision()}, "pageSize": {"1000"}}, func(p *page) []BulkMatch {
		for i := range p.Matches {
			p.Matches[i].Scan = p.Scan
		}
		return p.Matches
	})
}

// PropertyEdits is what a bulk update or a [Rule] does to an entry's properties.
type PropertyEdits struct {
	Set map[string]string `json:"set,omitempty"`
	// SetExpr has a CEL expression for each key. All see the entry as it was before the edits.
	SetExpr map[string]string `json:"set-expr,omitempty"`
	Remove  []string          `json:"remove,omitempty"`
}

func (e PropertyEdits) with(body members) members {
	body["set"], body["set-expr"], body["remove"] = e.Set, e.SetExpr, e.Remove
	return body
}

// Bulk is a change to every entry of the client's branch for which a CEL condition holds.
// It either edits their properties or deletes them.
type Bulk struct {
	Where string `json:"where"`
	PropertyEdits
	Delete bool `json:"delete,omitempty"`
	// Purge deletes the files of the tables that it drops.
	Purge bool `json:"purge,omitempty"`
	// BatchSize is how many matches go into one commit. Zero leaves that to the server.
	BatchSize int `json:"batch-size,omitempty"`
	// Atomic makes one commit of them all, and none if any is refused.
	Atomic bool `json:"atomic,omitempty"`
	// Scan, from [BulkMatch.Scan] for the same condition, keeps a run to that listing's entries.
	// Without it, a run takes those that match when it starts.
	Scan string `json:"-"`
}

// BulkPlan says how a [Bulk] would be run. Its texts are for people.
type BulkPlan struct {
	// InSQL lists what the database filters by.
	InSQL []string `json:"in-sql"`
	// Reads lists what the condition reads beside each entry.
	Reads []string `json:"reads"`
	// BatchSize is the most matches that one commit takes.
	BatchSize int `json:"batch-size"`
}

// BulkRun is a [Bulk] that has been started, and how far it has come.
type BulkRun struct {
	ID  string `json:"id"`
	Ref string `json:"ref"`
	Bulk
	Done bool `json:"done"`
	// Matched is the sum of the other counts, so it grows as the run goes on.
	Matched int64 `json:"matched"`
	Changed int64 `json:"changed"`
	// Unchanged had the values already. Skipped no longer matched, or had gone.
	Unchanged int64 `json:"unchanged"`
	Skipped   int64 `json:"skipped"`
	Refused   int64 `json:"refused"`
	// Commits, oldest first, and Refusals, at most 100, are only those of the call that returned them.
	Commits  []string    `json:"commits"`
	Refusals []BulkMatch `json:"refusals"`
}

func (r *BulkRun) check() error {
	if r.ID == "" {
		return errors.New("it names no run")
	}
	return nil
}

func sendBulk[T any](ctx context.Context, c *Client, path string, b Bulk) (*T, error) {
	body := b.with(members{
		"where": b.Where, "delete": b.Delete, "purge": b.Purge, "batch-size": b.BatchSize, "atomic": b.Atomic, "scan": b.Scan, "ref": c.revision(),
	})
	if err := body.checkText(); err != nil {
		return nil, err
	}
	return call[T](ctx, c, http.MethodPost, path, body)
}

// ExplainBulk checks a change and returns its plan. It changes nothing.
func (c *Client) ExplainBulk(ctx context.Context, b Bulk) (*BulkPlan, error) {
	return sendBulk[BulkPlan](ctx, c, "/explain-bulk", b)
}

// StartBulk records a run, of which it sets only the ID. It changes no entry: [Client.ContinueBulk] does.
func (c *Client) StartBulk(ctx context.Context, b Bulk) (*BulkRun, error) {
	return sendBulk[BulkRun](ctx, c, "/start-bulk", b)
}

// ContinueBulk works on a run for about a second. Call it until the run is Done. It is safe to repeat
// after any error, and on any node. [ErrStaleHead] means that a reset of the branch has ended the run.
func (c *Client) ContinueBulk(ctx context.Context, id string) (*BulkRun, error) {
	return call[BulkRun](ctx, c, http.MethodPost, "/continue-bulk", members{"id": id})
}

// LoadBulk reports on a run, and changes nothing.
func (c *Client) LoadBulk(ctx context.Context, id string) (*BulkRun, error) {
	return call[BulkRun](ctx, c, http.MethodGet, "/bulk?id="+url.QueryEscape(id), nil)
}
