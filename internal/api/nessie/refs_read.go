package nessie

import (
	"github.com/tarncatalog/tarn/internal/catalog"
)

// refMetadata compares a branch with the default one. A tag, and the default branch, are compared with nothing.
type refMetadata struct {
	Ahead  *int64      `json:"numCommitsAhead"`
	Behind *int64      `json:"numCommitsBehind"`
	Head   *commitMeta `json:"commitMetaOfHEAD"`
	Common *string     `json:"commonAncestorHash"`
	Total  *int64      `json:"numTotalCommits"`

	head catalog.Commit
}

func (q *request) refMetadata(ref catalog.Ref, main resolved) (*refMetadata, error) {
	at, err := q.catalog.At(q.ctx, catalog.Revision{Commit: ref.Head})
	if err != nil {
		return nil, err
	}
	standing, err := at.Standing(q.ctx, main.Branch)
	if err != nil {
		return nil, err
	}
	log, err := at.Log(q.ctx, 1)
	if err != nil {
		return nil, err
	}
	var m refMetadata
	if len(log) > 0 {
		m.head, m.Head, m.Total = log[0], q.metaOf(log[0]), &standing.Commits
	}
	if ref.Kind == catalog.BranchRef && !ref.Default {
		m.Ahead, m.Behind, m.Common = &standing.Ahead, &standing.Behind, &standing.Common
	} else if len(log) == 0 {
		return nil, nil
	}
	return &m, nil
}

// describer returns what turns a ref into a reply, with as much as the request asks to fetch.
func (q *request) describer() (func(catalog.Ref) (*reference, error), error) {
	all, err := q.fetchAll()
	var main resolved
	if all {
		main, err = q.findRef(refSpec{})
	}
	return func(ref catalog.Ref) (described *reference, err error) {
		if described = referenceOf(ref); all {
			described.Metadata, err = q.refMetadata(ref, main)
		}
		return described, err
	}, err
}

func (q *request) findNamedRef(spec refSpec, asked string) (resolved, error) {
	if spec.hash != "" || spec.name == detached {
		return resolved{}, badRequest("Hashes are not allowed when fetching a reference %s", asked)
	}
	return q.findRef(spec)
}

func getRef(q *request, spec refSpec) (any, error) {
	r, err := q.findNamedRef(spec, "by name")
	if err != nil {
		return nil, err
	}
	describe, err := q.describer()
	if err != nil {
		return nil, err
	}
	ref, err := describe(r.ref)
	return q.singleRef(ref), err
}

// refsPerQuery is the most refs that are read at once.
const refsPerQuery = 1000

func listRefs(q *request) (_ any, err error) {
	var reply struct {
		page
		References []*reference `json:"references"`
	}
	if reply.page, err = q.page(); err != nil {
		return nil, err
	}
	keep, err := q.filter(refScope)
	if err != nil {
		return nil, err
	}
	describe, err := q.describer()
	if err != nil {
		return nil, err
	}
	next := catalog.Page{After: reply.from.Ref, Size: refsPerQuery}
	if reply.size > 0 && keep == nil {
		next.Size = min(reply.size+1, refsPerQuery)
	}
	for more := true; more; {
		var refs []catalog.Ref
		if refs, more, err = q.catalog.Refs(q.ctx, "", next); err != nil {
			return nil, err
		}
		for _, ref := range refs {
			described, err := describe(ref)
			if err != nil {
				return nil, err
			}
			if kept, err := keep.ref(described); err != nil {
				return nil, err
			} else if kept {
				if !reply.admit(cursor{Ref: next.After}) {
					return reply, nil
				}
				reply.References = append(reply.References, described)
			}
			next.After = ref.Name
		}
	}
	return reply, nil
}

// Limits on a ref's recent changes.
const (
	maxRecentHeads    = 20
	maxScannedCommits = 1000
)

// A commit is stored in one SQL transaction, so one that can be read is whole.
const consistent = "COMMIT_CONSISTENT"

type headState struct {
	Hash        string      `json:"commitHash"`
	Consistency string      `json:"commitConsistency"`
	Meta        *commitMeta `json:"meta"`
}

// recentChanges lists the heads that a branch has had since it was made or last reset.
func recentChanges(q *request, spec refSpec) (any, error) {
	scan, err := q.count("", "scan-commits")
	if err != nil {
		return nil, err
	}
	r, err := q.findNamedRef(spec, "history")
	if err != nil {
		return nil, err
	}
	at, own, err := r.live.PinCounted(q.ctx)
	if err != nil {
		return nil, err
	}
	heads := make([]headState, min(own, maxRecentHeads)+1)
	log, err := at.Log(q.ctx, max(len(heads), min(scan, maxScannedCommits)))
	if err != nil {
		return nil, err
	}
	for i := range heads {
		if heads[i] = (headState{catalog.EmptyCommit, consistent, nil}); i < len(log) {
			heads[i].Hash, heads[i].Meta = log[i].ID, q.metaOf(log[i])
		}
	}
	r.ref.Head = heads[0].Hash
	reply := struct {
		Reference *reference  `json:"reference"`
		Current   headState   `json:"current"`
		Previous  []headState `json:"previous"`
		Log       string      `json:"commitLogConsistency"`
	}{referenceOf(r.ref), heads[0], heads[1:], "NOT_CHECKED"}
	if scan > 0 {
		reply.Log = consistent
	}
	return reply, nil
}
