package gravitino

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/tarncatalog/tarn/internal/catalog"
)

// representation is the same on both sides.
type representation struct {
	Type    string `json:"type"`
	Dialect string `json:"dialect"`
	SQL     string `json:"sql"`
}

type viewVersion struct {
	ID               int               `json:"version-id"`
	TimestampMS      int64             `json:"timestamp-ms"`
	SchemaID         int               `json:"schema-id"`
	Summary          map[string]string `json:"summary"`
	Representations  []representation  `json:"representations"`
	DefaultCatalog   string            `json:"default-catalog,omitzero"`
	DefaultNamespace []string          `json:"default-namespace"`
}

type viewMetadata struct {
	VersionID  int               `json:"current-version-id"`
	Versions   []viewVersion     `json:"versions"`
	Schemas    []icebergSchema   `json:"schemas"`
	Properties map[string]string `json:"properties"`
}

func viewReply(name string, metadata []byte, a catalog.Audit) (reply, error) {
	var m viewMetadata
	if err := json.Unmarshal(metadata, &m); err != nil {
		return nil, err
	}
	v := first(m.Versions, func(v viewVersion) bool { return v.ID == m.VersionID })
	shown := entity(name, fromIcebergProperties(m.Properties), a)
	shown["columns"] = each(first(m.Schemas, func(s icebergSchema) bool { return s.ID == v.SchemaID }).Fields, showColumn)
	shown["representations"] = slices.DeleteFunc(v.Representations, func(r representation) bool { return r.Type != "sql" })
	if v.DefaultCatalog != "" {
		shown["defaultCatalog"] = v.DefaultCatalog
	}
	if len(v.DefaultNamespace) > 0 {
		shown["defaultSchema"] = schemaName(v.DefaultNamespace)
	}
	return reply{"view": shown}, nil
}

// viewBody is what a create and a replace both give.
type viewBody struct {
	Columns         []column         `json:"columns"`
	Representations []representation `json:"representations"`
	DefaultCatalog  string           `json:"defaultCatalog"`
	DefaultSchema   string           `json:"defaultSchema"`
}

func (b viewBody) toIceberg(id, schemaID int) (schema icebergSchema, v viewVersion, err error) {
	for _, r := range b.Representations {
		if !strings.EqualFold(r.Type, "sql") {
			return schema, v, unsupported("Iceberg has no representation of type %.50q: use sql", r.Type)
		} else if r.Dialect == "" || r.SQL == "" {
			return schema, v, invalid("A representation needs a dialect and sql")
		}
	}
	if len(b.Representations) == 0 {
		return schema, v, invalid("A view needs a representation")
	}
	v = viewVersion{ID: id, TimestampMS: time.Now().UnixMilli(), SchemaID: schemaID, Representations: b.Representations, DefaultCatalog: b.DefaultCatalog}
	if b.DefaultSchema != "" {
		v.DefaultNamespace = parseSchema(b.DefaultSchema)
	}
	schema, err = newSchema(b.Columns)
	return schema, v, err
}

func createView(q *request) (reply, error) {
	var body struct {
		named
		viewBody
	}
	if err := q.decode(&body); err != nil {
		return nil, err
	}
	schema, v, err := body.toIceberg(1, 0)
	def := catalog.ViewDefinition{Location: body.take(locationProperty)}
	var errs [3]error
	def.Properties, errs[0] = body.icebergProperties()
	def.Schema, errs[1] = json.Marshal(schema)
	def.Version, errs[2] = json.Marshal(v)
	if err = cmp.Or(err, cmp.Or(errs[:]...)); err != nil {
		return nil, err
	}
	path := q.schema().Child(body.Name)
	m, err := q.branch.CreateView(q.ctx, path, def)
	if err != nil {
		return nil, err
	}
	return q.written(catalog.View, path, m, viewReply)
}

func loadView(q *request) (reply, error) { return q.load(catalog.View, viewReply) }

type viewUpdate struct {
	update
	viewBody
	Comment string `json:"comment"`
}

func planView(path catalog.Path, metadata []byte, updates []viewUpdate) (none catalog.Alteration, err error) {
	var m viewMetadata
	if err := json.Unmarshal(metadata, &m); err != nil {
		return none, err
	}
	var c commit
	e := catalog.Editable{Name: path.Name(), About: catalog.About{Properties: with(m.Properties)}}
	for _, u := range updates {
		if u.Kind != "replaceView" {
			if err := u.applyTo(&e, locationProperty); err != nil {
				return none, err
			}
			continue
		}
		schema, v, err := u.toIceberg(m.VersionID+1, -1)
		if err != nil {
			return none, err
		}
		c.add("add-schema", "schema", schema)
		c.add("add-view-version", "view-version", v)
		c.add("set-current-view-version", "view-version-id", -1)
		setComment(e.Properties, u.Comment)
	}
	c.changeProperties(m.Properties, e.Properties)
	return catalog.Alteration{Updates: c.updates, To: path.Parent().Child(e.Name)}, c.err
}

func alterView(q *request) (reply, error) { return alter(q, catalog.View, viewReply, planView) }

func dropView(q *request) (reply, error) {
	return dropped(q.branch.DropView(q.ctx, q.path()), catalog.ErrNoView)
}
