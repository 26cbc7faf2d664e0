package nessie

import (
	"cmp"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/catalog"
)

const normal = "NORMAL"

var behaviours = map[string]catalog.Side{normal: "", "FORCE": catalog.Theirs, "DROP": catalog.Ignore}

// combination is the body of a merge or a transplant.
type combination struct {
	FromRef  string      `json:"fromRefName"`
	FromHash string      `json:"fromHash"`
	Hashes   []string    `json:"hashesToTransplant"`
	Message  string      `json:"message"`
	Meta     *commitMeta `json:"commitMeta"`

	Default          string         `json:"defaultKeyMergeMode"`
	Keys             []keyBehaviour `json:"keyMergeModes"`
	DryRun           bool           `json:"dryRun"`
	ConflictAsResult bool           `json:"returnConflictAsResult"`
	KeepIndividual   *bool          `json:"keepIndividualCommits"`

	// Java clients up to 0.108 send these names, not the OpenAPI document's. Ignoring them would apply a dry run.
	IsDryRun           bool `json:"isDryRun"`
	IsConflictAsResult bool `json:"isReturnConflictAsResult"`
}

type keyBehaviour struct {
	Key           *key           `json:"key"`
	Behaviour     string         `json:"mergeBehavior"`
	Expected      jsontext.Value `json:"expectedTargetContent"`
	Resolved      jsontext.Value `json:"resolvedContent"`
	Documentation *documentation `json:"resolvedDocumentation"`
}

func sideOf(behaviour string) (catalog.Side, error) {
	side, known := behaviours[cmp.Or(behaviour, normal)]
	if !known {
		return "", badRequest("A merge behaviour must be NORMAL, FORCE or DROP, not %.30q", behaviour)
	}
	return side, nil
}

func (k keyBehaviour) parse() (r catalog.Resolution, err error) {
	if r.Path, err = k.Key.path(); err != nil {
		return r, err
	}
	if r.Side, err = sideOf(k.Behaviour); err != nil {
		return r, err
	}
	if r.Expected, err = parseContent(k.Expected); err != nil {
		return r, err
	}
	if r.Resolved, err = parseContent(k.Resolved); r.Resolved != nil {
		r.Resolved.Documentation = (*catalog.Documentation)(k.Documentation)
	}
	return r, err
}

// decodeCombination reads a body. Squashes says whether the operation makes one commit of many.
func (q *request) decodeCombination(squashes bool) (c combination, opts catalog.MergeOptions, err error) {
	if err := q.decode(&c); err != nil {
		return c, opts, err
	}
	c.DryRun, c.ConflictAsResult = c.DryRun || c.IsDryRun, c.ConflictAsResult || c.IsConflictAsResult
	if c.FromRef == "" {
		return c, opts, badRequest(`Malformed request: "fromRefName" is missing`)
	}
	if c.KeepIndividual != nil && *c.KeepIndividual == squashes {
		return c, opts, badRequest("keepIndividualCommits must be %t or left out: a merge makes one commit, and a transplant one for each", !squashes)
	}
	opts = catalog.MergeOptions{DryRun: c.DryRun, KeepShape: true, SkipEmpty: true, Resolutions: make([]catalog.Resolution, len(c.Keys))}
	for i, k := range c.Keys {
		if opts.Resolutions[i], err = k.parse(); err != nil {
			return c, opts, err
		}
	}
	opts.Default, err = sideOf(c.Default)
	return c, opts, err
}

// combineTarget finds the branch. Conflicts are judged at its head, so the expected commit need only be in its history.
func (q *request) combineTarget(spec refSpec, verb string) (resolved, error) {
	to, err := q.resolveTarget(spec, verb)
	if err != nil {
		return to, err
	}
	return to, to.live.CheckHolds(q.ctx, to.Branch)
}

func merge(q *request, spec refSpec) (any, error) {
	body, opts, err := q.decodeCombination(true)
	if err != nil {
		return nil, err
	}
	signature, err := q.signature(body.Meta)
	if err != nil {
		return nil, err
	}
	from, err := q.resolve(refSpec{body.FromRef, body.FromHash}, "Source hash", true)
	if err != nil {
		return nil, err
	}
	to, err := q.combineTarget(spec, "merge")
	if err != nil {
		return nil, err
	}
	signature.Message = cmp.Or(signature.Message, body.Message,
		fmt.Sprintf("Merged %s at %s into %s at %s", cmp.Or(from.ref.Name, detached), from.ref.Head, to.ref.Name, to.ref.Head))
	result, err := to.live.Signed(signature).Merge(q.ctx, from.commit(), opts)
	if err != nil {
		return nil, err
	}
	return q.report(to.ref, body, result)
}

func transplant(q *request, spec refSpec) (any, error) {
	body, opts, err := q.decodeCombination(false)
	if err != nil {
		return nil, err
	}
	if len(body.Hashes) == 0 || len(body.Hashes) > catalog.MaxPickedCommits {
		return nil, badRequest("A transplant takes from 1 to %d hashes, and this one has %d", catalog.MaxPickedCommits, len(body.Hashes))
	}
	signature, err := q.signature(&commitMeta{Message: cmp.Or(body.Message, q.param("message", ""))})
	if err != nil {
		return nil, err
	}
	source, err := q.findRef(refSpec{name: body.FromRef})
	if err != nil {
		return nil, err
	}
	commits := make([]catalog.Revision, len(body.Hashes))
	for i, hash := range body.Hashes {
		picked, err := q.seek(source, refSpec{body.FromRef, hash}, "Hash to transplant", true)
		if err != nil {
			return nil, err
		}
		commits[i] = picked.commit()
	}
	to, err := q.combineTarget(spec, "transplant")
	if err != nil {
		return nil, err
	}
	result, err := to.live.Signed(signature).CherryPick(q.ctx, commits, opts)
	if err != nil {
		return nil, err
	}
	return q.report(to.ref, body, result)
}
