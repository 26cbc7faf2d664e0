package gravitino

import (
	"strings"

	"github.com/tarncatalog/tarn/internal/catalog"
)

type owner struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// owned is anything that has an owner.
type owned struct {
	get func() (catalog.Owner, error)
	set func(catalog.Owner) error
}

func (q *request) owned() (owned, error) {
	metalake, name := q.metalake(), q.args["object"]
	switch strings.ToLower(q.args["type"]) {
	case "metalake":
		if name != metalake {
			return owned{}, invalid("The object %.100q is not the route's metalake, %.100q", name, metalake)
		}
		return owned{
			func() (catalog.Owner, error) { m, err := q.service.Metalake(q.ctx, name); return m.Owner, err },
			func(to catalog.Owner) error { return q.service.SetMetalakeOwner(q.ctx, name, to) },
		}, nil
	case "tag":
		return owned{
			func() (catalog.Owner, error) { l, err := q.service.Label(q.ctx, metalake, name); return l.Owner, err },
			func(to catalog.Owner) error { return q.service.SetLabelOwner(q.ctx, metalake, name, to) },
		}, nil
	}
	o, err := q.enterObject()
	return owned{
		func() (catalog.Owner, error) { return q.branch.Owner(q.ctx, o) },
		func(to catalog.Owner) error { return q.branch.SetOwner(q.ctx, o, to) },
	}, err
}

func getOwner(q *request) (reply, error) {
	thing, err := q.owned()
	if err != nil {
		return nil, err
	}
	found, err := thing.get()
	switch {
	case found.Name == "":
		return reply{}, err
	case found.Group:
		return reply{"owner": owner{found.Name, "GROUP"}}, err
	}
	return reply{"owner": owner{found.Name, "USER"}}, err
}

func setOwner(q *request) (reply, error) {
	var body owner
	if err := q.decode(&body); err != nil {
		return nil, err
	}
	group := strings.EqualFold(body.Type, "group")
	if !group && !strings.EqualFold(body.Type, "user") {
		return nil, invalid("Invalid owner type %.50q: use USER or GROUP", body.Type)
	}
	thing, err := q.owned()
	if err != nil {
		return nil, err
	}
	return reply{"set": true}, thing.set(catalog.Owner{Name: body.Name, Group: group})
}
