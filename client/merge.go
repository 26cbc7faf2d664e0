package client

import (
	"context"
	"errors"
	"net/http"
	"slices"
)

// Side settles a conflict.
type Side string

// The sides. Ours is the branch that is written, and theirs is what comes into it.
const (
	SideOurs   Side = "ours"
	SideTheirs Side = "theirs"
)

// MergeOptions steers a merge, a cherry-pick or a revert.
type MergeOptions struct {
	// Into is the branch to write, or empty for the default branch.
	Into string
	// DryRun applies nothing, and returns what a real run would, errors included.
	DryRun bool
	// ExpectedHead, if set, is the commit that the branch must be at.
	ExpectedHead string
	// Ours and Theirs settle the conflicts of the entries at these paths. If there
	// are incoming changes and a path names none of them, the call fails with [ErrInvalid].
	Ours, Theirs [][]string
	// DefaultSide settles the other conflicts.
	DefaultSide Side
	// CombineAppends, for a merge alone, replays the source's snapshots on a table that both sides have
	// changed, if the source only appended. It comes after Ours and Theirs, and before DefaultSide.
	CombineAppends bool
	Message        string
}

// MergeResult says what a merge, a cherry-pick or a revert did, or would do.
type MergeResult struct {
	// Applied is false after a dry run or a refusal, and when there was nothing to do.
	Applied bool `json:"applied"`
	// OldHead and Head are the branch's, before and after.
	OldHead string `json:"old-head"`
	Head    string `json:"head"`
	// Source is the commit that a merge brings in, and Base the common commit that it was compared with.
	Source    string          `json:"source,omitempty"`
	Base      string          `json:"base,omitempty"`
	Changes   []Change        `json:"changes"`
	Conflicts []MergeConflict `json:"conflicts"`
	// Unmatched holds the paths in Ours and Theirs that name no incoming change.
	Unmatched [][]string `json:"unmatched"`
	// Combined lists the tables whose appends are combined, or would be.
	Combined []CombinedTable `json:"combined,omitempty"`
}

// CombinedTable is a table to which both sides of a merge have written.
type CombinedTable struct {
	Path []string `json:"path"`
	// Snapshots counts those that are replayed. The branch has the source's others already.
	Snapshots int `json:"snapshots"`
}

// AppendObstacle says why a table's appends cannot be combined.
type AppendObstacle struct {
	// Reason is a word for programs, such as "rows-changed". More may be added.
	Reason string `json:"reason"`
	Detail string `json:"detail"`
}

func (r *MergeResult) check() error {
	if r.Head == "" {
		return errors.New("it names no commit")
	}
	return nil
}

// MergeConflict is one entry on which the sides disagree.
type MergeConflict struct {
	Kind Kind `json:"kind"`
	// Path is what to put in [MergeOptions] to settle it.
	Path []string `json:"path"`
	// Reason is "both-changed", "both-renamed", "dropped-by-us", "dropped-by-them",
	// "name-taken", "namespace-gone" or "namespace-not-empty". More may be added.
	Reason string `json:"reason"`
	// OursPath and TheirsPath are where each side has the entry, if it does.
	OursPath   []string `json:"ours-path,omitempty"`
	TheirsPath []string `json:"theirs-path,omitempty"`
	// Settled is the side that was taken, if any.
	Settled Side `json:"settled,omitempty"`
	// Combinable says that [MergeOptions.CombineAppends] would combine the table.
	Combinable bool `json:"combinable,omitempty"`
	// NotCombined says why it did not, if it was asked to.
	NotCombined *AppendObstacle `json:"not-combined,omitempty"`
}

// Merge brings into a branch, as one commit, all that the source revision has changed since
// the two last had a commit in common. With [ErrMergeConflict], and when a path in opts is
// unmatched, it returns the result as well as the error.
func (c *Client) Merge(ctx context.Context, source string, opts MergeOptions) (*MergeResult, error) {
	return c.combine(ctx, "/merge", members{"source": source}, opts)
}

// CherryPick makes again, in order, the changes of some commits: all of them or none. It fails as [Client.Merge] does.
func (c *Client) CherryPick(ctx context.Context, commits []string, opts MergeOptions) (*MergeResult, error) {
	return c.combine(ctx, "/cherry-pick", members{"commits": commits}, opts)
}

// Revert undoes the changes of one commit, in a new commit. It fails as [Client.Merge] does.
func (c *Client) Revert(ctx context.Context, commit string, opts MergeOptions) (*MergeResult, error) {
	return c.combine(ctx, "/revert", members{"commit": commit}, opts)
}

func (c *Client) combine(ctx context.Context, path string, body members, opts MergeOptions) (*MergeResult, error) {
	for _, name := range slices.Concat(slices.Concat(opts.Ours, opts.Theirs)...) {
		if err := checkName(name); err != nil {
			return nil, err
		}
	}
	if opts.CombineAppends { // Only a merge takes it, and an older server refuses it.
		body["combine-appends"] = true
	}
	body["into"], body["dry-run"], body["expected-head"], body["message"] = opts.Into, opts.DryRun, opts.ExpectedHead, opts.Message
	body["ours"], body["theirs"], body["default-side"] = opts.Ours, opts.Theirs, string(opts.DefaultSide)
	var result, report MergeResult
	err := c.tarn(ctx, path, request{method: http.MethodPost, body: c.signed(body), reply: &result, report: &report})
	switch {
	case err == nil:
		return &result, nil
	case report.check() == nil:
		return &report, err
	}
	return nil, err
}
