package iceberg

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func TestEveryPartSurvives(t *testing.T) {
	var pretty bytes.Buffer
	if err := json.Indent(&pretty, []byte(fullV3), "", "  "); err != nil {
		t.Fatal(err)
	}
	given := pretty.String()
	table := must(ParseTable(pretty.Bytes()))(t)
	if got := string(table.JSON()); got != fullV3 {
		t.Fatalf("JSON =\n%s\nwant\n%s", got, fullV3)
	}
	if pretty.String() != given {
		t.Error("ParseTable modified its input")
	}
	want := strings.NewReplacer(`"s3://b/t"`, `"moved"`, `"last-updated-ms":20`, fmt.Sprint(`"last-updated-ms":`, testMillis),
		`"x":16}`, `"x":16},{"timestamp-ms":20,"metadata-file":"previous.json"}`).Replace(fullV3)
	if got := string(commit(t, table, `{"action":"set-location","location":"moved/"}`).JSON()); got != want {
		t.Errorf("after a commit, JSON =\n%s\nwant\n%s", got, want)
	}
}

func TestAccessors(t *testing.T) {
	table := must(ParseTable([]byte(fullV3)))(t)
	got := fmt.Sprintln(table.UUID(), table.Location(), table.FormatVersion(), table.Property("a"), table.PreviousFiles(),
		table.ManifestLists(), table.Manifests(), table.StatisticsFiles())
	if want := testUUID + " s3://b/t 3 é [f0] [l1 l2] [] [s1 p1 p2]\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	want := Summary{FormatVersion: 3, Snapshots: 2, SortOrderID: 1, SnapshotID: 1<<63 - 1, Rows: 9, Bytes: 512, UpdatedMS: 20}
	if got := table.Summary(); got != want {
		t.Errorf("Summary = %+v, want %+v", got, want)
	}
	if got := emptyTable(t, 2).Summary(); got != (Summary{FormatVersion: 2, SnapshotID: -1, UpdatedMS: testMillis}) {
		t.Errorf("Summary of an empty table = %+v", got)
	}
	heads := must(ParseTable(table.RefsJSON()))(t)
	if !slices.Equal(heads.ManifestLists(), []string{"l2"}) || len(heads.StatisticsFiles()) != 3 {
		t.Errorf("RefsJSON = %s, want only the head, and all statistics", table.RefsJSON())
	}
}

func TestSparseV1FileIsCompleted(t *testing.T) {
	table := must(ParseTable([]byte(sparseV1)))(t)
	checkFixedPoint(t, table)
	for name, want := range map[string]string{
		"table-uuid":           `"` + table.UUID() + `"`,
		"current-schema-id":    `0`,
		"partition-specs":      `[{"spec-id":0,"fields":[{"source-id":2,"name":"day","transform":"day","field-id":1000}]}]`,
		"partition-spec":       `[{"source-id":2,"name":"day","transform":"day","field-id":1000}]`,
		"last-partition-id":    `1000`,
		"sort-orders":          `[{"order-id":0,"fields":[]}]`,
		"properties":           `{}`,
		"refs":                 `{"main":{"snapshot-id":7,"type":"branch"}}`,
		"last-sequence-number": ``,
	} {
		wantMember(t, table.JSON(), name, want)
	}
	if again := must(ParseTable([]byte(sparseV1)))(t); checkUUID(table.UUID()) != nil || again.UUID() != table.UUID() {
		t.Errorf("UUIDs %q and %q, want one valid UUID", table.UUID(), again.UUID())
	}
	if !slices.Equal(table.Manifests(), []string{"m1", "m2"}) || len(table.ManifestLists()) != 0 {
		t.Errorf("manifests %q, lists %q", table.Manifests(), table.ManifestLists())
	}
	upgraded := commit(t, table, `{"action":"upgrade-format-version","format-version":3}`).JSON()
	wantMember(t, upgraded, "schema", ``)
	wantMember(t, upgraded, "next-row-id", `0`)
}

