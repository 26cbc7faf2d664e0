package admin

import (
	"cmp"
	"net/http"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
)

// mergeRequest is what a merge, a cherry-pick and a revert share.
type mergeRequest struct {
	Into         *string        `json:"into"`
	DryRun       bool           `json:"dry-run"`
	ExpectedHead *string        `json:"expected-head"`
	Ours         []catalog.Path `json:"ours"`
	Theirs       []catalog.Path `json:"theirs"`
	DefaultSide  catalog.Side   `json:"default-side"`
	Author       string         `json:"author"`
	Message      string         `json:"message"`
}

type mergeResult struct {
	Applied   bool           `json:"applied"`
	OldHead   string         `json:"old-head"`
	Head      string         `json:"head"`
	Source    string         `json:"source,omitzero"`
	Base      string         `json:"base,omitzero"`
	Changes   []change       `json:"changes"`
	Conflicts []conflict     `json:"conflicts"`
	Unmatched []catalog.Path `json:"unmatched"`
	Combined  []combined     `json:"combined,omitzero"`
}

type combined struct {
	Path      catalog.Path `json:"path"`
	Snapshots int          `json:"snapshots"`
}

type obstacle struct {
	Reason string `json:"reason"`
	Detail string `json:"detail"`
}

type conflict struct {
	Kind        catalog.Kind           `json:"kind"`
	Path        catalog.Path           `json:"path"`
	Reason      catalog.ConflictReason `json:"reason"`
	OursPath    catalog.Path           `json:"ours-path,omitzero"`
	TheirsPath  catalog.Path           `json:"theirs-path,omitzero"`
	Settled     catalog.Side           `json:"settled,omitzero"`
	Combinable  bool                   `json:"combinable,omitzero"`
	NotCombined *obstacle              `json:"not-combined,omitzero"`
}

func merge(q *request) error {
	var body struct {
		mergeRequest
		Source         string `json:"source"`
		CombineAppends bool   `json:"combine-appends"`
	}
	if err := q.decode(&body); err != nil {
		return err
	}
	source, err := required("source", body.Source)
	if err != nil {
		return err
	}
	return q.combine(body.mergeRequest, func(b *catalog.Branch, opts catalog.MergeOptions) (catalog.MergeResult, error) {
		if opts.Appends = catalog.SuggestAppends; body.CombineAppends {
			opts.Appends = catalog.CombineAppends
		}
		return b.Merge(q.Context(), source, opts)
	})
}

func cherryPick(q *request) error {
	var body struct {
		mergeRequest
		Commits []string `json:"commits"`
	}
	err := q.decode(&body)
	if err != nil {
		return err
	} else if len(body.Commits) > 1 && body.Message != "" {
		return wire.BadRequest("A message can replace only one commit's: leave it out, or pick one commit at a time")
	}
	commits := make([]catalog.Revision, len(body.Commits))
	for i, text := range body.Commits {
		if commits[i], err = required("commits", text); err != nil {
			return err
		}
	}
	return q.combine(body.mergeRequest, func(b *catalog.Branch, opts catalog.MergeOptions) (catalog.MergeResult, error) {
		result, err := b.CherryPick(q.Context(), commits, opts)
		if len(commits) > 1 && len(result.Unsettled()) > 0 {
			result.Unmatched = nil // It has stopped short, and they may match in a later commit.
		}
		return result, err
	})
}

func revert(q *request) error {
	var body struct {
		mergeRequest
		Commit string `json:"commit"`
	}
	if err := q.decode(&body); err != nil {
		return err
	}
	commit, err := required("commit", body.Commit)
	if err != nil {
		return err
	}
	return q.combine(body.mergeRequest, func(b *catalog.Branch, opts catalog.MergeOptions) (catalog.MergeResult, error) {
		return b.Revert(q.Context(), commit, opts)
	})
}

func (m mergeRequest) options() (opts catalog.MergeOptions, err error) {
	opts = catalog.MergeOptions{DryRun: m.DryRun, Default: m.DefaultSide, StrictChoices: true}
	if opts.Default != "" && opts.Default != catalog.Ours && opts.Default != catalog.Theirs {
		return opts, wire.BadRequest("default-side must be %s or %s, not %.30q", catalog.Ours, catalog.Theirs, opts.Default)
	}
	for _, path := range m.Ours {
		opts.Choices = append(opts.Choices, catalog.Choice{Path: path, Side: catalog.Ours})
	}
	for _, path := range m.Theirs {
		opts.Choices = append(opts.Choices, catalog.Choice{Path: path, Side: catalog.Theirs})
	}
	opts.ExpectedHead, err = optional("expected-head", m.ExpectedHead)
	return opts, err
}

// combine answers a dry run exactly as it would the real one, so that one can stand for the other.
func (q *request) combine(body mergeRequest, run func(*catalog.Branch, catalog.MergeOptions) (catalog.MergeResult, error)) error {
	opts, err := body.options()
	if err != nil {
		return err
	}
	into, err := optional("into", body.Into)
	if err != nil {
		return err
	}
	q.sign(body.Author, body.Message)
	b, err := q.toWrite(into)
	if err != nil {
		return err
	}
	r, err := run(b, opts)
	if err != nil {
		return err
	}
	reply := mergeResult{r.Applied, r.Before, r.After, r.Source, r.Base, changesOf(r.Changes), nil, r.Unmatched, nil}
	for _, table := range r.Combined {
		reply.Combined = append(reply.Combined, combined(table))
	}
	for _, c := range r.Conflicts {
		kind := cmp.Or(c.Ours, c.Theirs, &catalog.Entry{Kind: catalog.Namespace}).Kind
		shown := conflict{kind, c.Path, c.Reason, pathOf(c.Ours), pathOf(c.Theirs), c.Settled, c.Combinable, nil}
		if c.NotCombined != nil {
			shown.NotCombined = &obstacle{string(c.NotCombined.Reason), c.NotCombined.Detail}
		}
		reply.Conflicts = append(reply.Conflicts, shown)
	}
	switch unsettled := r.Unsettled(); {
	case len(unsettled) > 0:
		return &notApplied{wire.Errorf(http.StatusConflict, "MergeConflictException",
			"Nothing was applied. Conflicts to settle: %d, the first at %s", len(unsettled), unsettled[0].Path), reply}
	case len(r.Unmatched) > 0 && len(r.Offered) > 0:
		return &notApplied{wire.Errorf(http.StatusBadRequest, "UnmatchedChoiceException",
			"Nothing was applied. A side was chosen for %s, which is not among the incoming changes", r.Unmatched[0]), reply}
	}
	return q.send(reply)
}

func pathOf(e *catalog.Entry) catalog.Path {
	if e == nil {
		return nil
	}
	return e.Path
}
