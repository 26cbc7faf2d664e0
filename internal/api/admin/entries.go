package admin

import "github.com/tarncatalog/tarn/internal/catalog"

// reading serves a read of the entry that the query names, with one "path" for each level, at its "ref".
func reading(serve func(*request, *catalog.Branch, catalog.Path) error) func(*request) error {
	return func(q *request) error {
		b, err := q.at(q.query.Get("ref"))
		if err != nil {
			return err
		}
		return serve(q, b, q.query["path"])
	}
}

// target is the entry that a write is about. An empty path is the catalog itself, so it is not the default.
type target struct {
	Ref    *string      `json:"ref"`
	Path   catalog.Path `json:"path"`
	Author string       `json:"author"`
}

func (t *target) entry() *target { return t }

// open decodes a body that holds a target, and returns its branch.
func (q *request) open(body interface{ entry() *target }) (*catalog.Branch, error) {
	return q.openWith(body, q.toWrite)
}

func (q *request) openWith(body interface{ entry() *target }, at func(string) (*catalog.Branch, error)) (*catalog.Branch, error) {
	if err := q.decode(body); err != nil {
		return nil, err
	}
	t := body.entry()
	if t.Path == nil {
		return nil, missing("path")
	}
	ref, err := optional("ref", t.Ref)
	if err != nil {
		return nil, err
	}
	q.sign(t.Author, "")
	return at(ref)
}

func dropNamespaceTree(q *request) error {
	var body target
	b, err := q.open(&body)
	if err != nil {
		return err
	}
	return q.done(b.DropNamespaceTree(q.Context(), body.Path))
}
