package admin

import (
	"cmp"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
)

type ref struct {
	Name    string          `json:"name"`
	Kind    catalog.RefKind `json:"kind"`
	Head    string          `json:"head"`
	Default bool            `json:"default"`
}

func refOf(r catalog.Ref) ref { return ref{r.Name, r.Kind, r.Head, r.Default} }

func checkKind(kind catalog.RefKind) error {
	if kind != "" && kind != catalog.BranchRef && kind != catalog.TagRef {
		return wire.BadRequest("kind must be %s or %s, not %.30q", catalog.BranchRef, catalog.TagRef, kind)
	}
	return nil
}

func listRefs(q *request) error {
	var cursor struct{ After string }
	kind := catalog.RefKind(q.query.Get("kind"))
	size, err := q.page(&cursor)
	if err = cmp.Or(err, checkKind(kind)); err != nil {
		return err
	}
	refs, more, err := q.catalog.Refs(q.Context(), kind, catalog.Page{After: cursor.After, Size: size})
	if err != nil {
		return err
	}
	var reply struct {
		Refs []ref  `json:"refs"`
		Next string `json:"next-page-token,omitzero"`
	}
	for _, r := range refs {
		reply.Refs, cursor.After = append(reply.Refs, refOf(r)), r.Name
	}
	if more {
		reply.Next = tokenOf(cursor)
	}
	return q.send(reply)
}

func getRef(q *request) error {
	b, err := q.catalog.At(q.Context(), catalog.Revision{Ref: q.ref})
	if err != nil {
		return err
	}
	r, err := b.Ref(q.Context())
	if err != nil {
		return err
	}
	return q.send(refOf(r))
}

// refRequest is what every change to a ref names.
type refRequest struct {
	Name   string `json:"name"`
	Author string `json:"author"`
}

// guardedRequest is a change to a ref that exists.
type guardedRequest struct {
	refRequest
	Kind         catalog.RefKind `json:"kind"`
	ExpectedHead *string         `json:"expected-head"`
}

// decodeRef reads a body, of which named is a part.
func (q *request) decodeRef(body any, named *refRequest) error {
	if err := q.decode(body); err != nil {
		return err
	}
	if q.sign(named.Author, ""); named.Name == "" {
		return missing("name")
	}
	return nil
}

func (g *guardedRequest) expected() (catalog.Expected, error) {
	head, err := optional("expected-head", g.ExpectedHead)
	return catalog.Expected{Kind: g.Kind, Head: head}, cmp.Or(err, checkKind(g.Kind))
}

func (q *request) sendRefChange(done catalog.RefChange, err error) error {
	if err != nil {
		return err
	}
	reply := struct {
		ref
		OldHead string              `json:"old-head,omitzero"`
		Cleanup catalog.CleanupMode `json:"switched-cleanup,omitzero"`
	}{ref: refOf(done.Ref), OldHead: done.Previous}
	if done.Protected {
		reply.Cleanup = catalog.CleanupByTarn
	}
	return q.send(reply)
}

func createRef(q *request) error {
	var body struct {
		refRequest
		Kind catalog.RefKind `json:"kind"`
		From string          `json:"from"`
	}
	if err := q.decodeRef(&body, &body.refRequest); err != nil {
		return err
	} else if body.Kind == "" {
		return missing("kind")
	}
	from, err := catalog.ParseRevision(body.From)
	if err = cmp.Or(err, checkKind(body.Kind)); err != nil {
		return err
	}
	return q.sendRefChange(q.catalog.CreateRef(q.Context(), body.Kind, body.Name, from))
}

func resetRef(q *request) error {
	var body struct {
		guardedRequest
		To string `json:"to"`
	}
	if err := q.decodeRef(&body, &body.refRequest); err != nil {
		return err
	}
	expected, err := body.expected()
	if err != nil {
		return err
	}
	to, err := required("to", body.To)
	if err != nil {
		return err
	}
	return q.sendRefChange(q.catalog.ResetRef(q.Context(), body.Name, expected, to))
}

func deleteRef(q *request) error {
	var body guardedRequest
	if err := q.decodeRef(&body, &body.refRequest); err != nil {
		return err
	}
	expected, err := body.expected()
	if err != nil {
		return err
	}
	return q.sendRefChange(q.catalog.DeleteRef(q.Context(), body.Name, expected))
}

func restoreRef(q *request) error {
	var body refRequest
	if err := q.decodeRef(&body, &body); err != nil {
		return err
	}
	return q.sendRefChange(q.catalog.RestoreRef(q.Context(), body.Name))
}
