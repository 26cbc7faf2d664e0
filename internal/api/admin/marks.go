package admin

import (
	"cmp"
	"slices"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/catalog"
)

// owner is a holder that is no role. With no kind, it is a principal.
type owner holder

func ownerOf(o catalog.Owner) owner {
	if o.Group {
		return owner{auth.Group, o.Name}
	}
	return owner{auth.Principal, o.Name}
}

// give calls set with o, and answers the request.
func (o owner) give(q *request, set func(catalog.Owner) error) error {
	if o.Kind != "" && o.Kind != auth.Principal && o.Kind != auth.Group {
		return wire.BadRequest(`The kind of "owner" must be principal or group, not %.30q`, o.Kind)
	}
	return q.done(set(catalog.Owner{Name: o.Name, Group: o.Kind == auth.Group}))
}

// object is a catalog, an entry or a column.
type object struct {
	Kind   catalog.Kind `json:"kind"`
	Path   catalog.Path `json:"path"`
	Column string       `json:"column,omitzero"`
}

// marking is a label as it was put on an object.
type marking struct {
	Label  string   `json:"label"`
	Values []string `json:"values"`
	On     object   `json:"on"`
}

func objectOf(o catalog.Object) object { return object{cmp.Or(o.Kind, "catalog"), o.Path, o.Column} }

func appliedLabels(q *request, b *catalog.Branch, path catalog.Path) error {
	b, err := b.Pin(q.Context()) // So that the object has one kind in both reads.
	if err != nil {
		return err
	}
	self := catalog.Object{Path: path, Column: q.query.Get("column")}
	labels, err := b.LabelsOn(q.Context(), self)
	if err != nil {
		return err
	}
	if entries, err := b.Entries(q.Context(), []catalog.Path{path}); err != nil {
		return err
	} else if entries[0] != nil {
		self.Kind = entries[0].Kind
	}
	return sendAll(q, "labels", labels, func(l catalog.AppliedLabel) marking {
		return marking{l.Name, l.Values, objectOf(*cmp.Or(l.From, &self))}
	})
}

func listLabelled(q *request, b *catalog.Branch, _ catalog.Path) error {
	label := q.query.Get("label")
	objects, err := b.Labelled(q.Context(), label)
	if err != nil {
		return err
	}
	return sendAll(q, "labels", objects, func(o catalog.LabelledObject) marking { return marking{label, o.Values, objectOf(o.Object)} })
}

func addLabel(q *request) error {
	return relabel(q, func(b *catalog.Branch, o catalog.Object, values []catalog.LabelValue) error {
		return b.Relabel(q.Context(), o, values, nil)
	})
}

func removeLabel(q *request) error {
	return relabel(q, func(b *catalog.Branch, o catalog.Object, values []catalog.LabelValue) error {
		return b.Relabel(q.Context(), o, nil, values)
	})
}

// relabel only reads the ref, to find the object: marks are the same on every ref.
func relabel(q *request, change func(*catalog.Branch, catalog.Object, []catalog.LabelValue) error) error {
	var body struct {
		target
		Column *string  `json:"column"`
		Label  string   `json:"label"`
		Values []string `json:"values"`
	}
	b, err := q.openWith(&body, q.at)
	if err != nil {
		return err
	}
	column, err := optional("column", body.Column)
	switch {
	case err != nil:
		return err
	case body.Label == "":
		return missing("label")
	case slices.Contains(body.Values, ""): // Removing that would remove them all.
		return wire.BadRequest("A label's value cannot be empty")
	case len(body.Values) > catalog.MaxLabelValues:
		return wire.BadRequest("A label takes at most %d values", catalog.MaxLabelValues)
	case len(body.Values) == 0:
		body.Values = []string{""}
	}
	values := make([]catalog.LabelValue, len(body.Values))
	for i, value := range body.Values {
		values[i] = catalog.LabelValue{Name: body.Label, Value: value}
	}
	return q.done(change(b, catalog.Object{Path: body.Path, Column: column}, values))
}

func getOwner(q *request, b *catalog.Branch, path catalog.Path) error {
	return sendOne(q, ownerOf)(b.Owner(q.Context(), catalog.Object{Path: path}))
}

func setOwner(q *request) error {
	var body struct {
		target
		Owner owner `json:"owner"`
	}
	b, err := q.openWith(&body, q.at)
	if err != nil {
		return err
	}
	return body.Owner.give(q, func(o catalog.Owner) error { return b.SetOwner(q.Context(), catalog.Object{Path: body.Path}, o) })
}
