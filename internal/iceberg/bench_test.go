package iceberg

import (
	"fmt"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

const benchLocation = "s3://warehouse/sales/orders-" + testUUID + "/metadata/"

func benchSnapshotID(n int) int64 { return 5_000_000_000_000_000_000 + int64(n)*7919 }

// appendUpdates is the nth append to a table, as Spark sends it.
func appendUpdates(n int) []jsontext.Value {
	id := benchSnapshotID(n)
	return values(fmt.Sprintf(`{"action":"add-snapshot","snapshot":{"sequence-number":%[1]d,"snapshot-id":%[2]d,"parent-snapshot-id":%[3]d,`+
		`"timestamp-ms":%[4]d,"summary":{"operation":"append","spark.app.id":"application_1700000000000_0042","added-data-files":"4",`+
		`"added-records":"100000","added-files-size":"5242880","changed-partition-count":"1","total-records":"%[1]d00000",`+
		`"total-files-size":"%[1]d242880","total-data-files":"%[1]d","total-delete-files":"0","total-position-deletes":"0",`+
		`"total-equality-deletes":"0","engine-name":"spark","engine-version":"4.0.0","iceberg-version":"Apache Iceberg 1.12.0"},`+
		`"manifest-list":"%[5]ssnap-%[2]d-1-%[6]s.avro","schema-id":0}}`, n, id, benchSnapshotID(n-1), testMillis, benchLocation, testUUID),
		setBranch("main", id))
}

// tableWithHistory has a snapshot log entry for each snapshot, and a full metadata log.
func tableWithHistory(b *testing.B, snapshots int) *Table {
	table := emptyTable(b, 2)
	for n := 1; n <= snapshots; n++ {
		file := fmt.Sprintf("%s%05d-%s.metadata.json", benchLocation, n, testUUID)
		table = must(must(ParseTableCommit(nil, appendUpdates(n)))(b).Apply(table, file, testTime))(b)
	}
	return table
}

func BenchmarkAppend(b *testing.B) {
	for _, snapshots := range []int{1, 100, 1000, 10000} {
		b.Run(fmt.Sprint("snapshots=", snapshots), func(b *testing.B) {
			base, updates := tableWithHistory(b, snapshots), appendUpdates(snapshots+1)
			requirements := values(`{"type":"assert-table-uuid","uuid":"`+testUUID+`"}`,
				fmt.Sprintf(`{"type":"assert-ref-snapshot-id","ref":"main","snapshot-id":%d}`, benchSnapshotID(snapshots)))
			b.SetBytes(int64(len(base.JSON())))
			b.ReportAllocs()
			for b.Loop() {
				must(must(ParseTableCommit(requirements, updates))(b).Apply(base, benchLocation, testTime))(b).JSON()
			}
		})
	}
}

func BenchmarkParseTable(b *testing.B) {
	file := tableWithHistory(b, 1000).JSON()
	b.SetBytes(int64(len(file)))
	for b.Loop() {
		must(ParseTable(file))(b)
	}
}

// BenchmarkScaling reports the time for each column or update, which should not grow with their number.
func BenchmarkScaling(b *testing.B) {
	for _, size := range []int{1000, 100_000} {
		var fields, updates []string
		for i := 1; i <= size; i++ {
			fields = append(fields, field(i, fmt.Sprint("column", i), "string"))
		}
		for i := 1; i <= size/10; i++ {
			id := int64(i)
			updates = append(updates, addSnapshot(id, id, testMillis), setBranch("main", id), setBranch(fmt.Sprint(i), id),
				fmt.Sprintf(`{"action":"remove-snapshots","snapshot-ids":[%d]}`, i/2),
				fmt.Sprintf(`{"action":"set-properties","updates":{"%d":""}}`, i),
				`{"action":"add-schema","schema":`+schemaOf(fields[i-1])+`}`, `{"action":"set-current-schema","schema-id":-1}`,
				fmt.Sprintf(`{"action":"remove-schemas","schema-ids":[%d]}`, i/2),
				fmt.Sprintf(`{"action":"add-spec","spec":{"fields":[{"source-id":%d,"name":"p","transform":"identity"}]}}`, i),
				fmt.Sprintf(`{"action":"add-sort-order","sort-order":{"fields":[{"source-id":%d,"transform":"identity","direction":"asc","null-order":"nulls-last"}]}}`, i))
		}
		perItem := func(name string, run func() (*Table, error)) {
			b.Run(fmt.Sprint(name, "=", size), func(b *testing.B) {
				for b.Loop() {
					must(run())(b).JSON()
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*size), "ns/item")
			})
		}
		schema, base := schemaOf(fields...), emptyTable(b, 2)
		perItem("columns", func() (*Table, error) { return tableWith(schema, 2) })
		perItem("updates", func() (*Table, error) { return tryCommit(base, testTime, updates...) })
	}
}
