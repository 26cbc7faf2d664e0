package gravitino

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/tarncatalog/tarn/internal/catalog"
)

// These show parts of a table's metadata, and are not stored as properties. So does locationProperty.
const (
	formatVersionProperty = "format-version"
	snapshotProperty      = "current-snapshot-id"
	identifiersProperty   = "identifier-fields"
)

type tableMetadata struct {
	FormatVersion int               `json:"format-version"`
	Location      string            `json:"location"`
	LastColumnID  int               `json:"last-column-id"`
	SchemaID      int               `json:"current-schema-id"`
	Schemas       []icebergSchema   `json:"schemas"`
	SpecID        int               `json:"default-spec-id"`
	Specs         []layout          `json:"partition-specs"`
	OrderID       int               `json:"default-sort-order-id"`
	Orders        []layout          `json:"sort-orders"`
	SnapshotID    *int64            `json:"current-snapshot-id"`
	Properties    map[string]string `json:"properties"`
}

func (m tableMetadata) schema() icebergSchema {
	return first(m.Schemas, func(s icebergSchema) bool { return s.ID == m.SchemaID })
}

func tableReply(name string, metadata []byte, a catalog.Audit) (reply, error) {
	var m tableMetadata
	if err := json.Unmarshal(metadata, &m); err != nil {
		return nil, err
	}
	schema := m.schema()
	names := paths(schema.Fields)
	properties := with(m.Properties, locationProperty, m.Location, formatVersionProperty, strconv.Itoa(m.FormatVersion), snapshotProperty, "none")
	if m.SnapshotID != nil && *m.SnapshotID != -1 {
		properties[snapshotProperty] = strconv.FormatInt(*m.SnapshotID, 10)
	}
	if len(schema.Identifiers) > 0 {
		dotted := each(schema.Identifiers, func(id int) string { return strings.Join(names[id], ".") })
		properties[identifiersProperty] = "[" + strings.Join(dotted, ",") + "]"
	}
	shown := entity(name, fromIcebergProperties(properties), a)
	shown["columns"], shown["indexes"], shown["distribution"] = each(schema.Fields, showColumn), []any{}, showDistribution(properties)
	shown["partitioning"] = showPartitioning(first(m.Specs, func(l layout) bool { return l.SpecID == m.SpecID }), names)
	shown["sortOrders"] = showSortOrders(first(m.Orders, func(l layout) bool { return l.OrderID == m.OrderID }), names)
	return reply{"table": shown}, nil
}

type tableRequest struct {
	named
	Columns      []column       `json:"columns"`
	Partitioning []partitioning `json:"partitioning"`
	SortOrders   []sortOrder    `json:"sortOrders"`
	Distribution *distribution  `json:"distribution"`
	Indexes      []any          `json:"indexes"`
}

func noIndexes() error { return unsupported("Iceberg has no indexes, and enforces no key") }

func (r tableRequest) definition() (def catalog.TableDefinition, err error) {
	switch {
	case len(r.Indexes) > 0:
		return def, noIndexes()
	case len(r.Columns) == 0:
		return def, invalid("A table needs a column")
	case max(len(r.Partitioning), len(r.SortOrders)) > maxLayoutFields:
		return def, invalid("A table may be partitioned or sorted by at most %d fields", maxLayoutFields)
	case r.Properties[snapshotProperty] != "" || r.Properties[identifiersProperty] != "":
		return def, invalid("The properties %s and %s cannot be set", snapshotProperty, identifiersProperty)
	}
	def.Location = r.take(locationProperty)
	format := strings.ToLower(r.take("provider")) // what follows USING in Spark
	if def.Properties, err = r.icebergProperties(); err != nil {
		return def, err
	}
	switch format {
	case "", "iceberg":
	case "parquet", "orc", "avro":
		if given, set := def.Properties["write.format.default"]; set && !strings.EqualFold(given, format) {
			return def, unsupported("The provider is %s, and write.format.default %.50q: give only one of them", format, given)
		}
		def.Properties["write.format.default"] = format
	default:
		return def, unsupported("Tarn's tables are Iceberg's, with files in parquet, orc or avro, not %.50q", format)
	}
	schema, err := newSchema(r.Columns)
	if err != nil {
		return def, err
	}
	var spec, order layout
	var errs [6]error
	spec.Fields, errs[0] = tryEach(r.Partitioning, func(p partitioning) (layoutField, error) { return p.toIceberg(schema.Fields) })
	order.Fields, errs[1] = tryEach(r.SortOrders, func(s sortOrder) (layoutField, error) { return s.toIceberg(schema.Fields) })
	errs[2] = r.Distribution.store(def.Properties, len(r.Partitioning) > 0, len(r.SortOrders) > 0)
	def.Schema, errs[3] = json.Marshal(schema)
	def.PartitionSpec, errs[4] = json.Marshal(spec)
	def.WriteOrder, errs[5] = json.Marshal(order)
	return def, cmp.Or(errs[:]...)
}

// shower makes the reply for a table or a view.
type shower func(name string, metadata []byte, a catalog.Audit) (reply, error)

func (q *request) load(kind catalog.Kind, show shower) (reply, error) {
	m, err := q.branch.Load(q.ctx, kind, q.path(), catalog.RefSnapshots)
	if err != nil {
		return nil, err
	}
	a, err := q.branch.Audit(q.ctx, kind, q.path())
	if err != nil {
		return nil, err
	}
	return show(q.args["name"], m.JSON, a)
}

// written answers a write that has landed.
func (q *request) written(kind catalog.Kind, path catalog.Path, m catalog.Metadata, show shower) (reply, error) {
	answer, err := show(path.Name(), m.JSON, q.auditAfter(kind, path))
	return answer, landed(err)
}

func createTable(q *request) (reply, error) {
	var body tableRequest
	if err := q.decode(&body); err != nil {
		return nil, err
	}
	def, err := body.definition()
	if err != nil {
		return nil, err
	}
	path := q.schema().Child(body.Name)
	m, err := q.branch.CreateTable(q.ctx, path, def)
	if err != nil {
		return nil, err
	}
	return q.written(catalog.Table, path, m, tableReply)
}

func loadTable(q *request) (reply, error) { return q.load(catalog.Table, tableReply) }

func dropTable(q *request) (reply, error) {
	purge, err := q.flag("purge")
	if err != nil {
		return nil, err
	}
	return dropped(q.branch.DropTable(q.ctx, q.path(), purge), catalog.ErrNoTable)
}
