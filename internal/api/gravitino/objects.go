package gravitino

import (
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/catalog"
)

func (q *request) enterObject() (catalog.Object, error) {
	name, o, err := parseObject(q.args["type"], q.args["object"])
	if err != nil {
		return o, err
	}
	return o, q.enter(catalog.Name{Metalake: q.metalake(), Catalog: name})
}

func onObject(serve func(*request, catalog.Object) (reply, error)) func(*request) (reply, error) {
	return func(q *request) (reply, error) {
		o, err := q.enterObject()
		if err != nil {
			return nil, err
		}
		return serve(q, o)
	}
}

func showApplied(l catalog.AppliedLabel) map[string]any {
	shown := showTag(l.Label)
	shown["inherited"], shown["assignmentValues"] = l.From != nil, l.Values
	return shown
}

func tagNames(labels []catalog.AppliedLabel) reply {
	return reply{"names": each(labels, func(l catalog.AppliedLabel) string { return l.Name })}
}

func listObjectTags(q *request, o catalog.Object) (reply, error) {
	details, err := q.flag("details")
	if err != nil {
		return nil, err
	}
	labels, err := q.branch.LabelsOn(q.ctx, o)
	if details {
		return reply{"tags": each(labels, showApplied)}, err
	}
	return tagNames(labels), err
}

func loadObjectTag(q *request, o catalog.Object) (reply, error) {
	labels, err := q.branch.LabelsOn(q.ctx, o)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(labels, func(l catalog.AppliedLabel) bool { return l.Name == q.args["tag"] }); i >= 0 {
		return reply{"tag": showApplied(labels[i])}, nil
	}
	return nil, refuse(catalog.ErrNoLabel, "There is no tag %.200q on %s", q.args["tag"], o)
}

// tagValue is a name in version 1 of the API, and an object in version 2.
type tagValue struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func (t *tagValue) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() == '"' {
		return json.UnmarshalDecode(dec, &t.Name)
	}
	type object tagValue
	return json.UnmarshalDecode(dec, (*object)(t))
}

// associateTags answers with the tags that the object now has of its own.
func associateTags(q *request, o catalog.Object) (reply, error) {
	var body struct {
		Add    []tagValue `json:"tagsToAdd"`
		Remove []tagValue `json:"tagsToRemove"`
	}
	if err := q.decode(&body); err != nil {
		return nil, err
	}
	if body.Add == nil && body.Remove == nil || len(body.Add)+len(body.Remove) > maxUpdates {
		return nil, invalid("Malformed request: give tagsToAdd or tagsToRemove, with at most %d tags in all", maxUpdates)
	}
	asLabel := func(t tagValue) catalog.LabelValue { return catalog.LabelValue(t) }
	add, remove := cancelOut(each(body.Add, asLabel), each(body.Remove, asLabel))
	if err := q.branch.Relabel(q.ctx, o, add, remove); err != nil {
		return nil, err
	}
	labels, err := q.branch.LabelsOn(q.ctx, o)
	return tagNames(slices.DeleteFunc(labels, func(l catalog.AppliedLabel) bool { return l.From != nil })), landed(err)
}
