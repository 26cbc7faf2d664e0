package manifest

import (
	"bytes"
	"compress/flate"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
)

// The files are written and read back by the Avro library, which shares none of this package's parsing.

type row = map[string]any

func encode(t testing.TB, schema string, rows []row, opts ...ocf.WriterOpt) []byte {
	t.Helper()
	var content bytes.Buffer
	opts = append(opts, ocf.WithSchema(schema), ocf.WithMetadata(map[string][]byte{"custom": {0, 255}, "snapshot-id": []byte("1")}))
	w, err := ocf.NewWriter(&content, avro.MustParse(schema, avro.WithLaxNames(nil)), opts...)
	for i := 0; i < len(rows) && err == nil; i++ {
		err = w.Encode(rows[i])
	}
	if err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return content.Bytes()
}

func decode(t *testing.T, content []byte) (header map[string][]byte, rows []row) {
	t.Helper()
	r, err := ocf.NewReader(bytes.NewReader(content), ocf.WithSchemaOpts(avro.WithLaxNames(nil)))
	for err == nil {
		var next row
		if err = r.Decode(&next); err == nil {
			rows = append(rows, next)
		}
	}
	if !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	return r.Metadata(), rows
}

func wantRows(t *testing.T, got, want []row) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateNaNs(), cmp.Comparer(func(a, b *big.Rat) bool { return a.Cmp(b) == 0 })); diff != "" {
		t.Fatal(diff)
	}
}

var partitionValues = []struct {
	kind  string
	value any
}{
	{`"boolean"`, true}, {`"int"`, int32(math.MinInt32)}, {`"long"`, int64(math.MaxInt64)}, {`"float"`, float32(math.NaN())}, {`"double"`, math.Inf(-1)},
	{`"string"`, "naïve\x00"}, {`"bytes"`, []byte{255, 0}}, {`"string"`, nil},
	{`{"type":"int","logicalType":"date"}`, time.Unix(-86400, 0).UTC()},
	{`{"type":"long","logicalType":"time-micros"}`, time.Hour},
	{`{"type":"long","logicalType":"timestamp-micros","adjust-to-utc":false}`, time.UnixMicro(-1).UTC()},
	{`{"type":"long","logicalType":"timestamp-nanos","adjust-to-utc":true}`, time.Unix(0, math.MaxInt64).UTC()},
	{`{"type":"fixed","name":"uuid_fixed","size":16,"logicalType":"uuid"}`, [16]byte{15: 7}},
	{`"uuid_fixed"`, [16]byte{0: 9}},
	{`{"type":"fixed","name":"decimal_9_2","size":4,"logicalType":"decimal","precision":9,"scale":2}`, big.NewRat(-1234, 100)},
	{`{"type":"map","values":{"type":"enum","name":"e","symbols":["a","b"]}}`, row{"k": "b"}},
}

func entrySchema() string {
	var fields []string
	for i, p := range partitionValues {
		fields = append(fields, fmt.Sprintf(`{"name":"1 p-%d","field-id":%d,"type":["null",%s]}`, i, 1000+i, p.kind))
	}
	return `{"type":"record","name":"manifest_entry","fields":[{"name":"status","field-id":0,"type":"int"},
		{"name":"snapshot_id","field-id":1,"type":["null","long"]},{"name":"sequence_number","field-id":3,"type":["long","null"]},
		{"name":"data_file","field-id":2,"type":{"type":"record","name":"r2","fields":[{"name":"file_path","field-id":100,"type":"string"},
		{"name":"partition","field-id":102,"type":{"type":"record","name":"r102","fields":[` + strings.Join(fields, ",") + `]}},
		{"name":"record_count","field-id":103,"type":"long"},{"name":"first_row_id","field-id":142,"type":["null","long"]},
		{"name":"file_size_in_bytes","field-id":104,"type":"long"},{"name":"future","field-id":999,"type":{"type":"array","items":"long","element-id":998}}]}},
		{"name":"no_id","type":"string"}]}`
}

func entry(status int32, snapshot int64, numbers any) row {
	partition := row{}
	for i, p := range partitionValues {
		partition[fmt.Sprint("1 p-", i)] = p.value
	}
	return row{"status": status, "snapshot_id": snapshot, "sequence_number": numbers, "no_id": "x", "data_file": row{
		"file_path": fmt.Sprint("f", status), "partition": partition, "record_count": int64(3), "first_row_id": numbers,
		"file_size_in_bytes": int64(9), "future": []any{int64(1), int64(2)},
	}}
}

