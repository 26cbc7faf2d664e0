package gravitino

import (
	"strings"

	"github.com/tarncatalog/tarn/internal/catalog"
)

// Gravitino parts a nested schema's levels with colons, and an object's full name with dots. Tarn's
// names may hold either, so there they are written %3A and %2E. Any other percent sign stays as it is.
var (
	escapeLevel = strings.NewReplacer(":", "%3A", "%3A", "%253A", "%2E", "%252E", "%25", "%2525")
	unescape    = strings.NewReplacer("%3A", ":", "%2E", ".", "%25", "%")
)

func parseSchema(name string) catalog.Path {
	return each(strings.SplitN(name, ":", catalog.MaxDepth+1), unescape.Replace)
}

func schemaName(path catalog.Path) string { return strings.Join(each(path, escapeLevel.Replace), ":") }

// fullName names an object within its metalake.
func fullName(catalogName string, o catalog.Object) string {
	parts := []string{catalogName}
	switch {
	case o.Kind == catalog.Namespace:
		parts = append(parts, schemaName(o.Path))
	case len(o.Path) > 0:
		parts = append(parts, schemaName(o.Path.Parent()), escapeLevel.Replace(o.Path.Name()))
	}
	if o.Column != "" {
		parts = append(parts, escapeLevel.Replace(o.Column))
	}
	return strings.Join(each(parts, func(part string) string { return strings.ReplaceAll(part, ".", "%2E") }), ".")
}

// objectTypes has each type of object in a catalog, and the parts of its full name.
var objectTypes = map[string]struct {
	kind catalog.Kind
	form string
}{
	"catalog": {"", "catalog"},
	"schema":  {catalog.Namespace, "catalog.schema"},
	"table":   {catalog.Table, "catalog.schema.table"},
	"view":    {catalog.View, "catalog.schema.view"},
	"fileset": {catalog.Fileset, "catalog.schema.fileset"},
	"topic":   {catalog.Topic, "catalog.schema.topic"},
	"model":   {catalog.Model, "catalog.schema.model"},
	"column":  {catalog.Table, "catalog.schema.table.column"},
}

// typeOf returns no type of objectTypes for a kind that only another protocol has.
func typeOf(o catalog.Object) string {
	switch {
	case o.Column != "":
		return "column"
	case len(o.Path) == 0:
		return "catalog"
	case o.Kind == catalog.Namespace:
		return "schema"
	}
	return string(o.Kind)
}

func parseObject(typ, name string) (catalogName string, o catalog.Object, err error) {
	spec, known := objectTypes[strings.ToLower(typ)]
	if !known {
		return "", o, unsupported("This route takes a catalog, schema, table, column, view, fileset, topic or model, not a %.50q", typ)
	}
	// A column's name runs to the end, since a nested one has dots.
	parts := strings.SplitN(name, ".", 4)
	if len(parts) != strings.Count(spec.form, ".")+1 || parts[len(parts)-1] == "" {
		return "", o, invalid("Invalid full name %.200q: write %s, and %%2E for a dot within a name", name, spec.form)
	}
	if o.Kind = spec.kind; len(parts) > 1 {
		o.Path = parseSchema(parts[1])
	}
	if len(parts) > 2 {
		o.Path = o.Path.Child(unescape.Replace(parts[2]))
	}
	if len(parts) > 3 {
		o.Column = unescape.Replace(parts[3])
	}
	return parts[0], o, nil
}

type identifier struct {
	Namespace []string `json:"namespace"`
	Name      string   `json:"name"`
}

func identifiers(names []string, namespace ...string) reply {
	return reply{"identifiers": each(names, func(name string) identifier { return identifier{namespace, name} })}
}

func list(kind catalog.Kind) func(*request) (reply, error) {
	return func(q *request) (reply, error) {
		names, _, err := q.branch.List(q.ctx, kind, q.schema(), catalog.Page{})
		return identifiers(names, q.metalake(), q.args["catalog"], q.args["schema"]), err
	}
}
