package gravitino

import (
	"errors"
	"slices"

	"github.com/tarncatalog/tarn/internal/catalog"
)

// Gravitino's tags are the catalog's labels.

func showTag(l catalog.Label) map[string]any {
	shown := entity(l.Name, l.About, l.Audit)
	shown["comment"] = l.Comment // Without one, Python warns.
	if l.Allowed != nil {
		shown["allowedValues"] = *l.Allowed
	}
	return shown
}

func tagReply(l catalog.Label, err error) (reply, error) { return reply{"tag": showTag(l)}, err }

func listTags(q *request) (reply, error) {
	details, err := q.flag("details")
	if err != nil {
		return nil, err
	}
	all, err := q.service.Labels(q.ctx, q.metalake())
	if details {
		return reply{"tags": each(all, showTag)}, err
	}
	return reply{"names": each(all, func(l catalog.Label) string { return l.Name })}, err
}

func createTag(q *request) (reply, error) {
	var body struct {
		named
		Allowed *[]string `json:"allowedValues"`
	}
	if err := q.decode(&body); err != nil {
		return nil, err
	}
	return tagReply(q.service.CreateLabel(q.ctx, q.metalake(), body.Name, body.about(), body.Allowed))
}

func loadTag(q *request) (reply, error) {
	return tagReply(q.service.Label(q.ctx, q.metalake(), q.args["tag"]))
}

func alterTag(q *request) (reply, error) {
	edit, err := q.edit()
	if err != nil {
		return nil, err
	}
	return tagReply(q.service.AlterLabel(q.ctx, q.metalake(), q.args["tag"], edit))
}

func dropTag(q *request) (reply, error) {
	return dropped(q.service.DropLabel(q.ctx, q.metalake(), q.args["tag"]), catalog.ErrNoLabel)
}

// listTagged passes over catalogs that are disabled, or that go meanwhile.
func listTagged(q *request) (reply, error) {
	if _, err := q.service.Label(q.ctx, q.metalake(), q.args["tag"]); err != nil {
		return nil, err
	}
	catalogs, err := q.service.Catalogs(q.ctx, q.metalake())
	if err != nil {
		return nil, err
	}
	var found []map[string]string
	for _, c := range catalogs {
		var objects []catalog.LabelledObject
		if err = q.enter(c.Name); err == nil {
			objects, err = q.branch.Labelled(q.ctx, q.args["tag"])
		}
		if err != nil && !errors.Is(err, catalog.ErrCatalogDisabled) && !errors.Is(err, catalog.ErrNoCatalog) {
			return nil, err
		}
		for _, o := range objects {
			_, shown := objectTypes[typeOf(o.Object)]
			if value := q.query.Get("value"); shown && (value == "" || slices.Contains(o.Values, value)) {
				found = append(found, map[string]string{"type": typeOf(o.Object), "fullName": fullName(c.Name.Catalog, o.Object)})
			}
		}
	}
	return reply{"metadataObjects": found}, nil
}
