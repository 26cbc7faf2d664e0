package admin

import (
	"context"

	"github.com/tarncatalog/tarn/internal/catalog"
)

type rule struct {
	Name   string `json:"name"`
	When   string `json:"when"`
	Refuse string `json:"refuse,omitzero"`
	propertyEdits
}

func listRules(q *request) error {
	all, err := q.catalog.Rules(q.Context())
	if err != nil {
		return err
	}
	return sendAll(q, "rules", all, func(r catalog.Rule) rule { return rule{r.Name, r.When, r.Refuse, propertyEdits(r.Edits)} })
}

func addRule(q *request) error {
	var body struct {
		rule
		Author string `json:"author"`
	}
	switch err := q.decode(&body); {
	case err != nil:
		return err
	case body.Name == "":
		return missing("name")
	case body.When == "":
		return missing("when")
	}
	q.sign(body.Author, "")
	return q.done(q.catalog.AddRule(q.Context(), catalog.Rule{
		Name: body.Name, When: body.When, Refuse: body.Refuse, Edits: catalog.Edits(body.propertyEdits),
	}))
}

func removeRule(q *request) error { return q.removeNamed(catalog.Catalog.RemoveRule) }

// removeNamed serves the removal of something that a catalog has under a name.
func (q *request) removeNamed(remove func(catalog.Catalog, context.Context, string) error) error {
	var body struct {
		Name   string `json:"name"`
		Author string `json:"author"`
	}
	if err := q.decode(&body); err != nil {
		return err
	} else if body.Name == "" {
		return missing("name")
	}
	q.sign(body.Author, "")
	return q.done(remove(q.catalog, q.Context(), body.Name))
}
