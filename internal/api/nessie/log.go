package nessie

import (
	"cmp"
	"errors"
	"iter"

	"github.com/tarncatalog/tarn/internal/catalog"
)

// A page of the log ends at either of these, unless the client asks for less. A commit is never split.
const (
	maxLogEntries    = 250
	maxLogOperations = 10_000
)

type operation struct {
	Type    string   `json:"type"`
	Key     key      `json:"key"`
	Content *content `json:"content,omitzero"`
}

type logEntry struct {
	Meta       *commitMeta `json:"commitMeta"`
	Merged     []string    `json:"additionalParents,omitzero"` // version 2 has it in Meta
	Parent     string      `json:"parentCommitHash"`
	Operations []operation `json:"operations,omitzero"`
}

func commitLog(q *request, spec refSpec) (_ any, err error) {
	var reply struct {
		page
		Entries []logEntry `json:"logEntries"`
	}
	if reply.page, err = q.page(); err != nil {
		return nil, err
	}
	reply.size = min(cmp.Or(reply.size, maxLogEntries), maxLogEntries)
	all, err := q.fetchAll()
	if err != nil {
		return nil, err
	}
	keep, err := q.filter(logScope)
	if err != nil {
		return nil, err
	}
	from, oldest, err := q.logBounds(spec, reply.from)
	if err != nil {
		return nil, err
	}
	operations := 0
	for c, err := range q.history(from.Branch, oldest, reply.size+1) {
		if err != nil {
			return nil, err
		}
		entry := logEntry{Meta: q.metaOf(c), Parent: c.Parent}
		if q.v1 && c.Merged != "" {
			entry.Merged = []string{c.Merged}
		}
		if all {
			if entry.Operations, err = q.operationsOf(c); errors.Is(err, catalog.ErrBelowHorizon) {
				entry.Meta.markPruned()
			} else if err != nil {
				return nil, err
			}
		}
		if kept, err := keep.commit(c, entry.Operations); err != nil {
			return nil, err
		} else if !kept {
			continue
		}
		if !reply.admit(cursor{Commit: c.ID, Other: oldest}) {
			break
		}
		reply.Entries = append(reply.Entries, entry)
		if operations += len(entry.Operations); operations >= maxLogOperations {
			reply.size = len(reply.Entries)
		}
	}
	return reply, nil
}

// logBounds returns where the page starts, and the last commit that is wanted, if one is named.
func (q *request) logBounds(spec refSpec, page cursor) (from resolved, oldest string, err error) {
	head, err := q.findRef(spec)
	if err != nil {
		return from, "", err
	}
	if from, err = q.seek(head, refSpec{spec.name, cmp.Or(page.Commit, spec.hash)}, "Youngest hash", false); err != nil {
		return from, "", err
	}
	limit := q.param("startHash", "limit-hash")
	if limit == "" || page.Other != "" {
		return from, page.Other, nil
	}
	last, err := q.seek(head, refSpec{spec.name, limit}, "Oldest hash", false)
	return from, last.ref.Head, err
}

// history yields commits from b's back to oldest, or to the first. Nothing follows an error.
func (q *request) history(b *catalog.Branch, oldest string, batch int) iter.Seq2[catalog.Commit, error] {
	return func(yield func(catalog.Commit, error) bool) {
		for ; ; batch = maxLogEntries {
			log, err := b.Log(q.ctx, batch)
			for _, c := range log {
				if !yield(c, nil) || c.ID == oldest || c.Parent == catalog.EmptyCommit {
					return
				}
			}
			if len(log) > 0 {
				b, err = q.catalog.At(q.ctx, catalog.Revision{Commit: log[len(log)-1].Parent})
			}
			if err != nil {
				yield(catalog.Commit{}, err)
			}
			if err != nil || len(log) == 0 {
				return
			}
		}
	}
}

// prunedProperty marks a commit of which some operations may be missing. The rest are still
// listed, since Nessie's own collector takes the files that no operation in the log names for garbage.
const prunedProperty = "tarn.pruned"

func (m *commitMeta) markPruned() {
	if m.V1 != nil {
		m.V1.Properties[prunedProperty] = "true"
		return
	}
	if m.V2.Properties == nil {
		m.V2.Properties = map[string][]string{}
	}
	m.V2.Properties[prunedProperty] = []string{"true"}
}

func (q *request) operationsOf(c catalog.Commit) (ops []operation, err error) {
	writes, failure := q.catalog.Writes(q.ctx, c)
	for _, w := range writes {
		op := operation{Type: opDelete, Key: key{w.Path}}
		if op.Content, _, err = q.contentOf(w.Entry); err != nil {
			return nil, err
		}
		if op.Content != nil {
			op.Type = opPut
		}
		if op.Content != nil || w.Entry == nil && checkKey(w.Path) == nil {
			ops = append(ops, op)
		}
	}
	return ops, failure
}
