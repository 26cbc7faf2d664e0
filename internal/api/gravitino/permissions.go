package gravitino

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/catalog"
)

// managed is an object that exists, and on which the caller may grant.
type managed struct {
	place
	on     catalog.Securable
	grants []catalog.Grant
}

func (q *request) parseSecurable(typ, name string) (on catalog.Securable, err error) {
	switch on.Metalake = q.metalake(); {
	case typ == "metalake" && name == on.Metalake:
		return on, nil
	case typ == "metalake":
		return on, invalid("The object %.100q is not the route's metalake, %.100q", name, on.Metalake)
	case typ == "column" || objectTypes[typ].form == "":
		return on, unsupported("Privileges are for a metalake, catalog, schema, table, view, fileset, topic or model, not for a %.50q", typ)
	}
	var o catalog.Object
	if on.Catalog, o, err = parseObject(typ, name); err == nil && on.Catalog == "" { // That would be the metalake.
		err = invalid("Invalid full name %.200q: it names no catalog", name)
	}
	on.Kind, on.Path = o.Kind, o.Path
	return on, err
}

func (q *request) findManaged(typ, name string) (m managed, err error) {
	m.typ = strings.ToLower(typ)
	if m.on, err = q.parseSecurable(m.typ, name); err == nil {
		m.grants, err = q.service.GrantsOn(q.ctx, m.on)
	}
	if err == nil {
		m.holds, err = q.typeOfCatalog(m.on.Catalog)
	}
	if refusal, ok := errors.AsType[*catalog.Error](err); ok && exceptions[refusal.Kind].code == codeNotFound && refusal.Kind != catalog.ErrNoMetalake {
		err = refuse(catalog.ErrNoEntry, "There is no %s %.200s", m.typ, name)
	}
	return m, err
}

// typeOfCatalog returns no type for no catalog.
func (q *request) typeOfCatalog(name string) (catalog.Type, error) {
	if name == "" {
		return "", nil
	}
	info, err := q.service.Info(q.ctx, catalog.Name{Metalake: q.metalake(), Catalog: name})
	return info.Type, err
}

func grantPrivileges(q *request) (reply, error) {
	return q.changePrivileges(place.toGrant, q.service.Grant)
}

func revokePrivileges(q *request) (reply, error) {
	return q.changePrivileges(place.toRevoke, q.service.Revoke)
}

type grantChange func(context.Context, catalog.Securable, auth.Holder, []auth.Privilege) (catalog.Grant, error)

func (q *request) changePrivileges(read func(place, []privilege) ([]auth.Privilege, error), change grantChange) (reply, error) {
	var body struct {
		Privileges []privilege `json:"privileges"`
	}
	if err := q.decode(&body); err != nil {
		return nil, err
	}
	m, err := q.findManaged(q.args["type"], q.args["object"])
	if err != nil {
		return nil, err
	}
	privileges, err := read(m.place, body.Privileges)
	if err != nil {
		return nil, err
	}
	now, err := change(q.ctx, m.on, roles.named(q), privileges)
	if err != nil {
		return nil, err
	}
	var answer reply
	if q.service.Caller(q.ctx).Admin {
		answer, err = loadRole(q)
	} else { // Whoever manages one object may not see the rest of the role.
		answer, err = q.showRole(catalog.Holder{Holder: now.To}, []catalog.Grant{now})
	}
	return answer, landed(err)
}

func listObjectRoles(q *request) (reply, error) {
	m, err := q.findManaged(q.args["type"], q.args["object"])
	grants := slices.DeleteFunc(m.grants, func(g catalog.Grant) bool { return g.To.Kind != auth.Role })
	return reply{"names": each(grants, func(g catalog.Grant) string { return g.To.Name })}, err
}
