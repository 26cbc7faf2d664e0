package gravitino

import (
	"slices"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/catalog"
)

// maxSecurables bounds one request, in which each object costs a commit.
const maxSecurables = 1000

type securableObject struct {
	FullName   string      `json:"fullName"`
	Type       string      `json:"type"`
	Privileges []privilege `json:"privileges"`
}

// plan checks every object and privilege, and changes nothing.
func (q *request) plan(objects []securableObject) ([]catalog.Grant, error) {
	if len(objects) > maxSecurables {
		return nil, invalid("A request may name at most %d securable objects", maxSecurables)
	}
	return tryEach(objects, func(o securableObject) (g catalog.Grant, err error) {
		m, err := q.findManaged(o.Type, o.FullName)
		if err != nil {
			return g, asIllegal(err, catalog.ErrNoEntry, nounObject)
		}
		g.On = m.on
		g.Privileges, err = m.toGrant(o.Privileges)
		return g, err
	})
}

// carryOut follows a plan. Whatever stops it, some of the request may have been applied.
func (q *request) carryOut(role catalog.Holder, revocations, grants []catalog.Grant) (reply, error) {
	for _, g := range revocations {
		if g.On.Gone {
			g.On = catalog.Securable{Metalake: g.On.Metalake, Catalog: g.On.Catalog, ID: g.On.ID}
		}
		if _, err := q.service.Revoke(q.ctx, g.On, role.Holder, g.Privileges); err != nil {
			return nil, landed(err)
		}
	}
	for _, g := range grants {
		if _, err := q.service.Grant(q.ctx, g.On, role.Holder, g.Privileges); err != nil {
			return nil, landed(err)
		}
	}
	answer, err := q.roleReply(role)
	return answer, landed(err)
}

func (q *request) roleReply(role catalog.Holder) (reply, error) {
	grants, err := q.service.GrantsTo(q.ctx, role.Holder, q.metalake())
	if err != nil {
		return nil, err
	}
	return q.showRole(role, grants)
}

// showRole leaves out what Gravitino has no words for.
func (q *request) showRole(role catalog.Holder, grants []catalog.Grant) (_ reply, err error) {
	var objects []securableObject
	types := map[string]catalog.Type{}
	for _, g := range grants {
		if g.On.Ref != "" || g.On.Gone {
			continue
		} else if _, known := types[g.On.Catalog]; !known {
			if types[g.On.Catalog], err = q.typeOfCatalog(g.On.Catalog); err != nil {
				return nil, err
			}
		}
		shown := securableObject{FullName: g.On.Metalake, Type: "metalake"}
		if o := (catalog.Object{Kind: g.On.Kind, Path: g.On.Path}); g.On.Catalog != "" {
			shown.FullName, shown.Type = fullName(g.On.Catalog, o), typeOf(o)
		}
		if shown.Privileges = (place{shown.Type, types[g.On.Catalog]}).show(g.Privileges); len(shown.Privileges) > 0 {
			objects = append(objects, shown)
		}
	}
	shown := entity(role.Name, catalog.About{Properties: role.Properties}, role.Audit)
	shown["securableObjects"] = objects
	return reply{"role": shown}, nil
}

func loadRole(q *request) (reply, error) {
	role, err := q.service.Holder(q.ctx, roles.named(q))
	if err != nil {
		return nil, err
	}
	return q.roleReply(role)
}

func createRole(q *request) (reply, error) {
	var body struct {
		named
		Objects []securableObject `json:"securableObjects"`
	}
	if err := q.decode(&body); err != nil {
		return nil, err
	}
	grants, err := q.plan(body.Objects)
	if err != nil {
		return nil, err
	}
	role, err := q.service.CreateHolder(q.ctx, auth.Holder{Kind: auth.Role, Name: body.Name}, catalog.HolderDefinition{About: body.about()})
	if err != nil {
		return nil, err
	}
	return q.carryOut(role, nil, grants)
}

// overridePrivileges takes even what this API cannot show, since the caller means the role to
// have no more than it lists. Only grants on refs stay, which give access to nothing by themselves.
func overridePrivileges(q *request) (reply, error) {
	var body struct {
		Overrides []securableObject `json:"overrides"`
	}
	if err := q.decode(&body); err != nil {
		return nil, err
	} else if body.Overrides == nil {
		return nil, invalid("Malformed request: overrides is missing. To take every privilege, send an empty list")
	}
	role, err := q.service.Holder(q.ctx, roles.named(q))
	if err != nil {
		return nil, err
	}
	wanted, err := q.plan(body.Overrides)
	if err != nil {
		return nil, err
	}
	surplus, err := q.service.GrantsTo(q.ctx, role.Holder, q.metalake())
	if err != nil {
		return nil, err
	}
	for i, had := range surplus {
		for _, g := range wanted {
			if !had.On.Gone && had.On.Catalog == g.On.Catalog && slices.Equal(had.On.Path, g.On.Path) {
				surplus[i].Privileges = slices.DeleteFunc(surplus[i].Privileges, func(p auth.Privilege) bool { return slices.Contains(g.Privileges, p) })
			}
		}
	}
	return q.carryOut(role, slices.DeleteFunc(surplus, func(g catalog.Grant) bool { return g.On.Ref != "" || len(g.Privileges) == 0 }), wanted)
}
