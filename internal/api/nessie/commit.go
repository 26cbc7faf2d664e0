package nessie

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/catalog"
)

// The types of operation.
const (
	opPut       = "PUT"
	opDelete    = "DELETE"
	opUnchanged = "UNCHANGED"
)

type sentOperation struct {
	Type          string         `json:"type"`
	Key           *key           `json:"key"`
	Content       jsontext.Value `json:"content"`
	Documentation *documentation `json:"documentation"`
}

func (sent sentOperation) parse() (op catalog.Operation, err error) {
	if op.Path, err = sent.Key.path(); err != nil {
		return op, err
	}
	switch sent.Type {
	case opPut:
		if op.Put, err = parseContent(sent.Content); err != nil {
			return op, err
		} else if op.Put == nil {
			return op, badRequest("Malformed request: the put of %s has no content", op.Path)
		}
		op.Put.Documentation = (*catalog.Documentation)(sent.Documentation)
	case opDelete:
		op.Delete = true
	case opUnchanged:
	default:
		return op, badRequest("An operation's type must be PUT, DELETE or UNCHANGED, not %.30q", sent.Type)
	}
	return op, nil
}

type addedContent struct {
	Key key    `json:"key"`
	ID  string `json:"contentId"`
}

func commit(q *request, spec refSpec) (_ any, err error) {
	var body struct {
		Meta       *commitMeta     `json:"commitMeta"`
		Operations []sentOperation `json:"operations"`
	}
	if err := q.decode(&body); err != nil {
		return nil, err
	}
	if body.Meta == nil {
		return nil, badRequest(`Malformed request: "commitMeta" is missing`)
	}
	signature, err := q.signature(body.Meta)
	if err != nil {
		return nil, err
	}
	ops := make([]catalog.Operation, len(body.Operations))
	for i, sent := range body.Operations {
		if ops[i], err = sent.parse(); err != nil {
			return nil, err
		}
	}
	to, err := q.resolveTarget(spec, "commit")
	if err != nil {
		return nil, err
	}
	done, err := to.live.Signed(signature).CommitContents(q.ctx, to.Branch, ops)
	if to.ref.Head = done.Commit; err != nil || q.v1 {
		return referenceOf(to.ref), err
	}
	added := make([]addedContent, len(done.Added))
	for i, a := range done.Added {
		added[i] = addedContent{key{a.Path}, a.ID}
	}
	return struct {
		Branch *reference     `json:"targetBranch"`
		Added  []addedContent `json:"addedContents"`
	}{referenceOf(to.ref), added}, nil
}
