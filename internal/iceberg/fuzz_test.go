package iceberg

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Each target holds the same property: no input panics, a refusal has one kind,
// and whatever is accepted renders to a file that reads back unchanged.

func accepted(t *testing.T, err error) bool {
	t.Helper()
	if err != nil && errors.Is(err, ErrInvalid) == errors.Is(err, ErrConflict) {
		t.Fatalf("error without exactly one kind: %v", err)
	}
	return err == nil
}

func checkViewFixedPoint(t *testing.T, view *View) {
	t.Helper()
	if again := must(ParseView(view.JSON()))(t).JSON(); !bytes.Equal(again, view.JSON()) {
		t.Fatalf("file changed when read back:\n%s\n%s", view.JSON(), again)
	}
}

// lines splits fuzzed text into requirements or updates.
func lines(text string) []jsontext.Value {
	return values(strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })...)
}

func FuzzParseTable(f *testing.F) {
	for _, file := range []string{fullV3, sparseV1, string(emptyTable(f, 2).JSON())} {
		f.Add([]byte(file))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if table, err := ParseTable(data); accepted(t, err) {
			checkFixedPoint(t, table)
			// No file that can be registered may be closed to commits.
			commit(t, table, `{"action":"remove-snapshots","snapshot-ids":[1,7]}`, `{"action":"set-properties","updates":{"a":"b"}}`,
				`{"action":"upgrade-format-version","format-version":3}`)
		}
	})
}

func FuzzNewTable(f *testing.F) {
	f.Add(testSchema, `{"fields":[{"source-id":2,"name":"d","transform":"day"}]}`,
		`{"fields":[{"source-id":1,"transform":"truncate[2]","direction":"asc","null-order":"nulls-first"}]}`, "format-version", "1")
	f.Add(string(must(ParseTable([]byte(fullV3)))(f).schemas[0].raw), "null", "", "format-version", "3")
	f.Add(schemaOf(field(4, "t", "timestamptz", `"write-default":"2024-01-02T03:04:05.6Z"`), field(5, "g", "geography(a, karney)"),
		field(6, "d", "decimal(4,1)", `"write-default":"1.5"`, `"doc":null`)), "", "", "format-version", "3")
	f.Fuzz(func(t *testing.T, schema, spec, order, key, value string) {
		table, err := NewTable(TableDefinition{
			UUID: testUUID, Location: "l", Properties: map[string]string{key: value},
			Schema: jsontext.Value(schema), PartitionSpec: jsontext.Value(spec), WriteOrder: jsontext.Value(order),
		}, testTime)
		if accepted(t, err) {
			checkFixedPoint(t, table)
		}
	})
}

func FuzzTableCommit(f *testing.F) {
	f.Add(`{"type":"assert-create"}`, strings.Join(stagedCreate, "\n"), int64(0))
	f.Add(`{"type":"assert-ref-snapshot-id","ref":"dev","snapshot-id":null}`,
		addSnapshot(3, 3, testMillis)+"\n"+setBranch("main", 3)+"\n"+addSnapshot(4, 4, 0)+"\n"+setBranch("main", 4), int64(testMillis))
	for _, updates := range []string{
		`{"action":"add-schema","schema":` + schemaOf(field(1, "a", "long"), field(2, "b", "date")) + "}\n" + `{"action":"set-current-schema","schema-id":-1}
		 {"action":"remove-schemas","schema-ids":[0]}`,
		`{"action":"add-spec","spec":{"fields":[{"source-id":1,"name":"p","transform":"bucket[2]"}]}}
		 {"action":"set-default-spec","spec-id":-1}
		 {"action":"remove-partition-specs","spec-ids":[0]}`,
		`{"action":"add-sort-order","sort-order":{"fields":[{"source-id":1,"transform":"identity","direction":"desc","null-order":"nulls-last"}]}}`,
		`{"action":"remove-snapshots","snapshot-ids":[1,7]}
		 {"action":"remove-snapshot-ref","ref-name":"main"}
		 {"action":"remove-properties","removals":["a"]}`,
		`{"action":"set-statistics","statistics":{"snapshot-id":1,"statistics-path":"s","file-size-in-bytes":1,"file-footer-size-in-bytes":1,"blob-metadata":[]}}
		 {"action":"set-partition-statistics","partition-statistics":{"snapshot-id":1,"statistics-path":"p","file-size-in-bytes":1}}
		 {"action":"remove-statistics","snapshot-id":1}
		 {"action":"remove-partition-statistics","snapshot-id":1}`,
		`{"action":"add-encryption-key","encryption-key":{"key-id":"n","encrypted-key-metadata":"","properties":null}}
		 {"action":"remove-encryption-key","key-id":"k"}`,
	} {
		f.Add(`{"type":"assert-current-schema-id","current-schema-id":0}`, updates, int64(testMillis))
	}
	bases := []*Table{must(ParseTable([]byte(sparseV1)))(f), emptyTable(f, 2), must(ParseTable([]byte(fullV3)))(f)}
	f.Fuzz(func(t *testing.T, requirements, updates string, now int64) {
		c, err := ParseTableCommit(lines(requirements), lines(updates))
		if !accepted(t, err) {
			return
		}
		if table, err := c.Create(testUUID, "l", time.UnixMilli(now)); accepted(t, err) {
			checkFixedPoint(t, table)
		}
		for _, base := range bases {
			if table, err := c.Apply(base, "f", time.UnixMilli(now)); accepted(t, err) {
				if checkFixedPoint(t, table); table.UUID() != base.UUID() {
					t.Fatalf("UUID changed to %s", table.UUID())
				}
			}
		}
	})
}

func FuzzParseView(f *testing.F) {
	f.Add([]byte(fullView))
	f.Fuzz(func(t *testing.T, data []byte) {
		if view, err := ParseView(data); accepted(t, err) {
			checkViewFixedPoint(t, view)
		}
	})
}

func FuzzNewView(f *testing.F) {
	f.Add(testSchema, testVersion, viewHistoryKey, "1")
	f.Fuzz(func(t *testing.T, schema, version, key, value string) {
		view, err := NewView(ViewDefinition{
			UUID: testUUID, Location: "l", Schema: jsontext.Value(schema), Version: jsontext.Value(version), Properties: map[string]string{key: value},
		}, testTime)
		if accepted(t, err) {
			checkViewFixedPoint(t, view)
		}
	})
}

func FuzzViewCommit(f *testing.F) {
	f.Add(`{"type":"assert-view-uuid","uuid":"`+testUUID+`"}`, strings.Join(replaceWith(), "\n"))
	f.Add("", stagedCreate[2]+"\n"+strings.Join(replaceWith(`"schema-id":0`, `"schema-id":-1`), "\n")+"\n"+
		`{"action":"set-properties","updates":{"`+viewHistoryKey+`":"1"}}`)
	base := must(ParseView([]byte(fullView)))(f)
	f.Fuzz(func(t *testing.T, requirements, updates string) {
		if c, err := ParseViewCommit(lines(requirements), lines(updates)); accepted(t, err) {
			if view, err := c.Apply(base, testTime); accepted(t, err) {
				checkViewFixedPoint(t, view)
			}
		}
	})
}