func TestACopyChangesOnlyWhatIsInherited(t *testing.T) {
	for _, codec := range []ocf.Codec{nil, ocf.DeflateCodec(flate.BestCompression), ocf.SnappyCodec(), ocf.MustZstdCodec(nil, nil)} {
		rows := []row{entry(0, 4, int64(4)), entry(1, 5, int64(5)), entry(2, 5, int64(3))}
		f, err := Read(encode(t, entrySchema(), rows, ocf.WithCodec(codec), ocf.WithBlockCount(2)))
		if err != nil {
			t.Fatal(err)
		}
		if e := f.Entries[1]; len(f.Entries) != 3 || e.Status != Added || e.Path != "f1" || e.Rows != 3 || e.Bytes != 9 || !e.Sequence.Is(5) || e.FileSequence.Set {
			t.Fatalf("the entry is %+v", e)
		}
		content, err := f.AddedBy(math.MaxInt64)
		if err != nil {
			t.Fatal(err)
		}
		header, got := decode(t, content)
		if wantRows(t, got, []row{entry(1, math.MaxInt64, nil)}); string(header["avro.schema"]) != entrySchema() || string(header["custom"]) != "\x00\xff" {
			t.Fatalf("the header is %q", header)
		}
	}
}

const (
	listStart = `{"type":"record","name":"manifest_file","fields":[{"name":"path","field-id":500,"type":"string"},
		{"name":"length","field-id":501,"type":"long"},{"name":"spec","field-id":502,"type":"int"},`
	v1List = listStart + `{"name":"old_name","field-id":503,"type":["null","long"]},{"name":"rows","field-id":512,"type":["null","long"]},
		{"name":"existing","field-id":513,"type":["null","long"]},{"name":"theirs","field-id":900,"type":["null","string"]}]}`
	v3List = listStart + `{"name":"content","field-id":517,"type":"int"},{"name":"sequence","field-id":515,"type":"long"},{"name":"min","field-id":516,"type":"long"},
		{"name":"snapshot","field-id":503,"type":"long"},{"name":"rows","field-id":512,"type":"long"},{"name":"existing","field-id":513,"type":"long"},
		{"name":"first","field-id":520,"type":["null","long"]},{"name":"ours","field-id":901,"type":["null","string"]}]}`
)

