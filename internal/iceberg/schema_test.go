package iceberg

import (
	"fmt"
	"strings"
	"testing"
)

func TestImpossibleSchemasAreRefused(t *testing.T) {
	list := `{"type":"list","element-id":2,"element":"int","element-required":true}`
	identifiedBy := func(id int, fields ...string) string {
		return fmt.Sprintf(`{"identifier-field-ids":[%d],%s`, id, strings.ReplaceAll(schemaOf(fields...)[1:], "false", "true"))
	}
	for text, schema := range map[string]string{
		"multiple fields for id 1":     schemaOf(field(1, "a", "int"), field(1, "b", "int")),
		"multiple fields for name a:":  schemaOf(field(1, "a", "int"), field(2, "a", "int")),
		"multiple fields for name a.b": schemaOf(field(1, "a.b", "int"), field(2, "a", schemaOf(field(3, "b", "int")))),
		"primitive: varchar":           schemaOf(field(1, "a", "varchar")),
		"primitive: decimal(39,0)":     schemaOf(field(1, "a", "decimal(39,0)")),
		"the size must be positive":    schemaOf(field(1, "a", "fixed[0]")),
		"Cannot parse type from json":  schemaOf(field(1, "a", `{"type":"set"}`)),
		"not a struct type":            list,
		"required field with unknown":  identifiedBy(1, field(1, "a", "unknown")),
		"field does not exist":         identifiedBy(2, field(1, "a", "int")),
		"must not be float or double":  identifiedBy(1, field(1, "a", "double")),
		"must not be nested in a":      identifiedBy(2, field(1, "a", list)),

		"variant is not supported until v3":              schemaOf(field(1, "a", "variant")),
		"non-null default (1) is not supported until v3": schemaOf(field(1, "a", "int", `"initial-default":1`)),
	} {
		_, err := tableWith(schema, 2)
		wantRefusal(t, err, ErrInvalid, text)
	}
}

func TestDefaults(t *testing.T) {
	const refused, same = "refused", "same"
	for _, c := range []struct{ typ, given, stored string }{
		{"long", `-9223372036854775808`, same},
		{"long", `9223372036854775808`, refused},
		{"int", `2147483648`, refused},
		{"double", `0.10000000000000000555`, same},
		{"double", `1`, refused},
		{"float", `1e39`, refused},
		{"boolean", `"true"`, refused},
		{"decimal(9,2)", `"14.20"`, same},
		{"decimal(9,2)", `"14.2"`, refused},
		{"fixed[2]", `"0aFf"`, same},
		{"fixed[2]", `"0a"`, refused},
		{"uuid", `"1-2-3-4-5"`, refused},
		{"date", `"2023-02-29"`, refused},
		{"time", `"10:15"`, `"10:15:00"`},
		{"timestamp", `"2024-01-02T03:04:05.1234567"`, `"2024-01-02T03:04:05.123456"`},
		{"timestamptz", `"2024-01-02T03:04Z"`, `"2024-01-02T03:04:00+00:00"`},
		{"timestamptz", `"2024-01-02T03:04:05+01:00"`, refused},
		{"timestamptz_ns", `"2024-01-02T03:04:05.123456789+00:00"`, same},
		{"timestamp_ns", `"2263-01-01T00:00:00"`, refused},
		{"variant", `"x"`, refused},
		{schemaOf(), `{}`, refused},
	} {
		table, err := tableWith(schemaOf(field(1, "a", c.typ, `"initial-default":`+c.given)), 3)
		if c.stored == refused {
			wantRefusal(t, err, ErrInvalid, "Cannot parse default")
		} else if want := `"initial-default":` + strings.Replace(c.stored, same, c.given, 1) + "}"; !strings.Contains(string(must(table, err)(t).JSON()), want) {
			t.Errorf("%s default %s: want %s in %s", c.typ, c.given, want, table.JSON())
		}
	}
}

func TestSpellingsThatOnlyJavaReadsAreReplaced(t *testing.T) {
	table := must(tableWith(schemaOf(field(1, "a", "STRING", `"doc":null`), field(2, "b", "Decimal( 9 ,2)", `"write-default":null`)), 2))(t)
	want := schemaOf(field(1, "a", "string"), field(2, "b", "decimal(9, 2)"))
	wantMember(t, table.JSON(), "schemas", "["+strings.TrimSuffix(want, "}")+`,"schema-id":0}]`)
}

func nestedSchema(depth int) string {
	typ := "int"
	for id := depth; id > 0; id-- {
		typ = schemaOf(field(id, "f", typ))
	}
	return typ
}

func TestTypeDepthIsLimited(t *testing.T) {
	checkFixedPoint(t, must(tableWith(nestedSchema(MaxTypeDepth), 1))(t))
	for _, depth := range []int{MaxTypeDepth + 1, 1000} {
		_, err := tableWith(nestedSchema(depth), 2)
		wantRefusal(t, err, ErrInvalid, fmt.Sprintf("more than %d levels", MaxTypeDepth))
	}
}

func TestPartitionNameMayNotHideAColumn(t *testing.T) {
	list := `{"type":"list","element-id":3,"element-required":true,"element":` + schemaOf(field(4, "x", "int")) + `}`
	base := must(tableWith(schemaOf(field(1, "a", "int"), field(2, "l", list)), 2))(t)
	for name, hides := range map[string]bool{"l": true, "l.element.x": true, "l.x": true, "a": false, "x": false, "l.": false} {
		_, err := tryCommit(base, testTime, `{"action":"add-spec","spec":{"fields":[{"source-id":1,"name":"`+name+`","transform":"identity"}]}}`)
		if (err != nil) != hides {
			t.Errorf("partition %q: error = %v, want one: %t", name, err, hides)
		}
	}
}
