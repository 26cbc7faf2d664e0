package iceberg

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	testUUID   = "9c12d441-03fe-4693-9a96-a0705ddf69c1"
	testMillis = 1_700_000_000_000
	testSchema = `{"type":"struct","fields":[{"id":1,"name":"id","type":"long","required":true},` +
		`{"id":2,"name":"at","type":"timestamptz","required":false}]}`
	testVersion = `{"version-id":1,"schema-id":0,"timestamp-ms":5,"summary":{},"default-namespace":["db"],` +
		`"representations":[{"type":"sql","dialect":"spark","sql":"select 1"}]}`

	// sparseV1 has only what the first Java releases wrote.
	sparseV1 = `{"format-version":1,"location":"s3://b/old/","last-updated-ms":10,"last-column-id":2,"schema":` + testSchema + `,
		"partition-spec":[{"source-id":2,"name":"day","transform":"day"}],"current-snapshot-id":7,
		"snapshots":[{"snapshot-id":7,"timestamp-ms":10,"manifests":["m1","m2"]}]}`

	// fullV3 is in the form that we write, with a member "x" that no release knows at every level.
	fullV3 = `{"format-version":3,"table-uuid":"` + testUUID + `","location":"s3://b/t","last-sequence-number":2,"last-updated-ms":20,` +
		`"last-column-id":5,"current-schema-id":0,"schemas":[{"type":"struct","schema-id":0,"x":1,"identifier-field-ids":[1],"fields":[` +
		`{"id":1,"name":"id","type":"long","required":true,"initial-default":9007199254740993,"x":2},` +
		`{"id":2,"name":"m","required":false,"type":{"type":"map","key-id":3,"key":"string","value-id":4,"value-required":false,"x":3,` +
		`"value":{"type":"list","element-id":5,"element":"decimal(9,2)","element-required":true,"x":4}}}]}],"default-spec-id":0,` +
		`"partition-specs":[{"spec-id":0,"x":5,"fields":[{"source-id":1,"field-id":1000,"name":"b","transform":"bucket[4]","x":6}]}],` +
		`"last-partition-id":1000,"default-sort-order-id":1,"sort-orders":[{"order-id":1,"x":7,"fields":[` +
		`{"source-id":1,"transform":"identity","direction":"asc","null-order":"nulls-last","x":8}]}],"properties":{"a":"é"},` +
		`"current-snapshot-id":9223372036854775807,"next-row-id":9,"encryption-keys":[{"key-id":"k","encrypted-key-metadata":"a2V5","x":9}],` +
		`"refs":{"main":{"snapshot-id":9223372036854775807,"type":"branch","x":10}},"snapshots":[` +
		`{"snapshot-id":1,"sequence-number":1,"timestamp-ms":10,"manifest-list":"l1","summary":{"operation":"append"}},` +
		`{"snapshot-id":9223372036854775807,"sequence-number":2,"timestamp-ms":20,"manifest-list":"l2","key-id":"k","first-row-id":0,` +
		`"added-rows":9,"summary":{"operation":"append","total-records":"9","total-files-size":"512"},"x":11}],` +
		`"statistics":[{"snapshot-id":1,"statistics-path":"s1","file-size-in-bytes":1,"file-footer-size-in-bytes":1,"x":12,` +
		`"blob-metadata":[{"type":"t","snapshot-id":1,"sequence-number":1,"fields":[1],"x":13}]}],` +
		`"partition-statistics":[{"snapshot-id":1,"statistics-path":"p1","file-size-in-bytes":1,"x":14},` +
		`{"snapshot-id":1,"statistics-path":"p2","file-size-in-bytes":1}],` +
		`"snapshot-log":[{"timestamp-ms":20,"snapshot-id":9223372036854775807,"x":15}],` +
		`"metadata-log":[{"timestamp-ms":10,"metadata-file":"f0","x":16}],"x":[17,1.50,null]}`

	fullView = `{"view-uuid":"` + testUUID + `","format-version":1,"location":"s3://b/v","properties":{},` +
		`"schemas":[{"type":"struct","schema-id":0,"fields":[],"x":1}],"current-version-id":1,"versions":[{"version-id":1,"schema-id":0,` +
		`"timestamp-ms":5,"summary":{},"default-namespace":[],"representations":[{"type":"sql","dialect":"spark","sql":"q","x":2}],"x":3}],` +
		`"version-log":[{"timestamp-ms":5,"version-id":1,"x":4}],"x":5}`
)

var testTime = time.UnixMilli(testMillis)

// must returns a function so that it can wrap a call with two results.
func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return value
	}
}

func values(texts ...string) []jsontext.Value {
	all := make([]jsontext.Value, len(texts))
	for i, text := range texts {
		all[i] = jsontext.Value(text)
	}
	return all
}

func tableWith(schema string, version int) (*Table, error) {
	return NewTable(TableDefinition{
		UUID: testUUID, Location: "s3://b/t", Schema: jsontext.Value(schema), Properties: map[string]string{"format-version": fmt.Sprint(version)},
	}, testTime)
}

func emptyTable(tb testing.TB, version int) *Table {
	tb.Helper()
	return must(tableWith(testSchema, version))(tb)
}

func tryCommit(base *Table, now time.Time, updates ...string) (*Table, error) {
	c, err := ParseTableCommit(nil, values(updates...))
	if err != nil {
		return nil, err
	}
	return c.Apply(base, "previous.json", now)
}

func commit(tb testing.TB, base *Table, updates ...string) *Table {
	tb.Helper()
	next := must(tryCommit(base, testTime, updates...))(tb)
	checkFixedPoint(tb, next)
	return next
}

func addSnapshot(id, sequence, timestamp int64) string {
	return fmt.Sprintf(`{"action":"add-snapshot","snapshot":{"snapshot-id":%d,"parent-snapshot-id":0,"sequence-number":%d,"timestamp-ms":%d,`+
		`"manifest-list":"list-%[1]d","summary":{"operation":"append"}}}`, id, sequence, timestamp)
}

func setBranch(name string, id int64) string {
	return fmt.Sprintf(`{"action":"set-snapshot-ref","ref-name":%q,"type":"branch","snapshot-id":%d}`, name, id)
}

func schemaOf(fields ...string) string {
	return `{"type":"struct","fields":[` + strings.Join(fields, ",") + `]}`
}

func field(id int, name, typ string, more ...string) string {
	if typ[0] != '{' {
		typ = `"` + typ + `"`
	}
	return fmt.Sprintf(`{"id":%d,"name":%q,"type":%s,"required":false%s}`, id, name, typ, strings.Join(append([]string{""}, more...), ","))
}

func checkFixedPoint(tb testing.TB, table *Table) {
	tb.Helper()
	for _, file := range [][]byte{table.JSON(), table.RefsJSON()} {
		if again := must(ParseTable(file))(tb).JSON(); !bytes.Equal(again, file) {
			tb.Fatalf("file changed when read back:\n%s\n%s", file, again)
		}
	}
}

// wantMember compares a top-level member of a file, as text.
func wantMember(t *testing.T, file []byte, name, want string) {
	t.Helper()
	var members map[string]json.RawMessage
	if err := json.Unmarshal(file, &members); err != nil {
		t.Fatal(err)
	}
	if got := string(members[name]); got != want {
		t.Errorf("%s = %s, want %s", name, got, want)
	}
}

func wantRefusal(t *testing.T, err, kind error, text string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Errorf("error = %v, want %q with %q", err, kind, text)
	}
}
