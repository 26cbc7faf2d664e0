package cli

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tarncatalog/tarn/client"
)

// columns prints a schema, with the fields of nested types indented.
func (p *printer) columns(schema *client.Schema) {
	if schema == nil || len(schema.Fields) == 0 {
		return
	}
	rows := [][]string{{"ID", "NAME", "TYPE", "REQUIRED", "COMMENT"}}
	eachField(schema.Fields, nil, func(path []string, f client.Field) {
		required := "no"
		if f.Required {
			required = "yes"
		}
		rows = append(rows, []string{strconv.Itoa(f.ID), strings.Repeat("  ", len(path)-1) + f.Name, f.Type.Name, required, f.Doc})
	})
	p.section("Columns", rows)
}

func eachField(fields []client.Field, parent []string, visit func(path []string, f client.Field)) {
	for _, f := range fields {
		path := append(slices.Clip(parent), f.Name)
		visit(path, f)
		eachField(f.Type.Fields, path, visit)
	}
}

// layoutFacts describes how new data is partitioned, sorted and identified.
func layoutFacts(m *client.TableMetadata) [][]string {
	schema := m.CurrentSchema()
	if schema == nil {
		return nil
	}
	names := map[int]string{}
	eachField(schema.Fields, nil, func(path []string, f client.Field) { names[f.ID] = formatName(path) })
	term := func(transform string, source int) string {
		column := cmp.Or(names[source], "field "+strconv.Itoa(source))
		if transform == "identity" {
			return column
		}
		return transform + "(" + column + ")"
	}

	var facts [][]string
	add := func(label string, terms []string) {
		if len(terms) > 0 {
			facts = append(facts, []string{label, strings.Join(terms, ", ")})
		}
	}
	var partition, order, identifier []string
	for _, spec := range m.PartitionSpecs {
		for _, f := range spec.Fields {
			// Format version 1 keeps a removed partition field as void.
			if spec.ID == m.DefaultSpecID && f.Transform != "void" {
				partition = append(partition, term(f.Transform, f.SourceID))
			}
		}
	}
	for _, sort := range m.SortOrders {
		for _, f := range sort.Fields {
			if sort.ID == m.DefaultSortOrderID {
				order = append(order, term(f.Transform, f.SourceID)+" "+f.Direction+" "+f.NullOrder)
			}
		}
	}
	for _, id := range schema.IdentifierFieldIDs {
		identifier = append(identifier, term("identity", id))
	}
	add("Partitioned by:", partition)
	add("Sorted by:", order)
	add("Identified by:", identifier)
	return facts
}
