package browser

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
)

// avroRecord is a schema, from fields of the form "id name type".
func avroRecord(name, list string) string {
	var all []string
	for field := range strings.SplitSeq(list, ",") {
		words := strings.Fields(field)
		all = append(all, fmt.Sprintf(`{"field-id":%s,"name":%q,"type":%q}`, words[0], words[1], words[2]))
	}
	return fmt.Sprintf(`{"type":"record","name":%q,"fields":[%s]}`, name, strings.Join(all, ","))
}

var (
	listSchema = avroRecord("manifest_file", `500 path string, 501 length long, 502 spec int, 517 content int, 515 sequence long, 516 min_sequence long,
		503 snapshot long, 504 added int, 505 existing int, 506 deleted int, 512 added_rows long, 513 existing_rows long, 514 deleted_rows long`)
	entrySchema = strings.Replace(avroRecord("manifest_entry", "0 status int, 1 snapshot long, 2 data_file FILE"),
		`"FILE"`, avroRecord("r2", "134 content int, 100 path string, 103 rows long, 104 bytes long"), 1)
)

func (s *site) putRow(location, schema string, row fields) (length int) {
	s.t.Helper()
	var content bytes.Buffer
	w, err := ocf.NewWriter(&content, avro.MustParse(schema), ocf.WithSchema(schema), ocf.WithMetadata(map[string][]byte{"format-version": []byte("2")}))
	must(s.t, err)
	must(s.t, w.Encode(row))
	must(s.t, w.Close())
	must(s.t, os.WriteFile(strings.TrimPrefix(location, "file://"), content.Bytes(), 0o666))
	return content.Len()
}

func (s *site) metadata(ref, table string) fields {
	s.t.Helper()
	return s.send("GET", tablesAt(ref)+"/"+table, "")["metadata"].(fields)
}

// appendFirst gives a table its first snapshot, with the manifests that a merge reads.
func (s *site) appendFirst(ref, table string, id int) {
	s.t.Helper()
	location := s.metadata(ref, table)["location"]
	manifest, list := fmt.Sprintf("%s/metadata/%d-m0.avro", location, id), fmt.Sprintf("%s/metadata/snap-%d.avro", location, id)
	file := fields{"content": 0, "path": fmt.Sprintf("%s/data/%d.parquet", location, id), "rows": 1, "bytes": 1}
	s.putRow(list, listSchema, fields{
		"path": manifest, "length": s.putRow(manifest, entrySchema, fields{"status": 1, "snapshot": id, "data_file": file}),
		"spec": 0, "content": 0, "sequence": 1, "min_sequence": 1, "snapshot": id,
		"added": 1, "existing": 0, "deleted": 0, "added_rows": 1, "existing_rows": 0, "deleted_rows": 0,
	})
	s.post(tablesAt(ref)+"/"+table, `{"requirements":[],"updates":[{"action":"add-snapshot","snapshot":%s},
		{"action":"set-snapshot-ref","ref-name":"main","type":"branch","snapshot-id":%s}]}`,
		fields{"snapshot-id": id, "sequence-number": 1, "timestamp-ms": time.Now().UnixMilli(), "schema-id": 0, "manifest-list": list, "summary": fields{"operation": "append"}}, id)
}

func TestCombineATableThatTheSourceRenamed(t *testing.T) {
	s, p := newSite(t)
	s.post("/v1/namespaces", `{"namespace":["sales"]}`)
	s.createTable("main", "customers")
	s.createTable("main", "orders")
	s.branch("etl")
	for i, ref := range []string{"main", "etl"} {
		s.appendFirst(ref, "customers", i+1)
		s.appendFirst(ref, "orders", i+1)
	}
	s.post("/v1/lake@etl/tables/rename", `{"source":{"namespace":["sales"],"name":"orders"},"destination":{"namespace":["sales"],"name":"sold"}}`)

	// The server would combine customers too, but nobody has asked for that.
	p.open("#/default.lake/merge?source=etl").see("2 conflicts to settle").click("Combine both").see("1 conflict to settle")
	await[bool](p, `() => (document.querySelector("input[value=ours]").click(), true)`)
	p.see("Ready to merge.").click("Merge").see("Merged.")
	for table, want := range map[string]int{"customers": 1, "sold": 2} {
		if got := len(s.metadata("main", table)["snapshots"].([]any)); got != want {
			t.Errorf("%s has %d snapshots, want %d", table, got, want)
		}
	}
}
