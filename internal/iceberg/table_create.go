package iceberg

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// A TableDefinition is what a request to create a table gives.
type TableDefinition struct {
	UUID, Location string
	// PartitionSpec and WriteOrder may be nil or null.
	Schema, PartitionSpec, WriteOrder jsontext.Value
	Properties                        map[string]string
}

// reservedProperties mirror other metadata, so a new table does not store them.
var reservedProperties = setOf("format-version", "uuid", "snapshot-count", "current-snapshot-id", "current-snapshot-summary",
	"current-snapshot-timestamp-ms", "current-schema", "default-partition-spec", "default-sort-order")

// NewTable returns a table's first metadata. It numbers columns and partition fields afresh.
func NewTable(def TableDefinition, now time.Time) (*Table, error) {
	version := defaultFormatVersion
	if text, ok := def.Properties["format-version"]; ok {
		if version, ok = parseInt(text); !ok {
			return nil, invalid("Invalid format-version: %s is not an integer", strconv.Quote(text))
		}
	}
	fresh, newIDs, err := freshSchema(def.Schema)
	if err != nil {
		return nil, err
	}
	partitioning, specErr := freshSpec(def.PartitionSpec, newIDs)
	order, orderErr := freshSortOrder(def.WriteOrder, newIDs)
	values, propertiesErr := initialProperties(def.Properties, fresh)
	if err := cmp.Or(specErr, orderErr, propertiesErr); err != nil {
		return nil, err
	}
	create := TableCommit{formatVersion: &version, updates: []tableUpdate{
		func(b *builder) error { return b.addSchema(fresh) },
		func(b *builder) error { return b.addSpec(partitioning) },
		func(b *builder) error { return b.addSortOrder(order) },
		func(b *builder) error { return b.setDefaultSortOrder(lastAddedID) },
		func(b *builder) error { return b.note(b.properties.set(values)) },
	}}
	return create.Create(def.UUID, def.Location, now)
}

func initialProperties(given map[string]string, s *schema) (map[string]string, error) {
	values := map[string]string{"write.parquet.compression-codec": "zstd"}
	for key, value := range given {
		if name, ok := strings.CutPrefix(key, "write.metadata.metrics.column."); ok && s.columns().named(name) == nil {
			return nil, invalid("Invalid metrics config, could not find column %s from table prop %s in schema", name, key)
		}
		if !reservedProperties[key] {
			values[key] = value
		}
	}
	return values, nil
}

// freshSchema numbers a schema's columns from 1, and returns the new id for each old one.
func freshSchema(data []byte) (*schema, columnIDs, error) {
	given := parseRequest("schema", data)
	checked := readSchema(given)
	if given.failed() {
		return nil, nil, given.err()
	}
	newIDs := columnIDs{}
	n := parse("schema", rewrite(checked.raw, func(n node) {
		newIDs.renumber(n)
		for _, id := range listIfPresent(n, "identifier-field-ids", func(id node) node { return id }) {
			id.replace(number(newIDs[id.integer()]))
		}
	}), fromFile)
	return readSchema(n), newIDs, n.err()
}

type columnIDs map[int]int

// renumber numbers all children of a type before it descends into any, as Java does.
func (ids columnIDs) renumber(typ node) {
	if typ.first() != '{' {
		return
	}
	var children []node
	assign := func(id, child node) {
		next := len(ids) + 1
		ids[id.integer()] = next
		id.replace(number(next))
		children = append(children, child)
	}
	switch typ.get("type").text() {
	case "struct":
		for field := range typ.get("fields").elements() {
			assign(field.get("id"), field.get("type"))
		}
	case "list":
		assign(typ.get("element-id"), typ.get("element"))
	case "map":
		assign(typ.get("key-id"), typ.get("key"))
		assign(typ.get("value-id"), typ.get("value"))
	}
	for _, child := range children {
		ids.renumber(child)
	}
}

// parseLayout parses a spec or an order, which has no fields if it is not given.
func parseLayout(name string, data jsontext.Value) node {
	if n := parseRequest(name, data); n.failed() || (n.exists() && n.first() != 'n') {
		return n
	}
	return parseRequest(name, []byte(`{"fields":[]}`))
}

func freshSpec(data jsontext.Value, newIDs columnIDs) (*spec, error) {
	n := parseLayout("partition-spec", data)
	given := readSpec(n)
	if n.failed() {
		return nil, n.err()
	}
	fields := slices.Clone(given.fields)
	for i, f := range given.fields {
		if fields[i].id, fields[i].sourceID = firstPartitionFieldID+i, newIDs[f.sourceID]; fields[i].sourceID == 0 {
			return nil, invalid("Cannot find source column for partition field: %s", f)
		}
	}
	return given.with(0, fields), nil
}

func freshSortOrder(data jsontext.Value, newIDs columnIDs) (*sortOrder, error) {
	n := parseLayout("write-order", data)
	given := readSortOrder(n)
	if n.failed() {
		return nil, n.err()
	}
	fields := slices.Clone(given.fields)
	for i, f := range given.fields {
		if fields[i].sourceID = newIDs[f.sourceID]; fields[i].sourceID == 0 {
			return nil, invalid("Cannot find source column for sort field: %s(%d)", f.transform.canonical, f.sourceID)
		}
	}
	return given.with(0, fields), nil
}