func list(t *testing.T, schema string, rows ...row) *List {
	t.Helper()
	l, err := ReadList(encode(t, schema, rows))
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func TestListsOfTwoWritersAreJoinedByFieldID(t *testing.T) {
	sent := list(t, v3List, row{"path": "new", "length": 1, "spec": 0, "content": 0, "sequence": 2, "min": 2, "snapshot": 7, "rows": 10, "existing": 0, "first": 0, "ours": "a"})
	old := row{"path": "old", "length": 2, "spec": 1, "old_name": 6, "rows": 3, "existing": 4, "theirs": "b"}
	place := Place{SnapshotID: 8, Sequence: 9, Parent: Optional{6, true}, FirstRowID: Optional{100, true}}
	content, rowIDs, err := sent.Stack(sent.Manifests, list(t, v1List, old), place)
	if err != nil || rowIDs != 17 {
		t.Fatalf("Stack = %d row ids, %v", rowIDs, err)
	}
	header, got := decode(t, content)
	wantRows(t, got, []row{
		{"path": "new", "length": int64(1), "spec": int32(0), "content": int32(0), "sequence": int64(9), "min": int64(9), "snapshot": int64(8),
			"rows": int64(10), "existing": int64(0), "first": int64(100), "ours": "a", "theirs": nil},
		{"path": "old", "length": int64(2), "spec": int32(1), "content": int32(0), "sequence": int64(0), "min": int64(0), "snapshot": int64(6),
			"rows": int64(3), "existing": int64(4), "first": int64(110), "ours": nil, "theirs": "b"},
	})
	if got := fmt.Sprintf("%s %s %s %s %x", header["snapshot-id"], header["parent-snapshot-id"], header["sequence-number"], header["first-row-id"], header["custom"]); got != "8 6 9 100 00ff" {
		t.Errorf("the header has %s", got)
	} else if !bytes.Contains(header["avro.schema"], []byte(`"field-id":900`)) {
		t.Errorf("the schema has lost a field's id: %s", header["avro.schema"])
	}

	for name, head := range map[string]*List{
		"a count is unknown":           list(t, v1List, row{"path": "old", "length": 2, "spec": 1, "old_name": 6}),
		"the row ids overflow":         list(t, v1List, row{"path": "old", "length": 2, "spec": 1, "old_name": 6, "rows": math.MaxInt64 - 105, "existing": 0}),
		"an unknown field is required": list(t, strings.Replace(v1List, `["null","string"]`, `"string"`, 1), old),
		"one id has two types":         list(t, strings.Replace(v1List, `900,"type":["null","string"]`, `901,"type":"bytes"`, 1), old),
	} {
		if _, _, err := sent.Stack(sent.Manifests, head, place); !errors.Is(err, ErrMalformed) {
			t.Errorf("when %s: %v", name, err)
		}
	}
}

// container spells a file by hand.
func container(schema, codec string, count int64, block []byte) []byte {
	marker := make([]byte, syncBytes)
	return bytes.Join([][]byte{[]byte("Obj\x01"), long(2).raw, text("avro.schema").raw, text(schema).raw, text("avro.codec").raw, text(codec).raw,
		long(0).raw, marker, long(count).raw, text(string(block)).raw, marker}, nil)
}

func TestBadFilesAreRefused(t *testing.T) {
	good := encode(t, entrySchema(), []row{entry(1, 5, nil)})
	record := func(kind string) string {
		return `{"type":"record","name":"r","fields":[{"name":"f","type":` + kind + `}]}`
	}
	bomb, err := deflate.Compress(make([]byte, MaxBytes+1))
	if err != nil {
		t.Fatal(err)
	}
	for want, content := range map[string][]byte{
		"not an Avro file":       []byte("{}"),
		"header is damaged":      good[:20],
		"cut short":              good[:len(good)-1],
		"codec is":               container(v3List, "xz", 0, nil),
		"its schema:":            container("{", "null", 0, nil),
		"not records":            container(`"long"`, "null", 0, nil),
		"holds itself":           container(record(`["null","r"]`), "null", 0, nil),
		"levels deep":            container(record(strings.Repeat(`{"type":"array","items":`, 40)+`"int"`+strings.Repeat("}", 40)), "null", 0, nil),
		"does not fit":           container(record(`{"type":"array","items":"null"}`), "null", 1, long(math.MaxInt64).raw),
		"more rows than it says": container(v3List, "null", 0, []byte{0}),
		"more than 1000000 rows": container(v3List, "null", math.MaxInt64, nil),
		"more than 128 MiB":      container(v3List, "deflate", 1, bomb),
		"field 0 is missing":     container(record(`"int"`), "null", 1, []byte{0}),
		"status 3":               encode(t, entrySchema(), []row{entry(3, 5, nil)}),
	} {
		if _, err := Read(content); !errors.Is(err, ErrMalformed) && !errors.Is(err, ErrTooLarge) || !strings.Contains(err.Error(), want) {
			t.Errorf("Read = %v, want %q", err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(encode(f, entrySchema(), []row{entry(1, 5, int64(2))}))
	f.Add(encode(f, v3List, []row{{"path": "p", "length": 1, "spec": 0, "content": 0, "sequence": 2, "min": 2, "snapshot": 7, "rows": 1, "existing": 0}}))
	f.Fuzz(func(t *testing.T, content []byte) {
		if file, err := Read(content); err == nil {
			if copied, err := file.AddedBy(1); err == nil {
				if _, err := Read(copied); err != nil {
					t.Fatalf("a copy cannot be read: %v", err)
				}
			}
		}
		if l, err := ReadList(content); err == nil {
			if stacked, _, err := l.Stack(l.Manifests, l, Place{FirstRowID: Optional{0, true}}); err == nil {
				if again, err := ReadList(stacked); err != nil || len(again.Manifests) != 2*len(l.Manifests) {
					t.Fatalf("a new list cannot be read: %v", err)
				}
			}
		}
	})
}
