package gravitino

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// maxLayoutFields bounds a new table's partitioning, and its sort order.
const maxLayoutFields = 1000

type partitioning struct {
	Strategy   string       `json:"strategy"`
	FieldName  []string     `json:"fieldName,omitzero"`
	FieldNames [][]string   `json:"fieldNames,omitzero"`
	Buckets    int          `json:"numBuckets,omitzero"`
	Width      int          `json:"width,omitzero"`
	Function   string       `json:"funcName,omitzero"`
	Args       []expression `json:"funcArgs,omitzero"`
}

type sortOrder struct {
	Term      expression `json:"sortTerm"`
	Direction string     `json:"direction"`
	Nulls     string     `json:"nullOrdering"`
}

// term is a transform of one column.
type term struct {
	transform string
	size      int // of a bucket or a truncate
	column    []string
}

// suffixes has the transforms that both sides know, and what Java adds to a column's name for a partition field's.
var suffixes = map[string]string{
	"identity": "", "year": "_year", "month": "_month", "day": "_day", "hour": "_hour", "bucket": "_bucket", "truncate": "_trunc",
}

func (t term) sized() bool { return t.transform == "bucket" || t.transform == "truncate" }

func (t term) toIceberg(fields []*field) (layoutField, error) {
	if _, known := suffixes[t.transform]; !known {
		return layoutField{}, unsupported("Iceberg has no transform %.50q: use identity, year, month, day, hour, bucket or truncate", t.transform)
	}
	source := find(fields, t.column)
	if source == nil {
		return layoutField{}, invalid("The table has no column %.200q to partition or sort by", t.column)
	}
	if t.sized() {
		t.transform = fmt.Sprintf("%s[%d]", t.transform, t.size)
	}
	return layoutField{SourceID: source.ID, Transform: t.transform}, nil
}

func termOf(f layoutField, names map[int][]string) term {
	t := term{transform: f.Transform, column: append([]string{}, names[f.SourceID]...)}
	if family, size, found := strings.Cut(f.Transform, "["); found && (term{transform: family}).sized() {
		t.transform = family
		t.size, _ = strconv.Atoi(strings.TrimSuffix(size, "]"))
	}
	return t
}

// term reads a column, f(column) or f(size, column).
func (e expression) term() (term, error) {
	if e.is("field") {
		return term{transform: "identity", column: e.FieldName}, nil
	}
	t, args := term{transform: strings.ToLower(e.Function)}, e.Args
	if t.sized() && len(args) > 0 && args[0].is("literal") && args[0].Value != nil {
		t.size, _ = strconv.Atoi(*args[0].Value) // The catalog refuses a size of 0.
		args = args[1:]
	}
	if !e.is("function") || len(args) != 1 || !args[0].is("field") {
		return t, unsupported("Iceberg partitions and sorts only by a column, or by a transform of one, such as day(column) or bucket(16, column)")
	}
	t.column = args[0].FieldName
	return t, nil
}

func (t term) expression() expression {
	args := []expression{{Type: "field", FieldName: t.column}}
	if t.transform == "identity" {
		return args[0]
	} else if t.sized() {
		args = []expression{literal(&dataType{Name: "integer"}, strconv.Itoa(t.size)), args[0]}
	}
	return expression{Type: "function", Function: t.transform, Args: args}
}

func (p partitioning) term() (term, error) {
	switch strategy := strings.ToLower(p.Strategy); strategy {
	case "function":
		return expression{Type: strategy, Function: p.Function, Args: p.Args}.term()
	case "bucket":
		if len(p.FieldNames) != 1 {
			return term{}, unsupported("Iceberg buckets by one column, not by %d", len(p.FieldNames))
		}
		return term{strategy, p.Buckets, p.FieldNames[0]}, nil
	default:
		return term{strategy, p.Width, p.FieldName}, nil
	}
}

func (p partitioning) toIceberg(fields []*field) (layoutField, error) {
	t, err := p.term()
	if err != nil {
		return layoutField{}, err
	}
	f, err := t.toIceberg(fields)
	f.Name = strings.Join(t.column, ".") + suffixes[t.transform]
	return f, err
}

// showPartitioning leaves out void fields, which are what version 1 keeps of those that were dropped.
func showPartitioning(spec layout, names map[int][]string) (shown []partitioning) {
	for _, f := range spec.Fields {
		t := termOf(f, names)
		switch _, known := suffixes[t.transform]; {
		case t.transform == "void":
		case t.transform == "bucket":
			shown = append(shown, partitioning{Strategy: t.transform, Buckets: t.size, FieldNames: [][]string{t.column}})
		case known:
			shown = append(shown, partitioning{Strategy: t.transform, Width: t.size, FieldName: t.column})
		default:
			shown = append(shown, partitioning{Strategy: "function", Function: t.transform, Args: t.expression().Args})
		}
	}
	return shown
}

func (s sortOrder) toIceberg(fields []*field) (layoutField, error) {
	t, err := s.Term.term()
	if err != nil {
		return layoutField{}, err
	}
	f, err := t.toIceberg(fields)
	if f.Direction, f.NullOrder = cmp.Or(strings.ToLower(s.Direction), "asc"), "nulls-first"; f.Direction == "desc" {
		f.NullOrder = "nulls-last"
	}
	f.NullOrder = cmp.Or(strings.ReplaceAll(strings.ToLower(s.Nulls), "_", "-"), f.NullOrder)
	return f, err
}

func showSortOrders(order layout, names map[int][]string) []sortOrder {
	return each(order.Fields, func(f layoutField) sortOrder {
		return sortOrder{termOf(f, names).expression(), strings.ToLower(f.Direction), strings.ReplaceAll(strings.ToLower(f.NullOrder), "-", "_")}
	})
}

const distributionProperty = "write.distribution-mode"

type distribution struct {
	Strategy string       `json:"strategy"`
	Number   int          `json:"number"`
	Args     []expression `json:"funcArgs"`
}

// store sets the property. Clients send "none" when their user chose nothing, so that sets none.
func (d *distribution) store(properties map[string]string, partitioned, sorted bool) error {
	if d == nil {
		return nil
	}
	mode := cmp.Or(strings.ToLower(d.Strategy), "hash")
	switch given, set := properties[distributionProperty]; {
	case mode != "none" && mode != "hash" && mode != "range":
		return unsupported("Iceberg has no distribution %.50q: use hash, range or none", d.Strategy)
	case d.Number > 0 || len(d.Args) > 0:
		return unsupported("Iceberg distributes by the table's partitioning and sort order, and takes no number or expressions. To bucket, partition by bucket")
	case mode == "none":
	case !partitioned && (mode == "hash" || !sorted):
		return invalid("Distribution by hash needs partitioning, and by range partitioning or a sort order")
	case set && !strings.EqualFold(given, mode):
		return invalid("The distribution is %s, but the property %s is %.50q", mode, distributionProperty, given)
	default:
		properties[distributionProperty] = mode
	}
	return nil
}

func showDistribution(properties map[string]string) distribution {
	if mode := strings.ToLower(properties[distributionProperty]); mode == "hash" || mode == "range" {
		return distribution{Strategy: mode}
	}
	return distribution{Strategy: "none"}
}
