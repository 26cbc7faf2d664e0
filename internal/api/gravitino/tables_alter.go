package gravitino

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/tarncatalog/tarn/internal/catalog"
)

// alter plans a table's or a view's updates on its current metadata, again if it loses a race.
func alter[U any](q *request, kind catalog.Kind, show shower, plan func(catalog.Path, []byte, []U) (catalog.Alteration, error)) (reply, error) {
	updates, err := decodeUpdates[U](q)
	if err != nil {
		return nil, err
	}
	var last catalog.Alteration
	m, err := q.branch.Alter(q.ctx, kind, q.path(), func(metadata []byte) (_ catalog.Alteration, err error) {
		last, err = plan(q.path(), metadata, updates)
		return last, err
	})
	if err != nil {
		return nil, err
	}
	return q.written(kind, last.To, m, show)
}

func alterTable(q *request) (reply, error) { return alter(q, catalog.Table, tableReply, planTable) }

// applyTo is apply for a table or a view, whose comment is a property.
func (u update) applyTo(e *catalog.Editable, fixed ...string) error {
	if u.Kind == "updateComment" || u.Kind == "removeComment" {
		setComment(e.Properties, u.NewComment)
		return nil
	}
	return u.apply(e, fixed...)
}

func setComment(properties map[string]string, comment string) {
	if properties[commentProperty] = comment; comment == "" {
		delete(properties, commentProperty)
	}
}

// tableDraft is a table, part of the way through a request's updates.
type tableDraft struct {
	catalog.Editable
	numberer
	namespace     catalog.Path
	formatVersion int
	root          icebergType // a struct of the columns
}

func (d *tableDraft) apply(u tableUpdate) (err error) {
	switch {
	case u.Kind == "addTableIndex", u.Kind == "deleteTableIndex":
		return noIndexes()
	case strings.Contains(u.Kind, "Column"):
		return d.changeColumn(u)
	case u.Kind == "rename" && u.NewSchemaName != "":
		d.namespace = parseSchema(u.NewSchemaName)
	case u.Kind == "setProperty" && u.Property == formatVersionProperty && u.Value != nil:
		if d.formatVersion, err = strconv.Atoi(*u.Value); err != nil {
			return invalid("Invalid %s %.50q: it must be a whole number", formatVersionProperty, *u.Value)
		}
		return nil
	}
	return u.applyTo(&d.Editable, locationProperty, formatVersionProperty, snapshotProperty, identifiersProperty)
}

func planTable(path catalog.Path, metadata []byte, updates []tableUpdate) (none catalog.Alteration, err error) {
	var m tableMetadata
	if err := json.Unmarshal(metadata, &m); err != nil {
		return none, err
	}
	schema := m.schema()
	namesBefore := paths(schema.Fields)
	before, err := json.Marshal(schema)
	if err != nil {
		return none, err
	}
	d := tableDraft{numberer: numberer{m.LastColumnID}, namespace: path.Parent(), formatVersion: m.FormatVersion}
	d.Name, d.Properties, d.root = path.Name(), with(m.Properties), icebergType{name: "struct", fields: schema.Fields}
	for _, u := range updates {
		if err := d.apply(u); err != nil {
			return none, err
		}
	}
	var c commit
	if d.formatVersion != m.FormatVersion {
		c.add("upgrade-format-version", "format-version", d.formatVersion)
	}
	schema.Fields = d.root.fields
	after, err := json.Marshal(schema)
	if err == nil && !slices.Equal(before, after) {
		c.add("add-schema", "schema", schema)
		c.add("set-current-schema", "schema-id", -1)
		moveColumnProperties(m.Properties, d.Properties, namesBefore, paths(schema.Fields))
		err = extendNameMapping(d.Properties, schema.Fields)
	}
	c.changeProperties(m.Properties, d.Properties)
	return catalog.Alteration{Updates: c.updates, To: d.namespace.Child(d.Name)}, cmp.Or(err, c.err)
}

// columnProperties end in a column's name. Java refuses to commit to a table in which one names no column.
var columnProperties = []string{
	"write.metadata.metrics.column.", "write.parquet.bloom-filter-enabled.column.", "write.parquet.bloom-filter-fpp.column.",
	"write.parquet.bloom-filter-ndv.column.", "write.parquet.stats-enabled.column.",
}

// moveColumnProperties makes those that the request left alone follow their columns' renames and drops.
func moveColumnProperties(stored, properties map[string]string, before, after map[int][]string) {
	moved := map[string]string{}
	for id, was := range before {
		if slices.Equal(was, after[id]) {
			continue
		}
		for _, prefix := range columnProperties {
			key := prefix + strings.Join(was, ".")
			if value, set := properties[key]; set && value == stored[key] {
				if delete(properties, key); after[id] != nil {
					moved[prefix+strings.Join(after[id], ".")] = value
				}
			}
		}
	}
	maps.Copy(moved, properties)
	maps.Copy(properties, moved)
}

// nameMappingProperty tells readers the ids of columns in files that have only names.
const nameMappingProperty = "schema.name-mapping.default"

type mappedField struct {
	ID     *int           `json:"field-id,omitzero"`
	Names  []string       `json:"names"`
	Fields []*mappedField `json:"fields,omitempty"`
}

// extendNameMapping adds new columns and new names to a table's mapping, if it has one that can be read.
func extendNameMapping(properties map[string]string, fields []*field) error {
	var mapping []*mappedField
	if readable := json.Unmarshal([]byte(properties[nameMappingProperty]), &mapping) == nil; !readable {
		return nil
	}
	text, err := json.Marshal(extendMapping(mapping, fields))
	properties[nameMappingProperty] = string(text)
	return err
}

// extendMapping takes a name from the field that had it before, as Java does: no two may share one.
func extendMapping(mapping []*mappedField, fields []*field) []*mappedField {
	mapping = slices.DeleteFunc(mapping, func(m *mappedField) bool { return m == nil })
	byID, byName := map[int]*mappedField{}, map[string]*mappedField{}
	for _, m := range mapping {
		if m.ID != nil {
			byID[*m.ID] = m
		}
		for _, name := range m.Names {
			byName[name] = m
		}
	}
	for _, f := range fields {
		own := byID[f.ID]
		if own == nil {
			own = &mappedField{ID: &f.ID}
			mapping = append(mapping, own)
		}
		if holder := byName[f.Name]; holder != own {
			if own.Names = append(own.Names, f.Name); holder != nil {
				holder.Names = slices.DeleteFunc(holder.Names, func(name string) bool { return name == f.Name })
			}
		}
		own.Fields = extendMapping(own.Fields, f.Type.fields)
	}
	return mapping
}
