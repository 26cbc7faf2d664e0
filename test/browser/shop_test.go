package browser

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/tarncatalog/tarn/internal/server"
	"github.com/tarncatalog/tarn/internal/server/servertest"
)

// site is a running server, and a way to fill it.
type site struct {
	*servertest.Server
	t     *testing.T
	token string
}

func newSite(t *testing.T, adjust ...func(*server.Settings)) (*site, *page) {
	t.Helper()
	chromium(t)
	s := &site{Server: servertest.Start(t, adjust...), t: t}
	return s, newPage(t, s.URL)
}

const lake = "/tarn/v1/catalogs/lake/"

// send formats a body, with each argument as JSON, and returns the reply.
func (s *site) send(method, path, format string, args ...any) (reply map[string]any) {
	s.t.Helper()
	texts := make([]any, len(args))
	for i, arg := range args {
		text, err := json.Marshal(arg)
		must(s.t, err)
		texts[i] = text
	}
	req, err := http.NewRequestWithContext(s.t.Context(), method, s.URL+path, strings.NewReader(fmt.Sprintf(format, texts...)))
	must(s.t, err)
	req.Header.Set("Authorization", "Bearer "+s.token)
	resp, err := http.DefaultClient.Do(req)
	must(s.t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode >= 300 || len(body) > 0 && json.Unmarshal(body, &reply) != nil {
		s.t.Fatalf("%s %s: %s %s (%v)", method, path, resp.Status, body, err)
	}
	return reply
}

func (s *site) post(path, format string, args ...any) map[string]any {
	s.t.Helper()
	return s.send("POST", path, format, args...)
}

func tablesAt(ref string) string { return "/v1/lake@" + ref + "/namespaces/sales/tables" }

func (s *site) createTable(ref, name string) {
	s.t.Helper()
	s.post(tablesAt(ref), `{"name":%s,"schema":{"type":"struct","fields":[{"id":1,"name":"id","type":"long","required":true}]}}`, name)
}

func (s *site) set(ref, table, key, value string) {
	s.t.Helper()
	s.post(tablesAt(ref)+"/"+table, `{"requirements":[],"updates":[{"action":"set-properties","updates":{%s:%s}}]}`, key, value)
}

func (s *site) property(table, key string) any {
	s.t.Helper()
	return s.send("GET", tablesAt("main")+"/"+table, "")["metadata"].(map[string]any)["properties"].(map[string]any)[key]
}

func (s *site) branch(name string) {
	s.t.Helper()
	s.post(lake+"create-ref", `{"kind":"branch","name":%s}`, name)
}

type fields = map[string]any

var orderColumns = []fields{
	{"id": 1, "name": "id", "type": "long", "required": true},
	{"id": 2, "name": "placed_at", "type": "timestamptz", "required": true, "doc": "When the customer paid"},
	{"id": 3, "name": "customer_id", "type": "long", "required": true},
	{"id": 4, "name": "total", "type": "decimal(12, 2)", "required": false, "doc": "In euros, with tax"},
	{"id": 5, "name": "coupon", "type": "string", "required": false},
	{"id": 6, "name": "channel", "type": "string", "required": false},
}

// lastSnapshot is an id that a double would round.
const lastSnapshot = 9007199254740993

// registerOrders brings in a table with a month of history, which no commit made today could have.
func (s *site) registerOrders() {
	s.t.Helper()
	const days = 30
	location := s.Warehouse + "/sales/orders"
	var snapshots []fields
	var rows, now int64
	for day := range int64(days) {
		added := 40_000 + day*2_500 + day*7919%13*4_000
		rows, now = rows+added, time.Now().Add(time.Duration(day-days)*24*time.Hour+22*time.Hour).UnixMilli()
		snapshot := fields{
			"snapshot-id": lastSnapshot - days + day + 1, "sequence-number": day + 1, "timestamp-ms": now, "schema-id": day / 20,
			"manifest-list": fmt.Sprintf("%s/metadata/snap-%d.avro", location, day),
			"summary": map[string]string{
				"operation": "append", "added-records": fmt.Sprint(added), "total-records": fmt.Sprint(rows),
				"total-files-size": fmt.Sprint(rows*61 + day%10*2_400_000), "total-data-files": fmt.Sprint(day*4 + 4),
			},
		}
		if day > 0 {
			snapshot["parent-snapshot-id"] = lastSnapshot - days + day
		}
		snapshots = append(snapshots, snapshot)
	}
	content, err := json.Marshal(fields{
		"format-version": 2, "table-uuid": uuid.NewString(), "location": location, "last-sequence-number": days, "last-updated-ms": now,
		"last-column-id": 5, "current-schema-id": 1, "default-spec-id": 0, "last-partition-id": 1000, "default-sort-order-id": 0,
		"schemas":         []fields{{"type": "struct", "schema-id": 0, "fields": orderColumns[:4]}, {"type": "struct", "schema-id": 1, "fields": orderColumns[:5]}},
		"partition-specs": []fields{{"spec-id": 0, "fields": []fields{{"name": "placed_day", "transform": "day", "source-id": 2, "field-id": 1000}}}},
		"sort-orders":     []fields{{"order-id": 0, "fields": []fields{}}},
		"properties":      fields{"comment": "One row for each order, from every shop", "write.format.default": "parquet"},
		"snapshots":       snapshots, "current-snapshot-id": lastSnapshot, "refs": fields{"main": fields{"type": "branch", "snapshot-id": lastSnapshot}},
	})
	must(s.t, err)
	file := location + "/metadata/00030.metadata.json"
	path := strings.TrimPrefix(file, "file://")
	must(s.t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(s.t, os.WriteFile(path, content, 0o666))
	s.post("/v1/namespaces/sales/register", `{"name":"orders","metadata-location":%s}`, file)
}

// openShop makes sales.orders and its neighbours, and a branch etl that adds a column and a table.
func (s *site) openShop() {
	s.t.Helper()
	s.post("/v1/namespaces", `{"namespace":["sales"],"properties":{"comment":"Orders, and who placed them"}}`)
	s.post("/v1/namespaces", `{"namespace":["sales","archive"]}`)
	s.post("/v1/namespaces", `{"namespace":["finance"]}`)
	s.registerOrders()
	s.createTable("main", "customers")
	s.post("/v1/namespaces/sales/views", `{"name":"daily_totals","properties":{},"schema":{"type":"struct","fields":%s},
		"view-version":{"version-id":1,"timestamp-ms":%s,"schema-id":-1,"summary":{},"default-namespace":["sales"],
		"representations":[{"type":"sql","dialect":"spark","sql":"SELECT sum(total) AS total\nFROM orders\nGROUP BY date(placed_at)"}]}}`, orderColumns[3:4], time.Now().UnixMilli())
	s.post(lake+"create-ref", `{"kind":"tag","name":"v1"}`)
	s.branch("etl")
	s.post(tablesAt("etl")+"/orders", `{"requirements":[],"updates":[{"action":"add-schema","schema":{"type":"struct","fields":%s}},
		{"action":"set-current-schema","schema-id":-1}]}`, orderColumns)
	s.createTable("main", "shops")
	s.createTable("etl", "refunds")
}

// addAssets makes a catalog for each of the other kinds, with an entry of this name in namespace ns.
func (s *site) addAssets(name, comment string) {
	s.t.Helper()
	for _, c := range [][3]string{{"files", "fileset", "fileset"}, {"streams", "messaging", "topic"}, {"ml", "model", "model"}} {
		s.post("/tarn/v1/create-catalog", `{"name":%s,"type":%s,"comment":%s}`, c[0], c[1], comment)
		s.post("/tarn/v1/catalogs/"+c[0]+"/migrate", `{"kind":"namespace","path":["ns"]}`)
		asset := s.post("/tarn/v1/catalogs/"+c[0]+"/create-asset", `{"kind":%s,"path":["ns",%s],"comment":%s,"properties":{"team":%[3]s}}`, c[2], name, comment)
		if storage, ok := asset["storage"].(fields); ok {
			dir := strings.TrimPrefix(storage["locations"].(fields)[storage["default-location"].(string)].(string), "file://")
			must(s.t, os.MkdirAll(filepath.Join(dir, "2026"), 0o777))
			must(s.t, os.WriteFile(filepath.Join(dir, "2026", "part-0.json"), []byte("{}"), 0o666))
		}
	}
	s.post("/tarn/v1/catalogs/ml/add-version", `{"path":["ns",%s],"uris":{"eu":"s3://models/1"},"aliases":["prod"],"comment":%s}`, name, comment)
}
