package browser

import (
	"fmt"
	"os"
	"testing"
)

// fill adds tables that have no files, as Nessie's API can.
func (s *site) fill(tables int) {
	s.t.Helper()
	const perCommit = 1000
	s.post(lake+"configure", `{"unchecked-pointers":true}`)
	s.post("/v1/namespaces", `{"namespace":["sales"]}`)
	for from := 0; from < tables; from += perCommit {
		var puts []fields
		for i := from; i < from+perCommit; i++ {
			content := fields{"type": "ICEBERG_TABLE", "metadataLocation": "nowhere", "snapshotId": 1, "schemaId": 1, "specId": 1, "sortOrderId": 1}
			puts = append(puts, fields{"type": "PUT", "key": fields{"elements": []string{"sales", fmt.Sprintf("t%06d", i)}}, "content": content})
		}
		head := s.send("GET", lake+"refs/main", "")["head"].(string)
		s.post("/api/v2/trees/main@"+head+"/history/commit", `{"commitMeta":{"message":"Add tables"},"operations":%s}`, puts)
	}
}

func TestALargeCatalogComesAPageAtATime(t *testing.T) {
	tables := 2_000
	if os.Getenv("TARN_TEST_POSTGRES") == "all" { // the long rounds
		tables = 100_000
	}
	s, p := newSite(t)
	s.fill(tables)
	last := fmt.Sprintf("t%06d", tables-1)
	p.open("").click("sales").see("t000099").lacks("t000100").picture("large")
	p.click("Show more").see("t000199").lacks("t000200")
	p.search(last).see("sales." + last)
	p.click("Branches").see("Add tables")

	received := await[float64](p, `() => performance.getEntriesByType("resource").reduce((most, reply) => Math.max(most, reply.decodedBodySize), 0)`)
	if received > 500_000 {
		t.Errorf("among %d tables, one reply had %.0f bytes", tables, received)
	}
}
