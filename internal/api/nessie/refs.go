package nessie

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tarncatalog/tarn/internal/catalog"
)

var refKinds = map[string]catalog.RefKind{"BRANCH": catalog.BranchRef, "TAG": catalog.TagRef}

type reference struct {
	Type     string       `json:"type"`
	Name     string       `json:"name,omitzero"`
	Hash     string       `json:"hash"`
	Metadata *refMetadata `json:"metadata,omitzero"`
}

func referenceOf(ref catalog.Ref) *reference {
	if ref.Name == "" {
		return &reference{Type: detached, Hash: ref.Head}
	}
	return &reference{Type: strings.ToUpper(string(ref.Kind)), Name: ref.Name, Hash: ref.Head}
}

// effective is the ref that a read reports, which version 1 does not.
func (q *request) effective(r resolved) *reference {
	if q.v1 {
		return nil
	}
	return referenceOf(r.ref)
}

func (q *request) singleRef(ref *reference) any {
	if q.v1 {
		return ref
	}
	return struct {
		Reference *reference `json:"reference"`
	}{ref}
}

// sentRef is a ref in a request's body.
type sentRef struct {
	Type string `json:"type"`
	Name string `json:"name"`
	Hash string `json:"hash"`
}

func (q *request) decodeRef() (ref sentRef, err error) {
	if err := q.decode(&ref); err != nil {
		return ref, err
	}
	switch _, named := refKinds[ref.Type]; {
	case ref.Type == detached:
		ref.Name = detached
	case !named:
		return ref, badRequest("A reference's type must be BRANCH, TAG or DETACHED, not %.30q", ref.Type)
	case ref.Name == "":
		return ref, badRequest("%s - but was empty", refNameRule)
	}
	return ref, nil
}

// parseRefKind returns the empty kind for empty text.
func parseRefKind(text string) (catalog.RefKind, error) {
	kind, known := refKinds[strings.ToUpper(text)]
	if !known && text != "" {
		return "", badRequest("Reference type name must be either 'branch' or 'tag', not %.30q", text)
	}
	return kind, nil
}

func createRefV2(q *request) (any, error) {
	kind, err := parseRefKind(q.query.Get("type"))
	if err != nil {
		return nil, err
	}
	source, err := q.decodeRef()
	if err != nil {
		return nil, err
	}
	return createRef(q, kind, q.query.Get("name"), refSpec{source.Name, source.Hash})
}

func createRefV1(q *request) (any, error) {
	ref, err := q.decodeRef()
	if err != nil {
		return nil, err
	}
	return createRef(q, refKinds[ref.Type], ref.Name, refSpec{q.query.Get("sourceRefName"), ref.Hash})
}

func createRef(q *request, kind catalog.RefKind, name string, from refSpec) (any, error) {
	if kind == "" {
		return nil, badRequest("A new reference needs a type: BRANCH or TAG")
	}
	source, err := q.resolve(from, "Target hash", true)
	if err != nil {
		return nil, err
	}
	done, err := q.catalog.CreateRef(q.ctx, kind, name, source.commit())
	return q.singleRef(referenceOf(done.Ref)), err
}

// refChange assigns or deletes a ref that has been found to be of the right kind. The ref's Head is the expected one.
type refChange func(q *request, ref catalog.Ref) (catalog.RefChange, error)

func typedV2(change refChange) func(*request) (any, error) {
	return func(q *request) (any, error) {
		done, err := changeRef(q, q.query.Get("type"), parseRefPath(q.args[0]), change)
		return q.singleRef(referenceOf(done.Ref)), err
	}
}

func typedV1(change refChange) func(*request) (any, error) {
	return func(q *request) (any, error) {
		spec := refSpec{q.args[1], q.query.Get("expectedHash")}
		if spec.hash == "" {
			return nil, badRequest("Expected hash must be provided, as expectedHash.")
		}
		_, err := changeRef(q, q.args[0], spec, change)
		return nil, err
	}
}

func changeRef(q *request, typ string, spec refSpec, change refChange) (done catalog.RefChange, err error) {
	kind, err := parseRefKind(typ)
	if err != nil {
		return done, err
	}
	if spec.name == detached {
		return done, badRequest("Assignment target must be a branch or a tag.")
	}
	r, err := q.resolve(spec, "Expected hash", true)
	if err != nil {
		return done, err
	}
	if kind != "" && kind != r.ref.Kind {
		return done, badRequest("Expected reference type %s does not match existing reference %s, a %s", strings.ToUpper(typ), r.ref.Name, r.ref.Kind)
	}
	if done, err = change(q, r.ref); errors.Is(err, catalog.ErrStaleHead) && !errors.Is(err, catalog.ErrUnknownOutcome) {
		message := fmt.Sprintf("Named-reference '%s' is not at expected hash '%s'. %v", r.ref.Name, r.ref.Head, err)
		return done, conflicting(message, conflict{Type: "UNEXPECTED_HASH", Message: message})
	}
	return done, err
}

func assignRef(q *request, ref catalog.Ref) (catalog.RefChange, error) {
	sent, err := q.decodeRef()
	if err != nil {
		return catalog.RefChange{}, err
	}
	to, err := q.resolve(refSpec{sent.Name, sent.Hash}, "Target hash", true)
	if err != nil {
		return catalog.RefChange{}, err
	}
	return q.catalog.ResetRef(q.ctx, ref.Name, catalog.Expected{Kind: ref.Kind, Head: ref.Head}, to.commit())
}

func deleteRef(q *request, ref catalog.Ref) (catalog.RefChange, error) {
	return q.catalog.DeleteRef(q.ctx, ref.Name, catalog.Expected{Kind: ref.Kind, Head: ref.Head})
}