func TestBadFilesAreRefused(t *testing.T) {
	for _, c := range [][3]string{
		{fullV3, ``, "missing field"},
		{fullV3, `[]`, "an object"},
		{`null]}`, `null]} {}`, "after top-level value"},
		{`null]}`, `null]`, "EOF"},
		{`"é"`, "\"\xff\"", "UTF-8"},
		{`"x":1,`, `"x":1,"x":1,`, "duplicate"},
		{`"format-version":3`, `"format-version":4`, "unsupported version 4"},
		{`"next-row-id":9,`, ``, "next-row-id"},
		{`{"a":"é"}`, `null`, "properties"},
		{`{"snapshot-id":1,"seq`, `{"snapshot-id":1.0,"seq`, "a long value"},
		{`{"snapshot-id":1,"seq`, `{"snapshot-id":9223372036854775807,"seq`, "multiple snapshots"},
		{`"key-id":"k","first`, `"parent-snapshot-id":null,"first`, "parent-snapshot-id"},
		{`"last-sequence-number":2`, `"last-sequence-number":1`, "greater than last sequence number"},
		{`"current-snapshot-id":9223372036854775807`, `"current-snapshot-id":1`, "does not match main branch"},
		{`"refs":{`, `"refs":{"t":{"snapshot-id":5,"type":"tag"},`, "does not exist"},
		{`"current-schema-id":0`, `"current-schema-id":1`, "Cannot find schema"},
		{`"bucket[4]"`, `"day"`, "Invalid source type long"},
		{`[{"timestamp-ms":20`, `[{"timestamp-ms":60021`, "Invalid update timestamp"},
		{`"x":16}`, `"x":16},{"timestamp-ms":70000,"metadata-file":"a"},{"timestamp-ms":1,"metadata-file":"b"}`, "Invalid metadata-log"},
		{`1.50`, strings.Repeat("1", maxNumberBytes+1), "number is longer"},
		{`"x":9`, `"` + strings.Repeat("x", maxNameBytes+1) + `":9`, "name is longer"},
		{`1.50`, strings.Repeat("[", maxPartDepth) + strings.Repeat("]", maxPartDepth), "levels deep"},
	} {
		_, err := ParseTable([]byte(strings.Replace(fullV3, c[0], c[1], 1)))
		wantRefusal(t, err, ErrInvalid, c[2])
	}
}

func TestNewTableNumbersAfresh(t *testing.T) {
	schema := func(s, m, id, inner, key, value int) string {
		return fmt.Sprintf(`{"type":"struct","schema-id":%d,"identifier-field-ids":[%d],"fields":[%s,%s,%s]}`, s-1, id,
			field(s, "s", schemaOf(field(inner, "inner", "date", `"x":1`))),
			field(m, "m", fmt.Sprintf(`{"type":"map","key-id":%d,"key":"int","value-id":%d,"value":"int","value-required":true}`, key, value)),
			fmt.Sprintf(`{"id":%d,"name":"id","type":"int","required":true}`, id))
	}
	table := must(NewTable(TableDefinition{
		UUID: testUUID, Location: "s3://b/t/", Schema: jsontext.Value(schema(9, 0, 1, 3, 2, 7)),
		PartitionSpec: jsontext.Value(`{"spec-id":4,"fields":[{"source-id":3,"field-id":null,"name":"y","transform":"YEAR"}]}`),
		WriteOrder:    jsontext.Value(`{"order-id":7,"fields":[{"source-id":1,"transform":"identity","direction":"DESC","null-order":"nulls-last"}]}`),
		Properties:    map[string]string{"format-version": "3", "uuid": "dropped", "owner": "ana"},
	}, testTime))(t)
	checkFixedPoint(t, table)
	for name, want := range map[string]string{
		"schemas":             "[" + schema(1, 2, 3, 4, 5, 6) + "]",
		"last-column-id":      `6`,
		"partition-specs":     `[{"spec-id":0,"fields":[{"source-id":4,"field-id":1000,"name":"y","transform":"year"}]}]`,
		"sort-orders":         `[{"order-id":1,"fields":[{"source-id":3,"transform":"identity","direction":"desc","null-order":"nulls-last"}]}]`,
		"properties":          `{"owner":"ana","write.parquet.compression-codec":"zstd"}`,
		"location":            `"s3://b/t"`,
		"current-snapshot-id": `null`,
		"metadata-log":        `[]`,
	} {
		wantMember(t, table.JSON(), name, want)
	}
}

func TestBadDefinitionsAreRefused(t *testing.T) {
	for text, spoil := range map[string]func(*TableDefinition){
		"Invalid UUID":          func(d *TableDefinition) { d.UUID = "" },
		"Invalid location":      func(d *TableDefinition) { d.Location = "/" },
		"missing field: schema": func(d *TableDefinition) { d.Schema = nil },
		"not an integer":        func(d *TableDefinition) { d.Properties["format-version"] = "two" },
		"Unsupported format":    func(d *TableDefinition) { d.Properties["format-version"] = "0" },
		"must be UTF-8":         func(d *TableDefinition) { d.Properties["a"] = "\xff" },
		"could not find column": func(d *TableDefinition) { d.Properties["write.metadata.metrics.column.nope"] = "full" },
		"for partition field": func(d *TableDefinition) {
			d.PartitionSpec = jsontext.Value(`{"fields":[{"source-id":9,"name":"p","transform":"void"}]}`)
		},
		"Cannot parse write-order": func(d *TableDefinition) { d.WriteOrder = jsontext.Value(`{`) },
	} {
		def := TableDefinition{UUID: testUUID, Location: "l", Schema: jsontext.Value(testSchema), Properties: map[string]string{}}
		spoil(&def)
		_, err := NewTable(def, testTime)
		wantRefusal(t, err, ErrInvalid, text)
	}
}
