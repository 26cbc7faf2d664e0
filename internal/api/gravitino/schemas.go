package gravitino

import (
	"cmp"
	"strings"

	"github.com/tarncatalog/tarn/internal/catalog"
)

func schemaReply(path catalog.Path, properties map[string]string, a catalog.Audit) reply {
	return reply{"schema": entity(schemaName(path), fromIcebergProperties(properties), a)}
}

func listSchemas(q *request) (reply, error) {
	var parent catalog.Path
	if name := q.query.Get("parentSchema"); name != "" {
		parent = parseSchema(name)
	}
	names, _, err := q.branch.List(q.ctx, catalog.Namespace, parent, catalog.Page{})
	names = each(names, func(name string) string { return schemaName(parent.Child(name)) })
	return identifiers(names, q.metalake(), q.args["catalog"]), err
}

func createSchema(q *request) (reply, error) {
	var body named
	if err := q.decode(&body); err != nil {
		return nil, err
	}
	properties, err := body.icebergProperties()
	if err = cmp.Or(err, checkNoTemplates(q.branch.Type(), properties)); err != nil {
		return nil, err
	}
	path := parseSchema(strings.ReplaceAll(body.Name, "%3A", ":")) // The Python client escapes the separator here.
	if properties, err = q.branch.CreateNamespace(q.ctx, path, properties); err != nil {
		return nil, err
	}
	return schemaReply(path, properties, q.auditAfter(catalog.Namespace, path)), nil
}

func loadSchema(q *request) (reply, error) {
	properties, err := q.branch.LoadNamespace(q.ctx, q.schema())
	if err != nil {
		return nil, err
	}
	a, err := q.branch.Audit(q.ctx, catalog.Namespace, q.schema())
	return schemaReply(q.schema(), properties, a), err
}

func alterSchema(q *request) (reply, error) {
	updates, err := decodeUpdates[update](q)
	if err != nil {
		return nil, err
	}
	// The catalog removes and then sets. So what is still set at the end is right, whatever came before it.
	set := catalog.Editable{About: catalog.About{Properties: map[string]string{}}}
	var remove []string
	for _, u := range updates {
		if !u.isAboutProperty() {
			return nil, u.unknown()
		} else if err := u.apply(&set); err != nil {
			return nil, err
		}
		remove = append(remove, u.Property)
	}
	if err := checkNoTemplates(q.branch.Type(), set.Properties); err != nil {
		return nil, err
	}
	if _, err := q.branch.UpdateNamespace(q.ctx, q.schema(), set.Properties, remove); err != nil {
		return nil, err
	}
	after, err := loadSchema(q)
	return after, landed(err)
}

func dropSchema(q *request) (reply, error) {
	cascade, err := q.flag("cascade")
	if err != nil {
		return nil, err
	}
	drop := q.branch.DropNamespace
	if cascade {
		drop = q.branch.DropNamespaceTree
	}
	return dropped(drop(q.ctx, q.schema()), catalog.ErrNoNamespace)
}
